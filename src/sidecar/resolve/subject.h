/* The file that a sidecar is named after. */
#ifndef SUMSIGHT_SIDECAR_SUBJECT_H
#define SUMSIGHT_SIDECAR_SUBJECT_H

#include "lookup.h"

/* "data.csv" for data.csv.md5; empty if the name has no such part. */
struct span subject_name(const struct list_location *location);
/* The same, but manifest.json for manifest.checksum. */
const char *subject_name_if_missing(const struct list_location *location, struct arena *arena) NEVER_NULL;
/* Whether a name ends as that of a data file does, and so is complete. */
bool subject_has_data_extension(struct span name);
/* False for lists, control files, signatures and leftovers. */
bool subject_may_be_data(const struct node *node);
/* With `by_stem`, orders.md5 also finds orders.csv.gz. */
struct lookup_result subject_find(const struct list_location *location, bool by_stem);

#endif
