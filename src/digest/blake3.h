/* What the plain and the vector code of BLAKE3 share. */
#ifndef SUMSIGHT_DIGEST_BLAKE3_H
#define SUMSIGHT_DIGEST_BLAKE3_H

#include "unrolled.h"

#include <stdint.h>

enum { BLAKE3_BLOCK = 64, BLAKE3_CHUNK = 1024 };
enum { CHUNK_START = 1, CHUNK_END = 2, PARENT = 4, ROOT = 8 };

static const uint32_t blake3_initial[8] = { 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                            0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19 };

/* The message words in the order of each round: the specification's permutation, applied again and again. */
static const uint8_t blake3_order[7][16] = {
    { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
    { 2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8 },
    { 3, 4, 10, 12, 13, 2, 7, 14, 6, 5, 9, 0, 11, 15, 8, 1 },
    { 10, 7, 12, 9, 14, 3, 13, 15, 4, 0, 11, 2, 5, 8, 1, 6 },
    { 12, 13, 9, 11, 15, 10, 14, 8, 7, 2, 5, 3, 0, 1, 6, 4 },
    { 9, 14, 11, 5, 8, 12, 15, 1, 13, 3, 0, 10, 2, 6, 4, 7 },
    { 11, 15, 5, 0, 1, 9, 8, 6, 14, 10, 2, 12, 3, 4, 7, 13 },
};

/* The seven rounds, over words or vectors of words. Each mixes four columns, then four diagonals. */
#define BLAKE3_ROUNDS(v, words, rotate_right) \
    UNROLLED (int, quarter, 28) { \
        int slant = quarter / 2 % 2, second = quarter % 2; \
        UNROLLED (int, a, 4) { \
            int b = 4 + (a + slant) % 4, c = 8 + (a + 2 * slant) % 4, d = 12 + (a + 3 * slant) % 4; \
            (v)[a] += (words)[blake3_order[quarter / 4][8 * slant + 2 * a + second]] + (v)[b]; \
            (v)[d] = rotate_right((v)[d] ^ (v)[a], second ? 8 : 16); \
            (v)[c] += (v)[d]; \
            (v)[b] = rotate_right((v)[b] ^ (v)[c], second ? 7 : 12); \
        } \
    }

#endif
