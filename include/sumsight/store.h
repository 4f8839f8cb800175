/* Stores: where bytes come from. A store lists folders and reads files, which it is given as nodes of the
 * tree above it. It reports what it finds, links included, and leaves all policy to that tree.
 *
 * Any thread may call a store. An open file and a folder cache belong to one thread at a time. */
#ifndef SUMSIGHT_STORE_H
#define SUMSIGHT_STORE_H

#include "sumsight/digest.h"
#include "sumsight/node.h"

/* For the precision of times. */
#define MINUTE 60
#define DAY ((int64_t)86400)

#define STORE_USUAL_TIMEOUT_SECONDS 60

#define STORE_FILE_CHANGED "it changed while it was being read; verify it again once it is complete"

/* The caller wants only these files of a folder, and what vouches for them. A web server then needs no index
 * page. Any other store, and a web server at any other place, shows all that it has. The strings are
 * not used once the root is listed. */
struct only_files {
    const char *folder; /* a place; NULL for none */
    struct strings names;
};

/* The paths are optional, and must outlive the store. */
struct store_options {
    bool bypass_cache; /* sync each file and drop its cached pages before reading it */
    const char *password_file, *netrc;
    const char *ssh_config, *ssh_key, *known_hosts;
    const char *ca_file;
    bool allow_cleartext;
    const char *header_file;
    struct strings allowed_hosts; /* to which a checksum file on the web may lead */
    struct only_files only_files;
    const char *list_encoding, *list_columns; /* for a checksum file on the web, as in struct parse_options */
    bool reads_no_lists; /* the caller does not, so what such a list names in vain must be a NODE_FAULTY */
    const char *endpoint_url, *profile, *region; /* of a bucket; NULL for what the environment says */
    bool is_anonymous, requester_pays;
    bool keeps_checksums;     /* those that come with a download will be asked for */
    bool root_may_be_emptied; /* so a bucket's prefix that no key has is an empty folder, and no mistake */
    int64_t timeout_seconds;  /* 0 for the usual one */
    int64_t retries;
    int64_t connections;      /* the most to have at once; 0 for the usual limit */
    int64_t bytes_per_second; /* at which the caller will read, so that little is fetched ahead; or 0 */
};

enum link_kind {
    LINK_NONE,
    LINK_INSIDE,
    LINK_OUTSIDE,
    LINK_ABOVE,    /* outside, to a folder that holds the root */
    LINK_UNKNOWN,  /* the store cannot tell where it leads */
    LINK_DANGLING, /* to something that is not there */
};

/* What a store knows of one name. For a link, the facts are those of what it leads to. */
struct store_entry {
    const char *name;
    enum node_kind kind;
    const char *problem;             /* unless it is a file or a folder */
    int64_t size;                    /* -1 if unknown */
    uint64_t stamp;                  /* changes when the file does; never 0 */
    uint64_t host_independent_stamp; /* likewise, but the same from every host that reaches the store */
    struct file_attributes attributes;
    struct file_id id;
    uint32_t order;     /* for node->store_order */
    bool is_plain_file; /* a listing without facts shows that it is a regular file, and no link */
    enum link_kind link;
    const char *target; /* of LINK_INSIDE: the path from the root, with no link in it */
};

/* Receives the entries of a folder. They are borrowed for the call, and need be in no order. */
struct store_listing {
    void (*add)(struct store_listing *listing, const struct store_entry *entry);
    enum storage storage; /* the parent's, unless the store changes it before it adds entries */

    /* For the root of a damaged store: why any folder may lack entries. It lives as long as the store. */
    const char *damage;
    bool is_content_unreliable; /* the damage may also have changed what files hold */
};

struct open_folder {
    const struct node *node; /* NULL if there is none */
    int fd;
};

/* The folder that a thread used last, kept open because files come a folder at a time; and its parent,
 * because the next folder is mostly a sibling. A zeroed one is empty. */
struct folder_cache {
    struct open_folder folder, parent;
};

void folder_cache_clear(struct folder_cache *cache);

/* Why opening or reading a file failed. */
enum read_fault {
    READ_REFUSED,     /* another try would end the same way */
    READ_CHANGED,     /* the file has changed or gone since it was inspected */
    READ_INTERRUPTED, /* by a lost connection or a failing device */
    READ_NOT_TRIED,   /* the whole store had failed before */
};

struct store_file {
    struct store *store;
    const struct node *node;
    int64_t head_bytes; /* a hint, up to the first read: unless 0, probably no more than this will be read */
    struct store_entry *entry; /* optional, for a plain file: `open` fills it as `inspect` would */

    /* Set by `open`. */
    int64_t size; /* -1 if unknown */
    uint64_t stamp;
    int64_t time;
    bool is_sequential;   /* a pipe: it has no size or stamp, and offsets are ignored */
    bool is_slow_to_seek; /* going back in it means unpacking it, or more, from the start */
    int fd;               /* these two are the store's own */
    void *state;

    enum read_fault fault; /* of the last failure */
};

/* A checksum that a store keeps of a file's content. A composite one has its part size. */
struct store_checksum {
    struct digest digest;
    /* It is proof if the content agrees with it. If that differs, the store's way of computing it may be
     * another than was assumed, as with parts of unequal sizes. */
    bool is_assumed;
};

struct store_checksums {
    struct store_checksum items[2];
    size_t count;
};

enum checksum_effort {
    CHECKSUMS_LISTED, /* asks nothing, and so never waits or fails */
    CHECKSUMS_USUAL,
    CHECKSUMS_CERTAIN, /* gives none that is assumed, and may take a request for each part */
};

/* What a store's own location is. */
enum store_root {
    STORE_ROOT_UNKNOWN, /* the folder above it will tell */
    STORE_ROOT_FOLDER,
    STORE_ROOT_FILE,
    STORE_ROOT_LIST, /* a checksum file on the web, which opens as a folder of itself and what it names */
};

struct store_ops {
    /* False if the listing is not whole; then its entries are dropped. */
    bool (*list)(struct store *store, const struct node *folder, struct store_listing *listing,
                 struct error *err);
    /* What is at a name in a folder now; NODE_ABSENT if nothing is. With `follow`, a link is not told from
     * its target. The entry's strings go into `text`. */
    bool (*inspect)(struct store *store, struct folder_cache *cache, const struct node *folder,
                    const char *name, bool follow, struct store_entry *entry, struct arena *text,
                    struct error *err);
    /* The caller sets the file's store, node and hint, and closes it only after a success. */
    bool (*open)(struct store_file *file, struct folder_cache *cache, struct error *err);
    /* Returns the count, 0 at the end, or -1. Any offset works, but one that does not follow the last read
     * may be slow. */
    ssize_t (*read)(struct store_file *file, void *data, size_t size, int64_t offset, struct error *err);
    void (*close)(struct store_file *file);
    void (*free)(struct store *store);

    /* The others are optional. */

    /* Like `read`, but gives -1 and errno, EAGAIN if it would have to wait. Several threads may call it on
     * one file. With it, a read that returns less than was asked for has met the end of the file. */
    ssize_t (*read_cached)(const struct store_file *file, void *data, size_t size, int64_t offset);
    /* After the last read: false if the file is no longer as it was opened. */
    bool (*check_unchanged)(struct store_file *file, struct error *err);
    /* This file will be read soon from that offset, or this folder listed, after the others that were named
     * here. */
    void (*prefetch)(struct store *store, const struct node *node, int64_t offset, int64_t head_bytes);
    /* For listings whose times are cut short: the time to the second, or 0 if the store does not tell. */
    int64_t (*exact_time)(struct store *store, const struct node *node);
    /* Its exact time will be asked for soon, and may be found out at once. A store with exact_time has this.
     */
    void (*prefetch_time)(struct store *store, const struct node *node);
    /* Those that can be trusted, which may be none. It fails if the file is no longer as it was listed. */
    bool (*checksums)(struct store *store, const struct node *node, enum checksum_effort effort,
                      struct store_checksums *checksums, struct error *err);
    /* They will be asked for soon, with the usual effort. A store with `checksums` has this. */
    void (*prefetch_checksums)(struct store *store, const struct node *node);
    /* For a server that may not let the folder above be listed. */
    bool (*identify)(struct store *store, enum store_root *root, struct error *err);
    /* Once the root is listed: whether it shows only files that were named, so there may be others. It never
     * waits. */
    bool (*is_partial)(struct store *store);
    /* Adds the name to use for an entry of a list that is a web link: the path from the list's folder at
     * which the store shows that file, or else the link without its query. */
    void (*name_link)(struct store *store, const struct node *list, const char *link, struct buffer *name);
    /* False if the store's location no longer leads to what was opened. */
    bool (*is_in_place)(struct store *store);
    /* True, with the reason, once no further call can succeed, as after a refused login. */
    bool (*has_failed)(struct store *store, struct error *err);
};

/* The start of every store's own struct. Nothing in it changes once it is open. */
struct store {
    const struct store_ops *ops;
    char *location; /* a real path, or a URL with no password */
    struct file_id id;
    enum storage storage;
    int64_t ticks_per_second; /* of its times */
    int64_t bytes_in_flight;  /* that a server may have sent, unasked, beyond what was read */
    bool lists_facts;         /* `list` fills whole entries; otherwise just the name, order and kind */
    bool is_serial;           /* going from one open file to another is slow, so they are read one by one */
    bool reads_side_by_side;  /* several threads may `read` one open file, each through a copy of it */
    bool is_solid;  /* also serial; to list it or to go back, all that comes before must be unpacked */
    bool is_server; /* reading is downloading; every call has its own timeout and retries */
};

/* Whether a place is written as scheme://… */
bool store_is_url(const char *place);
/* Whether that scheme is http or https. */
bool store_is_on_web(const char *place);
bool store_is_bucket(const char *place);
/* Whether a place's path is percent-encoded. That of s3:// is not, as in other programs. */
bool store_encodes_path(const char *place);
/* Opens a folder or a server. It does not connect, so a server's faults show when it is first listed. */
struct store *store_open(const char *place, const struct store_options *options, struct error *err);
void store_close(struct store *store);
/* As store_ops.has_failed; false for a store that has none. */
bool store_has_failed(struct store *store, struct error *err);
/* As store_ops.is_partial; false for a store that has none. */
bool store_is_partial(struct store *store);
/* One spelling for all the ways to write a folder or a server. The caller frees it. */
char *store_canonical_place(const char *place);
/* ssh starts this very program to ask for a secret. True if that is why this process was started; then
 * `answer` gets what to print, or nothing to decline. */
bool store_answers_ssh(const char *prompt, struct buffer *answer);
/* Reads the files whose node is detached. It needs no opening or closing. */
struct store *store_for_detached_files(bool bypass_cache);
/* Gives these bytes for any node. It lives in the arena, is never listed or inspected, and is not closed. */
struct store *store_in_memory(struct span bytes, struct arena *arena) NEVER_NULL;
/* For stores. Sets the link and target of an entry that leads to `real_path`, in a store at `real_root`. */
void store_entry_set_link(struct store_entry *entry, const char *real_root, const char *real_path,
                          struct arena *text);
/* The problem of a NODE_SPECIAL with this type of file. */
const char *store_special_file_problem(mode_t mode);
/* For file_attributes.denied, where a mode with no permissions means that none are recorded. */
mode_t store_denied_by(mode_t mode);
/* A stamp made of some facts about a file. */
uint64_t store_stamp(const int64_t *facts, size_t count);

#endif
