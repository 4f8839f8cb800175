/* Finding records at any depth of a JSON, XML or YAML document.
 *
 * An object's fields are its scalars and those of the nested objects that are not records themselves, so
 * {"path": p, "meta": {"size": n}, "hashes": [{"type": t, "value": v}]} is one record. Every field ends in a
 * call of record_emit. */
#include "document.h"
#include "totals.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FILE_MAP_KEYS "files checksums hashes digests entries objects contents manifest"
#define TUPLE_LIMIT 16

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

static bool is_digest_text(struct span text, struct method hint)
{
    struct parsed_digest digest;
    return digest_parse(text, hint, &digest) && (digest.digest.method.length >= 16 || !digest.guessed);
}

/* {"a.csv": digest} */
static bool visit_named_scalar(struct walk *walk, const struct place *place, struct column digest,
                               const json_t *value, struct span text)
{
    size_t first = walk->fields.count;
    bool is_file = file_name_is_plausible(place->key);
    if (json_is_string(value) &&
        (is_digest_text(text, digest.method) || (place->parent->column.role == COLUMN_DIGEST && is_file))) {
        walk_push_keyless_name(walk, place, NAME_PATH, place->key);
        walk_push(walk, place, digest, text);
        walk_emit(walk, first, place->line, 0);
        return true;
    }
    bool lacks_digest = !json_is_number(value) && !json_is_true(value) &&
                        (shape_is_placeholder(text) || digest_lookalike(text).length ||
                         (span_is_hex(text) && text.length > 10));
    if (is_file || lacks_digest)
        walk_mention_key(walk, place, span_trim(text).length ? MENTION_DAMAGE : MENTION_FILE);
    return is_file || lacks_digest;
}

/* The key of a count or of a name may mean something else, by where it stands or what it holds. */
static struct column scalar_column(const struct place *place, const json_t *value, struct span *text)
{
    struct column column = place->column;
    const struct column *above = &place->parent->column;
    if (span_equals_nocase(place->key, "oid") && span_equals_nocase(place->parent->key, "lfs")) /* Git LFS */
        return (struct column){ .role = COLUMN_DIGEST, .method = method_of(ALG_SHA256) };
    bool is_count = column.role == COLUMN_RECORD_COUNT || column.role == COLUMN_FILE_COUNT;
    if (is_count && place->in_array)
        return (struct column){ 0 };
    if (is_count && json_is_number(value) && !text->length && json_number_value(value) != -1)
        *text = span_of("not a whole number");
    if (is_count && column.vague && above->role == COLUMN_RECORD_COUNT) /* {"rows": {"count": 5}} */
        return *above;
    bool says_files =
        span_equals_nocase(place->key, "files") || (is_count && column.vague && !place->parent->in_array &&
                                                    span_equals_nocase(place->parent->key, "files"));
    if (says_files && !place->in_array && span_number(span_trim(*text), &(int64_t){ 0 }))
        return (struct column){ .role = COLUMN_FILE_COUNT };
    return column;
}

/* {"a.csv": 611} */
static bool visit_named_number(struct walk *walk, const struct place *place, struct span text)
{
    const struct column *above = &place->parent->column;
    bool is_count = above->role == COLUMN_RECORD_COUNT && !above->vague;
    if (count_parse(text) < 0 || place->in_array || !file_name_is_unmistakable(place->key) ||
        !(is_count ||
          (control_is_likely(walk->parse) && above->role != COLUMN_DIGEST && !walk->parse->name.manifest)))
        return false;
    size_t first = walk->fields.count, entries_before = walk->parse->out->entries.count;
    if (is_count) {
        walk_push_keyless_name(walk, place, NAME_PATH, place->key);
        walk_push(walk, place, *above, text);
        walk_emit(walk, first, place->line, RECORD_IS_INNER);
        return true;
    }
    struct draft_entry draft;
    draft_entry_start(&draft, place->line);
    draft.name = place->key;
    parse_emit(walk->parse, &draft);
    if (walk->parse->out->entries.count > entries_before)
        parse_bare_number(walk->parse, 0, text, 0);
    return true;
}

static void visit_scalar(struct walk *walk, const struct place *place, const json_t *value)
{
    const struct place *parent = place->parent;
    struct span text = scalar_text(walk, value);
    struct column digest =
        parent->column.role == COLUMN_DIGEST ? parent->column : (struct column){ .role = COLUMN_DIGEST };
    size_t first = walk->fields.count;
    if (place->key_is_name &&
        (visit_named_number(walk, place, text) || visit_named_scalar(walk, place, digest, value, text)))
        return;
    if (place->key.length >= 32 && json_is_string(value) && is_digest_text(place->key, digest.method) &&
        (place->in_array || file_name_is_unmistakable(text))) {
        walk_push_keyless_name(walk, place, NAME_PATH, text); /* {digest: ["a.csv"]} */
        walk_push(walk, place, digest, place->key);
        walk_emit(walk, first, place->line, 0);
        return;
    }
    struct column column = scalar_column(place, value, &text);
    bool is_own_text = span_among_nocase(place->key, DOCUMENT_TEXT_KEY " value");
    if (place->depth <= 3 && !parent->in_array)
        totals_note_paging(walk->parse, place->key, text);
    if (is_own_text && !(parent->in_array && parent->column.role == COLUMN_RECORD_COUNT))
        column = parent->column;
    else if (parent->column.role == COLUMN_DIGEST && span_equals_nocase(place->key, "name") &&
             !file_name_is_plausible(text))
        column = (struct column){ .role = COLUMN_ALGORITHM, .vague = true };
    else if (column.role == COLUMN_DIGEST && !column.method.algorithm && !column.etag &&
             sidecar_word_method(span_trim(text), &(struct method){ 0 })) /* "hash": "md5" */
        column = (struct column){ .role = COLUMN_ALGORITHM };
    if (column.role == COLUMN_DIGEST && json_is_number(value) && column.method.length == 4 && text.length) {
        char digits[16]; /* a CRC as a number */
        snprintf(digits, sizeof digits, "%08" PRIx64, (uint64_t)json_number_value(value));
        text = span_of(arena_text(&walk->numbers, digits));
    }
    if (json_is_true(value) && column.role == COLUMN_OTHER)
        text = span_of("true");
    if (!(text.length || column.role == COLUMN_DIGEST) ||
        (place->in_array && json_is_number(value) && column.role == COLUMN_OTHER)) {
        walk->parse->out->holds_more |=
            column.role == COLUMN_OTHER && !json_is_string(value) && !json_is_null(value);
        return;
    }
    bool one_of_many = place->in_array && column.role == COLUMN_NAME && column.name_kind != NAME_LINK;
    walk_push(walk, place, one_of_many ? (struct column){ 0 } : column, text);
    struct field *field = &walk->fields.items[first];
    field->one_of_many = one_of_many;
    if (is_own_text || one_of_many) /* so that <file>a</file> and <file md5="...">b</file> have one origin */
        field->key = field->container = is_own_text ? parent->key : place->key;
}

static void visit(struct walk *walk, const struct place *place, json_t *value);

/* In {"path": p, "hashes": {"md5": m, "dropbox": d}} every key under "hashes" is an algorithm. */
static bool is_set_of_hashes(struct walk *walk, const struct place *place)
{
    if (place->column.role != COLUMN_DIGEST || place->column.method.algorithm ||
        json_object_size(place->object) > SMALL_OBJECT_KEYS ||
        json_object_size(place->parent->object) > SMALL_OBJECT_KEYS)
        return false;
    return *dom_key_with_role(walk->parse, place->object, COLUMN_DIGEST) &&
           (place->parent->key_is_name || walk_names_a_file(walk, place->parent->object));
}

/* A key with no extension names a file only where keys are expected to: under "files" or "md5", or at the
 * top of a checksums.json. */
static bool is_file_key(struct walk *walk, const struct place *place, const json_t *value)
{
    const struct place *parent = place->parent;
    if (file_name_is_plausible(place->key) || span_index(place->key, '/') < place->key.length)
        return true;
    if (place->column.role != COLUMN_OTHER || span_among_nocase(place->key, "value " DOCUMENT_TEXT_KEY) ||
        parent->in_array)
        return false;
    if (parent->depth && is_set_of_hashes(walk, parent))
        return false;
    if (parent->depth)
        return span_among_nocase(parent->key, FILE_MAP_KEYS) || parent->column.method.algorithm;
    const struct sidecar_name *name = &walk->parse->name;
    return (json_is_string(value) || json_is_null(value)) && name->naming == NAMED_SIDECAR && !name->manifest;
}

/* How the listings of S3, Google Cloud Storage and Azure say that they go on. */
static bool says_more_pages(struct span key, const json_t *value)
{
    struct span text = span_trim(span_of(json_is_string(value) ? json_string_value(value) : ""));
    if (span_among_nocase(key, "istruncated is_truncated has_more hasmore"))
        return json_is_true(value) || span_equals_nocase(text, "true");
    return text.length &&
           span_among_nocase(key, "nextcontinuationtoken nexttoken nextmarker nextpagetoken next_page_token");
}

static size_t entries_in(struct list_range range)
{
    return range.to.entries - range.from.entries;
}

/* "part_count" beside "parts" is a total of files, if each part is one. */
static void find_count_of_array(struct walk *walk, const struct place *place, size_t first, const char *key,
                                size_t entries)
{
    if (!entries || json_array_size(json_object_get(place->object, key)) != entries)
        return;
    for (size_t i = first; i < walk->fields.count; i++) {
        struct field *field = &walk->fields.items[i];
        if (field->depth == place->depth + 1 && count_parse(field->value) >= 0 &&
            count_key_counts(field->key, span_of(key)))
            field->column = (struct column){ .role = COLUMN_FILE_COUNT };
    }
}

/* What the readers add to the tree, and JSON-LD's definitions of its terms, such as "md5": "cr:md5". Numbers
 * in a document are reals, so an integer is a reader's. */
static bool is_annotation(const char *key, const json_t *value)
{
    return json_is_integer(value) || !strcmp(key, DOCUMENT_KEY_LINES_KEY) || !strcmp(key, "@context");
}

/* False if the member is not to be read. A key that the user named means what the user said. */
static bool place_member(struct walk *walk, const struct place *object, const struct key_path *path,
                         const json_t *value, struct place *member)
{
    const struct named_format *format = walk->parse->format;
    if (format && column_of(walk->parse, path->key).user_column)
        format = NULL;
    if (named_format_skips(format, path))
        return false;
    *member = (struct place){ .parent = object,
                              .path = path,
                              .key = named_format_key(format, path),
                              .depth = object->depth + 1,
                              .line = object->line };
    member->column = column_of(walk->parse, member->key);
    member->key_is_name = is_file_key(walk, member, value);
    if (member->key_is_name)
        member->column = (struct column){ 0 };
    return true;
}

static void visit_object(struct walk *walk, const struct place *outer, json_t *object)
{
    struct place place = *outer;
    place.line = dom_line(object) ? dom_line(object) : outer->line;
    place.is_record = named_format_has_records_at(walk->parse->format, place.path);
    if (place.is_record && named_format_is_former(walk->parse, object)) {
        parse_unused(walk->parse, "earlier and deleted versions of objects were not checked");
        return;
    }
    const json_t *key_lines = json_object_get(object, DOCUMENT_KEY_LINES_KEY);
    place.object = object;
    size_t first = walk->fields.count;
    struct list_group group = { .all.from = list_position_now(walk->parse) };
    const char *key, *main_key = "";
    json_t *value;
    json_object_foreach(object, key, value)
    {
        struct key_path path = { place.path, span_of(key) };
        struct place inner;
        if (walk->parse->stopped || is_annotation(key, value) ||
            !place_member(walk, &place, &path, value, &inner))
            continue;
        if (json_is_integer(json_object_get(key_lines, key)))
            inner.line = (uint32_t)json_integer_value(json_object_get(key_lines, key));
        if (place.depth <= 1 && !place.in_array && !json_is_number(value))
            walk->parse->has_more_pages |= says_more_pages(inner.key, value);
        struct list_range member = { .from = list_position_now(walk->parse) };
        visit(walk, &inner, value);
        member.to = list_position_now(walk->parse);
        if (entries_in(member) > entries_in(group.main)) {
            group.main = member;
            main_key = key;
        }
    }
    find_count_of_array(walk, &place, first, main_key, entries_in(group.main));
    group.all.to = list_position_now(walk->parse);
    walk->parse->object = group;
    walk_close_object(walk, &place, first, entries_in(group.all));
    if (place.is_record)
        file_record_flag_entries(walk->parse, object, group.all.from.entries);
}

/* ["a.csv", 812, digest] */
static bool visit_tuple(struct walk *walk, const struct place *place, const json_t *array)
{
    size_t first = walk->fields.count, names = 0, digests = 0, size = json_array_size(array);
    bool key_is_file = place->key_is_name && shape_name_likeness(place->key) > LIKENESS_WORD;
    for (size_t i = 0; i < size && size <= TUPLE_LIMIT && !key_is_file; i++) {
        const json_t *value = json_array_get(array, i);
        if (json_is_object(value) || json_is_array(value)) {
            names = 0;
            break;
        }
        struct span text = scalar_text(walk, value);
        if (file_name_is_unmistakable(text)) {
            walk_push_keyless_name(walk, place, NAME_PATH, text);
            names++;
        } else if (text.length >= 32 && is_digest_text(text, place->column.method)) {
            walk_push(walk, place, (struct column){ .role = COLUMN_DIGEST, .method = place->column.method },
                      text);
            digests++;
        }
    }
    size_t entries_before = walk->parse->out->entries.count;
    if (names == 1 && digests)
        walk_emit(walk, first, place->line, 0);
    for (size_t i = 0; i < size && walk->parse->out->entries.count > entries_before; i++)
        if (json_is_number(json_array_get(array, i)))
            parse_bare_number(walk->parse, i, scalar_text(walk, json_array_get(array, i)), 0);
    walk->fields.count = first;
    return names == 1 && digests;
}

/* The t of {"type": t, "value": v}; empty for anything else, such as a file's own record. */
static struct span algorithm_of_hash(struct walk *walk, json_t *hash)
{
    if (json_object_size(hash) > SMALL_OBJECT_KEYS || walk_names_a_file(walk, hash))
        return span_of("");
    return dom_text(json_object_get(hash, dom_key_with_role(walk->parse, hash, COLUMN_ALGORITHM)));
}

static bool is_algorithm(struct span name)
{
    return span_ends_nocase(name, "etag") || sidecar_word_method(name, &(struct method){ 0 });
}

/* Beside a known algorithm, an unknown one is no fault, and its digest is not guessed at. */
static bool has_known_algorithm(struct walk *walk, const json_t *hashes)
{
    for (size_t i = 0; i < MIN(json_array_size(hashes), DIGESTS_PER_ENTRY); i++)
        if (is_algorithm(algorithm_of_hash(walk, json_array_get(hashes, i))))
            return true;
    return false;
}

static void visit_array(struct walk *walk, const struct place *place, const json_t *array)
{
    struct place element = *place;
    element.in_array = true;
    element.depth++;
    if (place->key_is_name && !json_array_size(array))
        walk_mention_key(walk, place, MENTION_FILE);
    walk->parse->has_place_for_entries |= span_among_nocase(place->key, FILE_MAP_KEYS);
    if (visit_tuple(walk, &element, array))
        return;
    bool has_known_hash = place->column.role == COLUMN_DIGEST && has_known_algorithm(walk, array);
    json_t *last_record = NULL;
    for (size_t i = 0; i < json_array_size(array) && !walk->parse->stopped; i++) {
        json_t *value = json_array_get(array, i);
        int64_t read_before = walk->parse->out->counts.read;
        struct span algorithm = has_known_hash ? algorithm_of_hash(walk, value) : span_of("");
        if (algorithm.length && !is_algorithm(algorithm))
            parse_unused(walk->parse, "digests by the algorithm \"%.*s\" were not checked",
                         (int)MIN(algorithm.length, 40), algorithm.at);
        else
            visit(walk, &element, value);
        if (walk->parse->out->counts.read > read_before)
            last_record = json_is_object(value) ? value : NULL;
        else if (last_record && !walk->parse->format)
            document_check_for_lost_name(walk->parse, last_record, value,
                                         array == walk->open_array && i + 1 == json_array_size(array));
    }
}

static void visit(struct walk *walk, const struct place *place, json_t *value)
{
    if (place->depth > NESTING_LIMIT)
        parse_abort(walk->parse, place->line, TOO_DEEP);
    else if (json_is_object(value))
        visit_object(walk, place, value);
    else if (json_is_array(value))
        visit_array(walk, place, value);
    else
        visit_scalar(walk, place, value);
}

/* The innermost array that the document ends with, or NULL. */
static const json_t *last_array(json_t *value)
{
    const json_t *array = NULL;
    while (json_object_size(value) || json_array_size(value)) {
        json_t *last = json_array_get(value, json_array_size(value) - 1), *member;
        const char *key;
        array = last ? value : array;
        json_object_foreach(value, key, member)
        {
            last = is_annotation(key, member) ? last : member;
        }
        value = last;
    }
    return array;
}

static void walk_from_top(struct parse *parse, json_t *root, uint32_t line)
{
    struct walk walk = { .parse = parse, .open_array = parse->is_yaml ? last_array(root) : NULL };
    struct place top = { .parent = &top, .path = &(struct key_path){ 0 }, .key = span_of(""), .line = line };
    parse->has_more_pages = false;
    PUSH(walk.fields, (struct field){ 0 }); /* so that the stack always has an address */
    visit(&walk, &top, root);
    parse->object = (struct list_group){ 0 };
    if (walk.fields.count > 1) /* the scalars of an array at the top */
        walk_emit(&walk, 1, line, RECORD_NEEDS_NAME | RECORD_HOLDS_RECORDS);
    free(walk.fields.items);
    arena_free(&walk.numbers);
}

void document_walk(struct parse *parse, json_t *root, uint32_t line)
{
    struct list_position from = list_position_now(parse);
    named_format_recognise(parse, root);
    json_object_del(root, DOCUMENT_NAMESPACES_KEY);
    if (parse->format && !parse->out->format)
        parse->out->format = parse->format->name;
    if (parse->format && parse->format->reshape)
        parse->format->reshape(parse, root);
    walk_from_top(parse, root, line);
    named_format_apply_flags(parse, from);
}
