/* Starting, following and stopping a copy, and verifying again the folders that it wrote to. */
#include "copy.h"

#include "export_form.h"
#include "navigate.h"

#include <time.h>

struct copy *copy_draft(struct browser *browser, struct delivery *delivery)
{
    copy_drop_draft(browser, 0);
    struct copy *copy = browser->copies.draft = xcalloc(1, sizeof *copy);
    copy->delivery = delivery;
    delivery->references++;
    copy->options = (struct copier_options){ .run = delivery->options, .lists = delivery->lists };
    /* The browser's own is a few seconds, which a slow destination may well take. */
    copy->options.run.timeout_seconds = browser->start.options.timeout_seconds;
    return copy;
}

const char *copy_keep_path(struct copy *copy, const struct node *node, const struct node *top)
{
    struct buffer path = { 0 };
    node_path(&path, node, top);
    const char *kept = arena_text(&copy->text, buffer_string(&path));
    buffer_free(&path);
    return kept;
}

void copy_drop_draft(struct browser *browser, size_t index)
{
    (void)index;
    struct copy *copy = browser->copies.draft;
    if (!copy)
        return;
    browser->copies.draft = NULL;
    delivery_release(browser, copy->delivery);
    free(copy->options.paths.items);
    free(copy->options.destinations.items);
    free(copy->chosen.items);
    free(copy->source_path);
    buffer_free(&copy->explanation);
    arena_free(&copy->text);
    free(copy);
}

static void start(struct browser *browser, struct copy *copy)
{
    copy->stage = COPY_RUNNING;
    copy->progress = (struct progress){ 0 };
    copy->started_at = time(NULL);
    copy->started_at_input = browser->input_count;
    copy->reading_since = 0;
    copy->advanced_at = clock_seconds();
    copy->is_stopping = copy->is_concluded = copy->was_shown = false;
    copy->copier = copier_start(&copy->options);
}

/* What only the latest copy needs. */
static void drop_details(struct browser *browser, struct copy *copy)
{
    delivery_release(browser, copy->delivery);
    copy->delivery = NULL;
    buffer_free(&copy->outcome.problems);
    lines_free(&copy->lines);
    copy->lines = (struct lines){ 0 };
}

void copy_start_draft(struct browser *browser, size_t index)
{
    (void)index;
    if (copy_latest(browser))
        drop_details(browser, copy_latest(browser));
    PUSH(browser->copies.started, browser->copies.draft);
    browser->copies.draft = NULL;
    view_clear_marks(&browser->view);
    start(browser, copy_latest(browser));
}

void copy_start_repair(struct browser *browser, size_t index)
{
    (void)index;
    struct copy *copy = copy_latest(browser);
    copy_outcome_free(&copy->outcome);
    copy->options.repair = true;
    start(browser, copy);
}

struct copy *copy_latest(const struct browser *browser)
{
    size_t count = browser->copies.started.count;
    return count ? browser->copies.started.items[count - 1] : NULL;
}

bool copy_is_under_way(const struct browser *browser)
{
    return copy_latest(browser) && copy_latest(browser)->stage != COPY_ENDED;
}

const char *copy_why_busy(const struct browser *browser)
{
    return copy_is_under_way(browser) ? "One copy runs at a time; J stops the one that is under way." : NULL;
}

const char *copy_noun(const struct copy *copy)
{
    return copy->is_mend ? "mend" : "copy";
}

static void follow(struct browser *browser, struct copy *copy)
{
    struct progress before = copy->progress;
    double now = clock_seconds();
    copy->progress = copier_progress(copy->copier);
    if (copy->progress.generation != before.generation || copy->progress.bytes_read != before.bytes_read)
        copy->advanced_at = now;
    if (!copy->reading_since && copy->progress.phase == PHASE_READING)
        copy->reading_since = now;
    browser->dirty = true;
    if (copier_wait(copy->copier, 0))
        copy_collect(browser, copy);
}

static bool was_written_to(const struct copy *copy, const struct delivery *delivery)
{
    if (delivery->saved || !delivery->started || !delivery_is_local(delivery))
        return false;
    EACH (i, copy->outcome.summary.destinations) {
        const struct destination_totals *to = &copy->outcome.summary.destinations.items[i];
        if (!to->refusal && (path_below(delivery->root, to->place) || path_below(to->place, delivery->root)))
            return true;
    }
    return false;
}

static void restart_run(struct browser *browser, const struct copy *copy, struct delivery *old)
{
    struct delivery *successor = delivery_new_successor_of(browser, old, &old->options);
    const struct strings *paths = &copy->options.paths;
    bool is_mended = copy->is_mend && !strcmp(old->root, copy->options.destinations.items[0]);
    for (size_t i = 0; is_mended && i < paths->count; i++)
        *map_put(&successor->paths_to_reread, paths->items[i], strlen(paths->items[i])) = successor;
    successor->is_retired = old->is_retired;
    /* One that had problems must find them again, or the exit status would lose those that remain. */
    successor->repeats_failure |= totals_have_problems(&old->progress.totals);
    successor->paused = old->paused && !successor->repeats_failure;
    if (old == browser->view.delivery)
        navigate_restart(browser, successor);
    else
        navigate_restart_off_screen(browser, old, successor);
}

/* Whether nothing is open that is about the rows of the run on screen. */
static bool shows_only_rows(const struct browser *browser)
{
    return !browser->dialog.kind && !browser->viewer && !browser->rows_form &&
           !export_form_is_shown(browser) && !browser->export.job;
}

static void restart_due_runs(struct browser *browser, const struct copy *copy)
{
    EACH (i, browser->deliveries) {
        struct delivery *delivery = browser->deliveries.items[i];
        if (delivery->restart_after_copy.is_due &&
            delivery->restart_after_copy.tried_at != browser->view.folder) {
            delivery->restart_after_copy.tried_at = browser->view.folder;
            restart_run(browser, copy, delivery);
        }
    }
}

static void conclude(struct browser *browser, struct copy *copy)
{
    copy->is_concluded = true;
    EACH (i, browser->deliveries) {
        struct delivery *delivery = browser->deliveries.items[i];
        delivery->restart_after_copy.is_due |= was_written_to(copy, delivery);
        delivery->restart_after_copy.tried_at = NULL;
    }
    restart_due_runs(browser, copy);
    if (copy->is_mend && !copy_exit_code(copy)) {
        copy->was_shown = true;
        dialog_message(browser, false, "Mended. Those files are compared again; J shows what was done.");
    } else if (copy->started_at_input == browser->input_count) {
        copy_show_result(browser);
    }
}

void copy_update(struct browser *browser)
{
    struct copy *copy = copy_latest(browser);
    if (copy && copy->stage == COPY_RUNNING)
        follow(browser, copy);
    if (!copy || copy->stage != COPY_ENDED)
        return;
    browser->quitting |= copy->quits_after;
    if (browser->quitting || !shows_only_rows(browser))
        return;
    if (copy->is_concluded)
        restart_due_runs(browser, copy);
    else
        conclude(browser, copy);
}

void copy_stop(struct browser *browser, size_t index)
{
    (void)index;
    struct copy *copy = copy_latest(browser);
    if (!copy || copy->stage != COPY_RUNNING)
        return;
    copy->is_stopping = true;
    copy->started_at_input = browser->input_count;
    copier_cancel(copy->copier);
}

static void ask_to_stop(struct browser *browser, const char *and_then, choice_fn *on_yes)
{
    char *question = xformat("Stop the %s%s? The files that are in place stay.",
                             copy_noun(copy_latest(browser)), and_then);
    dialog_question(browser, question, on_yes, NULL);
    free(question);
}

void copy_stop_or_show(struct browser *browser)
{
    if (copy_is_under_way(browser))
        ask_to_stop(browser, "", copy_stop);
    else
        copy_show_result(browser);
}

const char *copy_why_none(struct browser *browser)
{
    return copy_latest(browser) ? NULL : "Nothing has been copied yet; Y copies the marks or this folder.";
}

/* The browser stays until the copier has removed its staged files, which may take longer than leaving may. */
static void stop_and_quit(struct browser *browser, size_t index)
{
    copy_stop(browser, index);
    copy_latest(browser)->quits_after = true;
}

void copy_ask_and_quit(struct browser *browser)
{
    if (copy_is_under_way(browser) && !copy_latest(browser)->quits_after)
        ask_to_stop(browser, " and quit", stop_and_quit);
    else
        browser->quitting = true;
}
