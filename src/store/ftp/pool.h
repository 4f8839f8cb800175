/* Further FTP connections, each on a thread, that do what is asked for ahead of its turn. FTP cannot overlap
 * requests on one connection, and even the smallest file takes three round trips.
 *
 * The caller holds the server's lock, which the threads never take. */
#ifndef SUMSIGHT_STORE_FTP_POOL_H
#define SUMSIGHT_STORE_FTP_POOL_H

#include "../prefetch.h"

struct ftp_pool *ftp_pool_new(struct server *server) NEVER_NULL;
/* Waits until those over the server's limit have finished their jobs and are logging out. */
void ftp_pool_shed(struct ftp_pool *pool);
/* Has the connections log out, without waiting for that. Every job must have been ended. */
void ftp_pool_stop(struct ftp_pool *pool);
void ftp_pool_free(struct ftp_pool *pool);

struct ftp_job *ftp_pool_add(struct ftp_pool *pool, const struct prefetch *prefetch) NEVER_NULL;
/* These end a job. While finishing waits, the first connection takes jobs too. */
bool ftp_pool_finish(struct ftp_pool *pool, struct ftp_job *job, struct prefetch *prefetch);
void ftp_pool_cancel(struct ftp_pool *pool, struct ftp_job *job);

#endif
