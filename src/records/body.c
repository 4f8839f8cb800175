#include "body.h"

#include <string.h>

#define SMALLEST_STEP (2 * KIB)
#define LARGEST_STEP (256 * KIB)
#define ROWS_IN_STEP 6
#define CTRL_Z '\032'

void body_open(struct body *body, struct line_scan start, size_t row_bytes)
{
    *body = (struct body){ .scan = start, .step = SMALLEST_STEP, .tail.start = start, .last_step = start };
    body->start = body->content_end = body->text_end = start.offset;
    while (body->step < LARGEST_STEP && body->step < row_bytes * ROWS_IN_STEP)
        body->step *= 2;
}

void body_close(struct body *body)
{
    buffer_free(&body->tail.text);
    buffer_free(&body->before_filler.text);
    buffer_free(&body->quote_sample);
}

struct span text_without_fill(struct span text)
{
    while (text.length && (!text.at[text.length - 1] || text.at[text.length - 1] == CTRL_Z))
        text.length--;
    return text;
}

static void add_span(struct buffer *buffer, struct span bytes)
{
    if (bytes.length)
        buffer_add(buffer, bytes.at, bytes.length);
}

/* `bytes` start at `offset`, where the tail still ends, and hold the first line end inside quotes. */
static void start_quote_sample(struct body *body, struct span bytes, int64_t offset)
{
    struct buffer *sample = &body->quote_sample;
    size_t position = (size_t)(body->scan.first_inner_end - offset);
    size_t from_bytes = MIN(position, body->step);
    size_t from_tail = MIN(body->step - from_bytes, body->tail.text.length);
    struct span tail = { body->tail.text.data, body->tail.text.length };
    add_span(sample, span_from(tail, tail.length - from_tail));
    add_span(sample, span_from(span_to(bytes, position), position - from_bytes));
    size_t line = sample->length;
    while (line && sample->data[line - 1] != '\n' && sample->data[line - 1] != '\r')
        line--;
    size_t kept = MIN(sample->length - line, QUOTE_SAMPLE_BYTES);
    memmove(sample->data, sample->data + line, kept);
    buffer_cut(sample, kept);
}

static void extend_quote_sample(struct body *body, struct span bytes, int64_t offset)
{
    if (body->scan.first_inner_end >= offset) {
        start_quote_sample(body, bytes, offset);
        bytes = span_from(bytes, (size_t)(body->scan.first_inner_end - offset));
    }
    add_span(&body->quote_sample, span_to(bytes, QUOTE_SAMPLE_BYTES - body->quote_sample.length));
}

static void scan_to(struct body *body, struct span *rest, int64_t offset)
{
    struct span part = span_to(*rest, (size_t)(offset - body->scan.offset));
    line_scan_add(&body->scan, part);
    *rest = span_from(*rest, part.length);
}

/* Scans, and saves the scan where the tail will start and a step later. */
static void scan_in_steps(struct body *body, struct span bytes)
{
    int64_t offset = body->scan.offset, step = (int64_t)body->step;
    int64_t last_step = (offset + (int64_t)bytes.length) & -step, tail_start = last_step - step;
    if (tail_start > offset) {
        scan_to(body, &bytes, tail_start);
        body->last_step = body->scan;
    }
    if (last_step > offset) {
        scan_to(body, &bytes, last_step);
        body->tail.start = body->last_step;
        body->last_step = body->scan;
    }
    line_scan_add(&body->scan, bytes);
}

static void advance(struct body *body, struct span bytes)
{
    struct buffer *text = &body->tail.text;
    int64_t offset = body->scan.offset, old_start = body->tail.start.offset;
    scan_in_steps(body, bytes);
    if (body->scan.first_inner_end)
        extend_quote_sample(body, bytes, offset);
    size_t dropped = (size_t)(body->tail.start.offset - old_start), from_tail = MIN(dropped, text->length);
    if (from_tail) {
        memmove(text->data, text->data + from_tail, text->length - from_tail);
        buffer_cut(text, text->length - from_tail);
    }
    add_span(text, span_from(bytes, dropped - from_tail));
}

static void find_ends(struct body *body, struct span bytes)
{
    size_t length = text_without_fill(bytes).length;
    if (length) {
        body->text_end = body->scan.offset + (int64_t)length;
        body->last_byte = bytes.at[length - 1];
    }
    for (; length; length--) {
        char c = bytes.at[length - 1];
        if (c && c != CTRL_Z && c != body->scan.delimiter && !char_is_blank(c))
            break;
    }
    if (length)
        body->content_end = body->scan.offset + (int64_t)length;
}

/* The offset at which the filler counts as long. */
static int64_t filler_limit(const struct body *body)
{
    return body->content_end + (int64_t)body->step / 4;
}

void body_add(struct body *body, struct span bytes)
{
    find_ends(body, bytes);
    int64_t room = filler_limit(body) - body->scan.offset;
    if (room >= 0 && room < (int64_t)bytes.length) {
        advance(body, span_to(bytes, (size_t)room));
        bytes = span_from(bytes, (size_t)room);
        body->before_filler.start = body->tail.start;
        buffer_cut(&body->before_filler.text, 0);
        buffer_add(&body->before_filler.text, body->tail.text.data, body->tail.text.length);
    }
    advance(body, bytes);
}

struct tail *body_tail(struct body *body)
{
    return body->scan.offset > filler_limit(body) ? &body->before_filler : &body->tail;
}
