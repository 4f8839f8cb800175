/* Recording the browser's results. A run may cover several deliveries, as when the user opens one after
 * another on a mount, so each folder that has a checksum file or was verified with v gets a record of its
 * own. */
#include "history.h"

#include <xxhash.h>

/* More records at once than this would push much else out of the history. */
#define MOUNT_ROW_LIMIT 1000

/* What was last saved for a folder. Only the job that is first in the queue uses these. */
struct saved_record {
    int64_t token;
    struct totals totals;
    uint64_t words, decision; /* hashes; the second is 0 if there was none */
};

struct pending_record {
    const struct node *folder;
    struct saved_record record;
};

struct record_job {
    struct job base;
    struct record_job *next;

    /* Copied from the delivery by the main thread. */
    struct history_entry whole; /* of the run's root */
    struct request operands;    /* its strings are the command line's */
    struct totals totals;
    struct summary blank; /* for the subfolders to start from */
    VECTOR(struct folder_request) subfolders;
    bool covers_all;          /* the root was asked for, with its subfolders, or some of its files were */
    bool counts_if_empty;     /* it is a check even if it found nothing to verify */
    bool may_hold_deliveries; /* it was browsed to and verified with v, and not named as one delivery */

    struct history_entries entries;
    VECTOR(struct pending_record) pending;
    bool has_decision, is_saved;
    struct error error;
};

bool history_is_on(const struct browser *browser)
{
    return !browser->start.no_history && !history_is_off();
}

static struct saved_record *saved_record_of(const struct record_job *job, const struct node *folder)
{
    return map_get(&job->base.delivery->history.records, &folder, sizeof(struct node *));
}

static bool has_verified(const struct totals *totals)
{
    const int64_t *files = totals->files;
    return files[STATUS_MATCH] || totals->counted || files[STATUS_MISMATCH] || files[STATUS_MISSING];
}

static bool has_checksum_file(struct run *run, const struct node *folder)
{
    return folder_has_role(run, folder, ROLE_LIST, ROLE_DAMAGED_LIST);
}

/* Such a list may have lost entries for the folder. */
static bool has_damaged_list_above(struct run *run, const struct node *folder)
{
    for (const struct node *above = folder->parent; above; above = above->parent)
        if (folder_has_role(run, above, ROLE_DAMAGED_LIST, ROLE_FAILED_LIST))
            return true;
    return false;
}

static uint64_t hash_of(const char *text)
{
    return XXH3_64bits(text, strlen(text)) | 1;
}

static uint64_t hash_decision(const struct decision *decision)
{
    struct buffer text = { 0 };
    decision_describe(decision, &text);
    uint64_t hash = text.length ? hash_of(text.data) : 0;
    buffer_free(&text);
    return hash;
}

/* Takes `entry`. A result that has not changed keeps its time, however long it stays on screen. */
static void add_if_changed(struct record_job *job, struct history_entry *entry, const struct totals *totals,
                           struct node *folder)
{
    const struct delivery *delivery = job->base.delivery;
    const struct saved_record *saved = saved_record_of(job, folder);
    struct saved_record now = { entry->token, *totals, hash_of(entry->conclusion),
                                hash_decision(&entry->decision) };
    if (saved && saved->words == now.words && saved->decision == now.decision &&
        !memcmp(&saved->totals, totals, sizeof *totals)) {
        history_entry_free(entry);
        return;
    }
    /* A sign-off stays in the history even if it is withdrawn or replaced. */
    if (saved && (!saved->decision || saved->decision == now.decision))
        entry->token = now.token = saved->token;
    history_entry_add_run(entry, delivery->run, &delivery->options, folder);
    job->has_decision |= now.decision && !(saved && saved->decision == now.decision);
    PUSH(job->pending, (struct pending_record){ folder, now });
    PUSH(job->entries, *entry);
    *entry = (struct history_entry){ 0 };
}

static void add_subfolder(struct record_job *job, struct node *folder)
{
    const struct delivery *delivery = job->base.delivery;
    char *place = delivery_full_path(delivery, folder), *location = history_location(delivery, place);
    struct summary summary = job->blank;
    summary.text = (struct arena){ 0 };
    summary.place = location;
    summary.scope.partial |= job->totals.files[STATUS_ERROR] && has_damaged_list_above(delivery->run, folder);
    summary_add_folder(&summary, delivery->run, folder);
    struct history_entry entry = { .tests = job->whole.tests };
    history_entry_add_summary(&entry, &summary);
    add_if_changed(job, &entry, &summary.totals, folder);
    summary.options = (struct strings){ 0 }; /* they are the blank's */
    summary_free(&summary);
    free(location);
    free(place);
}

/* Whether consider_subfolder updates the folder's record. */
static bool is_kept_up_to_date(const struct record_job *job, const struct node *child)
{
    EACH (i, job->subfolders)
        if (!strcmp(job->subfolders.items[i].folder, child->name))
            return saved_record_of(job, child);
    return false;
}

/* A mount that is verified at once has no checksum file itself, and each delivery on it has. */
static void add_inner_deliveries(struct record_job *job)
{
    struct run *run = job->base.delivery->run;
    const struct node *root = run_tree(run)->root;
    if (!node_is_scanned(root) || root->extra->child_count > MOUNT_ROW_LIMIT || has_checksum_file(run, root))
        return;
    for (size_t i = 0; i < root->extra->child_count; i++) {
        struct node *child = root->extra->children[i];
        if (child->inspected && child->kind == NODE_FOLDER && has_checksum_file(run, child) &&
            !is_kept_up_to_date(job, child))
            add_subfolder(job, child);
    }
}

/* Returns whether the folder has a record of its own. */
static bool consider_subfolder(struct record_job *job, const struct folder_request *request)
{
    struct run *run = job->base.delivery->run;
    struct node *folder = tree_find_scanned(run_tree(run), request->folder);
    if (!folder)
        return false;
    struct totals totals = { 0 };
    results_states(run, &folder, 1, &(struct node_state){ 0 }, &totals);
    const struct saved_record *saved = saved_record_of(job, folder);
    bool has_result = has_verified(&totals) || totals.files[STATUS_ERROR];
    if (!saved && (job->covers_all || !has_result || !(request->recursive || has_checksum_file(run, folder))))
        return false;
    /* Work in another folder does not make this one's result unfinished. */
    if (!saved || memcmp(&saved->totals, &totals, sizeof totals) != 0 || results_wait(run, 0))
        add_subfolder(job, folder);
    return true;
}

static bool is_root_checked(const struct record_job *job, bool has_subfolder_records)
{
    struct run *run = job->base.delivery->run;
    struct node *root = run_tree(run)->root;
    if (saved_record_of(job, root) || job->whole.decision.kind || job->counts_if_empty)
        return true;
    if (!has_verified(&job->totals) && !job->totals.files[STATUS_ERROR])
        return false;
    return job->covers_all || has_checksum_file(run, root) ||
           (has_verified(&job->totals) && !has_subfolder_records);
}

static void note_saved(struct record_job *job)
{
    struct map *records = &job->base.delivery->history.records;
    EACH (i, job->pending) {
        struct saved_record *saved = saved_record_of(job, job->pending.items[i].folder);
        saved = saved ? saved : arena_alloc(&records->keys, sizeof *saved);
        *saved = job->pending.items[i].record;
        *map_put(records, &job->pending.items[i].folder, sizeof(struct node *)) = saved;
    }
}

static void record(void *data)
{
    struct record_job *job = data;
    bool has_subfolder_records = false;
    history_entry_add_operands(&job->whole, &job->operands);
    if (job->may_hold_deliveries)
        add_inner_deliveries(job);
    EACH (i, job->subfolders)
        has_subfolder_records |= consider_subfolder(job, &job->subfolders.items[i]);
    if (is_root_checked(job, has_subfolder_records))
        add_if_changed(job, &job->whole, &job->totals, run_tree(job->base.delivery->run)->root);
    job->is_saved = job->entries.count &&
                    history_save(job->entries.items, job->entries.count, HISTORY_BUSY_MS, &job->error);
    if (job->is_saved)
        note_saved(job);
}

static void recorded(struct browser *browser, void *data)
{
    struct record_job *job = data;
    if (job->is_saved)
        history_recall_again(browser);
    else if (job->has_decision)
        dialog_message(browser, true, "The sign-off is in the report, but not in the history: %s",
                       job->error.text);
    history_entries_free(&job->entries);
    history_entry_free(&job->whole);
    summary_free(&job->blank);
    free(job->subfolders.items);
    free(job->pending.items);
    browser->history.queue = job->next;
    if (job->next)
        job_start(browser, job->next);
}

/* A folder is asked for a second time if v follows Enter. */
static void copy_subfolders(struct record_job *job, const struct delivery *delivery)
{
    EACH (i, delivery->folder_requests) {
        const struct folder_request *request = &delivery->folder_requests.items[i];
        bool is_asked_again = false;
        for (size_t k = i + 1; k < delivery->folder_requests.count; k++)
            is_asked_again |= !strcmp(delivery->folder_requests.items[k].folder, request->folder);
        if (*request->folder && !is_asked_again)
            PUSH(job->subfolders, *request);
    }
}

static struct record_job *record_job_new(struct browser *browser, struct delivery *delivery)
{
    const struct summary *summary = delivery_summary(delivery);
    struct record_job *job = job_new(sizeof *job, delivery, record, recorded);
    job->whole.tests =
        (delivery->lists.count && !delivery->operands.lists_only) || delivery->options.pasted_lists.count
            ? TESTED_USER_DIGESTS
            : 0;
    history_entry_add_summary(&job->whole, summary);
    job->operands = delivery->operands;
    job->totals = summary->totals;
    job->covers_all = delivery_covers(delivery, "", true) || delivery_has_operands(delivery);
    job->may_hold_deliveries = delivery_covers(delivery, "", true) && !browser->start.request.recursive &&
                               !delivery->options.source && !delivery->options.resends.count;
    job->counts_if_empty = job->covers_all && delivery->chosen && !delivery->options.on_demand &&
                           !summary_is_unfinished(summary);
    if (!delivery_has_operands(delivery))
        copy_subfolders(job, delivery);
    delivery_open_summary(browser, delivery, &job->blank);
    job->blank.scope.unconfirmed = summary->scope.unconfirmed && delivery->progress.phase == PHASE_IDLE;
    return job;
}

/* One job runs at a time, so that a later state of a result is never overwritten by an earlier one. */
void history_record_delivery(struct browser *browser, struct delivery *delivery)
{
    if (!history_is_on(browser) || delivery->saved || !delivery->started || !delivery->summary.finished)
        return;
    delivery->history.generation = delivery->summary_generation;
    delivery->history.archive_status = delivery->archive_status;
    struct record_job **last = &browser->history.queue;
    while (*last)
        last = &(*last)->next;
    *last = record_job_new(browser, delivery);
    if (last == &browser->history.queue)
        job_start(browser, *last);
}

void history_record_changes(struct browser *browser)
{
    for (size_t i = 0; !browser->history.queue && i < browser->deliveries.count; i++) {
        struct delivery *delivery = browser->deliveries.items[i];
        bool has_changed = delivery->history.generation != delivery->summary_generation ||
                           delivery->history.archive_status != delivery->archive_status;
        if (has_changed && delivery->progress.phase == PHASE_IDLE)
            history_record_delivery(browser, delivery);
    }
}
