/* What S3 answers: a page of a listing or an error, in XML, and an object's checksums, in headers. These only
 * read text. */
#ifndef SUMSIGHT_STORE_S3_REPLIES_H
#define SUMSIGHT_STORE_S3_REPLIES_H

#include "../http/reply.h"
#include "sumsight/store.h"

struct s3_object {
    struct span key;  /* decoded, so it may hold any byte */
    const char *etag; /* NULL if it has none that is usable */
    int64_t size, time;
    bool is_prefix; /* it stands for all keys that start with this one */
};

enum s3_reply_kind { S3_BROKEN, S3_PAGE, S3_ERROR };

/* Its strings live in `text`. */
struct s3_reply {
    enum s3_reply_kind kind;
    const char *problem; /* of a broken one */

    VECTOR(struct s3_object) objects;
    const char *next_token; /* NULL on the last page */

    const char *code, *message, *region; /* of an error; empty if it has none */
    struct arena text;
};

void s3_reply_parse(struct span xml, struct s3_reply *reply);
void s3_reply_free(struct s3_reply *reply);

/* The checksums in the reply to a HEAD or GET of a whole object that can be trusted to be of its content. A
 * composite one has no part size yet. AWS itself has been more exact about its ETags than other servers. */
void s3_checksums_parse(const struct http_reply *reply, bool is_aws, struct store_checksums *checksums);
/* An ETag as an MD5 or as a composite of them, which it may or may not be. */
bool s3_etag_parse(struct span etag, struct digest *digest);

#endif
