/* What the note to the vendor is made of. It is built only from names in the delivery, sizes, digests and
 * fixed words, since reasons, options and the names of lists may hold the user's own paths and hosts. */
#ifndef SUMSIGHT_REPORT_NOTE_H
#define SUMSIGHT_REPORT_NOTE_H

#include "writer.h"

/* One file that the note asks about. */
struct note_item {
    const char *path;   /* NULL for a list that the user keeps elsewhere */
    const char *other;  /* may be NULL, like the other strings */
    const char *damage; /* of a list in the delivery: what is wrong with it */
    const char *algorithm, *expected, *actual;
    int64_t size, expected_size;       /* -1 if unknown */
    int64_t records, expected_records; /* equal unless they are what is wrong */
    bool is_resent;
};

struct note_items {
    struct note_item *items;
    size_t count, capacity;
};

/* How a result's paths become the vendor's. */
struct note_names {
    struct map operands; /* a folder that the user named -> its number, as a size_t */
    bool has_unknown_operands;
};

void note_names_open(struct note_names *names, const struct summary *summary);
void note_names_close(struct note_names *names);
/* Adds a path, escaped, and without any part that lies outside the delivery. */
void note_names_add(const struct note_names *names, const char *path, struct buffer *out);
/* Whether the folder that is the first `length` bytes of a path lies within the delivery. */
bool note_names_is_inside(const struct note_names *names, const char *path, size_t length);

#endif
