/* The syntax of --columns, which names the columns of a list that is read or written. Any thread may call. */
#ifndef SUMSIGHT_COLUMNS_H
#define SUMSIGHT_COLUMNS_H

#include "sumsight/base.h"

/* What a list may have in a cell, other than a name's, for no value. */
#define EMPTY_CELL_WORDS "- n/a na none null nan"

/* One ROLE=HEADING. The spans are trimmed, and point into the text. */
struct column_item {
    struct span role, heading;
    bool has_heading; /* it has the "=" */
    bool is_quoted;   /* the heading stood in double quotes, and those within it are still doubled */
};

/* Takes the first item off *rest. */
struct column_item columns_take_item(struct span *rest);
/* Whether a word is a role, such as "size" or "md5". */
bool columns_word_is_role(struct span word);

#endif
