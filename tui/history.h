/* The history of checks in the browser: recording results, and showing those of earlier checks. What is
 * remembered is only ever drawn; it never reaches a run, a total or an exit status. */
#ifndef SUMSIGHT_TUI_HISTORY_H
#define SUMSIGHT_TUI_HISTORY_H

#include "browser.h"
#include "sumsight/history.h"

/* Jobs can afford to wait for another process. */
#define HISTORY_BUSY_MS 2000

struct lines;

/* history_record.c */
bool history_is_on(const struct browser *browser);
/* For the main loop: records the results that have changed, once their runs are idle. */
void history_record_changes(struct browser *browser);
/* Records the delivery's summary as it is, or updates its record. If a decision cannot be recorded, a message
 * says so. */
void history_record_delivery(struct browser *browser, struct delivery *delivery);

/* history_recall.c */

/* What is remembered of a row. */
struct recollection {
    const struct remembered *stored;
    enum { FILES_NOT_COMPARED, FILES_CANNOT_BE_COMPARED, FILES_SAME, FILES_CHANGED } files;
};

/* For the main loop: looks up the folder on screen, and compares the files of its rows with what was checked.
 */
void history_recall_rows(struct browser *browser, struct node *const *rows, size_t count);
/* After the history has changed. */
void history_recall_again(struct browser *browser);
/* `stored` is NULL if nothing is remembered. It is valid until the next job is collected. */
struct recollection history_recollection_of(const struct browser *browser, const struct node *node);
/* False once the row has a live result. A failure also stays while a part of the folder shows no problem. */
bool history_fills_row(const struct browser *browser, const struct node *node);
/* For jobs. The location of a place in the delivery, which may lead through a link. The caller frees it. */
char *history_location(const struct delivery *delivery, const char *place);

/* history_draw.c */

/* Where a row's type and verdict are. */
struct history_columns {
    int y, type_x, verdict_x, end;
    bool is_current;
};

/* False, with nothing drawn, unless the row is to show a remembered result in place of its type and verdict.
 */
bool history_draw_row(const struct browser *browser, const struct node *node, struct history_columns at);
void history_describe_row(const struct browser *browser, const struct node *node, struct lines *lines);

/* history_dialog.c */
void history_dialog_open(struct browser *browser);
const char *history_dialog_why_not(struct browser *browser);
void history_dialog_command(struct browser *browser, struct buffer *line);
void history_dialog_describe(const struct dialog *dialog, struct lines *lines);

#endif
