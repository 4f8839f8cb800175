/* The columns that the user names, as in "path=File Name,size=Bytes,md5=Sum", for lists whose keys the
 * vocabulary lacks. */
#include "record.h"
#include "sumsight/columns.h"

#include <stdlib.h>
#include <string.h>

#define USER_COLUMN_LIMIT 32

/* Any algorithm's name is a role too. */
static const struct {
    const char *word;
    struct column column;
} roles[] = {
    { "path", { .role = COLUMN_NAME, .name_kind = NAME_FILE } },
    { "folder", { .role = COLUMN_FOLDER } },
    { "size", { .role = COLUMN_SIZE } },
    { "records", { .role = COLUMN_RECORD_COUNT } },
    { "lines", { .role = COLUMN_RECORD_COUNT, .of_lines = true } },
    { "algorithm", { .role = COLUMN_ALGORITHM } },
    { "digest", { .role = COLUMN_DIGEST } },
    { "etag", { .role = COLUMN_DIGEST, .etag = true } },
};

static bool read_role(struct span word, struct column *column)
{
    for (size_t i = 0; i < COUNT(roles); i++) {
        *column = roles[i].column;
        if (span_equals_nocase(word, roles[i].word))
            return true;
    }
    *column = (struct column){ .role = COLUMN_DIGEST };
    return method_parse(word, &column->method);
}

bool columns_word_is_role(struct span word)
{
    return read_role(word, &(struct column){ 0 });
}

static bool starts_with_role(struct span text)
{
    struct span word = span_trim(span_to(text, span_index(text, '=')));
    for (size_t i = 0; i < word.length; i++)
        if (!char_is_alphanumeric(word.at[i]) && word.at[i] != '-')
            return false;
    return word.length && span_index(text, '=') < text.length;
}

/* The length of a heading in double quotes, with which the text starts and its item ends; or 0. */
static size_t quoted_length(struct span text)
{
    for (size_t i = 1; i < text.length && text.at[0] == '"'; i++) {
        if (text.at[i] != '"')
            continue;
        struct span after = span_from(text, i + 1);
        if (!span_starts_nocase(after, "\""))
            return span_trim(span_split(&after, ',')).length ? 0 : i + 1;
        i++;
    }
    return 0;
}

/* A heading may hold a comma, so one ends an item only if a word and "=" follow. */
struct column_item columns_take_item(struct span *rest)
{
    size_t equals = span_index(*rest, '='), end = span_index(*rest, ',');
    struct span after = span_strip(span_from(*rest, equals + 1), " \t", "");
    size_t quoted = equals < end ? quoted_length(after) : 0;
    if (quoted)
        end = rest->length - after.length + quoted + span_index(span_from(after, quoted), ',');
    while (!quoted && end < rest->length && !starts_with_role(span_from(*rest, end + 1)))
        end += 1 + span_index(span_from(*rest, end + 1), ',');
    struct span heading = span_to(*rest, end), role = span_trim(span_split(&heading, '='));
    *rest = span_from(*rest, end + 1);
    return (struct column_item){ .role = role,
                                 .heading =
                                     quoted ? span_from(span_to(after, quoted - 1), 1) : span_trim(heading),
                                 .has_heading = equals < end,
                                 .is_quoted = quoted };
}

static bool read_item(struct column_item item, struct user_column *given, struct error *err)
{
    struct span word = item.role;
    *given = (struct user_column){ .key = span_strip(item.heading, " \t\"", " \t\"") };
    if (!item.has_heading)
        return FAIL(err, 0, "write each column as ROLE=HEADING, as in 'path=File Name,md5=Sum'");
    if (!read_role(word, &given->column))
        return FAIL(err, 0,
                    "\"%.*s\" is no role; give path, folder, size, records, lines, algorithm, digest, or "
                    "an algorithm such as md5",
                    (int)MIN(word.length, 40), word.at);
    if (span_number(given->key, &given->number) && !given->number)
        return FAIL(err, 0, "columns are numbered from 1");
    if (!given->key.length && given->column.role == COLUMN_NAME)
        return FAIL(err, 0, "path needs a heading, a key or a column's number");
    return true;
}

/* Each path after the first starts the columns of a further file in the same record. */
static bool read_items(const char *text, struct parse *parse, struct error *err)
{
    size_t paths = 0, numbers = 0, keys = 0;
    for (struct span rest = span_of(text); rest.length;) {
        struct user_column given;
        if (!read_item(columns_take_item(&rest), &given, err))
            return false;
        if (parse->user_columns.count == USER_COLUMN_LIMIT)
            return FAIL(err, 0, "there are more columns than the limit of 32");
        paths += given.column.role == COLUMN_NAME;
        numbers += given.number != 0;
        keys += given.key.length && !given.number;
        if (paths > 1)
            snprintf(given.column.qualifier, sizeof given.column.qualifier, "#%zu", paths);
        given.column.user_column = (uint8_t)(parse->user_columns.count + 1);
        PUSH(parse->user_columns, given);
    }
    if (numbers && (keys || !paths))
        return FAIL(err, 0, "if one column is given by its number, all must be, and path among them");
    return numbers || keys || FAIL(err, 0, "no column is named; write, say, 'path=File Name,md5=Sum'");
}

bool sidecar_columns_are_valid(const char *columns, struct error *err)
{
    struct parse parse = { 0 };
    bool is_valid = read_items(columns, &parse, err);
    free(parse.user_columns.items);
    return is_valid;
}

void user_columns_read(struct parse *parse)
{
    struct error err;
    if (parse->options->columns && !read_items(parse->options->columns, parse, &err))
        parse->user_columns.count = 0;
}

bool user_columns_are_numbers(const struct parse *parse)
{
    EACH (i, parse->user_columns)
        if (parse->user_columns.items[i].number)
            return true;
    return false;
}

static bool is_significant(char c)
{
    return char_is_alphanumeric(c) || c & 0x80;
}

/* As in the vocabulary, letter case, blanks and punctuation do not count. */
static bool is_same_key(struct span a, struct span b)
{
    for (size_t i = 0, k = 0, same = 0;; i++, k++, same++) {
        while (i < a.length && !is_significant(a.at[i]))
            i++;
        while (k < b.length && !is_significant(b.at[k]))
            k++;
        if (i == a.length || k == b.length)
            return i == a.length && k == b.length && (same || span_equal(span_trim(a), span_trim(b)));
        if (char_to_lower(a.at[i]) != char_to_lower(b.at[k]))
            return false;
    }
}

/* "oid" of "lfs.oid". */
static struct span last_step(struct span key)
{
    size_t dot = span_last_index(key, '.');
    return dot + 1 < key.length ? span_from(key, dot + 1) : key;
}

const struct column *user_column_with_key(const struct parse *parse, struct span key)
{
    EACH (i, parse->user_columns) {
        const struct user_column *given = &parse->user_columns.items[i];
        if (given->key.length && !given->number &&
            (is_same_key(given->key, key) || is_same_key(last_step(given->key), key)))
            return &given->column;
    }
    return NULL;
}

/* A key may be spelled with other punctuation, so only its first word is looked for. */
static bool head_has_key(struct span head, struct span key)
{
    size_t length = 0;
    while (length < key.length && is_significant(key.at[length]))
        length++;
    for (size_t at = 0; at + length <= head.length; at++)
        if (!length || is_same_key((struct span){ head.at + at, length }, span_to(key, length)))
            return true;
    return false;
}

bool user_columns_may_be_in(const struct parse *parse, struct span head)
{
    EACH (i, parse->user_columns) {
        const struct user_column *given = &parse->user_columns.items[i];
        if (!given->number && !head_has_key(head, last_step(given->key)))
            return false;
    }
    return parse->user_columns.count;
}

/* For "lfs.oid", an oid must stand under lfs. */
static bool is_in_named_object(const struct parse *parse, const struct field *field)
{
    const struct user_column *given = &parse->user_columns.items[field->column.user_column - 1];
    struct span above = span_to(given->key, span_last_index(given->key, '.'));
    return given->number || is_same_key(given->key, field->key) ||
           is_same_key(last_step(above), field->container);
}

static bool is_role_given(const struct parse *parse, const struct field *fields, size_t count,
                          enum column_role role)
{
    for (size_t i = 0; i < count; i++)
        if (fields[i].column.user_column && fields[i].column.role == role)
            return true;
    EACH (i, parse->user_columns)
        if (!parse->user_columns.items[i].key.length && parse->user_columns.items[i].column.role == role)
            return true;
    return false;
}

/* A document leaves out what a record lacks, so a path and any one digest will do. */
static bool has_user_columns(const struct parse *parse, const struct field *fields, size_t count)
{
    unsigned wanted = 0, found = 0;
    EACH (i, parse->user_columns)
        wanted |=
            parse->user_columns.items[i].key.length ? 1U << parse->user_columns.items[i].column.role : 0;
    for (size_t i = 0; i < count; i++)
        found |= fields[i].column.user_column ? 1U << fields[i].column.role : 0;
    unsigned needed = wanted & (1U << COLUMN_NAME | 1U << COLUMN_DIGEST);
    return found && (found & needed) == needed;
}

void user_columns_take_precedence(struct parse *parse, struct field *fields, size_t count)
{
    if (!parse->user_columns.count)
        return;
    for (size_t i = 0; i < count; i++)
        if (fields[i].column.user_column && !is_in_named_object(parse, &fields[i]))
            fields[i].column = column_of_word(parse, fields[i].key);
    bool has_them = has_user_columns(parse, fields, count);
    for (size_t i = 0; i < count && !has_them; i++)
        fields[i].column.user_column = 0;
    for (enum column_role role = COLUMN_NAME; has_them && role < COLUMN_FILE_COUNT; role++) {
        if (!is_role_given(parse, fields, count, role))
            continue;
        /* A digest that is passed over still gets its notice. */
        for (size_t i = 0; i < count; i++)
            if (!fields[i].column.user_column && fields[i].column.role == role)
                fields[i].column = (struct column){ .is_ignored = role != COLUMN_DIGEST };
    }
}

void user_columns_describe_role(struct buffer *out, const struct column *column)
{
    if (column->role == COLUMN_DIGEST && column->method.length && !column->etag) {
        buffer_text(out, method_name(column->method).text);
        return;
    }
    for (size_t i = 0; i < COUNT(roles); i++)
        if (roles[i].column.role == column->role && roles[i].column.of_lines == column->of_lines &&
            roles[i].column.etag == column->etag)
            buffer_text(out, roles[i].word);
}
