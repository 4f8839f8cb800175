/* One FTP connection, through libcurl, with transfers that are read as streams. */
#ifndef SUMSIGHT_STORE_FTP_CONNECTION_H
#define SUMSIGHT_STORE_FTP_CONNECTION_H

#include "../server.h"

enum ftp_purpose {
    FTP_TRANSFER,
    FTP_TRANSFER_UNSIZED, /* saves asking for the size, so the caller must notice if it is cut short */
    FTP_FACTS,            /* a file's size and time */
    FTP_TIME,             /* and the size only if the server tells no times */
    FTP_LOGIN,
};

struct ftp_request {
    const char *path;    /* from the root of the store */
    const char *command; /* that lists the folder; NULL for a file */
    int64_t offset;
    enum ftp_purpose purpose;
    bool names_path; /* saves changing into the folder, but not every server understands it */
};

/* Can end a connection's request. */
struct ftp_observer {
    /* Is given each line from the server before that is acted on, and may wait. */
    bool (*goes_on)(struct ftp_observer *observer, struct span line);
    const atomic_bool *is_cancelled;
};

struct ftp_connection *ftp_connect(struct server *server, struct error *err);
/* A further connection, which uses what the first has found out about TLS. */
struct ftp_connection *ftp_connect_like(const struct ftp_connection *first, struct server *server,
                                        struct ftp_observer *observer) NEVER_NULL;
void ftp_disconnect(struct ftp_connection *connection);
/* Ends the transfer before it, and returns the new one's bytes. Failures show when they are read. */
struct stream *ftp_transfer_start(struct ftp_connection *connection, const struct ftp_request *request);
void ftp_transfer_stop(struct ftp_connection *connection);
/* Of the transfer that ended last: the file's size or -1, its time or 0, and the server's last reply code. */
int64_t ftp_transfer_size(const struct ftp_connection *connection);
int64_t ftp_transfer_time(const struct ftp_connection *connection);
long ftp_last_reply(const struct ftp_connection *connection);
/* The path of the store's root from the server's root, once it is logged in. The caller frees it. */
char *ftp_root_path(const struct ftp_connection *connection);

#endif
