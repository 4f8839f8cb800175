/* SHA-NI. Its instructions want the first word of a quad in the highest place. */
#include "kernel.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>

typedef uint32_t quad __attribute__((vector_size(16)));

#define TARGET __attribute__((target("sha,sse4.1")))
#define INLINE TARGET __attribute__((always_inline)) static inline

INLINE quad load_shuffled(const uint8_t *data, long long high_order, long long low_order)
{
    return (quad)_mm_shuffle_epi8(_mm_loadu_si128((const void *)data), _mm_set_epi64x(high_order, low_order));
}

/* The first quad is a, b, c and d. The second is e; after some rounds it is the first quad from before them,
 * whose a gives the next e. */
INLINE void sha1_from_words(quad chain[2], const quad words[2])
{
    chain[0] = (quad){ words[0][3], words[0][2], words[0][1], words[0][0] };
    chain[1] = (quad){ 0, 0, 0, words[1][0] };
}

INLINE void sha1_to_words(quad words[2], const quad chain[2])
{
    words[0] = (quad){ chain[0][3], chain[0][2], chain[0][1], chain[0][0] };
    words[1] = (quad){ chain[1][3] };
}

INLINE quad sha1_message(const uint8_t *data)
{
    return load_shuffled(data, 0x0001020304050607, 0x08090a0b0c0d0e0f);
}

INLINE quad sha1_next_message(quad w0, quad w1, quad w2, quad w3)
{
    return (quad)_mm_sha1msg2_epu32(_mm_sha1msg1_epu32((__m128i)w0, (__m128i)w1) ^ (__m128i)w2, (__m128i)w3);
}

INLINE void sha1_rounds(quad state[2], quad words, int group)
{
    __m128i abcd = (__m128i)state[0];
    __m128i sum =
        group ? _mm_sha1nexte_epu32((__m128i)state[1], (__m128i)words) : (__m128i)(state[1] + words);
    state[1] = state[0];
    state[0] = (quad)(group < 5    ? _mm_sha1rnds4_epu32(abcd, sum, 0)
                      : group < 10 ? _mm_sha1rnds4_epu32(abcd, sum, 1)
                      : group < 15 ? _mm_sha1rnds4_epu32(abcd, sum, 2)
                                   : _mm_sha1rnds4_epu32(abcd, sum, 3));
}

INLINE void sha1_add(quad chain[2], const quad state[2])
{
    chain[0] += state[0];
    chain[1] = (quad)_mm_sha1nexte_epu32((__m128i)state[1], (__m128i)chain[1]);
}

/* The quads are a, b, e, f and c, d, g, h. */
INLINE void sha256_from_words(quad chain[2], const quad words[2])
{
    chain[0] = (quad){ words[1][1], words[1][0], words[0][1], words[0][0] };
    chain[1] = (quad){ words[1][3], words[1][2], words[0][3], words[0][2] };
}

INLINE void sha256_to_words(quad words[2], const quad chain[2])
{
    words[0] = (quad){ chain[0][3], chain[0][2], chain[1][3], chain[1][2] };
    words[1] = (quad){ chain[0][1], chain[0][0], chain[1][1], chain[1][0] };
}

INLINE quad sha256_message(const uint8_t *data)
{
    return load_shuffled(data, 0x0c0d0e0f08090a0b, 0x0405060700010203);
}

INLINE quad sha256_next_message(quad w0, quad w1, quad w2, quad w3)
{
    quad sum = (quad)_mm_sha256msg1_epu32((__m128i)w0, (__m128i)w1) +
               (quad)_mm_alignr_epi8((__m128i)w3, (__m128i)w2, 4);
    return (quad)_mm_sha256msg2_epu32((__m128i)sum, (__m128i)w3);
}

INLINE void sha256_rounds(quad state[2], quad sums)
{
    state[1] = (quad)_mm_sha256rnds2_epu32((__m128i)state[1], (__m128i)state[0], (__m128i)sums);
    state[0] = (quad)_mm_sha256rnds2_epu32((__m128i)state[0], (__m128i)state[1],
                                           _mm_shuffle_epi32((__m128i)sums, 0x0e));
}

#include "template_streams.h"

/* Not every compiler's __builtin_cpu_supports knows "sha". */
static bool runs_here(void)
{
    unsigned eax, ebx, ecx, edx;
    return __builtin_cpu_supports("sse4.1") && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
           ebx & bit_SHA;
}

const struct kernel sha_kernel = STREAM_KERNEL(runs_here);
#endif
