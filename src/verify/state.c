/* What a run keeps on its nodes. */
#include "state.h"

#include "content/content.h"
#include "sample.h"
#include "split/split.h"
#include "waivers.h"

#include <string.h>

struct node_details *node_details_of(struct run *run, struct node *node)
{
    if (!node->details)
        node->details = arena_alloc(&run->arena, sizeof *node->details);
    return node->details;
}

struct folder_state *folder_state_of(struct run *run, struct node *folder)
{
    struct node_details *details = node_details_of(run, folder);
    if (!details->folder) {
        details->folder = arena_alloc(&run->arena, sizeof *details->folder);
        PUSH(run->details_to_free, details);
    }
    return details->folder;
}

void run_notify(struct run *run)
{
    run->progress.generation++;
    if (run->options.wakeup && !run->wakeup_sent)
        wakeup_send(run->options.wakeup);
    run->wakeup_sent = true;
}

static void count(struct run *run, struct node *node, enum status from, enum status to)
{
    if (node_split_file(node))
        return; /* its parts are counted */
    int64_t size = node->size;
    for (struct node *folder = node->parent ? node->parent : node; folder; folder = folder->parent) {
        struct totals *totals = &folder_state_of(run, folder)->totals;
        totals->files[from]--;
        totals->bytes[from] -= size;
        totals->files[to]++;
        totals->bytes[to] += size;
    }
}

static bool is_only_counted(const struct run *run, const struct node *node)
{
    if (node->status != STATUS_UNLISTED || !node->details || node_split_file(node))
        return false;
    if (node->details->saved)
        return verdict_is_only_counted(node->details->saved);
    return counts_agree(run, node_whole(node) ? node_whole(node) : node);
}

static void update_counted_total(struct run *run, struct node *node)
{
    int change = is_only_counted(run, node) - !!(node->flags & NODE_ONLY_COUNTED);
    node->flags ^= change ? NODE_ONLY_COUNTED : 0;
    for (struct node *folder = node->parent; change && folder; folder = folder->parent)
        folder_state_of(run, folder)->totals.counted += change;
}

void run_set_status(struct run *run, struct node *node, enum status status)
{
    const struct split_file *split = node->status != status ? node_split_file(node) : NULL;
    if (node->status != status) {
        waivers_suspend(run, node);
        count(run, node, node->status, status);
    }
    node->status = (uint8_t)status;
    update_counted_total(run, node);
    for (size_t i = 0; split && i < split->parts.count; i++)
        if (split->parts.items[i]->flags & NODE_PLANNED)
            run_set_status(run, split->parts.items[i], run_judge(run, split->parts.items[i]));
    run_notify(run);
}

void run_set_size(struct run *run, struct node *node, int64_t size)
{
    if (node->size == size)
        return;
    count(run, node, node->status, STATUS_NONE);
    node->size = size;
    count(run, node, STATUS_NONE, node->status);
}

void run_set_failure(struct run *run, struct node *node, const char *why)
{
    waivers_suspend(run, node);
    node_details_of(run, node)->failure = arena_text(&run->arena, why);
    node->details->fault = FAULT_UNKNOWN;
}

bool run_reads_only_if_asked(const struct run *run)
{
    return run->options.on_demand && !run->options.hooks && !run->options.is_copying;
}

void run_lock(struct run *run)
{
    pthread_mutex_lock(&run->turnstile);
    pthread_mutex_lock(&run->lock);
    pthread_mutex_unlock(&run->turnstile);
}

void run_unlock(struct run *run)
{
    pthread_mutex_unlock(&run->lock);
}

void run_yield_lock(struct run *run, size_t step)
{
    if (step % 1024 == 1023) {
        run_unlock(run);
        run_lock(run);
    }
}

const struct node_extra *run_damaged_root(const struct run *run)
{
    const struct node *root = run->tree->root;
    return node_is_scanned(root) && root->extra->damage ? root->extra : NULL;
}

static struct buffer absent_key(const struct node *folder, const char *name)
{
    struct buffer key = { 0 };
    buffer_add(&key, &folder, sizeof(struct node *));
    buffer_text(&key, name);
    return key;
}

struct node *run_find_absent(const struct run *run, const struct node *folder, const char *name)
{
    struct buffer key = absent_key(folder, name);
    struct node *node = map_get(&run->absent, key.data, key.length);
    buffer_free(&key);
    return node;
}

/* An archive shows a member such as "../x" as a faulty child of the root, with that whole path as its name.
 */
static struct node *refused_member(const struct run *run, const struct node *folder, const char *name)
{
    const struct node *root = run->tree->root;
    if (!run->tree->store->lists_facts || !strchr(name, '/') || !node_is_scanned(root))
        return NULL;
    struct buffer path = { 0 };
    node_path_of_name(&path, folder, name);
    struct node *node = node_child(root, span_of(path.data));
    buffer_free(&path);
    return node && node->kind == NODE_FAULTY ? node : NULL;
}

struct node *run_absent_node(struct run *run, struct node *folder, const char *name)
{
    struct node *refused = refused_member(run, folder, name);
    if (refused)
        return refused;
    struct buffer key = absent_key(folder, name);
    struct node **place = (struct node **)map_put(&run->absent, key.data, key.length);
    buffer_free(&key);
    if (!*place) {
        *place = node_new(&run->arena, folder, span_of(name), NODE_ABSENT);
        struct folder_state *state = folder_state_of(run, folder);
        PUSH(state->extras, *place);
        if (run_damaged_root(run)) {
            run_set_failure(run, *place, "it was not seen, and may lie past the damage in the archive");
            (*place)->details->fault = FAULT_ARCHIVE;
        }
    }
    return *place;
}

struct sidecar *run_new_sidecar(struct run *run, const char *path)
{
    struct sidecar *sidecar = arena_alloc(&run->arena, sizeof *sidecar);
    char *whole_path = xformat("%s%s", run->outer ? run->list_prefix : "", path);
    sidecar->path = arena_text(&run->arena, whole_path);
    free(whole_path);
    return sidecar;
}

void run_add_claims(struct run *run, struct node *node, struct claim *claims, struct sidecar *sidecar)
{
    split_on_claimed(node);
    waivers_suspend(run, node);
    struct claim *last = claims;
    for (last->sidecar = sidecar; last->next; last->sidecar = sidecar)
        last = last->next;
    for (const struct claim *claim = claims; claim; claim = claim->next)
        run->rules.unlabelled_digests += !!(claim->flags & CLAIM_GUESSED);
    last->next = node->claims;
    node->claims = claims;
    counts_add_claims(run, node, claims, last->next);
    run->listed_digests.count = 0;
    if (node->flags & NODE_EXAMINED) {
        node->flags &= ~NODE_EXAMINED;
        if (node->details)
            node->details->cause = CAUSE_NONE;
    }
}

static void add_details(const struct run *run, const struct node *node, struct file_facts *facts)
{
    const struct node_details *details = node->details;
    const struct node *whole = node_whole(node);
    facts->unpacking = details->has_unpacked_size ? UNPACKING_DONE
                       : details->decrypt_problem ? UNPACKING_UNAVAILABLE
                       : details->unpack_problem  ? UNPACKING_FAILED
                                                  : UNPACKING_NOT_TRIED;
    facts->unpacked_size = details->unpacked_size;
    facts->is_part = whole;
    facts->is_promised = details->promise;
    facts->whole_status = whole ? whole->status : STATUS_NONE;
    facts->has_counterpart = details->counterpart;
    facts->has_failed |= details->failure != NULL;
    facts->has_deep_error = details->deep_error;
    facts->copy = details->copy_result;
    facts->has_members = details->has_members;
    facts->has_bag_mismatch = details->bag_mismatch;
    facts->counts = counts_finding(run, node);
    facts->awaits_trailer_rule = counts_trailer_finding(run, node) == FINDING_UNKNOWN;
}

void run_get_facts(const struct run *run, const struct node *node, struct file_facts *facts)
{
    *facts = (struct file_facts){ 0 };
    facts->kind = node->kind;
    facts->role = node->role;
    facts->claims = node->claims;
    facts->computed = node->computed;
    facts->was_read = node->flags & NODE_READ;
    facts->size = node_is_sequential(node) && !facts->was_read ? -1 : node->size;
    facts->was_examined = node->flags & NODE_EXAMINED;
    facts->is_deferred = run->options.on_demand && !(node->flags & NODE_REQUESTED);
    facts->is_skipped = node->flags & NODE_SKIPPED;
    /* Each path is reported by one shard, and a manifest is about its own files only. */
    facts->is_out_of_scope =
        facts->is_skipped && (run->options.mode == RUN_MANIFEST || shard_excludes(run, node));
    facts->awaits_source = node->flags & NODE_AWAITED;
    facts->awaits_search = node->flags & NODE_AWAITS_SEARCH;
    facts->has_failed = facts->kind == NODE_FOLDER && node_problem(node);
    if (node->details)
        add_details(run, node, facts);
}

enum status run_judge(const struct run *run, const struct node *node)
{
    struct file_facts facts;
    run_get_facts(run, node, &facts);
    return judge(&facts, &run->rules);
}

enum status run_own_status(const struct run *run, const struct node *node)
{
    if (!node_whole(node))
        return node->status;
    struct file_facts facts;
    run_get_facts(run, node, &facts);
    facts.whole_status = STATUS_UNLISTED;
    return judge(&facts, &run->rules);
}

enum status run_status_of_bytes(const struct run *run, const struct node *node)
{
    if (!node_content(node))
        return run_own_status(run, node);
    struct file_facts facts;
    run_get_facts(run, node, &facts);
    facts.whole_status = STATUS_UNLISTED;
    facts.counts = FINDING_AGREES;
    facts.awaits_trailer_rule = false;
    return judge(&facts, &run->rules);
}

bool node_is_covered_list(const struct node *node)
{
    return node->flags & NODE_HAS_ENTRIES && node->details && node->details->sidecar;
}

bool node_is_encrypted(const struct node *node)
{
    return node->details && node->details->is_encrypted;
}

bool node_is_in_local_archive(const struct run *run, const struct node *node)
{
    const struct store *store = tree_store_of(run->tree, node);
    return store->lists_facts && !store->is_server;
}

struct node *node_whole(const struct node *node)
{
    struct node *whole = node->details ? node->details->whole : NULL;
    return whole && whole->claims ? whole : NULL;
}

struct split_file *node_split_file(const struct node *node)
{
    return node->details ? node->details->split : NULL;
}

bool node_awaits_deep(const struct run *run, const struct node *node)
{
    return run->options.deep && !(node->flags & NODE_READ) && !node_whole(node);
}

const struct totals *node_totals(const struct node *folder)
{
    return folder->details && folder->details->folder ? &folder->details->folder->totals : NULL;
}

const struct nodes *node_extras(const struct node *folder)
{
    return folder->details && folder->details->folder ? &folder->details->folder->extras : NULL;
}

static bool lacks_plain_text(const struct node *node)
{
    if (!node->details->decrypt_problem || node->details->failure || node->kind != NODE_FILE)
        return false;
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim_method(claim).unpacked)
            return true;
    return false;
}

enum cause node_cause(const struct node *node)
{
    if (!node->details || !status_is_problem(node->status))
        return CAUSE_NONE;
    if (node->details->cause)
        return node->details->cause;
    if (node->status == STATUS_MISSING && node->details->promise && !node->claims && !node_whole(node))
        return CAUSE_GAP;
    if (node->status == STATUS_MISMATCH && counts_differ(node))
        return CAUSE_RECORD_COUNT;
    if (node->details->deep_error && node->details->deep_cause && !node->details->failure)
        return node->details->deep_cause;
    if (node->status == STATUS_ERROR && lacks_plain_text(node))
        return CAUSE_ENCRYPTED;
    const struct node *whole = node_whole(node);
    return whole && whole->status == node->status && !node->details->failure ? node_cause(whole) : CAUSE_NONE;
}

/* A folder sorts as if its name ended in a slash. */
int node_path_order(const void *first, const void *second)
{
    const struct node *a = *(struct node *const *)first, *b = *(struct node *const *)second;
    size_t i = 0;
    while (a->name[i] && a->name[i] == b->name[i])
        i++;
    unsigned char x = a->name[i] || a->kind != NODE_FOLDER ? a->name[i] : '/';
    unsigned char y = b->name[i] || b->kind != NODE_FOLDER ? b->name[i] : '/';
    return x != y ? x - y : strcmp(a->name, b->name);
}

void run_visit(struct node *folder, visit_fn *visit, void *context)
{
    if (!folder->parent && folder->status)
        visit(context, folder);
    const struct nodes *extras = node_extras(folder);
    if (!extras)
        return;
    struct nodes rows = { 0 };
    bool sorted = !extras->count;
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        struct node *child = folder->extra->children[i];
        sorted &= child->kind != NODE_FOLDER;
        if (child->status || child->details)
            PUSH(rows, child);
    }
    EACH (i, *extras)
        PUSH(rows, extras->items[i]);
    if (!sorted)
        SORT(rows, node_path_order);
    EACH (i, rows) {
        if (rows.items[i]->status)
            visit(context, rows.items[i]);
        if (rows.items[i]->kind == NODE_FOLDER)
            run_visit(rows.items[i], visit, context);
    }
    free(rows.items);
}
