#include "copy.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct staged_name item_partial_name(const struct item *item)
{
    if (item->token)
        return staging_ready_name(item->token);
    return staging_partial_name(item->result.path, item->size, item->time, item->listed);
}

/* A partial file may be from a run in which the source granted more. Any other has only its owner's rights to
 * lose. */
struct staged_file item_staged_file(const struct item *item)
{
    bool has_final_mode = item->token && item->mode & S_IWUSR;
    return (struct staged_file){ item_partial_name(item), has_final_mode ? 0666 : item->mode };
}

void item_drop_partial(struct intake *intake, const struct item *item)
{
    unlinkat(intake->to.staging_fd, item_partial_name(item).text, 0);
}

static void close_partial(struct intake *intake, struct item *item)
{
    struct tee *tee = &item->copy->tee;
    if (tee->fd >= 0 && close(tee->fd) && !tee->errnum)
        tee->errnum = errno;
    tee->fd = -1;
    *(item->non_data_event ? &intake->summary->list_bytes_fetched : &intake->summary->bytes_fetched) +=
        tee->bytes_fetched;
    tee->bytes_fetched = 0;
}

void item_drop_copy(struct intake *intake, struct item *item)
{
    if (item->copy)
        close_partial(intake, item);
    free(item->copy);
    item->copy = NULL;
}

/* Returns an errno, or 0. */
static int append_file(int from, struct tee *tee)
{
    char block[64 * KIB];
    ssize_t got;
    for (; (got = read(from, block, sizeof block)) > 0; tee->length += got)
        if (!fd_write_all(tee->fd, block, (size_t)got))
            return errno;
    return got ? errno : 0;
}

static int start_from_kept(struct intake *intake, struct item *item)
{
    const struct kept_copy *kept = item->kept;
    struct tee *tee = &item->copy->tee;
    struct stat status;
    int fd = kept_open(intake, kept, O_RDONLY);
    if (fd < 0)
        return errno;
    if (item->is_gone && !fstat(fd, &status)) { /* only the copy still has its permissions */
        item->mode = status.st_mode & 0666;
        (void)!fchmod(tee->fd, item->mode);
    }
    int errnum = append_file(fd, tee);
    close(fd);
    tee->is_whole = kept->row.is_whole;
    item->copy->has_older_bytes = !kept->is_fresh || !kept->row.is_whole;
    return errnum || tee->length == kept->row.length ? errnum : EIO;
}

/* A whole copy that this run has made gets a second name. It is opened only for reading, so it cannot change.
 */
static bool start_from_link(struct intake *intake, struct item *item)
{
    const struct kept_copy *kept = item->kept;
    struct copy *copy = item->copy;
    int staging = intake->to.staging_fd;
    if (!kept->is_fresh || !kept->row.is_whole || !(item->mode & S_IWUSR) ||
        linkat(staging, staging_kept_name(kept->row.token).text, staging, copy->name.text, 0))
        return false;
    copy->is_linked = true;
    copy->tee.fd = openat(staging, copy->name.text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    copy->tee.errnum = copy->tee.fd < 0 ? errno : 0;
    copy->tee.length = kept->row.length;
    copy->tee.is_whole = true;
    return true;
}

/* What an earlier run left is hashed from the disk, so the digests are always those of the whole copy. */
static int start_from_partial(struct copy *copy)
{
    struct stat status;
    /* A sync of the whole file system would not tell of a write that failed before this run. */
    if (fstat(copy->tee.fd, &status) || (status.st_size && fsync(copy->tee.fd)))
        return errno;
    copy->tee.length = status.st_size;
    copy->has_older_bytes = status.st_size;
    return 0;
}

bool copies_are_local(const struct intake *intake)
{
    const struct store *store = intake->source.store;
    return intake->to.is_local && store->storage != STORAGE_REMOTE && !store->is_serial &&
           !intake->options->run.bytes_per_second;
}

/* Returns an errno, or 0. */
static int open_partial(struct intake *intake, struct item *item, enum copy_start start)
{
    struct copy *copy = item->copy;
    int flags = O_APPEND | (start == FROM_PARTIAL ? 0 : O_TRUNC);
    copy->tee.fd = staging_create(&intake->to, copy->name.text, item->mode, flags);
    if (copy->tee.fd < 0)
        return errno;
    return start == FROM_KEPT ? start_from_kept(intake, item) : start_from_partial(copy);
}

void copy_start(struct intake *intake, struct item *item, enum copy_start start)
{
    bool was_linked = item->copy && item->copy->is_linked;
    struct copy *copy = item->copy = item->copy ? item->copy : xmalloc(sizeof *copy);
    /* Such a file is not worth resuming. */
    bool is_quick =
        copies_are_local(intake) && item->size >= 0 && item->size < LARGE_FILE_BYTES && !item->is_gone;
    bool has_new_name = is_quick && !item->token;
    if (has_new_name)
        item->token = arena_text(&intake->arena, token_random().text);
    *copy = (struct copy){ .tee = { .fd = -1, .never_waits = is_quick }, .name = item_partial_name(item) };
    if (has_new_name && start != FROM_KEPT) {
        /* Creating a small file is the larger part of copying it, and is left to the pool's threads. */
        copy->tee.to_create.folder_fd = intake->to.staging_fd;
        copy->tee.to_create.name = copy->name.text;
        copy->tee.to_create.mode = item->mode | 0600;
    } else if (was_linked && unlinkat(intake->to.staging_fd, copy->name.text, 0)) {
        copy->tee.errnum = errno; /* to empty it in place would empty the kept copy too */
    } else if (!has_new_name || !start_from_link(intake, item)) {
        copy->tee.errnum = open_partial(intake, item, start);
    }
    copy->is_under_way = !copy->tee.errnum;
    if (copy->is_under_way)
        fetch_start(intake->source.run, item->node, &copy->tee);
}

/* The run's threads may still write to the copy, so it is replaced, and never freed. */
static enum copy_end give_up(struct intake *intake, struct item *item)
{
    source_give_up(&intake->source);
    item->copy = xmalloc(sizeof *item->copy);
    *item->copy = (struct copy){ .tee.fd = -1, .error = intake->source.error };
    return COPY_INTERRUPTED;
}

static enum copy_end end_of_failed_copy(const struct intake *intake, struct copy *copy)
{
    const struct tee *tee = &copy->tee;
    if (tee->has_failed && tee->fault == READ_CHANGED) {
        error_set(&copy->error, 0, STILL_CHANGING);
        return COPY_CHANGED;
    }
    error_set(&copy->error, 0, "%s", intake->verdict.reason ? intake->verdict.reason : "it cannot be judged");
    return !tee->has_failed ? COPY_FAILED : tee->fault == READ_NOT_TRIED ? COPY_NOT_TRIED : COPY_INTERRUPTED;
}

static const char *sha256_text(struct intake *intake)
{
    struct buffer text = { 0 };
    EACH (i, intake->digests)
        if (method_equal(intake->digests.items[i].method, method_of(ALG_SHA256)))
            digest_format(&text, &intake->digests.items[i]);
    const char *kept = text.length ? arena_text(&intake->arena, text.data) : NULL;
    buffer_free(&text);
    return kept;
}

void copy_load_results(struct intake *intake, const struct item *item)
{
    results_verdict(intake->source.run, item->node, "", &intake->verdict);
    fetch_computed_digests(intake->source.run, item->node, &intake->digests);
}

enum copy_end copy_finish(struct intake *intake, struct item *item)
{
    struct run *run = intake->source.run;
    struct copy *copy = item->copy;
    if (copy->is_under_way && !fetch_wait(run, item->node))
        return give_up(intake, item);
    copy->is_under_way = false;
    close_partial(intake, item);
    if (copy->tee.errnum) {
        error_set(&copy->error, copy->tee.errnum, "cannot write to %s", intake->to.path);
        return COPY_FAILED;
    }
    copy_load_results(intake, item);
    if (!copy->tee.is_whole || copy->tee.has_failed || !(copy->sha256 = sha256_text(intake)))
        return end_of_failed_copy(intake, copy);
    item->result.size = copy->tee.length;
    return COPY_WHOLE;
}

enum copy_end copy_make(struct intake *intake, struct item *item, enum copy_start start)
{
    copy_start(intake, item, start);
    return copy_finish(intake, item);
}
