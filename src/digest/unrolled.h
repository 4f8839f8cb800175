#ifndef SUMSIGHT_DIGEST_UNROLLED_H
#define SUMSIGHT_DIGEST_UNROLLED_H

/* A loop that leaves no trace, so that arrays become registers and tables become constants. With a
 * sanitizer's checks in every step, clang would take a quarter of an hour to compile the kernels. */
#ifdef SUMSIGHT_SANITIZED
#define UNROLLED(type, index, count) for (type index = 0; (index) < (count); (index)++)
#else
#define UNROLLED(type, index, count) \
    _Pragma("GCC unroll 80") for (type index = 0; (index) < (count); (index)++)
#endif

#endif
