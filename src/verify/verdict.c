/* A node's state as a verdict, with its checks. */
#include "content/content.h"
#include "digests.h"
#include "reason.h"
#include "resend/resend.h"
#include "sample.h"
#include "sumsight/overlay.h"

#include <string.h>

void verdict_clear(struct verdict *verdict)
{
    arena_reset(&verdict->text);
    verdict->checks.count = 0;
    *verdict = (struct verdict){
        .size = -1, .first_difference = -1, .checks = verdict->checks, .text = verdict->text
    };
}

void verdict_free(struct verdict *verdict)
{
    arena_free(&verdict->text);
    free(verdict->checks.items);
}

static const char *keep(struct verdict *verdict, struct buffer *text)
{
    const char *copy = arena_copy(&verdict->text, text->data, text->length);
    buffer_cut(text, 0);
    return copy;
}

static const char *prefixed(struct verdict *verdict, const char *prefix, const char *path,
                            struct buffer *scratch)
{
    if (!*prefix || *path == '/')
        return path;
    buffer_format(scratch, "%s%s%s", prefix, span_ends_nocase(span_of(prefix), "/") ? "" : "/", path);
    return keep(verdict, scratch);
}

static bool actual_digest(const struct node *node, const struct claim *claim, struct method *method,
                          struct digest *actual)
{
    if (node_digest(node, *method, actual))
        return true;
    struct method likeliest = { claim->algorithm, claim->length, method->unpacked, 0 };
    if (node_digest(node, likeliest, actual)) {
        *method = likeliest;
        return true;
    }
    const struct computed_digest *only = NULL;
    size_t tried = 0;
    for (const struct computed_digest *computed = node->computed; computed && claim->algorithm == ALG_ETAG;
         computed = computed->next)
        if (computed->algorithm == ALG_ETAG && !tried++)
            only = computed;
    likeliest.part_bytes = only ? only->part_bytes : 0;
    return tried == 1 && node_digest(node, likeliest, actual);
}

static struct check check_of(const struct run *run, const struct node *node, const struct claim *claim,
                             struct verdict *verdict, struct buffer *scratch)
{
    struct file_facts facts;
    run_get_facts(run, node, &facts);
    struct check check = claim_as_check(claim);
    check.expected_size = claim->flags & CLAIM_SIZE_IN_BLOCKS ? -1 : claim->size;
    check.from_user = claim->sidecar == run->user;
    check.unpacked = claim_method(claim).unpacked && !node_is_encrypted(node);
    check.decrypted = claim_method(claim).unpacked && node_is_encrypted(node);
    check.differs = node->kind == NODE_FILE && judge_size_differs(&facts, claim);
    if (!claim->algorithm)
        return check;
    struct digest expected = { .method = claim_method(claim) }, actual;
    bool has_actual = actual_digest(node, claim, &expected.method, &actual);
    memcpy(expected.bytes, claim->bytes, claim->length);
    check.algorithm = arena_text(&verdict->text, method_name(expected.method).text);
    digest_format(scratch, &expected);
    check.expected = keep(verdict, scratch);
    if (has_actual && claim->flags & CLAIM_CONFIRMED) {
        check.actual = check.expected;
    } else if (has_actual) {
        digest_format(scratch, &actual);
        check.actual = keep(verdict, scratch);
    }
    check.differs |= node->kind == NODE_FILE && judge_digest(&facts, &run->rules, claim) == FINDING_DIFFERS;
    return check;
}

static int by_origin(const void *first, const void *second)
{
    const struct check *a = first, *b = second;
    int order = strcmp(a->sidecar, b->sidecar);
    order = order ? order : ORDER(a->line, b->line);
    order = order ? order : ORDER(a->has_count, b->has_count);
    order = order ? order : ORDER(a->expected_records, b->expected_records);
    return order ? order : strcmp(a->algorithm ? a->algorithm : "", b->algorithm ? b->algorithm : "");
}

/* Gives a part the checks of its whole too, and the whole's reason unless it has its own. `reason` may be
 * NULL. */
static void add_whole(const struct run *run, const struct node *part, struct verdict *verdict,
                      struct buffer *reason)
{
    struct verdict of_whole = { 0 };
    run_fill_verdict(run, node_whole(part), "", &of_whole);
    if (reason)
        reason_of_part(run, part, verdict, &of_whole, reason);
    EACH (i, of_whole.checks) {
        of_whole.checks.items[i].joined = true;
        PUSH(verdict->checks, of_whole.checks.items[i]);
    }
    verdict->read_at = verdict->read_at ? verdict->read_at : of_whole.read_at;
    arena_adopt(&verdict->text, &of_whole.text);
    verdict_free(&of_whole);
}

/* An entry is shown as one check, with its digest, size and count. */
static void join_counts_to_entries(struct verdict *verdict)
{
    size_t kept = 0, first_of_entry = 0;
    EACH (i, verdict->checks) {
        const struct check *check = &verdict->checks.items[i];
        struct check *entry = &verdict->checks.items[first_of_entry];
        if (!kept || entry->sidecar != check->sidecar || entry->line != check->line ||
            entry->joined != check->joined) {
            first_of_entry = kept;
        } else if (check->has_count && !entry->has_count) {
            entry->has_count = true;
            entry->expected_records = check->expected_records;
            entry->records = check->records;
            entry->counted = check->counted;
            entry->count_differs = check->count_differs;
            entry->differs |= check->differs;
            continue;
        }
        verdict->checks.items[kept++] = *check;
    }
    verdict->checks.count = kept;
}

static void add_checks(const struct run *run, const struct node *node, struct verdict *verdict,
                       struct buffer *scratch)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (verdict->checks.count < (claim->flags & CLAIM_CONFIRMED ? CHECK_LIMIT : 2 * CHECK_LIMIT) &&
            !(claim->flags & CLAIM_RECORDS) && !claim_was_superseded(node, claim))
            PUSH(verdict->checks, check_of(run, node, claim, verdict, scratch));
    counts_add_checks(run, node, verdict);
    SORT(verdict->checks, by_origin);
}

void run_fill_verdict(const struct run *run, const struct node *node, const char *prefix,
                      struct verdict *verdict)
{
    verdict_clear(verdict);
    const struct node_details *details = node->details;
    if (details && details->saved) {
        struct verdict copy = *details->saved;
        EACH (i, copy.checks)
            PUSH(verdict->checks, copy.checks.items[i]);
        copy.checks = verdict->checks;
        copy.text = verdict->text;
        copy.waiver = details->waiver;
        copy.lapsed = details->lapsed ? details->lapsed : copy.lapsed;
        *verdict = copy;
        struct buffer path = { 0 };
        verdict->path = prefixed(verdict, prefix, copy.path, &path);
        verdict->other = copy.other ? prefixed(verdict, prefix, copy.other, &path) : NULL;
        buffer_free(&path);
        return;
    }
    struct buffer scratch = { 0 };
    node_path(&scratch, node, NULL);
    buffer_text(&scratch, node->parent || *prefix ? "" : ".");
    verdict->path =
        prefixed(verdict, node_is_detached(node) ? "" : prefix, keep(verdict, &scratch), &scratch);
    verdict->status = node->status;
    verdict->fault = node->status == STATUS_ERROR ? reason_fault(run, node) : FAULT_UNKNOWN;
    verdict->is_list_elsewhere = node_is_detached(node) && node->role;
    verdict->from = node_resent_file(node) ? node_resent_file(node)->from : NULL;
    verdict->other_shard = node->status == STATUS_SKIPPED && shard_excludes(run, node);
    verdict->cause = node_cause(node);
    verdict->waiver = details ? details->waiver : NULL;
    verdict->lapsed = details ? details->lapsed : NULL;
    verdict->size = node->kind == NODE_FILE && node->inspected ? node->size : -1;
    if (details && verdict->cause >= CAUSE_SWAPPED)
        verdict->other = prefixed(verdict, prefix, details->other, &scratch);
    if (details && details->has_difference && node->status == STATUS_MISMATCH)
        verdict->first_difference = details->first_difference;
    if (details && details->read_at)
        verdict->read_at = arena_text(&verdict->text, label_time(details->read_at).text);
    if (node->status == STATUS_MATCH || node->status == STATUS_UNLISTED)
        verdict->suspicion = suspicion_text(node_suspicion(node));
    if (!verdict->other_shard)
        add_checks(run, node, verdict, &scratch);
    const struct copy_details *copy = details ? details->copy_details : NULL;
    verdict->copy = details ? details->copy_result : COPY_RESULT_NONE;
    if (copy && copy->differing.algorithm)
        PUSH(verdict->checks, copy->differing);
    if (node_whole(node) && !verdict->other_shard)
        add_whole(run, node, verdict, copy && copy->reason ? NULL : &scratch);
    else if (!copy || !copy->reason)
        reason_of_verdict(run, node, verdict, &scratch);
    buffer_text(&scratch, copy && copy->reason ? copy->reason : "");
    join_counts_to_entries(verdict);
    verdict->reason = scratch.length ? keep(verdict, &scratch) : NULL;
    buffer_free(&scratch);
}

void results_verdict(struct run *run, const struct node *node, const char *prefix, struct verdict *verdict)
{
    run_lock(run);
    run_fill_verdict(run, node, prefix, verdict);
    run_unlock(run);
}

const struct check *verdict_count_check(const struct verdict *verdict)
{
    const struct check *best = NULL;
    EACH (i, verdict->checks) {
        const struct check *check = &verdict->checks.items[i];
        if (check->has_count && (!best || (!best->count_differs && (check->count_differs || !best->counted))))
            best = check;
    }
    return best;
}

bool verdict_is_only_counted(const struct verdict *verdict)
{
    const struct check *check = verdict_count_check(verdict);
    return check && check->counted && verdict->status == STATUS_UNLISTED;
}

static int merit(const struct check *check)
{
    return 8 * check->differs + 4 * check->from_user + 2 * (check->algorithm != NULL) + check->has_count;
}

const struct check *verdict_main_check(const struct verdict *verdict)
{
    const struct check *best = NULL;
    EACH (i, verdict->checks)
        if (!best || merit(&verdict->checks.items[i]) > merit(best))
            best = &verdict->checks.items[i];
    return best;
}
