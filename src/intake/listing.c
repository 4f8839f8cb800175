/* Listing the whole source, with an item for each file. */
#include "state.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* Farther than any two time zones are apart. */
#define WRONG_ZONE_SECONDS ((int64_t)26 * 3600)

struct item *item_at(const struct intake *intake, const char *path)
{
    uintptr_t number = (uintptr_t)map_get(&intake->item_indexes, path, strlen(path));
    return number ? &intake->items.items[number - 1] : NULL;
}

struct item *item_add(struct intake *intake, const char *path, struct node *node)
{
    PUSH(intake->items, (struct item){ .result = { arena_text(&intake->arena, path), OUTCOME_KNOWN, -1 },
                                       .node = node,
                                       .size = -1,
                                       .listed = "" });
    *map_put(&intake->item_indexes, path, strlen(path)) =
        (void *)(uintptr_t)intake->items.count; // NOLINT(performance-no-int-to-ptr)
    return &intake->items.items[intake->items.count - 1];
}

bool intake_includes(const struct intake *intake, const char *path)
{
    return !intake->options->includes.count || path_matches(&intake->options->includes, path);
}

/* The permissions that a file has, less those of the users whom a folder above it shuts out. */
static mode_t effective_mode(const struct node *file)
{
    mode_t mode = 0666 & ~file->extra->attributes.denied;
    for (const struct node *folder = file->parent; folder->parent; folder = folder->parent) {
        mode_t denied = folder->extra->attributes.denied;
        mode &= ~((denied & S_IXGRP ? S_IRWXG : 0) | (denied & S_IXOTH ? S_IRWXO : 0));
    }
    return mode;
}

struct item *item_add_file(struct intake *intake, const char *path, struct node *node)
{
    const struct node_extra *extra = node->extra;
    const struct node *target = extra->target ? tree_find_scanned(intake->source.tree, extra->target) : NULL;
    struct item *item = item_add(intake, path, node);
    item->size = item->result.size = node->size;
    item->time = times_of_file(intake, extra->attributes.time, node->stamp);
    item->precision = extra->attributes.precision;
    item->mode = effective_mode(node) & (target && target->extra ? effective_mode(target) : 0666);
    item->watched_since = clock_seconds();
    return item;
}

/* Raises *newest to the latest time, in seconds, that is not plainly in the future. */
static void add_items(struct intake *intake, const struct node *folder, struct buffer *path, int64_t *newest)
{
    int64_t latest = intake->listed_at + WRONG_ZONE_SECONDS;
    for (size_t i = 0; i < folder->extra->child_count; i++) {
        struct node *node = folder->extra->children[i];
        int64_t seconds = node->extra->attributes.time / intake->source.store->ticks_per_second;
        *newest = seconds < latest ? MAX(*newest, seconds) : *newest;
        buffer_cut(path, 0);
        node_path(path, node, NULL);
        bool is_unreadable_folder = node->kind == NODE_FOLDER && node_problem(node);
        intake->listed_every_folder &= !is_unreadable_folder;
        if (is_unreadable_folder || node->kind == NODE_FAULTY)
            SET_ADD(&intake->unreadable_folders, path->data);
        else if (node->kind == NODE_FILE && !node->excluded)
            item_add_file(intake, path->data, node);
        else if (node->kind == NODE_FOLDER)
            add_items(intake, node, path, newest);
    }
}

/* A server's clock may be behind ours, which would make an upload look old. So it is taken to be no further
 * than the newest time that it lists. A first run has no earlier listing to go by, and assumes that it is
 * right to a day. */
static int64_t source_clock(const struct intake *intake, int64_t newest)
{
    if (intake->source.store->storage != STORAGE_REMOTE)
        return intake->listed_at;
    int64_t reached = MIN(newest, intake->listed_at);
    return intake->feed.listed_at ? reached : MAX(reached, intake->listed_at - WRONG_ZONE_SECONDS);
}

static bool list_source(struct intake *intake, struct error *err)
{
    struct source *source = &intake->source;
    int64_t started_at = time(NULL), newest = 0;
    if (source_has_failed(source, err))
        return false;
    run_request(source->run, &(struct request){ .folder = "", .recursive = true, .scan_only = true });
    if (!source_wait(source, err))
        return false;
    if (node_problem(source->tree->root))
        return FAIL(err, 0, "%s", node_problem(source->tree->root));
    struct buffer path = { 0 };
    intake->listed_at = time(NULL);
    intake->listed_every_folder = true;
    add_items(intake, source->tree->root, &path, &newest);
    intake->source_now = MIN(source_clock(intake, newest), started_at);
    buffer_free(&path);
    return true;
}

bool items_load_last_seen(struct intake *intake, size_t first, struct error *err)
{
    for (size_t at = first; at < intake->items.count;) {
        ledger_begin(intake->ledger, false);
        for (size_t end = MIN(at + ITEMS_PER_TRANSACTION, intake->items.count); at < end; at++)
            ledger_get_last_seen(intake->ledger, intake->feed.id, intake->items.items[at].result.path,
                                 &intake->items.items[at].seen, &intake->arena);
        if (!ledger_commit(intake->ledger, err))
            return false;
    }
    return true;
}

bool listing_read_source(struct intake *intake, struct error *err)
{
    struct error cause;
    if (!list_source(intake, &cause))
        return FAIL(err, 0, "cannot list %s: %s", intake->options->source, cause.text);
    if (!items_load_last_seen(intake, 0, err))
        return false;
    times_reconcile(intake);
    gaps_recall_names(intake);
    bool searched = search_sidecars(intake, &cause);
    if (!kept_store(intake, err))
        return false;
    return searched ||
           FAIL(err, 0, "cannot read the checksum files of %s: %s", intake->options->source, cause.text);
}
