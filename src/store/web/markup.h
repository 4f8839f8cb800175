/* The tags and texts of an HTML or XML page, one after another. Any bytes can be read in this way. */
#ifndef SUMSIGHT_STORE_WEB_MARKUP_H
#define SUMSIGHT_STORE_WEB_MARKUP_H

#include "sumsight/base.h"

enum markup_kind { MARKUP_TEXT, MARKUP_START_TAG, MARKUP_END_TAG };

struct markup {
    enum markup_kind kind;
    struct span name; /* of a tag */
    struct span text; /* of a tag, its attributes */
};

/* Takes the next piece off *rest. Comments, declarations and the content of scripts and styles are passed
 * over. False at the end, where *rest keeps a tag or comment that is not closed. */
bool markup_next(struct span *rest, struct markup *piece);
/* `names` has single spaces between its members. */
bool markup_is(const struct markup *piece, enum markup_kind kind, const char *names);
/* As it is written; empty if the tag has none of that name. */
struct span markup_attribute(const struct markup *tag, const char *name);
/* Adds text with its numeric character references, and those that XML has names for, replaced. */
void markup_add_decoded(struct buffer *out, struct span text);

#endif
