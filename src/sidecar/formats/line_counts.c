/* The lines of a control file that is not a table with known headings: "a.csv|611|2031-01-05", the output of
 * wc, or a number alone. */
#include "line_cells.h"
#include "totals.h"

#define NOT_A_COUNT UINT8_MAX /* in place of a heading's flags */

/* ".TH 1" is a line of a manual page. */
static bool is_clear_name(struct span text)
{
    return file_name_is_unmistakable(text) && span_last_index(text, '.');
}

/* A name with no extension counts only where other entries have theirs, or if the list is named after it. */
static size_t find_name(const struct lines *lines, const struct cells *cells)
{
    const struct parse *parse = lines->parse;
    struct span subject = span_to(span_of(parse->options->name), parse->name.subject_length);
    for (size_t i = 0; i < cells->count; i++)
        if (is_clear_name(cells->items[i]) || (subject.length && span_equal(cells->items[i], subject)))
            return i;
    size_t last = cells->count - 1;
    if (lines->is_wc)
        return last;
    bool is_like_last = lines->last_entry_line && lines->last_entry_line + 1 == lines->number &&
                        cells->count == lines->counted.width && cells->delimiter == lines->counted.delimiter;
    return is_like_last && shape_of(cells->items[lines->counted.name]) == SHAPE_FILE &&
                   !cell_is_number(cells->items[lines->counted.name])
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
        cells_add(&cells, word);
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

static bool starts_with_key(struct span line)
{
    line = span_strip(line, "-$ ", ""); /* an item in YAML, or Informatica's $$ROWS=611 */
    size_t end = 0;
    while (end < line.length && (char_is_letter(line.at[end]) || char_is_digit(line.at[end]) ||
                                 line.at[end] == '_' || line.at[end] == '-' || line.at[end] == ' '))
        end++;
    return end > 1 && end < line.length && char_is_letter(line.at[0]) &&
           (line.at[end] == '=' || (line.at[end] == ':' && !span_starts_nocase(span_from(line, end), "://")));
}

/* "PRICES|20310105|611", alone in its file. A word such as "batch" would give the number another meaning. */
static bool is_feed_label(const struct lines *lines, const struct cells *cells)
{
    return lines->is_one_line && cells->count > 2 && shape_word_count(cells->items[0]) == 1 &&
           !control_may_have_key(cells->items[0]) && !shape_is_total_label(cells->items[0]) &&
           !span_among_nocase(cells->items[0], HEADER_LABELS " t trl") &&
           !file_name_is_plausible(cells->items[0]);
}

/* The first line of a.cnt: a number, perhaps with a date or a digest. */
static bool is_of_subject(const struct lines *lines, struct span line, struct cells *cells)
{
    const struct parse *parse = lines->parse;
    if (parse->name.control != CONTROL_STRONG || !parse->name.subject_length || parse->out->entries.count ||
        lines->stanza.fields.count)
        return false;
    bool has_label = cells->delimiter && is_feed_label(lines, cells);
    if (!cells->delimiter || cell_is_number(line)) {
        *cells = (struct cells){ .name = CELL_LIMIT, .delimiter = ' ' };
        for (struct span word; (word = span_word(&line)).length;)
            cells_add(cells, word);
    }
    bool has_number = false;
    for (size_t i = has_label; i < cells->count; i++) {
        struct span cell = cells->items[i];
        if (!i && cell.length && char_is_letter(cell.at[0]) && !digest_lookalike(cell).length)
            return false;
        has_number |= cell_is_number(cell) && !count_looks_like_date(cell);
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
        cells_split_at_blanks(line, cells);
    cells->name = find_name(lines, cells);
    if (cells->name == CELL_LIMIT)
        return false;
    bool has_number = false;
    for (size_t i = 0; i < cells->count; i++)
        has_number |= i != cells->name && cell_is_number(cells->items[i]);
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
    if (!lines->is_control && !(lines->parse->name.manifest && span_index(line, '=') < line.length))
        return false;
    line = span_trim(line);
    struct cells cells = { .name = CELL_LIMIT };
    if (!lines->is_wc)
        cells_split_delimited(line, &cells);
    if (!lines->is_control)
        return line_pairs(lines, line, &cells);
    if (read_wc_total(lines, line))
        return true;
    if (line_control_keys(lines, line, &cells))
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
    if (cells.count > 1 && !lines->last_entry_line &&
        cell_is_number(cells.items[!cell_is_number(cells.items[0])]) &&
        !count_looks_like_date(cells.items[1]))
        lines_mention_if_entry_follows(lines, cells.items[cell_is_number(cells.items[0])], MENTION_DOUBTFUL);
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
            (cell_is_number(first) && cell_is_number(span_word(&rest))))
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
    struct span text = span_trim(parse->head);
    lines->is_one_line = span_index(text, parse->text->line_end) == text.length;
}
