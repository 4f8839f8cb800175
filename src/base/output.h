/* The steps of an output that has no name until it is durable. Any thread may call these. */
#ifndef SUMSIGHT_BASE_OUTPUT_H
#define SUMSIGHT_BASE_OUTPUT_H

#include "sumsight/base.h"

#include <sys/stat.h>

/* With `replace`, it gets the permissions of the file at `path`. -1 on failure. */
int output_open_unnamed(const char *path, bool replace);
/* The descriptor stays open. On false, `path` is as it was. */
bool output_give_name(int fd, const char *path, bool replace);

#endif
