#include "sameness.h"

#include <string.h>

/* The number of parts or the size of a chunk, which ends such a digest. */
#define PARAMETER_BYTES 4

static bool depends_on_parts(const struct claim *claim)
{
    return claim->algorithm == ALG_ETAG || claim->algorithm == ALG_HADOOP_CRC;
}

bool sameness_can_compare(const struct claim *a, const struct claim *b)
{
    if (!a->algorithm || !b->algorithm || a->length != b->length || (a->flags ^ b->flags) & CLAIM_UNPACKED)
        return false;
    if (a->algorithm == b->algorithm)
        return true;
    return (a->flags | b->flags) & CLAIM_GUESSED && !depends_on_parts(a) && !depends_on_parts(b);
}

bool sameness_is_one_kind(const struct claim *a, const struct claim *b)
{
    return a->algorithm == b->algorithm && a->length == b->length && a->flags == b->flags;
}

static enum sameness of_unequal_digests(const struct claim *a, const struct claim *b)
{
    if (depends_on_parts(a)) {
        size_t at = a->length - PARAMETER_BYTES;
        return memcmp(a->bytes + at, b->bytes + at, PARAMETER_BYTES) ? CONTENT_UNKNOWN : CONTENT_DIFFERS;
    }
    if (!((a->flags | b->flags) & CLAIM_GUESSED))
        return CONTENT_DIFFERS;
    return a->algorithm == b->algorithm ? CONTENT_LIKELY_DIFFERS : CONTENT_MAY_DIFFER;
}

/* An entry may have two unlabelled digests of one length, so one equal digest among the others is enough. */
static enum sameness of_digest(const struct claim *digest, const struct claim *others)
{
    enum sameness found = CONTENT_UNKNOWN;
    for (const struct claim *other = others; other; other = other->next) {
        if (!sameness_can_compare(digest, other))
            continue;
        if (!memcmp(digest->bytes, other->bytes, digest->length))
            return CONTENT_SAME;
        found = MAX(found, of_unequal_digests(digest, other));
    }
    return found;
}

static bool counts_differ(const struct claim *count, const struct claim *others)
{
    for (const struct claim *other = others; other; other = other->next)
        if (other->flags == count->flags && claim_records(other) != claim_records(count))
            return true;
    return false;
}

enum sameness sameness_of(const struct listed_file *a, const struct listed_file *b)
{
    if (a->size >= 0 && b->size >= 0 && a->size != b->size)
        return CONTENT_DIFFERS;
    enum sameness found = CONTENT_UNKNOWN;
    bool has_other_count = false;
    for (const struct claim *claim = a->claims; claim; claim = claim->next) {
        enum sameness by_digest = of_digest(claim, b->claims);
        found = MAX(found, by_digest);
        has_other_count |= claim->flags & CLAIM_RECORDS && counts_differ(claim, b->claims);
    }
    /* Two lists may count one file's records differently, so a digest overrules the counts. */
    return has_other_count && found != CONTENT_SAME ? CONTENT_DIFFERS : found;
}
