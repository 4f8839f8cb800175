/* How many files and bytes are at and below some rows, by what is listed so far. It asks no disk or server.
 */
#ifndef SUMSIGHT_TUI_EXTENT_H
#define SUMSIGHT_TUI_EXTENT_H

#include "sumsight/node.h"

struct extent {
    int64_t files, bytes;
    bool lacks_files, lacks_sizes; /* some folders are not listed yet, or some sizes not known */
};

/* A zeroed one counts every file. */
struct extent_walk {
    struct extent extent;
    bool (*counts)(const void *context, const struct node *file);
    const void *context;
    struct nodes *unfinished; /* optional: gets the folders that are not listed, or not inspected, in full */
};

void extent_add(struct extent_walk *walk, struct node *node);
/* Adds "3 files, 1.5 MiB", with "at least" before what is not all known. */
void extent_describe(const struct extent *extent, struct buffer *out);

#endif
