/* Who may use a file: the owner, group and mode that an output is given. */
#ifndef SUMSIGHT_BASE_ACCESS_H
#define SUMSIGHT_BASE_ACCESS_H

#include "sumsight/base.h"

#include <sys/stat.h>

/* Gives a new, private file the owner, group, mode and ACL of the one at `path`. If the owner or the group
 * cannot be set, the mode is narrowed so that nobody gains access. */
void access_copy(int fd, const char *path, const struct stat *status);
/* Narrows *status, that of the output at `fd`, to what an input allows. A new output may take the input's
 * group. False if it is narrow enough as it is. */
bool access_narrow(int fd, struct stat *status, bool is_new, int input_fd, const struct stat *input);
/* Like access_copy, with no ACL. */
void access_set(int fd, const struct stat *status);

#endif
