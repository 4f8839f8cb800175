#include "deep_archive.h"

#include "sumsight/overlay.h"

#include "first_pass.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define CANCEL_CHECK_SECONDS 0.1

/* A glob with a slash is about the path from the outer root, and is applied when the members are added. */
static struct strings globs_for_any_folder(const struct strings *globs)
{
    struct strings kept = { 0 };
    EACH (i, *globs)
        if (!strchr(globs->items[i], '/'))
            PUSH(kept, globs->items[i]);
    return kept;
}

/* The caller frees the items of its globs. */
static struct run_options options_for_members(const struct run *run, bool uses_lists)
{
    const struct run_options *outer = &run->options;
    return (struct run_options){ .mode = uses_lists ? RUN_VERIFY : RUN_MANIFEST,
                                 .tree.excludes = globs_for_any_folder(&outer->tree.excludes),
                                 .ignored_sidecars = globs_for_any_folder(&outer->ignored_sidecars),
                                 .ignore_missing = outer->ignore_missing,
                                 .deep = true,
                                 .no_counts = outer->no_counts,
                                 .decrypt = outer->decrypt,
                                 .encoding = outer->encoding,
                                 .columns = outer->columns,
                                 .keyring = outer->keyring,
                                 .part_bytes = outer->part_bytes,
                                 .jobs = run->outer ? 1 : outer->jobs };
}

static void close_members(struct run *members)
{
    void *globs[] = { members->options.tree.excludes.items, members->options.ignored_sidecars.items };
    run_close(members);
    free(globs[0]);
    free(globs[1]);
}

static void verify_members(struct run *members)
{
    run_request(members, &(struct request){ .folder = "", .recursive = true });
    while (!run_wait_finished(members, CANCEL_CHECK_SECONDS))
        if (members->outer->throttle.cancelled)
            run_cancel(members);
}

static bool has_one_file(struct tree *tree, struct node *folder)
{
    while (tree_scan(tree, folder) && folder->extra->child_count == 1)
        folder = folder->extra->children[0];
    return folder->kind == NODE_FILE;
}

static void check_archive(struct run *members, const struct node *node, const struct methods *methods,
                          struct deep_archive *deep)
{
    if (methods)
        first_pass_hash_archive(members->first_pass, methods);
    if (members->options.mode == RUN_VERIFY)
        verify_members(members);
    bool has_list = members->sidecars.count;
    deep->finding = archive_store_check(members->tree->store, !has_list, &deep->error);
    deep->members = has_list ? members : NULL;
    deep->has_one_file = !has_list && archive_type_of_name(node->name) == ARCHIVE_ZIP &&
                         has_one_file(members->tree, members->tree->root);
    deep->whole.stamp = archive_store_stamp(members->tree->store);
    int64_t size = node->size;
    if (methods && deep->whole.stamp == node->stamp &&
        (!methods->count || first_pass_archive_digests(members->first_pass, size, &deep->whole.digests)))
        deep->size = size;
}

static bool open_copy(struct store_file *file, struct folder_cache *cache, struct error *err)
{
    (void)cache, (void)err;
    file->size = ((struct deep_archive_copy *)file->store)->tee->length;
    file->stamp = file->node->stamp;
    return true;
}

static ssize_t read_copy(struct store_file *file, void *data, size_t size, int64_t offset, struct error *err)
{
    ssize_t got = pread(((struct deep_archive_copy *)file->store)->tee->fd, data, size, offset);
    if (got < 0)
        error_set(err, errno, "its local copy cannot be read");
    return got;
}

static void close_copy(struct store_file *file)
{
    (void)file;
}

/* A copy spares a second download, and is the very bytes that will be delivered. */
static struct store *store_to_read(struct run *run, const struct node *node, const struct tee *tee,
                                   struct deep_archive_copy *copy)
{
    static const struct store_ops ops = { .open = open_copy, .read = read_copy, .close = close_copy };
    *copy = (struct deep_archive_copy){ { .ops = &ops }, tee };
    return tee && tee->is_whole && tee->fd >= 0 ? &copy->store : tree_store_of(run->tree, node);
}

void deep_archive_check(struct run *run, const struct node *node, const struct tee *tee,
                        const struct methods *methods, struct deep_archive *deep)
{
    *deep = (struct deep_archive){ .was_checked = true, .finding = ARCHIVE_DAMAGED, .size = -1 };
    bool uses_lists = archive_type_of_name(node->name) &&
                      (run->options.mode == RUN_VERIFY || run->options.mode == RUN_INTAKE);
    struct run_options options = options_for_members(run, uses_lists);
    /* Waiting for a server is not a stall. */
    struct watched_call call;
    watchdog_enter(&run->tree->watchdog, &call, tree_store_of(run->tree, node)->is_server ? node : NULL);
    struct run *members =
        run_open_archive(run, store_to_read(run, node, tee, &deep->copy), node, &options, &deep->error);
    if (members)
        check_archive(members, node, methods, deep);
    watchdog_leave(&call);
    if (!members) {
        free(options.tree.excludes.items);
        free(options.ignored_sidecars.items);
    } else if (!deep->members) {
        close_members(members);
    }
}

void deep_archive_free(struct deep_archive *deep)
{
    if (deep->members)
        close_members(deep->members);
    free(deep->whole.digests.items);
}

void deep_archive_describe_problem(const struct deep_archive *deep, struct buffer *problem)
{
    struct nodes reported = { 0 };
    struct verdict verdict = { 0 };
    results_select(deep->members, deep->members->tree->root, PROBLEM_STATUSES, &reported);
    if (reported.count) {
        results_verdict(deep->members, reported.items[0], "", &verdict);
        buffer_format(problem, "the archive fails its own list (%s %s: %s)", status_name(verdict.status),
                      verdict.path, verdict.reason ? verdict.reason : "");
    }
    verdict_free(&verdict);
    free(reported.items);
}

static const char *keep(struct arena *arena, const char *text)
{
    return text ? arena_text(arena, text) : NULL;
}

/* `paths` holds one copy of each list's path. */
static struct check keep_check(struct arena *arena, struct check check, struct map *paths)
{
    const char **path = (const char **)map_put(paths, check.sidecar, strlen(check.sidecar));
    if (!*path)
        *path = arena_text(arena, check.sidecar);
    bool is_same = check.actual == check.expected;
    check.sidecar = *path;
    check.list = NULL;
    check.algorithm = keep(arena, check.algorithm);
    check.expected = keep(arena, check.expected);
    check.actual = is_same ? check.expected : keep(arena, check.actual);
    check.signer = keep(arena, check.signer);
    return check;
}

/* Not by path_join, which would drop the folder from a member whose name is absolute. */
static const char *keep_below(struct arena *arena, const char *folder, const char *path)
{
    char *joined = path ? xformat("%s/%s", folder, path) : NULL;
    const char *kept = keep(arena, joined);
    free(joined);
    return kept;
}

static const struct verdict *keep_verdict(struct arena *arena, const struct verdict *verdict,
                                          const char *prefix, struct map *list_paths)
{
    struct verdict *kept = arena_alloc(arena, sizeof *kept);
    *kept = (struct verdict){ .path = keep_below(arena, prefix, verdict->path),
                              .status = verdict->status,
                              .cause = verdict->cause,
                              .fault = verdict->fault,
                              .from = keep_below(arena, verdict->from, verdict->from ? verdict->path : NULL),
                              .reason = keep(arena, verdict->reason),
                              .suspicion = verdict->suspicion,
                              .other = keep_below(arena, prefix, verdict->other),
                              .size = verdict->size,
                              .first_difference = -1 };
    kept->checks.items = arena_alloc(arena, verdict->checks.count * sizeof(struct check));
    kept->checks.count = verdict->checks.count;
    EACH (i, verdict->checks)
        kept->checks.items[i] = keep_check(arena, verdict->checks.items[i], list_paths);
    return kept;
}

/* A member is a row of the archive's folder, whose name goes on through the archive. */
static void add_member(struct run *run, struct node *archive, const struct verdict *verdict, const char *name)
{
    /* An outer list that names this path has made it an error or a missing file, and a path is reported once.
     */
    const struct node *listed = run_find_absent(run, archive->parent, name);
    if (listed && status_is_problem(listed->status))
        return;
    struct node *node = node_new(&run->arena, archive->parent, span_of(name), NODE_ABSENT);
    node->flags = NODE_MEMBER;
    node->size = MAX(verdict->size, 0);
    node_details_of(run, node)->saved = verdict;
    node->details->cause = verdict->cause;
    struct folder_state *folder = folder_state_of(run, archive->parent);
    PUSH(folder->extras, node);
    run_set_status(run, node, verdict->status);
}

/* Only the shard that reads an archive finds these notices, so they must not be joined with the outer run's.
 */
static struct path_tally *tally_in_archive(struct archive_scope *scope, const struct notice_topic *topic)
{
    const char *start = "in an archive, ";
    char *reason =
        xformat("%s%s", span_starts_nocase(span_of(topic->reason), start) ? "" : start, topic->reason);
    struct path_tally *tally =
        notices_tally(&scope->notices, &(struct notice_topic){ topic->kind, reason, topic->unit, true });
    free(reason);
    return tally;
}

static struct archive_scope scope_of(const struct node *node, struct run *members, const char *prefix)
{
    struct scope scope = { 0 };
    struct notices notices = { 0 };
    results_scope(members, NULL, prefix, &scope, &notices);
    struct archive_scope inner = { node, scope.excluded_files, scope.excluded_folders,
                                   scope.uncounted_files };
    EACH (i, notices)
        path_tally_merge(tally_in_archive(&inner, &notices.items[i].topic), &notices.items[i].tally, "");
    notices_free(&notices);
    scope_free(&scope);
    return inner;
}

static void leave_out(struct archive_scope *scope, const char *path, const char *glob)
{
    char *reason = xformat("--exclude %s left out", glob);
    path_tally_add(tally_in_archive(scope, &(struct notice_topic){ NOTICE_EXCLUDED, reason, "file" }), path);
    scope->excluded_files++;
    free(reason);
}

void deep_archive_add_members(struct run *run, struct node *node, const struct deep_archive *deep)
{
    struct buffer prefix = { 0 };
    node_path(&prefix, node, NULL);
    size_t folder_length = prefix.length - strlen(node->name);
    struct nodes reported = { 0 };
    unsigned statuses = PROBLEM_STATUSES | STATUS_BIT(STATUS_MATCH) | STATUS_BIT(STATUS_UNLISTED) |
                        STATUS_BIT(STATUS_PENDING);
    results_select(deep->members, deep->members->tree->root, statuses, &reported);
    struct verdict verdict = { 0 };
    struct map list_paths = { 0 };
    struct archive_scope scope = scope_of(node, deep->members, prefix.data);
    EACH (i, reported) {
        if (!reported.items[i]->parent)
            continue; /* the root's error is reported on the archive itself */
        results_verdict(deep->members, reported.items[i], "", &verdict);
        verdict.from = node_resent_file(node) ? node_resent_file(node)->from : NULL;
        const struct verdict *kept = keep_verdict(&run->arena, &verdict, prefix.data, &list_paths);
        const char *glob = path_matching_glob(&run->options.tree.excludes, kept->path);
        if (glob)
            leave_out(&scope, kept->path, glob);
        else
            add_member(run, node, kept, kept->path + folder_length);
        run_yield_lock(run, i);
    }
    PUSH(run->archive_scopes, scope);
    node_details_of(run, node)->has_members = true;
    map_free(&list_paths);
    verdict_free(&verdict);
    free(reported.items);
    buffer_free(&prefix);
}
