/* Recording verified files in a feed by hand, so that intake does not take them again. */
#include "command.h"
#include "download_plan.h"
#include "ledger.h"

#include <errno.h>

#define NO_MATCHES "Only files that match can be recorded, and there are none here."

struct record_job {
    struct job base;
    char *feed;
    bool may_create, failed;
    struct nodes files;
    size_t recorded, added;
    struct error error;
};

static bool has_sha256(struct run *run, const struct node *node)
{
    return results_digest(run, node, method_of(ALG_SHA256), &(struct digest){ 0 });
}

/* The ledger identifies a file by its SHA-256. If the file has changed since it matched, the run makes it an
 * error. */
static void read_sha256_digests(struct run *run, const struct nodes *files)
{
    run_need(run, files->items, files->count, method_of(ALG_SHA256));
    for (size_t known = 0; known < files->count;) {
        const struct node *node = files->items[known];
        bool finished = has_sha256(run, node) || results_state(run, node).status != STATUS_MATCH;
        known += finished || results_wait(run, 0.1);
    }
}

static void record_in(struct ledger *ledger, struct record_job *job)
{
    struct run *run = job->base.delivery->run;
    struct named_content *files = xcalloc(job->files.count, sizeof *files);
    read_sha256_digests(run, &job->files);
    EACH (i, job->files) {
        const struct node *node = job->files.items[i];
        struct cached_digests cached = { 0 };
        /* The status is read last, so that it is no older than the digests. */
        if (has_sha256(run, node) && results_digests(run, node, &cached) &&
            results_state(run, node).status == STATUS_MATCH)
            files[job->recorded++] =
                (struct named_content){ node_path_string(node),
                                        { node->size, cached.digests.items, cached.digests.count } };
        else
            free(cached.digests.items);
    }
    job->failed = !ledger_record_by_hand(ledger, job->feed, files, job->recorded, &job->added, &job->error);
    for (size_t i = 0; i < job->recorded; i++) {
        free((char *)files[i].name);
        free((struct digest *)files[i].content.digests);
    }
    free(files);
}

static void record(void *data)
{
    struct record_job *job = data;
    struct ledger *ledger = ledger_open(job->base.browser->start.ledger,
                                        job->may_create ? LEDGER_CREATE : LEDGER_EXISTING, &job->error);
    job->failed = !ledger;
    if (ledger) {
        record_in(ledger, job);
        ledger_close(ledger);
    }
}

static void launch(struct browser *browser, bool may_create);

static void create_ledger(struct browser *browser, size_t index)
{
    (void)index;
    launch(browser, true);
}

static void recorded(struct browser *browser, void *data)
{
    struct record_job *job = data;
    size_t lost = job->files.count - job->recorded;
    browser->ledger.recordings--;
    if (job->failed && job->error.errnum == ENOENT && !job->may_create && !browser->dialog.kind) {
        buffer_cut(&browser->message, 0);
        dialog_question(browser, "There is no ledger yet. Create one?", create_ledger, NULL);
    } else if (job->failed) {
        dialog_message(browser, true, "%s", job->error.text);
    } else {
        dialog_message(browser, lost, "Recorded %zu file%s in feed %s; it had %zu already.", job->added,
                       label_plural((int64_t)job->added), job->feed, job->recorded - job->added);
        if (lost)
            buffer_format(&browser->message, " %zu could not be read again.", lost);
        ledger_marks_forget(browser);
    }
    free(job->feed);
    free(job->files.items);
}

static void launch(struct browser *browser, bool may_create)
{
    struct record_job *job = job_new(sizeof *job, browser->view.delivery, record, recorded);
    job->feed = xstrdup(browser->ledger.feed.data);
    job->may_create = may_create;
    job->files = view_chosen_files(&browser->view, STATUS_BIT(STATUS_MATCH));
    browser->ledger.recordings++;
    dialog_message(browser, false, "Recording %zu file%s...", job->files.count,
                   label_plural((int64_t)job->files.count));
    job_start(browser, job);
}

static void feed_given(struct browser *browser, const char *feed)
{
    struct error err;
    if (!feed_name_check(feed, &err)) {
        dialog_message(browser, true, "%s", err.text);
        return;
    }
    buffer_cut(&browser->ledger.feed, 0);
    buffer_text(&browser->ledger.feed, feed);
    launch(browser, false);
}

void ledger_record_prompt(struct browser *browser)
{
    struct nodes matches = view_chosen_files(&browser->view, STATUS_BIT(STATUS_MATCH));
    char *title = xformat("Record %s matching file%s in feed:", label_count((int64_t)matches.count).text,
                          label_plural((int64_t)matches.count));
    if (matches.count) {
        dialog_prompt(browser, title, buffer_string(&browser->ledger.feed), false, feed_given);
        download_plan_for_digest(browser, "Recording", &matches, method_of(ALG_SHA256));
        download_plan_show(browser);
    } else {
        dialog_message(browser, true, NO_MATCHES);
    }
    free(title);
    free(matches.items);
}

const char *ledger_record_why_not(struct browser *browser)
{
    return browser->view.delivery->progress.totals.files[STATUS_MATCH] ? NULL : NO_MATCHES;
}

/* `ledger import` takes every file, so it stands in for L only where all of them match. */
void ledger_record_command(struct browser *browser, struct buffer *line)
{
    const struct delivery *delivery = browser->view.delivery;
    command_for_delivery(browser, line);
    buffer_text(line, " --quiet && sumsight ledger import --feed NAME");
    command_add_place(line, delivery, run_tree(delivery->run)->root);
    if (browser->start.ledger) {
        buffer_text(line, " --ledger");
        command_add_word(line, browser->start.ledger);
    }
}
