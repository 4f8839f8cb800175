/* A source of files, whatever its kind. A new kind is a struct transport and a row in remote.c. */
#ifndef SUMSIGHT_INTAKE_REMOTE_H
#define SUMSIGHT_INTAKE_REMOTE_H

#include "sumsight/intake.h"

#include <stdlib.h>

/* A server that goes past these is broken, and would otherwise use up the memory. */
#define FOLDER_ENTRY_LIMIT 20000000
#define REMOTE_NAME_LIMIT 4096

#define MINUTE 60
#define DAY ((int64_t)86400)

#define LINK_LEAVES "it is a symbolic link that leads outside the source; --follow-links reads it"
#define LINK_DANGLES "it is a symbolic link to something that is not there"
#define LINK_TO_FOLDER "it is a link to a folder whose files are taken under their own names"
#define NOT_A_FILE "it is neither a file nor a folder"
#define STILL_CHANGING "it is still growing or changing"

/* address.c. The parts are NULL if absent, and all but `path` for a folder. */
struct address {
    char *scheme, *user, *host, *port, *path;
};

/* The error never holds the text, which may have a password in it. Free the address either way. */
bool address_parse(const char *text, struct address *address, struct error *err);
void address_free(struct address *address);
/* One spelling for all the ways to write a source. The caller frees it. */
char *address_canonical(const char *text);

/* password.c. Sets *password if there is one, and may give the address a user. */
bool password_find(const struct access *access, struct address *address, char **password, struct error *err);

struct remote_entry {
    const char *name;
    enum node_kind kind;
    int64_t size, time;  /* -1 and 0 if the source does not say */
    const char *problem; /* unless it is a file or a folder */
    bool linked;
    int precision;      /* if the time is cut to a minute or a day, that many seconds */
    mode_t denied;      /* the permissions that it is known to lack */
    const char *unique; /* MLSD's name for the file itself, whatever leads to it; or NULL */
    const char *target; /* of a link that may lead to another: a path from the top */
};

struct remote_listing {
    VECTOR(struct remote_entry) entries;
    struct arena text;
};

void remote_listing_free(struct remote_listing *listing);

/* As it was listed. The path is from the top of the source. */
struct remote_file {
    const char *path;
    int64_t size, time;
    int64_t head_bytes; /* unless 0, no more than this is asked for in advance */
};

enum fault {
    FAULT_OF_PATH,   /* other paths may do better */
    FAULT_CHANGED,   /* the file is not as it was listed */
    FAULT_TRANSIENT, /* worth another try */
    FAULT_PERMANENT, /* nothing will work, as after a refused login */
};

enum secret_kind { SECRET_UNEXAMINED, SECRET_PASSWORD, SECRET_PASSPHRASE };

struct remote {
    const struct transport *transport;
    const struct access *access;
    struct address address;
    char *password; /* or a key's passphrase */
    enum secret_kind secret_kind;
    void *state;      /* the transport's */
    enum fault fault; /* of the last failure */
    struct throttle throttle;
    const struct download *active;
    int failed_paths; /* paths in a row that used up their retries */
    bool given_up;
    bool has_our_clock;
    struct error last_error;
};

/* A transport connects when it is first needed, and again after FAULT_TRANSIENT. It reads one file at a time.
 * On failure it sets remote->fault, unless that is FAULT_OF_PATH. */
struct transport {
    const char *schemes;
    int64_t ticks_per_second; /* of its times */
    int64_t bytes_in_flight;  /* that a server may have sent, unasked, beyond what was read */
    bool (*list)(struct remote *remote, const char *path, struct remote_listing *listing, struct error *err);
    bool (*stat)(struct remote *remote, const char *path, struct remote_entry *entry, struct error *err);
    /* Only for a source whose listing and stat give times of different kinds. It sets stat's, or none. */
    bool (*exact_time)(struct remote *remote, const char *path, struct remote_entry *entry,
                       struct error *err);
    void (*prefetch)(struct remote *remote, const struct remote_file *file); /* optional */
    bool (*start)(struct remote *remote, const struct remote_file *file, int64_t offset, struct error *err);
    ssize_t (*read)(struct remote *remote, void *data, size_t size, struct error *err);
    void (*stop)(struct remote *remote); /* after every start, good or bad */
    void (*close)(struct remote *remote);
};

extern const struct transport folder_transport, sftp_transport, ftp_transport;

#define REMOTE_FAIL(remote, kind, ...) ((remote)->fault = (kind), FAIL(__VA_ARGS__))

/* This does not connect. Close the remote either way. */
bool remote_open(struct remote *remote, const char *stream, const struct access *access, struct error *err);
bool remote_find_password(struct remote *remote, struct error *err);
void remote_close(struct remote *remote);
/* The real path of a source that is a folder. NULL for a server, and for a failure that listing will report.
 */
const char *remote_local_path(struct remote *remote);
/* A whole listing, or none. */
bool remote_list(struct remote *remote, const char *path, struct remote_listing *listing, struct error *err);
/* The size and time that a file has now, without opening it. The kind is NODE_ABSENT if it is gone. */
bool remote_stat(struct remote *remote, const char *path, struct remote_entry *entry, struct error *err);
/* For a transport that has exact_time. 0 if the server does not tell. */
int64_t remote_exact_time(struct remote *remote, const char *path);
/* A hint: this file will be read soon, after the others that were announced. */
void remote_prefetch(struct remote *remote, const struct remote_file *file);

/* The bytes of a file from an offset on, resumed after a broken connection. It fails, and sets `changed`,
 * unless it ends at the listed size, if there is one. */
struct download {
    struct stream stream;
    struct remote *remote;
    struct remote_file file;
    int64_t offset;
    bool changed;
    bool interrupted; /* it failed by accident, and was not refused */
    int tries;
};

struct download download_of(struct remote *remote, const struct remote_file *file, int64_t offset);
void download_close(struct download *download);

#endif
