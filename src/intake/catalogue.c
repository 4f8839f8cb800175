/* Listing the whole source into a survey, with an item for each file. */
#include "job.h"

#include <string.h>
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
    struct job *job;
    VECTOR(struct pending_folder) folders;
    struct map targets; /* of the links that the source does not follow to their ends, by path */
    int64_t newest;     /* of the times that are not plainly in the future, in seconds */
};

struct item *item_at(const struct job *job, const char *path)
{
    uintptr_t place = (uintptr_t)map_get(&job->places, path, strlen(path));
    return place ? &job->items.items[place - 1] : NULL;
}

struct item *item_add(struct job *job, const char *path, struct node *node)
{
    PUSH(job->items, (struct item){ .result = { arena_text(&job->arena, path), OUTCOME_KNOWN, -1 },
                                    .node = node,
                                    .size = -1,
                                    .listed = "" });
    *map_put(&job->places, path, strlen(path)) =
        (void *)(uintptr_t)job->items.count; // NOLINT(performance-no-int-to-ptr)
    return &job->items.items[job->items.count - 1];
}

struct remote_file item_file(const struct item *item)
{
    return (struct remote_file){ item->result.path, item->size, item->time };
}

bool is_included(const struct job *job, const char *path)
{
    return !job->options->includes.count || path_matches(&job->options->includes, path);
}

static void add_file(struct listing_walk *walk, struct node *node, const char *path,
                     const struct remote_entry *entry, mode_t mode)
{
    struct job *job = walk->job;
    struct item *item = item_add(job, path, node);
    node->size = item->size = item->result.size = entry->size;
    item->time = entry->time;
    item->precision = entry->precision;
    item->mode = mode & ~entry->denied;
}

static struct node *add_entry(struct listing_walk *walk, struct pending_folder folder,
                              const char *folder_path, const struct remote_entry *entry)
{
    struct job *job = walk->job;
    if (!*entry->name || strchr(entry->name, '/'))
        return survey_node(job->survey, folder.node, *entry->name ? entry->name : "/", NODE_FAULTY,
                           "the server gives a name that no file can have");
    struct node *node = survey_node(job->survey, folder.node, entry->name, entry->kind, entry->problem);
    char *path = path_join(folder_path, entry->name);
    if (entry->kind != NODE_FILE)
        node->extra->linked = entry->linked;
    if (entry->kind == NODE_FILE && !node->excluded)
        add_file(walk, node, path, entry, folder.mode);
    if (entry->target)
        *map_put(&walk->targets, path, strlen(path)) = arena_text(&job->arena, entry->target);
    if (entry->kind == NODE_FAULTY)
        SET_ADD(&job->unlisted_folders, path);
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
        int64_t seconds = entry->time / walk->job->remote.transport->ticks_per_second;
        if (seconds < latest)
            walk->newest = MAX(walk->newest, seconds);
        if (SET_HAS(&names, entry->name) || (*entry->name && span_among(span_of(entry->name), ". ..")))
            continue;
        SET_ADD(&names, entry->name);
        PUSH(*children, add_entry(walk, folder, path, entry));
    }
    map_free(&names);
}

static bool list_folder(struct listing_walk *walk, struct pending_folder folder, struct error *err)
{
    struct job *job = walk->job;
    struct node *node = folder.node;
    struct remote_listing listing = { 0 };
    struct nodes children = { 0 };
    struct buffer path = { 0 };
    node_path(&path, node, NULL);
    buffer_string(&path);
    bool wanted = !node->excluded && !span_starts(span_of(node->name), OWN_PREFIX);
    bool listed = !wanted || (is_within_limits(node, path.data, err) &&
                              remote_list(&job->remote, path.data, &listing, err));
    add_entries(walk, folder, path.data, &listing, &children);
    survey_set_children(job->survey, node, &children, listed ? NULL : err->text);
    if (!listed)
        SET_ADD(&job->unlisted_folders, path.data);
    job->saw_everything &= listed;
    free(children.items);
    buffer_free(&path);
    remote_listing_free(&listing);
    return listed || (node->parent && !job->remote.given_up);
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
    struct job *job = walk->job;
    char *path = xstrdup(item->result.path);
    for (int steps = 0; steps < LINK_CHAIN_LIMIT && follow_first_link(walk, &path);)
        steps++;
    const struct item *target = item_at(job, path);
    if (target)
        item->mode &= target->mode;
    else if (path_set_covers(&job->unlisted_folders, path) && !job->options->access.follow_links)
        survey_refuse(job->survey, item->node, LINK_LEAVES);
    free(path);
}

/* A server's clock may be behind ours, which would make an upload look old. So it is taken to be no further
 * than the newest time that it lists. A first run has no earlier listing to go by, and assumes that it is
 * right to a day. */
static int64_t source_clock(const struct job *job, int64_t newest)
{
    if (job->remote.has_our_clock)
        return job->listed_at;
    int64_t reached = MIN(newest, job->listed_at);
    return job->feed.listed_at ? reached : MAX(reached, job->listed_at - WRONG_ZONE_SECONDS);
}

static bool list_source(struct job *job, struct error *err)
{
    struct listing_walk walk = { .job = job };
    int64_t started_at = time(NULL);
    bool sound = true;
    PUSH(walk.folders, (struct pending_folder){ survey_root(job->survey), 0666 });
    for (size_t f = 0; sound && f < walk.folders.count; f++)
        sound = list_folder(&walk, walk.folders.items[f], err);
    double now = clock_seconds();
    EACH (i, job->items) {
        struct item *item = &job->items.items[i];
        item->watched_since = now;
        if (SET_HAS(&walk.targets, item->result.path))
            follow_links(&walk, item);
    }
    job->listed_at = sound ? time(NULL) : 0;
    job->source_now = MIN(source_clock(job, walk.newest), started_at);
    free(walk.folders.items);
    map_free(&walk.targets);
    return sound;
}

bool load_sightings(struct job *job, size_t first, struct error *err)
{
    for (size_t at = first; at < job->items.count;) {
        ledger_begin(job->ledger, false);
        for (size_t end = MIN(at + ITEMS_A_TRANSACTION, job->items.count); at < end; at++)
            ledger_get_sighting(job->ledger, job->feed.id, job->items.items[at].result.path,
                                &job->items.items[at].seen, &job->arena);
        if (!ledger_commit(job->ledger, err))
            return false;
    }
    return true;
}

const struct nodes *catalogue(struct job *job, struct error *err)
{
    const char *copies = job->options->dry_run ? "/" : job->to.staging_path;
    if (!(job->survey = survey_open(copies, &job->options->sidecars, err)))
        return NULL;
    struct error cause;
    job->saw_everything = true;
    if (!list_source(job, &cause)) {
        error_set(err, 0, "cannot list %s: %s", job->options->source, cause.text);
        return NULL;
    }
    if (!load_sightings(job, 0, err))
        return NULL;
    reconcile_times(job);
    const struct nodes *nodes = read_sidecars(job);
    if (!store_kept_copies(job, err))
        return NULL;
    if (!job->remote.given_up)
        return nodes;
    error_set(err, 0, "cannot read the checksum files of %s: %s", job->options->source,
              job->remote.last_error.text);
    return NULL;
}
