/* Bytes that stay in memory up to a budget, and go to a scratch file past it. */
#ifndef SUMSIGHT_ROWS_SPOOL_H
#define SUMSIGHT_ROWS_SPOOL_H

#include "sumsight/base.h"

/* Zeroed but for its budget, it is ready to use. Many threads may read while none adds. */
struct spool {
    int64_t memory_bytes, length;
    VECTOR(char *) slabs;
    bool has_file;
    int fd;
};

bool spool_add(struct spool *spool, struct span bytes, struct error *err);
bool spool_read(const struct spool *spool, int64_t offset, char *data, size_t size, struct error *err);
void spool_free(struct spool *spool);

/* Many growing byte sequences that share one spool, so that a large set can be handled one bin at a time. */

#define BIN_COUNT 1024

struct bin {
    VECTOR(int64_t) pages; /* where the full ones are in the spool */
    char *tail;
    size_t tail_length;
};

struct bins {
    struct spool *spool;
    struct bin bins[BIN_COUNT];
};

bool bins_add(struct bins *bins, size_t number, struct span bytes, struct error *err);
size_t bins_size(const struct bins *bins, size_t number);
/* Replaces `out` with the first `size` bytes of a bin. */
bool bins_load(const struct bins *bins, size_t number, size_t size, struct buffer *out, struct error *err);
void bins_free(struct bins *bins);

#endif
