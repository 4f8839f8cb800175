/* One run, from opening the ledger to the last notice. */
#include "job.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#define SYNCING_THREADS 8
#define LEDGER_PATIENCE_SECONDS 20

static bool is_outside_source(struct job *job, const char *path, const char *what, struct error *err)
{
    const char *source = remote_local_path(&job->remote);
    char *real = source ? resolved_path(path) : NULL;
    bool inside = real && path_below(source, real);
    free(real);
    return !inside || FAIL(err, 0, "%s %s is inside the source, which is only ever read", what, path);
}

/* No ledger is made for a folder that has one already. */
static bool open_ledger(struct job *job, const struct marker *marker, struct error *err)
{
    const struct intake_options *options = job->options;
    bool creates = !options->dry_run && !*marker->ledger_id.text;
    char *path = options->ledger ? xstrdup(options->ledger) : ledger_default_path();
    bool sound = !path || !creates || path_exists(path) || is_outside_source(job, path, "the ledger", err);
    if (sound)
        job->ledger =
            ledger_open_patiently(path,
                                  creates            ? LEDGER_CREATE
                                  : options->dry_run ? LEDGER_READ
                                                     : LEDGER_EXISTING,
                                  MIN(options->access.timeout_seconds, LEDGER_PATIENCE_SECONDS), err);
    sound = sound && (job->ledger || (path && !creates && err->errnum == ENOENT)) &&
            marker_admits(marker, job->ledger, job->ledger ? ledger_path(job->ledger) : path, err) &&
            (job->ledger || (job->ledger = ledger_open(path, LEDGER_IN_MEMORY, err)));
    free(path);
    return sound;
}

static bool open_feed(struct job *job, const char *source, const char *to, struct error *err)
{
    const struct intake_options *options = job->options;
    if (options->dry_run && !ledger_find_feed(job->ledger, options->feed, &job->feed))
        job->feed = (struct feed){ -1, IDENTITY_CONTENT, time(NULL) }; /* an id that no row has */
    if (!options->dry_run && !(ledger_open_feed(job->ledger, options->feed, &job->feed, err) &&
                               ledger_lock_feed(job->ledger, &job->feed, options->feed, err) &&
                               ledger_open_feed(job->ledger, options->feed, &job->feed, err)))
        return false;
    job->feed.identity = options->identity ? options->identity : job->feed.identity;
    ledger_methods(job->ledger, job->feed.id, &job->identifying);
    if (options->dry_run)
        return ledger_is_sound(job->ledger, err);
    char *detail = xformat("%s to %s", options->source, options->to);
    ledger_begin(job->ledger, true);
    ledger_save_feed(job->ledger, &job->feed);
    ledger_save_route(job->ledger, job->feed.id, source, to);
    job->run = ledger_start_run(job->ledger, job->feed.id, detail);
    free(detail);
    return ledger_commit(job->ledger, err);
}

static bool open_destination(struct job *job, const struct marker *marker, const char *to, struct error *err)
{
    const struct intake_options *options = job->options;
    const char *local = remote_local_path(&job->remote);
    bool is_folder = !job->remote.address.scheme;
    char *source = is_folder ? xstrdup(local ? local : options->source) : address_canonical(options->source);
    char *ledger_and_feed = xformat("%s %s", ledger_id(job->ledger), options->feed);
    struct token owner = token_of(span_of(ledger_and_feed));
    bool sound = check_ledger_is_current(job, to, owner, err) && check_other_feeds(job, source, to, err) &&
                 open_feed(job, source, to, err) &&
                 destination_open(&job->to, to, owner, !options->dry_run, err) &&
                 (options->dry_run || marker_write(marker, job->ledger, err));
    free(ledger_and_feed);
    free(source);
    return sound;
}

static bool open_job(struct job *job, struct error *err)
{
    const struct intake_options *options = job->options;
    if (!feed_name_check(options->feed, err) ||
        !remote_open(&job->remote, options->source, &options->access, err) ||
        !is_outside_source(job, options->to, "the folder", err))
        return false;
    char *to = resolved_path(options->to);
    if (!to)
        return FAIL(err, errno, "cannot use the folder %s", options->to);
    struct marker marker;
    bool sound = marker_read(to, &marker, err) && open_ledger(job, &marker, err) &&
                 open_destination(job, &marker, to, err);
    marker_free(&marker);
    free(to);
    return sound;
}

static bool check_freshness(const struct job *job, struct error *err)
{
    int64_t limit = job->options->stale_after_seconds;
    return !limit || job->summary->files[OUTCOME_NEW] || time(NULL) - job->feed.fed_at < limit ||
           FAIL(err, 0, "the feed has had nothing new since %s, longer than --stale-after",
                label_time(job->feed.fed_at).text);
}

static bool work(struct job *job, struct error *err)
{
    job->hashing = hashing_new();
    job->syncers = crew_new(SYNCING_THREADS);
    if (!recover_unfinished(job, err) || !remote_find_password(&job->remote, err))
        return false;
    const struct nodes *nodes = catalogue(job, err);
    if (!nodes || !plan_items(job, nodes, err) || !take_items(job, err))
        return false;
    job->feed.listed_at = job->listed_at;
    return (job->options->dry_run || (review_kept_copies(job, err) && review_unfinished(job, err))) &&
           check_freshness(job, err);
}

static bool log_end(struct job *job, struct error *err)
{
    if (!job->run || !ledger_is_sound(job->ledger, err))
        return true; /* that failure has been reported */
    struct buffer counts = { 0 };
    intake_summary_text(job->summary, &counts);
    ledger_begin(job->ledger, true);
    ledger_save_feed(job->ledger, &job->feed);
    ledger_log(job->ledger, job->feed.id,
               &(struct log_entry){ .run = job->run, .event = "end", .detail = counts.data });
    buffer_free(&counts);
    return ledger_commit(job->ledger, err);
}

static void close_job(struct job *job)
{
    survey_close(job->survey);
    crew_free(job->syncers);
    hashing_free(job->hashing);
    destination_close(&job->to);
    ledger_close(job->ledger);
    struct map *maps[] = { &job->unlisted_folders, &job->places,     &job->ready, &job->recovered, &job->keep,
                           &job->batch_contents,   &job->batch_names };
    for (size_t i = 0; i < COUNT(maps); i++)
        map_free(maps[i]);
    arena_free(&job->arena);
    arena_free(&job->batch_arena);
    arena_free(&job->digest_arena);
    verdict_free(&job->verdict);
    free(job->identifying.items);
    free(job->methods.items);
    free(job->items.items);
    free(job->copies.items);
    free(job->unlogged.items);
}

void intake_run(const struct intake_options *options, struct intake_summary *summary)
{
    struct job job = { .options = options, .summary = summary, .to = DESTINATION_CLOSED };
    struct error err;
    *summary = (struct intake_summary){ 0 };
    if (!open_job(&job, &err) || !work(&job, &err))
        fail_run(&job, err.text, true);
    remote_close(&job.remote);
    if (!log_end(&job, &err))
        fail_run(&job, err.text, true);
    if (!send_notices(&job, &err))
        fail_run(&job, err.text, false);
    close_job(&job);
}
