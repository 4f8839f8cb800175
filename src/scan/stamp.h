#ifndef SUMSIGHT_SCAN_STAMP_H
#define SUMSIGHT_SCAN_STAMP_H

#include <stdint.h>
#include <sys/stat.h>
#include <xxhash.h>

/* Never 0. The device is left out because its number can change when a file system is mounted again. */
static inline uint64_t stamp_of(const struct stat *status)
{
    const int64_t facts[] = { status->st_size,        status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
                              status->st_ctim.tv_sec, status->st_ctim.tv_nsec, (int64_t)status->st_ino };
    return XXH3_64bits(facts, sizeof facts) | 1;
}

#endif
