#include "rhythm.h"

#include <stdlib.h>

#define FEWEST_TIMES 4
#define EVERY_DAY 0x7f
#define DAY_MINUTES 1440

enum month_day { SAME_DAY, LAST_DAY, LAST_WORKING_DAY, FIRST_WORKING_DAY, ANY_DAY };

/* The times that a rhythm calls for, each with an index. */
struct grid {
    int64_t origin; /* the time of index 0 */
    int64_t step;   /* in seconds, or 0 */
    int months;     /* the step otherwise */
    enum month_day month_day;
    const struct grid *halves; /* or else the two monthly grids that take turns, the earlier day first */
    unsigned weekdays;         /* a bit for each */
    unsigned holidays;
    bool is_idle[DAY_MINUTES]; /* the times of day at which nothing is due */
};

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static struct times floor_all(const struct times *times, enum time_unit unit)
{
    struct times floored = { 0 };
    EACH (i, *times) {
        int64_t time = calendar_floor(times->items[i], unit);
        if (!floored.count || floored.items[floored.count - 1] != time)
            PUSH(floored, time);
    }
    return floored;
}

static int64_t last_of(const struct times *times)
{
    return times->items[times->count - 1];
}

static int month_number(int64_t time)
{
    struct tm date = calendar_date(time);
    return (date.tm_year + 1900) * 12 + date.tm_mon;
}

static size_t minute_of_day(int64_t time)
{
    return (size_t)(time - calendar_floor(time, UNIT_DAY)) / 60;
}

static int64_t time_in_month(const struct grid *grid, int number)
{
    int year = number / 12, month = number % 12 + 1, length = calendar_month_length(year, month);
    bool is_last = grid->month_day == LAST_DAY || grid->month_day == LAST_WORKING_DAY;
    int day_of_month = grid->month_day == SAME_DAY ? MIN(calendar_date(grid->origin).tm_mday, length) : 1;
    int64_t day = calendar_day(year, month, is_last ? length : day_of_month);
    while ((grid->month_day == LAST_WORKING_DAY || grid->month_day == FIRST_WORKING_DAY) &&
           (calendar_weekday(day) > FRIDAY || calendar_holidays(day) & HOLIDAYS_COMMON))
        day += is_last ? -1 : 1;
    return day * DAY_SECONDS;
}

static int64_t index_of(const struct grid *grid, int64_t time)
{
    if (grid->halves)
        return 2 * (int64_t)month_number(time) + (time > time_in_month(grid->halves, month_number(time)));
    if (grid->step)
        return (time - grid->origin + grid->step / 2) / grid->step;
    return (month_number(time) - month_number(grid->origin)) / grid->months;
}

static int64_t time_of(const struct grid *grid, int64_t index)
{
    if (grid->halves)
        return time_in_month(&grid->halves[index % 2], (int)(index / 2));
    if (grid->step)
        return grid->origin + index * grid->step;
    return time_in_month(grid, month_number(grid->origin) + (int)index * grid->months);
}

/* A series from Tuesday to Saturday is named for the day after its data. */
static unsigned holidays_on(const struct grid *grid, int64_t day)
{
    return calendar_holidays(day - (grid->weekdays == 0x3e));
}

/* Local time skips an hour on a Sunday in March: the second in North America, the last in Europe. */
static bool may_be_skipped_by_clocks(int64_t time)
{
    struct tm date = calendar_date(time);
    bool is_second = date.tm_mday >= 8 && date.tm_mday <= 14;
    return date.tm_mon == 2 && !date.tm_wday && date.tm_hour == 2 && (is_second || date.tm_mday >= 25);
}

static bool is_due(const struct grid *grid, int64_t time)
{
    int64_t day = calendar_day_of(time);
    return grid->weekdays >> calendar_weekday(day) & 1 && !grid->is_idle[minute_of_day(time)] &&
           !(grid->holidays && grid->holidays & holidays_on(grid, day));
}

/* Adds the times that are due between two that are present, but no more than `limit` + 1. */
static size_t add_between(const struct grid *grid, const int64_t pair[2], size_t limit, struct rhythm *rhythm)
{
    size_t count = 0;
    for (int64_t index = index_of(grid, pair[0]) + 1, end = index_of(grid, pair[1]);
         index < end && count <= limit; index++) {
        int64_t time = time_of(grid, index);
        bool is_clock_change = pair[1] - pair[0] <= 2 * HOUR_SECONDS && may_be_skipped_by_clocks(time);
        if (is_due(grid, time) && !is_clock_change)
            PUSH(rhythm->absent, (struct absent_time){ time, count++ > 0 });
    }
    return count;
}

/* False unless the holes are few. A pause that is longer than the whole series is no hole: what lies beyond
 * it is a stray, or another series. */
static bool find_absent(const struct grid *grid, const struct times *times, struct rhythm *rhythm)
{
    size_t count = times->count, holes = 0, pauses = 0, most_pauses = MIN(count / 8, 2);
    size_t most_absent = count >= 12 ? count : count >= 6 ? count / 2 : 1;
    rhythm->absent.count = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        size_t added = add_between(grid, times->items + i, count, rhythm);
        if (added > count) {
            rhythm->absent.count -= added;
            pauses++;
        } else {
            holes += added > 0;
        }
        if (pauses > most_pauses || holes > (count + 1) / 4 || rhythm->absent.count > most_absent)
            return false;
    }
    return true;
}

static bool accept(struct rhythm *rhythm, const char *name, const char *period, enum time_unit unit)
{
    snprintf(rhythm->name.text, sizeof rhythm->name.text, "%s", name);
    rhythm->period = period;
    rhythm->unit = unit;
    return true;
}

static bool accept_step(struct rhythm *rhythm, int64_t step, const char *unit_name, enum time_unit unit)
{
    accept(rhythm, "", "step", unit);
    snprintf(rhythm->name.text, sizeof rhythm->name.text, "%d-%s", (int)step, unit_name);
    return true;
}

/* The usual week that has the fewest holes, and on whose days off there is next to nothing. One day off must
 * recur before it counts, or any hole could pass for it. */
static unsigned learn_weekdays(const struct times *days)
{
    static const unsigned weeks[] = { 0x1f, 0x4f, 0x3e, 0x3f, 0x5f };
    int64_t present[7] = { 0 }, all[7], first = calendar_day_of(days->items[0]);
    int64_t length = calendar_day_of(last_of(days)) - first + 1, best_saving = 0;
    unsigned best = EVERY_DAY, never = 0;
    EACH (i, *days)
        present[calendar_weekday(calendar_day_of(days->items[i]))]++;
    for (int64_t i = 0; i < 7; i++)
        all[calendar_weekday(first + i)] = MIN((length - i + 6) / 7, (int64_t)days->count / 4 + 1);
    for (size_t i = 0; i < COUNT(weeks); i++) {
        int64_t off = 0, worked = 0;
        for (int day = MONDAY; day <= SUNDAY; day++) {
            off += weeks[i] >> day & 1 ? 0 : all[day];
            worked += weeks[i] >> day & 1 ? 0 : present[day];
        }
        if (off >= 2 && worked <= off / 4 && off - worked > best_saving) {
            best = weeks[i];
            best_saving = off - worked;
        }
    }
    for (int day = MONDAY; day <= SUNDAY; day++)
        never |= (unsigned)(!present[day] && all[day] >= 3) << day;
    return best & ~never;
}

/* A country's holidays count only if the series has none of them. */
static void learn_working_days(struct grid *grid, const struct times *days)
{
    grid->weekdays = learn_weekdays(days);
    if (grid->weekdays == EVERY_DAY)
        return;
    grid->holidays = HOLIDAYS_ALL;
    EACH (i, *days)
        grid->holidays &= ~holidays_on(grid, calendar_day_of(days->items[i])) | HOLIDAYS_COMMON;
}

/* The step that all the times keep to; 0 unless a third of them follow the one before by just that. */
static int64_t fixed_step(const struct times *times)
{
    int64_t step = 0;
    size_t single = 0;
    for (size_t i = 1; i < times->count; i++)
        step = common_divisor(times->items[i] - times->items[i - 1], step);
    for (size_t i = 1; i < times->count; i++)
        single += times->items[i] - times->items[i - 1] == step;
    return single >= 2 && 3 * single >= times->count ? step : 0;
}

/* Nights and lunch breaks: the times of day that several days lack, or that lie outside those of every day.
 */
static void learn_idle_times(struct grid *grid, const struct times *times, size_t days)
{
    size_t present[DAY_MINUTES] = { 0 }, earliest = DAY_MINUTES, latest = 0;
    EACH (i, *times) {
        size_t minute = minute_of_day(times->items[i]);
        present[minute]++;
        earliest = MIN(earliest, minute);
        latest = MAX(latest, minute);
    }
    size_t start = minute_of_day(times->items[0]), end = minute_of_day(last_of(times));
    bool has_nights = latest - earliest < DAY_MINUTES * 3 / 4;
    for (size_t minute = 0; minute < DAY_MINUTES; minute++) {
        size_t lacking = days - MIN(days, present[minute] + (minute < start) + (minute > end));
        grid->is_idle[minute] = present[minute]
                                    ? lacking > MAX(days / 5, 1)
                                    : lacking > 1 || (has_nights && (minute < earliest || minute > latest));
    }
}

static bool try_times_of_day(const struct times *times, const struct times *days, enum time_unit unit,
                             struct rhythm *rhythm)
{
    struct grid grid = { times->items[0], fixed_step(times) };
    size_t fewest = grid.step == HOUR_SECONDS ? FEWEST_TIMES : 6;
    if (times->count < fewest || 2 * times->count < 3 * days->count || !grid.step || grid.step >= DAY_SECONDS)
        return false;
    learn_working_days(&grid, days);
    if (DAY_SECONDS % grid.step == 0)
        learn_idle_times(&grid, times, days->count);
    size_t idle = 0;
    EACH (i, *times)
        idle += grid.is_idle[minute_of_day(times->items[i])];
    if (idle > times->count / 10 || !find_absent(&grid, times, rhythm))
        return false;
    if (grid.step == HOUR_SECONDS)
        return accept(rhythm, "hourly", "hour", unit);
    return grid.step % HOUR_SECONDS ? accept_step(rhythm, grid.step / 60, "minute", unit)
                                    : accept_step(rhythm, grid.step / HOUR_SECONDS, "hour", unit);
}

/* A holiday may move a weekly file by a day or two, and Christmas may cancel it. */
static bool try_weeks(const struct times *days, enum time_unit unit, struct rhythm *rhythm)
{
    size_t present[7] = { 0 };
    enum weekday usual = MONDAY;
    EACH (i, *days) {
        enum weekday weekday = calendar_weekday(calendar_day_of(days->items[i]));
        usual = ++present[weekday] > present[usual] ? weekday : usual;
    }
    int64_t first = calendar_day_of(days->items[0]);
    int64_t origin = first + ((int)usual - (int)calendar_weekday(first) + 10) % 7 - 3;
    struct grid grid = { origin * DAY_SECONDS, 7 * DAY_SECONDS, .weekdays = EVERY_DAY };
    grid.holidays = unit == UNIT_WEEK ? 0 : HOLIDAYS_YEAR_END;
    return 5 * present[usual] >= 4 * days->count && find_absent(&grid, days, rhythm) &&
           accept(rhythm, "weekly", "week", UNIT_DAY);
}

static bool try_days(const struct times *days, struct rhythm *rhythm)
{
    struct grid grid = { days->items[0], fixed_step(days), .weekdays = EVERY_DAY };
    if (grid.step > DAY_SECONDS)
        return days->count >= 6 && find_absent(&grid, days, rhythm) &&
               accept_step(rhythm, grid.step / DAY_SECONDS, "day", UNIT_DAY);
    grid.step = DAY_SECONDS;
    learn_working_days(&grid, days);
    if (!find_absent(&grid, days, rhythm))
        return false;
    return accept(rhythm, grid.weekdays == EVERY_DAY ? "daily" : "working-day", "day", UNIT_DAY);
}

/* False if the days are spread over the month, or a month has two. */
static bool learn_months(struct grid *grid, const struct times *days)
{
    int earliest = 31, latest = 1;
    EACH (i, *days) {
        int step = i ? month_number(days->items[i]) - month_number(days->items[i - 1]) : 0;
        if (i && !step)
            return false;
        grid->months = (int)common_divisor(step, grid->months);
        earliest = MIN(earliest, calendar_date(days->items[i]).tm_mday);
        latest = MAX(latest, calendar_date(days->items[i]).tm_mday);
    }
    for (; grid->month_day < ANY_DAY; grid->month_day++) {
        size_t fitting = 0;
        while (fitting < days->count &&
               time_in_month(grid, month_number(days->items[fitting])) == days->items[fitting])
            fitting++;
        if (fitting == days->count)
            break;
    }
    return latest - earliest <= 6 && grid->months && 12 % grid->months == 0;
}

static bool try_months(const struct times *days, struct rhythm *rhythm)
{
    struct grid grid = { days->items[0], .weekdays = EVERY_DAY };
    if (!learn_months(&grid, days) || !find_absent(&grid, days, rhythm))
        return false;
    enum time_unit unit = grid.month_day == ANY_DAY ? UNIT_MONTH : UNIT_DAY;
    return grid.months == 1    ? accept(rhythm, "monthly", "month", unit)
           : grid.months == 3  ? accept(rhythm, "quarterly", "quarter", unit)
           : grid.months == 12 ? accept(rhythm, "yearly", "year", unit)
                               : accept_step(rhythm, grid.months, "month", unit);
}

/* Such as the 1st and the 15th, or the 15th and the last. */
static bool try_half_months(const struct times *days, struct rhythm *rhythm)
{
    struct grid halves[2] = { 0 }, grid = { .halves = halves, .weekdays = EVERY_DAY };
    struct times members[2] = { 0 };
    int earliest = 31;
    EACH (i, *days)
        earliest = MIN(earliest, calendar_date(days->items[i]).tm_mday);
    EACH (i, *days) {
        struct times *half = &members[calendar_date(days->items[i]).tm_mday > earliest + 6];
        PUSH(*half, days->items[i]);
    }
    bool fits = days->count >= 6;
    for (size_t i = 0; i < COUNT(halves); i++) {
        halves[i].origin = members[i].count ? members[i].items[0] : 0;
        fits = fits && learn_months(&halves[i], &members[i]) && halves[i].month_day != ANY_DAY;
        free(members[i].items);
    }
    return fits && find_absent(&grid, days, rhythm) && accept(rhythm, "twice-monthly", "day", UNIT_DAY);
}

/* The seconds or minutes in a name may be only those at which the file happened to be written. */
static bool try_within_days(const struct times *times, const struct times *days, struct rhythm *rhythm)
{
    struct times minutes = floor_all(times, UNIT_MINUTE), hours = floor_all(times, UNIT_HOUR);
    bool found = try_times_of_day(&minutes, days, UNIT_MINUTE, rhythm) ||
                 (10 * hours.count >= 9 * minutes.count && try_times_of_day(&hours, days, UNIT_HOUR, rhythm));
    free(minutes.items);
    free(hours.items);
    return found;
}

bool rhythm_find(const struct times *times, enum time_unit unit, struct rhythm *rhythm)
{
    *rhythm = (struct rhythm){ 0 };
    if (times->count < FEWEST_TIMES)
        return false;
    struct times days = floor_all(times, UNIT_DAY);
    bool found = unit > UNIT_DAY && try_within_days(times, &days, rhythm);
    if (!found && days.count >= FEWEST_TIMES)
        found = (unit >= UNIT_WEEK && try_weeks(&days, unit, rhythm)) || try_months(&days, rhythm) ||
                (unit >= UNIT_DAY && (try_days(&days, rhythm) || try_half_months(&days, rhythm)));
    free(days.items);
    if (!found) {
        free(rhythm->absent.items);
        *rhythm = (struct rhythm){ 0 };
    }
    return found;
}
