/* The last row of a table: whether it has its line end, and whether it is a trailer with a count or totals.
 * No one sign proves a trailer, since "trailer,2" may be a row about vehicles, so the signs are added up. */
#include "row_checks.h"

#include "cells.h"

#include <stdlib.h>

#define TRAILER_SCORE 3
#define EXPECTED_TRAILER_SCORE 2 /* once the user has said that there is one */

static int word_score(struct span word)
{
    if (span_among_nocase(word, "total totals rowcount recordcount"))
        return 3;
    if (span_among_nocase(word, TRAILER_WORDS))
        return 2 + cell_is_in_capitals(word);
    if (span_among_nocase(word, "end count rows records sum checksum summe gesamt"))
        return 1 + cell_is_in_capitals(word);
    return span_among_nocase(word, "t z grand of file data row record lines number selected affected") ? 1
                                                                                                       : 0;
}

/* 0 unless every word of the cell belongs in a trailer, so "Total Recall" is data. */
static int label_score(struct span label)
{
    int score = 0, words = 0;
    for (struct span word; (word = cell_take_run(&label, char_is_letter)).length; words++) {
        if (!word_score(word))
            return 0;
        score = MAX(score, word_score(word));
    }
    return score + (words > 1);
}

/* The count may include the header and the trailer itself. */
static bool holds_count(struct span text, int64_t rows)
{
    struct span digits = cell_take_run(&text, char_is_digit);
    int64_t number;
    return rows && !cell_has_digit(text) && span_number(digits, &number) && number >= rows &&
           number <= rows + 2;
}

static struct span text_at(const struct record *row, size_t column)
{
    return column < row->cells.count ? span_trim(row->cells.items[column].text) : span_of("");
}

/* `above` has no cells if there is no row above. */
static int trailer_score(const struct sheet *sheet, const struct record *row, const struct record *above,
                         int64_t rows)
{
    struct span label = text_at(row, 0);
    int score = label_score(label);
    if (score == 1 && char_is_letter(label.at[0]) && cell_has_digit(label) &&
        cell_has_digit(text_at(above, 0))) /* keys such as T1, T2 */
        score = 0;
    bool has_count = score && holds_count(label, rows), has_words = false;
    bool lacks_words = row->cells.count != sheet->width;
    for (size_t i = 1; i < row->cells.count; i++) {
        struct span text = text_at(row, i);
        has_count |= cell_is_figure(text) && holds_count(text, rows);
        has_words |= !cell_is_figure(text);
        lacks_words |= cell_is_figure(text) && !cell_is_figure(text_at(above, i));
    }
    if (!label.length || (has_words && score < TRAILER_SCORE))
        return 0;
    bool breaks_numbers = cell_looks_numeric(text_at(above, 0)) && !cell_looks_numeric(label);
    /* In place of a word, some trailers have a key of nines that does not follow from the one above. */
    score += label.length > text_at(above, 0).length && span_among_nocase(label, "99 999 9999 99999 999999");
    return score + has_count + lacks_words + breaks_numbers - has_words;
}

/* Before the end of the file there is no row count to compare with, so a trailer word alone is not enough. */
bool row_is_early_trailer(const struct sheet *sheet, const struct record *row)
{
    if (sheet->options.keep_all_rows || !span_among_nocase(text_at(row, 0), TRAILER_WORDS))
        return false;
    struct record first = sheet_record(sheet);
    table_scan(sheet->first_row, true, sheet->delimiter, &first);
    bool is_trailer = trailer_score(sheet, row, &first, 0) > TRAILER_SCORE;
    free(first.cells.items);
    return is_trailer;
}

struct last_row last_row_find(const struct sheet *sheet, struct span text, int64_t earlier_rows)
{
    struct last_row last = { .start = text.length, .has_line_end = true };
    struct record row = sheet_record(sheet), above = sheet_record(sheet);
    size_t above_start = text.length;
    uint64_t line = 0;
    int64_t rows = earlier_rows;
    for (size_t at = 0; at < text.length; at += row.raw.length + row.line_end.length) {
        last.is_unreadable = table_scan(span_from(text, at), true, sheet->delimiter, &row) != SCAN_RECORD;
        if (last.is_unreadable)
            break;
        if (!record_is_blank(&row)) {
            above_start = last.start;
            last = (struct last_row){ .start = at,
                                      .line = line,
                                      .has_line_end = row.line_end.length,
                                      .ends_in_quote = row.cells.items[row.cells.count - 1].quoted };
            rows++;
        }
        line += 1 + row.inner_lines;
    }
    if (last.start < text.length && !last.is_unreadable &&
        (sheet->options.skip_trailer || !sheet->options.keep_all_rows)) {
        table_scan(span_from(text, last.start), true, sheet->delimiter, &row);
        table_scan(span_from(text, above_start), true, sheet->delimiter, &above);
        last.is_trailer = trailer_score(sheet, &row, &above, rows - 1) >=
                          (sheet->options.skip_trailer ? EXPECTED_TRAILER_SCORE : TRAILER_SCORE);
    }
    free(row.cells.items);
    free(above.cells.items);
    return last;
}
