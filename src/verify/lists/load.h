/* Loading one checksum file. Any thread may call, without the run's lock unless a comment says so. */
#ifndef SUMSIGHT_VERIFY_LISTS_LOAD_H
#define SUMSIGHT_VERIFY_LISTS_LOAD_H

#include "mhl_history.h"

/* Reads a file, and if it is a checksum file, puts its claims on the nodes. With `assume_list`, the user says
 * that it is one. */
void load_sidecar(struct request_state *request, struct folder_cache *cache, struct node *node,
                  bool assume_list);
/* Likewise for a file that a list covers. It stays data, and its faults as a list are only notices. */
void load_covered(struct request_state *request, struct folder_cache *cache, struct node *node);
/* Likewise for a generation of an ASC MHL history, whose own renames it then adds. */
void load_generation(struct request_state *request, struct folder_cache *cache, struct node *node,
                     struct later_renames *renames);
/* Likewise for the node that was made for a pasted list. */
void load_pasted(struct request_state *request, struct node *node, const struct pasted_list *pasted);
/* For a stray list that has been placed: checks its signature, and puts its claims on the nodes. */
struct load;
void load_resume(struct request_state *request, struct load *load);
/* Frees a stray list, published or not. */
void load_discard(struct load *load);
/* Whether the file would be taken for a checksum file. Nothing is added to the run. */
bool load_finds_list(struct run *run, struct node *node);
/* Locked. Makes an absent node of an entry that leads to no file. */
void load_attach_unmatched(struct request_state *request, const struct unmatched_entry *entry,
                           struct sidecar *sidecar);

#endif
