/* Decimal numbers, and how Java's Double and BigDecimal write and hash them. */
#include "floating.h"
#include "value.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct span leading_digits(struct span text)
{
    size_t length = 0;
    while (length < text.length && char_is_digit(text.at[length]))
        length++;
    return (struct span){ text.at, length };
}

static struct span without_leading_zeros(struct span digits)
{
    while (digits.length && digits.at[0] == '0')
        digits = (struct span){ digits.at + 1, digits.length - 1 };
    return digits;
}

struct span decimal_trim_trailing_zeros(struct span digits)
{
    while (digits.length && digits.at[digits.length - 1] == '0')
        digits.length--;
    return digits;
}

const char *decimal_parse(struct span text, struct value *value)
{
    if (text.length > NUMBER_LENGTH_LIMIT)
        return "it is longer than the limit of 4,096 characters";
    value->negative = text.length && text.at[0] == '-';
    struct span rest = span_from(text, value->negative), whole = leading_digits(rest);
    rest = span_from(rest, whole.length);
    value->whole = without_leading_zeros(whole);
    value->fraction =
        rest.length && rest.at[0] == '.' ? leading_digits(span_from(rest, 1)) : span_to(rest, 0);
    bool ok = whole.length && rest.length == (value->fraction.length ? value->fraction.length + 1 : 0);
    return ok ? NULL : "write it like -1234.5, with no grouping, decimal comma or exponent";
}

static uint64_t append_digits(uint64_t number, struct span digits)
{
    for (size_t i = 0; i < digits.length; i++)
        number = number * 10 + (uint64_t)(digits.at[i] - '0');
    return number;
}

double value_number(const struct value *value)
{
    enum { UINT64_DIGITS = 19 };
    struct span fraction = value->whole.length ? value->fraction : without_leading_zeros(value->fraction);
    if (value->whole.length + fraction.length <= UINT64_DIGITS) {
        uint64_t mantissa = append_digits(append_digits(0, value->whole), fraction);
        double number = mantissa ? floating_from_decimal(mantissa, -(int)value->fraction.length) : 0;
        return value->negative ? -number : number;
    }
    char text[NUMBER_LENGTH_LIMIT + 1];
    memcpy(text, value->text.at, value->text.length);
    text[value->text.length] = '\0';
    return strtod(text, NULL);
}

void integer_add_text(struct buffer *out, int64_t integer)
{
    char text[20], *at = text + sizeof text;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (integer < 0)
        *--at = '-';
    buffer_add(out, at, (size_t)(text + sizeof text - at));
}

/* Two decimals of at most DBL_DIG digits are never the same double, so such a cell is its own shortest form.
 */
static bool take_as_written(const struct value *value, struct digits *digits)
{
    struct span whole = value->whole, fraction = value->fraction;
    if (!whole.length)
        fraction = without_leading_zeros(fraction);
    digits->point = (int)whole.length - (int)(value->fraction.length - fraction.length);
    fraction = decimal_trim_trailing_zeros(fraction);
    if (!fraction.length)
        whole = decimal_trim_trailing_zeros(whole);
    digits->count = (int)(whole.length + fraction.length);
    if (digits->count > DBL_DIG || digits->point < -300)
        return false;
    memcpy(digits->text, whole.at, whole.length);
    memcpy(digits->text + whole.length, fraction.at, fraction.length);
    return true;
}

static char digit_at(const struct digits *digits, int place)
{
    return (char)(place >= 0 && place < digits->count ? digits->text[place] : '0');
}

static struct digits digits_of(const struct value *value)
{
    struct digits digits = { 0 };
    if (!take_as_written(value, &digits))
        floating_find_shortest(fabs(value_number(value)), &digits);
    if (!digits.count)
        digits.point = 1;
    return digits;
}

void number_add_sql_text(struct buffer *out, const struct value *value)
{
    struct digits digits = digits_of(value);
    bool plain = digits.point > -4 && digits.point <= DBL_DIG;
    int point = plain ? digits.point : 1;
    buffer_add(out, "-", value->negative);
    for (int place = MIN(point - 1, 0); place < MAX(digits.count, point); place++) {
        buffer_add(out, ".", place == point);
        buffer_char(out, digit_at(&digits, place));
    }
    if (!plain)
        buffer_format(out, "e%+03d", digits.point - 1);
}

void number_add_java_text(struct buffer *out, const struct value *value)
{
    struct digits digits = digits_of(value);
    bool plain = digits.point > -3 && digits.point <= 7;
    int point = plain ? digits.point : 1;
    char text[40];
    size_t length = 0;
    if (value->negative)
        text[length++] = '-';
    for (int place = MIN(point - 1, 0); place < MAX(digits.count, point + 1); place++) {
        if (place == point)
            text[length++] = '.';
        text[length++] = digit_at(&digits, place);
    }
    buffer_add(out, text, length);
    if (!plain) {
        buffer_char(out, 'E');
        integer_add_text(out, digits.point - 1);
    }
}

static void add_sign(struct buffer *out, const struct value *value)
{
    if (value->negative && (value->whole.length || without_leading_zeros(value->fraction).length))
        buffer_char(out, '-');
}

static void add_parts(struct buffer *out, struct span whole, struct span fraction)
{
    buffer_add(out, whole.length ? whole.at : "0", MAX(whole.length, 1));
    if (fraction.length)
        buffer_char(out, '.');
    buffer_add(out, fraction.at, fraction.length);
}

void bignumber_add_java_text(struct buffer *out, const struct value *value)
{
    add_sign(out, value);
    struct span digits = without_leading_zeros(value->fraction);
    int64_t exponent = (int64_t)MAX(digits.length, 1) - 1 - (int64_t)value->fraction.length;
    if (value->whole.length || exponent >= -6) {
        add_parts(out, value->whole, value->fraction);
        return;
    }
    add_parts(out, span_to(digits, 1), span_from(digits, 1));
    buffer_char(out, 'E');
    integer_add_text(out, exponent);
}

void bignumber_add_sql_text(struct buffer *out, const struct value *value)
{
    add_sign(out, value);
    add_parts(out, value->whole, value->fraction);
}

void bignumber_add_plain_text(struct buffer *out, const struct value *value)
{
    add_sign(out, value);
    add_parts(out, value->whole, decimal_trim_trailing_zeros(value->fraction));
}

uint32_t bignumber_java_hash(const struct value *value)
{
    uint32_t
        words[NUMBER_LENGTH_LIMIT / 9 + 1]; /* the least significant first; each holds nine digits or more */
    size_t count = 0;
    for (size_t at = 0; at < value->text.length; at++) {
        if (!char_is_digit(value->text.at[at]))
            continue;
        uint64_t carry = (uint64_t)(value->text.at[at] - '0');
        for (size_t i = 0; i < count; i++, carry >>= 32) {
            carry += (uint64_t)words[i] * 10;
            words[i] = (uint32_t)carry;
        }
        if (carry)
            words[count++] = (uint32_t)carry;
    }
    uint32_t hash = 0;
    while (count)
        hash = 31 * hash + words[--count];
    return 31 * (value->negative ? -hash : hash) + (uint32_t)value->fraction.length;
}
