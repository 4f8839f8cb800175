/* What a run left out, and its notices. Both are worked out from the nodes when they are asked for, so that
 * they are about just the files that the result is about. */
#include "content/content.h"
#include "lists/relocations.h"
#include "resend/resend.h"
#include "store_checksums.h"

#include <string.h>

struct scope_builder {
    struct run *run;
    struct map chosen; /* node -> non-NULL; empty for the whole run */
    const char *prefix;
    struct scope *scope;
    struct notices *notices;
    struct buffer path, reason;
};

void run_add_notice(struct run *run, const struct node *node, const struct notice_topic *topic)
{
    PUSH(run->noticed, (struct noticed){ node, topic });
}

static bool is_chosen(const struct scope_builder *job, const struct node *node)
{
    while (job->chosen.count && node && !map_get(&job->chosen, &node, sizeof(struct node *)))
        node = node->parent;
    return node;
}

static const char *own_path(struct scope_builder *job, const struct node *node)
{
    buffer_cut(&job->path, 0);
    node_path(&job->path, node, NULL);
    return job->path.data;
}

static void tally_node(struct scope_builder *job, struct path_tally *tally, const struct node *node)
{
    const char *path = own_path(job, node);
    bool as_it_is = *path == '/' || node_is_detached(node);
    char *reported = path_join(as_it_is ? "" : job->prefix, path);
    path_tally_add(tally, reported);
    free(reported);
}

static void note_exclusion(struct scope_builder *job, const struct node *node, const char *option,
                           const char *glob, const char *unit)
{
    buffer_cut(&job->reason, 0);
    buffer_format(&job->reason, "%s%s%s left out", option, glob ? " " : "", glob ? glob : "");
    const struct notice_topic topic = { NOTICE_EXCLUDED, job->reason.data, unit };
    tally_node(job, notices_tally(job->notices, &topic), node);
    ++*(node->kind == NODE_FOLDER ? &job->scope->excluded_folders : &job->scope->excluded_files);
}

/* A file that this program is writing is excluded too. That is worth telling only if it is listed. */
static void note_excluded(struct scope_builder *job, const struct node *node, bool listed)
{
    const char *glob = path_matching_glob(&job->run->options.tree.excludes, own_path(job, node));
    const char *unit = node->kind == NODE_FOLDER ? "folder" : listed ? "listed file" : "file";
    if (glob || (listed && node->kind == NODE_ABSENT))
        note_exclusion(job, node, "--exclude", glob, unit);
    else if (listed)
        note_exclusion(job, node, "overwriting with this run's output", NULL, unit);
}

static void gather_left_out(struct scope_builder *job)
{
    struct run *run = job->run, *source = run->source;
    EACH (i, run->left_out) {
        const struct node *node = run->left_out.items[i];
        const struct node *original = source ? tree_find_scanned(source->tree, own_path(job, node)) : NULL;
        if (node->role == ROLE_IGNORED_LIST || node->flags & NODE_HAS_ENTRIES)
            note_exclusion(job, node, "--ignore-sidecar",
                           path_matching_glob(&run->options.ignored_sidecars, own_path(job, node)),
                           "checksum file");
        else if (node->excluded && is_chosen(job, node) && !(original && original->excluded))
            note_excluded(job, node, node->claims || node_whole(node) || original);
    }
    if (!source || job->chosen.count)
        return;
    run_lock(source);
    EACH (i, source->left_out)
        note_excluded(job, source->left_out.items[i], false);
    run_unlock(source);
}

static void gather_ignored(void *context, struct node *node)
{
    if (node->status == STATUS_IGNORED && is_chosen(context, node))
        note_exclusion(context, node, "--ignore-missing", NULL, "missing file");
}

/* A file with no checksum that has not been read on demand may yet turn out to be a checksum file. */
static void count_unrequested(void *context, struct node *node)
{
    struct scope_builder *job = context;
    if (node->status == STATUS_UNLISTED && node->kind == NODE_FILE && !(node->flags & NODE_REQUESTED) &&
        is_chosen(job, node))
        job->scope->unread_files++;
}

static void gather_from_lists(struct scope_builder *job)
{
    EACH (i, job->run->sidecars) {
        const struct sidecar *sidecar = job->run->sidecars.items[i];
        for (size_t k = 0; sidecar->in_scope && sidecar->notices && k < sidecar->notices->count; k++) {
            const struct notice *notice = &sidecar->notices->items[k];
            path_tally_merge(notices_tally(job->notices, &notice->topic), &notice->tally, job->prefix);
        }
    }
    EACH (i, job->run->relocations) {
        const struct relocation *relocated = &job->run->relocations.items[i];
        if (relocated->notice && relocated->node->status && is_chosen(job, relocated->node))
            tally_node(job, notices_tally(job->notices, relocated->notice), relocated->node);
    }
}

static void gather_unused_columns(struct scope_builder *job)
{
    static const struct notice_topic topic = { NOTICE_UNUSED, "--columns fits no checksum file in",
                                               "folder" };
    EACH (i, job->run->sidecars)
        if (job->run->sidecars.items[i]->has_user_columns)
            return;
    path_tally_add(notices_tally(job->notices, &topic), *job->prefix ? job->prefix : ".");
}

static void gather_noticed(struct scope_builder *job)
{
    EACH (i, job->run->noticed) {
        const struct noticed *noticed = &job->run->noticed.items[i];
        if (!is_chosen(job, noticed->node))
            continue;
        tally_node(job, notices_tally(job->notices, noticed->topic), noticed->node);
        job->scope->partial |= noticed->topic->kind == NOTICE_SET_ASIDE;
    }
}

/* Only those that match another list need a notice. The others are already an error or unlisted. */
static void gather_lists_without_entries(struct scope_builder *job)
{
    static const struct notice_topic topic = {
        NOTICE_UNUSED, "the name is that of a checksum file, but no entries were used, in", "listed file"
    };
    EACH (i, job->run->lists_without_entries) {
        const struct node *node = job->run->lists_without_entries.items[i];
        if (node->status == STATUS_MATCH && is_chosen(job, node))
            tally_node(job, notices_tally(job->notices, &topic), node);
    }
}

static void gather_gaps(struct scope_builder *job)
{
    static const struct notice_topic others = { NOTICE_GAP, "further series lack", "name" };
    EACH (i, job->run->gaps) {
        const struct gap *gap = job->run->gaps.items[i];
        for (size_t k = 0; k < gap->count && is_chosen(job, gap->row); k++) {
            buffer_cut(&job->path, 0);
            node_path_of_name(&job->path, gap->row->parent, gap->names[k]);
            char *reported = path_join(job->prefix, job->path.data);
            path_tally_add(notices_tally(job->notices, gap->has_own_notice ? &gap->topic : &others),
                           reported);
            free(reported);
        }
    }
}

static void gather_from_content(struct scope_builder *job)
{
    static const enum notice_kind kinds[] = { NOTICE_EXCLUDED, NOTICE_UNUSED, NOTICE_SUSPECT };
    EACH (i, job->run->with_content) {
        const struct node *node = job->run->with_content.items[i];
        for (size_t k = 0; k < COUNT(kinds); k++) {
            const struct notice_topic *topic = content_notice(job->run, node, kinds[k]);
            if (!topic || !is_chosen(job, node))
                continue;
            tally_node(job, notices_tally(job->notices, topic), node);
            job->scope->uncounted_files += kinds[k] == NOTICE_EXCLUDED;
        }
    }
}

static void count_if_by_checksums(void *context, struct node *node)
{
    struct scope_builder *job = context;
    job->scope->files_by_store_checksums +=
        node->status == STATUS_MATCH && store_checksums_first_claim(node->claims) && is_chosen(job, node);
}

static void gather_from_archives(struct scope_builder *job)
{
    EACH (i, job->run->archive_scopes) {
        const struct archive_scope *inner = &job->run->archive_scopes.items[i];
        if (!is_chosen(job, inner->node))
            continue;
        job->scope->excluded_files += inner->excluded_files;
        job->scope->excluded_folders += inner->excluded_folders;
        job->scope->uncounted_files += inner->uncounted_files;
        EACH (k, inner->notices)
            path_tally_merge(notices_tally(job->notices, &inner->notices.items[k].topic),
                             &inner->notices.items[k].tally, job->prefix);
    }
}

/* NULL if a later resend has replaced it, or the result is not about it. */
static const struct node *node_of_resent(const struct scope_builder *job, const struct resent_file *file)
{
    const struct node *node = tree_find_scanned(job->run->tree, file->path);
    return node && node_resent_file(node) == file && node->status && is_chosen(job, node) ? node : NULL;
}

static bool is_listed_only_by_resends(const struct node *node)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (!claim->sidecar->resend_number)
            return false;
    return node->claims && !node->role;
}

static void gather_from_resends(struct scope_builder *job)
{
    static const struct notice_topic added = { NOTICE_ADDED, "only a resend has or lists", "file" };
    const struct resends *resends = job->run->resends;
    EACH (i, resends->notices) {
        const struct notice *notice = &resends->notices.items[i];
        path_tally_merge(notices_tally(job->notices, &notice->topic), &notice->tally, job->prefix);
    }
    EACH (i, resends->overlay.files) {
        const struct resent_file *file = resends->overlay.files.items[i];
        const struct node *node = file->is_new ? node_of_resent(job, file) : NULL;
        if (node && is_listed_only_by_resends(node))
            tally_node(job, notices_tally(job->notices, &added), node);
    }
}

static int64_t count_unjudged_entries(const struct node *folder)
{
    const struct nodes *extras = node_extras(folder);
    int64_t count = 0;
    for (size_t i = 0; extras && i < extras->count; i++)
        count += extras->items[i]->claims && !extras->items[i]->status;
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        count += child->kind == NODE_FOLDER ? count_unjudged_entries(child) : child->claims && !child->status;
    }
    return count;
}

static const struct folder_state *state_if_wanted(const struct node *folder)
{
    const struct folder_state *state = folder->details ? folder->details->folder : NULL;
    return state && state->wanted ? state : NULL;
}

/* A request for one folder without its subfolders shows those, and does not enter them. */
static void gather_unread_folders(struct scope_builder *job, const struct node *folder)
{
    const struct folder_state *state = state_if_wanted(folder);
    if ((state && state->wanted_recursively) || !node_is_scanned(folder))
        return;
    for (size_t i = 0; i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        if (child->kind != NODE_FOLDER || !child->inspected || child->excluded || child->extra->repeated)
            continue;
        if (!state || state_if_wanted(child)) {
            gather_unread_folders(job, child);
        } else if (is_chosen(job, child)) {
            tally_node(job, &job->scope->unread_folders, child);
            job->scope->unread_entries += count_unjudged_entries(child);
        }
    }
}

static void choose(struct scope_builder *job, const struct nodes *chosen)
{
    for (size_t i = 0; chosen && i < chosen->count && chosen->items[i]->parent; i++)
        *map_put(&job->chosen, &chosen->items[i], sizeof(struct node *)) = job;
}

int64_t results_count_resent(struct run *run, const struct nodes *chosen)
{
    if (!run->resends)
        return 0;
    struct scope_builder job = { .run = run };
    int64_t count = 0;
    choose(&job, chosen);
    run_lock(run);
    EACH (i, run->resends->overlay.files) {
        const struct node *node = node_of_resent(&job, run->resends->overlay.files.items[i]);
        count += node && (node->status <= STATUS_PENDING || (node->details && node->details->has_members));
    }
    run_unlock(run);
    map_free(&job.chosen);
    return count;
}

struct progress results_scope(struct run *run, const struct nodes *chosen, const char *prefix,
                              struct scope *scope, struct notices *notices)
{
    struct node *root = run->tree->root;
    struct scope_builder job = { .run = run, .prefix = prefix, .scope = scope, .notices = notices };
    choose(&job, chosen);
    run_lock(run);
    struct progress progress = run_progress(run);
    scope->partial |= job.chosen.count || !state_if_wanted(root);
    scope->partial |=
        store_is_partial(run->tree->store) || (run->source && store_is_partial(run->source->tree->store));
    scope->listing_unfinished |= progress.phase < PHASE_READING;
    gather_unread_folders(&job, root);
    gather_left_out(&job);
    if (node_totals(root)->files[STATUS_IGNORED])
        run_visit(root, gather_ignored, &job);
    if (run->options.on_demand && node_totals(root)->files[STATUS_UNLISTED])
        run_visit(root, count_unrequested, &job);
    gather_from_lists(&job);
    if (run->options.columns && !run->outer && !run->source && progress.phase == PHASE_IDLE)
        gather_unused_columns(&job);
    gather_noticed(&job);
    gather_lists_without_entries(&job);
    gather_from_content(&job);
    gather_gaps(&job);
    gather_from_archives(&job);
    if (run->source && run->store_sidecar)
        run_visit(root, count_if_by_checksums, &job);
    if (run->resends)
        gather_from_resends(&job);
    run_unlock(run);
    map_free(&job.chosen);
    buffer_free(&job.path);
    buffer_free(&job.reason);
    return progress;
}

void scope_free(struct scope *scope)
{
    path_tally_free(&scope->unread_folders);
    path_tally_free(&scope->unverified);
}
