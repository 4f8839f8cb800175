/* What is remembered of the rows of the folder on screen, and whether their files have changed since. */
#include "history.h"

#include "sumsight/fingerprint.h"

#define COMPARISONS_AT_ONCE 4
/* On each return to a folder its rows are compared again, but a large tree only after a rest of this many
 * times what it took. */
#define REST_FACTOR 20

/* The latest look at the files of one check. */
struct comparison {
    uint64_t fingerprint; /* 0 until it is known */
    bool has_failed, is_busy;
    uint64_t visit; /* during which it was made */
    double next_at;
    atomic_bool cancelled;
};

struct recall {
    const struct delivery *delivery; /* these two are only compared with the view's */
    const struct node *node;
    char *folder; /* their place */
    uint64_t navigation_serial, visit;
    struct remembered_names names;
    struct map by_name;     /* name -> struct remembered */
    struct map comparisons; /* a check's token -> struct comparison */
    VECTOR(struct comparison *) busy;
    bool is_asking, is_stale;
};

struct lookup_job {
    struct job base;
    char *folder;
    struct remembered_names names;
};

struct comparison_job {
    struct job base;
    struct comparison *comparison;
    char *place;
    bool follows_links;
    uint64_t fingerprint;
    double seconds;
};

char *history_location(const struct delivery *delivery, const char *place)
{
    char *real = delivery_is_local(delivery) ? path_resolve(place) : NULL;
    return real ? real : xstrdup(place);
}

static void set_names(struct recall *recall, struct remembered_names names)
{
    map_free(&recall->by_name);
    remembered_names_free(&recall->names);
    recall->names = names;
    EACH (i, names)
        *map_put(&recall->by_name, names.items[i].name, strlen(names.items[i].name)) = &names.items[i];
}

/* Trouble with the history is told only to someone who asks for it, with H. */
static void look_up(void *data)
{
    struct lookup_job *job = data;
    char *location = history_location(job->base.delivery, job->folder);
    if (!history_recall_folder(location, HISTORY_BUSY_MS, &job->names, &(struct error){ 0 }))
        remembered_names_free(&job->names);
    free(location);
}

static void looked_up(struct browser *browser, void *data)
{
    struct lookup_job *job = data;
    struct recall *recall = browser->history.recall;
    recall->is_asking = false;
    browser->dirty |= job->names.count || recall->names.count;
    if (!strcmp(job->folder, recall->folder))
        set_names(recall, job->names);
    else
        remembered_names_free(&job->names);
    free(job->folder);
}

static void follow_navigation(struct browser *browser, struct recall *recall)
{
    char *folder = delivery_full_path(browser->view.delivery, browser->view.folder);
    if (!recall->folder || strcmp(folder, recall->folder) != 0) {
        set_names(recall, (struct remembered_names){ 0 });
        EACH (i, recall->busy)
            recall->busy.items[i]->cancelled = true;
    }
    free(recall->folder);
    recall->folder = folder;
    recall->delivery = browser->view.delivery;
    recall->node = browser->view.folder;
    recall->navigation_serial = browser->navigation_serial;
    recall->visit++;
    recall->is_stale = true;
}

static void start_lookup(struct browser *browser, struct recall *recall)
{
    struct lookup_job *job = job_new(sizeof *job, browser->view.delivery, look_up, looked_up);
    job->folder = xstrdup(recall->folder);
    recall->is_asking = true;
    recall->is_stale = false;
    job_start(browser, job);
}

static const struct remembered *stored_for(const struct browser *browser, const struct node *node)
{
    const struct recall *recall = browser->history.recall;
    const struct view *view = &browser->view;
    if (!recall || recall->delivery != view->delivery || recall->node != view->folder ||
        node->parent != view->folder || view_is_flat(view))
        return NULL;
    if (node->kind != NODE_FOLDER && node->kind != NODE_FILE)
        return NULL;
    return map_get(&recall->by_name, node->name, strlen(node->name));
}

static struct comparison *comparison_of(const struct recall *recall, const struct remembered *stored)
{
    return map_get(&recall->comparisons, &stored->own.token, sizeof stored->own.token);
}

/* To list a server is to use it, which the user has not asked for. */
static bool can_compare(const struct browser *browser, const struct remembered *stored)
{
    return stored->own.fingerprint && !browser->view.delivery->is_on_server;
}

static void compare(void *data)
{
    struct comparison_job *job = data;
    double started = clock_seconds();
    job->fingerprint = fingerprint_now(job->place, job->follows_links, &job->comparison->cancelled);
    job->seconds = clock_seconds() - started;
}

static void compared(struct browser *browser, void *data)
{
    struct comparison_job *job = data;
    struct recall *recall = browser->history.recall;
    struct comparison *comparison = job->comparison;
    EACH (i, recall->busy)
        if (recall->busy.items[i] == comparison)
            recall->busy.items[i] = recall->busy.items[--recall->busy.count];
    comparison->is_busy = false;
    if (!comparison->cancelled) {
        comparison->fingerprint = job->fingerprint;
        comparison->has_failed = !job->fingerprint;
        comparison->next_at = clock_seconds() + REST_FACTOR * job->seconds;
    }
    browser->dirty = true;
    free(job->place);
}

static void compare_if_due(struct browser *browser, struct recall *recall, const struct remembered *stored)
{
    struct comparison *comparison = comparison_of(recall, stored);
    if (!comparison) {
        comparison = arena_alloc(&recall->comparisons.keys, sizeof *comparison);
        *map_put(&recall->comparisons, &stored->own.token, sizeof stored->own.token) = comparison;
    }
    if (comparison->is_busy || comparison->visit == recall->visit)
        return;
    comparison->visit = recall->visit;
    if (clock_seconds() < comparison->next_at)
        return;
    comparison->is_busy = true;
    comparison->cancelled = false;
    PUSH(recall->busy, comparison);
    struct comparison_job *job = job_new(sizeof *job, NULL, compare, compared);
    job->comparison = comparison;
    job->place = xstrdup(stored->own.place);
    job->follows_links = stored->own.follows_links;
    job_start(browser, job);
}

void history_recall_rows(struct browser *browser, struct node *const *rows, size_t count)
{
    if (!history_is_on(browser))
        return;
    if (!browser->history.recall)
        browser->history.recall = xcalloc(1, sizeof(struct recall));
    struct recall *recall = browser->history.recall;
    if (recall->navigation_serial != browser->navigation_serial || recall->node != browser->view.folder)
        follow_navigation(browser, recall);
    if (recall->is_stale && !recall->is_asking)
        start_lookup(browser, recall);
    for (size_t i = 0; i < count && recall->busy.count < COMPARISONS_AT_ONCE; i++) {
        const struct remembered *stored = stored_for(browser, rows[i]);
        if (stored && can_compare(browser, stored) &&
            (history_fills_row(browser, rows[i]) || rows[i] == view_current(&browser->view)))
            compare_if_due(browser, recall, stored);
    }
}

void history_recall_again(struct browser *browser)
{
    if (browser->history.recall)
        browser->history.recall->is_stale = true;
}

struct recollection history_recollection_of(const struct browser *browser, const struct node *node)
{
    const struct remembered *stored = stored_for(browser, node);
    const struct comparison *comparison = stored ? comparison_of(browser->history.recall, stored) : NULL;
    if (stored && (!can_compare(browser, stored) || (comparison && comparison->has_failed)))
        return (struct recollection){ stored, FILES_CANNOT_BE_COMPARED };
    if (!comparison || !comparison->fingerprint)
        return (struct recollection){ stored, FILES_NOT_COMPARED };
    return (struct recollection){ stored, comparison->fingerprint == stored->own.fingerprint
                                              ? FILES_SAME
                                              : FILES_CHANGED };
}

/* An archive's members are not judged in the folder around it, so "no checksum" there is no result for them.
 */
bool history_fills_row(const struct browser *browser, const struct node *node)
{
    if (delivery_in_row(browser, node))
        return false;
    struct node_state state;
    struct totals totals = { 0 };
    results_states(browser->view.delivery->run, (struct node *const *)&node, 1, &state, &totals);
    if (node->kind != NODE_FOLDER)
        return !state.status || (state.status == STATUS_UNLISTED && !state.is_waived) ||
               state.status == STATUS_PENDING;
    const int64_t *files = totals.files;
    if (state.status == STATUS_ERROR || files[STATUS_MISMATCH] || files[STATUS_MISSING] ||
        files[STATUS_ERROR])
        return false;
    /* A look at the top of a delivery says nothing of the damage that was found further down. */
    const struct remembered *stored = stored_for(browser, node);
    if (stored && history_is_adverse(remembered_entry(stored)) &&
        delivery_leaves_unread(browser->view.delivery, node))
        return true;
    if (files[STATUS_MATCH])
        return false;
    return !state.has_totals || files[STATUS_PENDING] || !(files[STATUS_UNLISTED] || files[STATUS_SKIPPED]);
}
