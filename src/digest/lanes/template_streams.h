/* SHA-1 and SHA-256 on a processor's own SHA instructions. Each of those waits for the one before it, so one
 * stream leaves their unit idle for half of the time, and a few streams that take turns fill it.
 *
 * The file that includes this one has defined:
 *
 *     quad                  a vector of four 32-bit words
 *     TARGET, INLINE        attributes for functions
 *
 * and, after each of sha1_ and sha256_:
 *
 *     from_words, to_words  between a chaining value and the two quads that the instructions take
 *     message               four words of a block
 *     next_message          the next four words of the message schedule, from the last sixteen
 *     rounds                four rounds
 *
 * and sha1_add, which adds the result of a block to the chaining value. */
#include "../unrolled.h"
#include "constants.h"

#define STREAM_LIMIT 4

struct stream_state {
    quad chain[2], state[2], w[4];
};

INLINE void load_words(quad words[2], const struct lanes *lanes, size_t lane)
{
    UNROLLED (size_t, i, 8)
        words[i / 4][i % 4] = lanes->chain[i].narrow[lane];
}

INLINE void store_words(const quad words[2], struct lanes *lanes, size_t lane)
{
    UNROLLED (size_t, i, 8)
        lanes->chain[i].narrow[lane] = words[i / 4][i % 4];
}

/* The schedule runs sixteen words ahead of the rounds, which therefore never wait for it. */
#define ADVANCE_SCHEDULE(next_message, w, group) \
    ((w)[(group) % 4] = next_message((w)[(group) % 4], (w)[((group) + 1) % 4], (w)[((group) + 2) % 4], \
                                     (w)[((group) + 3) % 4]))

INLINE void sha1_block(struct stream_state *streams, const uint8_t *const *data, size_t offset, size_t count)
{
    UNROLLED (size_t, i, 4 * count)
        streams[i / 4].w[i % 4] = sha1_message(data[i / 4] + offset + 16 * (i % 4));
    UNROLLED (int, group, 20) {
        UNROLLED (size_t, i, count)
            sha1_rounds(streams[i].state, streams[i].w[group % 4], group);
        UNROLLED (size_t, i, count) {
            if (group < 16)
                ADVANCE_SCHEDULE(sha1_next_message, streams[i].w, group);
        }
    }
    UNROLLED (size_t, i, count)
        sha1_add(streams[i].chain, streams[i].state);
}

/* Unrolled to all 64 rounds, four streams are a seventh slower on Zen 5. */
INLINE void sha256_block(struct stream_state *streams, const uint8_t *const *data, size_t offset,
                         size_t count, const quad constants[16])
{
    UNROLLED (size_t, i, 4 * count)
        streams[i / 4].w[i % 4] = sha256_message(data[i / 4] + offset + 16 * (i % 4));
#pragma GCC unroll 1
    for (int done = 0; done < 16; done += 4) {
        UNROLLED (int, group, 4) {
            UNROLLED (size_t, i, count)
                sha256_rounds(streams[i].state, streams[i].w[group] + constants[done + group]);
            UNROLLED (size_t, i, count) {
                if (done < 12)
                    ADVANCE_SCHEDULE(sha256_next_message, streams[i].w, group);
            }
        }
    }
    UNROLLED (size_t, i, 2 * count)
        streams[i / 2].chain[i % 2] += streams[i / 2].state[i % 2];
}

INLINE void run_streams(enum family family, struct lanes *lanes, size_t blocks, size_t count)
{
    struct stream_state streams[STREAM_LIMIT];
    quad words[2], constants[16];
    UNROLLED (size_t, i, 64)
        constants[i / 4][i % 4] = (uint32_t)(sha2_roots[i] >> 32);
    UNROLLED (size_t, i, count) {
        load_words(words, lanes, i);
        (family == FAMILY_SHA1 ? sha1_from_words : sha256_from_words)(streams[i].chain, words);
    }
    for (size_t block = 0; block < blocks; block++) {
        UNROLLED (size_t, i, 2 * count)
            streams[i / 2].state[i % 2] = streams[i / 2].chain[i % 2];
        if (family == FAMILY_SHA1)
            sha1_block(streams, lanes->data, 64 * block, count);
        else
            sha256_block(streams, lanes->data, 64 * block, count, constants);
    }
    UNROLLED (size_t, i, count) {
        (family == FAMILY_SHA1 ? sha1_to_words : sha256_to_words)(words, streams[i].chain);
        store_words(words, lanes, i);
    }
}

/* Unlike a vector's lanes, every stream takes time, so the idle ones are left out. */
INLINE void run_busy_streams(enum family family, struct lanes *lanes, size_t blocks)
{
    if (lanes->busy <= 2)
        run_streams(family, lanes, blocks, 2);
    else if (lanes->busy == 3)
        run_streams(family, lanes, blocks, 3);
    else
        run_streams(family, lanes, blocks, STREAM_LIMIT);
}

TARGET static void sha1_streams(struct lanes *lanes, size_t blocks)
{
    run_busy_streams(FAMILY_SHA1, lanes, blocks);
}

TARGET static void sha256_streams(struct lanes *lanes, size_t blocks)
{
    run_busy_streams(FAMILY_SHA256, lanes, blocks);
}

#define STREAM_KERNEL(runs_here) \
    { \
        "sha", KERNEL_STREAMS, runs_here, \
        { \
            [FAMILY_SHA1] = { STREAM_LIMIT, sha1_streams }, [FAMILY_SHA256] = { \
                STREAM_LIMIT, \
                sha256_streams \
            } \
        } \
    }
