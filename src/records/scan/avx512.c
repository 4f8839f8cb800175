#include "line_scan.h"

#ifdef __x86_64__
#define TARGET __attribute__((target("avx512bw," SCALAR_FEATURES)))
#define INLINE TARGET __attribute__((always_inline)) static inline

#include "x86.h"

INLINE uint64_t match(const char *at, char byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(at), _mm512_set1_epi8(byte));
}

#include "template.h"

static bool runs_here(void)
{
    return __builtin_cpu_supports("avx512bw") && has_scalar_features();
}

const struct scan_kernel avx512_scan_kernel = { "avx512", runs_here, scan_blocks };
#endif
