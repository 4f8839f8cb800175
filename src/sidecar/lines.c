#include "lines.h"

#include <stdlib.h>

static bool (*const grammars[])(struct lines *lines, struct span line) = {
    line_digest_first, line_bare,    line_tagged,   line_certutil,   line_magnet,
    line_stanza,       line_decimal, line_prefixed, line_name_colon, line_name_first,
};

bool lines_digest(const struct lines *lines, struct span text, struct spelled *digest)
{
    if (text.length < 2 || !digest_parse(text, lines->hint, digest))
        return false;
    if (!digest->guessed && lines->hint.length)
        return true;
    if (digest->digest.method.algorithm == lines->hint.algorithm && !lines->hint.length &&
        digest->digest.method.length < 16)
        return lines->short_digests; /* BLAKE2b may have any length, but "be" and "2031" are words */
    return digest->digest.method.length >= 16 || !digest->guessed || lines->short_digests;
}

void lines_emit(struct lines *lines, struct span name, const struct spelled *digest, int64_t size,
                uint8_t flags)
{
    struct listing listing;
    listing_start(&listing, lines->number);
    listing.name = name;
    listing.size = size;
    listing.flags = flags;
    listing_add(&listing, digest, digest->digest.method.algorithm == ALG_BSDSUM ? CLAIM_SIZE_IN_KIB : 0);
    parse_emit(lines->parse, &listing);
}

static bool is_comment(struct span line)
{
    return span_starts(line, "#") || span_starts(line, ";") || span_starts(line, "// ");
}

/* Short digests and decimal checksums count only in a list that has no long ones. */
static bool has_long_digests(struct span head, char line_end)
{
    while (head.length) {
        struct span line = span_trim(span_split(&head, line_end));
        if (!is_comment(line) && digest_lookalike(line).length > 24)
            return true;
    }
    return false;
}

/* What is left of an entry when a list is cut off has too few digits to look like a digest. */
static bool is_cut_entry(const struct lines *lines, struct span line)
{
    struct span last = span_last_word(&(struct span){ line.at, line.length });
    if (lines->parse->text->terminated || !lines->parse->out->entries.count)
        return false;
    return lines->name_came_first ? span_is_hex(last) || looks_like_file_name(line)
                                  : span_is_hex(span_from(line, span_starts(line, "\\")));
}

static void check_for_damage(struct lines *lines, struct span line)
{
    struct span suspect = digest_lookalike(line), rest = line;
    struct span first = span_word(&rest), last = span_last_word(&rest);
    const struct parsed *out = lines->parse->out;
    /* Among short digests, a damaged one is a short word at the digest's end of the line. */
    if (!suspect.length && lines->short_digests && last.length) {
        bool name_first = out->entries.count ? lines->name_came_first : lines->hint.algorithm == ALG_CRC32;
        struct span word = name_first ? last : first;
        bool file_named =
            looks_like_file_name(name_first ? span_to(line, (size_t)(last.at - line.at)) : last);
        if (file_named ? word.length >= 5 || span_is_hex(word)
                       : span_is_hex(word) && word.length >= 6 && out->entries.count)
            suspect = word;
    }
    if (suspect.length)
        parse_bad_digest(lines->parse, lines->number,
                         span_starts(span_from(line, (size_t)(suspect.at - line.at) + suspect.length), "...")
                             ? span_of("...")
                             : suspect,
                         lines->hint);
    else if (is_cut_entry(lines, line))
        parse_damage(lines->parse, lines->number, "the list stops in the middle of an entry");
}

/* False for a line that means nothing. */
static bool read_line(struct lines *lines, struct span line)
{
    if (span_starts(line, "\xef\xbb\xbf")) /* lists joined by cat keep their byte order marks */
        line = span_from(line, 3);
    if (wrapped_continue(lines, line) || stanza_continue(lines, line))
        return true;
    wrapped_flush(lines);
    struct span trimmed = span_trim(line);
    if (!trimmed.length)
        stanza_flush(lines, false);
    if (!trimmed.length || is_comment(trimmed))
        return true;
    for (size_t i = 0; i < COUNT(grammars); i++)
        if (grammars[i](lines, line))
            return true;
    check_for_damage(lines, trimmed);
    return false;
}

bool lines_read(struct parse *parse)
{
    struct lines lines = { .parse = parse, .hint = parse->name.method };
    lines.short_digests = parse->named && !has_long_digests(parse->head, parse->text->line_end);
    size_t idle_lines = 0;
    for (struct span line; !parse->stopped && reader_line(parse->text, &line);) {
        lines.number = parse->text->line;
        idle_lines += !read_line(&lines, line);
        /* Prose or data with a digest here and there is not a list, unless its name says so. */
        if (parse->name.naming < NAMED_MANIFEST && !parse->options->insist)
            parse->stopped |= idle_lines > 12 + 4 * parse->out->entries.count ||
                              lines.number > 1000 + 100 * parse->out->entries.count;
    }
    wrapped_flush(&lines);
    stanza_flush(&lines, true);
    buffer_free(&lines.scratch);
    buffer_free(&lines.wrapped.name);
    buffer_free(&lines.wrapped.digits);
    free(lines.stanza.fields.items);
    return true;
}
