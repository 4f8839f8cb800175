/* The modes and times that copies get.
 *
 * A local file's permissions are kept exactly. Those from a server or an archive are someone else's choice,
 * and often just "everyone may do anything", so the umask narrows them. */
#include "state.h"

#define NANOSECONDS 1000000000

mode_t attributes_mode(const struct node *node)
{
    return 0777 & ~node->extra->attributes.denied;
}

static mode_t owner_needs(const struct node *node)
{
    return node->kind == NODE_FOLDER ? S_IRWXU : S_IRUSR | S_IWUSR;
}

mode_t attributes_first_mode(const struct copier *copier, const struct node *node)
{
    bool is_unknown = copier->tree->store->lists_facts && !node->extra->attributes.denied;
    return is_unknown && node->kind == NODE_FILE ? 0666 : attributes_mode(node) | owner_needs(node);
}

bool attributes_set_mode(const struct copier *copier, const struct node *node, int fd, mode_t kept)
{
    struct stat status;
    if (fstat(fd, &status))
        return false;
    mode_t now = status.st_mode & 0777, mode = attributes_mode(node) | kept;
    mode &= copier->tree->store->lists_facts ? now | kept : 0777;
    /* A folder keeps the set-group-ID bit that it has from the one above it. */
    return mode == now || !fchmod(fd, mode | (status.st_mode & (S_ISGID | S_ISVTX)));
}

bool attributes_set_time(const struct copier *copier, const struct item *item, int fd)
{
    const struct store *store = copier->tree->store;
    int64_t ticks = store->ticks_per_second, rest = (item->time % ticks + ticks) % ticks;
    const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
                                      { (item->time - rest) / ticks, rest * (NANOSECONDS / ticks) } };
    return (!item->time && store->lists_facts) || !futimens(fd, times);
}

static bool needs_exact_time(const struct copier *copier, size_t index)
{
    const struct node *node = copier->items.items[index].node;
    bool may_be_written = false;
    for (const struct replica *replica = copier->replicas; replica < copier->replicas + copier->replica_count;
         replica++)
        may_be_written |=
            !replica->refusal && (replica->slots[index].step == STEP_WRITE || copier->options.repair);
    return may_be_written && node->kind == NODE_FILE && node->extra->attributes.precision;
}

/* Before any download, since a question would break that off. */
void attributes_find_exact_times(struct copier *copier)
{
    struct store *store = copier->tree->store;
    if (!store->ops->exact_time)
        return;
    EACH (i, copier->items)
        if (needs_exact_time(copier, i))
            store->ops->prefetch_time(store, copier->items.items[i].node);
    for (size_t i = 0; i < copier->items.count && !copier_is_cancelled(copier); i++) {
        struct item *item = &copier->items.items[i];
        int64_t time = needs_exact_time(copier, i) ? store->ops->exact_time(store, item->node) : 0;
        item->time = time ? time : item->time;
    }
}
