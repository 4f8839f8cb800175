/* Opening and closing one destination of a copy, and ending the work on its slots. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Another copy that starts or ends there may remove a staging folder that is not locked yet. */
#define OPEN_TRIES 5

void replica_refuse(struct replica *replica, const char *format, ...)
{
    struct buffer text = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    free(replica->refusal);
    replica->refusal = text.data;
}

/* ext4 searches a block of a folder name by name, so long names, of which fewer fit, are found sooner. */
struct staged_name slot_staged_name(size_t index)
{
    struct staged_name name;
    snprintf(name.text, sizeof name.text, ".part-%040zu", index);
    return name;
}

void slot_discard_staged(const struct replica *replica, size_t index)
{
    unlinkat(replica->to.staging_fd, slot_staged_name(index).text, 0);
}

void slot_finish(struct replica *replica, size_t index, enum copy_result result, const char *reason)
{
    struct slot *slot = &replica->slots[index];
    char *kept = reason ? xstrdup(reason) : NULL;
    free(slot->reason);
    slot->reason = kept;
    slot->step = STEP_DONE;
    slot->result = (uint8_t)result;
    replica->copier->problems += result >= COPY_RESULT_FAILED;
}

void slot_fail(struct replica *replica, size_t index, const char *verb, int errnum)
{
    struct error err;
    error_set(&err, errnum, "cannot %s %s", verb, replica->name);
    slot_finish(replica, index, COPY_RESULT_FAILED, err.text);
}

static bool open_staging(struct replica *replica, struct error *err)
{
    char *staging = leftovers_new_staging_path(replica->path);
    bool is_open = destination_open(&replica->to, replica->path, staging, err);
    if (is_open) {
        /* Its files are not behind their own folders yet. Some file systems have no permissions. */
        (void)!fchmod(replica->to.staging_fd, S_IRWXU);
        struct stat status;
        replica->lock_fd = leftovers_lock(replica->to.staging_fd);
        is_open = (replica->lock_fd >= 0 && !stat(staging, &status)) ||
                  FAIL(err, errno, "cannot use the folder %s", staging);
    }
    free(staging);
    return is_open;
}

/* A key that two names share if any usual file system takes them for one: macOS, Windows and their formats
 * ignore letter case, some also the Unicode form, and some drop dots and blanks from the end. */
static void add_loose_name(struct buffer *key, const struct item *item)
{
    buffer_cut(key, 0);
    buffer_add(key, &item->parent, sizeof item->parent);
    text_normalise(key, span_strip(span_of(item->node->name), "", ". "), true);
}

/* The file system itself is asked, by making each of a group's names in the staging folder. */
static void try_similar_names(const struct replica *replica, const struct indexes *group,
                              struct path_tally *collisions)
{
    const struct copier *copier = replica->copier;
    struct indexes made = { 0 };
    EACH (i, *group) {
        const char *name = copier->items.items[group->items[i]].node->name;
        if (!mkdirat(replica->to.staging_fd, name, S_IRWXU)) {
            PUSH(made, group->items[i]);
        } else if (errno == EEXIST && made.count) {
            char *path = item_path(copier, group->items[i]), *first = item_path(copier, made.items[0]);
            char *pair = xformat("%s and %s", first, path);
            path_tally_add(collisions, pair);
            free(pair);
            free(first);
            free(path);
        }
    }
    EACH (i, made)
        unlinkat(replica->to.staging_fd, copier->items.items[made.items[i]].node->name, AT_REMOVEDIR);
    free(made.items);
}

static void check_similar_names(struct replica *replica)
{
    const struct copier *copier = replica->copier;
    struct map firsts = { 0 }, groups_by_first = { 0 };
    VECTOR(struct indexes *) groups = { 0 };
    struct buffer key = { 0 };
    EACH (i, copier->items) {
        struct item *item = &copier->items.items[i];
        if (item->kind > ITEM_LINK)
            continue;
        add_loose_name(&key, item);
        struct item **first = (struct item **)map_put(&firsts, key.data, key.length);
        if (!*first) {
            *first = item;
            continue;
        }
        struct indexes **group = (struct indexes **)map_put(&groups_by_first, first, sizeof(struct item *));
        if (!*group) {
            PUSH(groups, *group = xcalloc(1, sizeof **group));
            PUSH(**group, (size_t)(*first - copier->items.items));
        }
        PUSH(**group, i);
    }
    struct path_tally collisions = { 0 };
    EACH (i, groups) {
        try_similar_names(replica, groups.items[i], &collisions);
        free(groups.items[i]->items);
        free(groups.items[i]);
    }
    buffer_cut(&key, 0);
    path_tally_describe(&collisions, 3, &key);
    if (collisions.count)
        replica_refuse(replica,
                       "names collide there, since its file system takes them for one: %s; rename them, or "
                       "leave one out with --exclude",
                       key.data);
    path_tally_free(&collisions);
    buffer_free(&key);
    free(groups.items);
    map_free(&groups_by_first);
    map_free(&firsts);
}

/* FAT and exFAT have none, nor have many SMB shares. */
static bool can_have_links(const struct replica *replica)
{
    if (symlinkat(".", replica->to.staging_fd, ".link"))
        return errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS;
    unlinkat(replica->to.staging_fd, ".link", 0);
    return true;
}

static void replace_links_if_need_be(struct replica *replica)
{
    const struct copier *copier = replica->copier;
    size_t index = 0;
    while (index < copier->items.count && replica->slots[index].step != STEP_LINK)
        index++;
    if (index == copier->items.count || can_have_links(replica))
        return;
    for (; index < copier->items.count; index++) {
        struct slot *slot = &replica->slots[index];
        if (slot->step != STEP_LINK)
            continue;
        slot->is_link = false;
        slot->step = STEP_WRITE;
        if (copier->items.items[index].node->kind != NODE_FILE)
            slot_finish(replica, index, COPY_RESULT_LEFT_OUT, NULL);
    }
}

void replica_open(struct replica *replica)
{
    struct error err;
    leftovers_clear(replica->path, true);
    for (int tries = 1; !open_staging(replica, &err); tries++) {
        replica_close_staging(replica);
        if (err.errnum != ENOENT || tries == OPEN_TRIES) {
            replica_refuse(replica, "%s", err.text);
            return;
        }
        destination_close(&replica->to);
        replica->to = DESTINATION_CLOSED;
    }
    check_similar_names(replica);
    if (!replica->refusal)
        replace_links_if_need_be(replica);
}

void replica_close_staging(struct replica *replica)
{
    if (replica->to.staging_fd >= 0)
        leftovers_remove_own(&replica->to, replica->lock_fd);
    replica->lock_fd = -1;
    if (!replica->refusal || replica->to.fd < 0)
        return;
    char *made = xstrdup(replica->path);
    while (strcmp(made, replica->existing) != 0 && !rmdir(made)) {
        char *above = path_folder(made);
        free(made);
        made = above;
    }
    free(made);
}

void replica_free(struct replica *replica)
{
    thread_pool_free(replica->thread);
    rereader_close(replica->rereader);
    destination_close(&replica->to);
    pthread_mutex_destroy(&replica->lock);
    for (size_t i = 0; replica->slots && i < replica->copier->items.count; i++)
        free(replica->slots[i].reason);
    void *blocks[] = { replica->slots,    replica->path,           replica->existing,        replica->refusal,
                       replica->replaced, replica->to_place.items, replica->to_compare.items };
    for (size_t i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
}
