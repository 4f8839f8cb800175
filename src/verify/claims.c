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

struct method claim_method(const struct claim *claim)
{
    if (claim->flags & CLAIM_CONFIRMED)
        return (struct method){ claim->confirmed_algorithm, claim->length,
                                claim->flags & CLAIM_CONFIRMED_UNPACKED, 0 };
    uint8_t learned = claim->flags & CLAIM_GUESSED ? claim->sidecar->learned[claim->length] : ALG_NONE;
    return (struct method){ learned ? learned : claim->algorithm, claim->length,
                            claim->flags & CLAIM_UNPACKED, 0 };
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
    if (!(claim->flags & CLAIM_GUESSED))
        return claim->algorithm == method.algorithm;
    enum algorithm candidate = ALG_NONE;
    while ((candidate = algorithm_next_of_length(candidate, claim->length)) && candidate != method.algorithm)
        continue;
    return candidate;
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
                           .line = claim->line };
}

bool claims_have_digest(const struct claim *claims)
{
    for (const struct claim *claim = claims; claim; claim = claim->next)
        if (claim->algorithm)
            return true;
    return false;
}

bool claims_confirm(struct claim *claims, const struct digest *digest)
{
    bool any = false;
    for (struct claim *claim = claims; claim; claim = claim->next) {
        if (claim->flags & CLAIM_CONFIRMED || !claim_is_met_by(claim, digest->method, digest->bytes))
            continue;
        if (claim->flags & CLAIM_GUESSED && !claim->sidecar->learned[claim->length])
            claim->sidecar->learned[claim->length] = digest->method.algorithm;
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
