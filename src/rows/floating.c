/* strtod and printf work with numbers of any length, and need over a microsecond to find a double's shortest
 * form. For the usual magnitudes, integers of 128 bits give the same results exactly. */
#include "floating.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The value is `mantissa` times ten to the power of `exponent`. */
struct decimal {
    uint64_t mantissa;
    int exponent;
};

#ifdef __SIZEOF_INT128__
__extension__ typedef unsigned __int128 uint128;

/* The greatest power of five below 2^63. */
#define FIVES_LIMIT 27

static uint64_t power_of_five(int exponent)
{
    uint64_t power = 1;
    for (uint64_t square = 5; exponent; exponent >>= 1, square *= square)
        power *= exponent & 1 ? square : 1;
    return power;
}

static bool divide_exactly(struct decimal decimal, double *number)
{
    int places = -decimal.exponent;
    if (!decimal.mantissa || places < 0 || places > FIVES_LIMIT)
        return false;
    /* The shift makes a quotient of 62 or 63 bits. Its lowest bit records a remainder, so that rounding it to
     * 53 bits gives what rounding the exact quotient would. */
    uint64_t divisor = power_of_five(places);
    int shift = 62 + __builtin_clzll(decimal.mantissa) - __builtin_clzll(divisor);
    if (shift < 0)
        return false;
    uint128 dividend = (uint128)decimal.mantissa << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (uint128)quotient * divisor != dividend;
    *number = ldexp((double)(int64_t)quotient, -shift - places);
    return true;
}

/* False if the number is out of range, or does not have `point` digits before its point. */
static bool round_exactly(double number, int point, int count, struct decimal *nearest)
{
    int exponent, places = count - point;
    uint64_t bits = (uint64_t)(frexp(number, &exponent) * 0x1p53);
    int shift = 53 - exponent - places;
    if (places < 0 || places > FIVES_LIMIT || shift < 1 || shift > 127)
        return false;
    uint128 scaled = (uint128)bits * power_of_five(places), whole = scaled >> shift;
    uint64_t lowest = power_of_five(count - 1) << (count - 1);
    if (whole < lowest || whole >= (uint128)lowest * 10)
        return false;
    uint128 rest = scaled - (whole << shift), half = (uint128)1 << (shift - 1);
    bool rounds_up = rest > half || (rest == half && whole & 1);
    *nearest = (struct decimal){ (uint64_t)whole + rounds_up, -places };
    return true;
}
#else
#define divide_exactly(decimal, number) false
#define round_exactly(number, point, count, nearest) ((void)(point), false)
#endif

double floating_from_decimal(uint64_t mantissa, int exponent)
{
    double number;
    if (divide_exactly(((struct decimal){ mantissa, exponent }), &number))
        return number;
    char text[48];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", mantissa, exponent);
    return strtod(text, NULL);
}

static struct decimal round_to_digits(double number, int likely_point, int count)
{
    struct decimal nearest;
    if (round_exactly(number, likely_point, count, &nearest))
        return nearest;
    char text[48], *end;
    snprintf(text, sizeof text, "%.*e", count - 1, number);
    text[1] = text[0]; /* over the point */
    nearest.mantissa = strtoull(text + 1, &end, 10);
    nearest.exponent = (int)strtol(end + 1, NULL, 10) - (count - 1);
    return nearest;
}

static void write_digits(struct decimal decimal, struct digits *digits)
{
    char text[20], *end = text + sizeof text, *at = end;
    for (uint64_t rest = decimal.mantissa; rest; rest /= 10)
        *--at = (char)('0' + rest % 10);
    digits->point = (int)(end - at) + decimal.exponent;
    while (end > at && end[-1] == '0')
        end--;
    digits->count = (int)(end - at);
    memcpy(digits->text, at, (size_t)digits->count);
}

void floating_find_shortest(double number, struct digits *digits)
{
    struct decimal decimal = { 0 };
    int exponent;
    /* At a power of two more decimals above read back than below, so the nearest may not where the next does.
     */
    bool is_power_of_two = frexp(number, &exponent) == 0.5;
    for (int count = number < DBL_MIN ? 2 : DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        decimal = round_to_digits(number, digits->point, count);
        if (count == DBL_DECIMAL_DIG || floating_from_decimal(decimal.mantissa, decimal.exponent) == number)
            break;
        if (is_power_of_two && floating_from_decimal(++decimal.mantissa, decimal.exponent) == number)
            break;
    }
    write_digits(decimal, digits);
}
