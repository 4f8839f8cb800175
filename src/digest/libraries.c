/* What OpenSSL's default provider lacks: BLAKE2b of any length, hashdeep's Tiger and Whirlpool, MD4, and
 * xxHash. */
#include "backend.h"

#include <pthread.h>
#include <rhash.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static void start_sodium(void)
{
    if (sodium_init() < 0) /* picks the vector code */
        memory_exhausted();
}

static void blake2b_start(struct hasher *hasher)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_sodium);
    crypto_generichash_blake2b_state *state = xaligned(sizeof *state);
    crypto_generichash_blake2b_init(state, NULL, 0, hasher->method.length);
    HEAP_STATE(hasher) = state;
}

static void blake2b_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    crypto_generichash_blake2b_update(HEAP_STATE(hasher), data, length);
}

static void blake2b_finish(struct hasher *hasher, uint8_t *bytes)
{
    crypto_generichash_blake2b_final(HEAP_STATE(hasher), bytes, hasher->method.length);
    free(HEAP_STATE(hasher));
}

static void *set_heap_state(struct hasher *hasher, void *state)
{
    if (!state)
        memory_exhausted();
    return HEAP_STATE(hasher) = state;
}

static void start_librhash(void)
{
    rhash_set_openssl_mask(0); /* or it would look for a libcrypto to load */
    rhash_library_init();
}

static void librhash_start(struct hasher *hasher)
{
    static const unsigned numbers[ALG_COUNT] = {
        [ALG_RIPEMD160] = RHASH_RIPEMD160, [ALG_TIGER] = RHASH_TIGER,
        [ALG_WHIRLPOOL] = RHASH_WHIRLPOOL, [ALG_MD4] = RHASH_MD4,
        [ALG_ED2K] = RHASH_ED2K,
    };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_librhash);
    set_heap_state(hasher, rhash_init(numbers[hasher->method.algorithm]));
}

static void librhash_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    rhash_update(HEAP_STATE(hasher), data, length);
}

static void librhash_finish(struct hasher *hasher, uint8_t *bytes)
{
    rhash_final(HEAP_STATE(hasher), bytes);
    rhash_free(HEAP_STATE(hasher));
}

static void xxh32_start(struct hasher *hasher)
{
    XXH32_reset(set_heap_state(hasher, XXH32_createState()), 0);
}

static void xxh32_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    XXH32_update(HEAP_STATE(hasher), data, length);
}

static void xxh32_finish(struct hasher *hasher, uint8_t *bytes)
{
    digest_store_big_endian(bytes, 4, XXH32_digest(HEAP_STATE(hasher)));
    XXH32_freeState(HEAP_STATE(hasher));
}

static void xxh64_start(struct hasher *hasher)
{
    XXH64_reset(set_heap_state(hasher, XXH64_createState()), 0);
}

static void xxh64_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    XXH64_update(HEAP_STATE(hasher), data, length);
}

static void xxh64_finish(struct hasher *hasher, uint8_t *bytes)
{
    digest_store_big_endian(bytes, 8, XXH64_digest(HEAP_STATE(hasher)));
    XXH64_freeState(HEAP_STATE(hasher));
}

static void xxh3_start(struct hasher *hasher)
{
    (hasher->method.algorithm == ALG_XXH3 ? XXH3_64bits_reset
                                          : XXH3_128bits_reset)(set_heap_state(hasher, XXH3_createState()));
}

static void xxh3_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    (hasher->method.algorithm == ALG_XXH3 ? XXH3_64bits_update : XXH3_128bits_update)(HEAP_STATE(hasher),
                                                                                      data, length);
}

static void xxh3_finish(struct hasher *hasher, uint8_t *bytes)
{
    if (hasher->method.algorithm == ALG_XXH3) {
        digest_store_big_endian(bytes, 8, XXH3_64bits_digest(HEAP_STATE(hasher)));
    } else {
        XXH128_hash_t halves = XXH3_128bits_digest(HEAP_STATE(hasher));
        digest_store_big_endian(bytes, 8, halves.high64);
        digest_store_big_endian(bytes + 8, 8, halves.low64);
    }
    XXH3_freeState(HEAP_STATE(hasher));
}

static void reversed_start(struct hasher *hasher)
{
    static const enum algorithm plain[ALG_COUNT] = {
        [ALG_XXH32_LE] = ALG_XXH32,
        [ALG_XXH64_LE] = ALG_XXH64,
        [ALG_XXH3_LE] = ALG_XXH3,
        [ALG_XXH128_LE] = ALG_XXH128,
    };
    HEAP_STATE(hasher) = xmalloc(sizeof *hasher);
    hasher_start(HEAP_STATE(hasher), method_of(plain[hasher->method.algorithm]));
}

static void reversed_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    hasher_update(HEAP_STATE(hasher), data, length);
}

static void reversed_finish(struct hasher *hasher, uint8_t *bytes)
{
    struct digest digest;
    hasher_finish(HEAP_STATE(hasher), &digest);
    for (size_t i = 0; i < digest.method.length; i++)
        bytes[i] = digest.bytes[digest.method.length - 1 - i];
    free(HEAP_STATE(hasher));
}

const struct backend reversed_backend = { reversed_start, reversed_update, reversed_finish };
const struct backend blake2b_backend = { blake2b_start, blake2b_update, blake2b_finish };
const struct backend librhash_backend = { librhash_start, librhash_update, librhash_finish };
const struct backend xxh32_backend = { xxh32_start, xxh32_update, xxh32_finish };
const struct backend xxh64_backend = { xxh64_start, xxh64_update, xxh64_finish };
const struct backend xxh3_backend = { xxh3_start, xxh3_update, xxh3_finish };
