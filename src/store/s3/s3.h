/* What listing, reading and asking for checksums in a bucket share. All calls need the server's lock, and one
 * that fails sets the server's fault. */
#ifndef SUMSIGHT_STORE_S3_H
#define SUMSIGHT_STORE_S3_H

#include "../http/transfer.h"
#include "replies.h"
#include "settings.h"

struct s3 {
    struct http_server http;
    struct s3_settings settings;
    char *prefix;         /* of the root's keys: empty, or with a closing slash */
    char *region;         /* as it is set, or as the server has corrected it */
    int64_t clock_offset; /* to add to this machine's time */
    double renewed_at;
    unsigned corrections; /* since the last success */
    char *asked_version;  /* of the file that s3_stat found last */
};

/* session.c. NULL on failure. */
struct s3 *s3_connected(struct server *server, struct error *err);
void s3_disconnect(struct server *server);
bool s3_renew_credentials(struct server *server, struct error *err);
/* Gives a request the URL of a key, or with NULL of the bucket, and signs it. The query is encoded and
 * sorted. */
void s3_address(struct server *server, const char *key, const char *query, struct http_request *request);
/* The caller frees it. */
char *s3_key_of(const struct s3 *s3, const char *path) NEVER_NULL;

/* faults.c. The first reads the body of a reply that is no success. The second takes one that was read. */
void s3_explain(struct server *server, struct http_exchange *exchange, const struct http_reply *reply,
                struct error *err);
bool s3_fail(struct server *server, const struct http_reply *reply, const struct s3_reply *body,
             struct error *err);

/* list.c. Finishing takes over the exchange. */
struct http_exchange *s3_list_start(struct server *server, const char *path) NEVER_NULL;
bool s3_list_finish(struct server *server, struct http_exchange *first_page, const char *path,
                    struct server_listing *listing, struct error *err);
bool s3_stat(struct server *server, const char *path, struct store_entry *entry, struct error *err);

/* checksums.c. Finishing and dropping end the question. */
struct checksum_question *s3_checksums_start(struct server *server,
                                             const struct server_file *file) NEVER_NULL;
bool s3_checksums_finish(struct server *server, struct checksum_question *question,
                         const struct server_file *file, bool must_be_certain,
                         struct store_checksums *checksums, struct error *err);
void s3_checksums_drop(struct checksum_question *question);
void s3_note_checksums(struct server *server, const struct server_file *file, const struct http_reply *reply);

#endif
