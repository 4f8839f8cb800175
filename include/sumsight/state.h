/* The user's state folder, which holds what the program remembers between runs. Any thread may call. */
#ifndef SUMSIGHT_STATE_H
#define SUMSIGHT_STATE_H

#include "sumsight/base.h"

/* $XDG_STATE_HOME/sumsight, or ~/.local/state/sumsight. It looks only at the environment, and the folder may
 * not exist. The caller frees it. NULL if neither variable holds an absolute path. */
char *state_folder(void);

/* The folder's real path is looked up once, on a thread of its own, since it may be on a mount that has
 * stalled. */

/* Waits for the lookup, until half a second after it began. False if it has not ended. */
bool state_wait(void);
/* Whether the state folder is, or would be made, at or below a location, which may be NULL. It waits for the
 * lookup for as long as that takes. */
bool state_is_inside(const char *location);
/* Whether a location is on the way to the state folder, or in it. False while the lookup has not ended. */
bool state_overlaps(const char *location);

#endif
