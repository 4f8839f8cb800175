/* A header among the rows, as when the parts of an export are joined end to end. */
#include "row_checks.h"

#include <stdlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void add_to_filter(struct sheet *sheet, struct span text)
{
    unsigned char first = (unsigned char)text.at[0],
                  other_case = char_is_letter(text.at[0]) ? first ^ 0x20 : first;
    sheet->cell_filter[first] |= UINT64_C(1) << text.length % 64;
    sheet->cell_filter[other_case] |= UINT64_C(1) << text.length % 64;
}

void sheet_fill_cell_filter(struct sheet *sheet)
{
    sheet->cell_filter[' '] = sheet->cell_filter[(unsigned char)*BYTE_ORDER_MARK] = UINT64_MAX;
    for (size_t i = 0; !sheet->options.no_header && i < sheet->columns.count; i++)
        add_to_filter(sheet, span_of(sheet->columns.items[i].name));
    for (struct span rest = span_of(TRAILER_WORDS); rest.length;)
        add_to_filter(sheet, span_word(&rest));
}

/* A part's byte order mark stands before any quote, so the reader has not taken the quotes off. */
static struct span without_mark(struct span text)
{
    if (!span_starts_nocase(text, BYTE_ORDER_MARK))
        return text;
    text = span_from(text, sizeof BYTE_ORDER_MARK - 1);
    bool quoted = text.length > 1 && span_starts_nocase(text, "\"") && span_ends_nocase(text, "\"");
    return quoted ? span_from(span_to(text, text.length - 1), 1) : text;
}

/* With fewer columns, data could too easily spell the names in another order or letter case. */
static bool names_column(const struct sheet *sheet, struct span text, size_t column, bool *named)
{
    const char *name = sheet->columns.items[column].name;
    if (sheet->columns.count == 1)
        return span_equal(text, span_of(name));
    if (span_equals_nocase(text, name))
        return true;
    if (sheet->columns.count == 2 || !sheet_find(sheet, text, &column) || named[column])
        return false;
    named[column] = true;
    return true;
}

bool row_repeats_header(const struct sheet *sheet, const struct record *row)
{
    struct span first = span_trim(without_mark(row->cells.items[0].text));
    if (sheet->options.no_header || sheet->options.keep_all_rows || record_is_blank(row))
        return false;
    if (first.length && !span_equals_nocase(first, sheet->columns.items[0].name) &&
        !map_get(&sheet->by_name, first.at, first.length))
        return false;
    struct buffer scratch = { 0 };
    bool *named = xcalloc(sheet->columns.count, sizeof *named), repeats = true;
    for (size_t i = 0; repeats && i < sheet->columns.count; i++) {
        struct span text = i ? record_value(row, i, &scratch) : first;
        int64_t number;
        bool is_unnamed =
            span_number(span_of(sheet->columns.items[i].name), &number) && number == (int64_t)i + 1;
        repeats = text.length ? names_column(sheet, text, i, named) : is_unnamed;
    }
    free(named);
    buffer_free(&scratch);
    return repeats;
}
