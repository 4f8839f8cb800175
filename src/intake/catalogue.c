/* Listing the whole source into a survey, with an item for each file. */
#include "state.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* A server that goes past these has a loop in it. */
#define PATH_LIMIT 3000
#define LINK_DEPTH_LIMIT 4
#define LINK_CHAIN_LIMIT 40
/* Farther than any two time zones are apart. */
#define WRONG_ZONE_SECONDS (26 * 3600)

struct pending_folder {
    struct node *node;
    mode_t mode; /* what it and the folders above it leave of a file's permissions */
};

struct listing_walk {
    struct intake *intake;
    VECTOR(struct pending_folder) folders;
    struct map targets; /* of the links that the source does not follow to their ends, by path */
    int64_t newest;     /* of the times that are not plainly in the future, in seconds */
};

struct item *item_at(const struct intake *intake, const char *path)
{
    uintptr_t place = (uintptr_t)map_get(&intake->places, path, strlen(path));
    return place ? &intake->items.items[place - 1] : NULL;
}

struct item *item_add(struct intake *intake, const char *path, struct node *node)
{
    PUSH(intake->items, (struct item){ .result = { arena_text(&intake->arena, path), OUTCOME_KNOWN, -1 },
                                       .node = node,
                                       .size = -1,
                                       .listed = "" });
    *map_put(&intake->places, path, strlen(path)) =
        (void *)(uintptr_t)intake->items.count; // NOLINT(performance-no-int-to-ptr)
    return &intake->items.items[intake->items.count - 1];
}

struct remote_file item_file(const struct item *item)
{
    return (struct remote_file){ item->result.path, item->size, item->time };
}

bool intake_includes(const struct intake *intake, const char *path)
{
    return !intake->options->includes.count || path_matches(&intake->options->includes, path);
}

static void add_file(struct listing_walk *walk, struct node *node, const char *path,
                     const struct remote_entry *entry, mode_t mode)
{
    struct intake *intake = walk->intake;
    struct item *item = item_add(intake, path, node);
    node->size = item->size = item->result.size = entry->size;
    item->time = entry->time;
    item->precision = entry->precision;
    item->mode = mode & ~entry->denied;
}

static struct node *add_entry(struct listing_walk *walk, struct pending_folder folder,
                              const char *folder_path, const struct remote_entry *entry)
{
    struct intake *intake = walk->intake;
    if (!*entry->name || strchr(entry->name, '/'))
        return survey_node(intake->survey, folder.node, *entry->name ? entry->name : "/", NODE_FAULTY,
                           "the server gives a name that no file can have");
    struct node *node = survey_node(intake->survey, folder.node, entry->name, entry->kind, entry->problem);
    char *path = path_join(folder_path, entry->name);
    if (entry->kind != NODE_FILE)
        node->extra->linked = entry->linked;
    if (entry->kind == NODE_FILE && !node->excluded)
        add_file(walk, node, path, entry, folder.mode);
    if (entry->target)
        *map_put(&walk->targets, path, strlen(path)) = arena_text(&intake->arena, entry->target);
    if (entry->kind == NODE_FAULTY)
        SET_ADD(&intake->unlisted_folders, path);
    if (entry->kind == NODE_FOLDER) {
        mode_t shut_out = (entry->denied & S_IXGRP ? S_IRWXG : 0) | (entry->denied & S_IXOTH ? S_IRWXO : 0);
        PUSH(walk->folders, (struct pending_folder){ node, folder.mode & ~shut_out });
    }
    free(path);
    return node;
}

static bool is_within_limits(const struct node *folder, const char *path, struct error *err)
{
    int links = 0;
    for (; folder->parent; folder = folder->parent)
        links += folder->extra->linked;
    if (links > LINK_DEPTH_LIMIT)
        return FAIL(err, 0, "it is behind more than %d symbolic links to folders", LINK_DEPTH_LIMIT);
    return strlen(path) <= PATH_LIMIT || FAIL(err, 0, "its path is longer than %d bytes", PATH_LIMIT);
}

/* Of equal names, the first counts. */
static void add_entries(struct listing_walk *walk, struct pending_folder folder, const char *path,
                        const struct remote_listing *listing, struct nodes *children)
{
    struct map names = { 0 };
    int64_t latest = time(NULL) + WRONG_ZONE_SECONDS;
    EACH (i, listing->entries) {
        const struct remote_entry *entry = &listing->entries.items[i];
        int64_t seconds = entry->time / walk->intake->remote.transport->ticks_per_second;
        if (seconds < latest)
            walk->newest = MAX(walk->newest, seconds);
        if (SET_HAS(&names, entry->name) || (*entry->name && span_among_nocase(span_of(entry->name), ". ..")))
            continue;
        SET_ADD(&names, entry->name);
        PUSH(*children, add_entry(walk, folder, path, entry));
    }
    map_free(&names);
}

static bool list_folder(struct listing_walk *walk, struct pending_folder folder, struct error *err)
{
    struct intake *intake = walk->intake;
    struct node *node = folder.node;
    struct remote_listing listing = { 0 };
    struct nodes children = { 0 };
    struct buffer path = { 0 };
    node_path(&path, node, NULL);
    buffer_string(&path);
    bool wanted = !node->excluded && !span_starts_nocase(span_of(node->name), OWN_PREFIX);
    bool listed = !wanted || (is_within_limits(node, path.data, err) &&
                              remote_list(&intake->remote, path.data, &listing, err));
    add_entries(walk, folder, path.data, &listing, &children);
    survey_set_children(intake->survey, node, &children, listed ? NULL : err->text);
    if (!listed)
        SET_ADD(&intake->unlisted_folders, path.data);
    intake->saw_everything &= listed;
    free(children.items);
    buffer_free(&path);
    remote_listing_free(&listing);
    return listed || (node->parent && !intake->remote.given_up);
}

/* Replaces the first link on the path by its target. False if there is none. */
static bool follow_first_link(const struct listing_walk *walk, char **path)
{
    for (size_t end = 1, length = strlen(*path); end <= length; end++) {
        const char *target =
            end == length || (*path)[end] == '/' ? map_get(&walk->targets, *path, end) : NULL;
        if (target) {
            char *next = path_join(target, *path + end + (end < length));
            free(*path);
            *path = next;
            return true;
        }
    }
    return false;
}

/* A link that stays inside may lead to one that does not. */
static void follow_links(const struct listing_walk *walk, struct item *item)
{
    struct intake *intake = walk->intake;
    char *path = xstrdup(item->result.path);
    for (int steps = 0; steps < LINK_CHAIN_LIMIT && follow_first_link(walk, &path);)
        steps++;
    const struct item *target = item_at(intake, path);
    if (target)
        item->mode &= target->mode;
    else if (path_set_covers(&intake->unlisted_folders, path) && !intake->options->access.follow_links)
        survey_refuse(intake->survey, item->node, LINK_LEAVES);
    free(path);
}

/* A server's clock may be behind ours, which would make an upload look old. So it is taken to be no further
 * than the newest time that it lists. A first run has no earlier listing to go by, and assumes that it is
 * right to a day. */
static int64_t source_clock(const struct intake *intake, int64_t newest)
{
    if (intake->remote.has_our_clock)
        return intake->listed_at;
    int64_t reached = MIN(newest, intake->listed_at);
    return intake->feed.listed_at ? reached : MAX(reached, intake->listed_at - WRONG_ZONE_SECONDS);
}

static bool list_source(struct intake *intake, struct error *err)
{
    struct listing_walk walk = { .intake = intake };
    int64_t started_at = time(NULL);
    bool ok = true;
    PUSH(walk.folders, (struct pending_folder){ survey_root(intake->survey), 0666 });
    for (size_t f = 0; ok && f < walk.folders.count; f++)
        ok = list_folder(&walk, walk.folders.items[f], err);
    double now = clock_seconds();
    EACH (i, intake->items) {
        struct item *item = &intake->items.items[i];
        item->watched_since = now;
        if (SET_HAS(&walk.targets, item->result.path))
            follow_links(&walk, item);
    }
    intake->listed_at = ok ? time(NULL) : 0;
    intake->source_now = MIN(source_clock(intake, walk.newest), started_at);
    free(walk.folders.items);
    map_free(&walk.targets);
    return ok;
}

bool items_load_last_seen(struct intake *intake, size_t first, struct error *err)
{
    for (size_t at = first; at < intake->items.count;) {
        ledger_begin(intake->ledger, false);
        for (size_t end = MIN(at + ITEMS_A_TRANSACTION, intake->items.count); at < end; at++)
            ledger_get_last_seen(intake->ledger, intake->feed.id, intake->items.items[at].result.path,
                                 &intake->items.items[at].seen, &intake->arena);
        if (!ledger_commit(intake->ledger, err))
            return false;
    }
    return true;
}

const struct nodes *catalogue(struct intake *intake, struct error *err)
{
    const char *copies = intake->options->dry_run ? "/" : intake->to.staging_path;
    if (!(intake->survey = survey_open(copies, &intake->options->sidecars, err)))
        return NULL;
    struct error cause;
    intake->saw_everything = true;
    if (!list_source(intake, &cause)) {
        error_set(err, 0, "cannot list %s: %s", intake->options->source, cause.text);
        return NULL;
    }
    if (!items_load_last_seen(intake, 0, err))
        return NULL;
    times_reconcile(intake);
    const struct nodes *nodes = read_sidecars(intake);
    if (!kept_store(intake, err))
        return NULL;
    if (!intake->remote.given_up)
        return nodes;
    error_set(err, 0, "cannot read the checksum files of %s: %s", intake->options->source,
              intake->remote.last_error.text);
    return NULL;
}
