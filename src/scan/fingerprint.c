/* Fingerprints are stored in the history, so what goes into one must not change. */
#include "sumsight/fingerprint.h"

#include "sumsight/overlay.h"
#include "tree.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define NODES_PER_STEP 256

static uint64_t hash_name(const char *name, uint64_t facts)
{
    return XXH3_64bits_withSeed(name, strlen(name), facts);
}

/* A folder's own times are left out: they also change when a temporary file comes and goes. */
void fingerprint_add_child(struct node *node, const struct store_entry *entry)
{
    uint64_t facts = entry->kind == NODE_FILE ? entry->host_independent_stamp : (uint64_t)entry->kind;
    node->parent->extra->children_hash += hash_name(node->name, facts);
    node->parent->extra->inspected_children++;
    node->parent->extra->has_subfolders |= entry->kind == NODE_FOLDER;
}

static bool is_walked(const struct node *node)
{
    return node->kind == NODE_FOLDER && !node->extra->repeated;
}

/* The tree is locked. */
static uint64_t hash_folder(const struct node *folder)
{
    const struct node_extra *extra = folder->extra;
    if (!node_is_scanned(folder) || extra->inspected_children != extra->child_count)
        return 0;
    uint64_t sum = extra->children_hash + (extra->scan_problem ? 2 : 0);
    for (size_t i = 0; extra->has_subfolders && i < extra->child_count; i++) {
        const struct node *child = extra->children[i];
        if (!is_walked(child))
            continue;
        uint64_t below = hash_folder(child);
        if (!below)
            return 0;
        sum += hash_name(child->name, below);
    }
    return sum | 1;
}

uint64_t fingerprint_as_seen(struct tree *tree, const struct node *folder)
{
    if (tree->outer) {
        while (tree->outer)
            tree = tree->outer;
        return tree->store->is_server ? 0 : tree->stamps_sum; /* a local one inspects only the archive */
    }
    if (tree->overlay && tree->overlay->names.count)
        return folder == tree->root ? tree->overlay->original_fingerprint : 0;
    pthread_mutex_lock(&tree->lock);
    uint64_t fingerprint = hash_folder(folder);
    pthread_mutex_unlock(&tree->lock);
    return fingerprint;
}

static void inspect_below(struct tree *tree, struct node *folder, const atomic_bool *cancelled)
{
    if (!tree_scan(tree, folder))
        return;
    struct node **children = folder->extra->children;
    size_t count = folder->extra->child_count;
    for (size_t i = 0; i < count && !*cancelled; i += NODES_PER_STEP)
        tree_inspect(tree, children + i, MIN(count - i, NODES_PER_STEP));
    for (size_t i = 0; i < count && !*cancelled; i++)
        if (is_walked(children[i]))
            inspect_below(tree, children[i], cancelled);
}

uint64_t fingerprint_now(const char *location, bool follow_links, const atomic_bool *cancelled)
{
    const struct tree_options options = { .follow_links = follow_links, .sum_stamps = true };
    size_t archive_length = place_archive_length(location);
    char *archive = archive_length ? xformat("%.*s", (int)archive_length, location) : NULL;
    struct tree *tree = tree_open(archive ? "/" : location, &options, &(struct error){ 0 });
    uint64_t fingerprint = 0;
    if (tree && archive) {
        tree_detached_file(tree, archive);
        fingerprint = tree->stamps_sum;
    } else if (tree) {
        inspect_below(tree, tree->root, cancelled);
        fingerprint = fingerprint_as_seen(tree, tree->root);
    }
    if (tree)
        tree_close(tree);
    free(archive);
    return fingerprint;
}
