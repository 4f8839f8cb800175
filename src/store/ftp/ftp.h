/* What listing, reading and following links over FTP share. */
#ifndef SUMSIGHT_STORE_FTP_H
#define SUMSIGHT_STORE_FTP_H

#include "../prefetch.h"
#include "connection.h"
#include "listing.h"

struct ftp {
    struct ftp_connection *connection;
    struct ftp_pool *pool; /* only the first connection has one */
    size_t command;
    bool command_works;
    bool tells_times, lacks_times; /* by MDTM */
    struct stream *transfer;
    struct ftp_request request;
    struct map known; /* links.c: what is at each path of the folders that links have led through */
};

/* For the pool: the state of a further connection, its login, and its work. That is true if it has set the
 * whole result. */
struct ftp *ftp_new_like(const struct ftp *first, struct server *server,
                         struct ftp_observer *observer) NEVER_NULL;
bool ftp_log_in(struct server *server);
bool ftp_fetch_ahead(struct server *server, struct prefetch *prefetch);
void ftp_free(struct ftp *ftp);

/* Its links are as ftp_listing_add leaves them. */
bool ftp_list_as_sent(struct server *server, const char *path, struct server_listing *listing,
                      struct error *err);
bool ftp_is_link(const struct store_entry *entry);

/* These return false only if the connection failed. */

/* Sets the size and time that SIZE and MDTM give, if any. */
bool ftp_ask_facts(struct server *server, const char *path, struct store_entry *entry, struct error *err);
/* Finds out where each link of such a listing leads, and to what. */
bool ftp_follow_links(struct server *server, const char *folder, struct server_listing *listing,
                      struct error *err);

#endif
