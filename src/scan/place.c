/* From a place as the user writes it to a tree. A place may lead through archives:
 * drop.zip/inner.tar.gz/2031/. */
#include "sumsight/place.h"
#include "sumsight/archive.h"
#include "sumsight/scan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Where the first component after `from` that is named like an archive ends, if a slash follows it; else 0.
 */
static size_t next_archive_name(const char *place, size_t from)
{
    for (const char *slash = place + from; (slash = strchr(slash + !!*slash, '/'));) {
        char *start = xformat("%.*s", (int)(slash - place), place);
        bool is_archive = archive_type_of_name(path_base(start));
        free(start);
        if (is_archive)
            return (size_t)(slash - place);
    }
    return 0;
}

/* Where the first component that is a regular file ends, or 0. */
static size_t local_file_end(const char *place)
{
    struct stat status;
    if (!stat(place, &status))
        return S_ISREG(status.st_mode) ? strlen(place) : 0;
    char *start = xstrdup(place);
    size_t end = 0;
    for (char *slash; (slash = strrchr(start, '/')) && slash > start;) {
        *slash = '\0';
        if (!stat(start, &status)) {
            end = S_ISREG(status.st_mode) ? strlen(start) : 0;
            break;
        }
    }
    free(start);
    return end;
}

size_t place_archive_length(const char *place)
{
    if (!store_is_url(place))
        return local_file_end(place);
    return next_archive_name(place, place_path_start(place));
}

/* Drops ".", repeated slashes and the last one, and follows "..". NULL if that leads above the start. */
static char *simplify(const char *path)
{
    struct buffer simple = { 0 };
    for (struct span rest = span_of(path); rest.length;) {
        struct span name = span_split(&rest, '/');
        struct span so_far = span_of(buffer_string(&simple));
        if (span_equal(name, span_of("..")) && !so_far.length) {
            buffer_free(&simple);
            return NULL;
        }
        size_t slash = span_last_index(so_far, '/');
        if (span_equal(name, span_of("..")))
            buffer_cut(&simple, slash < so_far.length ? slash : 0);
        else if (name.length && !span_equal(name, span_of(".")))
            buffer_format(&simple, "%s%.*s", simple.length ? "/" : "", (int)name.length, name.at);
    }
    return buffer_string(&simple);
}

/* A tree that is opened only to reach an archive in it. Its sum of stamps is the archive's fingerprint. */
static struct tree *open_outer_tree(struct store *store, const struct tree_options *options)
{
    return tree_open_store(store, &(struct tree_options){ .store = options->store, .sum_stamps = true });
}

/* The file in `outer` at a path, NULL if that is a folder or nothing. */
static bool find_file(struct tree *outer, const char *path, struct node **file, struct error *err)
{
    struct node *node = tree_find(outer, path);
    *file = node && node->kind == NODE_FILE ? node : NULL;
    const char *problem = node_problem(node ? node : outer->root);
    return *file || !problem || FAIL(err, 0, "%s", problem);
}

static struct tree *open_within(struct tree *outer, const struct node *file, const char *location,
                                const char *path, const struct tree_options *options, struct error *err);

/* Sets *tree if the path leads through a further archive. */
static bool open_nested(const struct archive_place *place, const struct tree_options *options,
                        struct tree **tree, struct error *err)
{
    char *path = xformat("%s/", place->folder);
    size_t end = next_archive_name(path, 0);
    struct archive_place whole = *place;
    whole.folder = "";
    whole.reports_progress_only = true;
    struct store *store = end ? archive_store_open(&whole, err) : NULL;
    struct tree *outer = store ? open_outer_tree(store, options) : NULL;
    struct node *file = NULL;
    bool is_fine = !end || outer;
    for (; is_fine && end && !file; end = file ? end : next_archive_name(path, end)) {
        path[end] = '\0';
        is_fine = find_file(outer, path, &file, err);
        path[end] = file ? '\0' : '/';
    }
    if (file) {
        char *location = path_join(place->location, path);
        *tree = open_within(outer, file, location, path + end + 1, options, err);
        is_fine = *tree;
        free(location);
    } else if (outer) {
        tree_close(outer);
    }
    free(path);
    return is_fine;
}

/* Takes over `outer`, which has the archive's file. */
static struct tree *open_within(struct tree *outer, const struct node *file, const char *location,
                                const char *path, const struct tree_options *options, struct error *err)
{
    char *folder = simplify(path);
    struct archive_place place = { tree_store_of(outer, file), file, location, folder,
                                   options->archive_observer };
    struct tree *tree = NULL;
    if (!folder) {
        error_set(err, 0, "\"..\" leads out of the archive");
    } else if (open_nested(&place, options, &tree, err) && !tree) {
        struct store *store = archive_store_open(&place, err);
        tree = store ? tree_open_store(store, options) : NULL;
    }
    free(folder);
    if (!tree) {
        tree_close(outer);
        return NULL;
    }
    struct tree *outermost = tree;
    while (outermost->outer)
        outermost = outermost->outer;
    outermost->outer = outer;
    return tree;
}

static struct tree *open_local_archive(const char *place, size_t length, const struct tree_options *options,
                                       struct error *err)
{
    char *path = xformat("%.*s", (int)length, place), *real_path = realpath(path, NULL);
    char *folder = path_folder(real_path ? real_path : path);
    struct store *store = store_open(folder, &options->store, err);
    struct tree *tree = NULL;
    if (store) {
        struct tree *outer = open_outer_tree(store, options);
        const char *location = real_path ? real_path : path;
        tree = open_within(outer, tree_detached_file(outer, path), location, place + length, options, err);
    }
    free(folder);
    free(real_path);
    free(path);
    return tree;
}

/* Sets *tree unless the name turns out not to be a file's. */
static bool open_remote_archive(const char *place, size_t length, const struct tree_options *options,
                                struct tree **tree, struct error *err)
{
    char *url = xformat("%.*s", (int)length, place), *name = strrchr(url, '/') + 1;
    char *folder = xformat("%.*s", (int)(name - url), url);
    char *plain_name = place_plain_path(place, name), *inner_path = place_plain_path(place, place + length);
    struct store_options of_outer = options->store;
    of_outer.only_files = (struct only_files){ folder, { (const char **)&plain_name, 1 } };
    of_outer.reads_no_lists = true;
    struct store *store = store_open(folder, &of_outer, err);
    struct tree *outer = store ? open_outer_tree(store, options) : NULL;
    struct node *file = NULL;
    bool is_fine = outer && find_file(outer, plain_name, &file, err);
    if (file) {
        char *location = path_join(store->location, name);
        *tree = open_within(outer, file, location, inner_path, options, err);
        is_fine = *tree;
        free(location);
    } else if (outer) {
        tree_close(outer);
    }
    free(plain_name);
    free(inner_path);
    free(folder);
    free(url);
    return is_fine;
}

struct tree *tree_open(const char *place, const struct tree_options *options, struct error *err)
{
    struct tree *tree = NULL;
    size_t length = place_archive_length(place);
    if (length && !store_is_url(place)) {
        if (!(tree = open_local_archive(place, length, options, err)))
            error_set(err, 0, "cannot open %s: %s", place, err->text);
        return tree;
    }
    /* An archive is opened by the start of its URL, but the rest must be valid too. */
    char *location = length ? place_location(place, &options->store, err) : NULL;
    if (length && !location)
        return NULL;
    free(location);
    for (; length && !tree; length = next_archive_name(place, length))
        if (!open_remote_archive(place, length, options, &tree, err))
            return NULL;
    struct store *store = tree ? NULL : store_open(place, &options->store, err);
    return store ? tree_open_store(store, options) : tree;
}
