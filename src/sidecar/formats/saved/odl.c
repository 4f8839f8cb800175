/* Blocks of KEY = value statements. Each block is a record, as FILE_SPEC is in a product delivery record. */
#include "odl.h"

#include <stdlib.h>

#define SURVEYED_LINES 400
#define COMPARED_KEYS 32

static bool starts_delivery_record(struct span head)
{
    head = span_trim(span_to(head, 64));
    return span_starts_nocase(head, "ORIGINATING_SYSTEM") || span_starts_nocase(head, "TOTAL_FILE_COUNT");
}

/* A label is read only if it shows a digest, or is that of a volume's table of digests. */
bool odl_has_mark(struct span head)
{
    return starts_delivery_record(head) ||
           (span_starts_nocase(head, "PDS_VERSION_ID") && span_find(head, "^CHECKSUM_TABLE") < head.length);
}

static bool is_key(struct span key)
{
    key = span_from(key, span_starts_nocase(key, "^"));
    for (size_t i = 0; i < key.length; i++)
        if (!char_is_alphanumeric(key.at[i]) && key.at[i] != '_' && key.at[i] != ':')
            return false;
    return key.length;
}

/* It starts with a statement, and is a label or closes a block. */
static bool is_odl(struct span head, char line_end)
{
    bool has_started = false;
    for (size_t count = 0; head.length && count < SURVEYED_LINES; count++) {
        struct span line = span_trim(span_split(&head, line_end)),
                    key = span_trim(span_to(line, span_index(line, '=')));
        if (!line.length || span_starts_nocase(line, "/*") || span_starts_nocase(line, "#") ||
            span_starts_nocase(line, "CCSD"))
            continue;
        if (!has_started && (key.length == line.length || !is_key(key)))
            return false;
        has_started = true;
        if (span_equals_nocase(key, "PDS_VERSION_ID") || span_find(line, "END_OBJECT") < line.length ||
            span_among_nocase(span_strip(key, "", ";"), "end_object end_group"))
            return true;
    }
    return false;
}

struct column odl_column_of(struct parse *parse, struct span key)
{
    static const struct {
        const char *keys, *meaning;
    } synonyms[] = {
        { "file_id", "filename" },
        { "directory_id", "directory" },
        { "file_cksum_type cksum_type file_checksum_type checksum_type", "algorithm" },
        { "file_cksum_value cksum_value", "checksum" },
    };
    for (size_t i = 0; i < COUNT(synonyms); i++)
        if (span_among_nocase(key, synonyms[i].keys))
            return column_of(parse, span_of(synonyms[i].meaning));
    return column_of(parse, key);
}

struct block_record {
    struct parse *parse;
    const struct odl_block *block;
    bool is_file_spec;
    VECTOR(struct field) fields;
};

static bool has_role(const struct block_record *record, enum column_role role)
{
    EACH (i, record->fields)
        if (record->fields.items[i].column.role == role)
            return true;
    return false;
}

static void emit_record(struct block_record *record)
{
    struct parse *parse = record->parse;
    const struct odl_block *block = record->block;
    bool has_name = has_role(record, COLUMN_NAME), has_digest = has_role(record, COLUMN_DIGEST);
    /* A delivery record's digests are optional, and its files are entries without them. */
    if (record->is_file_spec)
        PUSH(record->fields, saved_field(parse, "checksum", span_of("")));
    record_apply_algorithm(parse, record->fields.items, record->fields.count, block->line);
    if (record->is_file_spec && !has_name)
        parse_damage(parse, block->line, "the FILE_SPEC has no FILE_ID");
    else if (has_digest && !has_name && block->parent && parse->out->entries.count)
        parse_damage(parse, block->line, "the digest names no file");
    else if (record->fields.count)
        record_emit(parse, record->fields.items, record->fields.count, block->line,
                    RECORD_NEEDS_NAME | (block->parent ? RECORD_IS_INNER : 0));
    record->fields.count = 0;
}

/* A key that comes again starts the next file's record. */
static void add_statement(struct block_record *record, const struct odl_statement *statement)
{
    struct parse *parse = record->parse;
    struct field field = { odl_column_of(parse, statement->key), odl_plain_value(statement->value),
                           statement->key };
    if (file_name_is_unmistakable(field.key) &&
        digest_lookalike(field.value).length >= 32) { /* a.csv = digest */
        struct field pair[] = { saved_field(parse, "path", field.key),
                                saved_field(parse, "checksum", field.value) };
        record_emit(parse, pair, COUNT(pair), statement->line, 0);
        return;
    }
    if (!field.column.role)
        return;
    for (size_t i = 0; i < MIN(record->fields.count, COMPARED_KEYS); i++)
        if (span_equal(record->fields.items[i].key, field.key))
            emit_record(record);
    PUSH(record->fields, field);
}

/* An inner block with a digest and no name is of the file that the outer one names. */
static bool is_part_of_parent(struct parse *parse, const struct odl_block *block)
{
    bool has_digest = false, has_name = false;
    for (const struct odl_statement *at = block->first; at; at = at->next) {
        enum column_role role = odl_column_of(parse, at->key).role;
        has_digest |= role == COLUMN_DIGEST;
        has_name |= role == COLUMN_NAME || at->block;
    }
    return has_digest && !has_name && block->parent->parent && !span_equals_nocase(block->name, "FILE_SPEC");
}

static void emit_block(struct parse *parse, const struct odl_block *block)
{
    struct block_record record = { parse, block, span_equals_nocase(block->name, "FILE_SPEC") };
    for (const struct odl_statement *at = block->first; at; at = at->next) {
        if (!at->block)
            add_statement(&record, at);
        else if (is_part_of_parent(parse, at->block))
            for (const struct odl_statement *inner = at->block->first; inner; inner = inner->next)
                add_statement(&record, inner);
    }
    parse->out->declared |= record.is_file_spec;
    emit_record(&record);
    free(record.fields.items);
    for (const struct odl_statement *at = block->first; at && !parse->stopped; at = at->next)
        if (at->block && !is_part_of_parent(parse, at->block))
            emit_block(parse, at->block);
}

bool odl_read(struct parse *parse)
{
    bool is_delivery_record =
        starts_delivery_record(parse->head) && span_find(parse->head, "OBJECT") < parse->head.length;
    if (!is_delivery_record && !is_odl(parse->head, parse->text->line_end))
        return false;
    const struct odl_block *top = odl_parse(parse);
    if (parse->stopped)
        return true;
    if (odl_value(top, "PDS_VERSION_ID").length) {
        pds3_emit(parse, top);
        return true;
    }
    emit_block(parse, top);
    parse->out->format = parse->out->declared ? "product delivery record" : "blocks of keys and values";
    parse->out->holds_more |= !parse->out->declared;
    return true;
}
