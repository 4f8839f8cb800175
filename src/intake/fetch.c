/* Downloading one file into the staging folder, and validating it. */
#include "job.h"

#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define USUAL_SETTLE_SECONDS 5
#define WRITEBACK_BYTES ((int64_t)(8 * MIB))

enum copy_end { COPY_WHOLE, COPY_CHANGED, COPY_BROKEN_OFF, COPY_UNWRITTEN };

struct copy {
    struct staged_name name;
    int fd;
    int64_t length, resumed_at;
    struct identifier content;
    struct error error;
};

int64_t settle_seconds(const struct job *job)
{
    return job->options->settle_seconds < 0 ? USUAL_SETTLE_SECONDS : job->options->settle_seconds;
}

struct staged_name item_part(const struct item *item)
{
    return part_name(item->result.path, item->result.size, item->time, item->listed);
}

struct remote_file item_file(const struct item *item)
{
    return (struct remote_file){ item->result.path, item->result.size, item->time };
}

void drop_part(struct job *job, const struct item *item)
{
    unlinkat(job->to.staging_fd, item_part(item).text, 0);
}

static bool write_block(struct copy *copy, const char *block, size_t length)
{
    int64_t before = copy->length;
    while (length) {
        ssize_t written = write(copy->fd, block, length);
        if (written < 0 && errno != EINTR)
            return false;
        block += MAX(written, 0);
        length -= (size_t)MAX(written, 0);
        copy->length += MAX(written, 0);
    }
    if (before / WRITEBACK_BYTES != copy->length / WRITEBACK_BYTES)
        os_start_writeback(copy->fd);
    return true;
}

static enum copy_end cannot_write(const struct job *job, struct copy *copy, int errnum)
{
    error_set(&copy->error, errnum, "cannot write to %s", job->to.path);
    return COPY_UNWRITTEN;
}

static enum copy_end receive(struct job *job, const struct item *item, struct copy *copy)
{
    struct remote_file file = item_file(item);
    struct download download = download_of(&job->remote, &file, copy->length);
    enum copy_end end = COPY_WHOLE;
    const char *block;
    ssize_t got = 0;
    while (!end && (got = hashing_pull(job->hashing, &download.source, &block, &copy->error)) > 0) {
        job->summary->bytes_fetched += item->aside ? 0 : got;
        if (!write_block(copy, block, (size_t)got))
            end = cannot_write(job, copy, errno);
    }
    download_close(&download);
    return got >= 0 ? end : download.changed ? COPY_CHANGED : COPY_BROKEN_OFF;
}

/* What an earlier run left is hashed from the disk, so the digests are always those of the whole copy. */
static enum copy_end continue_copy(struct job *job, const struct item *item, struct copy *copy)
{
    struct stat status;
    if (fstat(copy->fd, &status))
        return cannot_write(job, copy, errno);
    copy->length = copy->resumed_at = status.st_size;
    if (copy->length && !hashing_pull_all(job->hashing, copy->fd, &copy->error))
        return cannot_write(job, copy, copy->error.errnum);
    return receive(job, item, copy);
}

static enum copy_end make_copy(struct job *job, const struct item *item, struct copy *copy, bool resume)
{
    int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC | (resume ? 0 : O_TRUNC);
    if ((copy->fd = openat(job->to.staging_fd, copy->name.text, flags, 0666)) < 0)
        return cannot_write(job, copy, errno);
    survey_methods(job->survey, item->node, &job->methods);
    EACH (i, job->identifying)
        methods_add(&job->methods, job->identifying.items[i]);
    hashing_start(job->hashing, &job->methods);
    enum copy_end end = continue_copy(job, item, copy);
    if (!end)
        os_start_writeback(copy->fd);
    copy->content = hashing_finish(job->hashing);
    return close(copy->fd) && !end ? cannot_write(job, copy, errno) : end;
}

static enum status judge_copy(struct job *job, const struct item *item, const struct copy *copy)
{
    return survey_judge(job->survey, item->node, copy->name.text, copy->content.digests,
                        copy->content.digest_count);
}

/* Lets so long pass since the listing, less the time for which earlier runs have seen the file as it is. */
static void let_settle(const struct job *job, const struct item *item, int64_t seconds)
{
    const struct sighting *seen = &item->seen;
    if (seen->size == item->result.size && seen->time == item->time)
        seconds =
            seen->file && seen->file_time == item->time ? 0 : seconds - MAX(time(NULL) - seen->since - 1, 0);
    pause_seconds(job->listed_at + (double)seconds - clock_seconds());
}

/* A vendor may publish the checksum before the upload is complete. */
static bool is_still_growing(struct job *job, const struct item *item)
{
    struct remote_file file = item_file(item);
    struct download download = download_of(&job->remote, &file, file.size);
    struct error err;
    char byte;
    let_settle(job, item, MIN(settle_seconds(job), 1));
    download.source.read(&download.source, &byte, 1, &err);
    download_close(&download);
    return download.changed;
}

static void reject(struct job *job, struct item *item, const struct copy *copy)
{
    struct error err;
    char *kept = NULL;
    conclude(job, item, OUTCOME_REJECTED, "%s", job->verdict.reason ? job->verdict.reason : "it differs");
    item->result.cause = job->verdict.cause ? cause_name(job->verdict.cause) : NULL;
    if (staging_quarantine(&job->to, copy->name.text, job->options->feed, &item->result, &kept, &err))
        item->result.file = arena_text(&job->arena, kept);
    else
        conclude(job, item, OUTCOME_REJECTED, "%s; it was not kept: %s", item->result.reason, err.text);
    free(kept);
}

/* Also what was computed for a digest whose algorithm the list does not name. */
static struct identifier all_digests(struct job *job, struct item *item, const struct copy *copy)
{
    struct memory memory = { 0 };
    struct identifier content = copy->content;
    struct taken described = { 0 };
    if (node_memory(item->node, &memory)) {
        size_t bytes = memory.digests.count * sizeof *memory.digests.items;
        content.digests = memcpy(arena_alloc(&job->digest_arena, bytes), memory.digests.items, bytes);
        content.digest_count = memory.digests.count;
    }
    free(memory.digests.items);
    taken_describe(&described, &copy->content, &job->digest_arena);
    item->result.sha256 = arena_text(&job->arena, described.digests[COLUMN_SHA256]);
    return content;
}

static bool accept_copy(struct job *job, struct item *item, const struct copy *copy,
                        struct identifier *content)
{
    survey_verdict(job->survey, item->node, &job->verdict);
    arena_reset(&job->digest_arena);
    *content = all_digests(job, item, copy);
    enum status status = job->verdict.status;
    if (item->aside && (status == STATUS_MATCH || status == STATUS_QUIET))
        return false;
    if (status == STATUS_MATCH || (status == STATUS_UNLISTED && job->options->allow_unlisted))
        return true;
    if (status != STATUS_MISMATCH)
        conclude(job, item, OUTCOME_ERROR, "%s",
                 job->verdict.reason ? job->verdict.reason : "it cannot be judged");
    else if (is_still_growing(job, item))
        conclude(job, item, OUTCOME_WAITING, STILL_CHANGING);
    else
        reject(job, item, copy);
    return false;
}

bool fetch_item(struct job *job, struct item *item, struct identifier *content)
{
    struct copy copy = { .name = item_part(item) };
    item->to_fetch = false;
    if (!*item->listed)
        let_settle(job, item, settle_seconds(job));
    /* Only a strong digest can show that the bytes of two runs belong together. */
    enum copy_end end = make_copy(job, item, &copy, item->identified);
    bool matches = !end && judge_copy(job, item, &copy) == STATUS_MATCH;
    if (copy.resumed_at && !matches && end <= COPY_CHANGED && !(end = make_copy(job, item, &copy, false)))
        judge_copy(job, item, &copy);
    if (!end && accept_copy(job, item, &copy, content))
        return true;
    if (end)
        conclude(job, item, end == COPY_CHANGED ? OUTCOME_WAITING : OUTCOME_ERROR, "%s", copy.error.text);
    if (end == COPY_BROKEN_OFF && item->identified && copy.length)
        SET_ADD(&job->keep, copy.name.text);
    else
        drop_part(job, item);
    return false;
}
