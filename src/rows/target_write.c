/* Writing the rows that differ. All threads encode the parameters of rows, and one at a time runs the
 * statement with them.
 *
 * OR FAIL overrides a table's own ON CONFLICT, which could drop rows in silence. Unlike OR ABORT it needs no
 * journal for the statement, and a failure rolls the whole transaction back anyway. */
#include "target.h"

#include <stdlib.h>

/* Inserting several rows with one statement saves opening the table and its indexes for each. */
#define INSERT_ROWS_LIMIT 64
#define INSERT_PARAMETERS_LIMIT 2048

/* The key guards against a trigger that has given the rowid to another row. */
#define WHERE_LOCATOR " WHERE (&{K @}) IS (~{K ? COLLATE BINARY})"

struct table_writer {
    struct target_table *target;
    const struct side *delivery;
    const struct row_options *options;
    sqlite3_stmt *single, *multiple; /* for one row; for several, or NULL */
    int64_t row_count;               /* that were written */
};

struct write_worker {
    struct side_cursor delivery;
    struct window locators;
};

static void start_worker(const void *context, void *item)
{
    const struct table_writer *writer = context;
    struct write_worker *worker = item;
    worker->delivery = side_cursor_open(writer->delivery, writer->options);
    worker->locators = window_copy(&writer->target->side.window);
}

static void release_worker(void *item)
{
    struct write_worker *worker = item;
    side_cursor_close(&worker->delivery);
    window_close(&worker->locators);
}

/* Adds the values of a row of the delivery, from the stored column `first` on. */
static bool add_values(const struct table_writer *writer, struct side_cursor *cursor, int64_t offset,
                       size_t first, struct buffer *out, struct error *err)
{
    const struct selection *stored = &writer->target->stored;
    if (!side_cursor_fetch(cursor, offset, err))
        return false;
    for (size_t i = first; i < stored->count; i++) {
        struct sql_value value;
        sql_value_from_cell(&value, &cursor->reader, &cursor->slice, &stored->items[i]);
        sql_value_add(out, &value);
    }
    return !cursor->slice.failed || side_cursor_fail_changed(cursor, err);
}

static bool format_insert(const void *context, void *item, struct difference row, struct buffer *out,
                          struct error *err)
{
    struct write_worker *worker = item;
    return row.other_offset != NO_OFFSET || add_values(context, &worker->delivery, row.offset, 0, out, err);
}

static bool fail_key_type(const struct target_table *target, struct error *err)
{
    return FAIL(err, 0,
                "%s: table \"%s\" holds its keys as numbers; declare their type with --column NAME:integer",
                target->options->database, target->options->table);
}

static void prefetch_update(const void *context, struct difference coming)
{
    const struct table_writer *writer = context;
    window_prefetch(&writer->delivery->window, coming.other_offset);
}

static bool format_update(const void *context, void *item, struct difference row, struct buffer *out,
                          struct error *err)
{
    const struct table_writer *writer = context;
    struct write_worker *worker = item;
    struct locator locator;
    if (!target_fetch_locator(&worker->locators, row.offset, &locator, err))
        return false;
    if (locator.key_is_not_text)
        return fail_key_type(writer->target, err);
    if (!add_values(writer, &worker->delivery, row.other_offset, writer->target->key_count, out, err))
        return false;
    quick_add(out, locator.values);
    return true;
}

static bool format_delete(const void *context, void *item, struct difference row, struct buffer *out,
                          struct error *err)
{
    (void)context;
    struct write_worker *worker = item;
    struct locator locator;
    if (!target_fetch_locator(&worker->locators, row.offset, &locator, err))
        return false;
    quick_add(out, locator.values);
    return true;
}

/* Runs the statement for as long as there are enough values for it, and takes those off *rest. */
static bool run_with_values(struct table_writer *writer, sqlite3_stmt *statement, struct span *rest,
                            struct error *err)
{
    int count = sqlite3_bind_parameter_count(statement);
    int rows = count / sqlite3_bind_parameter_count(writer->single);
    for (struct span values = *rest;; *rest = values) {
        for (int parameter = 1; parameter <= count; parameter++) {
            struct sql_value value;
            if (!values.length)
                return true;
            sql_value_take(&values, &value);
            if (sql_value_bind(statement, parameter, &value) != SQLITE_OK)
                return target_fail(writer->target, err);
        }
        if (sqlite3_step(statement) != SQLITE_DONE)
            return target_fail(writer->target, err);
        /* SQLite counts no changes to a view, which its triggers make. */
        writer->row_count += writer->target->is_view ? rows : sqlite3_changes64(writer->target->db);
        sqlite3_reset(statement);
    }
}

static bool deliver(void *context, struct span values, struct error *err)
{
    struct table_writer *writer = context;
    return (!writer->multiple || run_with_values(writer, writer->multiple, &values, err)) &&
           run_with_values(writer, writer->single, &values, err);
}

/* Runs a statement for each row, and sets *count to the number of rows that it changed. */
static bool write_each(struct table_writer *writer, const char *template, const struct differences *rows,
                       struct difference_steps steps, int64_t *count, struct error *err)
{
    steps.worker_size = sizeof(struct write_worker);
    steps.start = start_worker;
    steps.deliver = deliver;
    steps.release = release_worker;
    writer->row_count = 0;
    bool ok = target_prepare(writer->target, template, &writer->single, err) &&
              differences_write(rows, &writer->options->sheet, &steps, writer, err);
    sqlite3_finalize(writer->single);
    *count = writer->row_count;
    return ok;
}

static bool add_reversed(void *context, struct difference row, struct error *err)
{
    return row.other_offset == NO_OFFSET ||
           differences_add(context, &(struct difference){ row.other_offset, row.offset }, 1, err);
}

/* Rows are updated in the order of the table, so that each of its pages is read and written once. */
static bool update_rows(struct table_writer *writer, struct join_result *differences, int64_t *count,
                        struct error *err)
{
    const struct target_table *target = writer->target;
    if (!target->compared_count) /* only the type of a key can differ */
        return fail_key_type(target, err);
    struct differences *rows = xcalloc(1, sizeof *rows);
    differences_start(rows, &differences->spool, target->side.entries.offset_end);
    bool ok = differences_each(&differences->upserts, add_reversed, rows, err) &&
              write_each(writer, "UPDATE OR FAIL $ SET {V @ = ?}" WHERE_LOCATOR, rows,
                         (struct difference_steps){ .prefetch = prefetch_update, .format = format_update },
                         count, err);
    differences_free(rows);
    free(rows);
    return ok;
}

#define INSERT_ONE "INSERT OR FAIL INTO $ ({A @}) VALUES ({A ?})"

static bool insert_rows(struct table_writer *writer, const struct join_result *differences, int64_t *count,
                        struct error *err)
{
    size_t rows = MIN(INSERT_ROWS_LIMIT, INSERT_PARAMETERS_LIMIT / writer->target->stored.count);
    struct buffer template = { 0 };
    buffer_text(&template, INSERT_ONE);
    for (size_t i = 1; i < rows; i++)
        buffer_text(&template, ", ({A ?})");
    bool is_worth_preparing = rows > 1 && differences->counts.added >= (int64_t)(16 * rows);
    bool ok =
        (!is_worth_preparing || target_prepare(writer->target, template.data, &writer->multiple, err)) &&
        write_each(writer, INSERT_ONE, &differences->upserts,
                   (struct difference_steps){ .format = format_insert }, count, err);
    sqlite3_finalize(writer->multiple);
    writer->multiple = NULL;
    buffer_free(&template);
    return ok;
}

bool target_write(struct target_table *target, const struct side *delivery, const struct row_options *options,
                  struct join_result *differences, struct change_counts *counts, struct error *err)
{
    struct table_writer writer = { .target = target, .delivery = delivery, .options = options };
    const struct change_counts *found = &differences->counts;
    if (found->deleted && target->options->delete &&!write_each(
                              &writer, "DELETE FROM $" WHERE_LOCATOR, &differences->deletes,
                              (struct difference_steps){ .format = format_delete }, &counts->deleted, err))
        return false;
    if (found->changed && !update_rows(&writer, differences, &counts->changed, err))
        return false;
    counts->unchanged = found->unchanged + found->changed - counts->changed;
    return !found->added || insert_rows(&writer, differences, &counts->added, err);
}

static bool stage_last_row(struct table_writer *writer, struct error *err)
{
    struct side_cursor cursor = side_cursor_open(writer->delivery, writer->options);
    struct buffer values = { 0 };
    bool ok =
        add_values(writer, &cursor, writer->delivery->sheet.last_row.offset, 0, &values, err) &&
        target_prepare(writer->target, "INSERT INTO temp.staged VALUES ({A ?})", &writer->single, err) &&
        deliver(writer, (struct span){ values.data, values.length }, err);
    sqlite3_finalize(writer->single);
    buffer_free(&values);
    side_cursor_close(&cursor);
    return ok;
}

bool target_check_last_value(struct target_table *target, const struct side *delivery,
                             const struct row_options *options, enum last_value *result, struct error *err)
{
    size_t number = 0;
    while (number < target->stored.count && target->stored.items[number].column != delivery->sheet.width - 1)
        number++;
    *result = LAST_VALUE_HARMLESS;
    if (number == target->stored.count)
        return true;
    if (!stage_last_row(&(struct table_writer){ .target = target, .delivery = delivery, .options = options },
                        err))
        return false;
    /* The staged side comes first, since its collation is used: bytes are compared, whatever the table says.
     */
    struct buffer sql = { 0 };
    target_expand_column(target, &sql,
                         span_of("SELECT coalesce((SELECT CASE WHEN s.c# IS t.@ THEN 0 "
                                 "WHEN instr(t.@, coalesce(s.c#, '')) = 1 THEN 2 ELSE 1 END"),
                         number);
    target_expand(
        target, &sql,
        " FROM temp.staged AS s CROSS JOIN $ AS t WHERE ({K s.c#}) IS ({K t.@})), EXISTS (SELECT 1 FROM $))");
    sqlite3_stmt *statement = NULL;
    bool ok = (sqlite3_prepare_v2(target->db, sql.data, -1, &statement, NULL) == SQLITE_OK &&
               sqlite3_step(statement) == SQLITE_ROW) ||
              target_fail(target, err);
    int answer = ok ? sqlite3_column_int(statement, 0) : 0;
    *result = answer == 2 ? LAST_VALUE_IS_PREFIX : answer ? LAST_VALUE_DIFFERS : LAST_VALUE_HARMLESS;
    sqlite3_finalize(statement);
    buffer_free(&sql);
    return ok;
}
