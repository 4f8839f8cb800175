/* Letting a resend's list correct an earlier one. Every list counts until the file agrees with the latest
 * resend's and cannot agree with an earlier one. A list that the user gave is never overruled. */
#include "../content/content.h"
#include "../sample.h"
#include "resend.h"

static const struct notice_topic superseded_entries = { NOTICE_SUPERSEDED,
                                                        "a resend's list corrects the earlier entry for",
                                                        "file", .per_shard = true };

const struct claim *claims_latest_resent(const struct claim *claims)
{
    const struct claim *latest = NULL;
    for (const struct claim *claim = claims; claim; claim = claim->next)
        if (claim->algorithm && claim->sidecar->resend_number > (latest ? latest->sidecar->resend_number : 0))
            latest = claim;
    return latest;
}

bool claim_may_be_superseded(const struct claim *claim, const struct claim *correction)
{
    return !claim->sidecar->was_named && claim->sidecar->resend_number < correction->sidecar->resend_number;
}

static bool differs(const struct run *run, const struct node *node, const struct file_facts *facts,
                    const struct claim *claim)
{
    return judge_size_differs(facts, claim) || counts_claim_differs(run, node, claim) ||
           (claim->algorithm && judge_digest(facts, &run->rules, claim) == FINDING_DIFFERS);
}

/* A digest from the latest resend that has one, if the file agrees with all that this resend says of it. A
 * file that is left out of a sample need only have the right size. */
static const struct claim *find_correction(const struct run *run, const struct node *node,
                                           const struct file_facts *facts)
{
    const struct claim *latest = claims_latest_resent(facts->claims);
    if (!latest || (!facts->is_skipped && judge_digest(facts, &run->rules, latest) != FINDING_AGREES))
        return NULL;
    for (const struct claim *claim = facts->claims; claim; claim = claim->next)
        if (claim->sidecar->resend_number >= latest->sidecar->resend_number &&
            differs(run, node, facts, claim))
            return NULL;
    return latest;
}

static void record(struct run *run, struct node *node, const struct claim *old,
                   const struct claim *correction)
{
    struct node_details *details = node_details_of(run, node);
    if (details->superseded)
        return;
    struct buffer text = { 0 };
    buffer_format(&text, "%s supersedes %s", correction->sidecar->path, old->sidecar->path);
    if (old->line)
        buffer_format(&text, " line %u", old->line);
    if (old->algorithm) {
        struct digest digest = claim_digest(old);
        buffer_text(&text, ", which gave ");
        digest_format(&text, &digest);
    }
    details->superseded = arena_text(&run->arena, text.data);
    buffer_free(&text);
    if (!shard_excludes(run, node))
        run_add_notice(run, node, &superseded_entries);
}

bool claim_was_superseded(const struct node *node, const struct claim *claim)
{
    return node->details && node->details->superseded && !claim->algorithm && claim->size < 0;
}

static bool has_count_from(const struct claim *claims, unsigned resend_number)
{
    while (claims && !(claims->flags & CLAIM_RECORDS && claims->sidecar->resend_number >= resend_number))
        claims = claims->next;
    return claims;
}

bool supersede_claims(struct run *run, struct node *node)
{
    const struct resent_file *resent = node_resent_file(node);
    if (!run->resends || node->kind != NODE_FILE || (resent && resent->must_match_original))
        return false;
    struct file_facts facts;
    run_get_facts(run, node, &facts);
    const struct claim *correction = find_correction(run, node, &facts);
    bool any = false;
    for (struct claim *claim = node->claims; correction && claim; claim = claim->next) {
        /* A digest does not show that the records are all there, so only a count corrects a count. */
        if (claim->flags & CLAIM_RECORDS && !has_count_from(node->claims, correction->sidecar->resend_number))
            continue;
        if (!claim_may_be_superseded(claim, correction) || !differs(run, node, &facts, claim))
            continue;
        record(run, node, claim, correction);
        /* It stays in the chain, which others point into, and now claims only that the file exists. */
        *claim =
            (struct claim){ .next = claim->next, .sidecar = claim->sidecar, .size = -1, .line = claim->line };
        any = true;
    }
    if (any)
        run->listed_digests.count = 0;
    return any;
}
