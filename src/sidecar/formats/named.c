/* Recognising a named format, and applying its declaration to the keys of a document. */
#include "named.h"

#include <xxhash.h>

#define HEAD_MARK_BYTES (4 * KIB)
/* A mark is looked for in this many elements of an array. A listing may start with its folders. */
#define ELEMENTS_TRIED 1000

static bool is_same_key(struct span a, struct span b)
{
    size_t i = 0;
    while (a.length == b.length && i < a.length && char_to_lower(a.at[i]) == char_to_lower(b.at[i]))
        i++;
    return i == a.length && i == b.length;
}

static bool contains_nocase(struct span text, struct span part)
{
    for (; text.length >= part.length; text = span_from(text, 1))
        if (is_same_key(span_to(text, part.length), part))
            return true;
    return false;
}

/* Whether the value has the text in it: as a string, or in the strings that it holds, as @context does. */
static bool holds_text(json_t *value, struct span text, int levels)
{
    if (json_is_boolean(value))
        return span_equals_nocase(text, json_is_true(value) ? "true" : "false");
    if (contains_nocase(dom_text(value), text))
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
    if (!value || json_is_null(value))
        return false;
    if (!path.length)
        return text.length ? holds_text(value, text, 2) : !json_is_string(value) || dom_text(value).length;
    struct span step = span_split(&path, '/');
    for (size_t i = 0; i < MIN(dom_count(value), ELEMENTS_TRIED); i++) {
        json_t *object = dom_item(value, i), *member;
        const char *key;
        if (!span_equals_nocase(step, "*")) {
            if (has_path(dom_get(object, step), path, text))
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

static bool has_one_of(const struct parse *parse, json_t *root, struct span alternatives)
{
    while (alternatives.length) {
        struct span text = span_split(&alternatives, '|'), path = span_split(&text, '=');
        bool negated = span_starts_nocase(path, "!");
        path = span_from(path, negated);
        bool found = span_equals_nocase(path, "#name") ? contains_nocase(span_of(parse->options->name), text)
                                                       : has_path(root, path, text);
        if (found != negated)
            return true;
    }
    return false;
}

static bool has_marks(const struct parse *parse, json_t *root, const char *marks)
{
    for (struct span rest = span_of(marks); rest.length;)
        if (!has_one_of(parse, root, span_split(&rest, ' ')))
            return false;
    return true;
}

/* 0 unless it is an object. */
static uint64_t fingerprint_keys(json_t *root)
{
    uint64_t fingerprint = 0;
    for (void *member = json_object_iter(root); member; member = json_object_iter_next(root, member)) {
        struct span key = span_of(json_object_iter_key(member));
        fingerprint = XXH3_64bits_withSeed(key.at, key.length, fingerprint);
    }
    return fingerprint;
}

/* JSON Lines may have millions of documents, so one with the keys of the last is not tried anew. */
void named_format_recognise(struct parse *parse, json_t *root)
{
    if (parse->format && has_marks(parse, root, parse->format->marks))
        return;
    parse->format = NULL;
    uint64_t keys = fingerprint_keys(root);
    if (keys && keys == parse->keys_of_no_format)
        return;
    for (size_t i = 0; i < named_format_count && !parse->format; i++)
        if (has_marks(parse, root, named_formats[i].marks))
            parse->format = &named_formats[i];
    if (!parse->format)
        parse->keys_of_no_format = keys;
}

bool named_format_is_former(struct parse *parse, json_t *record)
{
    return parse->format->former && has_marks(parse, record, parse->format->former);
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

static bool path_is_among(const struct key_path *path, const char *patterns)
{
    for (struct span rest = span_of(patterns ? patterns : ""); rest.length;) {
        struct span pattern = span_split(&rest, ' ');
        if (path->above ? path_ends_with(path, pattern) : span_equals_nocase(pattern, "/"))
            return true;
    }
    return false;
}

bool named_format_skips(const struct named_format *format, const struct key_path *path)
{
    return format && path_is_among(path, format->skipped);
}

bool named_format_has_records_at(const struct named_format *format, const struct key_path *path)
{
    return format &&
           (span_equals_nocase(path->key, DOCUMENT_FILES_KEY) || path_is_among(path, format->records));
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
    head = span_to(head, HEAD_MARK_BYTES);
    for (size_t i = 0; i < named_format_count; i++) {
        const char *mark = named_formats[i].head_mark;
        if (mark && (*mark == '<') == (*start.at == '<') && span_find(head, mark) < head.length)
            return true;
    }
    return false;
}

bool named_format_has_flag(const struct parse *parse, enum named_format_flag flag)
{
    return parse->format && parse->format->flags & flag;
}

/* Without digests, a listing may be someone's data, and a descriptor may have only links. */
static bool shows_a_list(const struct parse *parse, const struct entry *entry)
{
    return !(entry->flags & ENTRY_DOUBTFUL) &&
           (entry->claims->algorithm || named_format_has_flag(parse, FORMAT_DIGESTS_OPTIONAL));
}

void named_format_apply_flags(struct parse *parse, struct list_position from)
{
    struct parsed *out = parse->out;
    uint16_t flags = named_format_has_flag(parse, FORMAT_URL_ENCODED) ? ENTRY_URL : 0;
    bool is_always_list = named_format_has_flag(parse, FORMAT_ALWAYS_LIST);
    for (size_t i = from.entries; i < out->entries.count; i++) {
        out->entries.items[i].flags |= flags;
        out->declared |= is_always_list && shows_a_list(parse, &out->entries.items[i]);
    }
    for (size_t i = from.mentions; i < parse->mentions.count; i++)
        parse->mentions.items[i].flags |= flags;
    out->declared |= is_always_list && out->damage_count;
}
