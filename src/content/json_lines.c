/* The table mode of JSON Lines: a column for each key that has been seen. Jansson says whether a line is
 * valid, but values are taken from the line itself, since a number that is parsed and printed may change. */
#include "state.h"

#include <jansson.h>

static bool is_object(struct span line)
{
    json_t *value = json_loadb(line.at, line.length,
                               JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
    bool is = json_is_object(value);
    json_decref(value);
    return is;
}

/* Takes the next key or value off the inside of a valid object, with the colon, comma or brace after it. */
static struct span take_token(struct span *rest)
{
    size_t at = 0;
    bool in_string = false;
    for (int depth = 0; at < rest->length; at++) {
        char c = rest->at[at];
        if (c == '"')
            in_string = !in_string;
        else if (in_string)
            at += c == '\\';
        else if (!depth && (c == ':' || c == ',' || c == '}'))
            break;
        else
            depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    }
    struct span token = span_trim(span_to(*rest, at));
    *rest = span_from(*rest, at + 1);
    return token;
}

/* A string loses its quotes and escapes. The result may be in `scratch`. */
static struct span text_of(struct span token, struct buffer *scratch)
{
    if (!span_starts_nocase(token, "\""))
        return token;
    if (span_index(token, '\\') == token.length)
        return span_from(span_to(token, token.length - 1), 1);
    json_t *string = json_loadb(token.at, token.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!string)
        return token;
    buffer_cut(scratch, 0);
    buffer_add(scratch, json_string_value(string), json_string_length(string));
    json_decref(string);
    return (struct span){ scratch->data, scratch->length };
}

/* TABLE_COLUMN_LIMIT if there is no room for another. */
static size_t column_of(struct file_content *content, struct span key)
{
    struct content_table *table = &content->table;
    size_t *column = map_get(&table->columns, key.at, key.length);
    if (column || table->names.count == TABLE_COLUMN_LIMIT)
        return column ? *column : TABLE_COLUMN_LIMIT;
    *map_put(&table->columns, key.at, key.length) = column = arena_alloc(&table->text, sizeof *column);
    *column = table->names.count;
    buffer_cut(&content->escaped, 0);
    text_escape(&content->escaped, text_of(key, &content->scratch), false);
    PUSH(table->names, arena_text(&table->text, content->escaped.data));
    return *column;
}

static void add_columns(struct file_content *content, struct span line, int64_t offset, struct window *window)
{
    struct member {
        struct span value;
        bool is_marked;
    } *members = xcalloc(TABLE_COLUMN_LIMIT + 1, sizeof *members);
    size_t count = 0;
    for (struct span rest = span_from(span_trim(line), 1), key; (key = take_token(&rest)).length;) {
        size_t column = column_of(content, key);
        struct span value = take_token(&rest);
        struct range bytes = { offset + (key.at - line.at), offset + (value.at + value.length - line.at) };
        members[column] = (struct member){ value, range_overlaps(content->mark, bytes) };
        count = MAX(count, column + 1);
    }
    for (size_t i = 0; i < count; i++)
        cells_add_column(content, window,
                         members[i].value.length ? text_of(members[i].value, &content->scratch) : span_of(""),
                         members[i].is_marked);
    free(members);
}

static int64_t read_row(struct file_content *content, int64_t offset, struct window *window)
{
    struct range line = { offset, line_end(content, offset) };
    if (!window)
        return line.end;
    struct span text = line_bytes(content, line);
    if (is_object(text))
        add_columns(content, text, offset, window);
    else
        cells_add_line(content, window, line,
                       span_trim(text).length ? "not a whole JSON object with distinct keys" : NULL);
    return line.end;
}

static void add_header(struct file_content *content, struct window *window)
{
    EACH (i, content->table.names)
        cells_add_column(content, window, span_of(content->table.names.items[i]), false);
}

bool json_lines_detect(struct file_content *content, struct span sample)
{
    sample = span_trim(sample);
    if (!is_object(span_split(&sample, content->blocks.line_end)))
        return false;
    content->table.format = &json_lines_rows;
    content->table.name = "JSON Lines";
    content->table.first_row = content->bom_length;
    return span_starts_nocase(span_trim(sample), "{");
}

const struct row_format json_lines_rows = { line_start, read_row, add_header };
