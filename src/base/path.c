#include "sumsight/base.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return xstrdup(".");
    return xformat("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

char *path_join(const char *folder, const char *name)
{
    bool joined = !*folder || !*name || span_ends_nocase(span_of(folder), "/");
    return xformat("%s%s%s", folder, joined ? "" : "/", name);
}

struct span path_extension(struct span path)
{
    size_t i = path.length;
    while (i > 0 && path.at[i - 1] != '.' && path.at[i - 1] != '/' && path.at[i - 1] != '\\')
        i--;
    return span_from(path, i > 0 && path.at[i - 1] == '.' ? i : path.length);
}

const char *path_below(const char *top, const char *path)
{
    size_t length = strcmp(top, "/") ? strlen(top) : 0;
    if (strncmp(top, path, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}

bool path_exists(const char *path)
{
    struct stat status;
    return !stat(path, &status) || (errno != ENOENT && errno != ENOTDIR);
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static char *resolve(const char *path, int links_left)
{
    char *real = realpath(path, NULL);
    if (real || !strcmp(path, ".") || !strcmp(path, "/"))
        return real;
    const char *name = path_base(path);
    char *folder = path_folder(path), *above = resolve(folder, links_left);
    free(folder);
    if (!above || !*name || !strcmp(name, "."))
        return above;
    char *joined = strcmp(name, "..") ? path_join(above, name) : path_folder(above);
    char *target = output_target(joined);
    real = links_left && strcmp(target, joined) != 0 ? resolve(target, links_left - 1) : xstrdup(joined);
    free(target);
    free(joined);
    free(above);
    return real;
}

char *path_resolve(const char *path)
{
    return resolve(path, 2);
}

bool path_make_folders(const char *path, mode_t mode)
{
    if (path_is_folder(path))
        return true;
    char *parent = path_folder(path);
    bool made = (!strcmp(parent, path) || path_make_folders(parent, mode)) &&
                (!mkdir(path, mode) || (errno == EEXIST && path_is_folder(path)));
    free(parent);
    return made;
}

bool path_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool path_set_covers(const struct map *paths, const char *path)
{
    for (size_t length = 0;; length++) {
        if ((!length || !path[length] || path[length] == '/') && map_get(paths, path, length))
            return true;
        if (!path[length])
            return false;
    }
}

static bool glob_matches(const char *given, char *path)
{
    struct span pattern = span_of(given);
    while (span_ends_nocase(pattern, "/"))
        pattern.length--;
    bool whole = span_index(pattern, '/') < pattern.length;
    pattern = span_from(pattern, span_starts_nocase(pattern, "./") ? 2 : span_starts_nocase(pattern, "/"));
    char *glob = xformat("%.*s", (int)pattern.length, pattern.at);
    bool found = false;
    for (char *start = path; start && !found;) {
        char *slash = strchr(start, '/');
        if (slash)
            *slash = '\0';
        found = !fnmatch(glob, whole ? path : start, 0);
        if (slash)
            *slash = '/';
        start = slash ? slash + 1 : NULL;
    }
    free(glob);
    return found;
}

const char *path_matching_glob(const struct strings *globs, const char *path)
{
    char *copy = xstrdup(path);
    const char *found = NULL;
    for (size_t i = 0; i < globs->count && !found; i++)
        found = glob_matches(globs->items[i], copy) ? globs->items[i] : NULL;
    free(copy);
    return found;
}

bool path_matches(const struct strings *globs, const char *path)
{
    return path_matching_glob(globs, path);
}
