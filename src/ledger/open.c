/* Finding, creating and opening a ledger. */
#include "connection.h"

#include <errno.h>
#include <inttypes.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_BUSY_TIMEOUT_SECONDS 10

char *ledger_default_path(void)
{
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (data && *data == '/')
        return path_join(data, "sumsight/ledger.sqlite");
    struct passwd entry, *user = NULL;
    char room[4 * KIB];
    if (!(home && *home == '/')) /* systemd sets no HOME for a service with no User= */
        home = !getpwuid_r(geteuid(), &entry, room, sizeof room, &user) && user ? user->pw_dir : NULL;
    return home ? path_join(home, ".local/share/sumsight/ledger.sqlite") : NULL;
}

static bool fail_absent(const char *path, struct error *err)
{
    error_set(err, 0, "there is no ledger at %s; name one with --ledger", path);
    err->errnum = ENOENT;
    return false;
}

static bool prepare_path(const char *path, enum ledger_access access, struct error *err)
{
    struct stat status;
    if (!stat(path, &status))
        return S_ISREG(status.st_mode) || FAIL(err, 0, "the ledger %s is not a file", path);
    if (errno != ENOENT)
        return FAIL(err, errno, "cannot use the ledger %s", path);
    if (access <= LEDGER_EXISTING)
        return fail_absent(path, err);
    char *folder = path_folder(path);
    bool made = path_make_folders(folder, 0700) || FAIL(err, errno, "cannot make the folder %s", folder);
    free(folder);
    return made;
}

/* A rollback journal, unlike a write-ahead log, works on NFS. EXTRA also syncs the journal's removal, which
 * is the moment of commit. */
static bool open_database(struct ledger *ledger, enum ledger_access access, int64_t seconds,
                          struct error *err)
{
    /* A leading folder keeps SQLite from reading the name as a URI or as ":memory:". */
    char *name = access == LEDGER_IN_MEMORY ? xstrdup(":memory:")
                                            : path_join(*ledger->db.path == '/' ? "" : ".", ledger->db.path);
    int flags = SQLITE_OPEN_READWRITE | (access <= LEDGER_EXISTING ? 0 : SQLITE_OPEN_CREATE);
    db_connect(&ledger->db, name, flags, (int)MIN(seconds, 86400) * 1000);
    free(name);
    db_script(&ledger->db, "PRAGMA synchronous = EXTRA; PRAGMA cache_size = -32768");
    char *real = access == LEDGER_IN_MEMORY ? NULL : realpath(ledger->db.path, NULL);
    if (real) {
        free(ledger->db.path);
        ledger->db.path = real;
    }
    return ledger_is_ok(ledger, err);
}

static bool check_schema(struct ledger *ledger, enum ledger_access access, struct error *err)
{
    if (db_is_blank(&ledger->db)) {
        if (access <= LEDGER_EXISTING)
            return fail_absent(ledger->db.path, err);
        schema_update(ledger);
    }
    int64_t application = DB_RUN(&ledger->db, "PRAGMA application_id", "");
    int64_t version = DB_RUN(&ledger->db, "PRAGMA user_version", "");
    if (!ledger_is_ok(ledger, err))
        return false;
    if (application != APPLICATION_ID)
        return FAIL(err, 0, "%s is a database, but not a sumsight ledger", ledger->db.path);
    if (version > LEDGER_VERSION)
        return FAIL(err, 0, "the ledger %s has version %" PRId64 ", from a newer release; upgrade sumsight",
                    ledger->db.path, version);
    if (version < LEDGER_VERSION && access == LEDGER_READ)
        schema_create_compat_views(ledger);
    else if (version < LEDGER_VERSION)
        schema_update(ledger);
    for (sqlite3_stmt *query = db_query(&ledger->db, "SELECT id FROM ledger", "");
         db_row(&ledger->db, query);)
        snprintf(ledger->id.text, sizeof ledger->id.text, "%s", db_text(query, 0) ? db_text(query, 0) : "");
    return ledger_is_ok(ledger, err) &&
           ((strlen(ledger->id.text) == 32 && span_is_hex(span_of(ledger->id.text))) ||
            FAIL(err, 0, "the ledger %s is damaged (it has no id); restore it from a backup",
                 ledger->db.path));
}

static bool open_at_path(struct ledger *ledger, enum ledger_access access, int64_t seconds, struct error *err)
{
    if (!ledger->db.path)
        return FAIL(err, 0, "there is no home folder to keep the ledger in; give --ledger");
    if (access != LEDGER_IN_MEMORY && !prepare_path(ledger->db.path, access, err))
        return false;
    return open_database(ledger, access, seconds, err) && check_schema(ledger, access, err);
}

struct ledger *ledger_open(const char *path, enum ledger_access access, struct error *err)
{
    return ledger_open_with_timeout(path, access, DEFAULT_BUSY_TIMEOUT_SECONDS, err);
}

struct ledger *ledger_open_with_timeout(const char *path, enum ledger_access access, int64_t seconds,
                                        struct error *err)
{
    struct ledger *ledger = xcalloc(1, sizeof *ledger);
    ledger->lock_fd = -1;
    ledger->db.noun = "ledger";
    ledger->db.if_damaged = "restore it from a backup";
    ledger->db.path = path ? xstrdup(path) : ledger_default_path();
    if (open_at_path(ledger, access, seconds, err))
        return ledger;
    ledger_close(ledger);
    return NULL;
}

void ledger_close(struct ledger *ledger)
{
    if (!ledger)
        return;
    db_close(&ledger->db);
    if (ledger->lock_fd >= 0)
        close(ledger->lock_fd);
    free(ledger);
}

const char *ledger_path(const struct ledger *ledger)
{
    return ledger->db.path;
}

const char *ledger_id(const struct ledger *ledger)
{
    return ledger->id.text;
}

bool ledger_is_ok(const struct ledger *ledger, struct error *err)
{
    return db_is_ok(&ledger->db, err);
}

void ledger_begin(struct ledger *ledger, bool to_write)
{
    db_begin(&ledger->db, to_write);
}

bool ledger_commit(struct ledger *ledger, struct error *err)
{
    return db_commit(&ledger->db, err);
}
