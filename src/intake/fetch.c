/* Downloading one file into the staging folder, and validating it. */
#include "job.h"

#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* File systems give one time to all the changes within up to so long. */
#define TIME_STEP_SECONDS 2
#define WRITEBACK_BYTES ((int64_t)(8 * MIB))

/* What a copy starts with. */
enum copy_start { FROM_NOTHING, FROM_PART, FROM_KEPT };
enum copy_end { COPY_WHOLE, COPY_CHANGED, COPY_BROKEN_OFF, COPY_UNWRITTEN };

struct copy {
    struct staged_name name;
    int fd;
    int64_t length;
    bool has_older_bytes; /* that an earlier run read, or that were read before the rest */
    struct identifier content;
    const char *sha256;
    struct error error;
};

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
    if (item->is_gone && !item->mode && !fstat(file.fd, &status)) {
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

static enum copy_end make_copy(struct job *job, struct item *item, struct copy *copy, enum copy_start start)
{
    if ((copy->fd = staging_create(&job->to, copy->name.text, item->mode, start == FROM_PART ? 0 : O_TRUNC)) <
        0)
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

static enum status judge_copy(struct job *job, const struct item *item, const struct copy *copy)
{
    return survey_judge(job->survey, item->node, copy->name.text, copy->content.digests,
                        copy->content.digest_count);
}

/* Only a strong digest can show that the bytes of two runs belong together. */
static enum copy_end copy_listed(struct job *job, struct item *item, struct copy *copy)
{
    const struct kept_copy *kept = item->kept;
    if (item->precision)
        ask_exact_time(job, item);
    enum copy_start start = item->identified ? FROM_PART : FROM_NOTHING;
    bool has_kept =
        kept && (kept->is_fresh || (kept->is_usable && item->identified && !job->options->refetch));
    if ((kept && item->is_gone) ||
        (has_kept && (kept->row.is_whole || staging_look(&job->to, copy->name.text))))
        start = FROM_KEPT;
    enum copy_end end = make_copy(job, item, copy, start);
    bool matches = !end && judge_copy(job, item, copy) == STATUS_MATCH;
    if (copy->has_older_bytes && !matches && end <= COPY_CHANGED && !item->is_gone &&
        !(end = make_copy(job, item, copy, FROM_NOTHING)))
        judge_copy(job, item, copy);
    return end;
}

static enum copy_end note_change(struct copy *copy)
{
    error_set(&copy->error, 0, STILL_CHANGING);
    return COPY_CHANGED;
}

static enum copy_end check_unchanged(struct job *job, struct item *item, struct copy *copy)
{
    if (!look_again(job, item, &copy->error))
        return COPY_BROKEN_OFF;
    return item->is_changing ? note_change(copy) : COPY_WHOLE;
}

static bool is_what_was_taken(const struct item *item, const struct copy *copy)
{
    return item->taken_sha256 && !strcmp(item->taken_sha256, copy->sha256);
}

/* Where the time is not given, or has not moved though the content has, only two equal reads show a file at
 * rest. */
static enum copy_end copy_twice(struct job *job, struct item *item, struct copy *copy)
{
    bool has_first = item->kept && item->kept->is_fresh && item->kept->row.is_whole;
    enum copy_end end = make_copy(job, item, copy, has_first ? FROM_KEPT : FROM_NOTHING);
    if (end || is_what_was_taken(item, copy))
        return end;
    double seconds = (double)MIN(settle_seconds(job), LONGEST_SETTLING_IN_A_RUN);
    pause_seconds(has_first ? job->looked_at + seconds - clock_seconds() : seconds);
    const char *first = copy->sha256;
    if ((end = check_unchanged(job, item, copy)) || !seconds || item->is_gone)
        return end;
    end = make_copy(job, item, copy, FROM_NOTHING);
    return !end && strcmp(first, copy->sha256) != 0 ? note_change(copy) : end;
}

/* A copy counts if the file has kept its size and time from before the copy began until after its wait. One
 * that is gone by then may have been removed by a server that sends each file once. */
static enum copy_end copy_once_settled(struct job *job, struct item *item, struct copy *copy)
{
    const struct kept_copy *kept = item->kept;
    int64_t settle = settle_seconds(job);
    if (kept && item->is_gone)
        return make_copy(job, item, copy, FROM_KEPT);
    bool has_kept = kept && kept->is_usable && kept->row.rested >= MIN(settle, TIME_STEP_SECONDS) &&
                    (kept->is_fresh || !job->options->refetch) && !item->time_is_doubtful;
    enum copy_end end = COPY_WHOLE;
    let_settle(job, item, MIN(settle, LONGEST_SETTLING_IN_A_RUN));
    if (item->is_young && !(has_kept && kept->row.is_whole))
        end = check_unchanged(job, item, copy);
    if (!end)
        end = item->is_gone ? note_change(copy)
                            : make_copy(job, item, copy, has_kept ? FROM_KEPT : FROM_NOTHING);
    if (!end && !is_what_was_taken(item, copy))
        end = check_unchanged(job, item, copy);
    bool left_too_early = item->is_gone && has_kept && kept->row.rested < settle;
    return !end && left_too_early ? note_change(copy) : end;
}

static enum copy_end copy_unlisted(struct job *job, struct item *item, struct copy *copy)
{
    bool time_tells_nothing = !item->is_gone && (!item->time || looks_as_taken(item));
    enum copy_end end = time_tells_nothing ? copy_twice(job, item, copy) : copy_once_settled(job, item, copy);
    if (!end)
        judge_copy(job, item, copy);
    return end;
}

/* A vendor may publish the checksum before the upload is complete. */
static bool is_still_growing(struct job *job, struct item *item)
{
    let_settle(job, item, MIN(settle_seconds(job), 1));
    return look_again(job, item, &(struct error){ 0 }) && item->is_changing;
}

static void reject(struct job *job, struct item *item, const struct copy *copy)
{
    struct error err;
    char *kept = NULL;
    conclude(job, item, OUTCOME_REJECTED, "%s", job->verdict.reason ? job->verdict.reason : "it differs");
    item->result.cause = job->verdict.cause ? cause_name(job->verdict.cause) : NULL;
    staging_sync_file(&job->to, copy->name.text, item->mode);
    if (staging_quarantine(&job->to, copy->name.text, job->options->feed, "", &item->result, &kept, &err))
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
    if (node_memory(item->node, &memory)) {
        size_t bytes = memory.digests.count * sizeof *memory.digests.items;
        content.digests = memcpy(arena_alloc(&job->digest_arena, bytes), memory.digests.items, bytes);
        content.digest_count = memory.digests.count;
    }
    free(memory.digests.items);
    return content;
}

static bool accept_copy(struct job *job, struct item *item, const struct copy *copy,
                        struct identifier *content)
{
    survey_verdict(job->survey, item->node, &job->verdict);
    *content = all_digests(job, item, copy);
    item->result.sha256 = arena_text(&job->arena, copy->sha256);
    enum status status = job->verdict.status;
    if (item->aside && (status == STATUS_MATCH || status == STATUS_QUIET))
        return false;
    if (status == STATUS_MATCH || (status == STATUS_UNLISTED && may_take_unlisted(job, item)))
        return true;
    if (status != STATUS_MISMATCH)
        conclude(job, item, OUTCOME_ERROR, "%s",
                 job->verdict.reason ? job->verdict.reason : "it cannot be judged");
    else if (item->is_gone)
        conclude(job, item, OUTCOME_MISSING,
                 "it has left the source, and the copy that was kept of it does not match");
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
    arena_reset(&job->digest_arena);
    if (!item->aside)
        count_as_data(job, item);
    bool is_unlisted = !*item->listed && may_take_unlisted(job, item);
    enum copy_end end = is_unlisted ? copy_unlisted(job, item, &copy) : copy_listed(job, item, &copy);
    if (!end)
        compare_with_outdated_copy(job, item, copy.name.text);
    if (!end && accept_copy(job, item, &copy, content)) {
        item->loss = item->is_gone && !item->outdated ? NULL : item->loss;
        return true;
    }
    item->is_changing |= end == COPY_CHANGED;
    if (end)
        conclude(job, item, end == COPY_CHANGED ? OUTCOME_WAITING : OUTCOME_ERROR, "%s", copy.error.text);
    if (end == COPY_BROKEN_OFF && item->identified && copy.length)
        SET_ADD(&job->keep, copy.name.text);
    else
        drop_part(job, item);
    return false;
}
