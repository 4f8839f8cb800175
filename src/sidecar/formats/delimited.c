/* Reading the rows of a CSV or TSV manifest, once its layout is known. */
#include "table_layout.h"
#include "totals.h"

#include <stdlib.h>

static bool is_separator_line(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (char_is_letter(text.at[i]) || char_is_digit(text.at[i]) || text.at[i] & 0x80)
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

struct fields {
    struct field *items;
    size_t count, capacity;
};

static void gather_fields(struct parse *parse, const struct layout *layout, const struct record *row,
                          struct fields *fields)
{
    size_t width = layout->columns.count;
    fields->count = 0;
    for (size_t i = 0; i < width; i++) {
        struct field field = { .column = layout->columns.items[i], .key = layout->headings.items[i] };
        field.value = i >= row->cells.count ? span_of("")
                      : field.column.role   ? value_in_column(parse, layout, row, i)
                                            : row->cells.items[i].text;
        field.doubtful =
            field.column.role == COLUMN_NAME && field.column.vague && !file_name_is_unmistakable(field.value);
        PUSH(*fields, field);
    }
    if (!width || row->cells.count <= width ||
        fields->items[width - 1].value.length > row->cells.items[width - 1].text.length)
        return;
    for (size_t i = width; i < row->cells.count; i++)
        PUSH(*fields, (struct field){ .value = row->cells.items[i].text, .key = span_of("no heading") });
}

static void read_lone_cell(struct parse *parse, const struct layout *layout, const struct record *row,
                           uint32_t line)
{
    struct span text = span_trim(row->cells.items[0].text);
    if (digest_lookalike(text).length)
        parse_damage(parse, line, "the row has one column where the table has %zu", layout->columns.count);
    else if (shape_of(text) == SHAPE_FILE)
        parse_mention(
            parse, &(struct mention){ .name = text,
                                      .size = -1,
                                      .line = line,
                                      .kind = file_name_is_unmistakable(text) && shape_word_count(text) == 1
                                                  ? MENTION_FILE
                                                  : MENTION_DOUBTFUL });
    else
        parse->out->holds_more = true;
}

/* A file may be called "total". */
static bool has_short_digest(const struct layout *layout, const struct record *row)
{
    struct parsed_digest digest;
    for (size_t i = 0; i < row->cells.count && row->cells.count == layout->columns.count; i++)
        if (layout->columns.items[i].role == COLUMN_DIGEST &&
            digest_parse(row->cells.items[i].text, layout->columns.items[i].method, &digest) &&
            !digest.guessed)
            return true;
    return false;
}

static bool read_totals(struct parse *parse, const struct layout *layout, const struct record *row,
                        uint32_t line)
{
    struct span cells[COLUMN_LIMIT];
    size_t count = MIN(row->cells.count, COLUMN_LIMIT);
    bool is_aligned = count == layout->columns.count && !layout->is_headless;
    for (size_t i = 0; i < count; i++) {
        cells[i] = row->cells.items[i].text;
        bool is_name = i < layout->columns.count && layout->columns.items[i].role == COLUMN_NAME;
        if (is_name && file_name_is_plausible(cells[i]) &&
            !span_equal(cells[i], span_of(parse->options->name)))
            return false;
    }
    return !digest_lookalike(row->raw).length && !has_short_digest(layout, row) &&
           totals_read_cells(parse, cells, is_aligned ? layout->columns.items : NULL, count, line);
}

/* A whole row that starts with "# " is an entry that was commented out, unless there is such a file. */
static bool read_name_like_comment(struct parse *parse, const struct layout *layout, const struct record *row,
                                   uint32_t line, struct fields *fields)
{
    if (row->cells.count != layout->columns.count || layout->columns.items[0].role != COLUMN_NAME ||
        !table_row_has_digest(row))
        return false;
    gather_fields(parse, layout, row, fields);
    if (!fields->count)
        return false;
    fields->items[0].doubtful = true;
    record_apply_algorithm(parse, fields->items, fields->count, line);
    record_emit(parse, fields->items, fields->count, line, 0);
    return true;
}

static void read_row(struct parse *parse, const struct layout *layout, const struct record *row,
                     uint32_t line, struct fields *fields)
{
    bool is_comment =
        span_starts_nocase(row->raw, "# ") || (row->cells.count == 1 && span_starts_nocase(row->raw, "#"));
    parse->out->holds_more |= is_comment;
    if (is_comment && read_name_like_comment(parse, layout, row, line, fields))
        return;
    if (is_comment)
        totals_read_line(parse, row->raw, line);
    if (is_comment || is_separator_line(row->raw) || read_totals(parse, layout, row, line))
        return;
    /* A trailer may have another separator than its table. */
    if (row->cells.count == 1 && span_index(row->raw, '|') < row->raw.length &&
        !digest_lookalike(row->raw).length && totals_read_line(parse, row->raw, line))
        return;
    size_t damage_before = parse->out->damage_count;
    if (!row->line_end.length && row->cells.count < layout->columns.count && !table_row_has_digest(row) &&
        file_name_is_plausible(row->cells.items[0].text)) {
        parse_damage(parse, line, "the table stops in the middle of a row");
    } else if (row->cells.count == 1) {
        read_lone_cell(parse, layout, row, line);
    } else {
        gather_fields(parse, layout, row, fields);
        record_apply_algorithm(parse, fields->items, fields->count, line);
        if (!record_emit(parse, fields->items, fields->count, line, 0) &&
            parse->out->damage_count == damage_before && row->cells.count != layout->columns.count &&
            digest_lookalike(row->raw).length)
            parse_damage(parse, line, "the row has %zu column%s where the table has %zu", row->cells.count,
                         label_plural((int64_t)row->cells.count), layout->columns.count);
    }
}

/* In a table with no header, the first rows may be entries that have lost their digests. */
static bool is_row_without_digest(const struct layout *layout, const struct record *row)
{
    if (!layout->inferred || row->cells.count != layout->columns.count)
        return false;
    bool is_header_record = span_among_nocase(span_trim(row->cells.items[0].text), HEADER_LABELS);
    bool has_name = false, ends_like_name = false, has_no_heading = false, has_text = false;
    EACH (i, row->cells) {
        struct span value = span_trim(row->cells.items[i].text);
        enum column_role role = layout->columns.items[i].role;
        if (role != COLUMN_DIGEST && file_name_is_unmistakable(value) && shape_word_count(value) <= 2)
            return true;
        ends_like_name |= role == COLUMN_NAME && file_name_is_unmistakable(value);
        has_name |= role == COLUMN_NAME && shape_of(value) == SHAPE_FILE && shape_word_count(value) == 1 &&
                    !sidecar_word_means_checksum(value);
        has_no_heading |= role == COLUMN_DIGEST &&
                          (shape_is_placeholder(value) || span_is_hex(value) || value.length >= 32);
        has_text |= role == COLUMN_DIGEST && value.length;
    }
    /* A title may end in a file name too, but its other cells are empty. */
    return (has_name && has_no_heading && !is_header_record) || (ends_like_name && has_text);
}

static bool is_header(const struct layout *layout, const struct record *row)
{
    return span_equal(row->raw, (struct span){ layout->header.data, layout->header.length });
}

static void read_title(struct parse *parse, const struct record *row, uint32_t line)
{
    parse->out->holds_more |= !totals_read_line(parse, row->raw, line);
}

static void read_row_above(struct parse *parse, const struct layout *layout, const struct record *row,
                           uint32_t line, struct fields *fields)
{
    if (is_row_without_digest(layout, row))
        read_row(parse, layout, row, line, fields);
    else if (layout->inferred && row->cells.count == 1 && shape_word_count(row->raw) == 1 &&
             file_name_is_unmistakable(row->raw))
        read_lone_cell(parse, layout, row, line);
    else if (!is_separator_line(row->raw) && (!is_header(layout, row) || layout->is_headless))
        read_title(parse, row, line);
}

static void read_rows(struct parse *parse, const struct layout *layout)
{
    struct fields fields = { 0 };
    struct table table;
    parse->has_place_for_entries = true;
    table_open(&table, parse->text, layout->delimiter);
    for (size_t row = 0; !parse->stopped && table_next(&table); row++) {
        if (row < layout->rows_above)
            read_row_above(parse, layout, &table.record, (uint32_t)table.line, &fields);
        else if (!is_header(layout, &table.record))
            read_row(parse, layout, &table.record, (uint32_t)table.line, &fields);
        limit_lines_without_entry(parse, (uint32_t)row);
        parse->stopped |= !parse->expects_list && row > 1000 && !parse->out->entries.count;
    }
    if (table.failed)
        parse_abort(parse, 0, table.error.text);
    table_close(&table);
    free(fields.items);
}

bool sidecar_read_table(struct parse *parse)
{
    struct layout layout = table_layout_find(parse);
    if (layout.score && layout.columns.count > COLUMN_LIMIT) {
        parse_abort(parse, 0, "the table has more columns than the limit of 512");
    } else if (layout.score) {
        parse->out->format = layout.format;
        parse->out->needs_sizes |= layout.needs_sizes;
        read_rows(parse, &layout);
    }
    table_layout_free(&layout);
    return layout.score;
}
