#include "input.h"

/* How much of it will probably be read; 0 for all. */
static int64_t head_bytes_of(const struct run *run, const struct node *node)
{
    const struct fetch_hooks *hooks = run->options.hooks;
    bool is_list = hooks ? hooks->was_list(hooks->context, node)
                         : sidecar_name_of(path_base(node->name)).naming == NAMED_SIDECAR;
    return is_list ? 0 : SEARCH_HEAD_BYTES;
}

bool input_open(struct input *input, struct run *run, struct folder_cache *cache, const struct node *node,
                struct error *err)
{
    const struct fetch_hooks *hooks = run->options.hooks;
    *input = (struct input){ 0 };
    if (hooks) {
        struct tee *tee =
            run->throttle.cancelled ? NULL : hooks->open_tee(hooks->context, node, &input->wanted_bytes);
        if (!tee)
            return FAIL(err, 0, "it is excluded");
        tee->throttle = &run->fetch_throttle;
        file_open_with_tee(&input->file, run->tree, node, tee);
    } else if (!file_open(&input->file, run->tree, cache, node, err)) {
        return false;
    }
    if (run->tree->store->ops->prefetch)
        input->file.stored.head_bytes = head_bytes_of(run, node);
    return true;
}

static void complete_copy(struct input *input)
{
    const struct tee *tee = input->file.tee;
    char block[64 * KIB];
    struct error err;
    while (tee->fd >= 0 && !tee->errnum && !tee->has_failed && !tee->is_whole &&
           tee->length < input->wanted_bytes) {
        size_t size = (size_t)MIN((int64_t)sizeof block, input->wanted_bytes - tee->length);
        file_read_at(&input->file, block, size, tee->length, &err);
    }
}

void input_close(struct input *input, struct run *run)
{
    const struct fetch_hooks *hooks = run->options.hooks;
    struct tee *tee = input->file.tee;
    if (tee)
        complete_copy(input);
    file_close(&input->file);
    if (tee && !run->throttle.cancelled)
        hooks->close_tee(hooks->context, tee);
}

bool input_read_head(struct run *run, struct folder_cache *cache, const struct node *node, size_t size,
                     struct buffer *head, struct error *err)
{
    struct input input = { 0 };
    bool is_open = run->tree->store->is_server ? input_open(&input, run, cache, node, err)
                                               : file_open(&input.file, run->tree, cache, node, err);
    size_t start = head->length, length = 0;
    char *bytes = buffer_extend(head, size);
    ssize_t got = is_open ? 1 : -1;
    while (got > 0 && length < size &&
           (got = input.file.stream.read(&input.file.stream, bytes + length, size - length, err)) > 0)
        length += (size_t)got;
    buffer_cut(head, start + length);
    input_close(&input, run);
    return got >= 0;
}

void input_prefetch(struct run *run, const struct node *node)
{
    const struct fetch_hooks *hooks = run->options.hooks;
    if (run->tree->store->ops->prefetch && (!hooks || hooks->needs_store(hooks->context, node)))
        file_prefetch(run->tree, node, head_bytes_of(run, node));
}
