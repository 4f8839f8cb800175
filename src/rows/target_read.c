/* Reading the target table into entries, with a locator for each row. */
#include "entry_batch.h"
#include "target.h"

#define STORED_AT_ONCE_BYTES (64 * KIB)
/* A function of SQL takes up to 127 arguments. */
#define VALUES_PER_CALL 120
#define TAKE_FUNCTION "sumsight_take"

/* It stands before a locator's values. */
struct locator_header {
    uint32_t length : 31;
    uint32_t key_is_not_text : 1;
};

struct table_reader {
    struct target_table *target;
    sqlite3_stmt *rows;
    struct locator_header header; /* of the row that is being read */
    struct entry_batch batch;
    struct buffer locators;
    struct converter converter;
};

/* In a column with no type, the number 1 and the delivery's "1" would be two keys. So such a key is compared
 * as text, and the delivery is refused if it has it. */
static bool is_compared_as_text(const struct target_table *target, size_t key, int type)
{
    bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    return type == SQLITE_BLOB || (is_number && target->affinities[key] == AFFINITY_NONE &&
                                   sql_type_of(target->stored.items[key].type) == SQLITE_TEXT);
}

static void add_key_part(struct table_reader *reader, size_t key, sqlite3_value *stored,
                         struct sql_value *value)
{
    if (!is_compared_as_text(reader->target, key, value->type)) {
        comparable_add(&reader->batch.key, value);
        return;
    }
    reader->header.key_is_not_text = true;
    sql_value_read(value, stored, SQLITE_TEXT);
    comparable_add_converted(&reader->batch.key, &reader->converter, reader->target->affinities[key], value);
}

/* A row's values are numbered: those of the identity, the key, and the compared columns. The arguments are
 * the number of a value, and values from that one on. The result is the number of the next. */
static void take_values(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct table_reader *reader = sqlite3_user_data(context);
    size_t first_key = reader->target->identity.count, first_compared = first_key + reader->target->key_count;
    size_t number = (size_t)sqlite3_value_int(arguments[0]);
    for (int i = 1; i < count; i++, number++) {
        struct sql_value value;
        sql_value_read(&value, arguments[i], sqlite3_value_type(arguments[i]));
        if (number >= first_compared) {
            comparable_add(&reader->batch.values.text, &value);
            continue;
        }
        sql_value_add(&reader->locators, &value);
        if (number >= first_key)
            add_key_part(reader, number - first_key, arguments[i], &value);
    }
    sqlite3_result_int(context, (int)number);
}

/* The values come through nested calls, as in take(take(0, a, b), c, d). As columns of the result, the rowid
 * and those of the widest table would be too many. Each step makes the calls for one row, also for a view
 * with ORDER BY, which SQLite does not flatten into a query that calls functions. */
static bool prepare_rows(struct table_reader *reader, struct error *err)
{
    const struct target_table *target = reader->target;
    size_t first_key = target->identity.count, count = first_key + target->key_count + target->compared_count;
    struct buffer sql = { 0 };
    buffer_text(&sql, "SELECT ");
    for (size_t i = 0; i < count; i += VALUES_PER_CALL)
        buffer_text(&sql, TAKE_FUNCTION "(");
    buffer_char(&sql, '0');
    for (size_t i = 0; i < count; i++) {
        buffer_text(&sql, i && i % VALUES_PER_CALL == 0 ? "), t." : ", t.");
        sql_add_name(&sql, i < first_key ? target->identity.items[i].name
                                         : target->stored.items[i - first_key].heading->name);
    }
    target_expand(target, &sql, ") FROM $ AS t");
    bool ok = sqlite3_create_function(target->db, TAKE_FUNCTION, -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, reader,
                                      take_values, NULL, NULL) == SQLITE_OK &&
              sqlite3_prepare_v2(target->db, sql.data, -1, &reader->rows, NULL) == SQLITE_OK;
    buffer_free(&sql);
    return ok || target_fail(target, err);
}

/* Returns the result of the step. */
static int read_row(struct table_reader *reader)
{
    struct side *side = &reader->target->side;
    struct locator_header *header = &reader->header;
    size_t start = reader->locators.length;
    *header = (struct locator_header){ 0 };
    quick_extend(&reader->locators, sizeof *header);
    int result = sqlite3_step(reader->rows);
    if (result != SQLITE_ROW) {
        reader->locators.length = start;
        return result;
    }
    header->length = (reader->locators.length - start - sizeof *header) & INT32_MAX;
    memcpy(reader->locators.data + start, header, sizeof *header);
    /* No value starts with a zero, so a match with such a key is a change, and gets noticed. */
    if (header->key_is_not_text)
        quick_char(&reader->batch.values.text, 0);
    entry_batch_end_row(&reader->batch, &side->entries, side->copy.length + (int64_t)start);
    return result;
}

static bool store_rows(struct table_reader *reader, struct error *err)
{
    struct side *side = &reader->target->side;
    entry_batch_finish(&reader->batch);
    bool ok = entry_batch_store(&reader->batch, &side->entries, err) &&
              spool_add(&side->copy, (struct span){ reader->locators.data, reader->locators.length }, err);
    entry_batch_clear(&reader->batch);
    reader->locators.length = 0;
    return ok;
}

static bool read_rows(struct table_reader *reader, const atomic_bool *cancelled, struct error *err)
{
    int result;
    while ((result = read_row(reader)) == SQLITE_ROW) {
        if (*cancelled)
            return FAIL(err, 0, "stopped");
        if (reader->locators.length >= STORED_AT_ONCE_BYTES && !store_rows(reader, err))
            return false;
    }
    return result == SQLITE_DONE ? store_rows(reader, err) : target_fail(reader->target, err);
}

bool target_read(struct target_table *target, const atomic_bool *cancelled, struct error *err)
{
    struct side *side = &target->side;
    struct table_reader reader = { .target = target, .converter.is_utf16 = target->is_utf16 };
    bool ok = prepare_rows(&reader, err) && read_rows(&reader, cancelled, err);
    side->entries.keys_may_repeat = true;
    side->entries.offset_end = side->copy.length;
    side->window = (struct window){ .size = side->copy.length, .spool = &side->copy };
    sqlite3_finalize(reader.rows);
    sqlite3_create_function(target->db, TAKE_FUNCTION, -1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    entry_batch_free(&reader.batch);
    buffer_free(&reader.locators);
    converter_close(&reader.converter);
    return ok;
}

bool target_fetch_locator(struct window *window, int64_t offset, struct locator *locator, struct error *err)
{
    struct locator_header header;
    struct span bytes;
    if (!window_at(window, offset, sizeof header, &bytes, err))
        return false;
    memcpy(&header, bytes.at, sizeof header);
    if (!window_at(window, offset, sizeof header + header.length, &bytes, err))
        return false;
    *locator = (struct locator){ { bytes.at + sizeof header, header.length }, header.key_is_not_text };
    return true;
}
