#include "copy.h"

#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define WRITEBACK_BYTES ((int64_t)(8 * MIB))

struct staged_name item_part(const struct item *item)
{
    return part_name(item->result.path, item->size, item->time, item->listed);
}

void drop_part(struct job *job, const struct item *item)
{
    unlinkat(job->to.staging_fd, item_part(item).text, 0);
}

static bool write_block(struct copy *copy, const char *block, size_t length)
{
    int64_t before = copy->length;
    if (!fd_write_all(copy->fd, block, length))
        return false;
    copy->length += (int64_t)length;
    if (before / WRITEBACK_BYTES != copy->length / WRITEBACK_BYTES)
        os_start_writeback(copy->fd);
    return true;
}

static enum copy_end cannot_write(const struct job *job, struct copy *copy, int errnum)
{
    error_set(&copy->error, errnum, "cannot write to %s", job->to.path);
    return COPY_UNWRITTEN;
}

static enum copy_end append(struct job *job, struct source *source, struct copy *copy)
{
    const char *block;
    ssize_t got;
    while ((got = hashing_pull(job->hashing, source, &block, &copy->error)) > 0)
        if (!write_block(copy, block, (size_t)got))
            return cannot_write(job, copy, errno);
    return got ? COPY_BROKEN_OFF : COPY_WHOLE;
}

static enum copy_end receive(struct job *job, struct item *item, struct copy *copy)
{
    struct remote_file file = item_file(item);
    struct download download = download_of(&job->remote, &file, copy->length);
    int64_t start = copy->length;
    enum copy_end end = append(job, &download.source, copy);
    *(item->aside ? &job->summary->list_bytes_fetched : &job->summary->bytes_fetched) +=
        download.offset - start;
    download_close(&download);
    return end == COPY_BROKEN_OFF && download.changed ? COPY_CHANGED : end;
}

/* What an earlier run left is hashed from the disk, so the digests are always those of the whole copy. */
static enum copy_end continue_part(struct job *job, struct item *item, struct copy *copy)
{
    struct stat status;
    if (fstat(copy->fd, &status))
        return cannot_write(job, copy, errno);
    copy->length = status.st_size;
    copy->has_older_bytes = copy->length;
    if (copy->length && !hashing_pull_all(job->hashing, copy->fd, &copy->error))
        return cannot_write(job, copy, copy->error.errnum);
    return receive(job, item, copy);
}

static enum copy_end continue_kept(struct job *job, struct item *item, struct copy *copy)
{
    const struct kept_copy *kept = item->kept;
    struct fd_source file = fd_source(kept_open(job, kept, O_RDONLY));
    struct stat status;
    if (file.fd < 0)
        return cannot_write(job, copy, errno);
    if (item->is_gone && !fstat(file.fd, &status)) { /* only the copy still has its permissions */
        item->mode = status.st_mode & 0666;
        (void)!fchmod(copy->fd, item->mode);
    }
    enum copy_end end = append(job, &file.source, copy);
    close(file.fd);
    copy->has_older_bytes = !kept->is_fresh || !kept->row.is_whole;
    if (end || copy->length != kept->row.length)
        return cannot_write(job, copy, end ? copy->error.errnum : EIO);
    return kept->row.is_whole ? COPY_WHOLE : receive(job, item, copy);
}

enum copy_end make_copy(struct job *job, struct item *item, struct copy *copy, enum copy_start start)
{
    copy->fd = staging_create(&job->to, copy->name.text, item->mode, start == FROM_PART ? 0 : O_TRUNC);
    if (copy->fd < 0)
        return cannot_write(job, copy, errno);
    survey_methods(job->survey, item->node, &job->methods);
    EACH (i, job->identifying)
        methods_add(&job->methods, job->identifying.items[i]);
    hashing_start(job->hashing, &job->methods);
    copy->length = 0;
    enum copy_end end = start == FROM_KEPT ? continue_kept(job, item, copy) : continue_part(job, item, copy);
    if (!end)
        os_start_writeback(copy->fd);
    copy->content = hashing_finish(job->hashing);
    if (close(copy->fd) && !end)
        return cannot_write(job, copy, errno);
    if (end)
        return end;
    struct taken described = { 0 };
    taken_describe(&described, &copy->content, &job->digest_arena);
    copy->sha256 = described.digests[COLUMN_SHA256];
    survey_set_size(job->survey, item->node, item->result.size = copy->length);
    return COPY_WHOLE;
}
