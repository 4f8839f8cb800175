/* Looking into the files that may be checksum files. A list need not be named like one, so data files are
 * opened too. Some servers remove a file once they have sent it, so what is read is kept, and is not fetched
 * again. */
#include "state.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LEAST_LIST_LIMIT ((int64_t)MIB)
#define BYTES_PER_ENTRY 512

/* One reading of a file, through its kept copy. */
struct search_tee {
    struct tee tee;
    struct item *item;
};

static struct item *item_of(const struct intake *intake, const struct node *node)
{
    char *path = node_path_string(node);
    struct item *item = item_at(intake, path);
    free(path);
    return item;
}

void search_count_as_data(struct intake *intake, struct item *item)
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

/* The server may count a file as sent while its end is still on the way. One with no time has to be read
 * twice to show that it is at rest, and this is the first time. */
static int64_t bytes_to_keep(const struct intake *intake, const struct item *item)
{
    bool is_wanted = intake_includes(intake, item->result.path);
    int64_t reach = SEARCH_HEAD_BYTES + (is_wanted ? intake->source.store->bytes_in_flight : 0);
    bool to_end = (item->size >= 0 && item->size <= reach) || item->is_covered ||
                  (is_wanted && !item->time && intake->options->allow_unlisted);
    return to_end ? INT64_MAX : item->size < 0 ? reach : SEARCH_HEAD_BYTES;
}

static struct tee *open_tee(void *context, const struct node *node, int64_t *wanted_bytes)
{
    struct intake *intake = context;
    struct item *item = item_of(intake, node);
    if (!item)
        return NULL;
    int fd = reads_kept_copy(intake, item) ? kept_open(intake, item->kept, O_RDWR | O_APPEND) : -1;
    if (fd < 0 && is_worth_keeping(intake, item))
        fd = kept_create(intake, item);
    struct search_tee *search = xmalloc(sizeof *search);
    *search = (struct search_tee){ { .fd = fd, .is_optional = true }, item };
    if (fd >= 0) {
        search->tee.length = item->kept->row.length;
        search->tee.is_whole = item->kept->row.is_whole;
    }
    *wanted_bytes = bytes_to_keep(intake, item);
    return &search->tee;
}

static void update_kept_copy(struct intake *intake, struct item *item, const struct tee *tee)
{
    struct kept_copy *copy = item->kept;
    if (tee->length != copy->row.length || tee->is_whole != copy->row.is_whole) {
        copy->row.length = tee->length;
        copy->row.is_whole = tee->is_whole;
        copy->row.is_synced = false;
        copy->is_changed = true;
    }
    if (tee->errnum || item->is_changing || (tee->has_failed && !tee->length))
        copy->is_usable = copy->is_fresh = false;
    if (copy->is_fresh)
        losses_compare_with_outdated(intake, item, staging_kept_name(copy->row.token).text);
}

static void close_tee(void *context, struct tee *tee)
{
    struct intake *intake = context;
    struct item *item = ((struct search_tee *)tee)->item;
    item->list_bytes += tee->bytes_fetched;
    intake->summary->list_bytes_fetched += tee->bytes_fetched;
    item->interrupted |= tee->has_failed && tee->fault == READ_INTERRUPTED;
    item->is_changing |= tee->has_failed && tee->fault == READ_CHANGED;
    if (tee->fd >= 0) {
        close(tee->fd);
        update_kept_copy(intake, item, tee);
    }
    free(tee);
}

static bool needs_store(void *context, const struct node *node)
{
    return !reads_kept_copy(context, item_of(context, node));
}

static bool was_list(void *context, const struct node *node)
{
    const struct item *item = item_of(context, node);
    return item && item->seen.is_list;
}

/* A name that may be a data file's counts only if no list says that it is one. */
static bool is_surely_not_data(const struct item *item, enum search_reason reason)
{
    const struct node *node = item->node;
    struct sidecar_name name = sidecar_name_of(node->name);
    if (item->seen.is_list || span_equals_nocase(span_of(item->seen.outcome), "signature") ||
        reason == SEARCH_NAMED_AS_LIST)
        return true;
    if (signature_name(node->name)) {
        struct span text = span_of(node->name);
        const struct node *subject = node_child(node->parent, span_to(text, span_last_index(text, '.')));
        return subject && subject->role;
    }
    bool is_named_after_file =
        name.subject_length && node_child(node->parent, span_to(span_of(node->name), name.subject_length));
    return !node->claims && !item->seen.file && name.naming && !name.control &&
           (name.manifest || name.method.algorithm || is_named_after_file);
}

/* A file that is about to be taken is opened only once its upload is over. */
static bool wait_for_upload(struct intake *intake, struct item *item)
{
    const struct intake_options *options = intake->options;
    if (!item->may_be_uploading || !item->time || !options->allow_unlisted || options->ready_markers.count ||
        times_settle_seconds(intake) > MAX_SETTLE_SECONDS_PER_RUN ||
        !intake_includes(intake, item->result.path) || upload_is_temporary_path(item->result.path) ||
        reads_kept_copy(intake, item))
        return true;
    times_wait_until_stable(intake, item, times_settle_seconds(intake));
    times_check_again(intake, item, &(struct error){ 0 }); /* a failure will show again */
    item->is_changing |= item->is_gone;
    return !item->is_changing;
}

/* A server may remove a file of which only the start was read. So a listed file is fetched whole before its
 * turn, and only if it is small enough to be a list of the source's files. */
static bool wants_search_of_covered(const struct intake *intake, const struct item *item)
{
    if (item->seen.is_list)
        return true;
    bool was_read = times_unchanged_since_taken(item) || (item->seen.file && !item->time);
    if (item->size <= 0 || (was_read && !intake->options->refetch))
        return false;
    return !intake->source.store->is_server ||
           item->size <= MAX(LEAST_LIST_LIMIT, BYTES_PER_ENTRY * (int64_t)intake->items.count);
}

static bool is_never_searched(const struct node *node)
{
    return span_starts_nocase(span_of(node->name), OWN_PREFIX) || upload_is_temporary_name(node->name);
}

static bool wants_search_of_unlisted(const struct intake *intake, const struct item *item)
{
    return item->size && (!times_unchanged_since_taken(item) || intake->options->refetch);
}

/* A copy is good for as long as this time stands. A list's shows whether the clock has moved, if its day
 * cannot. */
static bool needs_exact_time(const struct intake *intake, const struct item *item, enum search_reason reason)
{
    return (reason != SEARCH_NAMED_AS_LIST || item->precision >= DAY) && is_worth_keeping(intake, item) &&
           !reads_kept_copy(intake, item);
}

static void expect_search(void *context, const struct node *node, enum search_reason reason)
{
    struct intake *intake = context;
    if (!intake->source.store->ops->exact_time || is_never_searched(node))
        return;
    const struct item *item = item_of(intake, node);
    if (item && (reason != SEARCH_UNLISTED || wants_search_of_unlisted(intake, item)) &&
        needs_exact_time(intake, item, reason))
        times_prefetch_exact(intake, item);
}

static bool wants_search(void *context, const struct node *node, enum search_reason reason)
{
    struct intake *intake = context;
    struct item *item = item_of(intake, node);
    if (is_never_searched(node))
        return false;
    if (intake->options->dry_run)
        return is_surely_not_data(item, reason);
    if (reason == SEARCH_COVERED && !wants_search_of_covered(intake, item))
        return false;
    if (reason == SEARCH_COVERED && !intake->source.store->is_server)
        return true;
    item->is_covered = reason == SEARCH_COVERED && !times_unchanged_since_taken(item);
    if (reason == SEARCH_UNLISTED &&
        (!wants_search_of_unlisted(intake, item) || !wait_for_upload(intake, item)))
        return false;
    if (needs_exact_time(intake, item, reason))
        times_ask_exact(intake, item);
    return true;
}

struct fetch_hooks search_hooks(struct intake *intake)
{
    return (struct fetch_hooks){ was_list, expect_search, wants_search, needs_store,
                                 open_tee, close_tee,     intake };
}

bool search_sidecars(struct intake *intake, struct error *err)
{
    run_request(intake->source.run, &(struct request){ .folder = "", .recursive = true });
    bool searched = source_wait(&intake->source, err);
    intake->searched_at = clock_seconds();
    EACH (i, intake->items) {
        struct item *item = &intake->items.items[i];
        if (item->list_bytes && !item->node->role && !sidecar_name_of(item->node->name).naming &&
            !fetch_may_be_covered_list(intake->source.run, item->node) &&
            !ready_is_marker(intake, item->node, item->result.path))
            search_count_as_data(intake, item);
    }
    return searched;
}
