/* The hash algorithms, running them, and parsing and formatting digests. Any thread may call. */
#ifndef SUMSIGHT_DIGEST_H
#define SUMSIGHT_DIGEST_H

#include "sumsight/base.h"

#define DIGEST_MAX 64
/* A shorter digest can show damage, but does not tell one file from another. */
#define STRONG_DIGEST_BYTES 16

#define PART_BYTES_LIMIT ((int64_t)1 << 47)

/* Among algorithms of one length, the likeliest comes first. */
enum algorithm {
    ALG_NONE,
    ALG_MD5,
    ALG_SHA1,
    ALG_SHA224,
    ALG_SHA256,
    ALG_SHA384,
    ALG_SHA512,
    ALG_SHA3_224,
    ALG_SHA3_256,
    ALG_SHA3_384,
    ALG_SHA3_512,
    ALG_BLAKE3,
    ALG_BLAKE2B,
    ALG_BLAKE2S,
    ALG_SHA512_224,
    ALG_SHA512_256,
    ALG_RIPEMD160,
    ALG_SM3,
    ALG_TIGER,
    ALG_WHIRLPOOL,
    ALG_CRC32,
    ALG_CRC32C,
    ALG_ADLER32,
    ALG_XXH32,
    ALG_XXH64,
    ALG_XXH3,
    ALG_XXH128,
    ALG_CRC64NVME,
    ALG_CKSUM, /* from here on they are checked, but never written */
    ALG_BSDSUM,
    ALG_SYSVSUM,
    ALG_MD4,
    ALG_ED2K,
    ALG_CRC64XZ,
    ALG_XXH32_LE, /* with the bytes in reverse, as from xxhsum --little-endian */
    ALG_XXH64_LE,
    ALG_XXH3_LE,
    ALG_XXH128_LE,
    ALG_HADOOP_CRC, /* a sum of the CRC-32s of a file's chunks, then the size of a chunk */
    /* The composite ones, of S3's uploads in parts: a sum of the parts' sums, then the number of parts. */
    ALG_ETAG, /* of MD5s */
    ALG_CRC32_COMPOSITE,
    ALG_CRC32C_COMPOSITE,
    ALG_SHA1_COMPOSITE,
    ALG_SHA256_COMPOSITE,
    ALG_COUNT
};

/* What to compute. */
struct method {
    uint8_t algorithm;
    uint8_t length;      /* of the digest, in bytes; BLAKE2b has a choice, and a multihash may be cut */
    bool unpacked;       /* over the file's unpacked content */
    uint64_t part_bytes; /* for a composite and for ALG_HADOOP_CRC; below PART_BYTES_LIMIT */
};

struct digest {
    struct method method;
    uint8_t bytes[DIGEST_MAX];
};

struct digests {
    struct digest *items;
    size_t count, capacity;
};

/* Identifies a file's content: its size and digests. */
struct content_id {
    int64_t size; /* -1 if unknown */
    const struct digest *digests;
    size_t digest_count;
};

struct method method_of(enum algorithm algorithm);
bool method_equal(struct method a, struct method b);
/* "sha256", "blake2b-256"; and the tag of BSD-style lines: "SHA256", "BLAKE2b-256". */
struct label method_name(struct method method);
struct label method_tag(struct method method);
/* Any usual spelling: "SHA-256", "sha2_256", "BLAKE2b-256". A name that leaves the length open ("b2",
 * "sha3") gives length 0. */
bool method_parse(struct span name, struct method *method);
/* Likewise, but an open length is the usual one, so that whatever method_name gives is read back. */
bool method_from_name(struct span name, struct method *method);
/* The algorithms that an unlabelled digest of this length may be from, likeliest first. Start with
 * ALG_NONE; ALG_NONE comes back after the last. */
enum algorithm algorithm_next_of_length(enum algorithm previous, size_t length);
/* Likewise for a digest that was guessed to be by `guess`. A decimal checksum has just one alternative. */
enum algorithm algorithm_next_candidate(enum algorithm guess, enum algorithm previous, size_t length);
/* cksum's and sum's. */
bool algorithm_is_decimal(enum algorithm algorithm);
bool algorithm_is_composite(enum algorithm algorithm);
/* What sums the parts of a composite; any other method is returned as it is. */
struct method method_of_parts(struct method method);
/* Whether it is in common use, and no slower than the likeliest algorithm of its length. */
bool method_is_quick(struct method method);
bool method_can_be_written(struct method method);

/* False, with the reason, if this system's OpenSSL lacks it. No hasher may be started with such a method.
 * `err` may be NULL. */
bool method_is_available(struct method method, struct error *err);

/* A set of methods. A zeroed one is empty. */
struct methods {
    struct method *items;
    size_t count, capacity;
};

void methods_add(struct methods *set, struct method method);

/* A digest read from text. */
struct parsed_digest {
    struct digest digest;
    bool guessed; /* only its length suggests the algorithm */
};

/* Reads hex (any case, whole or in groups), base64, base32, a multihash, a C4 identifier or a multipart ETag,
 * in quotes or after a label such as "sha256:". `hint` is the method that the context suggests, or ALG_NONE.
 * A label overrides it, as does a length that does not fit it. */
bool digest_parse(struct span text, struct method hint, struct parsed_digest *out);
/* Base32 or unpadded base64 with no label. Words can look the same, so this is for a place where nothing but
 * a digest can stand. */
bool digest_parse_unmarked(struct span text, struct parsed_digest *out);
/* `length` bytes in base32, by the algorithm of that length that `hint` names. */
bool digest_parse_base32(struct span text, struct method hint, struct parsed_digest *out);
/* Like digest_parse, but also one digest among other words, as in a line of sha256sum or of a mail. */
bool digest_parse_pasted(struct span text, struct parsed_digest *out);
/* The longest part of the text that looks like a digest, whole or damaged; empty if there is none. */
struct span digest_lookalike(struct span text);
/* Hex, but decimal for cksum and sum, "hex-parts" for a composite, and "hex/chunk size" for Hadoop's CRCs. */
void digest_format(struct buffer *out, const struct digest *digest);
struct digest digest_of_number(enum algorithm algorithm, uint64_t value);
uint64_t digest_load_big_endian(const uint8_t *bytes, size_t length);
uint32_t composite_part_count(struct method method, const uint8_t *bytes);
/* Makes a composite of a digest that holds the sum of the parts' sums. */
void composite_from_sum(struct digest *digest, enum algorithm algorithm, uint32_t part_count);

/* One running computation. Its state is private to src/digest. */
struct hasher {
    struct method method;
    _Alignas(8) unsigned char state[224];
};

void hasher_start(struct hasher *hasher, struct method method);
void hasher_update(struct hasher *hasher, const void *data, size_t length);
/* Every started hasher must be finished; that frees it. */
void hasher_finish(struct hasher *hasher, struct digest *digest);

/* For ALG_HADOOP_CRC: a hasher of this method is fed the stored CRCs, and is finished by chunk_crcs_digest.
 */
struct method chunk_crcs_method(void);
struct digest chunk_crcs_digest(struct hasher *crcs, uint32_t chunk_bytes);
uint32_t chunk_crcs_chunk_bytes(const uint8_t *bytes);

/* Several hashers that are fed the same bytes. A zeroed set is empty. The caller frees its items. */
struct hashers {
    struct hasher *items;
    size_t count, capacity;
};

void hashers_add(struct hashers *hashers, struct method method);
void hashers_add_all(struct hashers *hashers, const struct methods *methods);
void hashers_update(struct hashers *hashers, struct span bytes);
/* Adds the results to `digests` in order, unless that is NULL, and leaves the set empty. */
void hashers_finish(struct hashers *hashers, struct digests *digests);

/* Replaces `digests` with those of a local file, in the order of the methods, and points *content at them.
 * For a single file of the program's own or the user's; a delivery is read by a run. A failure sets
 * err->errnum. */
bool digest_file(const char *path, const struct methods *methods, struct digests *digests,
                 struct content_id *content, struct error *err);

struct hasher_input {
    struct hasher *hasher;
    const uint8_t *data;
    size_t length;
};

/* Feeds many hashers at once, each at most one piece. The array's contents are overwritten. */
void hasher_update_many(struct hasher_input *pieces, size_t count);
/* Hashes whole messages, side by side where that pays: give a few hundred at a time. The digests are packed
 * one after another, method.length bytes each. */
void digest_many(struct method method, const struct span *messages, size_t count, uint8_t *digests);

/* Some algorithms let several threads share one input, each summing slices of it. A slice starts at a
 * multiple of its size, and is never the input's end. The sums are added in order, in place of the bytes. */
#define SLICE_BYTES (256 * KIB)

struct slice_sum {
    uint32_t number;
    uint8_t bytes[32];
};

bool method_takes_slices(struct method method);
void method_sum_slice(struct method method, const uint8_t *data, uint64_t offset, struct slice_sum *sum);
void hasher_add_slice(struct hasher *hasher, const struct slice_sum *sum);

/* The parts of a composite can be hashed side by side, each by a hasher that need not be finished.
 * The first may start within a part, where the composite's hasher stands, and the last may stop within one.
 * They are added in order, in place of the `length` bytes that each was fed. */
void composite_start_part(const struct hasher *hasher, uint64_t offset, struct hasher *part);
void composite_add_part(struct hasher *hasher, const struct hasher *part, uint64_t length);

/* Picks the kernels; call it before any thread hashes. With no name it picks the best vector kernel that this
 * processor runs, and with any of those the kernels for a few streams. With ":always" after the name, that
 * kernel alone is used, even where OpenSSL would be faster. */
bool kernel_choose(const char *name, struct error *err);
/* Of the vector kernel. */
const char *kernel_name(void);
/* Of all that are in use: "avx2, sha, scalar". */
struct label kernel_names(void);

/* How many inputs one thread had best hash side by side. */
struct lane_use {
    size_t streams;    /* up to this many, each one more gains something; at least 1 */
    size_t break_even; /* from this many on, the widest kernel pays; 0 if none does */
    size_t lanes;      /* of that kernel */
};

struct lane_use method_lane_use(struct method method);

#endif
