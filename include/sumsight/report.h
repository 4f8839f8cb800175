/* Writing reports and manifests, reading saved reports back, and the journal that lets a run be resumed.
 * An object belongs to one thread at a time. */
#ifndef SUMSIGHT_REPORT_H
#define SUMSIGHT_REPORT_H

#include "sumsight/place.h"
#include "sumsight/results.h"

#define REPORT_VERSION 1
/* The place of a result on places that no one folder holds, such as two servers. */
#define SUMMARY_SEVERAL_PLACES "several places"

/* A person's sign-off on a result. A zeroed one is none. */
struct decision {
    enum decision_kind { DECISION_NONE, DECISION_ACCEPTED, DECISION_REJECTED } kind;
    const char *by, *at;
    const char *note; /* may be NULL */
};

/* "accepted" or "rejected"; NULL for none. */
const char *decision_name(enum decision_kind kind);
/* The user's login name. */
const char *decision_default_name(void);

/* What a copy did in one destination. Checksum files and links count too. */
struct destination_totals {
    const char *name, *place; /* as the user gave it, and its location */
    const char *refusal;      /* why nothing was copied there; or NULL */
    int64_t files[COPY_RESULT_COUNT];
};

/* All of a result but the verdicts on its files: their totals, its scope and notices, and where and when it
 * was made. Every report and the screen describe a result from it. A zeroed one is empty. */
struct summary {
    struct totals totals;
    struct scope scope;
    struct notices notices;
    int64_t bytes_read;
    int64_t counted_files[COUNTED_KIND_COUNT]; /* by how their records were counted; result_write sets it */
    int64_t sample_size, sample_population, sample_failures;
    uint64_t seed;
    uint32_t shard_index, shard_count;
    struct {
        uint64_t inputs, times, options;
    } fingerprints; /* which all shards of one run share */
    bool allow_unlisted, strict, of_manifest;
    bool compared; /* the source played the part of a list */
    bool is_dry_run;
    VECTOR(struct destination_totals) destinations; /* empty unless it is a copy's */
    bool was_restarted; /* in the browser, so `bytes_read` lacks what was read before that */

    /* These are NULL or empty if they are not known, and the strings live in `text`. */
    const char *place;          /* the folder that was checked; of several, the one that holds them all */
    struct path_tally operands; /* what was checked there, if it was not just that folder */
    const char *source;         /* of a comparison or a copy */
    struct strings resends;     /* their locations, in order */
    int64_t resent_files;       /* how many of the files came with those */
    const char *host, *started, *finished;
    struct decision decision;
    struct strings options; /* those that decide what is checked and what counts, as they are typed */
    struct arena text;
};

/* How a result is to be judged, beyond what its run needs to know. */
struct policy {
    bool allow_unlisted, strict;
    const char *recheck; /* the report that chose what to read; may be NULL */
    bool resume;
    bool waivers; /* the user's waivers count */
};

/* Starts the summary of a check on this host. */
void summary_open(struct summary *summary, const struct run_options *options, const struct policy *policy,
                  int64_t started_at);
/* Adds a run's totals, and its scope and notices as results_scope does. The check has finished now, and
 * its place is the run's unless it has one. */
void summary_add(struct summary *summary, struct run *run, const struct nodes *chosen, const char *prefix);
/* Likewise for one folder of a run, as if that folder had been the whole delivery. The caller sets the place.
 */
void summary_add_folder(struct summary *summary, struct run *run, struct node *folder);
/* Makes the place the deepest folder that also holds this one, which is a location. */
void summary_widen_place(struct summary *summary, const char *folder);
/* Adds a saved shard, but for its totals by status. A whole report is its own only shard. It must outlive
 * the summary. */
void summary_merge(struct summary *summary, const struct summary *shard, bool is_first);
void summary_free(struct summary *summary);

/* Whether files or folders that were to be read have not been. */
bool summary_is_unfinished(const struct summary *summary);
/* A destination that a copy refused; NULL if there is none. */
const struct destination_totals *summary_refused_destination(const struct summary *summary);
/* Whether no file and no entry was left out. */
bool summary_is_whole(const struct summary *summary);
/* Whether it is whole, every file matches, and there is no notice and no waiver. */
bool summary_is_good(const struct summary *summary);
enum exit_code summary_exit_code(const struct summary *summary);
/* The status whose colour the closing line has. */
enum status summary_colour(const struct summary *summary);
/* Only a result that exits 0 can be accepted. result_write drops a decision that does not fit. */
bool decision_fits(enum decision_kind kind, const struct summary *summary);

/* These add text that may hold names, and is not escaped yet. */

/* "41 match, 1 mismatch". */
void summary_counts(const struct summary *summary, struct buffer *out);
/* The closing line: whether the delivery is good, and if not, what was checked and what was not. */
void summary_conclusion(const struct summary *summary, struct buffer *out);
/* "Signed off as accepted by ..."; nothing if there is no decision. */
void decision_describe(const struct decision *decision, struct buffer *out);
/* "waived by ...", or why its waiver has lapsed; nothing if it has none. */
void verdict_describe_waiver(const struct verdict *verdict, struct buffer *out);
/* By which rules the record counts were checked; nothing if none was. */
void summary_record_counts(const struct summary *summary, struct buffer *out);
/* "/mnt/nas: 2 there already and equal, 41 copied and read back". */
void destination_describe(const struct destination_totals *destination, struct buffer *out);
/* What a sample proves; nothing if there was none. */
void summary_sample(const struct summary *summary, struct buffer *out);

/* These add whole lines that are safe for a terminal: one for each notice; the sample, the record counts, the
 * destinations, the decision and the conclusion. */
void summary_print_notices(const struct summary *summary, const char *margin, struct buffer *out);
void summary_print_closing(const struct summary *summary, struct buffer *out);

/* Reports. */

struct report_options {
    const struct report_format *format;
    /* For text. */
    bool problems_only; /* no line for a file that matches */
    bool terse;         /* no notices, and nothing at all for a run that passes */
    bool colour;
};

const struct report_format *report_format_named(const char *name);
/* The format that a file's ending asks for; text if it asks for none. `path` may be NULL. */
const struct report_format *report_format_for(const char *path);
/* Whether the format has a place for notices. A list of paths has none. */
bool report_format_has_notices(const struct report_format *format);

/* A jsonl report, or the jsonl manifest of a shard, read back. A manifest's rows have no status, and their
 * digests are the checks' `actual`. */
struct saved_report {
    VECTOR(struct verdict) verdicts;
    int64_t rows_of_other_shards; /* counted, not kept */
    struct summary summary;
    struct arena text;
};

/* Fails for a report that is cut short or is from a later release. Free it either way. */
bool saved_report_load(const char *path, struct saved_report *saved, struct error *err);
bool saved_report_read(struct stream *stream, const char *name, struct saved_report *saved,
                       struct error *err);
void saved_report_free(struct saved_report *saved);
/* Whether a text starts as a jsonl report does. */
bool saved_report_starts(struct span head);
bool saved_report_is_at(const char *path);

/* Manifests. */

struct manifest_row {
    const struct node *node; /* NULL for a row that was saved */
    const char *path;        /* NULL if it is the node's */
    union {                  /* which has the digests */
        struct run *run;
        const struct verdict *saved;
    };
};

/* How the user wants a manifest written. The strings are borrowed. A zeroed one asks for nothing. */
struct manifest_options {
    const char *columns;     /* "path=File Name,md5=MD5" */
    const char *prefix;      /* a folder to put before each path */
    struct strings bag_info; /* each is "Label: value" */
    char delimiter;
    bool crlf, base64;
    bool sign; /* result_write then runs gpg, which may need the terminal */
};

enum manifest_option {
    MANIFEST_COLUMNS = 1,
    MANIFEST_DELIMITER = 2,
    MANIFEST_COUNTS = 4,
    MANIFEST_BASE64 = 8,
    MANIFEST_CRLF = 16,
    MANIFEST_PREFIX = 32,
    MANIFEST_SIGN = 64,
    MANIFEST_BAG_INFO = 128,
};

/* Those that a table is read with. */
#define MANIFEST_DELIMITERS ",;\t|"
#define MANIFEST_BAG_NEEDS_DATA "a bag is one folder with its files in data/; move them there first"

/* How lines are written: as the options say, or as those of a list that is being added to. */
struct list_style {
    const char *line_end; /* NULL for LF */
    const char *prefix;   /* with its separator; may be NULL */
    char delimiter;       /* of a table */
    bool binary_mark, dot_slash, upper_case, base64;
};

struct manifest {
    const struct manifest_format *format;
    struct methods methods;
    struct manifest_options options;        /* set before manifest_choose or manifest_continue */
    VECTOR(struct manifest_column) columns; /* of a table */
    const struct node *top;                 /* the folder that nodes' paths start from; NULL for the root */
    VECTOR(struct manifest_row) rows;
    bool has_counts; /* it gives each table's number of records */
    bool unsorted, is_preview;
    struct arena text;

    struct buffer earlier; /* the text of a list that is being added to */
    struct list_style style;
};

const struct manifest_format *manifest_format_named(const char *name);
/* These give bits of enum manifest_option: those that a format takes, and those that are set. */
unsigned manifest_format_options(const struct manifest_format *format);
unsigned manifest_options_given(const struct manifest_options *options);
/* The usual name of such a manifest; empty for a format that writes its files into the folder. */
struct label manifest_usual_name(const struct manifest *manifest);
/* Decides the format and the methods. What the user chose comes first, then what the name of the output says,
 * then the defaults. `format` and `path` may be NULL. Refuses methods and options that the format cannot
 * honour. */
bool manifest_choose(struct manifest *manifest, const char *format, const char *path, struct error *err);
bool manifest_writes_into_folder(const struct manifest *manifest);
bool manifest_is_bag(const struct manifest *manifest);
/* Keeps a manifest out of the tree that it lists, and also its signatures and its own checksum files, which
 * are out of date once it is rewritten. `path` is NULL for standard output. */
void manifest_exclude_own_files(const char *path, struct tree_options *options);
/* If the manifest is to be signed: as result_check_output for its signature, which it keeps out of the tree.
 */
bool manifest_prepare_signature(const struct manifest *manifest, const char *path, bool replace,
                                struct tree_options *options, struct error *err);
/* Waits until no other process is adding to a list. Returns a descriptor that holds the lock until it is
 * closed; or -1, with ENOENT if there is no such list. */
int manifest_lock(const char *path, struct error *err);
/* Reads a list of `folder` that is to be added to, and takes on its form and algorithms. */
bool manifest_continue(struct manifest *manifest, const char *path, const char *folder,
                       const struct store_options *store, struct error *err);
/* Excludes from a tree the files which that list has, and tallies the entries whose files are gone. */
void manifest_exclude_listed(const struct manifest *manifest, const char *path, struct tree *tree,
                             struct path_tally *gone);
/* Adds what would be written for the first rows, with "?" for each digit of a digest that is not known. A
 * format that has several files heads each with its name. `folder` is where those would go. */
bool manifest_preview(struct manifest *manifest, const char *folder, size_t row_limit, struct buffer *out,
                      struct error *err);
/* Adds a line that is safe for a terminal for each kind of junk among the rows, such as .DS_Store. It says
 * how to leave them out: with options for a shell, or else with bare globs. */
void manifest_describe_junk(const struct manifest *manifest, bool for_shell, struct buffer *out);
/* For a manifest that was written to `path`: adds such a line if an earlier signature is still beside it. */
void manifest_describe_old_signature(const struct manifest *manifest, const char *path, struct buffer *out);
void manifest_free(struct manifest *manifest);

/* Writing a result. */

/* Some of a result's files: those of a run, or verdicts that were saved. */
struct result_part {
    struct run *run;            /* for a manifest it must be idle, and stay open until that is written */
    const struct nodes *chosen; /* only these and what is below them; NULL for all */
    const char *prefix;         /* goes in front of the run's paths; may be empty */
    const struct verdict *const *verdicts;
    size_t verdict_count;
};

struct result {
    /* A report's totals by status are set from the files that it holds. Of manifests, only a shard needs a
     * summary. */
    struct summary *summary;
    struct result_part part; /* the first */
    /* With several parts, each is made when the one before has been written, so that one run at a time is
     * enough. `temporary` is the unfinished output, which a run must not judge; it may be NULL. */
    size_t part_count;
    bool (*make_part)(void *context, size_t index, const char *temporary, struct result_part *part,
                      struct error *err);
    /* Needed for a manifest of a run, and told of each file that cannot be listed. The status is
     * STATUS_SKIPPED if the file has no content, and the manifest is complete without it. */
    void (*on_left_out)(void *context, const struct verdict *verdict);
    void *context;

    size_t file_count, failed_count; /* set by result_write: the files written, and those that failed */
};

struct result_output {
    const char *path; /* NULL for standard output; the folder, for a manifest that is several files */
    bool replace;
    struct buffer *memory; /* if set, a report is added to this, and no file is written */
    struct report_options report;
    struct manifest *manifest; /* if set, this is filled and written in place of a report */
};

enum result_outcome {
    RESULT_WRITTEN,
    RESULT_NOT_WRITTEN,
    RESULT_FILES_FAILED, /* the manifest would be incomplete, so it went only to standard output, if at all */
    RESULT_NO_FILES,     /* the manifest would be empty, and was not written */
};

/* Gives a manifest the rows of the first part, and writes nothing. */
void result_fill_manifest(struct result *result, struct manifest *manifest);
/* Lets a long run fail before it starts, if its output cannot be written. EEXIST: it needs `replace`. */
bool result_check_output(const char *path, bool replace, struct error *err);
/* Opens the output, writes every part and the summary, and commits it: a file appears whole or not at all.
 * Unless it returns RESULT_WRITTEN, *err says why. */
enum result_outcome result_write(struct result *result, const struct result_output *output,
                                 struct error *err);

/* The journal of one kind of run over one place, under $XDG_STATE_HOME. It is an aid: if it cannot be
 * written, the run goes on without it. */

struct journal *journal_open(const char *place, const struct run_options *options);
bool journal_exists(const struct journal *journal);
/* Reads it, and returns the number of files that it knows. */
size_t journal_load(struct journal *journal);
size_t journal_read(struct journal *journal, struct stream *stream);
/* A run_options.recall. Any thread, once loaded. */
bool journal_recall(void *journal, bool in_source, const char *path, struct cached_digests *cached);
/* Call now and then. It starts to write once the run is a few seconds old. */
void journal_update(struct journal *journal, struct run *run);
void journal_remove(struct journal *journal);
void journal_close(struct journal *journal);

#endif
