/* H: the past checks of the row under the cursor, or else of the folder on screen. */
#include "command.h"
#include "draw.h"
#include "history.h"

#define CHECKS_SHOWN 200

struct list_job {
    struct job base;
    uint64_t dialog_serial;
    char *places[2]; /* the row's, which may be NULL, and the folder's */
    char *location;  /* of the one that is listed */
    struct history_entries entries;
    bool is_read;
    struct error error;
};

static void list_checks(void *data)
{
    struct list_job *job = data;
    job->is_read = true;
    for (size_t i = 0; i < COUNT(job->places) && job->is_read && !job->entries.count; i++) {
        if (!job->places[i])
            continue;
        free(job->location);
        job->location = history_location(job->base.delivery, job->places[i]);
        job->is_read =
            history_list(job->location, CHECKS_SHOWN + 1, HISTORY_BUSY_MS, &job->entries, &job->error);
    }
}

static void add_entry(struct browser *browser, const char *location, const struct history_entry *entry)
{
    char *name = place_below(location, entry->place);
    if (!name) {
        char *above = place_name(entry->place);
        name = xformat("in a check of %s", *above ? above : entry->place);
        free(above);
    }
    struct buffer text = { 0 };
    history_describe(entry, &text);
    dialog_add(browser,
               xformat("%s  %s%s%s", label_time(entry->finished_at).text, history_word(entry),
                       *name ? "  " : "", name),
               buffer_string(&text));
    free(name);
}

static void show_checks(struct browser *browser, const struct list_job *job)
{
    char *name = place_name(job->location),
         *title = xformat("Past checks of %s", *name ? name : job->location);
    dialog_open(browser, HISTORY, title);
    if (!job->is_read)
        dialog_add(browser, xstrdup("The history cannot be read."), xstrdup(job->error.text));
    else if (!job->entries.count)
        dialog_add(browser, xstrdup("No check of this folder, or of a place below it, is recorded."), NULL);
    for (size_t i = 0; job->is_read && i < MIN(job->entries.count, CHECKS_SHOWN); i++)
        add_entry(browser, job->location, &job->entries.items[i]);
    if (job->entries.count > CHECKS_SHOWN)
        dialog_add(browser, xstrdup("There are older ones; sumsight history lists them all."), NULL);
    free(title);
    free(name);
}

static void checks_listed(struct browser *browser, void *data)
{
    struct list_job *job = data;
    if (browser->dialog.serial == job->dialog_serial)
        show_checks(browser, job);
    history_entries_free(&job->entries);
    free(job->places[0]);
    free(job->places[1]);
    free(job->location);
}

void history_dialog_open(struct browser *browser)
{
    const struct view *view = &browser->view;
    dialog_open(browser, HISTORY, "Past checks");
    dialog_add(browser, xstrdup("Reading the history..."), NULL);
    struct list_job *job = job_new(sizeof *job, view->delivery, list_checks, checks_listed);
    job->dialog_serial = browser->dialog.serial;
    job->places[0] = view_current(view) ? delivery_full_path(view->delivery, view_current(view)) : NULL;
    job->places[1] = delivery_full_path(view->delivery, view_top(view));
    job_start(browser, job);
}

const char *history_dialog_why_not(struct browser *browser)
{
    if (history_is_on(browser))
        return NULL;
    return browser->start.no_history ? "The history is turned off by --no-history."
                                     : "The history is turned off by " NO_HISTORY_VARIABLE ".";
}

void history_dialog_command(struct browser *browser, struct buffer *line)
{
    const struct view *view = &browser->view;
    const struct node *row = view_current(view);
    buffer_text(line, "sumsight history");
    command_add_place(line, view->delivery,
                      row && history_recollection_of(browser, row).stored ? row : view_top(view));
}

void history_dialog_describe(const struct dialog *dialog, struct lines *lines)
{
    EACH (i, dialog->items) {
        if (i)
            lines_add(lines, A_NORMAL, " ");
        lines_add(lines, A_BOLD, dialog->items.items[i]);
        if (dialog->values.items[i])
            lines_add(lines, A_NORMAL, dialog->values.items[i]);
    }
}
