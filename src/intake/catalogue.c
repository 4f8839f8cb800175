/* Listing the whole source into a survey, and supplying it with the sidecars. */
#include "job.h"

#include <string.h>

/* A server that goes past these has a loop in it. */
#define PATH_LIMIT 3000
#define LINK_DEPTH_LIMIT 4

static struct node *node_for(struct job *job, struct node *folder, const struct remote_entry *entry)
{
    if (!*entry->name || strchr(entry->name, '/'))
        return survey_node(job->survey, folder, *entry->name ? entry->name : "/", NODE_FAULTY,
                           "the server gives a name that no file can have");
    struct node *node = survey_node(job->survey, folder, entry->name, entry->kind, entry->problem);
    if (entry->kind == NODE_FILE) {
        node->size = entry->size;
        node->stamp = (uint64_t)entry->time;
    } else {
        node->extra->linked = entry->linked;
    }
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

static bool list_folder(struct job *job, struct node *folder, struct error *err)
{
    struct remote_listing listing = { 0 };
    struct nodes children = { 0 };
    struct buffer path = { 0 };
    node_path(&path, folder, NULL);
    bool wanted = !folder->excluded && !span_starts(span_of(folder->name), OWN_PREFIX);
    bool listed = !wanted || (is_within_limits(folder, buffer_string(&path), err) &&
                              remote_list(&job->remote, path.data, &listing, err));
    EACH (i, listing.entries)
        if (!span_among(span_of(listing.entries.items[i].name), ". ..") || !*listing.entries.items[i].name)
            PUSH(children, node_for(job, folder, &listing.entries.items[i]));
    survey_set_children(job->survey, folder, &children, listed ? NULL : err->text);
    job->saw_everything &= listed;
    free(children.items);
    buffer_free(&path);
    remote_listing_free(&listing);
    return listed || (folder->parent && !job->remote.given_up);
}

static bool list_source(struct job *job, struct error *err)
{
    struct nodes folders = { 0 };
    bool sound = true;
    PUSH(folders, survey_root(job->survey));
    for (size_t f = 0; sound && f < folders.count; f++) {
        const struct node_extra *extra = folders.items[f]->extra;
        sound = list_folder(job, folders.items[f], err);
        for (size_t i = 0; i < extra->child_count; i++)
            if (extra->children[i]->kind == NODE_FOLDER)
                PUSH(folders, extra->children[i]);
    }
    free(folders.items);
    return sound;
}

struct supplied {
    struct download download;
    struct buffer path;
};

static struct remote_file file_of(const struct node *node, struct buffer *path)
{
    node_path(path, node, NULL);
    return (struct remote_file){ path->data, node->size, (int64_t)node->stamp };
}

static struct source *open_supplied(void *context, const struct node *node)
{
    struct job *job = context;
    struct supplied *supplied = xcalloc(1, sizeof *supplied);
    struct remote_file file = file_of(node, &supplied->path);
    supplied->download = download_of(&job->remote, &file, 0);
    return &supplied->download.source;
}

static void close_supplied(void *context, struct source *source)
{
    struct job *job = context;
    struct supplied *supplied = (struct supplied *)source;
    if (supplied->download.changed)
        SET_ADD(&job->changing, supplied->path.data);
    if (supplied->download.broken_off)
        SET_ADD(&job->broken_off, supplied->path.data);
    download_close(&supplied->download);
    buffer_free(&supplied->path);
    free(supplied);
}

static void announce_supplied(void *context, const struct node *node)
{
    struct buffer path = { 0 };
    struct remote_file file = file_of(node, &path);
    remote_announce(&((struct job *)context)->remote, &file);
    buffer_free(&path);
}

static bool is_data(void *context, const struct node *node)
{
    struct job *job = context;
    struct buffer path = { 0 };
    struct remote_file file = file_of(node, &path);
    struct sighting seen;
    ledger_get_sighting(job->ledger, job->feed.id, file.path, &seen, &job->batch_arena);
    bool taken = seen.file && seen.size == file.size && seen.file_time == file.time && file.time;
    arena_reset(&job->batch_arena);
    buffer_free(&path);
    return !file.size || (taken && !job->options->refetch) || span_starts(span_of(node->name), OWN_PREFIX);
}

const struct nodes *catalogue(struct job *job, struct error *err)
{
    const char *copies = job->options->dry_run ? "/" : job->to.staging_path;
    if (!(job->survey = survey_open(copies, &job->options->sidecars, err)))
        return NULL;
    struct error cause;
    job->saw_everything = true;
    if (!list_source(job, &cause)) {
        job->saw_everything = FAIL(err, 0, "cannot list %s: %s", job->options->source, cause.text);
        return NULL;
    }
    job->listed_at = clock_seconds();
    struct supplier supplier = { open_supplied, close_supplied, announce_supplied, is_data, job };
    const struct nodes *nodes = survey_read_sidecars(job->survey, &supplier);
    if (!job->remote.given_up)
        return nodes;
    job->saw_everything = FAIL(err, 0, "cannot read the checksum files of %s: %s", job->options->source,
                               job->remote.last_error.text);
    return NULL;
}
