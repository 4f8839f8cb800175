#include "line_scan.h"

#ifdef __x86_64__
#define TARGET __attribute__((target("avx2," SCALAR_FEATURES)))
#define INLINE TARGET __attribute__((always_inline)) static inline

#include "x86.h"

INLINE uint64_t match(const char *at, char byte)
{
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)at), _mm256_set1_epi8(byte));
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(at + 32)), _mm256_set1_epi8(byte));
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

#include "template.h"

static bool runs_here(void)
{
    return __builtin_cpu_supports("avx2") && has_scalar_features();
}

const struct scan_kernel avx2_scan_kernel = { "avx2", runs_here, scan_blocks };
#endif
