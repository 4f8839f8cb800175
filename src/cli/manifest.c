#include "cli.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct manifest_job {
    struct arguments *arguments;
    struct manifest manifest;
    struct summary summary;
    VECTOR(struct batch) batches; /* they stay open, since the manifest's rows point into them */
    struct targets targets;
    bool has_nonlocal_operand; /* an operand is on a server or in an archive */
    bool one_folder, into_folder, bag;
    int lock_fd;            /* on the list that is being added to; -1 if there is none */
    bool lost_race;         /* another --update has made the list meanwhile */
    struct path_tally gone; /* entries of that list */
};

static void add_nonlocal_file(struct targets *targets, const char *location)
{
    char *parent = place_parent(location), *name = place_name(location);
    struct target target = { .root = place_as_folder(parent) };
    PUSH(target.request.files, arena_text(&targets->text, name));
    PUSH(*targets, target);
    free(name);
    free(parent);
}

/* The local files are read together, and last. */
static bool find_targets(struct manifest_job *job, struct error *err)
{
    const struct arguments *arguments = job->arguments;
    struct request local_files = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < arguments->operands.count; i++) {
        const char *operand = arguments->operands.items[i];
        struct place_info info = { .is_local = place_is_local(operand),
                                   .is_folder = strcmp(operand, "-") != 0 && path_is_folder(operand) };
        ok = info.is_local || place_inspect(operand, &arguments->run.tree, &info, err);
        job->has_nonlocal_operand |= !info.is_local;
        if (info.is_folder)
            PUSH(job->targets, (struct target){ xstrdup(operand), { .folder = "", .recursive = true } });
        else if (info.is_local)
            PUSH(local_files.detached, operand);
        else if (ok)
            add_nonlocal_file(&job->targets, info.location);
        free(info.location);
    }
    if (local_files.detached.count)
        PUSH(job->targets, (struct target){ xstrdup("."), local_files });
    job->one_folder = ok && job->targets.count == 1 && job->targets.items[0].request.folder;
    return ok;
}

static bool prepare(struct manifest_job *job, struct error *err)
{
    struct arguments *arguments = job->arguments;
    if (!arguments->operands.count)
        return FAIL(err, 0, "manifest needs a folder or files; see sumsight manifest --help");
    EACH (i, arguments->algorithms)
        methods_add(&job->manifest.methods, arguments->algorithms.items[i]);
    job->manifest.options = arguments->manifest;
    job->manifest.has_counts = arguments->run.counts_every_file;
    if (!result_check_output(arguments->output, true, err) || !find_targets(job, err))
        return false;
    if (arguments->update && (!arguments->output || !job->one_folder || arguments->run.selection.shard_count))
        return FAIL(err, 0, "--update needs one folder, and the list to add to as -o FILE");
    job->lock_fd = arguments->update ? manifest_lock(arguments->output, err) : -1;
    bool adding = job->lock_fd >= 0;
    if (arguments->update && !adding && err->errnum != ENOENT)
        return false;
    if (!(adding ? manifest_continue(&job->manifest, arguments->output, arguments->operands.items[0],
                                     &arguments->run.tree.store, err)
                 : manifest_choose(&job->manifest, arguments->format, arguments->output, err)))
        return false;
    job->bag = manifest_is_bag(&job->manifest);
    job->into_folder = manifest_writes_into_folder(&job->manifest);
    if (job->into_folder && job->has_nonlocal_operand)
        return FAIL(err, 0,
                    "the %s format writes its files into the folder, which cannot be done in an archive or "
                    "on a server; choose another format",
                    arguments->format);
    if (job->into_folder && (arguments->output || (job->bag && arguments->run.selection.shard_count)))
        return FAIL(err, 0, "the %s format writes its files into the folder, so it takes no %s",
                    arguments->format, arguments->output ? "-o" : "--shard");
    char *data = path_join(arguments->operands.items[0], "data");
    bool has_data = job->one_folder && path_is_folder(data);
    free(data);
    if (job->bag && !has_data)
        return FAIL(err, 0, MANIFEST_BAG_NEEDS_DATA);
    if (arguments->run.selection.shard_count && job->manifest.format == manifest_format_named("jsonl") &&
        manifest_options_given(&arguments->manifest) & (MANIFEST_PREFIX | MANIFEST_BASE64 | MANIFEST_CRLF))
        return FAIL(err, 0, "a jsonl shard is for merge; give --prefix, --base64 and --crlf to that command");
    arguments->run.mode = RUN_MANIFEST;
    arguments->run.always = job->manifest.methods;
    arguments->run.counts_every_file = job->manifest.has_counts;
    job->summary.fingerprints.options = verify_options_fingerprint(arguments);
    manifest_exclude_own_files(arguments->output, &arguments->run.tree);
    return result_check_output(arguments->output, arguments->force || arguments->update, err) &&
           manifest_prepare_signature(&job->manifest, arguments->output,
                                      arguments->force || arguments->update, &arguments->run.tree, err);
}

static bool read_part(void *context, size_t index, const char *temporary, struct result_part *part,
                      struct error *err)
{
    (void)temporary;
    struct manifest_job *job = context;
    const struct arguments *arguments = job->arguments;
    struct target *target = &job->targets.items[index];
    PUSH(job->batches, (struct batch){ 0 });
    struct batch *batch = &job->batches.items[job->batches.count - 1];
    job->arguments->run.tree.store.only_files = target_only_files(target);
    if (!batch_open(batch, target->root, arguments, err))
        return false;
    if (job->lock_fd >= 0)
        manifest_exclude_listed(&job->manifest, arguments->output, run_tree(batch->run), &job->gone);
    if (job->bag)
        target->request.folder = "data";
    run_request(batch->run, &target->request);
    batch_wait(batch, arguments);
    *part = (struct result_part){ .run = batch->run,
                                  .prefix = job->targets.count > 1 && !target->request.detached.count
                                                ? target->root
                                                : "" };
    summary_add(&job->summary, batch->run, NULL, part->prefix);
    return true;
}

static void warn_of_gone_files(const struct manifest_job *job)
{
    struct buffer names = { 0 };
    path_tally_describe(&job->gone, 10, &names);
    if (job->gone.count)
        cli_notify("%s still lists %s file%s that %s gone: %s", job->arguments->output,
                   label_count(job->gone.count).text, label_plural(job->gone.count),
                   job->gone.count == 1 ? "is" : "are", names.data);
    buffer_free(&names);
}

static int read_and_write(struct manifest_job *job)
{
    const struct arguments *arguments = job->arguments;
    bool adding = job->lock_fd >= 0;
    struct result_output output = { .path = arguments->output,
                                    .replace = arguments->update ? adding : arguments->force,
                                    .manifest = &job->manifest };
    if (job->into_folder)
        output.path = job->one_folder ? job->targets.items[0].root : "";
    struct result result = { .summary = &job->summary,
                             .part_count = job->targets.count,
                             .make_part = read_part,
                             .on_left_out = batch_print_left_out,
                             .context = job };
    struct error err;
    if (!read_part(job, 0, NULL, &result.part, &err))
        return cli_complain("%s", err.text);
    warn_of_gone_files(job);
    enum result_outcome outcome = result_write(&result, &output, &err);
    if (outcome == RESULT_WRITTEN) {
        batch_print_manifest_notes(&job->manifest, arguments->output);
        return EXIT_GOOD;
    }
    /* The other run's unfinished output may have come and gone among the files, so any failure counts. */
    job->lost_race = arguments->update && !adding && path_exists(output.path);
    if (job->lost_race)
        return EXIT_TROUBLE;
    cli_notify("%s", err.text);
    if (outcome != RESULT_NO_FILES)
        return EXIT_TROUBLE;
    return adding ? EXIT_GOOD : EXIT_UNPROVEN;
}

static int manifest(struct arguments *arguments)
{
    if (arguments->refresh)
        return refresh_list(arguments);
    struct manifest_job job = { .arguments = arguments,
                                .summary = batch_open_summary(arguments),
                                .lock_fd = -1 };
    job.summary.of_manifest = true;
    struct error err;
    int code = prepare(&job, &err) ? read_and_write(&job) : cli_complain("%s", err.text);
    EACH (i, job.batches)
        batch_close(&job.batches.items[i], code != EXIT_TROUBLE);
    free(job.batches.items);
    targets_free(&job.targets);
    manifest_free(&job.manifest);
    summary_free(&job.summary);
    arguments->run.always = (struct methods){ 0 }; /* they were the manifest's */
    path_tally_free(&job.gone);
    if (job.lock_fd >= 0)
        close(job.lock_fd);
    return job.lost_race ? manifest(arguments) : code;
}

const struct command manifest_command = {
    "manifest",
    MANIFEST,
    manifest,
    "manifest PATH...",
    "Write the checksums of folders or files\n\n"
    "Paths are relative to the folder, and sorted by their bytes.\n"
    "A PATH may be in an archive, as drop.zip/ is, or at an s3, https, sftp, ftp or ftps URL.\n"
    "The name after -o picks the algorithm and format, as in MD5SUMS or files.csv.\n"
    "Formats: gnu (the default), bsd (the default for several algorithms), sfv, hashdeep, csv, tsv, jsonl;\n"
    "sidecars (one beside each file); bagit (the tag files, for a folder that has data/).",
    "  sumsight manifest outgoing -o outgoing/SHA256SUMS\n"
    "  sumsight manifest outgoing -a md5,sha256 --format csv -o manifest.csv\n"
    "  sumsight manifest outgoing --columns 'path=File Name,size=Bytes,md5=MD5' --crlf --sign -o files.csv\n"
    "  sumsight manifest outgoing --update -o outgoing/SHA256SUMS\n"
    "  sumsight manifest archive --refresh -o archive/SHA256SUMS\n",
};
