#include "checksum_spec.h"

#include "quick_buffer.h"

#include <endian.h>
#include <stdlib.h>
#include <utf8proc.h>

#define CHARACTER_BYTES_LIMIT 4

const char *const checksum_type_names[] = { "md5",   "sha1",    "sha256",   "sha384", "sha512",
                                            "crc32", "adler32", "hashcode", NULL };
const char *const checksum_result_type_names[] = { "hex", "string", "binary", NULL };
const char *const checksum_convention_names[] = { "hop",        "informatica",    "dbt",
                                                  "automatedv", "automatedv-key", NULL };

static const enum algorithm algorithms[] = {
    [CHECKSUM_MD5] = ALG_MD5,         [CHECKSUM_SHA1] = ALG_SHA1,     [CHECKSUM_SHA256] = ALG_SHA256,
    [CHECKSUM_SHA384] = ALG_SHA384,   [CHECKSUM_SHA512] = ALG_SHA512, [CHECKSUM_CRC32] = ALG_CRC32,
    [CHECKSUM_ADLER32] = ALG_ADLER32, [CHECKSUM_HASHCODE] = ALG_NONE,
};

static const struct convention_rules {
    const char *separator;
    const char *null_text; /* NULL if a null is skipped, along with its separator */
    bool nothing_is_null;  /* a row of nulls that leaves no text has a null result */
    bool standardises;     /* values lose outer spaces and are upper-cased */
    bool sorts;            /* columns go by name */
    bool is_key;           /* a row of nulls has a null result, whatever text stands for them */
    bool is_sql; /* a typed value is hashed as a warehouse casts it to text, not as Java prints it */
} conventions[] = {
    [LIKE_HOP] = { "", NULL, .nothing_is_null = true },
    [LIKE_INFORMATICA] = { "", "", .nothing_is_null = true },
    [LIKE_DBT] = { "-", "_dbt_utils_surrogate_key_null_", .is_sql = true },
    [LIKE_AUTOMATEDV] = { "||", "^^", .standardises = true, .sorts = true, .is_sql = true },
    [LIKE_AUTOMATEDV_KEY] = { "||", "^^", .standardises = true, .is_key = true, .is_sql = true },
};

/* Jinja's sort, which AutomateDV uses, is stable and ignores letter case. */
static int by_name(const void *a, const void *b)
{
    const struct selected_column *x = a, *y = b;
    int order = strcmp(x->heading->folded, y->heading->folded);
    return order ? order : ORDER(x->column, y->column);
}

static void sort_fields(struct selection *fields, const struct row_options *options)
{
    bool in_order = true;
    for (size_t i = 1; i < fields->count; i++)
        in_order &= by_name(&fields->items[i - 1], &fields->items[i]) <= 0;
    if (!in_order && options->fields.count)
        row_options_note(options,
                         xstrdup("a hashdiff takes its fields in the order of their names; for a hash key, "
                                 "in the order given, use --like automatedv-key"));
    SORT(*fields, by_name);
}

static struct span text_or(const char *text, const char *otherwise)
{
    return span_of(text ? text : otherwise ? otherwise : "");
}

bool checksum_spec_open(struct checksum_spec *spec, const struct sheet *sheet,
                        const struct row_options *options, const struct checksum_options *checksum,
                        struct error *err)
{
    const struct convention_rules *rules = &conventions[checksum->like];
    *spec = (struct checksum_spec){ .options = checksum,
                                    .rules = rules,
                                    .method = method_of(algorithms[checksum->type]),
                                    .prefix = text_or(checksum->prefix, ""),
                                    .separator = text_or(checksum->separator, rules->separator),
                                    .suffix = text_or(checksum->suffix, ""),
                                    .null_text = text_or(checksum->null_text, rules->null_text),
                                    .skips_nulls = !checksum->null_text && !rules->null_text };
    if (checksum->type == CHECKSUM_HASHCODE) {
        spec->method.length = 4;
        if (checksum->like != LIKE_HOP)
            return FAIL(err, 0,
                        "only Apache Hop has the type hashcode; leave out --like, or choose another type");
    }
    if (!text_is_utf8(spec->prefix) || !text_is_utf8(spec->separator) || !text_is_utf8(spec->suffix) ||
        !text_is_utf8(spec->null_text))
        return FAIL(err, 0, "the prefix, separator, suffix and null text must be UTF-8");
    if (!options->fields.count)
        columns_select_all(sheet, &spec->fields);
    if (!columns_select_lists(sheet, &options->fields, &spec->fields, err))
        return false;
    if (rules->sorts)
        sort_fields(&spec->fields, options);
    return columns_set_types(sheet, options, &spec->fields, err);
}

void checksum_spec_free(struct checksum_spec *spec)
{
    free(spec->fields.items);
}

/* As SQL's TRIM does: spaces only. */
static struct span without_spaces(struct span text)
{
    while (text.length && text.at[0] == ' ')
        text = span_from(text, 1);
    while (text.length && text.at[text.length - 1] == ' ')
        text.length--;
    return text;
}

static void add_upper_case(struct buffer *out, struct span text)
{
    for (size_t at = 0; at < text.length;) {
        /* Room is made for all the rest, and given back at the first byte outside ASCII. */
        char *upper = quick_extend(out, text.length - at);
        for (; at < text.length && !(text.at[at] & 0x80); at++)
            *upper++ = (char)(text.at[at] - ((unsigned char)(text.at[at] - 'a') < 26 ? 'a' - 'A' : 0));
        out->length -= text.length - at;
        if (at == text.length)
            break;
        int32_t code;
        at += (size_t)utf8proc_iterate((const uint8_t *)text.at + at, (utf8proc_ssize_t)(text.length - at),
                                       &code);
        /* Unicode gives sharp s no single capital, though utf8proc does. */
        code = code == 0xdf ? code : utf8proc_toupper(code);
        uint8_t *bytes = (uint8_t *)quick_extend(out, CHARACTER_BYTES_LIMIT);
        out->length -= CHARACTER_BYTES_LIMIT - (size_t)utf8proc_encode_char(code, bytes);
    }
}

/* A cell of blanks that was trimmed is an empty string, as in Hop. */
static inline bool is_null(const struct cell_reader *reader, const struct selected_column *selected,
                           struct cell cell, struct span text)
{
    return !text.length &&
           (selected->type != TYPE_STRING || (!cell.text.length && !reader->options->empty_is_string));
}

static void add_value(const struct checksum_spec *spec, struct cell_reader *reader, struct slice *slice,
                      const struct selected_column *selected, struct span text, struct buffer *message)
{
    struct value value;
    /* Only Hop takes every unknown word for false. */
    if (!(spec->options->like == LIKE_HOP ? cell_parse : cell_parse_strictly)(reader, slice, selected, text,
                                                                              &value))
        return;
    if (!spec->rules->standardises) {
        (spec->rules->is_sql ? value_add_sql_text : value_add_java_text)(message, &value);
        return;
    }
    buffer_cut(&reader->plain, 0);
    value_add_sql_text(&reader->plain, &value);
    add_upper_case(message, (struct span){ reader->plain.data, reader->plain.length });
}

/* AutomateDV detects an all-null composite key by comparing the joined text, so values equal to the null text
 * count as null too. */
static bool is_all_null_text(const struct checksum_spec *spec, struct span message)
{
    EACH (i, spec->fields) {
        if (!span_equal(span_to(message, spec->null_text.length), spec->null_text))
            return false;
        message = span_from(message, spec->null_text.length);
        if (i + 1 < spec->fields.count)
            message = span_from(message, spec->separator.length);
    }
    return spec->fields.count > 1 && !message.length;
}

bool checksum_spec_add_message(const struct checksum_spec *spec, struct cell_reader *reader,
                               struct slice *slice, struct buffer *message)
{
    const bool standardises = spec->rules->standardises;
    size_t start = message->length;
    bool any_field = false, any_value = false;
    quick_add(message, spec->prefix);
    EACH (i, spec->fields) {
        const struct selected_column *selected = &spec->fields.items[i];
        struct cell cell = slice->row.cells.items[selected->column];
        struct span text = cell_text(reader, cell);
        if (standardises)
            text = without_spaces(text);
        bool null = standardises ? !text.length : is_null(reader, selected, cell, text);
        if (null && spec->skips_nulls)
            continue;
        if (any_field && spec->separator.length)
            quick_add(message, spec->separator);
        any_field = true;
        any_value |= !null;
        if (null)
            quick_add(message, spec->null_text);
        else if (selected->type != TYPE_STRING)
            add_value(spec, reader, slice, selected, text, message);
        else if (standardises)
            add_upper_case(message, text);
        else
            quick_add(message, text);
    }
    quick_add(message, spec->suffix);
    if (spec->rules->is_key)
        return any_value &&
               !is_all_null_text(spec, span_from((struct span){ message->data, message->length }, start));
    return any_value || message->length > start || !spec->rules->nothing_is_null;
}

uint32_t checksum_spec_hash_code(const struct checksum_spec *spec, struct cell_reader *reader,
                                 struct slice *slice)
{
    uint32_t hash = 1;
    EACH (i, spec->fields) {
        const struct selected_column *selected = &spec->fields.items[i];
        struct span text = cell_text(reader, slice->row.cells.items[selected->column]);
        struct value value;
        hash =
            31 * hash +
            (text.length && cell_parse(reader, slice, selected, text, &value) ? value_java_hash(&value) : 0);
    }
    return hash;
}

/* Eight digits from four bytes at once: 12 ns for an MD5, where text_hex takes 36, more than the hashing. */
static void add_hex(struct buffer *out, const uint8_t *bytes, size_t length, bool upper)
{
    char *text = quick_extend(out, 2 * length);
    for (size_t i = 0; i < length; i += 4) {
        uint64_t spread = bytes[i] | (uint64_t)bytes[i + 1] << 16 | (uint64_t)bytes[i + 2] << 32 |
                          (uint64_t)bytes[i + 3] << 48;
        uint64_t nibbles = (spread >> 4 | spread << 8) & 0x0f0f0f0f0f0f0f0fU;
        uint64_t letters = (nibbles + 0x0606060606060606U) >> 4 & 0x0101010101010101U;
        uint64_t digits = htole64(nibbles + 0x3030303030303030U + letters * ((upper ? 'A' : 'a') - '9' - 1));
        memcpy(text + 2 * i, &digits, sizeof digits);
    }
}

/* As in "227-176-9". Leading zeros are overwritten, since a branch on a digest's bytes cannot be predicted.
 */
static void add_decimal_bytes(struct buffer *out, const uint8_t *bytes, size_t length)
{
    char *at = quick_extend(out, 4 * length);
    for (size_t i = 0; i < length; i++) {
        unsigned byte = bytes[i];
        *at = (char)('0' + byte / 100);
        at += byte >= 100;
        *at = (char)('0' + byte / 10 % 10);
        at += byte >= 10;
        *at++ = (char)('0' + byte % 10);
        *at++ = '-';
    }
    out->length = (size_t)(at - 1 - out->data);
}

void checksum_spec_add_result(const struct checksum_spec *spec, const uint8_t *digest, char delimiter,
                              struct buffer *out)
{
    const struct checksum_options *options = spec->options;
    size_t length = spec->method.length;
    if (length == 4) {
        uint32_t number =
            (uint32_t)digest[0] << 24 | (uint32_t)digest[1] << 16 | (uint32_t)digest[2] << 8 | digest[3];
        integer_add_text(out, options->type == CHECKSUM_HASHCODE ? (int32_t)number : (int64_t)number);
    } else if (options->result_type == RESULT_HEX) {
        add_hex(out, digest, length, options->upper_hex);
    } else if (options->result_type == RESULT_BINARY) {
        table_write_field(out, (struct span){ (const char *)digest, length }, delimiter);
    } else {
        add_decimal_bytes(out, digest, length);
    }
}
