/* Repeating a run's changes when the handler that ran it is retried.
 *
 * We cannot know whether the handler's load succeeded, and later deliveries may advance the state before the
 * retry. So each run that has an ID saves the keys that it reported under FILE.runs, in the format of a state
 * file with the kind of change in place of each digest. Those keys count only once the state's history names
 * the run, so a crash before the state is replaced leaves no trace of the run. */
#include "comparison.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEPT_DAYS 30

enum kind { KIND_NEW = 1, KIND_CHANGED, KIND_DELETED };

static struct past_run this_run(const struct comparison *c)
{
    struct past_run run = { 0 };
    const char *id = c->change->run_id;
    if (!id || c->change->again)
        return run;
    /* A handler may compare several files with one state, so the rows are part of a run's name. */
    char *name = xformat("%016" PRIx64 "%016" PRIx64 " %d %s", c->new.row_sum.high64, c->new.row_sum.low64,
                         c->change->partial, id);
    XXH128_canonicalFromHash(&run.name, XXH3_128bits(name, strlen(name)));
    XXH64_canonicalFromHash(&run.id, XXH3_64bits(id, strlen(id)));
    free(name);
    return run;
}

static bool has_id(struct past_run run)
{
    return memcmp(&run, &(struct past_run){ 0 }, sizeof run) != 0;
}

static char *keys_path(const struct comparison *c, struct past_run run)
{
    struct buffer path = { 0 };
    buffer_format(&path, "%s.runs/", c->path);
    text_hex(&path, run.name.digest, sizeof run.name.digest);
    return path.data;
}

struct key_saver {
    struct comparison *comparison;
    struct side_cursor cursor;
    struct buffer key, fingerprint;
};

static bool save_key(struct key_saver *saver, enum kind kind, struct span key, struct error *err)
{
    const char digest[ROW_DIGEST_BYTES] = { (char)kind };
    saver->fingerprint.length = 0;
    quick_add(&saver->fingerprint, (struct span){ digest, sizeof digest });
    length_prefixed_add(&saver->fingerprint, key);
    return state_add(&saver->comparison->reported,
                     (struct span){ saver->fingerprint.data, saver->fingerprint.length }, err);
}

static bool save_upsert(void *context, struct difference difference, struct error *err)
{
    struct key_saver *saver = context;
    return side_cursor_fetch(&saver->cursor, difference.offset, err) &&
           save_key(saver, difference.other_offset == NO_OFFSET ? KIND_NEW : KIND_CHANGED,
                    side_cursor_key(&saver->cursor, &saver->comparison->new, &saver->key), err);
}

static bool save_delete(void *context, struct difference difference, struct error *err)
{
    struct key_saver *saver = context;
    struct span fingerprint, key;
    return state_fetch(&saver->comparison->old.window, difference.offset, &fingerprint, &key, err) &&
           save_key(saver, KIND_DELETED, key, err);
}

static bool make_folder(const char *path, struct error *err)
{
    char *folder = path_folder(path);
    struct stat status;
    bool ok = true;
    if ((mkdir(folder, 0777) && errno != EEXIST) || lstat(folder, &status))
        ok = FAIL(err, errno, "cannot make %s", folder);
    else if (!S_ISDIR(status.st_mode))
        ok = FAIL(err, 0, "%s must be a folder; move it away", folder);
    free(folder);
    return ok;
}

static bool save_keys(struct key_saver *saver, const char *path, struct error *err)
{
    struct comparison *c = saver->comparison;
    if (!make_folder(path, err) || !rotation_open_writer(c, &c->reported, path, true, err))
        return false;
    if (!differences_each(&c->result.upserts, save_upsert, saver, err))
        return false;
    if (!c->change->partial && !differences_each(&c->result.deletes, save_delete, saver, err))
        return false;
    return state_end(&c->reported, &(struct history){ 0 }, err);
}

bool retry_prepare(struct comparison *c, struct error *err)
{
    struct past_run run = this_run(c);
    const struct history *history = &c->history;
    if (!has_id(run)) {
        /* Record it anyway, so that a retry of the run before can tell that the state has changed since. */
        if (history->runs.count && has_id(history->runs.items[history->runs.count - 1]))
            PUSH(c->history.runs, run);
        return true;
    }
    PUSH(c->history.runs, run);
    struct key_saver saver = { c, .cursor = side_cursor_open(&c->new, c->options) };
    char *path = keys_path(c, run);
    bool ok = save_keys(&saver, path, err);
    free(path);
    side_cursor_close(&saver.cursor);
    buffer_free(&saver.key);
    buffer_free(&saver.fingerprint);
    return ok;
}

void retry_remove_expired(const struct comparison *c)
{
    char *path = xformat("%s.runs", c->path);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    free(path);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        if (fd >= 0)
            close(fd);
        return;
    }
    time_t oldest = time(NULL) - (time_t)KEPT_DAYS * 24 * 3600;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct span name = span_of(entry->d_name);
        struct stat status;
        if (name.length == 2 * sizeof(XXH128_canonical_t) && span_is_hex(name) &&
            !fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) && status.st_mtime < oldest)
            unlinkat(fd, entry->d_name, 0);
    }
    closedir(folder);
}

struct offsets {
    int64_t *items; /* in rising order */
    size_t count, capacity;
};

struct replay {
    struct comparison *comparison;
    struct side reported;
    struct offsets superseded; /* rows of the delivery that the state no longer holds */
    struct offsets reinserted; /* reported keys that the state holds */
    int64_t left_out;
};

static int by_value(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static bool leaves_out(struct replay *replay, const struct offsets *offsets, int64_t offset)
{
    bool found = offsets->count && bsearch(&offset, offsets->items, offsets->count, sizeof offset, by_value);
    replay->left_out += found;
    return found;
}

static bool add_offset(void *context, struct difference difference, struct error *err)
{
    (void)err;
    PUSH(*(struct offsets *)context, difference.offset);
    return true;
}

static bool add_matched_offset(void *context, struct difference difference, struct error *err)
{
    return difference.other_offset == NO_OFFSET || add_offset(context, difference, err);
}

static bool repeat_upsert(void *context, struct difference difference, struct error *err)
{
    struct replay *replay = context;
    struct join_result *result = &replay->comparison->result;
    struct span fingerprint, key;
    if (difference.other_offset == NO_OFFSET || leaves_out(replay, &replay->superseded, difference.offset))
        return true;
    if (!state_fetch(&replay->reported.window, difference.other_offset, &fingerprint, &key, err))
        return false;
    if (fingerprint.at[0] == KIND_NEW)
        difference.other_offset = NO_OFFSET;
    ++*(fingerprint.at[0] == KIND_NEW ? &result->counts.added : &result->counts.changed);
    return differences_add(&result->upserts, &difference, 1, err);
}

static bool repeat_delete(void *context, struct difference difference, struct error *err)
{
    struct replay *replay = context;
    struct join_result *result = &replay->comparison->result;
    if (leaves_out(replay, &replay->reinserted, difference.offset))
        return true;
    result->counts.deleted++;
    return differences_add(&result->deletes, &difference, 1, err);
}

/* Joins two sides, and visits what differs. `deletes` may be NULL. */
static bool visit_join(const struct comparison *c, struct side *old, struct side *new, difference_fn *upserts,
                       difference_fn *deletes, void *context, struct error *err)
{
    struct join_result result = { .spool.memory_bytes = c->result.spool.memory_bytes };
    bool ok = join_sides(old, new, &c->options->sheet, &result, err) &&
              differences_each(&result.upserts, upserts, context, err) &&
              (!deletes || differences_each(&result.deletes, deletes, context, err));
    join_result_free(&result);
    return ok;
}

static bool read_reported(struct comparison *c, struct side *reported, struct error *err)
{
    c->reported_path = keys_path(c, this_run(c));
    c->reported_fd = open(c->reported_path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (c->reported_fd < 0 && errno == ENOENT)
        return FAIL(
            err, 0,
            "%s was compared under this SUMSIGHT_ID before, but its changes are gone from %s.runs, which "
            "keeps them for %d days; load the newest delivery whole, with a new state file",
            c->new.sheet.name, c->path, KEPT_DAYS);
    if (c->reported_fd < 0)
        return FAIL(err, errno, "cannot read %s", c->reported_path);
    if (!c->change->dry_run) /* keys are kept for as long as the retries go on */
        futimens(c->reported_fd, NULL);
    struct buffer settings = { 0 };
    reported->entries = (struct entries){ .bins.spool = &c->spool, .seed = c->new.entries.seed };
    bool ok = state_read(reported, c->reported_path, c->reported_fd, &settings, NULL, err);
    buffer_free(&settings);
    return ok;
}

static size_t find_run(const struct comparison *c)
{
    struct past_run run = this_run(c);
    EACH (i, c->history.runs)
        if (has_id(run) && !memcmp(&c->history.runs.items[i], &run, sizeof run))
            return i;
    return c->history.runs.count;
}

bool retry_is_repeat(const struct comparison *c)
{
    return find_run(c) < c->history.runs.count;
}

static bool is_superseded(const struct comparison *c)
{
    const struct past_run *runs = c->history.runs.items;
    for (size_t first = find_run(c), i = first + 1; i < c->history.runs.count; i++)
        if (memcmp(&runs[i].id, &runs[first].id, sizeof runs->id) != 0)
            return true;
    return false;
}

bool retry_replay(struct comparison *c, struct error *err)
{
    struct replay replay = { .comparison = c };
    struct side *reported = &replay.reported;
    bool ok = read_reported(c, reported, err);
    /* A row that a later delivery has reported may be loaded by now, and must not go back to an older value.
     */
    if (ok && is_superseded(c))
        ok = visit_join(c, &c->old, &c->new, add_offset, NULL, &replay.superseded, err) &&
             visit_join(c, &c->old, reported, add_matched_offset, NULL, &replay.reinserted, err);
    join_result_start(&c->result, reported, &c->new);
    ok = ok && visit_join(c, reported, &c->new, repeat_upsert, repeat_delete, &replay, err);
    c->result.counts.unchanged = c->new.entries.count - c->result.counts.added - c->result.counts.changed;
    if (ok)
        row_options_note(
            c->options,
            xformat("%s: these are the changes of an earlier run with this SUMSIGHT_ID", c->path));
    if (ok && replay.left_out)
        row_options_warn(
            c->options,
            xformat("%s: left out %s change%s that a later delivery has replaced; load a changed row "
                    "even if its key is not there yet",
                    c->new.sheet.name, label_count(replay.left_out).text, label_plural(replay.left_out)));
    side_free(&c->old);
    c->old = *reported;
    free(replay.superseded.items);
    free(replay.reinserted.items);
    return ok;
}
