/* A detached PDS3 label. A pointer such as ^IMAGE = ("a.img", 3) says where the OBJECT of that name is. A
 * checksum beside the pointers is of their file. One inside an object is of that object's bytes, which are
 * the file's only if it is alone there. */
#include "odl.h"

#define LABEL_STATEMENT_LIMIT 2000 /* in one scope, whose statements are searched for each of its objects */

/* Where the objects of a label, or of one of its FILE objects, are kept. */
struct pointers {
    struct span file; /* the first that is named */
    size_t count;     /* of the objects in that file */
    bool has_offset, has_other_files;
    bool is_attached; /* an object follows the label in its own file */
};

/* These point to more of the label, or to documents. */
static bool is_data_pointer(struct span key)
{
    static const char *const endings[] = { "STRUCTURE", "CATALOG", "DESCRIPTION", "DESC", "MAP_PROJECTION" };
    for (size_t i = 0; i < COUNT(endings); i++)
        if (span_ends_nocase(key, endings[i]))
            return false;
    return span_starts_nocase(key, "^");
}

/* The file is empty for an object in the label's own file. */
static struct span file_of_pointer(struct span value, bool *has_offset)
{
    value = span_strip(value, "({ ", ")} ");
    struct span file = odl_plain_value(span_split(&value, ',')), offset = odl_plain_value(value);
    int64_t start = 1;
    *has_offset |= offset.length && (!span_number(offset, &start) || start != 1);
    return span_number(file, &start) ? span_of("") : file;
}

/* With a `file`, the counts are of that file. */
static struct pointers pointers_of(const struct odl_block *scope, struct span file)
{
    struct pointers found = { .file = file };
    for (const struct odl_statement *at = scope->first; at; at = at->next) {
        if (!is_data_pointer(at->key))
            continue;
        bool has_offset = false;
        struct span own = file_of_pointer(at->value, &has_offset);
        found.is_attached |= !own.length;
        found.file = found.file.length ? found.file : own;
        found.has_other_files |= !span_equal(own, found.file);
        found.count += span_equal(own, found.file);
        found.has_offset |= has_offset && span_equal(own, found.file);
    }
    return found;
}

/* The plain CHECKSUM of PDS3 is a sum of an image's samples. */
static bool is_digest(struct parse *parse, const struct odl_statement *statement)
{
    struct column column = column_of(parse, statement->key);
    return column.role == COLUMN_DIGEST && column.method.length >= 16 && !*column.qualifier &&
           !span_among_nocase(odl_plain_value(statement->value), "n/a unk null");
}

/* A label also describes what a compressed file unpacks to, which need not be here. */
static bool is_of_unpacked_file(const struct odl_block *block)
{
    while (block && !span_equals_nocase(block->name, "UNCOMPRESSED_FILE"))
        block = block->parent;
    return block;
}

static void emit_digests(struct parse *parse, const struct odl_block *block, struct span file,
                         bool are_of_file)
{
    for (const struct odl_statement *at = block->first; at; at = at->next) {
        if (!is_digest(parse, at))
            continue;
        struct field fields[] = { saved_field(parse, "path", file),
                                  saved_field(parse, "checksum", span_of("")) };
        if (are_of_file && file.length)
            fields[1] = (struct field){ column_of(parse, at->key), odl_plain_value(at->value), at->key };
        else
            parse_unused(parse, "digests of objects that are not a whole file were not checked");
        fields[0].doubtful = is_of_unpacked_file(block);
        parse->out->declared |= file.length != 0;
        if (file.length)
            record_emit(parse, fields, COUNT(fields), at->line, 0);
    }
}

/* NULL if the object has none. */
static const struct odl_statement *pointer_to(const struct odl_block *scope, const struct odl_block *object)
{
    const struct odl_statement *at = scope->first;
    while (at && !(span_starts_nocase(at->key, "^") && span_equal(span_from(at->key, 1), object->name)))
        at = at->next;
    return at;
}

static void emit_object(struct parse *parse, const struct odl_block *scope,
                        const struct odl_statement *pointer, const struct odl_block *object)
{
    struct span file = file_of_pointer(pointer->value, &(bool){ false });
    struct pointers pointers = pointers_of(scope, file);
    emit_digests(parse, object, file, pointers.count == 1 && !pointers.has_offset);
    if (is_data_pointer(pointer->key) && !is_of_unpacked_file(scope))
        parse_mention(parse, &(struct mention){
                                 .name = file, .size = -1, .line = pointer->line, .kind = MENTION_FILE });
}

static size_t count_statements(const struct odl_block *block)
{
    size_t count = 0;
    for (const struct odl_statement *at = block->first; at; at = at->next)
        count++;
    return count;
}

/* The label itself, or an object that no pointer leads to, such as FILE. */
static void emit_scope(struct parse *parse, const struct odl_block *scope)
{
    struct pointers pointers = pointers_of(scope, span_of(""));
    struct span named = odl_value(scope, "FILE_NAME");
    if (pointers.is_attached && !scope->parent)
        return;
    if (count_statements(scope) > LABEL_STATEMENT_LIMIT) {
        parse_abort(parse, scope->line, "a block of the label has more statements than the limit of 2,000");
        return;
    }
    bool is_named = named.length && (scope->parent || !pointers.file.length);
    emit_digests(parse, scope, is_named ? named : pointers.file, is_named || !pointers.has_other_files);
    if (span_equals_nocase(scope->name, "FILE"))
        parse_mention(
            parse, &(struct mention){ .name = named, .size = -1, .line = scope->line, .kind = MENTION_FILE });
    for (const struct odl_statement *at = scope->first; at && !parse->stopped; at = at->next) {
        const struct odl_statement *pointer = at->block ? pointer_to(scope, at->block) : NULL;
        if (pointer)
            emit_object(parse, scope, pointer, at->block);
        else if (at->block)
            emit_scope(parse, at->block);
    }
}

void pds3_emit(struct parse *parse, const struct odl_block *top)
{
    parse->out->format = "PDS3 label";
    parse->out->holds_more = true;
    emit_scope(parse, top);
    /* A volume's table lists every file but itself and its label. */
    struct span table = file_of_pointer(odl_value(top, "^CHECKSUM_TABLE"), &(bool){ false });
    if (table.length && !parse->out->entries.count) {
        struct field fields[] = { saved_field(parse, "path", table),
                                  saved_field(parse, "checksum", span_of("")) };
        record_emit(parse, fields, COUNT(fields), 0, 0);
        parse->out->declared = true;
    }
}
