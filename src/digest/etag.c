#include "backend.h"

#include <stdlib.h>
#include <string.h>

struct etag {
    struct hasher part, whole;
    uint64_t part_filled;
    uint32_t part_count;
};

static void etag_start(struct hasher *hasher)
{
    struct etag *etag = HEAP_STATE(hasher) = xcalloc(1, sizeof *etag);
    hasher_start(&etag->part, method_of(ALG_MD5));
    hasher_start(&etag->whole, method_of(ALG_MD5));
}

static void end_part(struct etag *etag)
{
    struct digest digest;
    hasher_finish(&etag->part, &digest);
    hasher_update(&etag->whole, digest.bytes, digest.method.length);
    etag->part_filled = 0;
    etag->part_count++;
}

/* Counts up to `length` bytes as the current part's, and returns how many it has room for. A full part is
 * ended only now, since the last one must not be followed by an empty one. */
static uint64_t claim_bytes(struct hasher *hasher, uint64_t length)
{
    struct etag *etag = HEAP_STATE(hasher);
    if (length && etag->part_filled == hasher->method.part_bytes) {
        end_part(etag);
        hasher_start(&etag->part, method_of(ALG_MD5));
    }
    uint64_t taken = MIN(length, hasher->method.part_bytes - etag->part_filled);
    etag->part_filled += taken;
    return taken;
}

void etag_pass_to_part(struct hasher_input *piece)
{
    struct etag *etag = HEAP_STATE(piece->hasher);
    for (size_t taken; (taken = (size_t)claim_bytes(piece->hasher, piece->length)) < piece->length;) {
        hasher_update(&etag->part, piece->data, taken);
        piece->data += taken;
        piece->length -= taken;
    }
    piece->hasher = &etag->part;
}

static void etag_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    struct hasher_input piece = { hasher, data, length };
    etag_pass_to_part(&piece);
    hasher_update(piece.hasher, piece.data, piece.length);
}

void etag_start_part(const struct hasher *hasher, uint64_t offset, struct hasher *md5)
{
    if (offset % hasher->method.part_bytes)
        *md5 = ((const struct etag *)HEAP_STATE(hasher))->part;
    else
        hasher_start(md5, method_of(ALG_MD5));
}

void etag_add_part(struct hasher *hasher, const struct hasher *md5, uint64_t length)
{
    claim_bytes(hasher, length);
    ((struct etag *)HEAP_STATE(hasher))->part = *md5;
}

static void etag_finish(struct hasher *hasher, uint8_t *bytes)
{
    struct etag *etag = HEAP_STATE(hasher);
    struct digest digest;
    end_part(etag);
    hasher_finish(&etag->whole, &digest);
    memcpy(bytes, digest.bytes, 16);
    digest_store_big_endian(bytes + 16, 4, etag->part_count);
    free(etag);
}

uint32_t etag_part_count(const uint8_t *bytes)
{
    return (uint32_t)digest_load_big_endian(bytes + 16, 4);
}

const struct backend etag_backend = { etag_start, etag_update, etag_finish };
