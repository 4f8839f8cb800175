/* Claims and digests in, a status out. This is the only place where a file becomes a match. */
#include "run.h"

#include <string.h>

/* Past this size, trying every algorithm of a length takes too long to do when the list's other entries have
 * already shown which it uses. */
#define ALWAYS_TRY_ALL_BYTES ((int64_t)(64 * MIB))

static bool may_be_of(const struct claim *claim, struct method method)
{
    bool form_fits = claim->flags & CLAIM_EITHER_FORM || method.unpacked == !!(claim->flags & CLAIM_UNPACKED);
    if (!form_fits || !claim->algorithm || claim->length != method.length)
        return false;
    if (!(claim->flags & CLAIM_GUESSED))
        return claim->algorithm == method.algorithm;
    enum algorithm candidate = ALG_NONE;
    while ((candidate = algorithm_next_of_length(candidate, claim->length)) && candidate != method.algorithm)
        continue;
    return candidate;
}

static bool confirm(struct node *node, struct method method, const uint8_t *bytes)
{
    bool any = false;
    for (struct claim *claim = node->claims; claim; claim = claim->next) {
        if (claim->flags & CLAIM_CONFIRMED || !may_be_of(claim, method) ||
            memcmp(claim->bytes, bytes, claim->length) != 0)
            continue;
        if (claim->flags & CLAIM_GUESSED && !claim->sidecar->learned[claim->length])
            claim->sidecar->learned[claim->length] = method.algorithm;
        claim->algorithm = method.algorithm;
        claim->flags &= ~(CLAIM_GUESSED | CLAIM_EITHER_FORM | CLAIM_UNPACKED);
        claim->flags |= CLAIM_CONFIRMED | (method.unpacked ? CLAIM_UNPACKED : 0);
        any = true;
    }
    return any;
}

static struct method computed_method(const struct computed_digest *computed)
{
    return (struct method){ computed->algorithm, computed->length, computed->unpacked, computed->part_bytes };
}

struct method claim_method(const struct claim *claim)
{
    uint8_t learned = claim->flags & CLAIM_GUESSED ? claim->sidecar->learned[claim->length] : ALG_NONE;
    return (struct method){ learned ? learned : claim->algorithm, claim->length,
                            claim->flags & CLAIM_UNPACKED, 0 };
}

static const uint8_t *known_bytes(const struct node *node, struct method method)
{
    for (const struct computed_digest *computed = node->computed; computed; computed = computed->next)
        if (method_equal(computed_method(computed), method))
            return computed->bytes;
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->flags & CLAIM_CONFIRMED && method_equal(claim_method(claim), method))
            return claim->bytes;
    return NULL;
}

bool node_digest(const struct node *node, struct method method, struct digest *digest)
{
    const uint8_t *bytes = node->details && node->details->failure ? NULL : known_bytes(node, method);
    digest->method = method;
    if (bytes)
        memcpy(digest->bytes, bytes, method.length);
    return bytes;
}

void store_digest(struct run *run, struct node *node, const struct digest *digest)
{
    struct method method = digest->method;
    /* The user's own claims come and go, so they cannot be where a digest is kept. */
    bool replaceable = node->claims && node->claims->sidecar == run->user;
    if ((confirm(node, method, digest->bytes) && !method.part_bytes && !replaceable) ||
        (!replaceable && known_bytes(node, method)))
        return;
    struct computed_digest *computed = arena_alloc(&run->arena, sizeof *computed + method.length);
    *computed = (struct computed_digest){ node->computed, method.part_bytes, method.unpacked,
                                          method.algorithm, method.length };
    memcpy(computed->bytes, digest->bytes, method.length);
    node->computed = computed;
}

static void gather_known(const struct node *node, struct cached_digests *known)
{
    struct methods seen = { 0 };
    for (const struct computed_digest *computed = node->computed; computed; computed = computed->next)
        methods_add(&seen, computed_method(computed));
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->flags & CLAIM_CONFIRMED && claim->algorithm != ALG_ETAG)
            methods_add(&seen, claim_method(claim));
    known->digests.count = 0;
    EACH (i, seen) {
        struct digest digest;
        if (node_digest(node, seen.items[i], &digest))
            PUSH(known->digests, digest);
    }
    free(seen.items);
}

bool node_cached_digests(const struct node *node, struct cached_digests *cached)
{
    if (!(node->flags & NODE_READ) ||
        (node->details && (node->details->failure || node->details->deep_error || node->details->unchecked)))
        return false;
    gather_known(node, cached);
    /* Unpacked digests are no use without the unpacked size. */
    size_t kept = 0;
    EACH (i, cached->digests)
        if (!cached->digests.items[i].method.unpacked)
            cached->digests.items[kept++] = cached->digests.items[i];
    cached->digests.count = kept;
    cached->stamp = node->stamp;
    cached->read_at = node->details ? node->details->read_at : 0;
    return kept;
}

void confirm_claims(struct node *node)
{
    const struct claim *open = node->claims;
    while (open && (open->flags & CLAIM_CONFIRMED || !open->algorithm))
        open = open->next;
    if (!open || !(node->flags & NODE_READ))
        return;
    struct cached_digests known = { 0 };
    gather_known(node, &known);
    EACH (i, known.digests)
        confirm(node, known.digests.items[i].method, known.digests.items[i].bytes);
    free(known.digests.items);
}

/* The part sizes that the usual upload tools choose and that give the listed number of parts. */
static void add_etag_methods(const struct run *run, int64_t size, const struct claim *claim,
                             struct methods *set)
{
    static const int64_t usual[] = { 8,   5,   16,  15,  10,  20,  25,   32,   50,   64,   100,
                                     128, 200, 250, 256, 500, 512, 1000, 1024, 2048, 4096, 5120 };
    const int64_t mebibyte = (int64_t)MIB, parts = etag_part_count(claim->bytes);
    struct method method = claim_method(claim);
    if (run->options.part_bytes || parts == 1) {
        method.part_bytes = parts == 1 ? (uint64_t)1 << 46 : (uint64_t)run->options.part_bytes;
        methods_add(set, method);
        return;
    }
    for (size_t i = 0; i <= 2 * COUNT(usual); i++) {
        int64_t least_that_fits = ((size + parts - 1) / parts + mebibyte - 1) / mebibyte * mebibyte;
        int64_t part = i == 2 * COUNT(usual) ? least_that_fits : usual[i / 2] * (i % 2 ? 1000000 : mebibyte);
        method.part_bytes = (uint64_t)part;
        if (part && (size + part - 1) / part == parts)
            methods_add(set, method);
    }
}

static void add_claim_methods(const struct run *run, const struct node *node, const struct claim *claim,
                              bool alternatives, struct methods *set)
{
    struct method method = claim_method(claim);
    if (!claim->algorithm) {
        if (claim->flags & CLAIM_UNPACKED) /* any digest makes the unpacked size known */
            methods_add(set, (struct method){ ALG_CRC32, 4, true, 0 });
        return;
    }
    if (claim->algorithm == ALG_ETAG) {
        add_etag_methods(run, node->size, claim, set);
        return;
    }
    bool decided = claim->sidecar->learned[claim->length] && node->size > ALWAYS_TRY_ALL_BYTES;
    bool try_all = alternatives && claim->flags & CLAIM_GUESSED && !decided;
    for (enum algorithm next = ALG_NONE;; method.algorithm = (uint8_t)next) {
        methods_add(set, method);
        if (claim->flags & CLAIM_EITHER_FORM)
            methods_add(set, (struct method){ method.algorithm, method.length, false, 0 });
        if (!try_all || !(next = algorithm_next_of_length(next, claim->length)))
            break;
    }
}

/* Also drops what cannot be computed. */
static void drop_known(const struct node *node, struct methods *set)
{
    bool cannot_unpack = node->details && node->details->unpack_problem;
    size_t kept = 0;
    EACH (i, *set)
        if (!known_bytes(node, set->items[i]) && !(set->items[i].unpacked && cannot_unpack) &&
            method_is_available(set->items[i], NULL))
            set->items[kept++] = set->items[i];
    set->count = kept;
}

void missing_methods(const struct run *run, const struct node *node, bool alternatives, struct methods *set)
{
    set->count = 0;
    if (node->kind != NODE_FILE || (node->details && node->details->failure))
        return;
    for (size_t i = 0; node->details && i < node->details->needs.count; i++)
        methods_add(set, node->details->needs.items[i]);
    if (!(node->flags & NODE_SKIPPED)) {
        for (const struct claim *claim = node->claims; claim; claim = claim->next)
            if (!(claim->flags & CLAIM_CONFIRMED))
                add_claim_methods(run, node, claim, alternatives, set);
        EACH (i, run->options.always)
            methods_add(set, run->options.always.items[i]);
        if (node->flags & NODE_AWAITED ||
            (run->options.hash_unlisted && !node->role && !node_has_digest_claim(node)))
            methods_add(set, method_of(ALG_SHA256));
    }
    drop_known(node, set);
}

bool size_differs(const struct node *node, const struct claim *claim)
{
    int64_t size = node->size;
    if (claim->size < 0 || size < 0 || (node_is_sequential(node) && !(node->flags & NODE_READ)))
        return false;
    if (claim->flags & CLAIM_UNPACKED) {
        if (!node->details || !node->details->has_unpacked_size)
            return node->details && node->details->unpack_problem;
        size = node->details->unpacked_size;
    }
    return claim->size != (claim->flags & CLAIM_SIZE_IN_KIB ? (size + 1023) / 1024 : size);
}

enum finding digest_finding(const struct run *run, const struct node *node, const struct claim *claim)
{
    if (claim->flags & CLAIM_CONFIRMED)
        return FINDING_AGREES;
    if (!method_is_available(claim_method(claim), NULL))
        return FINDING_UNDECIDED;
    bool by_parts =
        claim->algorithm == ALG_ETAG && etag_part_count(claim->bytes) > 1 && !run->options.part_bytes;
    if (!(node->flags & NODE_READ) && !by_parts)
        return FINDING_UNKNOWN;
    struct methods unknown = { 0 };
    add_claim_methods(run, node, claim, !(node->flags & NODE_EXAMINED), &unknown);
    drop_known(node, &unknown);
    free(unknown.items);
    if (unknown.count)
        return FINDING_UNKNOWN;
    return !claim->algorithm ? FINDING_AGREES : by_parts ? FINDING_UNDECIDED : FINDING_DIFFERS;
}

static enum status judge_claims(const struct run *run, const struct node *node)
{
    bool covered = false, differs = false, unknown = false, undecided = false;
    for (const struct claim *claim = node->claims; claim; claim = claim->next) {
        enum finding finding = claim->algorithm || claim->flags & CLAIM_UNPACKED
                                   ? digest_finding(run, node, claim)
                                   : FINDING_AGREES;
        covered |= claim->algorithm != ALG_NONE;
        differs |= finding == FINDING_DIFFERS || size_differs(node, claim);
        unknown |= finding == FINDING_UNKNOWN;
        undecided |= finding == FINDING_UNDECIDED;
    }
    if (differs)
        return STATUS_MISMATCH;
    if (node->flags & NODE_SKIPPED && (unknown || undecided || !covered))
        return STATUS_SKIPPED;
    if (unknown || node->flags & NODE_AWAITED)
        return STATUS_PENDING;
    return undecided ? STATUS_ERROR : covered ? STATUS_MATCH : STATUS_UNLISTED;
}

static enum status judge_file(const struct run *run, const struct node *node)
{
    const struct node_details *details = node->details;
    if (details && details->failure)
        return STATUS_ERROR;
    enum status status = judge_claims(run, node);
    if (status == STATUS_MISMATCH || (details && details->bag_mismatch))
        return STATUS_MISMATCH;
    if (status == STATUS_PENDING || status == STATUS_ERROR)
        return status;
    if (run->options.deep && status != STATUS_SKIPPED && !(node->flags & NODE_READ) && !node->role)
        return STATUS_PENDING;
    bool excused = status == STATUS_MATCH || (status == STATUS_SKIPPED && node_has_digest_claim(node));
    if (node->role == ROLE_DAMAGED_LIST || (node->role == ROLE_FAILED_LIST && !excused) ||
        (details && details->deep_error))
        return STATUS_ERROR;
    if (node->role == ROLE_LIST && !node->claims)
        return STATUS_QUIET;
    if (node->role == ROLE_LIST)
        return run->reports_entries ? status : STATUS_QUIET;
    return node->role && !node_has_digest_claim(node) ? STATUS_QUIET : status;
}

static enum status judge_node(const struct run *run, const struct node *node)
{
    bool failed = node->details && node->details->failure;
    switch ((enum node_kind)node->kind) {
    case NODE_FILE:
        return judge_file(run, node);
    case NODE_FOLDER:
        return node_problem(node) || node->claims || failed ? STATUS_ERROR : STATUS_QUIET;
    case NODE_SPECIAL:
        return node->claims || failed                        ? STATUS_ERROR
               : node->details && node->details->counterpart ? STATUS_QUIET
                                                             : STATUS_UNLISTED;
    case NODE_ABSENT:
    case NODE_DANGLING:
        return failed || !node->claims       ? STATUS_ERROR
               : run->options.ignore_missing ? STATUS_IGNORED
                                             : STATUS_MISSING;
    case NODE_FAULTY:
        break;
    }
    return STATUS_ERROR;
}

enum status judge(const struct run *run, const struct node *node)
{
    enum status status = judge_node(run, node);
    if (status > STATUS_SKIPPED || !(node->flags & NODE_SKIPPED))
        return status;
    /* Each path is reported by one shard, and a manifest is about its own files only. Otherwise it is just
     * the reading that is left out. */
    bool for_manifest = run->options.no_sidecars && !run->source;
    return for_manifest || shard_excludes(run, node) ? STATUS_SKIPPED : status;
}
