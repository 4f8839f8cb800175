#include "known_paths.h"

#include "../split/split.h"
#include "sumsight/overlay.h"

#include <string.h>

/* Of the files in one folder that are expected in each absent one. */
#define MODEL_FILE_LIMIT 100

struct ending {
    const char *whole; /* the path that is nothing but this ending; or NULL */
    const char *path;  /* one of those that end so */
    size_t whole_count, count;
};

static void add_endings(struct map *endings, const char *path, const char *spelling)
{
    for (struct span rest = span_of(spelling); rest.length; span_split(&rest, '/')) {
        struct ending **ending = (struct ending **)map_put(endings, rest.at, rest.length);
        if (!*ending)
            *ending = arena_alloc(&endings->keys, sizeof **ending);
        if (rest.at == spelling) {
            (*ending)->whole = path;
            (*ending)->whole_count++;
        }
        (*ending)->path = path;
        (*ending)->count++;
    }
}

/* The caller frees it. */
static char *normalised(const char *text, bool fold_case)
{
    struct buffer out = { 0 };
    text_normalise(&out, span_of(text), fold_case);
    return out.data ? out.data : xstrdup("");
}

/* An entry's path may lead anywhere, and no file is put outside the delivery. */
static bool is_plain_path(struct span path)
{
    bool is_plain = path.length && !span_ends_nocase(path, "/");
    while (is_plain && path.length) {
        struct span name = span_split(&path, '/');
        is_plain = name.length && !span_among_nocase(name, ". ..");
    }
    return is_plain;
}

static void add_path(struct known_paths *known, struct node *node, struct span text)
{
    if (!is_plain_path(text) || map_get(&known->paths, text.at, text.length))
        return;
    const char *path = arena_copy(&known->paths.keys, text.at, text.length);
    *map_put(&known->paths, path, text.length) = node;
    char *folded = normalised(path, true);
    add_endings(&known->endings, path, path);
    add_endings(&known->folded_endings, path, folded);
    free(folded);
    for (const char *rest = path; strchr(rest, '/'); rest = strchr(rest, '/') + 1)
        *map_put(&known->folder_names, rest, strcspn(rest, "/")) = known;
}

static void add_node(void *context, struct node *node)
{
    struct known_paths *known = context;
    if (node->kind == NODE_FOLDER) {
        *map_put(&known->folder_names, node->name, strlen(node->name)) = known;
        return;
    }
    char *path = node_path_string(node);
    if (!node_is_detached(node))
        add_path(known, node, span_of(path));
    free(path);
}

/* A list names a.csv, and the delivery has a.csv.gz or a.csv.gpg. */
static void add_unpacked_path(void *context, struct node *node)
{
    const struct claim *claim = node->claims;
    while (claim && !(claim->flags & CLAIM_UNPACKED))
        claim = claim->next;
    if (!claim || node_is_detached(node) || !strchr(node->name, '.'))
        return;
    char *path = node_path_string(node);
    add_path(context, node, span_to(span_of(path), span_last_index(span_of(path), '.')));
    free(path);
}

/* The whole, and the parts that are lost. Only the resend's names tell of those before the first and after
 * the last. */
static void add_split_file(struct known_paths *known, const struct split_file *split,
                           const struct map *resent_names)
{
    const struct series *series = &split->series;
    struct buffer path = { 0 };
    add_node(known, split->whole);
    add_unpacked_path(known, split->whole);
    for (int64_t index = 0;; index++) {
        buffer_cut(&path, 0);
        node_path_of_name(&path, split->whole->parent, "");
        size_t name_start = path.length;
        if (series_part_name(series, span_of(split->whole->name), index, &path) &&
            map_get(resent_names, path.data + name_start, path.length - name_start))
            add_path(known, split->whole, span_of(path.data));
        else if (index > series->last_index)
            break;
    }
    buffer_free(&path);
}

/* A folder that is absent would most likely have the files that its neighbour has. */
static void add_gap(struct known_paths *known, const struct gap *gap)
{
    const struct node *model = gap->neighbour && node_is_scanned(gap->neighbour) ? gap->neighbour : NULL;
    struct buffer path = { 0 };
    for (size_t i = 0; i < gap->count; i++) {
        buffer_cut(&path, 0);
        node_path_of_name(&path, gap->row->parent, gap->names[i]);
        size_t length = path.length;
        if (model)
            *map_put(&known->folder_names, path_base(path.data), strlen(path_base(path.data))) = known;
        else
            add_path(known, gap->row, span_of(path.data));
        for (size_t k = 0; model && k < MIN(model->extra->child_count, MODEL_FILE_LIMIT); k++) {
            const struct node *file = model->extra->children[k];
            buffer_cut(&path, length);
            buffer_format(&path, "/%s", file->name);
            if (file->kind == NODE_FILE && !file->role)
                add_path(known, gap->row, span_of(path.data));
        }
    }
    buffer_free(&path);
}

void known_paths_gather(struct known_paths *known, struct run *survey, const struct map *resent_names)
{
    *known = (struct known_paths){ 0 };
    run_lock(survey);
    run_visit(survey->tree->root, add_node, known);
    EACH (i, survey->left_out)
        add_node(known, survey->left_out.items[i]);
    run_visit(survey->tree->root, add_unpacked_path, known);
    EACH (i, survey->split_files)
        if (survey->split_files.items[i]->whole->claims)
            add_split_file(known, survey->split_files.items[i], resent_names);
    EACH (i, survey->gaps)
        add_gap(known, survey->gaps.items[i]);
    run_unlock(survey);
}

void known_paths_free(struct known_paths *known)
{
    map_free(&known->paths);
    map_free(&known->endings);
    map_free(&known->folded_endings);
    map_free(&known->folder_names);
}

const struct node *known_paths_node(const struct known_paths *known, const char *path)
{
    return map_get(&known->paths, path, strlen(path));
}

bool known_paths_has_folder_named(const struct known_paths *known, const char *name)
{
    return map_get(&known->folder_names, name, strlen(name));
}

static struct path_match find_ending(const struct map *endings, const char *path, const char *folder_name)
{
    const struct ending *ending = map_get(endings, path, strlen(path));
    if (!ending)
        return (struct path_match){ MATCH_NONE };
    if (ending->whole_count == 1)
        return (struct path_match){ MATCH_EXACT, ending->whole };
    if (ending->count > 1) {
        char *longer = xformat("%s/%s", folder_name, path);
        ending = map_get(endings, longer, strlen(longer));
        free(longer);
    }
    if (!ending || ending->count > 1)
        return (struct path_match){ MATCH_AMBIGUOUS };
    return (struct path_match){ MATCH_BY_ENDING, ending->path };
}

static bool ends_in_same_case(const char *path, const char *ending)
{
    char *first = normalised(path, false), *second = normalised(ending, false);
    size_t length = strlen(first), ending_length = strlen(second);
    bool is_same = length >= ending_length && !strcmp(first + length - ending_length, second);
    free(first);
    free(second);
    return is_same;
}

struct path_match known_paths_find(const struct known_paths *known, const char *path, const char *folder_name)
{
    struct path_match match = find_ending(&known->endings, path, folder_name);
    if (match.kind != MATCH_NONE)
        return match;
    char *folded_path = normalised(path, true), *folded_name = normalised(folder_name, true);
    match = find_ending(&known->folded_endings, folded_path, folded_name);
    match.kind = match.path ? MATCH_BY_ENDING : match.kind;
    match.in_other_case = match.path && !ends_in_same_case(match.path, path);
    free(folded_path);
    free(folded_name);
    return match;
}

bool node_may_be_list(const struct node *node)
{
    if (node->kind == NODE_ABSENT || node->kind == NODE_FOLDER)
        return false;
    if (node->role == ROLE_FAILED_LIST)
        return !claims_have_digest(node->claims) ||
               sidecar_name_of(node_in_store(node)->name).naming == NAMED_SIDECAR;
    if (node->role)
        return node->role != ROLE_SIGNATURE && node->role != ROLE_BAG_TAG && node->role != ROLE_OCFL_METADATA;
    bool was_read = node->kind == NODE_FILE && !(node->details && node->details->failure);
    return !was_read &&
           (sidecar_name_of(node_in_store(node)->name).naming || !claims_have_digest(node->claims));
}
