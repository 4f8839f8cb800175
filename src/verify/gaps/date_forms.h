/* The parts that a date is spelled with, for the files behind dates.h. */
#ifndef SUMSIGHT_VERIFY_GAPS_DATE_FORMS_H
#define SUMSIGHT_VERIFY_GAPS_DATE_FORMS_H

#include "dates.h"

/* The letters are those of strftime, with q for the quarter, and - for any separator. */
struct date_form {
    const char *pattern;
    enum time_unit unit;
    bool may_be_label;    /* it is a bare number that could as well be a store's */
    bool is_rival;        /* it can fit the same names as the form before it */
    enum time_unit outer; /* if set, it goes on from a folder's date, which has this unit */
};

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, WEEK, DAY_OF_YEAR, QUARTER, VALUE_COUNT };

struct date_code {
    char letter;
    int value, digits, least, most;
    enum time_unit unit;
    const char *description;
    const char *words; /* which may stand before it; a week or a quarter needs one */
};

/* The letter must be one that a form uses. */
const struct date_code *date_code_of(char letter);
bool date_code_needs_word(char letter);

#endif
