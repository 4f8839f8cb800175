/* Lanes work on the chaining values inside OpenSSL's contexts, so a file can move between a lane and a single
 * stream at any block. */
#define OPENSSL_API_COMPAT 10101

#include "../backend.h"
#include "kernel.h"

#include <openssl/md5.h>
#include <openssl/sha.h>
#include <stddef.h>

_Static_assert(!offsetof(MD5_CTX, A) && !offsetof(SHA_CTX, h0) && !offsetof(SHA256_CTX, h) &&
                   !offsetof(SHA512_CTX, h),
               "a context starts with its chaining value");

const struct family_row family_rows[FAMILY_COUNT] = {
    [FAMILY_MD5] = { ALG_MD5, 64, 4, 4 },
    [FAMILY_SHA1] = { ALG_SHA1, 64, 4, 5 },
    [FAMILY_SHA256] = { ALG_SHA256, 64, 4, 8 },
    [FAMILY_SHA512] = { ALG_SHA512, 128, 8, 8 },
};

enum family family_of(struct method method)
{
    const struct backend *backend = algorithm_rows[method.algorithm].backend;
    enum family family = FAMILY_MD5;
    while (family < FAMILY_COUNT && algorithm_rows[family_rows[family].algorithm].backend != backend)
        family++;
    return family;
}

size_t hasher_buffered(const struct hasher *hasher)
{
    switch (family_of(hasher->method)) {
    case FAMILY_MD5:
        return STATE(hasher, MD5_CTX)->num;
    case FAMILY_SHA1:
        return STATE(hasher, SHA_CTX)->num;
    case FAMILY_SHA256:
        return STATE(hasher, SHA256_CTX)->num;
    default:
        return STATE(hasher, SHA512_CTX)->num;
    }
}

void *hasher_chain(struct hasher *hasher)
{
    return hasher->state;
}

static void add_bits(unsigned *low, unsigned *high, uint64_t bits)
{
    bits += (uint64_t)*high << 32 | *low;
    *low = (unsigned)bits;
    *high = (unsigned)(bits >> 32);
}

void hasher_count_blocks(struct hasher *hasher, size_t blocks)
{
    enum family family = family_of(hasher->method);
    uint64_t bits = (uint64_t)blocks * family_rows[family].block_bytes * 8;
    if (family == FAMILY_MD5)
        add_bits(&STATE(hasher, MD5_CTX)->Nl, &STATE(hasher, MD5_CTX)->Nh, bits);
    else if (family == FAMILY_SHA1)
        add_bits(&STATE(hasher, SHA_CTX)->Nl, &STATE(hasher, SHA_CTX)->Nh, bits);
    else if (family == FAMILY_SHA256)
        add_bits(&STATE(hasher, SHA256_CTX)->Nl, &STATE(hasher, SHA256_CTX)->Nh, bits);
    else
        STATE(hasher, SHA512_CTX)->Nl += bits; /* its upper half starts at 2 EiB */
}
