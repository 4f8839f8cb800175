#include "claims.h"

#include <string.h>

struct computed_digest *computed_digest_new(struct arena *arena, const struct digest *digest,
                                            struct computed_digest *next)
{
    struct method method = digest->method;
    struct computed_digest *computed = arena_alloc(arena, sizeof *computed + method.length);
    *computed =
        (struct computed_digest){ next, method.part_bytes, method.unpacked, method.algorithm, method.length };
    memcpy(computed->bytes, digest->bytes, method.length);
    return computed;
}

struct method computed_digest_method(const struct computed_digest *computed)
{
    return (struct method){ computed->algorithm, computed->length, computed->unpacked, computed->part_bytes };
}

static bool is_candidate(const struct claim *claim, enum algorithm algorithm)
{
    enum algorithm candidate = ALG_NONE;
    do
        candidate = algorithm_next_candidate(claim->algorithm, candidate, claim->length);
    while (candidate && candidate != algorithm);
    return candidate;
}

struct method claim_method(const struct claim *claim)
{
    struct method method = claim_listed_method(claim);
    uint8_t learned = claim->flags & CLAIM_GUESSED ? claim->sidecar->learned[claim->length] : ALG_NONE;
    if (claim->flags & CLAIM_CONFIRMED)
        method.algorithm = claim->confirmed_algorithm;
    else if (learned && learned != claim->algorithm && is_candidate(claim, learned))
        method.algorithm = learned;
    method.unpacked =
        claim->flags & (claim->flags & CLAIM_CONFIRMED ? CLAIM_CONFIRMED_UNPACKED : CLAIM_UNPACKED);
    return method;
}

int64_t claim_block_bytes(const struct claim *claim, enum algorithm algorithm)
{
    if (!(claim->flags & CLAIM_SIZE_IN_BLOCKS))
        return 1;
    return algorithm == ALG_HADOOP_CRC ? chunk_crcs_chunk_bytes(claim->bytes)
           : algorithm == ALG_SYSVSUM  ? 512
                                       : 1024;
}

struct digest claim_digest(const struct claim *claim)
{
    struct digest digest = { .method = claim_method(claim) };
    memcpy(digest.bytes, claim->bytes, claim->length);
    return digest;
}

static bool may_be_of(const struct claim *claim, struct method method)
{
    bool form_fits = claim->flags & CLAIM_EITHER_FORM || method.unpacked == !!(claim->flags & CLAIM_UNPACKED);
    if (!form_fits || !claim->algorithm || claim->length != method.length)
        return false;
    return claim->flags & CLAIM_GUESSED ? is_candidate(claim, method.algorithm)
                                        : claim->algorithm == method.algorithm;
}

bool claim_is_met_by(const struct claim *claim, struct method method, const uint8_t *bytes)
{
    return may_be_of(claim, method) && !memcmp(claim->bytes, bytes, claim->length);
}

struct check claim_as_check(const struct claim *claim)
{
    const struct sidecar *list = claim->sidecar;
    return (struct check){ .expected_size = -1,
                           .sidecar = list->path,
                           .list = list->node,
                           .signer = list->signer,
                           .is_signed = list->is_signed,
                           .from_store = list->is_store,
                           .line = claim->line };
}

bool sidecar_covers(const struct sidecar *list, const struct node *node)
{
    const struct claim *claim = node ? node->claims : NULL;
    while (claim && claim->sidecar != list)
        claim = claim->next;
    return claim;
}

bool claims_confirm(struct claim *claims, const struct digest *digest)
{
    bool any = false;
    for (struct claim *claim = claims; claim; claim = claim->next) {
        if (claim->flags & CLAIM_CONFIRMED || !claim_is_met_by(claim, digest->method, digest->bytes))
            continue;
        if (claim->flags & CLAIM_GUESSED && !claim->sidecar->learned[claim->length])
            claim->sidecar->learned[claim->length] = digest->method.algorithm;
        if (claim->sidecar->is_store && method_of_parts(digest->method).algorithm == ALG_MD5)
            claim->sidecar->has_true_etags = true;
        claim->confirmed_algorithm = digest->method.algorithm;
        claim->flags |= CLAIM_CONFIRMED | (digest->method.unpacked ? CLAIM_CONFIRMED_UNPACKED : 0);
        any = true;
    }
    return any;
}

void claims_unconfirm(struct claim *claims)
{
    for (struct claim *claim = claims; claim; claim = claim->next)
        claim->flags &= ~(CLAIM_CONFIRMED | CLAIM_CONFIRMED_UNPACKED);
}

const uint8_t *claims_known_digest(const struct claim *claims, const struct computed_digest *computed,
                                   struct method method)
{
    for (; computed; computed = computed->next)
        if (method_equal(computed_digest_method(computed), method))
            return computed->bytes;
    for (const struct claim *claim = claims; claim; claim = claim->next)
        if (claim->flags & CLAIM_CONFIRMED && method_equal(claim_method(claim), method))
            return claim->bytes;
    return NULL;
}
