#include "judge.h"

#include <stdlib.h>

/* Trying every algorithm of a length takes twenty times as long as the likeliest. Several digests that all
 * differ are reason enough. One alone is not, past this size. */
#define LONE_DIGEST_BYTES ((int64_t)(64 * MIB))

/* The part sizes that the usual upload tools choose and that give the listed number of parts. */
static void add_etag_methods(const struct judge_rules *rules, int64_t size, const struct claim *claim,
                             struct methods *set)
{
    static const int64_t usual[] = { 8,   5,   16,  15,  10,  20,  25,   32,   50,   64,   100,
                                     128, 200, 250, 256, 500, 512, 1000, 1024, 2048, 4096, 5120 };
    struct method method = claim_method(claim);
    const int64_t mebibyte = (int64_t)MIB, parts = composite_part_count(method, claim->bytes);
    if (rules->part_bytes || parts == 1) {
        method.part_bytes = parts == 1 ? (uint64_t)1 << 46 : (uint64_t)rules->part_bytes;
        methods_add(set, method);
        return;
    }
    for (size_t i = 0; i <= 2 * COUNT(usual); i++) {
        int64_t least_that_fits = ((size + parts - 1) / parts + mebibyte - 1) / mebibyte * mebibyte;
        int64_t part = i == 2 * COUNT(usual) ? least_that_fits : usual[i / 2] * (i % 2 ? 1000000 : mebibyte);
        method.part_bytes = (uint64_t)part;
        if (part && (size + part - 1) / part == parts)
            methods_add(set, method);
    }
}

/* If the plain text cannot be had, the listed size may spare a read that could prove nothing. */
static bool may_be_of_stored_bytes(const struct file_facts *facts, const struct claim *claim)
{
    bool has_other_size = claim->size >= 0 && facts->size >= 0 && claim->size != facts->size &&
                          !(claim->flags & CLAIM_SIZE_IN_BLOCKS);
    return claim->flags & CLAIM_EITHER_FORM && !(facts->unpacking == UNPACKING_UNAVAILABLE && has_other_size);
}

static bool size_fits(const struct claim *claim, enum algorithm algorithm, int64_t size)
{
    int64_t block = claim_block_bytes(claim, algorithm);
    return claim->size == size / block + (size % block != 0);
}

/* The BSD and System V sums count blocks of different sizes, so past 512 bytes only one of them can be meant.
 * ALG_NONE if the size fits neither. */
static enum algorithm algorithm_by_size(const struct claim *claim, int64_t size)
{
    enum algorithm likeliest = claim_method(claim).algorithm;
    bool is_open = claim->flags & CLAIM_GUESSED && !(claim->flags & CLAIM_CONFIRMED);
    if (size_fits(claim, likeliest, size))
        return likeliest;
    enum algorithm other = algorithm_next_candidate(likeliest, likeliest, claim->length);
    return is_open && other && size_fits(claim, other, size) ? other : ALG_NONE;
}

/* A small file's ed2k digest is its MD4, so that tells nothing of a large one's. */
static bool has_learned_algorithm(const struct claim *claim)
{
    enum algorithm learned = claim->sidecar->learned[claim->length];
    return learned && learned != ALG_MD4 && learned != ALG_ED2K && learned == claim_method(claim).algorithm;
}

bool judge_could_learn_algorithm(const struct file_facts *facts, const struct claim *claim)
{
    return (claim->flags & (CLAIM_GUESSED | CLAIM_CONFIRMED)) == CLAIM_GUESSED &&
           facts->size > NEEDS_EVIDENCE_BYTES && claim->sidecar->counts.claims > 1 &&
           !claim->sidecar->learned[claim->length];
}

bool judge_tries_few_algorithms(const struct file_facts *facts, const struct judge_rules *rules,
                                const struct claim *claim)
{
    return claim->flags & CLAIM_GUESSED && facts->size > LONE_DIGEST_BYTES &&
           rules->unlabelled_digests == 1 && !rules->tries_every_algorithm;
}

void judge_add_methods(const struct file_facts *facts, const struct judge_rules *rules,
                       const struct claim *claim, bool alternatives, struct methods *set)
{
    struct method method = claim_method(claim);
    if (!claim->algorithm) {
        if (claim->flags & CLAIM_UNPACKED) /* any digest makes the unpacked size known */
            methods_add(set, (struct method){ ALG_CRC32, 4, true, 0 });
        return;
    }
    if (algorithm_is_composite(claim->algorithm) && !method.part_bytes) {
        add_etag_methods(rules, MAX(facts->size, 0), claim, set);
        return;
    }
    if (claim->flags & CLAIM_SIZE_IN_BLOCKS && !method.unpacked && algorithm_by_size(claim, facts->size))
        method.algorithm = algorithm_by_size(claim, facts->size);
    bool decided = has_learned_algorithm(claim) && facts->size > NEEDS_EVIDENCE_BYTES;
    bool try_all = alternatives && claim->flags & CLAIM_GUESSED && !decided;
    bool only_quick = judge_tries_few_algorithms(facts, rules, claim);
    for (enum algorithm next = ALG_NONE;; method.algorithm = (uint8_t)next) {
        bool is_tried = !next || !only_quick || method_is_quick(method);
        if (is_tried)
            methods_add(set, method);
        if (is_tried && may_be_of_stored_bytes(facts, claim))
            methods_add(set, (struct method){ method.algorithm, method.length, false, method.part_bytes });
        if (!try_all || !(next = algorithm_next_candidate(claim->algorithm, next, claim->length)))
            break;
    }
}

void judge_drop_known(const struct file_facts *facts, struct methods *set)
{
    bool cannot_unpack = facts->unpacking == UNPACKING_FAILED || facts->unpacking == UNPACKING_UNAVAILABLE;
    size_t kept = 0;
    EACH (i, *set) {
        struct method method = set->items[i];
        if (!claims_known_digest(facts->claims, facts->computed, method) &&
            !(method.unpacked && cannot_unpack) && method_is_available(method, NULL))
            set->items[kept++] = method;
    }
    set->count = kept;
}

bool judge_size_differs(const struct file_facts *facts, const struct claim *claim)
{
    int64_t size = facts->size;
    if (claim->size < 0 || size < 0)
        return false;
    if (claim_method(claim).unpacked) {
        if (facts->unpacking != UNPACKING_DONE)
            return facts->unpacking == UNPACKING_FAILED;
        size = facts->unpacked_size;
    }
    return claim->flags & CLAIM_SIZE_IN_BLOCKS ? !algorithm_by_size(claim, size) : claim->size != size;
}

static bool is_met(const struct file_facts *facts, const struct claim *claim)
{
    bool met = claim->flags & CLAIM_CONFIRMED;
    for (const struct computed_digest *computed = facts->computed; computed && !met;
         computed = computed->next)
        met = claim_is_met_by(claim, computed_digest_method(computed), computed->bytes);
    return met;
}

enum finding judge_digest(const struct file_facts *facts, const struct judge_rules *rules,
                          const struct claim *claim)
{
    if (is_met(facts, claim))
        return FINDING_AGREES;
    if (!method_is_available(claim_method(claim), NULL))
        return FINDING_UNDECIDED;
    bool part_size_is_unknown = algorithm_is_composite(claim->algorithm) && !rules->part_bytes &&
                                !claim_method(claim).part_bytes &&
                                composite_part_count(claim_method(claim), claim->bytes) > 1;
    bool is_out_of_reach = claim->flags & CLAIM_UNPACKED && facts->unpacking == UNPACKING_UNAVAILABLE;
    if (!facts->was_read && !part_size_is_unknown && !is_out_of_reach)
        return FINDING_UNKNOWN;
    struct methods untried = { 0 };
    /* The few that are tried for a lone digest go with the search for a cause, and do not hold up the
     * verdict. */
    bool awaits_alternatives = !facts->was_examined && !judge_tries_few_algorithms(facts, rules, claim);
    judge_add_methods(facts, rules, claim, awaits_alternatives, &untried);
    judge_drop_known(facts, &untried);
    free(untried.items);
    if (untried.count)
        return FINDING_UNKNOWN;
    if (is_out_of_reach)
        return FINDING_UNDECIDED;
    return !claim->algorithm ? FINDING_AGREES : part_size_is_unknown ? FINDING_UNDECIDED : FINDING_DIFFERS;
}

static enum status judge_claims(const struct file_facts *facts, const struct judge_rules *rules)
{
    /* The verdict on a split file counts as one more claim on each of its parts. */
    enum status whole =
        facts->is_part && facts->whole_status != STATUS_QUIET ? facts->whole_status : STATUS_UNLISTED;
    bool covered = whole == STATUS_MATCH, differs = whole == STATUS_MISMATCH, undecided = false;
    bool unknown = !covered && !differs && whole != STATUS_UNLISTED;
    for (const struct claim *claim = facts->claims; claim; claim = claim->next) {
        bool is_size_alone = !claim->algorithm && !(claim->flags & CLAIM_UNPACKED);
        enum finding finding = is_size_alone ? FINDING_AGREES : judge_digest(facts, rules, claim);
        covered |= claim->algorithm != ALG_NONE;
        differs |= finding == FINDING_DIFFERS || judge_size_differs(facts, claim);
        unknown |= finding == FINDING_UNKNOWN;
        undecided |= finding == FINDING_UNDECIDED;
    }
    /* A count that agrees covers nothing. */
    unknown |= facts->counts == FINDING_UNKNOWN;
    if (differs || facts->counts == FINDING_DIFFERS)
        return STATUS_MISMATCH;
    if (whole == STATUS_ERROR)
        return STATUS_ERROR;
    if (whole == STATUS_SKIPPED || (facts->is_skipped && (unknown || undecided || !covered)))
        return STATUS_SKIPPED;
    if (unknown || facts->awaits_source || facts->awaits_search)
        return STATUS_PENDING;
    return undecided ? STATUS_ERROR : covered ? STATUS_MATCH : STATUS_UNLISTED;
}

static enum status judge_file(const struct file_facts *facts, const struct judge_rules *rules)
{
    if (facts->has_failed)
        return STATUS_ERROR;
    enum status status = judge_claims(facts, rules);
    if (status == STATUS_MISMATCH || facts->has_bag_mismatch)
        return STATUS_MISMATCH;
    if (status == STATUS_PENDING || status == STATUS_ERROR)
        return status;
    if (rules->deep && status != STATUS_SKIPPED && !facts->was_read && !facts->is_deferred && !facts->role &&
        !facts->is_part)
        return STATUS_PENDING;
    if (facts->awaits_trailer_rule && !facts->has_deep_error)
        return STATUS_PENDING;
    bool has_digest = claims_have_digest(facts->claims) || facts->is_part;
    /* A file that is only named like a checksum file is data if a list vouches for it. */
    bool is_vouched_for = status == STATUS_MATCH || (status == STATUS_SKIPPED && has_digest);
    if (facts->role == ROLE_DAMAGED_LIST || (facts->role == ROLE_FAILED_LIST && !is_vouched_for) ||
        facts->has_deep_error)
        return STATUS_ERROR;
    if (facts->role == ROLE_LIST)
        return facts->claims && rules->reports_listed_lists ? status : STATUS_QUIET;
    return (facts->role || facts->has_members) && !has_digest ? STATUS_QUIET : status;
}

static enum status judge_by_kind(const struct file_facts *facts, const struct judge_rules *rules)
{
    switch (facts->kind) {
    case NODE_FILE:
        return judge_file(facts, rules);
    case NODE_FOLDER:
        return facts->claims || facts->has_failed ? STATUS_ERROR : STATUS_QUIET;
    case NODE_SPECIAL:
        if (facts->claims || facts->is_part || facts->has_failed)
            return STATUS_ERROR;
        return facts->has_counterpart ? STATUS_QUIET : STATUS_UNLISTED;
    case NODE_ABSENT:
    case NODE_DANGLING:
        if ((!facts->claims && !facts->is_part && !facts->is_promised) || facts->has_failed)
            return STATUS_ERROR;
        return rules->ignore_missing ? STATUS_IGNORED : STATUS_MISSING;
    case NODE_FAULTY:
        break;
    }
    return STATUS_ERROR;
}

/* A copy is never better than its source. */
static enum status judge_copy(enum copy_result copy, enum status of_source)
{
    if (!copy || copy_result_is_proved(copy))
        return of_source;
    if (copy == COPY_RESULT_DIFFERS || of_source == STATUS_MISMATCH)
        return STATUS_MISMATCH;
    if (copy == COPY_RESULT_FAILED || of_source == STATUS_ERROR)
        return STATUS_ERROR;
    return copy == COPY_RESULT_LEFT_OUT ? STATUS_QUIET : STATUS_SKIPPED;
}

enum status judge(const struct file_facts *facts, const struct judge_rules *rules)
{
    enum status status = judge_copy(facts->copy, judge_by_kind(facts, rules));
    bool is_reported = status <= STATUS_SKIPPED;
    return is_reported && facts->is_out_of_scope ? STATUS_SKIPPED : status;
}
