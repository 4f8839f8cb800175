/* Drawing the row dialogs. */
#include "form.h"
#include "rows_form.h"

#define SETTING_LABEL_WIDTH 15
#define TYPE_WIDTH 10
#define LIST_ROWS 8
#define COMMAND_LINES 4

static char *setting_text(const struct rows_form *form, enum form_setting setting)
{
    if (setting == SETTING_OLD_FILE)
        return xstrdup(path_base(rows_form_path(form, true)));
    if (rows_form_settings[setting].choices)
        return xstrdup(rows_form_settings[setting].choices[form->choices[setting]]);
    if (form->texts[setting].length)
        return xformat("\"%s\"", form->texts[setting].data);
    return xstrdup(setting == SETTING_RESULT_FIELD ? "checksum" : "");
}

static void draw_settings(const struct rows_form *form, struct box list)
{
    form_draw_heading(list, "Settings", form->setting_at, form->settings.count);
    size_t i = form_first_shown(form->setting_at, form->settings.count, list.height);
    for (int y = list.y; y < list.y + list.height && i < form->settings.count; y++, i++) {
        attr_t style = form_start_row(list, y, !form->on_fields && i == form->setting_at);
        char *text = setting_text(form, form->settings.items[i]);
        paint(y, list.x + 2, list.width - 2, style, CUT_END,
              rows_form_settings[form->settings.items[i]].label);
        paint(y, list.x + SETTING_LABEL_WIDTH, list.width - SETTING_LABEL_WIDTH, style | A_BOLD, CUT_MIDDLE,
              text);
        free(text);
    }
}

/* Fields that are not hashed in the order of the file show their place in the order. */
static struct label tick_mark(const struct rows_form *form, const struct field *field, bool numbered)
{
    struct label mark = { "[ ]" };
    size_t place = 1;
    for (size_t i = 0; numbered && i < form->fields.count; i++)
        place += form->fields.items[i].tick && form->fields.items[i].tick < field->tick;
    if (field->tick)
        snprintf(mark.text, sizeof mark.text, numbered ? "[%zu]" : "[x]", place);
    return mark;
}

static void draw_fields(const struct rows_form *form, struct box list)
{
    bool all = rows_form_takes_all(form), numbered = form->kind == CHECKSUM_FORM && !all;
    form_draw_heading(list,
                      form->kind == CHANGES_FORM ? "Key"
                      : all                      ? "Fields: all"
                                                 : "Fields",
                      form->field_at, form->fields.count);
    size_t i = form_first_shown(form->field_at, form->fields.count, list.height);
    for (int y = list.y; y < list.y + list.height && i < form->fields.count; y++, i++) {
        const struct field *field = &form->fields.items[i];
        attr_t style = form_start_row(list, y, form->on_fields && i == form->field_at);
        int type_width = list.width >= 2 * TYPE_WIDTH ? TYPE_WIDTH : 0;
        paint_format(y, list.x + 2, list.width - 3 - type_width, style, "%s %s",
                     tick_mark(form, field, numbered).text, field->name);
        paint(y, list.x + list.width - type_width, type_width, style, CUT_END,
              field->ignored ? "ignored" : value_type_name(field->type));
    }
}

static void draw_results(struct rows_form *form, struct box pane)
{
    const struct rows_results *results = &form->results;
    form_draw_rule(pane, pane.y - 1, results->failed ? "Problem" : results->heading);
    if (results->failed) {
        struct lines lines = { .width = pane.width };
        lines_add(&lines, paint_status_style(STATUS_ERROR), results->heading);
        form->scroll = MIN(form->scroll, lines.count - MIN(lines.count, (size_t)pane.height));
        lines_paint(&lines, form->scroll, pane.y, pane.x, pane.height);
        lines_free(&lines);
        return;
    }
    form->scroll = MIN(form->scroll, results->count - MIN(results->count, (size_t)pane.height));
    size_t end = MIN(form->scroll + (size_t)pane.height, results->count);
    int indent = 0;
    for (size_t i = form->scroll; i < end; i++)
        indent =
            MIN(MAX(indent, paint_text_width(results->items[i].label)), MAX(pane.width - 12, pane.width / 2));
    for (size_t i = form->scroll; i < end; i++) {
        int y = pane.y + (int)(i - form->scroll);
        paint(y, pane.x, indent, A_BOLD, CUT_END, results->items[i].label);
        paint(y, pane.x + indent + 2, pane.width - indent - 2, A_NORMAL, CUT_END, results->items[i].text);
    }
}

static struct box draw_frame(const struct rows_form *form)
{
    const char *name = path_base(rows_form_path(form, false));
    char *title = form->kind == CHECKSUM_FORM
                      ? xformat("Checksum the rows of %s", name)
                      : xformat("Changes from %s to %s", path_base(rows_form_path(form, true)), name);
    struct box box = draw_box(title, LINES, 160);
    free(title);
    return box;
}

void draw_rows_form(struct rows_form *form)
{
    struct box box = draw_frame(form);
    struct rows_request request;
    struct lines command = { .width = box.width };
    rows_request_from_form(&request, form);
    lines_add(&command, A_NORMAL, request.command.data);
    rows_request_free(&request);

    /* Each of the three parts has a rule above it. A low terminal keeps the lists. */
    int room = box.height - 3, command_height = MIN((int)command.count, MIN(COMMAND_LINES, room / 3));
    int wanted = (int)MAX(form->settings.count, form->fields.count);
    int list_height = room < 3 ? box.height - 1 : MIN(wanted, MAX(MIN(LIST_ROWS, room / 2), room / 3));
    int left = MIN(box.width * 4 / 9, 40), results_y = box.y + list_height + 2;
    if (list_height > 0) {
        draw_settings(form, (struct box){ box.y + 1, box.x, list_height, left });
        draw_fields(form, (struct box){ box.y + 1, box.x + left + 2, list_height, box.width - left - 2 });
    }
    if (room >= 3) {
        int command_y = box.y + box.height - command_height;
        draw_results(form, (struct box){ results_y, box.x, command_y - 1 - results_y, box.width });
        form_draw_rule(box, command_y - 1,
                       command.count > (size_t)command_height ? "The command's start; y copies it whole"
                                                              : "The same as a command; y copies it");
        lines_paint(&command, 0, command_y, box.x, command_height);
    }
    lines_free(&command);
}

const char *rows_form_hint(const struct rows_form *form)
{
    if (form->writing)
        return "Writing... Esc stops, and leaves no file";
    if (!form->on_fields)
        return "Enter Left Right change  Tab fields  PgDn more rows  w write  Esc close";
    return form->kind == CHECKSUM_FORM
               ? "Space tick  a all or none  Left Right type  Tab settings  w write  Esc close"
               : "Space key  i ignore  Left Right type  Tab settings  PgDn  w write  Esc close";
}
