/* Opening a file to see whether it is a checksum file, through the caller's tee if the run has hooks. */
#ifndef SUMSIGHT_VERIFY_LISTS_INPUT_H
#define SUMSIGHT_VERIFY_LISTS_INPUT_H

#include "../state.h"
#include "sumsight/fetch.h"

/* A zeroed one is closed. */
struct input {
    struct file file;
    int64_t wanted_bytes; /* of its tee */
};

/* Close it either way. The cache may be NULL. */
bool input_open(struct input *input, struct run *run, struct folder_cache *cache, const struct node *node,
                struct error *err);
void input_close(struct input *input, struct run *run);
/* Adds the file's first bytes, or all that it has. Only what a server sends goes through the tee, since
 * another store gives it again at no cost. */
bool input_read_head(struct run *run, struct folder_cache *cache, const struct node *node, size_t size,
                     struct buffer *head, struct error *err);
/* A hint that it will be opened soon. */
void input_prefetch(struct run *run, const struct node *node);

#endif
