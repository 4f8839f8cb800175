/* Finding the folders that a list shows as one row. */
#include "row_list.h"

#include <stdlib.h>
#include <string.h>

#define SMALLEST_FOLD 2

struct fold_search {
    struct row_list *list;
    struct run *run;
    struct state_reader reader;
    struct map has_no_data; /* folder -> &yes or &no */
    struct verdict verdict;
    struct buffer path;
};

static char yes, no;

/* Whether nothing is left in a folder but checksum files and other such folders. Totals cannot tell, since
 * they leave out what was excluded or not asked about. */
static bool has_no_data(struct fold_search *search, const struct node *folder)
{
    const char *known = map_get(&search->has_no_data, &folder, sizeof(struct node *));
    if (known)
        return known == &yes;
    bool is_empty = node_is_scanned(folder) && !node_problem(folder);
    for (size_t i = 0; is_empty && i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        is_empty = child->kind == NODE_FOLDER ? has_no_data(search, child)
                                              : results_state(search->run, child).status == STATUS_QUIET;
    }
    *map_put(&search->has_no_data, &folder, sizeof(struct node *)) = is_empty ? &yes : &no;
    return is_empty;
}

/* How many files a folder has, if all of them have that status; otherwise 0. */
static size_t count_if_uniform(struct fold_search *search, struct node *folder, enum status status)
{
    struct totals totals = { 0 };
    results_states(search->run, &folder, 1, &(struct node_state){ 0 }, &totals);
    for (enum status other = STATUS_MATCH; other <= STATUS_IGNORED; other++)
        if (other != status && totals.files[other] > 0)
            return 0;
    return status != STATUS_MISSING || has_no_data(search, folder) ? (size_t)totals.files[status] : 0;
}

/* The path of the file that has a missing one's content; or NULL. Valid until the next call. */
static const char *new_path_of(struct fold_search *search, size_t index)
{
    if (state_reader_at(&search->reader, index)->cause != CAUSE_RENAMED)
        return NULL;
    results_verdict(search->run, search->list->nodes.items[index], "", &search->verdict);
    return search->verdict.other;
}

/* The folder in which one of the files is found again, under the path that it had below its own; or NULL. */
static const char *find_new_folder(struct fold_search *search, const struct fold *fold)
{
    for (size_t i = fold->first; i < fold->first + fold->count; i++) {
        const char *new_path = new_path_of(search, i);
        if (!new_path)
            continue;
        buffer_cut(&search->path, 0);
        node_path(&search->path, search->list->nodes.items[i], NULL);
        const char *ending = search->path.data + strlen(fold->path) - 1; /* from the slash */
        size_t length = strlen(new_path), ending_length = strlen(ending);
        if (length > ending_length && !strcmp(new_path + length - ending_length, ending))
            return arena_copy(&search->list->text, new_path, length - ending_length + 1);
    }
    return NULL;
}

static void find_rename(struct fold_search *search, struct fold *fold)
{
    fold->renamed_to = find_new_folder(search, fold);
    for (size_t i = fold->first; fold->renamed_to && i < fold->first + fold->count; i++) {
        const char *new_path = new_path_of(search, i);
        fold->renamed_count += new_path && !strncmp(new_path, fold->renamed_to, strlen(fold->renamed_to));
    }
}

static void add_fold(struct fold_search *search, struct fold fold, const struct node *parent,
                     struct span name)
{
    buffer_cut(&search->path, 0);
    node_path_of_name(&search->path, parent, "");
    size_t name_at = search->path.length;
    buffer_add(&search->path, name.at, name.length);
    buffer_char(&search->path, '/');
    fold.path = arena_text(&search->list->text, search->path.data);
    fold.name = fold.path + name_at;
    if (fold.status == STATUS_MISSING)
        find_rename(search, &fold);
    PUSH(search->list->folds, fold);
}

/* These two look at the nodes from `first` on, and return how many of them they have dealt with. */

/* A folder that is there. */
static size_t fold_present_folder(struct fold_search *search, size_t first, enum status status)
{
    const struct nodes *nodes = &search->list->nodes;
    const struct node *top = NULL;
    size_t expected = 0, count = 0;
    for (struct node *folder = nodes->items[first]->parent; folder->parent; folder = folder->parent) {
        size_t files = count_if_uniform(search, folder, status);
        if (!files)
            break;
        top = folder;
        expected = files;
    }
    while (top && first + count < nodes->count && node_is_within(nodes->items[first + count], top) &&
           state_reader_at(&search->reader, first + count)->status == status)
        count++;
    if (count == expected && count >= SMALLEST_FOLD)
        add_fold(search, (struct fold){ first, count, status }, top->parent, span_of(top->name));
    return count;
}

/* Whether a folder has something of that name, which may hold the files that are not missing. A list's
 * entries are also found in another letter case. */
static bool has_similar_child(const struct fold_search *search, struct node *folder, struct span name)
{
    return !node_is_scanned(folder) || tree_find_ignoring_case(run_tree(search->run), folder, name);
}

/* A folder that is not there has no node: it is the first part of the names of its files. */
static size_t fold_absent_folder(struct fold_search *search, size_t first)
{
    const struct nodes *nodes = &search->list->nodes;
    const struct node *node = nodes->items[first];
    struct span name = { node->name, strcspn(node->name, "/") };
    size_t count = 0, missing = 0;
    for (; name.length && name.at[name.length] && first + count < nodes->count; count++) {
        const struct node *next = nodes->items[first + count];
        if (next->parent != node->parent || strncmp(next->name, name.at, name.length + 1) != 0)
            break;
        const struct node_state *state = state_reader_at(&search->reader, first + count);
        missing += state->status == STATUS_MISSING;
    }
    if (count >= SMALLEST_FOLD && missing == count && !has_similar_child(search, node->parent, name))
        add_fold(search, (struct fold){ first, count, STATUS_MISSING, .is_absent = true }, node->parent,
                 name);
    return count;
}

static size_t fold_at(struct fold_search *search, size_t index)
{
    const struct list_request *request = &search->list->request;
    size_t count = 0;
    if (request->kind == LIST_PROBLEMS && !request->is_partial_report) {
        enum status status = state_reader_at(&search->reader, index)->status;
        if (status == STATUS_MISSING || status == STATUS_UNLISTED)
            count = fold_present_folder(search, index, status);
    }
    if (!count && search->list->nodes.items[index]->kind == NODE_ABSENT)
        count = fold_absent_folder(search, index);
    return MAX(count, 1);
}

void row_list_find_folds(struct row_list *list)
{
    struct fold_search search = { list, list->request.run, { list->request.run, &list->nodes } };
    for (size_t i = 0; i < list->nodes.count;)
        i += fold_at(&search, i);
    free(search.reader.states);
    map_free(&search.has_no_data);
    verdict_free(&search.verdict);
    buffer_free(&search.path);
}

const struct fold *row_list_fold_of(const struct row_list *list, const struct node *node)
{
    for (size_t i = 0; node && i < list->folds.count; i++) {
        const struct fold *fold = &list->folds.items[i];
        for (size_t k = fold->first; k < fold->first + fold->count; k++)
            if (list->nodes.items[k] == node)
                return fold;
    }
    return NULL;
}
