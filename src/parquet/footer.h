/* A Parquet footer in memory. Its spans point into the bytes that it was read from. */
#ifndef SUMSIGHT_PARQUET_FOOTER_H
#define SUMSIGHT_PARQUET_FOOTER_H

#include "sumsight/parquet.h"
#include "thrift.h"

#define SIGNATURE_BYTES 4

enum repetition { REQUIRED, OPTIONAL, REPEATED };

/* The members of the format's LogicalType that the code names. */
enum logical_kind {
    LOGICAL_NONE,
    LOGICAL_STRING,
    LOGICAL_MAP,
    LOGICAL_LIST,
    LOGICAL_ENUM,
    LOGICAL_DECIMAL,
    LOGICAL_DATE,
    LOGICAL_TIME,
    LOGICAL_TIMESTAMP,
    LOGICAL_INTERVAL,
    LOGICAL_INTEGER,
    LOGICAL_NULL,
    LOGICAL_JSON,
    LOGICAL_BSON,
};

enum time_unit { UNIT_NONE, UNIT_MS, UNIT_US, UNIT_NS };

struct logical_type {
    int kind;      /* enum logical_kind, or a later one */
    int unit;      /* enum time_unit, or a later one */
    int32_t width; /* a decimal's digits, or an integer's bits */
    int32_t scale;
    bool is_signed, is_utc;
};

/* A node of the schema: a column if it has a physical type and no children. */
struct element {
    struct span name;
    struct logical_type logical;
    int32_t physical; /* -1 for none */
    int32_t fixed_bytes, children;
    uint32_t parent;
    uint8_t depth, repetition;
};

/* The pages of one column in one row group. */
struct chunk {
    int64_t start, length, values;
    bool is_encrypted;
};

struct footer {
    int64_t start; /* where the file's data ends */
    int64_t rows;
    struct span writer;
    VECTOR(struct element) elements; /* depth first, from the root */
    VECTOR(struct chunk) chunks;     /* row group after row group, each with every column */
    size_t columns, row_groups;
    bool is_summary; /* its chunks are in other files */
};

/* As for parquet_count. The caller frees the footer in any case. */
enum parquet_state footer_read(struct footer *footer, struct span tail, int64_t size, struct error *err);
void footer_free(struct footer *footer);

/* element.c */
struct element element_read(struct thrift *in);
bool element_is_column(const struct element *element);
struct label element_type_name(const struct element *element);

/* schema.c */
/* Makes a tree of the elements, and counts the columns. */
enum parquet_state schema_link(struct footer *footer, struct error *err);
uint64_t schema_hash(const struct footer *footer);
/* Adds the path of the column with that index, escaped for a terminal. */
void schema_column_path(const struct footer *footer, size_t column, struct buffer *out);

#define FAIL_AS(state, err, ...) (error_set(err, 0, __VA_ARGS__), state)

#endif
