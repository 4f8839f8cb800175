/* MD5, SHA-1 and SHA-2 use OpenSSL's plain contexts: the same assembly as EVP, but with no allocation for
 * each file, and with a chaining state that the lanes can reach. Everything else goes through EVP. */
#define OPENSSL_API_COMPAT 10101
#include "backend.h"

#include <openssl/evp.h>
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <pthread.h>

_Static_assert(sizeof(SHA512_CTX) <= sizeof((struct hasher *)0)->state, "the largest context fits a hasher");

static void md5_start(struct hasher *hasher)
{
    MD5_Init(STATE(hasher, MD5_CTX));
}

static void md5_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    MD5_Update(STATE(hasher, MD5_CTX), data, length);
}

static void md5_finish(struct hasher *hasher, uint8_t *bytes)
{
    MD5_Final(bytes, STATE(hasher, MD5_CTX));
}

static void sha1_start(struct hasher *hasher)
{
    SHA1_Init(STATE(hasher, SHA_CTX));
}

static void sha1_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    SHA1_Update(STATE(hasher, SHA_CTX), data, length);
}

static void sha1_finish(struct hasher *hasher, uint8_t *bytes)
{
    SHA1_Final(bytes, STATE(hasher, SHA_CTX));
}

static void sha256_start(struct hasher *hasher)
{
    (hasher->method.algorithm == ALG_SHA224 ? SHA224_Init : SHA256_Init)(STATE(hasher, SHA256_CTX));
}

static void sha256_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    SHA256_Update(STATE(hasher, SHA256_CTX), data, length);
}

static void sha256_finish(struct hasher *hasher, uint8_t *bytes)
{
    (hasher->method.algorithm == ALG_SHA224 ? SHA224_Final : SHA256_Final)(bytes, STATE(hasher, SHA256_CTX));
}

static void sha512_start(struct hasher *hasher)
{
    (hasher->method.algorithm == ALG_SHA384 ? SHA384_Init : SHA512_Init)(STATE(hasher, SHA512_CTX));
}

static void sha512_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    SHA512_Update(STATE(hasher, SHA512_CTX), data, length);
}

static void sha512_finish(struct hasher *hasher, uint8_t *bytes)
{
    (hasher->method.algorithm == ALG_SHA384 ? SHA384_Final : SHA512_Final)(bytes, STATE(hasher, SHA512_CTX));
}

static EVP_MD *fetched[ALG_COUNT];

static void *allocate(size_t size, const char *file, int line)
{
    (void)file, (void)line;
    return xmalloc(size);
}

static void *reallocate(void *block, size_t size, const char *file, int line)
{
    (void)file, (void)line;
    return xrealloc(block, size, 1);
}

/* Fetched once, since a lookup takes a global lock. "-fips" admits BLAKE2 on a system in FIPS mode. */
static void fetch_all(void)
{
    CRYPTO_set_mem_functions(allocate, reallocate,
                             NULL); /* OpenSSL crashes if its set-up runs out of memory */
    for (enum algorithm algorithm = ALG_MD5; algorithm < ALG_COUNT; algorithm++)
        if (algorithm_rows[algorithm].backend == &evp_backend)
            fetched[algorithm] = EVP_MD_fetch(NULL, algorithm_rows[algorithm].tag, "-fips");
}

static const EVP_MD *evp_algorithm(struct method method)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fetch_all);
    return fetched[method.algorithm];
}

bool method_is_available(struct method method, struct error *err)
{
    if (algorithm_rows[method.algorithm].backend != &evp_backend || evp_algorithm(method))
        return true;
    return err && FAIL(err, 0, "%s cannot be computed, because this system's OpenSSL lacks it",
                       method_name(method).text);
}

static void evp_start(struct hasher *hasher)
{
    const EVP_MD *algorithm = evp_algorithm(hasher->method);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (!context || !EVP_DigestInit_ex2(context, algorithm, NULL))
        memory_exhausted();
    HEAP_STATE(hasher) = context;
}

static void evp_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    if (!EVP_DigestUpdate(HEAP_STATE(hasher), data, length))
        memory_exhausted();
}

static void evp_finish(struct hasher *hasher, uint8_t *bytes)
{
    if (!EVP_DigestFinal_ex(HEAP_STATE(hasher), bytes, NULL))
        memory_exhausted();
    EVP_MD_CTX_free(HEAP_STATE(hasher));
}

const struct backend md5_backend = { md5_start, md5_update, md5_finish };
const struct backend sha1_backend = { sha1_start, sha1_update, sha1_finish };
const struct backend sha256_backend = { sha256_start, sha256_update, sha256_finish };
const struct backend sha512_backend = { sha512_start, sha512_update, sha512_finish };
const struct backend evp_backend = { evp_start, evp_update, evp_finish };
