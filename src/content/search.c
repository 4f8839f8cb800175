#include "state.h"

struct search {
    struct blocks *blocks;
    struct buffer needle, folded;
    bool ignores_case;
};

static bool starts_with_escape(const char *text)
{
    return text[0] == '\\' && text[1] == 'x' && char_hex_value(text[2]) >= 0 && char_hex_value(text[3]) >= 0;
}

static struct search search_open(struct blocks *blocks, const char *pattern)
{
    struct search search = { .blocks = blocks };
    bool has_small = false, has_capital = false;
    for (const char *at = pattern; *at; at += starts_with_escape(at) ? 4 : 1) {
        char c = (char)(starts_with_escape(at) ? char_hex_value(at[2]) * 16 + char_hex_value(at[3]) : *at);
        has_capital |= char_to_lower(c) != c;
        has_small |= char_is_letter(*at);
        buffer_char(&search.needle, c);
    }
    search.ignores_case = has_small && !has_capital;
    return search;
}

static struct range search_close(struct search *search, int64_t found)
{
    struct range match = { found, found + (int64_t)search->needle.length };
    buffer_free(&search->needle);
    buffer_free(&search->folded);
    return found < 0 ? NO_RANGE : match;
}

static struct span fold(struct search *search, struct span text)
{
    if (!search->ignores_case)
        return text;
    buffer_cut(&search->folded, 0);
    char *folded = buffer_extend(&search->folded, text.length);
    for (size_t i = 0; i < text.length; i++)
        folded[i] = char_to_lower(text.at[i]);
    return (struct span){ folded, text.length };
}

/* The first or last match that starts in a range, or -1. */
static int64_t find_in(struct search *search, struct range range, bool wants_last)
{
    size_t length = search->needle.length;
    int64_t found = -1;
    for (int64_t at = range.start; length && at < range.end; at += BLOCK_BYTES) {
        size_t size = (size_t)MIN(BLOCK_BYTES, range.end - at) + length - 1;
        struct span text = fold(search, span_to(blocks_peek(search->blocks, at, size), size));
        const char *end = text.at + text.length;
        for (const char *hit = text.at; (hit = memmem(hit, (size_t)(end - hit), search->needle.data, length));
             hit++) {
            found = at + (hit - text.at);
            if (!wants_last)
                return found;
        }
        if (text.length < size)
            break;
    }
    return found;
}

struct range search_forward(struct blocks *blocks, const char *pattern, int64_t from)
{
    struct search search = search_open(blocks, pattern);
    return search_close(&search, find_in(&search, (struct range){ from, INT64_MAX }, false));
}

/* It reads forward through ever longer stretches, since stores are slow to go back. Beyond its cache a stream
 * has to start again anyway, so there the rest is one stretch. */
struct range search_backward(struct blocks *blocks, const char *pattern, int64_t before)
{
    struct search search = search_open(blocks, pattern);
    int64_t found = -1;
    for (int64_t length = BLOCK_BYTES; found < 0 && before > 0 && !blocks->control->cancelled; length *= 2) {
        bool takes_rest = blocks->is_stream && length >= BLOCK_BYTES * CACHED_BLOCKS / 2;
        struct range stretch = { takes_rest ? 0 : MAX(before - length, 0), before };
        found = find_in(&search, stretch, true);
        before = stretch.start;
    }
    return search_close(&search, found);
}
