/* What a Parquet file says of itself in its footer, and its pages' own CRCs. Nothing is unpacked or decoded.
 * Any thread may call. */
#ifndef SUMSIGHT_PARQUET_H
#define SUMSIGHT_PARQUET_H

#include "sumsight/records.h"

#define PARQUET_END_BYTES ((size_t)8) /* the footer's length, and the signature */

/* A file past one of the first three is PARQUET_UNREADABLE. */
#define PARQUET_FOOTER_LIMIT (256 * MIB)
#define PARQUET_FIELD_LIMIT 1000000 /* columns, and the groups that hold them */
#define PARQUET_DEPTH_LIMIT 200
#define PARQUET_PAGE_HEADER_LIMIT (16 * MIB)

enum parquet_state {
    PARQUET_SOUND,
    PARQUET_CUT,         /* it does not end with a footer */
    PARQUET_DAMAGED,     /* its footer or a page is broken */
    PARQUET_UNREADABLE,  /* through no fault of the file: it is encrypted, or past a limit */
    PARQUET_READ_FAILED, /* a parquet_input failed, and the error is its own */
};

/* Not for ".pq", which Power Query's text files have too. */
bool name_is_parquet(struct span name);
/* Whether content starts with Parquet's signature, and is not text that happens to, such as "PARENT_ID,".
 * Give it 64 bytes if there are that many. */
bool parquet_has_signature(struct span head);
/* From the last bytes of a file of that size: how many bytes its footer and what follows take, or 0 if it is
 * cut. It needs PARQUET_END_BYTES. A footer that is encrypted or past the limit is not included. */
int64_t parquet_tail_bytes(struct span tail, int64_t size);
/* `tail` is at least the last parquet_tail_bytes of the file. Unless it is sound, *err says why not, in words
 * that follow the file's name. */
enum parquet_state parquet_count(struct span tail, int64_t size, struct record_count *count,
                                 struct error *err);

struct parquet_input {
    /* Reads exactly `length` bytes. Offsets only rise, if the file has its columns in the footer's order. */
    bool (*read)(void *context, int64_t offset, char *data, size_t length, struct error *err);
    void *context;
};

struct parquet_pages {
    int64_t count, with_crc;
};

/* Checks the footer as parquet_count does, then every page's header, and each CRC that is present. It stops
 * at the first fault, and *err names the page, column and row group. Of a page with no CRC it reads about 1
 * KiB. Encrypted columns make it PARQUET_UNREADABLE, once the others are found sound. */
enum parquet_state parquet_check_pages(struct span tail, int64_t size, const struct parquet_input *input,
                                       struct parquet_pages *pages, struct error *err);

/* A column, or a struct, list or map that holds some. */
struct parquet_field {
    const char *path;  /* "address.city", "tags[]", "scores[].key" */
    struct label type; /* "string", "decimal(9,2)", "timestamp(us,UTC)", "list" */
    bool is_optional;
};

/* For people. It owns its texts, which are escaped for a terminal. */
struct parquet_schema {
    int64_t rows, columns, row_groups;
    bool is_summary;    /* as a _metadata file is: its rows are in other files */
    const char *writer; /* may be empty */
    VECTOR(struct parquet_field) fields;
    size_t fields_left_out; /* once the paths have taken 32 MiB */
    struct arena text;
};

/* As for parquet_count. Unless it is sound, the schema is left zeroed. */
enum parquet_state parquet_schema_read(struct span tail, int64_t size, struct parquet_schema *schema,
                                       struct error *err);
/* Adds "611 records, 5 columns, 1 row group". */
void parquet_schema_totals(const struct parquet_schema *schema, struct buffer *out);
void parquet_schema_free(struct parquet_schema *schema);

/* In a terminal's columns, for lining the fields up. */
struct parquet_widths {
    int path, type;
};

struct parquet_widths parquet_schema_widths(const struct parquet_schema *schema);
/* Adds "amount  decimal(9,2)  optional". */
void parquet_field_describe(const struct parquet_field *field, struct parquet_widths widths,
                            struct buffer *out);

#endif
