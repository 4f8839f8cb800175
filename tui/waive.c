/* Waiving the chosen files, and withdrawing their waivers. */
#include "command.h"
#include "download_plan.h"
#include "export.h"
#include "paint.h"
#include "sumsight/waiver_store.h"

#include <time.h>

/* It is made when the key is pressed, so that it is about the files that the question counted. */
struct waiver_job {
    struct job base;
    struct nodes files;
    int64_t by_status[STATUS_COUNT];
    struct path_tally paths;
    char *reason; /* NULL to withdraw */
    const char *by;
    bool failed;
    struct error error;
};

static void free_job_parts(struct waiver_job *job)
{
    free(job->files.items);
    path_tally_free(&job->paths);
    free(job->reason);
}

static void discard_draft(struct browser *browser, size_t index)
{
    (void)index;
    struct waiver_job *job = browser->waivers.draft;
    browser->waivers.draft = NULL;
    if (!job)
        return;
    free_job_parts(job);
    delivery_release(browser, job->base.delivery);
    free(job);
}

static bool save(struct waiver_job *job, struct run *run, const char *root)
{
    struct label now = label_time(time(NULL));
    const struct waiver statement = { .reason = job->reason, .by = job->by, .at = now.text };
    struct waivers waivers = { 0 };
    bool saved = run_make_waivers(run, &job->files, &statement, &waivers, &job->error) &&
                 waiver_store_save(root, &waivers, &job->error);
    waivers_free(&waivers);
    return saved;
}

static bool withdraw(struct waiver_job *job, const char *root)
{
    struct strings paths = { 0 };
    EACH (i, job->files)
        PUSH(paths, node_path_string(job->files.items[i]));
    bool removed = waiver_store_remove(root, &paths, &job->error);
    EACH (i, paths)
        free((char *)paths.items[i]);
    free(paths.items);
    return removed;
}

/* Two jobs must not give a run what they loaded in the wrong order. */
bool waivers_reload(struct run *run, struct error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool loaded = waiver_store_apply(run, err);
    pthread_mutex_unlock(&lock);
    return loaded;
}

static void change_waivers(void *data)
{
    struct waiver_job *job = data;
    const struct delivery *delivery = job->base.delivery;
    bool changed = job->reason ? save(job, delivery->run, delivery->root) : withdraw(job, delivery->root);
    job->failed = !changed || !waivers_reload(delivery->run, &job->error);
}

static void reload_other(void *data)
{
    waivers_reload(((struct job *)data)->delivery->run, &(struct error){ 0 });
}

static void waivers_changed(struct browser *browser, void *data)
{
    struct waiver_job *job = data;
    int64_t count = (int64_t)job->files.count;
    browser->waivers.changes--;
    if (job->failed)
        dialog_message(browser, true, "Nothing was changed: %s", job->error.text);
    else
        dialog_message(browser, false,
                       job->reason ? "Waived %s file%s." : "Withdrew the waiver of %s file%s.",
                       label_count(count).text, label_plural(count));
    EACH (i, browser->deliveries) {
        struct delivery *other = browser->deliveries.items[i];
        if (!job->failed && other != job->base.delivery && delivery_takes_waivers(other))
            job_start(browser, job_new(sizeof(struct job), other, reload_other, NULL));
    }
    free_job_parts(job);
}

static void start_change(struct browser *browser, size_t index)
{
    (void)index;
    struct waiver_job *job = browser->waivers.draft;
    browser->waivers.draft = NULL;
    browser->waivers.changes++;
    view_clear_marks(&browser->view);
    if (job->reason)
        dialog_message(browser, false, "Reading what is waived, to bind the waiver to it...");
    job_start(browser, job);
}

static void reason_given(struct browser *browser, const char *text)
{
    if (!span_trim(span_of(text)).length) {
        discard_draft(browser, 0);
        dialog_message(browser, true, "Nothing was waived: a waiver needs a reason.");
        return;
    }
    browser->waivers.draft->reason = xstrdup(text);
    browser->waivers.draft->by = operator_name(browser);
    start_change(browser, 0);
}

static void explain_waiver(struct browser *browser, const char *input, struct buffer *out)
{
    (void)input;
    const struct waiver_job *job = browser->waivers.draft;
    buffer_text(out, "Waiving ");
    path_tally_describe(&job->paths, 3, out);
    const char *separator = " (";
    for (enum status status = STATUS_MISMATCH; status < STATUS_SKIPPED; status++) {
        if (job->by_status[status])
            buffer_format(out, "%s%s %s", separator, label_count(job->by_status[status]).text,
                          paint_status_word(status));
        separator = job->by_status[status] ? ", " : separator;
    }
    buffer_text(out, ").\nA waiver lapses when the file or its listed checksum changes.\n");
    download_plan_describe(browser->download.plan, out);
}

struct selection_of_files {
    struct waiver_job *job;
    bool wants_waived;
};

static void add_file(void *context, struct node *node, const struct node_state *state)
{
    const struct selection_of_files *selection = context;
    struct waiver_job *job = selection->job;
    if (state->is_waived != selection->wants_waived)
        return;
    char *path = node_path_string(node);
    path_tally_add(&job->paths, path);
    free(path);
    job->by_status[state->status]++;
    PUSH(job->files, node);
}

static void select_files(const struct view *view, struct waiver_job *job, bool wants_waived)
{
    struct nodes rows = { 0 };
    view_marked_or_current(view, &rows);
    EACH (i, rows)
        results_visit(view->delivery->run, rows.items[i], WAIVABLE_STATUSES, add_file,
                      &(struct selection_of_files){ job, wants_waived });
    free(rows.items);
}

/* Files that have no waiver are waived. If all have one, those are withdrawn. */
void waive_chosen(struct browser *browser)
{
    discard_draft(browser, 0);
    struct waiver_job *job = browser->waivers.draft =
        job_new(sizeof *job, browser->view.delivery, change_waivers, waivers_changed);
    select_files(&browser->view, job, false);
    if (job->files.count) {
        dialog_prompt(browser, "Reason:", "", false, reason_given);
        browser->dialog.explain = explain_waiver;
        browser->dialog.may_be_empty = true;
        browser->dialog.on_refusal = discard_draft;
        download_plan_for_digest(browser, "Waiving", &job->files, method_of(ALG_SHA256));
        download_plan_show(browser);
        return;
    }
    select_files(&browser->view, job, true);
    int64_t count = (int64_t)job->files.count;
    char *question =
        xformat("Withdraw the waiver of %s file%s?", label_count(count).text, label_plural(count));
    if (count) {
        dialog_question(browser, question, start_change, discard_draft);
    } else {
        discard_draft(browser, 0);
        dialog_message(browser, true, "None of the marked files has a problem or lacks a checksum.");
    }
    free(question);
}

const char *waive_why_not(struct browser *browser)
{
    const struct view *view = &browser->view;
    struct node *node = view_current(view);
    if (!delivery_takes_waivers(view->delivery))
        return "A comparison has no waivers; Esc leaves it.";
    if (view->delivery->paused)
        return "A waived file has to be read, and reading is paused; P resumes.";
    if (view->mark_count || view_row_at(view, view->cursor).fold)
        return NULL;
    struct node_state state = { 0 };
    struct totals below = { 0 };
    if (node)
        results_states(view->delivery->run, &node, 1, &state, &below);
    below.files[state.status]++;
    for (enum status status = STATUS_MISMATCH; status < STATUS_SKIPPED; status++)
        if (below.files[status] > 0)
            return NULL;
    return "Only a file that has a problem or no checksum can be waived; put the cursor on one.";
}

void waive_command_line(struct browser *browser, struct buffer *line)
{
    const struct view *view = &browser->view;
    struct nodes rows = { 0 };
    view_marked_or_current(view, &rows);
    buffer_text(line, "sumsight waive");
    command_add_place(line, view->delivery, run_tree(view->delivery->run)->root);
    for (size_t i = 0; rows.count <= COMMAND_OPERAND_LIMIT && i < rows.count; i++) {
        char *path = node_path_string(rows.items[i]),
             *operand = xformat("%s%s", *path == '-' ? "./" : "", path);
        command_add_word(line, operand);
        free(operand);
        free(path);
    }
    buffer_text(line, rows.count > COMMAND_OPERAND_LIMIT ? " PATH..." : "");
    command_add_options(
        line, browser,
        "--exclude --ignore-sidecar --follow-links --deep --no-counts --decrypt --keyring --columns");
    buffer_text(line, " --reason TEXT");
    free(rows.items);
}
