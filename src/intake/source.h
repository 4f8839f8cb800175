/* The folder or server that files are taken from, and the run that judges it. */
#ifndef SUMSIGHT_INTAKE_SOURCE_H
#define SUMSIGHT_INTAKE_SOURCE_H

#include "sumsight/fetch.h"
#include "sumsight/results.h"

struct source {
    const char *place;
    int64_t timeout_seconds;
    /* These are NULL if it could not be opened. */
    struct run *run;
    struct tree *tree;
    struct store *store;
    bool is_lost; /* it could not be opened, or has stopped answering */
    struct error error;
};

/* It does not connect. False only for a faulty URL: a folder that cannot be opened is a source that has
 * failed, so that a run can first finish what earlier ones left. Close it either way. */
bool source_open(struct source *source, const char *place, const struct run_options *options,
                 const struct fetch_hooks *hooks, struct error *err);
/* Afterwards no hook is called. False if threads are stuck in it, so that the tees must not be freed. */
bool source_close(struct source *source);
/* The real path of a source that is a folder; else NULL. */
const char *source_local_path(const struct source *source);
/* True, with the reason, once nothing more can be had from it. */
bool source_has_failed(struct source *source, struct error *err);
/* Waits until the run has done all that it was asked. False if the source has failed. */
bool source_wait(struct source *source, struct error *err);
/* Call it when the run has stalled. */
void source_give_up(struct source *source);
/* What is at a file's path now. */
bool source_inspect(struct source *source, const struct node *node, struct store_entry *entry,
                    struct error *err);

#endif
