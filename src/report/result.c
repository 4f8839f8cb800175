/* Writing a result, as a report or as a manifest. Every command and the browser come through here. */
#include "manifest.h"
#include "sumsight/overlay.h"

#include <string.h>

#define REPORTED_STATUSES (ANY_STATUS & ~STATUS_BIT(STATUS_IGNORED) & ~STATUS_BIT(STATUS_QUIET))
#define MANIFEST_STATUSES (ANY_STATUS & ~STATUS_BIT(STATUS_IGNORED) & ~STATUS_BIT(STATUS_SKIPPED))

struct writing {
    struct result *result;
    const struct result_output *output;
    struct report *report; /* NULL for a manifest */
    struct totals written; /* its files; not their bytes */
    int64_t unread_files, counted_files[COUNTED_KIND_COUNT];
    struct verdict verdict;
};

static void add_to_report(struct writing *writing, const struct verdict *verdict)
{
    writing->written.files[verdict->status]++;
    if (verdict->waiver)
        writing->written.waived[verdict->status]++;
    writing->written.counted += verdict_is_only_counted(verdict);
    const struct check *count = verdict_count_check(verdict);
    writing->counted_files[count ? count->counted : COUNTED_NOT]++;
    writing->unread_files += verdict->status == STATUS_SKIPPED && verdict->reason;
    writing->result->file_count++;
    report_add(writing->report, verdict);
}

static void report_node(void *context, struct node *node, const struct node_state *state)
{
    struct writing *writing = context;
    const struct result_part *part = &writing->result->part;
    struct verdict *verdict = &writing->verdict;
    if (state->is_plain_match && !report_shows_matches(writing->report)) {
        writing->written.files[STATUS_MATCH]++;
        return;
    }
    results_verdict(part->run, node, part->prefix, verdict);
    if (verdict->status == STATUS_PENDING) {
        verdict->status = STATUS_SKIPPED;
        verdict->reason = "it had not been read when the report was made";
    }
    if (STATUS_BIT(verdict->status) & REPORTED_STATUSES)
        add_to_report(writing, verdict);
}

static void leave_out(struct writing *writing, const struct node *node)
{
    struct result *result = writing->result;
    struct verdict *verdict = &writing->verdict;
    results_verdict(result->part.run, node, result->part.prefix, verdict);
    /* A FIFO has no content to miss. Anything else that is left out makes the manifest incomplete. */
    verdict->status = node->kind == NODE_SPECIAL ? STATUS_SKIPPED : STATUS_ERROR;
    verdict->reason = verdict->reason ? verdict->reason : "it was not read";
    result->failed_count += verdict->status == STATUS_ERROR;
    result->on_left_out(result->context, verdict);
}

static bool has_digests(struct run *run, const struct node *node, const struct methods *methods)
{
    EACH (i, *methods)
        if (!results_digest(run, node, methods->items[i], &(struct digest){ 0 }))
            return false;
    return true;
}

static void list_node(void *context, struct node *node, const struct node_state *state)
{
    struct writing *writing = context;
    const struct result_part *part = &writing->result->part;
    struct manifest *manifest = writing->output->manifest;
    bool is_sound_folder = node->kind == NODE_FOLDER && !node_problem(node) && state->status != STATUS_ERROR;
    /* A second list of one name has a path that no copy of the delivery could have. */
    bool is_second_list = node_resent_file(node) && node_resent_file(node)->is_second_copy;
    if (is_sound_folder || node->kind == NODE_ABSENT || is_second_list)
        return;
    if (node->kind != NODE_FILE || !has_digests(part->run, node, &manifest->methods)) {
        leave_out(writing, node);
        return;
    }
    struct manifest_row row = { .node = node, .run = part->run };
    if (*part->prefix || node_is_detached(node)) {
        results_verdict(part->run, node, part->prefix, &writing->verdict);
        row.path = arena_text(&manifest->text, writing->verdict.path);
        manifest->unsorted = true;
    }
    PUSH(manifest->rows, row);
    if (state->has_deep_error)
        leave_out(writing, node);
}

static void add_part(struct writing *writing)
{
    const struct result_part *part = &writing->result->part;
    for (size_t i = 0; i < part->verdict_count; i++) {
        const struct verdict *verdict = part->verdicts[i];
        if (!writing->output->manifest)
            add_to_report(writing, verdict);
        else
            PUSH(writing->output->manifest->rows,
                 (struct manifest_row){ .path = verdict->path, .saved = verdict });
    }
    if (!part->run)
        return;
    struct node *root = run_tree(part->run)->root;
    const struct nodes *tops = part->chosen ? part->chosen : &(struct nodes){ &root, 1, 1 };
    EACH (i, *tops) {
        if (!writing->output->manifest)
            results_visit(part->run, tops->items[i], REPORTED_STATUSES, report_node, writing);
        else
            results_visit(part->run, tops->items[i], MANIFEST_STATUSES, list_node, writing);
    }
}

static bool add_parts(struct writing *writing, const char *temporary, struct error *err)
{
    struct result *result = writing->result;
    add_part(writing);
    for (size_t index = 1; index < result->part_count; index++) {
        if (!result->make_part(result->context, index, temporary, &result->part, err))
            return false;
        add_part(writing);
    }
    return true;
}

/* A run may go on while its report is written, so the totals are those of the lines themselves. */
static void count_written(const struct writing *writing, struct summary *summary)
{
    for (enum status status = STATUS_MATCH; status <= STATUS_PENDING; status++)
        summary->totals.files[status] = writing->written.files[status];
    memcpy(summary->totals.waived, writing->written.waived, sizeof summary->totals.waived);
    summary->totals.counted = writing->written.counted;
    memcpy(summary->counted_files, writing->counted_files, sizeof summary->counted_files);
    summary->scope.unread_files = MAX(summary->scope.unread_files, writing->unread_files);
}

static bool format_report(struct writing *writing, FILE *file, const char *temporary, struct error *err)
{
    struct summary *summary = writing->result->summary;
    writing->report = report_open(file, &writing->output->report);
    bool has_all_parts = add_parts(writing, temporary, err);
    count_written(writing, summary);
    /* Standard output cannot be discarded, so its closing line must not say that all is well. */
    summary->totals.files[STATUS_ERROR] += !has_all_parts;
    if (!decision_fits(summary->decision.kind, summary))
        summary->decision = (struct decision){ 0 };
    return report_finish(writing->report, summary, has_all_parts ? err : &(struct error){ 0 }) &&
           has_all_parts;
}

static bool write_report_to_memory(struct writing *writing, struct error *err)
{
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    if (!file)
        memory_exhausted();
    bool formatted = format_report(writing, file, NULL, err);
    if (fclose(file))
        memory_exhausted();
    buffer_add(writing->output->memory, text, length);
    free(text);
    return formatted;
}

static bool write_report(struct writing *writing, struct error *err)
{
    const struct result_output *output = writing->output;
    if (output->memory)
        return write_report_to_memory(writing, err);
    struct output out;
    if (!output_open_named(&out, output->path, output->replace, err))
        return false;
    if (format_report(writing, out.file, out.temporary, err))
        return output_commit(&out, err);
    output_discard(&out);
    return false;
}

static enum result_outcome write_manifest(struct writing *writing, struct error *err)
{
    const struct result_output *output = writing->output;
    struct result *result = writing->result;
    struct manifest *manifest = output->manifest;
    if (!add_parts(writing, NULL, err))
        return RESULT_NOT_WRITTEN;
    int64_t failed = (int64_t)result->failed_count;
    if (failed && output->path) {
        error_set(err, 0, "no manifest was written, because %zu file%s failed", result->failed_count,
                  label_plural(failed));
        return RESULT_FILES_FAILED;
    }
    result->file_count = manifest->rows.count;
    /* An empty shard is written too, since merge needs them all. */
    bool is_shard = result->summary && result->summary->shard_count;
    bool is_signed_anew = manifest->options.sign && manifest->earlier.length;
    if (!failed && !manifest->rows.count && !is_shard && !is_signed_anew) {
        error_set(err, 0, "there are no %sfiles to list", manifest->earlier.length ? "new " : "");
        return RESULT_NO_FILES;
    }
    if (is_shard)
        result->summary->totals.files[STATUS_UNLISTED] = (int64_t)manifest->rows.count;
    if (!manifest_save(manifest, is_shard ? result->summary : NULL, output->path, output->replace, err))
        return RESULT_NOT_WRITTEN;
    if (!failed)
        return RESULT_WRITTEN;
    error_set(err, 0, "the manifest is incomplete: %zu file%s failed", result->failed_count,
              label_plural(failed));
    return RESULT_FILES_FAILED;
}

void result_fill_manifest(struct result *result, struct manifest *manifest)
{
    struct writing writing = { .result = result, .output = &(struct result_output){ .manifest = manifest } };
    add_part(&writing);
    verdict_free(&writing.verdict);
}

bool result_check_output(const char *path, bool replace, struct error *err)
{
    if (path && !place_is_local(path))
        return FAIL(err, 0, "nothing can be written %s; name a file in a local folder",
                    store_is_url(path) ? "to a server" : "into an archive or any other file");
    return output_check_named(path, replace, err);
}

enum result_outcome result_write(struct result *result, const struct result_output *output, struct error *err)
{
    struct writing writing = { .result = result, .output = output };
    enum result_outcome outcome;
    if (output->manifest)
        outcome = write_manifest(&writing, err);
    else
        outcome = write_report(&writing, err) ? RESULT_WRITTEN : RESULT_NOT_WRITTEN;
    verdict_free(&writing.verdict);
    return outcome;
}
