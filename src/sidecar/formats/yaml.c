/* YAML, which is searched as JSON is. Lists that only look like YAML are left to the line grammar. */
#include "lines.h"
#include "totals.h"
#include "yaml_tree.h"

#include <string.h>

static bool is_named_as_yaml(const struct parse *parse)
{
    struct span name = compression_strip_suffix(span_of(parse->options->name));
    return span_among_nocase(path_extension(name), "yaml yml dvc") ||
           span_among_nocase(name, "dvc.lock dvcfile");
}

/* Markdown may start with a block of YAML too. */
static bool starts_like_yaml(const struct parse *parse)
{
    struct span rest = parse->head, line;
    do
        line = span_trim(span_split(&rest, parse->text->line_end));
    while (rest.length && (!line.length || line.at[0] == '#'));
    return span_among_nocase(span_word(&line), "%YAML ---") &&
           !span_among_nocase(path_extension(span_of(parse->options->name)), "md markdown rmd qmd");
}

/* Under any other name, only a list in flow style is worth trying: the line grammar reads the rest. */
static bool has_flow_entries(const struct parse *parse)
{
    struct span start = span_to(parse->head, 4 * KIB);
    bool has_item = span_find(start, "- {") < start.length;
    return (has_item || span_find(start, ": {") < start.length) &&
           (char_is_letter(start.at[0]) || (has_item && start.at[0] == '-'));
}

static bool starts_like_json(struct span head)
{
    struct span inside = span_strip(head, "[{ \t\r\n", "");
    return span_among_nocase(span_to(span_trim(head), 1), "[ {") && span_starts_nocase(inside, "\"");
}

static uint32_t count_lines(struct span text, char line_end)
{
    uint32_t lines = 0;
    for (; text.length; lines++)
        span_split(&text, line_end);
    return lines;
}

/* In "file: take #2.wav", YAML would take half of the name for a comment. */
static bool has_unquoted_hash_sign(struct span head, char line_end)
{
    while (head.length) {
        struct span value = span_split(&head, line_end);
        span_split(&value, ':');
        size_t sign = span_find(value, " #");
        struct span rest = span_from(value, sign + 2);
        if (sign < value.length && rest.length && !char_is_blank(rest.at[0]) &&
            file_name_is_unmistakable(rest) && !file_name_is_unmistakable(span_to(value, sign)) &&
            !span_among_nocase(span_to(span_trim(value), 1), "\" '"))
            return true;
    }
    return false;
}

/* Scripts write "Key: value" stanzas that repeat their keys or lack quotes, and save sha256sum's lines under
 * a heading. The line grammar reads those, so the head is tried before anything is consumed. */
static bool head_is_yaml(struct parse *parse, bool by_name)
{
    struct span head = parse->head;
    char line_end = parse->text->line_end;
    if (!parse->head_is_all)
        head = span_to(head, span_last_index(head, line_end));
    struct yaml_builder builder;
    yaml_builder_open(&builder, parse);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)head.at, head.length);
    bool has_bare_text = false;
    for (json_t *root; (root = yaml_builder_next(&builder)); json_decref(root))
        has_bare_text |= json_is_string(root) || json_is_number(root);
    bool ran_out = !parse->head_is_all && builder.fault_line >= count_lines(head, line_end);
    bool is_yaml = !has_bare_text && (builder.needs_yaml ||
                                      !(builder.has_list_lines || has_unquoted_hash_sign(head, line_end)));
    if (*builder.fault.text && !ran_out && !builder.is_past_limit)
        is_yaml = by_name && builder.needs_yaml && !starts_like_json(head);
    yaml_builder_close(&builder);
    return is_yaml;
}

struct yaml_input {
    struct parse *parse;
    int64_t bytes_left;
};

static int next_block(void *context, unsigned char *data, size_t size, size_t *length)
{
    struct yaml_input *input = context;
    struct reader *text = input->parse->text;
    struct span block = span_to(reader_peek(text, 1), size);
    memcpy(data, block.at, block.length);
    reader_skip(text, block.length);
    *length = block.length;
    input->bytes_left -= (int64_t)block.length;
    if (input->bytes_left < 0)
        parse_abort(input->parse, 0, "it is larger than the limit of 4 GiB for YAML");
    return input->bytes_left >= 0 && (block.length || !text->failed);
}

static void read_documents(struct parse *parse)
{
    struct yaml_input input = { parse,
                                parse->expects_list ? DOCUMENT_SIZE_LIMIT : UNNAMED_DOCUMENT_SIZE_LIMIT };
    struct yaml_builder builder;
    yaml_builder_open(&builder, parse);
    yaml_parser_set_input(&builder.parser, next_block, &input);
    json_t *last_record = NULL;
    for (json_t *root; !parse->stopped && (root = yaml_builder_next(&builder)); json_decref(root)) {
        int64_t read_before = parse->out->counts.read;
        document_walk(parse, root, 0);
        if (parse->out->counts.read > read_before) {
            json_decref(last_record);
            last_record = json_incref(root);
        } else if (last_record) {
            document_check_for_lost_name(parse, last_record, root, false);
        }
    }
    json_decref(last_record);
    parse->totals.past_limit |= builder.is_past_limit;
    if (*builder.fault.text && !parse->stopped)
        parse_abort(parse, builder.fault_line, builder.fault.text);
    yaml_builder_close(&builder);
}

/* Reads totals such as "# 3 files" from the comments at the start of the text, which begins on `line`. A
 * count beside a name is that file's, and no total. */
static void read_comments(struct parse *parse, struct span text, uint32_t line)
{
    for (; text.length; line++) {
        struct span comment = span_trim(span_split(&text, parse->text->line_end)), rest = comment, word;
        if (comment.length && comment.at[0] != '#' && !span_among_nocase(comment, "--- ..."))
            return;
        do
            word = span_word(&rest);
        while (word.length && !file_name_is_unmistakable(span_strip(word, "#", ":,")));
        if (!word.length && span_starts_nocase(comment, "#"))
            totals_read_line(parse, comment, line);
    }
}

/* "# a.csv: 611 rows", on a line of its own anywhere in the head. */
static void read_counts_in_comments(struct lines *lines)
{
    struct parse *parse = lines->parse;
    char line_end = parse->text->line_end;
    struct span rest =
        parse->head_is_all ? parse->head : span_to(parse->head, span_last_index(parse->head, line_end));
    for (lines->number = 1; rest.length; lines->number++) {
        struct span line = span_trim(span_split(&rest, line_end));
        if (span_starts_nocase(line, "#"))
            comment_count_read(lines, line);
    }
}

/* Where the comments that end the text begin. */
static size_t start_of_last_comments(struct span text, char line_end)
{
    size_t start = 0;
    for (struct span rest = text; rest.length;) {
        struct span line = span_trim(span_split(&rest, line_end));
        if (line.length && line.at[0] != '#')
            start = text.length - rest.length;
    }
    return start;
}

bool sidecar_read_yaml(struct parse *parse)
{
    bool by_name = is_named_as_yaml(parse);
    if (!(by_name || starts_like_yaml(parse) || has_flow_entries(parse)) || !head_is_yaml(parse, by_name))
        return false;
    size_t end = parse->head_is_all ? start_of_last_comments(parse->head, parse->text->line_end) : 0;
    struct span trailer = span_from(parse->head, end ? end : parse->head.length);
    trailer.at = arena_copy(&parse->arena, trailer.at, trailer.length);
    uint32_t trailer_line = count_lines(span_to(parse->head, end), parse->text->line_end) + 1;
    parse->is_yaml = true;
    read_comments(parse, parse->head, 1);
    struct lines comments = { .parse = parse };
    read_counts_in_comments(&comments);
    read_documents(parse);
    comment_counts_apply(&comments);
    read_comments(parse, trailer, trailer_line);
    return true;
}
