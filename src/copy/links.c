/* Symbolic links in a destination. One call makes a link whole or not at all, so they are not staged. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool link_has_text(const struct copier *copier, size_t index, int folder_fd)
{
    char found[4 * KIB], *text = item_link_text(copier, index);
    ssize_t length = readlinkat(folder_fd, copier->items.items[index].node->name, found, sizeof found);
    bool is_same = length > 0 && span_equal((struct span){ found, (size_t)length }, span_of(text));
    free(text);
    return is_same;
}

static void copy_time(const struct copier *copier, const struct node *link, int folder_fd)
{
    struct stat status;
    char *path = item_local_path(copier, link);
    if (path && !lstat(path, &status))
        utimensat(folder_fd, link->name,
                  (const struct timespec[]){ { .tv_nsec = UTIME_OMIT }, status.st_mtim },
                  AT_SYMLINK_NOFOLLOW);
    free(path);
}

bool link_make(struct replica *replica, size_t index)
{
    const struct copier *copier = replica->copier;
    const struct node *node = copier->items.items[index].node;
    char *path = item_path(copier, index), *text = item_link_text(copier, index);
    struct error err;
    int folder_fd = destination_folder(&replica->to, path, &err);
    bool is_made = folder_fd >= 0 &&
                   (!symlinkat(text, folder_fd, node->name) ||
                    FAIL(&err, errno, "cannot make the link in %s", replica->name)) &&
                   (link_has_text(copier, index, folder_fd) ||
                    FAIL(&err, 0, "the link in %s is not as it was made", replica->name));
    replica->to.folder_changed |= folder_fd >= 0;
    if (is_made)
        copy_time(copier, node, folder_fd);
    else
        slot_finish(replica, index, COPY_RESULT_FAILED, err.text);
    free(text);
    free(path);
    return is_made;
}

void links_make(struct replica *replica)
{
    const struct copier *copier = replica->copier;
    for (size_t i = 0; i < copier->items.count && !copier_is_cancelled(copier); i++)
        if (replica->slots[i].step == STEP_LINK && link_make(replica, i))
            slot_finish(replica, i, COPY_RESULT_COPIED, NULL);
}
