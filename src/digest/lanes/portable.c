/* The compiler's own vectors of 16 bytes, which become SSE2, NEON or whatever the processor has. */
#include "kernel.h"

#include <string.h>

typedef uint32_t narrow __attribute__((vector_size(16)));
typedef uint64_t wide __attribute__((vector_size(16)));

#define TARGET
#define INLINE __attribute__((always_inline)) static inline
#define PIN(vector) ((void)0)
#define MD5_GROUPS 3
#define BITWISE(formula, a, b, c) formula(a, b, c)
#define zip_low_32(a, b) ((narrow){ (a)[0], (b)[0], (a)[1], (b)[1] })
#define zip_high_32(a, b) ((narrow){ (a)[2], (b)[2], (a)[3], (b)[3] })
#define zip_low_64(a, b) ((narrow)(wide){ ((wide)(a))[0], ((wide)(b))[0] })
#define zip_high_64(a, b) ((narrow)(wide){ ((wide)(a))[1], ((wide)(b))[1] })

INLINE narrow rotate_right(narrow x, int bits)
{
    return x >> bits | x << (32 - bits);
}

INLINE narrow swap_bytes_32(narrow x)
{
    return rotate_right((x & 0x00ff00ff) << 8 | (x >> 8 & 0x00ff00ff), 16);
}

INLINE narrow swap_bytes_64(narrow x)
{
    return swap_bytes_32((narrow){ x[1], x[0], x[3], x[2] });
}

INLINE void load_quarters(narrow out[4], const uint8_t *const *data, size_t stride, size_t offset)
{
    (void)stride;
    memcpy(out, data[0] + offset, 4 * sizeof *out);
}

#include "template.h"

static bool runs_here(void)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
}

const struct kernel portable_kernel = KERNEL("portable", runs_here);
