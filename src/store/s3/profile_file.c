#include "profile_file.h"

#include <stdlib.h>
#include <string.h>

struct parser {
    struct profile_file *file;
    const char *path;
    uint32_t line;
    struct buffer section, parent; /* the second: the key whose indented block is open */
    size_t parent_indent;

    /* The setting being read, which later lines may continue. Its name is empty if there is none. */
    struct buffer name, value;
    size_t indent;
    uint32_t first_line;
};

/* A comment starts a line or follows a blank. Quotes protect it, for the sake of command lines. */
static struct span without_comment(struct span line)
{
    char quote = 0;
    for (size_t i = 0; i < line.length; i++) {
        char c = line.at[i];
        if (c == '\\' && quote != '\'')
            i++;
        else if (quote)
            quote = (char)(c == quote ? 0 : quote);
        else if (c == '"' || c == '\'')
            quote = c;
        else if ((c == '#' || c == ';') && (!i || char_is_blank(line.at[i - 1])))
            return span_to(line, i);
    }
    return line;
}

static bool finish_setting(struct parser *parser, struct error *err)
{
    if (!parser->name.length)
        return true;
    struct profile_file *file = parser->file;
    void **slot = map_put(&file->entries, parser->name.data, parser->name.length);
    const struct profile_value *earlier = *slot;
    const char *text = buffer_string(&parser->value);
    buffer_cut(&parser->name, 0);
    /* To choose one of two could pair a key with the secret of another. */
    if (earlier)
        return !strcmp(earlier->text, text) ||
               FAIL(err, 0, "%s:%u: this is also set on line %u; remove one of the two", parser->path,
                    parser->first_line, earlier->line);
    struct profile_value *value = *slot = arena_alloc(&file->text, sizeof *value);
    *value = (struct profile_value){ arena_text(&file->text, text), parser->path, parser->first_line };
    return true;
}

static bool start_section(struct parser *parser, struct span line, struct error *err)
{
    size_t end = span_index(line, ']');
    struct span name = span_trim(span_from(span_to(line, end), 1));
    if (end == line.length || !name.length)
        return FAIL(err, 0, "%s:%u: expected a section's name between [ and ]", parser->path, parser->line);
    struct span rest = name, kind = span_word(&rest);
    buffer_cut(&parser->section, 0);
    buffer_cut(&parser->parent, 0);
    if (span_among_nocase(kind, "profile services") && span_trim(rest).length) {
        buffer_text(&parser->section, span_equals_nocase(kind, "profile") ? "profile " : "services ");
        name = span_strip(span_trim(rest), "\"'", "\"'");
    } else if (span_equals_nocase(name, "default")) {
        name = span_of("default");
    }
    buffer_add(&parser->section, name.at, name.length);
    *map_put(&parser->file->entries, parser->section.data, parser->section.length) = parser->file;
    return true;
}

/* The key of "key = value" or "key: value"; empty if the line is neither. */
static struct span key_of(struct span line)
{
    size_t end = MIN(span_index(line, '='), span_index(line, ':'));
    return span_trim(span_to(line, end < line.length ? end : 0));
}

static bool is_plain_word(struct span key)
{
    for (size_t i = 0; i < key.length; i++)
        if (!char_is_alphanumeric(key.at[i]) && key.at[i] != '_')
            return false;
    return key.length;
}

static bool start_setting(struct parser *parser, struct span line, size_t indent, struct error *err)
{
    struct span key = key_of(line);
    if (!key.length)
        return FAIL(err, 0, "%s:%u: expected \"name = value\" or a [section]", parser->path, parser->line);
    if (!parser->section.length)
        return FAIL(err, 0, "%s:%u: a section such as [default] must come first", parser->path, parser->line);
    struct span value = span_trim(span_from(span_trim(span_from(line, key.length)), 1));
    if (indent <= parser->parent_indent)
        buffer_cut(&parser->parent, 0);
    buffer_format(&parser->name, "%s\n%s", parser->section.data, buffer_string(&parser->parent));
    size_t key_start = parser->name.length;
    for (size_t i = 0; i < key.length; i++)
        buffer_char(&parser->name, char_to_lower(key.at[i]));
    if (!value.length && !parser->parent.length) {
        buffer_format(&parser->parent, "%s.", parser->name.data + key_start);
        parser->parent_indent = indent;
    }
    buffer_cut(&parser->value, 0);
    buffer_add(&parser->value, value.at, value.length);
    parser->indent = indent;
    parser->first_line = parser->line;
    return true;
}

static bool parse_line(struct parser *parser, struct span whole, struct error *err)
{
    struct span line = span_trim(without_comment(whole));
    if (!line.length)
        return true;
    if (span_index(line, '\0') < line.length)
        return FAIL(err, 0, "%s:%u: this is not text", parser->path, parser->line);
    size_t indent = (size_t)(line.at - whole.at);
    bool is_section = line.at[0] == '[';
    /* The AWS CLI takes any deeper line as more of the value. One that looks like a setting is far more
     * likely to be a setting with stray blanks before it. */
    if (parser->name.length && indent > parser->indent && !is_section && !is_plain_word(key_of(line))) {
        buffer_format(&parser->value, "%s%.*s", parser->value.length ? " " : "", (int)line.length, line.at);
        return true;
    }
    if (!finish_setting(parser, err))
        return false;
    return is_section ? start_section(parser, line, err) : start_setting(parser, line, indent, err);
}

/* Text that is copied from a web page may have no-break spaces. */
static struct span with_plain_spaces(struct span line, struct buffer *copy)
{
    buffer_cut(copy, 0);
    for (size_t i = 0; i < line.length; i++) {
        bool is_no_break = span_starts_nocase(span_from(line, i), "\xc2\xa0");
        buffer_char(copy, (char)(is_no_break ? ' ' : line.at[i]));
        i += is_no_break;
    }
    return (struct span){ buffer_string(copy), copy->length };
}

bool profile_file_parse(struct profile_file *file, const char *path, struct span text, struct error *err)
{
    struct parser parser = { .file = file, .path = path };
    char line_end = span_index(text, '\n') < text.length ? '\n' : '\r';
    struct buffer line = { 0 };
    bool ok = true;
    for (struct span rest = text; ok && rest.length;) {
        parser.line++;
        /* Files that were joined have a byte order mark in the middle. */
        ok =
            parse_line(&parser, with_plain_spaces(span_without_bom(span_split(&rest, line_end)), &line), err);
    }
    ok = ok && finish_setting(&parser, err);
    buffer_free(&line);
    buffer_free(&parser.section);
    buffer_free(&parser.parent);
    buffer_free(&parser.name);
    buffer_free(&parser.value);
    return ok;
}

void profile_file_free(struct profile_file *file)
{
    map_free(&file->entries);
    arena_free(&file->text);
}

bool profile_file_has_section(const struct profile_file *file, const char *section)
{
    return map_get(&file->entries, section, strlen(section)) == file;
}

const struct profile_value *profile_file_get(const struct profile_file *file, const char *section,
                                             const char *key)
{
    char *name = xformat("%s\n%s", section, key);
    const struct profile_value *value = map_get(&file->entries, name, strlen(name));
    free(name);
    return value && *value->text ? value : NULL;
}
