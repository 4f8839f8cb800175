/* The record counter: any bytes give a consistent count, whatever the kernel and however they are divided. */
#include "sumsight/records.h"
#include "fuzz.h"
#include "sumsight/digest.h"

#include <stdlib.h>

static void require(bool truth)
{
    if (!truth)
        abort();
}

static struct record_count count_in_pieces(const char *name, struct span text, size_t piece)
{
    struct record_counter *counter = record_counter_new(span_of(name));
    for (; text.length; text = span_from(text, piece))
        record_counter_add(counter, span_to(text, piece));
    return record_counter_finish(counter);
}

static void check(const char *name, struct span text)
{
    kernel_choose(text.length % 2 ? NULL : "portable", &(struct error){ 0 });
    struct record_count a = count_in_pieces(name, text, text.length);
    struct record_count b = count_in_pieces(name, text, 1 + text.length % 199);
    require(a.format == b.format && a.records == b.records && a.lines == b.lines && a.cut == b.cut);
    require(a.headers == b.headers && a.may_have_header == b.may_have_header &&
            a.header_hash == b.header_hash);
    require(a.trailers == b.trailers && a.trailer_count == b.trailer_count &&
            a.lacks_line_end == b.lacks_line_end);
    require(a.records >= a.headers + a.trailers + a.may_have_header && a.trailer_count >= -1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = { "a.csv", "a.dat", "a.jsonl" };
    struct span text = { (const char *)data, size };
    /* Repeating the middle takes the end past what a counter holds of the start. */
    struct buffer longer = { 0 };
    buffer_add(&longer, text.at, size / 3);
    for (int i = 0; i < 40 && longer.length < 8 * KIB; i++)
        buffer_add(&longer, text.at + size / 3, size / 3);
    buffer_add(&longer, text.at + size / 3 * 2, size - size / 3 * 2);
    for (size_t i = 0; i < COUNT(names); i++)
        check(names[i], text);
    check(names[size % COUNT(names)], (struct span){ longer.data, longer.length });
    buffer_free(&longer);
    return 0;
}
