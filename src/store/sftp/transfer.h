/* Reading one file over SFTP, with many reads under way at once. */
#ifndef SUMSIGHT_STORE_SFTP_TRANSFER_H
#define SUMSIGHT_STORE_SFTP_TRANSFER_H

#include "stripes.h"

/* A reader that may stop early starts with this much under way, and gets more as it reads on. */
#define NARROW_WINDOW (128 * KIB)

/* `path` is the file's real one. The first `window` bytes are asked for as soon as the file is open. */
struct transfer *transfer_open(struct sftp_connection *connection, const char *path,
                               const struct server_file *file, int64_t offset, size_t window);
bool transfer_await_open(struct transfer *transfer, struct error *err);
/* Lets it use further connections. Unless it is known that all of the file will be read, it does so only
 * after much of it has been. */
void transfer_allow_stripes(struct transfer *transfer, struct stripes *stripes, bool reads_all);
ssize_t transfer_read(struct transfer *transfer, void *data, size_t size, struct error *err);
/* Adds all of a file that fits in its first window. False for any other, and on any failure. */
bool transfer_read_whole(struct transfer *transfer, struct buffer *content);
void transfer_close(struct transfer *transfer);

#endif
