/* The runs that the browser has open. For the main thread, unless a function says otherwise. */
#ifndef SUMSIGHT_TUI_DELIVERY_H
#define SUMSIGHT_TUI_DELIVERY_H

#include "extent.h"
#include "sumsight/report.h"
#include "view.h"

struct browser;

/* A folder that the run was asked to verify. */
struct folder_request {
    char *folder;
    bool recursive;
};

struct given_digest {
    const char *path;
    struct parsed_digest digest;
    bool is_applied; /* the run has it */
};

/* One run, and what is needed to start it again. */
struct delivery {
    char *root;       /* a location */
    char *entered_as; /* of an archive that was opened from its row: that row's place, which may be a link */
    struct run *run;
    struct run_options options;
    struct request operands; /* files or lists from the command line */
    struct strings lists;
    VECTOR(struct given_digest) given_digests;
    VECTOR(struct folder_request) folder_requests;
    struct nodes downloads; /* asked for, and perhaps not listed in full yet */
    struct arena text;

    struct saved_report *saved;
    const char *failure; /* of a placeholder: why its server could not be opened */
    struct journal *journal;
    double journal_at;
    struct delivery *predecessor;        /* its digests are reused, except for `paths_to_reread` */
    struct delivery *second_predecessor; /* likewise: a comparison that was made meanwhile */
    const char *path_in_predecessor;     /* of its root, if that is a subfolder there */
    struct map paths_to_reread;
    const char *ordinary_root; /* of a comparison: the root of the delivery that Esc goes back to */

    struct map types;        /* node -> its content type, as libmagic names it */
    struct map ledger_marks; /* node -> struct ledger_mark */
    struct tree_listing listing;
    struct progress progress;
    struct summary summary;      /* as of `summary_generation`; see delivery_summary */
    uint64_t summary_generation; /* a generation of the run */
    struct extent to_download;   /* likewise, if it reads on demand */
    struct decision decision;
    uint64_t sign_off_at_input;  /* if no key follows that input, the sign-off opens once the run is idle */
    struct totals signed_totals; /* when that decision was made */
    char *waiver_trouble;        /* why the waivers could not be loaded, until that has been shown */
    struct {
        struct map records;  /* folder -> what was last saved for it */
        uint64_t generation; /* these two are as they were when it was last recorded */
        enum status archive_status;
    } history;
    int64_t started_at;
    struct {
        bool is_due;
        const struct node *tried_at; /* the folder on screen; a restart comes to nothing if the user moves */
    } restart_after_copy;
    struct stalls stalls;
    enum status archive_status; /* the problem that another delivery has with this one's archive, if any */
    int references;             /* the browser's list, jobs, and a successor that reuses its digests */

    bool is_on_server, is_in_archive;
    /* A placeholder is on screen until the server that was named at the start has answered. It is an empty
     * saved report, so nothing can be read through it. */
    bool is_placeholder;
    bool chosen;           /* the user asked to verify it, and did not just browse through it */
    bool is_retired;       /* a comparison that was left, and is kept for the exit status */
    bool repeats_failure;  /* it took the place of one with problems: a comparison, or a run that a copy wrote
                              to */
    bool was_copied_whole; /* by a copy whose result counts in the exit status */
    bool started, paused, resumed, retried, strict, has_downloads;
    bool was_restarted, can_resume, journal_busy, journal_done;
};

/* delivery.c */
struct delivery *delivery_new(struct browser *browser, const struct run_options *options);
/* Reads the disk, so it is for a job or for the time before the first frame. */
bool delivery_open(struct delivery *delivery, const char *path, bool saved, struct error *err);
/* The delivery that the command line asks for. */
struct delivery *delivery_new_first(struct browser *browser);
/* A new run over what the delivery on screen was asked for, to be given to navigate_restart. It finds the
 * tree and its sidecars afresh, and keeps the digests of unchanged files but for those in its
 * `paths_to_reread`. */
struct delivery *delivery_new_successor(struct browser *browser, const struct run_options *options);
struct delivery *delivery_new_successor_of(struct browser *browser, struct delivery *old,
                                           const struct run_options *options);
struct delivery *delivery_new_placeholder(struct browser *browser, struct error *err);
/* Whether its files have paths of their own on a local disk. */
bool delivery_is_local(const struct delivery *delivery);
/* Likewise for one row, which may have come with a resend. */
bool delivery_node_is_local(const struct delivery *delivery, const struct node *node);
bool delivery_takes_waivers(const struct delivery *delivery);
/* Whether it is about some files or lists, and not about folders. */
bool delivery_has_operands(const struct delivery *delivery);
/* Why the top folder itself is an error, as in a damaged archive; or NULL. It lives in browser->verdict. */
const char *delivery_root_problem(struct browser *browser);
void delivery_release(struct browser *browser, struct delivery *delivery);
void delivery_request_folder(struct delivery *delivery, const char *folder, bool recursive);
bool delivery_covers(const struct delivery *delivery, const char *folder, bool recursive);
/* Whether some of a folder, or of what is below it, has not been asked for. */
bool delivery_leaves_unread(const struct delivery *delivery, const struct node *folder);
void delivery_start(struct delivery *delivery);
void delivery_update(struct browser *browser, struct delivery *delivery);
/* Starts a summary of the delivery's run. */
void delivery_open_summary(const struct browser *browser, const struct delivery *delivery,
                           struct summary *summary);
/* Brings the summary up to date. delivery_update does so only once the run is idle. */
void delivery_summarise(const struct browser *browser, struct delivery *delivery);
const struct summary *delivery_summary(const struct delivery *delivery);

/* A run_options.recall that gives the digests which a delivery's run has computed. */
bool delivery_recall(void *delivery, bool in_source, const char *path, struct cached_digests *cached);
/* Where a row really is, as a place that the caller frees. For a resent file, that is in its resend. */
char *delivery_full_path(const struct delivery *delivery, const struct node *node);

/* given_digests.c */
/* Checks a file against a digest from the user, in this run and its successors. */
void given_digests_expect(struct delivery *delivery, struct node *node, const struct parsed_digest *digest);
void given_digests_inherit(struct delivery *successor, const struct delivery *old);
/* Drops those of its `paths_to_reread`, which is how a wrong one is taken back. Returns whether it had any.
 */
bool given_digests_forget_reread(struct delivery *successor);
/* Gives the run those whose files it has found since the last call. Returns whether there were any. */
bool given_digests_apply(struct delivery *delivery);

/* resume.c */
/* Starts the delivery on screen; or first asks, or loads the journal, if a run there was interrupted. */
void delivery_start_or_resume(struct browser *browser);
void delivery_update_journal(struct browser *browser, struct delivery *delivery, bool idle);

/* deliveries.c */
/* The latest one whose top is that place; or NULL. */
struct delivery *delivery_at(const struct browser *browser, const char *place);
/* The one that was opened on a row's folder or archive, and has a verdict of its own; or NULL. */
const struct delivery *delivery_in_row(const struct browser *browser, const struct node *node);
/* Whether that delivery is about an archive as it was before the row's file changed. */
bool delivery_is_outdated(const struct delivery *inner, const struct node *node);

/* comparison.c */
void comparison_start(struct browser *browser, const char *typed);
/* Goes back to the ordinary verdicts. Does nothing outside a comparison. */
void comparison_leave(struct browser *browser);
/* The delivery that Esc goes back to; NULL outside a comparison. */
struct delivery *comparison_ordinary_delivery(const struct browser *browser,
                                              const struct delivery *comparison);
/* Whether a delivery's whole folder is being compared instead. */
bool comparison_stands_in_for(const struct browser *browser, const struct delivery *delivery);

/* inner_delivery.c */
/* Whether one of the folder's own files has a role in that range. */
bool folder_has_role(struct run *run, const struct node *folder, enum role first, enum role last);
/* Where the delivery on screen starts: at the highest folder with a checksum file above the one on screen, or
 * else at that one. It is the root if no subfolder can be judged by itself. */
struct node *inner_delivery_top(const struct view *view);
/* Verifies all of such a subfolder as a delivery of its own, with the digests that are known. */
struct delivery *inner_delivery_open(struct browser *browser, const struct node *folder,
                                     const struct run_options *options);

#endif
