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

/* Like a stamp, but the same from every host that mounts the file: the inode number may differ between them,
 * and SMB rounds times to 100 ns. No copy has its original's change time. */
static inline uint64_t times_of(const struct stat *status)
{
    const int64_t facts[] = { status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec / 1000,
                              status->st_ctim.tv_sec, status->st_ctim.tv_nsec / 1000 };
    return XXH3_64bits(facts, sizeof facts);
}

#endif
