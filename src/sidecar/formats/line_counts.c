/* The lines of a control file that has no header: "a.csv|611|2031-01-05", the output of wc, a number alone,
 * and keys in other forms than "key: value". */
#include "counts.h"
#include "lines.h"
#include "sumsight/table.h"
#include "totals.h"

#include <stdlib.h>

#define CELL_LIMIT BARE_COLUMN_LIMIT
#define NOT_A_COUNT UINT8_MAX /* in place of a heading's flags */

struct cells {
    struct span items[CELL_LIMIT];
    size_t count;
    size_t name;    /* CELL_LIMIT if there is none */
    char delimiter; /* 0 for blanks */
};

static void add_cell(struct cells *cells, struct span text)
{
    if (cells->count < CELL_LIMIT)
        cells->items[cells->count++] = span_trim(text);
}

static bool is_number(struct span text)
{
    return whole_number_parse(text) >= 0;
}

static bool split_delimited(struct span line, struct cells *cells)
{
    const char *delimiter = "|\t;,";
    while (*delimiter && span_index(line, *delimiter) == line.length)
        delimiter++;
    struct span rest = line, first = span_word(&rest), last = span_last_word(&rest);
    bool has_thousands = *delimiter == ',' && span_index(rest, ',') == rest.length &&
                         (span_index(first, ',') == first.length || is_number(first)) &&
                         (span_index(last, ',') == last.length || is_number(last));
    struct record row = { 0 };
    bool is_split = *delimiter && !has_thousands && table_scan(line, true, *delimiter, &row) == SCAN_RECORD;
    for (size_t i = 0; is_split && i < row.cells.count; i++)
        add_cell(cells, row.cells.items[i].text);
    free(row.cells.items);
    cells->delimiter = is_split ? *delimiter : 0;
    return is_split;
}

/* The name may have blanks in it. It runs from the first word that is no number to one that ends a name. */
static void split_at_blanks(struct span line, struct cells *cells)
{
    struct span rest = line, word = span_word(&rest);
    for (; is_number(word) && span_trim(rest).length; word = span_word(&rest))
        add_cell(cells, word);
    struct span name = span_from(line, (size_t)(word.at - line.at));
    for (bool number_came_first = cells->count; word.length && !number_came_first; word = span_word(&rest)) {
        word = span_to(word, MIN(span_last_index(word, '='), span_last_index(word, ':')));
        if (file_name_is_unmistakable(span_strip(word, "\"", "\""))) {
            name = span_to(name, (size_t)(word.at - name.at) + word.length);
            break;
        }
    }
    add_cell(cells, span_strip(name, "\"", "\""));
    rest = span_strip(span_from(line, (size_t)(name.at - line.at) + name.length), ":=-> \t", "");
    while ((word = span_word(&rest)).length)
        add_cell(cells, word);
}

/* A name with no extension counts only where other entries have theirs, or if the list is named after it. */
static size_t find_name(const struct lines *lines, const struct cells *cells)
{
    const struct parse *parse = lines->parse;
    struct span subject = span_to(span_of(parse->options->name), parse->name.subject_length);
    for (size_t i = 0; i < cells->count; i++)
        if (file_name_is_unmistakable(cells->items[i]) ||
            (subject.length && span_equal(cells->items[i], subject)))
            return i;
    size_t last = cells->count - 1;
    if (lines->is_wc)
        return last;
    bool is_like_last = lines->last_entry_line && cells->count == lines->counted.width &&
                        cells->delimiter == lines->counted.delimiter;
    return is_like_last && shape_of(cells->items[lines->counted.name]) == SHAPE_FILE &&
                   !is_number(cells->items[lines->counted.name])
               ? lines->counted.name
               : CELL_LIMIT;
}

static uint8_t flags_of_heading(struct parse *parse, struct span heading)
{
    struct column column = column_of(parse, heading);
    if (column.role == COLUMN_RECORD_COUNT && !column.vague)
        return BARE_CALLED_COUNT | (column.of_lines ? BARE_OF_LINES : 0);
    if (column.role == COLUMN_SIZE)
        return BARE_LIKELY_SIZE;
    size_t length = 0;
    while (length < heading.length && char_is_letter(heading.at[length]))
        length++;
    struct span word =
        span_to(heading, length - (span_ends_nocase(span_to(heading, length), "count") ? 5 : 0));
    bool is_other = count_key_is_of_other_things(word) ||
                    (!column.may_count && control_may_have_key(heading)) || column.role == COLUMN_ID ||
                    column.role == COLUMN_FILE_COUNT;
    return is_other ? NOT_A_COUNT : BARE_UNSURE;
}

/* Tables whose headings are all known have been read as tables. */
static void read_headings(struct lines *lines, struct span line, const struct cells *delimited)
{
    struct cells cells = { 0 };
    for (struct span word; (word = span_word(&line)).length;)
        add_cell(&cells, word);
    if (delimited->delimiter)
        cells = *delimited;
    for (size_t i = 0; i < cells.count; i++)
        if (!cells.items[i].length || !char_is_letter(cells.items[i].at[0]))
            return;
    lines->headings.width = cells.count;
    for (size_t i = 0; i < cells.count; i++)
        lines->headings.flags[i] = flags_of_heading(lines->parse, cells.items[i]);
}

static unsigned flags_of_cell(const struct lines *lines, const struct cells *cells, size_t index)
{
    struct span unit = index + 1 < cells->count ? cells->items[index + 1] : span_of("");
    bool is_like_wc = !cells->delimiter && cells->name + 1 == cells->count;
    if (index == cells->name)
        return NOT_A_COUNT;
    if (span_among_nocase(unit, "records record rows row"))
        return BARE_CALLED_COUNT;
    if (span_among_nocase(unit, "lines line"))
        return BARE_CALLED_COUNT | BARE_OF_LINES;
    if (span_equals_nocase(unit, "bytes"))
        return BARE_LIKELY_SIZE;
    if (lines->headings.width == cells->count)
        return lines->headings.flags[index];
    if (is_like_wc && cells->count == 4) /* lines, words and bytes */
        return index == 0 ? BARE_OF_LINES : index == 1 ? NOT_A_COUNT : BARE_LIKELY_SIZE;
    return is_like_wc && lines->is_wc ? BARE_OF_LINES : 0;
}

static void emit(struct lines *lines, const struct cells *cells)
{
    struct parse *parse = lines->parse;
    bool has_name = cells->name < CELL_LIMIT,
         is_like_wc = !cells->delimiter && cells->name + 1 == cells->count;
    struct draft_entry draft;
    draft_entry_start(&draft, lines->number);
    draft.name = has_name ? cells->items[cells->name] : span_of("");
    if (has_name && !cells->delimiter && !is_like_wc && shape_word_count(draft.name) > 1)
        draft.flags = ENTRY_DOUBTFUL;
    struct parsed_digest digest;
    for (size_t i = 0; i < cells->count; i++)
        if (i != cells->name && digest_lookalike(cells->items[i]).length &&
            lines_digest(lines, cells->items[i], &digest))
            draft_entry_add_digest(&draft, &digest, 0);
    size_t entries_before = parse->out->entries.count;
    lines_emit_draft(lines, &draft);
    for (size_t i = 0; i < cells->count && parse->out->entries.count > entries_before; i++)
        if (flags_of_cell(lines, cells, i) != NOT_A_COUNT)
            parse_bare_number(parse, i, cells->items[i], flags_of_cell(lines, cells, i));
    lines->counted.width = cells->count;
    lines->counted.name = has_name ? cells->name : 0;
    lines->counted.delimiter = cells->delimiter;
}

/* "FILE=a.csv|ROWS=611", or "file=a.csv rows=611". */
static bool read_pairs(struct lines *lines, struct span line, const struct cells *delimited)
{
    struct cells pairs = *delimited;
    if (!pairs.delimiter)
        for (struct span word; (word = span_word(&line)).length;)
            add_cell(&pairs, word);
    while (pairs.count && !pairs.items[pairs.count - 1].length)
        pairs.count--;
    for (size_t i = 0; i < pairs.count; i++) {
        struct span pair = pairs.items[i];
        size_t separator = MIN(span_index(pair, '='), pairs.delimiter ? span_index(pair, ':') : pair.length);
        if (separator + 1 >= pair.length || !char_is_letter(pair.at[0]) ||
            file_name_is_plausible(span_to(pair, separator)))
            return false;
    }
    for (size_t i = 0; pairs.count > 1 && i < pairs.count; i++)
        line_stanza(lines, pairs.items[i]);
    return pairs.count > 1;
}

/* "RECORD_COUNT|611", or "RECORD_COUNT 611". */
static bool read_key_and_value(struct lines *lines, struct span line, const struct cells *delimited)
{
    struct span key = line, value = span_last_word(&key);
    if (delimited->delimiter && delimited->count != 2)
        return false;
    if (delimited->delimiter)
        key = delimited->items[0], value = delimited->items[1];
    key = span_trim(key);
    if (!key.length || !value.length || span_index(key, ':') < key.length ||
        span_index(key, '=') < key.length)
        return false;
    enum column_role role = column_of(lines->parse, key).role;
    bool fits = role == COLUMN_NAME     ? file_name_is_unmistakable(value)
                : role == COLUMN_DIGEST ? digest_lookalike(value).length
                                        : role && is_number(value);
    bool is_other_key = !role && delimited->delimiter && lines->stanza.fields.count;
    return (fits || is_other_key) && !span_equals_nocase(key, "total") && stanza_add(lines, key, value);
}

/* "[a.csv]", as in an INI file. */
static bool read_section(struct lines *lines, struct span line)
{
    struct span name = span_strip(line, "[", "]");
    return name.length + 2 == line.length && file_name_is_unmistakable(name) &&
           stanza_add(lines, span_of("file"), name);
}

static bool starts_with_key(struct span line)
{
    size_t end = 0;
    while (end < line.length && (char_is_letter(line.at[end]) || char_is_digit(line.at[end]) ||
                                 line.at[end] == '_' || line.at[end] == '-' || line.at[end] == ' '))
        end++;
    return end > 1 && end < line.length && char_is_letter(line.at[0]) &&
           (line.at[end] == '=' || (line.at[end] == ':' && !span_starts_nocase(span_from(line, end), "://")));
}

/* The first line of a.cnt: a number, perhaps with a date or a digest. */
static bool is_of_subject(const struct lines *lines, struct span line, struct cells *cells)
{
    const struct parse *parse = lines->parse;
    if (parse->name.control != CONTROL_STRONG || !parse->name.subject_length || parse->out->entries.count ||
        lines->stanza.fields.count)
        return false;
    if (!cells->delimiter || is_number(line)) {
        *cells = (struct cells){ .name = CELL_LIMIT, .delimiter = ' ' };
        for (struct span word; (word = span_word(&line)).length;)
            add_cell(cells, word);
    }
    bool has_number = false;
    for (size_t i = 0; i < cells->count; i++) {
        struct span cell = cells->items[i];
        if (!i && cell.length && char_is_letter(cell.at[0]) && !digest_lookalike(cell).length)
            return false;
        has_number |= is_number(cell) && !count_looks_like_date(cell);
        if (file_name_is_plausible(cell))
            return false;
        if (span_strip(cell, "0123456789-/:.,+ TZ", "").length && !digest_lookalike(cell).length &&
            !(i && span_among_nocase(cell, "records rows lines bytes -")))
            return false;
    }
    return has_number;
}

static bool read_cells(struct lines *lines, struct span line, struct cells *cells)
{
    if (!cells->delimiter)
        split_at_blanks(line, cells);
    cells->name = find_name(lines, cells);
    if (cells->name == CELL_LIMIT)
        return false;
    bool has_number = false;
    for (size_t i = 0; i < cells->count; i++)
        has_number |= i != cells->name && is_number(cells->items[i]);
    struct span name = cells->items[cells->name];
    if (has_number || (cells->delimiter && lines->last_entry_line))
        emit(lines, cells);
    else
        lines_mention(lines, lines->number, name,
                      shape_word_count(name) > 1 ? MENTION_DOUBTFUL : MENTION_FILE);
    if (!has_number && cells->count > 1 && count_parse(cells->items[cells->name ? 0 : 1]) == COUNT_UNREADABLE)
        parse_unused_count(lines->parse, span_of(""));
    return true;
}

/* The last line of wc with no options has a total of words too. */
static bool read_wc_total(struct lines *lines, struct span line)
{
    if (!span_among_nocase(span_last_word(&line), WC_TOTALS))
        return false;
    int64_t value = whole_number_parse(span_word(&line));
    if (value >= 0)
        totals_keep(lines->parse, (struct total){ TOTAL_UNLABELLED, TOTAL_ALONE, value, lines->number });
    return value >= 0;
}

bool line_counts(struct lines *lines, struct span line)
{
    if (!lines->is_control)
        return false;
    line = span_trim(line);
    if (read_wc_total(lines, line))
        return true;
    struct cells cells = { .name = CELL_LIMIT };
    if (!lines->is_wc)
        split_delimited(line, &cells);
    if (read_section(lines, line) || read_pairs(lines, line, &cells) ||
        read_key_and_value(lines, line, &cells))
        return true;
    if (starts_with_key(line))
        return false;
    struct cells nameless = cells;
    if (is_of_subject(lines, line, &nameless)) {
        emit(lines, &nameless);
        return true;
    }
    if (!lines->has_no_digests)
        return false;
    if (!lines->is_wc && totals_read_line(lines->parse, line, lines->number))
        return true;
    if (read_cells(lines, line, &cells))
        return true;
    if (!lines->last_entry_line)
        read_headings(lines, line, &cells);
    /* Whether it is a header or a file with no extension shows only from the disk. */
    if (cells.count > 1 && !lines->last_entry_line && is_number(cells.items[!is_number(cells.items[0])]) &&
        !count_looks_like_date(cells.items[1]))
        lines_mention_if_entry_follows(lines, cells.items[is_number(cells.items[0])], MENTION_DOUBTFUL);
    lines->lines_of_prose++;
    return true;
}

/* Short digests and decimal checksums look like counts, and come first where the list's name allows them. */
static bool may_have_short_digests(struct span head, char line_end)
{
    while (head.length) {
        struct span line = span_split(&head, line_end), first = span_word(&line), rest = line;
        struct span last = span_last_word(&line);
        if (span_ends_nocase(first, ":") || !last.length)
            continue;
        if ((first.length >= 8 && span_is_hex(first)) || (last.length >= 8 && span_is_hex(last)) ||
            (is_number(first) && is_number(span_word(&rest))))
            return true;
    }
    return false;
}

void lines_detect_control(struct lines *lines)
{
    struct parse *parse = lines->parse;
    bool has_digests = lines->hint.algorithm || digest_lookalike(parse->head).length;
    bool may_be_wc = control_is_likely(parse) || parse->name.naming < NAMED_SIDECAR;
    lines->is_wc = !has_digests && may_be_wc && control_is_wc_output(parse->head);
    lines->short_digests &= !lines->is_wc;
    has_digests |= lines->short_digests && may_have_short_digests(parse->head, parse->text->line_end);
    lines->is_control = lines->is_wc || parse->name.control || (control_is_likely(parse) && !has_digests);
    lines->has_no_digests = !has_digests;
}
