/* The CSV reader: its two ways of finding rows agree, what it writes reads back, and any sheet can be read.
 */
#include "fuzz.h"
#include "sumsight/sheet.h"

#include <stdlib.h>

static void require(bool truth)
{
    if (!truth)
        abort();
}

static void check_round_trip(const struct record *row, char delimiter)
{
    struct buffer line = { 0 }, first = { 0 }, second = { 0 };
    struct record again = { 0 };
    EACH (i, row->cells) {
        table_write_field(&line, cell_value(row->cells.items[i], &first), delimiter);
        buffer_add(&line, i + 1 < row->cells.count ? &delimiter : "\n", 1);
    }
    require(table_scan((struct span){ line.data, line.length }, true, delimiter, &again) == SCAN_RECORD);
    require(again.cells.count == row->cells.count);
    EACH (i, row->cells)
        require(
            span_equal(cell_value(row->cells.items[i], &first), cell_value(again.cells.items[i], &second)));
    free(again.cells.items);
    buffer_free(&line);
    buffer_free(&first);
    buffer_free(&second);
}

static void check_records(struct span text, char delimiter)
{
    struct record row = { 0 };
    size_t length = 0, whole = table_whole_records(text, delimiter);
    while (length < whole) {
        require(table_scan(span_from(text, length), true, delimiter, &row) == SCAN_RECORD);
        if (row.cells.count <= WIDTH_LIMIT)
            check_round_trip(&row, delimiter);
        length += row.raw.length + row.line_end.length;
    }
    require(length == whole);
    free(row.cells.items);
}

static void check_rows(const void *context, void *worker, struct slice *slice)
{
    (void)context, (void)worker;
    while (slice_next(slice))
        require(slice->row.cells.count == slice->sheet->width && text_is_utf8(slice->row.raw));
}

static bool take_rows(void *context, void *worker, const struct slice *slice, struct error *err)
{
    (void)context, (void)worker, (void)err;
    require(slice->used == slice->text.length);
    return true;
}

static void read_sheet(struct span text, bool no_header)
{
    static const struct slice_steps steps = { 1, check_rows, take_rows, NULL };
    const struct sheet_options options = { .no_header = no_header, .jobs = 1 };
    const struct strings expected = { (const char *[]){ "id" }, 1, 1 };
    struct span_stream stream = span_stream(text);
    struct sheet sheet;
    struct error err = { 0 };
    require((sheet_open_stream(&sheet, "input", &stream.stream, &options, &expected, &err) &&
             sheet_require_header(&sheet, &err) && sheet_read(&sheet, &steps, NULL, &err)) ||
            span_starts_nocase(span_of(err.text), "input"));
    sheet_close(&sheet);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span text = { (const char *)data, size };
    for (const char *delimiter = ",\t "; *delimiter; delimiter++)
        check_records(text, *delimiter);
    /* A few packed bytes can stand for more text than a round has time for. */
    if (!compression_of_content(text))
        read_sheet(text, size % 4 == 0);
    return 0;
}
