/* Columns in the form "path=File Name,size=Bytes,md5=Sum": those that the user names for lists whose keys the
 * vocabulary lacks, and those that a list turned out to be read by. */
#include "record.h"

#include <stdlib.h>
#include <string.h>

#define USER_COLUMN_LIMIT 32
#define NOTED_ENTRY_LIMIT 100 /* later ones seldom have other keys */
#define NOTED_BYTES_LIMIT 400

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

static bool starts_with_role(struct span text)
{
    struct span word = span_trim(span_to(text, span_index(text, '=')));
    for (size_t i = 0; i < word.length; i++)
        if (!char_is_alphanumeric(word.at[i]) && word.at[i] != '-')
            return false;
    return word.length && span_index(text, '=') < text.length;
}

/* A heading may hold a comma, so one ends an item only if a word and "=" follow. */
static struct span take_item(struct span *rest)
{
    size_t end = span_index(*rest, ',');
    while (end < rest->length && !starts_with_role(span_from(*rest, end + 1)))
        end += 1 + span_index(span_from(*rest, end + 1), ',');
    struct span item = span_to(*rest, end);
    *rest = span_from(*rest, end + 1);
    return item;
}

static bool read_item(struct span item, struct user_column *given, struct error *err)
{
    struct span key = item, word = span_trim(span_split(&key, '='));
    *given = (struct user_column){ .key = span_strip(key, " \t\"", " \t\"") };
    if (span_index(item, '=') == item.length)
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
        if (!read_item(take_item(&rest), &given, err))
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

void user_columns_take_precedence(struct parse *parse, struct field *fields, size_t count)
{
    bool has_any = false;
    for (size_t i = 0; parse->user_columns.count && i < count; i++) {
        if (fields[i].column.user_column && !is_in_named_object(parse, &fields[i]))
            fields[i].column = column_of_word(parse, fields[i].key);
        has_any |= fields[i].column.user_column != 0;
    }
    for (enum column_role role = COLUMN_NAME; has_any && role < COLUMN_FILE_COUNT; role++) {
        if (!is_role_given(parse, fields, count, role))
            continue;
        /* A digest that is passed over still gets its notice. */
        for (size_t i = 0; i < count; i++)
            if (!fields[i].column.user_column && fields[i].column.role == role)
                fields[i].column = (struct column){ .is_ignored = role != COLUMN_DIGEST };
    }
}

static void describe_role(struct buffer *out, const struct column *column)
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

static void note_column(struct parsed *out, const struct field *field, enum column_role as)
{
    struct column column = field->column;
    struct span key = span_to(span_trim(field->key), 60);
    struct buffer item = { 0 };
    column.role = as;
    buffer_char(&item, ',');
    describe_role(&item, &column);
    buffer_char(&item, '=');
    key = span_from(key, span_starts_nocase(key, NO_HEADING) && !field->depth ? strlen(NO_HEADING) : 0);
    buffer_add(&item, key.at, key.length);
    struct span all = span_of(buffer_string(&out->columns));
    bool is_new = span_find(all, item.data + 1) == all.length;
    if (key.length && item.data[1] != '=' && is_new && all.length < NOTED_BYTES_LIMIT)
        buffer_text(&out->columns, item.data + !all.length);
    buffer_free(&item);
}

static void note_columns_of_group(const struct record_view *record, const struct field *name,
                                  bool is_only_name)
{
    struct parsed *out = record->parse->out;
    if (name)
        note_column(out, name, COLUMN_NAME);
    for (size_t i = 0; i < record->count; i++) {
        const struct field *field = &record->fields[i];
        bool is_in_group = is_only_name || !strcmp(field->column.qualifier, name->column.qualifier);
        if (is_in_group &&
            (field->gave_size || field->gave_folder || (field->used && field->column.role != COLUMN_NAME)))
            note_column(out, field, field->gave_folder ? COLUMN_FOLDER : field->column.role);
    }
}

static bool gave_name(const struct field *field)
{
    return field->used && field->column.role == COLUMN_NAME && !field->gave_folder;
}

void record_note_columns(const struct record_view *record)
{
    struct parsed *out = record->parse->out;
    size_t names = 0;
    for (size_t i = 0; i < record->count; i++) {
        const struct field *field = &record->fields[i];
        names += gave_name(field);
        out->has_user_columns |= field->column.user_column != 0;
        out->declared |=
            field->column.user_column && gave_name(field) && !user_columns_are_numbers(record->parse);
    }
    if (record->first_entry >= NOTED_ENTRY_LIMIT)
        return;
    for (size_t i = 0; i < record->count; i++)
        if (gave_name(&record->fields[i]))
            note_columns_of_group(record, &record->fields[i], names == 1);
    if (!names)
        note_columns_of_group(record, NULL, true);
}
