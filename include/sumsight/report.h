/* Writing reports and manifests, reading saved reports back, and the journal that lets a run be resumed.
 * An object belongs to one thread at a time. */
#ifndef SUMSIGHT_REPORT_H
#define SUMSIGHT_REPORT_H

#include "sumsight/verify.h"

#define REPORT_VERSION 1

struct summary {
    struct totals totals;
    int64_t bytes_read;
    int64_t sample_size, sample_population, sample_failures;
    uint64_t seed;
    uint32_t shard_index, shard_count;
    uint64_t inputs, options; /* fingerprints, which all shards of one run share */
    bool allow_unlisted, compared, of_manifest;
    bool partial; /* it is about some files or folders, not a whole delivery */
};

/* Locked. Adds a run's totals. */
void summary_add(struct summary *summary, struct run *run);
enum exit_code summary_exit_code(const struct summary *summary);
/* "41 match, 1 mismatch". */
void summary_counts(const struct summary *summary, struct buffer *out);
/* One sentence on whether the delivery is good. */
void summary_conclusion(const struct summary *summary, struct buffer *out);
/* What a sample proves; nothing if there was none. */
void summary_sample(const struct summary *summary, struct buffer *out);

/* Reports. */

struct report_options {
    const struct report_format *format;
    bool quiet, colour;    /* for text */
    struct strings places; /* for HTML: what was checked */
};

const struct report_format *report_format_named(const char *name);
struct report *report_open(FILE *file, const struct report_options *options);
void report_add(struct report *report, const struct verdict *verdict);
/* Locked. Adds every reported node below a folder. */
void report_add_folder(struct report *report, const struct run *run, struct node *folder, const char *prefix);
/* Frees the report. Errors of the file itself are left for output_commit. */
bool report_finish(struct report *report, const struct summary *summary, struct error *err);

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
bool saved_report_read(struct source *source, const char *name, struct saved_report *saved,
                       struct error *err);
void saved_report_free(struct saved_report *saved);
bool path_is_saved_report(const char *path);

/* Manifests. */

struct manifest_row {
    const struct node *node; /* gives the digests, and the path if that is NULL */
    const char *path;
    const struct verdict *saved; /* or this gives the digests */
};

struct manifest {
    const struct manifest_format *format;
    struct methods methods;
    const struct node *top; /* the folder that nodes' paths start from; NULL for the root */
    VECTOR(struct manifest_row) rows;
    bool unsorted;
    struct arena text;
    const struct summary *shard; /* ends a jsonl manifest, for merge */
    struct buffer earlier;       /* the text of a list that is being added to */
};

const struct manifest_format *manifest_format_named(const char *name);
/* The usual name of such a manifest; empty for a format that writes its files into the folder. */
struct label manifest_usual_name(const struct manifest *manifest);
/* Gives an empty set of methods the format's default, and refuses those that it cannot hold. */
bool manifest_choose_methods(struct manifest *manifest, struct error *err);
/* Locked, and the run must be left alone until the manifest is written. Adds the files below a folder. */
typedef void trouble_fn(void *context, const struct verdict *verdict);
void manifest_add_folder(struct manifest *manifest, const struct run *run, struct node *folder,
                         const char *prefix, trouble_fn *on_trouble, void *context);
/* Reads a list that is to be added to, and takes on its format and algorithms. */
bool manifest_continue(struct manifest *manifest, const char *path, struct error *err);
/* Excludes from a tree the files which that list has. */
void manifest_exclude_listed(const struct manifest *manifest, const char *path, struct tree *tree);
/* `path` is the file, or the folder for a format that writes several. Nothing is written unless all can be.
 */
bool manifest_save(struct manifest *manifest, const char *path, bool replace, struct error *err);
void manifest_free(struct manifest *manifest);

/* The journal of one kind of run over one folder, under $XDG_STATE_HOME. It is an aid: if it cannot be
 * written, the run goes on without it. */

struct journal *journal_open(const char *root, const struct run_options *options);
bool journal_exists(const struct journal *journal);
/* Reads it, and returns the number of files that it knows. */
size_t journal_load(struct journal *journal);
size_t journal_read(struct journal *journal, struct source *source);
/* Fits run_options.recall. Any thread, once loaded. */
bool journal_recall(void *journal, bool in_source, const char *path, struct memory *memory);
/* Call now and then, without the run's lock. It starts to write once the run is a few seconds old. */
void journal_update(struct journal *journal, struct run *run);
void journal_remove(struct journal *journal);
void journal_close(struct journal *journal);

/* JSON text. The members go into an object that has been opened, and a NULL or negative one is left out. */
void json_add_string(struct buffer *out, const char *text);
void json_add_member(struct buffer *out, const char *key, const char *text);
void json_add_count(struct buffer *out, const char *key, int64_t count);
/* A name that is not UTF-8 is written with U+FFFD, and exactly under KEY_base64. */
void json_add_path(struct buffer *out, const char *key, const char *path);

#endif
