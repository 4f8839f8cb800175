/* Opening a tree and scanning its folders. */
#include "tree.h"

#include "sumsight/overlay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct tree *tree_open_store(struct store *store, const struct tree_options *options)
{
    struct tree *tree = xmalloc(sizeof *tree);
    *tree = (struct tree){ .store = store, .options = *options };
    tree->options.keep_attributes |= store->is_server;
    watchdog_open(&tree->watchdog);
    mutex_open_spinning(&tree->lock);
    pthread_cond_init(&tree->scan_done, NULL);
    tree->root = node_new(&tree->arena, NULL, span_of(""), NODE_FOLDER);
    tree->root->extra = arena_alloc(&tree->arena, sizeof *tree->root->extra);
    tree->root->extra->id = store->id;
    tree->root->inspected = true;
    return tree;
}

void tree_close(struct tree *tree)
{
    store_close(tree->store);
    if (tree->outer)
        tree_close(tree->outer);
    EACH (i, tree->indexes)
        map_free(tree->indexes.items[i]);
    free(tree->indexes.items);
    arena_free(&tree->arena);
    watchdog_close(&tree->watchdog);
    pthread_mutex_destroy(&tree->lock);
    pthread_cond_destroy(&tree->scan_done);
    free(tree);
}

struct store *tree_store_of(const struct tree *tree, const struct node *node)
{
    return node->extra && node->extra->store ? node->extra->store : tree->store;
}

bool tree_is_in_place(const struct tree *tree)
{
    return !tree->store->ops->is_in_place || tree->store->ops->is_in_place(tree->store);
}

bool own_file_at(const char *path, struct own_file *own)
{
    struct stat status;
    if ((path ? lstat(path, &status) : fstat(STDOUT_FILENO, &status)) || !S_ISREG(status.st_mode))
        return false;
    *own = (struct own_file){ { status.st_dev, status.st_ino }, path ? path_base(path) : NULL };
    return true;
}

void tree_options_add_own(struct tree_options *options, const char *path)
{
    char *target = path ? output_target(path) : NULL;
    struct own_file own;
    if (options->own_file_count < COUNT(options->own_files) && own_file_at(target, &own)) {
        /* A link's target has another name, so its inode alone must tell it. */
        own.name = path && !strcmp(target, path) ? path_base(path) : NULL;
        options->own_files[options->own_file_count++] = own;
    }
    free(target);
}

/* A folder may have millions of these, so the entry is kept only if it says more than the rest. */
struct scanned_name {
    uint32_t order;
    bool is_folder, has_entry; /* the entry lies just before this struct */
    bool is_from_overlay, is_plain_file;
    char text[];
};

struct scan {
    struct store_listing listing;
    bool keeps_entries;
    struct arena arena, scratch;
    VECTOR(struct scanned_name *) names;
    struct nodes children;
    const char *problem;
    struct watched_call call;
};

static struct store_entry *entry_of(struct scanned_name *name)
{
    return (struct store_entry *)name - 1;
}

static void keep_entry(struct scan *scan, struct scanned_name *name, const struct store_entry *entry)
{
    struct store_entry *kept = entry_of(name);
    *kept = *entry;
    kept->name = name->text;
    kept->problem = entry->problem ? arena_text(&scan->scratch, entry->problem) : NULL;
    kept->target = entry->target ? arena_text(&scan->scratch, entry->target) : NULL;
    if (entry->attributes.version)
        kept->attributes.version = arena_text(&scan->scratch, entry->attributes.version);
    if (strchr(name->text, '/') && entry->kind != NODE_FAULTY)
        *kept =
            (struct store_entry){ name->text, NODE_FAULTY, "the server gives a name that no file can have" };
}

static void add_entry(struct store_listing *listing, const struct store_entry *entry)
{
    struct scan *scan = (struct scan *)listing;
    if (listing->storage == STORAGE_REMOTE || scan->names.count % 256 == 0)
        scan->call.since = clock_seconds();
    if (!strcmp(entry->name, ".") || !strcmp(entry->name, ".."))
        return;
    const char *text = *entry->name ? entry->name : "/";
    size_t length = strlen(text), before = scan->keeps_entries ? sizeof *entry : 0;
    char *block = arena_alloc(&scan->scratch, before + sizeof(struct scanned_name) + length + 1);
    struct scanned_name *name = (struct scanned_name *)(block + before);
    *name = (struct scanned_name){ entry->order, entry->kind == NODE_FOLDER, scan->keeps_entries };
    name->is_plain_file = entry->is_plain_file && listing->storage == STORAGE_LOCAL;
    memcpy(name->text, text, length);
    if (name->has_entry)
        keep_entry(scan, name, entry);
    PUSH(scan->names, name);
}

static const struct overlay_name *overlay_name_of(const struct tree *tree, const struct node *folder,
                                                  const char *name)
{
    struct buffer path = { 0 };
    node_path_of_name(&path, folder, name);
    const struct overlay_name *found = overlay_name_at(tree->overlay, path.data);
    buffer_free(&path);
    return found;
}

static void drop_covered_names(const struct tree *tree, const struct node *folder, struct scan *scan)
{
    if (!tree->overlay || !overlay_first_name_in(tree->overlay, folder))
        return;
    size_t kept = 0;
    EACH (i, scan->names) {
        const struct overlay_name *cover = overlay_name_of(tree, folder, scan->names.items[i]->text);
        if (!cover || cover->kind == OVERLAY_FOLDER)
            scan->names.items[kept++] = scan->names.items[i];
    }
    scan->names.count = kept;
}

static void add_overlay_names(const struct tree *tree, const struct node *folder, struct scan *scan)
{
    for (const struct overlay_name *added = overlay_first_name_in(tree->overlay, folder); added;
         added = added->next) {
        if (added->kind == OVERLAY_HIDDEN)
            continue;
        size_t length = strlen(added->text);
        struct scanned_name *name = arena_alloc(&scan->scratch, sizeof *name + length + 1);
        *name = (struct scanned_name){ .is_folder = added->kind == OVERLAY_FOLDER, .is_from_overlay = true };
        memcpy(name->text, added->text, length);
        PUSH(scan->names, name);
    }
}

/* The resend's own tree has inspected the file, and has applied the rule for links to it. */
static void describe_from_overlay(const struct tree *tree, struct node *node, struct arena *arena)
{
    const struct resent_file *file = overlay_name_of(tree, node->parent, node->name)->file;
    struct node_extra *extra = arena_alloc(arena, sizeof *extra);
    node->extra = extra;
    if (file) {
        extra->resent = file;
        extra->store = file->resend->tree->store;
        extra->problem = node_problem(file->node);
        extra->attributes = file->node->extra ? file->node->extra->attributes : extra->attributes;
        node->kind = file->node->kind;
        node->size = file->node->size;
        node->stamp = file->node->stamp;
        node->store_order = file->node->store_order;
    } else {
        extra->only_in_resends = true;
        extra->depth = node->parent->extra->depth + 1;
    }
    node->inspected = true;
}

static bool list_folder(struct tree *tree, const struct node *folder, struct scan *scan, struct error *err)
{
    const char *skipped = tree->options.skipped_folder_prefix;
    scan->listing.add = add_entry;
    scan->listing.storage = folder->parent ? folder->parent->extra->storage : tree->store->storage;
    scan->keeps_entries = tree->store->lists_facts;
    if (skipped && span_starts_nocase(span_of(folder->name), skipped))
        return true;
    if (folder->extra->only_in_resends)
        return true;
    if (tree->store->ops->list(tree->store, folder, &scan->listing, err)) {
        drop_covered_names(tree, folder, scan);
        return true;
    }
    scan->names.count = 0; /* half a listing would make the other half look missing */
    return false;
}

static int by_name_and_order(const void *first, const void *second)
{
    const struct scanned_name *a = *(struct scanned_name *const *)first,
                              *b = *(struct scanned_name *const *)second;
    int order = strcmp(a->text, b->text);
    order = order ? order : ORDER(a->is_from_overlay, b->is_from_overlay); /* the store's folder is kept */
    return order ? order : ORDER(a->order, b->order);
}

/* Nodes are made in sorted order, so that every later pass over them runs forward through memory. */
static void make_children(struct tree *tree, struct node *folder, struct scan *scan)
{
    SORT(scan->names, by_name_and_order);
    size_t bytes = 0;
    EACH (i, scan->names)
        bytes += sizeof(struct node *) + node_bytes(strlen(scan->names.items[i]->text));
    arena_reserve(&scan->arena, bytes);
    scan->children.items = arena_alloc(&scan->arena, scan->names.count * sizeof(struct node *));
    EACH (i, scan->names) {
        struct scanned_name *name = scan->names.items[i];
        if (i && !strcmp(scan->names.items[i - 1]->text, name->text))
            continue; /* a folder that changes while it is read can give a name twice */
        struct node *child =
            node_new(&scan->arena, folder, span_of(name->text), name->is_folder ? NODE_FOLDER : NODE_FILE);
        child->store_order = name->order;
        child->is_plain_file = name->is_plain_file;
        if (tree->options.excludes.count)
            child->excluded = node_matches(&tree->options.excludes, child);
        if (name->has_entry)
            tree_apply_entry(tree, child, entry_of(name));
        if (name->is_from_overlay)
            describe_from_overlay(tree, child, &scan->arena);
        scan->children.items[scan->children.count++] = child;
    }
}

static void free_names(struct scan *scan)
{
    free(scan->names.items);
    arena_free(&scan->scratch);
}

static void publish(struct tree *tree, struct node_extra *folder, struct scan *scan)
{
    pthread_mutex_lock(&tree->lock);
    arena_adopt(&tree->arena, &scan->arena);
    if (!folder->scanned) {
        folder->storage = scan->listing.storage;
        folder->scan_problem = scan->problem;
        folder->damage = scan->listing.damage;
        folder->is_content_unreliable = scan->listing.is_content_unreliable;
        folder->children = scan->children.items;
        folder->child_count = scan->children.count;
        folder->scanned = true;
    }
    pthread_cond_broadcast(&tree->scan_done);
    pthread_mutex_unlock(&tree->lock);
}

static void scan_now(struct tree *tree, struct node *folder)
{
    struct scan scan = { 0 };
    struct error err;
    watchdog_enter(&tree->watchdog, &scan.call, folder);
    if (!list_folder(tree, folder, &scan, &err))
        scan.problem = arena_text(&scan.arena, err.text);
    else if (tree->overlay)
        add_overlay_names(tree, folder, &scan);
    watchdog_leave(&scan.call);
    make_children(tree, folder, &scan);
    free_names(&scan);
    publish(tree, folder->extra, &scan);
}

bool tree_scan_again(struct tree *tree, struct node *folder, tree_entry_fn *visit, void *context,
                     struct error *err)
{
    struct scan scan = { 0 };
    bool listed = list_folder(tree, folder, &scan, err);
    EACH (i, scan.names) {
        struct scanned_name *name = scan.names.items[i];
        visit(context, name->has_entry ? entry_of(name) : &(struct store_entry){ .name = name->text });
    }
    free_names(&scan);
    return listed;
}

void tree_fail_scan(struct tree *tree, struct node *folder, const char *why)
{
    publish(tree, folder->extra, &(struct scan){ .problem = why });
}

bool tree_scan(struct tree *tree, struct node *node)
{
    if (!node->inspected)
        tree_inspect(tree, &node, 1);
    if (!node->inspected || node->kind != NODE_FOLDER)
        return false;
    if (!node->extra->scanned) {
        pthread_mutex_lock(&tree->lock);
        bool mine = !node->extra->scanning;
        node->extra->scanning = true;
        while (!mine && !node->extra->scanned)
            pthread_cond_wait(&tree->scan_done, &tree->lock);
        pthread_mutex_unlock(&tree->lock);
        if (mine)
            scan_now(tree, node);
    }
    return !node->extra->scan_problem;
}
