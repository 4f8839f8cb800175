/* A request may be for one folder, one file or one list. These bring in what else its stray lists need. Both
 * are unlocked. */
#ifndef SUMSIGHT_VERIFY_LISTS_STRAY_SCAN_H
#define SUMSIGHT_VERIFY_LISTS_STRAY_SCAN_H

#include "strays.h"

/* Scans what is below some folders, up to a limit. False if there is more, so that no name is known to be
 * unique there. It empties and frees `folders`. */
bool stray_scan_below(struct run *run, struct nodes folders);
/* Whether a file is in a folder whose lists have not been read, and one of them may cover it. `cache` is the
 * caller's to free. */
bool stray_scan_may_be_covered(struct run *run, const struct node *file, struct map *cache);

#endif
