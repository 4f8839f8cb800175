/* Reading the start of a file: the preamble, then the delimiter, titles, and the columns' names. */
#include "head.h"

#include "../table/layout.h"
#include "body.h"
#include "json_records.h"

#include <stdlib.h>
#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"
/* Those that text seldom has by chance come first, and win a tie. */
#define CANDIDATES "\001\037\t|;,~^"
#define WANTED_LINES 24
#define FEWEST_LINES 4 /* are enough once they take up this much: */
#define LONG_LINES_BYTES (64 * KIB)
#define LAYOUT_LINES 64
#define UNNAMED_TITLE_LIMIT 8
#define FNV_START UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

/* The text below the headers that have been found so far, and its first rows. */
struct table_top {
    struct span text;
    bool is_all;
    struct dialect dialect;
    size_t width;
    struct sample sample;
};

static struct span without_bom(struct span text)
{
    return span_from(text, span_equal(span_to(text, 3), span_of(UTF8_BOM)) ? 3 : 0);
}

static char find_line_end(struct span text)
{
    struct span rest = text;
    size_t first = table_take_line(&rest).length;
    if (first == text.length || text.at[first] == '\n' || span_starts_nocase(rest, "\n"))
        return '\n';
    return table_count_byte(text, '\r') > 2 * table_count_byte(text, '\n') ? '\r' : '\n';
}

/* All of the text if it has no more lines than that. */
static struct span first_lines(struct span text, size_t count)
{
    struct span rest = text;
    while (count && rest.length)
        count -= table_take_line(&rest).length > 0;
    return span_to(text, text.length - rest.length);
}

bool head_is_enough(struct span start, struct name_hint hint)
{
    if (hint.format == RECORDS_OTHER_TEXT || format_is_binary(start, hint))
        return true;
    struct span text = without_bom(start), rest = span_from(text, preamble_read(text).length);
    return first_lines(rest, rest.length >= LONG_LINES_BYTES ? FEWEST_LINES : WANTED_LINES).length <
           rest.length;
}

static size_t count_of_width(const struct sample *sample, size_t width)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->count; i++)
        count += sample->rows[i].width == width;
    return count;
}

static void read_rows(struct table_top *top)
{
    struct sample *sample = &top->sample;
    sample_read_first(sample, top->text, top->is_all, top->dialect);
    if (!top->dialect.no_quotes && (!sample->count || sample->has_runaway)) {
        top->dialect.no_quotes = true;
        sample_read_first(sample, top->text, top->is_all, top->dialect);
    }
    size_t most = 0;
    top->width = 1;
    for (size_t i = 0; i < sample->count && most * 2 <= sample->count; i++) {
        size_t width = sample->rows[i].width, count = count_of_width(sample, width);
        if (count > most || (count == most && width > top->width)) {
            most = count;
            top->width = width;
        }
    }
}

/* `found` has room for all the candidates. Returns how many the text has. */
static size_t find_candidates(struct span text, char *found)
{
    size_t count = 0;
    for (const char *candidate = CANDIDATES; *candidate; candidate++)
        if (span_index(text, *candidate) < text.length)
            found[count++] = *candidate;
    found[count] = '\0';
    return count;
}

/* Most tables start with a full row that has only one of the candidates. Seeing that takes a tenth of the
 * time of a search for the layout, which counts where files are small. */
static bool starts_plainly(struct table_top *top)
{
    char found[sizeof CANDIDATES];
    if (!top->dialect.delimiter) {
        if (find_candidates(first_lines(top->text, 1), found) != 1)
            return false;
        top->dialect.delimiter = found[0];
    }
    read_rows(top);
    const struct sample_row *first = top->sample.rows;
    return top->sample.count && top->width > 1 && first->width == top->width &&
           first->filled * 2 > first->width;
}

/* Sets the delimiter, reads the rows below any titles, and returns how many titles there are. */
static size_t find_layout(struct table_top *top, char stated, char usual)
{
    top->dialect.delimiter = stated;
    if (starts_plainly(top))
        return 0;
    char found[sizeof CANDIDATES];
    struct span lines = first_lines(top->text, LAYOUT_LINES), whole = top->text;
    struct sheet_layout layout = { .delimiter = usual };
    if (find_candidates(lines, found) || stated)
        layout =
            layout_find(&(struct layout_input){ .sample = lines,
                                                .sample_is_all = top->is_all || lines.length < whole.length,
                                                .delimiter = stated,
                                                .default_delimiter = (char)(usual ? usual : found[0]),
                                                .candidates = found });
    top->dialect = (struct dialect){ layout.delimiter };
    top->text = span_from(whole, layout.title_count ? layout.start : 0);
    read_rows(top);
    /* Above data, a short row is as likely to be data too. */
    if (layout.title_count &&
        (!top->sample.count ||
         first_row_judge(top->sample.rows, &top->sample, 1, top->width) < FIRST_ROW_PRESUMED_NAMES)) {
        top->text = whole;
        read_rows(top);
        return 0;
    }
    return layout.title_count;
}

/* For a file whose name does not say. Prose and programs have commas and tabs too, but seldom as many in each
 * line, or with text on both sides. */
static bool looks_delimited(const struct table_top *top, size_t titles)
{
    const struct sample *sample = &top->sample;
    size_t fitting = 0, others = 0, end = sample->count;
    bool is_whole_file = top->is_all && sample->count < SAMPLE_ROWS;
    while (is_whole_file && end && sample->rows[end - 1].width != top->width && sample->count - end < 3)
        end--; /* trailers */
    bool may_be_ragged = strchr("|\001\037", top->dialect.delimiter);
    for (size_t i = 0; i < end; i++) {
        const struct sample_row *row = &sample->rows[i];
        bool is_indented = top->dialect.delimiter == '\t' && !row->cells[0].length;
        bool fits = (row->width == top->width || may_be_ragged) && row->filled > 1 && !is_indented;
        fitting += fits;
        others += !fits;
    }
    if (top->width < 2 || !fitting || titles > UNNAMED_TITLE_LIMIT)
        return false;
    const char spaced[] = { top->dialect.delimiter, ' ', '\0' };
    struct span first = sample->rows[0].raw;
    bool may_be_prose = !may_be_ragged && span_find(first, spaced) < first.length;
    return others * 3 <= fitting && fitting >= (may_be_prose ? 3 : titles ? 2 : 1);
}

static void add_name(struct record_count *count, struct span name)
{
    uint64_t hash = count->header_hash ? count->header_hash : FNV_START;
    for (size_t i = 0; i < name.length; i++)
        hash = (hash ^ (uint8_t)name.at[i]) * FNV_PRIME;
    count->header_hash = (hash ^ '\n') * FNV_PRIME | 1;
}

/* Empty cells at the end are padding. */
static void name_columns(struct record_count *count, struct span line, struct dialect dialect)
{
    struct record row = { .no_quotes = dialect.no_quotes || !dialect.delimiter };
    table_scan(line, true, dialect.delimiter, &row);
    while (row.cells.count && !span_trim(row.cells.items[row.cells.count - 1].text).length)
        row.cells.count--;
    EACH (i, row.cells)
        add_name(count, span_trim(row.cells.items[i].text));
    count->columns = dialect.delimiter ? (uint32_t)row.cells.count : 0;
    free(row.cells.items);
}

/* As in "#CHROM POS ID". */
static bool comment_names_columns(struct span comment, const struct table_top *top)
{
    struct sample names;
    if (!span_starts_nocase(comment, "#") || top->width < 2)
        return false;
    sample_read_first(&names, span_from(comment, 1), true, top->dialect);
    const char spaced[] = { top->dialect.delimiter, ' ', '\0' };
    return names.count && names.rows[0].width == top->width && span_find(comment, spaced) == comment.length &&
           first_row_judge(names.rows, &top->sample, 0, top->width) >= FIRST_ROW_PRESUMED_NAMES;
}

/* A title or a header record with no known label. The search for the layout leaves one that is above data. */
static bool starts_with_short_row(const struct table_top *top)
{
    const struct sample *sample = &top->sample;
    size_t width = sample->rows[0].width;
    if (sample->count < 2 || width * 2 > top->width)
        return false;
    size_t fitting = count_of_width(sample, top->width);
    return width == 1 || (fitting >= 2 && fitting + 2 >= sample->count);
}

/* Returns how many rows of the sample are headers. */
static size_t find_names(struct record_count *count, const struct table_top *top,
                         const struct preamble *preamble)
{
    const struct sample *sample = &top->sample;
    if (preamble->data_follows || !sample->count)
        return 0;
    bool has_rule = sample->count > 1 && line_is_rule(sample->rows[1].raw);
    size_t titles = !has_rule && starts_with_short_row(top);
    const struct sample_row *row = &sample->rows[titles];
    enum first_row kind = has_rule ? FIRST_ROW_NAMES : first_row_judge(row, sample, titles + 1, top->width);
    if (kind != FIRST_ROW_NAMES && !titles && comment_names_columns(preamble->last_comment, top)) {
        name_columns(count, span_from(preamble->last_comment, 1), top->dialect);
        return 0;
    }
    if (kind != FIRST_ROW_DATA && preamble->has_header_record &&
        span_among_nocase(row->cells[0], DETAIL_TYPES))
        kind = kind == FIRST_ROW_NAMES ? FIRST_ROW_UNSURE : FIRST_ROW_DATA;
    else if (kind == FIRST_ROW_PRESUMED_NAMES && preamble->has_header_record)
        kind = FIRST_ROW_UNSURE;
    count->may_have_header = kind == FIRST_ROW_UNSURE;
    if (kind < FIRST_ROW_PRESUMED_NAMES)
        return titles;
    name_columns(count, row->raw, top->dialect);
    /* In a table of words with no header, each part would seem to have names of its own. */
    count->header_hash = kind == FIRST_ROW_NAMES ? count->header_hash : 0;
    return titles + 1 + has_rule;
}

/* The last rows of a short file may be trailers or be cut, so they need not fit. */
static void measure_rows(struct head *head, const struct table_top *top, size_t first)
{
    const struct sample *sample = &top->sample;
    size_t end = sample->count;
    while (end > first && sample->rows[end - 1].width != top->width)
        end--;
    head->width = top->width;
    head->is_regular = true;
    for (size_t i = first; i < end; i++)
        head->is_regular &= sample->rows[i].width == top->width;
    for (size_t i = 0; i < sample->count; i++) {
        struct span raw = sample->rows[i].raw;
        head->row_bytes = MAX(head->row_bytes, raw.length);

        head->has_quoted_field |= sample->rows[i].has_quoted_cell;
    }
    head->fixed_length =
        first < sample->count && !top->dialect.delimiter ? sample->rows[first].raw.length : 0;
    for (size_t i = first; i + 1 < sample->count; i++)
        head->fixed_length = sample->rows[i].raw.length == head->fixed_length ? head->fixed_length : 0;
}

/* Returns the text below the headers. */
static struct span read_table(struct head *head, struct span text, bool is_all, struct name_hint hint)
{
    struct record_count *count = &head->count;
    struct preamble preamble = preamble_read(text);
    struct span below = span_from(text, preamble.length);
    struct table_top top; /* not zeroed, because of its size */
    top.text = below = preamble.data_follows ? span_to(below, span_find(below, "END-OF-DATA")) : below;
    top.is_all = is_all;
    top.dialect = (struct dialect){ 0 };
    size_t titles = find_layout(&top, preamble.delimiter, hint.delimiter);
    if (!hint.delimiter && !preamble.delimiter && top.dialect.delimiter && !looks_delimited(&top, titles)) {
        top.text = below;
        top.dialect.delimiter = 0;
        titles = 0;
        read_rows(&top);
    }
    head->delimiter = top.dialect.delimiter;
    head->has_header_record = preamble.has_header_record;
    head->is_named_table = hint.delimiter;
    count->format = head->delimiter ? RECORDS_DELIMITED : RECORDS_LINES;
    count->columns = head->delimiter && top.sample.count ? (uint32_t)top.width : 0;
    count->trailer_count = preamble.stated_count;
    for (struct span name; (name = span_word(&preamble.field_list)).length;)
        add_name(count, name);
    size_t rows = find_names(count, &top, &preamble);
    count->headers = (uint16_t)MIN(preamble.line_count + titles + rows, UINT16_MAX);
    count->records = (int64_t)(preamble.line_count + titles + rows);
    count->may_have_header |= !top.sample.count && !is_all; /* the first row is too long to see */
    measure_rows(head, &top, rows);
    struct span last = rows ? top.sample.rows[rows - 1].raw : span_to(top.text, 0);
    return span_from(top.text, (size_t)(last.at - top.text.at) + last.length);
}

struct head head_read(struct span start, bool is_all, struct name_hint hint)
{
    struct head head = { .count.trailer_count = -1, .width = 1 };
    if (format_is_binary(start, hint))
        return head;
    struct span text = text_without_fill(without_bom(start)), body = text;
    head.line_end = find_line_end(text);
    head.count.format = format_of_text(text, hint);
    head.is_document = head.count.format == RECORDS_LINES || head.count.format == RECORDS_OTHER_TEXT;
    if (head.count.format == RECORDS_DELIMITED)
        body = read_table(&head, text, is_all, hint);
    if (head.count.format == RECORDS_JSON_LINES) {
        head.row_bytes = first_lines(text, 2).length / 2;
        head.count.may_have_header = json_starts_with_header(first_lines(text, SAMPLE_ROWS));
    }
    head.body_start = (size_t)(body.at - start.at);
    return head;
}
