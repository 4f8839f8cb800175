/* Holes among names that have times: periods that are absent, and periods that lack what the others have. */
#include "rhythm.h"
#include "search.h"

#include <stdlib.h>
#include <string.h>

#define FEWEST_PERIODS 4
/* Of names that are tried in place of one. */
#define STAND_IN_LIMIT 8

/* How to spell the name that a group would have at another time. */
struct name_template {
    const char *name; /* of one member, which is in this folder */
    const struct name_folder *folder;
    struct date_reading date; /* zeroed if the name has none that can be told */
    struct date_style style;
    unsigned varying;
};

static bool read_date(const struct dated_group *dated, const struct member *member, struct fields *fields,
                      struct date_reading *date)
{
    fields_parse(member->name->text, fields);
    return dated->layout.form && date_read(&dated->layout, fields, member->value, date);
}

static struct span time_of_day_in(const char *name, const struct date_reading *date, enum time_unit unit)
{
    size_t known = unit <= UNIT_DAY ? 0 : unit == UNIT_HOUR ? 1 : 2, part = 0;
    while (part < date->count && date->parts[part].start < date->date_end)
        part++;
    size_t start = part + known < date->count ? date->parts[part + known].start : date->end;
    return (struct span){ name + start, date->end - start };
}

static struct name_template template_of(const struct dated_group *dated, struct group group)
{
    struct name_template template = { group.items[0].name->text, group.items[0].parent,
                                      .varying = group_varying_fields(group),
                                      .style = { dated->unit, dated->unit >= UNIT_DAY } };
    struct fields fields;
    struct date_reading date;
    bool has_date = read_date(dated, &group.items[0], &fields, &template.date);
    for (size_t i = 0; has_date && i < group.count; i++) {
        /* The files in a day's folder may be named for another day. */
        has_date = read_date(dated, &group.items[i], &fields, &date) &&
                   calendar_floor(date.time, MIN(dated->unit, dated->layout.unit)) ==
                       calendar_floor(group.items[i].value, MIN(dated->unit, dated->layout.unit));
        if (!has_date)
            break;
        template.style.keeps_finer &= span_equal(time_of_day_in(template.name, &template.date, dated->unit),
                                                 time_of_day_in(fields.stem.at, &date, dated->unit));
        for (const struct date_part *part = date.parts; part < date.parts + date.count; part++) {
            bool is_short = strchr("mdVH", part->code) && part->end - part->start == 1;
            template.style.is_unpadded |= is_short && part->start < date.date_end;
            template.style.has_short_hour |= is_short && part->start >= date.date_end;
        }
    }
    if (!has_date)
        template.date = (struct date_reading){ 0 };
    return template;
}

/* With a NULL time, the date is described. */
static void add_name(const struct name_template *template, const int64_t *time, struct buffer *out)
{
    struct buffer date = { 0 };
    if (time)
        date_write(template->name, &template->date, *time, template->style, &date);
    else
        date_describe(template->name, &template->date, &date);
    struct replacement replacement = { template->date.start, template->date.end, buffer_string(&date) };
    name_rewrite(template->name, replacement, template->varying, out);
    buffer_free(&date);
}

struct level {
    const struct dated_group *dated;
    struct name_template name;
};

/* The templates of a group and of the folders above it, the outermost first. */
struct path_template {
    VECTOR(struct level) levels;
};

static void add_levels(struct path_template *path, const struct dated_group *dated, struct group group)
{
    if (dated->outer)
        add_levels(path, dated->outer, dated->outer->group);
    PUSH(path->levels, (struct level){ dated, template_of(dated, group) });
}

static struct name_folder *folder_at(const struct dated_group *dated, int64_t time)
{
    int64_t start = calendar_floor(time, dated->unit);
    size_t low = 0;
    for (size_t high = dated->group.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (dated->group.items[middle].value < start)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < dated->group.count && dated->group.items[low].value == start;
    return found ? dated->group.items[low].name->inner : NULL;
}

static bool has_shape(struct name_range range, const char *name)
{
    struct fields wanted, other;
    fields_parse(name, &wanted);
    EACH (i, range) {
        fields_parse(range.items[i].text, &other);
        if (other.shape == wanted.shape)
            return true;
    }
    return false;
}

/* Whether the period came under an unusual name, as t_20310309_v2.csv or t_20310309.xlsx may for
 * t_20310309.csv. A name of a kind that another period has too is of another series. */
static bool has_stand_in(const struct name_template *template, const struct name_folder *folder,
                         const char *name)
{
    size_t rest = strlen(template->name + template->date.end), length = strlen(name);
    if (!template->date.count || strpbrk(name, "*/") || rest >= length)
        return false;
    struct name_range usual =
        names_starting(template->folder, (struct span){ template->name, template->date.end });
    struct name_range candidates = names_starting(folder, (struct span){ name, length - rest });
    for (size_t i = 0; i < MIN(candidates.count, STAND_IN_LIMIT); i++) {
        const char *text = candidates.items[i].text, *ending = strrchr(name + length - rest, '.');
        bool ends_alike =
            ending ? span_ends_nocase(span_of(text), ending) : !strchr(text + length - rest, '.');
        if (!char_is_digit(text[length - rest]) && (ends_alike || name_is_of_data(text)) &&
            !has_shape(usual, text))
            return true;
    }
    return false;
}

/* The hole is in the innermost folder that is there. */
static void add_hole(struct gap_search *search, const struct path_template *path, struct hole hole,
                     struct absent_time absent)
{
    struct buffer text = { 0 };
    hole.folder = path->levels.items[0].dated->group.items[0].parent;
    EACH (i, path->levels) {
        const struct level *level = &path->levels.items[i];
        struct name_folder *folder = i + 1 < path->levels.count ? folder_at(level->dated, absent.time) : NULL;
        if (folder) {
            hole.folder = folder;
            buffer_cut(&text, 0);
        } else {
            buffer_text(&text, text.length ? "/" : "");
            add_name(&level->name, &absent.time, &text);
        }
    }
    if (!has_stand_in(&path->levels.items[path->levels.count - 1].name, hole.folder, buffer_string(&text)))
        gap_search_add(search, hole, text.data, absent.follows_another);
    buffer_free(&text);
}

static const char *join_words(struct gap_search *search, const char *first, const char *second,
                              const char *third)
{
    char *text = xformat("%s%s%s", first, second, third);
    const char *kept = arena_text(&search->arena, text);
    free(text);
    return kept;
}

static const char *describe_series(struct gap_search *search, const struct path_template *path,
                                   const char *rhythm)
{
    struct buffer text = { 0 };
    buffer_format(&text, "the %s series ", rhythm);
    EACH (i, path->levels) {
        add_name(&path->levels.items[i].name, NULL, &text);
        buffer_text(&text, path->levels.items[i].dated->group.items[0].name->inner ? "/" : "");
    }
    const char *kept = arena_text(&search->arena, text.data);
    buffer_free(&text);
    return kept;
}

/* Of a sorted group, without repeats. The caller frees them. */
static struct times times_of(struct group group)
{
    struct times times = { 0 };
    EACH (i, group)
        if (!i || group.items[i].value != group.items[i - 1].value)
            PUSH(times, group.items[i].value);
    return times;
}

static void find_absent_periods(struct gap_search *search, struct dated_group *dated)
{
    struct times times = times_of(dated->group);
    struct rhythm rhythm;
    bool is_regular = rhythm_find(&times, dated->unit, &rhythm);
    free(times.items);
    dated->unit = MIN(dated->unit, is_regular ? rhythm.unit : UNIT_MINUTE);
    if (!is_regular)
        return;
    EACH (i, dated->group)
        dated->group.items[i].value = calendar_floor(dated->group.items[i].value, dated->unit);
    /* A sample is enough for the description, if there is no name to spell. */
    struct group group = dated->group;
    struct member ends[] = { group.items[0], group.items[1], group.items[group.count - 1] };
    struct path_template path = { 0 };
    add_levels(&path, dated, rhythm.absent.count ? group : (struct group){ ends, COUNT(ends) });
    dated->series = describe_series(search, &path, rhythm.name.text);
    dated->period = rhythm.period;
    struct hole hole = { .reason = join_words(search, dated->series, " lacks", ""),
                         .unit = rhythm.period,
                         .neighbour = group.items[0].name->inner };
    EACH (i, rhythm.absent)
        add_hole(search, &path, hole, rhythm.absent.items[i]);
    free(path.levels.items);
    free(rhythm.absent.items);
}

static struct hole usual_name_hole(struct gap_search *search, const struct dated_group *dated)
{
    const char *start = join_words(search, dated->series, " has ", dated->period);
    return (struct hole){ .reason = join_words(search, start, "s that lack", ""), .unit = "usual name" };
}

/* Whether all but a very few periods have the name. */
static bool is_usual(size_t present, size_t periods)
{
    return periods >= FEWEST_PERIODS && present + MAX(periods / 20, 1) >= periods;
}

static size_t count_periods(struct group group)
{
    size_t count = 0;
    EACH (i, group)
        count += !i || group.items[i].value != group.items[i - 1].value;
    return count;
}

/* Adds a hole for each of the periods that a group lacks, if nearly all have it. */
static void compare_with_periods(struct gap_search *search, const struct dated_group *dated,
                                 struct group group, const struct times *periods)
{
    size_t present = count_periods(group), next = 0;
    if (present >= periods->count || !is_usual(present, periods->count))
        return;
    struct path_template path = { 0 };
    struct hole hole = usual_name_hole(search, dated);
    hole.neighbour = group.items[0].name->inner;
    add_levels(&path, dated, group);
    EACH (i, *periods) {
        while (next < group.count && group.items[next].value < periods->items[i])
            next++;
        if (next == group.count || group.items[next].value != periods->items[i])
            add_hole(search, &path, hole, (struct absent_time){ periods->items[i] });
    }
    free(path.levels.items);
}

/* Returns whether some number beside a date is 0 or 1, so that those numbers may count parts. */
static bool set_label_keys(const struct dated_group *dated, struct group group)
{
    struct fields fields;
    struct date_reading date;
    bool may_count = false;
    EACH (i, group) {
        if (!read_date(dated, &group.items[i], &fields, &date))
            date.start = date.end = 0;
        group.items[i].key = 0;
        for (size_t k = 0; k < fields.count; k++) {
            const struct field *field = &fields.items[k];
            if (field->kind == FIELD_ID || (field->start >= date.start && field->start < date.end))
                continue;
            int64_t number;
            group.items[i].key = hash_more(group.items[i].key, field_text(&fields, k));
            may_count = may_count || (span_number(field_text(&fields, k), &number) && number <= 1);
        }
    }
    return may_count;
}

void periods_group_by_label(const struct dated_group *dated, struct group group)
{
    set_label_keys(dated, group);
    group_by_key(group);
}

static bool has_equal_counts(struct group group, size_t periods)
{
    size_t each = group.count / periods;
    for (size_t i = 0; group.count % periods == 0 && i < group.count; i += each)
        if (group.items[i].value != group.items[i + each - 1].value ||
            (i && group.items[i].value == group.items[i - 1].value))
            return false;
    return group.count % periods == 0;
}

/* Several names a period, such as one for each store. If they are parts, and their number varies, a period
 * with fewer lacks nothing. */
static void compare_labels(struct gap_search *search, const struct dated_group *dated)
{
    if (has_equal_counts(dated->group, MAX(count_periods(dated->group), 1)))
        return;
    struct times periods = times_of(dated->group);
    struct group labelled = group_copy(dated->group);
    bool may_count = set_label_keys(dated, labelled), is_uneven = false;
    group_by_key(labelled);
    for (struct group rest = labelled; may_count && rest.count;)
        is_uneven |= !is_usual(count_periods(group_next(&rest)), periods.count);
    for (struct group rest = labelled; !is_uneven && rest.count;)
        compare_with_periods(search, dated, group_next(&rest), &periods);
    free(labelled.items);
    free(periods.items);
}

/* The times of the folders whose names are all known. */
static struct times times_of_read_folders(const struct dated_group *dated)
{
    struct times times = { 0 };
    EACH (i, dated->group) {
        const struct member *member = &dated->group.items[i];
        if (!member->name->inner->is_unread &&
            (!times.count || times.items[times.count - 1] != member->value))
            PUSH(times, member->value);
    }
    return times;
}

void periods_find_holes(struct gap_search *search, struct dated_group *dated)
{
    if (dated->has_own_time) {
        find_absent_periods(search, dated);
    } else if (dated->outer->series && is_usual(dated->group.count, dated->outer->read_count)) {
        struct times periods = times_of_read_folders(dated->outer);
        dated->series = dated->outer->series;
        dated->period = dated->outer->period;
        compare_with_periods(search, dated, dated->group, &periods);
        free(periods.items);
    }
    if (dated->series && !name_has_total(dated->group.items[0].name->text))
        compare_labels(search, dated);
}

void periods_find_empty_folders(struct gap_search *search, const struct dated_group *dated)
{
    size_t filled = 0;
    EACH (i, dated->group)
        filled += dated->group.items[i].name->inner->names.count > 0;
    if (!dated->series || filled >= dated->read_count || dated->read_count < FEWEST_PERIODS ||
        dated->read_count - filled > MAX(dated->read_count / 8, 1))
        return;
    struct hole hole = usual_name_hole(search, dated);
    EACH (i, dated->group) {
        hole.folder = dated->group.items[i].name->inner;
        if (!hole.folder->names.count && !hole.folder->has_gap)
            gap_search_add(search, hole, "*", false);
    }
}
