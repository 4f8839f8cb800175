/* BLAKE3 in its plain hashing mode, from the specification. Chunks become leaves as they arrive, a slice's
 * worth of leaves becomes one subtree, and nothing is merged until more input shows that it is not the root.
 */
#include "blake3.h"

#include "backend.h"
#include "lanes/kernel.h"

#include <stdlib.h>
#include <string.h>

enum { VALUE = 32, SLICE_LEAVES = SLICE_BYTES / BLAKE3_CHUNK };

struct blake3 {
    uint64_t slice_count;
    size_t depth, leaf_count, last_length;
    uint8_t last[BLAKE3_CHUNK];   /* a chunk that is not whole, or that may be the only one */
    uint8_t subtrees[48 * VALUE]; /* one for each set bit of slice_count, largest first */
    uint8_t leaves[SLICE_LEAVES * VALUE];
};

static uint32_t rotate_right(uint32_t word, int bits)
{
    return word >> bits | word << (32 - bits);
}

static void compress(uint32_t chain[8], const uint8_t *data, size_t length, uint64_t counter, uint32_t flags)
{
    uint8_t block[BLAKE3_BLOCK] = { 0 };
    uint32_t words[16],
        v[16] = { [12] = (uint32_t)counter, (uint32_t)(counter >> 32), (uint32_t)length, flags };
    memcpy(block, data, length);
    for (size_t i = 0; i < 16; i++)
        words[i] =
            block[4 * i] | block[4 * i + 1] << 8 | block[4 * i + 2] << 16 | (uint32_t)block[4 * i + 3] << 24;
    memcpy(v, chain, 32);
    memcpy(v + 8, blake3_initial, 16);
    BLAKE3_ROUNDS(v, words, rotate_right)
    for (int i = 0; i < 8; i++)
        chain[i] = v[i] ^ v[i + 8];
}

/* The chaining value of a chunk, or with PARENT of two chaining values. `out` may overlap `data`. */
static void hash_node(const uint8_t *data, size_t length, uint64_t counter, uint32_t flags, uint8_t *out)
{
    uint32_t chain[8], start = flags & PARENT ? 0 : CHUNK_START, end = flags & PARENT ? 0 : CHUNK_END;
    memcpy(chain, blake3_initial, sizeof chain);
    for (; length > BLAKE3_BLOCK; data += BLAKE3_BLOCK, length -= BLAKE3_BLOCK, start = 0)
        compress(chain, data, BLAKE3_BLOCK, counter, start);
    compress(chain, data, length, counter, start | end | flags);
    for (size_t i = 0; i < VALUE; i++)
        out[i] = (uint8_t)(chain[i / 4] >> i % 4 * 8);
}

/* Hashes any number of nodes, as many at a time as the kernel has lanes. */
static void hash_nodes(struct blake3_nodes nodes)
{
    const struct kernel *kernel = kernel_with_vectors();
    size_t node_bytes = nodes.parents ? BLAKE3_BLOCK : BLAKE3_CHUNK;
    for (size_t left = nodes.count; left; left -= nodes.count) {
        nodes.count = kernel ? MIN(left, kernel->blake3_lanes) : 1;
        if (nodes.count > 1)
            kernel->blake3(&nodes);
        else
            hash_node(nodes.data, node_bytes, nodes.parents ? 0 : nodes.first_chunk,
                      nodes.parents ? PARENT : 0, nodes.out);
        nodes.data += nodes.count * node_bytes;
        nodes.out += nodes.count * VALUE;
        nodes.first_chunk += nodes.count;
    }
}

/* Reduces the values to their root, which ends up at the front. An unpaired last value moves up a level
 * unchanged. */
static void merge_leaves(uint8_t *values, size_t count, uint32_t top_flags)
{
    for (; count > 2; count = (count + 1) / 2) {
        hash_nodes((struct blake3_nodes){ values, count / 2, true, 0, values });
        if (count % 2)
            memcpy(values + count / 2 * VALUE, values + (count - 1) * VALUE, VALUE);
    }
    if (count == 2)
        hash_node(values, BLAKE3_BLOCK, 0, PARENT | top_flags, values);
}

static void push_slice(struct blake3 *state, const uint8_t *value)
{
    memcpy(state->subtrees + VALUE * state->depth++, value, VALUE);
    for (uint64_t count = ++state->slice_count; count % 2 == 0; count /= 2)
        merge_leaves(state->subtrees + VALUE * (--state->depth - 1), 2, 0);
}

static uint64_t chunk_count(const struct blake3 *state)
{
    return state->slice_count * SLICE_LEAVES + state->leaf_count;
}

static void add_leaves(struct blake3 *state, const uint8_t *data, size_t count)
{
    hash_nodes((struct blake3_nodes){ data, count, false, chunk_count(state),
                                      state->leaves + VALUE * state->leaf_count });
    state->leaf_count += count;
}

/* Processes the chunk and the leaves that were held back as a possible root, now that more input follows. */
static void flush_pending(struct blake3 *state)
{
    if (state->last_length == BLAKE3_CHUNK) {
        add_leaves(state, state->last, 1);
        state->last_length = 0;
    }
    if (state->leaf_count == SLICE_LEAVES) {
        merge_leaves(state->leaves, SLICE_LEAVES, 0);
        push_slice(state, state->leaves);
        state->leaf_count = 0;
    }
}

static void blake3_start(struct hasher *hasher)
{
    struct blake3 *state = HEAP_STATE(hasher) = xmalloc(sizeof *state);
    state->slice_count = state->depth = state->leaf_count = state->last_length = 0;
}

static void blake3_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    struct blake3 *state = HEAP_STATE(hasher);
    for (size_t taken; length; data += taken, length -= taken) {
        flush_pending(state);
        if (!state->last_length && length > BLAKE3_CHUNK) {
            taken = MIN(length / BLAKE3_CHUNK, SLICE_LEAVES - state->leaf_count) * BLAKE3_CHUNK;
            add_leaves(state, data, taken / BLAKE3_CHUNK);
        } else {
            taken = MIN(length, BLAKE3_CHUNK - state->last_length);
            memcpy(state->last + state->last_length, data, taken);
            state->last_length += taken;
        }
    }
}

static void blake3_finish(struct hasher *hasher, uint8_t *bytes)
{
    struct blake3 *state = HEAP_STATE(hasher);
    uint64_t chunks = chunk_count(state);
    if (state->last_length || !state->leaf_count)
        hash_node(state->last, state->last_length, chunks, chunks ? 0 : ROOT,
                  state->leaves + VALUE * state->leaf_count++);
    merge_leaves(state->leaves, state->leaf_count, state->depth ? 0 : ROOT);
    memcpy(state->subtrees + VALUE * state->depth, state->leaves, VALUE);
    for (size_t level = state->depth; level-- > 0;)
        merge_leaves(state->subtrees + VALUE * level, 2, level ? 0 : ROOT);
    memcpy(bytes, state->subtrees, VALUE);
    free(state);
}

static void blake3_sum_slice(const uint8_t *data, uint64_t offset, struct slice_sum *sum)
{
    uint8_t leaves[SLICE_LEAVES * VALUE];
    hash_nodes((struct blake3_nodes){ data, SLICE_LEAVES, false, offset / BLAKE3_CHUNK, leaves });
    merge_leaves(leaves, SLICE_LEAVES, 0);
    memcpy(sum->bytes, leaves, VALUE);
}

static void blake3_add_slice(struct hasher *hasher, const struct slice_sum *sum)
{
    flush_pending(HEAP_STATE(hasher));
    push_slice(HEAP_STATE(hasher), sum->bytes);
}

const struct backend blake3_backend = { blake3_start, blake3_update, blake3_finish, blake3_sum_slice,
                                        blake3_add_slice };
