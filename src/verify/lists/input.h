#ifndef SUMSIGHT_VERIFY_LISTS_INPUT_H
#define SUMSIGHT_VERIFY_LISTS_INPUT_H

#include "../state.h"

/* A file that is being looked into as a possible sidecar. A zeroed one is closed. */
struct input {
    struct stream *stream;
    struct file file;
};

/* Close it either way. The cache may be NULL. */
bool input_open(struct input *input, struct run *run, struct folder_cache *cache, const struct node *node,
                struct error *err);
void input_close(struct input *input, struct run *run);

#endif
