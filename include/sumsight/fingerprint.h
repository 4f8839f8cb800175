/* A hash of the names, sizes and times of all that is below a folder. It holds no device or inode number, so
 * it is the same after a remount and on another host. It can show that files have changed, never that they
 * have not. For a place in an archive it is that of the archive's file. 0 stands for unknown. Any thread may
 * call. */
#ifndef SUMSIGHT_FINGERPRINT_H
#define SUMSIGHT_FINGERPRINT_H

#include "sumsight/scan.h"

/* Of a folder as its tree first saw it. It asks no store, and is unknown unless all below was inspected. */
uint64_t fingerprint_as_seen(struct tree *tree, const struct node *folder);
/* Of a local place as it is now. It lists and inspects, and reads no file. Unknown if the place cannot be
 * opened, or once *cancelled is set. */
uint64_t fingerprint_now(const char *location, bool follow_links, const atomic_bool *cancelled);

#endif
