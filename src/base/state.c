/* Where the state folder is. */
#include "sumsight/state.h"

#include <stdlib.h>
#include <string.h>

char *state_folder(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state == '/')
        return path_join(state, "sumsight");
    return home && *home == '/' ? path_join(home, ".local/state/sumsight") : NULL;
}

/* The folder may not exist yet, so its nearest ancestor that does decides. */
bool state_is_inside(const char *location)
{
    char *known = location ? state_folder() : NULL, *real;
    if (!known)
        return false;
    while (!(real = realpath(known, NULL)) && strrchr(known, '/') != known)
        *strrchr(known, '/') = '\0';
    bool inside = real && path_below(location, real);
    free(real);
    free(known);
    return inside;
}
