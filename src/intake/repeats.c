/* Refusing a run that would deliver again what the folder has been given: by a feed of another name, or by a
 * ledger that has since been restored from a backup. */
#include "state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define LAST_RUN_HEADING "sumsight last run 1\n"
#define PAGE_ROWS 2000

struct overlap {
    struct intake *intake;
    const char *name; /* the first of the other feed's that this one would take */
    int64_t last_id;
};

static void check_name(void *context, const struct ledger_file *row)
{
    struct overlap *overlap = context;
    struct intake *intake = overlap->intake;
    overlap->last_id = row->id;
    if (!overlap->name && row->delivered_as && intake_includes(intake, row->name) &&
        !path_matches(&intake->options->run.tree.excludes, row->name))
        overlap->name = arena_text(&intake->arena, row->name);
}

/* Feeds may share a source and a folder if --include or --exclude keeps them apart. */
static const char *name_in_common(struct intake *intake, int64_t other_feed)
{
    struct overlap overlap = { intake };
    struct ledger_file_filter filter = { .feed = other_feed, .limit = PAGE_ROWS };
    while (!overlap.name && ledger_each(intake->ledger, &filter, check_name, &overlap))
        filter.after_id = overlap.last_id;
    return overlap.name;
}

bool repeats_check_other_feeds(struct intake *intake, const char *source, const char *to, struct error *err)
{
    const char *name = intake->options->feed;
    struct feed own;
    if (ledger_find_feed(intake->ledger, name, &own) && ledger_feed_has_files(intake->ledger, own.id))
        return true;
    struct routes routes = ledger_routes_to(intake->ledger, to, &intake->arena);
    bool ok = true;
    for (size_t i = 0; ok && i < routes.count; i++) {
        const struct route *other = &routes.items[i];
        char *other_source =
            store_canonical_place(other->source); /* an older ledger has it as it was typed */
        bool is_same = !strcmp(other->source, source) || !strcmp(other_source, source);
        const char *shared = is_same ? name_in_common(intake, other->feed) : NULL;
        if (shared)
            ok = FAIL(err, 0,
                      "the feed %s takes this source to this folder, and a new feed %s would deliver %s "
                      "and the rest "
                      "again; give --feed %s, or another --to, or first import the files of %s into %s "
                      "with sumsight ledger",
                      other->feed_name, name, shared, other->feed_name, other->feed_name, name);
        free(other_source);
    }
    free(routes.items);
    return ok && ledger_is_ok(intake->ledger, err);
}

static char *last_run_path(const char *staging_path)
{
    return xformat("%s-last-run", staging_path);
}

/* If this file is damaged or out of date, the worst result is that a restore goes unnoticed. So it is neither
 * synced nor checked. */
void repeats_record_run(struct intake *intake)
{
    if (intake->has_recorded_run)
        return;
    char *path = last_run_path(intake->to.staging_path),
         *text = xformat(LAST_RUN_HEADING "%" PRId64 "\n", intake->run_number);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd >= 0) {
        fd_write_all(fd, text, strlen(text));
        close(fd);
    }
    intake->has_recorded_run = true;
    free(path);
    free(text);
}

bool repeats_check_ledger(struct intake *intake, const char *to, struct token owner, struct error *err)
{
    char *staging = staging_path_of(to, owner), *path = last_run_path(staging);
    struct buffer text = { 0 };
    struct feed feed;
    int64_t run = 0;
    marker_read_file(path, &text, &(struct error){ 0 });
    struct span all = span_of(buffer_string(&text));
    bool is_noted = span_starts_nocase(all, LAST_RUN_HEADING) && span_ends_nocase(all, "\n") &&
                    span_number(span_trim(span_from(all, strlen(LAST_RUN_HEADING))), &run);
    bool is_current = !is_noted || (ledger_find_feed(intake->ledger, intake->options->feed, &feed) &&
                                    ledger_has_reached_run(intake->ledger, feed.id, run));
    if (!is_current)
        error_set(err, 0,
                  "the ledger %s is older than the last delivery to this folder, as after a restore, and "
                  "would deliver files "
                  "again; import what was taken since with sumsight ledger import, and then remove %s",
                  ledger_path(intake->ledger), path);
    buffer_free(&text);
    free(staging);
    free(path);
    return ledger_is_ok(intake->ledger, err) && is_current;
}
