#include "kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef uint32_t narrow __attribute__((vector_size(32)));
typedef uint64_t wide __attribute__((vector_size(32)));

#define TARGET __attribute__((target("avx2")))
#define INLINE TARGET __attribute__((always_inline)) static inline
#define PIN(vector) __asm__("" : "+v"(vector))
#define zip_low_32(a, b) ((narrow)_mm256_unpacklo_epi32((__m256i)(a), (__m256i)(b)))
#define zip_high_32(a, b) ((narrow)_mm256_unpackhi_epi32((__m256i)(a), (__m256i)(b)))
#define zip_low_64(a, b) ((narrow)_mm256_unpacklo_epi64((__m256i)(a), (__m256i)(b)))
#define zip_high_64(a, b) ((narrow)_mm256_unpackhi_epi64((__m256i)(a), (__m256i)(b)))
#define swap_bytes_32(x) shuffle_bytes(x, 0x0405060700010203)
#define swap_bytes_64(x) shuffle_bytes(x, 0x0001020304050607)
#define MD5_GROUPS 4
#define BITWISE(formula, a, b, c) formula(a, b, c)

/* Reorders each eight bytes. */
INLINE narrow shuffle_bytes(narrow x, long long order)
{
    long long upper = order + 0x0808080808080808;
    return (narrow)_mm256_shuffle_epi8((__m256i)x, _mm256_set_epi64x(upper, order, upper, order));
}

/* There is no instruction to rotate, but whole bytes can be moved in one. */
INLINE narrow rotate_right(narrow x, int bits)
{
    return bits == 8    ? shuffle_bytes(x, 0x0407060500030201)
           : bits == 16 ? shuffle_bytes(x, 0x0504070601000302)
                        : x >> bits | x << (32 - bits);
}

INLINE void load_quarters(narrow out[4], const uint8_t *const *data, size_t stride, size_t offset)
{
#pragma GCC unroll 4
    for (size_t q = 0; q < 4; q++)
        out[q] = (narrow)_mm256_loadu2_m128i((const void *)(data[stride] + offset + 16 * q),
                                             (const void *)(data[0] + offset + 16 * q));
}

#include "template.h"

static bool runs_here(void)
{
    return __builtin_cpu_supports("avx2");
}

const struct kernel avx2_kernel = KERNEL("avx2", runs_here);
#endif
