/* The history of checks, in the user's state folder. It is an aid: nothing in it counts toward a verdict.
 * An object belongs to one thread at a time. */
#ifndef SUMSIGHT_HISTORY_H
#define SUMSIGHT_HISTORY_H

#include "sumsight/report.h"

#define NO_HISTORY_VARIABLE "SUMSIGHT_NO_HISTORY"

enum history_outcome {
    HISTORY_GOOD,
    HISTORY_GOOD_COPY,
    HISTORY_NOT_GOOD,
    HISTORY_NOT_VERIFIED,
    HISTORY_WAIVED,
    HISTORY_RESENT,
    HISTORY_NOTICES,
    HISTORY_NOTHING_VERIFIED,
    HISTORY_PARTIAL,
    HISTORY_OUTCOME_COUNT
};

/* What files were held against. A check without one of these cannot find what a check with it found. The
 * numbers are stored. */
enum history_test {
    TESTED_LISTS = 1, /* not a comparison */
    TESTED_DEEP = 2,
    TESTED_SIGNATURES = 4,
    TESTED_USER_DIGESTS = 8, /* from outside the delivery */
};

/* One check. Its strings live in `text`. A zeroed one is empty. */
struct history_entry {
    int64_t token;              /* random and positive; saving an entry replaces the one with its token */
    const char *place, *source; /* locations; the second may be NULL */
    int64_t started_at, finished_at;
    enum exit_code exit_code;
    enum history_outcome outcome;
    bool is_whole;
    const char *conclusion;
    struct decision decision;
    const char *report; /* the last line of its jsonl report, with fewer paths */

    unsigned tests;
    uint64_t scope;       /* equal for checks of a place that asked about the same files in the same way */
    uint64_t fingerprint; /* of the files as the check saw them; 0 if it did not see them all */
    bool follows_links;

    /* These are needed for saving, and are not read back. */
    bool is_elsewhere; /* its files were named one by one, and `place` is only the working folder */
    bool has_resend;
    bool has_read_all;     /* of what it asked about */
    struct strings files;  /* that it was limited to: names in the place, or resolved local paths */
    struct strings faults; /* paths of the folders and archives below the place that hold its problems */
    struct arena text;
};

/* Making and wording entries. These do not wait, unless it is said. */

/* Whether the environment turns the history off. */
bool history_is_off(void);
/* Adds what a summary tells, and draws a token unless the entry has one. */
void history_entry_add_summary(struct history_entry *entry, const struct summary *summary);
/* Adds what only the run knows. `folder` is the entry's place in it. */
void history_entry_add_run(struct history_entry *entry, struct run *run, const struct run_options *options,
                           struct node *folder);
/* Adds the files and lists that the user named in place of a folder. It resolves their paths, and so may
 * wait. */
void history_entry_add_operands(struct history_entry *entry, const struct request *request);
void history_entry_free(struct history_entry *entry);

/* Rejected; or a failure that nobody accepted. */
bool history_is_adverse(const struct history_entry *entry);
/* Whether a later check of the same place leaves nothing of an earlier one to be shown. */
bool history_supersedes(const struct history_entry *later, const struct history_entry *earlier);
/* Of a place's entries that are not superseded, the highest is shown. */
int history_rank(const struct history_entry *entry);

/* "not-good", as it is stored and as scripts get it. */
const char *history_outcome_name(enum history_outcome outcome);
/* "NOT good"; or the decision, if there is one. */
const char *history_word(const struct history_entry *entry);
/* Adds the closing line, the source and the decision, not escaped yet. */
void history_describe(const struct history_entry *entry, struct buffer *out);

/* The database. These may wait for the disk, and for `busy_ms` for another process. */

/* Saves all or none, but for those whose place or source holds the state folder, since nothing is written
 * into a delivery. Only a decision is synced. */
bool history_save(const struct history_entry *entries, size_t count, int busy_ms, struct error *err);

struct history_entries {
    struct history_entry *items;
    size_t count, capacity;
};

/* Both find nothing if there is no history yet. Free the entries either way. */

/* The checks at and below a location, and those that named it or found a problem in it; all for NULL. The
 * newest is first. `limit` is negative for none. */
bool history_list(const char *location, int64_t limit, int busy_ms, struct history_entries *entries,
                  struct error *err);

/* What is to be shown for one name in a folder. */
struct remembered {
    char *name;
    struct history_entry own; /* the check of that very place that stands; empty if it has none */
    /* A later check of a place above or below it that found a problem in it. Empty if there is none. */
    struct history_entry failure;
};

/* The one of the two that its row shows. */
const struct history_entry *remembered_entry(const struct remembered *remembered);

struct remembered_names {
    struct remembered *items;
    size_t count, capacity;
};

bool history_recall_folder(const char *location, int busy_ms, struct remembered_names *names,
                           struct error *err);
void history_entries_free(struct history_entries *entries);
void remembered_names_free(struct remembered_names *names);

#endif
