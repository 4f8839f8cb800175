/* Comparing values as SQLite would once they are stored. A column's affinity converts what is put into it, so
 * the text "007" equals the 7 in an INTEGER column. */
#ifndef SUMSIGHT_ROWS_AFFINITY_H
#define SUMSIGHT_ROWS_AFFINITY_H

#include "sql_value.h"

/* INTEGER affinity stores values just as NUMERIC does. */
enum affinity { AFFINITY_NONE, AFFINITY_TEXT, AFFINITY_NUMERIC, AFFINITY_REAL };

/* For the declared type of a column that CREATE TABLE AS has made, which may be NULL. */
enum affinity affinity_of_derived_type(const char *type);

/* Conversions between text and numbers are left to SQLite, in a database in memory that is opened when it is
 * first needed. Zeroed but for `is_utf16`, a converter is ready to use. It must not move. */
struct converter {
    bool is_utf16; /* the encoding of the database that will store the values */
    sqlite3 *db;
    sqlite3_stmt *statement;
    enum affinity affinity; /* this and `out` are for the conversion under way */
    struct buffer *out;
};

/* Encodes a value that is stored. Two encodings are the same just if SQL's IS holds, with BINARY collation.
 */
void comparable_add(struct buffer *out, const struct sql_value *value);
/* Likewise for a value that a column with this affinity is given. */
void comparable_add_converted(struct buffer *out, struct converter *converter, enum affinity affinity,
                              const struct sql_value *value);
void converter_close(struct converter *converter);

#endif
