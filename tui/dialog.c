/* Prompts, questions and menus: their state and their keys. */
#include "keys.h"

#include <curses.h>

#define INPUT_LIMIT (16 * KIB)

void dialog_message(struct browser *browser, bool bad, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buffer_cut(&browser->message, 0);
    buffer_vformat(&browser->message, format, args);
    va_end(args);
    browser->message_is_bad = bad;
    browser->dirty = true;
}

static void dialog_free(struct dialog *dialog)
{
    EACH (i, dialog->items) {
        free(dialog->items.items[i]);
        free(dialog->values.items[i]);
    }
    free(dialog->items.items);
    free(dialog->values.items);
    free(dialog->title);
    buffer_free(&dialog->input);
}

/* Hands the dialog over, since its callback may open the next one. */
static struct dialog dismiss(struct browser *browser)
{
    struct dialog dialog = browser->dialog;
    browser->dialog = (struct dialog){ .serial = dialog.serial + 1 };
    browser->dirty = true;
    return dialog;
}

void dialog_close(struct browser *browser)
{
    struct dialog dialog = dismiss(browser);
    dialog_free(&dialog);
}

void dialog_open(struct browser *browser, enum dialog_kind kind, const char *title)
{
    dialog_close(browser);
    buffer_text(&browser->dialog.input, "");
    browser->dialog.kind = kind;
    browser->dialog.title = xstrdup(title);
}

void dialog_prompt(struct browser *browser, const char *title, const char *suggestion, bool completes,
                   answer_fn *on_answer)
{
    struct dialog *dialog = &browser->dialog;
    dialog_open(browser, PROMPT, title);
    buffer_text(&dialog->input, suggestion);
    dialog->caret = dialog->input.length;
    dialog->untouched = true;
    dialog->completes = completes;
    dialog->on_answer = on_answer;
}

void dialog_question(struct browser *browser, const char *question, choice_fn *on_yes, choice_fn *on_no)
{
    dialog_open(browser, QUESTION, question);
    browser->dialog.on_choice = on_yes;
    browser->dialog.on_refusal = on_no;
}

/* The browser suggests names inside a delivery, where a link may have been planted, so its target is shown.
 */
void dialog_ask_to_replace(struct browser *browser, const char *path, const char *target, choice_fn *on_yes)
{
    char *question = strcmp(path, target) != 0
                         ? xformat("%s is a link to %s. Write there?", path_base(path), target)
                         : xformat("%s exists. Replace it?", path_base(path));
    dialog_question(browser, question, on_yes, NULL);
    free(question);
}

void dialog_menu(struct browser *browser, const char *title, choice_fn *on_choice)
{
    dialog_open(browser, MENU, title);
    browser->dialog.on_choice = on_choice;
}

void dialog_add(struct browser *browser, char *item, char *value)
{
    PUSH(browser->dialog.items, item);
    PUSH(browser->dialog.values, value);
}

static void finish(struct browser *browser, bool accepted)
{
    struct dialog dialog = dismiss(browser);
    if (!accepted && dialog.on_refusal)
        dialog.on_refusal(browser, 0);
    else if (dialog.live)
        dialog.on_answer(browser, accepted ? dialog.input.data : "");
    else if (accepted && dialog.kind == PROMPT && (dialog.input.length || dialog.may_be_empty))
        dialog.on_answer(browser, dialog.input.data);
    else if (accepted && dialog.on_choice)
        dialog.on_choice(browser, dialog.selected);
    else if (accepted && dialog.kind == MENU && dialog.selected < dialog.values.count)
        dialog.on_answer(browser, dialog.values.items[dialog.selected]);
    dialog_free(&dialog);
}

static void splice(struct browser *browser, size_t from, size_t to, const char *text)
{
    struct dialog *dialog = &browser->dialog;
    struct buffer edited = { 0 };
    buffer_add(&edited, dialog->input.data, from);
    buffer_text(&edited, text);
    dialog->caret = edited.length;
    buffer_text(&edited, dialog->input.data + to);
    buffer_free(&dialog->input);
    dialog->input = edited;
    dialog->untouched = false;
    if (dialog->live)
        dialog->on_answer(browser, edited.data);
}

void dialog_insert(struct browser *browser, const char *text)
{
    const struct dialog *dialog = &browser->dialog;
    struct span line = span_of(text);
    while (span_ends_nocase(line, "\n") || span_ends_nocase(line, "\r"))
        line.length--;
    char *trimmed = xformat("%.*s", (int)MIN(line.length, INPUT_LIMIT), line.at);
    if (dialog->input.length < INPUT_LIMIT)
        splice(browser, dialog->untouched ? 0 : dialog->caret, dialog->caret, trimmed);
    free(trimmed);
}

static size_t step(const struct dialog *dialog, int direction)
{
    size_t at = dialog->caret;
    while (direction < 0 ? at > 0 : at < dialog->input.length) {
        at += (size_t)direction;
        if ((dialog->input.data[at] & 0xc0) != 0x80)
            break;
    }
    return at;
}

static size_t word_start(const struct dialog *dialog)
{
    size_t at = step(dialog, -1);
    while (at && !strchr("/ ", dialog->input.data[at - 1]))
        at--;
    return at;
}

void dialog_edit(struct browser *browser, int key)
{
    struct dialog *dialog = &browser->dialog;
    if (key >= ' ' && key <= UINT8_MAX) {
        dialog_insert(browser, (char[]){ (char)key, '\0' });
        return;
    }
    dialog->untouched = false;
    if (key == KEY_BACKSPACE)
        splice(browser, step(dialog, -1), dialog->caret, "");
    else if (key == KEY_DC)
        splice(browser, dialog->caret, step(dialog, 1), "");
    else if (key == CONTROL('u') || key == CONTROL('w'))
        splice(browser, key == CONTROL('u') ? 0 : word_start(dialog), dialog->caret, "");
    else if (key == KEY_LEFT || key == KEY_RIGHT)
        dialog->caret = step(dialog, key == KEY_LEFT ? -1 : 1);
    else if (key == KEY_HOME || key == CONTROL('a'))
        dialog->caret = 0;
    else if (key == KEY_END || key == CONTROL('e'))
        dialog->caret = dialog->input.length;
    else if (key == '\t' && dialog->completes)
        complete_path(browser);
    else if (key == '\t' && dialog->on_tab)
        dialog->on_tab(browser, 0);
    else if ((key == KEY_DOWN || key == KEY_UP) && dialog->on_arrow)
        dialog->on_arrow(browser, key);
    else if ((key == KEY_DOWN || key == KEY_UP) && dialog->live && !browser->rows_form)
        view_move(&browser->view, key == KEY_DOWN ? 1 : -1);
}

static int movement_of(int key)
{
    switch (key) {
    case 'j':
    case KEY_DOWN:
    case '\t':
        return 1;
    case 'k':
    case KEY_UP:
        return -1;
    case ' ':
    case KEY_NPAGE:
        return 10;
    case KEY_PPAGE:
        return -10;
    default:
        return 0;
    }
}

void dialog_key(struct browser *browser, int key)
{
    struct dialog *dialog = &browser->dialog;
    int movement = movement_of(key);
    if (dialog->kind == HELP) {
        help_key(browser, key);
    } else if (dialog->kind == QUESTION || (dialog->kind == CHANGES && dialog->on_choice && !movement)) {
        /* Enter is "no": it is the key most likely to be pressed once too often. */
        if (key > 0 && key <= UINT8_MAX && strchr("yYnNq\n\033", key))
            finish(browser, key == 'y' || key == 'Y');
    } else if (dialog->kind == COPY_OUTCOME && !movement) {
        finish(browser, key == 'x');
    } else if (key == ESCAPE || key == '\n') {
        finish(browser, key == '\n' && dialog->kind != CHANGES);
    } else if (dialog->kind == PROMPT) {
        dialog_edit(browser, key);
    } else if (movement && dialog->kind == MENU) {
        dialog->selected =
            (size_t)MAX(MIN((int64_t)dialog->selected + movement, (int64_t)dialog->items.count - 1), 0);
    } else if (movement) {
        dialog->scroll = (size_t)MAX((int64_t)dialog->scroll + movement, 0);
    } else if (dialog->kind != MENU || key == 'q') {
        finish(browser, false);
    }
}
