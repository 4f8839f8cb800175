/* What a list says about counts: the records of each file, and its own totals. */
#ifndef SUMSIGHT_SIDECAR_COUNTS_H
#define SUMSIGHT_SIDECAR_COUNTS_H

#include "parse.h"

#define HEADER_LABELS "h hdr header"
#define WC_TOTALS "total insgesamt totale totaal totalt razem"

/* count_key.c. A key here is its letters and digits alone, in lower case. */
bool count_key_read(struct span key, struct column *column);
/* For r1_rows or trade_records. The column has no role, since only a name with its qualifier explains it. */
struct column count_key_read_qualified(struct span key);
/* Whether a key, as it is written, gives the number of those things: part_count or numParts, of "parts". */
bool count_key_counts(struct span key, struct span plural);
/* A key such as "n" or "entries" says too little, so its numbers are judged as those with no heading are.
 * Returns a column for them, or BARE_COLUMN_LIMIT for any other key. */
size_t count_key_as_bare_column(struct span key);
/* "rejected" in rejected_records. */
bool count_key_is_of_other_things(struct span qualifier);

enum { COUNT_NOT_GIVEN = -1, COUNT_UNREADABLE = -2 };
int64_t count_parse(struct span text);

/* control.c. Whether the list's name, or the user, says that counts alone make entries; or suggests it. */
bool control_is_declared(const struct parse *parse);
/* Call it once the entries are known. */
void control_detect_marker(struct parse *parse);
bool control_is_likely(const struct parse *parse);
bool control_is_named_after_file(const struct parse *parse);
/* SQL*Loader and GrADS have .ctl files too. */
bool control_is_of_another_program(struct span head);
/* Lines that start with a number, down to one that ends in "total". */
bool control_is_wc_output(struct span head);
/* Whether a file whose name says nothing is worth parsing for counts. */
bool control_has_marks(struct parse *parse, struct span head);
/* Whether a.csv.json is about a.csv and gives a count, and is not its data in another form. */
bool control_is_note_with_count(struct parse *parse, struct span head);
/* Whether control files have such a key or column, besides names, sizes and counts. */
bool control_may_have_key(struct span key);
bool count_looks_like_date(struct span text);
/* Adds a notice of a count that is not a number, or with a key, of one that may be of something else. */
void parse_unused_count(struct parse *parse, struct span key);
/* Adds a value with no heading to the last entry. `flags` are of enum bare_flag. */
void parse_bare_number(struct parse *parse, size_t column, struct span text, unsigned flags);

#endif
