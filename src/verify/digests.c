#include "digests.h"

#include "compare.h"
#include "content/content.h"
#include "sumsight/overlay.h"

#include <string.h>
#include <xxhash.h>

bool node_digest(const struct node *node, struct method method, struct digest *digest)
{
    const uint8_t *bytes = node->details && node->details->failure
                               ? NULL
                               : claims_known_digest(node->claims, node->computed, method);
    digest->method = method;
    if (bytes)
        memcpy(digest->bytes, bytes, method.length);
    return bytes;
}

void digests_store(struct run *run, struct node *node, const struct digest *digest)
{
    bool confirms = claims_confirm(node->claims, digest);
    /* The user's own claims come and go, so they cannot be where a digest is kept. */
    bool claims_may_go = node->claims && node->claims->sidecar == run->user;
    if (!claims_may_go && ((confirms && !digest->method.part_bytes) ||
                           claims_known_digest(node->claims, node->computed, digest->method)))
        return;
    node->computed = computed_digest_new(&run->arena, digest, node->computed);
}

static void gather_known(const struct node *node, struct digests *known)
{
    struct methods seen = { 0 };
    for (const struct computed_digest *computed = node->computed; computed; computed = computed->next)
        methods_add(&seen, computed_digest_method(computed));
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->flags & CLAIM_CONFIRMED && !algorithm_is_composite(claim->algorithm))
            methods_add(&seen, claim_method(claim));
    known->count = 0;
    EACH (i, seen) {
        struct digest digest;
        if (node_digest(node, seen.items[i], &digest))
            PUSH(*known, digest);
    }
    free(seen.items);
}

void digests_of_file(const struct node *node, struct digests *digests)
{
    gather_known(node, digests);
    size_t kept = 0;
    EACH (i, *digests)
        if (!digests->items[i].method.unpacked)
            digests->items[kept++] = digests->items[i];
    digests->count = kept;
}

uint64_t node_cache_stamp(const struct node *node)
{
    const struct resent_file *resent = node_resent_file(node);
    return resent ? XXH3_64bits_withSeed(resent->location, strlen(resent->location), node->stamp)
                  : node->stamp;
}

bool node_cached_digests(const struct node *node, struct cached_digests *cached)
{
    if (!(node->flags & NODE_READ) ||
        (node->details && (node->details->failure || node->details->deep_error || node->details->unchecked ||
                           node->details->has_members || node->details->has_unread_digests)))
        return false;
    digests_of_file(node, &cached->digests);
    cached->stamp = node_cache_stamp(node);
    cached->content = node_content(node) ? node_content(node)->facts : (struct content_facts){ 0 };
    cached->content.is_plain_data = node->flags & NODE_PLAIN_DATA;
    cached->read_at = node->details ? node->details->read_at : 0;
    return cached->digests.count;
}

void digests_confirm_claims(struct node *node)
{
    const struct claim *open = node->claims;
    while (open && (open->flags & CLAIM_CONFIRMED || !open->algorithm))
        open = open->next;
    if (!open || !(node->flags & NODE_READ))
        return;
    struct digests known = { 0 };
    gather_known(node, &known);
    EACH (i, known)
        claims_confirm(node->claims, &known.items[i]);
    free(known.items);
}

void digests_missing(const struct run *run, const struct node *node, bool alternatives, struct methods *set)
{
    set->count = 0;
    if (node->kind != NODE_FILE || (node->details && node->details->failure))
        return;
    /* It is not known yet by what it will be compared, and one read is to give all. */
    bool awaits_method = node->flags & NODE_AWAITED && compare_uses_checksums(run);
    if (awaits_method && !(node->details && node->details->needs.count))
        return;
    struct file_facts facts;
    run_get_facts(run, node, &facts);
    for (size_t i = 0; node->details && i < node->details->needs.count; i++)
        methods_add(set, node->details->needs.items[i]);
    if (!(node->flags & NODE_SKIPPED)) {
        for (const struct claim *claim = node->claims; claim; claim = claim->next)
            if (!(claim->flags & CLAIM_CONFIRMED))
                judge_add_methods(&facts, &run->rules, claim, alternatives, set);
        EACH (i, run->options.always)
            methods_add(set, run->options.always.items[i]);
        if ((node->flags & NODE_AWAITED && !awaits_method) ||
            (run->options.hash_unlisted && !node->role && !claims_have_digest(node->claims) &&
             !node_whole(node)))
            methods_add(set, method_of(ALG_SHA256));
    }
    judge_drop_known(&facts, set);
}
