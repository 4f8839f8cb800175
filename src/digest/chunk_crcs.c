/* Hadoop keeps a CRC-32 for each chunk of a file. To fit a digest, they are summed in their turn: the result
 * is the XXH3 of all the CRCs, as Hadoop stores them, and then the size of a chunk. */
#include "backend.h"

#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>

#define SUM_BYTES 8

struct chunks {
    struct hasher crcs;
    uint64_t filled;
    uint32_t crc;
};

struct method chunk_crcs_method(void)
{
    return method_of(ALG_XXH3);
}

struct digest chunk_crcs_digest(struct hasher *crcs, uint32_t chunk_bytes)
{
    struct digest digest;
    hasher_finish(crcs, &digest);
    digest_store_big_endian(digest.bytes + SUM_BYTES, 4, chunk_bytes);
    digest.method = method_of(ALG_HADOOP_CRC);
    digest.method.part_bytes = chunk_bytes;
    return digest;
}

uint32_t chunk_crcs_chunk_bytes(const uint8_t *bytes)
{
    return (uint32_t)digest_load_big_endian(bytes + SUM_BYTES, 4);
}

static void chunks_start(struct hasher *hasher)
{
    struct chunks *chunks = HEAP_STATE(hasher) = xcalloc(1, sizeof *chunks);
    hasher_start(&chunks->crcs, chunk_crcs_method());
}

static void end_chunk(struct chunks *chunks)
{
    uint8_t bytes[4];
    digest_store_big_endian(bytes, sizeof bytes, chunks->crc);
    hasher_update(&chunks->crcs, bytes, sizeof bytes);
    chunks->filled = chunks->crc = 0;
}

static void chunks_update(struct hasher *hasher, const uint8_t *data, size_t length)
{
    struct chunks *chunks = HEAP_STATE(hasher);
    uint64_t chunk_bytes = MAX(hasher->method.part_bytes, 1);
    while (length) {
        size_t taken = (size_t)MIN(length, chunk_bytes - chunks->filled);
        chunks->crc = crc32_gzip_refl(chunks->crc, data, taken);
        chunks->filled += taken;
        data += taken;
        length -= taken;
        if (chunks->filled == chunk_bytes)
            end_chunk(chunks);
    }
}

static void chunks_finish(struct hasher *hasher, uint8_t *bytes)
{
    struct chunks *chunks = HEAP_STATE(hasher);
    if (chunks->filled)
        end_chunk(chunks);
    struct digest digest = chunk_crcs_digest(&chunks->crcs, (uint32_t)hasher->method.part_bytes);
    memcpy(bytes, digest.bytes, digest.method.length);
    free(chunks);
}

const struct backend chunk_crcs_backend = { chunks_start, chunks_update, chunks_finish };
