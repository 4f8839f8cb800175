#include "cli.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct job {
    struct arguments *arguments;
    struct report_options report_options;
    struct output output;
    struct report *report;
    struct summary summary;
    struct manifest manifest;
    struct saved_report earlier; /* for --recheck */
    bool troubled;
};

bool choose_report(const struct arguments *arguments, struct report_options *options, struct error *err)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    *options = (struct report_options){
        .format = report_format_named(arguments->format ? arguments->format : "text"),
        .quiet = arguments->quiet,
        .colour = !arguments->output && isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && terminal &&
                  strcmp(terminal, "dumb") != 0,
    };
    return options->format ||
           FAIL(err, 0,
                "there is no report format \"%s\"; there are text, jsonl, csv, html, paths and paths0",
                arguments->format);
}

bool prepare_run(struct arguments *arguments, struct error *err)
{
    struct selection *selection = &arguments->run.selection;
    if (selection_is_sample(selection) && selection->shard_count)
        return FAIL(err, 0, "--sample and --shard cannot be used together");
    if (selection_is_sample(selection) && !arguments->has_seed)
        selection->seed = os_random() % 1000000000;
    return !arguments->keyring || (arguments->run.keyring = keyring_open(arguments->keyring, err));
}

static bool prepare_manifest(struct job *job, const struct targets *targets, struct error *err)
{
    struct arguments *arguments = job->arguments;
    const struct selection *selection = &arguments->run.selection;
    if (!arguments->write_manifest)
        return !arguments->algorithms.count ||
               FAIL(err, 0, "-a goes with --write-manifest; each checksum file names its own algorithm");
    if (targets->count > 1 || selection_is_sample(selection) || selection->shard_count || arguments->recheck)
        return FAIL(err, 0, "--write-manifest needs one folder, read in full");
    job->manifest.format = manifest_format_named(arguments->algorithms.count > 1 ? "bsd" : "gnu");
    EACH (i, arguments->algorithms)
        methods_add(&job->manifest.methods, arguments->algorithms.items[i]);
    if (!manifest_choose_methods(&job->manifest, err))
        return false;
    arguments->run.always = job->manifest.methods;
    tree_options_add_own(&arguments->run.tree, arguments->write_manifest);
    return output_check(arguments->write_manifest, arguments->force, err);
}

static bool prepare(struct job *job, const struct targets *targets, struct error *err)
{
    struct arguments *arguments = job->arguments;
    if (!choose_report(arguments, &job->report_options, err) || !prepare_run(arguments, err) ||
        !prepare_manifest(job, targets, err) || !output_check(arguments->output, arguments->force, err) ||
        (arguments->recheck && !saved_report_load(arguments->recheck, &job->earlier, err)))
        return false;
    tree_options_add_own(&arguments->run.tree, arguments->output);
    if (arguments->recheck)
        tree_options_add_own(&arguments->run.tree, arguments->recheck);
    job->summary = summary_for(arguments);
    if (selection_is_sample(&arguments->run.selection) && !arguments->has_seed)
        notify("sampling with --seed %" PRIu64, arguments->run.selection.seed);
    return true;
}

/* Unlisted files are selected too. They are not read, and must not stop counting against the delivery. */
static void select_failed(const struct saved_report *earlier, const char *prefix, struct map *paths)
{
    char *start = path_join(prefix, "x");
    size_t length = strlen(start) - 1;
    EACH (i, earlier->verdicts) {
        const struct verdict *verdict = &earlier->verdicts.items[i];
        if ((status_is_problem(verdict->status) || verdict->status == STATUS_UNLISTED) &&
            !strncmp(verdict->path, start, length))
            *map_put(paths, verdict->path + length, strlen(verdict->path) - length) = paths;
    }
    free(start);
}

/* A list made from files that failed would vouch for the damage. */
static void write_manifest(struct job *job, struct run *run)
{
    const struct arguments *arguments = job->arguments;
    const int64_t *files = job->summary.totals.files;
    size_t errors = (size_t)(files[STATUS_MISMATCH] + files[STATUS_MISSING] + files[STATUS_ERROR]);
    struct error err;
    if (!errors)
        manifest_add_folder(&job->manifest, run, run_tree(run)->root, "", print_trouble, &errors);
    if (errors)
        notify("%s was not written, because not every file is good", arguments->write_manifest);
    else if (!manifest_save(&job->manifest, arguments->write_manifest, arguments->force, &err))
        errors = (size_t)complain("%s", err.text);
    job->troubled |= errors > 0;
}

static bool open_report(struct job *job, struct error *err)
{
    if (job->report)
        return true;
    if (!output_open(&job->output, job->arguments->output, job->arguments->force, err))
        return false;
    if (job->output.temporary)
        tree_options_add_own(&job->arguments->run.tree, job->output.temporary);
    job->report = report_open(job->output.file, &job->report_options);
    return true;
}

static bool close_report(struct job *job, struct error *err)
{
    bool whole = report_finish(job->report, &job->summary, err);
    job->report = NULL;
    if (!whole)
        output_discard(&job->output);
    return whole && output_commit(&job->output, err);
}

static bool judge_target(struct job *job, const struct target *target, const char *prefix, bool last,
                         struct error *err)
{
    struct arguments *arguments = job->arguments;
    struct map failed = { 0 };
    select_failed(&job->earlier, prefix, &failed);
    arguments->run.selection.only = arguments->recheck ? &failed : NULL;
    struct batch batch;
    bool sound = batch_open(&batch, target->root, arguments, err);
    if (sound) {
        run_request(batch.run, &target->request);
        batch_wait(&batch, arguments);
        sound = open_report(job, err);
    }
    if (sound) {
        run_lock(batch.run);
        summary_add(&job->summary, batch.run);
        job->summary.partial |= !target->request.folder;
        report_add_folder(job->report, batch.run, run_tree(batch.run)->root, prefix);
        if (arguments->write_manifest)
            write_manifest(job, batch.run);
        run_unlock(batch.run);
        sound = !last || close_report(job, err);
    }
    /* After errors, such as a mount that dropped, --resume saves reading the rest again. */
    batch_close(&batch, sound && !job->summary.totals.files[STATUS_ERROR]);
    arguments->run.selection.only = NULL;
    map_free(&failed);
    return sound;
}

int judge_targets(struct arguments *arguments, const struct targets *targets)
{
    struct job job = { .arguments = arguments };
    struct error err;
    bool sound = prepare(&job, targets, &err);
    EACH (i, *targets) {
        char *real = realpath(targets->items[i].root, NULL);
        PUSH(job.report_options.places, real ? real : xstrdup(targets->items[i].root));
    }
    for (size_t i = 0; sound && i < targets->count; i++) {
        const char *root = targets->items[i].root;
        sound =
            judge_target(&job, &targets->items[i], targets->count > 1 && strcmp(root, ".") != 0 ? root : "",
                         i + 1 == targets->count, &err);
    }
    if (job.report) {
        job.summary.totals.files[STATUS_ERROR]++;
        report_finish(job.report, &job.summary, &(struct error){ 0 });
        output_discard(&job.output);
    }
    EACH (i, job.report_options.places)
        free((char *)job.report_options.places.items[i]);
    free(job.report_options.places.items);
    manifest_free(&job.manifest);
    saved_report_free(&job.earlier);
    enum exit_code code = summary_exit_code(&job.summary);
    if (!sound)
        notify("%s", err.text);
    return (int)(!sound || job.troubled ? exit_code_worse(code, EXIT_TROUBLE) : code);
}

static int verify(struct arguments *arguments)
{
    struct targets targets;
    struct error err;
    int code = targets_find(arguments, &targets, &err) ? judge_targets(arguments, &targets)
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
