/* Telling checksum files from data among the files that the user named. */
#include "lists/bag.h"
#include "lists/load.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATHS_PER_TASK 128
#define THREAD_LIMIT 8

enum first_look { IS_DATA, IS_LIST, MAY_BE_LIST };

struct classification {
    const struct strings *paths;
    struct run_options options; /* just those that say how lists are read */
    enum first_look *looks;
    char *folder; /* the last that had to be listed */
    struct run *run;
};

static bool stop_reading(void *context, struct parsed *so_far)
{
    (void)so_far;
    *(bool *)context = true;
    return false;
}

static bool may_hold_entries(const char *path, const struct run_options *options)
{
    struct fd_stream file = fd_stream(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (file.fd < 0)
        return false;
    bool has_many = false;
    struct parsed parsed;
    sidecar_parse(&file.stream,
                  &(struct parse_options){ .name = path_base(path),
                                           .encoding = options->encoding,
                                           .columns = options->columns,
                                           .worth_finishing = stop_reading,
                                           .context = &has_many },
                  &parsed);
    close(file.fd);
    parsed_free(&parsed);
    return has_many || parsed.content == CONTENT_LIST;
}

/* Most files hold no entries, and that shows without listing their folder. */
static enum first_look look_at(const char *path, const struct run_options *options)
{
    struct stat status;
    enum naming naming = sidecar_name_of(path_base(path)).naming;
    if (!strcmp(path, "-") || naming == NAMED_SIDECAR || (!stat(path, &status) && !S_ISREG(status.st_mode)))
        return IS_LIST;
    return naming || bag_is_list_name(path_base(path)) || may_hold_entries(path, options) ? MAY_BE_LIST
                                                                                          : IS_DATA;
}

static void look_at_some(void *context, void *item, size_t count)
{
    struct classification *job = context;
    size_t first = (size_t)((const char **)item - job->paths->items);
    for (size_t i = first; i < first + count; i++)
        job->looks[i] = look_at(job->paths->items[i], &job->options);
}

bool operands_is_list(struct run *run, const char *name)
{
    struct node *node = tree_find(run->tree, name);
    if (!node)
        return false;
    tree_inspect_given(run->tree, node);
    return sidecar_name_of(name).naming == NAMED_SIDECAR || load_finds_list(run, node);
}

static bool is_list_of_its_folder(struct classification *job, const char *path)
{
    char *folder = path_folder(path);
    if (!job->folder || strcmp(job->folder, folder) != 0) {
        run_close(job->run);
        job->run = run_open(folder, &job->options, &(struct error){ 0 });
    }
    free(job->folder);
    job->folder = folder;
    return job->run && operands_is_list(job->run, path_base(path));
}

bool *operands_find_lists(const struct strings *paths, const struct run_options *options)
{
    struct classification job = { paths,
                                  { .encoding = options->encoding, .columns = options->columns },
                                  xcalloc(paths->count, sizeof *job.looks) };
    struct thread_pool *workers = thread_pool_new(MIN(os_core_count(), THREAD_LIMIT));
    if (paths->count > PATHS_PER_TASK)
        thread_pool_add_batches(workers, look_at_some, &job, paths->items, paths->count, PATHS_PER_TASK);
    else
        look_at_some(&job, paths->items, paths->count);
    thread_pool_free(workers);
    bool *is_list = xcalloc(paths->count, sizeof *is_list);
    EACH (i, *paths)
        is_list[i] = job.looks[i] == IS_LIST ||
                     (job.looks[i] == MAY_BE_LIST && is_list_of_its_folder(&job, paths->items[i]));
    run_close(job.run);
    free(job.folder);
    free(job.looks);
    return is_list;
}
