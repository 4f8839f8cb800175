/* Fetching one file so that its copy can be trusted, and validating it. */
#include "copy.h"

#include <string.h>

/* File systems give one time to all the changes within up to so long. */
#define TIME_STEP_SECONDS 2

static enum status judge_copy(struct job *job, const struct item *item, const struct copy *copy)
{
    return survey_judge(job->survey, item->node, copy->name.text, copy->content.digests,
                        copy->content.digest_count);
}

/* Only a strong digest can show that the bytes of two runs belong together. */
static enum copy_end copy_listed(struct job *job, struct item *item, struct copy *copy)
{
    const struct kept_copy *kept = item->kept;
    if (item->precision)
        ask_exact_time(job, item);
    enum copy_start start = item->identified ? FROM_PART : FROM_NOTHING;
    bool has_kept =
        kept && (kept->is_fresh || (kept->is_usable && item->identified && !job->options->refetch));
    if ((kept && item->is_gone) ||
        (has_kept && (kept->row.is_whole || staging_look(&job->to, copy->name.text))))
        start = FROM_KEPT;
    enum copy_end end = make_copy(job, item, copy, start);
    bool matches = !end && judge_copy(job, item, copy) == STATUS_MATCH;
    if (copy->has_older_bytes && !matches && end <= COPY_CHANGED && !item->is_gone &&
        !(end = make_copy(job, item, copy, FROM_NOTHING)))
        judge_copy(job, item, copy);
    return end;
}

static enum copy_end note_change(struct copy *copy)
{
    error_set(&copy->error, 0, STILL_CHANGING);
    return COPY_CHANGED;
}

static enum copy_end check_unchanged(struct job *job, struct item *item, struct copy *copy)
{
    if (!look_again(job, item, &copy->error))
        return COPY_BROKEN_OFF;
    return item->is_changing ? note_change(copy) : COPY_WHOLE;
}

static bool is_what_was_taken(const struct item *item, const struct copy *copy)
{
    return item->taken_sha256 && !strcmp(item->taken_sha256, copy->sha256);
}

/* Where the time is not given, or has not moved though the content has, only two equal reads show a file at
 * rest. */
static enum copy_end copy_twice(struct job *job, struct item *item, struct copy *copy)
{
    bool has_first = item->kept && item->kept->is_fresh && item->kept->row.is_whole;
    enum copy_end end = make_copy(job, item, copy, has_first ? FROM_KEPT : FROM_NOTHING);
    if (end || is_what_was_taken(item, copy))
        return end;
    double seconds = (double)MIN(settle_seconds(job), LONGEST_SETTLING_IN_A_RUN);
    pause_seconds(has_first ? job->looked_at + seconds - clock_seconds() : seconds);
    const char *first = copy->sha256;
    if ((end = check_unchanged(job, item, copy)) || !seconds || item->is_gone)
        return end;
    end = make_copy(job, item, copy, FROM_NOTHING);
    return !end && strcmp(first, copy->sha256) != 0 ? note_change(copy) : end;
}

/* A copy counts if the file has kept its size and time from before the copy began until after its wait. One
 * that is gone by then may have been removed by a server that sends each file once. */
static enum copy_end copy_once_settled(struct job *job, struct item *item, struct copy *copy)
{
    const struct kept_copy *kept = item->kept;
    int64_t settle = settle_seconds(job);
    if (kept && item->is_gone)
        return make_copy(job, item, copy, FROM_KEPT);
    bool has_kept = kept && kept->is_usable && kept->row.rested >= MIN(settle, TIME_STEP_SECONDS) &&
                    (kept->is_fresh || !job->options->refetch) && !item->time_is_doubtful;
    enum copy_end end = COPY_WHOLE;
    let_settle(job, item, MIN(settle, LONGEST_SETTLING_IN_A_RUN));
    if (item->is_young && !(has_kept && kept->row.is_whole))
        end = check_unchanged(job, item, copy);
    if (!end)
        end = item->is_gone ? note_change(copy)
                            : make_copy(job, item, copy, has_kept ? FROM_KEPT : FROM_NOTHING);
    if (!end && !is_what_was_taken(item, copy))
        end = check_unchanged(job, item, copy);
    bool left_too_early = item->is_gone && has_kept && kept->row.rested < settle;
    return !end && left_too_early ? note_change(copy) : end;
}

static enum copy_end copy_unlisted(struct job *job, struct item *item, struct copy *copy)
{
    bool time_tells_nothing = !item->is_gone && (!item->time || looks_as_taken(item));
    enum copy_end end = time_tells_nothing ? copy_twice(job, item, copy) : copy_once_settled(job, item, copy);
    if (!end)
        judge_copy(job, item, copy);
    return end;
}

/* A vendor may publish the checksum before the upload is complete. */
static bool is_still_growing(struct job *job, struct item *item)
{
    let_settle(job, item, MIN(settle_seconds(job), 1));
    return look_again(job, item, &(struct error){ 0 }) && item->is_changing;
}

static void reject(struct job *job, struct item *item, const struct copy *copy)
{
    struct error err;
    char *kept = NULL;
    conclude(job, item, OUTCOME_REJECTED, "%s", job->verdict.reason ? job->verdict.reason : "it differs");
    item->result.cause = job->verdict.cause ? cause_name(job->verdict.cause) : NULL;
    staging_sync_file(&job->to, copy->name.text, item->mode);
    if (staging_quarantine(&job->to, copy->name.text, job->options->feed, "", &item->result, &kept, &err))
        item->result.file = arena_text(&job->arena, kept);
    else
        conclude(job, item, OUTCOME_REJECTED, "%s; it was not kept: %s", item->result.reason, err.text);
    free(kept);
}

/* Also what was computed for a digest whose algorithm the list does not name. */
static struct identifier all_digests(struct job *job, struct item *item, const struct copy *copy)
{
    struct memory memory = { 0 };
    struct identifier content = copy->content;
    if (node_memory(item->node, &memory)) {
        size_t bytes = memory.digests.count * sizeof *memory.digests.items;
        content.digests = memcpy(arena_alloc(&job->digest_arena, bytes), memory.digests.items, bytes);
        content.digest_count = memory.digests.count;
    }
    free(memory.digests.items);
    return content;
}

static bool accept_copy(struct job *job, struct item *item, const struct copy *copy,
                        struct identifier *content)
{
    survey_verdict(job->survey, item->node, &job->verdict);
    *content = all_digests(job, item, copy);
    item->result.sha256 = arena_text(&job->arena, copy->sha256);
    enum status status = job->verdict.status;
    if (item->aside && (status == STATUS_MATCH || status == STATUS_QUIET))
        return false;
    if (status == STATUS_MATCH || (status == STATUS_UNLISTED && may_take_unlisted(job, item)))
        return true;
    if (status != STATUS_MISMATCH)
        conclude(job, item, OUTCOME_ERROR, "%s",
                 job->verdict.reason ? job->verdict.reason : "it cannot be judged");
    else if (item->is_gone)
        conclude(job, item, OUTCOME_MISSING,
                 "it has left the source, and the copy that was kept of it does not match");
    else if (is_still_growing(job, item))
        conclude(job, item, OUTCOME_WAITING, STILL_CHANGING);
    else
        reject(job, item, copy);
    return false;
}

bool fetch_item(struct job *job, struct item *item, struct identifier *content)
{
    struct copy copy = { .name = item_part(item) };
    bool is_purged = item->is_gone;
    item->to_fetch = false;
    arena_reset(&job->digest_arena);
    if (!item->aside)
        count_as_data(job, item);
    bool is_unlisted = !*item->listed && may_take_unlisted(job, item);
    enum copy_end end = is_unlisted ? copy_unlisted(job, item, &copy) : copy_listed(job, item, &copy);
    if (!end)
        compare_with_outdated_copy(job, item, copy.name.text);
    if (!end && accept_copy(job, item, &copy, content)) {
        if (is_purged)
            item->loss = NULL; /* its kept copy has saved it */
        return true;
    }
    item->is_changing |= end == COPY_CHANGED;
    if (end)
        conclude(job, item, end == COPY_CHANGED ? OUTCOME_WAITING : OUTCOME_ERROR, "%s", copy.error.text);
    if (end == COPY_BROKEN_OFF && item->identified && copy.length)
        SET_ADD(&job->keep, copy.name.text);
    else
        drop_part(job, item);
    return false;
}
