#include "names.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Of names that are compared with one pattern, so that the work stays linear. */
#define MATCH_LIMIT 200

void names_add_file(struct name_folder *folder, const char *text)
{
    PUSH(folder->names, (struct name){ text });
}

struct name_folder *names_add_folder(struct name_tree *tree, struct name_folder *folder, const char *text)
{
    struct name_folder *inner = arena_alloc(&tree->arena, sizeof *inner);
    inner->parent = folder;
    inner->text = text;
    PUSH(tree->folders, inner);
    PUSH(folder->names, (struct name){ text, inner });
    return inner;
}

static void **index_slot(struct name_tree *tree, const struct name_folder *parent, struct span name)
{
    struct buffer key = { 0 };
    buffer_add(&key, &parent, sizeof(struct name_folder *));
    buffer_add(&key, name.at, name.length);
    void **slot = map_put(&tree->by_name, key.data, key.length);
    buffer_free(&key);
    return slot;
}

static struct name_folder *find_or_add_folder(struct name_tree *tree, struct name_folder *parent,
                                              struct span name)
{
    for (; tree->indexed < tree->folders.count; tree->indexed++) {
        struct name_folder *folder = tree->folders.items[tree->indexed];
        *index_slot(tree, folder->parent, span_of(folder->text)) = folder;
    }
    struct name_folder *found = *index_slot(tree, parent, name);
    if (found)
        return found;
    parent->is_unsorted = true;
    return names_add_folder(tree, parent, arena_copy(&tree->arena, name.at, name.length));
}

void names_add_path(struct name_tree *tree, struct name_folder *folder, const char *path, bool is_past)
{
    for (size_t depth = 0; strchr(path, '/'); depth++, path = strchr(path, '/') + 1) {
        struct span name = { path, strcspn(path, "/") };
        if (!name.length || name.at[0] == '.' || depth == 100)
            return;
        folder = find_or_add_folder(tree, folder, name);
    }
    folder->is_unsorted = true;
    PUSH(folder->names, (struct name){ path, .is_past = is_past });
}

static int by_text(const void *first, const void *second)
{
    const struct name *a = first, *b = second;
    int order = strcmp(a->text, b->text);
    order = order ? order : ORDER(!a->inner, !b->inner);
    return order ? order : ORDER(a->is_past, b->is_past);
}

static void sort_folder(struct name_folder *folder)
{
    if (!folder->is_unsorted)
        return;
    SORT(folder->names, by_text);
    size_t kept = 0;
    EACH (i, folder->names)
        if (!kept || strcmp(folder->names.items[kept - 1].text, folder->names.items[i].text) != 0)
            folder->names.items[kept++] = folder->names.items[i];
    folder->names.count = kept;
}

void names_finish(struct name_tree *tree)
{
    sort_folder(&tree->root);
    EACH (i, tree->folders)
        sort_folder(tree->folders.items[i]);
}

void names_free(struct name_tree *tree)
{
    free(tree->root.names.items);
    EACH (i, tree->folders)
        free(tree->folders.items[i]->names.items);
    free(tree->folders.items);
    map_free(&tree->by_name);
    arena_free(&tree->arena);
}

struct name_range names_starting(const struct name_folder *folder, struct span start)
{
    size_t low = 0;
    for (size_t high = folder->names.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strncmp(folder->names.items[middle].text, start.at, start.length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < MIN(folder->names.count, low + MATCH_LIMIT) &&
           !strncmp(folder->names.items[end].text, start.at, start.length))
        end++;
    return (struct name_range){ end > low ? folder->names.items + low : NULL, end - low };
}

bool names_has_match(const struct name_folder *folder, const char *pattern)
{
    size_t fixed = strcspn(pattern, "*");
    struct name_range range = names_starting(folder, (struct span){ pattern, fixed });
    for (size_t i = 0; range.items && i < range.count; i++)
        if (!fnmatch(pattern + fixed, range.items[i].text + fixed, FNM_NOESCAPE))
            return true;
    return false;
}
