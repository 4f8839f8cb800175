/* Choosing which files to read, and what a sample proves. */
#include "sample.h"

#include "content/content.h"
#include "resend/resend.h"
#include "split/split.h"
#include "sumsight/overlay.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

struct draw {
    uint64_t lot;
    struct node *node;
};

bool selection_parse_sample(struct selection *selection, const char *text)
{
    struct span rest = span_trim(span_of(text));
    selection->sample_count = 0;
    selection->sample_percent = 0;
    if (!span_ends_nocase(rest, "%"))
        return span_number(rest, &selection->sample_count) && selection->sample_count;
    char *end;
    double percent = strtod(text, &end);
    selection->sample_percent =
        percent > 0 && percent <= 100 && span_equals_nocase(span_trim(span_of(end)), "%") ? percent : 0;
    return selection->sample_percent > 0;
}

bool selection_is_sample(const struct selection *selection)
{
    return selection->sample_count || selection->sample_percent > 0;
}

int64_t selection_sample_size(const struct selection *selection, int64_t population)
{
    if (!selection_is_sample(selection))
        return 0;
    int64_t size = selection->sample_count
                       ? selection->sample_count
                       : (int64_t)ceil((double)population * selection->sample_percent / 100 - 1e-9);
    return MIN(MAX(size, 1), population);
}

static uint64_t hash_of_path(const struct node *node, uint64_t seed)
{
    struct buffer path = { 0 };
    node_path(&path, node, NULL);
    uint64_t hash = XXH64(path.data, path.length, seed);
    buffer_free(&path);
    return hash;
}

bool shard_excludes(const struct run *run, const struct node *node)
{
    const struct selection *selection = &run->options.selection;
    const uint64_t seed = 0x7368617264; /* fixed for good, and unlike a sample's */
    return selection->shard_count &&
           hash_of_path(node_whole(node) ? node_whole(node) : node, seed) % selection->shard_count + 1 !=
               selection->shard_index;
}

static bool has_expected(const struct verdict *verdict, const char *digest)
{
    EACH (i, verdict->checks)
        if (verdict->checks.items[i].expected && !strcmp(verdict->checks.items[i].expected, digest))
            return true;
    return false;
}

static bool has_agreeing_count(const struct verdict *verdict, int64_t records)
{
    EACH (i, verdict->checks)
        if (verdict->checks.items[i].counted && verdict->checks.items[i].expected_records == records)
            return true;
    return false;
}

static bool has_all_expected(const struct verdict *earlier, const struct claim *claims)
{
    bool same = true;
    struct buffer text = { 0 };
    for (const struct claim *claim = claims; same && claim; claim = claim->next) {
        struct digest listed = claim_digest(claim);
        buffer_cut(&text, 0);
        digest_format(&text, &listed);
        same = claim->flags & CLAIM_RECORDS ? has_agreeing_count(earlier, claim_records(claim))
                                            : !claim->algorithm || has_expected(earlier, text.data);
    }
    buffer_free(&text);
    return same;
}

/* An earlier verdict is about this file only if the size and the listed digests and counts are still the
 * same, and neither was of a resent file. */
static bool has_passed(const struct node *node, const struct verdict *earlier)
{
    return earlier && !earlier->from && !node_resent_file(node) && earlier->size == node->size &&
           has_all_expected(earlier, node->claims) &&
           (!node_whole(node) || has_all_expected(earlier, node_whole(node)->claims));
}

/* An archive that passed may have members that did not. */
static bool is_always_rechecked(const struct run *run, const struct node *node)
{
    return run->options.selection.passed && run->options.deep && archive_type_of_name(node->name);
}

static bool is_left_out(const struct run *run, const struct node *node)
{
    const struct map *only = run->options.selection.only, *passed = run->options.selection.passed;
    if (shard_excludes(run, node))
        return true;
    if (!only && (!passed || is_always_rechecked(run, node)))
        return false;
    struct buffer path = { 0 };
    node_path(&path, node, NULL);
    bool left_out =
        only ? !path_set_covers(only, path.data) : has_passed(node, map_get(passed, path.data, path.length));
    buffer_free(&path);
    return left_out;
}

/* A split file is read or left out as one. */
static bool is_split_file_left_out(const struct run *run, const struct split_file *split)
{
    const struct map *passed = run->options.selection.passed;
    if (shard_excludes(run, split->whole))
        return true;
    if (is_always_rechecked(run, split->whole))
        return false;
    EACH (i, split->parts)
        if (!is_left_out(run, split->parts.items[i]))
            return false;
    return !passed || !split_had_more_parts(split->whole, passed);
}

static void skip_parts_with_their_whole(const struct nodes *nodes)
{
    EACH (i, *nodes)
        if (node_whole(nodes->items[i]))
            nodes->items[i]->flags |= node_whole(nodes->items[i])->flags & NODE_SKIPPED;
}

static int by_lot(const void *a, const void *b)
{
    return ORDER(((const struct draw *)a)->lot, ((const struct draw *)b)->lot);
}

void sample_select_files(struct request_state *request)
{
    struct run *run = request->run;
    const struct selection *selection = &run->options.selection;
    bool sampling = selection_is_sample(selection);
    if (!sampling && !selection->shard_count && !selection->only && !selection->passed)
        return;
    VECTOR(struct draw) draws = { 0 };
    EACH (i, request->added) {
        struct node *node = request->added.items[i];
        if (node_whole(node))
            continue;
        const struct split_file *split = node_split_file(node);
        bool readable = node->kind == NODE_FILE && node->role != ROLE_LIST &&
                        (claims_have_digest(node->claims) || node->flags & NODE_AWAITED ||
                         (counts_are_listed(node) && !run->options.no_counts));
        if (split ? is_split_file_left_out(run, split) : is_left_out(run, node))
            node->flags |= NODE_SKIPPED;
        else if (sampling && readable)
            PUSH(draws, (struct draw){ hash_of_path(node, selection->seed), node });
    }
    /* The lowest lots win, so the sample depends on the seed and the paths alone. */
    SORT(draws, by_lot);
    size_t size = (size_t)selection_sample_size(selection, (int64_t)draws.count);
    EACH (i, draws) {
        if (i < size)
            PUSH(run->sample, draws.items[i].node);
        else
            draws.items[i].node->flags |= NODE_SKIPPED;
    }
    skip_parts_with_their_whole(&request->added);
    run->progress.sample_size += (int64_t)size;
    run->progress.sample_population += (int64_t)draws.count;
    free(draws.items);
}

static long double log_choose(int64_t n, int64_t k)
{
    int sign;
    return lgammal_r((long double)n + 1, &sign) - lgammal_r((long double)k + 1, &sign) -
           lgammal_r((long double)(n - k) + 1, &sign);
}

/* The chance that the sample shows no more than `failures`, if the population holds `damaged`. */
static long double chance_of_so_few(int64_t population, int64_t size, int64_t failures, int64_t damaged)
{
    long double chance = 0;
    for (int64_t k = MAX(0, size - (population - damaged)); k <= MIN(failures, damaged); k++)
        chance += expl(log_choose(damaged, k) + log_choose(population - damaged, size - k) -
                       log_choose(population, size));
    return chance;
}

int64_t sample_bound(int64_t population, int64_t size, int64_t failures)
{
    int64_t low = failures, high = population - (size - failures);
    while (low < high) {
        int64_t middle = low + (high - low + 1) / 2;
        if (chance_of_so_few(population, size, failures, middle) > 0.05L + 1e-12L)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void add_to_fingerprint(void *context, struct node *node)
{
    if (node->flags & NODE_MEMBER)
        return; /* only the shard that reads the archive knows of it */
    uint64_t *sum = context, path = hash_of_path(node, 0);
    *sum += path;
    if (node_whole(node))
        add_to_fingerprint(sum, node_whole(node));
    const struct claim *latest = claims_latest_resent(node->claims);
    for (const struct claim *claim = node->claims; claim; claim = claim->next) {
        if (latest && claim_may_be_superseded(claim, latest))
            continue; /* only the shard that reads the file withdraws it */
        /* In a comparison, each shard learns the digests of its own files only. */
        size_t length = node->details && node->details->counterpart ? 0 : claim->length;
        *sum += XXH64(claim->bytes, length, path ^ (uint64_t)MAX(claim->size, claim_records(claim)));
    }
}

struct fingerprints sample_fingerprints(const struct run *run)
{
    struct fingerprints sums = { .times = run->tree->stamps_sum +
                                          (run->source ? 3 * run->source->tree->stamps_sum : 0) };
    run_visit(run->tree->root, add_to_fingerprint, &sums.inputs);
    return sums;
}
