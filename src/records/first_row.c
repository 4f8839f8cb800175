/* Whether a table's first row names the columns. Each column votes, by how its first cell compares with those
 * below it. */
#include "head.h"

#include "../table/cells.h"
#include "trailer.h"

#include <string.h>

#define COMPARED_ROWS 6
#define MISSING_VALUES "na n/a nan null nil none unknown \\n #n/a - -- . ? inf -inf"

/* What the cells of a column have in common below the first row. Missing values are left out. */
struct column {
    size_t count, numbers, periods, with_digits;
    size_t same_pattern; /* cells with the first one's length, and its digits and capitals in their places */
    size_t same_start;
    bool repeats_first;
};

struct votes {
    size_t names, data;
    size_t periods; /* years or dates above other numbers, as in a pivot table */
    size_t alike;
};

/* Also with a unit's sign, an exponent or a time zone. */
static bool is_number(struct span text)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (char_is_digit(text.at[i]))
            digits++;
        else if (!strchr(digits ? ".,-:/+ %)eETZ" : ".-+ $(", text.at[i]))
            return false;
    }
    return digits;
}

static bool is_missing(struct span text)
{
    return !text.length ||
           (text.length <= 7 && !char_is_digit(text.at[0]) && span_among_nocase(text, MISSING_VALUES));
}

static int class_of(char c)
{
    return char_is_digit(c) ? '0' : !char_is_letter(c) ? c : c == char_to_lower(c) ? 'a' : 'A';
}

static bool has_same_pattern(struct span a, struct span b)
{
    for (size_t i = 0; a.length == b.length && i < a.length; i++)
        if (class_of(a.at[i]) != class_of(b.at[i]))
            return false;
    return a.length == b.length;
}

static struct column measure_column(struct span first, const struct sample_row *const *rows, size_t row_count,
                                    size_t index)
{
    struct column column = { 0 };
    for (size_t i = 0; i < row_count; i++) {
        struct span cell = sample_cell(rows[i], index);
        if (is_missing(cell))
            continue;
        bool is_numeric = is_number(cell);
        column.count++;
        column.numbers += is_numeric;
        column.periods += is_numeric && char_is_digit(first.at[0]) && cell_could_name_period(cell);
        column.with_digits += is_numeric || cell_has_digit(cell);
        column.same_pattern += has_same_pattern(first, cell);
        column.same_start += first.at[0] == cell.at[0];
        column.repeats_first |= span_equal(first, cell);
    }
    return column;
}

/* An address, or a code with more digits than a name such as "q1_2031" has. */
static bool is_value(struct span text)
{
    size_t digits = 0;
    for (size_t i = 0; i < text.length; i++)
        digits += char_is_digit(text.at[i]);
    size_t at_sign = span_index(text, '@');
    struct span hex = span_strip(text, "#", "");
    return digits > 5 || (digits > 1 && hex.length >= 6 && span_is_hex(hex)) ||
           (at_sign && at_sign < text.length) || span_find(text, "://") < text.length;
}

static void add_vote(struct votes *votes, struct span first, struct column column)
{
    bool is_uniform = column.count && column.same_pattern == column.count;
    if (is_number(first)) {
        bool is_period = cell_could_name_period(first) && column.periods * 2 <= column.count;
        votes->periods += is_period;
        votes->data += !is_period;
    } else if (column.count && (column.numbers == column.count ||
                                (column.with_digits == column.count && !cell_has_digit(first)))) {
        votes->names++;
    } else if (column.repeats_first || is_value(first) ||
               (is_uniform && cell_has_digit(first) && column.same_start == column.count)) {
        votes->data++;
    } else {
        /* Small letters are how programs name columns, whatever is below. */
        votes->alike +=
            is_uniform && (column.count >= 3 || cell_has_digit(first)) && !cell_is_identifier(first);
    }
}

static size_t count_common_names(const struct sample_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < MIN(row->width, SAMPLE_COLUMNS); i++)
        count += !is_value(row->cells[i]) && cell_is_common_column_name(row->cells[i]);
    return count;
}

/* 0,1,2 or 1,2,3, as a data frame with no names is written. The first column may be its index. */
static bool is_numbered(const struct sample_row *row)
{
    int64_t number = 0, previous = 0;
    for (size_t i = 1; i < MIN(row->width, SAMPLE_COLUMNS); i++, previous = number)
        if (!span_number(row->cells[i], &number) || (i == 1 ? number > 1 : number - 1 != previous))
            return false;
    struct span first = row->cells[0];
    return row->width > 2 && (!first.length || !char_is_digit(first.at[0]) || span_equals_nocase(first, "0"));
}

/* col1,col2 or V1,V2. */
static bool has_numbered_names(const struct sample_row *row)
{
    struct span stem = span_strip(row->cells[0], "", "0123456789");
    int64_t first = 0, number;
    if (row->width < 2 || !stem.length || !span_number(span_from(row->cells[0], stem.length), &first) ||
        first > 1)
        return false;
    for (size_t i = 1; i < MIN(row->width, SAMPLE_COLUMNS); i++) {
        struct span cell = row->cells[i];
        if (!span_equal(span_to(cell, stem.length), stem) ||
            !span_number(span_from(cell, stem.length), &number) || number != first + (int64_t)i)
            return false;
    }
    return true;
}

static enum first_row decide(const struct sample_row *row, struct votes votes)
{
    if ((votes.names && votes.names >= votes.data) || has_numbered_names(row))
        return FIRST_ROW_NAMES;
    size_t common_names = count_common_names(row);
    if (common_names && (votes.names || !votes.data))
        return FIRST_ROW_NAMES;
    if (votes.data)
        return votes.names || MAX(votes.periods, common_names) > votes.data || is_numbered(row)
                   ? FIRST_ROW_UNSURE
                   : FIRST_ROW_DATA;
    return votes.periods || votes.alike || row->width == 1 ? FIRST_ROW_UNSURE : FIRST_ROW_PRESUMED_NAMES;
}

enum first_row first_row_judge(const struct sample_row *row, const struct sample *sample, size_t below,
                               size_t width)
{
    const struct sample_row *rows[COMPARED_ROWS];
    size_t count = 0;
    for (size_t i = below; i < sample->count && count < COMPARED_ROWS; i++) {
        const struct sample_row *other = &sample->rows[i];
        bool may_be_trailer = i + 2 >= sample->count && trailer_has_label(other);
        if (other->width == width && !may_be_trailer && !span_equal(other->raw, row->raw))
            rows[count++] = other;
    }
    struct votes votes = { 0 };
    for (size_t i = 0; i < MIN(row->width, SAMPLE_COLUMNS) && (votes.names < 2 || votes.data); i++) {
        struct span cell = row->cells[i];
        if (!is_missing(cell))
            add_vote(&votes, cell, measure_column(cell, rows, count, i));
        else /* of a header's columns, only an index and padding have no name */
            votes.alike += i && count && sample_cell(rows[0], i).length;
    }
    return decide(row, votes);
}
