/* Totals in a trailer, a total row, a title or a comment: "TRAILER|3", "TOTAL,,1833", "3 files, 1833 rows".
 * A cell counts only if all its words are known, so that "2 files were dropped" is no total. */
#include "totals.h"

#include <string.h>

#define CELL_LIMIT 32
#define TRAILER_LABELS "t tr trl tlr trlr trailer footer ftr end eof z"
#define TOTAL_LABELS "total totals subtotal grand sum summe gesamt totale"
#define FILLERS \
    "in of and this the list manifest file contains has listed lists delivered sent all s " \
    "exported extracted selected unloaded written hashed"

struct row {
    struct parse *parse;
    struct total totals[CELL_LIMIT];
    size_t count;
    bool is_header, is_trailer, is_total, has_prose;
    bool is_of_other_things;   /* its prose has a word such as "skipped" */
    enum total_kind next_kind; /* what an earlier cell calls the next number */
};

static void add(struct row *row, enum total_kind kind, int64_t value)
{
    if (row->count < CELL_LIMIT)
        row->totals[row->count++] = (struct total){ .kind = kind, .value = value };
}

static struct span take_word(struct span *rest)
{
    *rest = span_strip(*rest, " \t:=#*()[]\"", "");
    size_t length = 0;
    while (length < rest->length && !strchr(" \t:=()[]\"", rest->at[length]))
        length++;
    struct span word = span_to(*rest, MAX(length, 1)), letters = span_strip(word, "", "0123456789");
    if (span_among_nocase(letters, "trl tlr trlr trailer")) /* TRL000003 */
        word = letters;
    *rest = span_from(*rest, word.length);
    return span_strip(word, "-", ".,*-");
}

/* TOTAL_KINDS if the words are not the key of a total. */
static enum total_kind kind_of_key(struct parse *parse, struct span key)
{
    struct column column = column_of(parse, key);
    bool is_total = column.role == COLUMN_FILE_COUNT || column.role == COLUMN_RECORD_COUNT ||
                    (column.role == COLUMN_SIZE && column.is_total);
    key = span_strip(key, " \t#\"", " \t:=\"");
    return is_total ? total_kind_of(&column) : span_equals_nocase(key, "files") ? TOTAL_FILES : TOTAL_KINDS;
}

static enum total_kind kind_of_unit(struct span word)
{
    return span_among_nocase(word, "file files objects entries entry") ? TOTAL_FILES
           : span_among_nocase(word, "record records row rows")        ? TOTAL_RECORDS
           : span_among_nocase(word, "lines")                          ? TOTAL_LINES
           : span_among_nocase(word, "bytes byte")                     ? TOTAL_BYTES
                                                                       : TOTAL_KINDS;
}

/* The words before a number, or after the last. False if they are prose. */
static bool read_label(struct row *row, struct span words)
{
    for (struct span rest = words, word; (words = rest, word = take_word(&rest)).length || rest.length;) {
        bool is_first = !row->count && !row->is_trailer && !row->is_total;
        row->is_total |= span_among_nocase(word, TOTAL_LABELS);
        enum total_kind kind = kind_of_key(row->parse, words);
        if (kind == TOTAL_KINDS && (row->count || row->is_total) && span_equals_nocase(word, "bytes"))
            kind = TOTAL_BYTES;
        if (kind != TOTAL_KINDS) {
            row->next_kind = kind;
            return true;
        }
        if (is_first && span_among_nocase(word, TRAILER_LABELS))
            row->is_trailer = true;
        else if (word.length && !span_among_nocase(word, TOTAL_LABELS " " FILLERS))
            return false;
    }
    return true;
}

static bool read_cell(struct row *row, struct span cell, const struct column *column)
{
    struct span label = cell;
    for (struct span rest = cell; rest.length;) {
        struct span before = rest, word = take_word(&rest), after = rest;
        int64_t value = whole_number_parse(word);
        if (value < 0)
            continue;
        if (!read_label(row, span_to(label, (size_t)(before.at - label.at))))
            return false;
        bool has_key = row->next_kind != TOTAL_UNLABELLED;
        enum total_kind unit = kind_of_unit(take_word(&after)), kind = row->next_kind;
        if (unit != TOTAL_KINDS && (!has_key || unit == kind))
            kind = unit, rest = after;
        bool is_under_heading = kind == TOTAL_UNLABELLED && column && !row->is_trailer;
        if (is_under_heading && (column->role == COLUMN_RECORD_COUNT || column->role == COLUMN_SIZE))
            add(row, total_kind_of(column), value);
        else if (kind != TOTAL_UNLABELLED ||
                 !(count_looks_like_date(word) || (is_under_heading && column->role == COLUMN_OTHER)))
            add(row, kind, value);
        row->next_kind = TOTAL_UNLABELLED;
        label = rest;
    }
    return read_label(row, label);
}

static bool is_date_or_time(struct span cell)
{
    size_t digits = 0, marks = 0;
    for (size_t i = 0; i < cell.length; i++) {
        digits += char_is_digit(cell.at[i]);
        marks += i && char_is_digit(cell.at[i - 1]) && cell.at[i] && strchr("-/:", cell.at[i]);
    }
    return marks >= 2 && digits * 2 > cell.length;
}

/* "99|3|1833", where each row starts with the number of its type. */
static bool is_numbered_trailer(const struct span *cells, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (span_strip(cells[i], "0123456789-/: ", "").length)
            return false;
    return count > 1 && span_among_nocase(span_trim(cells[0]), "9 99 999");
}

static bool has_number_for_name(const struct span *cells, const struct column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (columns[i].role == COLUMN_NAME && span_number(span_trim(cells[i]), &(int64_t){ 0 }))
            return true;
    return false;
}

static void add_to_list(struct row *row, uint32_t line)
{
    bool has_label = row->is_trailer || row->is_total;
    bool is_title = line == 1 && !row->is_of_other_things; /* "# Prices of 5 January, 3 files" */
    for (size_t i = 0; i < row->count; i++) {
        struct total total = row->totals[i];
        total.line = line;
        total.flags = (row->is_trailer ? TOTAL_IN_TRAILER : 0) | (row->count == 1 ? TOTAL_ALONE : 0) |
                      (row->count == 2 ? TOTAL_OF_PAIR : 0) |
                      (row->has_prose && !has_label && !is_title ? TOTAL_DOUBTFUL : 0);
        bool is_in_header = row->is_header && total.kind == TOTAL_UNLABELLED;
        total.flags |= is_in_header ? TOTAL_IN_HEADER | TOTAL_OPTIONAL : 0;
        if (has_label || is_in_header || total.kind != TOTAL_UNLABELLED)
            totals_keep(row->parse, total);
    }
}

bool totals_read_cells(struct parse *parse, const struct span *cells, const struct column *columns,
                       size_t count, uint32_t line)
{
    struct row row = { .parse = parse, .next_kind = TOTAL_UNLABELLED };
    bool has_unit = false;
    row.is_header = count > 1 && span_among_nocase(span_trim(cells[0]), HEADER_LABELS);
    row.is_trailer = !(columns && columns[0].role == COLUMN_NAME) && is_numbered_trailer(cells, count);
    for (size_t i = row.is_trailer; i < count; i++) {
        struct span cell = span_trim(cells[i]);
        if (file_name_is_unmistakable(cell) && !span_equal(cell, span_of(parse->options->name)))
            return false;
        struct row before = row;
        if (is_date_or_time(cell) ||
            (cell.length < 200 && read_cell(&row, cell, columns ? &columns[i] : NULL)))
            continue;
        row = before;
        row.has_prose = true;
        while (cell.length)
            row.is_of_other_things |= count_key_is_of_other_things(take_word(&cell));
        row.next_kind = TOTAL_UNLABELLED;
    }
    for (size_t i = 0; i < row.count; i++)
        has_unit |= row.totals[i].kind != TOTAL_UNLABELLED;
    /* Under headings, a row with no label is an entry, whatever its file is called. */
    if (columns && (row.has_prose || has_number_for_name(cells, columns, count)) &&
        !(row.is_trailer || row.is_total))
        return false;
    add_to_list(&row, line);
    return ((row.is_trailer || row.is_total) && (row.count || !row.has_prose)) ||
           (has_unit && !row.has_prose);
}

/* In "1,833 rows" the comma is no separator, but in "T,3,120" it is. */
static size_t cell_length(struct span text, bool commas_separate)
{
    for (size_t i = 0; i < text.length; i++) {
        bool is_in_number = !commas_separate && i && i + 1 < text.length && char_is_digit(text.at[i - 1]) &&
                            char_is_digit(text.at[i + 1]);
        if (text.at[i] == '|' || text.at[i] == '\t' || text.at[i] == ';' ||
            (text.at[i] == ',' && !is_in_number))
            return i;
    }
    return text.length;
}

bool totals_read_line(struct parse *parse, struct span text, uint32_t line)
{
    text = span_strip(text, "#;/ \t", " \t");
    size_t comma = span_index(text, ',');
    bool commas_separate = comma && comma < text.length && !char_is_digit(text.at[comma - 1]) &&
                           !span_starts_nocase(span_from(text, comma), ", ");
    struct span cells[CELL_LIMIT];
    size_t count = 0;
    for (; text.length && count < CELL_LIMIT; count++) {
        cells[count] = span_to(text, cell_length(text, commas_separate));
        text = span_from(text, cells[count].length + 1);
    }
    return !text.length && totals_read_cells(parse, cells, NULL, count, line);
}

static bool is_of_records(enum total_kind kind)
{
    return kind == TOTAL_RECORDS || kind == TOTAL_LINES;
}

static bool has_number_of_records(struct parse *parse, struct span text)
{
    for (struct span last = span_of(""), word; text.length; last = word) {
        word = take_word(&text);
        if ((whole_number_parse(last) >= 0 && is_of_records(kind_of_unit(word))) ||
            (whole_number_parse(word) >= 0 && is_of_records(kind_of_key(parse, last))))
            return true;
    }
    return false;
}

bool totals_read_count(struct parse *parse, struct span text, struct total *count)
{
    struct row row = { .parse = parse, .next_kind = TOTAL_UNLABELLED };
    for (struct span rest = text; rest.length;) {
        size_t length = MIN(cell_length(rest, false), MIN(span_index(rest, '('), span_index(rest, ')')));
        struct row before = row;
        if (!read_cell(&row, span_to(rest, length), NULL)) {
            row = before;
            row.has_prose = true;
        }
        rest = span_from(rest, length + 1);
    }
    size_t found = 0;
    for (size_t i = 0; i < row.count; i++) {
        if (row.totals[i].kind == TOTAL_FILES)
            return false;
        if (!is_of_records(row.totals[i].kind))
            continue;
        count->kind = row.totals[i].kind;
        count->value = found++ ? -1 : row.totals[i].value; /* of two, either may be the file's */
        count->flags = row.has_prose ? TOTAL_DOUBTFUL : 0;
    }
    return found || has_number_of_records(parse, text);
}
