/* A run: one tree, the sidecars found in it, and a verdict for every file that was asked about.
 *
 * A run works on threads of its own. Any thread may call these functions. What it has found is read
 * through sumsight/results.h. */
#ifndef SUMSIGHT_VERIFY_H
#define SUMSIGHT_VERIFY_H

#include "sumsight/base.h"
#include "sumsight/digest.h"
#include "sumsight/notice.h"
#include "sumsight/records.h"
#include "sumsight/scan.h"
#include "sumsight/sidecar_resolve.h"
#include "sumsight/signature.h"

enum status {
    STATUS_MATCH = 1,
    STATUS_MISMATCH,
    STATUS_MISSING,
    STATUS_UNLISTED,
    STATUS_ERROR,
    STATUS_SKIPPED, /* the last that is reported */
    STATUS_PENDING,
    STATUS_IGNORED, /* missing, under --ignore-missing */
    STATUS_QUIET,   /* a folder, a healthy sidecar or a signature */
    STATUS_COUNT,
    STATUS_NONE = 0, /* nobody asked */
};

/* In the order of preference. */
enum cause {
    CAUSE_NONE,
    CAUSE_EMPTY,
    CAUSE_TRUNCATED,
    CAUSE_ERROR_PAGE,
    CAUSE_LFS_POINTER,
    CAUSE_LINE_ENDINGS,
    CAUSE_COMPRESSED,
    CAUSE_ENCRYPTED,
    CAUSE_WRONG_TYPE,
    CAUSE_ZERO_FILLED,
    CAUSE_RECORD_COUNT,
    CAUSE_GAP,
    CAUSE_SWAPPED,
    CAUSE_RENAMED,
    CAUSE_COUNT
};

/* What is wrong with the delivery itself, for a file whose status is an error. */
enum fault_kind {
    FAULT_UNKNOWN, /* or on this side, as for a file that cannot be read */
    FAULT_DAMAGED_LIST,
    FAULT_SIGNATURE,
    FAULT_ARCHIVE,
    FAULT_ENTRY, /* it leads outside the delivery, or is ambiguous */
    FAULT_NOT_A_FILE,
    FAULT_CONTENT, /* its own content shows that it is cut, or is not what its name says */
    FAULT_KIND_COUNT
};

enum role {
    ROLE_DATA,
    ROLE_LIST,
    ROLE_DAMAGED_LIST, /* some of its entries may still count */
    ROLE_FAILED_LIST,  /* named like one, with no entries; data if a list covers it and it matches */
    ROLE_SIGNATURE,
    ROLE_BAG_TAG,
    ROLE_OCFL_METADATA, /* a declaration, or a description of the storage root */
    ROLE_IGNORED_LIST,
};

/* What a copy did with a file. Of several destinations, the last in this order counts. */
enum copy_result {
    COPY_RESULT_NONE,
    COPY_RESULT_LEFT_OUT, /* it has no content, and a notice names it */
    COPY_RESULT_PRESENT,  /* it was there already, and equals the source */
    COPY_RESULT_COPIED,
    COPY_RESULT_REPLACED,
    COPY_RESULT_WOULD_COPY,
    COPY_RESULT_WOULD_REPLACE,
    COPY_RESULT_STOPPED, /* the copy ended before its turn */
    COPY_RESULT_FAILED,
    COPY_RESULT_DIFFERS, /* what was read in the destination is not what the source has */
    COPY_RESULT_COUNT
};

/* NULL for COPY_RESULT_NONE. */
const char *copy_result_name(enum copy_result result);
/* Whether the destination has the source's content. */
bool copy_result_is_proved(enum copy_result result);

enum exit_code { EXIT_GOOD, EXIT_DIFFERS, EXIT_TROUBLE, EXIT_UNPROVEN };

const char *status_name(enum status status);
const char *cause_name(enum cause cause);
/* NULL for FAULT_UNKNOWN. */
const char *fault_kind_name(enum fault_kind fault);
bool status_is_problem(enum status status);

/* What a comparison and a copy both give notice of. */
extern const struct notice_topic notice_lacks_link, notice_lacks_special_file, notice_link_followed;

struct totals {
    int64_t files[STATUS_COUNT], bytes[STATUS_COUNT];
    int64_t waived[STATUS_SKIPPED]; /* those of `files` whose waiver holds */
    int64_t counted;                /* unlisted files whose record counts agree */
};

void totals_add(struct totals *sum, const struct totals *more);
int64_t totals_waived(const struct totals *totals);
/* The files with that status, less the waived ones. */
int64_t totals_unwaived(const struct totals *totals, enum status status);
/* Whether a file differs, is missing or is an error, and is not waived. */
bool totals_have_problems(const struct totals *totals);
/* Whether any file matches, or under --allow-unlisted has its listed number of records. */
bool totals_verify_something(const struct totals *totals, bool allow_unlisted);
enum exit_code totals_exit_code(const struct totals *totals, bool allow_unlisted);
enum exit_code exit_code_worse(enum exit_code a, enum exit_code b);

struct sidecar {
    struct node *node; /* NULL for a typed digest, and for the source of a comparison */
    const char *path, *format;
    const char *columns; /* the keys that gave its entries, as --columns takes them; or NULL */
    /* Of its first entries: a bit for each algorithm that it names, and one for each length less 1 of the
     * digests whose algorithm it does not name. */
    uint64_t named_algorithms, unnamed_lengths;
    bool has_user_columns;
    const char *problem; /* NULL if it is healthy */
    const char *signer;  /* set if a signature was checked and is good */
    bool is_signed;
    bool is_store;           /* it stands for a bucket's own checksums */
    bool has_true_etags;     /* of such a one: an ETag has agreed with a file, so they are digests */
    bool may_hold_id;        /* it is a marker, whose digest may be of something else */
    bool is_untrusted;       /* the keyring does not vouch for it */
    bool was_named;          /* by the user, so --ignore-sidecar does not apply to it */
    bool is_placed;          /* it leads nowhere as written, so its files were looked for elsewhere */
    unsigned resend_number;  /* of the resend that it came with; or 0 */
    bool in_scope;           /* it, or a file that it lists, was asked about */
    struct notices *notices; /* NULL if it gave none */
    struct entry_counts counts;
    uint8_t
        learned[DIGEST_MAX + 1]; /* by length: the algorithm that its unlabelled digests turned out to be */
};

/* Adds how it was read: "A checksum file (table) with 3 entries. Columns: path=File,md5=Sum." */
void sidecar_describe(const struct sidecar *sidecar, struct buffer *out);

/* Which files are read. The others are still checked for presence and size, except those of another shard. */
struct selection {
    int64_t sample_count;  /* 0 for no sample by count */
    double sample_percent; /* 0 for none */
    uint64_t seed;
    uint32_t shard_index, shard_count; /* from 1; 0 for no shards */
    const struct map *only;            /* paths of files and folders; NULL for all */
    const struct map *passed;          /* path -> an earlier report's verdict that needs no second read */
};

/* "300" or "2.5%". */
bool selection_parse_sample(struct selection *selection, const char *text);
bool selection_is_sample(const struct selection *selection);
/* How many of that many files the sample takes; 0 if it is no sample. */
int64_t selection_sample_size(const struct selection *selection, int64_t population);

/* What a file plainly is, though its name says otherwise. */
enum suspicion {
    SUSPICION_NONE,
    SUSPICION_ERROR_PAGE,
    SUSPICION_WEB_PAGE,
    SUSPICION_LFS_POINTER,
    SUSPICION_CUT_PARQUET,
    SUSPICION_DAMAGED_PARQUET,
    SUSPICION_COUNT
};

/* "an error page"; NULL for none. */
const char *suspicion_text(enum suspicion suspicion);

enum counting {
    COUNTING_NOT_TRIED,
    COUNTING_NEEDS_EXAMINER, /* the pool cannot do it, as for compressed content */
    COUNTING_DONE,           /* though its format may have no records */
    COUNTING_FAILED,         /* its compressed stream, or its Parquet footer, is cut or broken */
    COUNTING_UNAVAILABLE,    /* it is encrypted, an archive of several files, or past a limit */
};

/* What a read shows of a file's content, besides its digests. A zeroed one shows nothing. */
struct content_facts {
    struct record_count count; /* with COUNTING_DONE */
    uint8_t counting;          /* enum counting */
    uint8_t suspicion;         /* enum suspicion */
    bool is_plain_data;        /* its first bytes were tested, and are not a checksum file's */
};

/* Counts a file's records, also if it is compressed or is a zip of one file. Of a Parquet file it reads only
 * the ends. Any thread; it waits for the store, and ends once the throttle, which may be NULL, is cancelled.
 */
bool records_of_file(struct tree *tree, const struct node *node, struct throttle *throttle,
                     struct content_facts *facts, struct error *err);
/* Its records without headers and trailers. */
int64_t record_count_data(const struct record_count *count);

/* What a listed record count includes. */
enum counted {
    COUNTED_NOT, /* the file was not counted */
    COUNTED_DATA,
    COUNTED_WITH_HEADER,
    COUNTED_WITH_TRAILER,
    COUNTED_WITH_HEADER_AND_TRAILER,
    COUNTED_DATA_LINES,
    COUNTED_ALL_LINES,
    COUNTED_KIND_COUNT
};

/* "with-header" for programs, and "with the header" for people. NULL for COUNTED_NOT. */
const char *counted_name(enum counted counted);
const char *counted_text(enum counted counted);

/* Digests from an earlier read, good while the file's stamp is the same. */
struct cached_digests {
    uint64_t stamp;
    int64_t read_at; /* 0 if this process read it */
    struct digests digests;
    struct content_facts content;
};

/* An operator's acceptance of one file's verdict. It holds while `content` and `claim` are the file's. */
struct waiver {
    const char *path; /* from the root of the run */
    const char *content, *claim;
    const char *reason, *by, *at;
};

/* A zeroed list is empty. */
struct waivers {
    struct waiver *items;
    size_t count, capacity;
    struct arena text;
};

/* Copies it. */
void waivers_add(struct waivers *waivers, const struct waiver *waiver);
void waivers_free(struct waivers *waivers);

enum run_mode {
    RUN_VERIFY,         /* files are judged by the checksum files that are found or given */
    RUN_MANIFEST,       /* files are only hashed, and checksum files are ordinary files */
    RUN_COMPARE,        /* files are judged by their counterparts in a source */
    RUN_COMPARE_SOURCE, /* the run over that source, which a comparison opens by itself */
    RUN_INTAKE,         /* as RUN_VERIFY, but the caller has the files read in its own order */
};

/* A checksum file that exists only as text. */
struct pasted_list {
    const char *name;   /* by which verdicts cite it */
    const char *folder; /* that its entries start from, as a path from the root */
    struct span text;
};

struct pasted_lists {
    struct pasted_list *items;
    size_t count, capacity;
};

/* Everything that it points to must outlive the run. */
struct run_options {
    enum run_mode mode;
    bool is_copying;                 /* with RUN_VERIFY: the caller has each file read, as in fetch.h */
    const struct fetch_hooks *hooks; /* for RUN_INTAKE; optional when copying */
    struct tree_options tree;
    /* Only files that are named like checksum files are read, until run_read_nodes, run_need or run_expect
     * asks for others. Until then a listed file is pending, unless its size is wrong. Not for comparisons. */
    bool on_demand;
    struct methods always; /* computed for every file */
    bool hash_unlisted;    /* a file with no checksum gets a SHA-256, last */
    bool ignore_missing, deep;
    bool no_counts;                  /* listed record counts are not checked */
    bool ignores_store_checksums;    /* a bucket's own; a comparison then downloads every file */
    bool counts_every_file;          /* for a manifest that gives record counts */
    bool decrypt;                    /* a listed file that is there only encrypted is read through gpg */
    struct strings ignored_sidecars; /* globs of sidecars to ignore */
    /* Except in a comparison: places whose files are laid over the tree, the later over the earlier. Opening
     * the run then lists all of them and the delivery, which may take long. */
    struct strings resends;
    struct strings resend_lists; /* the lists that requests will name, which also show where files belong */
    struct pasted_lists pasted_lists;
    const char *encoding, *columns; /* as in struct parse_options */
    const struct keyring *keyring;
    int64_t part_bytes; /* of multipart ETags; 0 tries the usual ones */
    struct selection selection;
    size_t jobs;
    int64_t bytes_per_second;
    int64_t timeout_seconds; /* for one path, and for run_wait; 0 for no limit */
    const char *source;      /* the place to compare with */
    bool source_is_file;     /* then the request names one detached file */
    bool log_reads;          /* for results_take_reads */
    /* Optional. Called on the run's threads without its lock. */
    bool (*recall)(void *context, bool in_source, const char *path, struct cached_digests *cached);
    void *recall_context;
    const struct wakeup *wakeup; /* optional: sent at the first change after each results_progress */
};

/* What to judge. The run copies it. */
struct request {
    const char *folder;      /* from the root; NULL for none */
    bool recursive;          /* its subfolders too */
    struct strings files;    /* names in the root */
    struct strings detached; /* paths as the user gave them */
    struct strings lists;    /* likewise, of checksum files to use */
    bool scan_only;          /* only fill the tree; a later request judges */
    bool claims_only;        /* find the lists and put their claims on the files, but judge nothing */
    bool lists_only;         /* report their entries, and look for no other sidecars */
    const struct parsed_digest *expected; /* of the files; no sidecars are looked for */
};

struct run *run_open(const char *place, const struct run_options *options, struct error *err);
void run_request(struct run *run, const struct request *request);
/* In a run that reads on demand: reads these files, and all that were asked about below these folders. */
void run_read_nodes(struct run *run, struct node *const *nodes, size_t count);
/* False if there is still work after that long. If nothing gets on for the run's timeout, everything that is
 * awaited becomes an error; then only reading the verdicts may follow. One thread at a time may wait. */
bool run_wait(struct run *run, double seconds);
/* For that thread: whether the run was given up in that way. */
bool run_has_stalled(const struct run *run);
/* Stops the work for good, without waiting. What was read stays readable. */
void run_cancel(struct run *run);
void run_pause(struct run *run, bool paused);
/* Stops the work and waits for it. A run whose threads are known to be stuck is left as it is. */
void run_close(struct run *run);
struct tree *run_tree(const struct run *run);
/* The run over the source of a comparison, or NULL. */
struct run *run_source(const struct run *run);

/* These files are read before any others. */
void run_focus(struct run *run, struct node *const *nodes, size_t count);
/* Computes one more digest of these files. */
void run_need(struct run *run, struct node *const *nodes, size_t count, struct method method);
/* Checks a digest from the user against a file, in place of any given before. */
void run_expect(struct run *run, struct node *node, const struct parsed_digest *digest);
/* Withdraws the verdict on a file whose stamp is now another than the one that was read. `before` is the
 * node's stamp from before the store was asked: if a read has ended since, that saw the file later. */
void run_check_stamp(struct run *run, struct node *node, uint64_t before, uint64_t now);

/* Makes these the run's waivers, in place of any before, and empties the list. They are applied now, and
 * whenever the run has finished. A file that has one is read for its SHA-256. */
void run_take_waivers(struct run *run, struct waivers *waivers);
/* Adds a waiver for each file as it is now, with the reason, name and time of `statement`. Waits until they
 * have been read. Fails for a file that has no problem, or whose content cannot be read. */
bool run_make_waivers(struct run *run, const struct nodes *files, const struct waiver *statement,
                      struct waivers *waivers, struct error *err);

/* Examines the tree again, without reading any content. Whatever has changed, gone or appeared since the run
 * saw it becomes an error. The work is done on threads of its own, which a stalled mount may keep for good.
 * `written` holds the files that this program has made since, and is copied. */
struct confirmation *confirmation_start(struct run *run, const struct own_file *written,
                                        size_t written_count);
/* False if there is still work after that long. */
bool confirmation_wait(struct confirmation *confirmation, double seconds);
/* Grows while the disk answers. */
size_t confirmation_progress(const struct confirmation *confirmation);

/* For each path that the user named, whether it is a checksum file and not data. The caller frees the array.
 */
bool *operands_find_lists(const struct strings *paths, const struct run_options *options);
/* The same for a file in the top folder of a run, in any store. Nothing is added to the run. */
bool operands_is_list(struct run *run, const char *name);

/* The most damaged files that `population` can hold, at 95% confidence, when a uniform sample of `size`
 * showed `failures` of them: the exact hypergeometric bound. */
int64_t sample_bound(int64_t population, int64_t size, int64_t failures);

/* What libmagic calls the content, up to its first comma. Slow; for one file at a time. */
void content_type(struct span head, struct buffer *out);

#endif
