/* The judge alone: no tree, no threads and no files. */
#include "../../src/verify/judge.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define CONTENT "the content"
#define CONTENT_BYTES ((int64_t)sizeof CONTENT - 1)

static struct arena arena;
static const struct judge_rules usual;
static uint64_t seed = 1;

static size_t below(size_t bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % bound;
}

static struct digest digest_of(struct method method, const char *text)
{
    struct hasher hasher;
    struct digest digest;
    hasher_start(&hasher, method);
    hasher_update(&hasher, text, strlen(text));
    hasher_finish(&hasher, &digest);
    return digest;
}

/* With ALG_NONE it is a claim of the size alone. */
static struct claim *add_claim(struct file_facts *facts, enum algorithm algorithm, const char *text,
                               int64_t size)
{
    struct parsed_digest listed = { 0 };
    if (algorithm)
        listed.digest = digest_of(method_of(algorithm), text);
    struct claim *claim = claim_new(&arena, algorithm ? &listed : NULL, size);
    claim->sidecar = arena_alloc(&arena, sizeof *claim->sidecar);
    claim->next = (struct claim *)facts->claims;
    facts->claims = claim;
    return claim;
}

static void compute(struct file_facts *facts, struct method method, const char *text)
{
    struct digest digest = digest_of(method, text);
    facts->computed = computed_digest_new(&arena, &digest, (struct computed_digest *)facts->computed);
    facts->was_read = true;
}

static struct file_facts unread_file(void)
{
    return (struct file_facts){ .kind = NODE_FILE, .size = CONTENT_BYTES };
}

static struct file_facts matching_file(void)
{
    struct file_facts facts = unread_file();
    add_claim(&facts, ALG_SHA256, CONTENT, CONTENT_BYTES);
    compute(&facts, method_of(ALG_SHA256), CONTENT);
    return facts;
}

static void a_match_needs_a_computed_digest(void **state)
{
    (void)state;
    struct file_facts facts = unread_file();
    assert_int_equal(judge(&facts, &usual), STATUS_UNLISTED);
    add_claim(&facts, ALG_NONE, NULL, CONTENT_BYTES);
    assert_int_equal(judge(&facts, &usual), STATUS_UNLISTED);
    add_claim(&facts, ALG_SHA256, CONTENT, CONTENT_BYTES);
    assert_int_equal(judge(&facts, &usual), STATUS_PENDING);
    compute(&facts, method_of(ALG_MD5), CONTENT);
    assert_int_equal(judge(&facts, &usual), STATUS_PENDING);
    compute(&facts, method_of(ALG_SHA256), CONTENT);
    assert_int_equal(judge(&facts, &usual), STATUS_MATCH);
}

static void one_claim_that_differs_outweighs_the_others(void **state)
{
    (void)state;
    struct file_facts facts = matching_file();
    add_claim(&facts, ALG_MD5, "other", -1);
    assert_int_equal(judge(&facts, &usual), STATUS_PENDING);
    compute(&facts, method_of(ALG_MD5), CONTENT);
    assert_int_equal(judge(&facts, &usual), STATUS_MISMATCH);
    facts = matching_file();
    add_claim(&facts, ALG_NONE, NULL, CONTENT_BYTES + 1);
    assert_int_equal(judge(&facts, &usual), STATUS_MISMATCH);
}

static void a_wrong_size_shows_without_a_read(void **state)
{
    (void)state;
    struct file_facts facts = unread_file();
    struct claim *claim = add_claim(&facts, ALG_SHA256, CONTENT, 1);
    facts.is_skipped = true;
    assert_int_equal(judge(&facts, &usual), STATUS_MISMATCH);
    claim->flags |= CLAIM_SIZE_IN_BLOCKS;
    assert_int_equal(judge(&facts, &usual), STATUS_SKIPPED);
}

static void an_unlabelled_digest_differs_only_once_its_other_algorithms_are_tried(void **state)
{
    (void)state;
    struct file_facts facts = unread_file();
    struct claim *claim = add_claim(&facts, ALG_BLAKE3, CONTENT, -1);
    claim->algorithm = ALG_SHA256;
    compute(&facts, method_of(ALG_SHA256), CONTENT);
    assert_int_equal(judge(&facts, &usual), STATUS_MISMATCH);
    claim->flags |= CLAIM_GUESSED;
    assert_int_equal(judge(&facts, &usual), STATUS_PENDING);
    compute(&facts, method_of(ALG_BLAKE3), CONTENT);
    assert_int_equal(judge(&facts, &usual), STATUS_MATCH);
    claim->flags &= ~CLAIM_GUESSED; /* a list that names its algorithm is taken at its word */
    assert_int_equal(judge(&facts, &usual), STATUS_MISMATCH);
}

static void a_claim_on_unpacked_content_is_not_met_by_the_packed_bytes(void **state)
{
    (void)state;
    struct file_facts facts = matching_file();
    ((struct claim *)facts.claims)->flags |= CLAIM_UNPACKED;
    assert_int_equal(judge(&facts, &usual), STATUS_PENDING);
    facts.unpacking = UNPACKING_FAILED;
    assert_int_equal(judge(&facts, &usual), STATUS_MISMATCH);
    facts.unpacking = UNPACKING_DONE;
    facts.unpacked_size = CONTENT_BYTES;
    compute(&facts, (struct method){ ALG_SHA256, 32, true }, CONTENT);
    assert_int_equal(judge(&facts, &usual), STATUS_MATCH);
    facts.unpacked_size++;
    assert_int_equal(judge(&facts, &usual), STATUS_MISMATCH);
}

static void what_is_not_a_file_never_matches(void **state)
{
    (void)state;
    const enum status expected[] = { [NODE_FOLDER] = STATUS_ERROR,
                                     [NODE_SPECIAL] = STATUS_ERROR,
                                     [NODE_DANGLING] = STATUS_MISSING,
                                     [NODE_FAULTY] = STATUS_ERROR,
                                     [NODE_ABSENT] = STATUS_MISSING };
    struct file_facts facts = matching_file();
    for (facts.kind = NODE_FOLDER; facts.kind < COUNT(expected); facts.kind++)
        assert_int_equal(judge(&facts, &usual), expected[facts.kind]);
    facts.kind = NODE_ABSENT;
    assert_int_equal(judge(&facts, &(struct judge_rules){ .ignore_missing = true }), STATUS_IGNORED);
    facts.has_failed = true; /* nobody could look, so it is not known to be missing */
    assert_int_equal(judge(&facts, &(struct judge_rules){ .ignore_missing = true }), STATUS_ERROR);
}

static void a_checksum_file_is_reported_only_if_something_is_wrong(void **state)
{
    (void)state;
    struct file_facts facts = matching_file();
    facts.role = ROLE_LIST;
    assert_int_equal(judge(&facts, &usual), STATUS_QUIET);
    assert_int_equal(judge(&facts, &(struct judge_rules){ .reports_listed_lists = true }), STATUS_MATCH);
    facts.role = ROLE_DAMAGED_LIST;
    assert_int_equal(judge(&facts, &usual), STATUS_ERROR);
    facts.role = ROLE_FAILED_LIST;
    assert_int_equal(judge(&facts, &usual), STATUS_MATCH);
    facts.claims = NULL;
    assert_int_equal(judge(&facts, &usual), STATUS_ERROR);
}

static struct file_facts random_facts(bool *is_proved)
{
    static const enum algorithm algorithms[] = { ALG_NONE, ALG_MD5, ALG_SHA1, ALG_SHA256, ALG_CRC32 };
    struct file_facts facts = unread_file();
    size_t computed = below((size_t)1 << COUNT(algorithms));
    for (size_t i = 1; i < COUNT(algorithms); i++)
        if (computed >> i & 1)
            compute(&facts, method_of(algorithms[i]), CONTENT);
    bool all_met = true, any_digest = false;
    for (size_t count = below(4); count; count--) {
        size_t i = below(COUNT(algorithms));
        bool right_digest = below(5), right_size = below(8);
        add_claim(&facts, algorithms[i], right_digest ? CONTENT : "other", right_size ? CONTENT_BYTES : 3);
        all_met &= right_size && (!i || (right_digest && computed >> i & 1));
        any_digest |= i > 0;
    }
    facts.is_skipped = !below(4);
    facts.was_examined = below(2);
    bool *faults[] = { &facts.has_failed, &facts.has_deep_error, &facts.has_bag_mismatch,
                       &facts.awaits_source, &facts.is_out_of_scope };
    *is_proved = all_met && any_digest;
    for (size_t i = 0; i < COUNT(faults); i++) {
        *faults[i] = !below(10);
        *is_proved &= !*faults[i];
    }
    return facts;
}

/* Confirming claims saves memory, and must change no verdict. */
static void random_facts_match_exactly_when_every_claim_is_proved(void **state)
{
    (void)state;
    size_t matches = 0;
    for (int round = 0; round < 20000; round++) {
        bool is_proved;
        struct file_facts facts = random_facts(&is_proved);
        enum status status = judge(&facts, &usual);
        assert_int_equal(status == STATUS_MATCH, is_proved);
        for (const struct computed_digest *computed = facts.computed; computed; computed = computed->next) {
            struct digest digest = digest_of(computed_digest_method(computed), CONTENT);
            claims_confirm((struct claim *)facts.claims, &digest);
        }
        assert_int_equal(judge(&facts, &usual), status);
        matches += is_proved;
        arena_reset(&arena);
    }
    assert_true(matches > 500);
}

static void a_part_matches_only_if_its_whole_and_its_own_claims_do(void **state)
{
    (void)state;
    for (enum status whole = STATUS_NONE; whole <= STATUS_PENDING; whole++) {
        struct file_facts bare = unread_file(), listed = matching_file(), stale = matching_file();
        add_claim(&stale, ALG_NONE, NULL, CONTENT_BYTES + 1);
        bare.is_part = listed.is_part = stale.is_part = true;
        bare.whole_status = listed.whole_status = stale.whole_status = whole;
        enum status expected = whole == STATUS_NONE || whole == STATUS_MISSING ? STATUS_PENDING : whole;
        assert_int_equal(judge(&bare, &(struct judge_rules){ .deep = true }), expected);
        assert_int_equal(judge(&listed, &usual), whole == STATUS_UNLISTED ? STATUS_MATCH : expected);
        assert_int_equal(judge(&stale, &usual), STATUS_MISMATCH);
    }
    assert_int_equal(judge(&(struct file_facts){ .kind = NODE_ABSENT, .is_part = true }, &usual),
                     STATUS_MISSING);
}

static void plain_text_that_cannot_be_had_is_an_error_unless_the_stored_bytes_match(void **state)
{
    (void)state;
    struct file_facts facts = unread_file();
    facts.unpacking = UNPACKING_UNAVAILABLE;
    struct claim *claim = add_claim(&facts, ALG_SHA256, "plain text", 10);
    claim->flags |= CLAIM_UNPACKED | CLAIM_EITHER_FORM;
    assert_int_equal(judge(&facts, &usual), STATUS_ERROR);
    claim->size = -1;
    assert_int_equal(judge(&facts, &usual), STATUS_PENDING);
    compute(&facts, method_of(ALG_SHA256), CONTENT);
    assert_int_equal(judge(&facts, &usual), STATUS_ERROR);
    facts.claims = NULL;
    add_claim(&facts, ALG_SHA256, CONTENT, -1)->flags |= CLAIM_UNPACKED | CLAIM_EITHER_FORM;
    assert_int_equal(judge(&facts, &usual), STATUS_MATCH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_match_needs_a_computed_digest),
        cmocka_unit_test(one_claim_that_differs_outweighs_the_others),
        cmocka_unit_test(a_wrong_size_shows_without_a_read),
        cmocka_unit_test(an_unlabelled_digest_differs_only_once_its_other_algorithms_are_tried),
        cmocka_unit_test(a_claim_on_unpacked_content_is_not_met_by_the_packed_bytes),
        cmocka_unit_test(a_part_matches_only_if_its_whole_and_its_own_claims_do),
        cmocka_unit_test(plain_text_that_cannot_be_had_is_an_error_unless_the_stored_bytes_match),
        cmocka_unit_test(what_is_not_a_file_never_matches),
        cmocka_unit_test(a_checksum_file_is_reported_only_if_something_is_wrong),
        cmocka_unit_test(random_facts_match_exactly_when_every_claim_is_proved),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
