/* A list may give its names URL-encoded, and need not say so. A file is found either way; but a missing one
 * is reported decoded only if the list shows that it is encoded, since 100%25.csv is a legal name too. */
#include "resolver.h"

#include <string.h>

struct evidence {
    bool is_encoded, is_literal;
    bool plus_is_blank, plus_is_literal;
};

static bool has_escape(struct span name)
{
    for (size_t at; (at = span_index(name, '%')) + 2 < name.length; name = span_from(name, at + 1))
        if (span_is_hex(span_to(span_from(name, at + 1), 2)))
            return true;
    return false;
}

static void add_evidence(struct evidence *evidence, const struct entry *entry, struct buffer *path)
{
    struct span name = span_of(entry->name);
    evidence->plus_is_literal |= span_find(name, "%20") < name.length;
    if (!entry->node)
        return;
    buffer_cut(path, 0);
    node_path(path, entry->node, NULL);
    if (has_escape(name))
        *(has_escape(span_of(path->data)) ? &evidence->is_literal : &evidence->is_encoded) = true;
    if (strchr(path->data, '+') && strchr(entry->name, '+') && span_find(name, "%2B") == name.length)
        evidence->plus_is_literal = true;
    else if (strchr(path->data, ' ') && strchr(entry->name, '+') && !strchr(entry->name, ' '))
        evidence->is_encoded = evidence->plus_is_blank = true;
}

static void decode_name(struct parsed *parsed, const struct evidence *evidence, struct entry *entry)
{
    struct span name = entry_name_tidied(span_of(entry->name));
    bool is_url = entry_name_is_url(name);
    bool is_marked = entry->flags & ENTRY_URL || span_starts_nocase(name, "http");
    if (!evidence->is_encoded && (evidence->is_literal || !is_marked))
        return;
    /* A bucket's inventory writes a blank as +. In a link, and in a document's reference, it is a plus. */
    bool has_keys = !is_url && (evidence->is_encoded || parsed->syntax == SYNTAX_TABLE);
    struct buffer text = { 0 };
    entry_name_add_url_decoded(&text, name,
                               evidence->plus_is_blank || (has_keys && !evidence->plus_is_literal));
    entry->name = arena_text(&parsed->names, text.data);
    buffer_free(&text);
}

static bool is_candidate(const struct entry *entry)
{
    return !(entry->flags & ENTRY_BAG) && entry_name_may_be_encoded(span_of(entry->name));
}

void resolver_decode_missing(struct parsed *parsed)
{
    bool is_needed = false;
    for (size_t i = 0; i < parsed->entries.count && !is_needed; i++)
        is_needed = entry_is_absent(&parsed->entries.items[i]) && is_candidate(&parsed->entries.items[i]);
    if (!is_needed)
        return;
    struct evidence evidence = { 0 };
    struct buffer path = { 0 };
    EACH (i, parsed->entries)
        if (is_candidate(&parsed->entries.items[i]))
            add_evidence(&evidence, &parsed->entries.items[i], &path);
    buffer_free(&path);
    EACH (i, parsed->entries)
        if (entry_is_absent(&parsed->entries.items[i]) && is_candidate(&parsed->entries.items[i]))
            decode_name(parsed, &evidence, &parsed->entries.items[i]);
}
