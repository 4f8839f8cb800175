/* hashdeep's lists: a header that names the columns, and the file name last, never quoted. */
#include "parse.h"

struct columns {
    struct method methods[DIGESTS_PER_ENTRY + 1]; /* ALG_NONE for the size */
    size_t count;
};

static void read_header(struct parse *parse, struct span line, struct columns *columns)
{
    columns->count = 0;
    for (struct span name;
         !span_equals_nocase(name = span_trim(span_split(&line, ',')), "filename") && !parse->stopped;) {
        struct method method = { 0 };
        if (columns->count == COUNT(columns->methods) ||
            (!span_equals_nocase(name, "size") && !method_parse(name, &method)))
            parse_abort(parse, parse->text->line,
                        "the hashdeep header names a column that is not known; ask for a list with SHA-256");
        else
            columns->methods[columns->count++] = method;
    }
}

static void read_row(struct parse *parse, struct span line, const struct columns *columns)
{
    struct draft_entry draft;
    draft_entry_start(&draft, parse->text->line);
    for (size_t i = 0; i < columns->count; i++) {
        struct span value = span_split(&line, ',');
        struct parsed_digest digest;
        if (!columns->methods[i].algorithm) {
            if (!span_number(span_trim(value), &draft.size)) {
                parse_damage(parse, draft.line, "the size is not a number");
                return;
            }
        } else if (digest_parse(value, columns->methods[i], &digest) && !digest.guessed) {
            draft_entry_add_digest(&draft, &digest, 0);
        } else {
            parse_bad_digest(parse, draft.line, value, columns->methods[i]);
            return;
        }
    }
    draft.name = line;
    if (line.length && draft.digest_count)
        parse_emit(parse, &draft);
    else
        parse_damage(parse, draft.line, "the row is incomplete");
}

bool sidecar_read_hashdeep(struct parse *parse)
{
    if (!span_starts_nocase(span_trim(parse->head), "%%%% HASHDEEP-"))
        return false;
    parse->out->declared = true;
    struct columns columns = { .count = 0 };
    for (struct span line; !parse->stopped && reader_line(parse->text, &line);) {
        limit_lines_without_entry(parse, parse->text->line);
        if (!span_trim(line).length || span_starts_nocase(line, "#") ||
            span_starts_nocase(line, "%%%% HASHDEEP-"))
            continue;
        if (span_starts_nocase(line, "%%%% "))
            read_header(parse, span_from(line, 5), &columns);
        else
            read_row(parse, line, &columns);
    }
    if (!columns.count && !parse->stopped)
        parse_abort(parse, parse->text->line, "the hashdeep header is incomplete");
    return true;
}
