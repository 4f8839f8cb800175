/* The viewer, which shows a file on the whole screen, and the preview beside the list. */
#ifndef SUMSIGHT_TUI_VIEWER_H
#define SUMSIGHT_TUI_VIEWER_H

#include "draw.h"
#include "keys.h"
#include "sumsight/content.h"

/* A job that has taken this long shows its progress. */
#define VIEWER_SLOW_SECONDS 0.15

struct pane {
    struct run *run;
    struct node *node;
    const char *side;             /* "copy" or "source", in a comparison; else NULL */
    struct file_content *content; /* only jobs use it, one at a time */
    struct window window;
};

struct viewer_step {
    enum content_action action;
    int64_t amount;
    char *pattern;         /* owned; may be NULL */
    bool finds_difference; /* first; then `amount` is the offset at which the run found it, or -1 */
};

struct viewer {
    struct delivery *delivery; /* held */
    struct node *row;          /* that it was opened on */
    struct pane panes[2];
    size_t pane_count;
    struct content_options options;
    struct content_control control;

    VECTOR(struct viewer_step) steps; /* while it is busy, a job has the first */
    bool is_busy, is_closed, has_windows;
    double busy_since;
    int width, height; /* of a pane, when the last job started */

    int left; /* how many columns of a table are scrolled away */
    struct buffer pattern, difference;
};

/* viewer.c */
/* Replaces any viewer that is open. The caller adds one or two panes, and then a step. */
struct viewer *viewer_new(struct browser *browser, struct node *row);
void viewer_add_pane(struct viewer *viewer, struct run *run, struct node *node, const char *side);
void viewer_add_step(struct browser *browser, struct viewer_step step);
void viewer_open(struct browser *browser, struct node *file);
void viewer_close(struct browser *browser);
void viewer_cancel(struct browser *browser);
/* Follows a change of the terminal's size. */
void viewer_update(struct browser *browser);
/* Makes the download plan for reading all of its panes, or with no viewer the file under the cursor. */
void viewer_plan_download(struct browser *browser, const char *action);
/* What the next key acts on: the viewer's row, or else the list's. May be NULL. */
struct node *viewer_current_row(const struct browser *browser);
/* Whether a row is a file that can be read, as far as is known. */
bool viewer_can_show(const struct delivery *delivery, const struct node *node);

/* viewer_evidence.c: the list at the cited line, or both sides of a comparison. */
void viewer_open_evidence(struct browser *browser);
const char *viewer_why_no_evidence(struct browser *browser);

/* viewer_keys.c */
struct key_table viewer_keys(void);
void viewer_scroll(struct browser *browser, int64_t rows);

/* viewer_draw.c */
struct box viewer_pane_box(const struct viewer *viewer, size_t index);
void viewer_draw(struct browser *browser);

/* viewer_window.c */
void viewer_draw_window(const struct window *window, struct box box, int left);
/* Where a column of a table starts; past the last one, where they end. */
int viewer_column_start(const struct window *window, size_t column);
/* The most that a table can be scrolled sideways in that width. */
int viewer_left_limit(const struct window *window, int width);
/* The scrolling that shows the marked cell, which is `left` if it shows already or there is none. */
int viewer_left_for_mark(const struct window *window, int width, int left);

/* preview.c */
void preview_toggle(struct browser *browser);
const char *preview_why_not(struct browser *browser);
/* The columns that it leaves to the list. */
int preview_list_width(const struct browser *browser);
/* Starts reading the file under the cursor, if that is needed and allowed. */
void preview_update(struct browser *browser);
/* When the job began that the preview is waiting for; 0 if there is none. */
double preview_busy_since(const struct browser *browser);
void preview_draw(const struct browser *browser);

#endif
