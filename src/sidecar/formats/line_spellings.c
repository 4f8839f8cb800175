/* Lines of a digest and a name, as ExactFile, RHash and shasum write them with certain options. */
#include "lines.h"

/* "digest ?SHA256*name", from ExactFile and fsum. */
bool line_algorithm_before_star(struct lines *lines, struct span line)
{
    struct span name = line, value = span_word(&name);
    if (!span_starts_nocase(name, " ?") || span_index(span_to(name, 16), '*') == MIN(name.length, 16))
        return false;
    struct span tag = span_from(span_split(&name, '*'), 2);
    struct method method;
    struct parsed_digest digest;
    lines->parse->out->format = "ExactFile list";
    if (!method_parse(tag, &method))
        lines_unknown_algorithm(lines, tag, name);
    else if (!digest_parse(value, method, &digest) || digest.guessed)
        parse_bad_digest(lines->parse, lines->number, value, method);
    else
        lines_emit(lines, name, &digest, -1, 0);
    return true;
}

static bool has_word_lengths(const struct span *words, const size_t *lengths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i].length != lengths[i])
            return false;
    return true;
}

static void add_digest(struct lines *lines, struct draft_entry *draft, struct span text,
                       enum algorithm algorithm)
{
    struct parsed_digest digest;
    if (digest_parse(text, method_of(algorithm), &digest))
        draft_entry_add_digest(draft, &digest, 0);
    else
        parse_bad_digest(lines->parse, lines->number, text, method_of(algorithm));
}

/* rhash -a puts some 30 digests after a name, with no labels. Every version starts with the same ones, and
 * has the four of SHA-2 before any other of 224 bits. */
bool line_rhash_all(struct lines *lines, struct span line)
{
    static const size_t start[] = { 8, 32, 32, 40, 48, 39, 40, 32, 32, 128 }, sha2[] = { 56, 64, 96, 128 };
    struct span words[64];
    size_t first = COUNT(words);
    if (line.length < 512)
        return false;
    struct span name = line;
    do
        words[--first] = span_last_word(&name);
    while (first && words[first].length &&
           (first + COUNT(start) > COUNT(words) || !has_word_lengths(words + first, start, COUNT(start))));
    if (!first || !words[first].length || !span_trim(name).length)
        return false;
    struct draft_entry draft;
    draft_entry_start(&draft, lines->number);
    draft.name = span_strip(name, "", " ");
    add_digest(lines, &draft, words[first], ALG_CRC32);
    add_digest(lines, &draft, words[first + 2], ALG_MD5);
    add_digest(lines, &draft, words[first + 3], ALG_SHA1);
    size_t at = first + COUNT(start);
    while (at + COUNT(sha2) <= COUNT(words) && !has_word_lengths(words + at, sha2, COUNT(sha2)))
        at++;
    if (at + COUNT(sha2) <= COUNT(words))
        add_digest(lines, &draft, words[at + 1], ALG_SHA256);
    parse_unused(lines->parse,
                 "digests of rhash -a other than CRC-32, MD5, SHA-1 and SHA-256 were not checked");
    lines_emit_draft(lines, &draft);
    return lines->name_came_first = true;
}

/* Base32 and unpadded base64 look like words, so this is the last grammar, and is only for a file that is
 * named as a list. Seven letters are a CRC only in an SFV file that RHash has signed. */
bool line_unmarked_digest(struct lines *lines, struct span line)
{
    struct span rest = line, first = span_word(&rest), name = line, last = span_last_word(&name);
    struct parsed_digest digest;
    if (!lines->parse->expects_list)
        return false;
    if ((span_starts_nocase(rest, "  ") || span_starts_nocase(rest, " *")) && span_trim(rest).length &&
        digest_parse_unmarked(first, &digest))
        lines_emit(lines, span_from(rest, 2), &digest, -1, 0);
    else if (lines->is_from_rhash && span_trim(name).length &&
             digest_parse_base32(last, method_of(ALG_CRC32), &digest))
        lines_emit(lines, span_trim(name), &digest, -1, 0);
    else
        return false;
    return true;
}

/* As from rclone hashsum crc32 or xxhsum. A date in that place has no letter. */
bool lines_start_with_short_digests(struct span head)
{
    bool has_letter = false, has_name = false;
    struct span rest = head;
    for (size_t count = 0; rest.length && count < 8; count++) {
        struct span digest = span_to(rest, span_index(span_to(rest, 17), ' '));
        if ((digest.length != 8 && digest.length != 16) || !span_is_hex(digest) ||
            !span_starts_nocase(span_from(rest, digest.length), "  "))
            return false;
        has_letter |= span_strip(digest, "0123456789", "").length != 0;
        has_name |= file_name_is_unmistakable(span_from(span_split(&rest, '\n'), digest.length));
    }
    return has_letter && has_name;
}
