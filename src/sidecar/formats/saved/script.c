/* The download scripts of the Earth System Grid Federation: shell code, with a here-document whose rows are
 * 'name' 'link' 'algorithm' 'digest'. Nothing is run or expanded. */
#include "saved.h"

#define ROW_WORDS 4
#define SEARCHED_BYTES MIB /* for the first row; a real script has some 30 KiB of code */

bool script_has_mark(struct span head)
{
    struct span first = span_to(head, span_index(span_to(head, 80), '\n'));
    return span_starts_nocase(first, "#!") && span_find(first, "sh") < first.length;
}

static bool split_row(struct span line, struct span words[ROW_WORDS])
{
    for (size_t i = 0; i < ROW_WORDS; i++) {
        line = span_trim(line);
        if (!line.length || (line.at[0] != '\'' && line.at[0] != '"'))
            return false;
        struct span rest = span_from(line, 1);
        words[i] = span_to(rest, span_index(rest, line.at[0]));
        if (words[i].length == rest.length)
            return false;
        line = span_from(rest, words[i].length + 1);
    }
    return !span_trim(line).length && words[0].length && entry_name_has_scheme(words[1]);
}

/* The word that will end the here-document that the line opens; empty if it opens none. */
static struct span here_document_end(struct span line)
{
    struct span rest = span_from(line, span_find(line, "<<") + 2);
    if (span_starts_nocase(rest, "<") || span_starts_nocase(span_trim(line), "#"))
        return span_of("");
    rest = span_strip(rest, "- ", "");
    struct span word = span_strip(span_word(&rest), "'\"\\", "'\"");
    return word.length && !char_is_digit(word.at[0]) ? word : span_of("");
}

/* The number of the line that opens the first here-document with a row in it; 0 if there is none. */
static uint32_t find_list(struct span text, char line_end)
{
    struct span words[ROW_WORDS];
    for (uint32_t number = 1, opening = 0; text.length; number++) {
        struct span line = span_split(&text, line_end);
        if (opening && split_row(line, words))
            return opening;
        opening = here_document_end(line).length ? number : opening;
    }
    return 0;
}

static void emit_row(struct parse *parse, const struct span words[ROW_WORDS])
{
    struct field fields[] = { saved_field(parse, "path", words[0]), saved_field(parse, "algorithm", words[2]),
                              saved_field(parse, "checksum", words[3]) };
    record_apply_algorithm(parse, fields, COUNT(fields), parse->text->line);
    record_emit(parse, fields, COUNT(fields), parse->text->line, 0);
}

/* One with no row in it holds something else, such as the script's help. */
static void read_here_document(struct parse *parse, struct span end)
{
    uint32_t first_other_line = 0;
    bool has_rows = false, has_digests = false, has_end = false;
    for (struct span line, words[ROW_WORDS];
         !has_end && !parse->stopped && reader_line(parse->text, &line);) {
        line = span_trim(line);
        has_end = span_equal(line, end);
        if (split_row(line, words)) {
            emit_row(parse, words);
            has_rows = true;
        } else if (!has_end && line.length && line.at[0] != '#' && !first_other_line) {
            first_other_line = parse->text->line;
        }
        struct span first = span_word(&line);
        has_digests |= first.length >= 32 && span_is_hex(first);
        limit_lines_without_entry(parse, parse->text->line);
    }
    if (has_rows && !has_end)
        parse_damage(parse, parse->text->line, "the script stops in the middle of its list of files");
    else if ((has_rows || has_digests) && first_other_line)
        parse_damage(parse, first_other_line, "the row is not a quoted name, link, algorithm and digest");
}

bool script_read(struct parse *parse)
{
    if (!script_has_mark(parse->head) && span_find(parse->head, "<<EOF--dataset.") == parse->head.length)
        return false;
    uint32_t opening = find_list(reader_peek(parse->text, SEARCHED_BYTES), parse->text->line_end);
    parse_start_text(parse, parse->text);
    if (!opening)
        return false;
    parse->out->format = "ESGF download script";
    parse->out->declared = parse->out->holds_more = true;
    struct buffer end = { 0 };
    for (struct span line; !parse->stopped && reader_line(parse->text, &line);) {
        struct span word = here_document_end(line), words[ROW_WORDS];
        if (split_row(line, words))
            emit_row(parse, words);
        limit_lines_without_entry(parse, parse->text->line);
        if (parse->text->line < opening || !word.length)
            continue;
        buffer_cut(&end, 0);
        buffer_add(&end, word.at, word.length);
        read_here_document(parse, (struct span){ end.data, end.length });
    }
    buffer_free(&end);
    return true;
}

/* The script notes each file that it has fetched in .NAME.status. The time there must not pass for a size. */
bool script_status_has_mark(struct span head)
{
    return span_starts_nocase(head, "#filename mtime checksum");
}

bool script_status_read(struct parse *parse)
{
    if (!script_status_has_mark(parse->head))
        return false;
    parse->out->format = "ESGF download status";
    for (struct span line; !parse->stopped && reader_line(parse->text, &line);) {
        limit_lines_without_entry(parse, parse->text->line);
        struct span name = span_trim(line), digest = span_last_word(&name);
        if (!digest.length || script_status_has_mark(line))
            continue;
        if (digest.length < 32 && span_number(digest, &(int64_t){ 0 })) /* the time: it has no digest */
            digest = span_of("");
        else
            span_last_word(&name);
        struct field fields[] = { saved_field(parse, "path", span_trim(name)),
                                  saved_field(parse, "checksum", digest) };
        if (span_trim(name).length)
            record_emit(parse, fields, COUNT(fields), parse->text->line, 0);
        else
            parse_damage(parse, parse->text->line, "the row is not a name, a time and a digest");
    }
    return true;
}
