/* Fetching one file so that its copy can be trusted, and validating it. */
#include "copy.h"

#include <string.h>

/* File systems give one time to all the changes within up to so long. */
#define TIME_STEP_SECONDS 2

/* Only a strong digest can show that the bytes of two runs belong together. */
static enum copy_start start_of_listed(const struct intake *intake, const struct item *item)
{
    const struct kept_copy *kept = item->kept;
    bool has_kept =
        kept && (kept->is_fresh || (kept->is_usable && item->has_strong_digest && !intake->options->refetch));
    if ((kept && item->is_gone) ||
        (has_kept && (kept->row.is_whole || staging_stat(&intake->to, item_partial_name(item).text))))
        return FROM_KEPT;
    return item->has_strong_digest ? FROM_PARTIAL : FROM_NOTHING;
}

static bool can_use_kept_unlisted(const struct intake *intake, const struct item *item)
{
    const struct kept_copy *kept = item->kept;
    return kept && kept->is_usable &&
           kept->row.rested >= MIN(times_settle_seconds(intake), TIME_STEP_SECONDS) &&
           (kept->is_fresh || !intake->options->refetch) && !item->time_is_doubtful;
}

static bool is_unlisted(const struct intake *intake, const struct item *item)
{
    return !*item->listed && plan_allows_unlisted(intake, item);
}

static bool time_tells_nothing(const struct item *item)
{
    return !item->is_gone && (!item->time || times_unchanged_since_taken(item));
}

/* An unlisted file that looks as it was taken needs no wait, and mostly proves known. But a handler's rounds
 * must know each file's content in advance. */
static bool may_read_again_early(const struct intake *intake, const struct item *item)
{
    return !intake->options->handler && times_unchanged_since_taken(item) && !item->kept && !item->is_gone &&
           !item->parts;
}

/* An unlisted file must be opened only once it has had its time to settle, and is asked about again
 * afterwards. And an exact time must be known already, since to ask for it would break off the transfer that
 * is under way. */
bool download_may_start_early(const struct intake *intake, const struct item *item)
{
    if (is_unlisted(intake, item) && intake->source.store->is_server)
        return may_read_again_early(intake, item);
    if (is_unlisted(intake, item))
        return copies_are_local(intake) && !item->may_be_uploading && !item->is_gone &&
               !time_tells_nothing(item) &&
               times_seconds_stable(intake, item) >= (double)times_settle_seconds(intake);
    return *item->listed && (!item->precision || item->asked_exact_time);
}

void download_start_early(struct intake *intake, struct item *item)
{
    if (is_unlisted(intake, item))
        copy_start(intake, item, can_use_kept_unlisted(intake, item) ? FROM_KEPT : FROM_NOTHING);
    else
        copy_start(intake, item, start_of_listed(intake, item));
}

bool download_is_at_hand(struct intake *intake, const struct item *item)
{
    const struct copy *copy = item->copy;
    bool may_be_read_twice = is_unlisted(intake, item) && time_tells_nothing(item);
    return copy && copy->is_under_way && !item->outdated && !may_be_read_twice &&
           fetch_has_passed(intake->source.run, item->node) && copy->tee.is_whole && !copy->tee.has_failed;
}

static enum copy_end copy_listed(struct intake *intake, struct item *item)
{
    if (item->precision)
        times_ask_exact(intake, item);
    if (!item->copy)
        copy_start(intake, item, start_of_listed(intake, item));
    enum copy_end end = copy_finish(intake, item);
    enum status status = intake->verdict.status;
    bool matches =
        !end && (status == STATUS_MATCH || (item->non_data_event && status == STATUS_QUIET) ||
                 (status == STATUS_PENDING && fetch_awaits_count_rule(intake->source.run, item->node)));
    if (item->copy->has_older_bytes && !matches && end <= COPY_CHANGED && !item->is_gone)
        end = copy_make(intake, item, FROM_NOTHING);
    return end;
}

static enum copy_end fail_as_changing(struct item *item)
{
    error_set(&item->copy->error, 0, STILL_CHANGING);
    return COPY_CHANGED;
}

/* Before a question, which would break off those that are under way. */
static void wait_for_transfers(struct intake *intake)
{
    if (intake->source.store->is_serial)
        source_wait(&intake->source, &(struct error){ 0 });
}

static enum copy_end check_unchanged(struct intake *intake, struct item *item)
{
    if (!times_check_again(intake, item, &item->copy->error))
        return COPY_INTERRUPTED;
    return item->is_changing ? fail_as_changing(item) : COPY_WHOLE;
}

static bool is_what_was_taken(const struct item *item)
{
    return item->taken_sha256 && !strcmp(item->taken_sha256, item->copy->sha256);
}

/* Where the time is not given, or has not moved though the content has, only two equal reads show a file at
 * rest. */
static enum copy_end copy_twice(struct intake *intake, struct item *item)
{
    bool has_first = item->kept && item->kept->is_fresh && item->kept->row.is_whole;
    if (!item->copy->is_under_way)
        copy_start(intake, item, has_first ? FROM_KEPT : FROM_NOTHING);
    enum copy_end end = copy_finish(intake, item);
    if (end || is_what_was_taken(item))
        return end;
    wait_for_transfers(intake);
    double seconds = (double)MIN(times_settle_seconds(intake), MAX_SETTLE_SECONDS_PER_RUN);
    clock_sleep(has_first ? intake->searched_at + seconds - clock_seconds() : seconds);
    const char *first = item->copy->sha256;
    if ((end = check_unchanged(intake, item)) || !seconds || item->is_gone)
        return end;
    end = copy_make(intake, item, FROM_NOTHING);
    return !end && strcmp(first, item->copy->sha256) != 0 ? fail_as_changing(item) : end;
}

/* A copy counts if the file has kept its size and time from before the copy began until after its wait. One
 * that is gone by then may have been removed by a server that sends each file once. */
static enum copy_end copy_once_settled(struct intake *intake, struct item *item)
{
    const struct kept_copy *kept = item->kept;
    int64_t settle = times_settle_seconds(intake);
    if (kept && item->is_gone)
        return copy_make(intake, item, FROM_KEPT);
    bool has_kept = can_use_kept_unlisted(intake, item);
    enum copy_end end = COPY_WHOLE;
    times_wait_until_stable(intake, item, MIN(settle, MAX_SETTLE_SECONDS_PER_RUN));
    if (item->may_be_uploading && !(has_kept && kept->row.is_whole))
        end = check_unchanged(intake, item);
    if (item->copy->is_under_way)
        end = copy_finish(intake, item);
    else if (!end)
        end = item->is_gone ? fail_as_changing(item)
                            : copy_make(intake, item, has_kept ? FROM_KEPT : FROM_NOTHING);
    if (!end && !is_what_was_taken(item))
        end = check_unchanged(intake, item);
    bool left_too_early = item->is_gone && has_kept && kept->row.rested < settle;
    return !end && left_too_early ? fail_as_changing(item) : end;
}

static enum copy_end copy_unlisted(struct intake *intake, struct item *item)
{
    if (!item->copy) { /* for the error, should it end before a copy is started */
        item->copy = xmalloc(sizeof *item->copy);
        *item->copy = (struct copy){ .tee.fd = -1 };
    }
    return time_tells_nothing(item) ? copy_twice(intake, item) : copy_once_settled(intake, item);
}

/* A vendor may publish the checksum before the upload is complete. */
static bool is_still_growing(struct intake *intake, struct item *item)
{
    wait_for_transfers(intake);
    times_wait_until_stable(intake, item, MIN(times_settle_seconds(intake), 1));
    return times_check_again(intake, item, &(struct error){ 0 }) && item->is_changing;
}

static void reject(struct intake *intake, struct item *item)
{
    struct error err;
    char *kept = NULL;
    outcome_set(intake, item, OUTCOME_REJECTED, "%s",
                intake->verdict.reason ? intake->verdict.reason : "it differs");
    item->result.cause = intake->verdict.cause ? cause_name(intake->verdict.cause) : NULL;
    struct staged_file file = item_staged_file(item);
    staging_sync_files(&intake->to, &file, 1);
    if (staging_quarantine(&intake->to, file.name.text, intake->options->feed, "", &item->result, &kept,
                           &err))
        item->result.file = arena_text(&intake->arena, kept);
    else
        outcome_set(intake, item, OUTCOME_REJECTED, "%s; it was not kept: %s", item->result.reason, err.text);
    free(kept);
}

static bool accept_copy(struct intake *intake, struct item *item)
{
    item->result.sha256 = item->copy->sha256;
    count_rules_apply(intake, item);
    enum status status = intake->verdict.status;
    if (item->non_data_event && (status == STATUS_MATCH || status == STATUS_QUIET))
        return false;
    if (status == STATUS_MATCH || (status == STATUS_UNLISTED && plan_allows_unlisted(intake, item)))
        return true;
    if (status != STATUS_MISMATCH && !results_state(intake->source.run, item->node).has_deep_error)
        outcome_set(intake, item, OUTCOME_ERROR, "%s",
                    intake->verdict.reason ? intake->verdict.reason : "it cannot be judged");
    else if (item->is_gone)
        outcome_set(intake, item, OUTCOME_MISSING,
                    "it has left the source, and the copy that was kept of it does not match");
    else if (is_still_growing(intake, item))
        outcome_set(intake, item, OUTCOME_WAITING, STILL_CHANGING);
    else
        reject(intake, item);
    return false;
}

static void set_unfetched(struct intake *intake, struct item *item, enum copy_end end)
{
    item->is_changing |= end == COPY_CHANGED;
    if (end == COPY_NOT_TRIED)
        item->to_fetch = true;
    else if (end)
        outcome_set(intake, item, end == COPY_CHANGED ? OUTCOME_WAITING : OUTCOME_ERROR, "%s",
                    item->copy->error.text);
    bool may_resume = (end == COPY_INTERRUPTED || end == COPY_NOT_TRIED) && item->has_strong_digest &&
                      !item->token && (item->copy->tee.length || intake->source.is_lost);
    struct staged_name part = item_partial_name(item);
    if (may_resume)
        SET_ADD(&intake->keep, part.text);
    else
        item_drop_partial(intake, item);
}

bool download_fetch(struct intake *intake, struct item *item)
{
    if (item->copy && item->copy->is_fetched)
        return !item->copy->end;
    bool is_purged = item->is_gone;
    if (!item->non_data_event)
        search_count_as_data(intake, item);
    enum copy_end end = is_unlisted(intake, item) ? copy_unlisted(intake, item) : copy_listed(intake, item);
    item->copy->is_fetched = true;
    item->copy->was_purged = is_purged;
    item->copy->end = end;
    return !end;
}

bool download_accept(struct intake *intake, struct item *item, struct content_id *content)
{
    enum copy_end end = item->copy->end;
    item->to_fetch = false;
    if (!end && fetch_awaits_count_rule(intake->source.run, item->node)) {
        error_set(&item->copy->error, 0,
                  "the source failed before other files could show how its records are counted");
        end = COPY_INTERRUPTED;
    }
    /* The source may have removed what it sent. */
    if (end == COPY_INTERRUPTED && item->copy->sha256 && item->node->claims)
        kept_adopt_download(intake, item);
    if (!end) {
        copy_load_results(intake, item);
        losses_compare_with_outdated(intake, item, item_partial_name(item).text);
    }
    bool accepted = !end && accept_copy(intake, item);
    if (!accepted)
        set_unfetched(intake, item, end);
    else if (item->copy->was_purged)
        item->loss = NULL; /* its kept copy has saved it */
    *content = (struct content_id){ item->result.size, intake->digests.items, intake->digests.count };
    item_drop_copy(intake, item);
    return accepted;
}
