/* A node's state in words. */
#include "content/content.h"
#include "digests.h"
#include "resend/resend.h"
#include "sample.h"
#include "split/split.h"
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

static bool is_encrypted(const struct node *node)
{
    return node->details && node->details->is_encrypted;
}

static struct check check_of(const struct run *run, const struct node *node, const struct claim *claim,
                             struct verdict *verdict, struct buffer *scratch)
{
    struct file_facts facts;
    run_get_facts(run, node, &facts);
    struct check check = claim_as_check(claim);
    check.expected_size = claim->flags & CLAIM_SIZE_IN_KIB ? -1 : claim->size;
    check.from_user = claim->sidecar == run->user;
    check.unpacked = claim_method(claim).unpacked && !is_encrypted(node);
    check.decrypted = claim_method(claim).unpacked && is_encrypted(node);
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

static void add_origin(struct buffer *reason, const struct check *check)
{
    buffer_text(reason, check->sidecar);
    if (check->line)
        buffer_format(reason, " line %u", check->line);
}

static void explain_difference(const struct node *node, const struct verdict *verdict, struct buffer *reason)
{
    const struct check *differing = NULL, *agreeing = NULL;
    EACH (i, verdict->checks) {
        const struct check *check = &verdict->checks.items[i];
        if (check->differs && !check->has_count && !differing)
            differing = check;
        if (!check->differs && check->actual)
            agreeing = check;
    }
    if (!differing)
        return;
    int64_t size = !differing->unpacked && !differing->decrypted       ? node->size
                   : node->details && node->details->has_unpacked_size ? node->details->unpacked_size
                                                                       : -1;
    buffer_text(reason, differing->unpacked ? "unpacked, " : differing->decrypted ? "decrypted, " : "");
    if (differing->expected_size >= 0 && size >= 0 && size != differing->expected_size) {
        buffer_format(reason, "it has %s byte%s where ", label_count(size).text, label_plural(size));
        add_origin(reason, differing);
        buffer_format(reason, " has %s", label_count(differing->expected_size).text);
    } else {
        buffer_format(reason, "its %s differs from ",
                      differing->algorithm && differing->actual != differing->expected ? differing->algorithm
                                                                                       : "size");
        add_origin(reason, differing);
    }
    if (agreeing && strcmp(agreeing->sidecar, differing->sidecar) != 0)
        buffer_format(reason, ", though it agrees with %s: one of the lists may be stale", agreeing->sidecar);
}

static void explain_count(const struct node *node, const struct verdict *verdict, struct buffer *reason)
{
    const struct check *differing = verdict_count_check(verdict);
    if (!differing || !differing->count_differs || (reason->length && !differing->counted))
        return;
    bool is_only_fault = !reason->length;
    if (differing->counted)
        buffer_format(
            reason, "%sit has %s %s%s", is_only_fault ? "" : "; ", label_count(differing->records).text,
            differing->counted >= COUNTED_DATA_LINES ? "line" : "record", label_plural(differing->records));
    else if (node_suspicion(node))
        buffer_format(reason, "it is %s, so it has no records", suspicion_text(node_suspicion(node)));
    else
        buffer_text(reason, "it is cut or broken, so its records cannot be read");
    if (differing->counted > COUNTED_DATA && differing->counted < COUNTED_DATA_LINES)
        buffer_format(reason, " %s", counted_text(differing->counted));
    buffer_text(reason, " where ");
    add_origin(reason, differing);
    buffer_format(reason, " has %s", label_count(differing->expected_records).text);
    if (!is_only_fault)
        return;
    if (differing->counted && node_suspicion(node))
        buffer_format(reason, "; it is %s", suspicion_text(node_suspicion(node)));
    size_t length = reason->length;
    counts_explain(node, reason);
    if (claims_have_digest(node->claims) && length == reason->length)
        buffer_text(reason, "; it matches its checksum, so it left the vendor this way");
}

static void explain_mismatch(const struct node *node, const struct verdict *verdict, struct buffer *reason)
{
    const struct node_details *details = node->details;
    if (verdict->cause == CAUSE_SWAPPED)
        buffer_format(reason, "this is the content listed for %s: the names were mixed up", verdict->other);
    else if (details && verdict->cause && verdict->cause == details->cause && details->reason)
        buffer_text(reason, details->reason);
    else if (details && details->unpack_problem)
        buffer_format(reason, "its %s is listed, but %s",
                      is_encrypted(node) ? "plain text" : "unpacked content", details->unpack_problem);
    else
        explain_difference(node, verdict, reason);
    explain_count(node, verdict, reason);
    if (details && details->bag_mismatch && !reason->length)
        buffer_text(reason, details->bag_mismatch);
    if (verdict->first_difference >= 0)
        buffer_format(reason, "; the first difference is at offset %s",
                      label_count(verdict->first_difference).text);
    if (node_split_file(node))
        split_add_hint(node, reason);
    for (const struct claim *claim = node->claims; claim; claim = claim->next) {
        if (claim->flags & CLAIM_ETAG && !(claim->flags & CLAIM_CONFIRMED)) {
            buffer_text(reason, "; note that the ETags of KMS-encrypted objects are not digests");
            break;
        }
    }
}

static bool lacks_algorithm(const struct node *node, struct error *err)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (!method_is_available(claim_method(claim), err))
            return true;
    return false;
}

static void explain_encrypted(const struct node *node, const struct verdict *verdict, struct buffer *reason)
{
    size_t first = 0;
    while (first + 1 < verdict->checks.count && !verdict->checks.items[first].decrypted)
        first++;
    buffer_text(reason, "it is encrypted, and ");
    add_origin(reason, &verdict->checks.items[first]);
    buffer_format(reason, " lists %.*s: %s", (int)span_last_index(span_of(node->name), '.'), node->name,
                  node->details->decrypt_problem);
}

/* Another copy helps only if this one was damaged. Some problems bring their own advice, after a semicolon.
 */
static const char *advice_on_list(const char *problem)
{
    bool is_damage = !strstr(problem, "; ") && !strstr(problem, "the limit of") &&
                     !span_starts_nocase(span_of(problem), "cannot ");
    return is_damage ? "; ask for this list again" : "";
}

/* For a file that matches its checksum and fails --deep. */
static const char *blame_for(const char *deep_error)
{
    if (strstr(deep_error, "the limit of"))
        return "";
    return archive_problem_is_ambiguity(deep_error)
               ? "; it matches its checksum, so it was made this way"
               : "; it matches its checksum, so it was broken at the source";
}

static void explain_error(const struct node *node, const struct verdict *verdict, struct buffer *reason)
{
    const struct node_details *details = node->details;
    struct error err;
    if (details && details->failure)
        buffer_text(reason, details->failure);
    else if (node_problem(node))
        buffer_text(reason, node_problem(node));
    else if (verdict->cause == CAUSE_ENCRYPTED && details && details->decrypt_problem)
        explain_encrypted(node, verdict, reason);
    else if (node->kind == NODE_FOLDER)
        buffer_text(reason, "it is listed as a file, but is a folder");
    else if (node->kind == NODE_ABSENT)
        buffer_text(reason, "there is no such file, and no checksum file lists it");
    else if (details && details->sidecar && details->sidecar->problem)
        buffer_format(reason, "%s%s", details->sidecar->problem, advice_on_list(details->sidecar->problem));
    else if (details && details->deep_error)
        buffer_format(reason, "%s%s", details->deep_error,
                      claims_have_digest(node->claims) ? blame_for(details->deep_error) : "");
    else if (lacks_algorithm(node, &err))
        buffer_text(reason, err.text);
    else
        buffer_text(reason, "no usual part size gives its multipart ETag: it is damaged, or was uploaded in "
                            "parts of another size (give --part-size)");
    if (verdict->checks.count && (node->kind == NODE_ABSENT || node->kind == NODE_FOLDER)) {
        buffer_text(reason, " (");
        add_origin(reason, &verdict->checks.items[0]);
        buffer_char(reason, ')');
    }
}

/* It goes through the same cases as explain_error. */
static enum fault_kind fault_of(const struct run *run, const struct node *node)
{
    const struct node_details *details = node->details;
    if (details && details->failure)
        return details->fault;
    if (node->kind == NODE_DANGLING || node->kind == NODE_SPECIAL)
        return FAULT_NOT_A_FILE;
    if (node_problem(node))
        return node_is_in_local_archive(run, node) ? FAULT_ARCHIVE : FAULT_UNKNOWN;
    if (node->kind == NODE_FOLDER)
        return FAULT_NOT_A_FILE;
    if (details && details->sidecar && details->sidecar->problem)
        return details->sidecar->is_untrusted ? FAULT_SIGNATURE : FAULT_DAMAGED_LIST;
    bool is_broken = details && details->deep_error && !strstr(details->deep_error, "the limit of");
    return is_broken ? details->deep_fault : FAULT_UNKNOWN;
}

static void explain_missing(const struct node *node, const struct verdict *verdict, struct buffer *reason)
{
    if (verdict->cause == CAUSE_RENAMED) {
        buffer_format(reason, "it is here under the name %s", verdict->other);
    } else if (verdict->cause == CAUSE_GAP && node->details) {
        buffer_text(reason, node->details->promise);
    } else if (node->details && node->details->counterpart) {
        buffer_format(reason, "the source, %s, has it, and the copy does not",
                      verdict->checks.items[0].sidecar);
    } else {
        buffer_text(reason, "listed in ");
        add_origin(reason, &verdict->checks.items[0]);
    }
    const char *more = node_problem(node) ? node_problem(node) : node->details ? node->details->reason : NULL;
    if (more)
        buffer_format(reason, "; %s", more);
}

static void explain_match(const struct node *node, const struct verdict *verdict, struct buffer *reason)
{
    if (node->details && node->details->superseded)
        buffer_text(reason, node->details->superseded);
    for (size_t i = 0; !reason->length && i < verdict->checks.count; i++) {
        const struct check *check = &verdict->checks.items[i];
        if (check->unpacked || check->decrypted)
            buffer_format(reason, "%s lists its %s, which agrees", check->sidecar,
                          check->unpacked ? "unpacked content" : "plain text");
    }
    for (const struct claim *claim = node->claims; claim && !reason->length; claim = claim->next)
        if (is_encrypted(node) && claim->flags & CLAIM_UNPACKED)
            buffer_format(reason, "%s lists it as %.*s, with the digest of the encrypted bytes",
                          claim->sidecar->path, (int)span_last_index(span_of(node->name), '.'), node->name);
}

static void explain_unlisted(const struct verdict *verdict, struct buffer *reason)
{
    const struct check *check = verdict_count_check(verdict);
    if (check && check->counted)
        buffer_format(reason, "its count of %s agrees with %s, which gives no digest",
                      label_count(check->records).text, check->sidecar);
    else
        buffer_format(reason, "%s names it, but gives no digest", verdict->checks.items[0].sidecar);
}

static void explain(const struct run *run, const struct node *node, const struct verdict *verdict,
                    struct buffer *reason)
{
    if (node->status == STATUS_MISMATCH)
        explain_mismatch(node, verdict, reason);
    else if (node->status == STATUS_ERROR)
        explain_error(node, verdict, reason);
    else if (node->status == STATUS_MISSING)
        explain_missing(node, verdict, reason);
    else if (node->status == STATUS_UNLISTED && node_problem(node))
        buffer_text(reason, node_problem(node));
    else if (node->status == STATUS_UNLISTED && verdict->checks.count)
        explain_unlisted(verdict, reason);
    else if (node->status == STATUS_UNLISTED && run->source)
        buffer_text(reason, "it is not in the source");
    else if (node->status == STATUS_MATCH)
        explain_match(node, verdict, reason);
    if (verdict->suspicion)
        buffer_format(reason, "%sit is %s",
                      reason->length                 ? "; but "
                      : node->status == STATUS_MATCH ? "it has the listed checksum, but "
                                                     : "",
                      verdict->suspicion);
}

/* Whether a part has its status regardless of its whole. */
static bool has_own_problem(const struct run *run, const struct node *part)
{
    bool is_named_only_by_series = part->status == STATUS_MISSING && !part->claims;
    return status_is_problem(part->status) && run_own_status(run, part) == part->status &&
           !is_named_only_by_series;
}

static void explain_part(const struct node *part, const struct verdict *of_whole, struct buffer *reason)
{
    const struct node *whole = node_whole(part);
    size_t count = node_split_file(whole)->series.members.count;
    buffer_format(reason, "part of %s", whole->name);
    if (part->status == STATUS_MISSING) {
        buffer_text(reason, ", which is listed in ");
        add_origin(reason, &of_whole->checks.items[0]);
        return;
    }
    if (part->status == STATUS_MATCH || part->status == STATUS_MISMATCH)
        buffer_format(reason, ", joined from %s part%s", label_count((int64_t)count).text,
                      label_plural((int64_t)count));
    if (of_whole->reason)
        buffer_format(reason, ": %s", of_whole->reason);
}

/* Gives a part the checks of its whole too, and the whole's reason unless it has its own. */
static void add_whole(const struct run *run, const struct node *part, struct verdict *verdict,
                      struct buffer *reason)
{
    struct verdict of_whole = { 0 };
    run_fill_verdict(run, node_whole(part), "", &of_whole);
    if (has_own_problem(run, part))
        explain(run, part, verdict, reason);
    else if (part->status && part->status < STATUS_SKIPPED)
        explain_part(part, &of_whole, reason);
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
    verdict->fault = node->status == STATUS_ERROR ? fault_of(run, node) : FAULT_UNKNOWN;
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
    if (node_whole(node) && !verdict->other_shard)
        add_whole(run, node, verdict, &scratch);
    else
        explain(run, node, verdict, &scratch);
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
