/* What an algorithm's row in the table points to. */
#ifndef SUMSIGHT_DIGEST_BACKEND_H
#define SUMSIGHT_DIGEST_BACKEND_H

#include "sumsight/digest.h"

struct backend {
    void (*start)(struct hasher *hasher);
    void (*update)(struct hasher *hasher, const uint8_t *data, size_t length);
    void (*finish)(struct hasher *hasher, uint8_t *bytes);
    /* Optional. */
    void (*sum_slice)(const uint8_t *data, uint64_t offset, struct slice_sum *sum);
    void (*add_slice)(struct hasher *hasher, const struct slice_sum *sum);
};

struct algorithm_row {
    const char *name, *tag;
    const char *aliases; /* lower case, without punctuation */
    uint8_t length;
    bool guessable; /* whether an unlabelled digest of its length might be one */
    const struct backend *backend;
};

extern const struct algorithm_row algorithm_rows[ALG_COUNT];
extern const struct backend md5_backend, sha1_backend, sha256_backend, sha512_backend, evp_backend,
    blake2b_backend, librhash_backend, xxh32_backend, xxh64_backend, xxh3_backend, blake3_backend,
    crc_backend, crc32_backend, composite_backend, reversed_backend, chunk_crcs_backend;

/* The hasher's state as a type that fits it, or as a pointer to one that does not. */
#define STATE(hasher, type) ((type *)(void *)(hasher)->state)
#define HEAP_STATE(hasher) (*STATE(hasher, void *))

/* Makes a piece for a composite into one for the sum of its current part, which the caller must feed. */
void composite_pass_to_part(struct hasher_input *piece);
bool digest_has_shape_of_c4(struct span word);
void digest_store_big_endian(uint8_t *bytes, size_t length, uint64_t value);

#endif
