#include "relocations.h"

#include "../content/content.h"
#include "../schedule.h"
#include "load.h"
#include "strays.h"

#include <string.h>

static const struct notice_topic
    other_case = { NOTICE_RELOCATED, "the letter case differs from the list's for", "file" },
    other_folder = { NOTICE_RELOCATED, "the folder differs from the list's for", "file" },
    other_name = { NOTICE_RELOCATED, "the checksum file that is named after it gives another name for",
                   "file" },
    placed = { NOTICE_RELOCATED, "the list leads nowhere as written, so another folder was used for",
               "file" },
    two_paths = { NOTICE_RELOCATED, "the lists give different paths for", "file" };

static const struct notice_topic *notice_for(const struct entry *entry)
{
    if (entry->relocation & RELOCATED_BY_PLACEMENT)
        return &placed;
    if (entry->relocation & RELOCATED_BY_NAME)
        return &other_name;
    if (entry->relocation & RELOCATED_BY_FOLDER)
        return &other_folder;
    return entry->relocation & RELOCATED_BY_CASE ? &other_case : NULL;
}

void relocation_add(struct run *run, const struct list_location *location, const struct entry *entry)
{
    struct claim *last = entry->claims;
    while (last->next)
        last = last->next;
    PUSH(run->relocations, (struct relocation){
                               .node = entry->node,
                               .first_claim = entry->claims,
                               .last_claim = last,
                               .folder = entry_is_absolute(location, entry) ? NULL : location->folder,
                               .name = arena_text(&run->arena, entry->name),
                               .notice = notice_for(entry),
                               .prefix_length = (uint32_t)entry_prefix_length(entry),
                               .entry_flags = entry->flags,
                               .is_only_decoded = entry->relocation == RELOCATED_BY_DECODING,
                           });
}

static struct span prefix_of(const struct relocation *relocated)
{
    return span_to(span_of(relocated->name), relocated->prefix_length);
}

/* Prefers one whose digest is of the same length. A resend's lists name the same files again, so an entry has
 * rivals only among the lists that came with it. A list that covers the entry's list too is one of
 * everything, and says nothing of whose the file is. */
static const struct claim *own_claim(const struct run *run, const struct relocation *relocated)
{
    const struct claim *found = NULL;
    for (const struct claim *claim = relocated->node->claims; claim; claim = claim->next)
        if (claim->algorithm && !(claim->flags & CLAIM_RELOCATED) && claim->sidecar != run->user &&
            claim->sidecar->resend_number == relocated->first_claim->sidecar->resend_number &&
            !(relocated->first_claim->algorithm &&
              sidecar_covers(claim->sidecar, relocated->first_claim->sidecar->node)) &&
            (!found || claim->length == relocated->first_claim->length))
            found = claim;
    return found;
}

/* A list that was placed gives way to any that has been found since and reaches the file by itself. */
static const struct claim *later_cover(const struct run *run, const struct relocation *relocated)
{
    const struct claim *claim = relocated->node->claims;
    while (claim && !strays_claim_covers(run, claim, relocated->first_claim->sidecar->node))
        claim = claim->next;
    return claim;
}

static bool is_closer(const struct relocation *a, const struct relocation *b)
{
    return a->prefix_length != b->prefix_length ? a->prefix_length < b->prefix_length
                                                : strcmp(a->name, b->name) < 0;
}

static bool has_url_escapes(const struct relocation *relocated)
{
    return relocated->is_only_decoded && strchr(relocated->name, '%');
}

/* An absolute path or URL gives no place in the delivery, so it may well be a second list of the same file.
 * That is believed only of a URL, or of a list that has a reason to exist: another algorithm. */
static bool may_be_same_file(const struct relocation *relocated, const struct claim *rival)
{
    return !relocated->folder &&
           (entry_name_is_url(span_of(relocated->name)) || relocated->first_claim->length != rival->length);
}

/* Returns the claim that it loses its file to, or NULL. */
static const struct claim *review(struct run *run, struct relocation *relocated,
                                  const struct relocation *closest)
{
    if (relocated->first_claim->sidecar->is_placed)
        return later_cover(run, relocated);
    const struct claim *rival = own_claim(run, relocated);
    if (rival && rival->sidecar == relocated->first_claim->sidecar)
        return NULL; /* the resolver has allowed it */
    if (!rival) {
        struct span ours = prefix_of(relocated), theirs = prefix_of(closest);
        if (closest->first_claim->sidecar == relocated->first_claim->sidecar || span_equal(ours, theirs))
            return NULL;
        rival = closest->first_claim;
        if (theirs.length && span_equal(span_to(ours, theirs.length), theirs))
            return rival; /* /out/backup/a beside /out/a */
        if (!closest->folder || relocated->first_claim->length != rival->length) {
            relocated->notice = &two_paths;
            return NULL;
        }
    }
    if (!may_be_same_file(relocated, rival) && !has_url_escapes(relocated))
        return rival;
    relocated->notice = &two_paths;
    return NULL;
}

static void make_missing(struct request_state *request, const struct relocation *relocated,
                         const struct claim *rival)
{
    struct run *run = request->run;
    struct node *node = relocated->node;
    struct claim **link = &node->claims;
    while (*link && *link != relocated->first_claim)
        link = &(*link)->next;
    *link = relocated->last_claim->next;
    relocated->last_claim->next = NULL;
    for (struct claim *claim = relocated->first_claim; claim; claim = claim->next)
        claim->flags &= ~(CLAIM_UNPACKED | CLAIM_EITHER_FORM);
    claims_unconfirm(relocated->first_claim);
    counts_remove_claims(run, node, relocated->first_claim);
    schedule_update(run, node);

    struct buffer reason = { 0 };
    node_path(&reason, node, NULL);
    buffer_format(&reason, " does not stand in for it, having its own entry in %s", rival->sidecar->path);
    struct unmatched_entry entry = { .missing = true,
                                     .claims = relocated->first_claim,
                                     .reason = reason.data };
    unmatched_entry_place(&entry, run->tree, relocated->folder, span_of(relocated->name),
                          relocated->entry_flags, &run->arena);
    load_attach_unmatched(request, &entry, relocated->first_claim->sidecar);
    buffer_free(&reason);
}

/* Where the closest entry for its file is kept, among those that came together. */
static struct relocation **closest_for(struct map *closest, const struct relocation *relocated)
{
    const uintptr_t key[] = { (uintptr_t)relocated->node, relocated->first_claim->sidecar->resend_number };
    return (struct relocation **)map_put(closest, key, sizeof key);
}

void relocations_review(struct request_state *request)
{
    struct run *run = request->run;
    if (run->sidecars.count < 2 || !run->relocations.count)
        return;
    struct map closest = { 0 };
    EACH (i, run->relocations) {
        struct relocation *relocated = &run->relocations.items[i];
        struct relocation **best = closest_for(&closest, relocated);
        if (!relocated->first_claim->sidecar->is_placed && (!*best || is_closer(relocated, *best)))
            *best = relocated;
        run_yield_lock(run, i);
    }
    EACH (i, run->relocations) {
        struct relocation *relocated = &run->relocations.items[i];
        const struct claim *rival = review(run, relocated, *closest_for(&closest, relocated));
        if (rival && !(relocated->entry_flags & ENTRY_DOUBTFUL)) {
            make_missing(request, relocated, rival);
            relocated->notice = NULL;
            relocated->lost = true;
        } else if (rival) {
            relocated->notice = &two_paths;
        }
        run_yield_lock(run, i);
    }
    map_free(&closest);
    size_t kept = 0;
    EACH (i, run->relocations)
        if (!run->relocations.items[i].lost)
            run->relocations.items[kept++] = run->relocations.items[i];
    run->relocations.count = kept;
}
