/* Reading from the store itself, beneath a file's tee. */
#ifndef SUMSIGHT_SCAN_FILE_H
#define SUMSIGHT_SCAN_FILE_H

#include "sumsight/scan.h"

bool file_open_stored(struct file *file, struct folder_cache *cache, struct error *err);
ssize_t file_read_stored(struct file *file, void *data, size_t size, int64_t offset, struct error *err);
/* Whether it has that length, and is as it was opened. */
bool file_check_stored(struct file *file, int64_t length, struct error *err);

ssize_t tee_read(struct file *file, void *data, size_t size, int64_t offset, struct error *err);
ssize_t tee_read_cached(struct file *file, struct folder_cache *cache, void *data, size_t size,
                        int64_t offset);

#endif
