/* Recognising a named format, and applying its declaration to the keys of a document. */
#include "named.h"

/* In JSON Lines, a format that has not shown by then is no longer looked for. */
#define DOCUMENTS_TRIED 16
/* A mark is looked for in this many elements of an array. A listing may start with its folders. */
#define ELEMENTS_TRIED 1000

/* Whether the value has the text in it: as a string, or in the strings that it holds, as @context does. */
static bool holds_text(json_t *value, struct span text, int levels)
{
    for (struct span own = tree_text(value); own.length >= text.length; own = span_from(own, 1))
        if (span_equal(span_to(own, text.length), text))
            return true;
    if (!levels)
        return false;
    for (size_t i = 0; i < MIN(json_array_size(value), ELEMENTS_TRIED); i++)
        if (holds_text(json_array_get(value, i), text, levels - 1))
            return true;
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member)
    {
        if (holds_text(member, text, levels - 1))
            return true;
    }
    return false;
}

static bool has_path(json_t *value, struct span path, struct span text)
{
    if (!value || !path.length)
        return value && (!text.length || holds_text(value, text, 2));
    struct span step = span_split(&path, '/');
    for (size_t i = 0; i < MIN(tree_count(value), ELEMENTS_TRIED); i++) {
        json_t *object = tree_item(value, i), *member;
        const char *key;
        if (!span_equals_nocase(step, "*")) {
            if (has_path(tree_get(object, step), path, text))
                return true;
            continue;
        }
        json_object_foreach(object, key, member)
        {
            if (has_path(member, path, text))
                return true;
        }
    }
    return false;
}

static bool has_one_of(json_t *root, struct span alternatives)
{
    while (alternatives.length) {
        struct span text = span_split(&alternatives, '|'), path = span_split(&text, '=');
        if (has_path(root, path, text))
            return true;
    }
    return false;
}

static bool has_marks(json_t *root, const struct named_format *format)
{
    for (struct span rest = span_of(format->marks); rest.length;)
        if (!has_one_of(root, span_split(&rest, ' ')))
            return false;
    return true;
}

void named_format_recognise(struct parse *parse, json_t *root)
{
    if (parse->format && has_marks(root, parse->format))
        return;
    parse->format = NULL;
    if (parse->unnamed_documents >= DOCUMENTS_TRIED)
        return;
    for (size_t i = 0; i < named_format_count && !parse->format; i++)
        if (has_marks(root, &named_formats[i]))
            parse->format = &named_formats[i];
    parse->unnamed_documents = parse->format ? 0 : parse->unnamed_documents + 1;
}

static bool is_same_key(struct span a, struct span b)
{
    size_t i = 0;
    while (a.length == b.length && i < a.length && char_to_lower(a.at[i]) == char_to_lower(b.at[i]))
        i++;
    return i == a.length && i == b.length;
}

static bool path_ends_with(const struct key_path *path, struct span pattern)
{
    for (; path->above; path = path->above) {
        size_t slash = span_last_index(pattern, '/');
        struct span step = slash < pattern.length ? span_from(pattern, slash + 1) : pattern;
        if (!is_same_key(step, path->key) && !span_equals_nocase(step, "*"))
            return false;
        if (slash == pattern.length)
            return true;
        if (!slash)
            return !path->above->above;
        pattern = span_to(pattern, slash);
    }
    return false;
}

bool named_format_skips(const struct named_format *format, const struct key_path *path)
{
    for (struct span rest = span_of(format && format->skipped ? format->skipped : ""); rest.length;)
        if (path_ends_with(path, span_split(&rest, ' ')))
            return true;
    return false;
}

struct span named_format_key(const struct named_format *format, const struct key_path *path)
{
    for (struct span rest = span_of(format && format->renamed ? format->renamed : ""); rest.length;) {
        struct span word = span_split(&rest, ' ');
        if (path_ends_with(path, span_split(&word, '=')))
            return word;
    }
    return path->key;
}

bool named_format_marks_head(struct span head)
{
    struct span start = span_to(span_trim(span_to(head, 256)), 1);
    if (!span_among_nocase(start, "{ [ <"))
        return false;
    for (size_t i = 0; i < named_format_count; i++)
        if (named_formats[i].head_mark && span_find(head, named_formats[i].head_mark) < head.length)
            return true;
    return false;
}

bool named_format_has_flag(const struct parse *parse, enum named_format_flag flag)
{
    return parse->format && parse->format->flags & flag;
}
