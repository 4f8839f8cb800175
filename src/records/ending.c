#include "ending.h"

#include "../table/stray_quotes.h"
#include "json_records.h"

#include <stdlib.h>
#include <string.h>

#define JUDGED_VALUES 5
#define SHORTEST_FIXED_WIDTH 12
#define WRAPPED_LINE_BYTES 60

/* The last records, up to the line end of the last one that has content. */
struct last_text {
    struct span text; /* starts with a record; empty if the last one is longer than what was kept */
    bool is_unended;  /* the file ends in that record */
    char last_byte;
};

/* Rewrites \" as "", which table_scan reads. */
static void double_escaped_quotes(struct buffer *text)
{
    for (size_t i = 0; i + 1 < text->length; i++) {
        if (text->data[i] != '\\')
            continue;
        if (text->data[i + 1] == '"')
            text->data[i] = '"';
        i++;
    }
}

/* Files with tabs or pipes are often written with no quoting at all. */
static bool expects_quotes(const struct head *head)
{
    return head->has_quoted_field || head->delimiter == ',' || head->delimiter == ';';
}

static size_t count_stray_rows(const struct head *head, struct span text)
{
    return stray_quote_rows(text, head->is_regular ? head->width : MIN(head->width, 2), head->delimiter);
}

/* `text` starts with a record whose quote is still open at its end. */
static bool open_quote_is_stray(const struct head *head, struct span text)
{
    size_t rows = count_stray_rows(head, text);
    struct span value = span_from(text, span_index(text, '"') + 1);
    size_t doubled = span_find(value, "\"\"");
    if (doubled < value.length && doubled && value.at[doubled - 1] != head->delimiter)
        return false;
    if (rows > 1 && head->width > 1)
        return true;
    /* One line proves nothing, so it goes by whether this kind of file is written with quotes. */
    return head->width > 1 ? rows && !expects_quotes(head) : rows > 2 && !head->has_quoted_field;
}

/* A writer either quotes or does not, so the first values that span lines decide for the whole file. */
static bool has_stray_quotes(const struct head *head, struct span sample, bool is_all)
{
    struct record row = { 0 };
    size_t stray = 0, real = 0;
    while (stray + real < JUDGED_VALUES && table_scan(sample, is_all, head->delimiter, &row) == SCAN_RECORD) {
        bool is_stray =
            row.runaway_column
                ? count_stray_rows(head, row.raw) > 1
                : !expects_quotes(head) && stray_quote_column(&row, head->width, head->delimiter, false);
        stray += is_stray;
        real += row.inner_lines && !is_stray;
        sample = span_from(sample, row.raw.length + row.line_end.length);
    }
    free(row.cells.items);
    return stray + real ? stray > real : open_quote_is_stray(head, sample);
}

/* Drops the part of a record that the tail starts in. */
static struct span from_first_record(struct span text, struct line_scan scan, bool no_quotes)
{
    while (text.length && !(scan.after_line_end && (no_quotes || !scan.in_quotes))) {
        struct span rest = text;
        table_take_line(&rest);
        line_scan_add(&scan, span_to(text, text.length - rest.length));
        text = rest;
    }
    return text;
}

static struct last_text find_last_text(const struct body *body, const struct tail *tail, bool no_quotes)
{
    struct span text = span_to((struct span){ tail->text.data, tail->text.length },
                               (size_t)(body->text_end - tail->start.offset));
    size_t content = (size_t)(body->content_end - tail->start.offset);
    struct span filler = span_from(text, content);
    text.length = content + table_take_line(&filler).length;
    return (struct last_text){ .text = from_first_record(text, tail->start, no_quotes),
                               .is_unended = tail->start.offset + (int64_t)text.length == body->text_end,
                               .last_byte = (char)(content ? text.at[content - 1] : 0) };
}

static bool lacks_fields(const struct head *head, const struct sample *rows)
{
    for (size_t i = 0; i + 1 < rows->count; i++)
        if (rows->rows[i].width != head->width)
            return false;
    /* One line with a comma in it does not make a table. */
    bool is_table = head->is_named_table || head->has_header_record || rows->count + head->count.headers > 2;
    return is_table && head->is_regular && rows->rows[rows->count - 1].width < head->width;
}

/* Base64 and sequences are wrapped at one length, with a shorter last line. */
static bool is_wrapped(struct span line)
{
    size_t letters = 0;
    for (size_t i = 0; i < line.length; i++)
        letters += char_is_letter(line.at[i]);
    return line.length >= WRAPPED_LINE_BYTES && span_index(line, ' ') == line.length &&
           letters * 2 > line.length && !span_is_hex(line);
}

static bool is_short_line(const struct head *head, const struct sample *rows)
{
    if (head->fixed_length < SHORTEST_FIXED_WIDTH || rows->count < 3 || is_wrapped(rows->rows[0].raw))
        return false;
    size_t length = rows->rows[rows->count - 1].raw.length;
    for (size_t i = 0; i + 1 < rows->count; i++) {
        /* An editor may have dropped the last line's padding. */
        struct span line = rows->rows[i].raw;
        if (line.length != head->fixed_length || span_strip(line, "", " ").length <= length)
            return false;
    }
    return true;
}

static void set_trailers(struct record_count *count, struct trailers trailers)
{
    count->trailers = (uint16_t)trailers.count;
    if (trailers.stated_count >= 0)
        count->trailer_count = trailers.stated_count;
}

static void read_table_end(struct record_count *count, const struct head *head, struct last_text last,
                           bool no_quotes)
{
    const struct dialect dialect = { head->delimiter, no_quotes };
    struct sample rows;
    sample_read_last(&rows, last.text, 1, dialect);
    bool may_be_short = last.is_unended && head->fixed_length;
    if (!rows.count || !(may_be_short || trailer_is_possible(rows.rows, head->width)))
        return;
    sample_read_last(&rows, last.text, SAMPLE_ROWS, dialect);
    set_trailers(count,
                 trailers_find(&(struct trailer_input){
                     .last_rows = &rows,
                     .range = { count->records - count->headers - count->may_have_header, count->records },
                     .width = head->width,
                     .is_regular = head->is_regular,
                     .is_known_table = head->delimiter || head->has_header_record ||
                                       (count->header_hash && count->headers > 1),
                     .is_unended = last.is_unended,
                     .has_header_record = head->has_header_record }));
    if (!last.is_unended || count->trailers)
        return;
    if (lacks_fields(head, &rows))
        count->cut = CUT_FIELDS;
    else if (is_short_line(head, &rows))
        count->cut = CUT_FIXED_WIDTH;
}

static void read_json_end(struct record_count *count, struct last_text last)
{
    struct sample rows;
    sample_read_last(&rows, last.text, 1, (struct dialect){ 0 });
    if (last.is_unended && (rows.count ? json_is_cut(rows.rows[0].raw) : !strchr("}]", last.last_byte))) {
        count->cut = CUT_JSON;
    } else if (rows.count && json_trailer_is_possible(rows.rows[0].raw)) {
        sample_read_last(&rows, last.text, SAMPLE_ROWS, (struct dialect){ 0 });
        set_trailers(count, json_find_trailer(&rows, count->may_have_header));
    }
    /* An object that calls itself a header may be data, unless there is a trailer to go with it. */
    if (count->trailers && count->may_have_header) {
        count->headers = 1;
        count->may_have_header = false;
    }
}

static bool quotes_are_data(const struct head *head, struct body *body, const struct tail *tail)
{
    struct buffer *sample = &body->quote_sample;
    /* Without a table's name, an open quote is likelier to show that the file is no CSV than that it is cut.
     */
    bool is_csv = head->is_named_table || (head->is_regular && expects_quotes(head));
    if (body->scan.in_quotes && !is_csv)
        return true;
    if (body->scan.has_escapes)
        double_escaped_quotes(sample);
    if (sample->length)
        return has_stray_quotes(head, text_without_fill((struct span){ sample->data, sample->length }),
                                sample->length < QUOTE_SAMPLE_BYTES);
    if (!body->scan.in_quotes)
        return false;
    struct span text = find_last_text(body, tail, true).text;
    return open_quote_is_stray(head, span_from(text, table_whole_lines(text)));
}

void ending_read(struct record_count *count, const struct head *head, struct body *body)
{
    if (body->content_end == body->start)
        return;
    struct tail *tail = body_tail(body);
    struct line_scan scan = tail->start;
    line_scan_add(&scan, (struct span){ tail->text.data, (size_t)(body->content_end - scan.offset) });
    if (scan.has_escapes)
        double_escaped_quotes(&tail->text);
    bool no_quotes = quotes_are_data(head, body, tail);
    count->records += scan.filled_lines - (no_quotes ? 0 : scan.inner_lines);
    if (scan.in_quotes && !no_quotes)
        count->cut = CUT_IN_QUOTES;
    else if (count->format == RECORDS_JSON_LINES)
        read_json_end(count, find_last_text(body, tail, true));
    else if (!head->is_document)
        read_table_end(count, head, find_last_text(body, tail, no_quotes), no_quotes);
}
