/* Repeating a run's changes when the handler that ran it is retried.
 *
 * Nothing tells whether a load succeeded, and later deliveries may move the state on before the retry. So
 * each run that has an ID saves the keys that it reported, in FILE.runs, in the format of a state whose
 * digests hold the kind of change. Those keys count only once the state's history names the run: a crash
 * before the state is replaced leaves a run that never happened. */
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

struct saving {
    struct comparison *comparison;
    struct cell_reader reader;
    struct buffer key, print;
};

static bool save_key(struct saving *saving, enum kind kind, struct span key, struct error *err)
{
    const char digest[PRINT_DIGEST_BYTES] = { (char)kind };
    saving->print.length = 0;
    quick_add(&saving->print, (struct span){ digest, sizeof digest });
    counted_add(&saving->print, key);
    return state_add(&saving->comparison->reported, (struct span){ saving->print.data, saving->print.length },
                     err);
}

static bool save_arrived(void *context, struct difference difference, struct error *err)
{
    struct saving *saving = context;
    struct side *new = &saving->comparison->new;
    return side_fetch(new, difference.place, err) &&
           save_key(saving, difference.old_place == NO_PLACE ? KIND_NEW : KIND_CHANGED,
                    side_fetched_key(new, &saving->reader, &saving->key), err);
}

static bool save_left(void *context, struct difference difference, struct error *err)
{
    struct saving *saving = context;
    struct span print, key;
    return state_fetch(&saving->comparison->old, difference.place, &print, &key, err) &&
           save_key(saving, KIND_DELETED, key, err);
}

static bool make_folder(const char *path, struct error *err)
{
    char *folder = path_folder(path);
    struct stat status;
    bool ok = ((!mkdir(folder, 0777) || errno == EEXIST) && !lstat(folder, &status)) ||
              FAIL(err, errno, "cannot make %s", folder);
    ok = ok && (S_ISDIR(status.st_mode) || FAIL(err, 0, "%s must be a folder; move it away", folder));
    free(folder);
    return ok;
}

bool retry_prepare(struct comparison *c, struct error *err)
{
    struct past_run run = this_run(c);
    const struct history *history = &c->history;
    if (!has_id(run)) {
        /* An earlier run that is retried must know that the state has moved since. */
        if (history->runs.count && has_id(history->runs.items[history->runs.count - 1]))
            PUSH(c->history.runs, run);
        return true;
    }
    PUSH(c->history.runs, run);
    struct saving saving = { c, .reader.options = c->options };
    char *path = keys_path(c, run);
    bool ok = make_folder(path, err) && succession_open_writer(c, &c->reported, path, true, err) &&
              differences_each(&c->outcome.arrived, save_arrived, &saving, err) &&
              (c->change->partial || differences_each(&c->outcome.left, save_left, &saving, err)) &&
              state_end(&c->reported, &(struct history){ 0 }, err);
    free(path);
    cell_reader_free(&saving.reader);
    buffer_free(&saving.key);
    buffer_free(&saving.print);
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

struct places {
    int64_t *items; /* in rising order */
    size_t count, capacity;
};

struct repetition {
    struct comparison *comparison;
    struct side reported;
    struct places overtaken; /* rows of the delivery that the state no longer holds */
    struct places returned;  /* reported keys that the state holds */
    int64_t left_out;
};

static int by_value(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static bool leaves_out(struct repetition *repetition, const struct places *places, int64_t place)
{
    bool found = places->count && bsearch(&place, places->items, places->count, sizeof place, by_value);
    repetition->left_out += found;
    return found;
}

static bool add_place(void *context, struct difference difference, struct error *err)
{
    (void)err;
    PUSH(*(struct places *)context, difference.place);
    return true;
}

static bool add_matched_place(void *context, struct difference difference, struct error *err)
{
    return difference.old_place == NO_PLACE || add_place(context, difference, err);
}

static bool repeat_arrived(void *context, struct difference difference, struct error *err)
{
    struct repetition *repetition = context;
    struct outcome *outcome = &repetition->comparison->outcome;
    struct span print, key;
    if (difference.old_place == NO_PLACE || leaves_out(repetition, &repetition->overtaken, difference.place))
        return true;
    if (!state_fetch(&repetition->reported, difference.old_place, &print, &key, err))
        return false;
    if (print.at[0] == KIND_NEW)
        difference.old_place = NO_PLACE;
    ++*(print.at[0] == KIND_NEW ? &outcome->counts.added : &outcome->counts.changed);
    return differences_add(&outcome->arrived, &difference, 1, err);
}

static bool repeat_left(void *context, struct difference difference, struct error *err)
{
    struct repetition *repetition = context;
    struct outcome *outcome = &repetition->comparison->outcome;
    if (leaves_out(repetition, &repetition->returned, difference.place))
        return true;
    outcome->counts.deleted++;
    return differences_add(&outcome->left, &difference, 1, err);
}

/* Joins two sides, and visits what differs. `left` may be NULL. */
static bool visit_join(const struct comparison *c, struct side *old, struct side *new, difference_fn *arrived,
                       difference_fn *left, void *context, struct error *err)
{
    struct outcome outcome = { .spool.memory_bytes = c->outcome.spool.memory_bytes };
    bool ok = join_sides(old, new, &c->options->sheet, &outcome, err) &&
              differences_each(&outcome.arrived, arrived, context, err) &&
              (!left || differences_each(&outcome.left, left, context, err));
    outcome_free(&outcome);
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
    struct buffer terms = { 0 };
    reported->entries = (struct entries){ .bins.spool = &c->spool, .seed = c->new.entries.seed };
    bool ok = state_read(reported, c->reported_path, c->reported_fd, &terms, NULL, err);
    buffer_free(&terms);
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

bool retry_is_due(const struct comparison *c)
{
    return find_run(c) < c->history.runs.count;
}

static bool is_overtaken(const struct comparison *c)
{
    const struct past_run *runs = c->history.runs.items;
    for (size_t first = find_run(c), i = first + 1; i < c->history.runs.count; i++)
        if (memcmp(&runs[i].id, &runs[first].id, sizeof runs->id) != 0)
            return true;
    return false;
}

bool retry_repeat(struct comparison *c, struct error *err)
{
    struct repetition repetition = { .comparison = c };
    struct side *reported = &repetition.reported;
    bool ok = read_reported(c, reported, err);
    /* A row that a later delivery has reported may be loaded by now, and must not go back to an older value.
     */
    if (ok && is_overtaken(c))
        ok = visit_join(c, &c->old, &c->new, add_place, NULL, &repetition.overtaken, err) &&
             visit_join(c, &c->old, reported, add_matched_place, NULL, &repetition.returned, err);
    outcome_start(&c->outcome, reported, &c->new);
    ok = ok && visit_join(c, reported, &c->new, repeat_arrived, repeat_left, &repetition, err);
    c->outcome.counts.unchanged = c->new.entries.count - c->outcome.counts.added - c->outcome.counts.changed;
    if (ok)
        row_options_tell(
            c->options,
            xformat("%s: these are the changes of an earlier run with this SUMSIGHT_ID", c->path));
    if (ok && repetition.left_out)
        row_options_warn(
            c->options,
            xformat("%s: left out %s change%s that a later delivery has replaced; load a changed row "
                    "even if its key is not there yet",
                    c->new.sheet.name, label_count(repetition.left_out).text,
                    label_plural(repetition.left_out)));
    side_free(&c->old);
    c->old = *reported;
    free(repetition.overtaken.items);
    free(repetition.returned.items);
    return ok;
}
