/* Comparing by a bucket's own checksums, on either side or both. The other side is hashed in the same way,
 * and the bucket is not read. */
#include "compare.h"
#include "digests.h"
#include "examine.h"
#include "schedule.h"
#include "store_checksums.h"

#include <string.h>

/* To hash a smaller file in vain costs less than a request. */
#define SMALL_FILE_BYTES ((int64_t)(4 * MIB))

struct side {
    struct run *run;
    struct node *node;
    struct store_checksums checksums; /* none if it has to be read */
};

struct pair {
    struct side copy, original;
    struct method methods[2]; /* by which they are compared */
    size_t method_count;
};

/* A manifest of the copy, and --deep, need its bytes anyway. */
static bool uses_checksums_of_copy(const struct run *run)
{
    return run_uses_store_checksums(run) && !run->options.always.count && !run->options.deep;
}

bool compare_uses_checksums(const struct run *run)
{
    return run->source && (run_uses_store_checksums(run->source) || uses_checksums_of_copy(run));
}

static const struct store_checksum *checksum_by(const struct side *side, struct method method)
{
    EACH (i, side->checksums)
        if (method_equal(side->checksums.items[i].digest.method, method))
            return &side->checksums.items[i];
    return NULL;
}

/* Those that both sides have, or else those of one. */
static void choose_methods(struct pair *pair)
{
    const struct store_checksums *offered =
        pair->original.checksums.count ? &pair->original.checksums : &pair->copy.checksums;
    pair->method_count = 0;
    EACH (i, *offered)
        if (checksum_by(&pair->copy, offered->items[i].digest.method))
            pair->methods[pair->method_count++] = offered->items[i].digest.method;
    if (pair->method_count)
        return;
    pair->copy.checksums.count = 0;
    EACH (i, *offered)
        pair->methods[pair->method_count++] = offered->items[i].digest.method;
}

/* With its run locked. */
static bool digest_of(const struct side *side, struct method method, struct digest *digest)
{
    const struct store_checksum *checksum = checksum_by(side, method);
    if (checksum)
        *digest = checksum->digest;
    return checksum || node_digest(side->node, method, digest);
}

static void start_read(const struct pair *pair, const struct side *side)
{
    if (side->checksums.count)
        return;
    run_lock(side->run);
    for (size_t i = 0; i < pair->method_count; i++)
        schedule_add_method(side->run, side->node, pair->methods[i]);
    schedule_submit(side->run);
    run_unlock(side->run);
}

/* An archive or a server is best read in its own order, so its reads are all queued before any starts. */
static void hold_serial_reads(struct run *run, bool is_held)
{
    for (; run; run = run->source) {
        run_lock(run);
        if (run->tree->store->is_serial)
            schedule_hold(run, is_held);
        run_unlock(run);
    }
}

static void await_read(const struct side *side)
{
    run_lock(side->run);
    side->run->is_read_awaited = true;
    schedule_submit(side->run);
    while (side->node->flags & (NODE_QUEUED | NODE_BUSY))
        pthread_cond_wait(&side->run->changed, &side->run->lock);
    side->run->is_read_awaited = false;
    run_unlock(side->run);
}

static void lock_both(const struct pair *pair)
{
    run_lock(pair->copy.run);
    run_lock(pair->original.run);
}

static void unlock_both(const struct pair *pair)
{
    run_unlock(pair->original.run);
    run_unlock(pair->copy.run);
}

static bool is_assumed(const struct side *side, struct method method)
{
    return checksum_by(side, method) && checksum_by(side, method)->is_assumed;
}

static bool differs_by_assumption(const struct pair *pair)
{
    bool differs = false;
    lock_both(pair);
    for (size_t i = 0; i < pair->method_count; i++) {
        struct method method = pair->methods[i];
        struct digest a, b;
        differs |= (is_assumed(&pair->copy, method) || is_assumed(&pair->original, method)) &&
                   digest_of(&pair->copy, method, &a) && digest_of(&pair->original, method, &b) &&
                   memcmp(a.bytes, b.bytes, method.length) != 0;
    }
    unlock_both(pair);
    return differs;
}

/* Locked. A cause is looked for only in bytes that need no download. */
static void release(struct run *run, struct node *copy)
{
    copy->details->is_compared_by_checksums = true;
    copy->flags &= ~NODE_AWAITED;
    if (uses_checksums_of_copy(run) && copy->kind == NODE_FILE && !(copy->flags & NODE_READ)) {
        examine_size(run, copy);
        copy->flags |= NODE_EXAMINED;
    }
    schedule_update(run, copy);
    schedule_submit(run);
}

static void deliver(const struct pair *pair)
{
    struct run *run = pair->copy.run;
    struct node *copy = pair->copy.node, *original = pair->original.node;
    lock_both(pair);
    for (size_t i = 0; i < pair->method_count; i++) {
        struct parsed_digest listed = { .guessed = false };
        if (!digest_of(&pair->original, pair->methods[i], &listed.digest)) {
            compare_fail_for_unread(run, copy, original);
            break;
        }
        copy->claims = i ? copy->claims : NULL; /* the size alone */
        run_add_claims(run, copy, claim_new(&run->arena, &listed, original->size),
                       store_checksums_sidecar(run));
    }
    if (pair->copy.checksums.count) {
        for (size_t i = 0; i < pair->method_count; i++)
            digests_store(run, copy, &checksum_by(&pair->copy, pair->methods[i])->digest);
        copy->details->has_unread_digests = true;
        copy->flags |= NODE_READ | NODE_EXAMINED;
    }
    release(run, copy);
    unlock_both(pair);
}

/* False if the pair has become an error. */
static bool ask(struct pair *pair, struct side *side, enum checksum_effort effort)
{
    struct run *run = pair->copy.run;
    struct error err;
    if (store_checksums_ask(side->run, side->node, effort, &side->checksums, &err))
        return true;
    run_lock(run);
    if (side == &pair->copy)
        run_set_failure(run, side->node, err.text);
    else if (pair->copy.node->kind == NODE_FILE)
        compare_fail_for_source(run, pair->copy.node, err.text);
    release(run, pair->copy.node);
    run_unlock(run);
    return false;
}

static void start_reads(const struct pair *pair)
{
    start_read(pair, &pair->copy);
    start_read(pair, &pair->original);
}

static void await_reads(const struct pair *pair)
{
    await_read(&pair->copy);
    await_read(&pair->original);
}

/* False if it is left to be downloaded. */
static bool finish(struct pair *pair)
{
    await_reads(pair);
    if (differs_by_assumption(pair)) {
        if ((pair->original.checksums.count && !ask(pair, &pair->original, CHECKSUMS_CERTAIN)) ||
            (pair->copy.checksums.count && !ask(pair, &pair->copy, CHECKSUMS_CERTAIN)))
            return true;
        choose_methods(pair);
        start_reads(pair);
        await_reads(pair);
    }
    if (pair->method_count)
        deliver(pair);
    return pair->method_count;
}

static bool may_be_equal(const struct pair *pair)
{
    int64_t size = pair->copy.node->size, original_size = pair->original.node->size;
    return pair->copy.node->kind == NODE_FILE && (size == original_size || size < 0 || original_size < 0);
}

/* The verdict on a missing file, or on one of another size, is clear. A checksum of the whole content may
 * still show its cause. */
static void deliver_for_cause(struct pair *pair)
{
    pair->method_count = pair->copy.checksums.count = 0;
    bool can_read_copy = !uses_checksums_of_copy(pair->copy.run);
    for (size_t i = 0; can_read_copy && i < pair->original.checksums.count; i++)
        if (!algorithm_is_composite(pair->original.checksums.items[i].digest.method.algorithm))
            pair->methods[pair->method_count++] = pair->original.checksums.items[i].digest.method;
    deliver(pair);
}

static bool can_be_delivered_unread(const struct pair *pair)
{
    bool has_doubt = false;
    for (size_t i = 0; i < pair->method_count; i++)
        has_doubt |=
            is_assumed(&pair->original, pair->methods[i]) || is_assumed(&pair->copy, pair->methods[i]);
    return pair->original.checksums.count && !has_doubt;
}

static bool take_listed_checksum(struct side *side)
{
    return store_checksums_ask(side->run, side->node, CHECKSUMS_LISTED, &side->checksums,
                               &(struct error){ 0 }) &&
           side->checksums.count;
}

/* An ETag that equals the other side's MD5 has shown itself to be a digest, and the listing gave it for free.
 * Leaves the other files in the list. */
static void match_by_listing(struct run *run, struct nodes *copies)
{
    VECTOR(struct pair) started = { 0 };
    size_t left = 0;
    hold_serial_reads(run, true);
    EACH (i, *copies) {
        run_lock(run);
        struct pair pair = { { run, copies->items[i] },
                             { run->source, copies->items[i]->details->counterpart } };
        run_unlock(run);
        if (may_be_equal(&pair) && pair.copy.node->size < SMALL_FILE_BYTES &&
            (!run_uses_store_checksums(run->source) || take_listed_checksum(&pair.original)) &&
            (!uses_checksums_of_copy(run) || take_listed_checksum(&pair.copy))) {
            choose_methods(&pair);
            start_reads(&pair);
            PUSH(started, pair);
        } else {
            copies->items[left++] = pair.copy.node;
        }
    }
    hold_serial_reads(run, false);
    EACH (i, started) {
        await_reads(&started.items[i]);
        if (differs_by_assumption(&started.items[i]))
            copies->items[left++] = started.items[i].copy.node;
        else
            deliver(&started.items[i]);
    }
    copies->count = left;
    free(started.items);
}

static void compare_by_asking(struct run *run, struct nodes *copies)
{
    struct run *source = run->source;
    struct nodes originals = { 0 }, present = { 0 }, to_download = { 0 };
    VECTOR(struct pair) started = { 0 };
    run_lock(run);
    EACH (i, *copies) {
        PUSH(originals, copies->items[i]->details->counterpart);
        if (uses_checksums_of_copy(run) && copies->items[i]->kind == NODE_FILE)
            PUSH(present, copies->items[i]);
    }
    run_unlock(run);
    hold_serial_reads(run, true);
    for (size_t i = 0, next_present = 0; i < copies->count; i++) {
        struct pair pair = { { run, copies->items[i] }, { source, originals.items[i] } };
        bool asks_copy = next_present < present.count && present.items[next_present] == pair.copy.node;
        bool asks_source = run_uses_store_checksums(source);
        if (run->throttle.cancelled) {
            PUSH(to_download, pair.copy.node);
            continue;
        }
        if (asks_source)
            store_checksums_look_ahead(source, &originals, i);
        if (asks_copy)
            store_checksums_look_ahead(run, &present, next_present++);
        if ((asks_source && !ask(&pair, &pair.original, CHECKSUMS_USUAL)) ||
            (asks_copy && !ask(&pair, &pair.copy, CHECKSUMS_USUAL)))
            continue;
        choose_methods(&pair);
        if (!may_be_equal(&pair)) {
            deliver_for_cause(&pair);
        } else if (!pair.method_count) {
            PUSH(to_download, pair.copy.node);
        } else if (can_be_delivered_unread(&pair)) {
            deliver(&pair);
        } else {
            start_reads(&pair);
            PUSH(started, pair);
        }
    }
    hold_serial_reads(run, false);
    EACH (i, started)
        if (!finish(&started.items[i]))
            PUSH(to_download, started.items[i].copy.node);
    free(started.items);
    free(present.items);
    free(originals.items);
    free(copies->items);
    *copies = to_download;
}

void compare_by_checksums(struct run *run, struct nodes *copies)
{
    /* Fewer take one round trip, which may bring a stronger checksum. */
    if (copies->count > PREFETCH_FILES)
        match_by_listing(run, copies);
    compare_by_asking(run, copies);
}
