/* sumsight manifest --refresh. */
#include "cli.h"

#include "sumsight/refresh.h"

static int read_and_commit(struct refresh *refresh, struct batch *batch, const struct arguments *arguments)
{
    struct error err;
    if (!batch_open(batch, arguments->operands.items[0], arguments, &err))
        return cli_complain("%s", err.text);
    run_request(batch->run, &(struct request){ .folder = "", .recursive = true });
    batch_wait(batch, arguments);
    if (!refresh_plan(refresh, batch->run, &err) || !refresh_commit(refresh, &err))
        return (int)exit_code_worse(refresh_exit_code(refresh), cli_complain("%s", err.text));
    enum exit_code code = refresh_exit_code(refresh);
    struct buffer conclusion = { 0 };
    refresh_conclusion(refresh, &conclusion);
    if (!arguments->quiet || code || refresh->diff.changes.count || refresh->diff.notices.count)
        diff_write_text(&refresh->diff, conclusion.data, stdout);
    buffer_free(&conclusion);
    fflush(stdout);
    if (refresh_has_changes(refresh))
        batch_print_manifest_notes(&refresh->manifest, arguments->output);
    return (int)code;
}

int refresh_list(struct arguments *arguments)
{
    if (arguments->operands.count != 1 || output_is_standard(arguments->output))
        return cli_complain("--refresh needs one folder, and its list as -o FILE");
    if (arguments->update || arguments->run.selection.shard_count)
        return cli_complain("--refresh cannot be used with %s", arguments->update ? "--update" : "--shard");
    struct refresh refresh = { .manifest = { .options = arguments->manifest,
                                             .has_counts = arguments->run.counts_every_file } };
    EACH (i, arguments->algorithms)
        methods_add(&refresh.manifest.methods, arguments->algorithms.items[i]);
    struct batch batch = { 0 };
    struct error err;
    int code = refresh_open(&refresh, arguments->output, arguments->operands.items[0], &arguments->run, &err)
                   ? read_and_commit(&refresh, &batch, arguments)
                   : cli_complain("%s", err.text);
    batch_close(&batch, code != EXIT_TROUBLE);
    refresh_close(&refresh);
    return code;
}
