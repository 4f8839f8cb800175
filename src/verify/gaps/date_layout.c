/* Choosing the form that fits the dates of a group. */
#include "date_forms.h"

#include <string.h>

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
    const struct date_code *first = date_code_of(form->pattern[0]);
    if (first->letter == 'b' || !strcmp(form->pattern, "Ym")) /* customer_203103 is a month too */
        return true;
    if (form->may_be_label)
        return !number_is_label(fields->stem.at, start) && !word_means_part(word);
    if (!form->outer && !date_code_needs_word(first->letter))
        return true;
    return span_among_nocase(word, first->words) || (!start && !date_code_needs_word(first->letter));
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
