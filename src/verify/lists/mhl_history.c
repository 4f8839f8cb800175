#include "mhl_history.h"

#include "../walk.h"
#include "load.h"
#include "sumsight/overlay.h"

#include <string.h>

static bool is_history(const struct node *folder)
{
    return folder && folder->parent && !strcmp(folder->name, "ascmhl");
}

bool mhl_is_generation(const struct node *node)
{
    return is_history(node->parent) && span_ends_nocase(span_of(node_in_store(node)->name), ".mhl");
}

/* A collection holds flattened lists, and may be kept inside the folder that they describe. */
struct node *mhl_described_folder(const struct list_location *location, struct parsed *parsed)
{
    struct node *folder = location->folder;
    if (is_history(folder))
        return span_ends_nocase(span_of(location->name), ".mhl") ? folder->parent : folder;
    if (!folder->parent || !node_is_scanned(folder) || !node_child(folder, span_of("ascmhl_collection.xml")))
        return folder;
    struct list_location above = *location;
    above.folder = folder->parent;
    return sidecar_count_found(&above, parsed) > sidecar_count_found(location, parsed) ? above.folder
                                                                                       : folder;
}

/* A file's own rename wins, and then that of the innermost folder above it. */
static const char *renamed(const struct map *renames, const char *path, struct arena *arena)
{
    for (struct span old = span_of(path); old.length;) {
        const char *now = map_get(renames, old.at, old.length);
        if (now) {
            char *joined = xformat("%s%s", now, path + old.length);
            path = arena_text(arena, joined);
            free(joined);
            break;
        }
        size_t slash = span_last_index(old, '/');
        old = span_to(old, slash < old.length ? slash : 0);
    }
    return path;
}

void later_renames_apply(const struct later_renames *renames, struct parsed *parsed)
{
    for (size_t g = renames->generations.count; g-- > 0;)
        EACH (i, parsed->entries)
            parsed->entries.items[i].name =
                renamed(&renames->generations.items[g], parsed->entries.items[i].name, &parsed->names);
}

void later_renames_add(struct later_renames *renames, const struct parsed *parsed)
{
    struct map paths = { 0 };
    EACH (i, parsed->renames) {
        const struct rename *rename = &parsed->renames.items[i];
        char *now = arena_text(&paths.keys, rename->to);
        *map_put(&paths, rename->from, strlen(rename->from)) = now;
    }
    if (paths.count)
        PUSH(renames->generations, paths);
}

static void later_renames_clear(struct later_renames *renames)
{
    EACH (i, renames->generations)
        map_free(&renames->generations.items[i]);
    free(renames->generations.items);
    *renames = (struct later_renames){ 0 };
}

static void load_histories(void *context, void *item, size_t count)
{
    struct request_state *request = context;
    struct node **nodes = item;
    struct folder_cache cache = { 0 };
    struct later_renames renames = { 0 };
    for (size_t i = 0; i < count && !task_is_abandoned() && !request->run->throttle.cancelled; i++) {
        if (i && nodes[i]->parent != nodes[i - 1]->parent)
            later_renames_clear(&renames);
        tree_inspect(request->run->tree, &nodes[i], 1);
        if (!task_is_abandoned() && nodes[i]->kind == NODE_FILE && !nodes[i]->excluded)
            load_generation(request, &cache, nodes[i], &renames);
    }
    later_renames_clear(&renames);
    folder_cache_clear(&cache);
}

/* A generation's name starts with its number. */
static int by_history_and_latest_first(const void *first, const void *second)
{
    const struct node *a = *(struct node *const *)first, *b = *(struct node *const *)second;
    int order = ORDER((uintptr_t)a->parent, (uintptr_t)b->parent);
    return order ? order : text_natural_order(b->name, a->name);
}

void mhl_load_generations(struct request_state *request, struct nodes *generations)
{
    struct run *run = request->run;
    struct node **nodes = generations->items;
    bool one_by_one = run->options.hooks || run->tree->store->is_serial;
    SORT(*generations, by_history_and_latest_first);
    for (size_t start = 0, end = 0; start < generations->count; start = end) {
        while (end < generations->count && (one_by_one || nodes[end]->parent == nodes[start]->parent))
            end++;
        thread_pool_add(run->walkers, load_histories, request, nodes + start, end - start);
    }
    walk_wait(run);
}
