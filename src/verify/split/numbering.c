#include "numbering.h"

#include <string.h>

#define SEPARATORS "._-"
#define COUNTER_LENGTH_LIMIT 12

static const char decimal[] = "0123456789", hexadecimal[] = "0123456789abcdef",
                  lower_case[] = "abcdefghijklmnopqrstuvwxyz", upper_case[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static void skip_separator(struct span *rest)
{
    if (rest->length && strchr(SEPARATORS, rest->at[0]))
        *rest = span_from(*rest, 1);
}

static bool skip_word(struct span *rest)
{
    for (struct span words = span_of(PART_WORDS), word; (word = span_word(&words)).length;) {
        size_t same = 0;
        while (same < MIN(word.length, rest->length) && char_to_lower(rest->at[same]) == word.at[same])
            same++;
        if (same == word.length) {
            *rest = span_from(*rest, same);
            return true;
        }
    }
    return false;
}

static size_t counter_length(struct span text)
{
    size_t length = 0;
    while (length < text.length && char_is_digit(text.at[length]))
        length++;
    if (length && span_starts_nocase(span_from(text, length), "of"))
        return length;
    while (length < text.length && (char_is_digit(text.at[length]) || char_is_letter(text.at[length])))
        length++;
    return length;
}

/* Nothing, a word as in ".001.part", or a total. */
static bool parse_after(struct span rest, struct part_ending *ending)
{
    if (!rest.length)
        return true;
    skip_separator(&rest);
    if (span_starts_nocase(rest, "of")) {
        rest = span_from(rest, 2);
        skip_separator(&rest);
        if (!span_number(rest, &ending->total))
            return false;
    } else if (!skip_word(&rest) || rest.length) {
        return false;
    }
    ending->has_word = true;
    return true;
}

bool part_ending_parse(struct span text, struct part_ending *ending)
{
    struct span rest = text;
    skip_separator(&rest);
    *ending = (struct part_ending){ .has_word = skip_word(&rest) };
    if (ending->has_word)
        skip_separator(&rest);
    size_t length = counter_length(rest);
    ending->before = span_to(text, text.length - rest.length);
    ending->counter = span_to(rest, length);
    ending->after = span_from(rest, length);
    return length && length <= COUNTER_LENGTH_LIMIT && parse_after(ending->after, ending);
}

size_t numbering_candidates(struct span counter, struct numbering numberings[NUMBERING_LIMIT])
{
    char first = counter.at[0];
    const char *digits = char_is_digit(first)            ? decimal
                         : first == char_to_lower(first) ? lower_case
                                                         : upper_case;
    size_t count = 0;
    numberings[count++] = (struct numbering){ digits, false, counter.length };
    if (counter.length == 2)
        numberings[count++] = (struct numbering){ digits, true, 2 };
    if (digits == decimal && counter.length >= 2)
        numberings[count++] = (struct numbering){ hexadecimal, false, counter.length };
    if (digits == decimal && counter.length == 2)
        numberings[count++] = (struct numbering){ hexadecimal, true, 2 };
    return count;
}

bool numbering_is_decimal(const struct numbering *numbering)
{
    return numbering->digits == decimal;
}

static int64_t value_of(const char *digits, struct span text)
{
    int64_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        const char *digit = strchr(digits, text.at[i]);
        if (!digit)
            return -1;
        value = value * (int64_t)strlen(digits) + (digit - digits);
    }
    return value;
}

/* Each time that the first digit would be the highest, that digit is set aside and the rest grows by one. */
int64_t numbering_index(const struct numbering *numbering, struct span counter)
{
    const int64_t base = (int64_t)strlen(numbering->digits);
    int64_t earlier = 0;
    size_t width = numbering->width;
    for (int64_t of_width = (base - 1) * base;
         numbering->widens && counter.length && counter.at[0] == numbering->digits[base - 1];
         of_width *= base) {
        if (counter.length < width)
            return -1;
        counter = span_from(counter, 1);
        earlier += of_width;
        width++;
    }
    /* Other programs go on from 999 to 1000. */
    bool has_overflowed = numbering_is_decimal(numbering) && !numbering->widens && counter.length > width &&
                          counter.at[0] != '0';
    int64_t value = counter.length == width || has_overflowed ? value_of(numbering->digits, counter) : -1;
    return value < 0 ? -1 : earlier + value;
}

bool numbering_format(const struct numbering *numbering, int64_t index, struct buffer *out)
{
    const int64_t base = (int64_t)strlen(numbering->digits);
    size_t width = numbering->width;
    for (int64_t of_width = (base - 1) * base; numbering->widens && index >= of_width; of_width *= base) {
        buffer_char(out, numbering->digits[base - 1]);
        index -= of_width;
        width++;
    }
    if (numbering_is_decimal(numbering)) {
        buffer_format(out, "%0*lld", (int)width, (long long)index);
        return true;
    }
    char *counter = buffer_extend(out, width);
    for (; width--; index /= base)
        counter[width] = numbering->digits[index % base];
    return !index;
}
