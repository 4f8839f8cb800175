/* Copying and mending, through sumsight/copier.h. One copy runs at a time. For the main thread. */
#ifndef SUMSIGHT_TUI_COPY_H
#define SUMSIGHT_TUI_COPY_H

#include "draw.h"
#include "sumsight/copier.h"

struct copy_outcome {
    struct summary summary; /* empty if there is a refusal */
    char *refusal;          /* why nothing was copied; or NULL */
    struct buffer problems; /* a line for each, which is safe for a terminal */
};

struct copy {
    struct delivery *delivery;     /* whose options it uses; held until the next copy starts */
    struct copier_options options; /* its own strings are in `text` */
    struct nodes chosen;           /* the delivery's rows that it is about; none for a mend */
    char *source_path;             /* of options.source in the delivery; NULL for a mend */
    struct buffer explanation;     /* for the prompt or the question */
    struct arena text;
    bool is_mend;

    enum { COPY_DRAFT, COPY_RUNNING, COPY_COLLECTING, COPY_ENDED } stage;
    struct copier *copier; /* with COPY_RUNNING */
    struct progress progress;
    int64_t started_at;
    double reading_since, advanced_at;
    uint64_t started_at_input; /* if no key follows that input, the result opens by itself */
    bool is_stopping, quits_after;

    /* With COPY_ENDED. */
    struct copy_outcome outcome;
    enum status archive_status;
    bool is_concluded, was_shown;
    struct lines lines; /* of the result, as last wrapped */
};

/* copy_run.c */
/* Makes browser->copies.draft, with the delivery's options. */
struct copy *copy_draft(struct browser *browser, struct delivery *delivery) NEVER_NULL;
/* The path from `top` (NULL for the root) down to the node, which lives as long as the copy. */
const char *copy_keep_path(struct copy *copy, const struct node *node, const struct node *top);
/* These two suit a dialog's answers. */
void copy_drop_draft(struct browser *browser, size_t index);
void copy_start_draft(struct browser *browser, size_t index);
/* Starts the latest copy again, to replace the files that differ. */
void copy_start_repair(struct browser *browser, size_t index);
/* NULL before the first. */
struct copy *copy_latest(const struct browser *browser);
bool copy_is_under_way(const struct browser *browser);
/* Why no other can start; or NULL. */
const char *copy_why_busy(const struct browser *browser);
/* "copy" or "mend". */
const char *copy_noun(const struct copy *copy);
void copy_update(struct browser *browser);
/* Without waiting. Does nothing unless one is running. */
void copy_stop(struct browser *browser, size_t index);
void copy_stop_or_show(struct browser *browser);
const char *copy_why_none(struct browser *browser);
/* Quits, or asks first if a copy is under way. */
void copy_ask_and_quit(struct browser *browser);

/* copy_prompt.c */
void copy_prompt(struct browser *browser);
const char *copy_why_not(struct browser *browser);
void copy_command_line(struct browser *browser, struct buffer *line);
/* Adds the options of the run on screen that the copy command takes. */
void copy_add_command_options(struct browser *browser, struct buffer *line);

/* mend.c */
void mend_ask(struct browser *browser);
const char *mend_why_not(struct browser *browser);
void mend_command_line(struct browser *browser, struct buffer *line);

/* copy_outcome.c */
/* Has a job take the result from a copier that has finished, and another close it. */
void copy_collect(struct browser *browser, struct copy *copy);
void copy_outcome_free(struct copy_outcome *outcome);
enum exit_code copy_exit_code(const struct copy *copy);
/* The closing line. It is not escaped. */
void copy_conclusion(const struct copy *copy, struct buffer *out);
/* Whether a copy has judged all of a delivery that has not read all of its files itself. */
bool copy_stands_in_for(const struct delivery *delivery);
/* Prints the result of each copy that no later one has made good, and gives the worst exit status. */
enum exit_code copy_print_results(const struct browser *browser);

/* copy_dialog.c */
void copy_show_result(struct browser *browser);
void copy_draw_result(struct browser *browser);
/* Whether a copy is under way, has not been looked at, or has failed. */
bool copy_has_status_line(const struct browser *browser);
void copy_draw_status_line(const struct browser *browser, int y);

#endif
