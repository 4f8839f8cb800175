#include "line_cells.h"

#include "sumsight/table.h"

#include <stdlib.h>

void cells_add(struct cells *cells, struct span text)
{
    if (cells->count < CELL_LIMIT)
        cells->items[cells->count++] = span_trim(text);
}

bool cell_is_number(struct span text)
{
    return whole_number_parse(text) >= 0;
}

bool cells_split_delimited(struct span line, struct cells *cells)
{
    const char *delimiter = span_index(line, ' ') < line.length ? "|\t;," : "|\t;,~^";
    while (*delimiter && span_index(line, *delimiter) == line.length)
        delimiter++;
    struct span rest = line, first = span_word(&rest), last = span_last_word(&rest);
    bool has_thousands = *delimiter == ',' && span_index(rest, ',') == rest.length &&
                         (span_index(first, ',') == first.length || cell_is_number(first)) &&
                         (span_index(last, ',') == last.length || cell_is_number(last));
    struct record row = { 0 };
    bool is_split = *delimiter && !has_thousands && table_scan(line, true, *delimiter, &row) == SCAN_RECORD;
    for (size_t i = 0; is_split && i < row.cells.count; i++)
        cells_add(cells, row.cells.items[i].text);
    free(row.cells.items);
    if (is_split)
        cells->delimiter = *delimiter;
    return is_split;
}

/* The name may have blanks in it. It runs from the first word that is no number to one that ends a name. */
void cells_split_at_blanks(struct span line, struct cells *cells)
{
    struct span rest = line, word = span_word(&rest);
    for (; cell_is_number(word) && span_trim(rest).length; word = span_word(&rest))
        cells_add(cells, word);
    struct span name = span_from(line, (size_t)(word.at - line.at));
    for (bool number_came_first = cells->count; word.length && !number_came_first; word = span_word(&rest)) {
        word = span_to(word, MIN(span_last_index(word, '='), span_last_index(word, ':')));
        if (file_name_is_unmistakable(span_strip(word, "\"", "\""))) {
            name = span_to(name, (size_t)(word.at - name.at) + word.length);
            break;
        }
    }
    cells_add(cells, span_strip(name, "\"", "\""));
    rest = span_strip(span_from(line, (size_t)(name.at - line.at) + name.length), ":=-> \t", "");
    while ((word = span_word(&rest)).length)
        cells_add(cells, word);
}
