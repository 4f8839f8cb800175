/* A run that reads nothing and shows verdicts that were saved. Its rows are all extras of folders that have
 * no children. */
#include "state.h"

static struct node *folder_in(struct run *run, struct node *parent, struct span name)
{
    char *key = xformat("%.*s/", (int)name.length, name.at); /* a file may have had the same name */
    struct node *folder = run_absent_node(run, parent, key);
    free(key);
    if (folder->kind != NODE_FOLDER) {
        folder->name[name.length] = '\0';
        folder->kind = NODE_FOLDER;
        folder->extra = arena_alloc(&run->arena, sizeof *folder->extra);
        folder->inspected = folder->extra->scanned = true;
        run_set_status(run, folder, STATUS_QUIET);
    }
    return folder;
}

static void replay(struct run *run, const struct verdict *verdict)
{
    struct node *folder = run->tree->root;
    struct span rest = span_of(verdict->path);
    for (size_t depth = 0, slash; depth < DEPTH_LIMIT && (slash = span_index(rest, '/')) &&
                                  slash + 1 < rest.length && !span_starts_nocase(rest, "../");
         depth++)
        folder = folder_in(run, folder, span_split(&rest, '/'));
    struct node *node = run_absent_node(run, folder, rest.at);
    if (verdict->size >= 0) {
        node->kind = NODE_FILE;
        node->inspected = true;
        run_set_size(run, node, MIN(verdict->size, (int64_t)1 << 42));
    }
    node_details_of(run, node)->saved = verdict;
    node->details->cause = verdict->cause;
    run_set_status(run, node, verdict->status);
    run_set_waiver(run, node, verdict->waiver);
}

struct run *results_replay(const struct verdict *verdicts, size_t count, struct error *err)
{
    struct run *run = run_open("/", &(struct run_options){ 0 }, err);
    if (!run)
        return NULL;
    run->tree->root->extra->scanned = true;
    for (size_t i = 0; i < count; i++)
        replay(run, &verdicts[i]);
    return run;
}
