/* What the stores on servers share. A new kind of server is a struct protocol and a row in server.c. */
#ifndef SUMSIGHT_STORE_SERVER_H
#define SUMSIGHT_STORE_SERVER_H

#include "sumsight/child.h"
#include "sumsight/store.h"

#include <stdlib.h>

/* A server that goes past these is broken, and would otherwise use up the memory. */
#define FOLDER_ENTRY_LIMIT 20000000
#define SERVER_NAME_LIMIT 4096

#define USUAL_DISTANT_SECONDS 0.01

#define BUCKET_SCHEME "s3://"
#define NOT_A_FILE "it is neither a file nor a folder"

/* The user and port are NULL if absent. */
struct address {
    char *scheme, *user, *host, *port, *path;
};

/* The error never holds the URL, which may have a password in it. Free the address either way. */
bool address_parse(const char *url, struct address *address, struct error *err);
void address_free(struct address *address);

/* Adds the text of a small file, as UTF-8 and without its byte order mark. No error holds any of it. */
bool secret_file_read(const char *path, struct buffer *text, struct error *err);
/* Sets *password if there is one, and may give the address a user. */
bool password_find(const struct store_options *options, struct address *address, char **password,
                   struct error *err);

struct server_listing {
    VECTOR(struct store_entry) entries;
    struct arena text;
};

void server_listing_free(struct server_listing *listing);

/* As it was listed. The path is from the root of the store. */
struct server_file {
    const char *path;
    int64_t size, time;
    int64_t head_bytes;      /* unless 0, no more than this is asked for in advance */
    const char *version;     /* as in struct file_attributes */
    int64_t prefetch_offset; /* from which it is asked for in advance */
};

enum fault {
    FAULT_OF_PATH,   /* other paths may do better */
    FAULT_CHANGED,   /* the file is not as it was listed */
    FAULT_TRANSIENT, /* worth another try */
    FAULT_CORRECTED, /* the protocol has put something right, so the next try is free; it limits how often */
    FAULT_PERMANENT, /* nothing will work, as after a refused login */
};

enum prefetch_kind { PREFETCH_CONTENT, PREFETCH_LISTING, PREFETCH_TIME, PREFETCH_CHECKSUMS, PREFETCH_KINDS };

/* In the order in which they will be wanted. */
struct prefetch_queue {
    struct prefetch *first, *last, *to_start;
    size_t started;
    int64_t bytes;    /* that the started ones may hold */
    size_t overtakes; /* of the first */
};

enum secret_kind { SECRET_UNEXAMINED, SECRET_PASSWORD, SECRET_PASSPHRASE };

struct server {
    struct store store;
    struct store_ops ops;
    const struct protocol *protocol;
    struct store_options options;

    /* Path -> what came with its download. It is not under the server's lock, which a read may hold for long.
     */
    pthread_mutex_t kept_checksums_lock;
    struct map kept_checksums;

    pthread_mutex_t lock; /* held for the whole of a call; guards all that follows */
    struct address address;
    bool has_looked_for_password;
    char *password; /* or a key's passphrase */
    enum secret_kind secret_kind;
    VECTOR(char *) secrets;     /* that must be in no message */
    double asked_pause_seconds; /* by the server, before the next try */
    void *state;                /* the protocol's */
    enum fault fault;           /* of the last failure */
    const struct download *active;
    struct prefetch_queue prefetches[PREFETCH_KINDS];
    size_t handle_limit;          /* for the prefetches of one kind */
    double round_trip_seconds;    /* the shortest so far, or 0 */
    double login_seconds;         /* of the first connection; 0 if the protocol cannot involve a person */
    bool has_further_connections; /* or has had, and may have again */
    uint32_t entries_listed;
    int failed_paths;        /* in a row, that used up their retries */
    struct error last_error; /* fixed once it has given up */
    atomic_bool given_up;
    atomic_bool is_partial;         /* as in struct store_ops */
    atomic_size_t connection_limit; /* any thread may lower it */
};

/* A protocol connects when it is first needed, and again after FAULT_TRANSIENT. It reads one file at a time.
 * On failure it sets server->fault, unless that is FAULT_OF_PATH. Its entries need no stamp or order. */
struct protocol {
    const char *schemes;
    int64_t bytes_in_flight;
    size_t connection_limit, descriptors_per_connection; /* the second leaves the run its share */
    double distant_seconds;                      /* the round trip from which the server counts as distant */
    bool finds_own_credentials;                  /* so no password is looked for */
    int64_t prefetch_bytes, prefetch_file_bytes; /* the most that is fetched ahead: in all, and of one file */
    bool continues_prefetch;     /* `start` takes over a file's job, which is not finished first */
    bool prefetches_from_offset; /* also then; otherwise only files that are read from their start */
    bool (*list)(struct server *server, const char *path, struct server_listing *listing, struct error *err);
    bool (*stat)(struct server *server, const char *path, struct store_entry *entry, struct error *err);
    /* These two are optional, and as in struct store_ops. */
    bool (*identify)(struct server *server, enum store_root *root, struct error *err);
    void (*name_link)(struct server *server, const char *list, const char *link, struct buffer *name);
    /* Only for a server whose listing and stat give times of different kinds. It sets stat's, or none. */
    bool (*exact_time)(struct server *server, const char *path, struct store_entry *entry, struct error *err);
    /* Only for a server that keeps checksums. The second needs no lock, and is false if the listing gave
     * none. */
    bool (*checksums)(struct server *server, const struct server_file *file, bool must_be_certain,
                      struct store_checksums *checksums, struct error *err);
    bool (*listed_checksum)(const struct server_file *file, struct digest *digest);
    /* Returns a job, or NULL to decline. The others end it. Finishing waits, and is true if it has set the
     * whole result. */
    void *(*prefetch_start)(struct server *server, const struct prefetch *prefetch);
    bool (*prefetch_finish)(struct server *server, struct prefetch *prefetch);
    void (*prefetch_cancel)(struct server *server, struct prefetch *prefetch);
    /* `prefetch` is this file's, or NULL. */
    bool (*start)(struct server *server, const struct server_file *file, int64_t offset,
                  struct prefetch *prefetch, struct error *err);
    ssize_t (*read)(struct server *server, void *data, size_t size, struct error *err);
    void (*stop)(struct server *server); /* after every start, good or bad */
    /* Only with has_further_connections, between files: ends at least those that are over the limit. */
    void (*shed_connections)(struct server *server);
    void (*close)(struct server *server);
};

extern const struct protocol sftp_protocol, ftp_protocol, s3_protocol, web_protocol;

#define SERVER_FAIL(server, kind, ...) ((server)->fault = (kind), FAIL(__VA_ARGS__))

/* server.c. These four need the lock. */
void server_hide_secret(struct server *server, const char *secret);
bool server_is_usable(struct server *server, struct error *err);
/* After a failure: whether to try again. If so, it has waited for a time that grows with *tries. */
bool server_should_retry(struct server *server, unsigned *tries, struct error *err);
void server_stop_active(struct server *server);
/* The caller frees the path. */
struct server_file server_file_of(const struct node *node, int64_t head_bytes);

/* download.c. As in struct store_ops. */
bool server_open_file(struct store_file *file, struct folder_cache *cache, struct error *err);
ssize_t server_read_file(struct store_file *file, void *data, size_t size, int64_t offset, struct error *err);
void server_close_file(struct store_file *file);

/* checksums.c. The first two are as in struct store_ops. */
bool server_checksums(struct store *store, const struct node *node, enum checksum_effort effort,
                      struct store_checksums *checksums, struct error *err);
void server_prefetch_checksums(struct store *store, const struct node *node);
void server_keep_checksums(struct server *server, const char *path, const struct store_checksums *checksums);

/* distance.c */
void server_note_round_trip(struct server *server, double seconds);
/* Only then are further connections and a deep pipeline worth what they cost the server. */
bool server_is_distant(const struct server *server);
/* How many connections there may be, with the first. */
size_t server_connection_limit(const struct server *server);
void server_limit_connections(struct server *server, size_t limit);

struct store *server_store_open(const char *url, const struct store_options *options, struct error *err);

#endif
