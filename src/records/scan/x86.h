/* What the AVX2 and AVX-512 kernels share. TARGET and INLINE are defined first. */
#include <immintrin.h>

#define SCALAR_FEATURES "pclmul,popcnt,bmi"

static bool has_scalar_features(void)
{
    return __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("popcnt") &&
           __builtin_cpu_supports("bmi");
}

INLINE uint64_t prefix_xor(uint64_t mask)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)mask), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}
