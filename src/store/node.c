/* Questions about nodes that are answered from memory. */
#include "sumsight/node.h"

#include <stdlib.h>
#include <string.h>

bool file_id_equal(struct file_id a, struct file_id b)
{
    return a.inode && a.inode == b.inode && a.device == b.device;
}

size_t node_bytes(size_t name_length)
{
    return (offsetof(struct node, name) + name_length + ARENA_ALIGNMENT) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
}

struct node *node_new(struct arena *arena, struct node *parent, struct span name, enum node_kind kind)
{
    struct node *node = arena_alloc(arena, node_bytes(name.length));
    node->parent = parent;
    atomic_init(&node->kind, (uint8_t)kind);
    memcpy(node->name, name.at, name.length);
    return node;
}

bool node_is_scanned(const struct node *node)
{
    return node->inspected && node->kind == NODE_FOLDER && node->extra->scanned;
}

bool node_is_within(const struct node *node, const struct node *folder)
{
    while (node && node != folder)
        node = node->parent;
    return node;
}

bool node_is_link(const struct node *node)
{
    return node->inspected && node->extra && !node->extra->given &&
           (node->extra->target || node->extra->follow);
}

bool node_is_detached(const struct node *node)
{
    return node->extra && node->extra->detached;
}

bool node_is_sequential(const struct node *node)
{
    return node->extra && node->extra->sequential;
}

const char *node_problem(const struct node *node)
{
    if (!node->inspected || !node->extra)
        return NULL;
    if (!node->extra->scanned)
        return node->extra->problem;
    return node->extra->scan_problem ? node->extra->scan_problem : node->extra->damage;
}

void node_path(struct buffer *out, const struct node *node, const struct node *top)
{
    size_t length = 0;
    for (const struct node *at = node; at != top && at->parent; at = at->parent)
        length += strlen(at->name) + (at != node);
    char *end = buffer_extend(out, length) + length;
    for (const struct node *at = node; at != top && at->parent; at = at->parent) {
        if (at != node)
            *--end = '/';
        size_t name_length = strlen(at->name);
        end -= name_length;
        memcpy(end, at->name, name_length);
    }
}

char *node_path_string(const struct node *node)
{
    struct buffer path = { 0 };
    node_path(&path, node, NULL);
    return buffer_string(&path);
}

void node_path_of_name(struct buffer *out, const struct node *folder, const char *name)
{
    size_t start = out->length;
    node_path(out, folder, NULL);
    buffer_format(out, "%s%s", out->length > start ? "/" : "", name);
}

bool node_matches(const struct strings *globs, const struct node *node)
{
    if (!globs->count)
        return false;
    char *path = node_path_string(node);
    bool matches = path_matches(globs, path);
    free(path);
    return matches;
}

int node_compare_store_order(const void *a, const void *b)
{
    return ORDER((*(struct node *const *)a)->store_order, (*(struct node *const *)b)->store_order);
}

static int order_against(const char *child, struct span name)
{
    int order = strncmp(child, name.at, name.length);
    return order ? order : strlen(child) > name.length;
}

size_t node_child_bound(const struct node *folder, struct span name)
{
    struct node_extra *extra = folder->extra;
    size_t low = 0, high = extra->child_count;
    /* Lists are mostly in order, so the places around the last answer are tried first. */
    size_t last = atomic_load_explicit(&extra->last_bound, memory_order_relaxed);
    for (size_t step = 0; low < high; step++) {
        size_t probe = step < 2 ? MIN(MAX(last, low), high - 1) : low + (high - low) / 2;
        if (order_against(extra->children[probe]->name, name) < 0)
            low = probe + 1;
        else
            high = probe;
    }
    atomic_store_explicit(&extra->last_bound, low, memory_order_relaxed);
    return low;
}

struct node *node_child(const struct node *folder, struct span name)
{
    size_t at = node_child_bound(folder, name);
    if (at == folder->extra->child_count || !span_equal(span_of(folder->extra->children[at]->name), name))
        return NULL;
    return folder->extra->children[at];
}
