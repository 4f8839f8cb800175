/* A few streams of MD5 in the general registers, for fewer files than would fill a vector. Each step of MD5
 * waits for the last, so a second stream takes next to no time. */
#include "../unrolled.h"
#include "constants.h"
#include "formulas.h"
#include "kernel.h"

#include <string.h>

typedef uint32_t narrow;

#define WIDTH 1
#define INLINE __attribute__((always_inline)) static inline
#define PIN(word) __asm__("" : "+r"(word))
#define MD5_GROUPS 3
#define BITWISE(formula, a, b, c) formula(a, b, c)

INLINE narrow rotate_right(narrow x, int bits)
{
    return x >> bits | x << (32 - bits);
}

INLINE void load_narrow(narrow words[16], const uint8_t *const *data, size_t offset)
{
    memcpy(words, *data + offset, 16 * sizeof *words);
}

#include "template_md5.h"

static void md5_streams(struct lanes *lanes, size_t blocks)
{
    if (lanes->busy <= 2)
        md5_groups(lanes, blocks, 2);
    else
        md5_groups(lanes, blocks, MD5_GROUPS);
}

static bool runs_here(void)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
}

const struct kernel scalar_kernel = {
    "scalar", KERNEL_STREAMS, runs_here, { [FAMILY_MD5] = { MD5_GROUPS, md5_streams } }
};
