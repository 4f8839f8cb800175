/* The counts among a record's fields: those of its file, and the totals that are left. */
#include "record.h"
#include "totals.h"

#include <string.h>

/* Keys of objects that hold the totals of the object above. */
#define SUMMARY_KEYS \
    "summary totals total meta metadata header trailer footer stats statistics control counts info " \
    "manifest " \
    "dataset package export extract shipment delivery batch audit controltotals control_totals pagination"
#define LARGEST_PAGE 10000
#define ARCHIVE_EXTENSIONS "zip tar tgz 7z rar gz bz2 xz zst iso"

static bool is_count_of(const struct field *field, const char *group, const struct field *name)
{
    const struct column *column = &field->column;
    if (column->role == COLUMN_OTHER)
        return *group && column->may_count && !strcmp(column->qualifier, group);
    if (column->role != COLUMN_RECORD_COUNT || strcmp(column->qualifier, group) != 0)
        return false;
    bool is_nested = name && field->depth > name->depth;
    return !is_nested || !(column->vague || count_key_is_of_other_things(field->container));
}

/* Beside record_count, total_records is the whole list's, and a bare count is of something else. */
static int rank_of(const struct field *field)
{
    return field->depth + (field->column.is_total ? 1000 : 0) + (field->column.vague ? 2000 : 0);
}

static struct field *find_count(const struct record_view *record, const char *group, const struct field *name,
                                bool of_lines)
{
    struct field *best = NULL;
    bool has_plain_count = false;
    for (size_t i = 0; i < (*group ? record->total : record->count); i++) {
        struct field *field = &record->fields[i];
        if (!is_count_of(field, group, name))
            continue;
        has_plain_count |= !field->column.vague;
        if (field->column.of_lines == of_lines && (!best || rank_of(field) < rank_of(best)))
            best = field;
    }
    bool is_vague_total = best && best->column.is_total && (!name || !control_is_declared(record->parse));
    return best && best->column.vague && (has_plain_count || is_vague_total) ? NULL : best;
}

bool record_count_makes_entry(const struct record_view *record, const char *group, const struct field *name)
{
    const struct parse *parse = record->parse;
    const struct field *count = find_count(record, group, name, false);
    count = count ? count : find_count(record, group, name, true);
    if (!count || !name || record->flags & RECORD_HOLDS_RECORDS ||
        (count->column.vague && !control_is_likely(parse)))
        return false;
    if (file_name_is_unmistakable(name->value))
        return true;
    bool is_in_table = !name->depth && !(record->flags & RECORD_IS_STANZA);
    return control_is_declared(parse) && (name->column.name_kind >= NAME_FILE || is_in_table) &&
           shape_of(name->value) != SHAPE_PROSE;
}

void record_take_counts(const struct record_view *record, const char *group, const struct field *name,
                        size_t part, size_t parts, struct draft_entry *draft)
{
    struct parse *parse = record->parse;
    for (int of_lines = 0; of_lines < 2; of_lines++) {
        struct field *field = find_count(record, group, name, of_lines);
        if (!field)
            continue;
        int64_t count = count_parse(record_part_of(field->value, part, parts));
        field->used = count != COUNT_UNREADABLE;
        *(of_lines ? &draft->lines : &draft->records) = MAX(count, -1);
        /* A summary of logs may give the lines that it found something in. */
        draft->count_is_guessed |= field->column.vague
                                       ? field->column.is_total || !control_is_declared(parse)
                                       : of_lines && !draft->digest_count && !control_is_likely(parse);
    }
}

/* Whether it says again what the entry's own count says, perhaps with a header and a trailer. */
static bool repeats_own_count(const struct entry *entry, const struct field *field)
{
    int64_t value = count_parse(field->value);
    for (const struct claim *claim = entry->claims; claim; claim = claim->next) {
        int64_t own = field->column.role == COLUMN_SIZE ? claim->size : claim_records(claim);
        if (own >= 0 && value >= own && value - own <= (field->column.is_total ? 2 : 0))
            return field->column.role != COLUMN_FILE_COUNT;
    }
    return false;
}

static void report_count_in_entry(const struct record_view *record, const struct field *field)
{
    struct parse *parse = record->parse;
    const struct entry *entry = &parse->out->entries.items[record->first_entry];
    const struct column *column = &field->column;
    int64_t value = count_parse(field->value);
    bool is_archive = span_among_nocase(path_extension(span_of(entry->name)), ARCHIVE_EXTENSIONS);
    bool is_spoiled = value == COUNT_UNREADABLE && !column->is_total && control_is_declared(parse);
    if ((column->vague && !is_spoiled) || value == COUNT_NOT_GIVEN ||
        count_key_is_of_other_things(field->container) || repeats_own_count(entry, field))
        return;
    if (column->role == COLUMN_FILE_COUNT || column->is_total) {
        bool is_sure = column->role == COLUMN_RECORD_COUNT || (!is_archive && column->role != COLUMN_SIZE);
        totals_keep_field(
            parse, field,
            (struct total){ .line = record->line, .flags = TOTAL_IN_ENTRY | (is_sure ? 0 : TOTAL_DOUBTFUL) });
    } else {
        parse_unused_count(parse, value == COUNT_UNREADABLE ? span_of("") : field->key);
    }
}

static void guess_count_in_entry(const struct record_view *record, const struct field *field)
{
    struct parse *parse = record->parse;
    size_t column = count_key_as_bare_column(field->key);
    if (column == BARE_COLUMN_LIMIT || count_parse(field->value) < 0 ||
        count_key_is_of_other_things(field->container))
        return;
    const struct entry *entry = &parse->out->entries.items[record->first_entry];
    for (const struct claim *claim = entry->claims; claim; claim = claim->next)
        if (claim_records(claim) >= 0)
            return;
    if (parse->out->entries.count == record->first_entry + 1)
        parse_bare_number(parse, column, field->value, BARE_UNSURE);
    else
        parse_unused_count(parse, field->key);
}

static bool has_name(const struct record_view *record)
{
    for (size_t i = 0; i < record->count; i++)
        if (record_field_is_filled(&record->fields[i], COLUMN_NAME))
            return true;
    return false;
}

/* {"totals": {"bytes": n}, "files": [...]}, or Redshift's {"meta": {"content_length": n}}. A small "size"
 * beside the files may be that of a page. */
static bool is_size_of_list(const struct record_view *record, const struct field *field)
{
    const struct column *column = &field->column;
    if (column->role != COLUMN_SIZE || column->vague || *column->qualifier ||
        !(record->flags & RECORD_HOLDS_RECORDS))
        return false;
    if (field->depth > record->parse->object_depth + 1)
        return span_among_nocase(field->container, "totals total summary meta trailer");
    bool may_be_of_page = span_equals_nocase(field->key, "size") && count_parse(field->value) <= LARGEST_PAGE;
    return !may_be_of_page && !(record->flags & RECORD_IS_INNER) && !has_name(record);
}

static void add_total(const struct record_view *record, const struct field *field)
{
    struct parse *parse = record->parse;
    const struct column *column = &field->column;
    bool holds_records = record->flags & RECORD_HOLDS_RECORDS;
    bool is_own =
        field->depth <= parse->object_depth + 1 || span_among_nocase(field->container, SUMMARY_KEYS);
    bool is_of_other_thing = !holds_records && (record->flags & RECORD_IS_INNER ||
                                                (has_name(record) && !parse->name.subject_length));
    struct total total = { .line = record->line, .flags = is_own && !is_of_other_thing ? 0 : TOTAL_DOUBTFUL };
    if (holds_records)
        total.within = parse->object;
    if ((!is_own && count_key_is_of_other_things(field->container)) || (column->vague && total.flags))
        return;
    if (column->role == COLUMN_SIZE && !column->is_total && !is_size_of_list(record, field))
        total.flags |= TOTAL_OPTIONAL;
    else if (holds_records && field->depth == parse->object_depth + 1 &&
             span_equals_nocase(field->key, "size"))
        total.flags |= TOTAL_DOUBTFUL; /* it may be that of an archive of the files */
    if (column->vague && !control_is_declared(parse) && !(holds_records && parse->has_place_for_entries))
        total.flags |= TOTAL_DOUBTFUL;
    totals_keep_field(parse, field, total);
}

void record_report_unused_count(const struct record_view *record, const struct field *field)
{
    const struct column *column = &field->column;
    bool has_entries = record->parse->out->entries.count > record->first_entry;
    bool is_count =
        column->role == COLUMN_RECORD_COUNT || column->role == COLUMN_FILE_COUNT || column->is_total;
    if (has_entries && !(record->flags & RECORD_HOLDS_RECORDS)) {
        if (is_count || (column->may_count && count_parse(field->value) >= 0))
            report_count_in_entry(record, field);
        else if (column->role == COLUMN_OTHER)
            guess_count_in_entry(record, field);
    } else if (is_count || is_size_of_list(record, field) ||
               (column->role == COLUMN_SIZE && !*column->qualifier && !column->vague &&
                control_is_named_after_file(record->parse))) {
        add_total(record, field);
    }
}
