#ifndef SUMSIGHT_DIGEST_UNROLLED_H
#define SUMSIGHT_DIGEST_UNROLLED_H

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* A fully unrolled loop, so that arrays become registers and tables become constants. It stays a loop under a
 * sanitizer, where clang would take a quarter of an hour to compile the kernels. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || __has_feature(address_sanitizer) || \
    __has_feature(thread_sanitizer) || __has_feature(undefined_behavior_sanitizer)
#define UNROLLED(type, index, count) for (type index = 0; (index) < (count); (index)++)
#else
#define UNROLLED(type, index, count) \
    _Pragma("GCC unroll 80") for (type index = 0; (index) < (count); (index)++)
#endif

#endif
