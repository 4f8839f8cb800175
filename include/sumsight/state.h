/* The user's state folder, which holds what the program remembers between runs. Any thread may call. */
#ifndef SUMSIGHT_STATE_H
#define SUMSIGHT_STATE_H

#include "sumsight/base.h"

/* $XDG_STATE_HOME/sumsight, or ~/.local/state/sumsight. It looks only at the environment, and the folder may
 * not exist. The caller frees it. NULL if neither variable holds an absolute path. */
char *state_folder(void);
/* Whether the state folder is, or would be made, at or below a location, which may be NULL. It asks the disk.
 */
bool state_is_inside(const char *location);

#endif
