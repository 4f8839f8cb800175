/* Where a thread leaves an object that it will soon want again. That takes no lock, and keeps the object in
 * one core's cache. Threads may share a slot. A zeroed set is empty. */
#ifndef SUMSIGHT_STORE_ARCHIVE_THREAD_SLOTS_H
#define SUMSIGHT_STORE_ARCHIVE_THREAD_SLOTS_H

#include "sumsight/base.h"

#include <stdatomic.h>

struct thread_slots {
    struct {
        _Atomic(void *) item;
        char rest_of_cache_line[56];
    } slots[32];
};

/* Puts an item, or NULL, into the calling thread's slot, and returns what was there. */
void *thread_slots_swap(struct thread_slots *set, void *item);
/* Takes out any one item; NULL if there is none. */
void *thread_slots_take_any(struct thread_slots *set);

#endif
