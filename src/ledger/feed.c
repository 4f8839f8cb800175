/* Feeds, and the lock that allows one process at a time on each. */
#include "connection.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FEED_NAME_LIMIT 100
#define HOLDER_BYTES 256

bool feed_name_check(const char *name, struct error *err)
{
    struct buffer safe = { 0 };
    text_escape(&safe, span_of(name), false);
    bool plain = !strcmp(buffer_string(&safe), name) && span_trim(span_of(name)).length == strlen(name);
    buffer_free(&safe);
    return (plain && *name && strlen(name) <= FEED_NAME_LIMIT) ||
           FAIL(err, 0, "a feed's name is 1 to 100 bytes of printable text, with no space at either end");
}

bool ledger_find_feed(struct ledger *ledger, const char *name, struct feed *feed)
{
    *feed = (struct feed){ 0 };
    sqlite3_stmt *query =
        db_query(&ledger->db,
                 "SELECT id, identity = 'name', strftime('%s', fed_at), listed_at FROM feed WHERE name = ?",
                 "t", name);
    while (db_row(&ledger->db, query))
        *feed =
            (struct feed){ db_number(query, 0, 0), db_number(query, 1, 0) ? IDENTITY_NAME : IDENTITY_CONTENT,
                           db_number(query, 2, 0), db_number(query, 3, 0) };
    return feed->id;
}

bool ledger_open_feed(struct ledger *ledger, const char *name, struct feed *feed, struct error *err)
{
    if (!feed_name_check(name, err))
        return false;
    if (!ledger_find_feed(ledger, name, feed)) {
        struct label now = db_now();
        DB_RUN(&ledger->db, "INSERT OR IGNORE INTO feed (name, identity, fed_at) VALUES (?, 'content', ?)",
               "tt", name, now.text);
        ledger_find_feed(ledger, name, feed);
    }
    return ledger_is_ok(ledger, err);
}

void ledger_save_feed(struct ledger *ledger, const struct feed *feed)
{
    struct label fed_at = label_time(feed->fed_at);
    DB_RUN(&ledger->db, "UPDATE feed SET identity = ?, fed_at = ?, listed_at = ? WHERE id = ?", "ttzi",
           feed->identity == IDENTITY_NAME ? "name" : "content", fed_at.text, feed->listed_at, feed->id);
}

void ledger_save_route(struct ledger *ledger, int64_t feed, const char *source, const char *destination)
{
    DB_RUN(&ledger->db, "UPDATE feed SET source = ?, destination = ? WHERE id = ?", "tti", source,
           destination, feed);
}

struct routes ledger_routes_to(struct ledger *ledger, const char *destination, struct arena *arena)
{
    struct routes routes = { 0 };
    sqlite3_stmt *query = db_query(
        &ledger->db, "SELECT id, name, source FROM feed WHERE destination = ? AND source IS NOT NULL", "t",
        destination);
    while (db_row(&ledger->db, query))
        PUSH(routes, (struct route){ db_number(query, 0, 0), arena_text(arena, db_text(query, 1)),
                                     arena_text(arena, db_text(query, 2)) });
    return routes;
}

bool ledger_feed_has_files(struct ledger *ledger, int64_t feed)
{
    return DB_RUN(&ledger->db, "SELECT 1 FROM file WHERE feed = ? LIMIT 1", "i", feed);
}

static bool fail_in_use(int fd, off_t offset, const char *feed, struct error *err)
{
    char holder[HOLDER_BYTES + 1] = "";
    if (pread(fd, holder, HOLDER_BYTES, offset) <= 0 || !*holder)
        snprintf(holder, sizeof holder, "another process");
    return FAIL(err, 0, "the feed %s is in use by %s", feed, holder);
}

/* Each feed has a range of the lock file, where the process that holds the lock describes itself. POSIX
 * record locks work on NFS, end with their process, and are not inherited by a handler that outlives it. */
bool ledger_lock_feed(struct ledger *ledger, const struct feed *feed, const char *name, struct error *err)
{
    struct stat status;
    char *path = xformat("%s-lock", ledger->db.path);
    if (ledger->lock_fd < 0 && !stat(ledger->db.path, &status)) {
        /* Made with the ledger's owner and mode, so that one run under sudo does not shut its owner out. */
        ledger->lock_fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (ledger->lock_fd < 0 && errno == EEXIST)
            ledger->lock_fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        else if (ledger->lock_fd >= 0 && !fchmod(ledger->lock_fd, status.st_mode & 0666) && !geteuid())
            (void)!fchown(ledger->lock_fd, status.st_uid, status.st_gid);
    }
    /* The lock itself is on a byte that nobody reads, since SMB makes locks mandatory. */
    off_t offset = (off_t)feed->id * (HOLDER_BYTES + 1);
    struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset - 1, .l_len = 1 };
    bool locked = ledger->lock_fd >= 0 && !fcntl(ledger->lock_fd, F_SETLK, &lock);
    if (!locked && ledger->lock_fd >= 0 && (errno == EAGAIN || errno == EACCES)) {
        fail_in_use(ledger->lock_fd, offset, name, err);
    } else if (!locked) {
        error_set(err, errno, "cannot lock %s", path);
    } else {
        char host[128] = "", holder[HOLDER_BYTES] = "";
        gethostname(host, sizeof host - 1);
        snprintf(holder, sizeof holder, "process %ld on %s, since %s", (long)getpid(), host, db_now().text);
        (void)!pwrite(ledger->lock_fd, holder, sizeof holder,
                      offset); /* only used in another process's error message */
    }
    free(path);
    return locked;
}
