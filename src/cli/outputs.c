/* What verify, compare and copy write once they have judged: the report, its sign-off, and a manifest. */
#include "cli.h"

/* A file in a destination that the copy has yet to make cannot be checked, and cannot be in the way. */
static bool check_output(const struct arguments *arguments, const char *path, struct error *err)
{
    char *folder = path && arguments->run.is_copying ? path_folder(path) : NULL;
    char *real = folder && !path_exists(folder) ? path_resolve(folder) : NULL;
    bool will_be_made = false;
    for (size_t i = 1; real && i < arguments->operands.count && !arguments->dry_run; i++) {
        char *destination = path_resolve(arguments->operands.items[i]);
        will_be_made |= destination && path_below(real, destination);
        free(destination);
    }
    free(real);
    free(folder);
    return will_be_made || result_check_output(path, arguments->force, err);
}

static bool prepare_manifest(struct manifest *manifest, struct arguments *arguments, struct error *err)
{
    if (!arguments->write_manifest)
        return !arguments->algorithms.count ||
               FAIL(err, 0, "-a goes with --write-manifest; each checksum file names its own algorithm");
    EACH (i, arguments->algorithms)
        methods_add(&manifest->methods, arguments->algorithms.items[i]);
    if (!manifest_choose(manifest, NULL, arguments->write_manifest, err))
        return false;
    arguments->run.always = manifest->methods;
    manifest_exclude_own_files(arguments->write_manifest, &arguments->run.tree);
    return check_output(arguments, arguments->write_manifest, err);
}

bool outputs_prepare(struct outputs *outputs, struct arguments *arguments, struct error *err)
{
    if (!batch_choose_report(arguments, &outputs->report, err) || !batch_prepare_options(arguments, err) ||
        !prepare_manifest(&outputs->manifest, arguments, err) ||
        !sign_off_prepare(arguments, outputs->report.report.format, err) ||
        !check_output(arguments, arguments->output, err))
        return false;
    tree_options_add_own(&arguments->run.tree, arguments->output);
    outputs->summary = batch_open_summary(arguments);
    outputs->summary.decision = arguments->decision;
    return true;
}

/* A list made from files that failed would record the damaged content as correct. */
static bool write_manifest(struct outputs *outputs, const struct arguments *arguments,
                           const struct result_part *part)
{
    const int64_t *files = outputs->summary.totals.files;
    struct result result = { .part = *part, .on_left_out = batch_print_left_out };
    const struct result_output output = { .path = arguments->write_manifest,
                                          .replace = arguments->force,
                                          .manifest = &outputs->manifest };
    struct error err;
    enum result_outcome outcome = RESULT_FILES_FAILED;
    if (!files[STATUS_MISMATCH] && !files[STATUS_MISSING] && !files[STATUS_ERROR] && !files[STATUS_SKIPPED])
        outcome = result_write(&result, &output, &err);
    if (outcome == RESULT_FILES_FAILED)
        cli_notify("%s was not written, because not every file is good", output.path);
    else if (outcome != RESULT_WRITTEN)
        cli_notify("%s", err.text);
    else
        batch_print_manifest_notes(&outputs->manifest, output.path);
    return outcome == RESULT_WRITTEN || outcome == RESULT_NO_FILES;
}

enum exit_code outputs_write(struct outputs *outputs, const struct arguments *arguments,
                             struct result *result)
{
    struct error err;
    bool manifest_failed = arguments->write_manifest && !write_manifest(outputs, arguments, &result->part);
    result->summary = &outputs->summary;
    outputs->is_written = result_write(result, &outputs->report, &err) == RESULT_WRITTEN;
    batch_print_notices(&outputs->report.report, &outputs->summary);
    if (!outputs->is_written)
        cli_notify("%s", err.text);
    bool is_complete =
        outputs->is_written && sign_off_finish(arguments, &outputs->summary) && !manifest_failed;
    return exit_code_worse(summary_exit_code(&outputs->summary), is_complete ? EXIT_GOOD : EXIT_TROUBLE);
}

void outputs_free(struct outputs *outputs)
{
    manifest_free(&outputs->manifest);
    summary_free(&outputs->summary);
}
