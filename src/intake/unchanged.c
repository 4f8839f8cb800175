/* Files that must be read on every run, and that are most likely as they were taken. Where reading is cheap
 * and leaves the source as it is, they are first hashed side by side, with no copy. Any that this does not
 * show to be known is then fetched as usual. */
#include "state.h"

#include <string.h>

/* A server may remove what it has sent, and a solid archive would be unpacked once more. */
static bool source_can_be_read_twice(const struct intake *intake)
{
    const struct store *store = intake->source.store;
    return !store->is_server && !store->is_serial && !intake->options->run.bytes_per_second;
}

/* What a listed count or --deep says of a file is left to the usual way. */
static bool is_likely_unchanged(const struct intake *intake, const struct item *item)
{
    return item->to_fetch && item->has_finished_row && !item->non_data_event && !item->is_gone &&
           !item->parts && !item->has_listed_count && !item->kept && !item->outdated &&
           !intake->options->run.deep && times_unchanged_since_taken(item);
}

static void settle_if_known(struct intake *intake, struct item *item, struct buffer *text)
{
    struct digest digest;
    enum status status = results_state(intake->source.run, item->node).status;
    if (status != (*item->listed ? STATUS_MATCH : STATUS_UNLISTED) ||
        !results_digest(intake->source.run, item->node, method_of(ALG_SHA256), &digest))
        return;
    buffer_cut(text, 0);
    digest_format(text, &digest);
    if (strcmp(text->data, item->taken_sha256) != 0)
        return;
    item->to_fetch = false;
    item->file = item->seen.file;
    item->result.sha256 = item->taken_sha256;
    intake->summary->bytes_fetched += item->size;
    search_count_as_data(intake, item);
}

void unchanged_start(struct intake *intake, struct item *items, size_t count)
{
    struct run *run = intake->source.run;
    /* Only a look-up by content shows whether a file is that of a row which is to be taken again. */
    if (!source_can_be_read_twice(intake) || intake->has_rows_to_take_again)
        return;
    fetch_hold(run, true);
    for (struct item *item = items; item < items + count; item++) {
        item->is_being_hashed = is_likely_unchanged(intake, item);
        if (item->is_being_hashed)
            fetch_start(run, item->node, NULL);
    }
    fetch_hold(run, false);
}

void unchanged_settle(struct intake *intake)
{
    struct buffer text = { 0 };
    EACH (i, intake->items) {
        struct item *item = &intake->items.items[i];
        if (!item->is_being_hashed)
            continue;
        if (!fetch_wait(intake->source.run, item->node)) {
            source_give_up(&intake->source);
            break;
        }
        item->is_being_hashed = false;
        settle_if_known(intake, item, &text);
    }
    buffer_free(&text);
}
