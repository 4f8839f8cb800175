/* A table's layout is found from its header, else from its values. */
#include "table_layout.h"

#include "counts.h"

#include <stdlib.h>
#include <string.h>

#define DELIMITERS ",\t;|"

static size_t count_role(const struct layout *layout, enum column_role role)
{
    size_t count = 0;
    EACH (i, layout->columns)
        count += layout->columns.items[i].role == role;
    return count;
}

bool table_cell_is_digest(struct span value)
{
    struct parsed_digest digest;
    return digest_lookalike(value).length && digest_parse(value, method_of(ALG_NONE), &digest);
}

bool table_row_has_digest(const struct record *row)
{
    EACH (i, row->cells)
        if (table_cell_is_digest(row->cells.items[i].text))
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

/* In "file1,md5,file2,md5", the names' numbers say nothing that the digests' order does not. */
static void drop_numbers_of_names(struct layout *layout)
{
    size_t names = count_role(layout, COLUMN_NAME);
    bool is_repeated = false;
    EACH (i, layout->columns) {
        const struct column *column = &layout->columns.items[i];
        if (column->role == COLUMN_NAME && !*column->qualifier && column->name_kind != NAME_FILE)
            return;
        is_repeated |= names > 1 && column->role == COLUMN_DIGEST && !*column->qualifier &&
                       count_same_keys(layout->columns.items, layout->columns.count, column) == names;
    }
    for (size_t i = 0; is_repeated && i < layout->columns.count; i++)
        if (layout->columns.items[i].role == COLUMN_NAME)
            layout->columns.items[i] = (struct column){ .role = COLUMN_NAME, .name_kind = NAME_FILE };
}

/* In "file,md5,file,md5", the second digest and size are the second name's. */
static void number_repeated_columns(struct layout *layout)
{
    drop_numbers_of_names(layout);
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
    if (layout->needs == NEEDS_COUNTS && parse->name.control == CONTROL_STRONG)
        find_column_of_tables(layout);
    buffer_cut(&layout->header, 0);
    buffer_add(&layout->header, row->raw.at, row->raw.length);
}

static bool header_is_enough(const struct parse *parse, const struct layout *layout)
{
    if (layout->needs == NEEDS_NOTHING) {
        EACH (i, layout->columns) {
            const struct column *column = &layout->columns.items[i];
            if (column->role == COLUMN_NAME && !*column->qualifier &&
                (column->user_column ||
                 (mentions_may_be_entries(parse) && !digest_lookalike(parse->head).length)))
                return true;
        }
        return false;
    }
    bool has_value =
        layout->needs == NEEDS_COUNTS
            ? count_role(layout, COLUMN_RECORD_COUNT)
            : count_role(layout, COLUMN_DIGEST) || (parse->name.manifest && count_role(layout, COLUMN_SIZE));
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
        digests += table_cell_is_digest(row->cells.items[i].text);
    }
    EACH (i, layout->columns)
        if (layout->columns.items[i].role == COLUMN_DIGEST && *layout->columns.items[i].qualifier)
            return count_role(layout, COLUMN_DIGEST) > 1 &&
                   (has_heading_for(layout, layout->columns.items[i].qualifier) ||
                    (names == digests && !count_role(layout, COLUMN_NAME)));
    if (names < 2 || names != digests)
        return false;
    EACH (i, row->cells) {
        struct column *column = &layout->columns.items[i];
        if (file_name_is_unmistakable(row->cells.items[i].text))
            *column = (struct column){ .role = COLUMN_NAME, .name_kind = NAME_PATH };
        else if (table_cell_is_digest(row->cells.items[i].text) && column->role != COLUMN_DIGEST)
            *column = (struct column){ .role = COLUMN_DIGEST };
    }
    return true;
}

/* Infers from a row's values the roles that the headings did not give. A number gets none: only the files
 * can show whether it is a size or a count. */
static bool infer_from_values(struct parse *parse, const struct record *row, struct layout *layout)
{
    if (layout->columns.count != row->cells.count || layout->header_has_number)
        table_layout_number_columns(parse, layout, row->cells.count);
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
        if (table_cell_is_digest(value)) {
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

static bool is_first_row_of_known_form(struct parse *parse, const struct record *row, struct span below,
                                       struct layout *layout)
{
    if (row->cells.count < 2 || row->cells.count > COLUMN_LIMIT || span_starts_nocase(row->raw, "# "))
        return false;
    return table_has_user_numbers(parse, row, layout) || table_is_inventory(parse, row, below, layout) ||
           table_has_crcs(parse, row, below, layout);
}

static void try_delimiter(struct parse *parse, struct layout *layout)
{
    struct record row = { 0 };
    struct span rest = parse->head;
    /* In a list that the user pointed to, numbered columns win over its own header. */
    bool numbers_come_first = parse->options->assume_list && user_columns_are_numbers(parse);
    for (size_t seen = 0; !layout->score && seen < TITLE_ROW_LIMIT; layout->rows_above++) {
        if (table_scan(rest, parse->head_is_all, layout->delimiter, &row) != SCAN_RECORD)
            break;
        rest = span_from(rest, row.raw.length + row.line_end.length);
        if (is_gnu_line(row.raw, rest))
            break;
        seen += !record_is_blank(&row);
        if (layout->needs == NEEDS_DIGESTS && is_first_row_of_known_form(parse, &row, rest, layout)) {
            layout->score = 2;
            layout->inferred = true;
            break;
        }
        if (table_row_has_digest(&row) && !span_starts_nocase(row.raw, "#")) {
            /* A digest and a name with a tab between are an ordinary list. */
            if (layout->needs == NEEDS_DIGESTS && row.cells.count > (layout->delimiter == '\t' ? 2 : 1) &&
                infer_from_values(parse, &row, layout))
                layout->score = 1;
            break;
        }
        if (row.cells.count > 1 && !record_is_blank(&row)) {
            read_header(parse, &row, layout);
            if (header_is_enough(parse, layout) && !numbers_come_first)
                layout->score = 1 + (int)(row.cells.count - count_role(layout, COLUMN_OTHER));
        }
    }
    free(row.cells.items);
}

void table_layout_free(struct layout *layout)
{
    free(layout->columns.items);
    free(layout->headings.items);
    buffer_free(&layout->header);
}

static struct layout best_layout(struct parse *parse, enum header_need needs)
{
    struct layout best = { 0 };
    for (const char *delimiter = DELIMITERS; *delimiter && parse->text->line_end; delimiter++) {
        if (span_index(parse->head, *delimiter) == parse->head.length)
            continue;
        struct layout layout = { .delimiter = *delimiter, .needs = needs };
        try_delimiter(parse, &layout);
        bool better = layout.score > best.score;
        table_layout_free(better ? &best : &layout);
        if (better)
            best = layout;
    }
    return best;
}

static bool holds_only_words(const struct record *row)
{
    EACH (i, row->cells) {
        struct span text = span_trim(row->cells.items[i].text);
        if (span_number(text, &(int64_t){ 0 }) || file_name_is_unmistakable(text) ||
            table_cell_is_digest(text))
            return false;
    }
    return true;
}

/* For a survey of any table: it starts at the first of the widest rows that the next row is as wide as. */
static struct layout widest_layout(struct parse *parse)
{
    struct layout best = { 0 };
    struct record row = { 0 }, next = { 0 };
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        struct span rest = parse->head;
        for (size_t above = 0;
             above < TITLE_ROW_LIMIT && table_scan(rest, parse->head_is_all, *delimiter, &row) == SCAN_RECORD;
             above++) {
            rest = span_from(rest, row.raw.length + row.line_end.length);
            bool is_last = table_scan(rest, parse->head_is_all, *delimiter, &next) != SCAN_RECORD;
            if (row.cells.count <= (size_t)MAX(best.score, 1) || record_is_blank(&row) ||
                is_gnu_line(row.raw, rest) || (is_last ? above : next.cells.count != row.cells.count))
                continue;
            bool is_header = holds_only_words(&row);
            best.is_headless = false;
            if (is_header)
                read_header(parse, &row, &best);
            else
                table_layout_number_columns(parse, &best, row.cells.count);
            best.delimiter = *delimiter;
            best.score = (int)row.cells.count;
            best.rows_above = above + is_header;
        }
    }
    free(row.cells.items);
    free(next.cells.items);
    return best;
}

struct layout table_layout_find(struct parse *parse)
{
    /* Counts come second, since a column of digests may show only from its values. */
    struct layout best = best_layout(parse, NEEDS_DIGESTS);
    if (!best.score && (control_is_likely(parse) || parse->name.naming < NAMED_SIDECAR))
        best = best_layout(parse, NEEDS_COUNTS);
    if (!best.score && (mentions_may_be_entries(parse) || parse->user_columns.count))
        best = best_layout(parse, NEEDS_NOTHING);
    if (!best.score && parse->options->is_survey)
        best = widest_layout(parse);
    if (best.columns.count <= COLUMN_LIMIT)
        number_repeated_columns(&best);
    return best;
}
