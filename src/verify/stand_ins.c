/* Entries that were taken to mean a file at another path than the one that they give: in another letter case,
 * or without a prefix. Such a file cannot also be the one that another entry gives by its own path. Lists are
 * read side by side, so that is settled once all of them are known. */
#include "run.h"

#include <string.h>

static const struct notice_topic
    other_case = { NOTICE_RELOCATED, "the letter case differs from the list's for", "file" },
    other_folder = { NOTICE_RELOCATED, "the folder differs from the list's for", "file" },
    other_name = { NOTICE_RELOCATED, "the checksum file that is named after it gives another name for",
                   "file" },
    two_paths = { NOTICE_RELOCATED, "the lists give different paths for", "file" };

void stand_in_add(struct run *run, const struct setting *setting, const struct entry *entry)
{
    struct claim *last = entry->claims;
    while (last->next)
        last = last->next;
    PUSH(run->stand_ins, (struct stand_in){
                             .node = entry->node,
                             .first_claim = entry->claims,
                             .last_claim = last,
                             .folder = entry_is_absolute(setting, entry) ? NULL : setting->folder,
                             .name = arena_text(&run->arena, entry->name),
                             .relocation = entry->departures & DEPARTS_IN_NAME     ? &other_name
                                           : entry->departures & DEPARTS_IN_FOLDER ? &other_folder
                                           : entry->departures & DEPARTS_IN_CASE   ? &other_case
                                                                                   : NULL,
                             .prefix_length = (uint32_t)entry_prefix_length(entry),
                             .entry_flags = entry->flags,
                         });
}

static struct span prefix_of(const struct stand_in *stand_in)
{
    return span_to(span_of(stand_in->name), stand_in->prefix_length);
}

/* Prefers one whose digest is of the same length. */
static const struct claim *own_claim(const struct run *run, const struct stand_in *stand_in)
{
    const struct claim *found = NULL;
    for (const struct claim *claim = stand_in->node->claims; claim; claim = claim->next)
        if (claim->algorithm && !(claim->flags & CLAIM_STAND_IN) && claim->sidecar != run->user &&
            (!found || claim->length == stand_in->first_claim->length))
            found = claim;
    return found;
}

static bool is_closer(const struct stand_in *a, const struct stand_in *b)
{
    return a->prefix_length != b->prefix_length ? a->prefix_length < b->prefix_length
                                                : strcmp(a->name, b->name) < 0;
}

/* An absolute path or URL gives no place in the delivery, so it may well be a second list of the same file.
 * That is believed only of a URL, or of a list that has a reason to exist: another algorithm. */
static bool may_be_same_file(const struct stand_in *stand_in, const struct claim *rival)
{
    return !stand_in->folder &&
           (name_is_url(span_of(stand_in->name)) || stand_in->first_claim->length != rival->length);
}

/* Returns the claim that it loses its file to, or NULL. */
static const struct claim *review(struct run *run, struct stand_in *stand_in, const struct stand_in *closest)
{
    const struct claim *rival = own_claim(run, stand_in);
    if (rival && rival->sidecar == stand_in->first_claim->sidecar)
        return NULL; /* the resolver has allowed it */
    if (!rival) {
        struct span ours = prefix_of(stand_in), theirs = prefix_of(closest);
        if (closest->first_claim->sidecar == stand_in->first_claim->sidecar || span_equal(ours, theirs))
            return NULL;
        rival = closest->first_claim;
        if (theirs.length && span_equal(span_to(ours, theirs.length), theirs))
            return rival; /* /out/backup/a beside /out/a */
        if (!closest->folder || stand_in->first_claim->length != rival->length) {
            stand_in->relocation = &two_paths;
            return NULL;
        }
    }
    if (!may_be_same_file(stand_in, rival))
        return rival;
    stand_in->relocation = &two_paths;
    return NULL;
}

static void make_missing(struct pass *pass, const struct stand_in *stand_in, const struct claim *rival)
{
    struct run *run = pass->run;
    struct node *node = stand_in->node;
    struct claim **link = &node->claims;
    while (*link && *link != stand_in->first_claim)
        link = &(*link)->next;
    *link = stand_in->last_claim->next;
    stand_in->last_claim->next = NULL;
    for (struct claim *claim = stand_in->first_claim; claim; claim = claim->next)
        claim->flags &= ~(CLAIM_CONFIRMED | CLAIM_UNPACKED | CLAIM_EITHER_FORM);
    settle(run, node);

    struct buffer reason = { 0 };
    node_path(&reason, node, NULL);
    buffer_format(&reason, " does not stand in for it, having its own entry in %s", rival->sidecar->path);
    struct stray stray = { .missing = true, .claims = stand_in->first_claim, .reason = reason.data };
    stray_place(&stray, run->tree, stand_in->folder, span_of(stand_in->name), stand_in->entry_flags,
                &run->arena);
    attach_stray(pass, &stray, stand_in->first_claim->sidecar);
    buffer_free(&reason);
}

void stand_ins_review(struct pass *pass)
{
    struct run *run = pass->run;
    if (run->sidecars.count < 2 || !run->stand_ins.count)
        return;
    struct map closest = { 0 }; /* node -> struct stand_in */
    EACH (i, run->stand_ins) {
        struct stand_in *stand_in = &run->stand_ins.items[i];
        struct stand_in **best =
            (struct stand_in **)map_put(&closest, &stand_in->node, sizeof(struct node *));
        if (!*best || is_closer(stand_in, *best))
            *best = stand_in;
        breathe(run, i);
    }
    EACH (i, run->stand_ins) {
        struct stand_in *stand_in = &run->stand_ins.items[i];
        const struct claim *rival =
            review(run, stand_in, map_get(&closest, &stand_in->node, sizeof(struct node *)));
        if (rival && !(stand_in->entry_flags & ENTRY_DOUBTFUL)) {
            make_missing(pass, stand_in, rival);
            stand_in->relocation = NULL;
            stand_in->lost = true;
        } else if (rival) {
            stand_in->relocation = &two_paths;
        }
        breathe(run, i);
    }
    map_free(&closest);
    size_t kept = 0;
    EACH (i, run->stand_ins)
        if (!run->stand_ins.items[i].lost)
            run->stand_ins.items[kept++] = run->stand_ins.items[i];
    run->stand_ins.count = kept;
}
