#include "copy.h"

#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define WRITEBACK_BYTES ((int64_t)(8 * MIB))

struct staged_name item_part(const struct item *item)
{
    return staging_part_name(item->result.path, item->size, item->time, item->listed);
}

void item_drop_part(struct intake *intake, const struct item *item)
{
    unlinkat(intake->to.staging_fd, item_part(item).text, 0);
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

static enum copy_end cannot_write(const struct intake *intake, struct copy *copy, int errnum)
{
    error_set(&copy->error, errnum, "cannot write to %s", intake->to.path);
    return COPY_WRITE_FAILED;
}

static enum copy_end append(struct intake *intake, struct stream *stream, struct copy *copy)
{
    const char *block;
    ssize_t got;
    while ((got = hashing_pull(intake->hashing, stream, &block, &copy->error)) > 0)
        if (!write_block(copy, block, (size_t)got))
            return cannot_write(intake, copy, errno);
    return got ? COPY_INTERRUPTED : COPY_WHOLE;
}

static enum copy_end receive(struct intake *intake, struct item *item, struct copy *copy)
{
    struct remote_file file = item_file(item);
    struct download download = download_of(&intake->remote, &file, copy->length);
    int64_t start = copy->length;
    enum copy_end end = append(intake, &download.stream, copy);
    *(item->non_data_event ? &intake->summary->list_bytes_fetched : &intake->summary->bytes_fetched) +=
        download.offset - start;
    download_close(&download);
    return end == COPY_INTERRUPTED && download.changed ? COPY_CHANGED : end;
}

/* What an earlier run left is hashed from the disk, so the digests are always those of the whole copy. */
static enum copy_end continue_part(struct intake *intake, struct item *item, struct copy *copy)
{
    struct stat status;
    if (fstat(copy->fd, &status))
        return cannot_write(intake, copy, errno);
    copy->length = status.st_size;
    copy->has_older_bytes = copy->length;
    if (copy->length && !hashing_pull_all(intake->hashing, copy->fd, &copy->error))
        return cannot_write(intake, copy, copy->error.errnum);
    return receive(intake, item, copy);
}

static enum copy_end continue_kept(struct intake *intake, struct item *item, struct copy *copy)
{
    const struct kept_copy *kept = item->kept;
    struct fd_stream file = fd_stream(kept_open(intake, kept, O_RDONLY));
    struct stat status;
    if (file.fd < 0)
        return cannot_write(intake, copy, errno);
    if (item->is_gone && !fstat(file.fd, &status)) { /* only the copy still has its permissions */
        item->mode = status.st_mode & 0666;
        (void)!fchmod(copy->fd, item->mode);
    }
    enum copy_end end = append(intake, &file.stream, copy);
    close(file.fd);
    copy->has_older_bytes = !kept->is_fresh || !kept->row.is_whole;
    if (end || copy->length != kept->row.length)
        return cannot_write(intake, copy, end ? copy->error.errnum : EIO);
    return kept->row.is_whole ? COPY_WHOLE : receive(intake, item, copy);
}

enum copy_end copy_make(struct intake *intake, struct item *item, struct copy *copy, enum copy_start start)
{
    copy->fd = staging_create(&intake->to, copy->name.text, item->mode, start == FROM_PART ? 0 : O_TRUNC);
    if (copy->fd < 0)
        return cannot_write(intake, copy, errno);
    survey_methods(intake->survey, item->node, &intake->methods);
    EACH (i, intake->identifying)
        methods_add(&intake->methods, intake->identifying.items[i]);
    hashing_start(intake->hashing, &intake->methods);
    copy->length = 0;
    enum copy_end end =
        start == FROM_KEPT ? continue_kept(intake, item, copy) : continue_part(intake, item, copy);
    if (!end)
        os_start_writeback(copy->fd);
    copy->content = hashing_finish(intake->hashing);
    if (close(copy->fd) && !end)
        return cannot_write(intake, copy, errno);
    if (end)
        return end;
    struct ledger_file described = { 0 };
    ledger_file_describe(&described, &copy->content, &intake->digest_arena);
    copy->sha256 = described.digests[COLUMN_SHA256];
    survey_set_size(intake->survey, item->node, item->result.size = copy->length);
    return COPY_WHOLE;
}
