#include "renames.h"

#include "digests.h"
#include "schedule.h"

#include <string.h>

struct rename_search {
    struct run *run;
    struct nodes mismatched, missing, unlisted;
    struct map by_digest; /* method and bytes -> node */
};

/* One row of an index of the claims, which is sorted by the start of the digest and then by path. */
struct listed_digest {
    uint32_t start, position;
    struct node *node;
};

struct key {
    uint8_t bytes[DIGEST_MAX + 2];
    size_t length;
};

static struct key key_of(struct method method, const uint8_t *bytes)
{
    struct key key = { { method.algorithm, method.length }, 2 + (size_t)method.length };
    memcpy(key.bytes + 2, bytes, method.length);
    return key;
}

static bool is_distinctive(const struct claim *claim)
{
    return claim->length >= 4 && !algorithm_is_composite(claim->algorithm) && !claim_method(claim).unpacked;
}

static void sort_out(void *context, struct node *node)
{
    struct rename_search *search = context;
    if (node->flags & NODE_MEMBER)
        return;
    if (node->status == STATUS_MISMATCH && !node_cause(node))
        PUSH(search->mismatched, node);
    else if (node->status == STATUS_MISSING && !node_cause(node))
        PUSH(search->missing, node);
    else if (node->kind == NODE_FILE && node->size && !node->claims && !node->role && !node_whole(node) &&
             (node->status == STATUS_UNLISTED || node->status == STATUS_SKIPPED ||
              (node->status == STATUS_PENDING && search->run->tree->store->is_solid)))
        PUSH(search->unlisted, node);
}

static void relate(struct run *run, struct node *node, enum cause cause, const struct node *other)
{
    struct buffer path = { 0 };
    node_path(&path, other, NULL);
    struct node_details *details = node_details_of(run, node);
    details->cause = cause;
    details->other = arena_text(&run->arena, path.data);
    buffer_free(&path);
    run_notify(run);
}

static void index_file(struct rename_search *search, struct node *node, struct method method)
{
    struct digest digest;
    if (!node_digest(node, method, &digest))
        return;
    struct key key = key_of(method, digest.bytes);
    void **place = map_put(&search->by_digest, key.bytes, key.length);
    if (!*place)
        *place = node;
}

static struct node *file_with_digest(const struct rename_search *search, const struct claim *claim)
{
    struct key key = key_of(claim_method(claim), claim->bytes);
    return is_distinctive(claim) ? map_get(&search->by_digest, key.bytes, key.length) : NULL;
}

static uint32_t start_of(const uint8_t *bytes)
{
    uint32_t start;
    memcpy(&start, bytes, sizeof start);
    return start;
}

/* A bucket's own checksum says what an object holds, not what it should hold, unless the bucket is compared.
 */
static bool is_meant_for_file(const struct run *run, const struct claim *claim)
{
    return is_distinctive(claim) && (run->source || !claim->sidecar->is_store);
}

static void index_claims(void *context, struct node *node)
{
    struct run *run = context;
    for (const struct claim *claim = node->claims; claim; claim = claim->next) {
        uint32_t position = (uint32_t)run->listed_digests.count;
        if (is_meant_for_file(run, claim))
            PUSH(run->listed_digests, (struct listed_digest){ start_of(claim->bytes), position, node });
    }
}

static int by_start(const void *first, const void *second)
{
    const struct listed_digest *a = first, *b = second;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->position, b->position);
}

static bool lists_digest(const struct run *run, const struct node *node, const struct digest *digest)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (is_meant_for_file(run, claim) && method_equal(claim_method(claim), digest->method) &&
            !memcmp(claim->bytes, digest->bytes, claim->length))
            return true;
    return false;
}

/* The first, by path; NULL if there is none. */
static struct node *file_listed_with(struct run *run, const struct digest *digest)
{
    if (!run->listed_digests.count) {
        run_visit(run->tree->root, index_claims, run);
        SORT(run->listed_digests, by_start);
    }
    const struct listed_digest *rows = run->listed_digests.items;
    uint32_t start = start_of(digest->bytes);
    size_t low = 0;
    for (size_t high = run->listed_digests.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (rows[middle].start < start)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < run->listed_digests.count && rows[low].start == start; low++)
        if (lists_digest(run, rows[low].node, digest))
            return rows[low].node;
    return NULL;
}

void renames_find_swapped(struct run *run, struct node *node)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next) {
        struct digest actual;
        if (claim->flags & CLAIM_CONFIRMED || !is_distinctive(claim) ||
            !node_digest(node, claim_method(claim), &actual))
            continue;
        const struct node *other = file_listed_with(run, &actual);
        if (other && other != node)
            relate(run, node, CAUSE_SWAPPED, other);
    }
}

/* Unlisted files are read only now, and only if their size does not rule them out. */
static bool find_renamed(struct rename_search *search)
{
    struct run *run = search->run;
    struct methods methods = { 0 };
    struct map sizes = { 0 };
    bool any_size = false;
    EACH (i, search->missing) {
        for (const struct claim *claim = search->missing.items[i]->claims; claim; claim = claim->next) {
            if (!is_distinctive(claim))
                continue;
            methods_add(&methods, claim_method(claim));
            any_size |= claim->size < 0;
            *map_put(&sizes, &claim->size, sizeof claim->size) = search;
        }
    }
    EACH (i, search->unlisted) {
        struct node *node = search->unlisted.items[i];
        int64_t size = node->size;
        for (size_t k = 0; k < methods.count && (any_size || map_get(&sizes, &size, sizeof size)); k++) {
            schedule_add_method(run, node, methods.items[k]);
            index_file(search, node, methods.items[k]);
        }
    }
    schedule_submit(run);
    bool ready = !run->progress.files_unread;
    for (size_t i = 0; ready && i < search->missing.count; i++) {
        struct node *node = search->missing.items[i], *other;
        for (const struct claim *claim = node->claims; claim; claim = claim->next)
            if ((other = file_with_digest(search, claim)))
                relate(run, node, CAUSE_RENAMED, other);
    }
    free(methods.items);
    map_free(&sizes);
    map_free(&search->by_digest);
    return ready;
}

static void free_search(struct rename_search *search)
{
    free(search->mismatched.items);
    free(search->missing.items);
    free(search->unlisted.items);
}

void renames_queue_reads(struct run *run)
{
    if (!node_totals(run->tree->root)->files[STATUS_MISSING] || run->sample.count)
        return;
    struct rename_search search = { .run = run };
    run_visit(run->tree->root, sort_out, &search);
    find_renamed(&search);
    free_search(&search);
}

bool renames_find(struct run *run)
{
    const struct totals *totals = node_totals(run->tree->root);
    if (!totals->files[STATUS_MISMATCH] && !totals->files[STATUS_MISSING])
        return true;
    struct rename_search search = { .run = run };
    run_visit(run->tree->root, sort_out, &search);
    EACH (i, search.mismatched)
        renames_find_swapped(run, search.mismatched.items[i]);
    bool done = !search.unlisted.count || run->sample.count || find_renamed(&search);
    free_search(&search);
    return done;
}
