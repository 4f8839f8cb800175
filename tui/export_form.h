/* The form of a manifest's export: its settings, its first lines, and where it goes. It lies behind the
 * prompt for the file's name, for as long as that name means a manifest. */
#ifndef SUMSIGHT_TUI_EXPORT_FORM_H
#define SUMSIGHT_TUI_EXPORT_FORM_H

#include "export.h"

enum export_setting {
    EXPORT_COLUMNS,
    EXPORT_ALGORITHM,
    EXPORT_DELIMITER,
    EXPORT_COUNTS,
    EXPORT_BASE64,
    EXPORT_CRLF,
    EXPORT_PREFIX,
    EXPORT_BAG_INFO,
    EXPORT_EXCLUDE,
    EXPORT_SIGN,
    EXPORT_SETTING_COUNT
};

/* A setting that is a list has a row for each item, and one more to add to it. */
struct export_row {
    enum export_setting setting;
    size_t item;
    const char *label;
    const char *value; /* NULL if it is not set; it lives as long as the list */
    const char *hint;  /* shown in its place */
};

struct export_rows {
    struct export_row *items;
    size_t count, capacity;
    struct label algorithm;
};

/* export_form.c */
bool export_form_is_shown(const struct browser *browser);
/* The caller frees the items. */
void export_form_rows(const struct browser *browser, struct export_rows *rows);
void export_form_key(struct browser *browser, int key);
/* Whether the prompt on top of it edits one of its rows. */
bool export_form_is_editing(const struct browser *browser);

/* export_dialog.c */
/* The format and the path that the form stands for, with what is being typed. The caller frees the path,
 * which is the folder if the format writes into that. */
struct export_format export_current_format(const struct browser *browser);
char *export_current_path(const struct browser *browser) NEVER_NULL;
void export_describe_destination(const struct browser *browser, struct buffer *out);
/* The form's key to write: it asks for the name, or whether to write into the folder. */
void export_ask_to_write(struct browser *browser);

/* export_preview.c. For the main loop. */
void export_preview_update(struct browser *browser);

#endif
