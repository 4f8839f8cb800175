/* What the manifest formats share. */
#ifndef SUMSIGHT_REPORT_MANIFEST_H
#define SUMSIGHT_REPORT_MANIFEST_H

#include "writer.h"

/* A row with its path and digests as text. */
struct manifest_line {
    const char *path;
    int64_t size;
    bool has_counts;
    int64_t records; /* -1 unless it is a table */
    const struct methods *methods;
    const struct list_style *style;
    struct buffer digests[ALG_COUNT]; /* as text, one for each method */
    struct buffer path_text;
};

struct manifest_format {
    const char *name, *usual_name; /* the second is NULL if the algorithm gives it */
    const char *algorithms;        /* those that it can hold, the default first; NULL for any */
    bool one_algorithm, holds_counts;
    const char *forbidden; /* characters that a name cannot have in it */
    void (*header)(struct buffer *out, const struct methods *methods, bool has_counts);
    void (*row)(struct buffer *out, const struct manifest_line *file);
    /* In place of those two, for a format that writes several files into the folder. */
    bool (*save)(const struct manifest *manifest, const char *folder, bool replace, struct error *err);
};

extern const struct manifest_format gnu_manifest, bsd_manifest, sfv_manifest, hashdeep_manifest, csv_manifest,
    jsonl_manifest, sidecars_manifest, bagit_manifest;

/* Gives an empty set of methods the format's default, and refuses those that it cannot hold. */
bool manifest_check_methods(struct manifest *manifest, struct error *err);
/* Nothing is written unless all can be. `shard` ends a jsonl manifest, for merge, and may be NULL. */
bool manifest_save(struct manifest *manifest, const struct summary *shard, const char *path, bool replace,
                   struct error *err);
/* Zero `file` before the first call, and free it after the last. */
void manifest_row_text(const struct manifest *manifest, size_t row, struct manifest_line *file);
void manifest_line_free(struct manifest_line *file);
void manifest_add_gnu_line(struct buffer *out, const char *digest, const char *path,
                           const struct list_style *style);
bool manifest_load_text(const char *path, struct buffer *text, struct error *err);

#endif
