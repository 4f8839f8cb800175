/* Taking every file from a source once, and only once. */
#ifndef SUMSIGHT_INTAKE_H
#define SUMSIGHT_INTAKE_H

#include "sumsight/child.h"
#include "sumsight/ledger.h"
#include "sumsight/verify.h"

enum intake_outcome {
    OUTCOME_NEW,
    OUTCOME_KNOWN,
    OUTCOME_DUPLICATE,
    OUTCOME_WAITING,
    OUTCOME_REJECTED,
    OUTCOME_MISSING,
    OUTCOME_FAILED,
    OUTCOME_IN_DOUBT,
    OUTCOME_ERROR,
    OUTCOME_COUNT
};

const char *intake_outcome_name(enum intake_outcome outcome);

/* What became of one file, or with the path "." of the run as a whole. Texts that do not apply are NULL. */
struct intake_result {
    const char *path;
    enum intake_outcome outcome;
    int64_t size; /* -1 if unknown */
    const char *sha256, *id, *cause, *reason;
    const char *file; /* where it was delivered, or put in quarantine */
};

struct intake_summary {
    int64_t files[OUTCOME_COUNT];
    int64_t bytes_fetched;      /* of data files, whole or not */
    int64_t list_bytes_fetched; /* of checksum files, signatures and markers */
};

enum exit_code intake_exit_code(const struct intake_summary *summary);
/* "3 new, 41 known; 1.5 MiB fetched". */
void intake_summary_text(const struct intake_summary *summary, struct buffer *out);

struct intake_options {
    const char *source, *feed, *to;
    const char *ledger, *handler, *notifier; /* optional */
    struct run_options run;                  /* how the source is reached and judged; it needs a timeout */
    struct strings includes, ready_markers;
    enum identity identity;
    bool dry_run, allow_unlisted, skip_unchanged, refetch, handler_repeatable;
    int64_t settle_seconds;                        /* -1 for the usual rule */
    int64_t max_wait_seconds, stale_after_seconds; /* 0 for no limit */
    void (*report)(void *context, const struct intake_result *result);
    /* Called after one or more reports, before the run goes on to anything that takes time. */
    void (*flush)(void *context);
    /* For an event of the log that is no outcome, such as a notice, or data that was not delivered. */
    void (*warn)(void *context, const char *event, const char *path, const char *reason);
    void *context;
};

/* Every failure is reported as a result. Results come on the calling thread, once they are in the ledger. */
void intake_run(const struct intake_options *options, struct intake_summary *summary);

/* Recording a folder or a checksum file as taken before, all or nothing. */

struct import {
    const char *path, *feed;
    const char *prefix, *encoding; /* optional: the folder to put before each name; of a checksum file */
    size_t found, added;
};

/* Opens, or makes, the ledger only once all of the input has been read. */
bool intake_import(const char *ledger_file, struct import *import, struct error *err);

#endif
