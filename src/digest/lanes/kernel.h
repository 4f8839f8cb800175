/* Kernels hash many inputs side by side, one in each lane. They only consume whole blocks.
 *
 * Each algorithm is written once for each kind of kernel, over a few primitives that an instruction set
 * supplies. OpenSSL has no such interface; what they gain over it is in the manual's performance page. */
#ifndef SUMSIGHT_DIGEST_LANES_KERNEL_H
#define SUMSIGHT_DIGEST_LANES_KERNEL_H

#include "sumsight/digest.h"

#define LANE_LIMIT 32

/* Before version 16, clang declares the intrinsics only if the whole program may use them. */
#if defined(__AARCH64EL__) && defined(__linux__) && (!defined(__clang__) || __clang_major__ >= 16)
#define HAS_ARM_SHA_KERNEL
#endif

/* In the order in which they are given work. The second takes the inputs that are too few for the first. */
enum kernel_kind {
    KERNEL_VECTORS, /* template.h: a lane is a word of a vector */
    KERNEL_STREAMS, /* template_streams.h and scalar.c: each lane has instructions of its own */
    KERNEL_KIND_COUNT
};

enum family { FAMILY_MD5, FAMILY_SHA1, FAMILY_SHA256, FAMILY_SHA512, FAMILY_COUNT };

struct lanes {
    /* The chaining values: a row for each word, a column for each lane. */
    _Alignas(64) union {
        uint32_t narrow[LANE_LIMIT];
        uint64_t wide[LANE_LIMIT / 2];
    } chain[8];
    const uint8_t *data[LANE_LIMIT]; /* idle lanes too must point at `blocks` readable blocks */
    size_t busy;                     /* how many lanes are in use, from lane 0 on */
};

/* BLAKE3 nodes that lie one after another: whole chunks, or pairs of chaining values. */
struct blake3_nodes {
    const uint8_t *data;
    size_t count; /* no more than the kernel has lanes for them */
    bool parents;
    uint64_t first_chunk;
    uint8_t *out; /* 32 bytes each; may be `data` */
};

struct kernel {
    const char *name;
    enum kernel_kind kind;
    bool (*runs_here)(void);
    struct {
        size_t lanes; /* 0 if it lacks the family */
        void (*run)(struct lanes *lanes, size_t blocks);
    } families[FAMILY_COUNT];
    size_t blake3_lanes;
    void (*blake3)(const struct blake3_nodes *nodes);
};

extern const struct kernel avx512_kernel, avx2_kernel, portable_kernel, sha_kernel, scalar_kernel;

/* choice.c. The kernel of a kind that is in use for a family; NULL if there is none. */
const struct kernel *kernel_current(enum family family, enum kernel_kind kind);
/* The vector kernel, which has every family. */
const struct kernel *kernel_with_vectors(void);
/* How many of its lanes must be busy to beat the later kind and OpenSSL's single stream; 0 if no number does.
 * Every call gets the same answer, on any thread. */
size_t family_break_even(enum family family, enum kernel_kind kind);

/* family.c: what the scheduler must know of an algorithm. */
struct family_row {
    enum algorithm algorithm;
    size_t block_bytes, word_bytes, words;
};

extern const struct family_row family_rows[FAMILY_COUNT];
/* FAMILY_COUNT for an algorithm that has no lanes. */
enum family family_of(struct method method);
/* These reach into the OpenSSL context of a hasher. */
size_t hasher_buffered(const struct hasher *hasher);
void *hasher_chain(struct hasher *hasher);
void hasher_count_blocks(struct hasher *hasher, size_t blocks);

#endif
