/* Where the state folder is. */
#include "sumsight/state.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define LOOKUP_TIMEOUT_SECONDS 0.5

static struct {
    pthread_once_t once;
    struct thread_pool *pool;
    double began_at;
    _Atomic(char *) location; /* NULL until it is known, and if there is none */
} lookup = { PTHREAD_ONCE_INIT };

char *state_folder(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state == '/')
        return path_join(state, "sumsight");
    return home && *home == '/' ? path_join(home, ".local/state/sumsight") : NULL;
}

static void look_up(void *context, void *item, size_t count)
{
    (void)context, (void)item, (void)count;
    char *folder = state_folder();
    lookup.location = folder ? path_resolve(folder) : NULL;
    free(folder);
}

static void begin_lookup(void)
{
    lookup.began_at = clock_seconds();
    lookup.pool = thread_pool_new(1);
    thread_pool_add(lookup.pool, look_up, NULL, NULL, 0);
}

bool state_wait(void)
{
    pthread_once(&lookup.once, begin_lookup);
    return thread_pool_wait_for(lookup.pool,
                                MAX(lookup.began_at + LOOKUP_TIMEOUT_SECONDS - clock_seconds(), 0));
}

static bool is_within(const char *top, const char *path)
{
    return top && path && (!strcmp(top, "/") ? *path == '/' : path_below(top, path) != NULL);
}

bool state_is_inside(const char *location)
{
    pthread_once(&lookup.once, begin_lookup);
    thread_pool_wait(lookup.pool);
    return is_within(location, lookup.location);
}

bool state_overlaps(const char *location)
{
    return is_within(location, lookup.location) || is_within(lookup.location, location);
}
