#include "cli.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct verification {
    struct arguments *arguments;
    struct report_options report_options;
    struct output output;
    struct report *report;
    struct summary summary;
    struct manifest manifest;
    struct saved_report earlier; /* for --recheck */
    bool manifest_failed, has_several_targets;
};

bool output_choose_report(const struct arguments *arguments, struct report_options *options,
                          struct error *err)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    *options = (struct report_options){
        .format =
            arguments->format ? report_format_named(arguments->format) : report_format_for(arguments->output),
        .problems_only = arguments->quiet,
        .terse = arguments->quiet && output_is_standard(arguments->output),
        .colour = !arguments->output && isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && terminal &&
                  strcmp(terminal, "dumb") != 0,
    };
    return options->format ||
           FAIL(err, 0,
                "there is no report format \"%s\"; there are text, jsonl, csv, html, paths and paths0",
                arguments->format);
}

void output_print_notices(const struct arguments *arguments, const struct summary *summary)
{
    bool has_no_room = arguments->format && span_starts_nocase(span_of(arguments->format), "paths");
    struct buffer text = { 0 };
    if (arguments->quiet || has_no_room)
        summary_print_notices(summary, "sumsight: notice: ", &text);
    fputs(buffer_string(&text), stderr);
    buffer_free(&text);
}

bool batch_prepare_options(struct arguments *arguments, struct error *err)
{
    struct selection *selection = &arguments->run.selection;
    if (selection_is_sample(selection) && selection->shard_count)
        return FAIL(err, 0, "--sample and --shard cannot be used together");
    if (selection_is_sample(selection) && !arguments->has_seed)
        selection->seed = os_random() % 1000000000;
    return !arguments->keyring || (arguments->run.keyring = keyring_open(arguments->keyring, err));
}

static bool prepare_manifest(struct verification *job, const struct targets *targets, struct error *err)
{
    struct arguments *arguments = job->arguments;
    const struct selection *selection = &arguments->run.selection;
    if (!arguments->write_manifest)
        return !arguments->algorithms.count ||
               FAIL(err, 0, "-a goes with --write-manifest; each checksum file names its own algorithm");
    if (targets->count > 1 || selection_is_sample(selection) || selection->shard_count ||
        arguments->policy.recheck)
        return FAIL(err, 0, "--write-manifest needs one folder, read in full");
    EACH (i, arguments->algorithms)
        methods_add(&job->manifest.methods, arguments->algorithms.items[i]);
    if (!manifest_choose(&job->manifest, NULL, arguments->write_manifest, err))
        return false;
    arguments->run.always = job->manifest.methods;
    manifest_exclude_own_files(arguments->write_manifest, &arguments->run.tree);
    return output_check_named(arguments->write_manifest, arguments->force, err);
}

static void add_operands(struct summary *summary, const char *folder, const struct strings *paths)
{
    EACH (i, *paths) {
        char *path = path_join(folder, paths->items[i]);
        path_tally_add(&summary->operands, path);
        free(path);
    }
}

static void describe_place(struct summary *summary, const struct targets *targets, const char *source)
{
    EACH (i, *targets) {
        const struct target *target = &targets->items[i];
        const struct request *request = &target->request;
        char *folder = realpath(request->detached.count ? "." : target->root, NULL);
        if (folder)
            summary_widen_place(summary, folder);
        free(folder);
        if (request->folder && targets->count > 1)
            path_tally_add(&summary->operands, target->root);
        add_operands(summary, strcmp(target->root, ".") ? target->root : "", &request->files);
        add_operands(summary, "", request->lists_only ? &request->lists : &request->detached);
    }
    char *real_source = source ? realpath(source, NULL) : NULL;
    summary->source = source ? arena_text(&summary->text, real_source ? real_source : source) : NULL;
    free(real_source);
}

static bool is_same_place(const char *earlier, const char *now)
{
    return !earlier || !now || !strcmp(earlier, now) || path_is_same(earlier, now);
}

/* What passed elsewhere says nothing about the files here. */
static bool load_earlier(struct verification *job, struct error *err)
{
    const char *path = job->arguments->policy.recheck;
    const struct summary *earlier = &job->earlier.summary, *now = &job->summary;
    if (!saved_report_load(path, &job->earlier, err))
        return false;
    tree_options_add_own(&job->arguments->run.tree, path);
    if (earlier->of_manifest || earlier->compared != now->compared)
        return FAIL(err, 0, "%s was made by another command; run this one without --recheck", path);
    if (!is_same_place(earlier->place, now->place))
        return FAIL(err, 0, "%s is a report on %s, not on %s; run without --recheck", path, earlier->place,
                    now->place);
    return is_same_place(earlier->source, now->source) ||
           FAIL(err, 0, "%s is a comparison with %s, not with %s; run without --recheck", path,
                earlier->source, now->source);
}

static bool prepare(struct verification *job, const struct targets *targets, struct error *err)
{
    struct arguments *arguments = job->arguments;
    if (!output_choose_report(arguments, &job->report_options, err) ||
        !batch_prepare_options(arguments, err) || !prepare_manifest(job, targets, err) ||
        !output_check_named(arguments->output, arguments->force, err))
        return false;
    tree_options_add_own(&arguments->run.tree, arguments->output);
    job->summary = batch_open_summary(arguments);
    describe_place(&job->summary, targets, arguments->run.source);
    if (arguments->policy.recheck && !load_earlier(job, err))
        return false;
    if (selection_is_sample(&arguments->run.selection) && !arguments->has_seed)
        notify("sampling with --seed %" PRIu64, arguments->run.selection.seed);
    return true;
}

/* A skipped file with a reason was to be read, and the run ended first. */
static void find_passed(const struct saved_report *earlier, const char *prefix, struct map *passed)
{
    char *start = path_join(prefix, "x");
    size_t length = strlen(start) - 1;
    EACH (i, earlier->verdicts) {
        struct verdict *verdict = &earlier->verdicts.items[i];
        if ((verdict->status == STATUS_MATCH || (verdict->status == STATUS_SKIPPED && !verdict->reason)) &&
            !strncmp(verdict->path, start, length))
            *map_put(passed, verdict->path + length, strlen(verdict->path) - length) = verdict;
    }
    free(start);
}

/* Locked. One good operand must not hide another in which nothing was verified, such as a mount that is down.
 */
static void note_if_unverified(struct verification *job, const struct target *target, struct run *run)
{
    const int64_t *files = node_totals(run_tree(run)->root)->files;
    const struct request *request = &target->request;
    if (files[STATUS_MATCH] || files[STATUS_MISMATCH] ||
        (job->arguments->policy.recheck && files[STATUS_SKIPPED]))
        return;
    if (request->folder || request->lists_only)
        path_tally_add(&job->summary.scope.unverified,
                       request->folder ? target->root : request->lists.items[request->lists.count - 1]);
}

/* A list made from files that failed would record the damaged content as correct. */
static void write_manifest(struct verification *job, struct run *run)
{
    const struct arguments *arguments = job->arguments;
    const int64_t *files = job->summary.totals.files;
    size_t errors = (size_t)(files[STATUS_MISMATCH] + files[STATUS_MISSING] + files[STATUS_ERROR]);
    struct error err;
    if (!errors)
        manifest_add_folder(&job->manifest, run, run_tree(run)->root, "", batch_print_left_out, &errors);
    if (errors)
        notify("%s was not written, because not every file is good", arguments->write_manifest);
    else if (!manifest_save(&job->manifest, arguments->write_manifest, arguments->force, &err))
        errors = (size_t)complain("%s", err.text);
    job->manifest_failed |= errors > 0;
}

static bool open_report(struct verification *job, struct error *err)
{
    if (job->report)
        return true;
    if (!output_open_named(&job->output, job->arguments->output, job->arguments->force, err))
        return false;
    if (job->output.temporary)
        tree_options_add_own(&job->arguments->run.tree, job->output.temporary);
    job->report = report_open(job->output.file, &job->report_options);
    return true;
}

static bool close_report(struct verification *job, struct error *err)
{
    bool whole = report_finish(job->report, &job->summary, err);
    job->report = NULL;
    if (!whole)
        output_discard(&job->output);
    return whole && output_commit(&job->output, err);
}

static bool verify_target(struct verification *job, const struct target *target, const char *prefix,
                          bool last, struct error *err)
{
    struct arguments *arguments = job->arguments;
    struct map passed = { 0 };
    find_passed(&job->earlier, prefix, &passed);
    arguments->run.selection.passed = arguments->policy.recheck ? &passed : NULL;
    struct batch batch;
    bool ok = batch_open(&batch, target->root, arguments, err);
    if (ok) {
        run_request(batch.run, &target->request);
        batch_wait(&batch, arguments);
        ok = open_report(job, err);
    }
    if (ok) {
        run_lock(batch.run);
        summary_add(&job->summary, batch.run, NULL, prefix);
        if (job->has_several_targets)
            note_if_unverified(job, target, batch.run);
        report_add_folder(job->report, batch.run, run_tree(batch.run)->root, prefix);
        if (arguments->write_manifest)
            write_manifest(job, batch.run);
        run_unlock(batch.run);
        ok = !last || close_report(job, err);
    }
    /* After errors, such as a mount that dropped, --resume saves reading the rest again. */
    batch_close(&batch, ok && !job->summary.totals.files[STATUS_ERROR]);
    arguments->run.selection.passed = NULL;
    map_free(&passed);
    return ok;
}

int verify_targets(struct arguments *arguments, const struct targets *targets)
{
    struct verification job = { .arguments = arguments, .has_several_targets = targets->count > 1 };
    struct error err;
    bool ok = prepare(&job, targets, &err);
    for (size_t i = 0; ok && i < targets->count; i++) {
        const char *root = targets->items[i].root;
        ok = verify_target(&job, &targets->items[i], targets->count > 1 && strcmp(root, ".") != 0 ? root : "",
                           i + 1 == targets->count, &err);
    }
    if (job.report) {
        job.summary.totals.files[STATUS_ERROR]++;
        report_finish(job.report, &job.summary, &(struct error){ 0 });
        output_discard(&job.output);
    }
    manifest_free(&job.manifest);
    saved_report_free(&job.earlier);
    enum exit_code code = summary_exit_code(&job.summary);
    output_print_notices(arguments, &job.summary);
    summary_free(&job.summary);
    if (!ok)
        notify("%s", err.text);
    return (int)(!ok || job.manifest_failed ? exit_code_worse(code, EXIT_TROUBLE) : code);
}

static int verify(struct arguments *arguments)
{
    struct targets targets;
    struct error err;
    int code = targets_find(arguments, &targets, &err) ? verify_targets(arguments, &targets)
                                                       : complain("%s", err.text);
    targets_free(&targets);
    return code;
}

const struct command verify_command = {
    "verify",
    VERIFY,
    verify,
    "verify [PATH...]",
    "Judge files by their checksum files\n\n"
    "A folder: find its checksum files at any depth, and judge every file.\n"
    "A checksum file: report every entry, and look for no other.\n"
    "A data file: judge it by the checksum files beside it, or by --expect.\n"
    "Formats: text (the default), jsonl, csv, html, paths, paths0.",
    "  sumsight verify --quiet deliveries/acme\n"
    "  sumsight verify SHA256SUMS --root /mnt/data\n"
    "  sumsight verify disk.iso --expect sha256:9f2c...\n"
    "  sumsight verify deliveries/acme --sample 300\n"
    "  sumsight verify deliveries/acme --format html -o report.html\n",
};
