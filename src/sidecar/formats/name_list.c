/* A manifest that is one path on each line, with no digests. It can show that a file is missing. */
#include "totals.h"

#define NAME_WORD_LIMIT 8

enum line_kind {
    LINE_BLANK,
    LINE_TEXT,     /* a title, a comment or a total */
    LINE_DOUBTFUL, /* a folder, or what may be a title or a name */
    LINE_NAME,
    LINE_OF_OTHER_LIST, /* it has a digest, or something beside a name */
};

static bool has_any_of(struct span text, const char *characters)
{
    for (; *characters; characters++)
        if (span_index(text, *characters) < text.length)
            return true;
    return false;
}

/* A file may be named after its digest. */
static bool has_digest(struct span line)
{
    for (struct span word; (word = span_word(&line)).length;)
        if (digest_lookalike(word).length && !file_name_is_unmistakable(word) && !has_any_of(word, "/\\"))
            return true;
    return false;
}

/* These do not look like digests by themselves: an SFV line's CRC, and base64 at the end of a tagged line. */
static bool ends_in_digest(struct span line)
{
    struct span last = span_last_word(&line);
    struct method tag;
    if (span_ends_nocase(span_trim(line), ") ="))
        return method_parse(span_word(&line), &tag);
    return line.length && last.length == 8 && span_is_hex(last) && !span_number(last, &(int64_t){ 0 });
}

static bool has_file_name(struct span line)
{
    for (struct span word; (word = span_word(&line)).length;)
        if (file_name_is_unmistakable(span_to(word, MIN(span_index(word, '|'), span_index(word, ',')))))
            return true;
    return false;
}

/* "file=a.csv" has a key, and "day=5/a.csv" has none. */
static bool has_fields(struct span line)
{
    struct span rest = line, first = span_word(&rest);
    bool has_key = span_index(first, '=') < first.length && !has_any_of(line, "/\\");
    return has_key || has_any_of(line, "|\t;") || span_find(line, "  ") < line.length ||
           span_find(line, ": ") < line.length || (rest.length && span_number(first, &(int64_t){ 0 }));
}

static enum line_kind kind_of_line(struct span line)
{
    struct span rest = line, first = span_word(&rest);
    if (!line.length)
        return LINE_BLANK;
    if (has_digest(line) || ends_in_digest(line))
        return LINE_OF_OTHER_LIST;
    if (span_equals_nocase(first, "#") || span_starts_nocase(line, "##"))
        return has_file_name(line) ? LINE_OF_OTHER_LIST : LINE_TEXT;
    bool is_path = has_any_of(first, "/\\") || (has_any_of(line, "/") && shape_of(line) != SHAPE_PROSE);
    bool is_name = file_name_is_unmistakable(line) || is_path || shape_of(line) == SHAPE_FILE;
    if (has_fields(line) || span_ends_nocase(line, ":") || shape_word_count(line) > NAME_WORD_LIMIT ||
        !is_name)
        return has_file_name(line)                                               ? LINE_OF_OTHER_LIST
               : shape_word_count(line) == 1 && shape_of(line) == SHAPE_DOUBTFUL ? LINE_DOUBTFUL
                                                                                 : LINE_TEXT;
    bool is_sure = !has_any_of(line, ",") && !span_ends_nocase(line, "/") && !span_starts_nocase(line, "#") &&
                   (!rest.length || file_name_is_unmistakable(line) || !has_file_name(line));
    return is_sure ? LINE_NAME : LINE_DOUBTFUL;
}

static bool is_list_of_names(const struct parse *parse)
{
    size_t names = 0, with_extension = 0, others = 0;
    for (struct span rest = parse->head; rest.length;) {
        struct span line = span_trim(span_split(&rest, parse->text->line_end));
        enum line_kind kind = rest.length || parse->head_is_all ? kind_of_line(line) : LINE_BLANK;
        if (kind == LINE_OF_OTHER_LIST)
            return false;
        names += kind == LINE_NAME || span_ends_nocase(line, "/");
        with_extension += kind == LINE_NAME && (file_name_is_unmistakable(line) || has_any_of(line, "/"));
        others += kind != LINE_NAME && kind != LINE_BLANK && !span_ends_nocase(line, "/");
    }
    return with_extension && others <= names + 1;
}

/* Above the first name, one with blanks in it may be a title: "Files for report.pdf". */
static void read_name(struct parse *parse, struct span line, enum line_kind kind)
{
    bool is_first = !parse->out->entries.count;
    if (is_first && column_of(parse, line).role == COLUMN_NAME)
        return;
    bool may_be_title = is_first && shape_word_count(line) > 1 && !has_any_of(line, "/\\");
    struct draft_entry draft;
    draft_entry_start(&draft, parse->text->line);
    draft.name = line;
    draft.flags = kind == LINE_DOUBTFUL || may_be_title ? ENTRY_DOUBTFUL : 0;
    parse_emit(parse, &draft);
}

bool sidecar_read_names(struct parse *parse)
{
    if (!mentions_may_be_entries(parse) || !is_list_of_names(parse))
        return false;
    parse->out->has_names_only = parse->expects_list = true;
    for (struct span line; !parse->stopped && reader_line(parse->text, &line);) {
        line = span_trim(line);
        enum line_kind kind = kind_of_line(line);
        limit_lines_without_entry(parse, parse->text->line);
        if (kind == LINE_OF_OTHER_LIST && has_digest(line))
            parse_damage(parse, parse->text->line, "a digest stands in a list of names alone");
        else if (kind == LINE_TEXT)
            parse->out->holds_more |= !totals_read_line(parse, line, parse->text->line);
        else if (kind != LINE_BLANK)
            read_name(parse, line, kind == LINE_NAME ? LINE_NAME : LINE_DOUBTFUL);
    }
    return true;
}
