/* What a Parquet file says of itself in its footer, and its pages' own CRCs. Nothing is unpacked or decoded.
 * Any thread may call. */
#ifndef SUMSIGHT_PARQUET_H
#define SUMSIGHT_PARQUET_H

#include "sumsight/records.h"

#define PARQUET_END_BYTES ((size_t)8) /* the footer's length, and the signature */

enum parquet_state {
    PARQUET_SOUND,
    PARQUET_CUT,        /* it does not end with a footer */
    PARQUET_DAMAGED,    /* its footer or a page is broken */
    PARQUET_UNREADABLE, /* through no fault of the file: it is encrypted, or past a limit */
};

/* Whether content starts with Parquet's signature. */
bool parquet_has_signature(struct span head);
/* From the last bytes of a file of that size: how many bytes its footer and what follows take, or 0 if it is
 * cut. It needs PARQUET_END_BYTES. */
int64_t parquet_tail_bytes(struct span tail, int64_t size);
/* `tail` is at least the last parquet_tail_bytes of the file. Unless it is sound, *err says why not, in words
 * that follow the file's name. */
enum parquet_state parquet_count(struct span tail, int64_t size, struct record_count *count,
                                 struct error *err);

#endif
