/* Checksums of a table's rows, and what changed between two deliveries. Any thread may call these; each
 * starts threads of its own. On false, *err names the cause, and no file or database has changed
 * unless *err says so. */
#ifndef SUMSIGHT_ROWS_H
#define SUMSIGHT_ROWS_H

#include "sumsight/sheet.h"

enum value_type {
    TYPE_STRING,
    TYPE_INTEGER,
    TYPE_NUMBER,
    TYPE_BIGNUMBER,
    TYPE_BOOLEAN,
    TYPE_DATE,
    TYPE_COUNT
};

const char *value_type_name(enum value_type type);

enum date_order { DATE_ORDER_UNKNOWN, DATE_DAY_FIRST, DATE_MONTH_FIRST };

/* How to read a delivery, and which of its columns matter. */
struct row_options {
    struct sheet_options sheet;
    struct strings keys, fields, ignored; /* each a list of names, written like a row of CSV */
    struct strings types;                 /* each NAME:TYPE */
    bool trim, empty_is_string;
    bool allow_unterminated; /* a last row with no line end is not taken for a truncated file */
    enum date_order date_order;
    int64_t memory_bytes; /* for changes and apply, or 0 for the default; past it, keys go to scratch files */
    /* Optional. Called with a remark on how a file was read. */
    void (*note)(const char *text);
    /* Optional. Called with a warning that the result may be wrong; --quiet does not hide these. */
    void (*warn)(const char *text);
};

/* Receives CSV text, in whole rows. The output is complete only after `finish` has succeeded. */
struct row_sink {
    bool (*write)(struct row_sink *sink, struct span text, struct error *err);
    bool (*finish)(struct row_sink *sink, struct error *err);
    struct output *output; /* gets the inputs' permissions; NULL if the text goes to no file */
};

/* A file that appears whole or not at all, or standard output. A terminal gets controls escaped. */
struct file_sink {
    struct row_sink sink;
    struct output out;
    bool terminal;
    bool durable; /* set it to sync standard output too, as any other file is */
};

bool file_sink_open(struct file_sink *file, const char *path, bool replace, struct error *err);
/* Discards the file unless it was finished. */
void file_sink_close(struct file_sink *file);

/* Checksums. In each list of names the default is first, and NULL is last. */

enum checksum_type {
    CHECKSUM_MD5,
    CHECKSUM_SHA1,
    CHECKSUM_SHA256,
    CHECKSUM_SHA384,
    CHECKSUM_SHA512,
    CHECKSUM_CRC32,
    CHECKSUM_ADLER32,
    CHECKSUM_HASHCODE,
};
enum result_type { RESULT_HEX, RESULT_STRING, RESULT_BINARY };
enum convention { LIKE_HOP, LIKE_INFORMATICA, LIKE_DBT, LIKE_AUTOMATEDV, LIKE_AUTOMATEDV_KEY };

extern const char *const checksum_type_names[], *const checksum_result_type_names[],
                                                    *const checksum_convention_names[];

/* Zeroed, these are the defaults. A NULL separator or null text means the one that `like` implies. */
struct checksum_options {
    enum checksum_type type;
    enum result_type result_type;
    enum convention like;
    const char *result_field, *prefix, *separator, *suffix, *null_text;
    bool upper_hex;
};

bool rows_checksum(const char *path, const struct row_options *options,
                   const struct checksum_options *checksum, struct row_sink *sink, struct error *err);

/* A null checksum is empty. */
typedef void preview_fn(void *context, struct span row, struct span checksum);

/* Calls `show` for each row of `text`, which holds the first rows of the sheet. It does no I/O. */
bool rows_preview(const struct sheet *sheet, struct span text, const struct row_options *options,
                  const struct checksum_options *checksum, preview_fn *show, void *context,
                  struct error *err);

/* Changes. */

#define DEFAULT_ROW_MEMORY ((int64_t)(256 * MIB))

/* How many of the old rows a delivery may delete. Zeroed, it is half of them. */
struct deletion_limit {
    bool given, is_percent;
    double amount;
};

bool deletion_limit_parse(struct deletion_limit *limit, const char *text);

struct change_counts {
    int64_t added, changed, deleted, unchanged;
};

/* The caller frees it. */
char *change_counts_describe(struct change_counts counts);

struct change_options {
    const char *old_path, *state_path; /* exactly one is set */
    const char *run_id;       /* or NULL; a second run with this ID and these rows repeats the changes */
    const char *change_field; /* NULL for "change" */
    struct deletion_limit max_deleted;
    bool partial, show_old, dry_run, again;
};

bool rows_changes(const char *path, const struct row_options *options, const struct change_options *change,
                  struct row_sink *sink, struct change_counts *counts, struct error *err);
/* Where the state before the last change is kept. The caller frees it. */
char *rows_previous_state_path(const char *state_path);

struct apply_options {
    const char *database, *table;
    struct deletion_limit max_deleted;
    bool delete, dry_run;
};

bool rows_apply(const char *path, const struct row_options *options, const struct apply_options *apply,
                struct change_counts *counts, struct error *err);

#endif
