/* A Debian Release file lists each index both plain and compressed, so that apt can check what it unpacks.
 * Mirrors hold only the compressed forms. In any other list, a name that is listed in both forms is two
 * files.
 */
#include "resolver.h"

#include <string.h>

static bool is_release_file(const struct resolver *resolver)
{
    const char *name = resolver->location->name;
    return resolver->parsed->syntax == SYNTAX_LINES &&
           (!strcmp(name, "Release") || !strcmp(name, "InRelease"));
}

void resolver_find_packed_indexes(const struct resolver *resolver)
{
    struct parsed *parsed = resolver->parsed;
    if (!is_release_file(resolver))
        return;
    struct map packed = { 0 }; /* the plain form's name -> the first compressed file */
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        struct span plain = compression_strip_suffix(span_of(entry->name));
        if (entry->outcome != LOOKUP_FOUND || !compression_of_name(span_of(entry->name)))
            continue;
        void **slot = map_put(&packed, plain.at, plain.length);
        *slot = *slot ? *slot : entry->node;
    }
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        struct node *file = map_get(&packed, entry->name, strlen(entry->name));
        if (file && (entry->outcome == LOOKUP_NOT_FOUND || entry->outcome == LOOKUP_AMBIGUOUS)) {
            entry->node = file;
            entry->outcome = LOOKUP_FOUND_COMPRESSED;
            entry->distance = 0;
        }
    }
    map_free(&packed);
}
