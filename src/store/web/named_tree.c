#include "named_tree.h"

#include <string.h>

#define FILE_AND_FOLDER "the list names it both as a file and as a folder"

const struct store_entry *named_tree_entry(const struct named_tree *tree, const char *path)
{
    return map_get(&tree->entries, path, strlen(path));
}

struct named_folder *named_tree_folder(const struct named_tree *tree, struct span path)
{
    return map_get(&tree->folders, path.at, path.length);
}

static struct named_folder *make_folder(struct named_tree *tree, struct span path)
{
    struct named_folder **folder = (struct named_folder **)map_put(&tree->folders, path.at, path.length);
    if (!*folder) {
        *folder = arena_alloc(&tree->text, sizeof **folder);
        PUSH(tree->all_folders, *folder);
    }
    return *folder;
}

static struct store_entry *add_to_folder(struct named_tree *tree, struct span parent, struct span name,
                                         const struct store_entry *entry)
{
    struct named_folder *folder = make_folder(tree, parent);
    struct store_entry *kept = arena_alloc(&tree->text, sizeof *kept);
    *kept = *entry;
    kept->name = arena_copy(&tree->text, name.at, name.length);
    kept->problem = entry->problem ? arena_text(&tree->text, entry->problem) : NULL;
    if (entry->attributes.version)
        kept->attributes.version = arena_text(&tree->text, entry->attributes.version);
    PUSH(folder->entries, kept);
    return kept;
}

static void add_one(struct named_tree *tree, struct span path, const struct store_entry *entry)
{
    size_t slash = span_last_index(path, '/');
    bool is_at_top = slash == path.length;
    struct store_entry **kept = (struct store_entry **)map_put(&tree->entries, path.at, path.length);
    if (!*kept)
        *kept = add_to_folder(tree, span_to(path, is_at_top ? 0 : slash),
                              span_from(path, is_at_top ? 0 : slash + 1), entry);
    else if ((*kept)->kind != NODE_FAULTY && (entry->kind == NODE_FAULTY || entry->kind != (*kept)->kind))
        **kept = (struct store_entry){ (*kept)->name, NODE_FAULTY,
                                       entry->problem ? arena_text(&tree->text, entry->problem)
                                                      : FILE_AND_FOLDER };
}

void named_tree_add(struct named_tree *tree, const char *path, const struct store_entry *entry)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        add_one(tree, (struct span){ path, (size_t)(slash - path) },
                &(struct store_entry){ .kind = NODE_FOLDER });
    add_one(tree, span_of(path), entry);
}

void named_tree_add_fault(struct named_tree *tree, const char *path, const char *problem)
{
    named_tree_add(tree, path, &(struct store_entry){ .kind = NODE_FAULTY, .problem = problem });
}

void named_tree_add_stray(struct named_tree *tree, const char *name, const char *problem)
{
    add_to_folder(tree, span_of(""), span_of(name),
                  &(struct store_entry){ .kind = NODE_FAULTY, .problem = problem });
}

const char *named_tree_url(const struct named_tree *tree, const char *path)
{
    return map_get(&tree->urls, path, strlen(path));
}

void named_tree_set_url(struct named_tree *tree, const char *path, const char *url)
{
    *map_put(&tree->urls, path, strlen(path)) = arena_text(&tree->text, url);
}

/* No path has "//" in it. */
static char *link_key(const char *list, const char *link)
{
    return xformat("%s//%s", list, link);
}

const char *named_tree_link(const struct named_tree *tree, const char *list, const char *link)
{
    char *key = link_key(list, link);
    const char *path = map_get(&tree->links, key, strlen(key));
    free(key);
    return path;
}

void named_tree_set_link(struct named_tree *tree, const char *list, const char *link, const char *path)
{
    char *key = link_key(list, link);
    *map_put(&tree->links, key, strlen(key)) = arena_text(&tree->text, path);
    free(key);
}

void named_tree_free(struct named_tree *tree)
{
    EACH (i, tree->all_folders)
        free(tree->all_folders.items[i]->entries.items);
    free(tree->all_folders.items);
    map_free(&tree->entries);
    map_free(&tree->folders);
    map_free(&tree->urls);
    map_free(&tree->links);
    arena_free(&tree->text);
    *tree = (struct named_tree){ 0 };
}
