/* What each destination has already, and whether it can take the rest. Nothing is written here. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

static struct file_id id_of(const struct stat *status)
{
    return (struct file_id){ status->st_dev, status->st_ino };
}

static char *nearest_existing(const char *path)
{
    char *at = xstrdup(path);
    while (!path_exists(at)) {
        char *above = path_folder(at);
        free(at);
        at = above;
    }
    return at;
}

/* By inode numbers, since a bind mount or a file system that ignores case gives a folder other paths. */
static bool is_in_folders(const char *path, const struct map *folders)
{
    bool is_inside = false;
    char *at = xstrdup(path);
    for (bool is_top = false; !is_top && !is_inside;) {
        struct stat status;
        is_top = !strcmp(at, "/");
        if (!stat(at, &status)) {
            const struct file_id id = id_of(&status);
            is_inside = map_get(folders, &id, sizeof id);
        }
        char *above = path_folder(at);
        free(at);
        at = above;
    }
    free(at);
    return is_inside;
}

static void add_source_folders(const struct copier *copier, struct map *folders)
{
    if (copier->tree->store->lists_facts)
        return;
    if (!copier->options.paths.count)
        *map_put(folders, &copier->top->extra->id, sizeof(struct file_id)) = folders;
    EACH (i, copier->items)
        if (copier->items.items[i].kind == ITEM_FOLDER)
            *map_put(folders, &copier->items.items[i].node->extra->id, sizeof(struct file_id)) = folders;
}

static bool check_replica(const struct copier *copier, const struct replica *replica,
                          const struct map *folders, struct error *err)
{
    struct stat status;
    bool is_top = !copier->tree->store->lists_facts && !stat(replica->path, &status) &&
                  file_id_equal(id_of(&status), copier->top->extra->id);
    if (is_top)
        return FAIL(err, 0, "%s is the source's own folder; name another one", replica->name);
    if (is_in_folders(replica->existing, folders))
        return FAIL(err, 0, "%s is inside the source, which is only ever read; name a folder outside it",
                    replica->name);
    for (const struct replica *other = copier->replicas; other < replica; other++)
        if (other->path &&
            (path_below(other->path, replica->path) || path_below(replica->path, other->path) ||
             path_is_same(other->path, replica->path)))
            return FAIL(err, 0, "%s and %s are the same folder, or one is in the other", other->name,
                        replica->name);
    return true;
}

bool plan_resolve_replicas(struct copier *copier, struct error *err)
{
    struct map folders = { 0 };
    bool ok = true;
    add_source_folders(copier, &folders);
    for (struct replica *replica = copier->replicas; ok && replica < copier->replicas + copier->replica_count;
         replica++) {
        struct error cause;
        if (!(replica->path = destination_resolve(replica->name))) {
            error_set(&cause, errno, "the folder cannot be used");
            replica_refuse(replica, "%s", cause.text);
            continue;
        }
        replica->existing = nearest_existing(replica->path);
        ok = check_replica(copier, replica, &folders, err);
    }
    map_free(&folders);
    return ok;
}

struct planning {
    struct replica *replica;
    struct map source_folders;
    struct path_tally collisions;
    struct folder_cache in_source;
    int64_t block_bytes, new_files;
};

static void collide(struct planning *planning, size_t index)
{
    char *path = item_path(planning->replica->copier, index);
    path_tally_add(&planning->collisions, path);
    free(path);
}

static void need_room(struct planning *planning, const struct node *node)
{
    int64_t block = planning->block_bytes;
    int64_t bytes = node->kind == NODE_FOLDER ? 0 : MAX(node->size, 0) - node->extra->attributes.hole_bytes;
    int64_t *needed = &planning->replica->needed_bytes;
    *needed += MIN((bytes + block - 1) / block * block, INT64_MAX / 2 - *needed);
    planning->new_files++;
}

static bool is_source_file(struct planning *planning, const struct node *node, const struct stat *found)
{
    struct tree *tree = planning->replica->copier->tree;
    struct store_entry entry;
    if (tree->store->lists_facts ||
        (!node_is_link(node) && node->store_order != (uint32_t)found->st_ino && found->st_nlink == 1))
        return false;
    return !tree_inspect_again(tree, &planning->in_source, node, &entry, &(struct error){ 0 }) ||
           file_id_equal(entry.id, id_of(found));
}

/* `found` is NULL if nothing has its name. */
static void plan_file(struct planning *planning, size_t index, const struct stat *found)
{
    const struct copier *copier = planning->replica->copier;
    const struct node *node = copier->items.items[index].node;
    struct slot *slot = &planning->replica->slots[index];
    bool is_file = found && S_ISREG(found->st_mode);
    slot->is_occupied = found;
    slot->is_regular_file = is_file;
    slot->is_source = is_file && is_source_file(planning, node, found);
    if (is_file && !slot->is_source && (node->size < 0 || node->size == found->st_size)) {
        slot->step = STEP_COMPARE;
        return;
    }
    slot->step = found && (!copier->options.repair || copier->options.dry_run) ? STEP_DECIDE : STEP_WRITE;
    if (!found || copier->options.repair)
        need_room(planning, node);
}

static void plan_link(struct planning *planning, size_t index, int folder_fd, const struct stat *found)
{
    struct replica *replica = planning->replica;
    struct slot *slot = &replica->slots[index];
    /* As after cp -L, or a copy to a file system that has no links. */
    if (found && S_ISREG(found->st_mode) && replica->copier->items.items[index].node->kind == NODE_FILE) {
        plan_file(planning, index, found);
        return;
    }
    slot->is_link = true;
    slot->is_occupied = found;
    slot->step = found ? STEP_DECIDE : STEP_LINK;
    if (found && link_has_text(replica->copier, index, folder_fd))
        slot_finish(replica, index, COPY_RESULT_PRESENT, NULL);
}

static size_t plan_children(struct planning *planning, size_t parent, int folder_fd);

/* Returns the index after the folder's last item. */
static size_t plan_folder(struct planning *planning, size_t index, int folder_fd, const struct stat *found)
{
    struct replica *replica = planning->replica;
    const struct node *node = replica->copier->items.items[index].node;
    const struct file_id id = found ? id_of(found) : (struct file_id){ 0 };
    int fd = -1;
    replica->slots[index].step = found ? STEP_KEEP_FOLDER : STEP_MAKE_FOLDER;
    if (!found)
        need_room(planning, node);
    else if (!S_ISDIR(found->st_mode) || map_get(&planning->source_folders, &id, sizeof id))
        collide(planning, index);
    else if ((fd = openat(folder_fd, node->name, os_search_flags() | O_NOFOLLOW)) < 0)
        slot_fail(replica, index, "look into its folder in", errno);
    size_t next = plan_children(planning, index, fd);
    if (fd >= 0)
        close(fd);
    return next;
}

/* `folder_fd` is -1 if the destination has no such folder. Returns the index after its last item. */
static size_t plan_children(struct planning *planning, size_t parent, int folder_fd)
{
    struct replica *replica = planning->replica;
    const struct copier *copier = replica->copier;
    size_t index = parent + 1;
    while (index < copier->items.count && copier->items.items[index].parent == parent) {
        const struct item *item = &copier->items.items[index];
        struct stat status;
        bool is_looked_for = folder_fd >= 0 && item->kind <= ITEM_LINK;
        int errnum = !is_looked_for                                                       ? ENOENT
                     : fstatat(folder_fd, item->node->name, &status, AT_SYMLINK_NOFOLLOW) ? errno
                                                                                          : 0;
        const struct stat *found = errnum ? NULL : &status;
        size_t next = item->kind == ITEM_FOLDER ? plan_folder(planning, index, folder_fd, found)
                                                : plan_children(planning, index, -1);
        if (errnum && errnum != ENOENT)
            slot_fail(replica, index, "look for it in", errnum);
        else if (item->kind != ITEM_FOLDER && found && S_ISDIR(found->st_mode))
            collide(planning, index);
        else if (item->kind == ITEM_FILE)
            plan_file(planning, index, found);
        else if (item->kind == ITEM_LINK)
            plan_link(planning, index, folder_fd, found);
        else if (item->kind == ITEM_LEFT_OUT)
            slot_finish(replica, index, COPY_RESULT_LEFT_OUT, NULL);
        index = next;
    }
    return index;
}

/* Destinations on one file system share its room. */
static void check_room(struct planning *planning, int fd, const struct statvfs *system)
{
    struct replica *replica = planning->replica;
    int64_t free_bytes = destination_free_bytes(fd);
    for (const struct replica *other = replica->copier->replicas; other < replica; other++)
        if (!other->refusal && other->device == replica->device)
            free_bytes = MAX(free_bytes - other->needed_bytes, 0);
    if (replica->needed_bytes > free_bytes)
        free_bytes += leftovers_clear(replica->path, false);
    if (replica->needed_bytes > free_bytes)
        replica_refuse(replica, "there is too little space: the copy needs %s, and %s is free",
                       label_size(replica->needed_bytes).text, label_size(free_bytes).text);
    else if (system->f_files && system->f_favail && (uint64_t)planning->new_files > system->f_favail)
        replica_refuse(replica, "there is too little space: the copy needs %s inodes, and %s are free",
                       label_count(planning->new_files).text, label_count((int64_t)system->f_favail).text);
}

static void refuse_collisions(struct planning *planning)
{
    struct buffer paths = { 0 };
    path_tally_describe(&planning->collisions, 5, &paths);
    replica_refuse(
        planning->replica,
        "names collide there: %s; a folder cannot share its name with a file, a link or the source "
        "itself, so move what is in the way",
        paths.data);
    buffer_free(&paths);
}

void plan_replica(struct replica *replica)
{
    const struct copier *copier = replica->copier;
    struct planning planning = { replica };
    struct stat status;
    struct statvfs system;
    replica->slots = xcalloc(copier->items.count + 1, sizeof *replica->slots);
    EACH (i, copier->items)
        replica->slots[i].result = COPY_RESULT_STOPPED;
    int fd = open(replica->existing, os_search_flags());
    if (fd < 0 || fstat(fd, &status) || fstatvfs(fd, &system) ||
        faccessat(AT_FDCWD, replica->existing, W_OK, AT_EACCESS)) {
        struct error err;
        error_set(&err, errno, "cannot use the folder %s", replica->existing);
        replica_refuse(replica, "%s", err.text);
    } else {
        replica->device = status.st_dev;
        /* The blocks of a network file system may be far larger than what a small file takes. */
        planning.block_bytes = (int64_t)MAX(MIN(system.f_frsize, 4 * KIB), 1);
        add_source_folders(copier, &planning.source_folders);
        plan_children(&planning, NO_ITEM, strcmp(replica->path, replica->existing) ? -1 : fd);
        if (planning.collisions.count)
            refuse_collisions(&planning);
        else
            check_room(&planning, fd, &system);
    }
    if (fd >= 0)
        close(fd);
    folder_cache_clear(&planning.in_source);
    path_tally_free(&planning.collisions);
    map_free(&planning.source_folders);
}
