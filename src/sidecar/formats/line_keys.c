/* The forms that keys and values take in control files. */
#include "line_cells.h"

/* "FILE=a.csv|ROWS=611", or "file=a.csv rows=611". */
static bool read_pairs(struct lines *lines, struct span line, const struct cells *delimited)
{
    struct cells pairs = *delimited;
    if (!pairs.delimiter)
        for (struct span word; (word = span_word(&line)).length;)
            cells_add(&pairs, word);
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
                                        : role && cell_is_number(value);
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

bool line_control_keys(struct lines *lines, struct span line, const struct cells *delimited)
{
    return read_section(lines, line) || read_pairs(lines, line, delimited) ||
           read_key_and_value(lines, line, delimited);
}
