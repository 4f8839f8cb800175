/* The schema as a tree, and as people know it: without the levels that only encode a list or a map. */
#include "footer.h"
#include "sumsight/width.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define NAME_SHOWN_BYTES ((size_t)200)
#define PATH_WIDTH_LIMIT 48 /* a longer path moves only its own line's type */
/* Each path repeats its parents' names, so a small footer can stand for much more text. */
#define PATH_BYTES_LIMIT (32 * MIB)

enum parquet_state schema_link(struct footer *footer, struct error *err)
{
    struct element *elements = footer->elements.items;
    int32_t left[PARQUET_DEPTH_LIMIT + 1] = { elements[0].children }; /* children to come, at each depth */
    uint32_t parent = 0;
    for (uint32_t i = 1; i < footer->elements.count; i++) {
        int depth = elements[parent].depth;
        if (depth == PARQUET_DEPTH_LIMIT)
            return FAIL_AS(PARQUET_UNREADABLE, err, "has a Parquet schema that is nested more than %d deep",
                           PARQUET_DEPTH_LIMIT);
        if (!left[depth]-- || elements[i].repetition > REPEATED)
            return FAIL_AS(PARQUET_DAMAGED, err, "has a damaged Parquet schema");
        elements[i].parent = parent;
        elements[i].depth = (uint8_t)(depth + 1);
        footer->columns += element_is_column(&elements[i]);
        left[depth + 1] = elements[i].children;
        for (parent = i; parent && !left[elements[parent].depth];)
            parent = elements[parent].parent;
    }
    return parent || left[0] ? FAIL_AS(PARQUET_DAMAGED, err, "has a damaged Parquet schema") : PARQUET_SOUND;
}

static const struct element *parent_of(const struct footer *footer, const struct element *element)
{
    return &footer->elements.items[element->parent];
}

/* Whether it is the repeated level inside a list or a map. */
static bool is_entry(const struct footer *footer, const struct element *element)
{
    const struct element *parent = parent_of(footer, element);
    bool in_collection = parent->logical.kind == LOGICAL_LIST || parent->logical.kind == LOGICAL_MAP;
    return element->depth > 1 && in_collection && parent->children == 1 && element->repetition == REPEATED;
}

/* Whether it is an entry that only holds a list's item. In older files the entry may be the item itself. */
static bool wraps_item(const struct footer *footer, const struct element *element)
{
    return is_entry(footer, element) && parent_of(footer, element)->logical.kind == LOGICAL_LIST &&
           element->children == 1 && element[1].repetition != REPEATED &&
           !span_equal(element->name, span_of("array")) && !span_ends_nocase(element->name, "_tuple");
}

static bool is_hidden(const struct footer *footer, const struct element *element)
{
    return !element->depth || wraps_item(footer, element) ||
           (is_entry(footer, element) && parent_of(footer, element)->logical.kind == LOGICAL_MAP &&
            element->children);
}

/* Writers differ on what they call a list's item, so it has no name here. */
static bool has_own_name(const struct footer *footer, const struct element *element)
{
    return !is_entry(footer, element) && !wraps_item(footer, parent_of(footer, element));
}

uint64_t schema_hash(const struct footer *footer)
{
    uint64_t hash = 0;
    EACH (i, footer->elements) {
        const struct element *element = &footer->elements.items[i];
        if (is_hidden(footer, element))
            continue;
        struct label type = element_type_name(element);
        const uint8_t shape[] = { element->depth, element->repetition == REPEATED };
        if (has_own_name(footer, element))
            hash = XXH3_64bits_withSeed(element->name.at, element->name.length, hash);
        hash = XXH3_64bits_withSeed(type.text, strlen(type.text), hash);
        hash = XXH3_64bits_withSeed(shape, sizeof shape, hash);
    }
    return hash | 1;
}

static void add_name(struct span name, struct buffer *out)
{
    text_escape(out, span_to(name, NAME_SHOWN_BYTES), false);
    buffer_text(out, name.length > NAME_SHOWN_BYTES ? "..." : "");
}

static void add_path(const struct footer *footer, const struct element *element, struct buffer *out)
{
    if (element->depth > 1)
        add_path(footer, parent_of(footer, element), out);
    if (has_own_name(footer, element)) {
        buffer_text(out, element->depth > 1 ? "." : "");
        add_name(element->name, out);
    }
    if (element->repetition == REPEATED)
        buffer_text(out, "[]");
}

void schema_column_path(const struct footer *footer, size_t column, struct buffer *out)
{
    EACH (i, footer->elements)
        if (element_is_column(&footer->elements.items[i]) && column-- == 0)
            add_path(footer, &footer->elements.items[i], out);
}

static void add_fields(const struct footer *footer, struct parquet_schema *schema)
{
    struct buffer path = { 0 };
    size_t path_bytes = 0;
    EACH (i, footer->elements) {
        const struct element *element = &footer->elements.items[i];
        if (is_hidden(footer, element))
            continue;
        if (path_bytes > PATH_BYTES_LIMIT) {
            schema->fields_left_out++;
            continue;
        }
        buffer_cut(&path, 0);
        add_path(footer, element, &path);
        path_bytes += path.length;
        PUSH(schema->fields,
             (struct parquet_field){ arena_text(&schema->text, path.data), element_type_name(element),
                                     element->repetition == OPTIONAL });
    }
    buffer_free(&path);
}

enum parquet_state parquet_schema_read(struct span tail, int64_t size, struct parquet_schema *schema,
                                       struct error *err)
{
    struct footer footer;
    enum parquet_state state = footer_read(&footer, tail, size, err);
    *schema = (struct parquet_schema){ 0 };
    if (state == PARQUET_SOUND) {
        schema->rows = footer.rows;
        schema->columns = (int64_t)footer.columns;
        schema->row_groups = (int64_t)footer.row_groups;
        schema->is_summary = footer.is_summary;
        struct buffer writer = { 0 };
        add_name(footer.writer.at ? footer.writer : span_of(""), &writer);
        schema->writer = arena_text(&schema->text, buffer_string(&writer));
        buffer_free(&writer);
        add_fields(&footer, schema);
    }
    footer_free(&footer);
    return state;
}

void parquet_schema_totals(const struct parquet_schema *schema, struct buffer *out)
{
    buffer_format(out, "%s record%s%s, %s column%s, %s row group%s", label_count(schema->rows).text,
                  label_plural(schema->rows), schema->is_summary ? " in other files" : "",
                  label_count(schema->columns).text, label_plural(schema->columns),
                  label_count(schema->row_groups).text, label_plural(schema->row_groups));
}

void parquet_schema_free(struct parquet_schema *schema)
{
    free(schema->fields.items);
    arena_free(&schema->text);
    *schema = (struct parquet_schema){ 0 };
}

struct parquet_widths parquet_schema_widths(const struct parquet_schema *schema)
{
    struct parquet_widths widths = { 0 };
    EACH (i, schema->fields) {
        int path_width = width_of_text(schema->fields.items[i].path);
        widths.path = MAX(widths.path, MIN(path_width, PATH_WIDTH_LIMIT));
        widths.type = MAX(widths.type, (int)strlen(schema->fields.items[i].type.text));
    }
    return widths;
}

void parquet_field_describe(const struct parquet_field *field, struct parquet_widths widths,
                            struct buffer *out)
{
    int padding = widths.path - width_of_text(field->path);
    buffer_format(out, "%s%*s  %-*s  %s", field->path, MAX(padding, 0), "", widths.type, field->type.text,
                  field->is_optional ? "optional" : "required");
}
