/* Digests as text. */
#include "backend.h"

#include <inttypes.h>
#include <string.h>

#define BLAKE2B_CODES 0xb200
#define SHORTEST_MULTIHASH 8

struct raw_digest {
    uint8_t bytes[DIGEST_MAX + 4]; /* room for a multihash's header */
    size_t length;
};

static bool is_group_gap(char c)
{
    return char_is_blank(c) || c == ':' || c == '-';
}

/* Whole, or in groups of one even size up to 16 digits, so that a digest and a short name never fuse. */
static bool from_hex(struct span text, struct raw_digest *raw)
{
    size_t group = 0, first_group = 0;
    raw->length = 0;
    for (size_t i = 0; i <= text.length; i++) {
        if (i == text.length || is_group_gap(text.at[i])) {
            if (first_group && group && (group != first_group || group > 16))
                return false;
            first_group = first_group ? first_group : group;
            group = 0;
            continue;
        }
        int high = char_hex_value(text.at[i]), low = ++i < text.length ? char_hex_value(text.at[i]) : -1;
        if (high < 0 || low < 0 || raw->length == sizeof raw->bytes)
            return false;
        raw->bytes[raw->length++] = (uint8_t)(high << 4 | low);
        group += 2;
    }
    return raw->length > 0;
}

static bool from_base32(struct span text, size_t length, struct raw_digest *raw)
{
    if (text.length != (length * 8 + 4) / 5)
        return false;
    unsigned bits = 0, held = 0;
    raw->length = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = char_to_lower(text.at[i]);
        if (!char_is_letter(c) && (c < '2' || c > '7'))
            return false;
        bits = (bits << 5 | (unsigned)(char_is_letter(c) ? c - 'a' : c - '2' + 26)) & 0xffff;
        if ((held += 5) >= 8)
            raw->bytes[raw->length++] = (uint8_t)(bits >> (held -= 8));
    }
    return length && !(bits & ((1U << held) - 1));
}

static bool fit_method_to_length(struct method method, size_t length, struct method *fitted)
{
    if (!method.algorithm || length > DIGEST_MAX)
        return false;
    if (!method.length && method.algorithm == ALG_SHA3_256) {
        for (enum algorithm sha3 = ALG_SHA3_224; sha3 <= ALG_SHA3_512; sha3++)
            if (algorithm_rows[sha3].length == length)
                method = method_of(sha3);
    } else if (!method.length) {
        method.length = (uint8_t)length;
    }
    *fitted = method;
    return method.length == length;
}

static bool accept(const uint8_t *bytes, size_t length, struct method hint, struct parsed_digest *out)
{
    struct method method;
    out->guessed = !fit_method_to_length(hint, length, &method);
    if (out->guessed)
        method = (struct method){ .algorithm = (uint8_t)algorithm_next_of_length(ALG_NONE, length),
                                  .length = (uint8_t)length };
    if (!method.algorithm)
        return false;
    out->digest.method = method;
    memcpy(out->digest.bytes, bytes, length);
    return true;
}

/* By its code in the multicodec table, which has one for each length of BLAKE2b. */
static struct method method_of_multicodec(uint32_t code)
{
    static const struct {
        uint32_t code;
        enum algorithm algorithm;
    } codes[] = {
        { 0x11, ALG_SHA1 },         { 0x12, ALG_SHA256 },       { 0x13, ALG_SHA512 },
        { 0x14, ALG_SHA3_512 },     { 0x15, ALG_SHA3_384 },     { 0x16, ALG_SHA3_256 },
        { 0x17, ALG_SHA3_224 },     { 0x1e, ALG_BLAKE3 },       { 0x20, ALG_SHA384 },
        { 0xd4, ALG_MD4 },          { 0xd5, ALG_MD5 },          { 0x1013, ALG_SHA224 },
        { 0x1014, ALG_SHA512_224 }, { 0x1015, ALG_SHA512_256 }, { 0x1053, ALG_RIPEMD160 },
        { 0x534d, ALG_SM3 },        { 0xb260, ALG_BLAKE2S },
    };
    if (code > BLAKE2B_CODES && code <= BLAKE2B_CODES + DIGEST_MAX)
        return (struct method){ .algorithm = ALG_BLAKE2B, .length = (uint8_t)(code - BLAKE2B_CODES) };
    for (size_t i = 0; i < COUNT(codes); i++)
        if (codes[i].code == code)
            return method_of(codes[i].algorithm);
    return method_of(ALG_NONE);
}

/* A code of seven bits to the byte, a length, and that much of the digest. */
static bool accept_multihash(const struct raw_digest *raw, struct parsed_digest *out)
{
    if (raw->length < 2 + SHORTEST_MULTIHASH)
        return false;
    uint32_t code = raw->bytes[0];
    size_t at = 1;
    bool is_plain_md5 = code == 0xd5 && raw->bytes[1] == 16; /* some write this code as one byte */
    for (; !is_plain_md5 && at < 3 && raw->bytes[at - 1] & 0x80; at++)
        code = (code & ~(1U << 7 * at)) | (uint32_t)raw->bytes[at] << 7 * at;
    struct method method = method_of_multicodec(code);
    size_t length = raw->bytes[at++];
    if (at + length != raw->length || length > method.length || length < SHORTEST_MULTIHASH ||
        (length < method.length && method.algorithm == ALG_BLAKE2B))
        return false;
    method.length = (uint8_t)length;
    return accept(raw->bytes + at, length, method, out);
}

/* The multihash of BLAKE2b-128 is as long as a SHA-1. Its header of four bytes is enough to tell them apart,
 * but a shorter one would be met by chance. */
static bool accept_hex(const struct raw_digest *raw, struct method hint, struct parsed_digest *out)
{
    bool is_multihash = accept_multihash(raw, out);
    if (is_multihash && raw->length - out->digest.method.length == 4)
        return true;
    return accept(raw->bytes, raw->length, hint, out) || (is_multihash && accept_multihash(raw, out));
}

/* SMPTE ST 2114: "c4", and a SHA-512 as 88 digits of base 58. */
static bool accept_c4(struct span text, struct parsed_digest *out)
{
    static const char digits[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
    uint8_t bytes[64] = { 0 };
    if (!digest_has_shape_of_c4(text))
        return false;
    for (size_t i = 2; i < text.length; i++) {
        size_t carry = span_index(span_of(digits), text.at[i]);
        if (carry == strlen(digits))
            return false;
        for (size_t k = sizeof bytes; k-- > 0; carry >>= 8) {
            carry += bytes[k] * strlen(digits);
            bytes[k] = (uint8_t)carry;
        }
        if (carry)
            return false;
    }
    return accept(bytes, sizeof bytes, method_of(ALG_SHA512), out);
}

bool digest_parse_base32(struct span text, struct method hint, struct parsed_digest *out)
{
    struct raw_digest raw;
    return from_base32(text, hint.length, &raw) && accept(raw.bytes, hint.length, hint, out);
}

static bool accept_etag(struct span text, struct parsed_digest *out)
{
    struct raw_digest raw;
    int64_t parts = 0;
    if (text.length < 34 || text.at[32] != '-' || !span_number(span_from(text, 33), &parts) || parts < 1 ||
        parts > 10000 || !from_hex(span_to(text, 32), &raw) || raw.length != 16)
        return false;
    digest_store_big_endian(raw.bytes + 16, 4, (uint64_t)parts);
    return accept(raw.bytes, 20, method_of(ALG_ETAG), out);
}

/* Almost any word is base64, so it needs its padding or a length that the context expects. A hex digest
 * that lost a digit can be base64 too, and must not pass for it. */
static bool accept_base64(struct span text, struct method hint, struct parsed_digest *out)
{
    struct raw_digest raw;
    struct method fitted;
    raw.length = span_is_hex(text) ? 0 : text_from_base64(text, raw.bytes, DIGEST_MAX);
    bool expected = raw.length >= 16 && hint.length && fit_method_to_length(hint, raw.length, &fitted);
    return raw.length && (expected || span_ends_nocase(text, "=")) &&
           accept(raw.bytes, raw.length, hint, out);
}

static bool parse_unlabelled(struct span text, struct method hint, struct parsed_digest *out)
{
    struct raw_digest raw;
    int64_t number = 0;
    if (algorithm_is_decimal(hint.algorithm)) {
        if (span_number(text, &number) && number >> (hint.length * 8) == 0) {
            *out = (struct parsed_digest){ digest_of_number(hint.algorithm, (uint64_t)number), false };
            return true;
        }
        hint = method_of(ALG_NONE);
    }
    if (from_hex(span_from(text, span_starts_nocase(text, "0x") ? 2 : 0), &raw))
        return accept_hex(&raw, hint, out);
    return (hint.length >= 16 && digest_parse_base32(text, hint, out)) || accept_c4(text, out) ||
           accept_etag(text, out) || accept_base64(text, hint, out);
}

static struct span unquote(struct span text)
{
    text = span_trim(text);
    if (span_starts_nocase(text, "=\"")) /* how a spreadsheet is told that digits are text */
        text = span_from(text, 1);
    while (text.length >= 2 && text.at[0] == text.at[text.length - 1] && text.at[0] &&
           strchr("\"'`", text.at[0]))
        text = span_trim((struct span){ text.at + 1, text.length - 2 });
    return text;
}

bool digest_parse(struct span text, struct method hint, struct parsed_digest *out)
{
    text = unquote(text);
    if (text.length > 512)
        return false;
    if (parse_unlabelled(text, hint, out))
        return true;
    /* "sha256:", "MD5=", "sha384-" and "XXH3_"; the longest label first, since "sha3-256:" starts like
     * "sha3-". */
    for (size_t end = MIN(text.length, 16); end > 2; end--) {
        char c = text.at[end - 1];
        if ((c == ':' || c == '=' || c == '-' || c == '_' || c == ' ') &&
            method_parse(span_to(text, end - 1), &hint) &&
            parse_unlabelled(unquote(span_from(text, end)), hint, out))
            return !out->guessed;
    }
    return false;
}

/* A digest's characters change between digits, capitals and small letters far more often than a name's. */
static size_t count_changes_of_kind(struct span text)
{
    size_t changes = 0;
    for (size_t i = 1; i < text.length; i++) {
        char a = text.at[i - 1], b = text.at[i];
        changes += char_is_digit(a) != char_is_digit(b) || (a == char_to_lower(a)) != (b == char_to_lower(b));
    }
    return changes;
}

static size_t count_distinct(struct span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += span_index(text, text.at[i]) == i;
    return count;
}

static bool has_both_cases(struct span text)
{
    bool upper = false, lower = false;
    for (size_t i = 0; i < text.length; i++) {
        upper |= text.at[i] != char_to_lower(text.at[i]);
        lower |= text.at[i] >= 'a' && text.at[i] <= 'z';
    }
    return upper && lower;
}

bool digest_parse_unmarked(struct span text, struct parsed_digest *out)
{
    struct raw_digest raw = { .length = 0 };
    if (span_is_hex(text) || text.length > 2 * (size_t)DIGEST_MAX || count_distinct(text) < 10)
        return false;
    if (!has_both_cases(text)) {
        if (!from_base32(text, text.length * 5 / 8, &raw))
            return false;
    } else if (count_changes_of_kind(text) >= text.length / 5) {
        raw.length = text_from_base64(text, raw.bytes, DIGEST_MAX);
    }
    /* 24 bytes are RHash's TTH, which is not Tiger's plain digest. */
    return raw.length >= 16 && raw.length != 24 && accept(raw.bytes, raw.length, method_of(ALG_NONE), out);
}

static bool parse_without_blanks(struct span text, struct parsed_digest *out)
{
    char digits[2 * DIGEST_MAX];
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (count == sizeof digits && !char_is_blank(text.at[i]))
            return false;
        if (!char_is_blank(text.at[i]))
            digits[count++] = text.at[i];
    }
    return count >= 32 && span_is_hex((struct span){ digits, count }) &&
           digest_parse((struct span){ digits, count }, method_of(ALG_NONE), out);
}

bool digest_parse_pasted(struct span text, struct parsed_digest *out)
{
    struct method hint = method_of(ALG_NONE), named;
    if (digest_parse(text, hint, out) || parse_without_blanks(text, out)) /* a mail may wrap it anywhere */
        return true;
    /* Unpadded base64 is taken only here, where the user has said that it is a digest. */
    struct raw_digest raw;
    raw.length = span_is_hex(span_trim(text)) ? 0 : text_from_base64(span_trim(text), raw.bytes, DIGEST_MAX);
    if (raw.length == 16 || raw.length == 20 || raw.length == 32 || raw.length == 48 || raw.length == 64)
        return accept(raw.bytes, raw.length, hint, out);
    size_t found = 0;
    for (struct span word; (word = span_word(&text)).length;) {
        struct parsed_digest digest;
        if (method_parse(span_to(word, MIN(span_index(word, ':'), span_index(word, '('))), &named))
            hint = named;
        if (digest_parse(word, hint, &digest) && digest.digest.method.length >= 16 &&
            !(digest.guessed && hint.algorithm) && !found++)
            *out = digest;
    }
    return found == 1;
}

struct digest digest_of_number(enum algorithm algorithm, uint64_t value)
{
    struct digest digest = { .method = method_of(algorithm) };
    digest_store_big_endian(digest.bytes, digest.method.length, value);
    return digest;
}

void digest_format(struct buffer *out, const struct digest *digest)
{
    enum algorithm algorithm = digest->method.algorithm;
    if (algorithm_is_decimal(algorithm)) {
        buffer_format(out, "%0*" PRIu64, algorithm == ALG_BSDSUM ? 5 : 1,
                      digest_load_big_endian(digest->bytes, digest->method.length));
    } else if (algorithm == ALG_HADOOP_CRC) {
        text_hex(out, digest->bytes, chunk_crcs_method().length);
        buffer_format(out, "/%" PRIu32, chunk_crcs_chunk_bytes(digest->bytes));
    } else if (algorithm_is_composite(algorithm)) {
        text_hex(out, digest->bytes, method_of_parts(digest->method).length);
        buffer_format(out, "-%" PRIu32, composite_part_count(digest->method, digest->bytes));
    } else {
        text_hex(out, digest->bytes, digest->method.length);
    }
}
