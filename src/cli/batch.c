/* What the commands that write a result share: their runs, and the choice of a report. */
#include "cli.h"

#include "sumsight/waiver_store.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

bool batch_open(struct batch *batch, const char *root, const struct arguments *arguments, struct error *err)
{
    struct run_options options = arguments->run;
    *batch = (struct batch){ .journal = journal_open(root, &options) };
    options.log_reads = true;

    if (arguments->policy.resume && journal_load(batch->journal)) {
        options.recall = journal_recall;
        options.recall_context = batch->journal;
    } else if (arguments->policy.resume && !arguments->quiet) {
        cli_notify("there is no interrupted run to resume for %s, so everything is read", root);
    } else if (!arguments->quiet && isatty(STDERR_FILENO) && journal_exists(batch->journal)) {
        cli_notify("an earlier run over %s was interrupted; --resume would continue it", root);
    }
    batch->run = run_open(root, &options, err);
    return batch->run && (!arguments->policy.waivers || waiver_store_apply(batch->run, err));
}

void batch_wait(struct batch *batch, const struct arguments *arguments)
{
    struct progress_line line = progress_line_open(arguments);
    while (!run_wait(batch->run, PROGRESS_SECONDS)) {
        struct progress progress = results_progress(batch->run);
        progress_line_show(&line, &progress);
        if (batch->journal)
            journal_update(batch->journal, batch->run);
    }
    progress_line_clear(&line);
}

void batch_close(struct batch *batch, bool finished)
{
    if (finished && batch->journal)
        journal_remove(batch->journal);
    else if (batch->run)
        journal_update(batch->journal, batch->run);
    if (batch->run && run_has_stalled(batch->run))
        return; /* its threads may still use the journal */
    run_close(batch->run);
    journal_close(batch->journal);
}

struct summary batch_open_summary(const struct arguments *arguments)
{
    struct summary summary;
    summary_open(&summary, &arguments->run, &arguments->policy, time(NULL));
    summary.fingerprints.options = verify_options_fingerprint(arguments);
    return summary;
}

void batch_print_manifest_notes(const struct manifest *manifest, const char *path)
{
    struct buffer notes = { 0 };
    manifest_describe_junk(manifest, true, &notes);
    manifest_describe_old_signature(manifest, path, &notes);
    for (struct span rest = { notes.data, notes.length }; rest.length;) {
        struct span line = span_split(&rest, '\n');
        cli_notify("%.*s", (int)line.length, line.at);
    }
    buffer_free(&notes);
}

void batch_print_left_out(void *context, const struct verdict *verdict)
{
    (void)context;
    cli_notify("%s: %s%s", verdict->path, verdict->reason,
               verdict->status == STATUS_SKIPPED ? "; left out" : "");
}

bool batch_prepare_options(struct arguments *arguments, struct error *err)
{
    struct selection *selection = &arguments->run.selection;
    if (selection_is_sample(selection) && selection->shard_count)
        return FAIL(err, 0, "--sample and --shard cannot be used together");
    if (selection_is_sample(selection) && !arguments->has_seed)
        selection->seed = os_random() % 1000000000;
    arguments->run.resend_lists = arguments->sums;
    return !arguments->keyring || (arguments->run.keyring = keyring_open(arguments->keyring, err));
}

bool batch_choose_report(const struct arguments *arguments, struct result_output *output, struct error *err)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    *output = (struct result_output){ .path = arguments->output, .replace = arguments->force };
    output->report = (struct report_options){
        .format =
            arguments->format ? report_format_named(arguments->format) : report_format_for(arguments->output),
        .problems_only = arguments->quiet,
        .terse = arguments->quiet && output_is_standard(arguments->output),
        .colour = !arguments->output && isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && terminal &&
                  strcmp(terminal, "dumb") != 0,
    };
    return output->report.format ||
           FAIL(err, 0,
                "there is no report format \"%s\"; there are text, jsonl, csv, html, note, paths and paths0",
                arguments->format);
}

void batch_print_notices(const struct report_options *report, const struct summary *summary)
{
    struct buffer text = { 0 };
    if (report->problems_only || !report_format_has_notices(report->format))
        summary_print_notices(summary, "sumsight: notice: ", &text);
    fputs(buffer_string(&text), stderr);
    buffer_free(&text);
}
