#include "compare.h"

#include "digests.h"
#include "schedule.h"

#include <string.h>

const struct notice_topic notice_lacks_link = { NOTICE_NOT_COPIED, "the copy lacks", "link" },
                          notice_lacks_special_file = { NOTICE_NOT_COPIED, "the copy lacks", "special file" },
                          notice_link_followed = { NOTICE_NOT_COPIED,
                                                   "the copy has the target's content in place of", "link" };
static const struct notice_topic
    empty_folder = { NOTICE_NOT_COPIED, "the copy lacks", "empty folder" },
    own_folder = { NOTICE_SET_ASIDE, "the source has files that were replaced or are unfinished, in",
                   "folder" },
    link_made = { NOTICE_NOT_COPIED, "the copy has a link in place of", "original" };

struct pairing {
    struct request_state *request;
    struct nodes originals;
    struct sidecar *sidecar;
    struct folder_cache in_source, in_copy;
};

static void collect(void *context, struct node *node)
{
    PUSH(((struct pairing *)context)->originals, node);
}

struct node *compare_counterpart(struct run *run, const char *path)
{
    struct node *node = run->tree->root;
    for (struct span rest = span_of(path); rest.length;) {
        struct span name = span_to(rest, span_index(rest, '/'));
        struct node *child = node_is_scanned(node) ? node_child(node, name) : NULL;
        bool last = name.length == rest.length;
        if (child && child->excluded)
            return child;
        if (!child || (!last && (!node_is_scanned(child) || node_problem(child)))) {
            struct node *barrier = child ? child : node, *absent = run_absent_node(run, node, rest.at);
            if (node_problem(barrier) && (barrier->kind == NODE_FOLDER || barrier->kind == NODE_FAULTY))
                run_set_failure(run, absent, node_problem(barrier));
            return absent;
        }
        node = child;
        span_split(&rest, '/');
    }
    return node;
}

void compare_fail_for_source(struct run *run, struct node *node, const char *why)
{
    char *text = xformat("in the source: %s", why);
    run_set_failure(run, node, text);
    free(text);
}

void compare_fail_for_unread(struct run *run, struct node *copy, const struct node *original)
{
    if (copy->kind == NODE_FILE)
        compare_fail_for_source(run, copy,
                                original->details->failure ? original->details->failure : "not read");
}

/* A hard or symbolic link to the source always equals it. A stamp holds the inode's number but not its
 * device, so only equal stamps need a closer look. */
static bool is_same_file(struct pairing *pairing, const struct node *original, const struct node *copy)
{
    struct run *run = pairing->request->run;
    struct store_entry a, b;
    struct error err;
    if (!copy || run->tree->store->lists_facts || run->source->tree->store->lists_facts ||
        original->kind != NODE_FILE || copy->kind != NODE_FILE ||
        (original->stamp != copy->stamp && original->store_order != copy->store_order))
        return false;
    return !tree_inspect_again(run->source->tree, &pairing->in_source, original, &a, &err) ||
                   !tree_inspect_again(run->tree, &pairing->in_copy, copy, &b, &err)
               ? original->stamp == copy->stamp
               : file_id_equal(a.id, b.id);
}

/* Locked. For what has no content to compare. `copy` is NULL if there is nothing at its path. */
static void compare_structure(struct run *run, const struct node *original, struct node *copy)
{
    bool is_there = copy && copy->kind == original->kind;
    if (original->kind == NODE_SPECIAL) {
        if (is_there && !strcmp(node_problem(original), node_problem(copy)))
            node_details_of(run, copy)->counterpart = (struct node *)original;
        else
            run_add_notice(run, original, &notice_lacks_special_file);
    } else if (original->kind == NODE_FOLDER && original->extra->is_set_aside) {
        run_add_notice(run, original, &own_folder);
    } else if (is_there && node_is_link(original) != node_is_link(copy)) {
        run_add_notice(run, copy, node_is_link(original) ? &notice_link_followed : &link_made);
    } else if (!is_there && original->kind == NODE_FOLDER &&
               !(node_is_scanned(original) && original->extra->child_count)) {
        run_add_notice(run, original, node_is_link(original) ? &notice_lacks_link : &empty_folder);
    }
}

/* Locked. */
static void pair(struct pairing *pairing, struct node *original, struct node *copy, bool same_file)
{
    struct run *run = pairing->request->run;
    node_details_of(run, copy)->counterpart = original;
    if (node_problem(original)) {
        compare_fail_for_source(run, copy, node_problem(original));
    } else if (same_file) {
        run_set_failure(run, copy, "it is a link to the source's own file, so comparing them proves nothing");
    } else {
        bool sized = !node_is_sequential(original);
        run_add_claims(run, copy, claim_new(&run->arena, NULL, sized ? original->size : -1),
                       pairing->sidecar);
        pairing->sidecar->counts.claims++;
        if (copy->kind == NODE_FILE)
            copy->flags |= NODE_AWAITED;
    }
    if (!copy->status)
        PUSH(pairing->request->claimed, copy);
}

void compare_pair_up(struct request_state *request)
{
    struct run *run = request->run, *source = run->source;
    bool of_files = request->what.detached.count;
    const char *file = run->options.source;
    run_request(source, &(struct request){ .folder = of_files ? NULL : "",
                                           .recursive = true,
                                           .detached = { &file, of_files, 1 } });
    while (!run_wait_finished(source, 60))
        continue;
    struct pairing pairing = { .request = request };
    run_lock(source);
    run_visit(source->tree->root, collect, &pairing);
    run_unlock(source);

    struct buffer path = { 0 };
    EACH (i, pairing.originals) {
        struct node *original = pairing.originals.items[i];
        buffer_cut(&path, 0);
        node_path(&path, original, NULL);
        /* This also lists the linked folders that the walk left out. */
        struct node *found = of_files ? NULL : tree_find(run->tree, path.data);
        if (found)
            tree_inspect(run->tree, &found, 1);
        bool same_file = is_same_file(&pairing, original, found);
        bool has_content =
            original->kind != NODE_SPECIAL && (original->kind != NODE_FOLDER || node_problem(original));
        run_lock(run);
        if (!i) {
            pairing.sidecar = run_new_sidecar(run, run->options.source);
            pairing.sidecar->format = "source";
            PUSH(run->sidecars, pairing.sidecar);
        }
        if (!of_files && original->parent)
            compare_structure(run, original, found);
        if (has_content && (!of_files || request->added.count))
            pair(&pairing, original, of_files ? request->added.items[0] : compare_counterpart(run, path.data),
                 same_file);
        run_unlock(run);
    }
    buffer_free(&path);
    folder_cache_clear(&pairing.in_source);
    folder_cache_clear(&pairing.in_copy);
    free(pairing.originals.items);
}

/* Locked. The copy's files that need their originals' digests. One that it lacks does only if an extra one
 * there could be it, renamed. */
static struct nodes choose_copies(struct request_state *request)
{
    struct run *run = request->run;
    struct map extra_sizes = { 0 };
    struct nodes chosen = { 0 };
    EACH (i, request->added) {
        int64_t size = request->added.items[i]->size;
        if (!request->added.items[i]->claims && request->added.items[i]->kind == NODE_FILE &&
            !run->sample.count)
            *map_put(&extra_sizes, &size, sizeof size) = run;
    }
    EACH (i, request->added) {
        struct node *copy = request->added.items[i],
                    *original = copy->claims && copy->details ? copy->details->counterpart : NULL;
        int64_t size = original ? original->size : 0;
        if (copy->flags & NODE_SKIPPED && copy->flags & NODE_AWAITED) {
            copy->flags &= ~NODE_AWAITED;
            schedule_update(run, copy);
        }
        if (original && (copy->flags & NODE_AWAITED ||
                         (copy->status == STATUS_MISSING && map_get(&extra_sizes, &size, sizeof size))))
            PUSH(chosen, copy);
    }
    map_free(&extra_sizes);
    return chosen;
}

/* Both locked. */
static void read_pairs(struct run *run, const struct nodes *copies)
{
    struct run *source = run->source;
    source->finished_reads.count = 0;
    EACH (i, *copies) {
        struct node *copy = copies->items[i], *original = copy->details->counterpart;
        if (compare_uses_checksums(run)) /* otherwise it is being read already */
            schedule_add_method(run, copy, method_of(ALG_SHA256));
        node_details_of(source, original)->counterpart = copy;
        schedule_add_method(source, original, method_of(ALG_SHA256));
        if (!(original->flags & (NODE_QUEUED | NODE_BUSY))) /* recalled, or cancelled */
            PUSH(source->finished_reads, original);
    }
    schedule_submit(source);
}

/* Both locked. */
static void deliver(struct run *run, const struct node *original)
{
    struct node *copy = original->details->counterpart;
    struct parsed_digest listed = { .guessed = false };
    if (node_digest(original, method_of(ALG_SHA256), &listed.digest)) {
        copy->claims = NULL; /* the size alone */
        run_add_claims(run, copy, claim_new(&run->arena, &listed, original->size), run->sidecars.items[0]);
        if (original->details->read_at && !copy->details->read_at)
            copy->details->read_at = original->details->read_at;
    } else {
        compare_fail_for_unread(run, copy, original);
    }
    copy->flags &= ~NODE_AWAITED;
    schedule_update(run, copy);
}

void compare_collect(struct request_state *request)
{
    struct run *run = request->run, *source = run->source;
    run_lock(run);
    struct nodes copies = choose_copies(request);
    run_unlock(run);
    if (compare_uses_checksums(run))
        compare_by_checksums(run, &copies);
    run_lock(run);
    run_lock(source);
    read_pairs(run, &copies);
    free(copies.items);
    for (size_t awaited = copies.count; awaited;) {
        EACH (i, source->finished_reads)
            deliver(run, source->finished_reads.items[i]);
        awaited -= source->finished_reads.count;
        source->finished_reads.count = 0;
        schedule_submit(run);
        run_unlock(run);
        while (awaited && !source->finished_reads.count)
            pthread_cond_wait(&source->changed, &source->lock);
        run_unlock(source);
        run_lock(run);
        run_lock(source);
    }
    run_unlock(source);
    schedule_submit(run);
    run_unlock(run);
}
