/* The table mode of a CSV file. Unlike a sheet, it refuses nothing: what is no proper row is shown as a line.
 */
#include "state.h"

#include "../table/layout.h"

/* Whether a line starts a row depends on all the quotes before it. Up to here, rows are read from the top. */
#define EXACT_BYTES ((int64_t)(256 * KIB))
/* Further on, they are read from a likely start this far back. A wrong one is over at the next closing quote.
 */
#define LEAD_BYTES ((int64_t)(16 * KIB))
#define CANDIDATE_LINES 50
#define REGULAR_ROWS 3

/* Fills table.record. False if there is no row, or a quote is left open, or it is too long. */
static bool scan_row(struct file_content *content, int64_t offset)
{
    struct content_table *table = &content->table;
    for (size_t size = 1;; size = MIN(size * 16, TABLE_ROW_BYTES)) {
        struct span text = span_to(blocks_peek(&content->blocks, offset, size), TABLE_ROW_BYTES);
        enum scan_result result = table_scan(text, text.length < size, table->delimiter, &table->record);
        if (result == SCAN_RECORD)
            return !table->record.runaway_column;
        if (text.length < size || size == TABLE_ROW_BYTES)
            return false;
    }
}

static int64_t row_length(const struct record *record)
{
    return (int64_t)(record->raw.length + record->line_end.length);
}

/* A row of a CSV file may also follow a lone CR. */
static bool is_inside_line(struct file_content *content, int64_t offset)
{
    return !line_starts_at(content, offset) && *blocks_peek(&content->blocks, offset - 1, 1).at != '\r';
}

static int64_t start_before(struct file_content *content, int64_t offset)
{
    const struct content_table *table = &content->table;
    if (offset < table->header.end + EXACT_BYTES)
        return table->first_row;
    int64_t nearest = line_start(content, offset - LEAD_BYTES), start = nearest;
    if (is_inside_line(content, nearest))
        return nearest;
    for (int tries = 0; tries < CANDIDATE_LINES && start > MAX(table->header.end, offset - EXACT_BYTES);
         tries++) {
        if (scan_row(content, start) && table->record.cells.count == table->column_count)
            return start;
        start = line_start(content, start - 1);
    }
    return MAX(nearest, table->first_row);
}

static void add_columns(struct file_content *content, int64_t offset, struct window *window)
{
    const struct record *record = &content->table.record;
    for (size_t i = 0; i < MIN(record->cells.count, TABLE_COLUMN_LIMIT + 1); i++) {
        const char *next = i + 1 < record->cells.count ? record->cells.items[i + 1].text.at
                                                       : record->raw.at + row_length(record);
        struct range bytes = { offset + (i ? record->cells.items[i].text.at - record->raw.at : 0),
                               offset + (next - record->raw.at) };
        cells_add_column(content, window, cell_value(record->cells.items[i], &content->scratch),
                         range_overlaps(content->mark, bytes));
    }
}

static int64_t read_line(struct file_content *content, int64_t offset, struct window *window,
                         const char *fault)
{
    struct range line = { offset, line_end(content, offset) };
    if (offset < content->table.header.start)
        line.end = MIN(line.end, content->table.header.start);
    if (window)
        cells_add_line(content, window, line, fault);
    return line.end;
}

static int64_t read_row(struct file_content *content, int64_t offset, struct window *window)
{
    const struct content_table *table = &content->table;
    if (offset < table->header.start)
        return read_line(content, offset, window, NULL);
    if (is_inside_line(content, offset))
        return read_line(content, offset, window, "a part of a row that is too long");
    if (!scan_row(content, offset))
        return read_line(content, offset, window, "a quote is not closed, or the row is too long");
    size_t count = table->record.cells.count;
    if (window)
        add_columns(content, offset, window);
    if (window && count != table->column_count && table->record.raw.length)
        cells_set_fault(window, "%zu field%s, not %zu", count, label_plural((int64_t)count),
                        table->column_count);
    return offset + row_length(&table->record);
}

/* From a copy, since reading the top again would start a stream again. */
static void add_header(struct file_content *content, struct window *window)
{
    const struct content_table *table = &content->table;
    EACH (i, table->names)
        cells_add_column(content, window, span_of(table->names.items[i]),
                         range_overlaps(content->mark, table->header));
}

static void keep_header(struct file_content *content, int64_t offset, bool has_titles)
{
    struct content_table *table = &content->table;
    table->header = (struct range){ offset, offset + row_length(&table->record) };
    table->first_row = has_titles ? content->bom_length : table->header.end;
    table->column_count = table->record.cells.count;
    for (size_t i = 0; i < MIN(table->column_count, TABLE_COLUMN_LIMIT); i++) {
        buffer_cut(&content->escaped, 0);
        text_escape(&content->escaped, cell_value(table->record.cells.items[i], &content->scratch), false);
        PUSH(table->names, arena_text(&table->text, content->escaped.data));
    }
}

/* The last rows may be a trailer or cut short, so only the first are asked to fit. */
static bool starts_regularly(struct content_table *table, struct span rows)
{
    for (int i = 0; i < REGULAR_ROWS; i++) {
        if (table_scan(rows, true, table->delimiter, &table->record) != SCAN_RECORD ||
            table->record.cells.count != table->column_count)
            return false;
        rows = span_from(rows, (size_t)row_length(&table->record));
    }
    return true;
}

bool csv_detect(struct file_content *content, struct span sample, bool is_all, char usual_delimiter)
{
    struct content_table *table = &content->table;
    struct sheet_layout layout = layout_find(&(struct layout_input){
        .sample = sample, .sample_is_all = is_all, .default_delimiter = usual_delimiter });
    struct span rest = span_from(sample, layout.start);
    table->delimiter = layout.delimiter;
    if (!layout.has_columns || table_scan(rest, is_all, table->delimiter, &table->record) != SCAN_RECORD ||
        table->record.runaway_column)
        return false;
    table->format = &csv_rows;
    table->name = table->delimiter == '\t' ? "TSV" : "CSV";
    keep_header(content, content->bom_length + (int64_t)layout.start, layout.start > 0);
    return starts_regularly(table, span_from(rest, (size_t)row_length(&table->record)));
}

const struct row_format csv_rows = { start_before, read_row, add_header };
