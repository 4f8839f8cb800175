/* The inside of one run of intake: recover, list, plan, and then fetch and record a batch at a time.
 *
 * A file is delivered exactly once because of this order, in which each step is durable before the next:
 *   1. the validated file is in the staging folder, under the token of its row;
 *   2. its row is committed as "staged";
 *   3. one rename takes it out of the staging folder and into place;
 *   4. its row is committed as "done", or as "running" before its handler starts.
 * So a "staged" row was delivered if and only if its file has left, whatever a consumer has done since. */
#ifndef SUMSIGHT_INTAKE_STATE_H
#define SUMSIGHT_INTAKE_STATE_H

#include "destination.h"
#include "source.h"
#include "sumsight/upload_names.h"

#define STILL_CHANGING "it is still growing or changing"
#define MAX_SETTLE_SECONDS_PER_RUN 60
#define ITEMS_PER_TRANSACTION 4096

/* What was read of a file to see whether it is a checksum file. */
struct kept_copy {
    struct kept_file row;
    bool is_fresh;                          /* this run made it */
    bool is_usable;                         /* it is known to be as it was written */
    bool is_stored, is_changed, is_dropped; /* of its row */
};

/* One name at the source, or one unfinished row. */
struct item {
    struct intake_result result;
    struct node *node;
    struct last_seen seen; /* as this run found it, but with its times as the source would list them now */

    /* As the source lists it. */
    int64_t size, time;
    int precision;
    mode_t mode;
    int64_t exact_time;   /* 0 unless the source was asked for it, and told it */
    double watched_since; /* when that or the listing came */

    const char *listed;         /* the vendor's digests, with a space after each */
    const char *taken_sha256;   /* of the content last taken under this name, or NULL */
    const char *non_data_event; /* the event for a file that is logged but not reported, such as "sidecar" */
    const char *loss;           /* why content that was here can no longer be taken, until that is logged */
    const char *new_count_rule; /* how its series is now known to be counted, if that is to be logged */
    struct kept_copy *kept, *outdated; /* of the file as it is, and as it was */
    const struct nodes *parts;         /* of a split file */
    const struct node *whole;          /* of a part that is delivered only within it */
    struct copy *copy;                 /* while it is being fetched */
    const char *token;                 /* for its row, if it is downloaded under its ready name */
    int64_t list_bytes;                /* fetched, and so far counted as a checksum file's */
    int64_t file;                      /* the id of the row of its content, once that is known */
    struct ledger_file *row;           /* if that row is to be saved */

    bool asked_exact_time;
    bool time_is_doubtful; /* the exact time does not fit the listed one */
    bool clock_has_moved;  /* `seen` was adjusted for that */
    bool seen_is_adjusted; /* so it must be saved */
    bool may_be_uploading; /* it was not known to be at rest when it was listed */
    bool is_changing;      /* it changed during this run */
    bool interrupted;      /* its connection or device failed while it was looked into */
    bool is_gone;          /* from the source */
    bool had_copy;         /* an earlier run kept one */
    bool is_selected, is_list;
    bool is_covered;         /* it is listed, and is fetched from a server to see whether it is a list too */
    bool needs_no_checksum;  /* it is a checksum file that is to be delivered */
    bool has_strong_digest;  /* one of the listed digests has 128 bits or more */
    bool has_store_checksum; /* one of them is the bucket's own */
    bool has_payload_size;   /* it is a bag-info.txt that gives one */
    bool has_only_old_parts; /* it is a split file, and no part has come or changed since it was validated */
    bool has_listed_count;
    bool has_finished_row; /* what was last taken under this name is done with, and has all its digests */
    bool is_being_hashed;  /* with no copy */
    bool to_fetch;
    bool to_deliver; /* it is in the staging folder */
};

struct intake {
    const struct intake_options *options;
    struct intake_summary *summary;
    struct ledger *ledger;
    struct feed feed;
    int64_t run_number; /* in the log; 0 until it has the feed to itself, and in a dry run */
    struct source source;
    struct fetch_hooks hooks;
    struct destination to;
    struct token staging_id;

    struct methods identifying; /* computed for every file, to know it again */
    struct methods recognising; /* only SHA-256, which shows that a file is the one that was taken */
    struct digests digests;     /* of the file at hand */
    struct verdict verdict;

    int64_t listed_at;  /* in Unix seconds, as is the next; 0 until the source is listed */
    int64_t source_now; /* a time that the source's clock had certainly reached by then */
    double searched_at; /* when the last file had been looked into */
    bool listed_every_folder, has_recorded_run;
    bool has_rows_to_take_again;
    struct map unreadable_folders; /* a set of paths */
    struct map item_indexes;       /* path -> 1 + its index in `items`, until those are sorted */
    struct map ready;              /* what the vendor has marked */
    VECTOR(struct kept_copy *) copies;
    struct map taken_wholes; /* a set of nodes */
    struct map recovered;    /* names that were reported for an unfinished row */
    struct map keep;         /* staged names that the sweep must leave */
    struct map count_rules;  /* by series; empty until one is needed */
    struct strings past_names;
    VECTOR(struct item) items;
    struct arena arena, batch_arena; /* for the run, and for a batch */
    struct map batch_contents, batch_names;
    VECTOR(struct log_entry) unlogged; /* errors that the ledger could not take */
};

#define SET_ADD(map, text) (*map_put(map, text, strlen(text)) = (map))
#define SET_HAS(map, text) (map_get(map, text, strlen(text)) != NULL)

/* outcome.c */
void outcome_set(struct intake *intake, struct item *item, enum intake_outcome outcome, const char *format,
                 ...) PRINTF_LIKE(4, 5);
bool outcome_is_good(enum intake_outcome outcome);
/* Within a transaction. */
void outcome_log(struct intake *intake, const struct item *item, bool to_notify);
/* Saves the item's row, if it has one, and logs its outcome, in a transaction of their own. */
bool outcome_commit(struct intake *intake, struct item *item, struct error *err);
/* Within a transaction. For an event that is not an outcome, and that reports data which was not delivered.
 */
void outcome_log_warning(struct intake *intake, const char *event, const char *path, const char *reason);
void outcome_report(struct intake *intake, const struct intake_result *result);
/* Logs and reports an error of the run as a whole. */
void outcome_fail_run(struct intake *intake, const char *reason, bool to_notify);

/* The functions that return false with an error end the run. A file's own failure is its outcome. */

/* recover.c */
enum presence { CONTENT_THERE, CONTENT_GONE, CONTENT_UNREADABLE };
/* Whether the file at a path has the row's content. */
enum presence recover_find_content(struct intake *intake, const char *path, const struct ledger_file *row,
                                   struct error *err);
bool recover_unfinished(struct intake *intake, struct error *err);
/* Reports the rows that were to be fetched again and were not, and sweeps the staging folder. */
bool recover_review_unfinished(struct intake *intake, struct error *err);

/* repeats.c. Both refuse a run that would deliver again what has been delivered to the folder. */
bool repeats_check_other_feeds(struct intake *intake, const char *source, const char *to, struct error *err);
bool repeats_check_ledger(struct intake *intake, const char *to, struct token owner, struct error *err);
/* Writes the run's number into the staging folder, so that a restored ledger shows. Call it before the run
 * delivers or handles anything. */
void repeats_record_run(struct intake *intake);

/* listing.c. Lists the source, makes an item of each file, and reads the sidecars. */
bool listing_read_source(struct intake *intake, struct error *err);
/* These three are for the time before the items are sorted. Adding one moves the others. */
struct item *item_at(const struct intake *intake, const char *path);
struct item *item_add(struct intake *intake, const char *path, struct node *node) NEVER_NULL;
/* Likewise, with the facts that the source gives for a file. */
struct item *item_add_file(struct intake *intake, const char *path, struct node *node) NEVER_NULL;
/* Fills in `seen` for the items from that index on. */
bool items_load_last_seen(struct intake *intake, size_t first, struct error *err);

bool intake_includes(const struct intake *intake, const char *path);

/* times.c */
/* Adjusts the `seen` fields to the listing, and asks for the exact times that may show a change. */
void times_reconcile(struct intake *intake);
/* Whether a time from an earlier listing is the item's, though listings get coarser with age. */
bool times_equal(const struct item *item, int64_t earlier);
void times_ask_exact(struct intake *intake, struct item *item);
/* For an item that it will soon be called for. */
void times_prefetch_exact(const struct intake *intake, const struct item *item);
/* Asks for all that are due, many at a time. */
void times_ask_exact_where(struct intake *intake,
                           bool (*is_due)(const struct intake *intake, const struct item *item));
/* By size and time: whether it is as the last run saw it, and as it was when its content was last taken. */
bool times_unchanged_since_seen(const struct item *item);
bool times_unchanged_since_taken(const struct item *item);
/* The time that an item gets for a file with that time and stamp at the source. */
int64_t times_of_file(const struct intake *intake, int64_t time, uint64_t stamp);
int64_t times_settle_seconds(const struct intake *intake);
/* For how long it has been unchanged, provided that it still is as it was listed. */
double times_seconds_stable(const struct intake *intake, const struct item *item);
void times_wait_until_stable(const struct intake *intake, const struct item *item, int64_t seconds);
/* Asks the source anew, and sets is_changing or is_gone. */
bool times_check_again(struct intake *intake, struct item *item, struct error *err);
/* Sets the times of the last_seen that is to be saved. */
void times_set_last_seen(const struct intake *intake, const struct item *item, struct last_seen *now);

/* search.c. Which files are looked into as possible sidecars, and what is kept of them. */
struct fetch_hooks search_hooks(struct intake *intake);
bool search_sidecars(struct intake *intake, struct error *err);
void search_count_as_data(struct intake *intake, struct item *item);

/* kept.c */
/* `clock_shift` is how far the source's clock has moved since the last run. */
void kept_load(struct intake *intake, int64_t clock_shift);
/* Makes an empty copy the item's, and returns it open; or -1. */
int kept_create(struct intake *intake, struct item *item);
/* Makes the item's whole download its kept copy, unless it has a whole one. */
void kept_adopt_download(struct intake *intake, struct item *item);
int kept_open(const struct intake *intake, const struct kept_copy *copy, int flags);
/* The first is for within a transaction, and the second for after its commit. Both take NULL. */
void kept_drop(struct intake *intake, struct kept_copy *copy);
void kept_remove_if_dropped(struct intake *intake, const struct kept_copy *copy);
/* Returns where it is now, or NULL. */
const char *kept_quarantine(struct intake *intake, const struct kept_copy *copy, const char *reason);
bool kept_store(struct intake *intake, struct error *err);
/* Syncs the copies that stay, and keeps them from being swept out of the staging folder. */
bool kept_review(struct intake *intake, struct error *err);

/* losses.c */
/* Makes items of the names that were waiting and are gone. */
void losses_add_vanished(struct intake *intake);
/* Sets item->loss if the staged file, which has what is at the source now, does not start with the outdated
 * copy's bytes. */
void losses_compare_with_outdated(struct intake *intake, struct item *item, const char *staged);
/* Within a transaction. Logs the item's loss, if it has one. */
void losses_log(struct intake *intake, struct item *item);
/* Before the item is recorded, for a loss that only the listings can show. */
void losses_find_by_listing(struct intake *intake, struct item *item);

/* renames.c. The files that have appeared or changed since the last run, once the vanished items are known.
 */
struct arrivals *arrivals_find(struct intake *intake);
bool arrivals_explain(struct intake *intake, const struct arrivals *arrivals, const struct item *vanished);
void arrivals_free(struct arrivals *arrivals);

/* gaps.c */
/* Before the sidecars are searched for: tells the run which names were taken and have left the source. */
void gaps_recall_names(struct intake *intake);
/* Logs and notifies the holes that are new. */
bool gaps_report(struct intake *intake, struct error *err);

/* store_checksums.c. The first asks a bucket for those of all items. The second needs the item's verdict. */
bool store_checksums_load(struct intake *intake, struct error *err);
bool store_checksums_prove_known(const struct intake *intake, const struct ledger_file *row);

/* ready.c */
bool ready_is_marker(const struct intake *intake, const struct node *node, const char *path);
void ready_find_markers(struct intake *intake);
bool ready_has_own_marker(const struct intake *intake, const struct node *node);
/* NULL if the vendor has marked it, or need not. */
const char *ready_why_not(const struct intake *intake, const struct node *node);

/* split.c */
/* The event for a split file that is only validated, since its parts are delivered. */
#define SPLIT_JOINED "joined"
/* Makes an item of each split file that has a part among the nodes. */
void split_add_wholes(struct intake *intake, const struct nodes *nodes);
/* In place of role_assign, for a part that is not delivered by itself. False for any other item. */
bool split_assign_role(struct item *item);
bool split_lacks_parts(const struct item *item);
/* Whether it is smaller only because its last parts were purged, which leaves no gap in their numbers. */
bool split_is_partly_purged(const struct item *item, int64_t earlier_size);
/* Whether it is a split file whose parts are delivered in its place. */
bool split_is_only_validated(const struct item *item);
/* For every item, as it is recorded. A whole that is delivered comes before its parts. */
void split_record(struct intake *intake, struct item *item);
/* times_check_again, for a split file. */
bool split_check_again(struct intake *intake, struct item *item, struct error *err);
/* ready_why_not, for any item: a split file is also ready once all its parts are. */
const char *split_why_not_ready(const struct intake *intake, const struct item *item);

/* roles.c. Selects the item if this run is about it, and says whether it is data. A checksum file that cannot
 * be read adds what it may cover to `held`. */
void role_assign(struct intake *intake, struct item *item, struct map *held);
bool role_is_withheld(const struct item *item);

/* plan.c. Makes the items, in natural order, and decides all that needs no copy. */
bool plan_items(struct intake *intake, struct error *err);
bool plan_allows_unlisted(const struct intake *intake, const struct item *item);

/* dedupe.c. These go by the item's checks in intake->verdict. `row` is that of its last_seen, or NULL. */
bool dedupe_is_known(const struct intake *intake, const struct item *item, const struct ledger_file *row);
bool dedupe_was_taken_before_purge(struct intake *intake, const struct item *item,
                                   const struct ledger_file *row);
/* For a dry run: what a download would most likely show. */
void dedupe_predict(struct intake *intake, struct item *item, const struct ledger_file *row);
/* An imported row may lack some of what a fetch would tell. */
bool dedupe_row_is_complete(const struct ledger_file *row);
/* Decides whether validated content is new, known or a duplicate. */
void dedupe_classify(struct intake *intake, struct item *item, const struct content_id *content);

/* unchanged.c. The first starts to hash those of the items that are probably as they were taken. The second
 * waits for all of them, and makes known those that are. */
void unchanged_start(struct intake *intake, struct item *items, size_t count);
void unchanged_settle(struct intake *intake);

/* download.c. Brings the item's bytes into the staging folder, unless that has been tried. True if they are
 * whole. */
bool download_fetch(struct intake *intake, struct item *item);
/* Then: true if a validated data file is staged, and *content is valid until the next call. An item that is
 * still to be fetched afterwards was not tried, since the source had failed. */
bool download_accept(struct intake *intake, struct item *item, struct content_id *content);
/* Whether its transfer may start before its turn comes; and starting it. */
bool download_may_start_early(const struct intake *intake, const struct item *item);
void download_start_early(struct intake *intake, struct item *item);
/* Whether it has come and nothing is wrong with it, so that taking it will neither wait nor write to the
 * ledger. */
bool download_is_at_hand(struct intake *intake, const struct item *item);

/* count_rules.c */
/* For a file that has been fetched. Makes intake->verdict a mismatch if earlier runs show that it is short.
 */
void count_rules_apply(struct intake *intake, struct item *item);
/* Within a transaction. */
void count_rules_log(struct intake *intake, const struct item *item);

/* copy.c. The file that an item is downloaded to. */
struct staged_name item_partial_name(const struct item *item);
struct staged_file item_staged_file(const struct item *item);
void item_drop_partial(struct intake *intake, const struct item *item);
/* Once the source is closed: ends the transfer, if the item has one. */
void item_drop_copy(struct intake *intake, struct item *item);

/* take.c. Fetches, records, delivers and reports every item. */
bool take_items(struct intake *intake, struct error *err);

/* notices.c. Both are for within a transaction. */
void notice_log(struct intake *intake, const struct notice *notice);
void notices_log_content(struct intake *intake, const struct item *items, size_t count);

/* record.c. Step 1 for some items. */
void record_make_ready(struct intake *intake, struct item *items, size_t count);
/* Then steps 2 to 4, after which they are reported. `files_ahead` are being fetched meanwhile. */
bool record_batch(struct intake *intake, struct item *items, size_t count, size_t files_ahead,
                  struct error *err);

/* deliver.c */
/* Sets row->delivered_as to a path that is free. On failure the item gets its outcome. */
bool deliver_choose_name(struct intake *intake, struct item *item);
/* Steps 3 and 4, for the items that are to be delivered. Either all of those have a handler, and then there
 * is only one, or none has. */
bool deliver_items(struct intake *intake, struct item *items, size_t count, struct error *err);

/* handler.c */
/* Whether a handler that an earlier run started for the row, or something that it started, still runs. */
bool handler_is_running(const struct intake *intake, const struct ledger_file *row);
bool handler_run(struct intake *intake, struct item *item, struct error *err);
void handler_set_in_doubt(struct intake *intake, struct item *item, const char *why);

/* notifications.c */
bool notifications_send(struct intake *intake, struct error *err);

#endif
