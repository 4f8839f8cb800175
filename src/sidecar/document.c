/* Finding records at any depth of a JSON or XML document.
 *
 * An object's fields are its scalars and those of the nested objects that are not records themselves, so
 * {"path": p, "meta": {"size": n}, "hashes": [{"type": t, "value": v}]} is one record. */
#include "parse.h"

#include <inttypes.h>
#include <stdlib.h>

#define FILE_MAP_KEYS "files checksums hashes digests entries objects contents manifest"

struct walk {
    struct parse *parse;
    VECTOR(struct field) fields; /* a stack: each open object's, outermost first */
    struct arena numbers;
    size_t emitted;
};

/* What an object knows of its place. */
struct place {
    struct span key;
    struct column column; /* of the key */
    bool key_is_name;
    bool in_array;
    size_t depth;
    uint32_t line;
};

static struct span scalar_text(struct walk *walk, const json_t *value)
{
    if (json_is_string(value))
        return (struct span){ json_string_value(value), json_string_length(value) };
    double number = json_number_value(value);
    if (!json_is_number(value) || number < 0 || number > 9e15 || number != (double)(int64_t)number)
        return span_of("");
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, (int64_t)number);
    return span_of(arena_text(&walk->numbers, digits));
}

static bool has_role(const struct walk *walk, size_t first, enum column_role role)
{
    for (size_t i = first; i < walk->fields.count; i++)
        if (walk->fields.items[i].column.role == role)
            return true;
    return false;
}

static void emit(struct walk *walk, size_t first, uint32_t line, uint8_t flags)
{
    size_t before = walk->parse->out->entries.count;
    record_emit(walk->parse, walk->fields.items + first, walk->fields.count - first, line, flags);
    walk->emitted += walk->parse->out->entries.count - before;
    walk->fields.count = first;
}

static void push_name(struct walk *walk, struct span name)
{
    PUSH(walk->fields, (struct field){ { .role = COLUMN_NAME, .name_kind = NAME_PATH }, name });
}

static bool is_digest_text(struct span text, struct method hint)
{
    struct spelled digest;
    return digest_parse(text, hint, &digest) && (digest.digest.method.length >= 16 || !digest.guessed);
}

static void visit_scalar(struct walk *walk, const struct place *place, const struct place *parent,
                         const json_t *value)
{
    struct span text = scalar_text(walk, value);
    struct column column = place->column;
    struct column digest =
        parent->column.role == COLUMN_DIGEST ? parent->column : (struct column){ .role = COLUMN_DIGEST };
    size_t first = walk->fields.count;
    if (place->key_is_name && json_is_string(value) &&
        (is_digest_text(text, digest.method) ||
         (parent->column.role == COLUMN_DIGEST && looks_like_file_name(place->key)))) {
        push_name(walk, place->key); /* {"a.csv": digest} */
        PUSH(walk->fields, (struct field){ digest, text });
        emit(walk, first, place->line, 0);
        return;
    }
    if (place->in_array && place->key.length >= 32 && is_digest_text(place->key, digest.method)) {
        push_name(walk, text); /* {digest: ["a.csv"]} */
        PUSH(walk->fields, (struct field){ digest, place->key });
        emit(walk, first, place->line, 0);
        return;
    }
    if (span_among(place->key, DOCUMENT_TEXT_KEY " value"))
        column = parent->column;
    else if (parent->column.role == COLUMN_DIGEST && span_is(place->key, "name") &&
             !looks_like_file_name(text))
        column = (struct column){ .role = COLUMN_ALGORITHM, .vague = true };
    if (column.role == COLUMN_DIGEST && json_is_number(value) && column.method.length == 4 && text.length) {
        char digits[16]; /* a CRC as a number */
        snprintf(digits, sizeof digits, "%08" PRIx64, (uint64_t)json_number_value(value));
        text = span_of(arena_text(&walk->numbers, digits));
    }
    bool one_of_many_names = place->in_array && column.role == COLUMN_NAME && column.name_kind != NAME_LINK;
    if (column.role != COLUMN_OTHER && (text.length || column.role == COLUMN_DIGEST) && !one_of_many_names)
        PUSH(walk->fields, (struct field){ column, text });
}

static void visit(struct walk *walk, const struct place *place, const struct place *parent, json_t *value);

/* Decides whether an object is a record, a part of its parent's, or neither. */
static void close_object(struct walk *walk, const struct place *place, size_t first, bool holds_records)
{
    record_apply_algorithm(walk->parse, walk->fields.items + first, walk->fields.count - first, place->line);
    bool has_digest = has_role(walk, first, COLUMN_DIGEST), has_size = has_role(walk, first, COLUMN_SIZE);
    bool has_name = has_role(walk, first, COLUMN_NAME);
    if (place->key_is_name && (has_digest || has_size) && (!has_name || looks_like_file_name(place->key))) {
        PUSH(walk->fields, (struct field){ { .role = COLUMN_NAME, .name_kind = NAME_PLAIN }, place->key });
        has_name = true;
    }
    bool stands_alone = place->in_array || place->key_is_name || !place->depth;
    if (has_name && (has_digest || (has_size && stands_alone && !holds_records)))
        emit(walk, first, place->line, holds_records ? ENTRY_SOFT : 0);
    else if (!place->depth && has_digest && !holds_records && walk->parse->name.subject_length)
        emit(walk, first, place->line, 0);
    else if (holds_records || (stands_alone && place->column.role != COLUMN_DIGEST))
        walk->fields.count = first;
}

/* A key with no extension names a file only where keys are expected to: under "files" or "md5", or at the
 * top of a checksums.json. */
static bool is_file_key(const struct walk *walk, const struct place *place, const struct place *parent,
                        const json_t *value)
{
    if (looks_like_file_name(place->key) || span_index(place->key, '/') < place->key.length)
        return true;
    if (place->column.role != COLUMN_OTHER || span_among(place->key, "value " DOCUMENT_TEXT_KEY) ||
        parent->in_array)
        return false;
    if (parent->depth)
        return span_among(parent->key, FILE_MAP_KEYS) || parent->column.method.algorithm;
    const struct sidecar_name *name = &walk->parse->name;
    return json_is_string(value) && name->naming == NAMED_SIDECAR && !name->manifest;
}

static void visit_object(struct walk *walk, const struct place *outer, json_t *object)
{
    struct place place = *outer;
    const json_t *line = json_object_get(object, DOCUMENT_LINE_KEY);
    place.line = json_is_integer(line) ? (uint32_t)json_integer_value(line) : outer->line;
    size_t first = walk->fields.count, emitted_before = walk->emitted;
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        struct place inner = { .key = span_of(key), .depth = place.depth + 1, .line = place.line };
        inner.column = column_of(walk->parse, inner.key);
        inner.key_is_name = is_file_key(walk, &inner, &place, value);
        if (inner.key_is_name)
            inner.column = (struct column){ 0 };
        /* The digests of folders, and of what was left out, describe no file here. */
        if (!walk->parse->stopped && !span_among(inner.key, "directoryhash roothash references ignore"))
            visit(walk, &inner, &place, value);
    }
    close_object(walk, &place, first, walk->emitted > emitted_before);
}

static void visit(struct walk *walk, const struct place *place, const struct place *parent, json_t *value)
{
    if (place->depth > NESTING_LIMIT) {
        parse_break(walk->parse, place->line, TOO_DEEP);
    } else if (json_is_object(value)) {
        visit_object(walk, place, value);
    } else if (json_is_array(value)) {
        struct place element = *place;
        element.in_array = true;
        element.depth++;
        for (size_t i = 0; i < json_array_size(value) && !walk->parse->stopped; i++)
            visit(walk, &element, parent, json_array_get(value, i));
    } else {
        visit_scalar(walk, place, parent, value);
    }
}

void document_walk(struct parse *parse, json_t *root, uint32_t line)
{
    struct walk walk = { .parse = parse };
    const struct place top = { .key = span_of(""), .line = line };
    PUSH(walk.fields, (struct field){ 0 }); /* so that the stack always has an address */
    visit(&walk, &top, &top, root);
    free(walk.fields.items);
    arena_free(&walk.numbers);
}
