#include "store_checksums.h"

#include "digests.h"
#include "schedule.h"
#include "sumsight/fetch.h"

#include <string.h>

/* What is known of one file's, in a copy or an intake. */
struct asked_checksums {
    struct store_checksums checksums;
    const char *problem; /* why they could not be had; or NULL */
};

bool run_uses_store_checksums(const struct run *run)
{
    return run && run->tree->store->ops->checksums && !run->options.ignores_store_checksums;
}

struct sidecar *store_checksums_sidecar(struct run *run)
{
    if (!run->store_sidecar) {
        run->store_sidecar =
            run_new_sidecar(run, run->source ? run->options.source : "the bucket's own checksum");
        run->store_sidecar->format = "source";
        run->store_sidecar->is_store = true;
    }
    return run->store_sidecar;
}

const struct claim *store_checksums_first_claim(const struct claim *claims)
{
    while (claims && !claims->sidecar->is_store)
        claims = claims->next;
    return claims;
}

void store_checksums_look_ahead(struct run *run, const struct nodes *nodes, size_t index)
{
    struct store *store = run->tree->store;
    size_t end = MIN(index + PREFETCH_FILES, nodes->count);
    for (size_t i = index ? index + PREFETCH_FILES - 1 : 0; i < end; i++)
        store->ops->prefetch_checksums(store, nodes->items[i]);
}

bool store_checksums_ask(struct run *run, const struct node *node, enum checksum_effort effort,
                         struct store_checksums *checksums, struct error *err)
{
    struct store *store = run->tree->store;
    struct watched_call call;
    watchdog_enter(&run->tree->watchdog, &call, node);
    bool is_answered = store->ops->checksums(store, node, effort, checksums, err);
    watchdog_leave(&call);
    return is_answered;
}

/* A split file's whole is no object, and its parts are not read by themselves. */
static bool is_object(const struct run *run, const struct node *node)
{
    return run_uses_store_checksums(run) && node->kind == NODE_FILE && node->extra &&
           tree_store_of(run->tree, node) == run->tree->store;
}

/* Locked. */
static void keep(struct run *run, struct node *node, const struct store_checksums *checksums,
                 const struct error *failure)
{
    struct asked_checksums *asked = arena_alloc(&run->arena, sizeof *asked);
    if (failure)
        asked->problem = arena_text(&run->arena, failure->text);
    else
        asked->checksums = *checksums;
    /* Beside the vendor's digest and a CRC, a multipart ETag would only slow a large download. */
    if (asked->checksums.count == 2 && asked->checksums.items[1].digest.method.algorithm == ALG_ETAG &&
        claims_have_digest(node->claims))
        asked->checksums.count = 1;
    node_details_of(run, node)->asked_checksums = asked;
    EACH (i, asked->checksums)
        schedule_add_method(run, node, asked->checksums.items[i].digest.method);
}

static void ask_and_keep(struct run *run, struct node *node, enum checksum_effort effort)
{
    struct store_checksums checksums;
    struct error err;
    bool is_answered = store_checksums_ask(run, node, effort, &checksums, &err);
    run_lock(run);
    keep(run, node, &checksums, is_answered ? NULL : &err);
    run_unlock(run);
}

bool fetch_listed_store_checksum(struct run *run, const struct node *node, struct digest *digest)
{
    struct store_checksums listed = { 0 };
    if (is_object(run, node))
        store_checksums_ask(run, node, CHECKSUMS_LISTED, &listed, &(struct error){ 0 });
    *digest = listed.items[0].digest;
    return listed.count;
}

void fetch_set_store_checksum(struct run *run, struct node *node, const struct digest *digest)
{
    run_lock(run);
    keep(run, node, &(struct store_checksums){ { { *digest } }, 1 }, NULL);
    run_unlock(run);
}

/* A request of its own would double the cost of a small file. So every checksum that its download may bring
 * is computed, which costs far less. */
static bool leave_to_download(struct run *run, struct node *node)
{
    static const enum algorithm possible[] = { ALG_MD5,   ALG_SHA1,   ALG_SHA256,
                                               ALG_CRC32, ALG_CRC32C, ALG_CRC64NVME };
    if (node->size >= SEARCH_HEAD_BYTES || !fetch_listed_store_checksum(run, node, &(struct digest){ 0 }))
        return false;
    run_lock(run);
    for (size_t i = 0; i < COUNT(possible); i++)
        schedule_add_method(run, node, method_of(possible[i]));
    run_unlock(run);
    return true;
}

void fetch_ask_store_checksums(struct run *run, const struct nodes *nodes)
{
    struct nodes to_ask = { 0 };
    EACH (i, *nodes)
        if (is_object(run, nodes->items[i]) &&
            !(run->options.is_copying && leave_to_download(run, nodes->items[i])))
            PUSH(to_ask, nodes->items[i]);
    for (size_t i = 0; i < to_ask.count && !run->throttle.cancelled; i++) {
        store_checksums_look_ahead(run, &to_ask, i);
        ask_and_keep(run, to_ask.items[i], CHECKSUMS_USUAL);
    }
    free(to_ask.items);
}

/* Locked, as are the other static functions from here on. */
static const struct asked_checksums *asked_of(const struct node *node)
{
    return node->details ? node->details->asked_checksums : NULL;
}

static void claim_once(struct run *run, struct node *node, const struct digest *digest)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->sidecar->is_store && claim->algorithm == digest->method.algorithm)
            return;
    run_add_claims(run, node, claim_new(&run->arena, &(struct parsed_digest){ *digest }, -1),
                   store_checksums_sidecar(run));
}

const char *fetch_publish_store_checksums(struct run *run, struct node *node)
{
    run_lock(run);
    const struct asked_checksums *asked = asked_of(node);
    bool is_covered = claims_have_digest(node->claims);
    for (size_t i = 0; asked && i < asked->checksums.count; i++) {
        const struct store_checksum *checksum = &asked->checksums.items[i];
        if (!algorithm_is_composite(checksum->digest.method.algorithm) &&
            !(checksum->is_assumed && is_covered))
            claim_once(run, node, &checksum->digest);
    }
    if (asked)
        schedule_update(run, node);
    run_unlock(run);
    return asked ? asked->problem : NULL;
}

static enum finding finding_of(const struct node *node, const struct digest *expected)
{
    struct digest actual;
    if (!node_digest(node, expected->method, &actual))
        return FINDING_UNKNOWN;
    return memcmp(actual.bytes, expected->bytes, expected->method.length) ? FINDING_DIFFERS : FINDING_AGREES;
}

static void claim_where(struct run *run, struct node *node, enum finding finding)
{
    const struct asked_checksums *asked = asked_of(node);
    for (size_t i = 0; asked && i < asked->checksums.count; i++)
        if (finding_of(node, &asked->checksums.items[i].digest) == finding)
            claim_once(run, node, &asked->checksums.items[i].digest);
}

void store_checksums_claim_agreeing(struct run *run, struct node *node)
{
    claim_where(run, node, FINDING_AGREES);
}

static bool differs_by_assumption(const struct node *node)
{
    const struct store_checksums *checksums = &asked_of(node)->checksums;
    bool differs = false;
    EACH (i, *checksums)
        differs |= checksums->items[i].is_assumed &&
                   finding_of(node, &checksums->items[i].digest) == FINDING_DIFFERS;
    return differs;
}

static void ask_unlocked(struct run *run, struct node *node, enum checksum_effort effort)
{
    run_unlock(run);
    ask_and_keep(run, node, effort);
    run_lock(run);
}

void store_checksums_check_read(struct run *run, struct node *node)
{
    if (!is_object(run, node))
        return;
    run_lock(run);
    if (node->flags & NODE_READ && !node->details->failure) {
        if (!asked_of(node))
            ask_unlocked(run, node, CHECKSUMS_USUAL);
        if (differs_by_assumption(node))
            ask_unlocked(run, node, CHECKSUMS_CERTAIN);
        if (asked_of(node)->problem)
            run_set_failure(run, node, asked_of(node)->problem);
        /* A copy's file that the vendor's lists leave out must stay unlisted. */
        if (!run->options.is_copying || claims_have_digest(node->claims))
            claim_where(run, node, FINDING_AGREES);
        claim_where(run, node, FINDING_DIFFERS);
        schedule_update(run, node);
        schedule_submit(run);
    }
    run_unlock(run);
}

bool fetch_differs_from_store(struct run *run, const struct node *node)
{
    bool differs = false;
    run_lock(run);
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        differs |= claim->sidecar->is_store && !(claim->flags & CLAIM_CONFIRMED);
    run_unlock(run);
    return differs;
}
