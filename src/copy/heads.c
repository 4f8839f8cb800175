/* A file that no list names is looked into before the copy starts, to see whether it is a checksum file. What
 * a server sends for that is kept in a scratch file, so that no byte is downloaded twice: that saves a round
 * trip for each small file, and some servers send a file only once. It is not kept in a destination, since
 * nothing that was read there may count as the source's. */
#include "state.h"

#include <unistd.h>

/* Past this, or once the scratch file is full, files are downloaded again. */
#define KEPT_BYTES_LIMIT (2 * GIB)

struct head {
    int64_t offset, length;
    bool is_whole;
};

struct heads {
    const struct map *only;
    int fd; /* -1 if there is no scratch file */

    /* The search that is under way. */
    struct tee tee;
    const struct node *node;
    struct buffer bytes;

    pthread_mutex_t lock;
    int64_t kept_bytes;
    struct map by_node;
    struct arena arena;
};

static struct head head_of(struct heads *heads, const struct node *node)
{
    pthread_mutex_lock(&heads->lock);
    const struct head *found = map_get(&heads->by_node, &node, sizeof(struct node *));
    struct head head = found ? *found : (struct head){ 0 };
    pthread_mutex_unlock(&heads->lock);
    return head;
}

void heads_load(struct heads *heads, const struct node *node, struct tee *tee, struct buffer *bytes)
{
    struct head head = head_of(heads, node);
    size_t length = (size_t)head.length;
    buffer_cut(bytes, 0);
    if (length && !fd_read_exactly(heads->fd, head.offset, buffer_extend(bytes, length), length))
        return;
    tee->head = (struct span){ bytes->data, length };
    tee->head_is_whole = head.is_whole;
}

static bool is_named_as_list(void *context, const struct node *node)
{
    (void)context;
    return sidecar_name_of(node->name).naming == NAMED_SIDECAR;
}

static void expect_search(void *context, const struct node *node, enum search_reason reason)
{
    (void)context, (void)node, (void)reason;
}

static bool wants_search(void *context, const struct node *node, enum search_reason reason)
{
    const struct heads *heads = context;
    char *path = node_path_string(node);
    bool is_wanted = reason <= SEARCH_LIKELY_LIST || path_set_covers(heads->only, path);
    free(path);
    return is_wanted;
}

static bool needs_store(void *context, const struct node *node)
{
    struct head head = head_of(context, node);
    return !head.length && !head.is_whole;
}

static struct tee *open_tee(void *context, const struct node *node, int64_t *wanted_bytes)
{
    struct heads *heads = context;
    heads->node = node;
    heads->tee = (struct tee){ .fd = heads->fd < 0 ? -1 : os_memory_file(), .is_optional = true };
    heads_load(heads, node, &heads->tee, &heads->bytes);
    *wanted_bytes = node->size >= 0 && node->size <= SEARCH_HEAD_BYTES ? node->size + 1 : 0;
    return &heads->tee;
}

static void keep(struct heads *heads, const struct tee *tee)
{
    size_t length = (size_t)tee->length;
    buffer_cut(&heads->bytes, 0);
    char *bytes = buffer_extend(&heads->bytes, length);
    if (!fd_read_exactly(tee->fd, 0, bytes, length) ||
        pwrite(heads->fd, bytes, length, heads->kept_bytes) != (ssize_t)length)
        return;
    pthread_mutex_lock(&heads->lock);
    struct head *head = arena_alloc(&heads->arena, sizeof *head);
    *head = (struct head){ heads->kept_bytes, tee->length, tee->is_whole };
    *map_put(&heads->by_node, &heads->node, sizeof(struct node *)) = head;
    heads->kept_bytes += tee->length;
    pthread_mutex_unlock(&heads->lock);
}

static void close_tee(void *context, struct tee *tee)
{
    struct heads *heads = context;
    if (tee->fd < 0)
        return;
    bool has_more = tee->length > (int64_t)tee->head.length || tee->is_whole > tee->head_is_whole;
    if (has_more && !tee->errnum && !tee->has_failed && heads->kept_bytes + tee->length <= KEPT_BYTES_LIMIT)
        keep(heads, tee);
    close(tee->fd);
    tee->fd = -1;
}

struct heads *heads_open(const struct map *only, struct fetch_hooks *hooks)
{
    struct heads *heads = xmalloc(sizeof *heads);
    *heads = (struct heads){ .only = only, .fd = os_scratch_file(), .tee.fd = -1 };
    pthread_mutex_init(&heads->lock, NULL);
    *hooks = (struct fetch_hooks){ is_named_as_list, expect_search, wants_search, needs_store,
                                   open_tee,         close_tee,     heads };
    return heads;
}

void heads_close(struct heads *heads)
{
    if (!heads)
        return;
    if (heads->tee.fd >= 0)
        close(heads->tee.fd);
    if (heads->fd >= 0)
        close(heads->fd);
    buffer_free(&heads->bytes);
    map_free(&heads->by_node);
    arena_free(&heads->arena);
    pthread_mutex_destroy(&heads->lock);
    free(heads);
}
