/* Exporting a manifest or a report: the questions, then a job that does what the batch commands do. */
#include "browser.h"

#include <errno.h>

/* A tree that does not answer for this long is reported as not confirmed. */
#define CONFIRMATION_TIMEOUT_SECONDS 2
#define SERVER_CONFIRMATION_TIMEOUT_SECONDS 30

static const struct choice {
    const char *format;
    enum algorithm algorithm; /* ALG_NONE for a report */
    const char *about;
} choices[] = {
    { "gnu", ALG_SHA256, "manifest for sha256sum -c" },
    { "gnu", ALG_MD5, "manifest for md5sum -c" },
    { "bsd", ALG_SHA256, "manifest with tagged lines" },
    { "sfv", ALG_CRC32, "manifest for SFV checkers" },
    { "hashdeep", ALG_SHA256, "manifest for hashdeep -a" },
    { "csv", ALG_SHA256, "manifest for spreadsheets" },
    { "jsonl", ALG_SHA256, "manifest for scripts" },
    { "html", ALG_NONE, "report to send to a vendor" },
    { "csv", ALG_NONE, "report for spreadsheets" },
    { "jsonl", ALG_NONE, "report that sumsight can open again" },
};

struct export_job {
    struct job base;
    const struct choice *choice;
    char *path, *folder;
    char *target; /* where `path` leads */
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

static bool is_report(const struct choice *choice)
{
    return choice->algorithm == ALG_NONE;
}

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
    struct manifest manifest = { .format = manifest_format_named(job->choice->format) };
    methods_add(&manifest.methods, method_of(job->choice->algorithm));
    struct run_options options = {
        .tree = delivery->options.tree,
        .mode = RUN_MANIFEST,
        .always = manifest.methods,
        .selection.only = &job->paths,
        .jobs = delivery->options.jobs,
        .timeout_seconds = delivery->is_on_server ? delivery->options.timeout_seconds : 0,
        .bytes_per_second = delivery->options.bytes_per_second,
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
    struct summary summary = summarise_chosen(job);
    struct result result = {
        .summary = &summary, .part = { .run = job->base.delivery->run, .chosen = &job->chosen, .prefix = "" }
    };
    write_result(job, &result,
                 (struct result_output){ .report.format = report_format_named(job->choice->format) });
}

static void perform(void *data)
{
    struct export_job *job = data;
    job->target = output_target(job->path);
    job->failed = !result_check_output(job->path, job->replace, &job->error);
    if (job->failed)
        return;
    if (!is_report(job->choice))
        write_manifest(job);
    else
        write_report(job);
    if (!job->failed)
        own_file_at(job->target, &job->own);
}

static void launch(struct browser *browser, size_t replace);

static void replace_file(struct browser *browser, size_t index)
{
    (void)index;
    launch(browser, true);
}

static void performed(struct browser *browser, void *data)
{
    struct export_job *job = data;
    browser->export.job = NULL;
    if (job->failed && job->error.errnum == EEXIST && !job->replace && !browser->dialog.kind) {
        dialog_ask_to_replace(browser, job->path, job->target, replace_file);
    } else if (job->failed) {
        dialog_message(browser, true, "%s", job->error.text);
    } else {
        dialog_message(browser, false, "Exported %s file%s to %s", label_count((int64_t)job->written).text,
                       label_plural((int64_t)job->written), job->path);
    }
    export_note_own_file(browser, job->own);
    summary_free(&job->summary);
    free(job->earlier_exports.items);
    free(job->path);
    free(job->target);
    free(job->folder);
    free(job->chosen.items);
    map_free(&job->paths);
}

static void launch(struct browser *browser, size_t replace)
{
    const struct view *view = &browser->view;
    struct export_job *job = browser->export.job = job_new(sizeof *job, view->delivery, perform, performed);
    job->choice = &choices[browser->export.choice];
    job->path = xstrdup(browser->export.path);
    job->folder = node_path_string(view_top(view));
    job->replace = replace;
    delivery_open_summary(browser, view->delivery, &job->summary);
    EACH (i, browser->written)
        PUSH(job->earlier_exports, browser->written.items[i]);
    view_chosen(view, &job->chosen);
    view_chosen_paths(view, &job->paths);
    job_start(browser, job);
}

static void note_unentered_folder(void *context, struct node *node, const struct node_state *state)
{
    *(bool *)context |= node->kind == NODE_FOLDER && !state->has_totals;
}

/* NULL if there is no reason to hesitate. */
static char *warning_for(const struct browser *browser)
{
    const struct view *view = &browser->view;
    struct nodes chosen = { 0 };
    struct totals totals = { 0 };
    bool unentered = false;
    view_chosen(view, &chosen);
    EACH (i, chosen) {
        char *path = node_path_string(chosen.items[i]);
        struct node_state state;
        struct totals below = { 0 };
        results_states(view->delivery->run, &chosen.items[i], 1, &state, &below);
        totals.files[state.status]++;
        totals_add(&totals, &below);
        if (!view->delivery->saved && !delivery_covers(view->delivery, path, true)) {
            note_unentered_folder(&unentered, chosen.items[i], &state);
            results_visit(view->delivery->run, chosen.items[i], STATUS_BIT(STATUS_QUIET),
                          note_unentered_folder, &unentered);
        }
        free(path);
    }
    free(chosen.items);
    int64_t problems =
        totals.files[STATUS_MISMATCH] + totals.files[STATUS_MISSING] + totals.files[STATUS_ERROR];
    const char *subject = view->mark_count ? "The selection" : "This folder";
    if (problems && !is_report(&choices[browser->export.choice]))
        return xformat("%s has %s problem%s. %s its manifest anyway?", subject, label_count(problems).text,
                       label_plural(problems), view->delivery->is_on_server ? "Download it for" : "Export");
    if (view->delivery->is_on_server && !is_report(&choices[browser->export.choice]))
        return xstrdup("A manifest downloads every file whose digest is not known yet. Go on?");
    if (totals.files[STATUS_PENDING] > 0 || unentered || view->delivery->progress.phase < PHASE_READING)
        return xformat("%s is not finished: not all of it is verified. Export anyway?", subject);
    return NULL;
}

static void path_given(struct browser *browser, const char *typed)
{
    free(browser->export.path);
    browser->export.path = typed_path(browser, typed);
    char *warning = warning_for(browser);
    if (warning)
        dialog_question(browser, warning, launch, NULL);
    else
        launch(browser, false);
    free(warning);
}

static void format_chosen(struct browser *browser, size_t index)
{
    const struct choice *choice = &choices[browser->export.choice = index];
    if (!is_report(choice) && browser->view.delivery->saved) {
        dialog_message(browser, true, "A manifest needs the files themselves, and this is a saved report.");
        return;
    }
    struct method method = method_of(choice->algorithm);
    struct label name;
    if (is_report(choice)) {
        snprintf(name.text, sizeof name.text, "report.%s", choice->format);
    } else {

        name = manifest_usual_name(&(struct manifest){ .format = manifest_format_named(choice->format),
                                                       .methods = { &method, 1, 1 } });
    }
    /* Nothing is written into an archive or to a server, so the prompt says where the file will go. */
    char *suggestion =
        delivery_is_local(browser->view.delivery) ? xstrdup(name.text) : typed_path(browser, name.text);
    dialog_prompt(browser, "Export to:", suggestion, true, path_given);
    free(suggestion);
}

void export_prompt(struct browser *browser)
{
    if (browser->view.delivery->is_placeholder && !keys_can_read(browser))
        return;
    if (browser->export.job) {
        dialog_message(browser, true, "An export is still being written.");
        return;
    }
    dialog_menu(browser,
                browser->view.mark_count ? "Export the marked files: format" : "Export this folder: format",
                format_chosen);
    for (size_t i = 0; i < COUNT(choices); i++)
        dialog_add(browser,
                   xformat("%-9s %-7s %s", choices[i].format,
                           is_report(&choices[i]) ? "" : method_name(method_of(choices[i].algorithm)).text,
                           choices[i].about),
                   NULL);
    browser->dialog.selected = browser->export.choice;
}

void export_describe_progress(const struct export *export, struct buffer *out)
{
    if (is_report(export->job->choice))
        buffer_format(out, "Examining the files again, then writing %s...", path_base(export->path));
    else
        buffer_format(out, "Exporting %s: %d%%", path_base(export->path), export->job->percent);
}

void export_note_own_file(struct browser *browser, struct own_file own)
{
    if (own.name)
        PUSH(browser->written, (struct own_file){ own.id, xstrdup(own.name) });
}
