/* Making the target table, or finding out what an existing one is like. */
#include "target.h"

#include <stdlib.h>

/* What the database says of the table. */
struct schema {
    struct target_table *target;
    bool exists, has_rowid;
    struct map columns, hidden_columns; /* by name in lower case */
    struct buffer name;
};

typedef void schema_row_fn(struct schema *schema, sqlite3_stmt *row);

/* ?1 is the table's name. */
static bool query(struct schema *schema, const char *sql, schema_row_fn *visit, struct error *err)
{
    const struct target_table *target = schema->target;
    sqlite3_stmt *statement = NULL;
    if (!target_prepare(target, sql, &statement, err))
        return false;
    int result = sqlite3_bind_text(statement, 1, target->options->table, -1, SQLITE_STATIC);
    if (result == SQLITE_OK)
        while ((result = sqlite3_step(statement)) == SQLITE_ROW)
            visit(schema, statement);
    bool ok = result == SQLITE_DONE || target_fail(target, err);
    sqlite3_finalize(statement);
    return ok;
}

static const char *text_column(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    if (!text)
        memory_exhausted();
    return (const char *)text;
}

/* SQLite ignores the case of ASCII letters only. */
static const struct buffer *lower_case(struct schema *schema, const char *name)
{
    buffer_cut(&schema->name, 0);
    for (; *name; name++)
        buffer_char(&schema->name, char_to_lower(*name));
    return &schema->name;
}

static bool is_among(struct schema *schema, const struct map *columns, const char *name)
{
    const struct buffer *lower = lower_case(schema, name);
    return map_get(columns, lower->data, lower->length);
}

static void note_column(struct schema *schema, sqlite3_stmt *row)
{
    const struct buffer *lower = lower_case(schema, text_column(row, 0));
    struct map *columns = sqlite3_column_int(row, 1) ? &schema->hidden_columns : &schema->columns;
    *map_put(columns, lower->data, lower->length) = schema;
    schema->exists = true;
}

static void note_kind(struct schema *schema, sqlite3_stmt *row)
{
    schema->has_rowid = sqlite3_column_int(row, 0);
    schema->target->is_utf16 = sqlite3_column_int(row, 1);
    schema->target->is_view = sqlite3_column_int(row, 2);
}

/* The index is searched only with its own collation, which need not be the column's. */
static void note_primary_key_part(struct schema *schema, sqlite3_stmt *row)
{
    struct target_table *target = schema->target;
    PUSH(target->identity, (struct identity_column){ arena_text(&target->arena, text_column(row, 0)),
                                                     arena_text(&target->arena, text_column(row, 1)) });
}

/* NULL if columns have taken all of its names. */
static const char *rowid_name(struct schema *schema)
{
    static const char *const names[] = { "rowid", "_rowid_", "oid" };
    for (size_t i = 0; i < COUNT(names); i++)
        if (!is_among(schema, &schema->columns, names[i]) &&
            !is_among(schema, &schema->hidden_columns, names[i]))
            return names[i];
    return NULL;
}

static bool find_identity(struct schema *schema, struct error *err)
{
    struct target_table *target = schema->target;
    if (!query(schema,
               "SELECT type <> 'view' AND NOT wr, encoding <> 'UTF-8', type = 'view' "
               "FROM pragma_table_list(?1), pragma_encoding WHERE schema = 'main'",
               note_kind, err))
        return false;
    const char *rowid = schema->has_rowid ? rowid_name(schema) : NULL;
    if (rowid)
        PUSH(target->identity, (struct identity_column){ rowid, NULL });
    else if (!query(schema, "SELECT name, coll FROM pragma_index_xinfo(?1, 'main') WHERE key",
                    note_primary_key_part, err))
        return false;
    /* As for a view. With the columns' own collations, an index on them can be used. */
    bool uses_key = !target->identity.count;
    for (size_t i = 0; uses_key && i < target->key_count; i++)
        PUSH(target->identity, (struct identity_column){ target->stored.items[i].heading->name, NULL });
    return true;
}

/* With no `needed_by`, a column that the table lacks is left out. */
static bool add_stored(struct schema *schema, const struct selection *selection, const char *needed_by,
                       struct error *err)
{
    struct target_table *target = schema->target;
    EACH (i, *selection) {
        const char *name = selection->items[i].heading->name;
        if (!schema->exists || is_among(schema, &schema->columns, name))
            PUSH(target->stored, selection->items[i]);
        else if (needed_by)
            return FAIL(
                err, 0,
                "%s: table \"%s\" has no column \"%s\", which %s has; add it, or leave it out with --ignore",
                target->options->database, target->options->table, name, needed_by);
    }
    return true;
}

static int by_column(const void *a, const void *b)
{
    return ORDER(((const struct selected_column *)a)->column, ((const struct selected_column *)b)->column);
}

/* The columns stand in the order of the delivery. */
static bool create_table(const struct target_table *target, struct error *err)
{
    struct target_table ordered = { .options = target->options };
    EACH (i, target->stored)
        PUSH(ordered.stored, target->stored.items[i]);
    SORT(ordered.stored, by_column);
    struct buffer sql = { 0 };
    target_expand(&ordered, &sql, "CREATE TABLE $ ({A @ %}, ");
    target_expand(target, &sql, "PRIMARY KEY ({K @}))");
    bool ok = sqlite3_exec(target->db, sql.data, NULL, NULL, NULL) == SQLITE_OK || target_fail(target, err);
    buffer_free(&sql);
    free(ordered.stored.items);
    return ok;
}

/* CREATE TABLE AS names each column's affinity, also for a view or a STRICT table. */
static bool find_affinities(struct target_table *target, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    if (!target_run(target, "CREATE TEMP TABLE staged AS SELECT {A t.@ AS c#} FROM $ AS t WHERE 0", err) ||
        !target_prepare(target, "SELECT * FROM temp.staged", &statement, err))
        return false;
    target->affinities = xcalloc(target->stored.count, sizeof *target->affinities);
    EACH (i, target->stored)
        target->affinities[i] = affinity_of_derived_type(sqlite3_column_decltype(statement, (int)i));
    sqlite3_finalize(statement);
    return true;
}

static bool open_table(struct schema *schema, const struct side *delivery, const struct selection *others,
                       struct error *err)
{
    static const char list_columns[] = "SELECT name, hidden FROM pragma_table_xinfo(?1, 'main')";
    if (!query(schema, list_columns, note_column, err))
        return false;
    if (!add_stored(schema, &delivery->roles.keys, delivery->sheet.name, err) ||
        !add_stored(schema, &delivery->roles.compared, delivery->sheet.name, err) ||
        !add_stored(schema, others, NULL, err))
        return false;
    if (!schema->exists &&
        (!create_table(schema->target, err) || !query(schema, list_columns, note_column, err)))
        return false;
    return find_identity(schema, err) && find_affinities(schema->target, err);
}

bool target_open_table(struct target_table *target, const struct side *delivery,
                       const struct selection *others, struct error *err)
{
    struct schema schema = { .target = target };
    target->key_count = delivery->roles.keys.count;
    target->compared_count = delivery->roles.compared.count;
    bool ok = open_table(&schema, delivery, others, err);
    map_free(&schema.columns);
    map_free(&schema.hidden_columns);
    buffer_free(&schema.name);
    return ok;
}
