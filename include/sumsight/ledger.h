/* The SQLite ledger of the files that each feed has taken in. A ledger belongs to one thread at a time, and
 * any call may wait for the disk or for another process.
 *
 * Errors are sticky: after the first, calls do nothing and find nothing, and no transaction commits. So a
 * caller may make many calls and check once, with ledger_commit or ledger_is_ok, before it acts on the
 * results. */
#ifndef SUMSIGHT_LEDGER_H
#define SUMSIGHT_LEDGER_H

#include "sumsight/digest.h"

#define LEDGER_VERSION 2

/* An identifier of 128 bits, in hex. */
struct token {
    char text[33];
};

struct token token_random(void);
struct token token_of(struct span text);

/* Opening. */

enum ledger_access {
    LEDGER_READ,      /* changes nothing, not even the version; fails with ENOENT if there is no ledger */
    LEDGER_EXISTING,  /* fails likewise; this and the next bring an older ledger up to date */
    LEDGER_CREATE,    /* makes the ledger and its folder if need be */
    LEDGER_IN_MEMORY, /* an empty one that is never stored */
};

/* The caller frees it. NULL if the user has no home folder. */
char *ledger_default_path(void);
/* A NULL path is the default one. */
struct ledger *ledger_open(const char *path, enum ledger_access access, struct error *err);
/* Likewise, but waits this long, and not ten seconds, whenever another program has the ledger locked. */
struct ledger *ledger_open_with_timeout(const char *path, enum ledger_access access, int64_t seconds,
                                        struct error *err);
void ledger_close(struct ledger *ledger);
const char *ledger_path(const struct ledger *ledger);
const char *ledger_id(const struct ledger *ledger);
bool ledger_is_ok(const struct ledger *ledger, struct error *err);

/* A transaction keeps other processes from committing, so it must not span anything slow. */
void ledger_begin(struct ledger *ledger, bool to_write);
bool ledger_commit(struct ledger *ledger, struct error *err);

/* Feeds. */

enum identity { IDENTITY_AS_BEFORE, IDENTITY_CONTENT, IDENTITY_NAME };

struct feed {
    int64_t id;
    enum identity identity;
    int64_t fed_at;    /* when it last took a new file; at first, when it was created */
    int64_t listed_at; /* when its source was last scanned; 0 if that is not known */
};

bool feed_name_check(const char *name, struct error *err);
bool ledger_find_feed(struct ledger *ledger, const char *name, struct feed *feed);
/* Finds or makes it, in a transaction of its own. */
bool ledger_open_feed(struct ledger *ledger, const char *name, struct feed *feed, struct error *err);
void ledger_save_feed(struct ledger *ledger, const struct feed *feed);
void ledger_save_route(struct ledger *ledger, int64_t feed, const char *source, const char *destination);

/* Where a feed last took files from. */
struct route {
    int64_t feed;
    const char *feed_name, *source;
};

struct routes {
    struct route *items;
    size_t count, capacity;
};

/* The feeds that deliver to a folder. The caller frees the items. */
struct routes ledger_routes_to(struct ledger *ledger, const char *destination, struct arena *arena);
bool ledger_feed_has_files(struct ledger *ledger, int64_t feed);
/* Locks the feed against other processes until ledger_close. If one holds the lock, fails at once and names
 * it. */
bool ledger_lock_feed(struct ledger *ledger, const struct feed *feed, const char *name, struct error *err);

/* Files. */

enum stage {
    STAGE_DONE,
    STAGE_STAGED,    /* validated; it has been delivered if and only if it has left the staging folder */
    STAGE_DELIVERED, /* its handler has not been started */
    STAGE_RUNNING,   /* its handler was started, and was not seen to end */
    STAGE_FAILED,    /* its handler failed */
    STAGE_AGAIN,     /* its handler is to run again; it is fetched again if need be */
    STAGE_COUNT
};

const char *stage_name(enum stage stage);

enum digest_column { COLUMN_SHA256, COLUMN_SHA1, COLUMN_MD5, COLUMN_VENDOR, COLUMN_COUNT };

/* One file that a feed has taken. Texts that do not apply are NULL. */
struct ledger_file {
    int64_t id;
    const char *feed, *name;
    const char *taken_at; /* "2031-03-01T08:00:00Z" */
    const char *origin;   /* "intake", "import" or "hand" */
    int64_t size;         /* -1 if unknown */
    const char *digests[COLUMN_COUNT], *vendor_algorithm;
    enum stage stage;
    bool has_handler;
    const char *token, *staging, *delivered_as;
};

/* The row is valid during the call, which must not use the ledger. */
typedef void ledger_file_fn(void *context, const struct ledger_file *taken);

/* Visits the rows with this content, oldest first, and returns their number. Feed 0 means every feed. A row
 * counts if some digest of 128 bits or more agrees, and no digest or size that both sides know differs. */
size_t ledger_lookup(struct ledger *ledger, int64_t feed, const struct content_id *content,
                     ledger_file_fn *visit, void *context);

/* Likewise, but only the rows that were taken under a name or last seen under it, however many others have
 * the content. With a NULL name it is ledger_lookup. */
size_t ledger_lookup_named(struct ledger *ledger, int64_t feed, const char *name,
                           const struct content_id *content, ledger_file_fn *visit, void *context);

/* The state of the other rows that have a row's name and need a handler. */
struct other_versions {
    bool earlier_is_unfinished, later_is_done;
};

struct other_versions ledger_other_versions(struct ledger *ledger, int64_t feed,
                                            const struct ledger_file *row);

struct ledger_file_filter {
    int64_t feed;     /* 0 for all */
    const char *name; /* taken under this name, or last seen under it; needs a feed */
    bool unfinished;
    int64_t after_id, limit;
    const char *event; /* for reading a page at a time; 0 for neither */
};

size_t ledger_each(struct ledger *ledger, const struct ledger_file_filter *filter, ledger_file_fn *visit,
                   void *context);
/* NULL if there is no such row. */
struct ledger_file *ledger_get(struct ledger *ledger, int64_t id, struct arena *arena);

struct ledger_files {
    VECTOR(struct ledger_file *) rows;
    struct arena *arena; /* the caller's; it holds the rows */
};

/* A ledger_file_fn that adds a copy of the row to the struct ledger_files that is its context. */
void ledger_files_add(void *files, const struct ledger_file *taken);

/* Sets a row's size and digest columns from `content`. The texts are allocated in `arena`. */
void ledger_file_describe(struct ledger_file *taken, const struct content_id *content, struct arena *arena);
/* Adds the row if its id is 0, and sets the id; otherwise updates it. */
void ledger_save(struct ledger *ledger, int64_t feed, struct ledger_file *taken);
/* For a saved row of which nothing else has changed. It leaves the indexes of the digests alone. */
void ledger_save_stage(struct ledger *ledger, const struct ledger_file *taken);
void ledger_forget(struct ledger *ledger, int64_t id);
/* Adds the methods that are needed to look up a feed's files: SHA-256, SHA-1, MD5, and any that imports used.
 */
void ledger_methods(struct ledger *ledger, int64_t feed, struct methods *methods);

/* Within a transaction. Records a file that was processed by other means; `name` may be empty. False if the
 * feed had it already. */
bool ledger_adopt(struct ledger *ledger, const struct feed *feed, const char *name,
                  const struct content_id *content, const char *origin);

struct named_content {
    const char *name;
    struct content_id content;
};

/* Records files as taken by hand, all or none, and makes the feed if need be. Each needs a digest of 128
 * bits or more; with a SHA-256 and a size, intake knows it under any name. *added counts those that the feed
 * did not have. */
bool ledger_record_by_hand(struct ledger *ledger, const char *feed, const struct named_content *files,
                           size_t count, size_t *added, struct error *err);

/* Names: what was last seen under each name at the source. */

struct last_seen {
    int64_t file;          /* the id of the last file taken under this name; 0 for none */
    const char *listed;    /* the listed digests that this file matched, with a space after each */
    int64_t file_time;     /* the source's modification time for that file; or TIME_OUTDATED */
    int64_t size, time;    /* from the scan of the source */
    int64_t exact_time;    /* from a query for this one file, which can be finer than a scan's; or 0 */
    int64_t since;         /* when that size and time were first seen; 0 if they changed during a read */
    int64_t waiting_since; /* when it first had to wait; 0 if it is not waiting */
    int64_t trouble_run;   /* the last run whose outcome for it was not good; 0 once one is */
    const char *outcome;
    const char *told; /* identifies the problem that was last notified, so that it is not notified twice */
    bool is_list;     /* it was read as a checksum file */
};

/* A file_time that matches no modification time, so the file is read again. */
#define TIME_OUTDATED (-1)

/* For a name never seen, the texts are empty and the size is -1. */
void ledger_get_last_seen(struct ledger *ledger, int64_t feed, const char *name, struct last_seen *seen,
                          struct arena *arena);
void ledger_save_last_seen(struct ledger *ledger, int64_t feed, const char *name,
                           const struct last_seen *seen);
/* Adds the names whose last outcome was not good. */
void ledger_troubled_names(struct ledger *ledger, int64_t feed, struct strings *names, struct arena *arena);

/* Visits the names under which files were taken or imported, some of them twice. `visit` must not use the
 * ledger. */
void ledger_each_taken_name(struct ledger *ledger, int64_t feed,
                            void (*visit)(void *context, const char *name), void *context);

/* Whether a data file whose name has this prefix was ever seen. Checksum files do not count. */
bool ledger_has_seen_name_starting(struct ledger *ledger, int64_t feed, const char *start);

/* Kept copies: whole or partial downloads of files that could not be taken yet, kept in the staging folder.
 */

struct kept_file {
    const char *name;
    struct token token;
    int64_t size, time; /* from the scan of the source */
    int64_t length;     /* of the copy */
    int64_t rested;     /* seconds for which the file had been unchanged when it was read */
    int64_t gone_at;    /* when it was found to have left the source; else 0 */
    bool is_whole, is_synced;
};

/* The copy is valid during the call, which must not use the ledger. */
void ledger_each_kept(struct ledger *ledger, int64_t feed,
                      void (*visit)(void *context, const struct kept_file *kept), void *context);
/* A name has at most one. */
void ledger_save_kept(struct ledger *ledger, int64_t feed, const struct kept_file *kept);
void ledger_remove_kept(struct ledger *ledger, int64_t feed, const struct kept_file *kept);

/* The audit log. */

struct log_entry {
    int64_t id, run; /* run 0 is none */
    const char *time, *feed, *event, *name, *sha256, *cause, *detail;
    bool to_notify;
};

typedef void log_fn(void *context, const struct log_entry *entry);

/* Sets the id, time and feed itself, and returns the id. */
int64_t ledger_log(struct ledger *ledger, int64_t feed, const struct log_entry *entry);
/* Logs the start of a run, and returns the run's number. */
int64_t ledger_start_run(struct ledger *ledger, int64_t feed, const char *detail);

/* False if the log ends before that run of the feed, or has something else in its place. */
bool ledger_has_reached_run(struct ledger *ledger, int64_t feed, int64_t run);

struct log_filter {
    int64_t feed;
    const char *name, *since;
    bool to_notify;
    int64_t after_id, limit;
    const char *event;
};

size_t ledger_each_entry(struct ledger *ledger, const struct log_filter *filter, log_fn *visit,
                         void *context);
void ledger_mark_notified(struct ledger *ledger, int64_t feed, int64_t last_id);

/* Checks the file's structure and the rules between its rows, and returns the number of faults. */
size_t ledger_check(struct ledger *ledger, void (*visit)(void *context, const char *fault), void *context);

#endif
