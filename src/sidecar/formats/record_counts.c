/* The counts among a record's fields. */
#include "counts.h"
#include "record.h"

#include <string.h>

static bool is_count_of(const struct field *field, const char *group, const struct field *name)
{
    const struct column *column = &field->column;
    if (column->role == COLUMN_OTHER)
        return *group && column->may_count && !strcmp(column->qualifier, group);
    if (column->role != COLUMN_RECORD_COUNT || strcmp(column->qualifier, group) != 0)
        return false;
    bool is_nested = name && field->depth > name->depth;
    return !is_nested || !(column->vague || count_key_is_of_other_things(field->container));
}

/* Beside record_count, total_records is the whole list's, and a bare count is of something else. */
static int rank_of(const struct field *field)
{
    return field->depth + (field->column.is_total ? 1000 : 0) + (field->column.vague ? 2000 : 0);
}

struct field *record_find_count(const struct record_view *record, const char *group, const struct field *name,
                                bool of_lines)
{
    struct field *best = NULL;
    bool has_plain_count = false;
    for (size_t i = 0; i < (*group ? record->total : record->count); i++) {
        struct field *field = &record->fields[i];
        if (!is_count_of(field, group, name))
            continue;
        has_plain_count |= !field->column.vague;
        if (field->column.of_lines == of_lines && (!best || rank_of(field) < rank_of(best)))
            best = field;
    }
    return best && best->column.vague && (has_plain_count || best->column.is_total) ? NULL : best;
}
