/* CSV and TSV manifests. The separator and the columns are found from the header, else from the values. */
#include "parse.h"
#include "sumsight/table.h"

#include <stdlib.h>

#define TITLE_ROW_LIMIT 50
#define COLUMN_LIMIT 512

struct layout {
    char delimiter;
    size_t rows_above; /* titles, and the header if there is one */
    VECTOR(struct column) columns;
    struct buffer header; /* to know it when it comes again */
    int merit;
};

static size_t count_role(const struct layout *layout, enum column_role role)
{
    size_t count = 0;
    EACH (i, layout->columns)
        count += layout->columns.items[i].role == role;
    return count;
}

static bool is_digest_cell(struct span value)
{
    struct spelled digest;
    return digest_lookalike(value).length && digest_parse(value, method_of(ALG_NONE), &digest);
}

static bool row_has_digest(const struct record *row)
{
    EACH (i, row->cells)
        if (is_digest_cell(row->cells.items[i].text))
            return true;
    return false;
}

static void read_header(struct parse *parse, const struct record *row, struct layout *layout)
{
    layout->columns.count = 0;
    EACH (i, row->cells)
        PUSH(layout->columns, column_of(parse, span_trim(row->cells.items[i].text)));
    buffer_cut(&layout->header, 0);
    buffer_add(&layout->header, row->raw.at, row->raw.length);
}

static bool header_is_enough(const struct parse *parse, const struct layout *layout)
{
    return count_role(layout, COLUMN_NAME) &&
           (count_role(layout, COLUMN_DIGEST) || (parse->name.manifest && count_role(layout, COLUMN_SIZE)));
}

static bool could_be_name(struct span value)
{
    struct method method;
    int64_t number;
    return value.length && !span_number(value, &number) && !method_parse(value, &method);
}

/* Fills in what the headings left open. A number is never taken for a size: it may count rows. */
static bool infer_from_values(struct parse *parse, const struct record *row, struct layout *layout)
{
    if (layout->columns.count != row->cells.count) {
        layout->columns.count = 0;
        EACH (i, row->cells)
            PUSH(layout->columns, (struct column){ 0 });
    }
    bool needs_digest = !count_role(layout, COLUMN_DIGEST);
    struct column *name = NULL;
    bool convincing = false;
    EACH (i, layout->columns) {
        struct column *column = &layout->columns.items[i];
        struct span value = span_trim(row->cells.items[i].text);
        struct method method;
        if (column->role != COLUMN_OTHER)
            continue;
        if (is_digest_cell(value)) {
            column->role = needs_digest ? COLUMN_DIGEST : COLUMN_OTHER;
        } else if (method_parse(value, &method)) {
            column->role = COLUMN_ALGORITHM;
        } else if (could_be_name(value) && (!name || (!convincing && looks_like_file_name(value)))) {
            name = column;
            convincing = looks_like_file_name(value);
        }
    }
    if (!count_role(layout, COLUMN_NAME) && name && (convincing || parse->named))
        *name = (struct column){ .role = COLUMN_NAME, .name_kind = NAME_PATH };
    /* Two unexplained digests may be "expected" and "actual", as in a report. */
    return count_role(layout, COLUMN_NAME) &&
           (parse->name.naming >= NAMED_MANIFEST || count_role(layout, COLUMN_DIGEST) == 1);
}

static bool is_padded_bar(struct span text)
{
    return span_is(span_word(&text), "|");
}

/* Whether sha256sum wrote the line, whatever the name holds. Lines that go "digest  | name" one after another
 * are a padded table. */
static bool is_gnu_line(struct span line, struct span below)
{
    struct span digest = span_split(&line, ' ');
    if (digest.length < 32 || !span_is_hex(digest) || !(span_starts(line, " ") || span_starts(line, "*")))
        return false;
    span_split(&below, ' ');
    return !is_padded_bar(line) || !is_padded_bar(below);
}

static void try_delimiter(struct parse *parse, struct layout *layout)
{
    struct record row = { 0 };
    struct span rest = parse->head;
    for (size_t seen = 0; !layout->merit && seen < TITLE_ROW_LIMIT; layout->rows_above++) {
        if (table_scan(rest, parse->head_is_all, layout->delimiter, &row) != SCAN_RECORD ||
            row.cells.count > COLUMN_LIMIT)
            break;
        rest = span_from(rest, row.raw.length + row.line_end.length);
        if (is_gnu_line(row.raw, rest))
            break;
        seen += !record_is_blank(&row);
        if (row_has_digest(&row) && !span_starts(row.raw, "#")) {
            /* A digest and a name with a tab between are an ordinary list. */
            if (row.cells.count > (layout->delimiter == '\t' ? 2 : 1) &&
                infer_from_values(parse, &row, layout))
                layout->merit = 1;
            break;
        }
        if (row.cells.count > 1 && !record_is_blank(&row)) {
            read_header(parse, &row, layout);
            if (header_is_enough(parse, layout))
                layout->merit = 1 + (int)(row.cells.count - count_role(layout, COLUMN_OTHER));
        }
    }
    free(row.cells.items);
}

static void layout_free(struct layout *layout)
{
    free(layout->columns.items);
    buffer_free(&layout->header);
}

static bool is_rule(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (is_letter(text.at[i]) || is_digit(text.at[i]))
            return false;
    return true;
}

static struct span value_in_column(struct parse *parse, const struct layout *layout, const struct record *row,
                                   size_t column)
{
    struct cell cell = row->cells.items[column];
    /* Scripts forget to quote. Surplus cells after a last column of names are the rest of the name. */
    if (column + 1 == layout->columns.count && layout->columns.items[column].role == COLUMN_NAME &&
        (cell.text.at == row->raw.at || cell.text.at[-1] != '"')) {
        struct span rest = span_from(row->raw, (size_t)(cell.text.at - row->raw.at));
        while (rest.length && rest.at[rest.length - 1] == layout->delimiter)
            rest.length--;
        return rest;
    }
    struct buffer scratch = { 0 };
    struct span value = cell_value(cell, &scratch);
    if (scratch.data)
        value.at = arena_copy(&parse->arena, value.at, value.length);
    buffer_free(&scratch);
    return value;
}

static void read_row(struct parse *parse, const struct layout *layout, const struct record *row,
                     uint32_t line, struct field *fields)
{
    if (is_rule(row->raw) ||
        span_equal(row->raw, (struct span){ layout->header.data, layout->header.length }))
        return;
    size_t count = 0, damage_before = parse->out->damage_count;
    EACH (i, layout->columns)
        if (layout->columns.items[i].role != COLUMN_OTHER)
            fields[count++] =
                (struct field){ layout->columns.items[i],
                                i < row->cells.count ? value_in_column(parse, layout, row, i) : span_of("") };
    bool remark = row->cells.count == 1 || span_starts(row->raw, "# ");
    if (!row->line_end.length && row->cells.count < layout->columns.count && !row_has_digest(row) &&
        looks_like_file_name(row->cells.items[0].text)) {
        parse_damage(parse, line, "the table stops in the middle of a row");
    } else if (!remark) {
        record_apply_algorithm(parse, fields, count, line);
        if (!record_emit(parse, fields, count, line, 0) && parse->out->damage_count == damage_before &&
            row->cells.count != layout->columns.count && digest_lookalike(row->raw).length)
            parse_damage(parse, line, "the row has %zu columns where the table has %zu", row->cells.count,
                         layout->columns.count);
    } else if (!span_starts(row->raw, "#") && digest_lookalike(row->raw).length) {
        parse_damage(parse, line, "the row has one column where the table has %zu", layout->columns.count);
    }
}

static void read_rows(struct parse *parse, const struct layout *layout)
{
    struct field *fields = xcalloc(layout->columns.count, sizeof *fields);
    struct table table;
    table_open(&table, parse->text, layout->delimiter);
    for (size_t row = 0; !parse->stopped && table_next(&table); row++) {
        if (row >= layout->rows_above)
            read_row(parse, layout, &table.record, (uint32_t)table.line, fields);
        parse->stopped |= !parse->named && row > 1000 && !parse->out->entries.count;
    }
    if (table.failed)
        parse_break(parse, 0, table.error.text);
    table_close(&table);
    free(fields);
}

bool delimited_read(struct parse *parse)
{
    struct layout best = { 0 };
    for (const char *delimiter = ",\t;|"; *delimiter && parse->text->line_end; delimiter++) {
        if (span_index(parse->head, *delimiter) == parse->head.length)
            continue;
        struct layout layout = { .delimiter = *delimiter };
        try_delimiter(parse, &layout);
        bool better = layout.merit > best.merit;
        layout_free(better ? &best : &layout);
        if (better)
            best = layout;
    }
    if (best.merit)
        read_rows(parse, &best);
    layout_free(&best);
    return best.merit;
}
