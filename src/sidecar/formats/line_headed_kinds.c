/* What a line is, in a list whose names head their digests, once its bullet and Markdown are taken off. */
#include "line_headed.h"

#include <string.h>

#define KEY_LIMIT 40
#define NAME_WORD_LIMIT 6
#define LINE_BYTES_LIMIT (8 * KIB)

struct span line_without_bullet(struct span line)
{
    struct span rest = line, first = span_word(&rest);
    struct span number = span_to(first, first.length ? first.length - 1 : 0);
    bool is_number =
        number.length <= 4 && span_number(number, &(int64_t){ 0 }) && strchr(".)", first.at[number.length]);
    return is_number || span_among_nocase(first, "- * + \xe2\x80\xa2") ? span_trim(rest) : line;
}

static struct span without_emphasis(struct span text)
{
    return span_strip(text, "*`\"' \t", "*`\"' \t");
}

/* The text of "[a.zip](link)", and "a.zip (12 MB)" or "a.zip - 12 MB" without its remark. */
static struct span bare_name(struct span text)
{
    text = without_emphasis(text);
    size_t close = span_index(text, ']');
    if (span_starts_nocase(text, "[") &&
        (close + 1 == text.length || span_starts_nocase(span_from(text, close), "](")))
        return without_emphasis(span_from(span_to(text, close), 1));
    struct span before = without_emphasis(span_to(text, span_last_index(text, '(')));
    if (span_ends_nocase(text, ")") && file_name_is_unmistakable(before))
        return before;
    before = without_emphasis(span_to(text, span_find(text, " - ")));
    return !file_name_is_unmistakable(text) && file_name_is_unmistakable(before) &&
                   !digest_lookalike(span_from(text, before.length)).length
               ? before
               : text;
}

/* "Hashes [hex] for a.csv:" from gsutil hash, and "gs://bucket/a.csv:" from ls -L and stat. */
static struct span object_name(struct span line)
{
    if (!span_ends_nocase(line, ":"))
        return span_of("");
    line.length--;
    if (span_starts_nocase(line, "Hashes ["))
        line = span_from(line, span_find(line, "] for ") + strlen("] for "));
    else if (!span_starts_nocase(line, "gs://") && !span_starts_nocase(line, "s3://"))
        return span_of("");
    size_t mark = span_last_index(line, '#');
    bool has_generation = line.length - mark > 13 && span_number(span_from(line, mark + 1), &(int64_t){ 0 });
    return has_generation ? span_to(line, mark) : line;
}

static bool is_digest(struct span text, struct method method)
{
    struct parsed_digest digest;
    return digest_parse(text, method, &digest) &&
           (digest.digest.method.length >= 16 || (method.length && !digest.guessed));
}

static bool is_own_digest_key(struct column column)
{
    return column.role == COLUMN_DIGEST && !*column.qualifier;
}

/* "SHA-256: value", "md5 = value" or "SHA256 value". False if the line has no key. */
static bool read_key(struct parse *parse, struct span text, struct headed_line *line)
{
    struct span before = text, last = without_emphasis(span_last_word(&before));
    size_t separator = MIN(span_index(text, ':'), span_index(text, '='));
    struct span key = without_emphasis(span_to(text, separator)),
                value = without_emphasis(span_from(text, separator + 1));
    before = span_strip(before, "*`", "*` \t-");
    if (before.length && before.length < separator && before.length <= KEY_LIMIT &&
        is_own_digest_key(column_of(parse, before)) && digest_lookalike(last).length)
        key = before, value = last;
    if (!value.length || key.length > KEY_LIMIT || span_starts_nocase(value, "//") ||
        file_name_is_plausible(key))
        return false;
    line->key = key;
    line->value = value;
    line->column = column_of(parse, key);
    return true;
}

static enum headed_kind kind_with_key(struct headed_line *line)
{
    struct column *column = &line->column;
    bool has_lookalike = digest_lookalike(line->value).length;
    if (column->role == COLUMN_NAME && column->name_kind != NAME_LINK && !*column->qualifier) {
        line->value = bare_name(line->value);
        return file_name_is_unmistakable(line->value) ? HEADED_NAME : HEADED_WORD;
    }
    if (is_own_digest_key(*column) &&
        (is_digest(line->value, column->method) ||
         ((has_lookalike || column->method.algorithm) && shape_word_count(line->value) == 1)))
        return HEADED_DIGEST;
    if (has_lookalike && column->role != COLUMN_NAME && column->role != COLUMN_DIGEST)
        return HEADED_ENTRY;
    if (column->role == COLUMN_FILE_COUNT || column->is_total ||
        (column->role == COLUMN_DIGEST && has_lookalike) || span_equals_nocase(line->key, "total"))
        return has_lookalike ? HEADED_ENTRY : HEADED_PROSE;
    if (column->role != COLUMN_SIZE && column->role != COLUMN_RECORD_COUNT &&
        column->role != COLUMN_ALGORITHM && !column->etag && !span_starts_nocase(line->key, "Hash ("))
        *column = (struct column){ 0 };
    return HEADED_FACT;
}

/* The name in "SHA-256 of a.zip" or "Checksums for a.zip"; otherwise empty. */
static struct span name_after_phrase(struct parse *parse, struct span text)
{
    size_t end = MIN(span_find(text, " of "), span_find(text, " for "));
    struct span name = span_from(text, end);
    span_word(&name);
    bool is_phrase = end <= KEY_LIMIT && is_own_digest_key(column_of(parse, span_to(text, end)));
    return is_phrase ? without_emphasis(name) : span_of("");
}

static enum headed_kind kind_of_words(struct parse *parse, struct headed_line *line)
{
    struct span rest = line->value, name = name_after_phrase(parse, line->value), first = span_word(&rest);
    /* certutil's heading has a grammar of its own. */
    if (span_starts_nocase(rest, " hash of ") || span_starts_nocase(rest, " du fichier ") ||
        span_find(first, "-Hash") < first.length || span_equals_nocase(first, "hachage"))
        return HEADED_PROSE;
    if (whole_number_parse(first) >= 0 && span_equals_nocase(rest, " bytes")) {
        line->key = span_of("size");
        line->column = column_of(parse, line->key);
        return HEADED_FACT;
    }
    if (file_name_is_unmistakable(name)) {
        line->value = name;
        line->is_marked_up = true;
    }
    if (file_name_is_unmistakable(line->value))
        return shape_word_count(line->value) <= NAME_WORD_LIMIT ? HEADED_NAME : HEADED_PROSE;
    return shape_of(line->value) == SHAPE_PROSE ? HEADED_PROSE : HEADED_WORD;
}

static enum headed_kind kind_without_key(struct parse *parse, struct span text, struct headed_line *line)
{
    text = without_emphasis(text);
    line->has_colon = span_ends_nocase(text, ":");
    line->value = bare_name(span_to(text, text.length - line->has_colon));
    struct span lookalike = digest_lookalike(line->value);
    line->column = column_of(parse, span_to(line->value, KEY_LIMIT));
    if (is_own_digest_key(line->column) && line->value.length <= KEY_LIMIT)
        return HEADED_LABEL;
    line->column = (struct column){ .role = COLUMN_DIGEST };
    if (is_digest(line->value, parse->name.method) ||
        (lookalike.length >= 31 && lookalike.length == line->value.length))
        return HEADED_DIGEST;
    bool is_one_name = shape_word_count(line->value) == 1 && file_name_is_unmistakable(line->value);
    return lookalike.length && !is_one_name ? HEADED_ENTRY : kind_of_words(parse, line);
}

struct headed_line headed_line_of(struct parse *parse, struct span text)
{
    struct span trimmed = span_trim(text), rest = trimmed;
    struct headed_line line = { .kind = HEADED_OBJECT, .key = span_of(""), .value = object_name(trimmed) };
    if (line.value.length)
        return line;
    line.kind = text.length > LINE_BYTES_LIMIT ? HEADED_ENTRY : HEADED_BLANK;
    if (line.kind || span_starts_nocase(trimmed, "$ ") || !span_strip(trimmed, "-=*_~ ", "").length ||
        (span_starts_nocase(trimmed, "```") && shape_word_count(trimmed) == 1 && trimmed.length < 16))
        return line;
    bool is_title = !span_strip(span_word(&rest), "#", "").length;
    struct span body = is_title ? span_trim(rest) : line_without_bullet(trimmed);
    line.margin = is_title ? 0 : (size_t)(trimmed.at - text.at) + (body.at != trimmed.at);
    line.is_title = is_title;
    line.is_marked_up =
        is_title || span_index(trimmed, '`') < trimmed.length || span_find(trimmed, "**") < trimmed.length;
    line.kind = read_key(parse, body, &line) ? kind_with_key(&line) : kind_without_key(parse, body, &line);
    return line;
}
