/* Looking into the files that may be checksum files. A list need not be named like one, so data files are
 * opened too. Some servers remove a file once they have sent it, so what is read is kept, and is not fetched
 * again. */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define HEAD_BYTES ((int64_t)(128 * KIB))

/* The bytes of a file: those of its kept copy, and then the source's, which are added to the copy. */
struct look {
    struct stream stream;
    struct intake *intake;
    struct item *item;
    struct download download;
    int fd; /* of the copy, or -1 */
    int64_t offset;
    bool failed;
};

static struct item *item_of(const struct intake *intake, const struct node *node)
{
    struct buffer path = { 0 };
    node_path(&path, node, NULL);
    struct item *item = item_at(intake, path.data);
    buffer_free(&path);
    return item;
}

void count_as_data(struct intake *intake, struct item *item)
{
    intake->summary->list_bytes_fetched -= item->list_bytes;
    intake->summary->bytes_fetched += item->list_bytes;
    item->list_bytes = 0;
}

/* A checksum file is read anew by every run, and so is a file with no time that may be delivered. */
static bool reads_kept_copy(const struct intake *intake, const struct item *item)
{
    const struct kept_copy *copy = item->kept;
    if (!copy || intake->options->dry_run)
        return false;
    return copy->is_fresh || (copy->is_usable && !item->seen.is_list && !intake->options->refetch &&
                              (item->time || !intake->options->allow_unlisted));
}

static bool is_worth_keeping(const struct intake *intake, const struct item *item)
{
    bool was_not_data = span_among_nocase(span_of(item->seen.outcome), "sidecar signature marker withheld");
    return !intake->options->dry_run && !(was_not_data && times_unchanged_since_seen(item));
}

static struct remote_file head_of(const struct item *item)
{
    struct remote_file file = item_file(item);
    file.head_bytes = item->seen.is_list ? 0 : HEAD_BYTES;
    return file;
}

static void give_up_copy(struct look *look)
{
    close(look->fd);
    look->fd = -1;
    look->item->kept->is_usable = look->item->kept->is_fresh = false;
}

static ssize_t read_source(struct look *look, void *data, size_t size, struct error *err)
{
    look->download.offset = look->offset;
    ssize_t got = look->download.stream.read(&look->download.stream, data, size, err);
    if (got < 0)
        return got;
    look->item->list_bytes += got;
    look->intake->summary->list_bytes_fetched += got;
    if (look->fd >= 0 && !fd_write_all(look->fd, data, (size_t)got))
        give_up_copy(look);
    if (look->fd >= 0) {
        struct kept_copy *copy = look->item->kept;
        copy->row.length += got;
        copy->row.is_whole = !got;
        copy->row.is_synced = false;
        copy->is_changed = true;
    }
    return got;
}

static ssize_t read_look(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct look *look = (struct look *)stream;
    const struct kept_file *copy = look->fd >= 0 ? &look->item->kept->row : NULL;
    if (copy && copy->is_whole && look->offset == copy->length)
        return 0;
    ssize_t got = 0;
    if (copy && look->offset < copy->length &&
        (got = pread(look->fd, data, (size_t)MIN((int64_t)size, copy->length - look->offset),
                     look->offset)) <= 0)
        give_up_copy(look);
    if (got <= 0)
        got = read_source(look, data, size, err);
    look->failed |= got < 0;
    look->offset += MAX(got, 0);
    return got;
}

static ssize_t refuse_excluded(struct stream *stream, void *data, size_t size, struct error *err)
{
    (void)stream, (void)data, (void)size;
    error_set(err, 0, "it is excluded");
    return -1;
}

static struct stream *open_look(void *context, const struct node *node)
{
    struct intake *intake = context;
    struct item *item = item_of(intake, node);
    struct look *look = xmalloc(sizeof *look);
    *look = (struct look){ { item ? read_look : refuse_excluded }, intake, item, .fd = -1 };
    if (!item)
        return &look->stream;
    struct remote_file file = head_of(item);
    look->download = download_of(&intake->remote, &file, 0);
    if (reads_kept_copy(intake, item))
        look->fd = kept_open(intake, item->kept, O_RDWR | O_APPEND);
    if (look->fd < 0 && is_worth_keeping(intake, item))
        look->fd = kept_create(intake, item);
    return &look->stream;
}

/* The server may count a file as sent while its end is still on the way. One with no time has to be read
 * twice to show that it is at rest, and this is the first time. */
static void complete_copy(struct look *look)
{
    const struct item *item = look->item;
    const struct kept_file *copy = &item->kept->row;
    bool is_wanted = intake_includes(look->intake, item->result.path);
    int64_t reach = HEAD_BYTES + (is_wanted ? look->intake->remote.transport->bytes_in_flight : 0);
    bool to_end = (item->size >= 0 && item->size <= reach) ||
                  (is_wanted && !item->time && look->intake->options->allow_unlisted);
    int64_t wanted = to_end ? INT64_MAX : item->size < 0 ? reach : HEAD_BYTES;
    char block[64 * KIB];
    look->offset = copy->length;
    while (look->fd >= 0 && !look->failed && !copy->is_whole && copy->length < wanted)
        read_look(&look->stream, block, (size_t)MIN((int64_t)sizeof block, wanted - copy->length),
                  &(struct error){ 0 });
}

static void finish_look(struct look *look)
{
    struct item *item = look->item;
    item->interrupted |= look->download.interrupted;
    if (look->fd >= 0)
        complete_copy(look);
    item->is_changing |= look->download.changed;
    download_close(&look->download);
    if (look->fd >= 0 && (item->is_changing || (look->failed && !item->kept->row.length)))
        give_up_copy(look);
    if (look->fd < 0)
        return;
    close(look->fd);
    if (item->kept->is_fresh)
        losses_compare_with_outdated(look->intake, item, staging_kept_name(item->kept->row.token).text);
}

static void close_look(void *context, struct stream *stream)
{
    (void)context;
    struct look *look = (struct look *)stream;
    if (look->item)
        finish_look(look);
    free(look);
}

static void announce_look(void *context, const struct node *node)
{
    struct intake *intake = context;
    const struct item *item = item_of(intake, node);
    struct remote_file file = head_of(item);
    if (!reads_kept_copy(intake, item))
        remote_prefetch(&intake->remote, &file);
}

static bool was_list(void *context, const struct node *node)
{
    return !node->excluded && item_of(context, node)->seen.is_list;
}

/* A name that may be a data file's counts only if no list says that it is one. */
static bool is_surely_not_data(const struct item *item, enum suspicion suspicion)
{
    const struct node *node = item->node;
    struct sidecar_name name = sidecar_name_of(node->name);
    if (item->seen.is_list || span_equals_nocase(span_of(item->seen.outcome), "signature") ||
        suspicion == SUSPECT_NAMED_AS_LIST)
        return true;
    if (signature_name(node->name)) {
        struct span text = span_of(node->name);
        const struct node *subject = node_child(node->parent, span_to(text, span_last_index(text, '.')));
        return subject && subject->role;
    }
    bool is_named_after_file =
        name.subject_length && node_child(node->parent, span_to(span_of(node->name), name.subject_length));
    return !node->claims && !item->seen.file && name.naming &&
           (name.manifest || name.method.algorithm || is_named_after_file);
}

/* A file that is about to be taken is opened only once its upload is over. */
static bool wait_for_upload(struct intake *intake, struct item *item)
{
    const struct intake_options *options = intake->options;
    if (!item->may_be_uploading || !item->time || !options->allow_unlisted || options->ready_markers.count ||
        times_settle_seconds(intake) > LONGEST_SETTLING_IN_A_RUN ||
        !intake_includes(intake, item->result.path) || upload_is_temporary_path(item->result.path) ||
        reads_kept_copy(intake, item))
        return true;
    times_wait_until_stable(intake, item, times_settle_seconds(intake));
    times_check_again(intake, item, &(struct error){ 0 }); /* a failure will show again */
    item->is_changing |= item->is_gone;
    return !item->is_changing;
}

static bool wants_look(void *context, const struct node *node, enum suspicion suspicion)
{
    struct intake *intake = context;
    struct item *item = item_of(intake, node);
    if (span_starts_nocase(span_of(node->name), OWN_PREFIX) || upload_is_temporary_name(node->name))
        return false;
    if (intake->options->dry_run)
        return is_surely_not_data(item, suspicion);
    if (suspicion == SUSPECT_UNLISTED &&
        (!item->size || (times_unchanged_since_taken(item) && !intake->options->refetch) ||
         !wait_for_upload(intake, item)))
        return false;
    /* A copy is good for as long as this time stands. A list's shows whether the clock has moved, if its day
     * cannot. */
    if ((suspicion != SUSPECT_NAMED_AS_LIST || item->precision >= DAY) && is_worth_keeping(intake, item) &&
        !reads_kept_copy(intake, item))
        times_ask_exact(intake, item);
    return true;
}

const struct nodes *read_sidecars(struct intake *intake)
{
    struct supplier supplier = { open_look, close_look, announce_look, was_list, wants_look, intake };
    const struct nodes *nodes = survey_read_sidecars(intake->survey, &supplier);
    intake->looked_at = clock_seconds();
    EACH (i, intake->items) {
        struct item *item = &intake->items.items[i];
        if (item->list_bytes && !item->node->role && !sidecar_name_of(item->node->name).naming &&
            !ready_is_marker(intake, item->node, item->result.path))
            count_as_data(intake, item);
    }
    return nodes;
}
