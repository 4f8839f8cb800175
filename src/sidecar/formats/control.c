/* Telling a control file, which has names and counts but no digests, from data. */
#include "counts.h"

#include <string.h>

#define MARK_BYTES 768
#define NAME_TRIES 8

bool control_is_declared(const struct parse *parse)
{
    return parse->name.control == CONTROL_STRONG || parse->name.manifest ||
           (parse->options->assume_list && parse->name.naming <= NAMED_MAYBE &&
            !parse->name.method.algorithm);
}

bool control_is_likely(const struct parse *parse)
{
    return parse->name.control || control_is_declared(parse);
}

bool control_is_named_after_file(const struct parse *parse)
{
    return parse->name.subject_length && (parse->name.control || parse->name.manifest);
}

void control_detect_marker(struct parse *parse)
{
    struct parsed *out = parse->out;
    if (!parse->name.control || !parse->name.subject_length || !out->entries.count || out->damage_count ||
        out->bare_numbers.count || out->has_unused_count)
        return;
    bool is_sure = !out->holds_more && out->syntax == SYNTAX_LINES;
    EACH (i, out->entries) {
        const struct entry *entry = &out->entries.items[i];
        for (const struct claim *claim = entry->claims; claim; claim = claim->next) {
            bool is_of_pipe = span_among_nocase(span_of(entry->name), "- stdin");
            if (!(entry->flags & ENTRY_NAMELESS || is_of_pipe) || !claim->algorithm)
                return;
            is_sure &= !(claim->flags & CLAIM_GUESSED);
        }
    }
    out->marker = is_sure || parse->options->assume_list ? MARKER_WITH_DIGEST : MARKER_WITH_DIGEST_OR_ID;
    out->declared |=
        file_name_is_unmistakable(span_to(span_of(parse->options->name), parse->name.subject_length)) &&
        !span_among_nocase(path_extension(span_of(parse->options->name)), "meta metadata");
}

static bool has_words(struct span text, const char *first, const char *second)
{
    for (struct span word, before = span_of(""); (word = span_word(&text)).length; before = word)
        if (span_equals_nocase(before, first) && span_starts_nocase(word, second))
            return true;
    return false;
}

bool control_is_of_another_program(struct span head)
{
    for (struct span rest = span_to(head, 16 * KIB); rest.length;) {
        struct span line = span_trim(span_split(&rest, '\n')), words = line, first = span_word(&words);
        if (span_among_nocase(first, "infile dset xdef endvars") || has_words(line, "into", "table") ||
            span_equals_nocase(line, "load data"))
            return true;
    }
    return false;
}

bool control_is_wc_output(struct span head)
{
    for (size_t lines = 0; head.length; lines++) {
        struct span line = span_trim(span_split(&head, '\n'));
        if (!span_number(span_word(&line), &(int64_t){ 0 }) || !line.length)
            return false;
        if (span_among_nocase(span_last_word(&line), WC_TOTALS))
            return lines;
        if (!lines && line.length > 40)
            return false;
    }
    return false;
}

static bool is_key_character(char c)
{
    return char_is_letter(c) || char_is_digit(c) || c == '_' || c == '-' || c == '.' || c == ' ';
}

static bool has_count_noun(struct span text)
{
    for (size_t i = 0; i + 3 <= text.length; i++) {
        char first = (char)(text.at[i] | 0x20);
        if (first != 'r' && first != 'l')
            continue;
        const char three[4] = { first, (char)(text.at[i + 1] | 0x20), (char)(text.at[i + 2] | 0x20) };
        if (!memcmp(three, "row", 4) || !memcmp(three, "rec", 4) || !memcmp(three, "lin", 4))
            return true;
    }
    return false;
}

/* The run of key characters that has the one at `index`. */
static struct span word_around(struct span text, size_t index)
{
    size_t start = index, end = index;
    while (start && is_key_character(text.at[start - 1]))
        start--;
    while (end < text.length && is_key_character(text.at[end]))
        end++;
    return (struct span){ text.at + start, end - start };
}

/* Addresses and hosts have dots too, so only the first few are tried. */
static bool has_file_name(struct span text)
{
    size_t tries = 0;
    const char *last = text.at + text.length - 1;
    for (const char *dot = text.at;
         dot < last && tries < NAME_TRIES && (dot = memchr(dot, '.', (size_t)(last - dot))); dot++) {
        if (!char_is_letter(dot[1]))
            continue;
        if (file_name_is_unmistakable(word_around(text, (size_t)(dot - text.at))))
            return true;
        tries++;
    }
    return false;
}

static bool has_count_key(struct parse *parse, struct span text)
{
    while (text.length) {
        struct span word = word_around(text, 0);
        if (has_count_noun(word) && column_of(parse, word).role == COLUMN_RECORD_COUNT)
            return true;
        text = span_from(text, word.length + 1);
    }
    return false;
}

/* Every file that nothing lists comes here, so most must leave after one look at their first bytes. */
bool control_has_marks(struct parse *parse, struct span head)
{
    struct span start = span_to(head, MARK_BYTES);
    if (!start.length || span_index(start, '\0') < start.length || !has_file_name(start))
        return false;
    if (control_is_wc_output(head)) /* wc -w looks the same */
        return !strcasestr(parse->options->name, "word");
    return has_count_key(parse, start);
}

bool control_is_note_with_count(struct parse *parse, struct span head)
{
    struct span text = span_trim(head);
    bool has_many_values = span_starts_nocase(text, "[") || span_find(text, "}\n{") < text.length ||
                           span_find(text, "}\r\n{") < text.length;
    return head.length <= 4 * KIB && !has_many_values && has_count_key(parse, head);
}

bool control_may_have_key(struct span key)
{
    static const char *const parts[] = { "date",    "time",   "stamp",   "creat",  "modif",  "generat",
                                         "seq",     "batch",  "table",   "feed",   "entity", "format",
                                         "version", "encod",  "delim",   "column", "field",  "period",
                                         "asof",    "as_of",  "dataset", "vendor", "source", "schema",
                                         "header",  "status", "descr" };
    for (size_t at = 0; at < key.length; at++)
        for (size_t i = 0; i < COUNT(parts); i++)
            if (span_starts_nocase(span_from(key, at), parts[i]))
                return true;
    return span_ends_nocase(key, "_dt") || span_ends_nocase(key, "_ts");
}

bool count_looks_like_date(struct span text)
{
    int64_t number = 0;
    text = span_trim(text);
    if (!span_number(text, &number) || text.at[0] == '0')
        return false;
    if (text.length == 10 || text.length == 13) /* seconds or milliseconds since 1970, from 2014 to 2065 */
        return text.at[0] == '2' || (text.at[0] == '1' && text.at[1] >= '4');
    if (text.length != 8 && text.length != 12 && text.length != 14)
        return false;
    span_number(span_to(text, 8), &number);
    int64_t year = number / 10000, month = number / 100 % 100, day = number % 100;
    return year >= 1970 && year < 2100 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

void parse_unused_count(struct parse *parse, struct span key)
{
    key = span_to(span_trim(key), 60);
    parse->out->has_unused_count = true;
    if (key.length)
        parse_unused(parse, "counts under \"%.*s\" were not checked", (int)key.length, key.at);
    else
        parse_unused(parse, UNREADABLE_COUNTS);
}

void parse_bare_number(struct parse *parse, size_t column, struct span text, unsigned flags)
{
    struct parsed *out = parse->out;
    int64_t value = count_parse(text);
    if (value == COUNT_NOT_GIVEN || !out->entries.count)
        return;
    if (span_trim(text).length > 12 && value > 10000000) /* a timestamp, or two fields of fixed width */
        flags |= BARE_UNSURE;
    if (column < BARE_COLUMN_LIMIT)
        PUSH(out->bare_numbers, (struct bare_number){ .entry = (uint32_t)(out->entries.count - 1),
                                                      .column = (uint8_t)column,
                                                      .flags = (uint8_t)flags,
                                                      .looks_like_date = count_looks_like_date(text),
                                                      .value = value });
    else if (value >= 0)
        parse_unused(parse, BARE_NUMBERS_UNUSED);
}
