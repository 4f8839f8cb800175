/* Drawing a window of a file, for the viewer and the preview. */
#include "viewer.h"

#include "sumsight/width.h"

#define COLUMN_GAP 3
#define MARKED (A_REVERSE | A_BOLD)

int viewer_column_start(const struct window *window, size_t column)
{
    int x = 0;
    for (size_t i = 0; i < column; i++)
        x += window->column_widths.items[i] + COLUMN_GAP;
    return x;
}

static int room_in(const struct window *window, int width)
{
    return width - window->label_width - 1;
}

int viewer_left_limit(const struct window *window, int width)
{
    if (window->mode != CONTENT_TABLE)
        return 0;
    int widest = viewer_column_start(window, window->column_widths.count) - COLUMN_GAP;
    EACH (i, window->rows) {
        const struct window_row *row = &window->rows.items[i];
        if (!row->has_columns && row->cell_count)
            widest = MAX(widest, width_of_text(window->cells.items[row->first_cell].text));
    }
    return MAX(widest - room_in(window, width), 0);
}

int viewer_left_for_mark(const struct window *window, int width, int left)
{
    EACH (i, window->rows) {
        const struct window_row *row = &window->rows.items[i];
        for (size_t column = 0; row->has_columns && column < row->cell_count; column++) {
            if (!window->cells.items[row->first_cell + column].is_marked)
                continue;
            int start = viewer_column_start(window, column),
                end = start + window->column_widths.items[column];
            return MIN(MAX(left, end - room_in(window, width)), start);
        }
    }
    return left;
}

/* Paints what lies inside `area` of an escaped text that starts at x. Returns the column after all of it. */
static int paint_clipped(struct box area, int x, attr_t style, const char *text)
{
    int end = x + width_of_text(text), right = area.x + area.width;
    for (size_t length; *text && x < area.x; text += length)
        x += width_of_character(text, &length);
    if (*text)
        paint(area.y, x, right - x, style, CUT_END, text);
    return end;
}

static int draw_cells(const struct window *window, const struct window_row *row, struct box area, int x,
                      attr_t style)
{
    int end = x;
    for (size_t i = 0; i < row->cell_count && x < area.x + area.width; i++) {
        const struct window_cell *cell = &window->cells.items[row->first_cell + i];
        if (row->has_columns && i)
            paint_clipped(area, x - 2, A_DIM, paint_glyph("\u2502", "|"));
        end = paint_clipped(area, x, cell->is_marked ? MARKED : style, cell->text);
        x = row->has_columns ? x + window->column_widths.items[i] + COLUMN_GAP : end;
    }
    return x < area.x + area.width ? end : x;
}

static void draw_row(const struct window *window, const struct window_row *row, struct box box, int left,
                     attr_t style)
{
    attr_t alarm = paint_status_style(STATUS_ERROR);
    struct box area = { box.y, box.x + window->label_width + 1, 1, room_in(window, box.width) };
    paint_format(box.y, box.x, box.width, row->fault ? alarm : A_DIM, "%*s%s", window->label_width,
                 row->label.text,
                 row->fault                      ? "!"
                 : window->mode == CONTENT_TABLE ? paint_glyph("\u2502", "|")
                                                 : "");
    int end = MAX(draw_cells(window, row, area, area.x - left, style) + 2, area.x);
    if (row->fault)
        paint_format(box.y, end, area.x + area.width - end, alarm, "(%s)", row->fault);
}

static void draw_end(const struct window *window, struct box box)
{
    attr_t style = window->end == WINDOW_END      ? A_DIM
                   : window->end == WINDOW_BROKEN ? paint_status_style(STATUS_ERROR)
                                                  : paint_status_style(STATUS_UNLISTED) | A_BOLD;
    struct lines lines = { .width = box.width - 1 };
    lines_add(&lines, window->is_end_marked ? MARKED : style, window->end_text);
    if (box.height == 1)
        paint(box.y, box.x + 1, lines.width, lines.items[0].style, CUT_MIDDLE, window->end_text);
    else
        lines_paint(&lines, 0, box.y, box.x + 1, box.height);
    lines_free(&lines);
}

static struct box below(struct box box)
{
    return (struct box){ box.y + 1, box.x, box.height - 1, box.width };
}

void viewer_draw_window(const struct window *window, struct box box, int left)
{
    left = MIN(left, viewer_left_limit(window, box.width));
    if (window->header.cell_count && box.height > 1) {
        draw_row(window, &window->header, box, left, A_BOLD | A_UNDERLINE);
        box = below(box);
    }
    for (size_t i = 0; i < window->rows.count && box.height > 0; i++, box = below(box))
        draw_row(window, &window->rows.items[i], box, left, A_NORMAL);
    if (window->end && box.height > 0)
        draw_end(window, box);
}
