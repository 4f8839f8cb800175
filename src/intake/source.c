#include "source.h"

#include <stdlib.h>

/* A call that stalls goes on using its context, so those are on the heap. */

struct opening {
    const char *place;
    struct run_options options;
    struct run *run;
    struct error error;
};

struct inspection {
    struct tree *tree;
    const struct node *node;
    struct store_entry entry;
    bool answered;
    struct error error;
};

void source_give_up(struct source *source)
{
    error_set(&source->error, 0, "timed out: %s gave no answer for %s second%s", source->place,
              label_count(source->timeout_seconds).text, label_plural(source->timeout_seconds));
    source->is_lost = true;
    run_cancel(source->run);
}

static void open_task(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct opening *opening = context;
    opening->run = run_open(opening->place, &opening->options, &opening->error);
}

bool source_open(struct source *source, const char *place, const struct run_options *options,
                 const struct fetch_hooks *hooks, struct error *err)
{
    *source = (struct source){ .place = place, .timeout_seconds = options->timeout_seconds };
    if (!*place)
        return FAIL(err, 0, "the source is empty");
    struct opening *opening = xmalloc(sizeof *opening);
    *opening = (struct opening){ place, *options };
    opening->options.mode = RUN_INTAKE;
    opening->options.hooks = hooks;
    if (!watchdog_call(open_task, opening, (double)source->timeout_seconds)) {
        source_give_up(source);
        return true;
    }
    source->run = opening->run;
    source->tree = source->run ? run_tree(source->run) : NULL;
    source->store = source->tree ? source->tree->store : NULL;
    source->is_lost = !source->run;
    *err = source->error = opening->error;
    free(opening);
    return source->run || !store_is_url(place);
}

bool source_close(struct source *source)
{
    bool has_stuck_threads = source->run && source->is_lost;
    if (!has_stuck_threads)
        run_close(source->run);
    source->run = NULL;
    return !has_stuck_threads;
}

const char *source_local_path(const struct source *source)
{
    return source->store && !source->store->is_server ? source->store->location : NULL;
}

bool source_has_failed(struct source *source, struct error *err)
{
    if (!source->is_lost)
        return store_has_failed(source->store, err);
    *err = source->error;
    return true;
}

bool source_wait(struct source *source, struct error *err)
{
    while (!run_wait(source->run, 60))
        continue;
    if (run_has_stalled(source->run))
        source_give_up(source);
    return !source_has_failed(source, err);
}

static void inspect_task(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct inspection *call = context;
    call->answered = tree_inspect_again(call->tree, NULL, call->node, &call->entry, &call->error);
}

bool source_inspect(struct source *source, const struct node *node, struct store_entry *entry,
                    struct error *err)
{
    if (source->is_lost)
        return !source_has_failed(source, err);
    if (source->store->is_server || node->parent->extra->storage != STORAGE_REMOTE)
        return tree_inspect_again(source->tree, NULL, node, entry, err);
    struct inspection *call = xmalloc(sizeof *call);
    *call = (struct inspection){ source->tree, node };
    if (!watchdog_call(inspect_task, call, (double)source->timeout_seconds)) {
        source_give_up(source);
        return !source_has_failed(source, err);
    }
    bool answered = call->answered;
    *entry = call->entry;
    *err = call->error;
    free(call);
    return answered;
}
