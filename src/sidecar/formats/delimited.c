/* CSV and TSV manifests. The separator and the columns are found from the header, else from the values. */
#include "sumsight/table.h"
#include "totals.h"

#include <stdlib.h>
#include <string.h>

#define TITLE_ROW_LIMIT 50
#define COLUMN_LIMIT 512

struct layout {
    char delimiter;
    size_t rows_above; /* titles, and the header if there is one */
    VECTOR(struct column) columns;
    VECTOR(struct span) headings; /* "column 1" and so on if there is no header */
    struct buffer header;         /* its raw text, to skip it where it is repeated */
    int score;
    bool by_counts;         /* a header with names and counts is enough */
    bool header_has_number; /* as in "H|20310105|3", which is no header then */
    bool is_headless;       /* the last row above the entries is not their header */
    bool inferred;          /* from a row's values, so the rows above that one may be data too */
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
    struct parsed_digest digest;
    return digest_lookalike(value).length && digest_parse(value, method_of(ALG_NONE), &digest);
}

static bool row_has_digest(const struct record *row)
{
    EACH (i, row->cells)
        if (is_digest_cell(row->cells.items[i].text))
            return true;
    return false;
}

static bool is_same_key(const struct column *a, const struct column *b)
{
    return a->role == b->role && a->name_kind == b->name_kind && a->vague == b->vague && a->etag == b->etag &&
           method_equal(a->method, b->method) && !strcmp(a->qualifier, b->qualifier);
}

static size_t count_same_keys(const struct column *columns, size_t count, const struct column *column)
{
    size_t same = 0;
    for (size_t i = 0; i < count; i++)
        same += is_same_key(&columns[i], column);
    return same;
}

/* In "file,md5,file,md5", the second digest and size are the second name's. */
static void number_repeated_columns(struct layout *layout)
{
    struct column *columns = layout->columns.items;
    size_t count = layout->columns.count, names = 1;
    for (size_t i = 0; i < count; i++)
        if (columns[i].role == COLUMN_NAME && !*columns[i].qualifier)
            names = MAX(names, count_same_keys(columns, count, &columns[i]));
    bool paired = false;
    for (size_t i = 0; i < count && names > 1; i++)
        paired |= columns[i].role == COLUMN_DIGEST && count_same_keys(columns, count, &columns[i]) == names;
    for (size_t i = count; paired && i-- > 0;) {
        size_t earlier =
            columns[i].role && !*columns[i].qualifier ? count_same_keys(columns, i, &columns[i]) : 0;
        if (earlier)
            snprintf(columns[i].qualifier, sizeof columns[i].qualifier, "#%zu", earlier + 1);
    }
}

/* Some headings are names or sizes only beside a digest's, as path_r2 is beside md5_r2. */
static void pair_headings(struct parse *parse, struct layout *layout)
{
    struct field *fields = xcalloc(layout->columns.count, sizeof *fields);
    EACH (i, layout->columns)
        fields[i] = (struct field){ layout->columns.items[i], span_of(""), layout->headings.items[i] };
    record_pair_fields(parse, fields, layout->columns.count);
    EACH (i, layout->columns)
        layout->columns.items[i] = fields[i].column;
    free(fields);
}

/* A control file with no column of files may have one of tables, which may or may not come as files. */
static void find_column_of_tables(struct layout *layout)
{
    for (size_t i = 0; i < layout->columns.count && !count_role(layout, COLUMN_NAME); i++) {
        struct span heading = layout->headings.items[i];
        if (span_ends_nocase(heading, "name"))
            heading = span_strip(span_to(heading, heading.length - strlen("name")), "", "_- ");
        if (span_among_nocase(heading, "table entity dataset"))
            layout->columns.items[i] = (struct column){ COLUMN_NAME, NAME_PLAIN, .vague = true };
    }
}

static void read_header(struct parse *parse, const struct record *row, struct layout *layout)
{
    layout->columns.count = layout->headings.count = 0;
    layout->header_has_number = false;
    EACH (i, row->cells) {
        struct span heading = span_trim(row->cells.items[i].text);
        layout->header_has_number |=
            span_number(heading, &(int64_t){ 0 }) && !count_role(layout, COLUMN_DIGEST);
        PUSH(layout->columns, column_of(parse, heading));
        heading.at = arena_copy(&parse->arena, heading.at, heading.length);
        PUSH(layout->headings, heading);
    }
    pair_headings(parse, layout);
    if (layout->by_counts && parse->name.control == CONTROL_STRONG)
        find_column_of_tables(layout);
    buffer_cut(&layout->header, 0);
    buffer_add(&layout->header, row->raw.at, row->raw.length);
}

static bool header_is_enough(const struct parse *parse, const struct layout *layout)
{
    bool has_value = layout->by_counts ? count_role(layout, COLUMN_RECORD_COUNT)
                                       : count_role(layout, COLUMN_DIGEST) ||
                                             (parse->name.manifest && count_role(layout, COLUMN_SIZE));
    return count_role(layout, COLUMN_NAME) && has_value;
}

static bool could_be_name(struct span value)
{
    struct method method;
    int64_t number;
    return value.length && !span_number(value, &number) && !method_parse(value, &method);
}

static bool has_heading_for(const struct layout *layout, const char *qualifier)
{
    EACH (i, layout->headings)
        if (layout->columns.items[i].role == COLUMN_OTHER &&
            record_key_has_qualifier(layout->headings.items[i], qualifier))
            return true;
    return false;
}

/* If a row has as many file names as digests, they form pairs. Headings that pair them take precedence. */
static bool infer_pairs(const struct record *row, struct layout *layout)
{
    size_t names = 0, digests = 0;
    EACH (i, row->cells) {
        names += file_name_is_unmistakable(row->cells.items[i].text);
        digests += is_digest_cell(row->cells.items[i].text);
    }
    EACH (i, layout->columns)
        if (layout->columns.items[i].role == COLUMN_DIGEST && *layout->columns.items[i].qualifier)
            return count_role(layout, COLUMN_DIGEST) > 1 &&
                   has_heading_for(layout, layout->columns.items[i].qualifier);
    if (names < 2 || names != digests)
        return false;
    EACH (i, row->cells) {
        struct column *column = &layout->columns.items[i];
        if (file_name_is_unmistakable(row->cells.items[i].text))
            *column = (struct column){ .role = COLUMN_NAME, .name_kind = NAME_PATH };
        else if (is_digest_cell(row->cells.items[i].text) && column->role != COLUMN_DIGEST)
            *column = (struct column){ .role = COLUMN_DIGEST };
    }
    return true;
}

/* Infers from a row's values the roles that the headings did not give. A number gets none: only the files
 * can show whether it is a size or a count. */
static bool infer_from_values(struct parse *parse, const struct record *row, struct layout *layout)
{
    if (layout->columns.count != row->cells.count || layout->header_has_number) {
        layout->columns.count = layout->headings.count = 0;
        layout->is_headless = true;
        EACH (i, row->cells) {
            char heading[32];
            snprintf(heading, sizeof heading, NO_HEADING "%zu", i + 1);
            PUSH(layout->columns, (struct column){ 0 });
            PUSH(layout->headings, span_of(arena_text(&parse->arena, heading)));
        }
    }
    layout->inferred = true;
    if (infer_pairs(row, layout))
        return true;
    bool needs_digest = !count_role(layout, COLUMN_DIGEST);
    struct column *name = NULL;
    int likeness = -1;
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
        } else if (could_be_name(value) && !convincing &&
                   (file_name_is_plausible(value) || shape_name_likeness(value) > likeness)) {
            name = column;
            likeness = shape_name_likeness(value);
            convincing = file_name_is_plausible(value);
        }
    }
    if (!count_role(layout, COLUMN_NAME) && name && (convincing || parse->expects_list))
        *name = (struct column){ .role = COLUMN_NAME, .name_kind = NAME_PATH };
    /* Two unexplained digests may be "expected" and "actual", as in a report. */
    return count_role(layout, COLUMN_NAME) &&
           (parse->name.naming >= NAMED_MANIFEST || count_role(layout, COLUMN_DIGEST) == 1);
}

static bool is_padded_bar(struct span text)
{
    return span_equals_nocase(span_word(&text), "|");
}

/* Whether sha256sum wrote the line, whatever the name holds. Lines that go "digest  | name" one after another
 * are a padded table. */
static bool is_gnu_line(struct span line, struct span below)
{
    struct span digest = span_split(&line, ' ');
    if (digest.length < 32 || !span_is_hex(digest) ||
        !(span_starts_nocase(line, " ") || span_starts_nocase(line, "*")))
        return false;
    span_split(&below, ' ');
    return !is_padded_bar(line) || !is_padded_bar(below);
}

static void try_delimiter(struct parse *parse, struct layout *layout)
{
    struct record row = { 0 };
    struct span rest = parse->head;
    for (size_t seen = 0; !layout->score && seen < TITLE_ROW_LIMIT; layout->rows_above++) {
        if (table_scan(rest, parse->head_is_all, layout->delimiter, &row) != SCAN_RECORD)
            break;
        rest = span_from(rest, row.raw.length + row.line_end.length);
        if (is_gnu_line(row.raw, rest))
            break;
        seen += !record_is_blank(&row);
        if (row_has_digest(&row) && !span_starts_nocase(row.raw, "#")) {
            /* A digest and a name with a tab between are an ordinary list. */
            if (!layout->by_counts && row.cells.count > (layout->delimiter == '\t' ? 2 : 1) &&
                infer_from_values(parse, &row, layout))
                layout->score = 1;
            break;
        }
        if (row.cells.count > 1 && !record_is_blank(&row)) {
            read_header(parse, &row, layout);
            if (header_is_enough(parse, layout))
                layout->score = 1 + (int)(row.cells.count - count_role(layout, COLUMN_OTHER));
        }
    }
    free(row.cells.items);
}

static void layout_free(struct layout *layout)
{
    free(layout->columns.items);
    free(layout->headings.items);
    buffer_free(&layout->header);
}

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

static void read_row(struct parse *parse, const struct layout *layout, const struct record *row,
                     uint32_t line, struct fields *fields)
{
    bool is_comment =
        span_starts_nocase(row->raw, "# ") || (row->cells.count == 1 && span_starts_nocase(row->raw, "#"));
    parse->out->holds_more |= is_comment;
    if (is_comment)
        totals_read_line(parse, row->raw, line);
    if (is_comment || is_separator_line(row->raw) || read_totals(parse, layout, row, line))
        return;
    /* A trailer may have another separator than its table. */
    if (row->cells.count == 1 && span_index(row->raw, '|') < row->raw.length &&
        !digest_lookalike(row->raw).length && totals_read_line(parse, row->raw, line))
        return;
    size_t damage_before = parse->out->damage_count;
    if (!row->line_end.length && row->cells.count < layout->columns.count && !row_has_digest(row) &&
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

static struct layout best_layout(struct parse *parse, bool by_counts)
{
    struct layout best = { 0 };
    for (const char *delimiter = ",\t;|"; *delimiter && parse->text->line_end; delimiter++) {
        if (span_index(parse->head, *delimiter) == parse->head.length)
            continue;
        struct layout layout = { .delimiter = *delimiter, .by_counts = by_counts };
        try_delimiter(parse, &layout);
        bool better = layout.score > best.score;
        layout_free(better ? &best : &layout);
        if (better)
            best = layout;
    }
    return best;
}

bool sidecar_read_table(struct parse *parse)
{
    /* Counts come second, since a column of digests may show only from its values. */
    struct layout best = best_layout(parse, false);
    if (!best.score && (control_is_likely(parse) || parse->name.naming < NAMED_SIDECAR))
        best = best_layout(parse, true);
    if (best.score && best.columns.count > COLUMN_LIMIT) {
        parse_abort(parse, 0, "the table has more columns than the limit of 512");
    } else if (best.score) {
        number_repeated_columns(&best);
        read_rows(parse, &best);
    }
    layout_free(&best);
    return best.score;
}
