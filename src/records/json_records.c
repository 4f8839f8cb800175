#include "json_records.h"

#include "../table/cells.h"

#define HEADER_MARKS "header _header hdr _meta _metadata"
#define TRAILER_MARKS "trailer _trailer footer _footer trl eof _eof"
#define VAGUE_MARKS "summary _summary _meta _metadata end" /* these need a count beside them */
#define COUNT_KEYS \
    "record_count recordcount row_count rowcount total_records totalrecords total_rows totalrows " \
    "num_records " \
    "num_rows line_count"
#define VAGUE_COUNT_KEYS "count records rows total lines trailer" /* these need a mark beside them */
#define TRAILER_BYTES 512

/* Takes the next string off *rest, without its quotes. Its `at` is NULL if there is none, or if it is open.
 */
static struct span take_string(struct span *rest)
{
    struct span text = span_from(*rest, span_index(*rest, '"') + 1);
    size_t length = 0;
    while (length < text.length && text.at[length] != '"')
        length += 1 + (text.at[length] == '\\');
    *rest = span_from(text, length + 1);
    return length < text.length ? span_to(text, length) : (struct span){ 0 };
}

/* How many objects and arrays are open at its end. INT64_MAX if a string is. */
static int64_t open_depth(struct span line)
{
    int64_t depth = 0;
    while (line.length) {
        char c = line.at[0];
        depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        if (c != '"')
            line = (struct span){ line.at + 1, line.length - 1 };
        else if (!take_string(&line).at)
            return INT64_MAX;
    }
    return depth;
}

bool json_is_cut(struct span line)
{
    return open_depth(line) > 0;
}

bool json_has_value_on_each_line(struct span text)
{
    struct span first = span_trim(table_take_line(&text)), rest = span_trim(text);
    return (span_ends_nocase(first, "}") || span_ends_nocase(first, "]")) && !json_is_cut(first) &&
           (span_starts_nocase(rest, "{") || span_starts_nocase(rest, "["));
}

/* The first key or string value that is one of the words; else empty. */
static struct span find_word(struct span line, const char *words)
{
    for (struct span string; (string = take_string(&line)).at;)
        if (span_among_nocase(string, words))
            return string;
    return span_of("");
}

/* The first of those keys that has a whole number for its value; else empty. One that lies deeper than in
 * {"trailer":{"count":5}} counts something else. */
static struct span find_count(struct span line, const char *keys, int64_t *count)
{
    const struct span whole = line;
    for (struct span key; (key = take_string(&line)).at;) {
        struct span value = span_trim(line);
        if (!span_starts_nocase(value, ":") || !span_among_nocase(key, keys) ||
            open_depth(span_to(whole, whole.length - line.length)) > 2)
            continue;
        value = span_strip(value, ": \"", "");
        struct span rest = value, digits = cell_take_run(&rest, char_is_digit);
        if (digits.at == value.at && !span_starts_nocase(rest, ".") && span_number(digits, count))
            return key;
    }
    return span_of("");
}

bool json_starts_with_header(struct span lines)
{
    struct span first = table_take_line(&lines);
    return find_word(span_to(first, 40), HEADER_MARKS).length && !find_word(lines, HEADER_MARKS).length;
}

bool json_trailer_is_possible(struct span line)
{
    return line.length <= TRAILER_BYTES &&
           find_word(line, TRAILER_MARKS " " VAGUE_MARKS " " COUNT_KEYS).length;
}

static bool is_in_rows_above(const struct sample *rows, struct span word)
{
    for (size_t i = 0; i + 1 < rows->count; i++) {
        struct span line = rows->rows[i].raw;
        for (struct span string; (string = take_string(&line)).at;)
            if (span_equal(string, word))
                return true;
    }
    return false;
}

/* Data may have a "count", or a "type" that is "trailer". So what marks the line must be new in it. */
struct trailers json_find_trailer(const struct sample *last_rows, bool has_header)
{
    const struct trailers none = { 0, -1 };
    struct span line = last_rows->rows[last_rows->count - 1].raw, rest = line, first_key = take_string(&rest);
    struct span mark = find_word(line, TRAILER_MARKS);
    bool is_clear = mark.length;
    mark = is_clear ? mark : find_word(line, VAGUE_MARKS);
    bool is_marked = mark.length && !is_in_rows_above(last_rows, mark);
    int64_t count = -1;
    struct span key = find_count(line, COUNT_KEYS, &count);
    if (!key.length && is_marked)
        key = find_count(line, VAGUE_COUNT_KEYS, &count);
    bool is_new_kind = last_rows->count > 1 && !is_in_rows_above(last_rows, first_key);
    if (!key.length)
        return is_marked && is_clear && (has_header || is_new_kind) ? (struct trailers){ 1, -1 } : none;
    if (is_in_rows_above(last_rows, key) && !(is_marked && is_clear && is_new_kind))
        return none;
    return (is_marked && (is_clear || last_rows->count > 1)) || is_new_kind ? (struct trailers){ 1, count }
                                                                            : none;
}
