#include "markers.h"

#include "schedule.h"

static const struct notice_topic unproven = { NOTICE_UNUSED,
                                              "a marker holds an id, or else a digest that differs, beside",
                                              "file" };

struct differing_claim {
    struct node *node;
    struct claim *claim;
    uint8_t algorithm, length;
    int64_t size;
};

/* The markers with one extension and one length of digest, which are taken to be from one program. */
struct marker_kind {
    size_t count;
    VECTOR(struct differing_claim) differing;
    size_t withdrawn; /* the first of `differing` */
};

struct markers {
    struct map by_key;
    VECTOR(struct marker_kind *) kinds;
    struct map unchecked; /* claim -> its kind */
};

static struct marker_kind *kind_of(struct markers *markers, const struct sidecar *marker, int digest_length)
{
    struct span extension = path_extension(span_of(marker->path));
    char *key = xformat("%d %.*s", digest_length, (int)extension.length, extension.at);
    struct marker_kind **kind = (struct marker_kind **)map_put(&markers->by_key, key, span_of(key).length);
    free(key);
    if (!*kind) {
        *kind = xcalloc(1, sizeof **kind);
        PUSH(markers->kinds, *kind);
    }
    return *kind;
}

void markers_add(struct run *run, struct sidecar *marker, const struct parsed *parsed)
{
    if (run->options.mode == RUN_INTAKE) /* it delivers a file before it has read the others */
        return;
    marker->may_hold_id = true;
    run->markers = run->markers ? run->markers : xcalloc(1, sizeof *run->markers);
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        for (struct claim *claim = entry->node ? entry->claims : NULL; claim; claim = claim->next) {
            if (!claim->algorithm)
                continue;
            struct marker_kind *kind = kind_of(run->markers, marker, claim->length);
            kind->count++;
            *map_put(&run->markers->unchecked, &claim, sizeof(struct claim *)) = kind;
        }
    }
}

/* They stay in their chains, and now claim only that the files exist. */
static void withdraw(struct run *run, struct marker_kind *kind)
{
    size_t first = kind->withdrawn;
    for (; kind->withdrawn < kind->differing.count; kind->withdrawn++) {
        const struct differing_claim *differing = &kind->differing.items[kind->withdrawn];
        differing->claim->algorithm = differing->claim->length = 0;
        differing->claim->size = -1;
        run_add_notice(run, differing->node, &unproven);
    }
    run->listed_digests.count = 0;
    for (size_t i = first; i < kind->withdrawn; i++)
        schedule_update(run, kind->differing.items[i].node);
}

static bool has_withdrawn_claim(const struct node *node)
{
    const struct claim *claim = node->claims;
    while (claim && !(claim->sidecar->may_hold_id && !claim->algorithm))
        claim = claim->next;
    return claim;
}

/* For a marker that was found after the others had been withdrawn, as in the browser's next folder. */
static void restore(struct run *run, struct marker_kind *kind)
{
    size_t count = kind->withdrawn, kept = 0;
    kind->withdrawn = 0;
    for (size_t i = 0; i < count; i++) {
        const struct differing_claim *old = &kind->differing.items[i];
        old->claim->algorithm = old->algorithm;
        old->claim->length = old->length;
        old->claim->size = old->size;
    }
    EACH (i, run->noticed)
        if (run->noticed.items[i].topic != &unproven || has_withdrawn_claim(run->noticed.items[i].node))
            run->noticed.items[kept++] = run->noticed.items[i];
    run->noticed.count = kept;
    run->listed_digests.count = 0;
    for (size_t i = 0; i < count; i++)
        schedule_update(run, kind->differing.items[i].node);
}

static void review_claim(struct run *run, struct node *node, struct claim *claim)
{
    struct marker_kind **unchecked =
        (struct marker_kind **)map_put(&run->markers->unchecked, &claim, sizeof(struct claim *));
    struct marker_kind *kind = *unchecked;
    if (!kind)
        return;
    struct file_facts facts;
    run_get_facts(run, node, &facts);
    if (claim->flags & CLAIM_CONFIRMED) {
        *unchecked = NULL;
        if (kind->withdrawn)
            restore(run, kind);
    } else if (judge_digest(&facts, &run->rules, claim) == FINDING_DIFFERS) {
        *unchecked = NULL;
        PUSH(kind->differing,
             (struct differing_claim){ node, claim, claim->algorithm, claim->length, claim->size });
        if (kind->differing.count == kind->count)
            withdraw(run, kind);
    }
}

void markers_review(struct run *run, struct node *node)
{
    for (struct claim *claim = run->markers && node->kind == NODE_FILE ? node->claims : NULL; claim;
         claim = claim->next)
        if (claim->sidecar->may_hold_id && claim->algorithm)
            review_claim(run, node, claim);
}

void markers_free(struct markers *markers)
{
    if (!markers)
        return;
    EACH (i, markers->kinds) {
        free(markers->kinds.items[i]->differing.items);
        free(markers->kinds.items[i]);
    }
    free(markers->kinds.items);
    map_free(&markers->by_key);
    map_free(&markers->unchecked);
    free(markers);
}
