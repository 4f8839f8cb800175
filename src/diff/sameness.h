/* Whether two entries describe the same content. These are pure functions. */
#ifndef SUMSIGHT_DIFF_SAMENESS_H
#define SUMSIGHT_DIFF_SAMENESS_H

#include "sumsight/diff.h"

/* Where an entry's claims lead to several of these, the later one holds. */
enum sameness {
    CONTENT_UNKNOWN,
    CONTENT_MAY_DIFFER,     /* if a digest with no label is not of the likeliest algorithm of its length */
    CONTENT_SAME,           /* only a digest can show this */
    CONTENT_LIKELY_DIFFERS, /* unless a digest with no label is not of the likeliest algorithm */
    CONTENT_DIFFERS,
};

enum sameness sameness_of(const struct listed_file *a, const struct listed_file *b);
/* Whether two digests are, or may be, of one algorithm and of the same form of a file. */
bool sameness_can_compare(const struct claim *a, const struct claim *b);
/* Whether two claims are listed in the same way, whatever their values. */
bool sameness_is_one_kind(const struct claim *a, const struct claim *b);

#endif
