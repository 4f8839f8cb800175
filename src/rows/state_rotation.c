/* Replacing the state file, and keeping the one before as FILE.previous. That one is renamed into place
 * first: after a crash between the two renames both names hold the old state, and the next run reports the
 * same changes again. */
#include "comparison.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

char *rows_previous_state_path(const char *state_path)
{
    char *real = output_target(state_path), *previous = xformat("%s.previous", real);
    free(real);
    return previous;
}

static bool open_if_present(const char *path, int *fd, struct error *err)
{
    *fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return *fd >= 0 || errno == ENOENT || FAIL(err, errno, "cannot read %s", path);
}

/* Where the file system has no locks, runs must be kept apart by whoever starts them. */
static bool lock_state(const struct comparison *c, struct error *err)
{
    struct stat locked, named;
    if (c->fd < 0 || c->change->dry_run)
        return true;
    bool busy = flock(c->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
    if (fstat(c->fd, &locked) || stat(c->path, &named))
        return FAIL(err, errno, "cannot read %s", c->path);
    return (!busy && locked.st_ino == named.st_ino) ||
           FAIL(err, 0, "another run is using %s; try again when it has ended", c->path);
}

static bool open_files(struct comparison *c, struct error *err)
{
    c->path = output_target(c->change->state_path);
    c->previous_path = rows_previous_state_path(c->path);
    if (!open_if_present(c->path, &c->fd, err) || !lock_state(c, err) ||
        !open_if_present(c->previous_path, &c->previous_fd, err))
        return false;
    if (c->change->again && (c->fd < 0 || c->previous_fd < 0))
        return FAIL(err, 0, "there is no comparison to repeat, since %s does not exist; leave out --again",
                    c->fd < 0 ? c->path : c->previous_path);
    int other = c->change->again ? c->fd : c->previous_fd;
    return other < 0 || state_is_recognised(other) ||
           FAIL(err, 0, "%s would be replaced, but cannot be read as a state file of sumsight; move it away",
                other == c->fd ? c->path : c->previous_path);
}

static struct span settings_of(const struct comparison *c)
{
    return (struct span){ c->settings.data, c->settings.length };
}

static bool read_old(struct comparison *c, struct error *err)
{
    bool again = c->change->again;
    const char *path = again ? c->previous_path : c->path;
    if (c->fd >= 0 &&
        !state_read(&c->old, path, again ? c->previous_fd : c->fd, &c->settings, &c->history, err))
        return false;
    /* The last run may still be retried after --again, which must also work when the state is damaged. */
    struct history current = { 0 };
    if (again && state_read_history(c->path, c->fd, &current, &(struct error){ 0 })) {
        free(c->history.runs.items);
        c->history.runs = current.runs;
    }
    if (!c->new.sheet.columns.count) /* an empty delivery keeps the saved settings */
        return c->fd >= 0 || sheet_require_header(&c->new.sheet, err);
    struct buffer saved = c->settings;
    c->settings = (struct buffer){ 0 };
    state_describe_settings(&c->settings, &c->new, c->options);
    bool ok = c->fd < 0 ||
              state_check_settings(path, (struct span){ saved.data, saved.length }, settings_of(c), err);
    buffer_free(&saved);
    return ok;
}

bool rotation_open_writer(struct comparison *c, struct state_writer *writer, const char *path, bool replace,
                          struct error *err)
{
    return output_open(&writer->out, path, replace, err) && comparison_restrict(c, &writer->out, err) &&
           state_begin(writer, settings_of(c), err);
}

bool rotation_begin(struct comparison *c, struct error *err)
{
    return open_files(c, err) && read_old(c, err) &&
           (c->change->dry_run || rotation_open_writer(c, &c->next, c->path, c->fd >= 0, err));
}

static bool carry_over(void *context, struct difference difference, struct error *err)
{
    struct comparison *c = context;
    struct span fingerprint, key;
    return state_fetch(&c->old.window, difference.offset, &fingerprint, &key, err) &&
           state_add(&c->next, fingerprint, err);
}

/* Before the first run the state was empty, and --again compares with that. */
static bool copy_to_previous(struct comparison *c, struct error *err)
{
    if (!rotation_open_writer(c, &c->previous, c->previous_path, true, err))
        return false;
    struct span bytes;
    for (int64_t offset = c->old.first_fingerprint_offset; offset < c->old.window.size;
         offset += (int64_t)bytes.length)
        if (!window_at(&c->old.window, offset, 1, &bytes, err) || !state_add(&c->previous, bytes, err))
            return false;
    return state_end(&c->previous, &c->history, err);
}

bool rotation_prepare(struct comparison *c, struct error *err)
{
    const struct change_options *change = c->change;
    struct change_counts counts = c->result.counts;
    bool has_changes = counts.added || counts.changed || counts.deleted;
    /* A run with no changes keeps FILE.previous, so that running twice by mistake does not lose what --again
     * would repeat. */
    if (!change->again && (has_changes || c->fd < 0 || c->previous_fd < 0) && !copy_to_previous(c, err))
        return false;
    if ((has_changes || change->again || change->run_id) && !retry_prepare(c, err))
        return false;
    if (c->options->allow_unterminated)
        c->history.has_line_ends = false;
    c->history.has_line_ends |= c->new.sheet.last_row.offset >= 0 && c->new.sheet.last_row.has_line_end;
    return (!change->partial || differences_each(&c->result.deletes, carry_over, c, err)) &&
           state_end(&c->next, &c->history, err);
}

static bool commit_if_written(struct state_writer *writer, struct error *err)
{
    return !writer->out.file || output_commit(&writer->out, err);
}

/* If FILE.previous is not rewritten, it holds the same keys as the new state, so its permissions are narrowed
 * to match. */
static void narrow_kept_previous(const struct comparison *c)
{
    struct stat kept, next;
    if (c->previous.out.file || lstat(c->previous_path, &kept) || !S_ISREG(kept.st_mode) ||
        fstat(fileno(c->next.out.file), &next))
        return;
    if (kept.st_mode & ~next.st_mode & (S_IRWXG | S_IRWXO))
        fchmod(c->previous_fd, kept.st_mode & (S_IRWXU | (next.st_mode & (S_IRWXG | S_IRWXO))));
}

bool rotation_commit(struct comparison *c, struct error *err)
{
    narrow_kept_previous(c);
    if (commit_if_written(&c->reported, err) && commit_if_written(&c->previous, err) &&
        output_commit(&c->next.out, err)) {
        retry_remove_expired(c);
        return true;
    }
    struct error cause = *err;
    return FAIL(
        err, 0,
        "the changes were written, but the state has not moved on, so the next run reports them again: %s",
        cause.errnum == EEXIST ? "another run made it first" : cause.text);
}

void rotation_close(struct comparison *c)
{
    state_close(&c->next);
    state_close(&c->previous);
    if (c->fd >= 0)
        close(c->fd);
    if (c->previous_fd >= 0)
        close(c->previous_fd);
    if (c->reported_fd >= 0)
        close(c->reported_fd);
    state_close(&c->reported);
    free(c->reported_path);
    free(c->history.runs.items);
    buffer_free(&c->settings);
    free(c->path);
    free(c->previous_path);
}
