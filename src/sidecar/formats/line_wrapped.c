/* A name, then its digest in groups over one or more lines: certutil and gpg --print-md. */
#include "lines.h"

static bool is_hex_groups(struct span text)
{
    for (struct span word; (word = span_word(&text)).length;)
        if (!span_is_hex(word))
            return false;
    return true;
}

static void start(struct lines *lines, struct span name, struct method method, struct span digits,
                  bool expected)
{
    lines->wrapped.open = true;
    lines->wrapped.expected = expected;
    lines->wrapped.line = lines->number;
    lines->wrapped.method = method;
    buffer_cut(&lines->wrapped.name, 0);
    buffer_add(&lines->wrapped.name, name.at, name.length);
    buffer_cut(&lines->wrapped.digits, 0);
    if (digits.length)
        wrapped_continue(lines, digits);
}

/* "SHA256 hash of NAME:", with "file " before the name in older versions, and the same in German and French.
 */
bool line_certutil(struct lines *lines, struct span line)
{
    static const char *const phrases[] = { " hash of file ", " hash of ",    "-Hash der Datei ",
                                           "-Hash von ",     " du fichier ", " de " };
    line = span_trim(line);
    if (!span_ends_nocase(line, ":"))
        return false;
    line = span_from(span_to(line, line.length - 1), span_starts_nocase(line, "Hachage ") ? 8 : 0);
    for (size_t i = 0; i < COUNT(phrases); i++) {
        size_t at = span_find(line, phrases[i]);
        struct method method;
        if (at < line.length && method_parse(span_to(line, at), &method)) {
            start(lines, span_from(line, at + span_of(phrases[i]).length), method, span_of(""), true);
            return true;
        }
    }
    return false;
}

/* "NAME: DIGITS", or from --print-mds "NAME: SHA1 = DIGITS". */
bool line_name_colon(struct lines *lines, struct span line)
{
    line = span_trim(line);
    size_t colon = span_last_index(line, ':');
    if (!colon || colon == line.length || (colon + 1 < line.length && !char_is_blank(line.at[colon + 1])))
        return false;
    struct span digits = span_trim(span_from(line, colon + 1));
    struct method method = lines->hint;
    size_t equals = span_index(digits, '=');
    bool labelled = equals < digits.length && method_parse(span_to(digits, equals), &method);
    if (labelled)
        digits = span_trim(span_from(digits, equals + 1));
    if (!is_hex_groups(digits) || (!digits.length && digest_lookalike(line).length >= 32 &&
                                   !file_name_is_plausible(span_to(line, colon))))
        return false;
    start(lines, span_trim(span_to(line, colon)), method, digits, labelled);
    return true;
}

bool wrapped_continue(struct lines *lines, struct span line)
{
    struct buffer *digits = &lines->wrapped.digits;
    struct span rest = line, first = span_word(&rest);
    /* A whole digest after some digits is a line of its own. */
    if (!lines->wrapped.open || !first.length || !is_hex_groups(line) || digits->length > 256 ||
        (digits->length && first.length >= 32))
        return false;
    for (struct span word; (word = span_word(&line)).length;)
        buffer_add(digits, word.at, word.length);
    return true;
}

static struct origin *wrapped_origin(struct lines *lines)
{
    return origin_of(lines->parse, span_of(":"), span_of(""));
}

void wrapped_flush(struct lines *lines)
{
    if (!lines->wrapped.open)
        return;
    lines->wrapped.open = false;
    struct span name = { lines->wrapped.name.data, lines->wrapped.name.length };
    struct span digits = { lines->wrapped.digits.data, lines->wrapped.digits.length };
    struct draft_entry draft;
    struct parsed_digest digest;
    draft_entry_start(&draft, lines->wrapped.line);
    draft.name = name;
    bool parsed =
        digest_parse(digits, lines->wrapped.method, &digest) && !(digest.guessed && lines->wrapped.expected);
    /* "Delivered: 20310301" is a title. */
    if (parsed && (digits.length >= 32 || lines->wrapped.expected ||
                   (lines->short_digests && file_name_is_plausible(name)))) {
        draft_entry_add_digest(&draft, &digest, 0);
        lines_emit_draft(lines, &draft);
        wrapped_origin(lines)->has_digests = true;
    } else if (lines->wrapped.expected || digest_lookalike(digits).length) {
        parse_bad_digest(lines->parse, draft.line, digits, lines->wrapped.method);
    } else if (file_name_is_unmistakable(name) && shape_word_count(name) == 1) {
        lines_mention(lines, draft.line, name, MENTION_DAMAGE);
    } else if (file_name_is_unmistakable(name) || shape_of(name) == SHAPE_FILE) {
        /* It is an entry if the list has others in this form, and else a heading. */
        parse_mention(lines->parse, &(struct mention){ .name = name,
                                                       .line = draft.line,
                                                       .kind_among_entries =
                                                           sidecar_word_means_checksum(name) ? MENTION_NONE
                                                           : digits.length                   ? MENTION_DAMAGE
                                                                           : MENTION_DOUBTFUL,
                                                       .origins = { wrapped_origin(lines) } });
    }
}
