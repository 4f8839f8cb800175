/* Which of the values in an object's headers are checksums of its content. */
#include "replies.h"

#define PART_LIMIT 10000
#define CRC64_BYTES 8

/* The strongest first. */
static const struct {
    const char *header;
    enum algorithm whole, composite;
} kinds[] = {
    { "x-amz-checksum-sha256", ALG_SHA256, ALG_SHA256_COMPOSITE },
    { "x-amz-checksum-sha1", ALG_SHA1, ALG_SHA1_COMPOSITE },
    { "x-amz-checksum-crc64nvme", ALG_CRC64NVME, ALG_NONE },
    { "x-amz-checksum-crc32c", ALG_CRC32C, ALG_CRC32C_COMPOSITE },
    { "x-amz-checksum-crc32", ALG_CRC32, ALG_CRC32_COMPOSITE },
};

/* Takes "-12" off the end. Returns 0 if there is no such count. */
static int64_t take_part_count(struct span *value)
{
    size_t dash = span_last_index(*value, '-');
    int64_t count = 0;
    if (!span_number(span_from(*value, dash + 1), &count) || count < 1 || count > PART_LIMIT)
        return 0;
    *value = span_to(*value, dash);
    return count;
}

bool s3_etag_parse(struct span etag, struct digest *digest)
{
    int64_t parts = take_part_count(&etag);
    *digest = (struct digest){ method_of(ALG_MD5) };
    if (etag.length != 2 * (size_t)digest->method.length || !span_is_hex(etag))
        return false;
    for (size_t i = 0; i < digest->method.length; i++)
        digest->bytes[i] =
            (uint8_t)(char_hex_value(etag.at[2 * i]) * 16 + char_hex_value(etag.at[2 * i + 1]));
    if (parts)
        composite_from_sum(digest, ALG_ETAG, (uint32_t)parts);
    return true;
}

static bool parse_kind(const struct http_reply *reply, size_t kind, int64_t etag_parts, struct digest *digest)
{
    struct span value = http_header(reply, kinds[kind].header),
                type = http_header(reply, "x-amz-checksum-type");
    int64_t parts = take_part_count(&value);
    *digest = (struct digest){ method_of(kinds[kind].whole) };
    if (!value.length ||
        text_from_base64(value, digest->bytes, sizeof digest->bytes) != digest->method.length)
        return false;
    bool is_called_whole = span_equals_nocase(type, "FULL_OBJECT");
    if (!parts &&
        !span_equals_nocase(type, "COMPOSITE")) /* with no type, that of an upload in parts may be either */
        return is_called_whole || !etag_parts || !kinds[kind].composite;
    parts = parts ? parts : etag_parts;
    if (is_called_whole || !parts || !kinds[kind].composite)
        return false;
    composite_from_sum(digest, kinds[kind].composite, (uint32_t)parts);
    return true;
}

/* Not so with a KMS key or the customer's own, or in a directory bucket. */
static bool etag_is_digest(const struct http_reply *reply)
{
    struct span encryption = http_header(reply, "x-amz-server-side-encryption");
    return (!encryption.length || span_equals_nocase(encryption, "AES256")) &&
           !http_header(reply, "x-amz-server-side-encryption-customer-algorithm").at &&
           !span_starts_nocase(http_header(reply, "x-amz-storage-class"), "EXPRESS");
}

void s3_checksums_parse(const struct http_reply *reply, bool is_aws, struct store_checksums *checksums)
{
    struct span etag = http_strong_etag(http_header(reply, "ETag")), bare = etag;
    int64_t etag_parts = take_part_count(&bare);
    struct store_checksum *next = checksums->items;
    *checksums = (struct store_checksums){ 0 };
    for (size_t kind = 0; kind < COUNT(kinds) && next == checksums->items; kind++)
        next += parse_kind(reply, kind, etag_parts, &next->digest);
    /* A short checksum gets the ETag beside it. For a CRC-64 of a large upload, that is not worth hashing at
     * a third of the speed. */
    size_t length = method_of_parts(checksums->items[0].digest.method).length;
    bool is_enough = next > checksums->items && length >= (etag_parts ? CRC64_BYTES : STRONG_DIGEST_BYTES);
    if (!is_enough && etag_is_digest(reply) && s3_etag_parse(etag, &next->digest)) {
        next->is_assumed = !is_aws && http_header(reply, "x-amz-server-side-encryption").length;
        next++;
    }
    checksums->count = (size_t)(next - checksums->items);
}
