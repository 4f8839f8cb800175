#include "known_paths.h"

#include "sumsight/overlay.h"

#include <string.h>

struct ending {
    const char *whole; /* the path that is nothing but this ending; or NULL */
    const char *path;  /* one of those that end so */
    size_t count;
};

static void add_ending(struct known_paths *known, const char *path, const char *text)
{
    struct ending **ending = (struct ending **)map_put(&known->endings, text, strlen(text));
    if (!*ending)
        *ending = arena_alloc(&known->endings.keys, sizeof **ending);
    if (text == path)
        (*ending)->whole = path;
    (*ending)->path = path;
    (*ending)->count++;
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

static void add_path(struct known_paths *known, struct node *node, const char *path)
{
    *map_put(&known->paths, path, strlen(path)) = node;
    for (const char *rest = path;; rest = strchr(rest, '/') + 1) {
        add_ending(known, path, rest);
        if (!strchr(rest, '/'))
            return;
        *map_put(&known->folder_names, rest, strcspn(rest, "/")) = known;
    }
}

static void add_node(void *context, struct node *node)
{
    struct known_paths *known = context;
    if (node->kind == NODE_FOLDER) {
        *map_put(&known->folder_names, node->name, strlen(node->name)) = known;
        return;
    }
    char *path = node_path_string(node);
    if (!node_is_detached(node) && is_plain_path(span_of(path)) && !known_paths_node(known, path))
        add_path(known, node, arena_text(&known->paths.keys, path));
    free(path);
}

void known_paths_gather(struct known_paths *known, struct run *survey)
{
    *known = (struct known_paths){ 0 };
    run_lock(survey);
    run_visit(survey->tree->root, add_node, known);
    EACH (i, survey->left_out)
        add_node(known, survey->left_out.items[i]);
    run_unlock(survey);
}

void known_paths_free(struct known_paths *known)
{
    map_free(&known->paths);
    map_free(&known->endings);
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

struct path_match known_paths_find(const struct known_paths *known, const char *path, const char *folder_name)
{
    const struct ending *ending = map_get(&known->endings, path, strlen(path));
    if (!ending)
        return (struct path_match){ MATCH_NONE };
    if (ending->whole)
        return (struct path_match){ MATCH_EXACT, ending->whole };
    if (ending->count > 1) {
        char *longer = xformat("%s/%s", folder_name, path);
        ending = map_get(&known->endings, longer, strlen(longer));
        free(longer);
    }
    if (!ending || ending->count > 1)
        return (struct path_match){ MATCH_AMBIGUOUS };
    return (struct path_match){ MATCH_BY_ENDING, ending->path };
}

bool node_may_be_list(const struct node *node)
{
    if (node->kind == NODE_ABSENT || node->kind == NODE_FOLDER)
        return false;
    if (node->role == ROLE_FAILED_LIST)
        return !claims_have_digest(node->claims) ||
               sidecar_name_of(node_in_store(node)->name).naming == NAMED_SIDECAR;
    if (node->role)
        return node->role != ROLE_SIGNATURE && node->role != ROLE_BAG_TAG;
    bool was_read = node->kind == NODE_FILE && !(node->details && node->details->failure);
    return !was_read &&
           (sidecar_name_of(node_in_store(node)->name).naming || !claims_have_digest(node->claims));
}
