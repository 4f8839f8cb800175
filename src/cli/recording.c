#include "recording.h"

#include "sumsight/state.h"

/* Long enough for many runs that end at once to take turns, each of which needs about a millisecond. */
#define BUSY_MS 250
#define SAVE_SECONDS 0.5

static bool is_off(const struct arguments *arguments)
{
    return arguments->no_history || history_is_off();
}

void recording_add(struct recording *recording, const struct arguments *arguments,
                   const struct target *target, struct run *run, struct summary *own)
{
    struct history_entry entry = { .is_elsewhere = target->request.detached.count };
    if (!entry.is_elsewhere && !is_off(arguments))
        history_entry_add_run(&entry, run, &arguments->run, run_tree(run)->root);
    if (arguments->sums.count || arguments->root || arguments->expect)
        entry.tests |= TESTED_USER_DIGESTS;
    if (!is_off(arguments))
        history_entry_add_operands(&entry, &target->request);
    PUSH(recording->entries, entry);
    if (own)
        PUSH(recording->summaries, *own);
}

static void save(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct history_entries *entries = context;
    history_save(entries->items, entries->count, BUSY_MS, &(struct error){ 0 });
    history_entries_free(entries);
    free(entries);
}

/* The state folder may be on a mount that has stalled, so another thread saves, and is left behind if need
 * be. */
static void save_or_give_up(struct history_entries entries)
{
    static struct thread_pool *pool;
    struct history_entries *handed_over = xmalloc(sizeof *handed_over);
    *handed_over = entries;
    pool = thread_pool_new(1);
    thread_pool_add(pool, save, handed_over, NULL, 0);
    if (state_wait() && thread_pool_wait_for(pool, SAVE_SECONDS))
        thread_pool_free(pool);
}

void recording_finish(struct recording *recording, const struct arguments *arguments,
                      const struct summary *summary, enum exit_code code)
{
    struct history_entries *entries = &recording->entries;
    EACH (i, recording->summaries) {
        struct summary *own = &recording->summaries.items[i];
        own->decision = summary->decision;
        history_entry_add_summary(&entries->items[i], own);
        summary_free(own);
    }
    if (entries->count && !recording->summaries.count) {
        history_entry_add_summary(&entries->items[0], summary);
        entries->items[0].exit_code = code;
    }
    free(recording->summaries.items);
    if (entries->count && !is_off(arguments))
        save_or_give_up(*entries);
    else
        history_entries_free(entries);
}
