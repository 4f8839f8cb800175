#include "sumsight/overlay.h"

#include "sumsight/place.h"

#include <stdlib.h>
#include <string.h>

/* A name that is new is a folder. */
static struct overlay_name *make_name(struct overlay *overlay, struct span path)
{
    struct overlay_name *name = map_get(&overlay->names, path.at, path.length);
    if (name)
        return name;
    size_t slash = span_last_index(path, '/');
    bool is_at_top = slash == path.length;
    struct span text = span_from(path, is_at_top ? 0 : slash + 1);
    struct overlay_name **first =
        (struct overlay_name **)map_put(&overlay->folders, path.at, is_at_top ? 0 : slash);
    name = arena_alloc(&overlay->arena, sizeof *name);
    *name = (struct overlay_name){ .kind = OVERLAY_FOLDER,
                                   .text = arena_copy(&overlay->arena, text.at, text.length),
                                   .next = *first };
    *first = name;
    *map_put(&overlay->names, path.at, path.length) = name;
    return name;
}

static const char *keep_joined(struct overlay *overlay, const char *place, const char *path)
{
    char *joined = place_join(place, path);
    const char *kept = arena_text(&overlay->arena, joined);
    free(joined);
    return kept;
}

struct resent_file *overlay_add(struct overlay *overlay, struct resend *resend, const struct node *node,
                                const char *path)
{
    char *own_path = node_path_string(node);
    struct resent_file *file = arena_alloc(&overlay->arena, sizeof *file);
    *file = (struct resent_file){ .resend = resend,
                                  .node = node,
                                  .path = arena_text(&overlay->arena, path),
                                  .from = keep_joined(overlay, resend->place, own_path),
                                  .location = keep_joined(overlay, resend->tree->store->location, own_path) };
    free(own_path);
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        make_name(overlay, (struct span){ path, (size_t)(slash - path) });
    struct overlay_name *name = make_name(overlay, span_of(path));
    name->kind = OVERLAY_FILE;
    name->file = file;
    PUSH(overlay->files, file);
    *map_put(&resend->files, &node, sizeof(struct node *)) = file;
    return file;
}

void overlay_hide(struct overlay *overlay, const char *path)
{
    make_name(overlay, span_of(path))->kind = OVERLAY_HIDDEN;
}

const struct overlay_name *overlay_name_at(const struct overlay *overlay, const char *path)
{
    return map_get(&overlay->names, path, strlen(path));
}

const struct overlay_name *overlay_first_name_in(const struct overlay *overlay, const struct node *folder)
{
    char *path = node_path_string(folder);
    const struct overlay_name *first = map_get(&overlay->folders, path, strlen(path));
    free(path);
    return first;
}

const struct resent_file *resend_file_of(const struct resend *resend, const struct node *node)
{
    return map_get(&resend->files, &node, sizeof(struct node *));
}

void overlay_free(struct overlay *overlay)
{
    EACH (i, overlay->resends)
        map_free(&overlay->resends.items[i]->files);
    free(overlay->resends.items);
    free(overlay->files.items);
    map_free(&overlay->names);
    map_free(&overlay->folders);
    arena_free(&overlay->arena);
}

const struct resent_file *node_resent_file(const struct node *node)
{
    return node->extra ? node->extra->resent : NULL;
}

const struct node *node_in_store(const struct node *node)
{
    return node_resent_file(node) ? node_resent_file(node)->node : node;
}
