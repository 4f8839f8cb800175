/* What an action would download, which is told before it does. There is one plan at a time, and it lasts for
 * as long as a dialog shows it. For the main thread. */
#ifndef SUMSIGHT_TUI_DOWNLOAD_PLAN_H
#define SUMSIGHT_TUI_DOWNLOAD_PLAN_H

#include "browser.h"
#include "extent.h"

enum download_filter {
    DOWNLOAD_EVERY_FILE,
    DOWNLOAD_UNREAD,         /* files that the run has not read */
    DOWNLOAD_LACKING_DIGEST, /* files for which it lacks one of `methods` */
    DOWNLOAD_LISTED,         /* data files that have a checksum, or may turn out to */
};

struct download_plan {
    /* The caller sets these. The plan frees the lists. */
    const char *action; /* the subject of "... downloads 3 files" */
    struct run *run;    /* that has the rows; at first the delivery's own */
    struct nodes rows;
    enum download_filter filter;
    struct methods methods;
    bool is_upper_bound;
    bool uses_checksums; /* a bucket's own, so that only objects that have none are downloaded */

    struct delivery *delivery; /* held */
    bool is_from_server;       /* otherwise nothing is downloaded, and nothing is said */
    bool has_other_server;     /* than a bucket, or an archive in one */
    bool is_paid;
    bool has_counterparts;     /* each row's file is also in another place, which is on a server */
    bool has_unopened_archive; /* that other place is in one, whose size is not known */
    struct extent extent;
    struct nodes unfinished;
    bool is_measured, is_listing;
    uint64_t serial;
    choice_fn *on_yes;
};

struct download_plan *download_plan_of(struct browser *browser, struct delivery *delivery,
                                       const char *action) NEVER_NULL;
/* For rows of the delivery on screen. */
struct download_plan *download_plan_new(struct browser *browser, const char *action) NEVER_NULL;
/* Likewise, for those of the files that lack that digest. It copies the list. */
void download_plan_for_digest(struct browser *browser, const char *action, const struct nodes *files,
                              struct method method);
/* For a comparison with `source`, which may be NULL. The rows on this side stand for those there. */
void download_plan_add_source(struct download_plan *plan, const char *source);
/* For rows of the source of the comparison on screen. */
void download_plan_use_source(struct download_plan *plan);

/* Goes on at once if the download is small, and otherwise asks. The plan is still there for on_yes. */
void download_plan_ask(struct browser *browser, choice_fn *on_yes);
/* Has the open dialog show the plan, and lists the rest of its folders meanwhile. If the dialog has an
 * explanation of its own, that must call one of the next two. */
void download_plan_show(struct browser *browser);
/* These add whole lines; nothing if the plan is NULL, or downloads nothing. */
void download_plan_describe(const struct download_plan *plan, struct buffer *out);
void download_plan_describe_sample(const struct download_plan *plan, const struct selection *sample,
                                   struct buffer *out);
/* The line that says who pays, if it is the user; otherwise nothing. */
void download_describe_payer(const struct browser *browser, const char *place, struct buffer *out);
/* For the main loop. */
void download_plan_update(struct browser *browser);

/* What F would download of a delivery that reads on demand. */
struct extent download_measure_rest(struct delivery *delivery);
/* Whether a comparison of that folder would use a bucket's own checksums, of either side. */
bool download_is_spared(const struct run_options *comparison, const char *copy);
bool download_is_paid(const struct run_options *options, const char *place);

#endif
