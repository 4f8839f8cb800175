/* From names to what they lack: the parts that they promise, and the holes in their series. A search belongs
 * to one thread, and touches no run or disk. */
#ifndef SUMSIGHT_VERIFY_GAPS_SEARCH_H
#define SUMSIGHT_VERIFY_GAPS_SEARCH_H

#include "dates.h"

/* In both of these, a name has * for what cannot be told, such as a hash. */

struct promised_part {
    struct name_folder *folder;
    const char *name, *reason;
};

/* Names that are absent one after another. */
struct hole {
    struct name_folder *folder;
    struct strings names;                /* paths from there */
    const char *reason, *unit;           /* for the notice */
    const struct name_folder *neighbour; /* if folders are absent, one of their series that is there */
};

/* A zeroed one is ready. Its texts are in its own arena. */
struct gap_search {
    VECTOR(struct promised_part) parts;
    VECTOR(struct hole) holes;
    struct map found; /* folder and path -> non-NULL, for all of those */
    struct arena arena;
};

/* In this order, so that a part is not a hole too. */
void gap_search_parts(struct gap_search *search, struct name_tree *tree);
void gap_search_holes(struct gap_search *search, struct name_tree *tree);
void gap_search_free(struct gap_search *search);

/* The rest is for the search's own files. */

/* Notes that a path is absent. False if that is known, of it or of a folder above it. */
bool gap_search_note(struct gap_search *search, struct name_folder *folder, const char *path);
/* Adds a path to the last hole, if it `follows` that and is in its folder, or else to a copy of `hole`. */
void gap_search_add(struct gap_search *search, struct hole hole, const char *path, bool follows);

/* promises.c */
bool name_has_total(const char *name);

/* counters.c. Each member's value is its time. */
void counters_find_holes(struct gap_search *search, struct group group, const struct date_layout *layout);

/* periods.c */

/* Names that have a time: their own, or that of their folder. */
struct dated_group {
    const struct dated_group *outer; /* of their folders, if those have a time */
    struct group group;              /* in the order of their times, which are their values */
    struct date_layout layout;
    enum time_unit unit;
    bool has_own_time;
    size_t read_count;           /* of folders: how many of them are not unread */
    const char *series, *period; /* "the daily series YYYYMMDD.csv", "day"; NULL if there is no rhythm */
};

/* Sets the last two fields, and rounds the times down to what the rhythm keeps to. */
void periods_find_holes(struct gap_search *search, struct dated_group *dated);
/* Sets each member's key to a hash of the numbers beside its date, and groups them by that. */
void periods_group_by_label(const struct dated_group *dated, struct group group);
/* For folders, once what is in them has been searched. */
void periods_find_empty_folders(struct gap_search *search, const struct dated_group *dated);

#endif
