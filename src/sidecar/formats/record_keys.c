/* Telling the user of a list's keys: which it has, and which it was read by. */
#include "record.h"

#include <string.h>

#define NOTED_ENTRY_LIMIT 100 /* later ones seldom have other keys */
#define NOTED_BYTES_LIMIT 400
#define SURVEYED_RECORD_LIMIT 1000
#define SURVEYED_KEY_LIMIT 600
#define KEY_BYTES 100

/* As --columns takes it. */
static struct span key_for_user(const struct field *field)
{
    struct span key = span_to(span_trim(field->key), KEY_BYTES);
    return span_from(key, span_starts_nocase(key, NO_HEADING) && !field->depth ? strlen(NO_HEADING) : 0);
}

void record_survey_keys(struct parse *parse, const struct field *fields, size_t count)
{
    struct parsed *out = parse->out;
    for (size_t i = 0; i < count && out->keys.count < SURVEYED_KEY_LIMIT; i++) {
        struct span key = key_for_user(&fields[i]), value = span_to(span_trim(fields[i].value), KEY_BYTES);
        size_t known = 0;
        while (known < out->keys.count && !span_equal(span_of(out->keys.items[known].key), key))
            known++;
        if (key.length && value.length && known == out->keys.count)
            PUSH(out->keys, (struct surveyed_key){ arena_copy(&out->names, key.at, key.length),
                                                   arena_copy(&out->names, value.at, value.length) });
    }
    parse->stopped |= ++parse->surveyed_records >= SURVEYED_RECORD_LIMIT;
}

static void note_column(struct parsed *out, const struct field *field, enum column_role as)
{
    struct column column = field->column;
    struct span key = key_for_user(field);
    struct buffer item = { 0 };
    column.role = as;
    buffer_char(&item, ',');
    user_columns_describe_role(&item, &column);
    buffer_char(&item, '=');
    buffer_add(&item, key.at, key.length);
    struct span all = span_of(buffer_string(&out->columns));
    bool is_new = span_find(all, item.data + 1) == all.length;
    if (key.length && item.data[1] != '=' && is_new && all.length < NOTED_BYTES_LIMIT)
        buffer_text(&out->columns, item.data + !all.length);
    buffer_free(&item);
}

static void note_columns_of_group(const struct record_view *record, const struct field *name,
                                  bool is_only_name)
{
    struct parsed *out = record->parse->out;
    if (name)
        note_column(out, name, COLUMN_NAME);
    for (size_t i = 0; i < record->count; i++) {
        const struct field *field = &record->fields[i];
        bool is_in_group = is_only_name || !strcmp(field->column.qualifier, name->column.qualifier);
        if (is_in_group &&
            (field->gave_size || field->gave_folder || (field->used && field->column.role != COLUMN_NAME)))
            note_column(out, field, field->gave_folder ? COLUMN_FOLDER : field->column.role);
    }
}

static bool gave_name(const struct field *field)
{
    return field->used && field->column.role == COLUMN_NAME && !field->gave_folder;
}

void record_note_columns(const struct record_view *record)
{
    struct parsed *out = record->parse->out;
    size_t names = 0;
    for (size_t i = 0; i < record->count; i++) {
        const struct field *field = &record->fields[i];
        names += gave_name(field);
        out->has_user_columns |= field->column.user_column != 0;
        out->declared |=
            field->column.user_column && gave_name(field) && !user_columns_are_numbers(record->parse);
    }
    if (record->first_entry >= NOTED_ENTRY_LIMIT)
        return;
    for (size_t i = 0; i < record->count; i++)
        if (gave_name(&record->fields[i]))
            note_columns_of_group(record, &record->fields[i], names == 1);
    if (!names)
        note_columns_of_group(record, NULL, true);
}
