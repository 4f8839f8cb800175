/* A refresh from start to finish: the list and the folder as the two sides of a comparison. */
#include "refresh_steps.h"

#include "../report/manifest.h"
#include "inventory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool refresh_open(struct refresh *refresh, const char *path, const char *folder, struct run_options *options,
                  struct error *err)
{
    refresh->path = path;
    refresh->lock_fd = -1;
    if (!place_is_local(folder) || !path_is_folder(folder))
        return FAIL(err, 0, "only the list of a local folder can be refreshed, and %s is none", folder);
    refresh->lock_fd = manifest_lock(path, err);
    /* A new list would take any rot in, so one that is lost is not just made again. */
    if (refresh->lock_fd < 0 && err->errnum == ENOENT)
        return FAIL(err, 0, "there is no list %s; write the first one without --refresh", path);
    if (refresh->lock_fd < 0)
        return false;
    if (fstat(refresh->lock_fd, &refresh->status) || !S_ISREG(refresh->status.st_mode))
        return FAIL(err, 0, "%s is not a regular file", path);
    if (!manifest_continue(&refresh->manifest, path, folder, &options->tree.store, err))
        return false;
    manifest_parse_earlier(&refresh->manifest, path, &refresh->parsed);
    options->mode = RUN_MANIFEST;
    options->always = refresh->manifest.methods;
    options->counts_every_file = refresh->manifest.has_counts;
    options->tree.keep_attributes = true;
    manifest_exclude_own_files(path, &options->tree);
    return refresh_check_entries(refresh, err) && result_check_output(path, true, err) &&
           manifest_prepare_signature(&refresh->manifest, path, true, &options->tree, err);
}

void refresh_take_list(const struct refresh *refresh, struct inventory *inventory, struct parsed *parsed)
{
    const struct methods *methods = &refresh->manifest.methods;
    EACH (i, parsed->entries) {
        for (struct claim *claim = parsed->entries.items[i].claims; claim; claim = claim->next) {
            if (claim->flags & CLAIM_GUESSED && methods->count == 1 &&
                claim->length == methods->items[0].length) {
                claim->algorithm = methods->items[0].algorithm;
                claim->flags &= ~CLAIM_GUESSED;
            }
        }
    }
    inventory_take_list(inventory, parsed, path_base(refresh->path));
}

struct failures {
    struct inventory files;
    struct path_tally special_files;
};

static void note_left_out(void *context, const struct verdict *verdict)
{
    struct failures *failures = context;
    struct arena *text = &failures->files.text;
    if (verdict->status == STATUS_SKIPPED)
        path_tally_add(&failures->special_files, verdict->path);
    else
        inventory_add(&failures->files, arena_text(text, verdict->path), NULL, -1)->doubt =
            arena_text(text, verdict->reason);
}

static void take_folder(struct refresh *refresh, struct run *run)
{
    struct inventory *new = &refresh->diff.new;
    struct manifest *manifest = &refresh->manifest;
    struct failures failures = { 0 };
    struct result result = { .part = { .run = run, .prefix = "" },
                             .on_left_out = note_left_out,
                             .context = &failures };
    result_fill_manifest(&result, manifest);
    struct buffer path = { 0 };
    EACH (i, manifest->rows) {
        const struct node *node = manifest->rows.items[i].node;
        struct claim *claims = NULL;
        EACH (k, manifest->methods) {
            struct parsed_digest found = { 0 };
            if (!results_digest(run, node, manifest->methods.items[k], &found.digest))
                continue;
            struct claim *claim = claim_new(&new->text, &found, -1);
            claim->next = claims;
            claims = claim;
        }
        buffer_cut(&path, 0);
        node_path(&path, node, NULL);
        inventory_add(new, arena_text(&new->text, path.data), claims, node->size);
    }
    buffer_free(&path);
    EACH (i, failures.files.files) {
        const struct listed_file *failed = &failures.files.files.items[i];
        inventory_add(new, failed->path, NULL, -1)->doubt = failed->doubt;
    }
    arena_adopt(&new->text, &failures.files.text);
    inventory_free(&failures.files);
    inventory_finish(new);
    new->is_partial = inventory_find(new, span_of("."));
    inventory_add_tally_notice(new, "special files were left out", &failures.special_files);
}

/* The node at a path, or else the last one on the way there. */
static const struct node *nearest_node(const struct tree *tree, const char *path, bool *is_exact)
{
    const struct node *node = tree->root;
    *is_exact = false;
    for (struct span rest = span_of(path); rest.length;) {
        const struct node *child = node_is_scanned(node) ? node_child(node, span_split(&rest, '/')) : NULL;
        if (!child)
            return node;
        node = child;
    }
    *is_exact = true;
    return node;
}

/* For a listed file that was not read. Deleting a folder's files gives it a new time, and unmounting a disk
 * brings back an old one. */
static const char *doubt_on_absence(const struct refresh *refresh, const struct node *node, bool is_exact)
{
    if (is_exact)
        return node->kind == NODE_FOLDER ? NULL : node_problem(node);
    if (node->parent && node_is_scanned(node) && !node_problem(node) && !node->extra->child_count &&
        !refresh_is_newer(refresh, node))
        return "its folder is empty but older than the list, like that of a disk which is not mounted; mount "
               "it, or remove the folder";
    return NULL;
}

static void account_for_unread(struct refresh *refresh, const struct tree *tree)
{
    struct inventory *old = &refresh->diff.old;
    struct path_tally excluded = { 0 };
    size_t count = 0;
    EACH (i, old->files) {
        struct listed_file *file = &old->files.items[i];
        bool is_exact;
        const struct node *node = nearest_node(tree, file->path, &is_exact);
        if (node->excluded || (!is_exact && path_matches(&tree->options.excludes, file->path))) {
            PUSH(refresh->passed_over.files, *file);
            path_tally_add(&excluded, file->path);
            continue;
        }
        file->doubt = file->doubt ? file->doubt : doubt_on_absence(refresh, node, is_exact);
        old->files.items[count++] = *file;
    }
    old->files.count = count;
    inventory_add_tally_notice(old, "entries of files that were left out stay as they are", &excluded);
}

static bool has_lost_everything(const struct diff *diff)
{
    bool has_survivor = false;
    EACH (i, diff->old.files) {
        const struct listed_file *file = &diff->old.files.items[i];
        has_survivor |= file->partner && (!file->is_renamed || file->is_in_renamed_folder);
    }
    return diff->counts[CHANGE_REMOVED] && !has_survivor;
}

/* The folder that has both the list and its files, if that is a subfolder of the one that was read; or NULL.
 */
static const char *own_folder_below(const struct refresh *refresh)
{
    const char *found = NULL;
    char *own = path_folder(refresh->path);
    EACH (i, refresh->diff.changes) {
        const struct change *change = &refresh->diff.changes.items[i];
        if (!change->file_count || strcmp(change->old_path, "./") != 0)
            continue;
        char *target = path_join(refresh->diff.new.name, change->path);
        found = path_is_same(own, target) ? change->path : NULL;
        free(target);
    }
    free(own);
    return found;
}

bool refresh_plan(struct refresh *refresh, struct run *run, struct error *err)
{
    struct diff *diff = &refresh->diff;
    struct tree *tree = run_tree(run);
    diff->old.name = refresh->path;
    diff->new.name = arena_text(&diff->text, tree->store->location);
    refresh_take_list(refresh, &diff->old, &refresh->parsed);
    take_folder(refresh, run);
    account_for_unread(refresh, tree);
    if (!diff_compare(diff, err))
        return false;
    if (has_lost_everything(diff))
        return FAIL(
            err, 0,
            "%s was left as it was, since none of its files is where it says in %s; if that is the right "
            "folder and it is mounted, write the list anew with --force",
            refresh->path, diff->new.name);
    const char *own_folder = own_folder_below(refresh);
    if (own_folder)
        return FAIL(err, 0, "%s is the list of the subfolder %s; name that folder", refresh->path,
                    own_folder);
    refresh_keep_rot(refresh, tree);
    return !refresh_has_changes(refresh) || refresh_edit_text(refresh, err);
}

bool refresh_has_changes(const struct refresh *refresh)
{
    bool has_changes = diff_change_count(&refresh->diff);
    EACH (i, refresh->diff.changes)
        has_changes |= refresh->diff.changes.items[i].old_path != NULL;
    return has_changes && diff_is_whole(&refresh->diff);
}

void refresh_unlock(struct refresh *refresh)
{
    if (refresh->lock_fd >= 0)
        close(refresh->lock_fd);
    refresh->lock_fd = -1;
}

/* An editor takes no lock. */
static bool is_list_as_read(const struct refresh *refresh)
{
    const struct stat *then = &refresh->status;
    struct stat now;
    return !stat(refresh->path, &now) && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static bool save_text(struct refresh *refresh, struct error *err)
{
    struct manifest text_alone = refresh->manifest;
    text_alone.rows.count = 0;
    return manifest_save(&text_alone, NULL, refresh->path, true, err);
}

bool refresh_commit(struct refresh *refresh, struct error *err)
{
    bool is_to_write = refresh_has_changes(refresh) || refresh->manifest.options.sign;
    if (!diff_is_whole(&refresh->diff) || (!is_to_write && !refresh->has_newer_files))
        return true;
    if (refresh->lock_fd < 0 && (refresh->lock_fd = manifest_lock(refresh->path, err)) < 0)
        return false;
    if (!is_list_as_read(refresh))
        return FAIL(err, 0, "%s has changed since it was read, and was left as it is; refresh it again",
                    refresh->path);
    if (is_to_write)
        return save_text(refresh, err);
    /* Or else rot in a file that was only touched would later pass for an edit. */
    if (futimens(refresh->lock_fd, NULL))
        return FAIL(err, errno, "cannot set the time of %s", refresh->path);
    os_await_later_file_time();
    return true;
}

void refresh_describe_kept(const struct refresh *refresh, struct buffer *out)
{
    int64_t kept = refresh->diff.counts[CHANGE_KEPT];
    if (kept)
        buffer_format(
            out,
            "%s%s file%s may have rotted, so %s. Restore such a file; or if its new content is right, "
            "touch it and refresh again.",
            out->length ? " " : "", label_count(kept).text, label_plural(kept),
            kept == 1 ? "its entry stays" : "their entries stay");
}

void refresh_conclusion(const struct refresh *refresh, struct buffer *out)
{
    const struct diff *diff = &refresh->diff;
    int64_t unknown = diff->counts[CHANGE_UNKNOWN];
    if (!diff_is_whole(diff))
        buffer_format(out, "The list was left as it was: %s file%s could not be compared.",
                      label_count(unknown).text, label_plural(unknown));
    else if (refresh_has_changes(refresh))
        buffer_text(out, "The list was refreshed.");
    else if (!diff->counts[CHANGE_KEPT])
        diff_conclusion(diff, out);
    refresh_describe_kept(refresh, out);
}

enum exit_code refresh_exit_code(const struct refresh *refresh)
{
    if (refresh->diff.counts[CHANGE_KEPT])
        return EXIT_DIFFERS;
    return diff_is_whole(&refresh->diff) ? EXIT_GOOD : EXIT_TROUBLE;
}

void refresh_close(struct refresh *refresh)
{
    refresh_unlock(refresh);
    diff_free(&refresh->diff);
    inventory_free(&refresh->passed_over);
    parsed_free(&refresh->parsed);
    manifest_free(&refresh->manifest);
}
