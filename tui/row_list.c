/* Collecting the rows of a view, and their order. */
#include "row_list.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define STATES_AT_ONCE ((size_t)1024)

const struct node_state *state_reader_at(struct state_reader *reader, size_t index)
{
    if (!reader->states)
        reader->states = xcalloc(MIN(reader->nodes->count, STATES_AT_ONCE), sizeof *reader->states);
    if (index < reader->first || index >= reader->end) {
        reader->first = index - index % STATES_AT_ONCE;
        reader->end = MIN(reader->first + STATES_AT_ONCE, reader->nodes->count);
        results_states(reader->run, reader->nodes->items + reader->first, reader->end - reader->first,
                       reader->states, NULL);
    }
    return &reader->states[index - reader->first];
}

static size_t depth_of(const struct node *node)
{
    size_t depth = 0;
    while ((node = node->parent))
        depth++;
    return depth;
}

/* How much of a row's name is a folder's: all of it, or for a file in a lost folder the first part. */
static size_t folder_length(const struct node *node)
{
    const char *slash = node->kind == NODE_ABSENT ? strchr(node->name, '/') : NULL;
    return slash ? (size_t)(slash - node->name) : node->kind == NODE_FOLDER ? strlen(node->name) : 0;
}

static int folder_order(struct span a, struct span b)
{
    char first[NAME_MAX + 1], second[NAME_MAX + 1];
    snprintf(first, sizeof first, "%.*s", (int)a.length, a.at);
    snprintf(second, sizeof second, "%.*s", (int)b.length, b.at);
    int order = text_natural_order(first, second);
    if (!order) /* only a list can give a name that is too long for the copies */
        order = memcmp(a.at, b.at, MIN(a.length, b.length));
    return order ? order : ORDER(a.length, b.length);
}

/* The files of a lost folder stay together, in the place that the folder would have. Natural order alone
 * would mix those of q3 and Q3. */
static int sibling_order(const struct node *a, const struct node *b)
{
    if (a->kind != NODE_ABSENT && b->kind != NODE_ABSENT) {
        int order = (b->kind == NODE_FOLDER) - (a->kind == NODE_FOLDER);
        return order ? order : text_natural_order(a->name, b->name);
    }
    struct span folder_a = { a->name, folder_length(a) }, folder_b = { b->name, folder_length(b) };
    if (!folder_a.length != !folder_b.length)
        return folder_a.length ? -1 : 1;
    if (!span_equal(folder_a, folder_b))
        return folder_order(folder_a, folder_b);
    return text_natural_order(a->name + folder_a.length, b->name + folder_b.length);
}

int row_list_order(const struct node *a, const struct node *b)
{
    if (a->parent != b->parent) {
        size_t depth_a = depth_of(a), depth_b = depth_of(b);
        int deeper = ORDER(depth_a, depth_b);
        for (; depth_a > depth_b; depth_a--)
            a = a->parent;
        for (; depth_b > depth_a; depth_b--)
            b = b->parent;
        if (a == b)
            return deeper;
        for (; a->parent != b->parent; b = b->parent)
            a = a->parent;
    }
    return sibling_order(a, b);
}

/* The key is a copy, since the run may change a row during the sort. */
struct ranked {
    int64_t key;
    struct node *node;
};

static int by_rank(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    return a->key != b->key ? ORDER(a->key, b->key) : row_list_order(a->node, b->node);
}

/* A gap, which is absent and has no status, ranks with the files that have no checksum. */
static int64_t rank_of(const struct node *node, const struct node_state *state, enum sort_order order)
{
    static const int8_t ranks[STATUS_COUNT] = {
        [STATUS_MISMATCH] = -7, [STATUS_MISSING] = -6, [STATUS_ERROR] = -5, [STATUS_UNLISTED] = -4,
        [STATUS_PENDING] = -3,  [STATUS_SKIPPED] = -2, [STATUS_MATCH] = -1
    };
    bool is_gap = node->kind == NODE_ABSENT && !state->status;
    return order == BY_SIZE ? -state->size : ranks[is_gap ? STATUS_UNLISTED : state->worst_status];
}

static void sort_nodes(struct run *run, struct nodes *nodes, enum sort_order order)
{
    struct state_reader reader = { run, nodes };
    struct ranked *ranked = xcalloc(nodes->count, sizeof *ranked);
    EACH (i, *nodes)
        ranked[i] =
            (struct ranked){ order == BY_NAME ? 0
                                              : rank_of(nodes->items[i], state_reader_at(&reader, i), order),
                             nodes->items[i] };
    free(reader.states);
    size_t in_order = 1;
    while (in_order < nodes->count && by_rank(&ranked[in_order - 1], &ranked[in_order]) < 0)
        in_order++;
    if (in_order < nodes->count)
        qsort(ranked, nodes->count, sizeof *ranked, by_rank);
    EACH (i, *nodes)
        nodes->items[i] = ranked[i].node;
    free(ranked);
}

/* In the order of names. To sort each folder by itself is several times faster than to sort the result. */
static void add_tree(struct run *run, const struct node *folder, struct nodes *nodes)
{
    struct nodes rows = { 0 };
    results_folder_rows(run, folder, &rows);
    sort_nodes(run, &rows, BY_NAME);
    EACH (i, rows) {
        PUSH(*nodes, rows.items[i]);
        if (rows.items[i]->kind == NODE_FOLDER && !rows.items[i]->excluded)
            add_tree(run, rows.items[i], nodes);
    }
    free(rows.items);
}

static void add_problem(void *nodes, struct node *node, const struct node_state *state)
{
    (void)state;
    if (node->parent) /* the root is no row of any folder */
        PUSH(*(struct nodes *)nodes, node);
}

/* With a NULL folder, all of them. */
static void add_gaps(struct row_list *list, const struct node *folder, struct nodes *nodes)
{
    struct gaps gaps = { 0 };
    results_gaps(list->request.run, folder, &gaps);
    EACH (i, gaps) {
        PUSH(*nodes, gaps.items[i]->row);
        *map_put(&list->gaps, &gaps.items[i]->row, sizeof(struct node *)) = gaps.items[i];
    }
    free(gaps.items);
}

static void count_gaps_in_subfolders(struct row_list *list)
{
    struct gaps gaps = { 0 };
    results_gaps(list->request.run, NULL, &gaps);
    EACH (i, gaps) {
        const struct node *folder = gaps.items[i]->row->parent;
        while (folder && folder->parent != list->request.folder)
            folder = folder->parent;
        if (!folder)
            continue;
        int64_t **count = (int64_t **)map_put(&list->gaps_below, &folder, sizeof(struct node *));
        *count = *count ? *count : arena_alloc(&list->text, sizeof **count);
        ++**count;
    }
    free(gaps.items);
}

int64_t row_list_gaps_below(const struct row_list *list, const struct node *folder)
{
    const int64_t *count = map_get(&list->gaps_below, &folder, sizeof(struct node *));
    return count ? *count : 0;
}

/* They are less certain than the problems, and would break up the folds. */
static void add_gaps_after_problems(struct row_list *list)
{
    struct nodes rows = { 0 };
    add_gaps(list, NULL, &rows);
    sort_nodes(list->request.run, &rows, BY_NAME);
    EACH (i, rows)
        PUSH(list->nodes, rows.items[i]);
    free(rows.items);
}

const struct gap *row_list_gap_of(const struct row_list *list, const struct node *node)
{
    return node->kind == NODE_ABSENT ? map_get(&list->gaps, &node, sizeof(struct node *)) : NULL;
}

struct row_list *row_list_build(const struct list_request *request)
{
    struct row_list *list = xmalloc(sizeof *list);
    *list = (struct row_list){ .request = *request, .references = 1 };
    if (request->kind == LIST_PROBLEMS)
        results_visit(request->run, request->folder, request->statuses, add_problem, &list->nodes);
    else if (request->kind == LIST_TREE)
        add_tree(request->run, request->folder, &list->nodes);
    else
        results_folder_rows(request->run, request->folder, &list->nodes);
    if (request->kind == LIST_FOLDER) {
        add_gaps(list, request->folder, &list->nodes);
        count_gaps_in_subfolders(list);
    }
    if (request->kind != LIST_TREE || request->order != BY_NAME)
        sort_nodes(request->run, &list->nodes, request->order);
    if (request->kind != LIST_TREE)
        row_list_find_folds(list);
    if (request->kind == LIST_PROBLEMS)
        add_gaps_after_problems(list);
    return list;
}

void row_list_release(struct row_list *list)
{
    if (!list || --list->references)
        return;
    free(list->nodes.items);
    free(list->folds.items);
    map_free(&list->gaps);
    map_free(&list->gaps_below);
    arena_free(&list->text);
    free(list);
}
