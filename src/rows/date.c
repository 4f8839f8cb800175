/* Dates. The calendar is Java's: Julian up to 4 October 1582 and Gregorian from the next day, the 15th. That
 * rules out timegm, and it matters because warehouses write 0001-01-01 for "unknown". */
#include "value.h"

#include <string.h>

enum { DAY_SECONDS = 86400, EPOCH_DAY = 2440588, FIRST_GREGORIAN_DAY = 2299161 };

static const char *const month_names[] = { "January",   "February", "March",    "April",
                                           "May",       "June",     "July",     "August",
                                           "September", "October",  "November", "December" };

struct civil_time {
    int year, month, day, hour, minute, second, weekday;
};

/* The Julian day number. Years start in March here, so that the leap day comes last. */
static int day_number(struct civil_time date)
{
    int year = date.year + 4800 - (date.month < 3), month = (date.month + 9) % 12;
    int julian = date.day + (153 * month + 2) / 5 + 365 * year + year / 4 - 32083;
    int gregorian = julian - year / 100 + year / 400 + 38;
    return gregorian >= FIRST_GREGORIAN_DAY ? gregorian : julian;
}

static struct civil_time civil_time_of(int64_t seconds)
{
    seconds += (int64_t)EPOCH_DAY * DAY_SECONDS;
    int number = (int)(seconds / DAY_SECONDS), time = (int)(seconds % DAY_SECONDS);
    int centuries = 0, days = number + 32082;
    if (number >= FIRST_GREGORIAN_DAY) {
        centuries = (4 * (number + 32044) + 3) / 146097;
        days = number + 32044 - 146097 * centuries / 4;
    }
    int years = (4 * days + 3) / 1461, day_of_year = days - 1461 * years / 4,
        month = (5 * day_of_year + 2) / 153;
    return (struct civil_time){ .year = 100 * centuries + years - 4800 + month / 10,
                                .month = (month + 2) % 12 + 1,
                                .day = day_of_year - (153 * month + 2) / 5 + 1,
                                .hour = time / 3600,
                                .minute = time / 60 % 60,
                                .second = time % 60,
                                .weekday = (number + 1) % 7 };
}

static bool take_one_of(struct span *rest, const char *characters)
{
    bool found = rest->length && rest->at[0] && strchr(characters, rest->at[0]);
    *rest = span_from(*rest, found);
    return found;
}

/* Returns how many digits it took. */
static size_t take_number(struct span *rest, size_t most, int *number)
{
    size_t length = 0;
    for (*number = 0; length < MIN(most, rest->length) && char_is_digit(rest->at[length]); length++)
        *number = *number * 10 + (rest->at[length] - '0');
    *rest = span_from(*rest, length);
    return length;
}

static bool take_month_name(struct span *rest, int *month)
{
    for (int i = 0; i < 12 && rest->length >= 3; i++) {
        bool whole = span_starts_nocase(*rest, month_names[i]);
        if (whole || span_starts_nocase(span_of(month_names[i]),
                                        (char[]){ rest->at[0], rest->at[1], rest->at[2], 0 })) {
            *rest = span_from(*rest, whole ? strlen(month_names[i]) : 3);
            *month = i + 1;
            return char_is_letter(rest->at[-1]) && char_is_letter(rest->at[-2]);
        }
    }
    return false;
}

static bool take_gap(struct span *rest)
{
    bool punctuated = take_one_of(rest, "/-.,");
    return take_one_of(rest, " ") || punctuated;
}

static bool take_year(struct span *rest, struct civil_time *date)
{
    return take_gap(rest) && take_number(rest, 4, &date->year) == 4;
}

static bool take_date(struct span *rest, enum date_order order, struct civil_time *date, bool *ambiguous)
{
    if (rest->length && char_is_letter(rest->at[0]))
        return take_month_name(rest, &date->month) && take_gap(rest) && take_number(rest, 2, &date->day) &&
               take_year(rest, date);
    int first, second;
    size_t length = take_number(rest, 4, &first);
    if (length == 4) {
        date->year = first;
        if (take_gap(rest))
            return take_number(rest, 2, &date->month) && take_gap(rest) && take_number(rest, 2, &date->day);
        return take_number(rest, 2, &date->month) == 2 && take_number(rest, 2, &date->day) == 2;
    }
    if (!length || length > 2 || !take_gap(rest))
        return false;
    date->day = first;
    if (!take_number(rest, 2, &second))
        return take_month_name(rest, &date->month) && take_year(rest, date);
    bool month_first = order == DATE_ORDER_UNKNOWN ? second > 12 : order == DATE_MONTH_FIRST;
    date->day = month_first ? second : first;
    date->month = month_first ? first : second;
    *ambiguous = order == DATE_ORDER_UNKNOWN && first <= 12 && second <= 12 && first != second;
    return take_year(rest, date);
}

static bool take_time(struct span *rest, struct civil_time *time, struct span *fraction)
{
    if (!take_one_of(rest, " T") || !take_number(rest, 2, &time->hour) || !take_one_of(rest, ":") ||
        take_number(rest, 2, &time->minute) != 2)
        return false;
    if (take_one_of(rest, ":") && take_number(rest, 2, &time->second) != 2)
        return false;
    if (take_one_of(rest, ".,")) {
        int ignored;
        fraction->at = rest->at;
        if (!(fraction->length = take_number(rest, 9, &ignored)))
            return false;
    }
    struct span half = span_trim(*rest);
    if (span_among_nocase(half, "am pm") && time->hour >= 1 && time->hour <= 12) {
        time->hour = time->hour % 12 + 12 * span_equals_nocase(half, "pm");
        rest->length = 0;
    }
    return time->hour < 24 && time->minute < 60 && time->second < 60;
}

static bool read_zone(struct span rest, int *offset_seconds)
{
    if (!rest.length || span_equals_nocase(rest, "z") || span_equals_nocase(rest, " utc"))
        return true;
    take_one_of(&rest, " ");
    int sign = span_starts_nocase(rest, "-") ? -1 : 1, hours, minutes = 0;
    if (!take_one_of(&rest, "+-") || take_number(&rest, 2, &hours) != 2)
        return false;
    if ((take_one_of(&rest, ":") || rest.length) && take_number(&rest, 2, &minutes) != 2)
        return false;
    *offset_seconds = sign * (hours * 3600 + minutes * 60);
    return !rest.length && hours <= 18 && minutes < 60;
}

const char *date_parse(struct span text, enum date_order order, struct value *value)
{
    struct civil_time date = { 0 };
    bool ambiguous = false;
    int offset_seconds = 0;
    value->fraction = span_to(text, 0);
    bool has_date = take_date(&text, order, &date, &ambiguous);
    value->has_time = text.length;
    if (!has_date || (value->has_time &&
                      (!take_time(&text, &date, &value->fraction) || !read_zone(text, &offset_seconds))))
        return "write it like 2024/02/09 07:05:03.000 or 2024-02-09, with four digits for the year";
    if (ambiguous)
        return "say whether the day or the month comes first, with --date-order dmy or mdy";
    int64_t midnight = (int64_t)(day_number(date) - EPOCH_DAY) * DAY_SECONDS;
    struct civil_time back = civil_time_of(midnight);
    if (!date.year || back.month != date.month || back.day != date.day)
        return "there is no such day";
    value->integer = midnight + date.hour * 3600 + date.minute * 60 + date.second - offset_seconds;
    return NULL;
}

static void add_padded(struct buffer *out, int number, size_t width, char after)
{
    char *text = buffer_extend(out, width + (after != 0));
    text[width] = after;
    for (; width; number /= 10)
        text[--width] = (char)('0' + number % 10);
}

static void add_time(struct buffer *out, struct civil_time time)
{
    add_padded(out, time.hour, 2, ':');
    add_padded(out, time.minute, 2, ':');
    add_padded(out, time.second, 2, 0);
}

void date_add_java_text(struct buffer *out, const struct value *value)
{
    static const char *const weekdays[] = { "Sun ", "Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat " };
    struct civil_time date = civil_time_of(value->integer);
    buffer_text(out, weekdays[date.weekday]);
    buffer_add(out, month_names[date.month - 1], 3);
    buffer_char(out, ' ');
    add_padded(out, date.day, 2, ' ');
    add_time(out, date);
    buffer_text(out, " UTC ");
    integer_add_text(out, date.year);
}

static void add_iso_text(struct buffer *out, const struct value *value, bool timed)
{
    struct civil_time date = civil_time_of(value->integer);
    struct span fraction = decimal_trim_trailing_zeros(value->fraction);
    add_padded(out, date.year, date.year > 9999 ? 5 : 4, '-');
    add_padded(out, date.month, 2, '-');
    add_padded(out, date.day, 2, timed ? ' ' : 0);
    if (timed)
        add_time(out, date);
    if (fraction.length)
        buffer_char(out, '.');
    buffer_add(out, fraction.at, fraction.length);
}

void date_add_plain_text(struct buffer *out, const struct value *value)
{
    add_iso_text(out, value,
                 decimal_trim_trailing_zeros(value->fraction).length || value->integer % DAY_SECONDS);
}

/* A cell with a time of day is from a timestamp column, whose text has the time even at midnight. */
void date_add_sql_text(struct buffer *out, const struct value *value)
{
    add_iso_text(out, value, value->has_time);
}

int64_t date_milliseconds(const struct value *value)
{
    int64_t milliseconds = value->integer;
    for (size_t i = 0; i < 3; i++)
        milliseconds = milliseconds * 10 + (i < value->fraction.length ? value->fraction.at[i] - '0' : 0);
    return milliseconds;
}
