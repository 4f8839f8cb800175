/* Putting a batch of items into the ledger, and seeing it through. */
#include "state.h"

#include <errno.h>
#include <string.h>
#include <time.h>

static void fail_item(struct intake *intake, struct item *item, const char *reason)
{
    outcome_set(intake, item, OUTCOME_ERROR, "%s", reason);
    item_drop_partial(intake, item);
    item->row = NULL;
    item->result.id = item->result.file = NULL;
}

static void rename_to_ready(struct intake *intake, struct item *item, const struct staged_file *synced)
{
    struct error err;
    int fd = intake->to.staging_fd, errnum = synced->errnum;
    if (!errnum && !deliver_choose_name(intake, item)) {
        fail_item(intake, item, item->result.reason);
        return;
    }
    if (!errnum && item->row->token != item->token &&
        renameat(fd, synced->name.text, fd, staging_ready_name(item->row->token).text))
        errnum = errno;
    if (errnum) {
        error_set(&err, errnum, "cannot write to %s", intake->to.path);
        fail_item(intake, item, err.text);
    }
}

void record_make_ready(struct intake *intake, struct item *items, size_t count)
{
    VECTOR(struct staged_file) files = { 0 };
    struct error err;
    bool any = false;
    for (size_t i = 0; i < count; i++)
        if (items[i].to_deliver)
            PUSH(files, item_staged_file(&items[i]));
    if (!files.count)
        return;
    staging_sync_files(&intake->to, files.items, files.count);
    for (size_t i = 0, next = 0; i < count; i++) {
        if (items[i].to_deliver)
            rename_to_ready(intake, &items[i], &files.items[next++]);
        any |= items[i].to_deliver;
    }
    free(files.items);
    if (any && !destination_sync(&intake->to, &err))
        for (size_t i = 0; i < count; i++)
            if (items[i].to_deliver)
                fail_item(intake, &items[i], err.text);
}

static void check_max_wait(struct intake *intake, struct item *item, struct last_seen *now)
{
    int64_t limit = intake->options->max_wait_seconds, moment = time(NULL);
    if (item->result.outcome != OUTCOME_WAITING)
        return;
    now->waiting_since = item->seen.waiting_since ? item->seen.waiting_since : moment;
    if (limit && moment - now->waiting_since >= limit)
        outcome_set(intake, item, OUTCOME_ERROR, "it has waited since %s, longer than --max-wait: %s",
                    label_time(now->waiting_since).text, item->result.reason);
}

static struct last_seen next_last_seen(struct intake *intake, struct item *item)
{
    struct last_seen now = item->seen;
    bool waits = item->result.outcome == OUTCOME_WAITING;
    check_max_wait(intake, item, &now);
    times_set_last_seen(intake, item, &now);
    now.outcome = item->non_data_event ? item->non_data_event : intake_outcome_name(item->result.outcome);
    now.is_list = item->is_list || fetch_may_be_covered_list(intake->source.run, item->node);
    now.trouble_run = intake->run_number;
    if (waits)
        now.told =
            *item->listed ? arena_text(&intake->batch_arena, token_of(span_of(item->listed)).text) : "";
    if (!outcome_is_good(item->result.outcome))
        return now;
    now.waiting_since = now.trouble_run = 0;
    now.told = role_is_withheld(item) && times_unchanged_since_seen(item) ? now.told : "";
    if (item->non_data_event && !now.file)
        now.listed = item->listed;
    if (item->file && item->node->kind == NODE_FILE) {
        /* The digests that this content matched stay valid when the vendor stops listing it. */
        now.listed = *item->listed || item->file != now.file ? item->listed : now.listed;
        now.file = item->file;
    }
    return now;
}

static bool differs(const struct last_seen *a, const struct last_seen *b)
{
    return a->file != b->file || a->size != b->size || a->time != b->time || a->file_time != b->file_time ||
           a->exact_time != b->exact_time || a->is_list != b->is_list || a->trouble_run != b->trouble_run ||
           strcmp(a->outcome, b->outcome) != 0 || strcmp(a->listed, b->listed) != 0 ||
           strcmp(a->told, b->told) != 0;
}

/* A rejected or missing file is notified once, and again only if its content or listed digests change. */
static bool needs_notification(struct intake *intake, const struct item *item, struct last_seen *now)
{
    enum intake_outcome outcome = item->result.outcome;
    if (!intake->options->notifier || (outcome != OUTCOME_REJECTED && outcome != OUTCOME_MISSING))
        return outcome == OUTCOME_DUPLICATE || outcome > OUTCOME_WAITING;
    char *facts = xformat("%s %s", item->result.sha256 ? item->result.sha256 : "", item->listed);
    now->told = arena_text(&intake->batch_arena, token_of(span_of(facts)).text);
    free(facts);
    return strcmp(now->told, item->seen.told) != 0;
}

static void log_replacement(struct intake *intake, const struct item *item)
{
    const struct ledger_file *old = ledger_get(intake->ledger, item->seen.file, &intake->batch_arena);
    char *detail = xformat("the vendor has replaced the file that was taken at %s", old ? old->taken_at : "");
    outcome_log(
        intake,
        &(struct item){ .non_data_event = "replaced",
                        .result = { item->result.path, .sha256 = item->result.sha256, .reason = detail } },
        true);
    free(detail);
}

/* Its unfinished row has had an outcome in this run. */
static bool is_already_reported(const struct intake *intake, const struct item *item)
{
    return item->result.outcome == OUTCOME_KNOWN && SET_HAS(&intake->recovered, item->result.path);
}

/* It is neither listed nor at the source, so all that is left is to record that it no longer waits. */
static bool exists_only_in_ledger(const struct item *item)
{
    return item->non_data_event && (item->is_gone || item->node->kind == NODE_ABSENT) && !item->node->claims;
}

static void record_vanished(struct intake *intake, struct item *item)
{
    struct last_seen now = item->seen;
    if (!now.trouble_run && !item->loss)
        return;
    now.outcome = item->loss ? "lost" : now.outcome;
    now.size = -1;
    now.trouble_run = now.waiting_since = 0;
    now.told = "";
    losses_log(intake, item);
    ledger_save_last_seen(intake->ledger, intake->feed.id, item->result.path, &now);
}

/* A withheld file is notified once while it is unchanged, by the first run that has --notify. */
static void log_withheld(struct intake *intake, const struct item *item, struct last_seen *now,
                         bool is_unreported)
{
    if (is_unreported || (intake->options->notifier && !*now->told))
        outcome_log_warning(intake, item->non_data_event, item->result.path, item->result.reason);
    if (intake->options->notifier)
        now->told = item->non_data_event;
}

static void drop_needless_copies(struct intake *intake, struct item *item)
{
    enum intake_outcome outcome = item->result.outcome;
    bool is_finished_with =
        item->non_data_event
            ? !role_is_withheld(item)
            : item->node->kind == NODE_FILE && (outcome_is_good(outcome) || outcome == OUTCOME_REJECTED);
    if (is_finished_with || (item->is_changing && !item->is_gone && item->kept && !item->kept->is_stored))
        kept_drop(intake, item->kept);
    if (item->outdated && item->outdated->is_dropped)
        kept_drop(intake, item->outdated);
}

/* A file that stays known or waiting is logged when that begins, and counted at the end of every run. */
static void record_item(struct intake *intake, struct item *item)
{
    if (exists_only_in_ledger(item)) {
        record_vanished(intake, item);
        return;
    }
    if (item->row) {
        ledger_save(intake->ledger, intake->feed.id, item->row);
        item->file = item->row->id;
    }
    split_record(intake, item);
    losses_find_by_listing(intake, item);
    if (item->result.outcome == OUTCOME_MISSING)
        item->loss = NULL; /* that outcome tells it */
    losses_log(intake, item);
    count_rules_log(intake, item);
    drop_needless_copies(intake, item);
    if (item->to_deliver && item->seen.file && item->seen.file != item->file)
        log_replacement(intake, item);
    struct last_seen now = next_last_seen(intake, item);
    enum intake_outcome outcome = item->result.outcome;
    bool lasts = (outcome == OUTCOME_KNOWN || outcome == OUTCOME_WAITING) &&
                 !strcmp(now.outcome, item->seen.outcome) &&
                 (!item->non_data_event ||
                  (times_unchanged_since_seen(item) && !strcmp(now.listed, item->seen.listed)));
    if (role_is_withheld(item))
        log_withheld(intake, item, &now, !lasts);
    else if (!item->to_deliver && !lasts && !is_already_reported(intake, item))
        outcome_log(intake, item, needs_notification(intake, item, &now));
    if (item->seen_is_adjusted || differs(&now, &item->seen))
        ledger_save_last_seen(intake->ledger, intake->feed.id, item->result.path, &now);
}

/* Step 2. An item that is still to be fetched was not tried, and has no outcome. */
static bool commit_items(struct intake *intake, struct item *items, size_t count, struct error *err)
{
    ledger_begin(intake->ledger, true);
    bool fed = false;
    for (size_t i = 0; i < count; i++) {
        if (!items[i].to_fetch)
            record_item(intake, &items[i]);
        fed |= items[i].to_deliver;
    }
    if (fed) {
        notices_log_content(intake, items, count);
        intake->feed.fed_at = time(NULL);
        ledger_save_feed(intake->ledger, &intake->feed);
    }
    if (!ledger_commit(intake->ledger, err))
        return false;
    for (size_t i = 0; i < count; i++)
        kept_remove_if_dropped(intake, items[i].kept);
    return true;
}

static void report_item(struct intake *intake, struct item *item)
{
    if (intake->options->dry_run) {
        check_max_wait(intake, item, &(struct last_seen){ 0 });
        losses_log(intake, item);
        if (role_is_withheld(item))
            outcome_log_warning(intake, item->non_data_event, item->result.path, item->result.reason);
    }
    if (!item->non_data_event && !item->to_fetch && !is_already_reported(intake, item))
        outcome_report(intake, &item->result);
}

static bool has_handler(const struct item *item)
{
    return item->to_deliver && item->row->has_handler;
}

bool record_batch(struct intake *intake, struct item *items, size_t count, size_t files_ahead,
                  struct error *err)
{
    if (!intake->options->dry_run) {
        if (!commit_items(intake, items, count, err))
            return false;
        /* After a short batch the next is likely to be short too, and to be synced file by file. */
        staging_start_writeback(&intake->to, MIN(files_ahead, count));
    }
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        while (end < count && !has_handler(&items[first]) && !has_handler(&items[end]))
            end++;
        if (!deliver_items(intake, items + first, end - first, err))
            return false;
        for (size_t i = first; i < end; i++)
            report_item(intake, &items[i]);
        intake->options->flush(intake->options->context);
    }
    return true;
}
