/* Telling folders, archives, checksum files and data files apart on the command line. */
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
    PUSH(*targets, (struct target){ .root = root, .request = request });
    return &targets->items[targets->count - 1].request;
}

static bool add_folder(struct search *search, const char *place, struct error *err)
{
    const struct arguments *arguments = search->arguments;
    if (arguments->expect || arguments->root)
        return FAIL(err, 0, "%s is a folder, but %s", place,
                    arguments->expect ? "--expect is for a file" : "--root is for a checksum file");
    request_for(search, A_FOLDER, xstrdup(place));
    return true;
}

static bool is_nonlocal_list(const struct arguments *arguments, const char *folder, const char *name)
{
    struct run *run = run_open(folder, &arguments->run, &(struct error){ 0 });
    bool is_list = run && operands_is_list(run, name);
    run_close(run);
    return is_list;
}

/* A file on a server or in an archive can be read only as part of the folder that has it. */
static bool add_nonlocal_file(struct search *search, const struct place_info *info, struct error *err)
{
    const char *location = info->location;
    const struct arguments *arguments = search->arguments;
    if (arguments->root)
        return FAIL(err, 0, "--root takes a local checksum file; copy %s here first", location);
    char *parent = place_parent(location), *folder = place_as_folder(parent), *name = place_name(location);
    bool is_list = !info->is_data && !arguments->expect && !arguments->sums.count &&
                   is_nonlocal_list(arguments, folder, name);
    struct request *request = request_for(search, is_list ? A_LIST : A_FILE, folder);
    struct strings *kind = is_list ? &request->lists : &request->files;
    PUSH(*kind, arena_text(&search->targets->text, is_list ? location : name));
    free(name);
    free(parent);
    return true;
}

static bool add_nonlocal_operand(struct search *search, const char *place, struct error *err)
{
    struct place_info info;
    if (!place_inspect(place, &search->arguments->run.tree, &info, err))
        return false;
    bool is_file =
        !info.is_folder || (info.is_list && (search->arguments->expect || search->arguments->root));
    bool added = is_file ? add_nonlocal_file(search, &info, err) : add_folder(search, place, err);
    free(info.location);
    return added;
}

/* An ASC MHL generation, and the inventory of an OCFL version, describe the folder above their own. */
static char *folder_described_by(const char *list)
{
    char *folder = path_folder(list), *real = realpath(folder, NULL);
    const char *name = real ? path_base(real) : "";
    char *root_inventory = path_join(folder, "../inventory.json");
    bool is_generation = !strcmp(name, "ascmhl") && span_ends_nocase(span_of(list), ".mhl");
    bool is_of_version = name[0] == 'v' && char_is_digit(name[1]) &&
                         !strcmp(path_base(list), "inventory.json") && path_exists(root_inventory);
    if (is_generation || is_of_version) {
        char *above = strcmp(path_base(folder), name) ? path_join(folder, "..") : path_folder(folder);
        free(folder);
        folder = above;
    }
    free(root_inventory);
    free(real);
    return folder;
}

/* Such as /dev/stdin, whose folder says nothing of where the file is. /dev/shm holds ordinary folders. */
static bool is_device_path(const char *path)
{
    return !strncmp(path, "/dev/", 5) && strncmp(path, "/dev/shm/", 9) != 0;
}

static bool add_operand(struct search *search, const char *path, bool is_list, struct error *err)
{
    const struct arguments *arguments = search->arguments;
    struct stat status = { 0 };
    bool from_pipe = !strcmp(path, "-");
    if (!from_pipe && stat(path, &status)) {
        int errnum = errno;
        return place_is_local(path) ? FAIL(err, errnum, "cannot open %s", path)
                                    : add_nonlocal_operand(search, path, err);
    }
    if (S_ISDIR(status.st_mode))
        return add_folder(search, path, err);
    if (arguments->expect) {
        struct request *request = request_for(search, A_DETACHED_FILE, xstrdup("/"));
        PUSH(request->detached, path);
    } else if (arguments->root || is_list) {
        char *root = arguments->root                                    ? xstrdup(arguments->root)
                     : S_ISREG(status.st_mode) && !is_device_path(path) ? folder_described_by(path)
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
        is_device_path(target->request.detached.items[0]))
        return;
    const char *path = target->request.detached.items[--target->request.detached.count];
    PUSH(target->request.files, path_base(path));
    free(target->root);
    target->root = path_folder(path);
}

bool targets_check_sums(const struct strings *sums, struct error *err)
{
    EACH (i, *sums) {
        if (!place_is_local(sums->items[i]))
            return FAIL(
                err, 0,
                "--sums takes a local file, not one on a server or in an archive; name that as the PATH");
        if (strcmp(sums->items[i], "-") != 0 && !path_exists(sums->items[i]))
            return FAIL(err, errno, "cannot open %s", sums->items[i]);
    }
    return true;
}

/* Comes before anything that may print a URL. */
static bool check_root(const struct arguments *arguments, struct error *err)
{
    if (!arguments->root || !store_is_url(arguments->root))
        return true;
    char *location = place_location(arguments->root, &arguments->run.tree.store, err);
    free(location);
    return location;
}

bool targets_find(const struct arguments *arguments, struct targets *targets, struct error *err)
{
    *targets = (struct targets){ 0 };
    if (arguments->expect && !digest_parse_pasted(span_of(arguments->expect), &targets->expected))
        return FAIL(err, 0, "--expect: \"%s\" is not a whole digest in hex or base64", arguments->expect);
    if (arguments->expect && (!arguments->operands.count || arguments->sums.count || arguments->keyring))
        return FAIL(err, 0, "--expect needs a file to judge, and cannot be joined with --sums or --keyring");
    if (!targets_check_sums(&arguments->sums, err) || !check_root(arguments, err))
        return false;
    struct search search = { arguments, targets };
    bool options_decide = arguments->expect || arguments->root || arguments->sums.count;
    bool *is_list = options_decide ? NULL : operands_find_lists(&arguments->operands, &arguments->run);
    bool ok = true;
    if (!arguments->operands.count)
        request_for(&search, A_FOLDER, xstrdup(arguments->root ? arguments->root : "."));
    for (size_t i = 0; ok && i < arguments->operands.count; i++)
        ok = add_operand(&search, arguments->operands.items[i], is_list && is_list[i], err);
    free(is_list);
    map_free(&search.indexes);
    if (ok && !options_decide)
        target_archives_find(arguments, targets);
    if (ok)
        name_lone_file(targets);
    if (ok && arguments->run.resends.count && (targets->count > 1 || !targets->items[0].request.folder))
        return FAIL(err, 0,
                    "--resend goes with one whole delivery: name just its folder, and a list with --sums");
    return ok;
}

struct only_files target_only_files(const struct target *target)
{
    return (struct only_files){ target->root, target->request.files };
}

void target_free(struct target *target)
{
    free(target->root);
    free(target->request.files.items);
    free(target->request.detached.items);
    free(target->request.lists.items);
}

void targets_free(struct targets *targets)
{
    EACH (i, *targets)
        target_free(&targets->items[i]);
    free(targets->items);
    arena_free(&targets->text);
}
