/* The forms that keys and values take in control files. */
#include "line_cells.h"

static struct span key_of_pair(struct span pair, char delimiter)
{
    size_t separator = MIN(span_index(pair, '='), delimiter ? span_index(pair, ':') : pair.length);
    struct span key = span_to(pair, separator);
    bool is_key = separator + 1 < pair.length && char_is_letter(pair.at[0]) && !file_name_is_plausible(key);
    return is_key ? key : span_of("");
}

bool line_pairs(struct lines *lines, struct span line, const struct cells *delimited)
{
    struct cells pairs = *delimited;
    if (!pairs.delimiter)
        for (struct span word; (word = span_word(&line)).length;)
            cells_add(&pairs, word);
    while (pairs.count && !pairs.items[pairs.count - 1].length)
        pairs.count--;
    if (pairs.count < 2)
        return false;
    bool starts_with_name =
        !key_of_pair(pairs.items[0], pairs.delimiter).length && file_name_is_unmistakable(pairs.items[0]);
    bool has_count = false;
    for (size_t i = starts_with_name; i < pairs.count; i++) {
        struct span key = key_of_pair(pairs.items[i], pairs.delimiter);
        if (!key.length)
            return false;
        has_count |= column_of(lines->parse, key).role == COLUMN_RECORD_COUNT;
    }
    if (!has_count && (starts_with_name || !lines->is_control))
        return false;
    if (starts_with_name)
        stanza_add(lines, span_of("file"), pairs.items[0]);
    for (size_t i = starts_with_name; i < pairs.count; i++)
        line_stanza(lines, pairs.items[i]);
    return true;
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

/* "file.1.rows=611" or "a.csv.rows=611", as in a properties file. */
static bool read_property(struct lines *lines, struct span line)
{
    struct span value = line, path = span_trim(span_split(&value, '='));
    size_t dot = span_last_index(path, '.');
    struct span owner = span_to(path, dot), key = span_from(path, dot + 1);
    enum column_role role = column_of(lines->parse, key).role;
    value = span_trim(value);
    if (role == COLUMN_NAME ? !file_name_is_unmistakable(value)
                            : (role != COLUMN_RECORD_COUNT && role != COLUMN_SIZE) || !cell_is_number(value))
        return false;
    if (file_name_is_unmistakable(owner) && !stanza_is_named(lines, owner))
        stanza_add(lines, span_of("file"), owner);
    return stanza_add(lines, key, value);
}

/* "[a.csv]", as in an INI file, or "a.csv:" as in YAML. */
static bool read_section(struct lines *lines, struct span line)
{
    struct span name = span_strip(line, "[", "]");
    if (name.length + 2 != line.length)
        name = span_to(line, lines->has_no_digests && span_ends_nocase(line, ":") ? line.length - 1 : 0);
    return file_name_is_unmistakable(name) && stanza_add(lines, span_of("file"), name);
}

bool line_control_keys(struct lines *lines, struct span line, const struct cells *delimited)
{
    return read_section(lines, line) || read_property(lines, line) || line_pairs(lines, line, delimited) ||
           read_key_and_value(lines, line, delimited);
}
