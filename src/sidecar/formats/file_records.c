/* Building plain records of files, for the reshape functions of named formats. */
#include "named.h"

void file_record_mark_read(json_t *source)
{
    if (json_is_object(source))
        dom_set(source, DOCUMENT_READ_KEY, dom_checked(json_integer(1)));
}

json_t *file_record_new_in(struct parse *parse, json_t *files, json_t *source, struct span folder,
                           struct span name)
{
    name = name.length ? name : dom_file_name(parse, source);
    file_record_mark_read(source);
    json_t *record = dom_checked(json_object());
    dom_append(files, record);
    if (dom_line(source))
        dom_set(record, DOCUMENT_LINE_KEY, dom_checked(json_integer(dom_line(source))));
    if (!name.length || !limit_name_bytes(parse, folder.length + name.length))
        return record;
    struct buffer path = { 0 };
    if (folder.length && !span_equals_nocase(folder, ".") && !entry_name_looks_absolute(name)) {
        buffer_add(&path, folder.at, folder.length);
        buffer_text(&path, span_ends_nocase(folder, "/") ? "" : "/");
    }
    buffer_add(&path, name.at, name.length);
    dom_set(record, "path", dom_string((struct span){ path.data, path.length }));
    buffer_free(&path);
    return record;
}

json_t *file_record_new(struct parse *parse, json_t *files, json_t *source, struct span name)
{
    return file_record_new_in(parse, files, source, span_of(""), name);
}

void file_record_copy_as(json_t *record, const char *key, json_t *value)
{
    if (value)
        dom_set(record, key, json_incref(value));
}

void file_record_copy(struct parse *parse, json_t *record, json_t *source, const char *keys)
{
    const char *key;
    json_t *value;
    json_object_foreach(source, key, value)
    {
        struct column column = column_of(parse, span_of(key));
        if (column.role == COLUMN_DIGEST || (column.role == COLUMN_ALGORITHM && !column.vague) ||
            column.user_column || span_among_nocase(span_of(key), keys))
            file_record_copy_as(record, key, value);
    }
}

void file_record_copy_counts(struct parse *parse, json_t *record, json_t *source)
{
    const char *key;
    json_t *value;
    json_object_foreach(source, key, value)
    {
        enum column_role role = column_of(parse, span_of(key)).role;
        if (role == COLUMN_SIZE || role == COLUMN_RECORD_COUNT)
            file_record_copy_as(record, key, value);
    }
}

/* {"a.csv": digest}, or {"a.csv": {"md5": digest}} */
static bool is_digest_under_name(struct parse *parse, const char *key, json_t *value)
{
    return file_name_is_unmistakable(span_of(key)) && !json_object_get(value, DOCUMENT_READ_KEY) &&
           (dom_has_digest(parse, value) ||
            digest_parse(dom_text(value), method_of(ALG_NONE), &(struct parsed_digest){ 0 }));
}

void file_records_add_unread(struct parse *parse, json_t *files, json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        file_records_add_unread(parse, files, json_array_get(value, i));
    if (!json_object_get(value, DOCUMENT_READ_KEY) && dom_has_digest(parse, value) &&
        dom_file_name(parse, value).length) {
        json_t *record = dom_checked(json_copy(value)); /* the top of the document is emptied later */
        dom_append(files, record);
        if (entry_name_is_web_link(dom_file_name(parse, value)))
            file_record_set_optional(parse, record, span_of("")); /* as where the data came from */
        return;
    }
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member)
    {
        if (is_digest_under_name(parse, key, member)) {
            json_t *holder = dom_checked(json_object());
            file_record_copy_as(holder, key, member);
            dom_append(files, holder);
        } else {
            file_records_add_unread(parse, files, member);
        }
    }
}

static void set_group(struct parse *parse, json_t *record, const char *key, struct span group)
{
    json_int_t number = group.length ? origin_of(parse, span_of(key), group)->number : 0;
    dom_set(record, key, dom_checked(json_integer(number)));
}

void file_record_set_optional(struct parse *parse, json_t *record, struct span group)
{
    set_group(parse, record, DOCUMENT_OPTIONAL_KEY, group);
}

void file_record_set_optional_if_remote(struct parse *parse, json_t *record)
{
    struct span name = dom_text_at(record, "path");
    if (entry_name_has_scheme(name) && !span_starts_nocase(name, "file:"))
        file_record_set_optional(parse, record, span_of("remote"));
}

void file_record_set_alternative(struct parse *parse, json_t *record, const char *form)
{
    set_group(parse, record, DOCUMENT_ALTERNATIVE_KEY, span_of(form));
}

void file_record_flag_entries(struct parse *parse, const json_t *record, size_t first_entry)
{
    const json_t *optional = json_object_get(record, DOCUMENT_OPTIONAL_KEY);
    const json_t *alternative = json_object_get(record, DOCUMENT_ALTERNATIVE_KEY);
    for (size_t i = first_entry; (optional || alternative) && i < parse->out->entries.count; i++) {
        struct entry *entry = &parse->out->entries.items[i];
        if (json_is_integer(optional)) {
            entry->flags |= ENTRY_DOUBTFUL | ENTRY_KEPT_ELSEWHERE;
            entry->column = (uint8_t)json_integer_value(optional);
        } else if (json_is_integer(alternative)) {
            entry->flags |= ENTRY_ALTERNATIVE;
            entry->group = (uint8_t)json_integer_value(alternative);
        }
    }
}

void dom_replace_by_files(json_t *root, json_t *files)
{
    json_object_clear(root);
    json_array_clear(root);
    if (json_is_object(root)) {
        dom_set(root, DOCUMENT_FILES_KEY, files);
        return;
    }
    json_t *holder = dom_checked(json_object());
    dom_set(holder, DOCUMENT_FILES_KEY, files);
    dom_append(root, holder);
}
