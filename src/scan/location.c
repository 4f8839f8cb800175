/* Taking places apart, and finding out what is at one. */
#include "sumsight/place.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

size_t place_path_start(const char *place)
{
    if (!store_is_url(place))
        return 0;
    const char *host = strstr(place, "://") + strlen("://");
    return (size_t)(host - place) + strcspn(host, "/");
}

char *place_plain_path(const char *place, const char *path)
{
    struct buffer plain = { 0 };
    if (store_encodes_path(place))
        text_percent_decode(&plain, span_of(path));
    else
        buffer_text(&plain, path);
    return buffer_string(&plain);
}

char *place_join(const char *place, const char *path)
{
    if (!store_encodes_path(place))
        return path_join(place, path);
    struct buffer encoded = { 0 };
    const char *marks = store_is_on_web(place) ? "%?#" : "%";
    for (const char *c = path; *c; c++)
        buffer_format(&encoded, strchr(marks, *c) ? "%%%02X" : "%c", *c);
    char *joined = path_join(place, buffer_string(&encoded));
    buffer_free(&encoded);
    return joined;
}

char *place_parent(const char *place)
{
    size_t start = place_path_start(place);
    const char *path = place + start;
    if (!*path || !strcmp(path, "/") || (start && (!strcmp(path, "/~") || !strcmp(path, "//"))))
        return NULL;
    if (!start)
        return path_folder(place);
    size_t length = (size_t)(strrchr(path, '/') - path);
    bool is_top = strspn(path, "/") > length; /* whose slashes say which top it is */
    return xformat("%.*s", (int)(start + length + is_top), place);
}

char *place_name(const char *place)
{
    return place_plain_path(place, path_base(place + place_path_start(place)));
}

char *place_below(const char *top, const char *location)
{
    size_t length = strlen(top);
    bool is_top = span_ends_nocase(span_of(top), "/");
    const char *below = !is_top                          ? path_below(top, location)
                        : strncmp(top, location, length) ? NULL
                                                         : location + length;
    return below && *below != '/' ? place_plain_path(top, below) : NULL;
}

char *place_as_folder(const char *place)
{
    return xformat("%s%s", place, span_ends_nocase(span_of(place), "/") ? "" : "/");
}

bool place_is_local(const char *place)
{
    if (store_is_url(place))
        return false;
    size_t file_end = place_archive_length(place);
    return !file_end || !place[file_end];
}

/* Takes `location`. An empty name and "." add nothing. */
static char *add_name(char *location, struct span name)
{
    if (!name.length || span_equal(name, span_of(".")))
        return location;
    char *longer = xformat("%s%s%.*s", location, span_ends_nocase(span_of(location), "/") ? "" : "/",
                           (int)name.length, name.at);
    free(location);
    return longer;
}

/* Follows a path in an archive by its text alone. Takes `location`. */
static char *follow_path(char *location, const char *path)
{
    for (struct span rest = span_of(path); rest.length;) {
        struct span name = span_split(&rest, '/');
        char *parent = span_equal(name, span_of("..")) ? place_parent(location) : NULL;
        if (parent)
            free(location);
        location = parent ? parent : add_name(location, name);
    }
    return location;
}

static char *url_location(const char *url, const struct store_options *options, struct error *err)
{
    struct store *store = store_open(url, options, err);
    if (!store)
        return NULL;
    /* With no path it is the login folder, and a name could not be joined to it. */
    const char *login_folder = span_starts_nocase(span_of(url), "sftp:") ? "/~" : "/";
    const char *path = store->location + place_path_start(store->location);
    size_t top_length = (size_t)(path - store->location) + strspn(path, "/");
    char *location = xformat("%.*s%s", (int)top_length, store->location, *path ? "" : login_folder);
    for (struct span rest = span_of(store->location + top_length); rest.length;)
        location = add_name(location, span_split(&rest, '/'));
    store_close(store);
    return location;
}

char *place_location(const char *place, const struct store_options *options, struct error *err)
{
    if (store_is_url(place))
        return url_location(place, options, err);
    size_t file_end = place_archive_length(place);
    char *on_disk = file_end ? xformat("%.*s", (int)file_end, place) : xstrdup(place);
    char *real = realpath(on_disk, NULL);
    if (!real)
        error_set(err, errno, "cannot open %s", place);
    free(on_disk);
    return real && file_end ? follow_path(real, place + file_end) : real;
}

bool place_is_same(const char *first, const char *second)
{
    char *a = store_canonical_place(first), *b = store_canonical_place(second);
    bool is_same = !strcmp(a, b) || path_is_same(first, second);
    free(a);
    free(b);
    return is_same;
}

/* Sets *has_answered if the store can tell what is at its own location. */
static bool ask_store(const struct tree_options *options, struct place_info *info, bool *has_answered,
                      struct error *err)
{
    struct store *store = store_is_url(info->location) && !place_archive_length(info->location)
                              ? store_open(info->location, &options->store, err)
                              : NULL;
    enum store_root root = STORE_ROOT_UNKNOWN;
    bool can_go_on = !store || !store->ops->identify || store->ops->identify(store, &root, err) ||
                     FAIL(err, 0, "cannot open %s: %s", info->location, err->text);
    *has_answered = root != STORE_ROOT_UNKNOWN;
    info->is_folder = root != STORE_ROOT_FILE;
    info->is_list = root == STORE_ROOT_LIST;
    info->is_data = root == STORE_ROOT_FILE && store_is_on_web(info->location);
    store_close(store);
    return can_go_on;
}

/* Fails only if trying the place itself would be no use, as after a refused login. */
static bool ask_parent(const char *parent, const struct tree_options *options, struct place_info *info,
                       struct error *err)
{
    char *folder = place_as_folder(parent), *name = place_name(info->location);
    struct tree *tree = tree_open(folder, &(struct tree_options){ .store = options->store }, err);
    bool can_go_on = tree;
    if (tree) {
        struct node *node = tree_find(tree, name);
        if (node)
            tree_inspect_given(tree, node);
        info->is_folder = !node || node->kind != NODE_FILE;
        if (store_has_failed(tree->store, err))
            can_go_on = FAIL(err, 0, "cannot open %s: %s", info->location, err->text);
        tree_close(tree);
    }
    free(name);
    free(folder);
    return can_go_on;
}

bool place_inspect(const char *place, const struct tree_options *options, struct place_info *info,
                   struct error *err)
{
    *info = (struct place_info){ place_location(place, &options->store, err), place_is_local(place) };
    if (!info->location)
        return false;
    struct stat status = { .st_mode = S_IFDIR };
    bool is_known = !info->is_local || !stat(place, &status) || FAIL(err, errno, "cannot open %s", place);
    info->is_folder = S_ISDIR(status.st_mode);
    if (!info->is_local && !span_ends_nocase(span_of(place), "/") && strcmp(path_base(place), ".") != 0) {
        char *parent = place_parent(info->location);
        bool has_answered;
        is_known = !parent || (ask_store(options, info, &has_answered, err) &&
                               (has_answered || ask_parent(parent, options, info, err)));
        free(parent);
    }
    if (!is_known) {
        free(info->location);
        info->location = NULL;
    }
    return is_known;
}
