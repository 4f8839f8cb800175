/* The job that exports a manifest or a report, as the batch commands do. */
#include "export.h"
#include "terminal.h"

#include <errno.h>
#include <time.h>

/* A tree that does not answer for this long is reported as not confirmed. */
#define CONFIRMATION_TIMEOUT_SECONDS 2
#define SERVER_CONFIRMATION_TIMEOUT_SECONDS 30
/* A terminal may drop a long selection and not say so. This much is under 100,000 bytes in base64. */
#define CLIPBOARD_LIMIT (72 * KIB)

struct export_job {
    struct job base;
    struct export_format format;
    char *path; /* NULL for the clipboard */
    char *folder;
    struct buffer clipboard;
    struct totals signed_totals; /* of the result that summary.decision is about */
    bool signs_off;              /* that decision is made by this export */
    char *target;                /* where `path` leads */
    bool replace, failed;
    struct summary summary; /* of a report on a run */
    VECTOR(struct own_file) earlier_exports;
    struct own_file own;
    struct map paths;
    struct nodes chosen;
    struct error error;
    size_t written;
    _Atomic int percent;
};

/* The first file that fails is the one to name. */
static void note_left_out(void *context, const struct verdict *verdict)
{
    struct export_job *job = context;
    if (verdict->status != STATUS_SKIPPED && !job->failed)
        job->failed = !FAIL(&job->error, 0, "Nothing was written: %s: %s", verdict->path, verdict->reason);
}

static void write_result(struct export_job *job, struct result *result, struct result_output output)
{
    output.path = job->path;
    output.replace = job->replace;
    output.memory = job->path ? NULL : &job->clipboard;
    struct error err;
    enum result_outcome outcome = result_write(result, &output, &err);
    if (outcome == RESULT_NO_FILES)
        error_set(&job->error, 0, "Nothing was written: %s", err.text);
    else if (outcome == RESULT_NOT_WRITTEN)
        job->error = err;
    job->failed = outcome != RESULT_WRITTEN;
    job->written = result->file_count;
}

static void follow(struct export_job *job, struct run *run)
{
    while (!results_wait(run, 0.2)) {
        struct progress progress = results_progress(run);
        job->percent = (int)(100.0 * (double)progress.bytes_read / (double)MAX(progress.bytes_to_read, 1));
        wakeup_send(&job->base.browser->wakeup);
    }
}

/* A run of its own, so that files which came, went or changed since they were shown are dealt with. */
static void write_manifest(struct export_job *job)
{
    struct delivery *delivery = job->base.delivery;
    struct manifest manifest = { .format = manifest_format_named(job->format.name),
                                 .has_counts = job->format.has_counts };
    methods_add(&manifest.methods, job->format.method);
    struct run_options options = {
        .tree = delivery->options.tree,
        .mode = RUN_MANIFEST,
        .always = manifest.methods,
        .counts_every_file = manifest.has_counts,
        .selection.only = &job->paths,
        .jobs = delivery->options.jobs,
        .timeout_seconds = delivery->is_on_server ? delivery->options.timeout_seconds : 0,
        .bytes_per_second = delivery->options.bytes_per_second,
        /* With these, the files of a resend are put where they are on screen. */
        .resends = delivery->options.resends,
        .resend_lists = delivery->options.resend_lists,
        .pasted_lists = delivery->options.pasted_lists,
        .ignored_sidecars = delivery->options.ignored_sidecars,
        .encoding = delivery->options.encoding,
        .columns = delivery->options.columns,
        .keyring = delivery->options.keyring,
        .recall = delivery_recall,
        .recall_context = delivery,
    };
    tree_options_add_own(&options.tree, job->path);
    char *place = place_as_folder(delivery->root);
    struct run *run = run_open(place, &options, &job->error);
    free(place);
    struct node *folder = run ? tree_find(run_tree(run), job->folder) : NULL;
    job->failed =
        !run || (!folder && !FAIL(&job->error, 0, "Nothing was written: %s is no longer there", job->folder));
    if (folder) {
        run_request(run, &(struct request){ .folder = job->folder, .recursive = true });
        follow(job, run);
        manifest.top = folder;
        struct result result = {
            .part = { .run = run, .chosen = &(struct nodes){ &folder, 1, 1 }, .prefix = "" },
            .on_left_out = note_left_out,
            .context = job
        };
        write_result(job, &result, (struct result_output){ .manifest = &manifest });
    }
    run_close(run);
    manifest_free(&manifest);
}

static bool confirm(struct export_job *job, struct run *run)
{
    struct confirmation *confirmation =
        confirmation_start(run, job->earlier_exports.items, job->earlier_exports.count);
    double seconds =
        job->base.delivery->is_on_server ? SERVER_CONFIRMATION_TIMEOUT_SECONDS : CONFIRMATION_TIMEOUT_SECONDS;
    for (size_t before = 0; !confirmation_wait(confirmation, seconds);) {
        if (confirmation_progress(confirmation) == before)
            return false;
        before = confirmation_progress(confirmation);
    }
    return true;
}

/* The summary borrows from the job or from the saved report. */
static struct summary summarise_chosen(struct export_job *job)
{
    const struct delivery *delivery = job->base.delivery;
    if (!delivery->saved) {
        job->summary.scope.unconfirmed = !confirm(job, delivery->run);
        results_wait(delivery->run, 0.1); /* for the checks that follow the last read */
        summary_add(&job->summary, delivery->run, &job->chosen, "");
    }
    struct summary summary = delivery->saved ? delivery->saved->summary : job->summary;
    if (job->chosen.items[0]->parent || (!delivery->saved && !sign_off_holds(&job->signed_totals, &summary)))
        summary.decision = (struct decision){ 0 };
    if (!job->chosen.items[0]->parent)
        return summary;
    EACH (i, job->chosen) {
        char *path = node_path_string(job->chosen.items[i]);
        path_tally_add(&job->summary.operands, path);
        free(path);
    }
    summary.operands = job->summary.operands;
    summary.sample_size = 0;
    summary.scope.partial = true;
    summary.scope.unread_files = 0; /* result_write counts those among the chosen */
    return summary;
}

static void write_report(struct export_job *job)
{
    /* Another process may have withdrawn one since they were loaded. */
    if (job->signs_off && totals_waived(&job->signed_totals) &&
        !waivers_reload(job->base.delivery->run, &job->error)) {
        job->failed = true;
        return;
    }
    struct summary summary = summarise_chosen(job);
    if (job->signs_off && !summary.decision.kind) {
        job->failed = !FAIL(&job->error, 0, "It was not signed off: on a second look, %s.",
                            summary.scope.unconfirmed ? "the files did not answer in time"
                                                      : "a file or waiver has changed");
        return;
    }
    struct result result = {
        .summary = &summary, .part = { .run = job->base.delivery->run, .chosen = &job->chosen, .prefix = "" }
    };
    write_result(job, &result,
                 (struct result_output){ .report.format = report_format_named(job->format.name) });
    job->summary.totals = summary.totals;
    job->summary.decision = summary.decision;
}

static void perform(void *data)
{
    struct export_job *job = data;
    job->target = job->path ? output_target(job->path) : NULL;
    job->failed = job->path && !result_check_output(job->path, job->replace, &job->error);
    if (job->failed)
        return;
    if (!export_is_report(&job->format))
        write_manifest(job);
    else
        write_report(job);
    if (!job->failed && job->path)
        own_file_at(job->target, &job->own);
}

static void launch(struct browser *browser, bool replace);

static void replace_file(struct browser *browser, size_t index)
{
    (void)index;
    launch(browser, true);
}

static void copy_to_clipboard(struct browser *browser, struct buffer *text)
{
    if (text->length > CLIPBOARD_LIMIT) {
        dialog_message(browser, true, "The note has %s, too much for the clipboard; export it to a file.",
                       label_size((int64_t)text->length).text);
        return;
    }
    terminal_copy(buffer_string(text));
    dialog_message(browser, false, "Copied the note, if this terminal allows it; else export it to a file.");
}

static void performed(struct browser *browser, void *data)
{
    struct export_job *job = data;
    browser->export.job = NULL;
    if (job->failed && job->error.errnum == EEXIST && !job->replace && !browser->dialog.kind) {
        dialog_ask_to_replace(browser, job->path, job->target, replace_file);
    } else if (job->failed) {
        dialog_message(browser, true, "%s", job->error.text);
    } else if (!job->path) {
        copy_to_clipboard(browser, &job->clipboard);
    } else if (job->signs_off && job->summary.decision.kind) {
        sign_off_written(browser, job->base.delivery, &job->summary);
    } else if (job->signs_off) {
        dialog_message(browser, true, "It was not signed off: a file changed while %s was written.",
                       job->path);
    } else if (!strcmp(job->format.name, "note")) {
        dialog_message(browser, false, "Wrote the note to %s", job->path);
    } else {
        dialog_message(browser, false, "Exported %s file%s to %s", label_count((int64_t)job->written).text,
                       label_plural((int64_t)job->written), job->path);
    }
    export_note_own_file(browser, job->own);
    summary_free(&job->summary);
    free(job->earlier_exports.items);
    free(job->path);
    free(job->target);
    buffer_free(&job->clipboard);
    free(job->folder);
    free(job->chosen.items);
    map_free(&job->paths);
}

/* A sign-off is about the whole delivery as the screen has it, wherever the cursor is. */
static void choose_for_sign_off(struct browser *browser, struct export_job *job)
{
    struct delivery *delivery = job->base.delivery;
    job->signs_off = true;
    job->signed_totals = delivery_summary(delivery)->totals;
    job->summary.decision = browser->export.decision;
    job->summary.decision.at = arena_text(&job->summary.text, label_time(time(NULL)).text);
    PUSH(job->chosen, run_tree(delivery->run)->root);
}

static void launch(struct browser *browser, bool replace)
{
    const struct view *view = &browser->view;
    struct export_job *job = browser->export.job = job_new(sizeof *job, view->delivery, perform, performed);
    job->format = browser->export.format;
    job->path = browser->export.path ? xstrdup(browser->export.path) : NULL;
    job->folder = node_path_string(view_top(view));
    job->replace = replace;
    delivery_open_summary(browser, view->delivery, &job->summary);
    EACH (i, browser->written)
        PUSH(job->earlier_exports, browser->written.items[i]);
    if (browser->export.decision.kind) {
        choose_for_sign_off(browser, job);
    } else {
        job->signed_totals = view->delivery->signed_totals;
        job->summary.decision = view->delivery->decision;
        view_chosen(view, &job->chosen);
        view_chosen_paths(view, &job->paths);
    }
    job_start(browser, job);
}

void export_start(struct browser *browser)
{
    launch(browser, false);
}

void export_describe_progress(const struct export *export, struct buffer *out)
{
    if (export_is_report(&export->job->format))
        buffer_format(out, "Examining the files again, then writing %s...",
                      export->path ? path_base(export->path) : "the note");
    else
        buffer_format(out, "Exporting %s: %d%%", path_base(export->path), export->job->percent);
}

void export_note_own_file(struct browser *browser, struct own_file own)
{
    if (own.name)
        PUSH(browser->written, (struct own_file){ own.id, xstrdup(own.name) });
}
