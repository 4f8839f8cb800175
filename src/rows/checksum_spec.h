/* What is hashed for a row, and how the result is written, as each ETL tool does it. */
#ifndef SUMSIGHT_ROWS_CHECKSUM_SPEC_H
#define SUMSIGHT_ROWS_CHECKSUM_SPEC_H

#include "columns.h"
#include "sumsight/digest.h"

struct checksum_spec {
    const struct checksum_options *options;
    const struct convention_rules *rules;
    struct method method; /* for a hash code, only its length is set */
    struct selection fields;
    struct span prefix, separator, suffix, null_text;
    bool skips_nulls;
};

/* The spec must be freed even on failure. */
bool checksum_spec_open(struct checksum_spec *spec, const struct sheet *sheet,
                        const struct row_options *options, const struct checksum_options *checksum,
                        struct error *err);
void checksum_spec_free(struct checksum_spec *spec);

/* These work on the slice's current row, and fail the slice for a value that is not of its type. */

/* False if the result is null. */
bool checksum_spec_add_message(const struct checksum_spec *spec, struct cell_reader *reader,
                               struct slice *slice, struct buffer *message);
uint32_t checksum_spec_hash_code(const struct checksum_spec *spec, struct cell_reader *reader,
                                 struct slice *slice);

/* Adds a result as a field. A hash code is given as its four bytes, the highest first. */
void checksum_spec_add_result(const struct checksum_spec *spec, const uint8_t *digest, char delimiter,
                              struct buffer *out);

#endif
