/* The calls of fetch.h that only a copy makes. */
#include "sumsight/fetch.h"

#include "digests.h"
#include "schedule.h"
#include "store_checksums.h"

void fetch_put_off_finish(struct run *run, bool is_put_off)
{
    run_lock(run);
    run->is_finish_put_off = is_put_off;
    run->finished &= is_put_off;
    run_finish_when_idle(run);
    run_unlock(run);
}

void fetch_share_digests(struct run *run, struct node *link, const struct node *real)
{
    struct digests digests = { 0 };
    run_lock(run);
    if (real->flags & NODE_READ && link->size == real->size && link->stamp == real->stamp)
        digests_of_file(real, &digests);
    EACH (i, digests)
        digests_store(run, link, &digests.items[i]);
    link->flags |= NODE_REQUESTED | (digests.count ? NODE_READ | (real->flags & NODE_PLAIN_DATA) : 0);
    schedule_update(run, link);
    schedule_submit(run);
    run_unlock(run);
    free(digests.items);
}

bool fetch_is_listed(struct run *run, const struct node *node)
{
    run_lock(run);
    bool is_listed = node->claims || node_whole(node);
    run_unlock(run);
    return is_listed;
}

bool fetch_listed_methods(struct run *run, const struct node *node, struct methods *methods)
{
    struct file_facts facts;
    struct judge_rules rules = { .tries_every_algorithm = true };
    run_lock(run);
    rules.part_bytes = run->rules.part_bytes;
    run_get_facts(run, node, &facts);
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        judge_add_methods(&facts, &rules, claim, true, methods);
    run_unlock(run);
    bool is_decisive = methods->count && !facts.is_part;
    EACH (i, *methods)
        is_decisive &= !methods->items[i].unpacked && !algorithm_is_composite(methods->items[i].algorithm) &&
                       method_is_available(methods->items[i], NULL);
    return is_decisive;
}

bool fetch_is_listed_digest(struct run *run, const struct node *node, const struct digest *digest)
{
    bool is_listed = false;
    run_lock(run);
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        is_listed |= claim->algorithm && claim_is_met_by(claim, digest->method, digest->bytes);
    run_unlock(run);
    return is_listed;
}

static struct sidecar *source_as_list(struct run *run)
{
    if (!run->copied_source) {
        run->copied_source = run_new_sidecar(run, run->tree->store->location);
        run->copied_source->format = "source";
    }
    return run->copied_source;
}

static const char *text_of_digest(struct run *run, const struct digest *digest)
{
    struct buffer text = { 0 };
    digest_format(&text, digest);
    const char *kept = arena_text(&run->arena, text.data);
    buffer_free(&text);
    return kept;
}

static struct copy_details *new_copy_details(struct run *run, const struct copy_finding *finding)
{
    struct copy_details *details = arena_alloc(&run->arena, sizeof *details);
    details->reason = finding->reason ? arena_text(&run->arena, finding->reason) : NULL;
    if (finding->expected && finding->actual)
        details->differing =
            (struct check){ .algorithm = arena_text(&run->arena, method_name(finding->actual->method).text),
                            .expected = text_of_digest(run, finding->expected),
                            .actual = text_of_digest(run, finding->actual),
                            .expected_size = -1,
                            .sidecar = source_as_list(run)->path,
                            .differs = true };
    return details;
}

void fetch_set_copy_finding(struct run *run, struct node *node, const struct copy_finding *finding)
{
    run_lock(run);
    struct node_details *details = node_details_of(run, node);
    details->copy_result = finding->result;
    details->copy_details = finding->reason || finding->actual ? new_copy_details(run, finding) : NULL;
    if (finding->expected && copy_result_is_proved(finding->result)) {
        const struct parsed_digest expected = { *finding->expected };
        run_add_claims(run, node, claim_new(&run->arena, &expected, node->size), source_as_list(run));
        store_checksums_claim_agreeing(run, node);
        digests_confirm_claims(node);
    }
    /* A run that was given up has statuses that its facts do not give. */
    if (node->status != STATUS_ERROR || finding->result == COPY_RESULT_DIFFERS)
        run_set_status(run, node, run_judge(run, node));
    run_unlock(run);
}
