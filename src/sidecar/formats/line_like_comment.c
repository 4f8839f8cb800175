/* Lines that start like a comment, and are entries: a name may start with #. */
#include "lines.h"

/* What is left of a line without the digests and the link at its end. */
static struct span name_before_digests(struct span line)
{
    struct span name = line;
    for (struct span last; (last = span_last_word(&line)).length && span_trim(line).length; name = line)
        if (file_name_is_unmistakable(name)
                ? !entry_name_has_scheme(last)
                : !span_is_hex(last) && !digest_lookalike(last).length && !entry_name_has_scheme(last) &&
                      !span_among_nocase(last, "= - :"))
            break;
    return span_trim(name);
}

/* "#1 Take.wav 89AB01CD" is an entry. "#old.csv digest" may be one that was put out of use, so it is
 * doubtful, but for SFV, which has no such comments. */
static bool read_name_like_comment(struct lines *lines, struct span line)
{
    if (line_rhash_all(lines, line)) /* some of its digests look like words */
        return true;
    struct span name = name_before_digests(span_to(line, 4 * KIB));
    bool is_sfv = lines->hint.algorithm == ALG_CRC32, has_colon = span_ends_nocase(name, ":");
    name.length -= has_colon;
    bool may_lack_extension = is_sfv || lines->name_came_first || span_index(name, '/') < name.length;
    bool is_word = name.length > 1 && !has_colon && shape_word_count(name) == 1 &&
                   !sidecar_word_means_checksum(span_from(name, 1));
    if (!file_name_is_unmistakable(name) && !(is_word && may_lack_extension))
        return false;
    struct parsed *out = lines->parse->out;
    size_t before = out->entries.count;
    bool name_came_first = lines->name_came_first;
    bool is_read = line_registry(lines, line);
    if (!is_read && has_colon && line_name_colon(lines, line))
        wrapped_flush(lines);
    else if (!is_read)
        line_name_first(lines, line);
    lines->name_came_first = name_came_first;
    bool is_sure = is_sfv && !char_is_blank(line.at[1]);
    bool has_spoiled_digest = !is_read && out->entries.count == before &&
                              (is_sure ? line.length > name.length + 6
                                       : digest_lookalike(span_from(line, name.length)).length != 0);
    if (has_spoiled_digest && file_name_is_unmistakable(name))
        lines_mention(lines, lines->number, name, is_sure ? MENTION_DAMAGE : MENTION_DOUBTFUL);
    if (out->entries.count > before && !is_sure)
        out->entries.items[before].flags |= ENTRY_DOUBTFUL;
    return out->entries.count > before;
}

/* "#1.csv|611" in a control file, or "#1.csv" in a list of names. Only the disk tells these from comments. */
static bool read_name_without_digest(struct lines *lines, struct span line)
{
    struct span name = span_to(line, MIN(span_index(line, '|'), span_index(line, '\t')));
    struct parsed *out = lines->parse->out;
    size_t before = out->entries.count;
    if (!lines->has_no_digests || !file_name_is_unmistakable(name) || shape_word_count(name) > 2)
        return false;
    if (name.length + 1 < line.length && char_is_digit(line.at[name.length + 1]))
        line_counts(lines, line);
    if (out->entries.count > before)
        out->entries.items[before].flags |= ENTRY_DOUBTFUL;
    else
        lines_mention(lines, lines->number, name, MENTION_DOUBTFUL);
    return true;
}

/* It may also be an entry with a damaged digest. */
bool line_like_comment(struct lines *lines, struct span line)
{
    struct span rest = span_from(line, 1), first = span_word(&rest);
    if (line.at[0] == '/')
        return false;
    if (first.at != line.at + 1)
        return line.at[0] == '#' && lines->hint.algorithm == ALG_CRC32 && read_name_like_comment(lines, line);
    if (first.length >= 31 && span_is_hex(first)) {
        if (line.at[0] == ';' || !digest_parse(first, lines->hint, &(struct parsed_digest){ 0 }))
            parse_damage(lines->parse, lines->number, "the digest has a \"%c\" in front", line.at[0]);
        return false;
    }
    return line.at[0] == '#' &&
           (read_name_like_comment(lines, line) || read_name_without_digest(lines, line));
}
