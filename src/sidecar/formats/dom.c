/* Building, searching and changing the jansson tree that JSON, XML and YAML all become. */
#include "named.h"

#include <string.h>

json_t *dom_checked(json_t *value)
{
    if (!value)
        memory_exhausted();
    return value;
}

json_t *dom_string(struct span text)
{
    return dom_checked(json_stringn_nocheck(text.length ? text.at : "", text.length));
}

void dom_set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new_nocheck(object, key, value))
        memory_exhausted();
}

void dom_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value))
        memory_exhausted();
}

void dom_attach(json_t *object, const char *key, json_t *value)
{
    json_t *earlier = json_object_get(object, key);
    if (!earlier) {
        dom_set(object, key, value);
        return;
    }
    if (!json_is_array(earlier)) {
        json_t *array = dom_checked(json_array());
        dom_append(array, json_incref(earlier));
        dom_set(object, key, array);
        earlier = array;
    }
    dom_append(earlier, value);
}

json_t *dom_get(json_t *object, struct span key)
{
    char exact[64] = "";
    memcpy(exact, key.at, MIN(key.length, sizeof exact - 1));
    json_t *value = json_object_get(object, exact);
    if (value || json_object_size(object) > SMALL_OBJECT_KEYS)
        return value;
    const char *own;
    json_object_foreach(object, own, value)
    {
        if (span_equals_nocase(key, own))
            return value;
    }
    return NULL;
}

json_t *dom_at(json_t *object, const char *key)
{
    return dom_get(object, span_of(key));
}

struct span dom_text(const json_t *value)
{
    if (json_is_object(value))
        value = json_object_get(value, DOCUMENT_TEXT_KEY);
    if (!json_is_string(value))
        return span_of("");
    return span_trim((struct span){ json_string_value(value), json_string_length(value) });
}

struct span dom_text_at(json_t *object, const char *key)
{
    return dom_text(dom_at(object, key));
}

uint32_t dom_line(const json_t *object)
{
    return (uint32_t)json_integer_value(json_object_get(object, DOCUMENT_LINE_KEY));
}

size_t dom_count(const json_t *value)
{
    return json_is_array(value) ? json_array_size(value) : value != NULL;
}

json_t *dom_item(json_t *value, size_t index)
{
    return json_is_array(value) ? json_array_get(value, index) : value;
}

static void each_in_member(json_t *value, struct span path, dom_visit_fn *visit, void *context)
{
    struct span step = span_split(&path, '/');
    if (!span_equals_nocase(step, "*")) {
        dom_each(dom_get(value, step), path, visit, context);
        return;
    }
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member)
    {
        dom_each(member, path, visit, context);
    }
}

void dom_each(json_t *root, struct span path, dom_visit_fn *visit, void *context)
{
    for (size_t i = 0; i < dom_count(root); i++) {
        if (path.length)
            each_in_member(dom_item(root, i), path, visit, context);
        else
            visit(context, dom_item(root, i));
    }
}

void dom_find(json_t *root, const char *keys, dom_visit_fn *visit, void *context)
{
    for (size_t i = 0; i < json_array_size(root); i++)
        dom_find(json_array_get(root, i), keys, visit, context);
    const char *key;
    json_t *member;
    json_object_foreach(root, key, member)
    {
        if (span_among_nocase(span_of(key), keys))
            dom_each(member, span_of(""), visit, context);
        else
            dom_find(member, keys, visit, context);
    }
}

const char *dom_key_with_role(struct parse *parse, json_t *object, enum column_role role)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (column_of(parse, span_of(key)).role == role)
            return key;
    }
    return "";
}

struct span dom_file_name(struct parse *parse, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        struct column column = column_of(parse, span_of(key));
        if (column.role == COLUMN_NAME && json_is_string(value) && dom_text(value).length &&
            (column.name_kind >= NAME_FILE || file_name_is_unmistakable(dom_text(value))))
            return dom_text(value);
    }
    return span_of("");
}

bool dom_has_digest(struct parse *parse, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (column_of(parse, span_of(key)).role == COLUMN_DIGEST &&
            (dom_text(value).length || json_object_size(value) || json_array_size(value)))
            return true;
    }
    return false;
}
