/* What can be told from the text of a listed name. Both the formats and the resolver use it. */
#ifndef SUMSIGHT_SIDECAR_ENTRY_NAME_H
#define SUMSIGHT_SIDECAR_ENTRY_NAME_H

#include "sumsight/sidecar.h"

/* The name without padding, quotes or a leftover binary marker (*). */
struct span entry_name_tidied(struct span name);
/* Adds the name with its backslashes turned into slashes. */
void entry_name_add_with_slashes(struct buffer *out, struct span name);
/* Adds the name with the percent-encoding of a BagIt manifest undone. */
void entry_name_add_bag_decoded(struct buffer *out, struct span name);
/* Whether it has a % or a +. */
bool entry_name_may_be_encoded(struct span name);
/* Adds the name with URL-encoding undone, and for a URL without its query. A name that would get a zero byte
 * is added as it is. */
void entry_name_add_url_decoded(struct buffer *out, struct span name, bool plus_is_blank);

struct span entry_name_skip_dot_slash(struct span name);
/* Drops leading slashes, backslashes and "./". */
struct span entry_name_skip_separators(struct span path);
/* Takes one folder off the front of *path; empty if only the file's own name is left. */
struct span entry_name_take_folder(struct span *path);

/* Whether a name's first component looks like "ftp.example.org". */
bool entry_name_is_host(struct span word);
/* Whether it starts like "https://". */
bool entry_name_has_scheme(struct span name);
/* Whether that scheme is HTTP's. */
bool entry_name_is_web_link(struct span name);
/* Takes the query, which may be a secret, off each URL in a text that is to be shown. */
void entry_name_drop_queries(struct buffer *text);
/* Whether it looks like an absolute path, of Unix or Windows, or like a URL. */
bool entry_name_looks_absolute(struct span name);
/* Whether its name is what a tool writes for a pipe, such as "-". */
bool entry_names_standard_input(const struct entry *entry);
/* Takes a number off the end of the name where the flags say that one may be. Negative if there is none. */
int64_t entry_name_take_number(unsigned entry_flags, struct span *name);

#endif
