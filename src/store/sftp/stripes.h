/* Further connections that each read stripes of one large file. ssh lets a connection have only 2 MiB under
 * way, which is 13 MiB/s at a round trip of 150 ms.
 *
 * The first connection holds the file open throughout, and reads whatever another fails to. So no failure
 * here is an error. */
#ifndef SUMSIGHT_STORE_SFTP_STRIPES_H
#define SUMSIGHT_STORE_SFTP_STRIPES_H

#include "connection.h"

#define SFTP_CONNECTION_LIMIT 8
/* What each may be asked for in advance: more than ssh's window, so that this is always full. */
#define STRIPE_WINDOW (3 * MIB)

/* A file on one connection, with its listed size and time. */
struct sftp_file {
    struct sftp_connection *connection;
    struct span handle;
    char *path;
    int64_t size, time;
    struct sftp_request *folder_facts; /* from before the first connection opened it, or after another did */
};

struct stripes *stripes_new(struct server *server) NEVER_NULL;
void stripes_free(struct stripes *stripes);

/* Call it just before the first connection opens the file. Drop its folder_facts when it is closed. */
void stripes_prepare(struct sftp_file *file);
/* Whether so many bytes would take one connection much longer than a login does. */
bool stripes_are_worth_login(const struct server *server, int64_t bytes);
/* Takes what has arrived, and goes on with logging in and opening the file. True if it has waited a moment
 * for `awaited` in vain, and should be called again. */
bool stripes_advance(struct stripes *stripes, const struct sftp_file *file, int64_t bytes_left,
                     const struct sftp_request *awaited);
size_t stripes_in_use(const struct stripes *stripes);
/* Where to read the next `length` bytes: `file` itself, or the same on another connection. */
const struct sftp_file *stripes_choose(struct stripes *stripes, const struct sftp_file *file, size_t length);
/* For a read on another connection. False unless the reply is data of the same file; then that connection is
 * not chosen again. */
bool stripes_await(struct stripes *stripes, const struct sftp_file *file, struct sftp_request *read);
bool stripes_were_read(const struct stripes *stripes);
/* Once the file's reads are dropped. A server may remove a file when it is closed, so no connection closes
 * it before this. */
void stripes_close_file(struct stripes *stripes, bool stays_connected);

#endif
