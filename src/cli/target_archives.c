/* An archive that is named without a slash is a file, unless nothing beside it covers it and it holds a
 * checksum file of its own. */
#include "cli.h"

#include <string.h>

/* Finds a target's checksum files, and reads no data. NULL on failure. */
static struct run *find_claims(const struct arguments *arguments, const struct target *target)
{
    static const struct map no_files;
    struct run_options options = arguments->run;
    options.selection = (struct selection){ .only = &no_files };
    options.tree.store.only_files = target_only_files(target);
    struct run *run = run_open(target->root, &options, &(struct error){ 0 });
    if (run)
        run_request(run, &target->request);
    while (run && !run_wait(run, 60))
        continue;
    return run;
}

static bool is_uncovered_file(struct run *run, const char *name)
{
    const struct node *node = tree_find_scanned(run_tree(run), name);
    if (!node || node->kind != NODE_FILE || node->excluded)
        return false;
    struct verdict verdict = { 0 };
    results_verdict(run, node, "", &verdict);
    bool is_uncovered = !verdict.checks.count;
    verdict_free(&verdict);
    return is_uncovered;
}

static void note_checksum_file(void *context, struct node *node, const struct node_state *state)
{
    (void)node;
    *(bool *)context |= state->role != ROLE_DATA && state->role != ROLE_SIGNATURE;
}

bool target_archives_found_list(struct run *run)
{
    const struct node *root = run_tree(run)->root;
    bool found = node_is_scanned(root) && root->extra->damage;
    results_visit(run, run_tree(run)->root, ANY_STATUS, note_checksum_file, &found);
    return found;
}

/* To look for a list means unpacking a compressed tar once more. So a lone archive is only opened here, and
 * its own run shows whether it has one. Other operands and --recheck need to know the paths beforehand. */
static bool may_hold_list(const struct arguments *arguments, const struct target *archive)
{
    bool is_alone = arguments->operands.count == 1 && !arguments->policy.recheck;
    struct run *run = is_alone ? run_open(archive->root, &arguments->run, &(struct error){ 0 })
                               : find_claims(arguments, archive);
    bool may_hold = run && (is_alone || target_archives_found_list(run));
    run_close(run);
    return may_hold;
}

static bool add_archive(const struct arguments *arguments, struct targets *targets, const char *folder,
                        const char *name)
{
    char *file = place_join(strcmp(folder, ".") ? folder : "", name);
    struct target archive = { place_as_folder(file), { .folder = "", .recursive = true }, name };
    free(file);
    if (!may_hold_list(arguments, &archive)) {
        target_free(&archive);
        return false;
    }
    PUSH(*targets, archive);
    return true;
}

/* Gives each archive that nothing beside it covers a target of its own. */
static void split_off_archives(const struct arguments *arguments, struct targets *targets, size_t index)
{
    const struct target target = targets->items[index];
    const struct strings *files = &target.request.files;
    bool has_archive = false;
    EACH (i, *files)
        has_archive |= archive_type_of_name(files->items[i]) != ARCHIVE_NONE;
    struct run *run = has_archive ? find_claims(arguments, &target) : NULL;
    /* A checksum file that cannot be read may be the one that covers it. */
    if (run && !results_progress(run).totals.files[STATUS_ERROR]) {
        size_t kept = 0;
        EACH (i, *files) {
            const char *name = files->items[i];
            if (!archive_type_of_name(name) || !is_uncovered_file(run, name) ||
                !add_archive(arguments, targets, target.root, name))
                files->items[kept++] = name;
        }
        targets->items[index].request.files.count = kept;
    }
    run_close(run);
}

void target_archives_find(const struct arguments *arguments, struct targets *targets)
{
    for (size_t i = 0, count = targets->count; i < count; i++)
        split_off_archives(arguments, targets, i);
    size_t kept = 0;
    EACH (i, *targets) {
        const struct request *request = &targets->items[i].request;
        if (request->folder || request->files.count || request->lists_only)
            targets->items[kept++] = targets->items[i];
        else
            target_free(&targets->items[i]);
    }
    targets->count = kept;
}

void target_archives_use_file(struct target *target)
{
    target->root[strlen(target->root) - 1] = '\0';
    char *folder = place_parent(target->root);
    free(target->root);
    target->root =
        place_is_local(folder) && path_is_folder(folder) ? xstrdup(folder) : place_as_folder(folder);
    free(folder);
    target->request = (struct request){ 0 };
    PUSH(target->request.files, target->archive_file);
    target->archive_file = NULL;
}
