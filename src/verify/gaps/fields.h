/* The parts of a name that may change along a series. These are pure functions. */
#ifndef SUMSIGHT_VERIFY_GAPS_FIELDS_H
#define SUMSIGHT_VERIFY_GAPS_FIELDS_H

#include "sumsight/base.h"

#define FIELD_LIMIT 24

enum field_kind { FIELD_NUMBER, FIELD_MONTH_NAME, FIELD_ID /* a UUID, a hash or a weekday */ };

struct field {
    size_t start, end;
    enum field_kind kind;
};

/* It borrows the name. */
struct fields {
    struct span stem; /* the name without an ending such as .gz, which may come and go along a series */
    uint64_t shape;   /* a hash of all that lies between the fields */
    size_t count;
    struct field items[FIELD_LIMIT];
};

void fields_parse(const char *name, struct fields *fields);
struct span field_text(const struct fields *fields, size_t index);
/* The word that ends at an offset or one separator before it, as "part" does in part-7. It may be empty. */
struct span word_before(const char *name, size_t offset);
/* Such a word says that the number counts the pieces of something. */
bool word_means_part(struct span word);
/* By the words before it, as in store_7 and shop_no_7. */
bool number_is_label(const char *name, size_t offset);

/* Whether a name ends as a table, an archive or the like does, and not as a log or a program. */
bool name_is_of_data(const char *name);

/* From 1; 0 if it is not the English name of a month, whole or in three letters. */
int month_of_name(struct span word);
const char *month_name(int month);

/* Goes on with a hash, which may start at 0. */
uint64_t hash_more(uint64_t hash, struct span text);

#endif
