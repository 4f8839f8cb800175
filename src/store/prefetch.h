/* What a server has been asked for before its turn. It is only a head start: whatever fails here is asked
 * for again in the ordinary way, which has the retries and words the error. All calls need the server's lock.
 */
#ifndef SUMSIGHT_STORE_PREFETCH_H
#define SUMSIGHT_STORE_PREFETCH_H

#include "server.h"

struct prefetch {
    struct prefetch *next;
    enum prefetch_kind kind;
    struct server_file file;
    bool is_started;
    void *job; /* the protocol's, from the start until it is finished */

    /* The result, of which one part is set. */
    bool is_whole;
    struct buffer content;
    struct server_listing listing;
    int64_t time;
    struct store_checksums checksums;
};

/* It takes over the file's path. */
void prefetch_add(struct server *server, enum prefetch_kind kind, struct server_file file);
/* Takes it off its queue; NULL if the path is not there. The caller frees it. */
struct prefetch *prefetch_take(struct server *server, enum prefetch_kind kind, const char *path);
/* Waits for it, and tells whether its result is whole. It may be NULL, here and in prefetch_free. */
bool prefetch_finish(struct server *server, struct prefetch *prefetch);
void prefetch_free(struct server *server, struct prefetch *prefetch);
/* Frees the path and result of one that has no job. */
void prefetch_clear(struct prefetch *prefetch);
/* For a server that may have run out of handles. Finishes all that were started, and has those that are not
 * whole start again later. Returns how many there were. */
size_t prefetch_finish_all(struct server *server);
/* For a connection that is being closed. Results that are whole stay. */
void prefetch_cancel_all(struct server *server);
void prefetch_free_all(struct server *server);

#endif
