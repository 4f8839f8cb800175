#include "reason.h"

#include "compare.h"
#include "content/content.h"
#include "split/split.h"
#include "store_checksums.h"

#include <string.h>

static void add_origin(struct buffer *reason, const struct check *check)
{
    buffer_text(reason, check->sidecar);
    if (check->line)
        buffer_format(reason, " line %u", check->line);
}

/* The claim behind a check, if its size is in blocks. */
static const struct claim *claim_in_blocks(const struct node *node, const struct check *check)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->flags & CLAIM_SIZE_IN_BLOCKS && claim->line == check->line &&
            !strcmp(claim->sidecar->path, check->sidecar))
            return claim;
    return NULL;
}

static void explain_chunks(const struct claim *claim, const struct check *check, int64_t size,
                           struct buffer *reason)
{
    int64_t chunk = claim_block_bytes(claim, ALG_HADOOP_CRC), chunks = size / chunk + (size % chunk != 0);
    if (size < 0 || chunks == claim->size) {
        buffer_format(reason, "the CRC-32 of one of its %s-byte chunks differs from %s",
                      label_count(chunk).text, check->sidecar);
        return;
    }
    buffer_format(reason, "it has %s chunk%s of %s bytes where %s has CRCs for %s: %s",
                  label_count(chunks).text, label_plural(chunks), label_count(chunk).text, check->sidecar,
                  label_count(claim->size).text,
                  chunks < claim->size ? "the file may be cut short" : "that list may be cut short or stale");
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
    const struct claim *in_blocks = claim_in_blocks(node, differing);
    if (in_blocks && in_blocks->algorithm == ALG_HADOOP_CRC) {
        explain_chunks(in_blocks, differing, size, reason);
    } else if (differing->expected_size >= 0 && size >= 0 && size != differing->expected_size) {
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
        buffer_format(reason, ", though it agrees with %s%s", agreeing->sidecar,
                      agreeing->from_store    ? ", so the download is not at fault"
                      : differing->from_store ? ""
                                              : ": one of the lists may be stale");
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

static void add_untried_algorithm(const struct run *run, const struct node *node, struct buffer *reason)
{
    struct file_facts facts;
    struct methods untried = { 0 };
    run_get_facts(run, node, &facts);
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (!(claim->flags & CLAIM_CONFIRMED) && judge_tries_few_algorithms(&facts, &run->rules, claim))
            judge_add_methods(&facts, &(struct judge_rules){ .tries_every_algorithm = true }, claim, true,
                              &untried);
    judge_drop_known(&facts, &untried);
    if (untried.count && facts.was_examined) {
        struct label name = method_name(untried.items[0]);
        buffer_format(
            reason,
            "; no algorithm is named, and rare ones such as %s were not tried: --expect %s:DIGEST tries one",
            name.text, name.text);
    }
    free(untried.items);
}

/* Some servers that are compatible with S3 give ETags that only look like digests. */
static void add_doubt_of_store(const struct run *run, const struct node *node, struct buffer *reason)
{
    bool is_etag_alone = store_checksums_first_claim(node->claims);
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->sidecar->is_store)
            is_etag_alone &= !(claim->flags & CLAIM_CONFIRMED) ==
                             (method_of_parts(claim_method(claim)).algorithm == ALG_MD5);
    if (is_etag_alone && !run->store_sidecar->has_true_etags)
        buffer_format(reason, "; that is the bucket's ETag, and if this server's are no digests, give %s",
                      run->source ? "--download" : "--no-store-checksums");
}

static void explain_mismatch(const struct run *run, const struct node *node, const struct verdict *verdict,
                             struct buffer *reason)
{
    const struct node_details *details = node->details;
    if (verdict->cause == CAUSE_SWAPPED)
        buffer_format(reason, "this is the content listed for %s: the names were mixed up", verdict->other);
    else if (details && verdict->cause && verdict->cause == details->cause && details->reason)
        buffer_text(reason, details->reason);
    else if (details && details->unpack_problem)
        buffer_format(reason, "its %s is listed, but %s",
                      node_is_encrypted(node) ? "plain text" : "unpacked content", details->unpack_problem);
    else
        explain_difference(node, verdict, reason);
    /* A sound file may also end in zeros, or have an odd name. */
    if (!verdict->cause || verdict->cause == CAUSE_ZERO_FILLED || verdict->cause == CAUSE_WRONG_TYPE)
        add_untried_algorithm(run, node, reason);
    if (!verdict->cause && node->claims && (node->claims->size < 0 || node->claims->size == node->size))
        add_doubt_of_store(run, node, reason);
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
enum fault_kind reason_fault(const struct run *run, const struct node *node)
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
        if (node_is_encrypted(node) && claim->flags & CLAIM_UNPACKED)
            buffer_format(reason, "%s lists it as %.*s, with the digest of the encrypted bytes",
                          claim->sidecar->path, (int)span_last_index(span_of(node->name), '.'), node->name);
}

static void explain_proof(const struct node *node, const struct verdict *verdict, struct buffer *reason)
{
    if (!store_checksums_first_claim(node->claims)) {
        buffer_text(reason, "downloaded, since the bucket has no checksum of it that can be used");
        return;
    }
    buffer_text(reason, "by the bucket's own ");
    EACH (i, verdict->checks)
        if (verdict->checks.items[i].from_store)
            buffer_format(reason, "%s%s", i && verdict->checks.items[i - 1].from_store ? " and " : "",
                          verdict->checks.items[i].algorithm);
}

static void explain_unlisted(const struct node *node, const struct verdict *verdict, struct buffer *reason)
{
    const struct check *check = verdict_count_check(verdict);
    if (check && check->counted)
        buffer_format(reason, "its count of %s agrees with %s, which gives no digest",
                      label_count(check->records).text, check->sidecar);
    else if (node->claims && node->claims->sidecar->may_hold_id)
        buffer_format(reason,
                      "%s holds a value that is not its digest: that is an id, or else the file is damaged",
                      node->claims->sidecar->path);
    else
        buffer_format(reason, "%s names it, but gives no digest", verdict->checks.items[0].sidecar);
}

void reason_of_verdict(const struct run *run, const struct node *node, const struct verdict *verdict,
                       struct buffer *reason)
{
    if (node->status == STATUS_MISMATCH)
        explain_mismatch(run, node, verdict, reason);
    else if (node->status == STATUS_ERROR)
        explain_error(node, verdict, reason);
    else if (node->status == STATUS_MISSING)
        explain_missing(node, verdict, reason);
    else if (node->status == STATUS_UNLISTED && node_problem(node))
        buffer_text(reason, node_problem(node));
    else if (node->status == STATUS_UNLISTED && verdict->checks.count)
        explain_unlisted(node, verdict, reason);
    else if (node->status == STATUS_UNLISTED && run->source)
        buffer_text(reason, "it is not in the source");
    else if (node->status == STATUS_MATCH && compare_uses_checksums(run))
        explain_proof(node, verdict, reason);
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

void reason_of_part(const struct run *run, const struct node *part, const struct verdict *verdict,
                    const struct verdict *of_whole, struct buffer *reason)
{
    if (has_own_problem(run, part))
        reason_of_verdict(run, part, verdict, reason);
    else if (part->status && part->status < STATUS_SKIPPED)
        explain_part(part, of_whole, reason);
}
