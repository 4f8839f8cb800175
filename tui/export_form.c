/* The rows of the export form, and its keys. */
#include "export_form.h"

#include "form.h"
#include "keys.h"

#include <curses.h>

static const struct {
    const char *label;
    unsigned option;      /* 0 if it is not one that a format may lack */
    const char *hint;     /* of a text */
    const char *off, *on; /* of a switch */
} settings_table[EXPORT_SETTING_COUNT] = {
    [EXPORT_COLUMNS] = { "Columns", MANIFEST_COLUMNS, "as in path=File Name,size=Bytes,md5=MD5" },
    [EXPORT_ALGORITHM] = { "Algorithm", 0, "as the columns say" },
    [EXPORT_DELIMITER] = { "Delimiter", MANIFEST_DELIMITER },
    [EXPORT_COUNTS] = { "Record counts", MANIFEST_COUNTS, .off = "no", .on = "yes" },
    [EXPORT_BASE64] = { "Digests", MANIFEST_BASE64, .off = "hex", .on = "base64" },
    [EXPORT_CRLF] = { "Line ends", MANIFEST_CRLF, .off = "LF", .on = "CRLF" },
    [EXPORT_PREFIX] = { "Prefix", MANIFEST_PREFIX, "a folder to put before each path" },
    [EXPORT_BAG_INFO] = { "Bag info", MANIFEST_BAG_INFO, "a field, as in Contact-Name: Data Desk" },
    [EXPORT_EXCLUDE] = { "Exclude", 0, "a name or a glob, as in *.tmp" },
    [EXPORT_SIGN] = { "Sign", MANIFEST_SIGN, .off = "no", .on = "with your gpg key" },
};

/* In the order of MANIFEST_DELIMITERS. */
static const char *const delimiter_names[] = { "comma", "semicolon", "tab", "pipe" };
static const char *const algorithm_names[] = {
    "sha256", "md5", "sha1", "sha512", "blake3", "crc32", "crc32c"
};

bool export_form_is_shown(const struct browser *browser)
{
    if (!browser->export.form.is_open)
        return false;
    struct export_format format = export_current_format(browser);
    return !export_is_report(&format);
}

/* NULL unless the setting is a switch. */
static bool *switch_of(struct export_format *format, struct export_settings *settings,
                       enum export_setting setting)
{
    switch (setting) {
    case EXPORT_COUNTS:
        return &format->has_counts;
    case EXPORT_BASE64:
        return &settings->options.base64;
    case EXPORT_CRLF:
        return &settings->options.crlf;
    case EXPORT_SIGN:
        return &settings->options.sign;
    default:
        return NULL;
    }
}

/* NULL unless the setting is a list. */
static struct strings *list_of(struct export_settings *settings, enum export_setting setting)
{
    return setting == EXPORT_BAG_INFO  ? &settings->options.bag_info
           : setting == EXPORT_EXCLUDE ? &settings->excludes
                                       : NULL;
}

static size_t delimiter_index(const struct export_settings *settings)
{
    return settings->options.delimiter ? span_index(span_of(MANIFEST_DELIMITERS), settings->options.delimiter)
                                       : 0;
}

/* One that is set stays in view, even if a typed name has changed the format to one that refuses it. */
static bool has_row(const struct export_format *format, const struct export_settings *settings,
                    enum export_setting setting)
{
    unsigned takes = manifest_format_options(manifest_format_named(format->name));
    unsigned option = settings_table[setting].option;
    if (setting == EXPORT_EXCLUDE)
        return !(takes & MANIFEST_BAG_INFO); /* a bag must list all of its payload */
    if (setting == EXPORT_COUNTS && settings->options.columns)
        return format->has_counts; /* the columns say whether there are any */
    return !option || option & (takes | manifest_options_given(&settings->options));
}

static const char *value_of(struct export_format *format, struct export_settings *settings,
                            const struct export_row *row)
{
    const bool *is_on = switch_of(format, settings, row->setting);
    const struct strings *list = list_of(settings, row->setting);
    if (is_on)
        return *is_on ? settings_table[row->setting].on : settings_table[row->setting].off;
    if (list)
        return row->item < list->count ? list->items[row->item] : NULL;
    if (row->setting == EXPORT_DELIMITER)
        return delimiter_names[delimiter_index(settings)];
    return row->setting == EXPORT_COLUMNS ? settings->options.columns : settings->options.prefix;
}

void export_form_rows(const struct browser *browser, struct export_rows *rows)
{
    struct export_format format = export_current_format(browser);
    struct export_settings settings = browser->export.settings;
    *rows = (struct export_rows){ .algorithm = method_name(format.method) };
    for (enum export_setting setting = 0; setting < EXPORT_SETTING_COUNT; setting++) {
        const struct strings *list = list_of(&settings, setting);
        size_t count = has_row(&format, &settings, setting) ? 1 + (list ? list->count : 0) : 0;
        for (size_t item = 0; item < count; item++) {
            struct export_row row = { setting, item, settings_table[setting].label,
                                      .hint = settings_table[setting].hint };
            if (setting != EXPORT_ALGORITHM)
                row.value = value_of(&format, &settings, &row);
            else if (export_uses_algorithm(&settings))
                row.value = rows->algorithm.text;
            PUSH(*rows, row);
        }
    }
}

/* A list is never changed in place, since a job may be reading it. With no text, the item is removed. */
static void replace_item(struct arena *arena, struct strings *list, size_t item, const char *text)
{
    struct strings changed = { .items = arena_alloc(arena, (list->count + 1) * sizeof *list->items) };
    for (size_t i = 0; i <= list->count; i++) {
        const char *value = i == item ? text : i < list->count ? list->items[i] : NULL;
        if (value)
            changed.items[changed.count++] = value;
    }
    *list = changed;
}

static void set_text(struct browser *browser, const char *typed)
{
    struct export *export = &browser->export;
    const char *text = *typed ? arena_text(&export->text, typed) : NULL;
    export->settings = export->form.before_edit;
    struct strings *list = list_of(&export->settings, export->form.edited_setting);
    if (list)
        replace_item(&export->text, list, export->form.edited_item, text);
    else if (export->form.edited_setting == EXPORT_COLUMNS)
        export->settings.options.columns = text;
    else
        export->settings.options.prefix = text;
    export->form.changes++;
}

static void restore_text(struct browser *browser, size_t index)
{
    (void)index;
    browser->export.settings = browser->export.form.before_edit;
    browser->export.form.changes++;
}

static void leave_text(struct browser *browser, int key)
{
    dialog_close(browser);
    export_form_key(browser, key);
}

bool export_form_is_editing(const struct browser *browser)
{
    return browser->dialog.on_answer == set_text;
}

static void edit_text(struct browser *browser, const struct export_row *row)
{
    struct export_form *form = &browser->export.form;
    form->before_edit = browser->export.settings;
    form->edited_setting = row->setting;
    form->edited_item = row->item;
    char *title = xformat("%s:", row->label);
    dialog_prompt(browser, title, row->value ? row->value : "", false, set_text);
    browser->dialog.live = true;
    browser->dialog.untouched = false;
    browser->dialog.on_refusal = restore_text;
    browser->dialog.on_arrow = leave_text;
    free(title);
}

/* To the next one that the format can hold. */
static void change_algorithm(struct export_format *format, bool back)
{
    size_t at = 0, count = COUNT(algorithm_names);
    while (at + 1 < count && strcmp(algorithm_names[at], method_name(format->method).text) != 0)
        at++;
    for (size_t tries = 0; tries < count; tries++) {
        struct export_format other = *format;
        at = form_next_choice(at, count, back);
        method_from_name(span_of(algorithm_names[at]), &other.method);
        if (export_check_manifest(&other, &(struct export_settings){ 0 }, &(struct error){ 0 })) {
            *format = other;
            return;
        }
    }
}

static void change_row(struct browser *browser, const struct export_row *row, int key)
{
    struct export *export = &browser->export;
    bool *is_on = switch_of(&export->format, &export->settings, row->setting);
    if (is_on) {
        *is_on = !*is_on;
    } else if (row->setting == EXPORT_DELIMITER) {
        size_t next =
            form_next_choice(delimiter_index(&export->settings), COUNT(delimiter_names), key == KEY_LEFT);
        export->settings.options.delimiter = (char)(next ? MANIFEST_DELIMITERS[next] : '\0');
    } else if (row->setting != EXPORT_ALGORITHM) {
        edit_text(browser, row);
    } else if (row->value) {
        change_algorithm(&export->format, key == KEY_LEFT);
    }
    export->form.changes++;
}

void export_form_key(struct browser *browser, int key)
{
    struct export_form *form = &browser->export.form;
    struct export_rows rows;
    export_form_rows(browser, &rows);
    key = form_plain_key(key);
    form_move_cursor(&form->cursor, rows.count, key == '\t' ? KEY_DOWN : key == KEY_BTAB ? KEY_UP : key);
    if (key == ESCAPE)
        form->is_open = false;
    else if (key == 'w')
        export_ask_to_write(browser);
    else if (form->cursor < rows.count && (key == ' ' || key == '\n' || key == KEY_LEFT || key == KEY_RIGHT))
        change_row(browser, &rows.items[form->cursor], key);
    free(rows.items);
}
