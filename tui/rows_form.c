/* Opening and closing the row dialogs, and their keys. */
#include "rows_form.h"

#include "command.h"
#include "form.h"
#include "keys.h"
#include "navigate.h"
#include "terminal.h"

#include <curses.h>
#include <unistd.h>

#define PAGE_ROWS 5

static void open_form(struct browser *browser, enum form_kind kind, const struct node *first,
                      const struct node *second)
{
    const struct delivery *delivery = browser->view.delivery;
    struct rows_form *form = browser->rows_form = xcalloc(1, sizeof *form);
    form->kind = kind;
    form->paths[0] = delivery_full_path(delivery, first);
    form->paths[1] = second ? delivery_full_path(delivery, second) : NULL;
    form->working_folder = getcwd(NULL, 0); /* the kernel knows it without asking a disk */
    form->on_fields = true;
    for (enum form_setting setting = 0; setting < SETTING_COUNT; setting++)
        if (rows_form_settings[setting].forms & kind)
            PUSH(form->settings, setting);
    rows_form_load(browser);
}

static void close_form(struct browser *browser)
{
    struct rows_form *form = browser->rows_form;
    rows_form_stop_job(form);
    rows_form_drop_fields(form);
    rows_results_reset(&form->results, false, NULL);
    for (size_t i = 0; i < SETTING_COUNT; i++)
        buffer_free(&form->texts[i]);
    free(form->fields.items);
    free(form->settings.items);
    free(form->text_before);
    free(form->output);
    free(form->working_folder);
    free(form->paths[0]);
    free(form->paths[1]);
    free(form);
    browser->rows_form = NULL;
}

static const char *why_not_local(const struct delivery *delivery, const struct node *node)
{
    return delivery_node_is_local(delivery, node)
               ? NULL
               : "Rows are read only from local files; copy or unpack them first.";
}

const char *rows_form_why_no_checksums(struct browser *browser)
{
    const struct node *node = view_current(&browser->view);
    return view_is_file(node) ? why_not_local(browser->view.delivery, node)
                              : "Put the cursor on a CSV file first.";
}

void rows_form_open_checksums(struct browser *browser)
{
    open_form(browser, CHECKSUM_FORM, view_current(&browser->view), NULL);
}

void rows_form_checksums_command(struct browser *browser, struct buffer *line)
{
    buffer_text(line, "sumsight rows checksum");
    command_add_place(line, browser->view.delivery, view_current(&browser->view));
}

const char *rows_form_why_no_changes(struct browser *browser)
{
    struct node *pair[2];
    if (!view_marked_pair(&browser->view, pair))
        return "Mark two CSV files with Space first.";
    const char *why_not = why_not_local(browser->view.delivery, pair[0]);
    return why_not ? why_not : why_not_local(browser->view.delivery, pair[1]);
}

void rows_form_open_changes(struct browser *browser)
{
    struct node *pair[2];
    if (view_marked_pair(&browser->view, pair))
        open_form(browser, CHANGES_FORM, pair[0], pair[1]);
}

void rows_form_changes_command(struct browser *browser, struct buffer *line)
{
    struct node *pair[2];
    if (!view_marked_pair(&browser->view, pair))
        return;
    buffer_text(line, "sumsight rows changes");
    command_add_place(line, browser->view.delivery, pair[0]);
    command_add_place(line, browser->view.delivery, pair[1]);
    buffer_text(line, " --key COLUMN");
}

static enum form_setting current_setting(const struct rows_form *form)
{
    return form->settings.items[form->setting_at];
}

static void set_text(struct browser *browser, const char *text)
{
    struct buffer *value = &browser->rows_form->texts[current_setting(browser->rows_form)];
    buffer_cut(value, 0);
    buffer_text(value, text);
    rows_form_refresh(browser);
}

static void restore_text(struct browser *browser, size_t index)
{
    (void)index;
    set_text(browser, browser->rows_form->text_before);
}

static void edit_text(struct browser *browser)
{
    struct rows_form *form = browser->rows_form;
    char *title = xformat("%s:", rows_form_settings[current_setting(form)].label);
    free(form->text_before);
    form->text_before = xstrdup(buffer_string(&form->texts[current_setting(form)]));
    dialog_prompt(browser, title, form->text_before, false, set_text);
    browser->dialog.live = true;
    browser->dialog.on_refusal = restore_text;
    free(title);
}

static void change_setting(struct browser *browser, bool back)
{
    struct rows_form *form = browser->rows_form;
    enum form_setting setting = current_setting(form);
    const char *const *choices = rows_form_settings[setting].choices;
    if (!choices) {
        edit_text(browser);
        return;
    }
    size_t count = 1;
    while (choices[count])
        count++;
    form->choices[setting] = form_next_choice(form->choices[setting], count, back);
    form->old_file_decided |= setting == SETTING_OLD_FILE;
    if (setting >= SETTING_LAST_ROW)
        rows_form_load(browser);
    else
        rows_form_refresh(browser);
}

static void tick_all(struct rows_form *form)
{
    bool untick = rows_form_ticked_count(form) == form->fields.count;
    EACH (i, form->fields)
        form->fields.items[i].tick = untick ? 0 : ++form->ticks;
}

/* False if the key means nothing here. */
static bool change_field(struct rows_form *form, struct field *field, int key)
{
    if (key == ' ' || key == '\n') {
        field->tick = field->tick ? 0 : ++form->ticks;
        field->ignored = false;
    } else if (key == KEY_LEFT || key == KEY_RIGHT) {
        field->type = form_next_choice(field->type, TYPE_COUNT, key == KEY_LEFT);
    } else if (key == 'i' && form->kind == CHANGES_FORM) {
        field->ignored = !field->ignored;
        field->tick = 0;
    } else {
        return false;
    }
    return true;
}

static void output_given(struct browser *browser, const char *typed)
{
    free(browser->rows_form->output);
    browser->rows_form->output = typed_path(browser, typed);
    rows_form_write(browser, false);
}

static void ask_for_output(struct browser *browser)
{
    const struct rows_form *form = browser->rows_form;
    if (!rows_form_ticked_count(form) || form->job) {
        dialog_message(browser, true, form->job ? "Wait for the result first." : "Tick a field first.");
        return;
    }
    struct span name = span_of(path_base(rows_form_path(form, false)));
    if (compression_of_name(name))
        name.length = span_last_index(name, '.');
    bool tabs = form->kind == CHECKSUM_FORM && form->sheet->delimiter == '\t';
    char *suggestion = xformat("%.*s-%s.%s", (int)span_last_index(name, '.'), name.at,
                               form->kind == CHECKSUM_FORM ? "checksums" : "changes", tabs ? "tsv" : "csv");
    dialog_prompt(browser, "Write to:", suggestion, true, output_given);
    free(suggestion);
}

static void copy_command(struct browser *browser)
{
    struct rows_request request;
    rows_request_from_form(&request, browser->rows_form);
    terminal_copy(request.command.data);
    rows_request_free(&request);
    dialog_message(browser, false, "Copied the command, if this terminal allows it.");
}

static void move_cursor(struct rows_form *form, int key)
{
    if (form->on_fields)
        form_move_cursor(&form->field_at, form->fields.count, key);
    else
        form_move_cursor(&form->setting_at, form->settings.count, key);
}

void rows_form_key(struct browser *browser, int key)
{
    struct rows_form *form = browser->rows_form;
    key = form_plain_key(key);
    if (form->writing) {
        if (key == ESCAPE)
            rows_form_stop_job(form);
    } else if (key == ESCAPE) {
        close_form(browser);
    } else if (key == '\t' || key == KEY_BTAB) {
        form->on_fields = !form->on_fields;
    } else if (key == KEY_DOWN || key == KEY_UP || key == KEY_HOME || key == KEY_END) {
        move_cursor(form, key);
    } else if (key == KEY_NPAGE || key == KEY_PPAGE) {
        form->scroll =
            key == KEY_NPAGE ? form->scroll + PAGE_ROWS : form->scroll - MIN(form->scroll, PAGE_ROWS);
    } else if (key == 'w') {
        ask_for_output(browser);
    } else if (key == 'y') {
        copy_command(browser);
    } else if (key == 'a' && form->kind == CHECKSUM_FORM) {
        tick_all(form);
        rows_form_refresh(browser);
    } else if (!form->on_fields) {
        if (key == ' ' || key == '\n' || key == KEY_LEFT || key == KEY_RIGHT)
            change_setting(browser, key == KEY_LEFT);
    } else if (form->fields.count && change_field(form, &form->fields.items[form->field_at], key)) {
        rows_form_refresh(browser);
    }
}
