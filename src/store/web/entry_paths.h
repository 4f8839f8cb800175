/* Where on a web server the entries of a checksum file may be. This only reads text. */
#ifndef SUMSIGHT_STORE_WEB_ENTRY_PATHS_H
#define SUMSIGHT_STORE_WEB_ENTRY_PATHS_H

#include "sumsight/sidecar.h"

/* Where a checksum file is, and where it may lead. */
struct list_address {
    const char *base_url; /* of the tree's top, with a slash at its end */
    const char *path;     /* of the list, from there */
    const struct strings *allowed_hosts;
};

/* Paths are from the tree's top, and never lead out of it. */
struct entry_paths {
    const char *name;     /* as it is to be reported, and with no query */
    struct strings paths; /* to try in turn; none if it leads outside */
    size_t
        paths_as_listed; /* the others have lost leading folders, and count only if no entry is as listed */
    bool is_absolute;    /* so even its first path is a guess */
    bool is_doubtful;    /* it need not be a delivered file */

    /* Of an entry that is a URL. It has one path. */
    const char *link;    /* as it is written */
    const char *url;     /* to ask in place of that path; or NULL */
    const char *refusal; /* why it must not be asked for; or NULL */
};

/* A zeroed one is empty. */
struct listed_paths {
    struct entry_paths *items;
    size_t count, capacity;
    struct arena text;
};

/* For no more than the first `limit` entries. */
void listed_paths_find(struct listed_paths *found, const struct list_address *list,
                       const struct parsed *parsed, size_t limit);
void listed_paths_free(struct listed_paths *found);
/* Adds a URL without its user, password and query. */
void url_add_without_secrets(struct buffer *out, struct span url);

#endif
