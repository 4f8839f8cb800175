/* The lines above a table that are known by how they start: "sep=;", comments, header records, and the block
 * that opens a Bloomberg file. Titles have no such mark, and are left to table/layout.c. */
#include "head.h"

#include "../table/cells.h"
#include "trailer.h"

#include <stdlib.h>
#include <string.h>

#define HEADER_WORDS "hdr header fhdr filehdr fileheader fhead bof"
#define HEADER_RECORD_LIMIT 4
#define TYPE_SAMPLE_LINES 8
#define DELIMITERS ",;\t|~^\001"

/* Takes a line with its line end, and any empty lines before it. */
static struct span take_line(struct span *rest)
{
    struct span line;
    do
        line = table_take_line(rest);
    while (rest->length && !span_trim(line).length);
    if (rest->length && rest->at[0] == '\n' && rest->at[-1] == '\r')
        *rest = span_from(*rest, 1);
    return span_trim(line).length ? line : span_to(line, 0);
}

static bool is_delimiter(char c)
{
    return c && strchr(DELIMITERS, c);
}

/* The first cell, and the delimiter after it if there is one. */
static struct span record_type(struct span line, char *delimiter)
{
    size_t length = 0;
    while (length < line.length && !is_delimiter(line.at[length]))
        length++;
    *delimiter = (char)(length < line.length ? line.at[length] : 0);
    return span_strip(span_to(line, length), "\" ", "\" ");
}

/* Whether the lines below start with one record type, leaving out the last, which may be a trailer. */
static bool has_one_type(struct span below, struct span type)
{
    for (int i = 0; i < TYPE_SAMPLE_LINES; i++) {
        struct span line = span_strip(take_line(&below), "\"", "");
        if (span_trim(below).length && !span_equal(span_to(line, type.length), type))
            return false;
    }
    return true;
}

/* As in H20310105, above rows of fixed width. */
static bool is_undelimited_header_record(struct span line, struct span below)
{
    struct span rest = below, next = take_line(&rest), after_next = take_line(&rest);
    if (line.length <= 6 || line.at[0] != 'H' || !cell_has_digit(line) || !next.length || next.at[0] == 'H')
        return false;
    bool has_own_length = next.length == after_next.length && line.length != next.length;
    return has_one_type(below, span_of("D")) ||
           (has_own_length && cell_looks_numeric(span_to(span_from(line, 1), 6)));
}

static size_t width_of(struct span line, char delimiter)
{
    struct record row = { 0 };
    size_t width = table_scan(line, true, delimiter, &row) == SCAN_RECORD ? row.cells.count : 0;
    free(row.cells.items);
    return width;
}

/* By a figure or a record type in the first. */
static bool are_data(struct span lines)
{
    struct span rest = lines, first = take_line(&rest), type = record_type(first, &(char){ 0 });
    return cell_has_digit(first) || (span_among_nocase(type, DETAIL_TYPES) && has_one_type(lines, type));
}

/* "H" may as well be a ticker and "01" a key, so the lines below must be of another kind. */
static bool is_short_header_record(struct span line, struct span below)
{
    char delimiter, next_delimiter;
    struct span type = record_type(line, &delimiter);
    if (!delimiter)
        return is_undelimited_header_record(line, below);
    struct span rest = below, next = take_line(&rest), next_type = record_type(next, &next_delimiter);
    if (!span_among_nocase(type, "h hd 0 00 000 01 1") || span_equal(type, next_type) || !next.length)
        return false;
    bool is_typed = has_one_type(below, next_type);
    if (char_is_digit(type.at[0]) && !(is_typed && type.length == next_type.length && span_trim(rest).length))
        return false;
    size_t width = width_of(line, delimiter), next_width = width_of(next, delimiter);
    if (width && next_width && width != next_width)
        return cell_has_digit(line) || width < next_width;
    /* Padded to the table's width. */
    if (char_is_digit(type.at[0]) || !cell_has_digit(line))
        return false;
    bool is_over_names = !cell_has_digit(next) && (line.at[line.length - 1] == delimiter || are_data(rest));
    return is_over_names || (is_typed && span_among_nocase(next_type, DETAIL_TYPES)) ||
           (span_equals_nocase(next_type, "t") && !span_trim(rest).length &&
            !span_strip(next, "T\"0" DELIMITERS, "").length);
}

static struct span leading_word(struct span line)
{
    line = span_strip(line, "\"", "");
    return line.length && char_is_letter(line.at[0]) ? cell_take_run(&line, char_is_letter) : span_of("");
}

static bool is_header_record(struct span line, struct span below)
{
    struct span word = leading_word(line);
    if (!span_among_nocase(word, HEADER_WORDS)) {
        struct span start = span_strip(line, "\"", "");
        return start.length && strchr("H01", start.at[0]) && is_short_header_record(line, below);
    }
    /* "header,value" and "HEADER_ID,NAME" name columns, and a long run such as HDR1, HDR2 has keys. */
    struct span after = span_from(line, (size_t)(word.at - line.at) + word.length);
    if (span_starts_nocase(after, "_") || !(cell_is_in_capitals(word) || cell_has_digit(line)))
        return false;
    for (int i = 0; i < HEADER_RECORD_LIMIT; i++) {
        struct span next = take_line(&below);
        if (!span_equal(leading_word(next), word))
            return next.length || !i;
    }
    return false;
}

/* Keys may start with # too, as in "#1042" or "#ff0000". */
static bool is_comment(struct span line, struct span below, bool after_comment)
{
    if (line.at[0] == '@') /* SAM */
        return line.length > 3 && line.at[3] == '\t' &&
               span_among_nocase(span_to(line, 3), "@hd @sq @rg @pg @co");
    if (line.at[0] != '#')
        return false;
    char delimiter;
    struct span key = record_type(span_from(line, 1), &delimiter);
    if (line.length == 1 || !(char_is_letter(line.at[1]) || char_is_digit(line.at[1])))
        return true;
    if (span_is_hex(key) && (cell_has_digit(key) || key.length == 6))
        return false;
    if (after_comment || span_index(key, ' ') < key.length || span_index(key, ':') < key.length ||
        span_index(key, '=') < key.length)
        return true;
    /* Hashtags go on to the end. */
    struct span next = take_line(&below);
    for (int i = 0; i < 200 && span_starts_nocase(next, "#"); i++)
        next = take_line(&below);
    return next.length && next.at[0] != '#';
}

static void note_stated_count(struct preamble *preamble, struct span line)
{
    if (preamble->stated_count < 0)
        preamble->stated_count = trailer_stated_count(line);
}

/* `rest` starts with START-OF-FILE or START-OF-DATA. It is all taken if the block does not end. */
static void read_bloomberg_block(struct preamble *preamble, struct span *rest)
{
    for (struct span line; !preamble->data_follows && (line = span_trim(take_line(rest))).length;) {
        preamble->line_count++;
        preamble->data_follows = span_equals_nocase(line, "START-OF-DATA");
        if (span_equals_nocase(line, "START-OF-FIELDS"))
            preamble->field_list = span_to(*rest, span_find(*rest, "END-OF-FIELDS"));
        if (span_starts_nocase(line, "DATARECORDS"))
            note_stated_count(preamble, line);
    }
}

/* False if the line is no part of a preamble. */
static bool add_line(struct preamble *preamble, struct span line, struct span below)
{
    struct span bare = span_strip(line, "\"", "\"");
    if (!preamble->line_count && bare.length == 5 && span_starts_nocase(bare, "sep=")) {
        preamble->delimiter = bare.at[4];
    } else if (is_comment(line, below, preamble->last_comment.length)) {
        preamble->last_comment = line;
        note_stated_count(preamble, line);
    } else if (is_header_record(line, below)) {
        preamble->has_header_record = true;
        preamble->last_comment.length = 0;
    } else if (line.at[0] != '+' || !line_is_rule(line)) { /* the top of MySQL's frame */
        return false;
    }
    preamble->line_count++;
    return true;
}

struct preamble preamble_read(struct span text)
{
    struct preamble preamble = { .stated_count = -1 };
    struct span rest = text;
    for (struct span below = rest, line; (line = take_line(&below)).length; rest = below) {
        if (span_among_nocase(span_trim(line), "start-of-file start-of-data")) {
            read_bloomberg_block(&preamble, &rest);
            break;
        }
        if (!add_line(&preamble, line, below))
            break;
    }
    preamble.length = text.length - rest.length;
    return preamble;
}
