/* The names of the source that are to be copied, and where its links lead. */
#include "state.h"

#include <string.h>
#include <unistd.h>

static bool find_chosen(struct copier *copier, const char *folder, struct error *err)
{
    const struct strings *paths = &copier->options.paths;
    EACH (i, *paths) {
        char *path = path_join(folder, paths->items[i]);
        *map_put(&copier->only, path, strlen(path)) = copier;
        free(path);
    }
    if (!paths->count && *folder) {
        *map_put(&copier->only, folder, strlen(folder)) = copier;
        PUSH(copier->chosen, copier->top);
    }
    EACH (i, *paths) {
        char *path = path_join(folder, paths->items[i]), *above = path_folder(path);
        struct node *node = tree_find(copier->tree, path);
        bool is_found = node || FAIL(err, 0, "%s is not in %s", path, copier->options.source);
        if (node && (!strcmp(above, ".") || !path_set_covers(&copier->only, above)))
            PUSH(copier->chosen, node);
        free(above);
        free(path);
        if (!is_found)
            return false;
    }
    tree_inspect(copier->tree, copier->chosen.items, copier->chosen.count);
    return true;
}

static void request_folder(struct copier *copier, const struct node *folder, bool recursive)
{
    char *path = node_path_string(folder);
    run_request(copier->run,
                &(struct request){ .folder = path, .recursive = recursive, .lists = copier->options.lists });
    free(path);
}

bool items_request(struct copier *copier, struct error *err)
{
    const char *folder = copier->options.folder ? copier->options.folder : "";
    struct node *top = copier->top = tree_find(copier->tree, folder);
    if (top && !tree_scan(copier->tree, top) && node_problem(top))
        return FAIL(err, 0, "%s: %s", copier->options.source, node_problem(top));
    if (!top || !node_is_scanned(top))
        return FAIL(err, 0, "%s is not a folder in %s", folder, copier->options.source);
    if (!find_chosen(copier, folder, err))
        return false;
    if (!copier->chosen.count) {
        *map_put(&copier->only, "", 0) = copier;
        request_folder(copier, top, true);
    }
    struct map parents = { 0 };
    EACH (i, copier->chosen) {
        const struct node *node = copier->chosen.items[i];
        void **is_requested = map_put(&parents, &node->parent, sizeof(struct node *));
        if (node->kind == NODE_FOLDER && (node == top || !node->extra->repeated)) {
            request_folder(copier, node, true);
        } else if (!*is_requested) {
            *is_requested = copier;
            request_folder(copier, node->parent, false);
        }
    }
    map_free(&parents);
    return true;
}

struct listing {
    struct copier *copier;
    struct map wanted;  /* a chosen node, or a folder above one -> that chosen node */
    struct map indexes; /* node -> its item, only if there are links */
    bool has_links;
};

static size_t add_item(struct copier *copier, struct node *node, size_t parent, enum item_kind kind)
{
    PUSH(copier->items, (struct item){ .node = node,
                                       .parent = parent,
                                       .real = NO_ITEM,
                                       .time = node->extra->attributes.time,
                                       .kind = (uint8_t)kind });
    return copier->items.count - 1;
}

static void add_behind_link(struct copier *copier, const struct node *folder, size_t link)
{
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        struct node *child = folder->extra->children[i];
        if (child->kind == NODE_FOLDER)
            add_behind_link(copier, child, link);
        else if (child->kind == NODE_FILE && child->inspected && results_state(copier->run, child).status)
            add_item(copier, child, link, ITEM_BEHIND_LINK);
    }
}

/* What is left out here is excluded, or has an error for a verdict. */
static void add_children(struct listing *listing, const struct node *folder, size_t parent, bool takes_all)
{
    struct copier *copier = listing->copier;
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        struct node *child = folder->extra->children[i];
        const struct node *chosen =
            takes_all ? child : map_get(&listing->wanted, &child, sizeof(struct node *));
        if (!chosen || child->excluded || !child->inspected || child->kind > NODE_SPECIAL)
            continue;
        bool is_entered = child->kind == NODE_FOLDER &&
                          (chosen != child || !(child->extra->repeated || child->extra->target));
        enum item_kind kind = is_entered                    ? ITEM_FOLDER
                              : child->kind == NODE_SPECIAL ? ITEM_LEFT_OUT
                              : child->extra->target        ? ITEM_LINK
                              : child->kind == NODE_FILE    ? ITEM_FILE
                                                            : ITEM_LEFT_OUT;
        size_t index = add_item(copier, child, parent, kind);
        listing->has_links |= child->extra->target != NULL;
        if (is_entered)
            add_children(listing, child, index, chosen == child);
        else
            add_behind_link(copier, child, index);
    }
}

/* The path that has the content, with no link in it that stays inside. The caller frees it. */
static char *real_path(const struct node *node)
{
    const struct node *link = node;
    while (link->parent && !link->extra->target)
        link = link->parent;
    struct buffer rest = { 0 };
    node_path(&rest, node, link);
    char *path = path_join(link->parent ? link->extra->target : "", buffer_string(&rest));
    buffer_free(&rest);
    return path;
}

/* A link to what the user has left out would dangle, so the copy gets a file's content instead. */
static void follow_link(struct listing *listing, struct item *item)
{
    struct copier *copier = listing->copier;
    char *path = real_path(item->node);
    const struct node *real = tree_find_scanned(copier->tree, path);
    const struct item *found = map_get(&listing->indexes, &real, sizeof(struct node *));
    bool is_wanted =
        path_set_covers(&copier->only, path) && !path_matches(&copier->options.run.tree.excludes, path);
    free(path);
    if (found)
        item->real = (size_t)(found - copier->items.items);
    if (found || item->kind != ITEM_LINK || (is_wanted && real == copier->top))
        return;
    item->failure = is_wanted ? "it is a link to something that could not be copied" : NULL;
    item->kind = !is_wanted && item->node->kind == NODE_FILE ? ITEM_FILE : ITEM_LEFT_OUT;
}

static void follow_links(struct listing *listing)
{
    struct copier *copier = listing->copier;
    EACH (i, copier->items) {
        struct item *item = &copier->items.items[i];
        if (item->kind <= ITEM_FILE)
            *map_put(&listing->indexes, &item->node, sizeof(struct node *)) = item;
    }
    EACH (i, copier->items)
        if (copier->items.items[i].kind == ITEM_LINK || copier->items.items[i].kind == ITEM_BEHIND_LINK)
            follow_link(listing, &copier->items.items[i]);
}

void items_list(struct copier *copier)
{
    struct listing listing = { copier };
    EACH (i, copier->chosen) {
        struct node *node = copier->chosen.items[i];
        for (const struct node *above = node; above; above = above->parent)
            *map_put(&listing.wanted, &above, sizeof(struct node *)) = node;
    }
    add_children(&listing, copier->top, NO_ITEM, !copier->options.paths.count);
    if (listing.has_links)
        follow_links(&listing);
    map_free(&listing.wanted);
    map_free(&listing.indexes);
}

char *item_path(const struct copier *copier, size_t index)
{
    struct buffer path = { 0 };
    if (index != NO_ITEM)
        node_path(&path, copier->items.items[index].node, copier->top);
    return buffer_string(&path);
}

char *item_local_path(const struct copier *copier, const struct node *node)
{
    if (copier->tree->store->lists_facts)
        return NULL;
    char *below = node_path_string(node), *path = path_join(copier->tree->store->location, below);
    free(below);
    return path;
}

/* Whether the text leads from the link's folder through names that are all copied, to a name that is. */
static bool holds_in_the_copy(const struct copier *copier, const struct node *link, struct span text)
{
    const struct node *at = link->parent;
    bool has_gone_down = false;
    if (copier->options.paths.count || at->extra->linked || span_starts_nocase(text, "/"))
        return false;
    while (at && text.length) {
        struct span name = span_split(&text, '/');
        if (span_equal(name, span_of("..")))
            at = has_gone_down || at == copier->top ? NULL : at->parent;
        else if (name.length && !span_equal(name, span_of("."))) {
            has_gone_down = true;
            at = node_is_scanned(at) ? node_child(at, name) : NULL;
            at = at && at->inspected && !at->excluded && !at->extra->follow && at->kind <= NODE_FOLDER ? at
                                                                                                       : NULL;
        }
    }
    return at;
}

/* The text that the link has, if the source is a local folder and that text will do. */
static char *own_link_text(const struct copier *copier, const struct node *link)
{
    char text[4 * KIB], *path = item_local_path(copier, link);
    ssize_t length = path ? readlink(path, text, sizeof text) : 0;
    free(path);
    bool will_do = length > 0 && length < (ssize_t)sizeof text &&
                   holds_in_the_copy(copier, link, (struct span){ text, (size_t)length });
    return will_do ? xformat("%.*s", (int)length, text) : NULL;
}

char *item_link_text(const struct copier *copier, size_t index)
{
    const struct item *item = &copier->items.items[index];
    char *own = own_link_text(copier, item->node);
    if (own)
        return own;
    const struct node *real = item->real == NO_ITEM ? copier->top : copier->items.items[item->real].node;
    const struct node *common = item->node->parent;
    struct buffer text = { 0 };
    for (; common != real && !node_is_within(real, common); common = common->parent)
        buffer_text(&text, "../");
    node_path(&text, real, common);
    if (common == real && text.length)
        buffer_cut(&text, text.length - 1);
    buffer_text(&text, text.length ? "" : ".");
    return text.data;
}

struct digest proof_as_digest(const uint8_t *proof)
{
    struct digest digest = { method_of(PROOF_ALGORITHM) };
    memcpy(digest.bytes, proof, PROOF_BYTES);
    return digest;
}

void item_add_notice(struct copier *copier, size_t index, const struct notice_topic *topic)
{
    char *path = node_path_string(copier->items.items[index].node);
    path_tally_add(notices_tally(&copier->notices, topic), path);
    free(path);
}
