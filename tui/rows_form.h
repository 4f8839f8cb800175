/* The two row dialogs, which are one form: settings on the left, fields on the right, results below, and the
 * command that does the same. Prompts and questions open on top of it. */
#ifndef SUMSIGHT_TUI_ROWS_FORM_H
#define SUMSIGHT_TUI_ROWS_FORM_H

#include "browser.h"
#include "sumsight/rows.h"

#define ROWS_KEPT 1000

enum form_kind { CHECKSUM_FORM = 1, CHANGES_FORM = 2, EITHER_FORM = 3 };

enum form_setting {
    SETTING_TYPE,
    SETTING_RESULT_TYPE,
    SETTING_PREFIX,
    SETTING_SEPARATOR,
    SETTING_SUFFIX,
    SETTING_LIKE,
    SETTING_RESULT_FIELD,
    SETTING_OLD_FILE,
    SETTING_MAX_DELETED,
    SETTING_LINE_END,
    SETTING_TRIM,
    SETTING_DATE_ORDER,
    SETTING_LAST_ROW, /* from here on, a change means that the file is opened anew */
    SETTING_QUOTES,
    SETTING_HEADER_LINE,
    SETTING_DELIMITER,
    SETTING_ENCODING,
    SETTING_COUNT
};

struct setting_row {
    const char *label, *option;
    enum form_kind forms;
    const char *const *choices; /* the default first and NULL last; NULL for typed text */
};

extern const struct setting_row rows_form_settings[SETTING_COUNT];

struct field {
    char *name;
    size_t tick; /* 0, or when it was ticked, which gives the order */
    enum value_type type;
    bool ignored;
};

struct rows_result {
    char *label, *text;
};

struct rows_results {
    struct rows_result *items;
    size_t count, capacity;
    char *heading;
    bool failed; /* the heading says why */
};

struct rows_form {
    enum form_kind kind;
    char *paths[2];       /* the second is NULL in the checksum form */
    char *working_folder; /* the working folder, or NULL; the command's paths start there */
    struct sheet *sheet;  /* the header and first rows of the file, or of one of the two; may be NULL */
    struct span first_rows;

    VECTOR(enum form_setting) settings;
    size_t choices[SETTING_COUNT];
    struct buffer texts[SETTING_COUNT];
    char *text_before; /* to put back if the prompt is cancelled */
    VECTOR(struct field) fields;
    size_t ticks;
    char *output; /* once a name was given */

    bool on_fields, old_file_decided;
    size_t setting_at, field_at, scroll;
    struct rows_results results;
    struct rows_job *job; /* the one whose answer is wanted */
    bool writing;
};

/* The form as the engine takes it, and as a command. It owns all of its text, so a job can keep it. */
struct rows_request {
    const char *path, *output;
    struct row_options rows;
    struct checksum_options checksum;
    struct change_options change;
    struct buffer command;
    struct arena arena;
};

/* rows_form.c */
void rows_form_open_checksums(struct browser *browser);
const char *rows_form_why_no_checksums(struct browser *browser);
void rows_form_checksums_command(struct browser *browser, struct buffer *line);
void rows_form_open_changes(struct browser *browser);
const char *rows_form_why_no_changes(struct browser *browser);
void rows_form_changes_command(struct browser *browser, struct buffer *line);
void rows_form_key(struct browser *browser, int key);

/* rows_request.c */
void rows_request_from_form(struct rows_request *request, const struct rows_form *form);
void rows_request_free(struct rows_request *request);
size_t rows_form_ticked_count(const struct rows_form *form);
/* Whether the command needs no --fields. */
bool rows_form_takes_all(const struct rows_form *form);
const char *rows_form_path(const struct rows_form *form, bool old);

/* rows_jobs.c. Each of the first three stops the job before it. */
void rows_form_load(struct browser *browser);
void rows_form_refresh(struct browser *browser);
void rows_form_write(struct browser *browser, bool replace);
void rows_form_stop_job(struct rows_form *form);
void rows_form_drop_fields(struct rows_form *form);

/* rows_results.c */
/* Empties them, and takes the heading. */
void rows_results_reset(struct rows_results *results, bool failed, char *heading);
void rows_results_preview(struct rows_results *results, const struct rows_form *form,
                          const struct rows_request *request);
/* Any thread. */
void rows_results_compare(struct rows_results *results, const struct rows_request *request);

#endif
