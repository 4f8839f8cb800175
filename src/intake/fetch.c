/* Fetching one file so that its copy can be trusted, and validating it. */
#include "copy.h"

#include <string.h>

/* File systems give one time to all the changes within up to so long. */
#define TIME_STEP_SECONDS 2

static enum status judge_copy(struct intake *intake, const struct item *item, const struct copy *copy)
{
    return survey_judge(intake->survey, item->node, copy->name.text, copy->content.digests,
                        copy->content.digest_count);
}

/* Only a strong digest can show that the bytes of two runs belong together. */
static enum copy_end copy_listed(struct intake *intake, struct item *item, struct copy *copy)
{
    const struct kept_copy *kept = item->kept;
    if (item->precision)
        times_ask_exact(intake, item);
    enum copy_start start = item->has_strong_digest ? FROM_PART : FROM_NOTHING;
    bool has_kept =
        kept && (kept->is_fresh || (kept->is_usable && item->has_strong_digest && !intake->options->refetch));
    if ((kept && item->is_gone) ||
        (has_kept && (kept->row.is_whole || staging_look(&intake->to, copy->name.text))))
        start = FROM_KEPT;
    enum copy_end end = copy_make(intake, item, copy, start);
    bool matches = !end && judge_copy(intake, item, copy) == STATUS_MATCH;
    if (copy->has_older_bytes && !matches && end <= COPY_CHANGED && !item->is_gone &&
        !(end = copy_make(intake, item, copy, FROM_NOTHING)))
        judge_copy(intake, item, copy);
    return end;
}

static enum copy_end note_change(struct copy *copy)
{
    error_set(&copy->error, 0, STILL_CHANGING);
    return COPY_CHANGED;
}

static enum copy_end check_unchanged(struct intake *intake, struct item *item, struct copy *copy)
{
    if (!times_check_again(intake, item, &copy->error))
        return COPY_INTERRUPTED;
    return item->is_changing ? note_change(copy) : COPY_WHOLE;
}

static bool is_what_was_taken(const struct item *item, const struct copy *copy)
{
    return item->taken_sha256 && !strcmp(item->taken_sha256, copy->sha256);
}

/* Where the time is not given, or has not moved though the content has, only two equal reads show a file at
 * rest. */
static enum copy_end copy_twice(struct intake *intake, struct item *item, struct copy *copy)
{
    bool has_first = item->kept && item->kept->is_fresh && item->kept->row.is_whole;
    enum copy_end end = copy_make(intake, item, copy, has_first ? FROM_KEPT : FROM_NOTHING);
    if (end || is_what_was_taken(item, copy))
        return end;
    double seconds = (double)MIN(times_settle_seconds(intake), LONGEST_SETTLING_IN_A_RUN);
    clock_sleep(has_first ? intake->looked_at + seconds - clock_seconds() : seconds);
    const char *first = copy->sha256;
    if ((end = check_unchanged(intake, item, copy)) || !seconds || item->is_gone)
        return end;
    end = copy_make(intake, item, copy, FROM_NOTHING);
    return !end && strcmp(first, copy->sha256) != 0 ? note_change(copy) : end;
}

/* A copy counts if the file has kept its size and time from before the copy began until after its wait. One
 * that is gone by then may have been removed by a server that sends each file once. */
static enum copy_end copy_once_settled(struct intake *intake, struct item *item, struct copy *copy)
{
    const struct kept_copy *kept = item->kept;
    int64_t settle = times_settle_seconds(intake);
    if (kept && item->is_gone)
        return copy_make(intake, item, copy, FROM_KEPT);
    bool has_kept = kept && kept->is_usable && kept->row.rested >= MIN(settle, TIME_STEP_SECONDS) &&
                    (kept->is_fresh || !intake->options->refetch) && !item->time_is_doubtful;
    enum copy_end end = COPY_WHOLE;
    times_wait_until_stable(intake, item, MIN(settle, LONGEST_SETTLING_IN_A_RUN));
    if (item->may_be_uploading && !(has_kept && kept->row.is_whole))
        end = check_unchanged(intake, item, copy);
    if (!end)
        end = item->is_gone ? note_change(copy)
                            : copy_make(intake, item, copy, has_kept ? FROM_KEPT : FROM_NOTHING);
    if (!end && !is_what_was_taken(item, copy))
        end = check_unchanged(intake, item, copy);
    bool left_too_early = item->is_gone && has_kept && kept->row.rested < settle;
    return !end && left_too_early ? note_change(copy) : end;
}

static enum copy_end copy_unlisted(struct intake *intake, struct item *item, struct copy *copy)
{
    bool time_tells_nothing = !item->is_gone && (!item->time || times_unchanged_since_taken(item));
    enum copy_end end =
        time_tells_nothing ? copy_twice(intake, item, copy) : copy_once_settled(intake, item, copy);
    if (!end)
        judge_copy(intake, item, copy);
    return end;
}

/* A vendor may publish the checksum before the upload is complete. */
static bool is_still_growing(struct intake *intake, struct item *item)
{
    times_wait_until_stable(intake, item, MIN(times_settle_seconds(intake), 1));
    return times_check_again(intake, item, &(struct error){ 0 }) && item->is_changing;
}

static void reject(struct intake *intake, struct item *item, const struct copy *copy)
{
    struct error err;
    char *kept = NULL;
    outcome_set(intake, item, OUTCOME_REJECTED, "%s",
                intake->verdict.reason ? intake->verdict.reason : "it differs");
    item->result.cause = intake->verdict.cause ? cause_name(intake->verdict.cause) : NULL;
    staging_sync_file(&intake->to, copy->name.text, item->mode);
    if (staging_quarantine(&intake->to, copy->name.text, intake->options->feed, "", &item->result, &kept,
                           &err))
        item->result.file = arena_text(&intake->arena, kept);
    else
        outcome_set(intake, item, OUTCOME_REJECTED, "%s; it was not kept: %s", item->result.reason, err.text);
    free(kept);
}

/* Also what was computed for a digest whose algorithm the list does not name. */
static struct content_id all_digests(struct intake *intake, struct item *item, const struct copy *copy)
{
    struct cached_digests cached = { 0 };
    struct content_id content = copy->content;
    if (results_digests(survey_run(intake->survey), item->node, &cached)) {
        size_t bytes = cached.digests.count * sizeof *cached.digests.items;
        content.digests = memcpy(arena_alloc(&intake->digest_arena, bytes), cached.digests.items, bytes);
        content.digest_count = cached.digests.count;
    }
    free(cached.digests.items);
    return content;
}

static bool accept_copy(struct intake *intake, struct item *item, const struct copy *copy,
                        struct content_id *content)
{
    survey_verdict(intake->survey, item->node, &intake->verdict);
    *content = all_digests(intake, item, copy);
    item->result.sha256 = arena_text(&intake->arena, copy->sha256);
    enum status status = intake->verdict.status;
    if (item->non_data_event && (status == STATUS_MATCH || status == STATUS_QUIET))
        return false;
    if (status == STATUS_MATCH || (status == STATUS_UNLISTED && plan_allows_unlisted(intake, item)))
        return true;
    if (status != STATUS_MISMATCH)
        outcome_set(intake, item, OUTCOME_ERROR, "%s",
                    intake->verdict.reason ? intake->verdict.reason : "it cannot be judged");
    else if (item->is_gone)
        outcome_set(intake, item, OUTCOME_MISSING,
                    "it has left the source, and the copy that was kept of it does not match");
    else if (is_still_growing(intake, item))
        outcome_set(intake, item, OUTCOME_WAITING, STILL_CHANGING);
    else
        reject(intake, item, copy);
    return false;
}

bool fetch_item(struct intake *intake, struct item *item, struct content_id *content)
{
    struct copy copy = { .name = item_part(item) };
    bool is_purged = item->is_gone;
    item->to_fetch = false;
    arena_reset(&intake->digest_arena);
    if (!item->non_data_event)
        count_as_data(intake, item);
    bool is_unlisted = !*item->listed && plan_allows_unlisted(intake, item);
    enum copy_end end = is_unlisted ? copy_unlisted(intake, item, &copy) : copy_listed(intake, item, &copy);
    if (!end)
        losses_compare_with_outdated(intake, item, copy.name.text);
    if (!end && accept_copy(intake, item, &copy, content)) {
        if (is_purged)
            item->loss = NULL; /* its kept copy has saved it */
        return true;
    }
    item->is_changing |= end == COPY_CHANGED;
    if (end)
        outcome_set(intake, item, end == COPY_CHANGED ? OUTCOME_WAITING : OUTCOME_ERROR, "%s",
                    copy.error.text);
    if (end == COPY_INTERRUPTED && item->has_strong_digest && copy.length)
        SET_ADD(&intake->keep, copy.name.text);
    else
        item_drop_part(intake, item);
    return false;
}
