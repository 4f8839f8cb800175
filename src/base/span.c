#include "sumsight/base.h"

#include <string.h>

struct span span_of(const char *text)
{
    return (struct span){ text, strlen(text) };
}

struct span span_from(struct span text, size_t start)
{
    start = MIN(start, text.length);
    return start ? (struct span){ text.at + start, text.length - start } : text;
}

struct span span_to(struct span text, size_t end)
{
    return (struct span){ text.at, MIN(end, text.length) };
}

struct span span_without_bom(struct span text)
{
    return span_from(text, span_starts_nocase(text, "\xef\xbb\xbf") ? 3 : 0);
}

struct span span_trim(struct span text)
{
    while (text.length && char_is_blank(text.at[0]))
        text = span_from(text, 1);
    while (text.length && char_is_blank(text.at[text.length - 1]))
        text.length--;
    return text;
}

struct span span_strip(struct span text, const char *leading, const char *trailing)
{
    while (text.length && strchr(leading, text.at[0]))
        text = span_from(text, 1);
    while (text.length && strchr(trailing, text.at[text.length - 1]))
        text.length--;
    return text;
}

bool span_equal(struct span a, struct span b)
{
    return a.length == b.length && (!a.length || !memcmp(a.at, b.at, a.length));
}

static bool same_letters(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (char_to_lower(a[i]) != char_to_lower(b[i]))
            return false;
    return true;
}

bool span_equals_nocase(struct span text, const char *word)
{
    for (size_t i = 0; i < text.length; i++)
        if (!word[i] || char_to_lower(text.at[i]) != char_to_lower(word[i]))
            return false;
    return !word[text.length];
}

static bool is_among_with_initial(struct span text, const char *words, char initial)
{
    for (const char *at = words; (at = strchr(at, initial)); at++) {
        if (at != words && at[-1] != ' ')
            continue;
        size_t length = 1;
        while (at[length] && at[length] != ' ')
            length++;
        if (length == text.length && same_letters(at, text.at, length))
            return true;
    }
    return false;
}

bool span_among_nocase(struct span text, const char *words)
{
    if (!text.length || !text.at[0] || text.at[0] == ' ')
        return false;
    char lower = char_to_lower(text.at[0]);
    return is_among_with_initial(text, words, lower) ||
           (char_is_letter(lower) && is_among_with_initial(text, words, (char)(lower - 'a' + 'A')));
}

bool span_starts_nocase(struct span text, const char *prefix)
{
    return span_equals_nocase(span_to(text, strlen(prefix)), prefix);
}

bool span_ends_nocase(struct span text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text.length >= length && span_equals_nocase(span_from(text, text.length - length), suffix);
}

static size_t offset_of(struct span text, const char *found)
{
    return found ? (size_t)(found - text.at) : text.length;
}

size_t span_find(struct span text, const char *needle)
{
    return text.length ? offset_of(text, memmem(text.at, text.length, needle, strlen(needle))) : 0;
}

size_t span_index(struct span text, char c)
{
    return text.length ? offset_of(text, memchr(text.at, c, text.length)) : 0;
}

size_t span_last_index(struct span text, char c)
{
    for (size_t i = text.length; i > 0; i--)
        if (text.at[i - 1] == c)
            return i - 1;
    return text.length;
}

struct span span_split(struct span *rest, char separator)
{
    struct span part = span_to(*rest, span_index(*rest, separator));
    *rest = span_from(*rest, part.length + 1);
    return part;
}

struct span span_word(struct span *rest)
{
    while (rest->length && char_is_blank(rest->at[0]))
        *rest = span_from(*rest, 1);
    struct span word = { rest->at, 0 };
    while (word.length < rest->length && !char_is_blank(word.at[word.length]))
        word.length++;
    *rest = span_from(*rest, word.length);
    return word;
}

struct span span_last_word(struct span *rest)
{
    while (rest->length && char_is_blank(rest->at[rest->length - 1]))
        rest->length--;
    struct span whole = *rest;
    while (rest->length && !char_is_blank(rest->at[rest->length - 1]))
        rest->length--;
    return span_from(whole, rest->length);
}

const uint8_t hex_values_plus_one[256] = {
    ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['A'] = 11, 12, 13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

bool span_is_hex(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (char_hex_value(text.at[i]) < 0)
            return false;
    return text.length > 0;
}

bool span_number(struct span text, int64_t *value)
{
    int64_t sum = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!char_is_digit(text.at[i]) || sum > (INT64_MAX - (text.at[i] - '0')) / 10)
            return false;
        sum = sum * 10 + (text.at[i] - '0');
    }
    if (text.length)
        *value = sum;
    return text.length > 0;
}
