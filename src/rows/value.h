/* Typed values: reading them from cells, and Java's text and hash code for each, which Apache Hop uses. */
#ifndef SUMSIGHT_ROWS_VALUE_H
#define SUMSIGHT_ROWS_VALUE_H

#include "sumsight/rows.h"

#define NUMBER_LENGTH_LIMIT 4096

/* A parsed cell. Its spans point into the cell's text. */
struct value {
    enum value_type type;
    struct span text;
    int64_t integer;             /* also a boolean, or a date's seconds since 1970 */
    bool negative;               /* of a number or bignumber */
    struct span whole, fraction; /* digits, with no leading zeros in `whole`; a date has a fraction too */
    bool has_time;               /* a date that was written with a time of day */
    bool is_unknown_word; /* a boolean that is neither a true nor a false word, and is taken for false */
};

bool value_type_parse(struct span name, enum value_type *type);

/* NULL, or what is wrong and what to do about it. */
const char *value_parse(enum value_type type, struct span text, enum date_order order, struct value *value);
double value_number(const struct value *value);
void value_add_java_text(struct buffer *out, const struct value *value);
/* The text that PostgreSQL casts the value to. */
void value_add_sql_text(struct buffer *out, const struct value *value);
/* Strings must be UTF-8. */
uint32_t value_java_hash(const struct value *value);
/* A text that is the same for equal values, and only for those. */
void value_add_plain_text(struct buffer *out, const struct value *value);

/* date.c */
const char *date_parse(struct span text, enum date_order order, struct value *value);
void date_add_java_text(struct buffer *out, const struct value *value);
void date_add_plain_text(struct buffer *out, const struct value *value);
void date_add_sql_text(struct buffer *out, const struct value *value);
int64_t date_milliseconds(const struct value *value);

/* number.c */
const char *decimal_parse(struct span text, struct value *value);
void number_add_java_text(struct buffer *out, const struct value *value);
void number_add_sql_text(struct buffer *out, const struct value *value);
void bignumber_add_sql_text(struct buffer *out, const struct value *value);
void bignumber_add_java_text(struct buffer *out, const struct value *value);
void bignumber_add_plain_text(struct buffer *out, const struct value *value);
uint32_t bignumber_java_hash(const struct value *value);
void integer_add_text(struct buffer *out, int64_t integer);
struct span decimal_trim_trailing_zeros(struct span digits);

#endif
