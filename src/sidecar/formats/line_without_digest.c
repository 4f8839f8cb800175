/* Lines that no grammar accepted. One that names a file is an entry that has lost its digest; the rest are
 * titles and prose. */
#include "lines.h"

#define SHORT_MESSAGE_WORDS 5

void lines_mention(struct lines *lines, uint32_t line, struct span name, enum mention_kind kind)
{
    parse_mention(lines->parse, &(struct mention){ .name = name, .size = -1, .line = line, .kind = kind });
}

static bool mention(struct lines *lines, struct span name, enum mention_kind kind)
{
    lines_mention(lines, lines->number, name, kind);
    return true;
}

static bool follows_entry(const struct lines *lines)
{
    return lines->last_entry_line && lines->last_entry_line + 1 == lines->number;
}

void lines_mention_if_entry_follows(struct lines *lines, struct span name, enum mention_kind kind)
{
    lines->above.line = lines->number;
    lines->above.kind = kind;
    buffer_cut(&lines->above.name, 0);
    buffer_add(&lines->above.name, name.at, name.length);
}

/* For a line that is laid out like an entry but reads like a title. It is damage only if it is directly above
 * or below an entry. */
static bool mention_by_position(struct lines *lines, struct span name)
{
    lines_mention_if_entry_follows(lines, name, MENTION_DAMAGE);
    return mention(lines, name, follows_entry(lines) ? MENTION_DAMAGE : MENTION_DOUBTFUL);
}

/* For a single unindented word with no extension. Before the first entry it is probably a title. */
static bool mention_bare_word(struct lines *lines, struct span word)
{
    if (lines->last_entry_line)
        return mention(lines, word, follows_entry(lines) ? MENTION_DAMAGE : MENTION_DOUBTFUL);
    lines_mention_if_entry_follows(
        lines, word, shape_name_likeness(word) >= LIKENESS_PATH ? MENTION_DAMAGE : MENTION_DOUBTFUL);
    return false;
}

static struct span without_punctuation(struct span word)
{
    return span_strip(word, "\"'`([<", "\"'`)]>:;,.");
}

static bool has_phrase(struct span text, const char *const *phrases, size_t count)
{
    for (size_t at = 0; at < text.length; at++)
        for (size_t i = 0; i < count && (!at || !char_is_letter(text.at[at - 1])); i++)
            if (span_starts_nocase(span_from(text, at), phrases[i]))
                return true;
    return false;
}

static bool reports_failure(struct span text)
{
    static const char *const phrases[] = {
        "permission denied", "access is denied", "no such file", "is a directory", "input/output error",
        "i/o error",         "read error",       "cannot ",      "can't ",         "could not ",
        "couldn't ",         "unable to ",       "failed to ",   "not found",      "timed out",
    };
    static const char *const words[] = { "error", "fail",       "missing", "pending",
                                         "skip",  "unreadable", "warning" };
    struct span rest = text, first = without_punctuation(span_word(&rest));
    if (span_among_nocase(first, "if please when should for see in note"))
        return false;
    return has_phrase(text, phrases, COUNT(phrases)) ||
           has_phrase(shape_word_count(text) <= SHORT_MESSAGE_WORDS ? text : first, words, COUNT(words));
}

/* "md5sum: b.csv: Permission denied" in any language, or "ERROR could not read b.csv". */
static bool read_error_message(struct lines *lines, struct span text)
{
    struct span rest = text, program = span_word(&rest);
    bool is_program = span_ends_nocase(program, "sum:") || span_ends_nocase(program, "deep:") ||
                      span_ends_nocase(program, "hash:");
    size_t colon = span_find(rest, ": ");
    if (is_program && program.at[0] == char_to_lower(program.at[0]) && colon < rest.length)
        return mention(lines, span_trim(span_to(rest, colon)), MENTION_DAMAGE);
    if (span_equals_nocase(program, "certutil:") &&
        span_find(rest, ": 0x8") < rest.length) { /* an HRESULT, and no name */
        parse_damage(lines->parse, lines->number, "certutil failed on a file, and did not name it");
        return true;
    }
    if (!reports_failure(text))
        return false;
    rest = text;
    for (struct span word; (word = span_word(&rest)).length;)
        if (file_name_is_unmistakable(without_punctuation(word)))
            return mention(lines, without_punctuation(word), MENTION_DAMAGE);
    return false;
}

static bool is_heading_word(struct span text)
{
    return sidecar_word_means_checksum(text) ||
           span_among_nocase(text, "manifest files file contents begin start done ok");
}

static bool is_gap(struct span between)
{
    return between.length > 1 || span_starts_nocase(between, "\t");
}

/* One word stands where the digest should, at either end of the line. */
static bool read_word_and_name(struct lines *lines, struct span word, struct span name, bool has_gap)
{
    bool is_code = word.length >= 32;
    for (size_t i = 0; i < word.length; i++)
        is_code |= char_is_digit(word.at[i]);
    if (file_name_is_unmistakable(name) &&
        (has_gap || shape_is_placeholder(word) || (is_code && shape_word_count(name) == 1)))
        return mention(lines, name, MENTION_DAMAGE);
    enum shape shape = shape_of(name);
    if (!has_gap || shape == SHAPE_PROSE)
        return false;
    if (shape_is_placeholder(word) && shape == SHAPE_FILE)
        return mention(lines, name, MENTION_DAMAGE);
    bool is_separator_line =
        !char_is_letter(word.at[0]) && !is_code && word.length > 1; /* "===  Files  ===" */
    return (shape_is_placeholder(word) ? !is_separator_line : is_code && shape == SHAPE_FILE) &&
           mention_by_position(lines, name);
}

static bool read_word_for_digest(struct lines *lines, struct span text)
{
    struct span after = text, first = span_word(&after), name = span_trim(after);
    struct span before = text, last = span_last_word(&before), front = span_trim(before);
    if (!name.length)
        return false;
    bool starred = span_starts_nocase(name, "*");
    if (!span_ends_nocase(first, ":") &&
        read_word_and_name(lines, first, span_from(name, starred),
                           starred || is_gap(span_to(after, after.length - name.length))))
        return true;
    bool has_gap = is_gap(span_from(before, front.length)),
         joined = span_ends_nocase(front, ":") || span_ends_nocase(front, "=");
    front = span_trim(span_to(front, front.length - joined));
    /* "Status: pending" is a title, and so is "STATUS: PENDING" unless it is next to an entry. */
    if ((lines->name_came_first || file_name_is_unmistakable(front)) &&
        read_word_and_name(lines, last, front, has_gap || (joined && shape_of(front) == SHAPE_FILE)))
        return true;
    bool stands_for_digest =
        shape_is_placeholder(last) || span_equals_nocase(last, "ok") || last.length >= 32 ||
        (span_is_hex(last) && (lines->name_came_first || !span_number(last, &(int64_t){ 0 })));
    if (!stands_for_digest || shape_of(front) != SHAPE_FILE || is_heading_word(front))
        return false;
    lines_mention_if_entry_follows(lines, front, MENTION_DAMAGE);
    return follows_entry(lines) && mention(lines, front, MENTION_DAMAGE);
}

/* The line is a name and nothing else, with or without the blanks that would follow a digest. */
static bool read_lone_name(struct lines *lines, struct span line, struct span name)
{
    size_t indent = (size_t)(name.at - line.at);
    bool starred =
        span_starts_nocase(name, "*") && !span_starts_nocase(name, "* ") && !span_ends_nocase(name, "*");
    bool separator =
        (indent == 2 && span_starts_nocase(line, "  ")) || (indent <= 1 && starred) || indent >= 32;
    bool trailing = line.length > indent + name.length;
    name = span_from(name, starred);
    enum shape shape = shape_of(name);
    if (file_name_is_unmistakable(name) && (separator || indent == 1 || shape_word_count(name) == 1))
        return mention(lines, name, MENTION_DAMAGE);
    if (shape == SHAPE_PROSE || is_heading_word(name) || span_ends_nocase(name, "/"))
        return false;
    if (separator || (lines->name_came_first && (trailing || file_name_is_unmistakable(name))))
        return shape == SHAPE_FILE ? mention(lines, name, MENTION_DAMAGE) : mention_by_position(lines, name);
    if (shape != SHAPE_FILE)
        return false;
    if (indent == 1 || (trailing && lines->hint.algorithm == ALG_CRC32))
        return mention_by_position(lines, name);
    return shape_word_count(name) == 1 &&
           (trailing ? mention_by_position(lines, name) : mention_bare_word(lines, name));
}

bool line_without_digest(struct lines *lines, struct span line)
{
    struct span text = span_trim(line);
    bool has_margin = text.at > line.at;
    return read_error_message(lines, text) || (has_margin && read_lone_name(lines, line, text)) ||
           read_word_for_digest(lines, text) || (!has_margin && read_lone_name(lines, line, text));
}
