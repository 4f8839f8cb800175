/* The inside of one run of intake: recover, list, plan, and then fetch and record a batch at a time.
 *
 * A file is delivered exactly once because of this order, in which each step is durable before the next:
 *   1. the validated file is in the staging folder, under the token of its row;
 *   2. its row is committed as "staged";
 *   3. one rename takes it out of the staging folder and into place;
 *   4. its row is committed as "done", or as "running" before its handler starts.
 * So a "staged" row was delivered if and only if its file has left, whatever a consumer has done since. */
#ifndef SUMSIGHT_INTAKE_JOB_H
#define SUMSIGHT_INTAKE_JOB_H

#include "destination.h"
#include "remote.h"
#include "sumsight/hashing.h"
#include "sumsight/survey.h"

/* One name at the source, or one unfinished row. */
struct item {
    struct intake_result result;
    struct node *node;
    int64_t time;         /* as the source gave it */
    const char *listed;   /* the vendor's digests, with a space after each */
    bool identified;      /* one of them has 128 bits or more */
    struct sighting seen; /* as this run found it */
    const char *aside;    /* the event for a file that is logged but not reported, such as "sidecar" */
    bool to_fetch;
    bool to_deliver;   /* it is in the staging folder */
    int64_t file;      /* the row of its content, once that is known */
    struct taken *row; /* if that row is to be saved */
};

struct job {
    const struct intake_options *options;
    struct intake_summary *summary;
    struct ledger *ledger;
    struct feed feed;
    int64_t run; /* 0 until it has the feed to itself, and in a dry run */
    struct remote remote;
    struct destination to;
    struct survey *survey;
    struct hashing *hashing;
    struct crew *syncers;
    struct methods identifying, methods;
    struct verdict verdict;

    double listed_at;
    bool saw_everything;
    struct map changing;   /* paths that changed while they were looked into */
    struct map broken_off; /* and those whose connection or device failed */
    struct map ready;      /* paths of the folders that the vendor has marked */
    struct map recovered;  /* names that were reported for an unfinished row */
    struct map keep;       /* staged names that the sweep must leave */
    VECTOR(struct item) items;
    struct arena arena, batch_arena, digest_arena; /* for the run, a batch and a file */
    struct map batch_contents, batch_names;
    VECTOR(struct log_entry) unlogged; /* errors that the ledger could not take */
};

#define SET_ADD(map, text) (*map_put(map, text, strlen(text)) = (map))
#define SET_HAS(map, text) (map_get(map, text, strlen(text)) != NULL)

/* outcome.c */
void conclude(struct job *job, struct item *item, enum intake_outcome outcome, const char *format, ...)
    PRINTF_LIKE(4, 5);
bool outcome_is_good(enum intake_outcome outcome);
/* Within a transaction. */
void log_outcome(struct job *job, const struct item *item, bool to_tell);
/* Saves the item's row, if it has one, and logs its outcome, in a transaction of their own. */
bool commit_outcome(struct job *job, struct item *item, struct error *err);
void report_result(struct job *job, const struct intake_result *result);
/* Logs and reports an error of the run as a whole. */
void fail_run(struct job *job, const char *reason, bool to_tell);

/* The functions that return false with an error end the run. A file's own failure is its outcome. */

/* recover.c */
enum presence { CONTENT_THERE, CONTENT_GONE, CONTENT_UNREADABLE };
/* Whether the file at a path has the row's content. */
enum presence find_content(struct job *job, const char *path, const struct taken *row, struct error *err);
bool recover_unfinished(struct job *job, struct error *err);
/* Reports the rows that were to be fetched again and were not, and sweeps the staging folder. */
bool review_unfinished(struct job *job, struct error *err);

/* catalogue.c. Lists the source and reads its sidecars. A node's stamp is its time at the source. */
const struct nodes *catalogue(struct job *job, struct error *err);

/* ready.c */
bool is_ready_marker(const struct job *job, const struct node *node, const char *path);
void find_ready_folders(struct job *job);
bool folder_is_ready(const struct job *job, const struct node *node);

/* plan.c. Makes the items, in natural order, and decides all that needs no download. */
bool plan_items(struct job *job, const struct nodes *nodes, struct error *err);

/* recognise.c. These go by the item's checks in job->verdict. `row` is that of its sighting, or NULL. */
bool is_known_unread(const struct job *job, const struct item *item, const struct taken *row);
bool was_taken_before_purge(struct job *job, const struct item *item, const struct taken *row);
/* For a dry run: what a download would most likely show. */
void predict(struct job *job, struct item *item, const struct taken *row);
/* Decides whether validated content is new, known or a duplicate. */
void classify(struct job *job, struct item *item, const struct identifier *content);

/* fetch.c. True if a validated data file is staged; then *content is valid until the next call. */
bool fetch_item(struct job *job, struct item *item, struct identifier *content);
struct staged_name item_part(const struct item *item);
struct remote_file item_file(const struct item *item);
void drop_part(struct job *job, const struct item *item);
int64_t settle_seconds(const struct job *job);

/* take.c. Fetches, records, delivers and reports every item. */
bool take_items(struct job *job, struct error *err);

/* record.c. Steps 1 to 4 for some items, which are then reported. */
bool record_batch(struct job *job, struct item *items, size_t count, struct error *err);

/* deliver.c */
/* Sets row->delivered_as to a path that is free. On failure the item is concluded. */
bool choose_name(struct job *job, struct item *item);
/* Steps 3 and 4, for the items that are to be delivered. Either all of those have a handler, and then there
 * is only one, or none has. */
bool deliver(struct job *job, struct item *items, size_t count, struct error *err);

/* handler.c */
bool run_handler(struct job *job, struct item *item, struct error *err);
void conclude_in_doubt(struct job *job, struct item *item, const char *why);

/* notice.c */
bool send_notices(struct job *job, struct error *err);

#endif
