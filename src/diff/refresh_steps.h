/* The steps of a refresh that follow the comparison. */
#ifndef SUMSIGHT_DIFF_REFRESH_STEPS_H
#define SUMSIGHT_DIFF_REFRESH_STEPS_H

#include "sumsight/refresh.h"

/* The files that were read are the first of the new side, in the order of the manifest's rows. */
static inline const struct node *refresh_node_of(const struct refresh *refresh,
                                                 const struct listed_file *file)
{
    return refresh->manifest.rows.items[file->row].node;
}

/* refresh.c */
/* As inventory_take_list, with the algorithm that the list has turned out to have. */
void refresh_take_list(const struct refresh *refresh, struct inventory *inventory, struct parsed *parsed);

/* refresh_times.c */
/* Turns each change that no edit explains into CHANGE_KEPT. */
void refresh_keep_rot(struct refresh *refresh, struct tree *tree);
/* Whether the node's time is later than the list's. */
bool refresh_is_newer(const struct refresh *refresh, const struct node *node);

/* refresh_text.c */
/* Fails for a list that has more in its entries than the new ones would. */
bool refresh_check_entries(const struct refresh *refresh, struct error *err);
/* Replaces the manifest's earlier text by the new one. */
bool refresh_edit_text(struct refresh *refresh, struct error *err);

#endif
