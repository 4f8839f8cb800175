/* What the log remembers of how a vendor counts records. A file alone cannot show whether it lacks a record
 * or its header is counted, and the files that did show it may have left the source. */
#include "state.h"

#include <string.h>

#define EVENT "counted"
#define WITHOUT_HEADER "without the header"

/* Its value is not NULL if the last file of that series was counted without its header. */
static void **series_of(struct intake *intake, const char *path)
{
    struct buffer key = { 0 };
    sisters_key(&key, path);
    void **value = map_put(&intake->count_rules, key.data, key.length);
    buffer_free(&key);
    return value;
}

static void load_rule(void *context, const struct log_entry *entry)
{
    if (entry->name && entry->detail)
        *series_of(context, entry->name) = strcmp(entry->detail, WITHOUT_HEADER) != 0 ? NULL : context;
}

static bool leaves_out_header(struct intake *intake, const struct item *item)
{
    if (!intake->count_rules.count)
        ledger_each_entry(intake->ledger, &(struct log_filter){ .feed = intake->feed.id, .event = EVENT },
                          load_rule, intake);
    return *series_of(intake, item->result.path);
}

static void remember(struct intake *intake, struct item *item, const char *rule)
{
    bool is_without_header = !strcmp(rule, WITHOUT_HEADER);
    if (leaves_out_header(intake, item) == is_without_header)
        return;
    *series_of(intake, item->result.path) = is_without_header ? intake : NULL;
    item->new_count_rule = rule;
}

struct earlier_rejection {
    struct intake *intake;
    const char *sha256;
    char *listed_count; /* as a reason quotes it */
    const char *reason;
};

static void find_rejection(void *context, const struct log_entry *entry)
{
    struct earlier_rejection *search = context;
    if (entry->cause && !strcmp(entry->cause, cause_name(CAUSE_RECORD_COUNT)) && entry->sha256 &&
        !strcmp(entry->sha256, search->sha256) && entry->detail &&
        strstr(entry->detail, search->listed_count))
        search->reason = arena_text(&search->intake->arena, entry->detail);
}

/* Why the same content was rejected with the same count; or NULL. */
static const char *earlier_rejection(struct intake *intake, const struct item *item,
                                     const struct check *check)
{
    if (strcmp(item->seen.outcome, intake_outcome_name(OUTCOME_REJECTED)) != 0)
        return NULL;
    struct earlier_rejection search = { intake, item->result.sha256,
                                        xformat(" has %s;", label_count(check->expected_records).text) };
    ledger_each_entry(intake->ledger,
                      &(struct log_filter){ .feed = intake->feed.id, .name = item->result.path },
                      find_rejection, &search);
    free(search.listed_count);
    return search.reason;
}

/* For a file that agrees only if its header is counted. NULL if nothing speaks against that. */
static const char *why_short(struct intake *intake, const struct item *item, const struct check *check)
{
    if (!leaves_out_header(intake, item))
        return earlier_rejection(intake, item, check);
    char *reason =
        xformat("it has too few records where %s has %s; it would agree with the header, but earlier "
                "files were not counted so; if the vendor has changed that, take one with --no-counts",
                check->sidecar, label_count(check->expected_records).text);
    const char *kept = arena_text(&intake->arena, reason);
    free(reason);
    return kept;
}

void count_rules_apply(struct intake *intake, struct item *item)
{
    struct verdict *verdict = &intake->verdict;
    const struct check *check = verdict_count_check(verdict);
    if (!check || (verdict->status != STATUS_MATCH && verdict->status != STATUS_UNLISTED))
        return;
    enum header_use use = fetch_header_use(intake->source.run, item->node);
    const char *reason = use == HEADER_MAY_BE_COUNTED ? why_short(intake, item, check) : NULL;
    if (reason) {
        verdict->status = STATUS_MISMATCH;
        verdict->cause = CAUSE_RECORD_COUNT;
        verdict->reason = reason;
    } else if (intake->options->run.no_counts) {
        remember(intake, item, "not known, after --no-counts");
    } else if (use >= HEADER_COUNTED) {
        remember(intake, item, use == HEADER_COUNTED ? "with the header" : WITHOUT_HEADER);
    }
}

void count_rules_log(struct intake *intake, const struct item *item)
{
    if (item->new_count_rule)
        outcome_log(intake,
                    &(struct item){ .non_data_event = EVENT,
                                    .result = { item->result.path, .reason = item->new_count_rule } },
                    false);
}
