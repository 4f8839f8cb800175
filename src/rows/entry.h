/* What is kept of a row in order to compare it. A fingerprint is the digest of the row's compared values,
 * then its length-prefixed key. An entry is the row's offset, then its fingerprint. */
#ifndef SUMSIGHT_ROWS_ENTRY_H
#define SUMSIGHT_ROWS_ENTRY_H

#include "quick_buffer.h"
#include "spool.h"

#include <xxhash.h>

#define ROW_DIGEST_BYTES 16 /* the start of a SHA-256 */
#define OFFSET_BYTES 6
#define LENGTH_BYTES_LIMIT 5

/* The length is a varint: seven bits a byte, the lowest first. A null has length 0, which no value has. */
static inline void length_prefixed_add(struct buffer *out, struct span text)
{
    size_t length = text.length;
    for (; length >= 0x80; length >>= 7)
        *quick_extend(out, 1) = (char)(length | 0x80);
    char *at = quick_extend(out, 1 + text.length);
    *at = (char)length;
    quick_copy(at + 1, text.at, text.length);
}

/* False if `rest` ends first. */
static inline bool length_prefixed_take(struct span *rest, struct span *text)
{
    uint64_t length = 0;
    for (size_t i = 0; i < MIN(rest->length, LENGTH_BYTES_LIMIT); i++) {
        length |= (uint64_t)(rest->at[i] & 0x7f) << 7 * i;
        if (rest->at[i] & 0x80)
            continue;
        if (length > rest->length - i - 1)
            return false;
        *text = (struct span){ rest->at + i + 1, (size_t)length };
        *rest = (struct span){ text->at + length, rest->length - i - 1 - (size_t)length };
        return true;
    }
    return false;
}

/* Takes the key that follows `skipped` bytes of a fingerprint or an entry. */
static inline bool key_take(struct span *rest, size_t skipped, struct span *key)
{
    if (rest->length < skipped)
        return false;
    *rest = (struct span){ rest->at + skipped, rest->length - skipped };
    return length_prefixed_take(rest, key);
}

static inline void offset_put(char *entry, int64_t offset)
{
    for (size_t i = 0; i < OFFSET_BYTES; i++)
        entry[i] = (char)(offset >> 8 * i);
}

static inline int64_t offset_get(const char *entry)
{
    int64_t offset = 0;
    for (size_t i = 0; i < OFFSET_BYTES; i++)
        offset |= (int64_t)(unsigned char)entry[i] << 8 * i;
    return offset;
}

/* The entries of one delivery, in bins by the hash of their keys. */
struct entries {
    struct bins bins;
    uint64_t seed; /* random, so that no delivery can crowd one bin on purpose */
    int64_t count;
    bool keys_may_repeat; /* as in a table of a database; else a duplicate key is an error */
    int64_t offset_end;   /* greater than every offset */
};

static inline uint64_t key_hash(const struct entries *entries, struct span key)
{
    return XXH3_64bits_withSeed(key.at, key.length, entries->seed);
}

static inline size_t key_bin(const struct entries *entries, struct span key)
{
    return (size_t)(key_hash(entries, key) >> 32) % BIN_COUNT;
}

#endif
