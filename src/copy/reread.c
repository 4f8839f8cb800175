/* Hashing files in a destination, in a reader pool of its own, from a store that drops each file from the
 * cache first. The folders there are never listed: the nodes are made here, for the names that are to be
 * read. */
#include "state.h"

#include <string.h>

#define FILES_BETWEEN_SUBMISSIONS 64

struct rereader {
    struct replica *replica;
    struct tree *tree;
    struct budget budget;
    struct read_pool *pool;
    struct node *staging; /* NULL in a dry run */
    struct map folders;   /* item -> node */
    struct arena arena;   /* has those nodes */

    pthread_mutex_t lock;
    pthread_cond_t has_results;
    struct reread *files; /* by the store_order of a job's node */
    size_t small_jobs, large_jobs;
};

static struct node *new_folder(struct rereader *rereader, struct node *parent, struct span name)
{
    struct node *folder = node_new(&rereader->arena, parent, name, NODE_FOLDER);
    folder->extra = arena_alloc(&rereader->arena, sizeof *folder->extra);
    folder->extra->depth = parent->extra->depth + 1;
    return folder;
}

static struct node *folder_of_item(struct rereader *rereader, size_t index)
{
    if (index == NO_ITEM)
        return rereader->tree->root;
    struct node *folder = map_get(&rereader->folders, &index, sizeof index);
    if (!folder) {
        const struct item *item = &rereader->replica->copier->items.items[index];
        folder = new_folder(rereader, folder_of_item(rereader, item->parent), span_of(item->node->name));
        *map_put(&rereader->folders, &index, sizeof index) = folder;
    }
    return folder;
}

static void take_results(void *context, struct read_job *const *jobs, size_t count)
{
    struct rereader *rereader = context;
    pthread_mutex_lock(&rereader->lock);
    for (size_t i = 0; i < count; i++) {
        struct reread *file = &rereader->files[jobs[i]->node->store_order];
        size_t digest_count = jobs[i]->digest_count, bytes = digest_count * sizeof(struct digest);
        if (jobs[i]->failure)
            file->failure = xstrdup(jobs[i]->failure->text);
        else
            file->digests = (struct digests){ memcpy(xmalloc(bytes), jobs[i]->digests, bytes), digest_count,
                                              digest_count };
        file->is_done = true;
        --*(jobs[i]->large ? &rereader->large_jobs : &rereader->small_jobs);
    }
    pthread_cond_signal(&rereader->has_results);
    pthread_mutex_unlock(&rereader->lock);
}

struct rereader *rereader_open(struct replica *replica, struct error *err)
{
    struct copier *copier = replica->copier;
    struct tree *tree = tree_open(replica->path, &(struct tree_options){ .store.bypass_cache = true }, err);
    if (!tree)
        return NULL;
    struct rereader *rereader = xmalloc(sizeof *rereader);
    *rereader =
        (struct rereader){ replica, tree,
                           budget_for(tree->store, copier->options.run.jobs, 2 * copier->replica_count) };
    rereader->pool = read_pool_open(tree, &rereader->budget, &copier->rereading, take_results, rereader);
    pthread_mutex_init(&rereader->lock, NULL);
    pthread_cond_init(&rereader->has_results, NULL);
    if (!replica->to.staging_path)
        return rereader;
    rereader->staging = new_folder(rereader, new_folder(rereader, tree->root, span_of(STAGING_FOLDER)),
                                   span_of(path_base(replica->to.staging_path)));
    rereader->staging->extra->has_synced_files = true;
    return rereader;
}

static struct read_job *new_job(struct rereader *rereader, size_t number, const struct methods *methods,
                                struct arena *arena)
{
    const struct reread *file = &rereader->files[number];
    const struct item *item = &rereader->replica->copier->items.items[file->index];
    struct staged_name name = slot_staged_name(file->index);
    struct node *node = file->is_staged ? node_new(arena, rereader->staging, span_of(name.text), NODE_FILE)
                                        : node_new(arena, folder_of_item(rereader, item->parent),
                                                   span_of(item->node->name), NODE_FILE);
    node->size = item->node->size;
    node->store_order = (uint32_t)number;
    return read_job_new(rereader->tree, node, methods, false);
}

/* Locked. */
static bool has_room(const struct rereader *rereader)
{
    return rereader->small_jobs < rereader->budget.small_jobs &&
           rereader->large_jobs < rereader->budget.large_jobs;
}

void rereader_read(struct rereader *rereader, struct reread *files, size_t count,
                   const struct methods *methods, reread_fn *take)
{
    struct arena nodes = { 0 };
    VECTOR(struct read_job *) jobs = { 0 };
    pthread_mutex_lock(&rereader->lock);
    rereader->files = files;
    for (size_t next = 0, taken = 0; taken < count;) {
        for (jobs.count = 0; next < count && has_room(rereader); next++) {
            PUSH(jobs, new_job(rereader, next, methods, &nodes));
            ++*(jobs.items[jobs.count - 1]->large ? &rereader->large_jobs : &rereader->small_jobs);
        }
        size_t done = taken;
        while (done < MIN(count, taken + FILES_BETWEEN_SUBMISSIONS) && files[done].is_done)
            done++;
        if (!jobs.count && done == taken) {
            pthread_cond_wait(&rereader->has_results, &rereader->lock);
            continue;
        }
        pthread_mutex_unlock(&rereader->lock);
        read_pool_submit(rereader->pool, jobs.items, jobs.count);
        for (; taken < done; taken++) {
            take(rereader->replica, &files[taken]);
            free(files[taken].digests.items);
            free(files[taken].failure);
        }
        pthread_mutex_lock(&rereader->lock);
    }
    pthread_mutex_unlock(&rereader->lock);
    free(jobs.items);
    arena_free(&nodes);
}

void rereader_close(struct rereader *rereader)
{
    if (!rereader)
        return;
    read_pool_close(rereader->pool);
    tree_close(rereader->tree);
    pthread_cond_destroy(&rereader->has_results);
    pthread_mutex_destroy(&rereader->lock);
    map_free(&rereader->folders);
    arena_free(&rereader->arena);
    free(rereader);
}
