#include "waivers.h"

#include "digests.h"
#include "schedule.h"
#include "split/split.h"

#include <string.h>

#define POLL_SECONDS 0.02
#define ABSENT "absent"

/* What a waiver is bound to, for one file as it is now. */
struct binding {
    struct verdict verdict;
    struct buffer content, claim;
};

static void binding_free(struct binding *binding)
{
    verdict_free(&binding->verdict);
    buffer_free(&binding->content);
    buffer_free(&binding->claim);
}

/* The file whose bytes stand for a row's content: for a member, its archive. NULL if there is no such file.
 */
static struct node *content_holder(struct node *node)
{
    if (node->flags & NODE_MEMBER)
        return node_child(node->parent, span_to(span_of(node->name), strcspn(node->name, "/")));
    return node->kind == NODE_FILE ? node : NULL;
}

/* The list's own algorithm may be weak, or may not have been computed, so the content is always its SHA-256.
 */
static bool find_content(struct node *node, const struct verdict *verdict, struct buffer *content)
{
    const struct node *holder = content_holder(node);
    struct digest digest;
    if (node->details && node->details->failure)
        return false;
    if (holder && node_digest(holder, method_of(ALG_SHA256), &digest)) {
        buffer_text(content, "sha256:");
        digest_format(content, &digest);
    } else if (!holder && node->kind == NODE_ABSENT && verdict->cause == CAUSE_RENAMED) {
        buffer_format(content, ABSENT ", and here as %s", verdict->other);
    } else if (!holder && node->kind != NODE_FOLDER && node->kind != NODE_FAULTY) {
        buffer_text(content, node->kind == NODE_ABSENT     ? ABSENT
                             : node->kind == NODE_DANGLING ? "a link to nothing"
                                                           : "a special file");
    }
    return content->length;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The digests, sizes and counts that failed, but not where they stand: a list may be renamed, or gain lines.
 */
static void find_claim(const struct node *node, const struct verdict *verdict, struct buffer *claim)
{
    VECTOR(char *) failed = { 0 };
    EACH (i, verdict->checks) {
        const struct check *check = &verdict->checks.items[i];
        if (check->differs || verdict->status != STATUS_MISMATCH)
            PUSH(failed, xformat("%s, %s bytes", check->expected ? check->expected : "no digest",
                                 check->expected_size < 0 ? "any" : label_count(check->expected_size).text));
        if (check->count_differs || (check->has_count && verdict->status != STATUS_MISMATCH))
            PUSH(failed, xformat("%s records", label_count(check->expected_records).text));
    }
    SORT(failed, by_text);
    buffer_text(claim, status_name(verdict->status));
    EACH (i, failed)
        if (!i || strcmp(failed.items[i], failed.items[i - 1]) != 0)
            buffer_format(claim, "; %s", failed.items[i]);
    if (verdict->reason &&
        (verdict->status == STATUS_ERROR || (!failed.count && verdict->status != STATUS_UNLISTED)))
        buffer_format(claim, "; %s", verdict->reason);
    if (node->details && node->details->deep_error)
        buffer_format(claim, "; %s", node->details->deep_error);
    /* A part that is lost from the end has no row, and leaves the others as they were. */
    if (node_whole(node))
        buffer_format(claim, "; one of %zu parts", node_split_file(node_whole(node))->series.members.count);
    EACH (i, failed)
        free(failed.items[i]);
    free(failed.items);
}

/* False if the content is not known. */
static bool find_binding(const struct run *run, struct node *node, struct binding *binding)
{
    buffer_cut(&binding->content, 0);
    buffer_cut(&binding->claim, 0);
    run_fill_verdict(run, node, "", &binding->verdict);
    find_claim(node, &binding->verdict, &binding->claim);
    return find_content(node, &binding->verdict, &binding->content);
}

/* NULL if it holds. A run that read only some files may not have seen that a missing one was renamed. */
static const char *why_lapsed(const struct waiver *waiver, const struct binding *binding)
{
    bool is_still_absent =
        !strcmp(waiver->content, ABSENT) && span_starts_nocase(span_of(binding->content.data), ABSENT);
    if (!is_still_absent && strcmp(waiver->content, binding->content.data) != 0)
        return "its waiver has lapsed, because the file has changed";
    if (strcmp(waiver->claim, binding->claim.data) != 0)
        return "its waiver has lapsed, because it now fails another check";
    return NULL;
}

void run_set_waiver(struct run *run, struct node *node, const struct waiver *waiver)
{
    struct node_details *details = node_details_of(run, node);
    int change = (waiver != NULL) - (details->waiver != NULL);
    details->waiver = waiver;
    details->lapsed = NULL;
    for (struct node *folder = node->parent; change && folder; folder = folder->parent)
        folder_state_of(run, folder)->totals.waived[node->status] += change;
}

void waivers_suspend(struct run *run, struct node *node)
{
    if (node->details && (node->details->waiver || node->details->lapsed))
        run_set_waiver(run, node, NULL);
}

static void read_content(struct run *run, struct node *node)
{
    struct node *holder = content_holder(node);
    if (holder && !node_digest(holder, method_of(ALG_SHA256), &(struct digest){ 0 }))
        schedule_add_method(run, holder, method_of(ALG_SHA256));
}

struct application {
    struct run *run;
    struct binding binding;
    struct buffer path;
};

static void apply_to_node(void *context, struct node *node)
{
    struct application *application = context;
    struct run *run = application->run;
    if (!(STATUS_BIT(node->status) & WAIVABLE_STATUSES) || !node->parent)
        return;
    waivers_suspend(run, node);
    buffer_cut(&application->path, 0);
    node_path(&application->path, node, NULL);
    const struct waiver *waiver = map_get(&run->waivers, application->path.data, application->path.length);
    if (!waiver)
        return;
    if (!find_binding(run, node, &application->binding)) {
        read_content(run, node);
        return;
    }
    const char *lapsed = why_lapsed(waiver, &application->binding);
    run_set_waiver(run, node, lapsed ? NULL : waiver);
    node->details->lapsed = lapsed;
}

static void apply_all(struct run *run)
{
    struct application application = { .run = run };
    run_visit(run->tree->root, apply_to_node, &application);
    binding_free(&application.binding);
    buffer_free(&application.path);
    schedule_submit(run);
}

void waivers_apply(struct run *run)
{
    if (run->waivers.count)
        apply_all(run);
}

void waivers_add(struct waivers *waivers, const struct waiver *waiver)
{
    struct arena *text = &waivers->text;
    PUSH(*waivers, (struct waiver){ arena_text(text, waiver->path), arena_text(text, waiver->content),
                                    arena_text(text, waiver->claim), arena_text(text, waiver->reason),
                                    arena_text(text, waiver->by), arena_text(text, waiver->at) });
}

void waivers_free(struct waivers *waivers)
{
    free(waivers->items);
    arena_free(&waivers->text);
    *waivers = (struct waivers){ 0 };
}

void run_take_waivers(struct run *run, struct waivers *waivers)
{
    run_lock(run);
    bool had_any = run->waivers.count;
    map_free(&run->waivers);
    /* Verdicts that were handed out point at the earlier ones, so those are kept until the run is closed. */
    EACH (i, *waivers) {
        struct waiver *kept = arena_alloc(&run->arena, sizeof *kept);
        *kept = waivers->items[i];
        *map_put(&run->waivers, kept->path, strlen(kept->path)) = kept;
    }
    arena_adopt(&run->arena, &waivers->text);
    if (had_any || waivers->count) {
        apply_all(run);
        run_notify(run);
    }
    run_unlock(run);
    waivers_free(waivers);
}

static void wait_for_content(struct run *run, struct node *node)
{
    const struct node *holder = content_holder(node);
    while (holder && holder->flags & (NODE_QUEUED | NODE_BUSY))
        condition_wait_until(&run->changed, &run->lock, clock_seconds() + POLL_SECONDS);
}

static bool add_waiver(struct run *run, struct node *node, struct waiver waiver, struct waivers *waivers,
                       struct error *err)
{
    struct binding binding = { 0 };
    const struct verdict *verdict = &binding.verdict;
    bool is_bound = find_binding(run, node, &binding),
         is_waivable = STATUS_BIT(node->status) & WAIVABLE_STATUSES;
    if (!is_waivable) {
        error_set(err, 0, "%s has no problem to waive", verdict->path);
    } else if (!is_bound) {
        error_set(err, 0, "%s cannot be waived, because its content is not known: %s", verdict->path,
                  verdict->reason ? verdict->reason : "it was not read");
    } else {
        waiver.path = verdict->path;
        waiver.content = binding.content.data;
        waiver.claim = binding.claim.data;
        waivers_add(waivers, &waiver);
    }
    binding_free(&binding);
    return is_waivable && is_bound;
}

bool run_make_waivers(struct run *run, const struct nodes *files, const struct waiver *statement,
                      struct waivers *waivers, struct error *err)
{
    run_lock(run);
    EACH (i, *files) {
        struct node *holder = content_holder(files->items[i]);
        if (holder)
            holder->flags |= NODE_REQUESTED;
        read_content(run, files->items[i]);
        run_yield_lock(run, i);
    }
    schedule_submit(run);
    bool made = true;
    for (size_t i = 0; made && i < files->count; i++) {
        wait_for_content(run, files->items[i]);
        made = add_waiver(run, files->items[i], *statement, waivers, err);
        run_yield_lock(run, i);
    }
    run_unlock(run);
    return made;
}
