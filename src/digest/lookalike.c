/* Finding what looks like a digest in a text, even one that is damaged and would not parse. */
#include "backend.h"

static bool is_base64_character(char c)
{
    return char_is_alphanumeric(c) || c == '+' || c == '/';
}

/* Takes the next stretch of at least `shortest` members from `rest`; empty if there is none. Looking from the
 * far end of each window skips most of a binary file, which more than halves the time for 4,000 small
 * operands. */
static inline struct span take_stretch(struct span *rest, size_t shortest, bool (*is_member)(char))
{
    while (rest->length >= shortest) {
        size_t skip = shortest, end = shortest;
        while (skip && is_member(rest->at[skip - 1]))
            skip--;
        while (!skip && end < rest->length && is_member(rest->at[end]))
            end++;
        struct span stretch = span_to(*rest, end);
        *rest = span_from(*rest, skip ? skip : end);
        if (!skip)
            return stretch;
    }
    return span_to(*rest, 0);
}

bool digest_has_shape_of_c4(struct span word)
{
    return word.length == 90 && word.at[0] == 'c' && word.at[1] == '4';
}

struct span digest_lookalike(struct span text)
{
    struct span best = { text.at, 0 };
    for (struct span rest = text, word; (word = take_stretch(&rest, 16, char_is_alphanumeric)).length;) {
        size_t hex = 0, digits = 0;
        for (size_t i = 0; i < word.length; i++) {
            hex += char_hex_value(word.at[i]) >= 0;
            digits += char_is_digit(word.at[i]);
        }
        /* A long number in a title is a date or an order; 31 digits is longer than either. */
        bool mixed = digits && digits < word.length;
        bool is_like_hex = hex * 10 >= word.length * 8 && (mixed || word.length >= 31);
        if (word.length > best.length && (is_like_hex || digest_has_shape_of_c4(word)))
            best = word;
    }
    for (struct span rest = text, word;
         !best.length && (word = take_stretch(&rest, 20, is_base64_character)).length;)
        if (span_starts_nocase(rest, "=") && (rest.length == 1 || !is_base64_character(rest.at[1])))
            best = (struct span){ word.at, word.length + 1 };
    return best;
}
