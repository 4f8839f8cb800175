/* One walk of the tree serves all stray lists, so that the time stays linear however many there are. A file
 * is entered under each end of its path, so that 50,000 namesakes in as many folders are told apart by
 * look-ups.
 */
#include "placement.h"

static char several; /* its address marks a key that more than one file has */

static void set_add(struct map *set, const void *key, size_t length)
{
    *map_put(set, key, length) = set;
}

static void expect_name(struct name_index *index, const struct list_location *location,
                        const struct entry *entry)
{
    bool may_be_encoded = entry_name_may_be_encoded(span_of(entry->name));
    for (int decodes = 0; decodes <= may_be_encoded; decodes++) {
        struct listed_path path;
        listed_path_read(&path, location, entry, decodes);
        struct span name = path.count ? path.parts[0] : span_of("");
        do /* a size or a count may still be attached to it */
            set_add(&index->names, name.at, name.length);
        while (entry_name_take_number(entry->flags, &name) >= 0);
        buffer_free(&path.text);
    }
}

void name_index_expect(struct name_index *index, const struct list_location *location,
                       const struct parsed *parsed)
{
    const struct node *outer = placement_outer_folder(location);
    set_add(&index->folders, &location->folder, sizeof(struct node *));
    set_add(&index->folders, &outer, sizeof(struct node *));
    EACH (i, parsed->entries)
        expect_name(index, location, &parsed->entries.items[i]);
}

static void start_key(struct buffer *key, const struct node *folder)
{
    buffer_cut(key, 0);
    buffer_add(key, &folder, sizeof(struct node *));
}

static void extend_key(struct buffer *key, struct span part)
{
    buffer_add(key, part.at, part.length);
    buffer_char(key, '/');
}

static void add_file(struct name_index *index, struct node *file, struct buffer *key)
{
    const struct node *folder = file->parent;
    for (size_t depth = 0; folder && depth <= PLACEMENT_DEPTH_LIMIT; folder = folder->parent, depth++) {
        if (!map_get(&index->folders, &folder, sizeof(struct node *)))
            continue;
        start_key(key, folder);
        for (const struct node *part = file; part != folder; part = part->parent) {
            extend_key(key, span_of(part->name));
            void **slot = map_put(&index->suffixes, key->data, key->length);
            *slot = *slot ? (void *)&several : file;
        }
    }
}

void name_index_fill(struct name_index *index, struct node *folder, struct file_filter filter)
{
    if (!node_is_scanned(folder) || folder->extra->repeated)
        return;
    struct buffer key = { 0 };
    for (size_t i = 0; i < folder->extra->child_count; i++) {
        struct node *child = folder->extra->children[i];
        struct span name = span_of(child->name);
        if (child->kind == NODE_FOLDER)
            name_index_fill(index, child, filter);
        else if (map_get(&index->names, name.at, name.length) && filter.allows(filter.context, child))
            add_file(index, child, &key);
    }
    buffer_free(&key);
}

struct node *name_index_find(const struct name_index *index, const struct node *folder,
                             const struct listed_path *path)
{
    struct buffer key = { 0 };
    void *found = &several;
    start_key(&key, folder);
    for (size_t i = 0; i < path->count && found == &several; i++) {
        extend_key(&key, path->parts[i]);
        found = map_get(&index->suffixes, key.data, key.length);
    }
    buffer_free(&key);
    return found == &several ? NULL : found;
}

void name_index_free(struct name_index *index)
{
    map_free(&index->names);
    map_free(&index->folders);
    map_free(&index->suffixes);
}
