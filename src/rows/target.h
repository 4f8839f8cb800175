/* The SQLite table that `rows apply` brings up to date. The delivery is first staged in a temporary table
 * whose columns convert values as the target's do, so that what is compared is what would be stored. */
#ifndef SUMSIGHT_ROWS_TARGET_H
#define SUMSIGHT_ROWS_TARGET_H

#include "columns.h"

#include <sqlite3.h>

struct target_table {
    const struct apply_options *options;
    sqlite3 *db;
    struct output new_file;  /* a new database is built under a temporary name */
    struct selection stored; /* the keys, then the compared columns, then the rest; staged as c0, c1... */
    size_t key_count, compared_count;
    sqlite3_stmt *stage, *find; /* ?1 is the line, and the values start at ?2 */
};

/* database_name.c: refuses what is meant for a database server. */
bool database_name_check(const char *name, struct error *err);

/* Begins the transaction, and makes the table if need be. The target must be closed even on failure. */
bool target_open(struct target_table *target, const struct sheet *sheet, const struct column_roles *roles,
                 const struct selection *others, struct error *err);
enum staged_value {
    STAGED_HARMLESS, /* the table is empty, or has that value, or does not store the column */
    STAGED_DIFFERS,
    STAGED_IS_PREFIX, /* it is the start of the value that the table has */
};

/* Compares the value that was staged from a line and column of the delivery with the table's. */
bool target_check_value(struct target_table *target, uint64_t line, size_t column, enum staged_value *result,
                        struct error *err);
/* Brings the table in line with the staged rows. */
bool target_merge(struct target_table *target, const char *delivery, struct change_counts *counts,
                  struct error *err);
bool target_commit(struct target_table *target, struct error *err);
/* Rolls back whatever was not committed. */
void target_close(struct target_table *target);
/* Always fails, with SQLite's last message. */
bool target_fail(const struct target_table *target, struct error *err);

#endif
