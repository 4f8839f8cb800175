/* A result as the history keeps it, and its words. */
#include "sumsight/fingerprint.h"
#include "sumsight/history.h"
#include "sumsight/place.h"
#include "writer.h"

#include <string.h>
#include <time.h>
#include <xxhash.h>

#define PATHS_KEPT 5
#define FAULT_LIMIT 1000

static const struct {
    const char *name, *word;
} outcomes[HISTORY_OUTCOME_COUNT] = {
    [HISTORY_GOOD] = { "good", "good" },
    [HISTORY_GOOD_COPY] = { "good-copy", "good copy" },
    [HISTORY_NOT_GOOD] = { "not-good", "NOT good" },
    [HISTORY_NOT_VERIFIED] = { "not-verified", "NOT verified" },
    [HISTORY_WAIVED] = { "waived", "with waivers" },
    [HISTORY_RESENT] = { "resent", "with a resend" },
    [HISTORY_NOTICES] = { "notices", "with notices" },
    [HISTORY_NOTHING_VERIFIED] = { "nothing-verified", "none verified" },
    [HISTORY_PARTIAL] = { "partial", "partial" },
};

bool history_is_off(void)
{
    const char *value = getenv(NO_HISTORY_VARIABLE);
    return value && *value && strcmp(value, "0") != 0;
}

static enum history_outcome outcome_of(const struct summary *summary)
{
    enum exit_code code = summary_exit_code(summary);
    const struct totals *totals = &summary->totals;
    if (code == EXIT_DIFFERS || code == EXIT_TROUBLE)
        return code == EXIT_DIFFERS ? HISTORY_NOT_GOOD : HISTORY_NOT_VERIFIED;
    if (summary_is_good(summary) && !summary->resends.count)
        return summary->compared ? HISTORY_GOOD_COPY : HISTORY_GOOD;
    if (!totals_verify_something(totals, summary->allow_unlisted) && !totals_waived(totals))
        return HISTORY_NOTHING_VERIFIED;
    if (!summary_is_whole(summary) || totals_unwaived(totals, STATUS_UNLISTED))
        return HISTORY_PARTIAL;
    if (totals_waived(totals))
        return HISTORY_WAIVED;
    return summary->resends.count ? HISTORY_RESENT : HISTORY_NOTICES;
}

static const char *keep(struct history_entry *entry, const char *text)
{
    return text ? arena_text(&entry->text, text) : NULL;
}

static int64_t seconds_of(const char *text)
{
    struct tm parts = { 0 };
    return text && strptime(text, "%Y-%m-%dT%H:%M:%SZ", &parts) ? timegm(&parts) : time(NULL);
}

static void shorten(struct path_tally *tally)
{
    tally->paths.count = MIN(tally->paths.count, PATHS_KEPT);
}

static void add_short_report(const struct summary *summary, struct buffer *out)
{
    struct summary shorter = *summary;
    shorter.notices = (struct notices){ 0 };
    EACH (i, summary->notices) {
        PUSH(shorter.notices, summary->notices.items[i]);
        shorten(&shorter.notices.items[i].tally);
    }
    shorten(&shorter.operands);
    shorten(&shorter.scope.unread_folders);
    jsonl_add_summary(out, &shorter);
    free(shorter.notices.items);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static uint64_t scope_of(const struct summary *summary)
{
    uint64_t scope = hash_text(summary->source ? summary->source : "", (uint64_t)summary->operands.count);
    EACH (i, summary->operands.paths)
        scope += hash_text(path_base(summary->operands.paths.items[i]), 1);
    EACH (i, summary->options)
        scope += hash_text(summary->options.items[i], 2);
    return scope;
}

static bool has_read_all(const struct summary *summary)
{
    return !summary_is_unfinished(summary) && !summary->scope.unconfirmed &&
           !summary->totals.files[STATUS_SKIPPED] && summary->shard_count <= 1 &&
           summary->operands.count <= TALLY_PATH_LIMIT;
}

void history_entry_add_summary(struct history_entry *entry, const struct summary *summary)
{
    entry->token = entry->token ? entry->token : (int64_t)(os_random() >> 1 | 1);
    entry->started_at = seconds_of(summary->started);
    entry->finished_at = seconds_of(summary->finished);
    entry->exit_code = summary_exit_code(summary);
    entry->outcome = outcome_of(summary);
    entry->is_whole = summary_is_whole(summary);
    entry->tests |= summary->compared ? 0 : TESTED_LISTS;
    entry->scope = scope_of(summary);
    entry->has_resend = summary->resends.count;
    entry->has_read_all = has_read_all(summary);
    entry->place = keep(entry, summary->place);
    entry->source = keep(entry, summary->source);
    const struct decision *decision = &summary->decision;
    entry->decision = (struct decision){ .kind = decision->kind,
                                         .by = keep(entry, decision->by),
                                         .at = keep(entry, decision->at),
                                         .note = keep(entry, decision->note) };
    struct buffer text = { 0 };
    summary_conclusion(summary, &text);
    entry->conclusion = keep(entry, buffer_string(&text));
    buffer_cut(&text, 0);
    add_short_report(summary, &text);
    entry->report = keep(entry, text.data);
    buffer_free(&text);
}

static bool holds_fault(struct run *run, struct node *node)
{
    if (node->kind != NODE_FOLDER && !archive_type_of_name(node->name))
        return false;
    struct node_state state;
    struct totals totals = { 0 };
    results_states(run, &node, 1, &state, &totals);
    return (status_is_problem(state.status) && !state.is_waived) ||
           totals_unwaived(&totals, STATUS_MISMATCH) || totals_unwaived(&totals, STATUS_MISSING) ||
           totals_unwaived(&totals, STATUS_ERROR);
}

/* Breadth first, since the folders near the top are those that get checks of their own. */
static void find_faults(struct history_entry *entry, struct run *run, struct node *top)
{
    struct nodes found = { 0 };
    struct buffer path = { 0 };
    PUSH(found, top);
    EACH (i, found) {
        const struct node *folder = found.items[i];
        size_t count = node_is_scanned(folder) ? folder->extra->child_count : 0;
        for (size_t k = 0; k < count && entry->faults.count < FAULT_LIMIT; k++) {
            struct node *child = folder->extra->children[k];
            if (!holds_fault(run, child))
                continue;
            PUSH(found, child);
            buffer_cut(&path, 0);
            node_path(&path, child, top);
            PUSH(entry->faults, keep(entry, path.data));
        }
    }
    buffer_free(&path);
    free(found.items);
}

void history_entry_add_run(struct history_entry *entry, struct run *run, const struct run_options *options,
                           struct node *folder)
{
    entry->tests |= (options->deep ? TESTED_DEEP : 0) | (options->keyring ? TESTED_SIGNATURES : 0);
    entry->tests |= options->pasted_lists.count ? TESTED_USER_DIGESTS : 0;
    entry->follows_links = options->tree.follow_links;
    entry->fingerprint = fingerprint_as_seen(run_tree(run), folder);
    if (holds_fault(run, folder))
        find_faults(entry, run, folder);
}

static void add_file(struct history_entry *entry, const char *name)
{
    if (name && entry->files.count < TALLY_PATH_LIMIT)
        PUSH(entry->files, keep(entry, name));
}

/* One that is not local lies in the entry's place. */
static void add_named_paths(struct history_entry *entry, const struct strings *paths)
{
    for (size_t i = 0; i < MIN(paths->count, TALLY_PATH_LIMIT); i++) {
        char *path =
            place_is_local(paths->items[i]) ? path_resolve(paths->items[i]) : place_name(paths->items[i]);
        add_file(entry, path);
        free(path);
    }
}

void history_entry_add_operands(struct history_entry *entry, const struct request *request)
{
    EACH (i, request->files)
        add_file(entry, request->files.items[i]);
    add_named_paths(entry, &request->detached);
    if (request->lists_only)
        add_named_paths(entry, &request->lists);
}

void history_entry_free(struct history_entry *entry)
{
    free(entry->files.items);
    free(entry->faults.items);
    arena_free(&entry->text);
    *entry = (struct history_entry){ 0 };
}

const char *history_outcome_name(enum history_outcome outcome)
{
    return outcomes[outcome].name;
}

const char *history_word(const struct history_entry *entry)
{
    if (entry->decision.kind == DECISION_ACCEPTED && !entry->is_whole)
        return "part accepted";
    return entry->decision.kind ? decision_name(entry->decision.kind) : outcomes[entry->outcome].word;
}

void history_describe(const struct history_entry *entry, struct buffer *out)
{
    buffer_text(out, entry->conclusion);
    if (entry->source)
        buffer_format(out, " Compared with %s.", entry->source);
    buffer_text(out, entry->decision.kind ? " " : "");
    decision_describe(&entry->decision, out);
}
