/* What the report formats share. */
#ifndef SUMSIGHT_REPORT_WRITER_H
#define SUMSIGHT_REPORT_WRITER_H

#include "sumsight/report.h"

#include <stdlib.h>

/* A checksum file that the reported verdicts refer to. */
struct sidecar_use {
    const char *path, *signer, *algorithm;
    bool is_signed;
    int64_t check_count;
};

struct report {
    struct report_options options;
    FILE *file;
    struct buffer line; /* written out after each call of a format */
    VECTOR(struct sidecar_use *) sidecars;
    struct map sidecars_by_path;
    int64_t verdict_count; /* not counting the one that is being added */
    int64_t read_earlier_count;
    bool failed;
    struct error error;
    void *state; /* the format's, freed by its `finish` */
};

struct report_format {
    const char *name;
    const char *header;
    void (*add)(struct report *report, const struct verdict *verdict);
    void (*finish)(struct report *report, const struct summary *summary); /* optional */
};

extern const struct report_format text_format, jsonl_format, csv_format, html_format, paths_format,
    paths0_format, note_format;

struct report *report_open(FILE *file, const struct report_options *options);
/* If not, a match needs report_add only if it is signed for or was read by an earlier run. */
bool report_shows_matches(const struct report *report);
void report_add(struct report *report, const struct verdict *verdict);
void report_flush(struct report *report);
/* Frees the report. Errors of the file itself are left for output_commit. */
bool report_finish(struct report *report, const struct summary *summary, struct error *err);
void jsonl_add_summary(struct buffer *out, const struct summary *summary);

#endif
