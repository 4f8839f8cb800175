/* Where a file's writer never quotes, "Big Joe in one row and 3" in a later one make one valid quoted field
 * of all the rows between. That is told from a true multi-line value by the separators: read with no quoting,
 * its lines are rows as wide as the table. */
#include "stray_quotes.h"

#include "row_checks.h"

#include <string.h>

/* The lines inside a quoted field. */
struct field_lines {
    size_t last_separators;
    size_t middle_count, middle_rows; /* the lines between that have text, and those as wide as the table */
    bool first_ends_in_digit;
    bool starts_with_digits; /* some later line does, up to its first separator */
};

/* False too for a text of one line. This check rules out nearly every real multi-line value. */
static bool first_line_has(struct span text, char delimiter, size_t separators)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (text.at[i] == '\n' || text.at[i] == '\r')
            return count == separators;
        count += text.at[i] == delimiter;
    }
    return false;
}

static struct field_lines measure_lines(struct span text, char delimiter, size_t width)
{
    struct field_lines lines = { 0 };
    size_t separators = 0, start = 0;
    for (size_t i = 0; i < text.length; i++) {
        separators += text.at[i] == delimiter;
        lines.starts_with_digits |= start && !separators && char_is_digit(text.at[i]);
        if (text.at[i] != '\n' && text.at[i] != '\r')
            continue;
        if (!start) {
            lines.first_ends_in_digit = i && char_is_digit(text.at[i - 1]);
        } else if (i > start) {
            lines.middle_count++;
            lines.middle_rows += separators + 1 >= width;
        }
        separators = 0;
        start = i + 1;
    }
    lines.last_separators = separators;
    return lines;
}

/* As in an address, where a space follows each comma, or a value with nothing but punctuation. */
static bool is_prose(struct span text, char delimiter, bool spaced)
{
    bool has_word = false, has_bare_separator = spaced;
    for (size_t i = 0; i < text.length; i++) {
        has_word |= char_is_letter(text.at[i]) || char_is_digit(text.at[i]) || text.at[i] & 0x80;
        has_bare_separator |= text.at[i] == delimiter && (i + 1 == text.length || text.at[i + 1] != ' ');
    }
    return !has_word || (!has_bare_separator && strchr(",;", delimiter));
}

/* A doubled quote shows a writer that quotes, unless it is a swallowed row's empty field. */
static bool has_escaped_quote(struct cell cell, char delimiter)
{
    size_t quote = span_index(cell.text, '"');
    return cell.doubled_quotes && (!quote || cell.text.at[quote - 1] != delimiter);
}

static bool swallows_rows(const struct record *row, size_t column, size_t width, char delimiter, bool spaced)
{
    struct cell cell = row->cells.items[column];
    if (!cell.quoted || !first_line_has(cell.text, delimiter, width - column - 1))
        return false;
    struct field_lines lines = measure_lines(cell.text, delimiter, width);
    if (lines.last_separators + row->cells.count - column != width ||
        lines.middle_rows * 2 < lines.middle_count)
        return false;
    if (row->cells.count != width)
        return true;
    /* One comma and one line break are too little to go on, unless the other column has a number on both
     * lines. */
    if (width == 2 && delimiter == ',' && !lines.middle_count &&
        !(cell_has_digit(row->cells.items[!column].text) &&
          (column ? lines.starts_with_digits : lines.first_ends_in_digit)))
        return false;
    bool starts_otherwise =
        column && cell_looks_numeric(span_trim(row->cells.items[0].text)) && !lines.starts_with_digits;
    return !starts_otherwise && (lines.middle_rows || !has_escaped_quote(cell, delimiter)) &&
           !is_prose(cell.text, delimiter, spaced);
}

size_t stray_quote_column(const struct record *row, size_t width, char delimiter, bool spaced)
{
    if (!row->inner_lines || width < 2)
        return 0;
    for (size_t i = row->first_multiline; i <= row->last_multiline && i < MIN(row->cells.count, width); i++)
        if (swallows_rows(row, i, width, delimiter, spaced))
            return i + 1;
    return 0;
}

size_t row_stray_quote_column(const struct sheet *sheet, const struct record *row, size_t width)
{
    return sheet->options.multiline ? 0 : stray_quote_column(row, width, sheet->delimiter, sheet->spaced);
}

size_t stray_quote_rows(struct span text, size_t width, char delimiter)
{
    size_t line_count = 0, row_count = 0;
    for (struct span rest = text; rest.length;) {
        struct span line = table_take_line(&rest);
        bool is_row = table_count_byte(line, delimiter) + 1 >= width;
        if (!is_row && !line_count)
            return 0;
        line_count += line.length > 0;
        row_count += line.length && is_row;
    }
    /* Some lines may be trailers, or be cut off by the end of the text. Commas are weaker evidence than tabs.
     */
    bool are_rows = line_count - row_count <= 1 + line_count / (strchr(",;", delimiter) ? 10 : 2);
    struct span value = span_from(text, span_index(text, '"') + 1);
    return are_rows && (width < 2 || !is_prose(value, delimiter, false)) ? row_count : 0;
}
