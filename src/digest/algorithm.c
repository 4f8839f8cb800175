#include "backend.h"

#include <string.h>

#define CUT_MARK "-cut" /* sha256-cut128 is the first half of a SHA-256 */

const struct algorithm_row algorithm_rows[ALG_COUNT] = {
    [ALG_NONE] = { "none", "", "", 0, false, NULL },
    [ALG_MD5] = { "md5", "MD5", "md5", 16, true, &md5_backend },
    [ALG_SHA1] = { "sha1", "SHA1", "sha1", 20, true, &sha1_backend },
    [ALG_SHA224] = { "sha224", "SHA224", "sha224 sha2224", 28, true, &sha256_backend },
    [ALG_SHA256] = { "sha256", "SHA256", "sha256 sha2256", 32, true, &sha256_backend },
    [ALG_SHA384] = { "sha384", "SHA384", "sha384 sha2384", 48, true, &sha512_backend },
    [ALG_SHA512] = { "sha512", "SHA512", "sha512 sha2512", 64, true, &sha512_backend },
    [ALG_SHA3_224] = { "sha3-224", "SHA3-224", "sha3224", 28, true, &evp_backend },
    [ALG_SHA3_256] = { "sha3-256", "SHA3-256", "sha3256", 32, true, &evp_backend },
    [ALG_SHA3_384] = { "sha3-384", "SHA3-384", "sha3384", 48, true, &evp_backend },
    [ALG_SHA3_512] = { "sha3-512", "SHA3-512", "sha3512", 64, true, &evp_backend },
    [ALG_BLAKE3] = { "blake3", "BLAKE3", "blake3 b3", 32, true, &blake3_backend },
    [ALG_BLAKE2B] = { "blake2b", "BLAKE2b", "", 64, true, &blake2b_backend },
    [ALG_BLAKE2S] = { "blake2s", "BLAKE2s-256", "blake2s blake2s256", 32, true, &evp_backend },
    [ALG_SHA512_224] = { "sha512-224", "SHA512-224", "sha512224 sha2512224 sha512t224", 28, true,
                         &evp_backend },
    [ALG_SHA512_256] = { "sha512-256", "SHA512-256", "sha512256 sha2512256 sha512t256", 32, true,
                         &evp_backend },
    [ALG_RIPEMD160] = { "ripemd160", "RMD160", "ripemd160 rmd160", 20, true, &librhash_backend },
    [ALG_SM3] = { "sm3", "SM3", "sm3", 32, true, &evp_backend },
    [ALG_TIGER] = { "tiger", "TIGER", "tiger tiger192", 24, true, &librhash_backend },
    [ALG_WHIRLPOOL] = { "whirlpool", "WHIRLPOOL", "whirlpool", 64, true, &librhash_backend },
    [ALG_CRC32] = { "crc32", "CRC32", "crc32 crc32b", 4, true, &crc32_backend },
    [ALG_CRC32C] = { "crc32c", "CRC32C", "crc32c", 4, true, &crc_backend },
    [ALG_ADLER32] = { "adler32", "ADLER32", "adler32 adler", 4, true, &crc_backend },
    [ALG_XXH32] = { "xxh32", "XXH32", "xxh32 xxhash32", 4, true, &xxh32_backend },
    [ALG_XXH64] = { "xxh64", "XXH64", "xxh64 xxhash64 xxhash64be", 8, true, &xxh64_backend },
    [ALG_XXH3] = { "xxh3", "XXH3", "xxh3 xxhash3 xxh364", 8, true, &xxh3_backend },
    [ALG_XXH128] = { "xxh128", "XXH128", "xxh128 xxhash128 xxh3128", 16, true, &xxh3_backend },
    [ALG_CRC64NVME] = { "crc64nvme", "CRC64NVME", "crc64nvme", 8, true, &crc_backend },
    [ALG_CKSUM] = { "cksum", "CKSUM", "cksum", 4, false, &crc_backend },
    [ALG_BSDSUM] = { "bsdsum", "BSDSUM", "bsdsum", 2, false, &crc_backend },
    [ALG_SYSVSUM] = { "sysvsum", "SYSVSUM", "sysvsum sysv", 2, false, &crc_backend },
    [ALG_MD4] = { "md4", "MD4", "md4", 16, true, &librhash_backend },
    [ALG_ED2K] = { "ed2k", "ED2K", "ed2k", 16, true, &librhash_backend },
    [ALG_CRC64XZ] = { "crc64xz", "CRC64XZ", "crc64xz", 8, true, &crc_backend },
    [ALG_XXH32_LE] = { "xxh32-le", "XXH32_LE", "xxh32le", 4, true, &reversed_backend },
    [ALG_XXH64_LE] = { "xxh64-le", "XXH64_LE", "xxh64le xxhash64le", 8, true, &reversed_backend },
    [ALG_XXH3_LE] = { "xxh3-le", "XXH3_LE", "xxh3le", 8, true, &reversed_backend },
    [ALG_XXH128_LE] = { "xxh128-le", "XXH128_LE", "xxh128le", 16, true, &reversed_backend },
    [ALG_HADOOP_CRC] = { "hadoop-crc", "HADOOP-CRC", "", 12, false, &chunk_crcs_backend },
    [ALG_ETAG] = { "etag", "ETAG", "", 20, false, &composite_backend },
    [ALG_CRC32_COMPOSITE] = { "crc32-composite", "CRC32-COMPOSITE", "", 8, false, &composite_backend },
    [ALG_CRC32C_COMPOSITE] = { "crc32c-composite", "CRC32C-COMPOSITE", "", 8, false, &composite_backend },
    [ALG_SHA1_COMPOSITE] = { "sha1-composite", "SHA1-COMPOSITE", "", 24, false, &composite_backend },
    [ALG_SHA256_COMPOSITE] = { "sha256-composite", "SHA256-COMPOSITE", "", 36, false, &composite_backend },
};

struct method method_of(enum algorithm algorithm)
{
    return (struct method){ .algorithm = (uint8_t)algorithm, .length = algorithm_rows[algorithm].length };
}

bool method_equal(struct method a, struct method b)
{
    return a.algorithm == b.algorithm && a.length == b.length && a.unpacked == b.unpacked &&
           a.part_bytes == b.part_bytes;
}

static bool is_cut(struct method method)
{
    return method.algorithm != ALG_BLAKE2B && method.length &&
           method.length < algorithm_rows[method.algorithm].length;
}

static struct label with_length(const char *name, struct method method)
{
    struct label label;
    if (method.algorithm == ALG_BLAKE2B && method.length != 64)
        snprintf(label.text, sizeof label.text, "%s-%d", name, method.length * 8);
    else if (is_cut(method))
        snprintf(label.text, sizeof label.text, "%s" CUT_MARK "%d", name, method.length * 8);
    else
        memcpy(label.text, name, strlen(name) + 1);
    return label;
}

struct label method_name(struct method method)
{
    return with_length(algorithm_rows[method.algorithm].name, method);
}

struct label method_tag(struct method method)
{
    return with_length(algorithm_rows[method.algorithm].tag, method);
}

static bool parse_open_length(struct span name, struct method *method)
{
    int64_t bits = 0;
    if (span_among_nocase(name, "blake2b blake2 b2"))
        *method = (struct method){ .algorithm = ALG_BLAKE2B };
    else if (span_equals_nocase(name, "sha3"))
        *method = (struct method){ .algorithm = ALG_SHA3_256 };
    else if (span_starts_nocase(name, "blake2b") && span_number(span_from(name, 7), &bits) && bits &&
             bits <= 512 && bits % 8 == 0)
        *method = (struct method){ .algorithm = ALG_BLAKE2B, .length = (uint8_t)(bits / 8) };
    else
        return false;
    return true;
}

bool method_parse(struct span name, struct method *method)
{
    char letters[16];
    struct span plain = { letters, 0 };
    name = span_trim(name);
    for (size_t i = 0; i < name.length; i++) {
        char c = name.at[i];
        if (i && (c == '-' || c == '_' || c == '/' || c == ' '))
            continue;
        if (plain.length == sizeof letters || !(char_is_letter(c) || (i && char_is_digit(c))))
            return false;
        letters[plain.length++] = char_to_lower(c);
    }
    for (enum algorithm algorithm = ALG_MD5; plain.length && algorithm < ALG_COUNT; algorithm++) {
        const char *aliases = algorithm_rows[algorithm].aliases;
        if (span_among_nocase(plain, aliases)) {
            *method = method_of(algorithm);
            return true;
        }
    }
    return parse_open_length(plain, method);
}

static bool parse_cut_name(struct span name, struct method *method)
{
    size_t mark = span_find(name, CUT_MARK);
    int64_t bits = 0;
    if (!method_parse(span_to(name, mark), method) ||
        !span_number(span_from(name, mark + strlen(CUT_MARK)), &bits) || bits % 8 || !bits ||
        bits / 8 >= method->length)
        return false;
    method->length = (uint8_t)(bits / 8);
    return is_cut(*method);
}

bool method_from_name(struct span name, struct method *method)
{
    for (enum algorithm algorithm = ALG_MD5; algorithm < ALG_COUNT; algorithm++) {
        *method = method_of(algorithm);
        if (span_equals_nocase(name, algorithm_rows[algorithm].name))
            return true;
    }
    if (!method_parse(name, method))
        return parse_cut_name(name, method);
    if (!method->length)
        *method = method_of(method->algorithm);
    return true;
}

bool method_is_quick(struct method method)
{
    const struct backend *backend = algorithm_rows[method.algorithm].backend;
    if (method.algorithm == ALG_BLAKE2B)
        return method.length == algorithm_rows[ALG_BLAKE2B].length;
    return backend != &evp_backend && backend != &librhash_backend;
}

bool method_can_be_written(struct method method)
{
    return method.algorithm < ALG_CKSUM && !is_cut(method);
}

bool algorithm_is_decimal(enum algorithm algorithm)
{
    return algorithm == ALG_CKSUM || algorithm == ALG_BSDSUM || algorithm == ALG_SYSVSUM;
}

enum algorithm algorithm_next_of_length(enum algorithm previous, size_t length)
{
    for (enum algorithm next = previous + 1; next < ALG_COUNT; next++) {
        bool usual_blake2b = next == ALG_BLAKE2B &&
                             (length == 16 || length == 20 || length == 28 || length == 32 || length == 48);
        if (algorithm_rows[next].guessable && (algorithm_rows[next].length == length || usual_blake2b))
            return next;
    }
    return ALG_NONE;
}

enum algorithm algorithm_next_candidate(enum algorithm guess, enum algorithm previous, size_t length)
{
    if (!algorithm_is_decimal(guess))
        return algorithm_next_of_length(previous, length);
    if (previous != guess)
        return previous ? ALG_NONE : guess;
    /* cksum -a crc32b prints a CRC-32 just as cksum prints its own. */
    return guess == ALG_CKSUM ? ALG_CRC32 : guess == ALG_SYSVSUM ? ALG_BSDSUM : ALG_SYSVSUM;
}

void methods_add(struct methods *set, struct method method)
{
    EACH (i, *set)
        if (method_equal(set->items[i], method))
            return;
    PUSH(*set, method);
}

void hasher_start(struct hasher *hasher, struct method method)
{
    hasher->method = method;
    algorithm_rows[method.algorithm].backend->start(hasher);
}

void hasher_update(struct hasher *hasher, const void *data, size_t length)
{
    if (length)
        algorithm_rows[hasher->method.algorithm].backend->update(hasher, data, length);
}

void hasher_finish(struct hasher *hasher, struct digest *digest)
{
    digest->method = hasher->method;
    algorithm_rows[hasher->method.algorithm].backend->finish(hasher, digest->bytes);
}

bool method_takes_slices(struct method method)
{
    return algorithm_rows[method.algorithm].backend->sum_slice;
}

void method_sum_slice(struct method method, const uint8_t *data, uint64_t offset, struct slice_sum *sum)
{
    algorithm_rows[method.algorithm].backend->sum_slice(data, offset, sum);
}

void hasher_add_slice(struct hasher *hasher, const struct slice_sum *sum)
{
    algorithm_rows[hasher->method.algorithm].backend->add_slice(hasher, sum);
}

void digest_store_big_endian(uint8_t *bytes, size_t length, uint64_t value)
{
    for (; length; value >>= 8)
        bytes[--length] = (uint8_t)value;
}

uint64_t digest_load_big_endian(const uint8_t *bytes, size_t length)
{
    uint64_t value = 0;
    for (size_t i = 0; i < length; i++)
        value = value << 8 | bytes[i];
    return value;
}
