#include "markers.h"

#include "schedule.h"

static const struct notice_topic unproven = { NOTICE_UNUSED,
                                              "a marker holds an id, or else a digest that differs, beside",
                                              "file" };

struct withdrawn_claim {
    struct node *node;
    struct claim *claim;
    uint8_t algorithm, length;
    int64_t size;
};

/* The markers with one extension and one length of digest, which are taken to be from one program. */
struct marker_kind {
    bool is_proven;
    VECTOR(struct withdrawn_claim) withdrawn;
};

struct markers {
    struct map by_key;
    VECTOR(struct marker_kind *) kinds;
};

void markers_add(struct run *run, struct sidecar *marker)
{
    marker->may_hold_id = true;
    run->markers = run->markers ? run->markers : xcalloc(1, sizeof *run->markers);
}

static struct marker_kind *kind_of(struct markers *markers, const struct claim *claim)
{
    struct span extension = path_extension(span_of(claim->sidecar->path));
    char *key = xformat("%d %.*s", claim->length, (int)extension.length, extension.at);
    struct marker_kind **kind = (struct marker_kind **)map_put(&markers->by_key, key, span_of(key).length);
    free(key);
    if (!*kind) {
        *kind = xcalloc(1, sizeof **kind);
        PUSH(markers->kinds, *kind);
    }
    return *kind;
}

/* It stays in the chain, and now claims only that the file exists. */
static void withdraw(struct run *run, struct node *node, struct claim *claim, struct marker_kind *kind)
{
    PUSH(kind->withdrawn,
         (struct withdrawn_claim){ node, claim, claim->algorithm, claim->length, claim->size });
    claim->algorithm = claim->length = 0;
    claim->size = -1;
    run_add_notice(run, node, &unproven);
    run->listed_digests.count = 0;
}

static bool has_withdrawn_claim(const struct node *node)
{
    const struct claim *claim = node->claims;
    while (claim && !(claim->sidecar->may_hold_id && !claim->algorithm))
        claim = claim->next;
    return claim;
}

static void prove(struct run *run, struct marker_kind *kind)
{
    kind->is_proven = true;
    EACH (i, kind->withdrawn) {
        const struct withdrawn_claim *old = &kind->withdrawn.items[i];
        old->claim->algorithm = old->algorithm;
        old->claim->length = old->length;
        old->claim->size = old->size;
    }
    size_t kept = 0;
    EACH (i, run->noticed)
        if (run->noticed.items[i].topic != &unproven || has_withdrawn_claim(run->noticed.items[i].node))
            run->noticed.items[kept++] = run->noticed.items[i];
    run->noticed.count = kept;
    run->listed_digests.count = 0;
    EACH (i, kind->withdrawn)
        schedule_update(run, kind->withdrawn.items[i].node);
}

void markers_review(struct run *run, struct node *node)
{
    for (struct claim *claim = run->markers && node->kind == NODE_FILE ? node->claims : NULL; claim;
         claim = claim->next) {
        if (!claim->sidecar->may_hold_id || !claim->algorithm)
            continue;
        struct marker_kind *kind = kind_of(run->markers, claim);
        struct file_facts facts;
        run_get_facts(run, node, &facts);
        if (kind->is_proven)
            continue;
        if (claim->flags & CLAIM_CONFIRMED)
            prove(run, kind);
        else if (judge_digest(&facts, &run->rules, claim) == FINDING_DIFFERS)
            withdraw(run, node, claim, kind);
    }
}

void markers_free(struct markers *markers)
{
    if (!markers)
        return;
    EACH (i, markers->kinds) {
        free(markers->kinds.items[i]->withdrawn.items);
        free(markers->kinds.items[i]);
    }
    free(markers->kinds.items);
    map_free(&markers->by_key);
    free(markers);
}
