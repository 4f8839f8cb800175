/* One FTP connection, through libcurl, with transfers that are read as streams. */
#ifndef SUMSIGHT_INTAKE_FTP_LINK_H
#define SUMSIGHT_INTAKE_FTP_LINK_H

#include "remote.h"

struct ftp_request {
    const char *path;    /* from the top of the source */
    const char *command; /* that lists the folder; NULL for a file */
    int64_t offset;
    bool facts_only; /* its size and time */
};

struct ftp_link *ftp_link_open(struct remote *remote, struct error *err);
void ftp_link_close(struct ftp_link *link);
/* Ends the transfer before it, and returns the new one's bytes. Failures show when they are read. */
struct source *ftp_link_start(struct ftp_link *link, const struct ftp_request *request);
void ftp_link_stop(struct ftp_link *link);
/* Of the transfer that ended last: the file's size or -1, its time or 0, and the server's last reply code. */
int64_t ftp_link_size(const struct ftp_link *link);
int64_t ftp_link_time(const struct ftp_link *link);
long ftp_link_reply(const struct ftp_link *link);
/* The path of the source's top from the server's root, once it is logged in. The caller frees it. */
char *ftp_link_top(const struct ftp_link *link);

#endif
