#include "affinity.h"

enum affinity affinity_of_derived_type(const char *type)
{
    if (!type || !*type)
        return AFFINITY_NONE;
    return !strcmp(type, "TEXT") ? AFFINITY_TEXT : !strcmp(type, "REAL") ? AFFINITY_REAL : AFFINITY_NUMERIC;
}

static bool is_whole(double real)
{
    return real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real;
}

void comparable_add(struct buffer *out, const struct sql_value *value)
{
    if (value->type == SQLITE_FLOAT && is_whole(value->real))
        sql_value_add(out, &(struct sql_value){ SQLITE_INTEGER, .integer = (int64_t)value->real });
    else
        sql_value_add(out, value);
}

/* For a value that needs no more conversion to or from text. */
static void add_rounded(struct buffer *out, enum affinity affinity, const struct sql_value *value)
{
    if (affinity == AFFINITY_REAL && value->type == SQLITE_INTEGER)
        comparable_add(out, &(struct sql_value){ SQLITE_FLOAT, .real = (double)value->integer });
    else
        comparable_add(out, value);
}

/* This is a function of SQL because sqlite3_value_numeric_type needs a protected value. */
static void convert_argument(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    const struct converter *converter = sqlite3_user_data(context);
    bool is_numeric = converter->affinity == AFFINITY_NUMERIC || converter->affinity == AFFINITY_REAL;
    struct sql_value value;
    sql_value_read(&value, arguments[0], is_numeric ? sqlite3_value_numeric_type(arguments[0]) : SQLITE_TEXT);
    add_rounded(converter->out, converter->affinity, &value);
}

/* No file is involved, so only a lack of memory makes one of the converter's calls fail. */
static void require(int result, int expected)
{
    if (result != expected)
        memory_exhausted();
}

static void open_converter(struct converter *converter)
{
    require(sqlite3_open_v2(":memory:", &converter->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL),
            SQLITE_OK);
    if (converter->is_utf16)
        require(sqlite3_exec(converter->db, "PRAGMA encoding = 'UTF-16'", NULL, NULL, NULL), SQLITE_OK);
    require(sqlite3_create_function(converter->db, "convert", 1, SQLITE_UTF8, converter, convert_argument,
                                    NULL, NULL),
            SQLITE_OK);
    require(sqlite3_prepare_v2(converter->db, "SELECT convert(?)", -1, &converter->statement, NULL),
            SQLITE_OK);
}

static bool needs_sqlite(const struct converter *converter, enum affinity affinity,
                         const struct sql_value *value)
{
    if (value->type != SQLITE_TEXT)
        return affinity == AFFINITY_TEXT && value->type != SQLITE_NULL;
    struct span text = value->bytes;
    /* In UTF-16, SQLite stores U+FFFE and U+FFFF as U+FFFD. In UTF-8 all three start with this byte. */
    if (converter->is_utf16 && span_index(text, '\xef') < text.length)
        return true;
    return (affinity == AFFINITY_NUMERIC || affinity == AFFINITY_REAL) && text.length &&
           !char_is_letter(text.at[0]);
}

void comparable_add_converted(struct buffer *out, struct converter *converter, enum affinity affinity,
                              const struct sql_value *value)
{
    if (!needs_sqlite(converter, affinity, value)) {
        add_rounded(out, affinity, value);
        return;
    }
    if (!converter->db)
        open_converter(converter);
    converter->affinity = affinity;
    converter->out = out;
    require(sql_value_bind(converter->statement, 1, value), SQLITE_OK);
    require(sqlite3_step(converter->statement), SQLITE_ROW);
    sqlite3_reset(converter->statement);
}

void converter_close(struct converter *converter)
{
    sqlite3_finalize(converter->statement);
    sqlite3_close(converter->db);
}
