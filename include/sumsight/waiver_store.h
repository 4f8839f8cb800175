/* The user's waivers, kept in a database in the state folder under each file's location. Nothing in a
 * delivery is ever read as a waiver. Any thread may call, and each call may wait for the disk. */
#ifndef SUMSIGHT_WAIVER_STORE_H
#define SUMSIGHT_WAIVER_STORE_H

#include "sumsight/verify.h"

/* `root` is the location that the waivers' paths start from. */

/* Adds those at and below the root, in the order of their paths. Having no database yet is no failure. */
bool waiver_store_load(const char *root, struct waivers *waivers, struct error *err);
/* Gives a run the waivers for its place. */
bool waiver_store_apply(struct run *run, struct error *err);
/* These change all or none. A file's new waiver replaces its old one. */
bool waiver_store_save(const char *root, const struct waivers *waivers, struct error *err);
bool waiver_store_remove(const char *root, const struct strings *paths, struct error *err);

#endif
