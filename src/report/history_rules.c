/* Which of a place's checks still speaks for it. A check that looked at less never hides what another found.
 */
#include "sumsight/history.h"

static bool is_failure(const struct history_entry *entry)
{
    return entry->outcome == HISTORY_NOT_GOOD || entry->outcome == HISTORY_NOT_VERIFIED;
}

bool history_is_adverse(const struct history_entry *entry)
{
    return entry->decision.kind ? entry->decision.kind == DECISION_REJECTED : is_failure(entry);
}

const struct history_entry *remembered_entry(const struct remembered *remembered)
{
    return remembered->failure.token ? &remembered->failure : &remembered->own;
}

static bool saw_other_files(const struct history_entry *later, const struct history_entry *earlier)
{
    return later->fingerprint && earlier->fingerprint && later->fingerprint != earlier->fingerprint &&
           later->follows_links == earlier->follows_links;
}

/* Whether `later` would have found the earlier check's problems, were they still there. */
static bool repeats(const struct history_entry *later, const struct history_entry *earlier)
{
    if (later->started_at < earlier->finished_at || later->outcome == HISTORY_NOTHING_VERIFIED)
        return false;
    if (later->has_resend) /* the place itself is still damaged */
        return false;
    bool has_same_tests = !(earlier->tests & ~later->tests);
    if (later->is_whole)
        return has_same_tests || saw_other_files(later, earlier);
    /* A sample that fails again takes the earlier one's place, and is no easier to supersede. */
    return has_same_tests && !earlier->is_whole && later->scope == earlier->scope &&
           (later->has_read_all || later->outcome == earlier->outcome);
}

bool history_supersedes(const struct history_entry *later, const struct history_entry *earlier)
{
    if (later->decision.kind)
        return true;
    /* A sign-off is about the files as they were, however often they are checked again. */
    if (earlier->decision.kind)
        return later->is_whole && (!earlier->fingerprint || saw_other_files(later, earlier));
    if (is_failure(earlier))
        return repeats(later, earlier);
    return later->is_whole || !earlier->is_whole || saw_other_files(later, earlier);
}

int history_rank(const struct history_entry *entry)
{
    if (entry->decision.kind)
        return entry->decision.kind == DECISION_REJECTED ? 5 : 2;
    if (is_failure(entry))
        return entry->outcome == HISTORY_NOT_GOOD ? 4 : 3;
    return entry->is_whole;
}
