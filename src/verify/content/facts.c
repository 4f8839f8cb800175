#include "content.h"

struct known_content *node_content(const struct node *node)
{
    return node->details ? node->details->content : NULL;
}

struct known_content *node_content_of(struct run *run, struct node *node)
{
    struct node_details *details = node_details_of(run, node);
    if (!details->content) {
        details->content = arena_alloc(&run->arena, sizeof *details->content);
        PUSH(run->with_content, node);
    }
    return details->content;
}

/* A part of a split file may start or end anywhere. */
enum suspicion node_suspicion(const struct node *node)
{
    const struct node *whole = node_whole(node);
    const struct known_content *content = node_content(whole ? whole : node);
    return content && !node->details->failure ? content->facts.suspicion : SUSPICION_NONE;
}

bool content_needs_count(const struct run *run, const struct node *node)
{
    const struct known_content *content = node_content(node);
    if (!content && !run->options.counts_every_file)
        return false;
    if (node->kind != NODE_FILE || node->flags & NODE_SKIPPED || (node->details && node->details->failure) ||
        (content && content->facts.counting >= COUNTING_DONE))
        return false;
    return run->options.counts_every_file || (counts_are_listed(node) && !run->options.no_counts);
}

bool facts_have_records(const struct content_facts *facts)
{
    return facts->counting == COUNTING_DONE && facts->count.format >= RECORDS_LINES;
}

void content_store(struct run *run, struct node *node, const struct content_facts *facts)
{
    /* The test of first bytes knows only the usual keys, and not the user's columns. */
    node->flags |= facts->is_plain_data && !run->options.columns ? NODE_PLAIN_DATA : 0;
    bool is_worth_keeping = facts->suspicion || content_needs_count(run, node) ||
                            (run->options.deep && facts_have_records(facts) &&
                             (facts->count.columns || facts->count.cut || facts->count.trailer_count >= 0));
    if (!is_worth_keeping)
        return;
    struct content_facts *kept = &node_content_of(run, node)->facts;
    if (facts->counting > kept->counting)
        *kept = *facts;
    else if (facts->suspicion)
        kept->suspicion = facts->suspicion;
}

static enum cause cause_of(enum suspicion suspicion)
{
    return suspicion == SUSPICION_LFS_POINTER       ? CAUSE_LFS_POINTER
           : suspicion == SUSPICION_CUT_PARQUET     ? CAUSE_TRUNCATED
           : suspicion == SUSPICION_DAMAGED_PARQUET ? CAUSE_NONE
                                                    : CAUSE_ERROR_PAGE;
}

/* Adds what is wrong with a file by its own account, if anything is. */
static enum cause find_deep_error(const struct run *run, const struct node *node, struct buffer *problem)
{
    static const char *const cuts[] = {
        [CUT_IN_QUOTES] = "a quoted field is still open",
        [CUT_FIELDS] = "it has no line end, and fewer fields than the others",
        [CUT_JSON] = "it is not a whole JSON value",
        [CUT_FIXED_WIDTH] = "it has no line end, and is shorter than the others",
    };
    const struct content_facts *facts = &node_content(node)->facts;
    if (facts->suspicion) {
        buffer_format(problem, "this is %s", suspicion_text(facts->suspicion));
        return cause_of(facts->suspicion);
    }
    if (facts_have_records(facts) && facts->count.cut) {
        buffer_format(problem, "its last record is cut: %s", cuts[facts->count.cut]);
        return CAUSE_TRUNCATED;
    }
    if (counts_trailer_finding(run, node) != FINDING_DIFFERS)
        return CAUSE_NONE;
    int64_t records = counts_beside_trailer(node);
    buffer_format(problem, "it has %s record%s where its own trailer says %s", label_count(records).text,
                  label_plural(records), label_count(facts->count.trailer_count).text);
    return CAUSE_RECORD_COUNT;
}

/* The error on a trailer comes and goes with the rule that its sisters show. */
static void update_deep_error(struct run *run, struct node *node, struct known_content *content)
{
    struct node_details *details = node->details;
    if (node->role || node_whole(node) || (details->deep_error && !content->owns_deep_error))
        return;
    struct buffer problem = { 0 };
    enum cause cause = find_deep_error(run, node, &problem);
    if (problem.length || content->owns_deep_error) {
        bool is_same =
            details->deep_error && span_equal(span_of(details->deep_error), span_of(buffer_string(&problem)));
        if (!is_same)
            details->deep_error = problem.length ? arena_text(&run->arena, problem.data) : NULL;
        details->deep_cause = cause;
        details->deep_fault = FAULT_CONTENT;
    }
    content->owns_deep_error = problem.length;
    buffer_free(&problem);
}

void content_update(struct run *run, struct node *node)
{
    struct known_content *content = node_content(node);
    if (!content)
        return;
    counts_update(run, node);
    if (run->options.deep)
        update_deep_error(run, node, content);
}

/* A cut record still counts as one, so the count can agree. */
static bool is_counted_but_cut(const struct run *run, const struct node *node)
{
    const struct content_facts *facts = &node_content(node)->facts;
    return facts_have_records(facts) && facts->count.cut && counts_agree(run, node);
}

#define SUSPECT(reason) (&(const struct notice_topic){ NOTICE_SUSPECT, reason, "file", .per_shard = true })
static const struct notice_topic *const suspicion_topics[SUSPICION_COUNT] = {
    [SUSPICION_ERROR_PAGE] = SUSPECT("an error page stands in place of the data in"),
    [SUSPICION_WEB_PAGE] = SUSPECT("a web page stands in place of the data in"),
    [SUSPICION_LFS_POINTER] = SUSPECT("a Git LFS pointer stands in place of the data in"),
    [SUSPICION_CUT_PARQUET] = SUSPECT("the Parquet footer is missing from"),
    [SUSPICION_DAMAGED_PARQUET] = SUSPECT("the Parquet footer is broken in"),
};
static const struct notice_topic *const cut_record = SUSPECT("the last record is cut in");
static const struct notice_topic *const other_columns =
    SUSPECT("the columns are not those of the other parts in");

static const struct notice_topic *suspect_notice(const struct run *run, const struct node *node)
{
    const struct known_content *content = node_content(node);
    if (content->facts.suspicion && !node_whole(node))
        return suspicion_topics[content->facts.suspicion];
    if (is_counted_but_cut(run, node))
        return cut_record;
    return content->has_other_columns ? other_columns : NULL;
}

static bool has_guessed_count(const struct node *node)
{
    for (const struct claim *claim = node->claims; claim; claim = claim->next)
        if (claim->flags & CLAIM_RECORDS && claim->flags & CLAIM_GUESSED)
            return true;
    return false;
}

static const struct notice_topic *unused_notice(const struct node *node)
{
    static const struct notice_topic
        no_table = { NOTICE_UNUSED, "a record count is listed, but the format has no records to count, in",
                     "file", .per_shard = true },
        placeholder = { NOTICE_UNUSED,
                        "the record count is taken for a placeholder, being the same for every file and "
                        "below each one's, in",
                        "file", .per_shard = true },
        no_count = { NOTICE_UNUSED,
                     "a listed number that may be a record count fits no file, and was not used for", "file",
                     .per_shard = true },
        unavailable = { NOTICE_UNUSED,
                        "a record count is listed, but the content is encrypted, in an archive of several "
                        "files, or past a limit, in",
                        "file", .per_shard = true };
    if (!counts_are_unchecked(node))
        return NULL;
    const struct content_facts *facts = &node_content(node)->facts;
    return facts_have_records(facts)          ? (has_guessed_count(node) ? &no_count : &placeholder)
           : facts->counting == COUNTING_DONE ? &no_table
                                              : &unavailable;
}

const struct notice_topic *content_notice(const struct run *run, const struct node *node,
                                          enum notice_kind kind)
{
    static const struct notice_topic not_counted = { NOTICE_EXCLUDED,
                                                     "--no-counts left out the record count of", "file" };
    if (!node_content(node) || !node->status || node->kind != NODE_FILE)
        return NULL;
    if (kind == NOTICE_EXCLUDED)
        return run->options.no_counts && counts_are_listed(node) ? &not_counted : NULL;
    /* A verdict that is a problem says enough. */
    if (node->status != STATUS_MATCH && node->status != STATUS_UNLISTED)
        return NULL;
    if (kind == NOTICE_UNUSED)
        return run->options.no_counts ? NULL : unused_notice(node);
    /* The browser also reads files that no list names, and is to give the result that verify gives. */
    bool is_checked = run->options.deep || run->options.mode == RUN_INTAKE ||
                      (run->options.mode == RUN_VERIFY && node->claims);
    return kind == NOTICE_SUSPECT && is_checked ? suspect_notice(run, node) : NULL;
}

bool results_records(struct run *run, const struct node *node, struct record_count *count)
{
    run_lock(run);
    const struct known_content *content = node_content(node);
    bool is_known = content && content->facts.counting == COUNTING_DONE && !node->details->failure;
    if (is_known)
        *count = content->facts.count;
    run_unlock(run);
    return is_known;
}
