/* Holes in a series of plain numbers. Most numbers in names are labels, so the less a name says that it
 * counts, the longer and denser its series must be. */
#include "search.h"

#include <stdlib.h>
#include <string.h>

#define COUNTER_DIGITS_LIMIT 12
/* A longer number beside the counter is a time or the number of a job, and does not tell series apart. */
#define LABEL_DIGITS_LIMIT 5

struct counter {
    size_t field;
    bool counts_parts, counts_files; /* by the word before it, or the name's ending */
    bool has_other_labels;           /* some of those below change, and are not in the date */
    unsigned labels;                 /* a bit for each field that tells one series from another */
};

/* Not a piece of a version (1.2), a size (16x16), a character set (8859-2) or a byte in hexadecimal (d2). */
static bool may_count(const struct fields *fields, size_t index)
{
    const struct field *field = &fields->items[index];
    const char *name = fields->stem.at, *after = name + field->end;
    bool is_in_version = (field->start > 1 && name[field->start - 1] == '.' &&
                          char_is_digit(name[field->start - 2]) && field->end - field->start < 3) ||
                         (after[0] == '.' && char_is_digit(after[1]));
    if ((index && span_equals_nocase(field_text(fields, index - 1), "8859")) ||
        (fields->stem.length == 2 && char_is_letter(name[0])))
        return false;
    return field->kind == FIELD_NUMBER && field->end - field->start <= COUNTER_DIGITS_LIMIT &&
           !is_in_version && !char_is_letter(*after) && !number_is_label(name, field->start);
}

/* A few members are enough to tell. */
static unsigned sample_varying_fields(struct group group)
{
    struct member sample[] = { group.items[0], group.items[1], group.items[2], group.items[group.count / 2],
                               group.items[group.count - 1] };
    return group_varying_fields((struct group){ sample, COUNT(sample) });
}

/* The end of a range, as in t_2031-03-01_2031-03-07, is no counter either. */
static void read_later_date(const struct date_layout *first, const struct fields *fields, size_t field,
                            struct date_reading *date)
{
    struct date_reading later;
    if (date_read(&(struct date_layout){ first->form, field }, fields, date->time, &later))
        *date = later;
}

/* The number after a word such as "part", or else the last one that changes. */
static bool choose_counter(struct group group, const struct date_layout *layout, struct counter *counter)
{
    struct fields fields;
    struct date_reading date;
    fields_parse(group.items[0].name->text, &fields);
    if (!layout->form || !date_read(layout, &fields, group.items[0].value, &date))
        date = (struct date_reading){ 0 };
    unsigned varying = sample_varying_fields(group), changing_labels = 0;
    *counter = (struct counter){ FIELD_LIMIT };
    for (size_t i = 0; i < fields.count; i++) {
        const struct field *field = &fields.items[i];
        if (date.count >= 3 && field->start >= date.end)
            read_later_date(layout, &fields, i, &date);
        bool is_in_date = field->start >= date.start && field->start < date.end;
        bool is_label = is_in_date
                            ? field->start < date.date_end
                            : field->kind != FIELD_ID && field->end - field->start <= LABEL_DIGITS_LIMIT;
        counter->labels |= (unsigned)is_label << i;
        changing_labels |= (unsigned)(is_label && !is_in_date) << i & varying;
        if (is_in_date || !(varying >> i & 1) || counter->counts_parts || !may_count(&fields, i))
            continue;
        counter->field = i;
        struct span word = word_before(fields.stem.at, field->start);
        if (word.length == 1) /* Hadoop's part-r-00000 */
            word = word_before(fields.stem.at, (size_t)(word.at - fields.stem.at));
        counter->counts_parts = word_means_part(word) || span_among_nocase(word, "week wk hour hr delta");
        counter->counts_files = span_among_nocase(word, "file data export extract dump output day") ||
                                name_is_of_data(fields.stem.at);
    }
    counter->labels &= ~(1U << counter->field);
    counter->has_other_labels = counter->labels & changing_labels;
    return counter->field < FIELD_LIMIT;
}

/* Sets the values to the numbers, and the keys to the series. Drops the members that have no such number. */
static void read_numbers(struct group *group, const struct counter *counter)
{
    struct fields fields;
    size_t kept = 0;
    EACH (i, *group) {
        struct member member = group->items[i];
        fields_parse(member.name->text, &fields);
        member.key = (uintptr_t)member.parent;
        for (size_t k = 0; k < fields.count; k++)
            if (counter->labels >> k & 1)
                member.key = hash_more(member.key, field_text(&fields, k));
        struct span digits = field_text(&fields, counter->field);
        if (digits.length <= COUNTER_DIGITS_LIMIT && span_number(digits, &member.value))
            group->items[kept++] = member;
    }
    group->count = kept;
}

struct census {
    int64_t present, absent, holes;
};

/* Drops a last number that lies far beyond the others, as 999 may. */
static struct census take_census(struct group *series)
{
    const struct member *last = &series->items[series->count - 1];
    if (series->count > 8 && last->value - last[-1].value > (int64_t)series->count)
        series->count--;
    struct census census = { 1 };
    for (size_t i = 1; i < series->count; i++) {
        int64_t step = series->items[i].value - series->items[i - 1].value;
        census.present += step > 0;
        census.holes += step > 1;
        census.absent += MAX(step - 1, 0);
    }
    return census;
}

/* `width` is that to which zeros pad the numbers. */
static bool is_series(struct census census, const struct counter *counter, int width, bool is_from_start)
{
    int64_t present = census.present;
    if (counter->counts_parts)
        return present >= (is_from_start ? 3 : 4) && census.absent <= present / 2 &&
               census.holes <= MAX(present / 4, 1);
    if ((width > 1 || counter->counts_files) && is_from_start)
        return present >= 4 && census.absent <= present / 4 && census.holes <= MAX(present / 8, 1);
    if (width > (counter->counts_files ? 1 : 2) || is_from_start)
        return present >= (counter->counts_files ? 6 : 8) && census.absent <= MAX(present / 8, 1) &&
               census.holes <= MAX(present / 16, 1);
    return present >= 20 && census.absent <= present / 20 && census.holes <= MAX(present / 100, 1);
}

static void add_holes(struct gap_search *search, struct group series, const struct counter *counter,
                      int width)
{
    const struct member *first = &series.items[0];
    struct fields fields;
    struct buffer text = { 0 };
    struct label number = { "#" };
    fields_parse(first->name->text, &fields);
    struct replacement replacement = { fields.items[counter->field].start, fields.items[counter->field].end,
                                       number.text };
    unsigned varying = group_varying_fields(series);
    buffer_text(&text, "the numbered series ");
    name_rewrite(first->name->text, replacement, varying, &text);
    buffer_text(&text, first->name->inner ? "/ lacks" : " lacks");
    struct hole hole = { first->parent, .reason = arena_text(&search->arena, text.data), .unit = "number",
                         .neighbour = first->name->inner };
    for (size_t i = 1; i < series.count; i++) {
        for (int64_t start = series.items[i - 1].value + 1, value = start; value < series.items[i].value;
             value++) {
            snprintf(number.text, sizeof number.text, "%0*lld", width, (long long)value);
            buffer_cut(&text, 0);
            name_rewrite(first->name->text, replacement, varying, &text);
            gap_search_add(search, hole, text.data, value > start);
        }
    }
    buffer_free(&text);
}

static void check_series(struct gap_search *search, struct group series, const struct counter *counter)
{
    if (series.count < 3 || group_is_consecutive(series))
        return;
    group_sort_by_value(series);
    struct census census = take_census(&series);
    if (!census.absent)
        return;
    struct fields fields;
    fields_parse(series.items[0].name->text, &fields);
    struct span digits = field_text(&fields, counter->field);
    int width = digits.at[0] == '0' ? (int)digits.length : 1;
    if (is_series(census, counter, width, series.items[0].value <= 1))
        add_holes(search, series, counter, width);
}

/* A sequence number that runs on from one date to the next. */
static bool runs_across_dates(struct group group, const struct date_layout *layout)
{
    return layout->form && group.count && group.items[0].parent == group.items[group.count - 1].parent &&
           group_has_unique_values(group);
}

void counters_find_holes(struct gap_search *search, struct group group, const struct date_layout *layout)
{
    struct counter counter;
    if (name_has_total(group.items[0].name->text) || !choose_counter(group, layout, &counter))
        return;
    struct group numbered = group_copy(group);
    read_numbers(&numbered, &counter);
    if (!counter.has_other_labels && runs_across_dates(numbered, layout)) {
        check_series(search, numbered, &counter);
    } else {
        group_by_key(numbered);
        for (struct group rest = numbered; rest.count;)
            check_series(search, group_next(&rest), &counter);
    }
    free(numbered.items);
}
