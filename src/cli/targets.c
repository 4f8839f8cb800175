/* Telling folders, checksum files and data files apart on the command line. */
#include "cli.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum target_kind { A_FOLDER, A_LIST, A_FILE, A_DETACHED_FILE };

struct search {
    const struct arguments *arguments;
    struct targets *targets;
    struct map indexes; /* kind and root -> where the target is, as a size_t */
};

/* Takes `root`. */
static struct request *request_for(struct search *search, enum target_kind kind, char *root)
{
    const struct arguments *arguments = search->arguments;
    struct targets *targets = search->targets;
    char *key = xformat("%d%s", kind, root);
    size_t **index = (size_t **)map_put(&search->indexes, key, strlen(key));
    free(key);
    if (*index) {
        free(root);
        return &targets->items[**index].request;
    }
    *index = arena_alloc(&search->indexes.keys, sizeof **index);
    **index = targets->count;
    struct request request = { .folder = kind == A_FOLDER ? "" : NULL,
                               .recursive = true,
                               .lists_only = kind == A_LIST };
    request.expected = arguments->expect ? &targets->expected : NULL;
    EACH (i, arguments->sums)
        PUSH(request.lists, arguments->sums.items[i]);
    PUSH(*targets, (struct target){ root, request });
    return &targets->items[targets->count - 1].request;
}

static bool add_operand(struct search *search, const char *path, bool is_list, struct error *err)
{
    const struct arguments *arguments = search->arguments;
    struct stat status = { 0 };
    bool from_pipe = !strcmp(path, "-");
    size_t archive_length = place_archive_length(path);
    bool is_in_archive = archive_length && path[archive_length];
    if (!from_pipe && !is_in_archive && stat(path, &status))
        return FAIL(err, errno, "cannot open %s", path);
    if (is_in_archive || S_ISDIR(status.st_mode)) {
        if (arguments->expect || arguments->root)
            return FAIL(err, 0, "%s is a folder, but %s", path,
                        arguments->expect ? "--expect is for a file" : "--root is for a checksum file");
        request_for(search, A_FOLDER, xstrdup(path));
    } else if (arguments->expect) {
        struct request *request = request_for(search, A_DETACHED_FILE, xstrdup("/"));
        PUSH(request->detached, path);
    } else if (arguments->root || is_list) {
        char *root = arguments->root                                             ? xstrdup(arguments->root)
                     : S_ISREG(status.st_mode) && strncmp(path, "/dev/", 5) != 0 ? path_folder(path)
                                                                                 : xstrdup(".");
        struct request *request = request_for(search, A_LIST, root);
        PUSH(request->lists, path);
    } else {
        struct request *request = request_for(search, A_FILE, path_folder(path));
        PUSH(request->files, path_base(path));
    }
    return true;
}

/* One file's path is reported relative to its folder, however it is judged. */
static void name_lone_file(struct targets *targets)
{
    struct target *target = &targets->items[0];
    struct stat status;
    if (targets->count != 1 || target->request.detached.count != 1 ||
        stat(target->request.detached.items[0], &status) || !S_ISREG(status.st_mode) ||
        !strncmp(target->request.detached.items[0], "/dev/", 5))
        return;
    const char *path = target->request.detached.items[--target->request.detached.count];
    PUSH(target->request.files, path_base(path));
    free(target->root);
    target->root = path_folder(path);
}

bool targets_find(const struct arguments *arguments, struct targets *targets, struct error *err)
{
    *targets = (struct targets){ 0 };
    if (arguments->expect && !digest_parse_pasted(span_of(arguments->expect), &targets->expected))
        return FAIL(err, 0, "--expect: \"%s\" is not a whole digest in hex or base64", arguments->expect);
    if (arguments->expect && (!arguments->operands.count || arguments->sums.count || arguments->keyring))
        return FAIL(err, 0, "--expect needs a file to judge, and cannot be joined with --sums or --keyring");
    EACH (i, arguments->sums)
        if (strcmp(arguments->sums.items[i], "-") != 0 && !path_exists(arguments->sums.items[i]))
            return FAIL(err, errno, "cannot open %s", arguments->sums.items[i]);
    struct search search = { arguments, targets };
    bool options_decide = arguments->expect || arguments->root || arguments->sums.count;
    bool *is_list =
        options_decide ? NULL : operands_find_lists(&arguments->operands, arguments->run.encoding);
    bool ok = true;
    if (!arguments->operands.count)
        request_for(&search, A_FOLDER, xstrdup(arguments->root ? arguments->root : "."));
    for (size_t i = 0; ok && i < arguments->operands.count; i++)
        ok = add_operand(&search, arguments->operands.items[i], is_list && is_list[i], err);
    free(is_list);
    map_free(&search.indexes);
    if (ok)
        name_lone_file(targets);
    return ok;
}

void targets_free(struct targets *targets)
{
    EACH (i, *targets) {
        free(targets->items[i].root);
        free(targets->items[i].request.files.items);
        free(targets->items[i].request.detached.items);
        free(targets->items[i].request.lists.items);
    }
    free(targets->items);
}
