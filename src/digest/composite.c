/* The checksums that S3 gives an object that was uploaded in parts: a sum of the parts' sums. */
#include "backend.h"

#include <stdlib.h>
#include <string.h>

#define COUNT_BYTES 4

struct composite {
    struct hasher part, whole;
    uint64_t part_filled;
    uint32_t part_count;
};

static const enum algorithm part_algorithms[ALG_COUNT] = { [ALG_ETAG] = ALG_MD5,
                                                           [ALG_CRC32_COMPOSITE] = ALG_CRC32,
                                                           [ALG_CRC32C_COMPOSITE] = ALG_CRC32C,
                                                           [ALG_SHA1_COMPOSITE] = ALG_SHA1,
                                                           [ALG_SHA256_COMPOSITE] = ALG_SHA256 };

bool algorithm_is_composite(enum algorithm algorithm)
{
    return part_algorithms[algorithm];
}

struct method method_of_parts(struct method method)
{
    return algorithm_is_composite(method.algorithm) ? method_of(part_algorithms[method.algorithm]) : method;
}

static void composite_start(struct hasher *hasher)
{
    struct composite *composite = HEAP_STATE(hasher) = xcalloc(1, sizeof *composite);
    hasher_start(&composite->part, method_of_parts(hasher->method));
    hasher_start(&composite->whole, method_of_parts(hasher->method));
}

static void end_part(struct composite *composite)
{
    struct digest digest;
    hasher_finish(&composite->part, &digest);
    hasher_update(&composite->whole, digest.bytes, digest.method.length);
    composite->part_filled = 0;
    composite->part_count++;
}

/* Counts up to `length` bytes as the current part's, and returns how many it has room for. A full part is
 * ended only now, since the last one must not be followed by an empty one. */
static uint64_t claim_bytes(struct hasher *hasher, uint64_t length)
{
    struct composite *composite = HEAP_STATE(hasher);
    if (length && composite->part_filled == hasher->method.part_bytes) {
        end_part(composite);
        hasher_start(&composite->part, method_of_parts(hasher->method));
    }
    uint64_t taken = MIN(length, hasher->method.part_bytes - composite->part_filled);
    composite->part_filled += taken;
    return taken;
}

void composite_pass_to_part(struct hasher_input *piece)
{
    struct composite *composite = HEAP_STATE(piece->hasher);
    for (size_t taken; (taken = (size_t)claim_bytes(piece->hasher, piece->length)) < piece->length;) {
        hasher_update(&composite->part, piece->data, taken);
        piece->data += taken;
        piece->length -= taken;
    }
    piece->hasher = &composite->part;
}

static void composite_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    struct hasher_input piece = { hasher, data, length };
    composite_pass_to_part(&piece);
    hasher_update(piece.hasher, piece.data, piece.length);
}

void composite_start_part(const struct hasher *hasher, uint64_t offset, struct hasher *part)
{
    if (offset % hasher->method.part_bytes)
        *part = ((const struct composite *)HEAP_STATE(hasher))->part;
    else
        hasher_start(part, method_of_parts(hasher->method));
}

void composite_add_part(struct hasher *hasher, const struct hasher *part, uint64_t length)
{
    claim_bytes(hasher, length);
    ((struct composite *)HEAP_STATE(hasher))->part = *part;
}

void composite_from_sum(struct digest *digest, enum algorithm algorithm, uint32_t part_count)
{
    digest->method = method_of(algorithm);
    digest_store_big_endian(digest->bytes + digest->method.length - COUNT_BYTES, COUNT_BYTES, part_count);
}

static void composite_finish(struct hasher *hasher, uint8_t *bytes)
{
    struct composite *composite = HEAP_STATE(hasher);
    struct digest digest;
    end_part(composite);
    hasher_finish(&composite->whole, &digest);
    composite_from_sum(&digest, hasher->method.algorithm, composite->part_count);
    memcpy(bytes, digest.bytes, digest.method.length);
    free(composite);
}

uint32_t composite_part_count(struct method method, const uint8_t *bytes)
{
    return (uint32_t)digest_load_big_endian(bytes + method.length - COUNT_BYTES, COUNT_BYTES);
}

const struct backend composite_backend = { composite_start, composite_update, composite_finish };
