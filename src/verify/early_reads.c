#include "early_reads.h"

#include "content/content.h"
#include "content/probe.h"
#include "digests.h"
#include "examiners.h"
#include "lists/covered.h"

#include <string.h>

#define SMALL_FILE_BYTES (64 * KIB)
#define GROUP_BYTES (512 * KIB) /* hashed together, while they are in the core's cache */
#define METHOD_LIMIT 8

struct early_read {
    struct node *node;
    unsigned methods; /* a bit for each of the batch's */
    bool counts, tests_for_list, is_read;
    struct span bytes;
    struct content_facts content;
};

struct batch {
    struct early_read reads[EARLY_READS_LIMIT];
    size_t count;
    struct methods methods;
    uint8_t digests[METHOD_LIMIT][EARLY_READS_LIMIT * DIGEST_MAX]; /* of the files that want each, in order */
    size_t digest_counts[METHOD_LIMIT];
    _Alignas(64) char data[GROUP_BYTES + SMALL_FILE_BYTES];
};

bool early_reads_are_possible(const struct request_state *request)
{
    const struct run *run = request->run;
    const struct run_options *options = &run->options;
    const struct selection *selection = &options->selection;
    bool selects =
        selection_is_sample(selection) || selection->shard_count || selection->only || selection->passed;
    return (options->mode == RUN_VERIFY || options->mode == RUN_MANIFEST) && !selects &&
           !options->on_demand && !options->deep && !options->bytes_per_second &&
           !options->tree.store.bypass_cache && !run->resends && !request->what.scan_only &&
           !request->what.claims_only && !request->what.expected;
}

static bool may_be_recalled(struct run *run, const struct node *node, struct buffer *path,
                            struct cached_digests *cached)
{
    if (!run->options.recall)
        return false;
    buffer_cut(path, 0);
    node_path(path, node, NULL);
    cached->digests.count = 0;
    return run->options.recall(run->options.recall_context, false, path->data, cached);
}

/* The bits for the methods; 0 if the batch has no room for them. */
static unsigned bits_for(struct batch *batch, const struct methods *wanted)
{
    unsigned bits = 0;
    EACH (i, *wanted) {
        size_t at = 0;
        while (at < batch->methods.count && !method_equal(batch->methods.items[at], wanted->items[i]))
            at++;
        if (at == METHOD_LIMIT)
            return 0;
        methods_add(&batch->methods, wanted->items[i]);
        bits |= 1U << at;
    }
    return bits;
}

/* Which ETags or old sums are wanted depends on the size, which is not known yet. */
static bool depends_on_size(const struct node *node)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (algorithm_is_composite(claim->algorithm) || claim->flags & CLAIM_SIZE_IN_BLOCKS)
            return true;
    return false;
}

static void choose_files(struct run *run, struct node *const *nodes, size_t count, struct batch *batch)
{
    struct methods wanted = { 0 };
    run_lock(run);
    for (size_t i = 0; i < count; i++) {
        struct node *node = nodes[i];
        if (node->inspected || !node->is_plain_file || node->excluded || depends_on_size(node) ||
            (run->options.mode == RUN_VERIFY && !claims_have_digest(node->claims)))
            continue;
        digests_missing(run, node, false, &wanted);
        unsigned methods = examiners_are_needed(run, node, &wanted) ? 0 : bits_for(batch, &wanted);
        if (methods)
            batch->reads[batch->count++] = (struct early_read){ node, methods, content_needs_count(run, node),
                                                                covered_is_untested(run, node) };
    }
    run_unlock(run);
    free(wanted.items);
}

static void hash_group(struct batch *batch, size_t first, size_t end)
{
    struct span messages[EARLY_READS_LIMIT];
    EACH (m, batch->methods) {
        struct method method = batch->methods.items[m];
        size_t count = 0;
        for (const struct early_read *read = batch->reads + first; read < batch->reads + end; read++)
            if (read->is_read && read->methods >> m & 1)
                messages[count++] = read->bytes;
        digest_many(method, messages, count, batch->digests[m] + batch->digest_counts[m] * method.length);
        batch->digest_counts[m] += count;
    }
}

static void probe_content(struct early_read *read)
{
    struct probe probe;
    probe_open(&probe, span_of(read->node->name), (int64_t)read->bytes.length, read->counts);
    probe.tests_for_list = read->tests_for_list;
    if (read->bytes.length)
        probe_add(&probe, read->bytes);
    read->content = probe_finish(&probe);
}

/* Returns how many were not in the cache. */
static size_t read_files(struct run *run, struct batch *batch)
{
    struct folder_cache cache = { 0 };
    struct buffer path = { 0 };
    struct cached_digests cached = { 0 };
    size_t first = 0, used = 0, misses = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct early_read *read = &batch->reads[i];
        /* A file that two lists name may be here twice. */
        if (read->node->inspected || may_be_recalled(run, read->node, &path, &cached))
            continue;
        enum small_read outcome =
            tree_inspect_by_reading(run->tree, &cache, read->node, batch->data + used, SMALL_FILE_BYTES);
        misses += outcome == SMALL_READ_NOT_CACHED;
        if (outcome != SMALL_READ_DONE)
            continue;
        read->is_read = true;
        read->bytes = (struct span){ batch->data + used, (size_t)read->node->size };
        probe_content(read);
        used += (read->bytes.length + 63) & ~(size_t)63;
        if (used > GROUP_BYTES) {
            hash_group(batch, first, i + 1);
            first = i + 1;
            used = 0;
        }
    }
    hash_group(batch, first, batch->count);
    folder_cache_clear(&cache);
    buffer_free(&path);
    free(cached.digests.items);
    return misses;
}

/* Returns the bytes that were read. */
static size_t store_results(struct run *run, struct batch *batch)
{
    size_t taken[METHOD_LIMIT] = { 0 }, bytes = 0;
    run_lock(run);
    for (struct early_read *read = batch->reads; read < batch->reads + batch->count; read++) {
        if (!read->is_read)
            continue;
        EACH (m, batch->methods) {
            if (!(read->methods >> m & 1))
                continue;
            struct digest digest = { .method = batch->methods.items[m] };
            memcpy(digest.bytes, batch->digests[m] + taken[m]++ * digest.method.length, digest.method.length);
            digests_store(run, read->node, &digest);
        }
        content_store(run, read->node, &read->content);
        read->node->flags |= NODE_READ;
        if (run->options.log_reads)
            PUSH(run->reads, read->node);
        bytes += read->bytes.length;
    }
    run->progress.bytes_to_read += (int64_t)bytes;
    run_unlock(run);
    return bytes;
}

void early_reads_run(struct request_state *request, struct node *const *nodes, size_t count)
{
    struct run *run = request->run;
    if (request->is_cache_cold || run->throttle.paused)
        return;
    struct batch *batch = xaligned(sizeof *batch);
    batch->count = 0;
    batch->methods = (struct methods){ 0 };
    memset(batch->digest_counts, 0, sizeof batch->digest_counts);
    choose_files(run, nodes, count, batch);
    /* Each miss starts a read that nobody waits for, and that may have left the cache when its turn comes. */
    if (read_files(run, batch) > EARLY_READS_LIMIT / 2)
        request->is_cache_cold = true;
    throttle_admit(&run->throttle, store_results(run, batch));
    free(batch->methods.items);
    free(batch);
}
