/* Opening a private, versioned database in the user's state folder. */
#include "db.h"
#include "sumsight/state.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_absent(const struct db *db, struct error *err)
{
    error_set(err, 0, "there is no %s at %s", db->noun, db->path);
    err->errnum = ENOENT;
    return false;
}

/* SQLite would make the file readable by all. It gives its journal the file's own mode. */
static bool create_private(const struct db *db, const char *folder, struct error *err)
{
    /* Closing any descriptor of a file drops every lock that the process has on it, so no other thread may
     * open the new file until this one has closed it. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    bool made = true;
    pthread_mutex_lock(&lock);
    if (!path_exists(db->path)) {
        int fd = path_make_folders(folder, 0700)
                     ? open(db->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                     : -1;
        made = fd >= 0 || errno == EEXIST || FAIL(err, errno, "cannot make the %s %s", db->noun, db->path);
        if (fd >= 0)
            close(fd);
    }
    pthread_mutex_unlock(&lock);
    return made;
}

static bool check_is_file(const struct db *db, struct error *err)
{
    struct stat status;
    if (!stat(db->path, &status))
        return S_ISREG(status.st_mode) || FAIL(err, 0, "the %s %s is not a file", db->noun, db->path);
    if (errno == ENOENT || errno == ENOTDIR)
        return fail_absent(db, err);
    return FAIL(err, errno, "cannot use the %s %s", db->noun, db->path);
}

/* Within a transaction. 0 for a blank database; -1 for one that must be left alone. */
static int64_t read_version(struct db *db, const struct db_layout *layout, struct error *err)
{
    int64_t application = DB_RUN(db, "PRAGMA application_id", "");
    int64_t version = DB_RUN(db, "PRAGMA user_version", "");
    if (!application && db_is_blank(db))
        return 0;
    if (!db_is_ok(db, err))
        return -1;
    if (application != layout->application_id || version < 1)
        error_set(err, 0, "%s is a database, but not a sumsight %s", db->path, db->noun);
    else if (version > (int64_t)layout->migration_count)
        error_set(err, 0, "the %s %s has version %" PRId64 ", from a newer release; upgrade sumsight",
                  db->noun, db->path, version);
    else
        return version;
    return -1;
}

static bool migrate(struct db *db, const struct db_layout *layout, struct error *err)
{
    db_begin(db, true);
    int64_t version = read_version(db, layout, err); /* another process may have done it by now */
    if (version < 0)
        return false;
    for (size_t i = (size_t)version; i < layout->migration_count; i++)
        db_script(db, layout->migrations[i]);
    char *sql = xformat("PRAGMA application_id = %" PRId32 "; PRAGMA user_version = %zu",
                        layout->application_id, layout->migration_count);
    db_script(db, sql);
    free(sql);
    return db_commit(db, err);
}

static void move_to_memory(struct db *db)
{
    struct db copy = { .path = xstrdup(db->path), .noun = db->noun, .if_damaged = db->if_damaged };
    if (db_connect(&copy, ":memory:", SQLITE_OPEN_READWRITE, 0)) {
        sqlite3_backup *backup = sqlite3_backup_init(copy.handle, "main", db->handle, "main");
        bool is_copied = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
        if (sqlite3_backup_finish(backup) || !is_copied)
            db_fail(&copy);
    }
    db_close(db);
    *db = copy;
}

static bool bring_up_to_date(struct db *db, const struct db_layout *layout, bool to_write, struct error *err)
{
    db_begin(db, false);
    int64_t version = read_version(db, layout, err);
    if (version < 0 || !db_commit(db, err))
        return false;
    if (!version && !to_write)
        return fail_absent(db, err);
    bool is_old = version < (int64_t)layout->migration_count;
    if (is_old && !to_write)
        move_to_memory(db);
    if (layout->pragmas)
        db_script(db, layout->pragmas);
    if (is_old && !migrate(db, layout, err))
        return false;
    if (!to_write)
        db_script(db, "PRAGMA query_only = ON");
    return db_is_ok(db, err);
}

bool db_open_state(struct db *db, const struct db_layout *layout, bool to_write, int busy_ms,
                   struct error *err)
{
    *db = (struct db){ .noun = layout->noun, .if_damaged = layout->if_damaged };
    char *folder = state_folder();
    if (!folder) {
        error_set(err, 0, "there is no home folder to keep the %s in; set HOME or XDG_STATE_HOME", db->noun);
        err->errnum = to_write ? 0 : ENOENT;
        return false;
    }
    db->path = path_join(folder, layout->file_name);
    bool is_there = (!to_write || create_private(db, folder, err)) && check_is_file(db, err);
    free(folder);
    if (!is_there)
        return false;
    /* A reader too must be able to roll back what a killed writer left. SQLite falls back on reading only. */
    db_connect(db, db->path, SQLITE_OPEN_READWRITE, busy_ms);
    return bring_up_to_date(db, layout, to_write, err);
}
