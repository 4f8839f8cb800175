/* Finding nodes by path and by name. */
#include "sumsight/scan.h"

/* Built on first use: most lists spell every name exactly and never need it. */
static struct map *index_by_folded_name(struct tree *tree, struct node_extra *folder)
{
    pthread_mutex_lock(&tree->lock);
    if (!folder->by_folded_name) {
        struct map *index = arena_alloc(&tree->arena, sizeof *index);
        struct buffer key = { 0 };
        for (size_t i = folder->child_count; i-- > 0;) {
            buffer_cut(&key, 0);
            text_normalise(&key, span_of(folder->children[i]->name), true);
            void **chain = map_put(index, key.data, key.length);
            struct name_match *link = arena_alloc(&index->keys, sizeof *link);
            *link = (struct name_match){ folder->children[i], *chain };
            *chain = link;
        }
        buffer_free(&key);
        PUSH(tree->indexes, index);
        folder->by_folded_name = index;
    }
    pthread_mutex_unlock(&tree->lock);
    return folder->by_folded_name;
}

const struct name_match *tree_find_ignoring_case(struct tree *tree, struct node *folder, struct span name)
{
    struct map *index = folder->extra->by_folded_name;
    if (!index)
        index = index_by_folded_name(tree, folder->extra);
    struct buffer key = { 0 };
    text_normalise(&key, name, true);
    const struct name_match *found = map_get(index, key.data, key.length);
    buffer_free(&key);
    return found;
}

struct node *tree_find_scanned(const struct tree *tree, const char *path)
{
    struct node *node = tree->root;
    for (struct span rest = span_of(path); node && rest.length;) {
        struct span name = span_split(&rest, '/');
        node = node_is_scanned(node) ? node_child(node, name) : NULL;
    }
    return node;
}

struct node *tree_find(struct tree *tree, const char *path)
{
    struct node *node = tree->root;
    for (struct span rest = span_of(path); node && rest.length;) {
        struct span name = span_split(&rest, '/');
        node = tree_scan(tree, node) ? node_child(node, name) : NULL;
    }
    return node;
}
