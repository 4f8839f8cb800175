#include "recording.h"

#include <inttypes.h>
#include <string.h>

struct verification {
    struct arguments *arguments;
    struct targets *targets;
    struct outputs outputs;
    struct saved_report earlier; /* for --recheck */
    struct batch batch;          /* of the latest target */
    struct map passed;           /* its files that --recheck need not read */
    struct recording recording;
};

static void add_operands(struct summary *summary, const char *folder, const struct strings *paths)
{
    EACH (i, *paths) {
        char *path = place_join(folder, paths->items[i]);
        path_tally_add(&summary->operands, path);
        free(path);
    }
}

static void describe_place(struct summary *summary, const struct targets *targets,
                           const struct run_options *options)
{
    const char *source = options->source;
    struct error ignored;
    EACH (i, *targets) {
        const struct target *target = &targets->items[i];
        const struct request *request = &target->request;
        char *folder =
            place_location(request->detached.count ? "." : target->root, &options->tree.store, &ignored);
        if (folder)
            summary_widen_place(summary, folder);
        free(folder);
        if (request->folder && targets->count > 1)
            path_tally_add(&summary->operands, target->root);
        add_operands(summary, strcmp(target->root, ".") ? target->root : "", &request->files);
        add_operands(summary, "", request->lists_only ? &request->lists : &request->detached);
    }
    char *real_source = source ? place_location(source, &options->tree.store, &ignored) : NULL;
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
    const struct summary *earlier = &job->earlier.summary, *now = &job->outputs.summary;
    if (!saved_report_load(path, &job->earlier, err))
        return false;
    tree_options_add_own(&job->arguments->run.tree, path);
    if (earlier->of_manifest || earlier->destinations.count || earlier->compared != now->compared)
        return FAIL(err, 0, "%s was made by another command; run this one without --recheck", path);
    if (now->place && !strcmp(now->place, SUMMARY_SEVERAL_PLACES))
        return FAIL(err, 0, "--recheck needs operands that one folder holds; check each place by itself");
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
    const struct selection *selection = &arguments->run.selection;
    if (arguments->write_manifest && (targets->count > 1 || selection_is_sample(selection) ||
                                      selection->shard_count || arguments->policy.recheck))
        return FAIL(err, 0, "--write-manifest needs one folder, read in full");
    if (!outputs_prepare(&job->outputs, arguments, err))
        return false;
    describe_place(&job->outputs.summary, targets, &arguments->run);
    if (arguments->policy.recheck && !load_earlier(job, err))
        return false;
    if (selection_is_sample(&arguments->run.selection) && !arguments->has_seed)
        cli_notify("sampling with --seed %" PRIu64, arguments->run.selection.seed);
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

/* One good operand must not hide another in which nothing was verified, such as a mount that is down.
 */
static void note_if_unverified(struct verification *job, const struct target *target, struct run *run)
{
    const struct progress progress = results_progress(run);
    const int64_t *files = progress.totals.files;
    const struct request *request = &target->request;
    if (totals_verify_something(&progress.totals, job->arguments->policy.allow_unlisted) ||
        files[STATUS_MISMATCH] || (job->arguments->policy.recheck && files[STATUS_SKIPPED]))
        return;
    if (request->folder || request->lists_only)
        path_tally_add(&job->outputs.summary.scope.unverified,
                       request->folder ? target->root : request->lists.items[request->lists.count - 1]);
}

static void close_target(struct verification *job, bool written)
{
    /* After errors, such as a mount that dropped, --resume saves reading the rest again. */
    batch_close(&job->batch, written && !job->outputs.summary.totals.files[STATUS_ERROR]);
    job->batch = (struct batch){ 0 };
    job->arguments->run.selection.passed = NULL;
    map_free(&job->passed);
}

static const char *prefix_of(const struct verification *job, const struct target *target)
{
    return job->targets->count > 1 && strcmp(target->root, ".") != 0 ? target->root : "";
}

static bool run_target(struct verification *job, const struct target *target, struct error *err)
{
    struct arguments *arguments = job->arguments;
    close_target(job, true);
    find_passed(&job->earlier, prefix_of(job, target), &job->passed);
    arguments->run.selection.passed = arguments->policy.recheck ? &job->passed : NULL;
    arguments->run.tree.store.only_files = target_only_files(target);
    if (!batch_open(&job->batch, target->root, arguments, err))
        return false;
    run_request(job->batch.run, &target->request);
    batch_wait(&job->batch, arguments);
    return true;
}

/* After the run over an archive that was named as a file. */
static bool keep_or_leave_archive(struct verification *job, struct target *target, struct error *err)
{
    if (target_archives_found_list(job->batch.run) || job->arguments->run.resends.count) {
        if (!job->arguments->quiet)
            cli_notify("nothing beside %s covers it, so it was verified as a folder", target->archive_file);
        return true;
    }
    target_archives_use_file(target);
    job->outputs.summary.place = NULL;
    path_tally_free(&job->outputs.summary.operands);
    job->outputs.summary.operands = (struct path_tally){ 0 };
    describe_place(&job->outputs.summary, job->targets, &job->arguments->run);
    return run_target(job, target, err);
}

static void record_target(struct verification *job, struct target *target, struct run *run)
{
    if (job->targets->count == 1) {
        recording_add(&job->recording, job->arguments, target, run, NULL);
        return;
    }
    struct summary own = batch_open_summary(job->arguments);
    own.started = arena_text(&own.text, job->outputs.summary.started);
    describe_place(&own, &(struct targets){ .items = target, .count = 1 }, &job->arguments->run);
    summary_add(&own, run, NULL, "");
    recording_add(&job->recording, job->arguments, target, run, &own);
}

static int compare_lines(const void *a, const void *b)
{
    return text_natural_order(*(const char *const *)a, *(const char *const *)b);
}

static void print_how_lists_were_read(const struct result_part *part)
{
    struct nodes lists = { 0 };
    struct strings lines = { 0 };
    results_lists(part->run, &lists);
    EACH (i, lists) {
        const struct sidecar sidecar = results_sidecar(part->run, lists.items[i]);
        char *path = path_join(node_is_detached(lists.items[i]) ? "" : part->prefix, sidecar.path);
        struct buffer line = { 0 };
        buffer_format(&line, "%s: ", path);
        sidecar_describe(&sidecar, &line);
        PUSH(lines, line.data);
        free(path);
    }
    SORT(lines, compare_lines);
    EACH (i, lines) {
        cli_notify("%s", lines.items[i]);
        free((char *)lines.items[i]);
    }
    if (!lines.count)
        cli_notify("no checksum file was used; --sums names one, and --columns its columns");
    free(lines.items);
    free(lists.items);
}

static bool verify_target(void *context, size_t index, const char *temporary, struct result_part *part,
                          struct error *err)
{
    struct verification *job = context;
    struct target *target = &job->targets->items[index];
    if (temporary && index == 1)
        tree_options_add_own(&job->arguments->run.tree, temporary);
    if (!run_target(job, target, err) || (target->archive_file && !keep_or_leave_archive(job, target, err)))
        return false;
    *part = (struct result_part){ .run = job->batch.run, .prefix = prefix_of(job, target) };
    if (job->arguments->verbose)
        print_how_lists_were_read(part);
    summary_add(&job->outputs.summary, part->run, NULL, part->prefix);
    job->outputs.summary.decision.at = job->outputs.summary.finished;
    if (job->targets->count > 1)
        note_if_unverified(job, target, part->run);
    record_target(job, target, part->run);
    return true;
}

int verify_targets(struct arguments *arguments, struct targets *targets)
{
    struct verification job = { .arguments = arguments, .targets = targets };
    struct result result = { .part_count = targets->count, .make_part = verify_target, .context = &job };
    struct error err;
    enum exit_code code = prepare(&job, targets, &err) && verify_target(&job, 0, NULL, &result.part, &err)
                              ? outputs_write(&job.outputs, arguments, &result)
                              : cli_complain("%s", err.text);
    close_target(&job, job.outputs.is_written);
    if (!job.outputs.is_written) /* a sign-off is made by its report */
        job.outputs.summary.decision = (struct decision){ 0 };
    recording_finish(&job.recording, arguments, &job.outputs.summary, code);
    saved_report_free(&job.earlier);
    outputs_free(&job.outputs);
    return (int)code;
}

static int verify(struct arguments *arguments)
{
    struct targets targets;
    struct error err;
    int code = targets_find(arguments, &targets, &err) ? verify_targets(arguments, &targets)
                                                       : cli_complain("%s", err.text);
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
    "Any of them may be in an archive, as drop.zip/ is, or at an s3, https, sftp, ftp or ftps URL.\n"
    "Formats: text (the default), jsonl, csv, html, note (for the vendor), paths, paths0.",
    "  sumsight verify --quiet deliveries/acme\n"
    "  sumsight verify deliveries/acme --resend deliveries/acme-again\n"
    "  sumsight verify drop.tar.gz/\n"
    "  sumsight verify sftp://acme@files.example.com/outgoing/\n"
    "  sumsight verify SHA256SUMS --root /mnt/data\n"
    "  sumsight verify disk.iso --expect sha256:9f2c...\n"
    "  sumsight verify deliveries/acme --sample 300\n"
    "  sumsight verify deliveries/acme --format html -o report.html\n",
};
