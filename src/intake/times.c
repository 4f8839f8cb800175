/* What a file's size and time show: that it may have changed, and for how long it has been at rest. They
 * never show that its content is known. */
#include "state.h"

#include <string.h>
#include <time.h>

#define USUAL_SETTLE_SECONDS 60
#define ZONE_STEP 900 /* every time zone is a multiple of this */
/* By so long after a time was first listed, the minute that it names is over. */
#define MINUTE_OVER_SECONDS 120
#define NANOSECONDS ((int64_t)1000000000)
#define YEAR_1980 315532800

static bool is_bucket(const struct intake *intake)
{
    return intake->source.store->ops->checksums;
}

static int64_t ticks(const struct intake *intake)
{
    return is_bucket(intake) ? NANOSECONDS : intake->source.store->ticks_per_second;
}

/* A bucket gives whole seconds, but a new ETag for each new content, and that is in the stamp. So the stamp
 * fills in the fraction, and an overwrite within one second counts as a change wherever times are compared.
 */
int64_t times_of_file(const struct intake *intake, int64_t time, uint64_t stamp)
{
    if (!is_bucket(intake) || !time)
        return time;
    return MIN(time, INT64_MAX / NANOSECONDS - 1) * NANOSECONDS + (int64_t)(stamp % NANOSECONDS);
}

int64_t times_settle_seconds(const struct intake *intake)
{
    return intake->options->settle_seconds < 0 ? USUAL_SETTLE_SECONDS : intake->options->settle_seconds;
}

bool times_equal(const struct item *item, int64_t earlier)
{
    return earlier >= item->time &&
           (uint64_t)earlier - (uint64_t)item->time < (uint64_t)MAX(item->precision, 1);
}

bool times_unchanged_since_seen(const struct item *item)
{
    const struct last_seen *seen = &item->seen;
    return seen->size == item->size && seen->time == item->time &&
           (!seen->exact_time || !item->exact_time || seen->exact_time == item->exact_time);
}

bool times_unchanged_since_taken(const struct item *item)
{
    return item->seen.file && item->time && item->seen.file_time == item->time &&
           item->seen.size == item->size;
}

/* How far its time has moved since the last run. False if that cannot be told to the minute. */
static bool find_move(const struct item *item, int64_t *move)
{
    bool by_exact_time = item->precision >= DAY;
    int64_t before = by_exact_time ? item->seen.exact_time : item->seen.time,
            now = by_exact_time ? item->exact_time : item->time;
    *move = before > 0 && now > 0 ? now - before : 0;
    return before > 0 && now > 0 && item->seen.size == item->size;
}

/* How far every time has moved since the last run, if that is the work of a clock; else 0.
 *
 * A job that rewrites all the files moves them alike too. But its times fall between the two runs, or move by
 * whole days, or it leaves a stale checksum file's time alone. Files that are older than its period are not
 * its work. */
static int64_t find_clock_shift(const struct intake *intake)
{
    int64_t shift = 0, oldest = INT64_MAX, newest = INT64_MIN;
    size_t count = 0;
    bool has_list = false, all_since_last_run = intake->feed.listed_at;
    EACH (i, intake->items) {
        const struct item *item = &intake->items.items[i];
        int64_t move, seconds = item->time / ticks(intake);
        if (!find_move(item, &move))
            continue;
        if (count++ && move != shift)
            return 0;
        shift = move;
        oldest = MIN(oldest, seconds);
        newest = MAX(newest, seconds);
        has_list |= item->seen.is_list;
        all_since_last_run &=
            seconds + item->precision + 1 >= intake->feed.listed_at && seconds <= intake->listed_at + 1;
    }
    if (count < 2 || all_since_last_run)
        return 0;
    int64_t distance = llabs(shift / ticks(intake));
    bool spans_more = newest - oldest > MAX(distance, DAY);
    if (distance % DAY == 0)
        return has_list && spans_more ? shift : 0;
    return has_list || (distance < DAY && spans_more) ? shift : 0;
}

static void adjust_last_seen(struct item *item, int64_t shift)
{
    struct last_seen *seen = &item->seen, before = item->seen;
    int64_t move;
    /* A file that is listed by its day alone may be moved past midnight. */
    item->clock_has_moved = shift && seen->size == item->size &&
                            (find_move(item, &move) || (item->precision >= DAY && llabs(shift) < DAY &&
                                                        seen->time + (shift < 0 ? -DAY : DAY) == item->time));
    if (seen->time && seen->size == item->size && (item->clock_has_moved || times_equal(item, seen->time))) {
        seen->file_time = seen->file_time == seen->time ? item->time : seen->file_time;
        seen->time = item->time;
    }
    if (item->clock_has_moved && seen->exact_time && item->exact_time == seen->exact_time + shift)
        seen->exact_time = item->exact_time;
    if (seen->file && *seen->outcome && seen->size >= 0 && seen->file_time == item->time &&
        !times_unchanged_since_seen(item))
        seen->file_time = TIME_OUTDATED;
    item->seen_is_adjusted = seen->time != before.time || seen->file_time != before.file_time ||
                             seen->exact_time != before.exact_time;
}

/* LIST may be in the server's own time zone, and MDTM is in UTC. */
static bool fits_listed_time(const struct item *item)
{
    int64_t distance = llabs(item->exact_time - item->time), past_step = distance % ZONE_STEP;
    return distance <= DAY + item->precision && MIN(past_step, ZONE_STEP - past_step) <= item->precision + 1;
}

static bool can_ask_exact(const struct intake *intake, const struct item *item)
{
    return intake->source.store->ops->exact_time && !item->asked_exact_time && !item->is_gone;
}

void times_prefetch_exact(const struct intake *intake, const struct item *item)
{
    struct store *store = intake->source.store;
    if (can_ask_exact(intake, item) && !item->parts)
        store->ops->prefetch_time(store, item->node);
}

void times_ask_exact(struct intake *intake, struct item *item)
{
    struct store *store = intake->source.store;
    if (!can_ask_exact(intake, item))
        return;
    item->asked_exact_time = true;
    if (!(item->exact_time = store->ops->exact_time(store, item->node)))
        return;
    item->time_is_doubtful = !fits_listed_time(item);
    item->watched_since = clock_seconds();
}

void times_ask_exact_where(struct intake *intake,
                           bool (*is_due)(const struct intake *intake, const struct item *item))
{
    if (!intake->source.store->ops->exact_time)
        return;
    EACH (i, intake->items)
        if (is_due(intake, &intake->items.items[i]))
            times_prefetch_exact(intake, &intake->items.items[i]);
    EACH (i, intake->items)
        if (is_due(intake, &intake->items.items[i]))
            times_ask_exact(intake, &intake->items.items[i]);
}

/* Robocopy dates a file at the start of 1980 until it is whole. Windows may set the time only when a file is
 * closed. */
static bool time_shows_age(const struct intake *intake, const struct item *item)
{
    bool grew_at_one_time =
        item->seen.time == item->time && item->seen.size >= 0 && item->seen.size != item->size;
    return item->time && !item->time_is_doubtful && !grew_at_one_time &&
           llabs(item->time / ticks(intake) - YEAR_1980) > 3 * DAY;
}

double times_seconds_stable(const struct intake *intake, const struct item *item)
{
    int64_t known = 0;
    if (times_unchanged_since_seen(item) && item->seen.since &&
        (!item->time_is_doubtful || item->seen.exact_time))
        known = intake->listed_at - item->seen.since - 1;
    if (time_shows_age(intake, item))
        known = MAX(known, intake->source_now - item->time / ticks(intake) - item->precision - 1);
    return (double)MAX(known, 0) + clock_seconds() - item->watched_since;
}

void times_wait_until_stable(const struct intake *intake, const struct item *item, int64_t seconds)
{
    clock_sleep((double)seconds - times_seconds_stable(intake, item));
}

static bool may_be_skipped(const struct intake *intake, const struct item *item)
{
    bool may_skip_by_time = intake->options->skip_unchanged && item->precision && item->seen.file;
    return (item->seen.exact_time || may_skip_by_time) && item->seen.size == item->size;
}

static bool may_be_uploading(const struct intake *intake, const struct item *item)
{
    return times_seconds_stable(intake, item) < (double)times_settle_seconds(intake);
}

void times_reconcile(struct intake *intake)
{
    times_ask_exact_where(intake, may_be_skipped);
    int64_t shift = find_clock_shift(intake);
    EACH (i, intake->items)
        adjust_last_seen(&intake->items.items[i], shift);
    if (intake->options->allow_unlisted || intake->options->includes.count)
        times_ask_exact_where(intake, may_be_uploading);
    EACH (i, intake->items)
        intake->items.items[i].may_be_uploading = may_be_uploading(intake, &intake->items.items[i]);
    kept_load(intake, shift);
}

bool times_check_again(struct intake *intake, struct item *item, struct error *err)
{
    struct store_entry now;
    if (item->is_gone)
        return true;
    if (item->parts)
        return split_check_again(intake, item, err);
    if (!source_inspect(&intake->source, item->node, &now, err))
        return false;
    bool times_compare =
        now.attributes.time && (item->asked_exact_time || !intake->source.store->ops->exact_time);
    item->is_gone = now.kind == NODE_ABSENT;
    if (item->is_gone)
        return true;
    item->is_changing |= (now.size >= 0 && item->size >= 0 && now.size != item->size) ||
                         (times_compare && times_of_file(intake, now.attributes.time, now.stamp) !=
                                               (item->exact_time ? item->exact_time : item->time));
    return true;
}

/* A file may change again within the minute that a listing gives it. Until that is over, its exact time is
 * kept for the next run to compare; and if the server tells none, --skip-unchanged does not apply. */
void times_set_last_seen(const struct intake *intake, const struct item *item, struct last_seen *now)
{
    bool is_good = outcome_is_good(item->result.outcome), skips = intake->options->skip_unchanged;
    now->since = item->is_changing                                ? 0
                 : times_unchanged_since_seen(item) && now->since ? now->since
                                                                  : intake->listed_at;
    now->size = item->size;
    now->time = item->time;
    bool minute_may_last = item->precision && intake->listed_at - now->since <= MINUTE_OVER_SECONDS;
    now->exact_time = !is_good || minute_may_last || (skips && item->precision) ? item->exact_time : 0;
    if (!is_good || !item->file || item->node->kind != NODE_FILE)
        return;
    bool is_recent = llabs(intake->listed_at - item->time) < 2 * DAY;
    now->file_time = skips && !item->has_strong_digest && !item->exact_time && minute_may_last && is_recent
                         ? TIME_OUTDATED
                         : item->time;
}
