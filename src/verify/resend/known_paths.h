/* The paths that a delivery has or lists, and finding the one that a resent file stands for. It belongs to
 * one thread. */
#ifndef SUMSIGHT_VERIFY_RESEND_KNOWN_PATHS_H
#define SUMSIGHT_VERIFY_RESEND_KNOWN_PATHS_H

#include "../state.h"

struct known_paths {
    struct map paths;   /* -> node of the survey, which may be absent, or may be the file in another form */
    struct map endings; /* the last components of a path -> struct ending */
    struct map folded_endings; /* the same, in one letter case and Unicode form */
    struct map folder_names;   /* -> non-NULL */
};

struct path_match {
    enum { MATCH_NONE, MATCH_EXACT, MATCH_BY_ENDING, MATCH_AMBIGUOUS } kind;
    const char *path; /* NULL unless there is just one; it lives as long as the known paths */
    bool in_other_case;
};

/* The survey must be finished. `resent_names` is a set of file names, which may continue a split file. */
void known_paths_gather(struct known_paths *known, struct run *survey, const struct map *resent_names);
void known_paths_free(struct known_paths *known);
/* NULL if the delivery neither has nor lists that path. */
const struct node *known_paths_node(const struct known_paths *known, const char *path);
bool known_paths_has_folder_named(const struct known_paths *known, const char *name);
/* Finds `path` itself, or else the only known path that ends in it. Of several, it takes the only one in
 * which `folder_name` comes just before. If none is spelled so, it ignores letter case and Unicode form. */
struct path_match known_paths_find(const struct known_paths *known, const char *path,
                                   const char *folder_name);

/* Whether a node of the survey is a checksum file, or could be one and was not read. */
bool node_may_be_list(const struct node *node);

#endif
