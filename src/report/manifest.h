/* What the manifest formats share. */
#ifndef SUMSIGHT_REPORT_MANIFEST_H
#define SUMSIGHT_REPORT_MANIFEST_H

#include "writer.h"

/* What every format takes that is one file. */
#define LIST_OPTIONS (MANIFEST_CRLF | MANIFEST_PREFIX | MANIFEST_SIGN)

struct manifest_column {
    enum cell_role {
        CELL_PATH,
        CELL_FOLDER,
        CELL_SIZE,
        CELL_RECORDS,
        CELL_ALGORITHM,
        CELL_ANY_DIGEST,
        CELL_DIGEST
    } role;
    const char *heading;
    int64_t number;       /* from 1, in a table with no header; otherwise 0 */
    struct method method; /* of CELL_DIGEST */
};

/* A row with its path and digests as text. */
struct manifest_line {
    const struct manifest *manifest;
    const char *path;
    int64_t size;
    int64_t records; /* -1 unless it is a table */
    const struct methods *methods;
    const struct list_style *style;
    struct buffer digests[ALG_COUNT]; /* as text, one for each method */
    struct buffer path_text;
};

struct manifest_format {
    const char *name, *usual_name; /* the second is NULL if the algorithm gives it */
    const char *algorithms;        /* those that it can hold, the default first; NULL for any */
    unsigned takes;                /* enum manifest_option */
    bool one_algorithm;
    char delimiter;        /* of a table */
    const char *forbidden; /* characters that a name cannot have in it */
    void (*header)(struct buffer *out, const struct manifest *manifest);
    void (*row)(struct buffer *out, const struct manifest_line *file);
    /* In place of those two, for a format that writes several files into the folder. */
    bool (*save)(const struct manifest *manifest, const char *folder, bool replace, struct error *err);
    bool (*preview)(const struct manifest *manifest, const char *folder, size_t row_count, struct buffer *out,
                    struct error *err);
};

extern const struct manifest_format gnu_manifest, bsd_manifest, sfv_manifest, hashdeep_manifest, csv_manifest,
    tsv_manifest, jsonl_manifest, sidecars_manifest, bagit_manifest;

/* Gives an empty set of methods the format's default, and refuses those that it cannot hold. */
bool manifest_check_methods(struct manifest *manifest, struct error *err);
/* Refuses a row whose name the format cannot hold. */
bool manifest_check_names(const struct manifest *manifest, struct error *err);
/* Nothing is written unless all can be. `shard` ends a jsonl manifest, for merge, and may be NULL. */
bool manifest_save(struct manifest *manifest, const struct summary *shard, const char *path, bool replace,
                   struct error *err);
/* Zero `file` before the first call, and free it after the last. */
void manifest_row_text(const struct manifest *manifest, size_t row, struct manifest_line *file);
void manifest_line_free(struct manifest_line *file);
void manifest_add_gnu_line(struct buffer *out, const char *digest, const char *path,
                           const struct list_style *style);
void manifest_add_digest(struct buffer *out, const struct digest *digest, const struct list_style *style);
void manifest_end_line(struct buffer *out, const struct list_style *style);
bool manifest_load_text(const char *path, struct buffer *text, struct error *err);

/* manifest_update.c */
/* Parses the text of the list that is being continued, and takes its prefix off the names. */
void manifest_parse_earlier(const struct manifest *manifest, const char *path, struct parsed *parsed);

/* manifest_options.c */
/* Once the format and the methods are known. Refuses the options that the format cannot honour. */
bool manifest_apply_options(struct manifest *manifest, struct error *err);
/* Whether it is UTF-8 with no control character. */
bool manifest_text_is_printable(struct span text);

/* manifest_table.c */
/* Takes the columns from the options, and with them the methods and whether there are counts. */
bool manifest_read_columns(struct manifest *manifest, struct error *err);
/* Path, size, each method and any counts. */
void manifest_use_usual_columns(struct manifest *manifest);

/* bag_info.c */
bool bag_info_check(const struct strings *fields, struct error *err);
/* Adds the fields of the folder's bag-info.txt that are neither computed nor given, and then the given ones.
 */
bool bag_info_add_fields(struct buffer *out, const struct manifest *manifest, const char *folder,
                         struct error *err);

#endif
