/* Opening a tree and listing its folders. */
#include "watchdog.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct tree *tree_open(const char *path, const struct tree_options *options, struct error *err)
{
    struct stat status;
    char *real_path = realpath(path, NULL);
    int fd = real_path ? open(real_path, os_search_flags()) : -1;
    if (fd < 0 || fstat(fd, &status)) {
        error_set(err, errno, "cannot open %s", path);
        if (fd >= 0)
            close(fd);
        free(real_path);
        return NULL;
    }
    struct tree *tree = xmalloc(sizeof *tree);
    *tree = (struct tree){ .real_path = real_path, .fd = fd, .storage = os_storage(fd), .options = *options };
    pthread_mutex_init(&tree->lock, NULL);
    pthread_mutex_init(&tree->waits_lock, NULL);
    pthread_cond_init(&tree->scan_done, NULL);
    tree->root = node_new(&tree->arena, NULL, span_of(""), NODE_FOLDER);
    tree->root->extra = arena_alloc(&tree->arena, sizeof *tree->root->extra);
    tree->root->extra->device = status.st_dev;
    tree->root->extra->inode = status.st_ino;
    tree->root->inspected = true;
    return tree;
}

void tree_close(struct tree *tree)
{
    EACH (i, tree->indexes)
        map_free(tree->indexes.items[i]);
    free(tree->indexes.items);
    arena_free(&tree->arena);
    pthread_mutex_destroy(&tree->lock);
    pthread_mutex_destroy(&tree->waits_lock);
    pthread_cond_destroy(&tree->scan_done);
    close(tree->fd);
    if (tree->cached_folder)
        close(tree->cached_folder_fd);
    free(tree->real_path);
    free(tree);
}

bool tree_is_in_place(const struct tree *tree)
{
    struct stat status;
    return !stat(tree->real_path, &status) && status.st_dev == tree->root->extra->device &&
           status.st_ino == tree->root->extra->inode;
}

bool own_file_at(const char *path, struct own_file *own)
{
    struct stat status;
    if ((path ? lstat(path, &status) : fstat(STDOUT_FILENO, &status)) || !S_ISREG(status.st_mode))
        return false;
    *own = (struct own_file){ status.st_dev, status.st_ino, path ? path_base(path) : NULL };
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

struct listed_name {
    uint32_t disk_order;
    bool is_folder;
    char text[];
};

struct listing {
    struct arena arena, scratch;
    VECTOR(struct listed_name *) names;
    struct nodes children;
    enum storage storage;
    const char *problem;
    struct watched_call wait;
};

static enum storage storage_of(const struct tree *tree, const struct node *folder, int fd)
{
    const struct node *parent = folder->parent;
    if (!parent)
        return tree->storage;
    return parent->extra->device == folder->extra->device ? parent->extra->storage : os_storage(fd);
}

/* Returns an errno, or 0. */
static int read_folder(struct tree *tree, struct node *folder, struct listing *listing)
{
    struct opener opener = { .tree = tree };
    int place = opener_folder(&opener, folder);
    int fd = place < 0 ? -1 : openat(place, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    int errnum = errno;
    opener_close(&opener);
    if (!directory) {
        if (fd >= 0)
            close(fd);
        return errnum;
    }
    listing->storage = storage_of(tree, folder, fd);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry)
            break;
        if (listing->storage == STORAGE_REMOTE || listing->names.count % 256 == 0)
            listing->wait.since = clock_seconds();
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        size_t length = strlen(entry->d_name);
        struct listed_name *name = arena_alloc(&listing->scratch, sizeof *name + length + 1);
        name->disk_order = (uint32_t)entry->d_ino;
        name->is_folder = entry->d_type == DT_DIR;
        memcpy(name->text, entry->d_name, length);
        PUSH(listing->names, name);
    }
    errnum = errno;
    closedir(directory);
    return errnum;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct listed_name *const *)a)->text, (*(struct listed_name *const *)b)->text);
}

/* Nodes are made in sorted order, so that every later pass over them runs forward through memory. */
static void make_children(struct node *folder, struct listing *listing)
{
    SORT(listing->names, by_name);
    size_t bytes = 0;
    EACH (i, listing->names)
        bytes += sizeof(struct node *) + node_bytes(strlen(listing->names.items[i]->text));
    arena_reserve(&listing->arena, bytes);
    listing->children.items = arena_alloc(&listing->arena, listing->names.count * sizeof(struct node *));
    EACH (i, listing->names) {
        const struct listed_name *name = listing->names.items[i];
        if (i && !strcmp(listing->names.items[i - 1]->text, name->text))
            continue; /* a folder that changes while it is read can give a name twice */
        struct node *child =
            node_new(&listing->arena, folder, span_of(name->text), name->is_folder ? NODE_FOLDER : NODE_FILE);
        child->disk_order = name->disk_order;
        listing->children.items[listing->children.count++] = child;
    }
    free(listing->names.items);
    arena_free(&listing->scratch);
}

static void mark_excluded(const struct tree *tree, const struct nodes *children)
{
    struct buffer path = { 0 };
    EACH (i, *children) {
        buffer_cut(&path, 0);
        node_path(&path, children->items[i], NULL);
        children->items[i]->excluded = path_matches(&tree->options.excludes, path.data);
    }
    buffer_free(&path);
}

static void publish(struct tree *tree, struct node_extra *folder, struct listing *listing)
{
    pthread_mutex_lock(&tree->lock);
    arena_adopt(&tree->arena, &listing->arena);
    if (!folder->scanned) {
        folder->storage = listing->storage;
        folder->scan_problem = listing->problem;
        folder->children = listing->children.items;
        folder->child_count = listing->children.count;
        folder->scanned = true;
    }
    pthread_cond_broadcast(&tree->scan_done);
    pthread_mutex_unlock(&tree->lock);
}

static void list_now(struct tree *tree, struct node *node)
{
    struct listing listing = { 0 };
    watchdog_enter(&listing.wait, tree, node);
    int errnum = read_folder(tree, node, &listing);
    watchdog_leave(&listing.wait);
    if (errnum) { /* half a listing would make the other half look missing */
        struct error err;
        error_set(&err, errnum, "the folder cannot be listed");
        listing.problem = arena_text(&listing.arena, err.text);
        listing.names.count = 0;
    }
    make_children(node, &listing);
    if (tree->options.excludes.count)
        mark_excluded(tree, &listing.children);
    publish(tree, node->extra, &listing);
}

int tree_scan_again(struct tree *tree, struct node *folder, void (*visit)(void *context, const char *name),
                    void *context)
{
    struct listing listing = { 0 };
    int errnum = read_folder(tree, folder, &listing);
    EACH (i, listing.names)
        visit(context, listing.names.items[i]->text);
    free(listing.names.items);
    arena_free(&listing.scratch);
    return errnum;
}

void tree_fail_scan(struct tree *tree, struct node *node)
{
    publish(tree, node->extra, &(struct listing){ .problem = NO_ANSWER });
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
            list_now(tree, node);
    }
    return !node->extra->scan_problem;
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
