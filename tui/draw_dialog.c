/* The bottom line, and the boxes that lie over the list. */
#include "copy.h"
#include "draw.h"
#include "export_form.h"
#include "history.h"
#include "list_changes.h"

#define ERROR_LINES 4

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

/* In as many lines as it takes, with a rule above them. They end at that row. */
static void draw_text_over_list(const struct buffer *text, attr_t style, int y)
{
    struct lines lines = { .width = COLS - 2 };
    lines_add_text(&lines, style, text);
    int height = MIN((int)lines.count, y - 1);
    for (int i = 0; height && i <= height; i++)
        paint_fill(y - i, 0, COLS, A_DIM, i < height ? " " : paint_glyph("\u2500", "-"));
    lines_paint(&lines, 0, y - height + 1, 1, height);
    lines_free(&lines);
}

/* What a prompt's input would do. */
static void draw_explanation(struct browser *browser, int y)
{
    struct buffer text = { 0 };
    browser->dialog.explain(browser, browser->dialog.input.data, &text);
    draw_text_over_list(&text, A_NORMAL, y);
    buffer_free(&text);
}

static void draw_message(const struct browser *browser, int y)
{
    if (browser->message_is_bad && draw_long_error(browser->message.data, y))
        return;
    paint_fill(y, 0, COLS, A_NORMAL, " ");
    paint(y, 1, COLS - 2, browser->message_is_bad ? paint_status_style(STATUS_ERROR) : A_BOLD, CUT_MIDDLE,
          browser->message.data);
}

void draw_bottom_line(struct browser *browser)
{
    const struct dialog *dialog = &browser->dialog;
    int y = LINES - 1;
    struct buffer text = { 0 };
    curs_set(dialog->kind == PROMPT);
    if (dialog->explain && !browser->message.length)
        draw_explanation(browser, y - 1);
    if (!dialog->kind && browser->export.notes_at_input == browser->input_count)
        draw_text_over_list(&browser->export.notes, draw_suspect_style(), y - 1);
    if (browser->message.length)
        draw_message(browser, dialog->kind == PROMPT || dialog->kind == QUESTION ? y - 1 : y);
    if (dialog->kind == PROMPT) {
        draw_prompt(dialog, y);
    } else if (dialog->kind == QUESTION) {
        paint(y, paint(y, 1, COLS - 8, A_BOLD, CUT_MIDDLE, dialog->title), 6, A_NORMAL, CUT_END, " (y/n)");
    } else if (dialog->kind == CHANGES && dialog->on_choice) {
        paint_fill(y, 0, COLS, A_NORMAL, " ");
        int x = paint(y, 1, COLS - 1, A_BOLD, CUT_END, "Write these changes?");
        paint(y, x, COLS - x, A_NORMAL, CUT_END, " (y/n)  Up and Down scroll");
    } else if (browser->message.length) {
        return;
    } else if (dialog->kind == COPY_OUTCOME && dialog->on_choice) {
        int x = paint(y, 1, COLS - 1, A_BOLD, CUT_END, "x repairs the files that differ;");
        paint(y, x, COLS - x, A_NORMAL, CUT_END, " Up and Down scroll, any other key closes");
    } else if (dialog->kind) {
        paint(y, 1, COLS - 1, A_NORMAL, CUT_END,
              dialog->kind == HELP ? "Type to filter, Enter runs it, Tab copies its command line, Esc closes"
              : dialog->kind == MENU ? "Up and Down choose, Enter accepts, Esc cancels"
                                     : "Up and Down scroll, any other key closes");
    } else if (browser->rows_form) {
        paint(y, 1, COLS - 1, A_NORMAL, CUT_END, rows_form_hint(browser->rows_form));
    } else if (export_form_is_shown(browser)) {
        paint(y, 1, COLS - 1, A_NORMAL, CUT_END,
              "Up Down choose  Enter Left Right change  w write  Esc close");
    } else if (browser->export.job) {
        export_describe_progress(&browser->export, &text);
        paint(y, 1, COLS - 2, A_BOLD, CUT_MIDDLE, text.data);
    } else if (browser->viewer && copy_is_under_way(browser)) {
        copy_draw_status_line(browser, y);
    } else {
        key_bar_draw(browser, y);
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

int draw_text_box_width(void)
{
    return MIN(COLS - 4, 140);
}

void draw_text_box(struct dialog *dialog, const struct lines *lines)
{
    struct box box = draw_box(dialog->title, (int)lines->count, lines->width);
    dialog->scroll = MIN(dialog->scroll, lines->count - MIN(lines->count, (size_t)box.height));
    lines_paint(lines, dialog->scroll, box.y, box.x, box.height);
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

static void draw_full_details(struct browser *browser)
{
    struct lines lines = { .width = draw_text_box_width() };
    if (browser->dialog.kind == RESULT)
        draw_describe_result(delivery_summary(browser->view.delivery), &lines);
    else if (browser->dialog.kind == HISTORY)
        history_dialog_describe(&browser->dialog, &lines);
    else if (browser->dialog.kind == CHANGES)
        list_changes_describe(browser, &lines);
    else
        draw_describe_current(browser, true, &lines);
    draw_text_box(&browser->dialog, &lines);
    lines_free(&lines);
}

void draw_overlay(struct browser *browser)
{
    if (browser->rows_form)
        draw_rows_form(browser->rows_form);
    if (export_form_is_shown(browser))
        draw_export_form(browser);
    if (browser->dialog.kind == MENU)
        draw_menu(&browser->dialog);
    else if (browser->dialog.kind == HELP)
        help_draw(browser);
    else if (browser->dialog.kind == COPY_OUTCOME)
        copy_draw_result(browser);
    else if (browser->dialog.kind == DETAILS || browser->dialog.kind == RESULT ||
             browser->dialog.kind == HISTORY || browser->dialog.kind == CHANGES)
        draw_full_details(browser);
}
