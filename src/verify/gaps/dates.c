#include "dates.h"

#include <string.h>

/* For dates that have no year. */
#define LEAP_YEAR 2000

/* The letters are those of strftime, with q for the quarter, and - for any separator. */
struct date_form {
    const char *pattern;
    enum time_unit unit;
    bool may_be_label;    /* it is a bare number that could as well be a store's */
    bool is_rival;        /* it can fit the same names as the form before it */
    enum time_unit outer; /* if set, it goes on from a folder's date, which has this unit */
};

/* The first that fits is taken. */
static const struct date_form forms[] = {
    { "Ymd", UNIT_DAY },
    { "dmY", UNIT_DAY, .is_rival = true },
    { "mdY", UNIT_DAY, .is_rival = true },
    { "Y-m-d", UNIT_DAY },
    { "d-m-Y", UNIT_DAY },
    { "m-d-Y", UNIT_DAY, .is_rival = true },
    { "Y-b-d", UNIT_DAY },
    { "Ybd", UNIT_DAY },
    { "d-b-Y", UNIT_DAY },
    { "dbY", UNIT_DAY },
    { "b-d-Y", UNIT_DAY },
    { "bd-Y", UNIT_DAY },
    { "d-b-y", UNIT_DAY },
    { "dby", UNIT_DAY },
    { "G-V", UNIT_WEEK },
    { "V-G", UNIT_WEEK },
    { "Y-q", UNIT_QUARTER },
    { "q-Y", UNIT_QUARTER },
    { "Ym", UNIT_MONTH, true },
    { "Y-m", UNIT_MONTH },
    { "m-Y", UNIT_MONTH },
    { "Y-b", UNIT_MONTH },
    { "Yb", UNIT_MONTH },
    { "b-Y", UNIT_MONTH },
    { "bY", UNIT_MONTH },
    { "Yj", UNIT_DAY, true },
    { "ymd", UNIT_DAY, true },
    { "dmy", UNIT_DAY, true, true },
    { "mdy", UNIT_DAY, true, true },
    { "y-m-d", UNIT_DAY, true },
    { "d-m-y", UNIT_DAY, true, true },
    { "m-d-y", UNIT_DAY, true, true },
    { "b-y", UNIT_MONTH, true },
    { "by", UNIT_MONTH, true },
    { "s", UNIT_MINUTE, true },
    { "m-d", UNIT_DAY, .outer = UNIT_YEAR },
    { "md", UNIT_DAY, .outer = UNIT_YEAR },
    { "j", UNIT_DAY, .outer = UNIT_YEAR },
    { "V", UNIT_WEEK, .outer = UNIT_YEAR },
    { "q", UNIT_QUARTER, .outer = UNIT_YEAR },
    { "m", UNIT_MONTH, .outer = UNIT_YEAR },
    { "b", UNIT_MONTH, .outer = UNIT_YEAR },
    { "d", UNIT_DAY, .outer = UNIT_MONTH },
    { "H", UNIT_HOUR, .outer = UNIT_DAY },
    { "HM", UNIT_MINUTE, true, .outer = UNIT_DAY },
    { "HMS", UNIT_MINUTE, true, .outer = UNIT_DAY },
    { "Y", UNIT_YEAR, true },
    { "b", UNIT_MONTH, true },
};

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, WEEK, DAY_OF_YEAR, QUARTER, VALUE_COUNT };

static const struct code {
    char letter;
    int value, digits, least, most;
    enum time_unit unit;
    const char *description;
    const char *words; /* which may stand before it; a week or a quarter needs one */
} codes[] = {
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

static const struct code *code_of(char letter)
{
    const struct code *code = codes;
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
    const struct code *code = code_of(letter);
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
    if (!word.length || !code_of(letter)->words || !span_among_nocase(word, code_of(letter)->words))
        return false;
    scan->at += word.length;
    take_one_of(scan, "-_= ");
    return true;
}

static bool needs_word(char letter)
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
    return take_word(scan, letter) || (scan->at > start && !needs_word(letter));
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
    if (further && (layout->form != forms || further > 12))
        return false;
    if (further)
        add_part(&scan, '*', further);
    reading->end = scan.at;
    return set_time(&scan);
}

/* How well a layout fits a group. */
struct fit {
    size_t misfits;
    int64_t earliest, latest, latest_hour;
    bool has_short_hour;         /* of one digit */
    struct date_reading reading; /* of one member */
    const char *name;            /* that member's */
};

/* A large group is judged by a sample. False if more than a tenth do not fit. */
static bool measure_fit(struct group group, const struct date_layout *layout, struct fit *fit)
{
    size_t step = (group.count / 200) | 1;
    struct fields fields;
    struct date_reading reading;
    *fit = (struct fit){ .earliest = INT64_MAX, .latest = INT64_MIN };
    for (size_t i = 0; i < group.count && fit->misfits <= group.count / step / 10; i += step) {
        fields_parse(group.items[i].name->text, &fields);
        if (!date_read(layout, &fields, group.items[i].value, &reading)) {
            fit->misfits++;
            continue;
        }
        fit->earliest = MIN(fit->earliest, reading.time);
        fit->latest = MAX(fit->latest, reading.time);
        fit->latest_hour =
            MAX(fit->latest_hour, (reading.time - calendar_floor(reading.time, UNIT_DAY)) / HOUR_SECONDS);
        for (size_t k = 0; k < reading.count; k++)
            fit->has_short_hour |=
                reading.parts[k].code == 'H' && reading.parts[k].end == reading.parts[k].start + 1;
        fit->reading = reading;
        fit->name = group.items[i].name->text;
    }
    return fit->name && fit->misfits <= group.count / step / 10;
}

/* Whether the word before the number allows this reading: below a year, 03 and month=03 are months, and
 * part-03 is not. */
static bool suits_word(const struct date_form *form, const struct fields *fields, size_t field)
{
    struct span word = word_before(fields->stem.at, fields->items[field].start);
    size_t start = fields->items[field].start;
    const struct code *first = code_of(form->pattern[0]);
    if (first->letter == 'b' || !strcmp(form->pattern, "Ym")) /* customer_203103 is a month too */
        return true;
    if (form->may_be_label)
        return !number_is_label(fields->stem.at, start) && !word_means_part(word);
    if (!form->outer && !needs_word(first->letter))
        return true;
    return span_among_nocase(word, first->words) || (!start && !needs_word(first->letter));
}

/* Some forms fit other things as well: Mar-17 to Mar-21 are days and not years, and 0001 to 0009 are not
 * minutes. Folders with a month and no year would give their days the wrong weekdays. */
static bool is_plausible(const struct date_form *form, struct group group, const struct fit *fit)
{
    if (form->pattern[0] == 'b' && form->may_be_label && form->pattern[1])
        return fit->latest - fit->earliest < (int64_t)group.count * 200 * DAY_SECONDS;
    if (form->pattern[0] == 'b' && form->may_be_label)
        return !group.items[0].name->inner && __builtin_popcount(group_varying_fields(group)) == 1;
    return !form->may_be_label || form->pattern[0] != 'H' || fit->latest_hour > 0;
}

static bool is_better(const struct fit *a, const struct fit *b)
{
    return a->misfits != b->misfits ? a->misfits < b->misfits
                                    : a->latest - a->earliest < b->latest - b->earliest;
}

/* Of two forms that fit, as 01032031 to 12032031 do, the one that keeps the dates closer together. */
static struct date_layout layout_at(struct group group, const struct fields *middle, size_t field,
                                    enum time_unit outer, struct fit *best)
{
    struct date_layout found = { 0 };
    for (const struct date_form *form = forms; form < forms + COUNT(forms); form++) {
        if (found.form && !form->is_rival)
            break;
        struct date_layout layout = { form, field, form->unit };
        struct fit fit;
        if ((form->outer && form->outer != outer) ||
            !date_read(&layout, middle, group.items[group.count / 2].value, &fit.reading) ||
            !suits_word(form, middle, field) || !measure_fit(group, &layout, &fit) ||
            !is_plausible(form, group, &fit))
            continue;
        if (!found.form || is_better(&fit, best)) {
            found = layout;
            *best = fit;
        }
    }
    return found;
}

/* What follows a date may instead be the number of a part, as in _01 and _0001. */
static void add_time_of_day(struct group group, struct date_layout *layout, size_t misfits)
{
    struct date_layout timed = { layout->form, layout->field, UNIT_MINUTE, true };
    struct fit fit;
    if (layout->unit != UNIT_DAY || !measure_fit(group, &timed, &fit) || fit.misfits > misfits)
        return;
    bool is_hour_alone = fit.reading.parts[fit.reading.count - 1].code == 'H';
    if (is_hour_alone)
        timed.unit = UNIT_HOUR;
    char separator = fit.name[fit.reading.date_end];
    const struct date_part *last = &fit.reading.parts[fit.reading.count - 1];
    bool is_named = is_hour_alone && (char_is_digit(separator) || char_is_letter(fit.name[last->start - 1]));
    int64_t least_hour = fit.has_short_hour ? 20 : is_hour_alone ? 12 : 1;
    if (separator == 'T' || is_named || fit.latest_hour >= least_hour)
        *layout = timed;
}

/* Of several dates in a name, the first that changes. */
struct date_layout date_layout_find(struct group group, enum time_unit outer)
{
    struct fields middle;
    struct date_layout found = { 0 };
    fields_parse(group.items[group.count / 2].name->text, &middle);
    for (size_t field = 0, end = 0; field < middle.count; field++) {
        struct fit fit = { 0 };
        struct date_layout layout = { 0 };
        if (middle.items[field].start >= end)
            layout = layout_at(group, &middle, field, outer, &fit);
        if (!layout.form)
            continue;
        bool changes = fit.earliest < fit.latest;
        end = fit.reading.end;
        add_time_of_day(group, &layout, fit.misfits);
        if (!found.form || (changes && !layout.form->may_be_label))
            found = layout;
        if (changes && !found.form->may_be_label)
            break;
    }
    return found;
}

static void write_month_name(struct span example, int month, struct buffer *out)
{
    const char *name = month_name(month);
    for (size_t i = 0; name[i] && (example.length > 3 || i < 3); i++) {
        bool is_upper = example.at[MIN(i, 1)] <= 'Z';
        buffer_char(out, (char)(is_upper ? char_to_lower(name[i]) - 'a' + 'A' : char_to_lower(name[i])));
    }
}

/* They lie as far into their day or hour as the example's do. */
static void write_seconds(struct span example, int64_t time, enum time_unit unit, struct buffer *out)
{
    int64_t seconds = 0;
    span_number(example, &seconds);
    time += seconds - calendar_floor(seconds, MAX(unit, UNIT_DAY));
    buffer_format(out, "%lld", (long long)time);
}

static int value_for(char letter, int64_t time)
{
    bool is_of_week = letter == 'G' || letter == 'V'; /* which belongs to the year of its Thursday */
    struct tm date = calendar_date(is_of_week ? calendar_floor(time, UNIT_WEEK) + 3 * DAY_SECONDS : time);
    const int values[VALUE_COUNT] = { date.tm_year + 1900,  date.tm_mon + 1,  date.tm_mday,
                                      date.tm_hour,         date.tm_min,      0,
                                      date.tm_yday / 7 + 1, date.tm_yday + 1, date.tm_mon / 3 + 1 };
    return letter == 'y' ? values[YEAR] % 100 : values[code_of(letter)->value];
}

void date_write(const char *name, const struct date_reading *reading, int64_t time, struct date_style style,
                struct buffer *out)
{
    size_t at = reading->start;
    for (const struct date_part *part = reading->parts; part < reading->parts + reading->count; part++) {
        const struct code *code = code_of(part->code);
        struct span own = { name + part->start, part->end - part->start };
        buffer_add(out, name + at, part->start - at);
        at = part->end;
        bool is_unpadded = part->start < reading->date_end ? style.is_unpadded && code->unit <= UNIT_HOUR
                                                           : style.has_short_hour && part->code == 'H';
        if (part->code == 's')
            write_seconds(own, time, style.unit, out);
        else if (code->unit <= style.unit && part->code == 'b')
            write_month_name(own, value_for('m', time), out);
        else if (code->unit <= style.unit)
            buffer_format(out, "%0*d", is_unpadded ? 1 : code->digits, value_for(part->code, time));
        else if (style.keeps_finer)
            buffer_add(out, own.at, own.length);
        else if (!out->length || out->data[out->length - 1] != '*')
            buffer_char(out, '*');
    }
}

void date_describe(const char *name, const struct date_reading *reading, struct buffer *out)
{
    size_t at = reading->start;
    for (const struct date_part *part = reading->parts; part < reading->parts + reading->count; part++) {
        buffer_add(out, name + at, part->start - at);
        buffer_text(out, code_of(part->code)->description);
        at = part->end;
    }
}
