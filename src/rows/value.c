#include "value.h"

#include <math.h>
#include <string.h>
#include <utf8proc.h>

static const char *const type_names[] = { "string", "integer", "number", "bignumber", "boolean", "date" };

bool value_type_parse(struct span name, enum value_type *type)
{
    for (size_t i = 0; i < COUNT(type_names); i++) {
        if (span_equals_nocase(span_trim(name), type_names[i])) {
            *type = (enum value_type)i;
            return true;
        }
    }
    return false;
}

const char *value_type_name(enum value_type type)
{
    return type_names[type];
}

static const char *integer_parse(struct span text, struct value *value)
{
    if (decimal_parse(text, value) || value->fraction.length)
        return "write digits alone, after a - if it is negative";
    if (value->negative && span_equal(value->whole, span_of("9223372036854775808")))
        value->integer = INT64_MIN;
    else if (value->whole.length && !span_number(value->whole, &value->integer))
        return "it does not fit in 64 bits; declare the column a bignumber";
    else if (value->negative)
        value->integer = -value->integer;
    return NULL;
}

const char *value_parse(enum value_type type, struct span text, enum date_order order, struct value *value)
{
    *value = (struct value){ .type = type, .text = text };
    const char *problem = NULL;
    if (type == TYPE_INTEGER) {
        problem = integer_parse(text, value);
    } else if (type == TYPE_NUMBER || type == TYPE_BIGNUMBER) {
        problem = decimal_parse(text, value);
        if (!problem && type == TYPE_NUMBER && value->whole.length > 308 && isinf(value_number(value)))
            problem = "it is too large; declare the column a bignumber";
    } else if (type == TYPE_BOOLEAN) {
        value->integer = span_among_nocase(text, "y yes true 1");
        value->is_unknown_word = !value->integer && !span_among_nocase(text, "n no false 0");
    } else if (type == TYPE_DATE) {
        problem = date_parse(text, order, value);
    }
    return problem && span_trim(text).length < text.length ? "it has blanks around it, which --trim removes"
                                                           : problem;
}

void value_add_java_text(struct buffer *out, const struct value *value)
{
    if (value->type == TYPE_STRING)
        buffer_add(out, value->text.at, value->text.length);
    else if (value->type == TYPE_INTEGER)
        integer_add_text(out, value->integer);
    else if (value->type == TYPE_NUMBER)
        number_add_java_text(out, value);
    else if (value->type == TYPE_BIGNUMBER)
        bignumber_add_java_text(out, value);
    else if (value->type == TYPE_BOOLEAN)
        buffer_text(out, value->integer ? "true" : "false");
    else
        date_add_java_text(out, value);
}

void value_add_sql_text(struct buffer *out, const struct value *value)
{
    if (value->type == TYPE_NUMBER)
        number_add_sql_text(out, value);
    else if (value->type == TYPE_BIGNUMBER)
        bignumber_add_sql_text(out, value);
    else if (value->type == TYPE_DATE)
        date_add_sql_text(out, value);
    else
        value_add_java_text(out, value);
}

void value_add_plain_text(struct buffer *out, const struct value *value)
{
    if (value->type == TYPE_BIGNUMBER)
        bignumber_add_plain_text(out, value);
    else if (value->type == TYPE_DATE)
        date_add_plain_text(out, value);
    else if (value->type == TYPE_NUMBER && !value->whole.length && value_number(value) == 0)
        buffer_text(out, "0.0");
    else
        value_add_java_text(out, value);
}

/* Java's strings are UTF-16. */
static uint32_t string_java_hash(struct span text)
{
    uint32_t hash = 0;
    for (size_t at = 0; at < text.length;) {
        int32_t code = (unsigned char)text.at[at];
        utf8proc_ssize_t length = code < 0x80 ? 1
                                              : utf8proc_iterate((const uint8_t *)text.at + at,
                                                                 (utf8proc_ssize_t)(text.length - at), &code);
        at += (size_t)MAX(length, 1);
        if (code > 0xffff) {
            hash = 31 * hash + 0xd800 + (uint32_t)((code - 0x10000) >> 10);
            code = 0xdc00 + (code & 0x3ff);
        }
        hash = 31 * hash + (uint32_t)code;
    }
    return hash;
}

uint32_t value_java_hash(const struct value *value)
{
    uint64_t bits = (uint64_t)value->integer;
    if (value->type == TYPE_STRING)
        return string_java_hash(value->text);
    if (value->type == TYPE_BIGNUMBER)
        return bignumber_java_hash(value);
    if (value->type == TYPE_BOOLEAN)
        return value->integer ? 1231 : 1237;
    if (value->type == TYPE_DATE)
        bits = (uint64_t)date_milliseconds(value);
    if (value->type == TYPE_NUMBER)
        memcpy(&bits, &(double){ value_number(value) }, sizeof bits);
    return (uint32_t)(bits >> 32 ^ bits);
}
