/* Blocks of KEY = value statements. Each block is a record, as FILE_SPEC is in a product delivery record. */
#include "odl.h"

#include <stdlib.h>

#define SURVEYED_LINES 400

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

static void emit_block(struct parse *parse, const struct odl_block *block)
{
    VECTOR(struct field) fields = { 0 };
    bool is_file = span_equals_nocase(block->name, "FILE_SPEC");
    for (const struct odl_statement *statement = block->first; statement; statement = statement->next) {
        struct field field = { odl_column_of(parse, statement->key), odl_plain_value(statement->value),
                               statement->key };
        if (!statement->block && field.column.role && !field.column.vague)
            PUSH(fields, field);
    }
    /* A delivery record's digests are optional, and its files are entries without them. */
    if (is_file)
        PUSH(fields, saved_field(parse, "checksum", span_of("")));
    parse->out->declared |= is_file;
    record_apply_algorithm(parse, fields.items, fields.count, block->line);
    if (is_file && !odl_value(block, "FILE_ID").length && !odl_value(block, "FILE_NAME").length)
        parse_damage(parse, block->line, "the FILE_SPEC has no FILE_ID");
    else if (fields.count)
        record_emit(parse, fields.items, fields.count, block->line,
                    RECORD_NEEDS_NAME | (block->parent ? RECORD_IS_INNER : 0));
    free(fields.items);
    for (const struct odl_statement *statement = block->first; statement && !parse->stopped;
         statement = statement->next)
        if (statement->block)
            emit_block(parse, statement->block);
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
