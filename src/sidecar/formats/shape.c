/* Telling a file's name from a title, a total or a placeholder, when no digest stands beside it. */
#include "parse.h"

#include <string.h>

#define PROSE_WORDS 5

size_t shape_word_count(struct span text)
{
    size_t count = 0;
    while (span_word(&text).length)
        count++;
    return count;
}

struct letters {
    size_t upper, lower, digits, beyond_ascii;
};

static struct letters count_letters(struct span text)
{
    struct letters count = { 0 };
    for (size_t i = 0; i < text.length; i++) {
        char c = text.at[i];
        count.upper += char_is_letter(c) && c != char_to_lower(c);
        count.lower += char_is_letter(c) && c == char_to_lower(c);
        count.digits += char_is_digit(c);
        count.beyond_ascii += (c & 0x80) != 0;
    }
    return count;
}

static bool is_version(struct span text)
{
    struct span last = span_last_word(&text);
    struct letters count = count_letters(last);
    return count.upper + count.lower + count.beyond_ascii <= (size_t)span_starts_nocase(last, "v") ||
           span_index(last, ':') < last.length;
}

static bool is_site(struct span text)
{
    return span_starts_nocase(text, "www.") || span_find(text, "://") < text.length ||
           span_among_nocase(path_extension(text),
                             "com org net gov edu int io invalid example local lan internal");
}

bool file_name_is_unmistakable(struct span text)
{
    text = span_trim(text);
    struct span extension = path_extension(text), stem = span_to(text, text.length - extension.length - 1);
    struct letters ending = count_letters(extension);
    if (!extension.length || extension.length > 10 || span_find(text, ": ") < text.length ||
        ending.upper + ending.lower + ending.digits < extension.length || (ending.upper && ending.lower))
        return false;
    if (ending.digits == extension.length) /* backup.001, but not 10.001 or v1.001 */
        return extension.length == 3 && extension.at[0] == '0' && !is_version(stem);
    if (char_is_digit(extension.at[0]) && !span_among_nocase(extension, "7z 3gp 3ds 3mf 2bit"))
        return false;
    size_t slash = span_last_index(text, '/');
    bool has_path = slash < text.length && (!slash || text.at[slash - 1] != '/');
    if (!has_path && is_site(text))
        return false;
    return span_index(text, '@') == text.length || extension.length > 2; /* an address may end in a country */
}

bool shape_is_total_label(struct span text)
{
    struct span rest = span_trim(text), first = span_word(&rest), second = span_word(&rest);
    first.length -= span_ends_nocase(first, ":");
    if (span_number(first, &(int64_t){ 0 }))
        return span_among_nocase(second, "file files item items row rows record records entries bytes");
    return !file_name_is_unmistakable(text) &&
           span_among_nocase(first,
                             "total totals subtotal grand sum trailer footer end eof summe gesamt totale");
}

int64_t whole_number_parse(struct span text)
{
    text = span_trim(text);
    static const char *const fractions[] = { ".0", ".00", ",0", ",00" };
    for (size_t i = 0; i < COUNT(fractions); i++)
        if (span_ends_nocase(text, fractions[i]))
            text.length -= strlen(fractions[i]);
    char digits[24];
    size_t count = 0, in_group = 0;
    bool grouped = false;
    for (size_t i = 0; i < text.length; i++) {
        if (char_is_digit(text.at[i]) && count < sizeof digits) {
            digits[count++] = text.at[i];
            in_group++;
        } else if (!(text.at[i] & 0x80 || (text.at[i] && strchr(",. '", text.at[i]))) || !count ||
                   (in_group && (grouped ? in_group != 3 : in_group > 3))) {
            return -1;
        } else {
            grouped = true;
            in_group = 0;
        }
    }
    int64_t number = -1;
    return (!grouped || in_group == 3) && span_number((struct span){ digits, count }, &number) ? number : -1;
}

bool shape_is_placeholder(struct span text)
{
    text = span_trim(text);
    while (text.length > 2 && strchr("<[({\"'*", text.at[0]) && strchr(">])}\"'*", text.at[text.length - 1]))
        text = (struct span){ text.at + 1, text.length - 2 };
    struct letters count = count_letters(text);
    return !(count.upper + count.lower + count.digits) || span_starts_nocase(text, "xxx") ||
           span_among_nocase(
               text, "0 n/a na none null nil nan false pending tbd tba todo error err failed fail missing "
                     "unknown skipped undefined unavailable timeout #n/a #value! #ref!");
}

enum shape shape_of(struct span text)
{
    text = span_trim(text);
    if (file_name_is_unmistakable(text))
        return SHAPE_FILE;
    struct letters count = count_letters(text);
    size_t words = shape_word_count(text), letters = count.upper + count.lower + count.beyond_ascii;
    if (!(letters + count.digits) || shape_is_total_label(text) || words >= PROSE_WORDS ||
        span_find(text, ": ") < text.length || strchr(".:!?]", text.at[text.length - 1]))
        return SHAPE_PROSE;
    /* "Makefile" and "Checksums" look alike, and so do a numbered file and a date. */
    bool capitalised = count.upper == 1 && text.at[0] != char_to_lower(text.at[0]) && letters == text.length;
    bool address = span_index(text, '@') < text.length || is_site(text);
    return words > 1 || capitalised || address || is_version(text) ? SHAPE_DOUBTFUL : SHAPE_FILE;
}

int shape_name_likeness(struct span text)
{
    if (file_name_is_unmistakable(text))
        return LIKENESS_CLEAR;
    if (shape_of(text) != SHAPE_FILE)
        return LIKENESS_NONE;
    return span_index(text, '/') < text.length ? LIKENESS_PATH : LIKENESS_WORD;
}
