/* A store that reads the parts of a split file as one file. Any thread may call. */
#ifndef SUMSIGHT_JOINED_H
#define SUMSIGHT_JOINED_H

#include "sumsight/store.h"

/* The parts are inspected files of `inner`, or of its resends, with known sizes, in order; the array is
 * copied. Only one of them is open at a time. Opening any node gives the joined file, whose size and stamp
 * are set in *entry. A read fails if a part is no longer as it is now. The store has no folders, and is never
 * listed or inspected. */
struct store *joined_store_open(struct store *inner, const struct nodes *parts,
                                struct store_entry *entry) NEVER_NULL;

#endif
