/* The algorithms, over vectors of any width. The file that includes this one has defined:
 *
 *     narrow, wide          vectors of 32-bit and 64-bit words
 *     TARGET, INLINE        attributes for functions
 *     MD5_GROUPS            how many vectors of MD5 lanes are worth running at once
 *     load_quarters         64 bytes of several lanes, as four vectors with 16 bytes of each lane
 *     zip_{low,high}_{32,64}, swap_bytes_{32,64}      which work within each 16 bytes
 *     rotate_right, BITWISE, PIN
 *
 * BITWISE(formula, a, b, c) applies one of formulas.h. PIN keeps a sum from being reordered. */
#include "../blake3.h"
#include "constants.h"
#include "formulas.h"

#include <string.h>

#define WIDTH (sizeof(narrow) / sizeof(uint32_t))

/* Sixteen words from each lane, with word i of every lane in words[i]. */
INLINE void load_narrow(narrow words[16], const uint8_t *const *data, size_t offset)
{
    narrow rows[4][4];
    UNROLLED (size_t, row, 4)
        load_quarters(rows[row], data + row, 4, offset);
    UNROLLED (size_t, q, 4) {
        narrow low_a = zip_low_32(rows[0][q], rows[1][q]), high_a = zip_high_32(rows[0][q], rows[1][q]);
        narrow low_b = zip_low_32(rows[2][q], rows[3][q]), high_b = zip_high_32(rows[2][q], rows[3][q]);
        words[4 * q] = zip_low_64(low_a, low_b);
        words[4 * q + 1] = zip_high_64(low_a, low_b);
        words[4 * q + 2] = zip_low_64(high_a, high_b);
        words[4 * q + 3] = zip_high_64(high_a, high_b);
    }
}

INLINE void load_big_endian_narrow(narrow words[16], const uint8_t *const *data, size_t block)
{
    load_narrow(words, data, 64 * block);
    UNROLLED (size_t, i, 16)
        words[i] = swap_bytes_32(words[i]);
}

INLINE void load_big_endian_wide(wide words[16], const uint8_t *const *data, size_t block)
{
    UNROLLED (size_t, half, 2) {
        narrow even[4], odd[4];
        load_quarters(even, data, 2, 128 * block + 64 * half);
        load_quarters(odd, data + 1, 2, 128 * block + 64 * half);
        UNROLLED (size_t, q, 4) {
            words[8 * half + 2 * q] = (wide)swap_bytes_64(zip_low_64(even[q], odd[q]));
            words[8 * half + 2 * q + 1] = (wide)swap_bytes_64(zip_high_64(even[q], odd[q]));
        }
    }
}

#include "template_md5.h"

TARGET static void md5_blocks(struct lanes *lanes, size_t blocks)
{
    if (lanes->busy <= WIDTH)
        md5_groups(lanes, blocks, 1);
#if MD5_GROUPS > 2
    else if (lanes->busy <= 2 * WIDTH)
        md5_groups(lanes, blocks, 2);
#endif
    else
        md5_groups(lanes, blocks, MD5_GROUPS);
}

INLINE void sha1_step(narrow v[5], narrow w[16], int step)
{
    if (step >= 16)
        w[step % 16] = rotate_right(
            BITWISE(PARITY, w[step % 16], w[(step + 2) % 16], w[(step + 8) % 16]) ^ w[(step + 13) % 16], 31);
    narrow b = v[ROLE(1, step, 5)], c = v[ROLE(2, step, 5)], d = v[ROLE(3, step, 5)];
    narrow sum = v[ROLE(4, step, 5)] + w[step % 16] + sha1_constants[step / 20];
    PIN(sum);
    sum += step < 20        ? BITWISE(CHOOSE, b, c, d)
           : step / 20 == 2 ? BITWISE(MAJORITY, b, c, d)
                            : BITWISE(PARITY, b, c, d);
    PIN(sum);
    v[ROLE(4, step, 5)] = sum + rotate_right(v[ROLE(0, step, 5)], 27);
    v[ROLE(1, step, 5)] = rotate_right(b, 2);
}

TARGET static void sha1_blocks(struct lanes *lanes, size_t blocks)
{
    for (size_t block = 0; block < blocks; block++) {
        narrow v[5], w[16];
        load_big_endian_narrow(w, lanes->data, block);
        UNROLLED (size_t, i, 5)
            v[i] = chain_word(lanes, i, 0);
        UNROLLED (int, step, 80)
            sha1_step(v, w, step);
        UNROLLED (size_t, i, 5)
            set_chain_word(lanes, i, 0, chain_word(lanes, i, 0) + v[i]);
    }
}

#define SHA2_BLOCKS sha256_blocks
#define SHA2_VECTOR narrow
#define SHA2_WORD uint32_t
#define SHA2_STEPS 64
#define SHA2_LOAD load_big_endian_narrow
#define SHA2_SHIFTS \
    { \
        { 2, 13, 22 }, { 6, 11, 25 }, { 7, 18, 3 }, \
        { \
            17, 19, 10 \
        } \
    }
#include "template_sha2.h"

#define SHA2_BLOCKS sha512_blocks
#define SHA2_VECTOR wide
#define SHA2_WORD uint64_t
#define SHA2_STEPS 80
#define SHA2_LOAD load_big_endian_wide
#define SHA2_SHIFTS \
    { \
        { 28, 34, 39 }, { 14, 18, 41 }, { 1, 8, 7 }, \
        { \
            19, 61, 6 \
        } \
    }
#include "template_sha2.h"

TARGET static void blake3_nodes(const struct blake3_nodes *nodes)
{
    size_t blocks = nodes->parents ? 1 : BLAKE3_CHUNK / BLAKE3_BLOCK;
    const uint8_t *data[WIDTH];
    narrow v[16], words[16], low = { 0 }, high = { 0 }, zero = { 0 };
    for (size_t lane = 0; lane < WIDTH; lane++) {
        uint64_t counter = nodes->parents ? 0 : nodes->first_chunk + lane;
        data[lane] = nodes->data + MIN(lane, nodes->count - 1) * blocks * BLAKE3_BLOCK;
        low[lane] = (uint32_t)counter;
        high[lane] = (uint32_t)(counter >> 32);
    }
    UNROLLED (size_t, i, 8)
        v[i] = zero + blake3_initial[i];
    for (size_t block = 0; block < blocks; block++) {
        uint32_t flags = nodes->parents ? PARENT : !block ? CHUNK_START : block + 1 == blocks ? CHUNK_END : 0;
        load_narrow(words, data, BLAKE3_BLOCK * block);
        UNROLLED (size_t, i, 4)
            v[8 + i] = zero + blake3_initial[i];
        v[12] = low;
        v[13] = high;
        v[14] = zero + BLAKE3_BLOCK;
        v[15] = zero + flags;
        BLAKE3_ROUNDS(v, words, rotate_right)
        UNROLLED (size_t, i, 8)
            v[i] ^= v[i + 8];
    }
    uint32_t chain[8][WIDTH];
    UNROLLED (size_t, i, 8)
        memcpy(chain[i], &(narrow[]){ v[i] }, sizeof chain[i]);
    for (size_t lane = 0; lane < nodes->count; lane++) {
        UNROLLED (size_t, i, 8)
            memcpy(nodes->out + 32 * lane + 4 * i, &chain[i][lane], 4);
    }
}

#define KERNEL(name, runs_here) \
    { \
        name, KERNEL_VECTORS, runs_here, \
            { { MD5_GROUPS * WIDTH, md5_blocks }, \
              { WIDTH, sha1_blocks }, \
              { WIDTH, sha256_blocks }, \
              { WIDTH / 2, sha512_blocks } }, \
            WIDTH, blake3_nodes \
    }
