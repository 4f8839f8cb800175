/* The second pass over the lists. All are placed before any is published, and no step looks at the order in
 * which they came, so the result is the same on any number of threads. */
#include "strays.h"

#include "load.h"
#include "rivals.h"
#include "sister_lists.h"
#include "stray_scan.h"
#include "sumsight/overlay.h"

#include <limits.h>
#include <string.h>

struct waiting_list {
    struct stray_list list;
    struct pass *pass;
    struct placement placement;
    size_t found;
};

struct waiting_lists {
    struct waiting_list *items;
    size_t count, capacity;
};

struct strays {
    /* Under the run's lock. */
    struct waiting_lists waiting;
    struct map shapes; /* see sister_lists.h */

    struct rivals rivals; /* the planner's */

    pthread_mutex_t names_lock;
    struct map file_names; /* of the whole tree; made when it is first needed, and kept until the next pass */
};

struct pass {
    struct request_state *request;
    struct waiting_lists lists;
    struct name_index index;
    struct map unread_lists;    /* for stray_scan_may_be_covered */
    struct map lists_of_strays; /* the sidecars that cover one of `lists` */
    bool heeds_rivals;
};

struct strays *strays_new(void)
{
    struct strays *strays = xcalloc(1, sizeof *strays);
    pthread_mutex_init(&strays->names_lock, NULL);
    return strays;
}

void strays_free(struct strays *strays)
{
    if (!strays)
        return;
    EACH (i, strays->waiting)
        load_discard(strays->waiting.items[i].list.load);
    free(strays->waiting.items);
    map_free(&strays->shapes);
    rivals_free(&strays->rivals);
    map_free(&strays->file_names);
    pthread_mutex_destroy(&strays->names_lock);
    free(strays);
}

void strays_add(struct run *run, const struct stray_list *list)
{
    PUSH(run->strays->waiting, (struct waiting_list){ .list = *list });
}

void strays_note_list(struct run *run, const struct list_location *location, const struct parsed *parsed)
{
    bool has_file = false;
    for (size_t i = 0; i < parsed->entries.count && !has_file; i++)
        has_file = parsed->entries.items[i].node;
    if (has_file)
        sister_lists_add(&run->strays->shapes, location, parsed);
}

static void add_file_names(struct map *names, const struct node *folder)
{
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        if (child->kind == NODE_FOLDER)
            add_file_names(names, child);
        else
            *map_put(names, child->name, strlen(child->name)) = names;
    }
}

bool strays_may_be_list(struct run *run, const struct list_location *location, struct parsed *so_far)
{
    if (!sidecar_is_stray(location, so_far))
        return false;
    so_far->has_only_entries = !so_far->holds_more;
    if (orphan_is_list(location, so_far))
        return true;
    struct strays *strays = run->strays;
    struct buffer name = { 0 };
    bool has_namesake = false;
    pthread_mutex_lock(&strays->names_lock);
    if (!strays->file_names.count)
        add_file_names(&strays->file_names, run->tree->root);
    for (size_t i = 0; i < so_far->entries.count && !has_namesake; i++) {
        buffer_cut(&name, 0);
        entry_add_file_name(&name, location, &so_far->entries.items[i]);
        has_namesake = map_get(&strays->file_names, name.data, name.length);
    }
    pthread_mutex_unlock(&strays->names_lock);
    buffer_free(&name);
    return has_namesake;
}

bool strays_is_list_by_itself(const struct list_location *location, struct parsed *parsed)
{
    parsed->is_list_without_files = orphan_is_list(location, parsed);
    sidecar_resolve(location, parsed);
    return sidecar_is_convincing(parsed);
}

static unsigned resend_number_of(const struct node *list)
{
    return node_resent_file(list) ? node_resent_file(list)->resend->number : 0;
}

/* A list of everything, such as a bag's manifest, covers the stray list too, and so says nothing of whose the
 * file is. A resend's lists name the same files again, and one that the user gave is a second opinion.
 * Whether two stray lists may share a file is decided in rivals.c. */
bool strays_claim_covers(const struct run *run, const struct claim *claim, const struct node *stray)
{
    const struct sidecar *list = claim->sidecar;
    return claim->algorithm && list != run->user && !list->was_named && !list->is_placed &&
           list->resend_number == (stray ? resend_number_of(stray) : 0) && !sidecar_covers(list, stray);
}

static bool is_covered(struct pass *pass, const struct node *file, const struct node *stray)
{
    struct run *run = pass->request->run;
    bool covered = false;
    run_lock(run);
    for (const struct claim *claim = file->claims; claim && !covered; claim = claim->next)
        covered = strays_claim_covers(run, claim, stray) &&
                  (stray || !map_get(&pass->lists_of_strays, &claim->sidecar, sizeof(struct sidecar *)));
    run_unlock(run);
    /* Other requests read a folder's lists before they judge its files, and relocations_review then decides.
     */
    return covered ||
           (pass->request->what.lists_only && stray_scan_may_be_covered(run, file, &pass->unread_lists));
}

static bool may_index(void *pass, const struct node *file)
{
    return !is_covered(pass, file, NULL);
}

static unsigned origin_of_list(const struct stray_list *list)
{
    return list->was_named ? UINT_MAX : resend_number_of(list->node);
}

static bool may_take(void *context, const struct node *file)
{
    const struct waiting_list *waiting = context;
    struct pass *pass = waiting->pass;
    const struct rivals *rivals = &pass->request->run->strays->rivals;
    if (pass->heeds_rivals && rivals_contest(rivals, file, origin_of_list(&waiting->list)))
        return false;
    return !is_covered(pass, file, waiting->list.node);
}

static void build_index(struct pass *pass)
{
    struct run *run = pass->request->run;
    struct nodes tops = { 0 };
    EACH (i, pass->lists) {
        const struct stray_list *list = &pass->lists.items[i].list;
        name_index_expect(&pass->index, list->location, list->parsed);
        run_lock(run);
        for (const struct claim *claim = list->node->claims; claim; claim = claim->next)
            *map_put(&pass->lists_of_strays, &claim->sidecar, sizeof(struct sidecar *)) = pass;
        run_unlock(run);
        PUSH(tops, described_folder_of(list->location->folder));
    }
    /* A request for files is only about those, and they are in the root. */
    if (pass->request->what.files.count)
        tops.count = 0;
    if (stray_scan_below(run, tops))
        name_index_fill(&pass->index, run->tree->root, (struct file_filter){ may_index, pass });
}

static enum sisterhood sisterhood_of(struct run *run, const struct stray_list *list)
{
    run_lock(run);
    enum sisterhood found = sister_lists_find(&run->strays->shapes, list->location, list->parsed);
    run_unlock(run);
    return found;
}

static bool has_settled_sisters(struct run *run, const struct stray_list *list)
{
    run_lock(run);
    bool holds_data = sister_lists_cover_own_folder(&run->strays->shapes, list->location);
    run_unlock(run);
    return holds_data || sisterhood_of(run, list) == SISTER_AS_WRITTEN;
}

static void place(struct pass *pass, struct waiting_list *waiting)
{
    struct run *run = pass->request->run;
    const struct stray_list *list = &waiting->list;
    waiting->pass = pass;
    waiting->placement = (struct placement){
        .index = &pass->index,
        .filter = { may_take, waiting },
        .has_settled_sisters = has_settled_sisters(run, list),
    };
    list->location->placement = &waiting->placement;
    waiting->found = placement_choose(list->location, list->parsed);
    /* A catalogue does not become a list because a few of its many names turn up somewhere. */
    bool is_convincing = list->parsed->declared || list->parsed->has_names_only ||
                         waiting->found * 2 >= list->parsed->entries.count ||
                         orphan_is_list(list->location, list->parsed);
    if (!is_convincing) {
        waiting->placement.base = waiting->placement.missing = (struct entry_base){ 0 };
        waiting->found = 0;
    }
    if (!waiting->found || list->is_ignored)
        return;
    rivals_add_list(&run->strays->rivals, list->location, list->parsed, origin_of_list(list));
    run_lock(run);
    strays_note_list(run, list->location, list->parsed);
    run_unlock(run);
}

static struct entry_base *shared_base(struct map *bases, const struct stray_list *list)
{
    const struct node *side = side_folder_of(list->location->folder);
    const struct node *folder = side ? side : list->location->folder;
    struct entry_base **base = (struct entry_base **)map_put(bases, &folder, sizeof(struct node *));
    if (!*base)
        *base = arena_alloc(&bases->keys, sizeof **base);
    return *base;
}

/* A list that found nothing reports its files where the other lists of its folder found theirs. */
static void share_places_of_missing(struct pass *pass)
{
    struct map bases = { 0 };
    EACH (i, pass->lists)
        entry_base_merge(shared_base(&bases, &pass->lists.items[i].list),
                         &pass->lists.items[i].placement.missing);
    EACH (i, pass->lists) {
        struct waiting_list *waiting = &pass->lists.items[i];
        if (!waiting->placement.missing.folder)
            waiting->placement.missing = *shared_base(&bases, &waiting->list);
    }
    map_free(&bases);
}

static void recognise_orphan(struct run *run, const struct waiting_list *waiting)
{
    const struct stray_list *list = &waiting->list;
    if (list->parsed->declared)
        return;
    /* It stays a list if it loses all of its files to a rival. */
    bool was_placed = waiting->found && sidecar_is_convincing(list->parsed);
    list->parsed->is_list_without_files = was_placed || orphan_is_list(list->location, list->parsed) ||
                                          (orphan_names_files(list->parsed) && sisterhood_of(run, list));
}

void strays_publish(struct request_state *request)
{
    struct run *run = request->run;
    struct strays *strays = run->strays;
    struct pass pass = { .request = request };
    run_lock(run);
    pass.lists = strays->waiting;
    strays->waiting = (struct waiting_lists){ 0 };
    run_unlock(run);
    pthread_mutex_lock(&strays->names_lock);
    map_free(&strays->file_names);
    pthread_mutex_unlock(&strays->names_lock);
    if (!pass.lists.count)
        return;

    build_index(&pass);
    for (size_t i = 0; i < pass.lists.count && !run->throttle.cancelled; i++)
        place(&pass, &pass.lists.items[i]);
    share_places_of_missing(&pass);
    EACH (i, pass.lists)
        recognise_orphan(run, &pass.lists.items[i]);
    pass.heeds_rivals = true;
    EACH (i, pass.lists) {
        if (!run->throttle.cancelled)
            load_resume(request, pass.lists.items[i].list.load);
        load_discard(pass.lists.items[i].list.load);
    }
    free(pass.lists.items);
    name_index_free(&pass.index);
    map_free(&pass.unread_lists);
    map_free(&pass.lists_of_strays);
}
