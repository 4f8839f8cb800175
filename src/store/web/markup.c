#include "markup.h"

#include <string.h>
#include <utf8proc.h>

#define REFERENCE_LIMIT 10

/* Where its ">" is, or text.length. A quote counts only where a value starts. */
static size_t tag_end(struct span text)
{
    char quote = 0, last = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.at[i];
        if (!quote && c == '>')
            return i;
        if (c == quote)
            quote = 0;
        else if (!quote && last == '=' && (c == '"' || c == '\''))
            quote = c;
        if (!char_is_blank(c))
            last = c;
    }
    return text.length;
}

static struct span from_end_tag(struct span text, struct span name)
{
    for (;;) {
        text = span_from(text, span_find(text, "</"));
        struct span after = span_to(span_from(text, 2), name.length);
        if (!text.length || (after.length == name.length && span_among_nocase(after, "script style")))
            return text;
        text = span_from(text, 2);
    }
}

static bool starts_tag(struct span text)
{
    return text.length > 1 && text.at[0] == '<' &&
           (char_is_letter(text.at[1]) || text.at[1] == '/' || text.at[1] == '!' || text.at[1] == '?');
}

static void read_tag(struct span inside, struct markup *piece)
{
    bool is_end = inside.at[0] == '/';
    struct span rest = span_from(inside, is_end);
    size_t length = 0;
    while (length < rest.length && !char_is_blank(rest.at[length]) && rest.at[length] != '/')
        length++;
    *piece = (struct markup){ is_end ? MARKUP_END_TAG : MARKUP_START_TAG, span_to(rest, length),
                              span_from(rest, length) };
}

bool markup_next(struct span *rest, struct markup *piece)
{
    while (starts_tag(*rest)) {
        bool is_comment = span_starts_nocase(*rest, "<!--");
        size_t end = is_comment ? span_find(*rest, "-->") : tag_end(*rest);
        if (end == rest->length)
            return false;
        struct span inside = span_from(span_to(*rest, end), 1);
        *rest = span_from(*rest, end + strlen(is_comment ? "-->" : ">"));
        if (inside.at[0] == '!' || inside.at[0] == '?')
            continue;
        read_tag(inside, piece);
        if (markup_is(piece, MARKUP_START_TAG, "script style"))
            *rest = from_end_tag(*rest, piece->name);
        return true;
    }
    *piece = (struct markup){ MARKUP_TEXT, .text = span_to(*rest, 1 + span_index(span_from(*rest, 1), '<')) };
    *rest = span_from(*rest, piece->text.length);
    return piece->text.length;
}

bool markup_is(const struct markup *piece, enum markup_kind kind, const char *names)
{
    return piece->kind == kind && span_among_nocase(piece->name, names);
}

static struct span without_leading_blanks(struct span text)
{
    return span_strip(text, " \t\r\n", "");
}

static struct span take_value(struct span *rest)
{
    *rest = without_leading_blanks(*rest);
    if (!rest->length || (rest->at[0] != '"' && rest->at[0] != '\''))
        return span_word(rest);
    char quote = rest->at[0];
    *rest = span_from(*rest, 1);
    return span_split(rest, quote);
}

struct span markup_attribute(const struct markup *tag, const char *name)
{
    for (struct span rest = tag->text; rest.length;) {
        struct span before = span_split(&rest, '='), value = take_value(&rest);
        if (span_equals_nocase(span_last_word(&before), name))
            return value;
    }
    return span_of("");
}

/* For what is between "&" and ";". 0 if it is not known. */
static int32_t character_of(struct span reference)
{
    static const struct {
        const char *name;
        char character;
    } named[] = { { "amp", '&' }, { "lt", '<' }, { "gt", '>' }, { "quot", '"' }, { "apos", '\'' } };
    for (size_t i = 0; i < COUNT(named); i++)
        if (span_equals_nocase(reference, named[i].name))
            return named[i].character;
    int64_t number = 0;
    if (span_starts_nocase(reference, "#x") && span_is_hex(span_from(reference, 2)))
        for (size_t i = 2; i < reference.length; i++)
            number = number * 16 + char_hex_value(reference.at[i]);
    else if (!span_starts_nocase(reference, "#") || !span_number(span_from(reference, 1), &number))
        return 0;
    return number <= INT32_MAX && utf8proc_codepoint_valid((int32_t)number) ? (int32_t)number : 0;
}

void markup_add_decoded(struct buffer *out, struct span text)
{
    for (size_t start; (start = span_index(text, '&')) < text.length;) {
        buffer_add(out, text.at, start);
        text = span_from(text, start + 1);
        struct span window = span_to(text, REFERENCE_LIMIT);
        size_t end = span_index(window, ';');
        int32_t character = end < window.length ? character_of(span_to(text, end)) : 0;
        uint8_t bytes[4];
        buffer_add(out, bytes, (size_t)utf8proc_encode_char(character ? character : '&', bytes));
        text = span_from(text, character ? end + 1 : 0);
    }
    buffer_add(out, text.at, text.length);
}
