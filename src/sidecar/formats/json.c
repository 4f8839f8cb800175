/* JSON and JSON Lines. */
#include "parse.h"

#include <stdlib.h>
#include <string.h>

/* Reals hold every size exactly, and an id too long for an integer is then no error. */
#define FLAGS (JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL)

struct string_state {
    bool is_inside, is_escaped;
};

struct json_input {
    struct parse *parse;
    int64_t bytes_left, values;
    struct string_state string;
    bool by_lines; /* so that what follows the document stays in the reader */
};

/* Python writes these, though JSON has no such numbers. */
static size_t length_of_non_number(struct span text)
{
    static const char *const words[] = { "NaN", "Infinity", "-Infinity" };
    for (size_t i = 0; i < COUNT(words); i++)
        if (span_starts_nocase(text, words[i]))
            return strlen(words[i]);
    return 0;
}

/* Copies the text, with an empty string for NaN and its kin, and returns the bytes copied. It stops
 * early rather than divide such a word. */
static size_t copy_as_json(char *to, struct span text, struct string_state *string)
{
    size_t size = text.length;
    memcpy(to, text.at, size);
    for (size_t i = 0; i < size; i++) {
        char c = to[i];
        if (string->is_inside) {
            string->is_inside = string->is_escaped || c != '"';
            string->is_escaped = !string->is_escaped && c == '\\';
        } else if (c == 'N' || c == 'I' || c == '-') {
            if (i && size - i < strlen("-Infinity"))
                return i;
            size_t length = length_of_non_number((struct span){ to + i, size - i });
            memset(to + i, ' ', length);
            memset(to + i, '"', MIN(length, 2));
            i += length ? length - 1 : 0;
        } else {
            string->is_inside = c == '"';
        }
    }
    return size;
}

static size_t next_block(void *data, size_t size, void *context)
{
    struct json_input *input = context;
    struct reader *text = input->parse->text;
    struct span block = span_to(reader_peek(text, 16), size);
    if (input->by_lines)
        block = span_to(block, span_index(block, text->line_end) + 1);
    block.length = copy_as_json(data, block, &input->string);
    for (size_t i = 0; i < block.length; i++)
        input->values += block.at[i] == ',' || block.at[i] == '{' || block.at[i] == '[';
    reader_skip(text, block.length);
    input->bytes_left -= (int64_t)block.length;
    if (input->bytes_left < 0)
        parse_abort(input->parse, 0, "it is larger than the limit of 4 GiB for one JSON document");
    return (!block.length && text->failed) || !limit_document(input->parse, input->values) ? (size_t)-1
                                                                                           : block.length;
}

static void report(struct parse *parse, const json_error_t *error, uint32_t line, bool whole)
{
    if (json_error_code(error) == json_error_out_of_memory)
        memory_exhausted();
    struct error why;
    if (json_error_code(error) == json_error_stack_overflow)
        error_set(&why, 0, TOO_DEEP);
    else
        error_set(&why, 0, "it is not valid JSON: %s", error->text);
    if (whole)
        parse_abort(parse, line, why.text);
    else
        parse_damage(parse, line, "%s", why.text);
}

/* A comment, or the fence that is left from pasting through a chat or a wiki. */
static bool is_comment_or_fence(struct span line)
{
    line = span_trim(line);
    return !line.length || span_starts_nocase(line, "//") || span_starts_nocase(line, "#") ||
           span_starts_nocase(line, "```");
}

static void read_whole(struct parse *parse, bool fenced)
{
    struct json_input input = { .parse = parse,
                                .bytes_left =
                                    parse->expects_list ? DOCUMENT_SIZE_LIMIT : UNNAMED_DOCUMENT_SIZE_LIMIT,
                                .by_lines = fenced };
    json_error_t error;
    json_t *root =
        json_load_callback(next_block, &input, FLAGS | (fenced ? JSON_DISABLE_EOF_CHECK : 0), &error);
    if (root)
        document_walk(parse, root, 0);
    else if (!parse->stopped)
        report(parse, &error, parse->text->line + (uint32_t)MAX(error.line, 0), true);
    json_decref(root);
    for (struct span line; fenced && !parse->stopped && reader_line(parse->text, &line);) {
        limit_lines_without_entry(parse, parse->text->line);
        if (digest_lookalike(line).length)
            parse_abort(parse, 0,
                        "more checksums follow the JSON document; save each list as a file of its own");
    }
}

static json_t *load_line(struct span line, json_error_t *error)
{
    json_t *root = json_loadb(line.at, line.length, FLAGS, error);
    if (root)
        return root;
    char *copy = xmalloc(line.length);
    struct string_state string = { 0 };
    for (size_t done = 0; done < line.length;)
        done += copy_as_json(copy + done, span_from(line, done), &string);
    root = json_loadb(copy, line.length, FLAGS, error);
    free(copy);
    return root;
}

static void read_lines(struct parse *parse)
{
    for (struct span line; !parse->stopped && reader_line(parse->text, &line);) {
        limit_lines_without_entry(parse, parse->text->line);
        if (is_comment_or_fence(line))
            continue;
        json_error_t error;
        json_t *root = load_line(line, &error);
        if (root)
            document_walk(parse, root, parse->text->line);
        else
            report(parse, &error, parse->text->line, false);
        json_decref(root);
        parse->stopped |= !parse->expects_list && parse->text->line > 100 && !parse->out->entries.count;
    }
}

/* True if the first two lines each start an object, which no pretty-printer does within one document. */
static bool is_json_lines(struct span head, char line_end)
{
    struct span first = span_trim(span_split(&head, line_end));
    return span_starts_nocase(first, "{") && first.length > 1 && !span_ends_nocase(first, "[") &&
           !span_ends_nocase(first, ",") && span_starts_nocase(span_trim(head), "{");
}

bool sidecar_read_json(struct parse *parse)
{
    struct span head = parse->head;
    size_t remarks = 0;
    for (struct span rest = head;
         rest.length && is_comment_or_fence(span_split(&rest, parse->text->line_end)); head = rest)
        remarks++;
    bool fenced = span_starts_nocase(span_trim(parse->head), "```");
    head = span_trim(head);
    /* A list may start with a file name such as "[draft] a.csv". */
    struct span second = span_trim(span_from(head, 1));
    bool opens = span_starts_nocase(head, "{") || span_starts_nocase(head, "[");
    if (!opens || (second.length && !span_among_nocase(span_to(second, 1), "\" { [ } ]")))
        return false;
    bool by_lines = is_json_lines(head, parse->text->line_end);
    while (remarks--)
        reader_line(parse->text, &head);
    if (by_lines)
        read_lines(parse);
    else
        read_whole(parse, fenced);
    return true;
}
