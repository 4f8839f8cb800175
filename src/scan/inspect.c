/* Giving a node its kind and size, and the one rule for links. */
#include "tree.h"

#include "sumsight/overlay.h"

#include <errno.h>
#include <string.h>

/* Who named a file. */
enum origin { FOUND_IN_FOLDER, GIVEN_BY_USER, DETACHED };

static void refuse(struct store_entry *entry, enum node_kind kind, const char *why)
{
    entry->kind = kind;
    entry->problem = why;
    entry->link = LINK_NONE;
    entry->target = NULL;
}

/* Whether a folder that is or lies behind a link would repeat the tree without end. */
static bool is_repeated(const struct node *node, const struct store_entry *entry)
{
    const struct node_extra *parent = node->parent->extra;
    if (entry->link == LINK_ABOVE || (entry->target && parent->linked))
        return true;
    struct buffer path = { 0 };
    if (entry->target)
        node_path(&path, node, NULL);
    bool repeated = entry->target && (!*entry->target || path_below(entry->target, path.data));
    buffer_free(&path);
    for (const struct node *above = node->parent; above && (entry->link || parent->linked);
         above = above->parent)
        repeated |= file_id_equal(above->extra->id, entry->id);
    return repeated;
}

static void apply_link_rule(const struct tree_options *options, struct store_entry *entry)
{
    if (entry->link == LINK_DANGLING)
        refuse(entry, NODE_DANGLING, "it is a symbolic link to something that is not there");
    else if (entry->link == LINK_UNKNOWN && !options->follow_links)
        refuse(entry, NODE_FAULTY,
               entry->problem ? entry->problem
                              : "it is a symbolic link, and the server does not say to what; "
                                "--follow-links reads it");
    else if (entry->link > LINK_INSIDE && !options->follow_links)
        refuse(entry, NODE_FAULTY,
               "it is a symbolic link that leads outside the delivery; --follow-links reads it");
}

static void apply_rules(const struct tree *tree, const struct node *node, enum origin origin,
                        struct store_entry *entry)
{
    apply_link_rule(&tree->options, entry);
    if (entry->kind == NODE_FOLDER && origin != FOUND_IN_FOLDER)
        refuse(entry, NODE_FAULTY, "it is a folder, where a file was expected");
    else if (entry->kind == NODE_FOLDER && node->parent->extra->depth >= DEPTH_LIMIT)
        refuse(entry, NODE_FAULTY, "folders are nested past the limit of 4,000 levels");
}

static bool is_own(const struct tree *tree, const struct node *node, const struct store_entry *entry)
{
    for (size_t i = 0; i < tree->options.own_file_count; i++) {
        const struct own_file *own = &tree->options.own_files[i];
        if (file_id_equal(own->id, entry->id) &&
            (!own->name || entry->link || !strcmp(own->name, node->name)))
            return true;
    }
    return false;
}

static struct node_extra *new_extra(struct tree *tree, const struct node *node,
                                    const struct store_entry *entry, enum origin origin)
{
    struct node_extra *extra = arena_alloc(&tree->arena, sizeof *extra);
    extra->problem = entry->kind > NODE_FOLDER ? arena_text(&tree->arena, entry->problem) : NULL;
    extra->target = entry->target ? arena_text(&tree->arena, entry->target) : NULL;
    extra->attributes = entry->attributes;
    if (entry->attributes.version)
        extra->attributes.version = arena_text(&tree->arena, entry->attributes.version);
    extra->given = origin != FOUND_IN_FOLDER;
    extra->follow = extra->given || entry->link > LINK_INSIDE;
    extra->detached = origin == DETACHED;
    extra->store = extra->detached ? store_for_detached_files(tree->options.store.bypass_cache) : NULL;
    if (entry->kind == NODE_FOLDER) {
        extra->id = entry->id;
        extra->depth = node->parent->extra->depth + 1;
        extra->linked = entry->link || node->parent->extra->linked;
        extra->is_set_aside = tree->options.sets_own_folders_aside &&
                              (!strcmp(node->name, STAGING_FOLDER) || !strcmp(node->name, REPLACED_FOLDER));
        extra->repeated = extra->is_set_aside || (entry->target && tree->options.skip_folder_links) ||
                          is_repeated(node, entry);
    }
    return extra;
}

static void set_file_facts(struct tree *tree, struct node *node, const struct store_entry *entry)
{
    atomic_store_explicit(&node->size, entry->size, memory_order_relaxed);
    atomic_store_explicit(&node->stamp, entry->stamp, memory_order_relaxed);
    if (is_own(tree, node, entry))
        node->excluded = true;
    if (tree->options.sum_stamps && !node->excluded)
        tree->stamps_sum += entry->host_independent_stamp;
}

static void publish(struct tree *tree, struct node *node, struct store_entry entry, enum origin origin)
{
    apply_rules(tree, node, origin, &entry);
    /* Files in /proc have content but no size. */
    bool sequential =
        origin != FOUND_IN_FOLDER && (entry.kind == NODE_SPECIAL || (entry.kind == NODE_FILE && !entry.size));
    entry.kind = sequential ? NODE_FILE : entry.kind;
    pthread_mutex_lock(&tree->lock);
    if (!node->inspected) {
        if (entry.kind != NODE_FILE || entry.link || origin != FOUND_IN_FOLDER ||
            tree->options.keep_attributes) {
            struct node_extra *extra = new_extra(tree, node, &entry, origin);
            extra->sequential = sequential;
            node->extra = extra;
        }
        if (origin != DETACHED)
            fingerprint_add_child(node, &entry);
        if (entry.kind == NODE_FILE)
            set_file_facts(tree, node, &entry);
        atomic_store_explicit(&node->kind, (uint8_t)entry.kind, memory_order_relaxed);
        atomic_store_explicit(&node->inspected, true, memory_order_release);
    }
    pthread_mutex_unlock(&tree->lock);
}

void tree_apply_entry(struct tree *tree, struct node *node, const struct store_entry *entry)
{
    publish(tree, node, *entry, FOUND_IN_FOLDER);
}

void tree_fail_inspection(struct tree *tree, struct node *node, const char *why)
{
    tree_apply_entry(tree, node, &(struct store_entry){ .kind = NODE_FAULTY, .problem = why });
}

static void inspect(struct tree *tree, struct folder_cache *cache, struct node *node, enum origin origin)
{
    struct store *store = origin == DETACHED ? store_for_detached_files(false) : tree->store;
    struct store_entry entry = { .kind = NODE_SPECIAL };
    struct arena text = { 0 };
    struct error err;
    bool is_standard_input = origin == DETACHED && !strcmp(node->name, "-");
    if (!is_standard_input && !store->ops->inspect(store, cache, node->parent, node->name,
                                                   origin != FOUND_IN_FOLDER, &entry, &text, &err)) {
        refuse(&entry, NODE_FAULTY, err.text);
    } else if (entry.kind == NODE_ABSENT && !entry.link) {
        error_set(&err, ENOENT, "cannot be read");
        refuse(&entry, NODE_FAULTY, err.text);
    }
    publish(tree, node, entry, origin);
    arena_free(&text);
}

void tree_inspect(struct tree *tree, struct node *const *nodes, size_t count)
{
    struct folder_cache cache = { 0 };
    for (size_t i = 0; i < count && !task_is_abandoned(); i++) {
        if (nodes[i]->inspected || nodes[i]->kind == NODE_ABSENT)
            continue;
        /* A local file never stalls, but a local folder may be a mount point. */
        bool may_stall = nodes[i]->parent->extra->storage == STORAGE_REMOTE || nodes[i]->kind == NODE_FOLDER;
        struct watched_call call;
        watchdog_enter(&tree->watchdog, &call, may_stall ? nodes[i] : NULL);
        inspect(tree, &cache, nodes[i], FOUND_IN_FOLDER);
        watchdog_leave(&call);
    }
    folder_cache_clear(&cache);
}

void tree_inspect_given(struct tree *tree, struct node *node)
{
    struct folder_cache cache = { 0 };
    if (!node->inspected)
        inspect(tree, &cache, node, GIVEN_BY_USER);
    folder_cache_clear(&cache);
}

struct node *tree_detached_file(struct tree *tree, const char *path)
{
    pthread_mutex_lock(&tree->lock);
    struct node *node = node_new(&tree->arena, tree->root, span_of(path), NODE_FILE);
    pthread_mutex_unlock(&tree->lock);
    inspect(tree, NULL, node, DETACHED);
    return node;
}

struct node *tree_file_in_memory(struct tree *tree, const char *name, struct span bytes)
{
    pthread_mutex_lock(&tree->lock);
    struct node *node = node_new(&tree->arena, tree->root, span_of(name), NODE_FILE);
    node->extra = arena_alloc(&tree->arena, sizeof *node->extra);
    node->extra->store = store_in_memory(bytes, &tree->arena);
    pthread_mutex_unlock(&tree->lock);
    node->extra->given = node->extra->detached = true;
    node->size = (int64_t)bytes.length;
    node->stamp = 1;
    node->inspected = true;
    return node;
}

bool tree_inspect_again(struct tree *tree, struct folder_cache *cache, const struct node *node,
                        struct store_entry *entry, struct error *err)
{
    struct store *store = tree_store_of(tree, node);
    node = node_in_store(node);
    struct folder_cache own_cache = { 0 };
    struct arena text = { 0 };
    bool answered = store->ops->inspect(store, cache ? cache : &own_cache, node->parent, node->name, true,
                                        entry, &text, err);
    entry->problem = entry->target = NULL;
    arena_free(&text);
    folder_cache_clear(&own_cache);
    return answered;
}

uint64_t tree_current_stamp(struct tree *tree, struct folder_cache *cache, const struct node *node)
{
    struct store_entry entry;
    struct error err;
    if (tree_store_of(tree, node)->lists_facts)
        return node->stamp;
    return tree_inspect_again(tree, cache, node, &entry, &err) ? entry.stamp : 0;
}
