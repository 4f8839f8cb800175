/* From the source's verdicts and what became of each file in each destination, to the verdicts of the copy.
 */
#include "state.h"

#include <string.h>

static const struct notice_topic attributes_refused = { NOTICE_NOT_COPIED,
                                                        "the destination refused the time or mode of",
                                                        "file" };

struct judging {
    struct copier *copier;
    struct verdict verdict;
    struct buffer reason;
};

/* A link is only as good as what it leads to, and a path behind a link as both. */
static void inherit_result(struct replica *replica, size_t index)
{
    const struct item *item = &replica->copier->items.items[index];
    const struct slot *slot = &replica->slots[index];
    if (item->kind == ITEM_BEHIND_LINK) {
        const struct slot *link = &replica->slots[item->parent];
        bool is_lacking = link->result == COPY_RESULT_LEFT_OUT || item->real == NO_ITEM;
        slot_finish(replica, index, is_lacking ? COPY_RESULT_FAILED : link->result,
                    is_lacking ? "it is behind a link, and is not in the copy under this path"
                               : link->reason);
    } else if (!slot->is_link || item->node->kind != NODE_FILE) {
        return;
    }
    const struct slot *real = item->real == NO_ITEM ? NULL : &replica->slots[item->real];
    if (real && !copy_result_is_proved(real->result) && real->result > slot->result) {
        char *path = item_path(replica->copier, item->real);
        char *reason = xformat("it leads to %s, which is not proved in %s", path, replica->name);
        slot_finish(replica, index, real->result, real->result >= COPY_RESULT_FAILED ? reason : NULL);
        free(reason);
        free(path);
    }
}

static PRINTF_LIKE(2, 3) void add_clause(struct buffer *reason, const char *format, ...)
{
    va_list args;
    buffer_text(reason, reason->length ? "; " : "");
    va_start(args, format);
    buffer_vformat(reason, format, args);
    va_end(args);
}

static void explain_source(struct judging *judging, const struct item *item, enum status status)
{
    const char *reason = item->failure ? item->failure : item->earlier_error;
    if (!reason && status_is_problem(status)) {
        results_verdict(judging->copier->run, item->node, "", &judging->verdict);
        reason = judging->verdict.reason;
    }
    if (reason && *reason)
        add_clause(&judging->reason, "%s: %s",
                   status == STATUS_MISMATCH ? "the source is bad" : "in the source", reason);
}

static void explain_slot(const struct replica *replica, const struct slot *slot, bool is_mixed,
                         struct buffer *reason)
{
    if (slot->reason)
        add_clause(reason, "%s", slot->reason);
    else if (slot->result == COPY_RESULT_WOULD_COPY || slot->result == COPY_RESULT_WOULD_REPLACE)
        add_clause(reason, "it would be %s %s",
                   slot->result == COPY_RESULT_WOULD_COPY ? "copied to" : "replaced in", replica->name);
    else if (slot->result == COPY_RESULT_STOPPED)
        add_clause(reason, "the copy to %s ended before its turn", replica->name);
    else if (slot->result == COPY_RESULT_FAILED)
        add_clause(reason, "it was not copied to %s", replica->name);
    else if (is_mixed && copy_result_is_proved(slot->result))
        add_clause(reason, "the copy in %s equals the source", replica->name);
}

static void add_notices(struct copier *copier, size_t index, enum copy_result worst)
{
    const struct node *node = copier->items.items[index].node;
    bool is_followed = false, is_lacking = false, lacks_attributes = false;
    for (const struct replica *replica = copier->replicas; replica < copier->replicas + copier->replica_count;
         replica++) {
        const struct slot *slot =
            replica->refusal ? &(struct slot){ .is_link = true } : &replica->slots[index];
        is_lacking |= slot->result == COPY_RESULT_LEFT_OUT;
        is_followed |= !slot->is_link && slot->result != COPY_RESULT_LEFT_OUT;
        lacks_attributes |= slot->lacks_attributes && worst < COPY_RESULT_STOPPED;
    }
    if (is_lacking && !node->extra->is_set_aside)
        item_add_notice(copier, index,
                        node->kind == NODE_SPECIAL ? &notice_lacks_special_file : &notice_lacks_link);
    if (is_followed && node_is_link(node) && copier->items.items[index].kind != ITEM_BEHIND_LINK)
        item_add_notice(copier, index, &notice_link_followed);
    if (lacks_attributes)
        item_add_notice(copier, index, &attributes_refused);
}

/* The slot with the worst result. */
static const struct slot *worst_slot(const struct copier *copier, size_t index)
{
    const struct slot *worst = NULL;
    for (const struct replica *replica = copier->replicas; replica < copier->replicas + copier->replica_count;
         replica++)
        if (!replica->refusal && (!worst || replica->slots[index].result > worst->result))
            worst = &replica->slots[index];
    return worst;
}

static void judge_item(struct judging *judging, size_t index)
{
    struct copier *copier = judging->copier;
    const struct item *item = &copier->items.items[index];
    const struct slot *worst = worst_slot(copier, index);
    if (!worst)
        return;
    enum status status = results_state(copier->run, item->node).status;
    struct copy_finding finding = { worst->result };
    add_notices(copier, index, worst->result);
    if ((item->earlier_error || item->failure) && status != STATUS_ERROR &&
        finding.result < COPY_RESULT_STOPPED)
        finding.result = COPY_RESULT_FAILED;
    if (item->node->kind == NODE_FOLDER && finding.result < COPY_RESULT_STOPPED)
        return;

    buffer_cut(&judging->reason, 0);
    explain_source(judging, item, status);
    if (status_is_problem(status) && copy_result_is_proved(finding.result))
        add_clause(&judging->reason, "%s copy equals the source", copier->replica_count > 1 ? "each" : "the");
    bool is_mixed = finding.result >= COPY_RESULT_STOPPED;
    for (const struct replica *replica = copier->replicas; replica < copier->replicas + copier->replica_count;
         replica++)
        if (!replica->refusal)
            explain_slot(replica, &replica->slots[index], is_mixed, &judging->reason);
    finding.reason = judging->reason.length ? judging->reason.data : NULL;

    const struct item *content =
        item->has_proof || item->real == NO_ITEM ? item : &copier->items.items[item->real];
    const struct digest expected = proof_as_digest(content->proof), actual = proof_as_digest(worst->found);
    bool differs = finding.result == COPY_RESULT_DIFFERS && worst->has_found;
    if (content->has_proof && (differs || (copier->source_is_list && status == STATUS_UNLISTED)))
        finding.expected = &expected;
    finding.actual = differs ? &actual : NULL;
    fetch_set_copy_finding(copier->run, item->node, &finding);
}

void verdicts_apply(struct copier *copier)
{
    struct judging judging = { copier };
    for (struct replica *replica = copier->replicas; replica < copier->replicas + copier->replica_count;
         replica++)
        for (size_t i = 0; !replica->refusal && i < copier->items.count; i++)
            inherit_result(replica, i);
    EACH (i, copier->items)
        judge_item(&judging, i);
    verdict_free(&judging.verdict);
    buffer_free(&judging.reason);
}

static void add_destination(const struct replica *replica, struct summary *summary)
{
    const struct copier *copier = replica->copier;
    struct destination_totals totals = { arena_text(&summary->text, replica->name),
                                         arena_text(&summary->text,
                                                    replica->path ? replica->path : replica->name) };
    totals.refusal = replica->refusal ? arena_text(&summary->text, replica->refusal) : NULL;
    for (size_t i = 0; !replica->refusal && i < copier->items.count; i++)
        if (copier->items.items[i].kind == ITEM_FILE || copier->items.items[i].kind == ITEM_LINK)
            totals.files[replica->slots[i].result]++;
    PUSH(summary->destinations, totals);
    if (replica->path)
        summary_widen_place(summary, replica->path);
}

static void count_file(void *totals, struct node *node, const struct node_state *state)
{
    (void)node;
    ((struct totals *)totals)->files[state->status]++;
}

/* The run's own totals include the neighbours of the chosen files, and it counts no skipped file as unread.
 */
static void count_chosen(struct copier *copier, struct summary *summary)
{
    if (copier->chosen.count)
        summary->totals = (struct totals){ 0 };
    EACH (i, copier->chosen)
        results_visit(copier->run, copier->chosen.items[i], ANY_STATUS, count_file, &summary->totals);
    summary->scope.unread_files =
        summary->totals.files[STATUS_PENDING] + summary->totals.files[STATUS_SKIPPED];
    /* Some checks, such as a bag's totals, are made only at the very end. */
    summary->scope.unconfirmed |= !copier->is_source_judged && !summary->scope.unread_files;
}

void verdicts_add_to_summary(struct copier *copier, struct summary *summary)
{
    const struct nodes *chosen = copier->chosen.count ? &copier->chosen : NULL;
    char *below = node_path_string(copier->top), *source = place_join(copier->tree->store->location, below);
    summary->source = arena_text(&summary->text, source);
    free(source);
    free(below);
    summary->compared = copier->source_is_list;
    summary->is_dry_run = copier->options.dry_run;
    for (size_t i = 0; i < copier->replica_count; i++)
        add_destination(&copier->replicas[i], summary);
    summary_add(summary, copier->run, chosen, "");
    count_chosen(copier, summary);
    /* As for a damaged archive, any folder of which may lack files. */
    summary->scope.listing_unfinished |=
        chosen && results_state(copier->run, copier->tree->root).status == STATUS_ERROR;
    EACH (i, copier->notices)
        path_tally_merge(notices_tally(&summary->notices, &copier->notices.items[i].topic),
                         &copier->notices.items[i].tally, "");
}
