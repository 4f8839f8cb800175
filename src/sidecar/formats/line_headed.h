/* Lists in which a name heads the lines with its digests. */
#ifndef SUMSIGHT_SIDECAR_LINE_HEADED_H
#define SUMSIGHT_SIDECAR_LINE_HEADED_H

#include "parse.h"

enum headed_kind {
    HEADED_BLANK,  /* or a rule, a fence around code, or a command */
    HEADED_NAME,   /* clearly a file's */
    HEADED_WORD,   /* a title, or a name with no extension */
    HEADED_OBJECT, /* the heading that gsutil or gcloud gives an object */
    HEADED_DIGEST, /* with or without a label, and perhaps damaged */
    HEADED_LABEL,  /* an algorithm's name alone */
    HEADED_FACT,   /* any other key and value */
    HEADED_ENTRY,  /* a digest among other words, which is for the other grammars */
    HEADED_PROSE,
};

struct headed_line {
    enum headed_kind kind;
    size_t margin; /* the width of its indent and bullet */
    bool is_marked_up, is_title, has_colon;
    struct span key, value;
    struct column column;
};

struct headed_line headed_line_of(struct parse *parse, struct span text);

/* The record being gathered. Its first field is the name. */
struct headed {
    enum headed_kind kind; /* of its heading; HEADED_BLANK if none is open */
    uint32_t line;
    size_t margin, field_margin;
    bool has_digest;
    size_t description_lines;
    bool is_noncurrent, is_transcoded; /* of an object in a bucket */
    VECTOR(struct field) fields;
    struct arena text;

    /* These outlast a record. */
    struct method label;    /* from the last line that named an algorithm alone */
    size_t margin_of_names; /* one more than that of the last name with a digest */
    bool follows_blank;
    bool is_cloud_listing; /* by the text's first line; further down, such lines may be an example */
    int64_t uncounted_objects;
};

#endif
