/* The names that programs give to a file while they write it, and to what they keep beside one that is open.
 * Any thread may call. */
#ifndef SUMSIGHT_UPLOAD_NAMES_H
#define SUMSIGHT_UPLOAD_NAMES_H

#include "sumsight/base.h"

bool upload_is_temporary_name(const char *name);
bool upload_is_lock_name(const char *name);
/* An extension, such as "part", that makes any file's name temporary. */
bool upload_is_temporary_ending(struct span ending);
bool upload_is_temporary_folder(struct span name);
/* By its name, or by that of a folder in it. */
bool upload_is_temporary_path(const char *path);

#endif
