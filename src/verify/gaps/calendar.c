#include "calendar.h"

static int64_t round_down(int64_t value, int64_t step)
{
    return value - (value % step + step) % step;
}

/* Years start in March here, so that the leap day comes last. */
int64_t calendar_day(int year, int month, int day_of_month)
{
    int64_t months = (int64_t)year * 12 + month - 3, years = months / 12;
    return years * 365 + years / 4 - years / 100 + years / 400 + (153 * (months % 12) + 2) / 5 +
           day_of_month - 719469;
}

int64_t calendar_day_of(int64_t time)
{
    return round_down(time, DAY_SECONDS) / DAY_SECONDS;
}

struct tm calendar_date(int64_t time)
{
    struct tm date = { 0 };
    gmtime_r(&(time_t){ time }, &date);
    return date;
}

enum weekday calendar_weekday(int64_t day)
{
    return (enum weekday)((day % 7 + 7 + THURSDAY) % 7);
}

int calendar_month_length(int year, int month)
{
    return (int)(calendar_day(year, month + 1, 1) - calendar_day(year, month, 1));
}

int64_t calendar_floor(int64_t time, enum time_unit unit)
{
    if (unit >= UNIT_DAY)
        return round_down(time, unit == UNIT_DAY ? DAY_SECONDS : unit == UNIT_HOUR ? HOUR_SECONDS : 60);
    if (unit == UNIT_WEEK)
        return (calendar_day_of(time) - calendar_weekday(calendar_day_of(time))) * DAY_SECONDS;
    struct tm date = calendar_date(time);
    int months = unit == UNIT_MONTH ? 1 : unit == UNIT_QUARTER ? 3 : 12;
    return calendar_day(date.tm_year + 1900, date.tm_mon / months * months + 1, 1) * DAY_SECONDS;
}

/* By the Gregorian computus: the Sunday after the full moon that follows 21 March. */
static int64_t easter_sunday(int year)
{
    int cycle = year % 19, century = year / 100;
    int moon = (century - century / 4 - (8 * century + 13) / 25 + 19 * cycle + 15) % 30;
    moon -= moon == 29 || (moon == 28 && cycle > 10);
    int64_t full_moon = calendar_day(year, 3, 21) + moon;
    return full_moon + 7 - (calendar_weekday(full_moon) + 1) % 7;
}

#define ANY_WEEKDAY (-1)
#define HOLIDAYS_US (HOLIDAYS_US_MARKETS | HOLIDAYS_US_BANKS)

static const struct holiday {
    int month, first, last; /* the days of the month on which it can fall */
    int weekday;
    unsigned sets;
} holidays[] = {
    { 1, 1, 1, ANY_WEEKDAY, HOLIDAYS_YEAR_END },
    { 1, 2, 3, MONDAY, HOLIDAYS_YEAR_END },
    { 12, 25, 26, ANY_WEEKDAY, HOLIDAYS_YEAR_END },
    { 12, 27, 28, MONDAY, HOLIDAYS_YEAR_END },
    { 12, 27, 28, TUESDAY, HOLIDAYS_YEAR_END },
    { 12, 24, 24, FRIDAY, HOLIDAYS_YEAR_END },
    { 12, 24, 24, ANY_WEEKDAY, HOLIDAYS_EVES },
    { 12, 31, 31, ANY_WEEKDAY, HOLIDAYS_EVES },
    { 5, 1, 1, ANY_WEEKDAY, HOLIDAYS_MAY_DAY },
    { 1, 15, 21, MONDAY, HOLIDAYS_US },
    { 2, 15, 21, MONDAY, HOLIDAYS_US },
    { 5, 25, 31, MONDAY, HOLIDAYS_US | HOLIDAYS_ENGLAND },
    { 7, 3, 3, FRIDAY, HOLIDAYS_US_MARKETS },
    { 7, 4, 4, ANY_WEEKDAY, HOLIDAYS_US },
    { 7, 5, 5, MONDAY, HOLIDAYS_US },
    { 9, 1, 7, MONDAY, HOLIDAYS_US },
    { 10, 8, 14, MONDAY, HOLIDAYS_US_BANKS },
    { 11, 11, 11, ANY_WEEKDAY, HOLIDAYS_US_BANKS },
    { 11, 12, 12, MONDAY, HOLIDAYS_US_BANKS },
    { 11, 22, 28, THURSDAY, HOLIDAYS_US },
    { 5, 1, 7, MONDAY, HOLIDAYS_ENGLAND },
    { 8, 25, 31, MONDAY, HOLIDAYS_ENGLAND },
};

/* It has been a holiday of the markets only since 2022. */
static bool is_juneteenth(const struct tm *date, enum weekday weekday)
{
    int moved_from = date->tm_mday + (weekday == FRIDAY) - (weekday == MONDAY);
    return date->tm_year + 1900 >= 2022 && date->tm_mon == 5 && (date->tm_mday == 19 || moved_from == 19);
}

unsigned calendar_holidays(int64_t day)
{
    struct tm date = calendar_date(day * DAY_SECONDS);
    enum weekday weekday = calendar_weekday(day);
    int64_t easter = easter_sunday(date.tm_year + 1900);
    unsigned sets = day == easter - 2 || day == easter + 1 ? HOLIDAYS_EASTER : 0;
    for (const struct holiday *holiday = holidays; holiday < holidays + COUNT(holidays); holiday++)
        if (holiday->month == date.tm_mon + 1 && holiday->first <= date.tm_mday &&
            date.tm_mday <= holiday->last &&
            (holiday->weekday == ANY_WEEKDAY || holiday->weekday == (int)weekday))
            sets |= holiday->sets;
    return is_juneteenth(&date, weekday) ? sets | HOLIDAYS_US : sets;
}
