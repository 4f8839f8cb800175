/* A counter holds the start of the content until head.c can judge it. The rest goes through body.c, and
 * ending.c completes the count. */
#include "ending.h"
#include "wide_text.h"

#include <stdlib.h>
#include <string.h>

#define ENCODING_BYTES 4
/* The start is judged at one of a few fixed sizes, so that it does not matter how the content comes. */
#define FIRST_HEAD_BYTES TEXT_SAMPLE_BYTES
#define HEAD_GROWTH 4
#define HEAD_LIMIT MIB

struct record_counter {
    struct name_hint hint;
    char first_bytes[ENCODING_BYTES];
    size_t first_length;
    struct wide_text wide;
    struct buffer start;
    size_t wanted_bytes; /* of `start`; 0 once the head has been read */
    struct head head;
    struct body body;
};

struct record_counter *record_counter_new(struct span name)
{
    struct record_counter *counter = xmalloc(sizeof *counter);
    *counter = (struct record_counter){ .hint = name_hint_of(name), .wanted_bytes = FIRST_HEAD_BYTES };
    return counter;
}

static void read_head(struct record_counter *counter, bool is_all)
{
    struct head *head = &counter->head;
    struct span start = { counter->start.length ? counter->start.data : "", counter->start.length };
    *head = head_read(start, is_all, counter->hint);
    counter->wanted_bytes = 0;
    if (head->count.format != RECORDS_BINARY) {
        struct span headers = span_to(start, head->body_start);
        head->count.lines = (int64_t)table_count_byte(headers, head->line_end);
        head->count.lacks_line_end = head->count.headers && !strchr("\r\n", headers.at[headers.length - 1]);
        body_open(&counter->body, line_scan_start((int64_t)headers.length, head->delimiter, head->line_end),
                  head->row_bytes);
        body_add(&counter->body, span_from(start, headers.length));
    }
    buffer_free(&counter->start);
}

static bool is_binary(const struct record_counter *counter)
{
    return !counter->wanted_bytes && counter->head.count.format == RECORDS_BINARY;
}

static void add_text(struct record_counter *counter, struct span text)
{
    struct buffer *start = &counter->start;
    while (counter->wanted_bytes && text.length) {
        struct span part = span_to(text, counter->wanted_bytes - start->length);
        buffer_add(start, part.at, part.length);
        text = span_from(text, part.length);
        if (start->length < counter->wanted_bytes)
            return;
        if (start->length >= HEAD_LIMIT ||
            head_is_enough((struct span){ start->data, start->length }, counter->hint))
            read_head(counter, false);
        else
            counter->wanted_bytes *= HEAD_GROWTH;
    }
    if (text.length && !is_binary(counter))
        body_add(&counter->body, text);
}

static void add_encoded(struct record_counter *counter, struct span bytes)
{
    if (!counter->wide.unit_bytes) {
        add_text(counter, bytes);
        return;
    }
    char text[4 * KIB];
    while (bytes.length && !is_binary(counter))
        add_text(counter, wide_text_convert(&counter->wide, &bytes, text, sizeof text));
}

static void detect_encoding(struct record_counter *counter)
{
    struct span first = { counter->first_bytes, counter->first_length };
    counter->wide = wide_text_detect(first, name_hint_is_table(counter->hint));
    add_encoded(counter, first);
}

void record_counter_add(struct record_counter *counter, struct span bytes)
{
    for (; counter->first_length < ENCODING_BYTES && bytes.length; bytes = span_from(bytes, 1)) {
        counter->first_bytes[counter->first_length++] = bytes.at[0];
        if (counter->first_length == ENCODING_BYTES)
            detect_encoding(counter);
    }
    add_encoded(counter, bytes);
}

struct record_count record_counter_finish(struct record_counter *counter)
{
    if (counter->first_length < ENCODING_BYTES)
        detect_encoding(counter);
    if (counter->wanted_bytes)
        read_head(counter, true);
    struct record_count count = counter->head.count;
    struct body *body = &counter->body;
    if (!is_binary(counter)) {
        if (body->last_byte)
            count.lacks_line_end = body->last_byte != '\n' && body->last_byte != '\r';
        count.lines += body->scan.line_ends + count.lacks_line_end;
        ending_read(&count, &counter->head, body);
        count.may_have_header &= count.records > count.headers + count.trailers;
        body_close(body);
    }
    free(counter);
    return count;
}
