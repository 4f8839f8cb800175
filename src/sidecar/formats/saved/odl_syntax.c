/* From text to a tree of blocks. A statement ends at a semicolon or with its line, unless a quote, a bracket
 * or a comment is open. */
#include "odl.h"

#define STATEMENT_LIMIT 200000 /* a delivery record has up to 9,999 files */

struct scanner {
    struct parse *parse;
    struct odl_block *block;
    size_t depth, statements;
    bool is_label, has_ended;

    struct buffer text; /* of the statement so far */
    uint32_t line;
    char quote;
    size_t brackets;
    bool in_comment;
};

struct span odl_plain_value(struct span value)
{
    value = span_trim(value);
    if (span_ends_nocase(value, ">"))
        value = span_trim(span_to(value, span_last_index(value, '<')));
    bool is_quoted = value.length >= 2 && (value.at[0] == '"' || value.at[0] == '\'') &&
                     value.at[value.length - 1] == value.at[0];
    return is_quoted ? span_trim((struct span){ value.at + 1, value.length - 2 }) : value;
}

struct span odl_value(const struct odl_block *block, const char *key)
{
    for (const struct odl_statement *statement = block->first; statement; statement = statement->next)
        if (span_equals_nocase(statement->key, key))
            return odl_plain_value(statement->value);
    return span_of("");
}

static struct odl_statement *add_statement(struct scanner *scanner, struct span text)
{
    struct arena *arena = &scanner->parse->arena;
    struct odl_statement *statement = arena_alloc(arena, sizeof *statement);
    text.at = arena_copy(arena, text.at, text.length);
    statement->key = span_trim(span_split(&text, '='));
    statement->value = span_trim(text);
    statement->line = scanner->line;
    *(scanner->block->last ? &scanner->block->last->next : &scanner->block->first) = statement;
    if (++scanner->statements > STATEMENT_LIMIT)
        parse_abort(scanner->parse, scanner->line, "it has more statements than the limit of 200,000");
    return scanner->block->last = statement;
}

static void open_block(struct scanner *scanner, struct odl_statement *statement)
{
    statement->block = arena_alloc(&scanner->parse->arena, sizeof *statement->block);
    *statement->block =
        (struct odl_block){ odl_plain_value(statement->value), statement->line, .parent = scanner->block };
    scanner->block = statement->block;
    if (++scanner->depth > NESTING_LIMIT)
        parse_abort(scanner->parse, scanner->line, TOO_DEEP);
}

static void end_statement(struct scanner *scanner)
{
    struct span text = span_trim((struct span){ buffer_string(&scanner->text), scanner->text.length });
    struct span key = span_trim(span_to(text, span_index(text, '=')));
    if (span_equals_nocase(text, "end")) {
        /* Data may follow a label. Any other text may be several, joined. */
        scanner->has_ended = scanner->is_label;
    } else if (span_among_nocase(key, "end_object end_group") && scanner->depth) {
        scanner->block = scanner->block->parent;
        scanner->depth--;
    } else if (span_among_nocase(key, "object begin_object group begin_group")) {
        open_block(scanner, add_statement(scanner, text));
    } else if (key.length < text.length) {
        add_statement(scanner, text);
        scanner->is_label |= span_equals_nocase(key, "PDS_VERSION_ID");
    } else if (text.length && (scanner->statements || digest_lookalike(text).length >= 32) &&
               !span_starts_nocase(text, "CCSD")) {
        parse_damage(scanner->parse, scanner->line, "the statement is not of the form KEY = value");
    }
    buffer_cut(&scanner->text, 0);
}

/* Returns how many characters it took. */
static size_t scan_character(struct scanner *scanner, struct span rest)
{
    char c = rest.at[0];
    if (!scanner->quote && span_starts_nocase(rest, scanner->in_comment ? "*/" : "/*")) {
        scanner->in_comment = !scanner->in_comment;
        return 2;
    }
    if (scanner->in_comment || (!scanner->text.length && char_is_blank(c)))
        return 1;
    if (!scanner->text.length && c == '#')
        return rest.length;
    if (!scanner->text.length)
        scanner->line = scanner->parse->text->line;
    if (scanner->quote)
        scanner->quote = (char)(c == scanner->quote ? 0 : scanner->quote);
    else if (c == '"' || (c == '\'' && scanner->text.length &&
                          !char_is_alphanumeric(scanner->text.data[scanner->text.length - 1])))
        scanner->quote = c;
    else if (c == '(' || c == '{')
        scanner->brackets++;
    else if ((c == ')' || c == '}') && scanner->brackets)
        scanner->brackets--;
    if (c == ';' && !scanner->quote && !scanner->brackets)
        end_statement(scanner);
    else
        buffer_char(&scanner->text, c);
    return 1;
}

static void scan_line(struct scanner *scanner, struct span line)
{
    while (line.length && !scanner->has_ended && !scanner->parse->stopped)
        line = span_from(line, scan_character(scanner, line));
    bool awaits_value = span_ends_nocase(
        span_trim((struct span){ buffer_string(&scanner->text), scanner->text.length }), "=");
    if (scanner->text.length > LINE_LIMIT)
        parse_abort(scanner->parse, scanner->line, "a statement is longer than the limit of 1 MiB");
    else if (!scanner->quote && !scanner->brackets && !awaits_value)
        end_statement(scanner);
    else if (scanner->text.length && scanner->text.data[scanner->text.length - 1] != ' ')
        buffer_char(&scanner->text, ' ');
}

struct odl_block *odl_parse(struct parse *parse)
{
    struct odl_block *top = arena_alloc(&parse->arena, sizeof *top);
    struct scanner scanner = { .parse = parse, .block = top };
    top->name = span_of("");
    top->line = 1;
    for (struct span line; !scanner.has_ended && !parse->stopped && reader_line(parse->text, &line);) {
        scan_line(&scanner, line);
        limit_lines_without_entry(parse, parse->text->line);
    }
    if (!parse->stopped && scanner.is_label && !scanner.has_ended && !scanner.depth)
        parse_damage(parse, parse->text->line, "the label has no END, so it may be cut short");
    else if (!parse->stopped && (scanner.depth || scanner.text.length || scanner.in_comment))
        parse_damage(parse, parse->text->line,
                     "it stops inside a block, a value or a comment, so it may be cut short");
    buffer_free(&scanner.text);
    return top;
}
