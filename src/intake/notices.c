/* Notices on the content of files that are about to be delivered. A notice stops no file; --deep does. */
#include "state.h"

/* A part's columns are compared with those of the files so many places before and after it. */
#define NEIGHBOUR_LIMIT ((size_t)1024)

void notice_log(struct intake *intake, const struct notice *notice)
{
    struct buffer text = { 0 };
    notice_text(notice, &text);
    if (notice->tally.count > 1) {
        buffer_text(&text, ": ");
        path_tally_describe(&notice->tally, 10, &text);
    }
    const char *event = notice_kind_name(notice->topic.kind), *path = notice->tally.paths.items[0];
    /* A count that cannot be checked comes with every file of its feed, and is no news. */
    if (!intake->options->dry_run)
        outcome_log(intake,
                    &(struct item){ .non_data_event = event, .result = { path, .reason = text.data } },
                    notice->topic.kind != NOTICE_UNUSED);
    intake->options->warn(intake->options->context, event, path, text.data);
    buffer_free(&text);
}

void notices_log_content(struct intake *intake, const struct item *items, size_t count)
{
    size_t first = (size_t)(items - intake->items.items);
    size_t end = MIN(first + count + NEIGHBOUR_LIMIT, intake->items.count);
    struct nodes delivered = { 0 }, neighbours = { 0 };
    for (size_t i = 0; i < count; i++)
        if (items[i].to_deliver)
            PUSH(delivered, items[i].node);
    for (size_t i = first - MIN(first, NEIGHBOUR_LIMIT);
         delivered.count && intake->options->run.deep && i < end; i++)
        PUSH(neighbours, intake->items.items[i].node);
    struct notices notices = { 0 };
    fetch_content_notices(intake->source.run, &delivered, &neighbours, &notices);
    EACH (i, notices)
        notice_log(intake, &notices.items[i]);
    notices_free(&notices);
    free(delivered.items);
    free(neighbours.items);
}
