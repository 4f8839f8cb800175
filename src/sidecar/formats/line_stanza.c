/* "Key: value" lines, as PowerShell's Format-List, feed manifests and simple YAML have them, and the
 * headings of a Debian Release file. */
#include "lines.h"
#include "totals.h"

#include <string.h>

static size_t index_of(const struct lines *lines, enum column_role role)
{
    size_t i = 0;
    while (i < lines->stanza.fields.count && lines->stanza.fields.items[i].column.role != role)
        i++;
    return i;
}

static bool has(const struct lines *lines, enum column_role role)
{
    return index_of(lines, role) < lines->stanza.fields.count;
}

bool stanza_has_name(const struct lines *lines)
{
    return has(lines, COLUMN_NAME);
}

bool stanza_is_named(const struct lines *lines, struct span name)
{
    return has(lines, COLUMN_NAME) &&
           span_equal(lines->stanza.fields.items[index_of(lines, COLUMN_NAME)].value, name);
}

void stanza_flush(struct lines *lines, bool even_unfinished)
{
    lines->stanza.value_column = 0;
    size_t count = lines->stanza.fields.count;
    if (!count || (!even_unfinished && count == 1 && has(lines, COLUMN_NAME)))
        return;
    record_apply_algorithm(lines->parse, lines->stanza.fields.items, count, lines->stanza.line);
    lines->parse->has_open_entry = false;
    record_emit(lines->parse, lines->stanza.fields.items, count, lines->stanza.line, RECORD_IS_STANZA);
    lines->stanza.fields.count = 0;
    arena_free(&lines->stanza.values);
}

/* A repeated key starts the next record. */
static bool starts_record(const struct lines *lines, const struct column *column)
{
    if (column->role == COLUMN_NAME && has(lines, COLUMN_NAME) && has(lines, COLUMN_DIGEST) &&
        column->name_kind != NAME_LINK && index_of(lines, COLUMN_NAME) < index_of(lines, COLUMN_DIGEST))
        return true;
    EACH (i, lines->stanza.fields) {
        const struct column *earlier = &lines->stanza.fields.items[i].column;
        if (earlier->role == column->role && earlier->name_kind == column->name_kind &&
            earlier->vague == column->vague && earlier->of_lines == column->of_lines &&
            method_equal(earlier->method, column->method) && !strcmp(earlier->qualifier, column->qualifier))
            return true;
    }
    return lines->stanza.fields.count > 64;
}

static bool is_heading(struct lines *lines, struct span key, const struct column *column)
{
    if (column->role != COLUMN_DIGEST && !span_equals_nocase(key, "Files"))
        return false;
    if (has(lines, COLUMN_DIGEST) || !has(lines, COLUMN_NAME))
        stanza_flush(lines, true);
    lines->hint = column->method.algorithm ? column->method : lines->parse->name.method;
    return lines->in_section = true;
}

/* A key that is not part of an entry. Within a record, it may still name another file. */
static bool read_other_key(struct lines *lines, struct span line, char separator, struct span key,
                           struct span value)
{
    struct span rest = value;
    if (span_equals_nocase(key, "filenameutf8") && has(lines, COLUMN_NAME)) { /* in Total Commander's .crc */
        lines->stanza.fields.items[index_of(lines, COLUMN_NAME)].value =
            (struct span){ arena_copy(&lines->stanza.values, value.at, value.length), value.length };
        return true;
    }
    bool in_record = has(lines, COLUMN_NAME) || has(lines, COLUMN_DIGEST);
    totals_note_paging(lines->parse, key, value);
    bool may_count = column_of(lines->parse, key).may_count ||
                     (in_record && count_key_as_bare_column(key) < BARE_COLUMN_LIMIT);
    if (may_count && count_parse(value) >= 0) {
        parse_unused_count(lines->parse, key);
        return true;
    }
    if (lines->is_control && (!digest_lookalike(value).length || span_ends_nocase(key, "id"))) {
        lines->parse->out->holds_more |= !control_may_have_key(key);
        if (!totals_read_line(lines->parse, line, lines->number) && in_record &&
            file_name_is_unmistakable(value))
            lines_mention(lines, lines->number, value, MENTION_DOUBTFUL);
        return true;
    }
    if (separator != ':' || digest_lookalike(value).length || span_is_hex(span_word(&rest)) ||
        span_is_hex(span_last_word(&rest)))
        return false;
    lines->parse->out->holds_more = true;
    if (!line_without_digest(lines, line) && in_record && shape_word_count(value) == 1 &&
        file_name_is_unmistakable(value))
        lines_mention(lines, lines->number, value, MENTION_DOUBTFUL);
    return true;
}

static bool is_key_of_files(struct span key)
{
    return span_among_nocase(key, "files data-files lookup-files");
}

static bool is_total_of_files(struct span key, struct span value)
{
    return is_key_of_files(key) && count_parse(value) >= 0;
}

void stanza_survey(struct lines *lines)
{
    struct parse *parse = lines->parse;
    struct span name_key = span_of("");
    for (struct span rest = parse->head; rest.length;) {
        struct span line = span_strip(span_split(&rest, parse->text->line_end), "- 	", "");
        struct span key = span_trim(span_to(line, MIN(span_index(line, ':'), span_index(line, '='))));
        if (key.length == line.length || key.length > 40)
            continue;
        struct column column = column_of(parse, key);
        if (column.role == COLUMN_NAME && column.name_kind >= NAME_PLAIN && !is_key_of_files(key)) {
            name_key = name_key.length ? name_key : key;
            lines->keys.names += span_equal(key, name_key);
        } else if (column.role == COLUMN_RECORD_COUNT && !column.vague && !column.of_lines) {
            ++*(column.is_total ? &lines->keys.totals : &lines->keys.counts);
        }
    }
    lines->keys.is_partial = !parse->head_is_all;
}

/* "Total records" is each file's own if each has one, and "Records" is the list's if it comes before the
 * first file's. */
static bool is_total_of_list(const struct lines *lines, const struct column *column)
{
    if (column->role != COLUMN_RECORD_COUNT || column->vague)
        return column->role == COLUMN_FILE_COUNT || column->is_total;
    size_t names = lines->keys.names, counts = lines->keys.counts, totals = lines->keys.totals;
    bool is_first =
        !lines->parse->out->entries.count && !lines->stanza.fields.count && !lines->keys.has_list_total;
    if (column->is_total)
        return counts || !names || totals + lines->keys.is_partial < names ||
               (is_first && totals > names && !lines->keys.is_partial);
    return is_first && names && !lines->keys.is_partial &&
           (counts == names + 1 || (counts == 1 && names > 1));
}

static void add_field(struct lines *lines, struct column column, struct span key, struct span value)
{
    if (starts_record(lines, &column))
        stanza_flush(lines, true);
    if (!lines->stanza.fields.count || (column.role == COLUMN_DIGEST && !has(lines, COLUMN_DIGEST)))
        lines->stanza.line = lines->number;
    value.at = arena_copy(&lines->stanza.values, value.at, value.length);
    key.at = arena_copy(&lines->stanza.values, key.at, key.length);
    PUSH(lines->stanza.fields, (struct field){ column, value, key });
    lines->parse->has_open_entry =
        has(lines, COLUMN_NAME) && (has(lines, COLUMN_DIGEST) || has(lines, COLUMN_RECORD_COUNT));
    lines->in_section = false;
}

/* False unless the value became a field of the stanza. */
static bool add_value(struct lines *lines, struct column column, struct span key, struct span value)
{
    if (is_total_of_files(key, value) && !span_equals_nocase(key, "files")) {
        totals_keep_part_of_files(lines->parse, count_parse(value), lines->number);
        return false;
    }
    if (is_total_of_files(key, value))
        column = (struct column){ .role = COLUMN_FILE_COUNT };
    if (is_total_of_list(lines, &column)) {
        lines->keys.has_list_total |= column.role == COLUMN_RECORD_COUNT;
        /* "Total: 3 files, 1833 rows" */
        if (whole_number_parse(value) >= 0 || !totals_read_line(lines->parse, value, lines->number))
            totals_keep_field(lines->parse, &(struct field){ column, value, key },
                              (struct total){ .line = lines->number });
        return false;
    }
    if (!column.role || (column.role == COLUMN_NAME && span_number(value, &(int64_t){ 0 })))
        return false;
    if (lines->is_control && value.length > 2 && strchr("\"'", value.at[0]) &&
        value.at[value.length - 1] == value.at[0])
        value = (struct span){ value.at + 1, value.length - 2 };
    add_field(lines, column, key, value);
    return true;
}

/* FILE_1, ROWS_1, FILE_2 and ROWS_2 are two stanzas. */
static struct column column_of_key(const struct lines *lines, struct span key)
{
    struct column plain = column_of(lines->parse, span_strip(key, "", "0123456789"));
    bool may_be_numbered =
        lines->is_control && lines->has_no_digests && plain.role && !file_name_is_plausible(key);
    return may_be_numbered ? plain : column_of(lines->parse, key);
}

bool stanza_add(struct lines *lines, struct span key, struct span value)
{
    add_value(lines, column_of(lines->parse, key), key, value);
    return true;
}

bool line_stanza(struct lines *lines, struct span line)
{
    struct span text = span_trim(line);
    text = span_from(text, span_starts_nocase(text, "- ") ? 2 : 0);
    size_t separator = MIN(span_index(text, ':'), span_index(text, '='));
    struct span key = span_trim(span_to(text, separator)), value = span_trim(span_from(text, separator + 1));
    if (separator == text.length || key.length < 2 || key.length > 40 || span_index(key, '/') < key.length)
        return false;
    bool is_statement = text.at[separator] == '=' && span_ends_nocase(value, ";"); /* KEY = "value"; */
    if (is_statement)
        value = span_strip(value, "\"'", "\"'; \t");
    struct column column = is_statement ? odl_column_of(lines->parse, key) : column_of_key(lines, key);
    if (!column.role && file_name_is_plausible(key))
        return false;
    lines->stanza.value_column = 0;
    if (!value.length)
        return is_heading(lines, key, &column) || (lines->is_control && column.role);
    if (column.role == COLUMN_OTHER && !is_total_of_files(key, value))
        return read_other_key(lines, line, text.at[separator], key, value);
    struct parsed_digest digest;
    bool is_digest = digest_parse(value, column.method, &digest);
    bool is_count = column.role == COLUMN_RECORD_COUNT || column.role == COLUMN_FILE_COUNT;
    /* "MD5: digest name" is another grammar's, "Checksums: see below" is a title, and a file may be called
     * "rows". */
    if ((column.role == COLUMN_DIGEST && !is_digest &&
         (span_index(value, ' ') < value.length || value.length < 8)) ||
        (is_count && digest_lookalike(value).length))
        return false;
    /* Format-List pads its keys, and wraps at the window's edge. */
    if (add_value(lines, column, key, value) && span_find(text, " : ") == separator - 1)
        lines->stanza.value_column = (size_t)(value.at - line.at);
    return true;
}

bool stanza_continue(struct lines *lines, struct span line)
{
    size_t column = lines->stanza.value_column;
    struct span more = span_trim(line);
    if (!column || !more.length || (size_t)(more.at - line.at) != column)
        return false;
    struct span *value = &lines->stanza.fields.items[lines->stanza.fields.count - 1].value;
    if (value->length > 32 * KIB)
        return false;
    char *joined = arena_alloc(&lines->stanza.values, value->length + more.length);
    memcpy(joined, value->at, value->length);
    memcpy(joined + value->length, more.at, more.length);
    *value = (struct span){ joined, value->length + more.length };
    return true;
}
