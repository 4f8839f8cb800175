/* The job that exports a manifest or a report, as the batch commands do. */
#include "export.h"
#include "navigate.h"
#include "terminal.h"

#include <errno.h>
#include <time.h>

/* A tree that does not answer for this long is reported as not confirmed. */
#define CONFIRMATION_TIMEOUT_SECONDS 2
#define SERVER_CONFIRMATION_TIMEOUT_SECONDS 30
/* A terminal may drop a long selection and not say so. This much is under 100,000 bytes in base64. */
#define CLIPBOARD_LIMIT (72 * KIB)
#define PINENTRY_SECONDS 30

struct export_job {
    struct job base;
    struct export_format format;
    char *path; /* NULL for the clipboard; the folder, for a manifest that is several files */
    char *folder;
    struct buffer clipboard;
    struct totals signed_totals; /* of the result that summary.decision is about */
    bool signs_off;              /* that decision is made by this export */
    char *target;                /* where `path` leads */
    bool replace, failed;
    struct summary summary; /* of a report on a run */
    VECTOR(struct own_file) earlier_exports;
    struct own_file own, own_signature;
    struct map *paths; /* on the heap, since a run points to it and may outlive this job */
    struct nodes chosen;
    struct error error;
    size_t written;
    _Atomic int percent;

    /* Of a manifest. */
    struct export_settings settings;
    struct manifest manifest;
    struct strings excludes;
    struct run *run; /* open from when the files are read until it is written */
    struct node *listed;
    char *signature; /* its path, if it is to be signed */
    bool has_signature_in_the_way, awaits_terminal;
    struct buffer notes;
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

static bool prepare_output(struct export_job *job, struct tree_options *options)
{
    if (manifest_writes_into_folder(&job->manifest)) {
        char *declaration = path_join(job->path, "bagit.txt");
        bool is_free =
            !manifest_is_bag(&job->manifest) || output_check(declaration, job->replace, &job->error);
        free(declaration);
        return is_free;
    }
    manifest_exclude_own_files(job->path, options);
    job->has_signature_in_the_way =
        !manifest_prepare_signature(&job->manifest, job->path, job->replace, options, &job->error);
    return !job->has_signature_in_the_way;
}

/* A run of its own, so that files which came, went or changed since they were shown are dealt with. */
static bool read_files(struct export_job *job)
{
    struct delivery *delivery = job->base.delivery;
    if (!export_choose_manifest(&job->manifest, &job->format, &job->settings, &job->error))
        return false;
    struct run_options options = export_run_options(delivery, &job->manifest);
    EACH (i, options.tree.excludes)
        PUSH(job->excludes, options.tree.excludes.items[i]);
    EACH (i, job->settings.excludes)
        PUSH(job->excludes, job->settings.excludes.items[i]);
    options.tree.excludes = job->excludes;
    options.selection.only = job->paths;
    if (!prepare_output(job, &options.tree))
        return false;
    job->run = export_open_run(delivery, &options, &job->error);
    if (!job->run)
        return false;
    struct error err;
    job->listed = export_listed_folder(&job->manifest, run_tree(job->run), job->folder, &err);
    if (!job->listed)
        return FAIL(&job->error, 0, "Nothing was written: %s", err.text);
    job->manifest.top = manifest_is_bag(&job->manifest) ? job->listed->parent : job->listed;
    char *folder = node_path_string(job->listed);
    run_request(job->run, &(struct request){ .folder = folder, .recursive = true });
    follow(job, job->run);
    free(folder);
    return true;
}

static void write_manifest(struct export_job *job)
{
    struct result result = {
        .part = { .run = job->run, .chosen = &(struct nodes){ &job->listed, 1, 1 }, .prefix = "" },
        .on_left_out = note_left_out,
        .context = job
    };
    if (!job->failed)
        write_result(job, &result, (struct result_output){ .manifest = &job->manifest });
    if (!job->failed) {
        manifest_describe_junk(&job->manifest, false, &job->notes);
        manifest_describe_old_signature(&job->manifest, job->path, &job->notes);
        own_file_at(job->target, &job->own);
    }
    if (!job->failed && job->signature)
        own_file_at(job->signature, &job->own_signature);
    run_close(job->run);
    job->run = NULL;
    manifest_free(&job->manifest);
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
    job->failed = job->path && !export_writes_into_folder(&job->format) &&
                  !result_check_output(job->path, job->replace, &job->error);
    if (job->failed)
        return;
    if (export_is_report(&job->format)) {
        write_report(job);
        if (!job->failed && job->path)
            own_file_at(job->target, &job->own);
        return;
    }
    job->failed = !read_files(job);
    if (job->failed || !job->signature)
        write_manifest(job);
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

static void ask_to_replace(struct browser *browser, const struct export_job *job)
{
    if (job->has_signature_in_the_way) {
        dialog_ask_to_replace(browser, job->signature, job->signature, replace_file);
    } else if (export_writes_into_folder(&job->format)) {
        char *first =
            xformat("%.*s", (int)span_find(span_of(job->error.text), " already exists"), job->error.text);
        char *question = xformat("%s exists, and perhaps others. Replace them?", path_base(first));
        dialog_question(browser, question, replace_file, NULL);
        free(question);
        free(first);
    } else {
        dialog_ask_to_replace(browser, job->path, job->target, replace_file);
    }
}

/* The files that were written into it are checksum files, which only a new run can find. */
static void verify_again(struct browser *browser, struct delivery *delivery)
{
    if (browser->quitting)
        return;
    if (browser->view.delivery == delivery)
        navigate_restart(browser, delivery_new_successor(browser, &delivery->options));
    else if (delivery_at(browser, delivery->root) == delivery)
        navigate_restart_off_screen(browser, delivery,
                                    delivery_new_successor_of(browser, delivery, &delivery->options));
}

static void free_job(struct export_job *job)
{
    summary_free(&job->summary);
    free(job->earlier_exports.items);
    free(job->path);
    free(job->target);
    free(job->signature);
    buffer_free(&job->clipboard);
    free(job->folder);
    free(job->chosen.items);
    free(job->excludes.items);
    map_free(job->paths);
    free(job->paths);
}

static void finished(struct browser *browser, struct export_job *job)
{
    browser->export.job = NULL;
    if (job->failed && job->error.errnum == EEXIST && !job->replace && !browser->dialog.kind) {
        ask_to_replace(browser, job);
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
    } else if (export_writes_into_folder(&job->format)) {
        dialog_message(browser, false, "Wrote the %s in %s",
                       strcmp(job->format.name, "bagit") ? "sidecars" : "bag's tag files", job->path);
        verify_again(browser, job->base.delivery);
    } else {
        dialog_message(browser, false, "Exported %s file%s to %s%s", label_count((int64_t)job->written).text,
                       label_plural((int64_t)job->written), job->path,
                       job->signature ? ", and signed it" : "");
    }
    buffer_free(&browser->export.notes);
    browser->export.notes = job->notes;
    browser->export.notes_at_input = browser->input_count;
    export_note_own_file(browser, job->own);
    export_note_own_file(browser, job->own_signature);
    free_job(job);
}

/* Ctrl-C ends gpg but not its pinentry, which belongs to gpg-agent and would go on reading the keys. */
static void sign_and_write(void *data)
{
    write_manifest(data);
    terminal_await_usual_modes(PINENTRY_SECONDS);
}

static void signed_and_written(struct browser *browser, void *data)
{
    terminal_take_back();
    finished(browser, data);
}

/* gpg may ask for a passphrase, so a manifest that is to be signed is written by a second job, which takes
 * over all that the first has, and gets the terminal. */
static void performed(struct browser *browser, void *data)
{
    struct export_job *job = data;
    if (!job->run) {
        finished(browser, job);
        return;
    }
    struct export_job *signing = job_new(sizeof *job, job->base.delivery, sign_and_write, signed_and_written);
    struct job base = signing->base;
    *signing = *job;
    signing->base = base;
    signing->awaits_terminal = true;
    browser->export.job = signing;
}

void export_update(struct browser *browser)
{
    struct export_job *job = browser->export.job;
    if (!job || !job->awaits_terminal || terminal_is_lent() || browser->dialog.kind || browser->pasting ||
        browser->quitting)
        return;
    job->awaits_terminal = false;
    terminal_lend();
    puts("sumsight is waiting for gpg to sign the manifest.");
    fflush(stdout);
    job_start(browser, job);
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
    job->paths = xcalloc(1, sizeof *job->paths);
    job->settings = browser->export.settings;
    if (!export_is_report(&job->format) && job->settings.options.sign)
        job->signature = signature_path_for(job->path);
    delivery_open_summary(browser, view->delivery, &job->summary);
    EACH (i, browser->written)
        PUSH(job->earlier_exports, browser->written.items[i]);
    if (browser->export.decision.kind) {
        choose_for_sign_off(browser, job);
    } else {
        job->signed_totals = view->delivery->signed_totals;
        job->summary.decision = view->delivery->decision;
        view_chosen(view, &job->chosen);
        view_chosen_paths(view, job->paths);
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
