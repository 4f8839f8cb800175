#include "sumsight/scan.h"

static size_t within(size_t wanted, size_t affordable)
{
    return MAX(1, MIN(wanted, affordable));
}

struct budget budget_for(const struct store *store, size_t jobs, size_t shares)
{
    /* A thread holds up to three descriptors of folders, and every job in the pool may hold one. Walking and
     * reading take turns, so each has the whole allowance. */
    const size_t reserved = 12;
    size_t limit = os_descriptor_limit();
    size_t descriptors = (limit > reserved ? limit - reserved : 0) / shares;
    size_t cores = jobs ? jobs : os_core_count();
    bool remote = store->storage == STORAGE_REMOTE, spinning = store->storage == STORAGE_SPINNING;

    struct budget budget;
    budget.walkers = within(remote ? 32 : spinning ? 2 : MIN(cores, 16), descriptors / 4);
    budget.hashers = within(cores, descriptors / 12);
    budget.readers = within(spinning ? 1 : remote ? 64 : 32, descriptors / 12);
    budget.examiners = within(spinning ? 1 : MIN(cores, 16), descriptors / 16);
    budget.small_jobs = within(128 * budget.hashers, descriptors / 5);
    budget.large_jobs = within(32 * budget.hashers, descriptors / 8);
    budget.urgent_jobs = within(64, descriptors / 16);
    if (store->is_serial) {
        budget.walkers = budget.readers = budget.examiners = 1;
        /* Enough to fetch ahead, and few enough for an urgent file to get its turn soon. */
        budget.small_jobs = MIN(budget.small_jobs, store->is_server ? PREFETCH_FILES : 64);
        budget.large_jobs = MIN(budget.large_jobs, store->is_server ? 32 : 8);
    }
    return budget;
}
