/* Reading the date in one name. */
#include "date_forms.h"

#include <string.h>

/* For dates that have no year. */
#define LEAP_YEAR 2000

static const struct date_code codes[] = {
    { 'Y', YEAR, 4, 1900, 2099, UNIT_YEAR, "YYYY" },
    { 'm', MONTH, 2, 1, 12, UNIT_MONTH, "MM", "m mm mo mon month" },
    { 'd', DAY, 2, 1, 31, UNIT_DAY, "DD", "d dd day" },
    { 'H', HOUR, 2, 0, 23, UNIT_HOUR, "hh", "h hh hr hour" },
    { 'M', MINUTE, 2, 0, 59, UNIT_MINUTE, "mm" },
    { 'S', SECOND, 2, 0, 59, UNIT_MINUTE + 1, "ss" },
    { 'y', YEAR, 2, 10, 69, UNIT_YEAR, "YY" },
    { 'G', YEAR, 4, 1900, 2099, UNIT_YEAR, "YYYY" },
    { 'V', WEEK, 2, 1, 53, UNIT_WEEK, "ww", "w wk week cw kw" },
    { 'j', DAY_OF_YEAR, 3, 1, 366, UNIT_DAY, "DDD", "d day doy" },
    { 'q', QUARTER, 1, 1, 4, UNIT_QUARTER, "n", "q qtr quarter" },
    { 'b', MONTH, 0, 1, 12, UNIT_MONTH, "Mon" },
    { 's', SECOND, 0, 0, 0, UNIT_NONE, "SECONDS" }, /* since 1970 */
    { '*', SECOND, 0, 0, 0, UNIT_MINUTE + 1, "*" }, /* further digits */
};

const struct date_code *date_code_of(char letter)
{
    const struct date_code *code = codes;
    while (code->letter != letter)
        code++;
    return code;
}

struct scan {
    const char *name;
    size_t at;
    int values[VALUE_COUNT];
    int64_t seconds; /* since 1970, if the name gives those instead */
    struct date_reading *reading;
};

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (char_is_digit(text[count]))
        count++;
    return count;
}

static void add_part(struct scan *scan, char letter, size_t length)
{
    scan->reading->parts[scan->reading->count++] = (struct date_part){ letter, scan->at, scan->at + length };
    scan->at += length;
}

/* From 2008 to 2039. Milliseconds may follow. */
static bool take_seconds(struct scan *scan)
{
    size_t digits = count_digits(scan->name + scan->at);
    if ((digits != 10 && digits != 13) ||
        !span_number((struct span){ scan->name + scan->at, 10 }, &scan->seconds))
        return false;
    add_part(scan, 's', 10);
    if (digits > 10)
        add_part(scan, '*', digits - 10);
    return scan->seconds >= 1200000000 && scan->seconds < 2200000000;
}

static bool take_part(struct scan *scan, char letter, bool may_be_short)
{
    const struct date_code *code = date_code_of(letter);
    const char *text = scan->name + scan->at;
    size_t length = 0;
    int value = 0;
    if (letter == 'b') {
        while (char_is_letter(text[length]))
            length++;
        value = month_of_name((struct span){ text, length });
    }
    for (; (int)length < code->digits && char_is_digit(text[length]); length++)
        value = value * 10 + text[length] - '0';
    bool is_short = (int)length < code->digits && !(length && may_be_short && code->digits == 2);
    if (is_short || value < code->least || value > code->most)
        return false;
    scan->values[code->value] = letter == 'y' ? 2000 + value : value;
    add_part(scan, letter, length);
    return true;
}

static bool take_one_of(struct scan *scan, const char *characters)
{
    bool found = scan->name[scan->at] && strchr(characters, scan->name[scan->at]);
    scan->at += found;
    return found;
}

/* A word that names the part that follows it, as in 2031_week_05 and 2031M03. */
static bool take_word(struct scan *scan, char letter)
{
    struct span word = { scan->name + scan->at };
    while (char_is_letter(word.at[word.length]))
        word.length++;
    if (!word.length || !date_code_of(letter)->words || !span_among_nocase(word, date_code_of(letter)->words))
        return false;
    scan->at += word.length;
    take_one_of(scan, "-_= ");
    return true;
}

bool date_code_needs_word(char letter)
{
    return letter == 'V' || letter == 'q';
}

/* What stands before a part: also ", ", a word for it, or the Chinese character for the part before. */
static bool take_separator(struct scan *scan, char letter)
{
    size_t start = scan->at;
    while (scan->at < start + 3 && scan->name[scan->at] & 0x80)
        scan->at++;
    take_one_of(scan, ",");
    take_one_of(scan, "-_. ");
    return take_word(scan, letter) || (scan->at > start && !date_code_needs_word(letter));
}

/* 2031-3 is a date, but 2031.3 and 12-1-10 are more likely versions. */
static bool may_be_unpadded(const struct scan *scan, const struct date_form *form)
{
    if (form->outer)
        return !char_is_letter(form->pattern[1]);
    if (form->unit == UNIT_MONTH)
        return !strcmp(form->pattern, "Y-m") && scan->at && scan->name[scan->at - 1] != '.';
    return !form->may_be_label && strchr(form->pattern, '-');
}

static bool take_date(struct scan *scan, const struct date_form *form)
{
    for (const char *next = form->pattern; *next; next++) {
        bool taken = *next == '-'   ? take_separator(scan, next[1])
                     : *next == 's' ? take_seconds(scan)
                                    : take_part(scan, *next, may_be_unpadded(scan, form));
        if (!taken)
            return false;
    }
    return true;
}

static bool take_time(struct scan *scan)
{
    take_one_of(scan, "T_-. ");
    take_word(scan, 'H');
    struct scan as_date = *scan;
    as_date.reading = &(struct date_reading){ 0 };
    size_t digits = count_digits(scan->name + scan->at);
    bool is_second_date =
        digits == 8 || (digits == 4 && take_date(&as_date, &(struct date_form){ "Y-m-d", UNIT_DAY }));
    if (digits == 3 || digits == 5 || is_second_date || !take_part(scan, 'H', true))
        return false;
    for (const char *next = "MS"; *next; next++) {
        const char *rest = scan->name + scan->at;
        if (*rest && count_digits(rest + 1) == 2)
            take_one_of(scan, ":-_.");
        if (!char_is_digit(scan->name[scan->at]))
            break;
        if (!take_part(scan, *next, false))
            return false;
    }
    return true;
}

static bool set_time(const struct scan *scan)
{
    const int *values = scan->values;
    if (scan->seconds) {
        scan->reading->time = calendar_floor(scan->seconds, UNIT_MINUTE);
        return true;
    }
    int month = values[QUARTER] ? 3 * values[QUARTER] - 2 : values[MONTH];
    int64_t day = calendar_day(values[YEAR], month, values[DAY_OF_YEAR] ? values[DAY_OF_YEAR] : values[DAY]);
    if (values[WEEK]) /* the first has 4 January */
        day += 3 - (int)calendar_weekday(day + 3) + 7 * (values[WEEK] - 1);
    scan->reading->time = day * DAY_SECONDS + values[HOUR] * HOUR_SECONDS + (int64_t)values[MINUTE] * 60;
    return values[DAY] <= 28 || values[DAY] <= calendar_month_length(values[YEAR], month);
}

bool date_read(const struct date_layout *layout, const struct fields *fields, int64_t folder_time,
               struct date_reading *reading)
{
    if (layout->field >= fields->count || fields->items[layout->field].kind == FIELD_ID)
        return false;
    struct scan scan = {
        fields->stem.at, fields->items[layout->field].start, { LEAP_YEAR, 1, 1 }, .reading = reading
    };
    if (layout->form->outer) {
        /* The time may be the name's own, and a week belongs to the year of its Thursday. */
        int64_t time = folder_time + (layout->form->unit == UNIT_WEEK ? 3 * DAY_SECONDS : 0);
        struct tm date = calendar_date(calendar_floor(time, layout->form->outer));
        scan.values[YEAR] = date.tm_year + 1900;
        scan.values[MONTH] = date.tm_mon + 1;
        scan.values[DAY] = date.tm_mday;
    }
    reading->start = scan.at;
    reading->count = 0;
    if (!take_date(&scan, layout->form))
        return false;
    reading->date_end = scan.at;
    if (layout->has_time && !take_time(&scan))
        return false;
    size_t further = count_digits(scan.name + scan.at);
    if (further && (strcmp(layout->form->pattern, "Ymd") != 0 || further > 12))
        return false;
    if (further)
        add_part(&scan, '*', further);
    reading->end = scan.at;
    return set_time(&scan);
}
