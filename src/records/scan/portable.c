/* The line scan in the compiler's own vectors, which every target has. */
#include "line_scan.h"

#include <string.h>

#define TARGET
#define INLINE __attribute__((always_inline)) static inline

typedef uint8_t bytes __attribute__((vector_size(16)));
typedef uint64_t words __attribute__((vector_size(16)));

/* Each matching byte keeps its own bit, and a multiplication adds up eight of them. */
INLINE uint64_t match(const char *at, char byte)
{
    const bytes bits = { 1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128 };
    const uint64_t ones = 0x0101010101010101;
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < SCAN_BLOCK; i += sizeof(bytes)) {
        bytes text;
        memcpy(&text, at + i, sizeof text);
        words found = (words)((bytes)(text == (uint8_t)byte) & bits);
        mask |= (found[0] * ones >> 56 | found[1] * ones >> 56 << 8) << i;
    }
    return mask;
}

INLINE uint64_t prefix_xor(uint64_t mask)
{
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2)
        mask ^= mask << shift;
    return mask;
}

#include "template.h"

static bool runs_here(void)
{
    return true;
}

const struct scan_kernel portable_scan_kernel = { "portable", runs_here, scan_blocks };
