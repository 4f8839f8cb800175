/* The endings that number the parts of a split file, such as ".001", ".partab" and "-part-02-of-05". These
 * are pure functions of names. */
#ifndef SUMSIGHT_VERIFY_SPLIT_NUMBERING_H
#define SUMSIGHT_VERIFY_SPLIT_NUMBERING_H

#include "sumsight/base.h"

#define PART_WORDS "part split chunk piece segment seg"

/* The spans borrow the name. */
struct part_ending {
    struct span before, counter, after;
    bool has_word; /* it has a word such as "part", so it is surely the ending of a part */
    int64_t total; /* from "-of-05"; 0 if it does not say */
};

/* `text` is what follows the whole file's name. False if it cannot be the ending of a part. */
bool part_ending_parse(struct span text, struct part_ending *ending);

/* One way of counting. */
struct numbering {
    const char *digits;
    bool widens;  /* as GNU split does by default: yz is followed by zaaa, and 89 by 9000 */
    size_t width; /* of the first counter */
};

#define NUMBERING_LIMIT 4

/* The numberings in which a series could start with a counter like this one, the likeliest first. Returns how
 * many there are. */
size_t numbering_candidates(struct span counter, struct numbering numberings[NUMBERING_LIMIT]);
bool numbering_is_decimal(const struct numbering *numbering);
/* Counts from 0 for "aa" or "000". -1 if the counter is not of this numbering. */
int64_t numbering_index(const struct numbering *numbering, struct span counter);
/* Adds the counter. False if the numbering has none for that index. */
bool numbering_format(const struct numbering *numbering, int64_t index, struct buffer *out);

#endif
