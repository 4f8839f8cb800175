/* What a list says about counts: the records of each file, and its own totals. */
#ifndef SUMSIGHT_SIDECAR_COUNTS_H
#define SUMSIGHT_SIDECAR_COUNTS_H

#include "parse.h"

#define UNREADABLE_COUNTS "counts that are not whole numbers were not checked"

/* count_key.c. A key here is its letters and digits alone, in lower case. */
bool count_key_read(struct span key, struct column *column);
/* For r1_rows or trade_records. The column has no role, since only a name with its qualifier explains it. */
struct column count_key_read_qualified(struct span key);
/* "rejected" in rejected_records. */
bool count_key_is_of_other_things(struct span qualifier);

enum { COUNT_NOT_GIVEN = -1, COUNT_UNREADABLE = -2 };
int64_t count_parse(struct span text);

#endif
