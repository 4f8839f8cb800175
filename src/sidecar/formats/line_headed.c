/* A name on a line of its own, with its digests on the lines below: release notes in plain text or Markdown,
 * and what gsutil and gcloud print. A name and the lines below it are one record. */
#include "line_headed.h"
#include "lines.h"
#include "totals.h"

#include <stdlib.h>
#include <string.h>

#define SURVEYED_LINES 300
#define DESCRIPTION_LINE_LIMIT 3
#define BLOCK_FIELD_LIMIT 64

bool headed_is_cloud_listing(struct span head)
{
    struct span first = span_trim(span_to(span_to(head, 2 * KIB), span_index(span_to(head, 2 * KIB), '\n')));
    return (span_starts_nocase(head, "gs://") || span_starts_nocase(head, "Hashes [")) &&
           span_ends_nocase(first, ":");
}

struct survey {
    size_t pairs;            /* of a name and then a digest, which no other grammar reads */
    size_t below, above;     /* how often a digest is right below a name, and right above one */
    size_t others;           /* lines with a digest and a name */
    bool starts_with_digest; /* before any name */
};

/* "File: a.csv" over "MD5: ..." is a stanza, and "a.csv:" over bare digits is how gpg wraps a line. */
static bool has_other_grammar(const struct headed_line *name, const struct headed_line *digest)
{
    if (name->is_marked_up || digest->is_marked_up)
        return false;
    return name->key.length ? digest->key.length != 0 : name->has_colon && !digest->key.length;
}

static struct survey survey_of(struct parse *parse)
{
    struct survey survey = { 0 };
    struct headed_line name = { .kind = HEADED_BLANK }, last = name;
    bool has_names = false;
    struct span rest = parse->head;
    for (size_t count = 0; rest.length && count < SURVEYED_LINES && survey.others < survey.pairs + 8;
         count++) {
        struct headed_line line = headed_line_of(parse, span_split(&rest, parse->text->line_end));
        bool is_name = line.kind == HEADED_NAME || line.kind == HEADED_OBJECT;
        if (line.kind == HEADED_DIGEST) {
            survey.pairs += name.kind && (name.kind == HEADED_OBJECT || !has_other_grammar(&name, &line));
            survey.below += last.kind == HEADED_NAME;
            survey.starts_with_digest |= !has_names;
            name.kind = HEADED_BLANK;
        }
        survey.above += line.kind == HEADED_NAME && last.kind == HEADED_DIGEST;
        survey.others += line.kind == HEADED_ENTRY;
        has_names |= is_name || line.kind == HEADED_WORD;
        name = is_name ? line : name;
        last = line;
    }
    return survey;
}

/* If digests stand above their names, every pair that this grammar made would be wrong. */
static bool is_headed(struct parse *parse)
{
    struct span start = span_trim(parse->head);
    if (parse->name.control || span_starts_nocase(start, "{") || span_starts_nocase(start, "<") ||
        span_among_nocase(path_extension(span_of(parse->options->name)), "json yml yaml dvc"))
        return false;
    if (headed_is_cloud_listing(parse->head))
        return true;
    struct survey survey = survey_of(parse);
    bool is_reversed =
        survey.starts_with_digest || (survey.above > survey.below && survey.above >= survey.pairs);
    return survey.pairs > survey.others && !is_reversed;
}

bool sidecar_read_headed(struct parse *parse)
{
    if (!is_headed(parse))
        return false;
    parse->out->format = "names with digests below them";
    return lines_read(parse, true);
}

static void add_field(struct headed *block, struct column column, struct span key, struct span value)
{
    value.at = arena_copy(&block->text, value.at, value.length);
    key.at = arena_copy(&block->text, key.at, key.length);
    PUSH(block->fields, (struct field){ column, value, key });
}

/* A bucket's listing has folders and earlier versions too, and its total counts them. */
static void emit_object(struct lines *lines)
{
    struct headed *block = &lines->headed;
    struct span name = block->fields.items[0].value;
    if (span_ends_nocase(name, "/") || span_ends_nocase(name, "/ ") || block->is_noncurrent) {
        block->uncounted_objects += block->fields.count > 1;
        if (block->is_noncurrent)
            parse_unused(lines->parse, "earlier versions of objects were not checked");
        return;
    }
    if (block->is_transcoded && !compression_of_name(name)) {
        parse_unused(lines->parse,
                     "digests of objects that are unpacked when they are downloaded were not checked");
        block->fields.count = 1;
    }
    lines->parse->out->declared |= block->is_cloud_listing;
    PUSH(block->fields, (struct field){ { .role = COLUMN_DIGEST }, span_of(""), span_of("") });
    record_emit(lines->parse, block->fields.items, block->fields.count, block->line, 0);
}

void headed_flush(struct lines *lines)
{
    struct headed *block = &lines->headed;
    if (block->kind == HEADED_OBJECT) {
        emit_object(lines);
    } else if (block->has_digest) {
        record_apply_algorithm(lines->parse, block->fields.items, block->fields.count, block->line);
        record_emit(lines->parse, block->fields.items, block->fields.count, block->line, 0);
        block->margin_of_names = block->margin + 1;
    } else if (block->kind == HEADED_NAME) {
        struct span name = block->fields.items[0].value;
        bool is_like_others = !block->margin_of_names || block->margin_of_names == block->margin + 1;
        lines_mention(lines, block->line, name,
                      shape_word_count(name) <= 2 && is_like_others ? MENTION_DAMAGE : MENTION_DOUBTFUL);
    } else if (block->kind == HEADED_WORD && block->margin_of_names == block->margin + 1) {
        lines_mention(lines, block->line, block->fields.items[0].value, MENTION_DOUBTFUL);
    }
    block->kind = HEADED_BLANK;
    block->has_digest = block->is_noncurrent = block->is_transcoded = false;
    block->fields.count = block->field_margin = block->description_lines = 0;
    arena_reset(&block->text);
}

static bool open_block(struct lines *lines, const struct headed_line *line)
{
    struct headed *block = &lines->headed;
    headed_flush(lines);
    stanza_flush(lines, true);
    block->kind = line->kind;
    block->line = lines->number;
    block->margin = line->margin;
    add_field(block, column_of(lines->parse, span_of("path")), span_of("path"), line->value);
    block->fields.items[0].doubtful = line->kind == HEADED_WORD && shape_of(line->value) != SHAPE_FILE;
    if (line->kind == HEADED_OBJECT)
        lines->parse->out->format = "Google Cloud Storage listing";
    return true;
}

/* A second digest by one algorithm is that of a file whose name was lost. */
static bool contradicts_block(const struct headed *block, struct method method, struct span value)
{
    struct parsed_digest digest, earlier;
    if (!digest_parse(value, method, &digest))
        return false;
    EACH (i, block->fields) {
        const struct field *field = &block->fields.items[i];
        if (field->column.role == COLUMN_DIGEST && !field->column.etag &&
            digest_parse(field->value, field->column.method, &earlier) &&
            method_equal(earlier.digest.method, digest.digest.method) &&
            memcmp(earlier.digest.bytes, digest.digest.bytes, digest.digest.method.length) != 0)
            return true;
    }
    return false;
}

static bool read_digest(struct lines *lines, struct headed_line *line)
{
    struct headed *block = &lines->headed;
    struct parsed_digest digest;
    if (!line->key.length && digest_parse(line->value, block->label, &digest) && !digest.guessed)
        line->column.method = digest.digest.method;
    if (!block->kind || (!line->column.etag && contradicts_block(block, line->column.method, line->value))) {
        headed_flush(lines);
        parse_damage(lines->parse, lines->number, "the digest has no file name above it");
        return true;
    }
    add_field(block, line->column, line->key, line->value);
    return block->has_digest = true;
}

/* "TOTAL: 3 objects, 1833 bytes (1.79 KiB)". */
static bool read_total_of_objects(struct lines *lines, struct span text)
{
    int64_t objects = 0;
    if (!span_equals_nocase(span_word(&text), "total:") || !span_number(span_word(&text), &objects) ||
        !span_starts_nocase(span_trim(text), "objects,"))
        return false;
    headed_flush(lines);
    totals_keep(
        lines->parse,
        (struct total){ TOTAL_FILES, 0, MAX(objects - lines->headed.uncounted_objects, 0), lines->number });
    lines->headed.uncounted_objects = 0;
    return true;
}

/* Lines that are further in hold an object's ACL, or what its owner wrote of it. */
static bool read_fact_of_object(struct lines *lines, struct headed_line *line)
{
    struct headed *block = &lines->headed;
    block->field_margin = block->field_margin ? block->field_margin : line->margin;
    if (line->margin != block->field_margin)
        return true;
    block->is_noncurrent |= span_equals_nocase(line->key, "Noncurrent time");
    block->is_transcoded |=
        span_equals_nocase(line->key, "Content-Encoding") && span_equals_nocase(line->value, "gzip");
    if (span_starts_nocase(line->key, "Hash (") && !span_equals_nocase(line->value, "encrypted"))
        return read_digest(lines, line);
    if (line->column.etag || span_equals_nocase(line->key, "Content-Length"))
        add_field(block, line->column, line->key, line->value);
    return true;
}

/* Text that is further in than a name is about that file. So are a few lines before its digest, unless they
 * could head another file. */
static bool describes_file(struct headed *block, const struct headed_line *line)
{
    if (!block->kind || (line->kind != HEADED_WORD && line->kind != HEADED_PROSE))
        return false;
    if (line->margin > block->margin)
        return true;
    bool may_be_heading = line->is_title || (line->kind == HEADED_WORD && shape_word_count(line->value) == 1);
    for (struct span rest = line->value, word; (word = span_word(&rest)).length;)
        may_be_heading |= file_name_is_unmistakable(span_strip(word, "\"'`(", "\"'`):,."));
    return block->kind == HEADED_NAME && !block->has_digest && !may_be_heading &&
           block->description_lines++ < DESCRIPTION_LINE_LIMIT;
}

/* It may still name another file, or tell of one that could not be read. */
static bool read_remark(struct lines *lines, const struct headed_line *line, struct span text)
{
    lines->parse->out->holds_more = true;
    bool is_name = shape_word_count(line->value) == 1 && file_name_is_unmistakable(line->value);
    if (is_name && !entry_name_is_url(line->value) &&
        !span_equal(line->value, span_of(path_base(lines->headed.fields.items[0].value.at))))
        lines_mention(lines, lines->number, line->value, MENTION_DOUBTFUL);
    else if (!is_name && line->kind != HEADED_WORD)
        line_without_digest(lines, text);
    return true;
}

bool line_headed(struct lines *lines, struct span text)
{
    struct headed *block = &lines->headed;
    struct headed_line line = headed_line_of(lines->parse, text);
    bool follows_blank = block->follows_blank;
    block->follows_blank = line.kind == HEADED_BLANK;
    if (block->fields.count == BLOCK_FIELD_LIMIT)
        headed_flush(lines);
    if (line.kind == HEADED_BLANK || read_total_of_objects(lines, text))
        return true;
    if (block->kind == HEADED_OBJECT && line.kind != HEADED_OBJECT &&
        (char_is_blank(text.at[0]) || line.kind == HEADED_DIGEST ||
         (block->fields.count > 1 && !span_strip(text, "[]{},", "").length)))
        return read_fact_of_object(lines, &line);
    if (line.kind == HEADED_NAME || line.kind == HEADED_OBJECT)
        return open_block(lines, &line);
    if (describes_file(block, &line))
        return read_remark(lines, &line, text);
    if (span_starts_nocase(text, "Hashes [") ||
        span_ends_nocase(span_word(&(struct span){ text.at, text.length }), "Exception:")) {
        parse_damage(lines->parse, lines->number,
                     "gsutil failed or was stopped, so the list may not be whole");
        return true;
    }
    if (line.kind == HEADED_WORD) {
        lines->parse->out->holds_more |= shape_of(line.value) != SHAPE_FILE;
        return open_block(lines, &line);
    }
    if (line.kind == HEADED_DIGEST)
        return read_digest(lines, &line);
    if (line.kind == HEADED_LABEL) {
        block->label = line.column.method;
        return true;
    }
    if (line.kind != HEADED_FACT || !block->kind ||
        (block->has_digest && follows_blank && line.margin <= block->margin)) {
        headed_flush(lines);
        return false;
    }
    if (!line.column.role)
        return read_remark(lines, &line, text);
    add_field(block, line.column, line.key, line.value);
    return true;
}

void headed_finish(struct lines *lines)
{
    headed_flush(lines);
    free(lines->headed.fields.items);
    arena_free(&lines->headed.text);
}
