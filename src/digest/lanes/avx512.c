#include "kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef uint32_t narrow __attribute__((vector_size(64)));
typedef uint64_t wide __attribute__((vector_size(64)));

#define TARGET __attribute__((target("avx512f,avx512bw")))
#define INLINE TARGET __attribute__((always_inline)) static inline
#define PIN(vector) __asm__("" : "+v"(vector))
#define zip_low_32(a, b) ((narrow)_mm512_unpacklo_epi32((__m512i)(a), (__m512i)(b)))
#define zip_high_32(a, b) ((narrow)_mm512_unpackhi_epi32((__m512i)(a), (__m512i)(b)))
#define zip_low_64(a, b) ((narrow)_mm512_unpacklo_epi64((__m512i)(a), (__m512i)(b)))
#define zip_high_64(a, b) ((narrow)_mm512_unpackhi_epi64((__m512i)(a), (__m512i)(b)))
#define swap_bytes_32(x) shuffle_bytes(x, 0x0405060700010203)
#define swap_bytes_64(x) shuffle_bytes(x, 0x0001020304050607)
#define MD5_GROUPS 2
/* A formula of three inputs is one instruction, given its truth table. */
#define BITWISE(formula, a, b, c) \
    ((narrow)_mm512_ternarylogic_epi32((__m512i)(a), (__m512i)(b), (__m512i)(c), \
                                       formula(0xf0, 0xcc, 0xaa) & 0xff))

/* Reorders each eight bytes. */
INLINE narrow shuffle_bytes(narrow x, long long order)
{
    long long upper = order + 0x0808080808080808;
    return (narrow)_mm512_shuffle_epi8((__m512i)x, _mm512_set4_epi64(upper, order, upper, order));
}

INLINE narrow rotate_right(narrow x, int bits)
{
    return x >> bits | x << (32 - bits);
}

INLINE void load_quarters(narrow out[4], const uint8_t *const *data, size_t stride, size_t offset)
{
    __m512i a = _mm512_loadu_si512(data[0] + offset), b = _mm512_loadu_si512(data[stride] + offset);
    __m512i c = _mm512_loadu_si512(data[2 * stride] + offset),
            d = _mm512_loadu_si512(data[3 * stride] + offset);
    __m512i low_ab = _mm512_shuffle_i32x4(a, b, 0x44), high_ab = _mm512_shuffle_i32x4(a, b, 0xee);
    __m512i low_cd = _mm512_shuffle_i32x4(c, d, 0x44), high_cd = _mm512_shuffle_i32x4(c, d, 0xee);
    out[0] = (narrow)_mm512_shuffle_i32x4(low_ab, low_cd, 0x88);
    out[1] = (narrow)_mm512_shuffle_i32x4(low_ab, low_cd, 0xdd);
    out[2] = (narrow)_mm512_shuffle_i32x4(high_ab, high_cd, 0x88);
    out[3] = (narrow)_mm512_shuffle_i32x4(high_ab, high_cd, 0xdd);
}

#include "template.h"

/* The compiler's check includes whether the system saves the wide registers. */
static bool runs_here(void)
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw");
}

const struct kernel avx512_kernel = KERNEL("avx512", runs_here);
#endif
