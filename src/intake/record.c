/* Putting a batch of items into the ledger, and seeing it through. */
#include "job.h"

#include <errno.h>
#include <string.h>
#include <time.h>

struct syncing {
    struct staged_name name;
    mode_t mode;
    int errnum;
};

static void sync_part(void *context, void *item, size_t count)
{
    (void)count;
    struct syncing *syncing = item;
    syncing->errnum = staging_sync_file(context, syncing->name.text, syncing->mode);
}

static void give_up_on(struct job *job, struct item *item, const char *reason)
{
    conclude(job, item, OUTCOME_ERROR, "%s", reason);
    drop_part(job, item);
    item->row = NULL;
    item->result.id = item->result.file = NULL;
}

static void name_ready(struct job *job, struct item *item, const struct syncing *synced)
{
    struct error err;
    int fd = job->to.staging_fd, errnum = synced->errnum;
    if (!errnum && !choose_name(job, item)) {
        give_up_on(job, item, item->result.reason);
        return;
    }
    if (!errnum && renameat(fd, synced->name.text, fd, ready_name(item->row->token).text))
        errnum = errno;
    if (errnum) {
        error_set(&err, errnum, "cannot write to %s", job->to.path);
        give_up_on(job, item, err.text);
    }
}

/* Step 1. The files are synced side by side, so that they share the file system's commits. */
static void make_ready(struct job *job, struct item *items, size_t count)
{
    struct syncing *syncs = xcalloc(count, sizeof *syncs);
    struct error err;
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        if (items[i].to_deliver) {
            syncs[i] = (struct syncing){ item_part(&items[i]), items[i].mode };
            crew_add(job->syncers, sync_part, &job->to, &syncs[i], 1);
        }
    }
    crew_wait(job->syncers);
    for (size_t i = 0; i < count; i++) {
        if (items[i].to_deliver)
            name_ready(job, &items[i], &syncs[i]);
        any |= items[i].to_deliver;
    }
    free(syncs);
    if (any && !destination_sync(&job->to, &err))
        for (size_t i = 0; i < count; i++)
            if (items[i].to_deliver)
                give_up_on(job, &items[i], err.text);
}

static void check_patience(struct job *job, struct item *item, struct sighting *now)
{
    int64_t limit = job->options->max_wait_seconds, moment = time(NULL);
    if (item->result.outcome != OUTCOME_WAITING)
        return;
    now->waiting_since = item->seen.waiting_since ? item->seen.waiting_since : moment;
    if (limit && moment - now->waiting_since >= limit)
        conclude(job, item, OUTCOME_ERROR, "it has waited since %s, longer than --max-wait: %s",
                 label_time(now->waiting_since).text, item->result.reason);
}

static struct sighting next_sighting(struct job *job, struct item *item)
{
    struct sighting now = item->seen;
    bool waits = item->result.outcome == OUTCOME_WAITING;
    check_patience(job, item, &now);
    set_sighting_times(job, item, &now);
    now.outcome = item->aside ? item->aside : intake_outcome_name(item->result.outcome);
    now.is_list = item->is_list;
    now.trouble_run = job->run;
    if (waits)
        now.told = *item->listed ? arena_text(&job->batch_arena, token_of(span_of(item->listed)).text) : "";
    if (!outcome_is_good(item->result.outcome))
        return now;
    now.waiting_since = now.trouble_run = 0;
    now.told = is_withheld(item) && looks_as_before(item) ? now.told : "";
    if (item->aside && !now.file)
        now.listed = item->listed;
    if (item->file && item->node->kind == NODE_FILE) {
        /* What this content met stays true of it when the vendor stops listing it. */
        now.listed = *item->listed || item->file != now.file ? item->listed : now.listed;
        now.file = item->file;
    }
    return now;
}

static bool differs(const struct sighting *a, const struct sighting *b)
{
    return a->file != b->file || a->size != b->size || a->time != b->time || a->file_time != b->file_time ||
           a->exact_time != b->exact_time || a->is_list != b->is_list || a->trouble_run != b->trouble_run ||
           strcmp(a->outcome, b->outcome) != 0 || strcmp(a->listed, b->listed) != 0 ||
           strcmp(a->told, b->told) != 0;
}

/* A rejection or an absence is told once for as long as it stays the same. */
static bool is_to_be_told(struct job *job, const struct item *item, struct sighting *now)
{
    enum intake_outcome outcome = item->result.outcome;
    if (!job->options->notifier || (outcome != OUTCOME_REJECTED && outcome != OUTCOME_MISSING))
        return outcome == OUTCOME_DUPLICATE || outcome > OUTCOME_WAITING;
    char *facts = xformat("%s %s", item->result.sha256 ? item->result.sha256 : "", item->listed);
    now->told = arena_text(&job->batch_arena, token_of(span_of(facts)).text);
    free(facts);
    return strcmp(now->told, item->seen.told) != 0;
}

static void log_replacement(struct job *job, const struct item *item)
{
    const struct taken *old = ledger_get(job->ledger, item->seen.file, &job->batch_arena);
    char *detail = xformat("the vendor has replaced the file that was taken at %s", old ? old->taken_at : "");
    log_outcome(
        job,
        &(struct item){ .aside = "replaced",
                        .result = { item->result.path, .sha256 = item->result.sha256, .reason = detail } },
        true);
    free(detail);
}

/* Its unfinished row has had an outcome in this run. */
static bool is_spoken_for(const struct job *job, const struct item *item)
{
    return item->result.outcome == OUTCOME_KNOWN && SET_HAS(&job->recovered, item->result.path);
}

/* Nothing lists it and it is not there, so all that is left is to end its wait. */
static bool is_only_remembered(const struct item *item)
{
    return item->aside && item->is_gone && !item->node->claims;
}

static void record_departure(struct job *job, struct item *item)
{
    struct sighting now = item->seen;
    if (!now.trouble_run && !item->loss)
        return;
    now.outcome = item->loss ? "lost" : now.outcome;
    now.size = -1;
    now.trouble_run = now.waiting_since = 0;
    now.told = "";
    log_loss(job, item);
    ledger_save_sighting(job->ledger, job->feed.id, item->result.path, &now);
}

/* It is told once for as long as it stays the same, when there is first someone to tell. */
static void log_withheld(struct job *job, const struct item *item, struct sighting *now, bool is_news)
{
    if (is_news || (job->options->notifier && !*now->told))
        log_warning(job, item->aside, item->result.path, item->result.reason);
    if (job->options->notifier)
        now->told = item->aside;
}

static void drop_needless_copies(struct job *job, struct item *item)
{
    enum intake_outcome outcome = item->result.outcome;
    bool is_settled = item->aside ? !is_withheld(item)
                                  : item->node->kind == NODE_FILE &&
                                        (outcome_is_good(outcome) || outcome == OUTCOME_REJECTED);
    if (is_settled || (item->is_changing && !item->is_gone && item->kept && !item->kept->is_stored))
        kept_drop(job, item->kept);
    if (item->outdated && item->outdated->is_dropped)
        kept_drop(job, item->outdated);
}

/* A file that stays known or waiting is logged when that begins, and counted at the end of every run. */
static void record_item(struct job *job, struct item *item)
{
    if (is_only_remembered(item)) {
        record_departure(job, item);
        return;
    }
    if (item->row) {
        ledger_save(job->ledger, job->feed.id, item->row);
        item->file = item->row->id;
    }
    find_loss_by_listing(job, item);
    if (item->result.outcome == OUTCOME_MISSING)
        item->loss = NULL; /* that outcome tells it */
    log_loss(job, item);
    drop_needless_copies(job, item);
    if (item->to_deliver && item->seen.file && item->seen.file != item->file)
        log_replacement(job, item);
    struct sighting now = next_sighting(job, item);
    enum intake_outcome outcome = item->result.outcome;
    bool lasts = (outcome == OUTCOME_KNOWN || outcome == OUTCOME_WAITING) &&
                 !strcmp(now.outcome, item->seen.outcome) &&
                 (!item->aside || (looks_as_before(item) && !strcmp(now.listed, item->seen.listed)));
    if (is_withheld(item))
        log_withheld(job, item, &now, !lasts);
    else if (!item->to_deliver && !lasts && !is_spoken_for(job, item))
        log_outcome(job, item, is_to_be_told(job, item, &now));
    if (item->seen_is_adjusted || differs(&now, &item->seen))
        ledger_save_sighting(job->ledger, job->feed.id, item->result.path, &now);
}

/* Step 2. An item that is still to be fetched was not tried, and has no outcome. */
static bool commit_items(struct job *job, struct item *items, size_t count, struct error *err)
{
    ledger_begin(job->ledger, true);
    bool fed = false;
    for (size_t i = 0; i < count; i++) {
        if (!items[i].to_fetch)
            record_item(job, &items[i]);
        fed |= items[i].to_deliver;
    }
    if (fed) {
        job->feed.fed_at = time(NULL);
        ledger_save_feed(job->ledger, &job->feed);
    }
    if (!ledger_commit(job->ledger, err))
        return false;
    for (size_t i = 0; i < count; i++)
        kept_remove_if_dropped(job, items[i].kept);
    return true;
}

static void report_item(struct job *job, struct item *item)
{
    if (job->options->dry_run) {
        check_patience(job, item, &(struct sighting){ 0 });
        log_loss(job, item);
        if (is_withheld(item))
            log_warning(job, item->aside, item->result.path, item->result.reason);
    }
    if (!item->aside && !item->to_fetch && !is_spoken_for(job, item))
        report_result(job, &item->result);
}

static bool has_handler(const struct item *item)
{
    return item->to_deliver && item->row->has_handler;
}

bool record_batch(struct job *job, struct item *items, size_t count, struct error *err)
{
    if (!job->options->dry_run) {
        make_ready(job, items, count);
        if (!commit_items(job, items, count, err))
            return false;
    }
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && !has_handler(&items[first]) && !has_handler(&items[end]))
            end++;
        if (!deliver(job, items + first, end - first, err))
            return false;
        for (size_t i = first; i < end; i++)
            report_item(job, &items[i]);
    }
    return true;
}
