/* SQLite's values, and their encoding in a buffer: a byte for the type, then 8 bytes of a number or the
 * length-prefixed bytes of a text or blob. The encoding is never stored beyond a run. */
#ifndef SUMSIGHT_ROWS_SQL_VALUE_H
#define SUMSIGHT_ROWS_SQL_VALUE_H

#include "columns.h"
#include "entry.h"

#include <sqlite3.h>

struct sql_value {
    int type; /* SQLITE_NULL and its kin */
    union {
        int64_t integer;
        double real;
        struct span bytes;
    };
};

static inline void sql_value_add(struct buffer *out, const struct sql_value *value)
{
    quick_char(out, (char)value->type);
    if (value->type == SQLITE_TEXT || value->type == SQLITE_BLOB)
        length_prefixed_add(out, value->bytes);
    else if (value->type != SQLITE_NULL)
        memcpy(quick_extend(out, sizeof value->integer), &value->integer, sizeof value->integer);
}

/* `rest` must start with an encoded value. */
static inline void sql_value_take(struct span *rest, struct sql_value *value)
{
    *value = (struct sql_value){ .type = *rest->at };
    *rest = (struct span){ rest->at + 1, rest->length - 1 };
    if (value->type == SQLITE_TEXT || value->type == SQLITE_BLOB) {
        length_prefixed_take(rest, &value->bytes);
    } else if (value->type != SQLITE_NULL) {
        memcpy(&value->integer, rest->at, sizeof value->integer);
        *rest = span_from(*rest, sizeof value->integer);
    }
}

/* The bytes belong to `from`. With SQLITE_TEXT for the type, a number or blob is converted. */
void sql_value_read(struct sql_value *value, sqlite3_value *from, int type);
/* The bytes are not copied. Returns SQLite's result code. */
int sql_value_bind(sqlite3_stmt *statement, int parameter, const struct sql_value *value);

/* The type of the values that a column of the delivery gives, nulls aside. */
int sql_type_of(enum value_type type);
/* What is stored for a cell of the slice's row, valid until the reader's next use. A cell that is not of its
 * type fails the slice. False if the cell is empty. */
bool sql_value_from_cell(struct sql_value *value, struct cell_reader *reader, struct slice *slice,
                         const struct selected_column *selected);

#endif
