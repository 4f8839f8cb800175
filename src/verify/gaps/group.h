/* Names of one shape, which may be a series. These are pure functions. */
#ifndef SUMSIGHT_VERIFY_GAPS_GROUP_H
#define SUMSIGHT_VERIFY_GAPS_GROUP_H

#include "fields.h"
#include "names.h"

struct member {
    const struct name *name;
    struct name_folder *parent;
    uint64_t key;
    int64_t value; /* its time or its number */
};

/* Some members that lie side by side. Only a whole array has a capacity, and is freed. */
struct group {
    struct member *items;
    size_t count, capacity;
};

/* The caller frees the items. */
struct group group_copy(struct group group);
/* Brings the members with one key together, and otherwise keeps their order. */
void group_by_key(struct group group);
/* Takes the members that have the first one's key off *rest. None are left when its count is 0. */
struct group group_next(struct group *rest);
void group_sort_by_value(struct group group);
/* Whether no value comes twice, in any order. */
bool group_has_unique_values(struct group group);
/* Whether the values, in any order, are all those from the lowest to the highest, once each. */
bool group_is_consecutive(struct group group);
/* A bit for each field that is not the same in all. */
unsigned group_varying_fields(struct group group);

/* What takes the place of a part of a name. */
struct replacement {
    size_t start, end;
    const char *text;
};

/* Adds the name with that replacement, which may be empty, and with * for each other field in `varying`. */
void name_rewrite(const char *name, struct replacement replacement, unsigned varying, struct buffer *out);

#endif
