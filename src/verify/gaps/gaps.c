#include "gaps.h"

#include "search.h"

#include <string.h>

/* Any further series share one notice. */
#define NOTICE_LIMIT 8

struct gap_job {
    struct run *run;
    struct name_tree tree;
    struct gap_search search;
    size_t steps; /* under the lock so far */
};

/* Hidden files, and what goes with a data file or is not yet one, are in no series. */
static bool is_data_name(const char *name)
{
    static const char *const endings[] = { "md5",     "sha1",     "sha256",    "sha512", "crc",
                                           "sig",     "done",     "ok",        "tmp",    "ready",
                                           "partial", "filepart", "crdownload" };
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < COUNT(endings); i++)
        if (dot[1] == endings[i][0] && !strcmp(dot + 1, endings[i]))
            return false;
    return name[0] != '.';
}

/* The parts of a split file are judged with their whole. */
static bool is_data(const struct node *node)
{
    return !node->role && !(node->details && node_whole(node)) && is_data_name(path_base(node->name));
}

static void add_listed_names(struct gap_job *job, const struct nodes *extras, struct name_folder *folder)
{
    EACH (i, *extras) {
        const struct node *node = extras->items[i];
        if (node->kind == NODE_ABSENT && node->claims && is_data(node) &&
            sidecar_name_of(path_base(node->name)).naming != NAMED_SIDECAR)
            names_add_path(&job->tree, folder, node->name, false);
        run_yield_lock(job->run, job->steps++);
    }
}

/* Locked. A folder that was not asked about is only the way to those that were. */
static void collect(struct gap_job *job, struct node *node, struct name_folder *folder)
{
    const struct folder_state *state = node->details ? node->details->folder : NULL;
    folder->owner = node;
    folder->is_unread = !state || !state->wanted || !node_is_scanned(node) || node_problem(node);
    for (size_t i = 0; state && node_is_scanned(node) && i < node->extra->child_count; i++) {
        struct node *child = node->extra->children[i];
        if (child->kind == NODE_FOLDER)
            collect(job, child, names_add_folder(&job->tree, folder, child->name));
        else if (!folder->is_unread && is_data(child))
            names_add_file(folder, child->name);
        run_yield_lock(job->run, job->steps++);
    }
    if (state && !folder->is_unread)
        add_listed_names(job, &state->extras, folder);
}

/* Returns the innermost folder that is in the run's tree, and adds the path from there. */
static struct node *locate(const struct name_folder *folder, struct buffer *path)
{
    if (folder->owner)
        return folder->owner;
    struct node *node = locate(folder->parent, path);
    buffer_format(path, "%s/", folder->text);
    return node;
}

/* False if the name was excluded, or is there after all, as something that is not data. */
static bool is_absent(const struct run *run, const struct node *folder, const char *name)
{
    if (node_child(folder, span_of(name)))
        return false;
    struct buffer path = { 0 };
    node_path_of_name(&path, folder, name);
    bool is_excluded = path_matches(&run->options.tree.excludes, path.data);
    buffer_free(&path);
    return !is_excluded;
}

static void add_part(struct request_state *request, const struct promised_part *part, struct buffer *name)
{
    struct run *run = request->run;
    buffer_cut(name, 0);
    struct node *folder = locate(part->folder, name);
    buffer_text(name, part->name);
    if (node_child(folder, span_of(name->data)))
        return;
    struct node *node = run_absent_node(run, folder, name->data);
    struct node_details *details = node_details_of(run, node);
    if (!details->promise || strcmp(details->promise, part->reason) != 0)
        details->promise = arena_text(&run->arena, part->reason);
    details->promise_round = run->gap_round;
    node->excluded = node_matches(&run->options.tree.excludes, node);
    PUSH(run->promised, node);
    request_add_node(request, node);
}

/* A part may turn up in a folder that is asked about later. */
static void withdraw_promises(struct run *run, const struct nodes *earlier)
{
    EACH (i, *earlier) {
        struct node *node = earlier->items[i];
        if (node->details->promise_round == run->gap_round)
            continue;
        node->details->promise = NULL;
        if (!node->claims) {
            run_set_status(run, node, STATUS_NONE);
            node->flags &= ~NODE_PLANNED;
        }
    }
}

static void replace_parts(struct request_state *request, const struct gap_search *search)
{
    struct run *run = request->run;
    struct nodes earlier = run->promised;
    struct buffer name = { 0 };
    run->promised = (struct nodes){ 0 };
    EACH (i, search->parts) {
        add_part(request, &search->parts.items[i], &name);
        run_yield_lock(run, i);
    }
    withdraw_promises(run, &earlier);
    free(earlier.items);
    buffer_free(&name);
}

/* Unlocked. The gap is made in the arena. NULL if none of the names is absent. */
static struct gap *new_gap(const struct run *run, const struct hole *hole, struct arena *arena)
{
    struct buffer name = { 0 };
    struct node *folder = locate(hole->folder, &name);
    size_t start = name.length;
    struct gap *gap = arena_alloc(arena, sizeof *gap);
    gap->names = arena_alloc(arena, hole->names.count * sizeof *gap->names);
    EACH (i, hole->names) {
        buffer_cut(&name, start);
        buffer_text(&name, hole->names.items[i]);
        if (is_absent(run, folder, name.data))
            gap->names[gap->count++] = arena_text(arena, name.data);
    }
    buffer_cut(&name, 0);
    buffer_format(&name, "%s%s", gap->count ? gap->names[0] : "", hole->neighbour ? "/" : "");
    gap->row = node_new(arena, folder, span_of(name.data), NODE_ABSENT);
    gap->topic = (struct notice_topic){ NOTICE_GAP, arena_text(arena, hole->reason), hole->unit };
    gap->neighbour = hole->neighbour ? hole->neighbour->owner : NULL;
    buffer_free(&name);
    return gap->count ? gap : NULL;
}

static void limit_notices(const struct gaps *gaps)
{
    struct map reasons = { 0 };
    EACH (i, *gaps) {
        struct gap *gap = gaps->items[i];
        size_t length = strlen(gap->topic.reason);
        if (reasons.count < NOTICE_LIMIT)
            *map_put(&reasons, gap->topic.reason, length) = gap;
        gap->has_own_notice = map_get(&reasons, gap->topic.reason, length);
    }
    map_free(&reasons);
}

/* Gaps that were handed out stay valid, so one that is found again is kept, and takes no more memory. */
static struct gap *keep_gap(struct run *run, const struct gap *gap, struct buffer *key)
{
    buffer_cut(key, 0);
    buffer_format(key, "%p %zu %d %s/%s", (void *)gap->row->parent, gap->count, gap->has_own_notice,
                  gap->row->name, gap->topic.reason);
    struct gap **kept = (struct gap **)map_put(&run->kept_gaps, key->data, key->length);
    if (*kept)
        return *kept;
    struct arena *arena = &run->arena;
    struct gap *copy = *kept = arena_alloc(arena, sizeof *copy);
    *copy = *gap;
    copy->names = arena_alloc(arena, gap->count * sizeof *gap->names);
    for (size_t i = 0; i < gap->count; i++)
        copy->names[i] = arena_text(arena, gap->names[i]);
    copy->row = node_new(arena, gap->row->parent, span_of(gap->row->name), NODE_ABSENT);
    copy->topic.reason = arena_text(arena, gap->topic.reason);
    return copy;
}

static void replace_gaps(struct run *run, struct gap_search *search)
{
    struct gaps gaps = { 0 };
    struct buffer key = { 0 };
    EACH (i, search->holes) {
        struct gap *gap = new_gap(run, &search->holes.items[i], &search->arena);
        if (gap)
            PUSH(gaps, gap);
    }
    limit_notices(&gaps);
    run_lock(run);
    EACH (i, gaps) {
        gaps.items[i] = keep_gap(run, gaps.items[i], &key);
        run_yield_lock(run, i);
    }
    if (gaps.count || run->gaps.count)
        run->progress.gap_generation++;
    run->progress.has_gaps = gaps.count > 0;
    free(run->gaps.items);
    run->gaps = gaps;
    run_notify(run);
    run_unlock(run);
    buffer_free(&key);
}

struct gap_job *gaps_find_parts(struct request_state *request)
{
    struct run *run = request->run;
    /* What a damaged archive seems to lack may lie past the damage. */
    if (!request->what.folder || request->what.scan_only || run_damaged_root(run) || run->throttle.cancelled)
        return NULL;
    struct gap_job *job = xcalloc(1, sizeof *job);
    job->run = run;
    run_lock(run);
    collect(job, run->tree->root, &job->tree.root);
    const struct strings past = run->past_names;
    run_unlock(run);
    EACH (i, past)
        names_add_path(&job->tree, &job->tree.root, past.items[i], true);
    names_finish(&job->tree);
    gap_search_parts(&job->search, &job->tree);
    run_lock(run);
    run->gap_round++;
    replace_parts(request, &job->search);
    run_unlock(run);
    return job;
}

void gaps_find_holes(struct gap_job *job)
{
    if (!job)
        return;
    gap_search_holes(&job->search, &job->tree);
    replace_gaps(job->run, &job->search);
    gap_search_free(&job->search);
    names_free(&job->tree);
    free(job);
}

void results_gaps(struct run *run, const struct node *folder, struct gaps *gaps)
{
    run_lock(run);
    EACH (i, run->gaps)
        if (!folder || run->gaps.items[i]->row->parent == folder)
            PUSH(*gaps, run->gaps.items[i]);
    run_unlock(run);
}
