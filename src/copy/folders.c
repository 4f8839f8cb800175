/* The folders of a copy. They are made before any file, no more open to others than the source's, and get
 * their times and final modes after the last. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The destination's own folder is given the source's mode and time only if it is made for this copy. Its
 * owner can always write to it, since a later copy needs that for staging. */
static bool find_top_attributes(const struct replica *replica, struct stat *status)
{
    const struct copier *copier = replica->copier;
    char *path = item_local_path(copier, copier->top);
    bool is_found = path && strcmp(replica->path, replica->existing) != 0 && !copier->options.paths.count &&
                    !stat(path, status);
    free(path);
    return is_found;
}

/* -1 and *err on failure. The descriptor stays the destination's. */
static int open_folder(struct replica *replica, size_t index, struct error *err)
{
    char *path = item_path(replica->copier, index), *inside = xformat("%s%s", path, *path ? "/" : "");
    int fd = destination_folder(&replica->to, inside, err);
    free(inside);
    free(path);
    return fd;
}

/* A folder that was there keeps its mode, unless that is the one that a copy gives it. */
static bool has_mode_of_a_copy(const struct node *node, int fd)
{
    struct stat status;
    return !fstat(fd, &status) && ((status.st_mode & 0777) | S_IRWXU) == (attributes_mode(node) | S_IRWXU);
}

static bool make_folder(struct replica *replica, size_t index, struct error *err)
{
    const struct copier *copier = replica->copier;
    const struct node *node = copier->items.items[index].node;
    bool is_new = replica->slots[index].step == STEP_MAKE_FOLDER;
    if (is_new) {
        int parent_fd = open_folder(replica, copier->items.items[index].parent, err);
        if (parent_fd < 0)
            return false;
        replica->to.folder_changed = true;
        if (mkdirat(parent_fd, node->name, attributes_first_mode(copier, node)) && errno != EEXIST)
            return FAIL(err, errno, "cannot make its folder in %s", replica->name);
    }
    int fd = open_folder(replica, index, err);
    if (fd >= 0 && (is_new || has_mode_of_a_copy(node, fd)))
        attributes_set_mode(copier, node, fd, S_IRWXU);
    return fd >= 0;
}

void folders_make(struct replica *replica)
{
    const struct copier *copier = replica->copier;
    struct stat top;
    if (!copier->options.dry_run && find_top_attributes(replica, &top))
        (void)!fchmod(replica->to.fd, (top.st_mode & 0777) | S_IRWXU);
    for (size_t i = 0; i < copier->items.count && !copier_is_cancelled(copier); i++) {
        const struct item *item = &copier->items.items[i];
        struct error err;
        if (item->parent != NO_ITEM && replica->slots[item->parent].result == COPY_RESULT_FAILED)
            slot_finish(replica, i, COPY_RESULT_FAILED, replica->slots[item->parent].reason);
        else if (item->kind != ITEM_FOLDER || replica->slots[i].step == STEP_DONE)
            continue;
        else if (copier->options.dry_run || make_folder(replica, i, &err))
            replica->slots[i].result = COPY_RESULT_NONE;
        else
            slot_finish(replica, i, COPY_RESULT_FAILED, err.text);
    }
}

static void finish_folder(struct replica *replica, size_t index)
{
    const struct copier *copier = replica->copier;
    const struct item *item = &copier->items.items[index];
    struct slot *slot = &replica->slots[index];
    struct error err;
    int fd = open_folder(replica, index, &err);
    if (fd < 0) {
        slot_finish(replica, index, COPY_RESULT_FAILED, err.text);
        return;
    }
    /* This also syncs the names that a copy which was killed has put there. */
    replica->to.folder_changed = true;
    bool is_new = slot->step == STEP_MAKE_FOLDER, has_time = attributes_set_time(copier, item, fd);
    bool has_mode =
        (!is_new && !has_mode_of_a_copy(item->node, fd)) || attributes_set_mode(copier, item->node, fd, 0);
    slot->lacks_attributes = is_new && !(has_time && has_mode);
}

static bool is_in_place(const struct replica *replica, struct error *err)
{
    struct stat named, opened;
    if (stat(replica->path, &named) || fstat(replica->to.fd, &opened))
        return FAIL(err, errno, "cannot use the folder %s", replica->name);
    return (named.st_dev == opened.st_dev && named.st_ino == opened.st_ino) ||
           FAIL(err, 0, "%s was moved or unmounted during the copy", replica->name);
}

void folders_finish(struct replica *replica)
{
    const struct copier *copier = replica->copier;
    struct error err;
    struct stat top;
    for (size_t i = copier->items.count; i--;)
        if (copier->items.items[i].kind == ITEM_FOLDER && replica->slots[i].result == COPY_RESULT_NONE)
            finish_folder(replica, i);
    replica->to.folder_changed |= open_folder(replica, NO_ITEM, &err) >= 0;
    bool is_durable = destination_sync(&replica->to, &err) && is_in_place(replica, &err);
    for (size_t i = 0; i < copier->items.count && !is_durable; i++)
        if (replica->slots[i].result == COPY_RESULT_NONE || copy_result_is_proved(replica->slots[i].result))
            slot_finish(replica, i, COPY_RESULT_FAILED, err.text);
    replica_close_staging(replica);
    if (find_top_attributes(replica, &top))
        futimens(replica->to.fd, (const struct timespec[]){ { .tv_nsec = UTIME_OMIT }, top.st_mtim });
}
