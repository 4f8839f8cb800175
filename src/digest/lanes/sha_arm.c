/* The SHA instructions of ARMv8. */
#include "kernel.h"

#ifdef HAS_ARM_SHA_KERNEL
#include "constants.h"

#include <arm_neon.h>
#include <sys/auxv.h>

typedef uint32x4_t quad;

#define TARGET __attribute__((target("+crypto")))
#define INLINE TARGET __attribute__((always_inline)) static inline
#define sha1_from_words copy_words
#define sha1_to_words copy_words
#define sha256_from_words copy_words
#define sha256_to_words copy_words
#define sha1_message load_big_endian
#define sha256_message load_big_endian

/* The instructions take the words in their own order. */
INLINE void copy_words(quad to[2], const quad from[2])
{
    to[0] = from[0];
    to[1] = from[1];
}

INLINE quad load_big_endian(const uint8_t *data)
{
    return vreinterpretq_u32_u8(vrev32q_u8(vld1q_u8(data)));
}

INLINE quad sha1_next_message(quad w0, quad w1, quad w2, quad w3)
{
    return vsha1su1q_u32(vsha1su0q_u32(w0, w1, w2), w3);
}

INLINE void sha1_rounds(quad state[2], quad words, int group)
{
    quad abcd = state[0], sums = words + sha1_constants[group / 5];
    uint32_t e = state[1][0];
    state[1][0] = vsha1h_u32(abcd[0]);
    state[0] = group < 5        ? vsha1cq_u32(abcd, e, sums)
               : group / 5 == 2 ? vsha1mq_u32(abcd, e, sums)
                                : vsha1pq_u32(abcd, e, sums);
}

INLINE void sha1_add(quad chain[2], const quad state[2])
{
    chain[0] += state[0];
    chain[1] += state[1];
}

INLINE quad sha256_next_message(quad w0, quad w1, quad w2, quad w3)
{
    return vsha256su1q_u32(vsha256su0q_u32(w0, w1), w2, w3);
}

INLINE void sha256_rounds(quad state[2], quad sums)
{
    quad abcd = state[0];
    state[0] = vsha256hq_u32(abcd, state[1], sums);
    state[1] = vsha256h2q_u32(state[1], abcd, sums);
}

#include "template_streams.h"

static bool runs_here(void)
{
    const unsigned long needed = HWCAP_SHA1 | HWCAP_SHA2;
    return (getauxval(AT_HWCAP) & needed) == needed;
}

const struct kernel sha_kernel = STREAM_KERNEL(runs_here);
#endif
