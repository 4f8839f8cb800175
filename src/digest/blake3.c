/* BLAKE3 in its plain hashing mode, from the specification. */
#include "backend.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK = 64, CHUNK = 1024 };
enum { CHUNK_START = 1, CHUNK_END = 2, PARENT = 4, ROOT = 8 };

static const uint32_t initial[8] = { 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                     0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19 };

struct blake3 {
    uint8_t subtrees[54][32]; /* one for each set bit of chunk_count, largest first */
    size_t depth;
    uint64_t chunk_count;
    uint8_t last[CHUNK]; /* held back, because the final chunk may be the root */
    size_t last_length;
};

static inline void mix(uint32_t *v, int a, int b, int c, int d, uint32_t word, int first, int second)
{
    v[a] += v[b] + word;
    v[d] ^= v[a];
    v[d] = v[d] >> first | v[d] << (32 - first);
    v[c] += v[d];
    v[b] ^= v[c];
    v[b] = v[b] >> second | v[b] << (32 - second);
}

static void compress(uint32_t chain[8], const uint8_t *data, size_t length, uint64_t counter, uint32_t flags)
{
    static const uint8_t shuffle[16] = { 2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8 };
    uint32_t words[16] = { 0 },
             v[16] = { [12] = (uint32_t)counter, (uint32_t)(counter >> 32), (uint32_t)length, flags };
    for (size_t i = 0; i < length; i++)
        words[i / 4] |= (uint32_t)data[i] << i % 4 * 8;
    memcpy(v, chain, 32);
    memcpy(v + 8, initial, 16);
#pragma GCC unroll 7
    for (int round = 0; round < 7; round++) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) { /* four columns, then four diagonals */
            int slant = i / 4, b = 4 + (i + slant) % 4, c = 8 + (i + 2 * slant) % 4,
                d = 12 + (i + 3 * slant) % 4;
            mix(v, i % 4, b, c, d, words[2 * (size_t)i], 16, 12);
            mix(v, i % 4, b, c, d, words[2 * (size_t)i + 1], 8, 7);
        }
        uint32_t next[16];
#pragma GCC unroll 16
        for (int i = 0; i < 16; i++)
            next[i] = words[shuffle[i]];
        memcpy(words, next, sizeof words);
    }
    for (int i = 0; i < 8; i++)
        chain[i] = v[i] ^ v[i + 8];
}

/* The chaining value of a chunk, or with PARENT of two chaining values. `out` may overlap `data`. */
static void hash_node(const uint8_t *data, size_t length, uint64_t counter, uint32_t flags, uint8_t *out)
{
    uint32_t chain[8], start = flags & PARENT ? 0 : CHUNK_START, end = flags & PARENT ? 0 : CHUNK_END;
    memcpy(chain, initial, sizeof chain);
    for (; length > BLOCK; data += BLOCK, length -= BLOCK, start = 0)
        compress(chain, data, BLOCK, counter, start);
    compress(chain, data, length, counter, start | end | flags);
    for (size_t i = 0; i < 32; i++)
        out[i] = (uint8_t)(chain[i / 4] >> i % 4 * 8);
}

static void add_chunk(struct blake3 *state, const uint8_t *data)
{
    hash_node(data, CHUNK, state->chunk_count++, 0, state->subtrees[state->depth++]);
    for (uint64_t count = state->chunk_count; count % 2 == 0; count /= 2) {
        uint8_t *pair = (uint8_t *)state->subtrees + 32 * (--state->depth - 1);
        hash_node(pair, BLOCK, 0, PARENT, pair);
    }
}

static void blake3_start(struct hasher *hasher)
{
    HEAP_STATE(hasher) = xcalloc(1, sizeof(struct blake3));
}

static void blake3_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    struct blake3 *state = HEAP_STATE(hasher);
    while (length) {
        if (state->last_length == CHUNK) {
            add_chunk(state, state->last);
            state->last_length = 0;
        }
        size_t taken = MIN(length, CHUNK - state->last_length);
        memcpy(state->last + state->last_length, data, taken);
        state->last_length += taken;
        data += taken;
        length -= taken;
    }
}

static void blake3_finish(struct hasher *hasher, uint8_t *bytes)
{
    struct blake3 *state = HEAP_STATE(hasher);
    uint8_t *top = (uint8_t *)state->subtrees + 32 * state->depth;
    hash_node(state->last, state->last_length, state->chunk_count, state->depth ? 0 : ROOT, top);
    for (; state->depth; state->depth--) {
        top -= 32;
        hash_node(top, BLOCK, 0, PARENT | (state->depth == 1 ? ROOT : 0), top);
    }
    memcpy(bytes, top, 32);
    free(state);
}

const struct backend blake3_backend = { blake3_start, blake3_update, blake3_finish };
