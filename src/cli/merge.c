#include "cli.h"

#include <string.h>

struct merger {
    const struct arguments *arguments;
    VECTOR(struct saved_report) shards;
    VECTOR(const struct verdict *) verdicts;
    struct summary summary;
};

static const char *difference_between(const struct summary *a, const struct summary *b)
{
    if (a->fingerprints.options != b->fingerprints.options)
        return "with different options";
    if (a->fingerprints.inputs != b->fingerprints.inputs)
        return "from different files or checksum files";
    if (a->fingerprints.times != b->fingerprints.times)
        return "from two different folders, or a file changed between them";
    return NULL;
}

static bool check_shards(const struct merger *merger, struct error *err)
{
    const char *const *names = merger->arguments->operands.items;
    const struct summary *first = &merger->shards.items[0].summary;
    uint32_t count = MAX(first->shard_count, 1); /* a report of a whole run is its own only shard */
    const char **report_of_shard = xcalloc(MIN(count, 1000000) + 1, sizeof *report_of_shard);
    bool ok = count <= 1000000 || FAIL(err, 0, "%s has a damaged summary; run that shard again", names[0]);
    for (size_t i = 0; ok && i < merger->shards.count; i++) {
        const struct summary *shard = &merger->shards.items[i].summary;
        uint32_t index = shard->shard_count ? shard->shard_index : 1;
        if (shard->shard_count != first->shard_count || shard->of_manifest != first->of_manifest ||
            shard->compared != first->compared || !index || index > count)
            ok = FAIL(err, 0, "%s and %s are not shards of one run", names[0], names[i]);
        else if (report_of_shard[index])
            ok = FAIL(err, 0, "shard %u of %u is repeated, in %s and %s", index, count,
                      report_of_shard[index], names[i]);
        else if (difference_between(first, shard))
            ok = FAIL(err, 0, "%s and %s were made %s; run the shards again", names[0], names[i],
                      difference_between(first, shard));
        else if (shard->of_manifest && shard->totals.files[STATUS_ERROR])
            ok = FAIL(err, 0, "%s is incomplete, because files could not be read; run that shard again",
                      names[i]);
        else
            report_of_shard[index] = names[i];
    }
    for (uint32_t index = 1; ok && index <= count; index++)
        ok = report_of_shard[index] ||
             FAIL(err, 0, "shard %u of %u is absent; give its report too", index, count);
    free(report_of_shard);
    return ok;
}

static int by_path(const void *first, const void *second)
{
    const struct verdict *a = *(const struct verdict *const *)first,
                         *b = *(const struct verdict *const *)second;
    int order = strcmp(a->path, b->path);
    return order ? order : ORDER(a->status, b->status);
}

static void join(struct merger *merger)
{
    struct summary *summary = &merger->summary;
    EACH (s, merger->shards) {
        summary_merge(summary, &merger->shards.items[s].summary, s == 0);
        EACH (i, merger->shards.items[s].verdicts)
            PUSH(merger->verdicts, &merger->shards.items[s].verdicts.items[i]);
    }
    if (merger->arguments->policy.strict && !summary->strict)
        PUSH(summary->options, "--strict");
    summary->strict |= merger->arguments->policy.strict;
    SORT(merger->verdicts, by_path);
}

static enum result_outcome write_result(struct merger *merger, const struct result_output *output,
                                        struct error *err)
{
    struct result result = { .summary = &merger->summary,
                             .part = { .verdicts = merger->verdicts.items,
                                       .verdict_count = merger->verdicts.count } };
    return result_write(&result, output, err);
}

static int merge_reports(struct merger *merger)
{
    struct result_output output;
    struct error err;
    if (!batch_choose_report(merger->arguments, &output, &err))
        return cli_complain("%s", err.text);
    batch_print_notices(&output.report, &merger->summary);
    bool written = write_result(merger, &output, &err) == RESULT_WRITTEN;
    enum exit_code code = summary_exit_code(&merger->summary);
    return (int)(written ? code : exit_code_worse(code, cli_complain("%s", err.text)));
}

/* The first row gives the algorithms, and every row must have a whole digest of each. */
static bool find_methods(const struct merger *merger, struct methods *methods, struct error *err)
{
    for (size_t i = 0; merger->verdicts.count && i < merger->verdicts.items[0]->checks.count; i++) {
        struct method method;
        if (method_from_name(span_of(merger->verdicts.items[0]->checks.items[i].algorithm), &method))
            methods_add(methods, method);
    }
    EACH (i, merger->verdicts) {
        const struct verdict *row = merger->verdicts.items[i];
        bool whole = row->checks.count == methods->count && row->size >= 0;
        for (size_t k = 0; whole && k < row->checks.count; k++)
            whole = span_is_hex(span_of(row->checks.items[k].actual)) &&
                    strlen(row->checks.items[k].actual) == 2 * (size_t)methods->items[k].length;
        if (!whole)
            return FAIL(err, 0, "the line for %s is damaged; run its shard again", row->path);
    }
    return true;
}

static bool choose_manifest(struct merger *merger, struct manifest *manifest, struct error *err)
{
    const struct arguments *arguments = merger->arguments;
    bool has_counts = merger->verdicts.count && merger->verdicts.items[0]->checks.items[0].has_count;
    manifest->options = arguments->manifest;
    manifest->has_counts = has_counts;
    if (!find_methods(merger, &manifest->methods, err) ||
        !manifest_choose(manifest, arguments->format, arguments->output, err))
        return false;
    if (manifest->has_counts && !has_counts)
        return FAIL(err, 0, "--columns has records, and the shards were made without --counts");
    return manifest_prepare_signature(manifest, arguments->output, arguments->force,
                                      &(struct tree_options){ 0 }, err);
}

static int merge_manifests(struct merger *merger)
{
    const struct arguments *arguments = merger->arguments;
    struct manifest manifest = { .format =
                                     arguments->format ? manifest_format_named(arguments->format) : NULL };
    if (arguments->format && (!manifest.format || manifest_writes_into_folder(&manifest)))
        return cli_complain("these are shards of a manifest, so the format must be gnu, bsd, sfv, hashdeep, "
                            "csv, tsv or jsonl");
    const struct result_output output = { .path = arguments->output,
                                          .replace = arguments->force,
                                          .manifest = &manifest };
    struct error err;
    enum result_outcome outcome = RESULT_NOT_WRITTEN;
    if (choose_manifest(merger, &manifest, &err))
        outcome = write_result(merger, &output, &err);
    if (outcome == RESULT_WRITTEN)
        batch_print_manifest_notes(&manifest, arguments->output);
    manifest_free(&manifest);
    if (outcome == RESULT_WRITTEN)
        return EXIT_GOOD;
    cli_notify("%s", err.text);
    return outcome == RESULT_NO_FILES ? EXIT_UNPROVEN : EXIT_TROUBLE;
}

static int merge(struct arguments *arguments)
{
    if (!arguments->operands.count)
        return cli_complain("merge needs the jsonl reports of all shards; see sumsight merge --help");
    struct merger merger = { .arguments = arguments };
    struct error err;
    bool ok = true;
    for (size_t i = 0; ok && i < arguments->operands.count; i++) {
        PUSH(merger.shards, (struct saved_report){ 0 });
        ok = saved_report_load(arguments->operands.items[i], &merger.shards.items[i], &err);
    }
    ok = ok && check_shards(&merger, &err);
    if (ok)
        join(&merger);
    if (ok && !merger.summary.of_manifest && manifest_options_given(&arguments->manifest))
        ok = FAIL(&err, 0,
                  "these are shards of a report; --columns, --delimiter, --crlf, --prefix, --base64 and "
                  "--sign are for those of a manifest");
    int code = !ok                          ? cli_complain("%s", err.text)
               : merger.summary.of_manifest ? merge_manifests(&merger)
                                            : merge_reports(&merger);
    EACH (i, merger.shards)
        saved_report_free(&merger.shards.items[i]);
    summary_free(&merger.summary);
    free(merger.shards.items);
    free(merger.verdicts.items);
    return code;
}

const struct command merge_command = {
    "merge",
    MERGE,
    merge,
    "merge REPORT...",
    "Join the jsonl reports of all shards\n\n"
    "The result has the verdicts and exit status of a run that was not sharded.\n"
    "Formats: those of verify, or for shards of a manifest those of manifest.",
    "  sumsight merge shard-*.jsonl --format html -o report.html\n",
};
