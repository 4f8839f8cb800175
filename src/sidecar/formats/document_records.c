/* Deciding which objects of a document are records, and passing their fields to the mapper. */
#include "document.h"
#include "record.h"

static bool has_role(const struct walk *walk, size_t first, enum column_role role)
{
    for (size_t i = first; i < walk->fields.count; i++)
        if (walk->fields.items[i].column.role == role)
            return true;
    return false;
}

void walk_emit(struct walk *walk, size_t first, uint32_t line, unsigned flags)
{
    record_emit(walk->parse, walk->fields.items + first, walk->fields.count - first, line, flags);
    walk->fields.count = first;
}

void walk_push(struct walk *walk, const struct place *place, struct column column, struct span value)
{
    PUSH(walk->fields, (struct field){ .column = column,
                                       .value = value,
                                       .key = place->key,
                                       .container = place->parent->key,
                                       .depth = (uint16_t)place->depth });
}

void walk_push_keyless_name(struct walk *walk, const struct place *place, enum name_kind kind,
                            struct span name)
{
    walk_push(walk, place, (struct column){ .role = COLUMN_NAME, .name_kind = kind }, name);
    walk->fields.items[walk->fields.count - 1].key = span_of("");
}

void walk_mention_key(struct walk *walk, const struct place *place, enum mention_kind kind_among_entries)
{
    const struct origin *origin = origin_of(walk->parse, place->parent->key, span_of(""));
    parse_mention(walk->parse, &(struct mention){ .name = place->key,
                                                  .size = -1,
                                                  .line = place->line,
                                                  .kind = file_name_is_unmistakable(place->key) &&
                                                                  !entry_name_is_url(place->key)
                                                              ? MENTION_DOUBTFUL
                                                              : MENTION_NONE,
                                                  .kind_among_entries = kind_among_entries,
                                                  .origins = { origin } });
}

bool walk_names_a_file(struct walk *walk, json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        struct column column = column_of(walk->parse, span_of(key));
        if (column.role == COLUMN_NAME && json_is_string(value) &&
            (column.name_kind >= NAME_FILE || file_name_is_unmistakable(dom_text(value))))
            return true;
    }
    return false;
}

/* A digest's file may be named under a key that the vocabulary lacks. In {"path": p, "meta": {"md5": m,
 * "from": "x.csv"}}, though, the digest is the outer record's. */
static bool infer_name(struct walk *walk, const struct place *place, size_t first)
{
    int likeness;
    struct field *name =
        record_likeliest_name(walk->parse, walk->fields.items + first, walk->fields.count - first, &likeness);
    bool is_element = place->in_array && place->column.role != COLUMN_DIGEST;
    if (!name || (likeness < LIKENESS_CLEAR && (place->key_is_name || (place->depth && !is_element))))
        return false;
    for (const struct place *above = place; likeness < LIKENESS_KNOWN_KEY && above->depth && !is_element;
         above = above->parent)
        if (file_name_is_plausible(above->parent->key) ||
            (json_object_size(above->parent->object) <= SMALL_OBJECT_KEYS &&
             walk_names_a_file(walk, above->parent->object)))
            return false;
    name->column = (struct column){ .role = COLUMN_NAME, .name_kind = NAME_PATH };
    name->doubtful = likeness < LIKENESS_CLEAR;
    return true;
}

/* A name and a count are a record, unless the file's digest is in the object above. */
static bool is_counted_file(struct walk *walk, const struct place *place, size_t first)
{
    json_t *above = place->parent->object;
    return has_role(walk, first, COLUMN_RECORD_COUNT) && walk_names_a_file(walk, place->object) &&
           (json_object_size(above) > SMALL_OBJECT_KEYS ||
            !*dom_key_with_role(walk->parse, above, COLUMN_DIGEST));
}

/* S3's checksum of a multipart upload may be one of its parts' checksums, with nothing in it to show that. */
static void set_aside_composite_digests(struct walk *walk, const struct place *place, size_t first)
{
    bool is_composite = false;
    for (size_t i = first; i < walk->fields.count; i++) {
        const struct field *field = &walk->fields.items[i];
        bool is_type_of_checksum =
            span_starts_nocase(field->key, "checksum") || place->column.role == COLUMN_DIGEST;
        is_composite |= field->column.role == COLUMN_ALGORITHM && is_type_of_checksum &&
                        field->depth == place->depth + 1 &&
                        span_equals_nocase(span_trim(field->value), "composite");
    }
    for (size_t i = first; is_composite && i < walk->fields.count; i++) {
        struct field *field = &walk->fields.items[i];
        bool is_s3_checksum = !field->column.etag && field->column.method.algorithm != ALG_MD5;
        if (field->column.role == COLUMN_DIGEST && is_s3_checksum && field->value.length) {
            field->value = span_of("");
            parse_unused(walk->parse, "checksums of a multipart upload's checksums were not checked");
        }
    }
}

/* As in <folder name="x">, or {"type": "directory", "name": "x", "contents": [...]}. Otherwise empty. */
static struct span name_as_folder(const struct place *place)
{
    if (json_object_size(place->object) > SMALL_OBJECT_KEYS)
        return span_of("");
    bool is_folder = span_among_nocase(place->key, "folder folders directory directories dir dirs") ||
                     span_among_nocase(dom_text_at(place->object, "type"), "folder directory dir");
    return is_folder ? dom_text_at(place->object, "name") : span_of("");
}

/* Adds the path of a folder that stands inside the objects of other folders. */
static void add_nested_folders(struct buffer *path, const struct place *folder)
{
    struct span name = name_as_folder(folder);
    if (folder->depth && name_as_folder(folder->parent).length && span_index(name, '/') == name.length) {
        add_nested_folders(path, folder->parent);
        buffer_char(path, '/');
    }
    buffer_add(path, name.at, name.length);
}

static bool inherit_nested_folders(struct walk *walk, const struct place *place)
{
    if (!place->depth || !name_as_folder(place->parent).length || name_as_folder(place).length)
        return false;
    struct buffer path = { 0 };
    struct place at = *place;
    at.key = span_of("");
    add_nested_folders(&path, place->parent);
    walk_push(walk, &at, (struct column){ .role = COLUMN_FOLDER },
              (struct span){ arena_copy(&walk->numbers, path.data, path.length), path.length });
    buffer_free(&path);
    return true;
}

/* In {"folder": f, "files": [...]} the files are in that folder. At the top of a document, though, such a
 * field mostly says where the list was made. */
static void inherit_folder(struct walk *walk, const struct place *place, size_t first)
{
    if (has_role(walk, first, COLUMN_FOLDER) || inherit_nested_folders(walk, place))
        return;
    for (const struct place *above = place->parent; above->depth > 1 || above->in_array;
         above = above->parent) {
        if (json_object_size(above->object) > SMALL_OBJECT_KEYS)
            continue;
        const char *key = dom_key_with_role(walk->parse, above->object, COLUMN_FOLDER);
        json_t *value = json_object_get(above->object, key);
        struct span folder = dom_text(json_is_string(value) ? value : NULL);
        if (folder.length) {
            struct place at = *place;
            at.key = span_of(key);
            walk_push(walk, &at, column_of(walk->parse, at.key), folder);
            return;
        }
    }
}

/* JSON-LD has a file's path under "@id", and a title under "name". */
static void take_id_as_name(struct walk *walk, const struct place *place, size_t first)
{
    struct field *id = NULL, *title = NULL;
    for (size_t i = first; i < walk->fields.count; i++) {
        struct field *field = &walk->fields.items[i];
        if (field->column.role == COLUMN_ID && field->depth == place->depth + 1 &&
            file_name_is_unmistakable(field->value))
            id = field;
        if (field->column.role != COLUMN_NAME)
            continue;
        if (title || field->column.name_kind != NAME_PLAIN || field->column.user_column ||
            file_name_is_plausible(field->value))
            return;
        title = field;
    }
    if (!id || (!title && !place->in_array))
        return;
    id->column = (struct column){ .role = COLUMN_NAME, .name_kind = NAME_PATH };
    if (title)
        title->column = (struct column){ .is_ignored = true };
}

/* Ids, commits and keys look like digests too. */
static bool may_be_key_of_digest(struct span key)
{
    static const char *const endings[] = { "id",       "key",     "token", "commit", "rev",
                                           "revision", "version", "ref",   "tag" };
    for (size_t i = 0; i < COUNT(endings); i++)
        if (span_ends_nocase(key, endings[i]))
            return false;
    return key.length;
}

/* A file's record may have its digest under a key that the vocabulary lacks. The value must be the only one
 * of its kind, and say what it is, as sha256-... does, unless the file is named as a list. */
static bool infer_digest(struct walk *walk, size_t first)
{
    struct field *found = NULL;
    for (size_t i = first; i < walk->fields.count; i++) {
        struct field *field = &walk->fields.items[i];
        struct parsed_digest digest;
        if (field->column.role != COLUMN_OTHER || field->column.is_ignored || field->value.length < 32 ||
            !digest_lookalike(field->value).length ||
            !digest_parse(field->value, method_of(ALG_NONE), &digest))
            continue;
        bool is_lfs_oid = span_equals_nocase(field->key, "oid") && field->value.length == 64;
        bool is_labelled = !digest.guessed && !span_is_hex(field->value);
        if (found ||
            !(is_lfs_oid || (may_be_key_of_digest(field->key) &&
                             (is_labelled || (walk->parse->expects_list && span_is_hex(field->value))))))
            return false;
        found = field;
    }
    if (found)
        found->column = (struct column){ .role = COLUMN_DIGEST };
    return found;
}

static void ignore_role(struct walk *walk, size_t first, enum column_role role)
{
    for (size_t i = first; i < walk->fields.count; i++)
        if (walk->fields.items[i].column.role == role)
            walk->fields.items[i].column = (struct column){ .is_ignored = true };
}

void walk_close_object(struct walk *walk, const struct place *place, size_t first, bool holds_records)
{
    struct field *fields = walk->fields.items + first;
    set_aside_composite_digests(walk, place, first);
    record_apply_algorithm(walk->parse, fields, walk->fields.count - first, place->line);
    bool has_digest = has_role(walk, first, COLUMN_DIGEST), has_size = has_role(walk, first, COLUMN_SIZE);
    bool has_count = has_role(walk, first, COLUMN_RECORD_COUNT);
    if (has_digest)
        record_pair_fields(walk->parse, fields, walk->fields.count - first);
    bool key_is_file = place->key_is_name && file_name_is_plausible(place->key);
    if (has_digest && !holds_records && !key_is_file)
        take_id_as_name(walk, place, first);
    if (holds_records && !has_digest && name_as_folder(place).length) /* it is in its files' paths */
        ignore_role(walk, first, COLUMN_NAME);
    bool has_name = has_role(walk, first, COLUMN_NAME);
    if (!has_digest && !holds_records && !walk->parse->format &&
        (key_is_file || (has_name && place->in_array && walk_names_a_file(walk, place->object))))
        has_digest = infer_digest(walk, first);
    bool describes_subject = !place->depth && !holds_records && walk->parse->name.subject_length;
    if (has_digest && !has_name && !key_is_file && (place->depth || !holds_records) &&
        (!describes_subject || walk->parse->name.control))
        has_name = infer_name(walk, place, first);
    if ((has_digest || has_size || (has_count && key_is_file)) &&
        (key_is_file || (place->key_is_name && !has_name && !holds_records))) {
        walk_push_keyless_name(walk, place, NAME_PLAIN, place->key);
        has_name = true;
    } else if (place->key_is_name && !has_name && !holds_records) {
        walk_mention_key(walk, place, MENTION_FILE);
    }
    if (has_name && !holds_records && (has_digest || place->in_array))
        inherit_folder(walk, place, first);
    /* With a blank digest, the mapper makes an entry of the name. */
    if (place->is_record && has_name && !has_digest && !holds_records)
        walk_push(walk, place, (struct column){ .role = COLUMN_DIGEST }, span_of(""));
    bool stands_alone = place->is_record || place->in_array || place->key_is_name || !place->depth;
    walk->parse->object_depth = place->depth;
    if ((has_name && (has_digest || is_counted_file(walk, place, first))) || holds_records ||
        (stands_alone && (has_name || place->column.role != COLUMN_DIGEST)))
        walk_emit(walk, first, place->line,
                  (holds_records ? RECORD_HOLDS_RECORDS : 0) | (describes_subject ? 0 : RECORD_NEEDS_NAME) |
                      (place->depth ? RECORD_IS_INNER : 0));
    else if (!has_name && span_among_nocase(place->key, OTHER_OBJECTS))
        ignore_role(walk, first, COLUMN_SIZE); /* of a piece, or of what a file unpacks to */
}

/* Blank, the start of a key, or some of the keys. */
static bool is_part_of_record(json_t *element, json_t *record)
{
    struct span text = dom_text(element);
    bool starts_key = json_is_null(element), has_other_key = false;
    for (void *member = json_object_iter(record); member; member = json_object_iter_next(record, member))
        starts_key |= json_is_string(element) &&
                      span_equal(span_to(span_of(json_object_iter_key(member)), text.length), text);
    for (void *member = json_object_iter(element); member; member = json_object_iter_next(element, member))
        has_other_key |=
            json_object_iter_key(member)[0] != '#' && !json_object_get(record, json_object_iter_key(member));
    return json_is_object(element) ? !has_other_key : starts_key;
}

void document_check_for_lost_name(struct parse *parse, json_t *before, json_t *element, bool may_be_cut)
{
    const char *name_key = dom_key_with_role(parse, element, COLUMN_NAME);
    if (json_object_size(before) > SMALL_OBJECT_KEYS || !dom_file_name(parse, before).length ||
        (*name_key && dom_text_at(element, name_key).length) || !is_part_of_record(element, before))
        return;
    uint32_t line = MAX(dom_line(element), dom_line(before));
    if (dom_has_digest(parse, element))
        parse_damage(parse, line, "the digest names no file");
    else if (may_be_cut)
        parse_damage(parse, line, "the list stops in the middle of an entry");
}
