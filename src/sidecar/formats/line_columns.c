/* Lines of a digest and a name with blanks between: coreutils, SFV, cksum, sum and PowerShell's table. */
#include "counts.h"
#include "lines.h"

#include <string.h>

static struct span skip_blanks(struct span text)
{
    while (text.length && char_is_blank(text.at[0]))
        text = span_from(text, 1);
    return text;
}

/* A backslash at the start of a line says that the name has escapes. */
static bool take_escape_mark(struct span *line)
{
    *line = skip_blanks(*line);
    bool escaped = span_starts_nocase(*line, "\\");
    *line = span_from(*line, escaped);
    return escaped;
}

static struct span unescape(struct lines *lines, struct span name)
{
    buffer_cut(&lines->scratch, 0);
    for (size_t i = 0; i < name.length; i++) {
        char c = name.at[i];
        if (c == '\\' && i + 1 < name.length && name.at[i + 1] && strchr("nr\\", name.at[i + 1])) {
            c = name.at[++i];
            c = (char)(c == 'n' ? '\n' : c == 'r' ? '\r' : c);
        }
        buffer_char(&lines->scratch, c);
    }
    return (struct span){ lines->scratch.data, lines->scratch.length };
}

static bool take_size(struct span *rest, int64_t *size)
{
    struct span after = *rest;
    if (!span_number(span_word(&after), size) || !span_trim(after).length)
        return false;
    *rest = skip_blanks(after);
    return true;
}

/* In a list of names and digests, a name may have the shape of a digest too. */
static bool ends_with_better_digest(const struct lines *lines, struct span rest,
                                    const struct parsed_digest *first)
{
    struct parsed_digest last;
    struct span word = span_last_word(&rest);
    return (lines->name_came_first || (first->guessed && lines->hint.algorithm)) &&
           lines_digest(lines, word, &last) && (!last.guessed || !lines->hint.algorithm);
}

/* A short first word may also start a name in an SFV file, a line of cksum, or a digest in groups. */
static bool is_better_read_otherwise(const struct lines *lines, struct span line)
{
    struct parsed_digest digest;
    int64_t number;
    struct span rest = line, first = span_word(&rest), second = span_word(&rest), whole = line;
    if (digest_parse(line, lines->hint, &digest))
        return true;
    if (lines->hint.algorithm == ALG_CRC32)
        return lines_digest(lines, span_last_word(&whole), &digest) || lines->has_decimal_crcs;
    return algorithm_is_decimal(lines->hint.algorithm) ||
           (!lines->hint.algorithm && span_number(first, &number) && span_number(second, &number));
}

bool line_digest_first(struct lines *lines, struct span line)
{
    bool indented = char_is_blank(line.at[0]), escaped = take_escape_mark(&line);
    struct span rest = line, word = span_word(&rest);
    struct parsed_digest digest;
    if (word.length > 32 && word.at[word.length - 1] == ':')
        word.length--;
    if (!rest.length || !lines_digest(lines, word, &digest) || ends_with_better_digest(lines, rest, &digest))
        return false;
    /* One blank, then one for text or a star for binary; what follows is the name, blanks and all. */
    struct span name = span_from(
        rest,
        span_starts_nocase(span_from(rest, 1), " ") || span_starts_nocase(span_from(rest, 1), "*") ? 2 : 1);
    if (!name.length || (!span_trim(name).length && !lines->parse->out->entries.count))
        return false;
    if (word.length <= 16 && is_better_read_otherwise(lines, line))
        return false;
    /* Where sha256sum has that second character, shasum may have U for --UNIVERSAL or ^ for --01. */
    bool may_have_mode = word.length >= 40 && name.at == rest.at + 1 && name.length > 1;
    if (may_have_mode && name.at[0] == '^') {
        parse_damage(lines->parse, lines->number,
                     "shasum -0 hashes only a file's characters 0 and 1; ask for a list made without it");
        return true;
    }
    lines->parse->out->tool_lines += !indented && name.at == rest.at + 2 && !char_is_blank(name.at[0]);
    int64_t size = -1;
    unsigned flags =
        (escaped ? ENTRY_LITERAL : 0) | (may_have_mode && name.at[0] == 'U' ? ENTRY_MODE_FIRST : 0);
    if (!(lines->in_section && indented && take_size(&name, &size)) &&
        take_size(&(struct span){ name.at, name.length }, &(int64_t){ 0 }))
        flags |= ENTRY_SIZE_FIRST;
    lines_emit(lines, escaped ? unescape(lines, name) : name, &digest, size, flags);
    lines->name_came_first = false;
    return true;
}

/* RHash puts several digests after a name. A short one could also be the name's last word. */
static bool is_further_digest(const struct lines *lines, struct span before, struct span word,
                              struct parsed_digest *digest)
{
    int64_t number;
    if (!span_trim(before).length || !span_is_hex(word) || !digest_parse(word, method_of(ALG_NONE), digest))
        return false;
    if (word.length >= 32)
        return file_name_is_plausible(before) || span_ends_nocase(before, "  ") ||
               digest_lookalike(before).length || !lines->hint.algorithm;
    return word.length == 8 &&
           (file_name_is_plausible(before) || span_ends_nocase(before, "  ") || !span_number(word, &number));
}

bool line_name_first(struct lines *lines, struct span line)
{
    struct span rest = line, word = span_last_word(&rest);
    struct parsed_digest digest;
    bool found = span_trim(rest).length && lines_digest(lines, word, &digest);
    for (const char *separator = ":=,;|"; *separator && !found && lines->parse->expects_list; separator++) {
        rest = span_to(line, span_last_index(line, *separator));
        found = rest.length && rest.length < line.length &&
                lines_digest(lines, span_trim(span_from(line, rest.length + 1)), &digest) &&
                digest.digest.method.length >= 16;
    }
    /* A damaged digest in front must not become part of a name. */
    struct span first = span_word(&(struct span){ rest.at, rest.length });
    bool after_digest_first = lines->parse->out->entries.count && !lines->name_came_first;
    if (!found ||
        (after_digest_first && first.length >= 16 && digest_lookalike(first).length == first.length))
        return false;

    struct draft_entry draft;
    draft_entry_start(&draft, lines->number);
    draft_entry_add_digest(&draft, &digest, 0);
    for (struct span before = rest; digest.digest.method.length >= 16 || draft.digest_count > 1;
         rest = before) {
        word = span_last_word(&before);
        if (!is_further_digest(lines, before, word, &digest))
            break;
        draft_entry_add_digest(&draft, &digest, 0);
    }
    while (rest.length && char_is_blank(rest.at[rest.length - 1]))
        rest.length--;
    struct span before = rest, last = span_last_word(&before);
    if (span_among_nocase(last, "= - : -> =>") && before.length)
        rest = span_trim(before);
    else if (span_number(last, &(int64_t){ 0 }) && span_trim(before).length)
        draft.flags = ENTRY_SIZE_LAST;
    draft.name = rest;
    lines_emit_draft(lines, &draft);
    return lines->name_came_first = true;
}

/* "SHA256 digest path" from PowerShell and "size digest path" from md5deep -z. */
bool line_prefixed(struct lines *lines, struct span line)
{
    struct span prefix = span_word(&line), word = span_word(&line), name = skip_blanks(line);
    struct method method = lines->hint;
    struct parsed_digest digest;
    int64_t size = -1;
    if (span_ends_nocase(prefix, ":"))
        prefix.length--;
    bool tagged = method_parse(prefix, &method);
    if ((!tagged && (!name.length || !span_number(prefix, &size))) || !digest_parse(word, method, &digest) ||
        (tagged ? digest.guessed : digest.digest.method.length < 16))
        return false;
    bool shortened =
        span_ends_nocase(span_trim(name), "...") || span_ends_nocase(span_trim(name), "\xe2\x80\xa6");
    size_t entries_before = lines->parse->out->entries.count;
    if (shortened && !lines->parse->name.subject_length)
        parse_damage(lines->parse, lines->number,
                     "the path was shortened to fit a screen; ask for the list as CSV");
    else
        lines_emit(lines, shortened ? span_of("") : span_trim(name), &digest, -1, 0);
    if (size >= 0 && lines->parse->out->entries.count > entries_before)
        parse_bare_number(lines->parse, 0, prefix, BARE_LIKELY_SIZE);
    return true;
}

/* A CRC-32 in hex may have no letter, but it has eight digits. */
bool lines_have_decimal_crcs(struct span head, char line_end)
{
    bool is_decimal = false;
    for (size_t count = 0; head.length && count < 20; count++) {
        struct span line = span_split(&head, line_end), first = span_word(&line);
        int64_t value = 0;
        if (!first.length || first.at[0] == '#')
            continue;
        if (!span_number(first, &value) || !span_number(span_word(&line), &(int64_t){ 0 }))
            return false;
        is_decimal |= first.length != 8 && value > UINT16_MAX;
    }
    return is_decimal;
}

/* cksum and sum name no algorithm. One CRC in 65,536 fits 16 bits, so such a line is cksum's only among
 * others. GNU pads a BSD sum; other sums are told apart by their count of blocks, when they are judged. */
static struct parsed_digest guess_decimal(const struct lines *lines, struct span first, struct span second,
                                          uint32_t value)
{
    enum algorithm hinted = lines->hint.algorithm;
    bool is_padded = first.length == 5 && (first.at[0] == '0' || second.at > first.at + first.length + 1);
    if (hinted && hinted != ALG_CKSUM) /* x.cksum may be from any algorithm of cksum -a */
        return (struct parsed_digest){ digest_of_number(hinted, value), false };
    if (value > UINT16_MAX || (lines->has_decimal_crcs && !is_padded))
        return (struct parsed_digest){ digest_of_number(ALG_CKSUM, value), true };
    /* With one block or none, a second try would double the odds of a false match. */
    bool is_surely_bsd = is_padded && second.length == 1 && second.at[0] <= '1' && second.at == first.at + 10;
    return (struct parsed_digest){ digest_of_number(is_padded ? ALG_BSDSUM : ALG_SYSVSUM, value),
                                   !is_surely_bsd };
}

/* cksum prints a CRC and bytes; sum prints 16 bits and blocks. Neither names a pipe. */
bool line_decimal(struct lines *lines, struct span line)
{
    struct span rest = line, first = span_word(&rest), second = span_word(&rest);
    int64_t value = 0, size = 0;
    if (!lines->short_digests || !span_number(first, &value) || !span_number(second, &size))
        return false;
    enum algorithm hinted = lines->hint.algorithm;
    bool is_crc32b = hinted == ALG_CRC32 && lines->has_decimal_crcs;
    if ((hinted && !algorithm_is_decimal(hinted) && !is_crc32b) ||
        value >> 8 * (hinted ? lines->hint.length : 4))
        return false;
    struct parsed_digest digest = guess_decimal(lines, first, second, (uint32_t)value);
    lines->has_decimal_crcs |= value > UINT16_MAX;
    lines_emit(lines, span_from(rest, 1), &digest, size, 0);
    return true;
}

bool line_bare(struct lines *lines, struct span line)
{
    struct parsed_digest digest;
    struct span text = span_trim(line);
    /* "SHA1: digest" below "File: name" is the rest of that record. Base64 may end in two = signs. */
    if (stanza_has_name(lines) &&
        (span_find(text, ": ") < text.length || span_index(text, '=') + 2 < text.length))
        return false;
    if (!lines_digest(lines, text, &digest) ||
        (digest.guessed && digest.digest.method.length < 16 && !lines->parse->name.subject_length))
        return false;
    lines_emit(lines, span_of(""), &digest, -1, 0);
    return true;
}

/* "SHA256 (name) = digest" from BSD, coreutils --tag and RHash; "SHA2-256(name)= digest" from OpenSSL. */
bool line_tagged(struct lines *lines, struct span line)
{
    bool escaped = take_escape_mark(&line);
    size_t open = span_index(line, '('), close = span_last_index(line, ')');
    if (open == line.length || open > 24 || !open)
        return false;
    struct span tag = span_trim(span_to(line, open)), after = span_trim(span_from(line, close + 1));
    struct span value = span_trim(span_from(after, 1));
    bool complete = close > open && span_starts_nocase(after, "=");
    struct method method;
    if (!method_parse(span_from(tag, span_starts_nocase(tag, "RSA-") ? 4 : 0), &method)) {
        if (!complete || span_index(tag, ' ') < tag.length || value.length < 8 ||
            span_index(value, ' ') < value.length)
            return false;
        lines_unknown_algorithm(lines, tag, span_from(span_to(line, close), open + 1));
        return true;
    }
    struct parsed_digest digest;
    if (method.algorithm == ALG_BLAKE2B && !method.length && value.length < 32)
        method.length = 64;
    else if (method.algorithm == ALG_BLAKE2B && !method.length && !span_is_hex(value)) /* unpadded base64 */
        method.length = (uint8_t)text_from_base64(value, digest.digest.bytes, DIGEST_MAX);
    if (complete && digest_parse(value, method, &digest) && !digest.guessed) {
        struct span name = span_from(span_to(line, close), open + 1);
        lines->parse->out->tool_lines++;
        lines_emit(lines, escaped ? unescape(lines, name) : name, &digest, -1, escaped ? ENTRY_LITERAL : 0);
    } else if (complete) {
        parse_bad_digest(lines->parse, lines->number, value, method);
    } else if (!lines->parse->text->terminated && lines->parse->out->entries.count) {
        parse_damage(lines->parse, lines->number, "the list stops in the middle of an entry");
    } else if (close > open && file_name_is_unmistakable(span_from(span_to(line, close), open + 1))) {
        lines_mention(lines, lines->number, span_from(span_to(line, close), open + 1), MENTION_DAMAGE);
    } else {
        return false;
    }
    return true;
}
