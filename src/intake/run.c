/* One run, from opening the ledger to the last notification. */
#include "state.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#define LEDGER_TIMEOUT_SECONDS 20

static bool is_outside_source(struct intake *intake, const char *path, const char *what, struct error *err)
{
    const char *source = source_local_path(&intake->source);
    char *real = source ? destination_resolve(path) : NULL;
    bool inside = real && path_below(source, real);
    free(real);
    return !inside || FAIL(err, 0, "%s %s is inside the source, which is only ever read", what, path);
}

/* No ledger is made for a folder that has one already. */
static bool open_ledger(struct intake *intake, const struct marker *marker, struct error *err)
{
    const struct intake_options *options = intake->options;
    bool creates = !options->dry_run && !*marker->ledger_id.text;
    char *path = options->ledger ? xstrdup(options->ledger) : ledger_default_path();
    bool ok = !path || !creates || path_exists(path) || is_outside_source(intake, path, "the ledger", err);
    if (ok)
        intake->ledger =
            ledger_open_with_timeout(path,
                                     creates            ? LEDGER_CREATE
                                     : options->dry_run ? LEDGER_READ
                                                        : LEDGER_EXISTING,
                                     MIN(options->run.timeout_seconds, LEDGER_TIMEOUT_SECONDS), err);
    ok = ok && (intake->ledger || (path && !creates && err->errnum == ENOENT)) &&
         marker_admits(marker, intake->ledger, intake->ledger ? ledger_path(intake->ledger) : path, err) &&
         (intake->ledger || (intake->ledger = ledger_open(path, LEDGER_IN_MEMORY, err)));
    free(path);
    return ok;
}

static bool open_feed(struct intake *intake, const char *source, const char *to, struct error *err)
{
    const struct intake_options *options = intake->options;
    if (options->dry_run && !ledger_find_feed(intake->ledger, options->feed, &intake->feed))
        intake->feed = (struct feed){ -1, IDENTITY_CONTENT, time(NULL) }; /* an id that no row has */
    if (!options->dry_run && !(ledger_open_feed(intake->ledger, options->feed, &intake->feed, err) &&
                               ledger_lock_feed(intake->ledger, &intake->feed, options->feed, err) &&
                               ledger_open_feed(intake->ledger, options->feed, &intake->feed, err)))
        return false;
    intake->feed.identity = options->identity ? options->identity : intake->feed.identity;
    ledger_methods(intake->ledger, intake->feed.id, &intake->identifying);
    if (options->dry_run)
        return ledger_is_ok(intake->ledger, err);
    char *detail = xformat("%s to %s", options->source, options->to);
    ledger_begin(intake->ledger, true);
    ledger_save_feed(intake->ledger, &intake->feed);
    ledger_save_route(intake->ledger, intake->feed.id, source, to);
    intake->run_number = ledger_start_run(intake->ledger, intake->feed.id, detail);
    free(detail);
    return ledger_commit(intake->ledger, err);
}

static bool open_destination(struct intake *intake, const struct marker *marker, const char *to,
                             struct error *err)
{
    const struct intake_options *options = intake->options;
    const char *local = source_local_path(&intake->source);
    bool is_folder = !store_is_url(options->source);
    char *source =
        is_folder ? xstrdup(local ? local : options->source) : store_canonical_place(options->source);
    char *ledger_and_feed = xformat("%s %s", ledger_id(intake->ledger), options->feed);
    struct token owner = token_of(span_of(ledger_and_feed));
    bool ok = repeats_check_ledger(intake, to, owner, err) &&
              repeats_check_other_feeds(intake, source, to, err) && open_feed(intake, source, to, err) &&
              staging_open(&intake->to, to, owner, !options->dry_run, &intake->staging_id, err) &&
              (options->dry_run || marker_write(marker, intake->ledger, err));
    free(ledger_and_feed);
    free(source);
    return ok;
}

static bool open_intake(struct intake *intake, struct error *err)
{
    const struct intake_options *options = intake->options;
    struct run_options run = options->run;
    run.tree.skip_folder_links = true;
    run.tree.skipped_folder_prefix = OWN_PREFIX;
    intake->hooks = search_hooks(intake);
    if (!feed_name_check(options->feed, err) ||
        !source_open(&intake->source, options->source, &run, &intake->hooks, err) ||
        !is_outside_source(intake, options->to, "the folder", err))
        return false;
    char *to = destination_resolve(options->to);
    if (!to)
        return FAIL(err, errno, "cannot use the folder %s", options->to);
    struct marker marker;
    bool ok = marker_read(to, &marker, err) && open_ledger(intake, &marker, err) &&
              open_destination(intake, &marker, to, err);
    marker_free(&marker);
    free(to);
    return ok;
}

static bool check_freshness(const struct intake *intake, struct error *err)
{
    int64_t limit = intake->options->stale_after_seconds;
    return !limit || intake->summary->files[OUTCOME_NEW] || time(NULL) - intake->feed.fed_at < limit ||
           FAIL(err, 0, "the feed has had nothing new since %s, longer than --stale-after",
                label_time(intake->feed.fed_at).text);
}

static bool work(struct intake *intake, struct error *err)
{
    if (!recover_unfinished(intake, err) || !listing_read_source(intake, err))
        return false;
    methods_add(&intake->recognising, method_of(ALG_SHA256));
    fetch_always_compute(intake->source.run, &intake->recognising);
    if (!plan_items(intake, err))
        return false;
    fetch_always_compute(intake->source.run, &intake->identifying);
    if (!take_items(intake, err) || !gaps_report(intake, err)) {
        /* A source that has failed may have removed what it sent, and a copy with no digest counts only if it
         * is synced. */
        if (!intake->options->dry_run && ledger_is_ok(intake->ledger, &(struct error){ 0 }))
            kept_review(intake, &(struct error){ 0 });
        return false;
    }
    intake->feed.listed_at = intake->listed_at;
    return (intake->options->dry_run ||
            (kept_review(intake, err) && recover_review_unfinished(intake, err))) &&
           check_freshness(intake, err);
}

static bool log_end(struct intake *intake, struct error *err)
{
    if (!intake->run_number || !ledger_is_ok(intake->ledger, err))
        return true; /* that failure has been reported */
    struct buffer counts = { 0 };
    intake_summary_text(intake->summary, &counts);
    ledger_begin(intake->ledger, true);
    ledger_save_feed(intake->ledger, &intake->feed);
    ledger_log(intake->ledger, intake->feed.id,
               &(struct log_entry){ .run = intake->run_number, .event = "end", .detail = counts.data });
    buffer_free(&counts);
    return ledger_commit(intake->ledger, err);
}

static void close_intake(struct intake *intake)
{
    destination_close(&intake->to);
    ledger_close(intake->ledger);
    struct map *maps[] = { &intake->unreadable_folders, &intake->item_indexes, &intake->ready,
                           &intake->recovered,          &intake->taken_wholes, &intake->keep,
                           &intake->batch_contents,     &intake->batch_names,  &intake->count_rules };
    for (size_t i = 0; i < COUNT(maps); i++)
        map_free(maps[i]);
    arena_free(&intake->arena);
    arena_free(&intake->batch_arena);

    verdict_free(&intake->verdict);
    free(intake->identifying.items);
    free(intake->recognising.items);
    free(intake->digests.items);
    free(intake->items.items);
    free(intake->copies.items);
    free(intake->past_names.items);
    free(intake->unlogged.items);
}

void intake_run(const struct intake_options *options, struct intake_summary *summary)
{
    struct intake intake = { .options = options, .summary = summary, .to = DESTINATION_CLOSED };
    struct error err;
    *summary = (struct intake_summary){ 0 };
    if (!open_intake(&intake, &err) || !work(&intake, &err))
        outcome_fail_run(&intake, err.text, true);
    if (source_close(&intake.source))
        EACH (i, intake.items)
            item_drop_copy(&intake, &intake.items.items[i]);
    if (!log_end(&intake, &err))
        outcome_fail_run(&intake, err.text, true);
    if (!notifications_send(&intake, &err))
        outcome_fail_run(&intake, err.text, false);
    close_intake(&intake);
}
