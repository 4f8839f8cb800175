/* Correctly rounded conversions between decimal digits and doubles. */
#ifndef SUMSIGHT_ROWS_FLOATING_H
#define SUMSIGHT_ROWS_FLOATING_H

#include "sumsight/base.h"

/* The value is 0.DIGITS times ten to the power of `point`. */
struct digits {
    char text[32];
    int count, point;
};

/* The double that is nearest to `mantissa` times ten to the power of `exponent`. */
double floating_from_decimal(uint64_t mantissa, int exponent);
/* The fewest digits that read back as this positive number. It is quicker if digits->point is already right.
 */
void floating_find_shortest(double number, struct digits *digits);

#endif
