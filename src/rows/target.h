/* The SQLite table that `rows apply` brings up to date. It is read into entries, as the old side of a
 * comparison, and only the rows that differ are written. One thread at a time may use it. */
#ifndef SUMSIGHT_ROWS_TARGET_H
#define SUMSIGHT_ROWS_TARGET_H

#include "affinity.h"
#include "join.h"

struct identity_column {
    const char *name;
    const char *collation; /* NULL for the column's own */
};

struct target_table {
    const struct apply_options *options;
    sqlite3 *db;
    struct output new_file; /* a new database is built under a temporary name */
    bool is_utf16, is_view;

    struct selection stored; /* the keys, then the compared columns, then the rest */
    size_t key_count, compared_count;
    enum affinity *affinities; /* for each stored column */

    /* A locator finds a row of the table again. It has the values of the identity columns, and then those of
     * the key. The identity is the rowid, or the primary key of a table WITHOUT ROWID, or else the key. */
    VECTOR(struct identity_column) identity;
    struct arena arena;

    /* The offset of an entry is that of the row's locator in side.copy. */
    struct side side;
};

/* database_name.c: refuses what is meant for a database server. */
bool database_name_check(const char *name, struct error *err);

/* target.c: the connection and the transaction. */

/* Begins the transaction. The target must be closed even on failure. */
bool target_connect(struct target_table *target, int input_fd, int64_t cache_bytes, struct error *err);
/* Adds SQL from a template. In that, $ is the table, and {G pattern} is a list with the pattern for each
 * column of a group: K the keys, C the compared, V all but the keys, A all. In a pattern, @ is the column's
 * name, # its number and % its type. & and ~ are the identity's names and parameters, with a comma after
 * each. */
void target_expand(const struct target_table *target, struct buffer *sql, const char *template);
/* Adds a pattern for one stored column. */
void target_expand_column(const struct target_table *target, struct buffer *sql, struct span pattern,
                          size_t number);
void sql_add_name(struct buffer *sql, const char *name);
/* The caller finalizes the statement. */
bool target_prepare(const struct target_table *target, const char *template, sqlite3_stmt **statement,
                    struct error *err);
bool target_run(const struct target_table *target, const char *template, struct error *err);
bool target_commit(struct target_table *target, struct error *err);
/* Rolls back whatever was not committed. */
void target_close(struct target_table *target);
/* Always fails, with SQLite's last message. */
bool target_fail(const struct target_table *target, struct error *err);

/* target_schema.c: makes the table if need be, and learns its columns. It also makes the empty table
 * temp.staged, whose columns c0, c1... convert values as the stored columns do. */
bool target_open_table(struct target_table *target, const struct side *delivery,
                       const struct selection *others, struct error *err);

/* target_read.c */

/* Reads the table into the entries of target->side. Another thread may set *cancelled to end it early. */
bool target_read(struct target_table *target, const atomic_bool *cancelled, struct error *err);

struct locator {
    struct span values;
    bool key_is_not_text; /* it was compared as text, as the delivery has it, but is stored otherwise */
};

/* `window` is a copy of target->side.window. The locator is valid until that is used again. */
bool target_fetch_locator(struct window *window, int64_t offset, struct locator *locator, struct error *err);

/* target_write.c */

/* Deletes if the options say so, then updates, then inserts. *counts gets what SQLite reports as done. */
bool target_write(struct target_table *target, const struct side *delivery, const struct row_options *options,
                  struct join_result *differences, struct change_counts *counts, struct error *err);

enum last_value {
    LAST_VALUE_HARMLESS, /* the table is empty, or has that value, or does not store the column */
    LAST_VALUE_DIFFERS,
    LAST_VALUE_IS_PREFIX, /* it is the start of the value that the table has */
};

/* Compares the last value of the delivery's last row with the table's. */
bool target_check_last_value(struct target_table *target, const struct side *delivery,
                             const struct row_options *options, enum last_value *result, struct error *err);

#endif
