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

static void etag_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    struct etag *etag = HEAP_STATE(hasher);
    while (length) {
        if (etag->part_filled == hasher->method.part_bytes) {
            end_part(etag);
            hasher_start(&etag->part, method_of(ALG_MD5));
        }
        size_t taken = (size_t)MIN(length, hasher->method.part_bytes - etag->part_filled);
        hasher_update(&etag->part, data, taken);
        etag->part_filled += taken;
        data += taken;
        length -= taken;
    }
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
