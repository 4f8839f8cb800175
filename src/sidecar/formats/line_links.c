/* Lines that are links, or end in one: magnet and ed2k links, and Pooch's registries. */
#include "lines.h"

/* magnet:?xl=size&dn=name&xt=urn:sha1:digest, as RHash writes it. */
bool line_magnet(struct lines *lines, struct span line)
{
    line = span_trim(line);
    if (!span_starts_nocase(line, "magnet:?"))
        return false;
    struct draft_entry draft;
    draft_entry_start(&draft, lines->number);
    buffer_cut(&lines->scratch, 0);
    for (struct span rest = span_from(line, 8); rest.length;) {
        struct span value = span_split(&rest, '&'), key = span_split(&value, '=');
        struct method method;
        struct parsed_digest digest;
        if (span_equals_nocase(key, "xl")) {
            span_number(value, &draft.size);
        } else if (span_equals_nocase(key, "dn")) {
            text_percent_decode(&lines->scratch, value);
        } else if (span_equals_nocase(key, "xt") && span_equals_nocase(span_split(&value, ':'), "urn")) {
            struct span algorithm = span_split(&value, ':');
            if (!method_parse(algorithm, &method))
                parse_unused(lines->parse, "digests by %.*s, which is not supported, were not checked",
                             (int)MIN(algorithm.length, 40), algorithm.at);
            else if (draft.digest_count == DIGESTS_PER_ENTRY)
                parse_unused(lines->parse, "digests past the limit of 16 for one file were not checked");
            else if (digest_parse(value, method, &digest) && !digest.guessed)
                draft_entry_add_digest(&draft, &digest, 0);
            else
                parse_bad_digest(lines->parse, lines->number, value, method);
        }
    }
    draft.name = (struct span){ lines->scratch.data, lines->scratch.length };
    if (draft.digest_count)
        lines_emit_draft(lines, &draft);
    else
        parse_damage(lines->parse, lines->number,
                     "the magnet link has no digest of a supported algorithm; ask for a list with SHA-256");
    return true;
}

/* ed2k://|file|name|size|digest|h=root|/ */
bool line_ed2k(struct lines *lines, struct span line)
{
    line = span_trim(line);
    if (!span_starts_nocase(line, "ed2k://|file|"))
        return false;
    line = span_from(line, span_of("ed2k://|file|").length);
    struct span name = span_split(&line, '|'), size_text = span_split(&line, '|'),
                value = span_split(&line, '|');
    struct parsed_digest digest;
    int64_t size = -1;
    buffer_cut(&lines->scratch, 0);
    text_percent_decode(&lines->scratch, name);
    if (!name.length || !span_number(size_text, &size))
        parse_damage(lines->parse, lines->number, "the ed2k link does not have a name and then a size");
    else if (digest_parse(value, method_of(ALG_ED2K), &digest) && !digest.guessed)
        lines_emit(lines, (struct span){ lines->scratch.data, lines->scratch.length }, &digest, size, 0);
    else
        parse_bad_digest(lines->parse, lines->number, value, method_of(ALG_ED2K));
    return true;
}

/* Pooch splits a line as a shell does. */
static struct span shell_word(struct lines *lines, struct span text)
{
    if (span_find(text, "\\ ") == text.length)
        return entry_name_tidied(text);
    buffer_cut(&lines->scratch, 0);
    for (size_t i = 0; i < text.length; i++)
        buffer_char(&lines->scratch,
                    (char)(text.at[i] == '\\' && i + 1 < text.length ? text.at[++i] : text.at[i]));
    return (struct span){ lines->scratch.data, lines->scratch.length };
}

/* "name digest link" or "name md5:digest". Without either, it is an ordinary line. */
bool line_registry(struct lines *lines, struct span line)
{
    struct span rest = line, word = span_last_word(&rest);
    bool has_link = entry_name_has_scheme(word) || span_starts_nocase(word, "doi:");
    if (has_link)
        word = span_last_word(&rest);
    struct span name = span_trim(rest), label = span_to(word, span_index(word, ':'));
    struct method method = lines->hint;
    bool has_label = label.length + 1 < word.length && method_parse(label, &method);
    if (!name.length || !(has_link || has_label) || span_ends_nocase(name, ":") ||
        span_ends_nocase(name, "=") || span_ends_nocase(name, " -") ||
        digest_lookalike(name).length == name.length)
        return false;
    struct parsed_digest digest;
    if (shape_of(name) == SHAPE_PROSE ||
        (shape_word_count(name) > 1 && !file_name_is_unmistakable(entry_name_tidied(name)) && !has_link) ||
        method_parse(name, &(struct method){ 0 }))
        return false;
    if (lines_digest(lines, word, &digest) && (has_label || digest.digest.method.length >= 16))
        lines_emit(lines, shell_word(lines, name), &digest, -1, 0);
    else if (has_label)
        parse_bad_digest(lines->parse, lines->number, span_from(word, label.length + 1), method);
    else if (shape_is_placeholder(word) && file_name_is_unmistakable(name))
        lines_mention(lines, lines->number, name, MENTION_DAMAGE);
    else
        return false;
    return lines->name_came_first = true;
}
