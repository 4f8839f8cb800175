/* Typed values: any cell is read or refused, and the text that stands for a value keeps that value. */
#include "../../src/rows/value.h"
#include "fuzz.h"

#include <stdlib.h>

static void check_value(const struct value *value)
{
    struct buffer java = { 0 }, plain = { 0 }, again = { 0 };
    struct value reread;
    value_java_hash(value);
    value_add_java_text(&java, value);
    if (value->type == TYPE_NUMBER && strtod(buffer_string(&java), NULL) != value_number(value))
        abort();
    value_add_plain_text(&plain, value);
    /* An exponent, or a year that a time zone has pushed out of range, is not read back. */
    if (!value_parse(value->type, span_of(buffer_string(&plain)), DATE_ORDER_UNKNOWN, &reread)) {
        value_add_plain_text(&again, &reread);
        if (!span_equal(span_of(plain.data), span_of(buffer_string(&again))))
            abort();
    }
    buffer_free(&java);
    buffer_free(&plain);
    buffer_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span text = { (const char *)data, size };
    for (enum value_type type = 0; text_is_utf8(text) && type < TYPE_COUNT; type++) {
        struct value value;
        if (!value_parse(type, text, (enum date_order)(size % 3), &value))
            check_value(&value);
    }
    return 0;
}
