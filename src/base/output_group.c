/* Writing many small files without waiting for the disk after each. A batch is written to files that have no
 * names, synced with one call, and only then named. So a crash leaves neither a partial file nor a temporary
 * one. Wherever that fails or cannot be done, a file is written as any other output, which explains a
 * failure. */
#include "output.h"

#include "sumsight/os.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WRITERS ((size_t)4)
#define BATCH_FILES 1000
/* Bounds the memory of the batches that await a writer. */
#define QUEUED_BATCHES 32

struct pending_file {
    const char *path;
    struct span text;
    int fd; /* while it is written and has no name; else -1 */
};

struct batch {
    struct arena arena;
    VECTOR(struct pending_file) files;
};

struct output_group {
    bool replace;
    int folder_fd; /* -1 unless its file system can be synced as a whole */
    dev_t device;
    size_t batch_files, queued;
    struct batch *filling;
    struct thread_pool *writers;
    atomic_bool has_unsynced_names, has_failed;
    struct error error; /* of the first writer to fail */
};

/* -1 on any failure, and for a file on another file system than the group's. */
static int write_unnamed(const struct output_group *group, const struct pending_file *file)
{
    struct stat status;
    int fd = output_open_unnamed(file->path, group->replace);
    if (fd < 0)
        return -1;
    if (!fstat(fd, &status) && status.st_dev == group->device &&
        fd_write_all(fd, file->text.at, file->text.length))
        return fd;
    close(fd);
    return -1;
}

/* Returns whether the files that it has opened are durable. */
static bool write_together(const struct output_group *group, struct batch *batch)
{
    if (group->folder_fd < 0 || batch->files.count < OS_SYNC_TOGETHER_FILES)
        return false;
    int first_fd = -1; /* open since before any write, so it is told of every failure */
    EACH (i, batch->files) {
        struct pending_file *file = &batch->files.items[i];
        file->fd = write_unnamed(group, file);
        first_fd = first_fd < 0 ? file->fd : first_fd;
    }
    return first_fd >= 0 && !os_sync_file_system(first_fd);
}

static void write_alone(struct output_group *group, const struct pending_file *file)
{
    struct error err;
    if (!output_save(file->path, file->text, group->replace, &err) &&
        !atomic_exchange(&group->has_failed, true))
        group->error = err;
}

static void write_batch(void *context, void *item, size_t count)
{
    (void)count;
    struct output_group *group = context;
    struct batch *batch = item;
    bool is_synced = !group->has_failed && write_together(group, batch);
    EACH (i, batch->files) {
        const struct pending_file *file = &batch->files.items[i];
        bool is_named = is_synced && file->fd >= 0 && output_give_name(file->fd, file->path, group->replace);
        if (file->fd >= 0)
            close(file->fd);
        if (!is_named && !group->has_failed)
            write_alone(group, file);
    }
    if (is_synced)
        group->has_unsynced_names = true;
    arena_free(&batch->arena);
    free(batch->files.items);
    free(batch);
}

struct output_group *output_group_open(const char *folder, bool replace)
{
    struct stat status;
    struct output_group *group = xcalloc(1, sizeof *group);
    group->replace = replace;
    group->writers = thread_pool_new(WRITERS);
    group->batch_files = MIN(BATCH_FILES, os_descriptor_limit() / 2 / WRITERS);
    group->folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (group->folder_fd >= 0 && !fstat(group->folder_fd, &status) &&
        os_can_sync_file_system(group->folder_fd)) {
        group->device = status.st_dev;
    } else if (group->folder_fd >= 0) {
        close(group->folder_fd);
        group->folder_fd = -1;
    }
    /* Files that are written alone only need spreading over the writers. */
    if (group->folder_fd < 0)
        group->batch_files = OS_SYNC_TOGETHER_FILES;
    return group;
}

static void submit(struct output_group *group)
{
    thread_pool_add(group->writers, write_batch, group, group->filling, 1);
    group->filling = NULL;
    if (++group->queued % QUEUED_BATCHES == 0)
        thread_pool_wait(group->writers);
}

bool output_group_add(struct output_group *group, const char *path, struct span text)
{
    struct batch *batch = group->filling = group->filling ? group->filling : xcalloc(1, sizeof *batch);
    char *copy = memcpy(arena_alloc(&batch->arena, text.length), text.at, text.length);
    PUSH(batch->files, (struct pending_file){ arena_text(&batch->arena, path), { copy, text.length }, -1 });
    if (batch->files.count >= group->batch_files)
        submit(group);
    return !group->has_failed;
}

bool output_group_close(struct output_group *group, struct error *err)
{
    if (group->filling)
        submit(group);
    thread_pool_free(group->writers);
    /* As with a single output, a name that cannot be synced is no failure: the content is durable already. */
    if (group->has_unsynced_names)
        os_sync_file_system(group->folder_fd);
    if (group->folder_fd >= 0)
        close(group->folder_fd);
    bool ok = !group->has_failed;
    if (!ok)
        *err = group->error;
    free(group);
    return ok;
}
