/* Text that a program saves in a layout of its own. Each reader turns it into records. */
#ifndef SUMSIGHT_SIDECAR_SAVED_H
#define SUMSIGHT_SIDECAR_SAVED_H

#include "../parse.h"

/* A has_mark function looks at a file's first bytes only, since every file of a delivery comes to it. A
 * reader returns false, having consumed nothing, if the text is in another layout. */

bool mtree_has_mark(struct span head);
bool mtree_read(struct parse *parse);

bool odl_has_mark(struct span head);
bool odl_read(struct parse *parse);

bool script_has_mark(struct span head);
bool script_read(struct parse *parse);
bool script_status_has_mark(struct span head);
bool script_status_read(struct parse *parse);

bool seven_zip_has_mark(struct span head);
bool seven_zip_read(struct parse *parse);

/* A field whose role comes from its key. */
struct field saved_field(struct parse *parse, const char *key, struct span value);

#endif
