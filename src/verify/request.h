/* One request on its way through the planner's thread: walk, find the sidecars, select, plan. */
#ifndef SUMSIGHT_VERIFY_REQUEST_H
#define SUMSIGHT_VERIFY_REQUEST_H

#include "state.h"

struct request_state {
    struct run *run;
    struct request what;
    struct parsed_digest expected;
    struct arena text;
    struct nodes to_read;      /* by run_read_nodes */
    bool is_search;            /* the run made it, for the files in run->to_search */
    bool defers_plain_files;   /* the walk leaves them to walk_plain_files */
    atomic_bool is_cache_cold; /* so early reads are given up */
    /* Under the run's lock. */
    struct nodes added;   /* to the run, and not planned yet */
    struct nodes claimed; /* by a list, and not added so far */
    struct nodes walked;  /* folders whose plain files are deferred */
    struct nodes folders; /* to search for sidecars */
};

/* Unlocked. */
void request_enter_phase(struct run *run, int phase);
/* Locked. Brings an inspected node into the run. */
void request_add_node(struct request_state *request, struct node *node);
/* Locked. Has the files in run->to_search looked into, if there are any. */
void request_search_if_needed(struct run *run);

#endif
