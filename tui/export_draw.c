/* Drawing the export form. */
#include "export_form.h"
#include "form.h"

#define LABEL_WIDTH 17
#define LEAST_PREVIEW_LINES 3

static bool is_asking_for_name(const struct browser *browser)
{
    return browser->dialog.kind == PROMPT && !export_form_is_editing(browser);
}

static void draw_settings(const struct browser *browser, const struct export_rows *rows, struct box list)
{
    size_t cursor = MIN(browser->export.form.cursor, rows->count - 1);
    bool has_cursor = !is_asking_for_name(browser);
    form_draw_heading(list, has_cursor ? "Settings" : "Settings: Up or Down goes to them", cursor,
                      rows->count);
    size_t i = form_first_shown(cursor, rows->count, list.height);
    for (int y = list.y; y < list.y + list.height && i < rows->count; y++, i++) {
        const struct export_row *row = &rows->items[i];
        attr_t style = form_start_row(list, y, has_cursor && i == cursor);
        paint(y, list.x + 2, list.width - 2, style, CUT_END, row->label);
        paint(y, list.x + LABEL_WIDTH, list.width - LABEL_WIDTH, style | (row->value ? A_BOLD : A_DIM),
              CUT_MIDDLE, row->value ? row->value : row->hint);
    }
}

/* A line is cut in its middle, so that both its digest and its name show. A CR or a tab is shown escaped. */
static void draw_preview(const struct export_preview *preview, struct box pane)
{
    bool lacks_digest = preview->text.length && strstr(preview->text.data, "????????");
    form_draw_rule(pane, pane.y - 1,
                   preview->has_failed ? "Problem"
                   : lacks_digest      ? "First lines; a digest of ? is not known yet"
                                       : "First lines");
    if (preview->has_failed) {
        struct lines lines = { .width = pane.width };
        lines_add(&lines, paint_status_style(STATUS_ERROR), preview->text.data);
        lines_paint(&lines, 0, pane.y, pane.x, pane.height);
        lines_free(&lines);
        return;
    }
    struct span rest = { preview->text.data, preview->text.length };
    for (int y = pane.y; y < pane.y + pane.height && rest.length; y++) {
        struct span line = span_split(&rest, '\n');
        char *text = xformat("%.*s", (int)line.length, line.at);
        paint(y, pane.x, pane.width, A_NORMAL, CUT_MIDDLE, text);
        free(text);
    }
}

void draw_export_form(struct browser *browser)
{
    struct export_preview *preview = &browser->export.form.preview;
    struct box box =
        draw_box(browser->view.mark_count ? "Export the marked files" : "Export this folder", LINES, 160);
    struct export_rows rows;
    struct buffer destination = { 0 };
    struct lines footer = { .width = box.width };
    export_form_rows(browser, &rows);
    export_describe_destination(browser, &destination);
    lines_add_text(&footer, A_NORMAL, &destination);
    lines_add_text(&footer, draw_suspect_style(), &preview->notes);

    /* Each of the three parts has a rule above it. A low terminal keeps the settings. */
    int room = box.height - 3;
    int footer_height = MIN((int)footer.count, room / 2);
    int list_height =
        MIN((int)rows.count, room < 6 ? box.height - 1 : MAX(room - footer_height - LEAST_PREVIEW_LINES, 2));
    if (list_height > 0)
        draw_settings(browser, &rows, (struct box){ box.y + 1, box.x, list_height, box.width });
    if (room >= 6) {
        int footer_y = box.y + box.height - footer_height;
        draw_preview(preview, (struct box){ box.y + list_height + 2, box.x,
                                            room - list_height - footer_height, box.width });
        form_draw_rule(box, footer_y - 1, "Where to");
        lines_paint(&footer, 0, footer_y, box.x, footer_height);
    }
    lines_free(&footer);
    buffer_free(&destination);
    free(rows.items);
}
