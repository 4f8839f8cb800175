/* Building one side of a comparison, and looking its files up. */
#ifndef SUMSIGHT_DIFF_INVENTORY_H
#define SUMSIGHT_DIFF_INVENTORY_H

#include "sumsight/diff.h"

/* The path and the claims must live in the inventory's arena. The result is valid until the next call. */
struct listed_file *inventory_add(struct inventory *inventory, const char *path, struct claim *claims,
                                  int64_t size) NEVER_NULL;
/* Call it once all files are added. It sorts them, and makes one file of the entries with one path. */
void inventory_finish(struct inventory *inventory);
/* Adds a list's entries and finishes. It takes over the list's claims. Each entry's name becomes the path of
 * its file, or NULL if it is of none. */
void inventory_take_list(struct inventory *inventory, struct parsed *parsed, const char *file_name);
/* Copies a listed path into the arena, without "./" and doubled slashes. */
const char *inventory_keep_path(struct inventory *inventory, struct span path);
void inventory_free(struct inventory *inventory);

/* The index of the first file whose path is not less than this one. */
size_t inventory_bound(const struct inventory *inventory, struct span path);
struct listed_file *inventory_find(const struct inventory *inventory, struct span path);

/* Adds "NAME: " and the text to its notices. */
void inventory_add_notice(struct inventory *inventory, const char *text);
/* Likewise with some of the paths after it; nothing if there are none. It empties the tally. */
void inventory_add_tally_notice(struct inventory *inventory, const char *text, struct path_tally *paths);

#endif
