/* What is hashed for a row, and how the result is written, as each ETL tool does it. */
#ifndef SUMSIGHT_ROWS_RECIPE_H
#define SUMSIGHT_ROWS_RECIPE_H

#include "columns.h"
#include "sumsight/digest.h"

struct recipe {
    const struct checksum_options *options;
    const struct convention_rules *rules;
    struct method method; /* for a hash code, only its length is set */
    struct picks fields;
    struct span prefix, separator, suffix, null_text;
    bool nulls_vanish;
};

/* The recipe must be freed even on failure. */
bool recipe_open(struct recipe *recipe, const struct sheet *sheet, const struct row_options *options,
                 const struct checksum_options *checksum, struct error *err);
void recipe_free(struct recipe *recipe);

/* These work on the slice's current row, and fail the slice for a value that is not of its type. */

/* False if the result is null. */
bool recipe_add_message(const struct recipe *recipe, struct cell_reader *reader, struct slice *slice,
                        struct buffer *message);
uint32_t recipe_hash_code(const struct recipe *recipe, struct cell_reader *reader, struct slice *slice);

/* Adds a result as a field. A hash code is given as its four bytes, the highest first. */
void recipe_add_result(const struct recipe *recipe, const uint8_t *digest, char delimiter,
                       struct buffer *out);

#endif
