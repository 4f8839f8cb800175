#include "sister_lists.h"

#include <string.h>

/* Two lists are sisters if they share either key. */
enum shape_key { IN_ONE_FOLDER, IN_SISTER_FOLDERS, SHAPE_KEY_COUNT };

static char marks[SISTER_AS_WRITTEN + 1]; /* the map's values point into it */

static const struct entry *first_entry(const struct parsed *parsed)
{
    EACH (i, parsed->entries)
        if (!(parsed->entries.items[i].flags & (ENTRY_MENTION | ENTRY_DOUBTFUL)))
            return &parsed->entries.items[i];
    return NULL;
}

static void add_without_digits(struct buffer *key, struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!char_is_digit(text.at[i]))
            buffer_char(key, char_to_lower(text.at[i]));
    buffer_char(key, '/');
}

static struct buffer key_of(enum shape_key kind, const struct list_location *location,
                            const struct parsed *parsed, const struct entry *entry)
{
    const struct node *folder = kind == IN_ONE_FOLDER ? location->folder : location->folder->parent;
    const uintptr_t shape[] = { kind,
                                (uintptr_t)folder,
                                parsed->syntax,
                                entry->claims->algorithm,
                                parsed->has_other_keys,
                                entry_name_is_url(span_of(entry->name)) };
    struct buffer key = { 0 };
    buffer_add(&key, shape, sizeof shape);
    struct span own = span_of(location->name);
    if (kind == IN_SISTER_FOLDERS) {
        add_without_digits(&key, own);
        return key;
    }
    /* Both are named after their files, or both list files of one type. */
    struct span name = span_of(path_base(entry->name)), stem = span_to(own, span_index(own, '.'));
    bool is_named_after_file =
        entry->flags & ENTRY_NAMELESS || span_equal(stem, span_to(name, span_index(name, '.')));
    add_without_digits(&key, path_extension(own));
    add_without_digits(&key, is_named_after_file ? span_of("*") : path_extension(span_trim(name)));
    return key;
}

/* The value is the one file of its own that the folder's lists have found, or the map if there are more. */
static void note_own_files(struct map *shapes, const struct list_location *location,
                           const struct parsed *parsed)
{
    const void *known = map_get(shapes, &location->folder, sizeof(struct node *));
    for (size_t i = 0; i < parsed->entries.count && known != shapes; i++) {
        struct node *file = parsed->entries.items[i].node;
        if (!file || file == known || !node_is_within(file, location->folder) ||
            sidecar_name_of(file->name).naming >= NAMED_MANIFEST)
            continue;
        known = *map_put(shapes, &location->folder, sizeof(struct node *)) = known ? (void *)shapes : file;
    }
}

bool sister_lists_cover_own_folder(const struct map *shapes, const struct list_location *location)
{
    const void *known = map_get(shapes, &location->folder, sizeof(struct node *));
    return known && known != location->self;
}

void sister_lists_add(struct map *shapes, const struct list_location *location, const struct parsed *parsed)
{
    const struct entry *entry = first_entry(parsed);
    if (!location->placement)
        note_own_files(shapes, location, parsed);
    char *mark = &marks[location->placement ? SISTER_RELOCATED : SISTER_AS_WRITTEN];
    for (enum shape_key kind = 0; entry && kind < SHAPE_KEY_COUNT; kind++) {
        struct buffer key = key_of(kind, location, parsed, entry);
        void **known = map_put(shapes, key.data, key.length);
        if (*known != &marks[SISTER_AS_WRITTEN])
            *known = mark;
        buffer_free(&key);
    }
}

enum sisterhood sister_lists_find(const struct map *shapes, const struct list_location *location,
                                  const struct parsed *parsed)
{
    const struct entry *entry = first_entry(parsed);
    enum sisterhood found = SISTER_NONE;
    for (enum shape_key kind = 0; entry && kind < SHAPE_KEY_COUNT; kind++) {
        struct buffer key = key_of(kind, location, parsed, entry);
        const char *mark = map_get(shapes, key.data, key.length);
        if (mark)
            found = MAX(found, (enum sisterhood)(mark - marks));
        buffer_free(&key);
    }
    return found;
}
