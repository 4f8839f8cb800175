/* Every kernel that this processor runs, against published digests and against OpenSSL. */
#define OPENSSL_API_COMPAT 10101

#include "sumsight/digest.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>
#include <openssl/evp.h>
#include <openssl/md5.h>
#include <openssl/sha.h>

#define DATA_BYTES (4 * MIB)
#define GUARD_BYTES (64 * KIB)
#define JOBS 300

static const enum algorithm algorithms[] = {
    ALG_MD5, ALG_SHA1, ALG_SHA224, ALG_SHA256, ALG_SHA384, ALG_SHA512
};
static uint8_t *data; /* random, and directly before pages that cannot be read */
static uint64_t seed = 1;
static const char *requested; /* the kernel */

static size_t below(size_t bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % bound;
}

static struct span anywhere(size_t length)
{
    size_t start = below(3) ? below(DATA_BYTES - length) : DATA_BYTES - length;
    return (struct span){ (const char *)data + start, length };
}

static void assert_as_openssl(struct method method, struct span message, const uint8_t *digest)
{
    uint8_t expected[DIGEST_MAX];
    assert_true(
        EVP_Q_digest(NULL, method_tag(method).text, NULL, message.at, message.length, expected, NULL));
    assert_memory_equal(digest, expected, method.length);
}

/* Feeds the messages side by side, each cut at random. */
static void hash_in_pieces(struct hasher *hashers, const struct span *messages, size_t count)
{
    struct span rest[JOBS];
    memcpy(rest, messages, count * sizeof *rest);
    for (size_t fed = 1; fed;) {
        struct hasher_input pieces[JOBS];
        fed = 0;
        for (size_t i = 0; i < count; i++) {
            size_t length = below(2) ? rest[i].length : below(rest[i].length + 1);
            if (rest[i].length)
                pieces[fed++] = (struct hasher_input){ &hashers[i], (const uint8_t *)rest[i].at, length };
            rest[i] = span_from(rest[i], length);
        }
        hasher_update_many(pieces, fed);
    }
}

static void check_both_ways(struct method method, const struct span *messages, size_t count)
{
    static struct hasher hashers[JOBS];
    static uint8_t digests[JOBS * DIGEST_MAX];
    digest_many(method, messages, count, digests);
    for (size_t i = 0; i < count; i++)
        hasher_start(&hashers[i], method);
    hash_in_pieces(hashers, messages, count);
    for (size_t i = 0; i < count; i++) {
        struct digest digest;
        hasher_finish(&hashers[i], &digest);
        assert_as_openssl(method, messages[i], digest.bytes);
        assert_as_openssl(method, messages[i], digests + i * method.length);
    }
}

/* "abc", from RFC 1321 and the examples to FIPS 180. */
static void published_digests(void **state)
{
    (void)state;
    static const char *const expected[] = {
        "900150983cd24fb0d6963f7d28e17f72",
        "a9993e364706816aba3e25717850c26c9cd0d89d",
        "23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7",
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        ("cb00753f45a35e8bb5a03d699ac65007272c32ab0eded1631a8b605a43ff5bed"
         "8086072ba1e7cc2358baeca134c825a7"),
        ("ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a"
         "2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f"),
    };
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        uint8_t digest[DIGEST_MAX];
        struct buffer hex = { 0 };
        bool is_in_kernel = !strcmp(requested, "sha:always")      ? i >= 1 && i <= 3
                            : !strcmp(requested, "scalar:always") ? i == 0
                                                                  : true;
        if (strchr(requested, ':'))
            assert_int_equal(method_lane_use(method_of(algorithms[i])).break_even > 0, is_in_kernel);
        digest_many(method_of(algorithms[i]), &(struct span){ "abc", 3 }, 1, digest);
        text_hex(&hex, digest, method_of(algorithms[i]).length);
        assert_string_equal(hex.data, expected[i]);
        buffer_free(&hex);
    }
}

static void every_length_around_the_blocks(void **state)
{
    (void)state;
    struct span messages[JOBS];
    for (size_t length = 0; length < JOBS; length++)
        messages[length] = anywhere(length);
    for (size_t i = 0; i < COUNT(algorithms); i++)
        check_both_ways(method_of(algorithms[i]), messages, JOBS);
}

static void every_number_of_busy_lanes(void **state)
{
    (void)state;
    struct span messages[JOBS];
    for (size_t count = 1; count <= 66; count++) {
        for (size_t i = 0; i < count; i++)
            messages[i] = anywhere(below(below(100) ? 3000 : 100000));
        for (size_t i = 0; i < COUNT(algorithms); i++)
            check_both_ways(method_of(algorithms[i]), messages, count);
    }
}

static void algorithms_mixed_in_one_batch(void **state)
{
    (void)state;
    static struct hasher hashers[JOBS];
    struct span messages[JOBS];
    for (size_t i = 0; i < JOBS; i++) {
        messages[i] = anywhere(below(5000));
        hasher_start(&hashers[i], method_of(i % 7 ? algorithms[below(COUNT(algorithms))] : ALG_SHA3_256));
    }
    hash_in_pieces(hashers, messages, JOBS);
    for (size_t i = 0; i < JOBS; i++) {
        struct digest digest;
        hasher_finish(&hashers[i], &digest);
        assert_as_openssl(digest.method, messages[i], digest.bytes);
    }
}

/* As if 4 GiB less one block had gone before. */
static void skip_ahead(struct hasher *hasher)
{
    void *context = hasher->state;
    const unsigned low = 0xfffffc00, high = 7;
    if (hasher->method.algorithm == ALG_MD5)
        ((MD5_CTX *)context)->Nl = low, ((MD5_CTX *)context)->Nh = high;
    else if (hasher->method.algorithm == ALG_SHA1)
        ((SHA_CTX *)context)->Nl = low, ((SHA_CTX *)context)->Nh = high;
    else if (hasher->method.length <= 32)
        ((SHA256_CTX *)context)->Nl = low, ((SHA256_CTX *)context)->Nh = high;
    else
        ((SHA512_CTX *)context)->Nl = (uint64_t)high << 32 | low;
}

static void the_length_carries_past_4_gib(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        struct hasher hashers[2];
        struct digest in_lane, alone;
        hasher_start(&hashers[0], method_of(algorithms[i]));
        skip_ahead(&hashers[0]);
        hashers[1] = hashers[0];
        hasher_update_many(&(struct hasher_input){ &hashers[0], data, 1000 }, 1);
        hasher_update(&hashers[1], data, 1000);
        hasher_finish(&hashers[0], &in_lane);
        hasher_finish(&hashers[1], &alone);
        assert_memory_equal(in_lane.bytes, alone.bytes, alone.method.length);
    }
}

static void slices_give_what_one_stream_does(void **state)
{
    (void)state;
    for (size_t round = 0; round < 12; round++) {
        struct method method = method_of(round % 2 ? ALG_BLAKE3 : ALG_CRC32);
        struct span message = anywhere(below(13) * SLICE_BYTES + (round % 3 ? below(3000) : 0));
        struct hasher whole, sliced;
        hasher_start(&whole, method);
        hasher_start(&sliced, method);
        hash_in_pieces(&whole, &message, 1);
        for (size_t at = 0; at < message.length; at += SLICE_BYTES) {
            struct slice_sum sum;
            if (at + SLICE_BYTES < message.length && below(3)) {
                method_sum_slice(method, (const uint8_t *)message.at + at, at, &sum);
                hasher_add_slice(&sliced, &sum);
            } else {
                hasher_update(&sliced, message.at + at, MIN(SLICE_BYTES, message.length - at));
            }
        }
        struct digest expected, actual;
        hasher_finish(&whole, &expected);
        hasher_finish(&sliced, &actual);
        assert_memory_equal(actual.bytes, expected.bytes, method.length);
    }
}

int main(void)
{
    static const char *const kernels[] = {
        "portable:always", "avx2:always", "avx512:always", "sha:always", "scalar:always", "portable", ""
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_digests),
        cmocka_unit_test(every_length_around_the_blocks),
        cmocka_unit_test(every_number_of_busy_lanes),
        cmocka_unit_test(algorithms_mixed_in_one_batch),
        cmocka_unit_test(the_length_carries_past_4_gib),
        cmocka_unit_test(slices_give_what_one_stream_does),
    };
    data = mmap(NULL, DATA_BYTES + GUARD_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED || mprotect(data + DATA_BYTES, GUARD_BYTES, PROT_NONE))
        return 1;
    for (size_t i = 0; i < DATA_BYTES; i++)
        data[i] = (uint8_t)below(256);
    int failed = 0;
    for (size_t i = 0; i < COUNT(kernels); i++) {
        requested = kernels[i];
        if (kernel_choose(kernels[i], &(struct error){ 0 }))
            failed += cmocka_run_group_tests_name(kernels[i], tests, NULL, NULL);
    }
    return failed;
}
