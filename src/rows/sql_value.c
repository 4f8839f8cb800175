#include "sql_value.h"

void sql_value_read(struct sql_value *value, sqlite3_value *from, int type)
{
    value->type = type;
    if (type == SQLITE_INTEGER) {
        value->integer = sqlite3_value_int64(from);
    } else if (type == SQLITE_FLOAT) {
        value->real = sqlite3_value_double(from);
    } else if (type != SQLITE_NULL) {
        /* The length is asked for last, since a conversion may change it. */
        const void *bytes = type == SQLITE_TEXT ? sqlite3_value_text(from) : sqlite3_value_blob(from);
        size_t length = (size_t)sqlite3_value_bytes(from);
        if (!bytes && length)
            memory_exhausted();
        value->bytes = (struct span){ bytes ? bytes : "", length };
    }
}

int sql_value_bind(sqlite3_stmt *statement, int parameter, const struct sql_value *value)
{
    switch (value->type) {
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, parameter, value->bytes.at, (int)value->bytes.length,
                                 SQLITE_STATIC);
    case SQLITE_BLOB:
        return sqlite3_bind_blob(statement, parameter, value->bytes.at, (int)value->bytes.length,
                                 SQLITE_STATIC);
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, parameter, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, parameter, value->real);
    default:
        return sqlite3_bind_null(statement, parameter);
    }
}

int sql_type_of(enum value_type type)
{
    if (type == TYPE_INTEGER || type == TYPE_BOOLEAN)
        return SQLITE_INTEGER;
    return type == TYPE_NUMBER ? SQLITE_FLOAT : SQLITE_TEXT;
}

bool sql_value_from_cell(struct sql_value *value, struct cell_reader *reader, struct slice *slice,
                         const struct selected_column *selected)
{
    struct span text = cell_typed_text(reader, slice->row.cells.items[selected->column], selected->type);
    if (selected->type == TYPE_STRING) {
        value->type = text.length || reader->options->empty_is_string ? SQLITE_TEXT : SQLITE_NULL;
        value->bytes = text;
        return text.length;
    }
    struct value parsed;
    bool has_value = text.length && cell_parse_strictly(reader, slice, selected, text, &parsed);
    value->type = has_value ? sql_type_of(selected->type) : SQLITE_NULL;
    if (value->type == SQLITE_INTEGER) {
        value->integer = parsed.integer;
    } else if (value->type == SQLITE_FLOAT) {
        value->real = value_number(&parsed);
    } else if (value->type == SQLITE_TEXT) {
        buffer_cut(&reader->plain, 0);
        value_add_plain_text(&reader->plain, &parsed);
        value->bytes = (struct span){ reader->plain.data, reader->plain.length };
    }
    return text.length;
}
