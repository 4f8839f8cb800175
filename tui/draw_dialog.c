/* The bottom line, and the boxes that lie over the list. */
#include "draw.h"

#define HELP_COLUMN 38
#define ERROR_LINES 4

static void draw_key_bar(const struct delivery *delivery, int y)
{
    /* Help and quit, the last two, are kept when the others do not fit. */
    const int kept = 16;
    int x = 1;
    for (size_t i = 0; i < key_binding_count; i++) {
        const struct binding *binding = &key_bindings[i];
        if (binding->scope == NEEDS_SERVER && !delivery->options.on_demand)
            continue;
        if (!binding->in_bar ||
            (i + 2 < key_binding_count && x + (int)strlen(binding->in_bar) + 4 + kept > COLS))
            continue;
        x = paint(y, x, COLS - x, A_BOLD, CUT_END, binding->label);
        x = 2 + paint_format(y, x, COLS - x, A_NORMAL, " %s", binding->in_bar);
    }
}

static void draw_prompt(const struct dialog *dialog, int y)
{
    int x = 1 + paint(y, 1, COLS / 2, A_BOLD, CUT_END, dialog->title);
    char *before = xformat("%.*s", (int)dialog->caret, dialog->input.data);
    int caret = paint(y, x, COLS - x - 2, dialog->untouched ? A_UNDERLINE : A_NORMAL, CUT_START, before);
    paint(y, caret, COLS - caret - 1, A_NORMAL, CUT_END, dialog->input.data + dialog->caret);
    free(before);
    move(y, MIN(caret, COLS - 1));
}

/* Why a server or an archive cannot be opened may take several lines, which lie over those above. */
static bool draw_long_error(const char *text, int y)
{
    struct lines lines = { .width = COLS - 2 };
    lines_add(&lines, paint_status_style(STATUS_ERROR), text);
    int height = (int)lines.count;
    bool fits = height > 1 && height <= MIN(ERROR_LINES, y);
    for (int i = 0; fits && i < height; i++)
        paint_fill(y - i, 0, COLS, A_NORMAL, " ");
    if (fits)
        lines_paint(&lines, 0, y - height + 1, 1, height);
    lines_free(&lines);
    return fits;
}

static void draw_message(const struct browser *browser, int y)
{
    if (browser->message_is_bad && draw_long_error(browser->message.data, y))
        return;
    paint_fill(y, 0, COLS, A_NORMAL, " ");
    paint(y, 1, COLS - 2, browser->message_is_bad ? paint_status_style(STATUS_ERROR) : A_BOLD, CUT_MIDDLE,
          browser->message.data);
}

void draw_bottom_line(const struct browser *browser)
{
    const struct dialog *dialog = &browser->dialog;
    int y = LINES - 1;
    struct buffer text = { 0 };
    curs_set(dialog->kind == PROMPT);
    if (browser->message.length)
        draw_message(browser, dialog->kind == PROMPT || dialog->kind == QUESTION ? y - 1 : y);
    if (dialog->kind == PROMPT) {
        draw_prompt(dialog, y);
    } else if (dialog->kind == QUESTION) {
        paint(y, paint(y, 1, COLS - 8, A_BOLD, CUT_MIDDLE, dialog->title), 6, A_NORMAL, CUT_END, " (y/n)");
    } else if (browser->message.length) {
        return;
    } else if (dialog->kind) {
        paint(y, 1, COLS - 1, A_NORMAL, CUT_END,
              dialog->kind == MENU ? "Up and Down choose, Enter accepts, Esc cancels"
                                   : "Up and Down scroll, any other key closes");
    } else if (browser->rows_form) {
        paint(y, 1, COLS - 1, A_NORMAL, CUT_END, rows_form_hint(browser->rows_form));
    } else if (browser->export.job) {
        export_describe_progress(&browser->export, &text);
        paint(y, 1, COLS - 2, A_BOLD, CUT_MIDDLE, text.data);
    } else {
        draw_key_bar(browser->view.delivery, y);
    }
    buffer_free(&text);
}

struct box draw_box(const char *title, int height, int width)
{
    struct box box = { .height = MAX(MIN(height, LINES - 3), 0), .width = MAX(MIN(width, COLS - 4), 0) };
    box.y = MAX((LINES - 1 - box.height) / 2, 1);
    box.x = (COLS - box.width) / 2;
    int left = box.x - 2, right = box.x + box.width + 1;
    for (int y = box.y - 1; y <= box.y + box.height; y++) {
        bool top = y < box.y, bottom = y == box.y + box.height;
        paint_fill(y, left, box.width + 4, A_NORMAL, top || bottom ? paint_glyph("\u2500", "-") : " ");
        paint_fill(y, left, 1, A_NORMAL,
                   top      ? paint_glyph("\u250c", "+")
                   : bottom ? paint_glyph("\u2514", "+")
                            : paint_glyph("\u2502", "|"));
        paint_fill(y, right, 1, A_NORMAL,
                   top      ? paint_glyph("\u2510", "+")
                   : bottom ? paint_glyph("\u2518", "+")
                            : paint_glyph("\u2502", "|"));
    }
    paint_format(box.y - 1, box.x, box.width, A_BOLD, " %s ", title);
    return box;
}

static size_t clamp_scroll(struct dialog *dialog, size_t count, int height)
{
    return dialog->scroll = MIN(dialog->scroll, count - MIN(count, (size_t)height));
}

static void draw_menu(struct dialog *dialog)
{
    int width = paint_text_width(dialog->title) + 2;
    EACH (i, dialog->items)
        width = MAX(width, paint_text_width(dialog->items.items[i]) + 3);
    struct box box = draw_box(dialog->title, (int)dialog->items.count, width);
    size_t first = dialog->selected - MIN(dialog->selected, (size_t)MAX(box.height - 1, 0));
    for (size_t i = first; i < dialog->items.count && i < first + (size_t)box.height; i++) {
        attr_t style = i == dialog->selected ? A_REVERSE : A_NORMAL;
        int y = box.y + (int)(i - first);
        paint_fill(y, box.x, box.width, style, " ");
        paint_format(y, box.x, box.width, style, "%s %s", i == dialog->selected ? ">" : " ",
                     dialog->items.items[i]);
    }
}

static void draw_help(struct dialog *dialog)
{
    size_t columns = COLS >= 2 * HELP_COLUMN + 4 ? 2 : 1, rows = (key_binding_count + columns - 1) / columns;
    struct box box = draw_box(dialog->title, (int)rows, (int)columns * HELP_COLUMN);
    size_t first = clamp_scroll(dialog, rows, box.height);
    for (size_t i = 0; i < key_binding_count; i++) {
        int y = (int)(i % rows) - (int)first, x = (int)(i / rows) * HELP_COLUMN;
        if (y < 0 || y >= box.height)
            continue;
        paint(box.y + y, box.x + x, MIN(8, box.width), A_BOLD, CUT_END, key_bindings[i].label);
        paint(box.y + y, box.x + x + 9, MIN(HELP_COLUMN, box.width - x) - 9, A_NORMAL, CUT_END,
              key_bindings[i].help);
    }
}

static void draw_full_details(struct browser *browser)
{
    struct lines lines = { .width = MIN(COLS - 4, 140) };
    if (browser->dialog.kind == RESULT)
        draw_describe_result(delivery_summary(browser->view.delivery), &lines);
    else if (view_current(&browser->view))
        draw_describe_row(browser, view_current(&browser->view), true, &lines);
    struct box box = draw_box(browser->dialog.title, (int)lines.count, lines.width);
    lines_paint(&lines, clamp_scroll(&browser->dialog, lines.count, box.height), box.y, box.x, box.height);
    lines_free(&lines);
}

void draw_overlay(struct browser *browser)
{
    if (browser->rows_form)
        draw_rows_form(browser->rows_form);
    if (browser->dialog.kind == MENU)
        draw_menu(&browser->dialog);
    else if (browser->dialog.kind == HELP)
        draw_help(&browser->dialog);
    else if (browser->dialog.kind == DETAILS || browser->dialog.kind == RESULT)
        draw_full_details(browser);
}
