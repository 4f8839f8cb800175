/* JSON Lines: its header and trailer objects, and a last line that is cut. Only brackets and strings are
 * followed, since a parser would refuse what writers do produce, such as NaN. */
#ifndef SUMSIGHT_RECORDS_JSON_RECORDS_H
#define SUMSIGHT_RECORDS_JSON_RECORDS_H

#include "trailer.h"

/* Whether the line leaves a string, an object or an array open. */
bool json_is_cut(struct span line);
/* Whether the first line is a whole object or array, and another starts on the next. */
bool json_has_value_on_each_line(struct span text);
/* Whether the first line, and no other, calls itself a header. */
bool json_starts_with_header(struct span lines);
/* `last_rows` have a line each. */
struct trailers json_find_trailer(const struct sample *last_rows, bool has_header);
/* False if that line is sure to be no trailer. */
bool json_trailer_is_possible(struct span line);

#endif
