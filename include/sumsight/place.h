/* Places: where a folder or file is, as the user writes it. A place is a local path or a URL, and either may
 * lead into an archive, as "drop.zip/2031/" does. A location is a place in the one spelling that a store
 * gives it: absolute, with no link or password, and with no closing slash unless it is the top.
 *
 * Any thread may call. The caller frees the strings that are returned. */
#ifndef SUMSIGHT_PLACE_H
#define SUMSIGHT_PLACE_H

#include "sumsight/scan.h"

/* These look only at the text. `path` is plain names, which a URL holds percent-encoded. */

char *place_join(const char *place, const char *path) NEVER_NULL;
/* The names that a piece of a place's path stands for. */
char *place_plain_path(const char *place, const char *path) NEVER_NULL;
/* Where the path starts: after the host of a URL, and at 0 otherwise. */
size_t place_path_start(const char *place);
/* The folder that holds a place that has no closing slash. NULL at the top of a file system or a server. */
char *place_parent(const char *place);
char *place_name(const char *place) NEVER_NULL;
/* The path from one location down to another, "" if they are the same; NULL if it is not below. */
char *place_below(const char *top, const char *location);
/* With a closing slash, which makes a folder of an archive. */
char *place_as_folder(const char *place) NEVER_NULL;

/* These may ask the local disk, but never a server or an archive. */

/* False for a URL and for whatever leads into an archive: only a store can open those, and only to read. */
bool place_is_local(const char *place);
/* NULL if a local path leads nowhere or a URL is not valid. A URL with a password is refused,
 * and the error does not repeat it. */
char *place_location(const char *place, const struct store_options *options, struct error *err);

/* Whether two locations are known to be one folder or file. */
bool place_is_same(const char *first, const char *second);

struct place_info {
    char *location;
    bool is_local, is_folder;
    bool is_list; /* a checksum file on the web. It counts as a folder, of itself and what it names. */
    bool is_data; /* a file that is known to be no checksum file */
};

/* Tells a folder from a file. A place that is not local is a folder if it ends in a slash; otherwise the
 * folder above it is listed, which may take long. What is not found there counts as a folder too, so that
 * opening it gives the reason. The caller frees info->location after a success. */
bool place_inspect(const char *place, const struct tree_options *options, struct place_info *info,
                   struct error *err);

#endif
