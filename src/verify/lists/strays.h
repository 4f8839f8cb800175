/* Lists that lead nowhere as they are written. Their files may be elsewhere, or none may have come, or they
 * may be no lists at all. That depends on what the other lists cover, and lists are read side by side; so a
 * stray list waits, parsed, until the others are published. */
#ifndef SUMSIGHT_VERIFY_LISTS_STRAYS_H
#define SUMSIGHT_VERIFY_LISTS_STRAYS_H

#include "../request.h"
#include "sumsight/sidecar_placement.h"

struct stray_list {
    struct load *load; /* owns the next two */
    struct list_location *location;
    struct parsed *parsed;
    const struct node *node;
    bool is_ignored, was_named;
};

struct strays *strays_new(void) NEVER_NULL;
/* Discards the lists that still wait. */
void strays_free(struct strays *strays);

/* Locked. Takes over the list. */
void strays_add(struct run *run, const struct stray_list *list);
/* Locked. Remembers the shape of a published list, by which its sisters are known. */
void strays_note_list(struct run *run, const struct list_location *location, const struct parsed *parsed);
/* Locked. Whether a claim keeps its file from a stray list, or with NULL from any of the delivery's own. */
bool strays_claim_covers(const struct run *run, const struct claim *claim, const struct node *stray);
/* Unlocked; any thread. For a long file whose first entries lead nowhere: whether it may yet be a list. */
bool strays_may_be_list(struct run *run, const struct list_location *location, struct parsed *so_far);
/* Unlocked. Whether a stray list is one, whatever else the tree has. */
bool strays_is_list_by_itself(const struct list_location *location, struct parsed *parsed);

/* These two are unlocked, and for the planner's thread. */

/* Has the side folders of the request's folders searched too, where the request does not enter them. */
void strays_add_side_folders(struct request_state *request);
/* Places and publishes the lists that wait. It may be called again for lists that are found later. */
void strays_publish(struct request_state *request);

#endif
