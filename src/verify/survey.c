/* A run that is driven by hand. No node is ever planned, so the run reads nothing unless it is told to. */
#include "digests.h"
#include "examine.h"
#include "lists/bag.h"
#include "lists/load.h"
#include "supply.h"
#include "walk.h"

#include <string.h>

struct survey {
    struct run *run;
    struct request_state pass;
    struct buffer path;
    struct node *judged; /* last, with its claims as they were before */
    struct buffer claims_before;
};

struct survey *survey_open(const char *copies, const struct run_options *options, struct error *err)
{
    struct run *run = run_open(copies, options, err);
    if (!run)
        return NULL;
    struct survey *survey = xcalloc(1, sizeof *survey);
    survey->run = run;
    survey->pass = (struct request_state){ .run = run, .what = { .folder = "", .recursive = true } };
    run->requests_left = 1; /* so that it never concludes, which would read unlisted files */
    run->tree->store->storage = STORAGE_LOCAL;
    return survey;
}

void survey_close(struct survey *survey)
{
    if (!survey)
        return;
    run_lock(survey->run);
    survey->run->requests_left = 0;
    survey->run->finished = true;
    run_unlock(survey->run);
    run_close(survey->run);
    free(survey->pass.added.items);
    free(survey->pass.claimed.items);
    free(survey->pass.folders.items);
    buffer_free(&survey->path);
    buffer_free(&survey->claims_before);
    free(survey);
}

struct node *survey_root(const struct survey *survey)
{
    return survey->run->tree->root;
}

bool survey_has(const struct survey *survey, const char *path)
{
    return tree_find_scanned(survey->run->tree, path);
}

struct node *survey_node(struct survey *survey, struct node *folder, const char *name, enum node_kind kind,
                         const char *problem)
{
    struct tree *tree = survey->run->tree;
    struct node *node = node_new(&tree->arena, folder, span_of(name), kind);
    if (kind != NODE_FILE) {
        node->extra = arena_alloc(&tree->arena, sizeof *node->extra);
        node->extra->problem = problem ? arena_text(&tree->arena, problem) : NULL;
        node->extra->depth = folder->extra->depth + 1;
        node->extra->target = ""; /* on disk, every folder is the one with the copies */
    }
    if (tree->options.excludes.count) {
        buffer_cut(&survey->path, 0);
        node_path(&survey->path, node, NULL);
        node->excluded = path_matches(&tree->options.excludes, survey->path.data);
    }
    node->inspected = true;
    return node;
}

struct node *survey_absent_node(struct survey *survey, const char *path)
{
    struct node *folder = survey_root(survey);
    struct span rest = span_of(path);
    for (size_t slash; (slash = span_index(rest, '/')) < rest.length; rest = span_from(rest, slash + 1)) {
        struct node *inner = node_child(folder, span_to(rest, slash));
        if (!inner || inner->kind != NODE_FOLDER)
            break;
        folder = inner;
    }
    return node_new(&survey->run->tree->arena, folder, rest, NODE_ABSENT);
}

void survey_refuse(struct survey *survey, struct node *node, const char *why)
{
    run_lock(survey->run);
    run_set_failure(survey->run, node, why);
    node->flags |= NODE_SEARCHED;
    run_unlock(survey->run);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct node *const *)a)->name, (*(struct node *const *)b)->name);
}

void survey_set_children(struct survey *survey, struct node *folder, struct nodes *children,
                         const char *problem)
{
    struct arena *arena = &survey->run->tree->arena;
    struct node_extra *extra = folder->extra;
    SORT(*children, by_name);
    extra->children = arena_alloc(arena, children->count * sizeof(struct node *));
    EACH (i, *children)
        extra->children[extra->child_count++] = children->items[i];
    extra->scan_problem = problem ? arena_text(arena, problem) : NULL;
    extra->scanned = true;
}

/* Frees the candidates. */
static void search(struct survey *survey, const struct supplier *supplier, struct nodes nodes,
                   enum suspicion suspicion)
{
    size_t count = 0;
    EACH (i, nodes) {
        struct node *node = nodes.items[i];
        if (node->kind == NODE_FILE && !node->excluded && discover_wants(survey->run, node) &&
            supplier->wants(supplier->context, node, suspicion))
            nodes.items[count++] = node;
    }
    for (size_t i = 0, announced = 0; i < count; i++) {
        for (; announced < MIN(count, i + SURVEY_LOOKAHEAD); announced++)
            supplier->prefetch(supplier->context, nodes.items[announced]);
        load_sidecar(&survey->pass, NULL, nodes.items[i], false);
    }
    free(nodes.items);
}

const struct nodes *survey_read_sidecars(struct survey *survey, const struct supplier *supplier)
{
    struct request_state *pass = &survey->pass;
    struct nodes named = { 0 }, likely = { 0 };
    survey->run->options.supplier = supplier;
    walk_request(pass);
    EACH (f, pass->folders) {
        const struct node_extra *folder = pass->folders.items[f]->extra;
        bag_open(survey->run, pass->folders.items[f]);
        for (size_t i = 0; i < folder->child_count; i++) {
            struct node *node = folder->children[i];
            enum naming naming = sidecar_name_of(node->name).naming;
            if (naming == NAMED_SIDECAR || (discover_by_name(node) && bag_is_list_name(node->name)))
                PUSH(named, node);
            else if (naming)
                PUSH(likely, node);
        }
    }
    search(survey, supplier, named, SUSPECT_NAMED_AS_LIST);
    search(survey, supplier, likely, SUSPECT_LIKELY_LIST);
    struct nodes earlier = discover_unlisted(pass);
    size_t count = 0;
    EACH (i, earlier)
        if (supplier->was_list(supplier->context, earlier.items[i]))
            earlier.items[count++] = earlier.items[i];
    earlier.count = count;
    search(survey, supplier, earlier, SUSPECT_LIKELY_LIST);
    search(survey, supplier, discover_unlisted(pass), SUSPECT_UNLISTED);
    discover_finish(pass);
    walk_add_claimed(pass);
    return &pass->added;
}

bool survey_holds_more(const struct node *node)
{
    return node->details && node->details->holds_more;
}

void survey_treat_as_data(struct survey *survey, struct node *node)
{
    run_lock(survey->run);
    node->role = ROLE_DATA;
    node->kind = NODE_FILE;
    node->inspected = true;
    run_unlock(survey->run);
}

void survey_set_size(struct survey *survey, struct node *node, int64_t size)
{
    run_lock(survey->run);
    run_set_size(survey->run, node, size);
    run_unlock(survey->run);
}

bool survey_has_payload_size(const struct node *node)
{
    const struct node_details *above = node->role == ROLE_BAG_TAG ? node->parent->details : NULL;
    return above && above->folder && above->folder->bag && !strcmp(node->name, "bag-info.txt");
}

void survey_check_payload_size(struct survey *survey, struct node *node)
{
    run_lock(survey->run);
    bag_check_oxum(survey->run, node->parent);
    run_unlock(survey->run);
}

enum status survey_status(struct survey *survey, struct node *node)
{
    run_lock(survey->run);
    enum status status = run_judge(survey->run, node);
    run_unlock(survey->run);
    return status;
}

void survey_verdict(struct survey *survey, struct node *node, struct verdict *verdict)
{
    run_lock(survey->run);
    run_set_status(survey->run, node, run_judge(survey->run, node));
    run_unlock(survey->run);
    results_verdict(survey->run, node, "", verdict);
}

struct run *survey_run(const struct survey *survey)
{
    return survey->run;
}

/* Makes the node as it was before it was judged, or notes how that is. */
static void start_afresh(struct survey *survey, struct node *node)
{
    claims_unconfirm(node->claims);
    if (survey->judged == node && node->details)
        *node->details = (struct node_details){ .sidecar = node->details->sidecar };
    survey->judged = node;
    node->computed = NULL;
    node->flags &= ~(NODE_READ | NODE_EXAMINED);
}

void survey_methods(struct survey *survey, struct node *node, struct methods *methods)
{
    run_lock(survey->run);
    start_afresh(survey, node);
    digests_missing(survey->run, node, false, methods);
    run_unlock(survey->run);
    size_t kept = 0;
    EACH (i, *methods)
        if (!methods->items[i].unpacked)
            methods->items[kept++] = methods->items[i];
    methods->count = kept;
}

/* Locked. For the other algorithms that a digest may be of, for unpacked content, and for a cause. */
static void examine_copy(struct run *run, struct node *node, const char *copy)
{
    struct node_extra redirection = { .target = copy };
    struct folder_cache cache = { 0 };
    struct file file;
    struct error err;
    node->extra = &redirection;
    if (file_open(&file, run->tree, &cache, node, &err)) {
        node->stamp = file.stored.stamp;
        file_close(&file);
        examine_file(run, node, true);
    } else {
        run_set_failure(run, node, err.text);
    }
    folder_cache_clear(&cache);
    node->extra = NULL;
}

enum status survey_judge(struct survey *survey, struct node *node, const char *copy,
                         const struct digest *digests, size_t count)
{
    struct run *run = survey->run;
    run_lock(run);
    start_afresh(survey, node);
    for (size_t i = 0; i < count; i++)
        digests_store(run, node, &digests[i]);
    node->flags |= NODE_READ;
    enum status status = run_judge(run, node);
    if (status == STATUS_PENDING || status == STATUS_MISMATCH)
        examine_copy(run, node, copy);
    if (run_judge(run, node) == STATUS_PENDING)
        run_set_failure(run, node, "its checksum could not be computed");
    status = run_judge(run, node);
    run_unlock(run);
    return status;
}
