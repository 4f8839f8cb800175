/* Finding out what a name is: its kind, its size, and where it leads if it is a link. */
#include "stamp.h"
#include "sumsight/scan.h"
#include "watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct finding {
    enum node_kind kind;
    struct stat status;
    char *target;
    bool link, follow, given, detached;
    struct error problem;
};

static void fault(struct finding *finding, enum node_kind kind, int errnum, const char *what)
{
    finding->kind = kind;
    error_set(&finding->problem, errnum, "%s", what);
}

static void follow_link(const struct tree *tree, const struct node *node, int folder_fd,
                        struct finding *finding)
{
    struct buffer path = { 0 };
    buffer_format(&path, "%s/", tree->real_path);
    node_path(&path, node, NULL);
    char *real = realpath(path.data, NULL);
    int errnum = errno;
    const char *inside = real ? path_below(tree->real_path, real) : NULL;
    finding->link = true;
    if (!real && (errnum == ENOENT || errnum == ENOTDIR)) {
        fault(finding, NODE_DANGLING, 0, "it is a symbolic link to something that is not there");
    } else if (!real && !tree->options.follow_links) {
        fault(finding, NODE_FAULTY, errnum, "the symbolic link cannot be followed");
    } else if (!inside && !tree->options.follow_links) {
        fault(finding, NODE_FAULTY, 0,
              "it is a symbolic link that leads outside the delivery; --follow-links reads it");
    } else if (fstatat(folder_fd, node->name, &finding->status, 0)) {
        fault(finding, NODE_FAULTY, errno, "the symbolic link cannot be followed");
    } else {
        finding->target = inside ? xstrdup(inside) : NULL;
        finding->follow = !inside;
    }
    free(real);
    buffer_free(&path);
}

static void classify(const struct node *node, struct finding *finding)
{
    mode_t mode = finding->status.st_mode;
    if (S_ISDIR(mode) && finding->given)
        fault(finding, NODE_FAULTY, 0, "it is a folder, where a file was expected");
    else if (S_ISDIR(mode) && node->parent->extra->depth >= DEPTH_LIMIT)
        fault(finding, NODE_FAULTY, 0, "folders are nested past the limit of 4,000 levels");
    else if (S_ISDIR(mode))
        finding->kind = NODE_FOLDER;
    else if (!S_ISREG(mode) && !finding->given)
        fault(finding, NODE_SPECIAL, 0,
              S_ISFIFO(mode)   ? "it is a FIFO, not a file"
              : S_ISSOCK(mode) ? "it is a socket, not a file"
                               : "it is a device, not a file");
}

static bool is_own(const struct tree *tree, const struct node *node, const struct finding *finding)
{
    for (size_t i = 0; i < tree->options.own_file_count; i++) {
        const struct own_file *own = &tree->options.own_files[i];
        if (own->device == finding->status.st_dev && own->inode == finding->status.st_ino &&
            (!own->name || finding->link || !strcmp(own->name, node->name)))
            return true;
    }
    return false;
}

static void describe_folder(struct node_extra *folder, const struct node *node, const struct finding *finding)
{
    const struct node_extra *parent = node->parent->extra;
    folder->device = finding->status.st_dev;
    folder->inode = finding->status.st_ino;
    folder->depth = parent->depth + 1;
    folder->linked = finding->link || parent->linked;
    /* Links inside linked folders could multiply a small tree without end. */
    folder->repeated = finding->target && parent->linked;
    for (const struct node *above = node->parent; folder->linked && above; above = above->parent)
        folder->repeated |= above->extra->device == folder->device && above->extra->inode == folder->inode;
}

static struct node_extra *new_extra(struct tree *tree, const struct node *node, const struct finding *finding)
{
    struct node_extra *extra = arena_alloc(&tree->arena, sizeof *extra);
    extra->problem = finding->kind > NODE_FOLDER ? arena_text(&tree->arena, finding->problem.text) : NULL;
    extra->target = finding->target ? arena_text(&tree->arena, finding->target) : NULL;
    extra->follow = finding->follow;
    extra->given = finding->given;
    extra->detached = finding->detached;
    /* Files in /proc have content but no size. */
    extra->sequential = finding->given && !(S_ISREG(finding->status.st_mode) && finding->status.st_size);
    if (finding->kind == NODE_FOLDER)
        describe_folder(extra, node, finding);
    return extra;
}

static void publish(struct tree *tree, struct node *node, const struct finding *finding)
{
    pthread_mutex_lock(&tree->lock);
    if (!node->inspected) {
        if (finding->kind != NODE_FILE || finding->link || finding->given)
            node->extra = new_extra(tree, node, finding);
        if (finding->kind == NODE_FILE) {
            atomic_store_explicit(&node->size, finding->status.st_size, memory_order_relaxed);
            atomic_store_explicit(&node->stamp, stamp_of(&finding->status), memory_order_relaxed);
            if (is_own(tree, node, finding))
                node->excluded = true;
            if (tree->options.sum_times && !node->excluded)
                tree->times_sum += times_of(&finding->status);
        }
        atomic_store_explicit(&node->kind, (uint8_t)finding->kind, memory_order_relaxed);
        atomic_store_explicit(&node->inspected, true, memory_order_release);
    }
    pthread_mutex_unlock(&tree->lock);
}

enum naming_party { FOUND, GIVEN, DETACHED };

static void inspect(struct opener *opener, struct node *node, enum naming_party party)
{
    struct finding finding;
    memset(&finding, 0, offsetof(struct finding, problem));
    finding.follow = finding.given = party != FOUND;
    finding.detached = party == DETACHED;
    int folder_fd = finding.detached ? AT_FDCWD : opener_folder(opener, node->parent);
    bool standard_input = finding.detached && !strcmp(node->name, "-");
    if (folder_fd == -1 || (!standard_input && fstatat(folder_fd, node->name, &finding.status,
                                                       finding.given ? 0 : AT_SYMLINK_NOFOLLOW)))
        fault(&finding, NODE_FAULTY, errno, "cannot be read");
    else if (S_ISLNK(finding.status.st_mode))
        follow_link(opener->tree, node, folder_fd, &finding);
    if (finding.kind == NODE_FILE)
        classify(node, &finding);
    publish(opener->tree, node, &finding);
    free(finding.target);
}

void tree_inspect(struct tree *tree, struct node *const *nodes, size_t count)
{
    struct opener opener = { .tree = tree };
    for (size_t i = 0; i < count && !task_is_abandoned(); i++) {
        if (nodes[i]->inspected || nodes[i]->kind == NODE_ABSENT)
            continue;
        /* A local file never stalls, but a local folder may be a mount point. */
        bool may_stall = nodes[i]->parent->extra->storage == STORAGE_REMOTE || nodes[i]->kind == NODE_FOLDER;
        struct watched_call wait;
        watchdog_enter(&wait, tree, may_stall ? nodes[i] : NULL);
        inspect(&opener, nodes[i], FOUND);
        watchdog_leave(&wait);
    }
    opener_close(&opener);
}

void tree_fail_inspection(struct tree *tree, struct node *node)
{
    struct finding finding = { .kind = NODE_FAULTY, .problem.text = NO_ANSWER };
    publish(tree, node, &finding);
}

void tree_inspect_given(struct tree *tree, struct node *node)
{
    struct opener opener = { .tree = tree };
    inspect(&opener, node, GIVEN);
    opener_close(&opener);
}

struct node *tree_detached_file(struct tree *tree, const char *path)
{
    pthread_mutex_lock(&tree->lock);
    struct node *node = node_new(&tree->arena, tree->root, span_of(path), NODE_FILE);
    pthread_mutex_unlock(&tree->lock);
    inspect(&(struct opener){ .tree = tree }, node, DETACHED);
    return node;
}
