/* Filling the rows of a window. */
#include "state.h"

#include "sumsight/width.h"

#define COLUMN_WIDTH_LIMIT 64 /* a SHA-256 fits */
#define LINE_WIDTH_LIMIT 1000
#define CUT_MARGIN 8 /* bytes, so that a character that is cut in two lies beyond what is kept */

static struct window_row *last_row(struct window *window)
{
    return &window->rows.items[window->rows.count - 1];
}

void cells_add_escaped(struct window *window, const char *text, bool is_marked)
{
    PUSH(window->cells, (struct window_cell){ arena_text(&window->text, text), is_marked });
    last_row(window)->cell_count++;
}

/* Leaves the text in content->escaped, and returns its width. */
static int escape_within(struct file_content *content, struct span value, int limit)
{
    struct buffer *out = &content->escaped;
    /* A byte takes between a quarter of a column and four, and escaping is slow, so the least is tried first.
     */
    size_t length = (size_t)limit / 4, most = 4 * (size_t)limit;
    int width;
    for (;; length *= 4) {
        buffer_cut(out, 0);
        text_escape(out, span_to(value, length + CUT_MARGIN), content->options.ascii_only);
        width = width_of_text(out->data);
        if (width <= limit && value.length <= length + CUT_MARGIN)
            return width;
        if (width > limit + 4 * CUT_MARGIN || value.length <= length + CUT_MARGIN || length >= most)
            break;
    }
    buffer_cut(out, width_fitting(out->data, limit - 1, &width));
    buffer_text(out, content->options.ascii_only ? "~" : "\u2026");
    return width + 1;
}

void cells_add_column(struct file_content *content, struct window *window, struct span value, bool is_marked)
{
    struct content_table *table = &content->table;
    size_t column = last_row(window)->cell_count;
    if (column == TABLE_COLUMN_LIMIT) {
        cells_set_fault(window, "the columns past 1,000 show only as text");
        return;
    }
    int width = escape_within(content, value, COLUMN_WIDTH_LIMIT);
    if (column == table->column_widths.count)
        PUSH(table->column_widths, 1);
    table->column_widths.items[column] = MAX(table->column_widths.items[column], width);
    cells_add_escaped(window, content->escaped.data, is_marked);
    last_row(window)->has_columns = true;
}

void cells_add_line(struct file_content *content, struct window *window, struct range line, const char *fault)
{
    escape_within(content, line_without_end(content, line_bytes(content, line)), LINE_WIDTH_LIMIT);
    cells_add_escaped(window, content->escaped.data, range_overlaps(content->mark, line));
    last_row(window)->fault = fault;
}

void cells_set_fault(struct window *window, const char *format, ...)
{
    struct buffer text = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    last_row(window)->fault = arena_text(&window->text, text.data);
    buffer_free(&text);
}

void window_free(struct window *window)
{
    free(window->rows.items);
    free(window->cells.items);
    free(window->column_widths.items);
    arena_free(&window->text);
    *window = (struct window){ 0 };
}
