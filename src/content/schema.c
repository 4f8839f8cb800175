/* A Parquet file's schema, as lines of text that stand in for its bytes. */
#include "state.h"

static struct span last_bytes(struct blocks *blocks, int64_t size, int64_t count)
{
    count = MIN(count, size);
    return span_to(blocks_peek(blocks, size - count, (size_t)count), (size_t)count);
}

static enum parquet_state read_schema(struct blocks *blocks, struct parquet_schema *schema, struct error *err)
{
    int64_t size = blocks_size(blocks);
    struct span tail = last_bytes(blocks, size, PARQUET_END_BYTES);
    int64_t tail_bytes = parquet_tail_bytes(tail, size);
    if (tail_bytes)
        tail = last_bytes(blocks, size, tail_bytes);
    if (!blocks->has_broken && !blocks->control->cancelled)
        return parquet_schema_read(tail, size, schema, err);
    error_set(err, 0, "cannot be read to its end: %s", blocks->has_broken ? blocks->error.text : "cancelled");
    return PARQUET_READ_FAILED;
}

enum parquet_state content_read_schema(struct file_content *content, struct parquet_schema *schema,
                                       struct error *err)
{
    *schema = (struct parquet_schema){ 0 };
    if (!content_ensure_open(content)) {
        error_set(err, 0, "cannot be read: %s", content->error.text);
        return PARQUET_READ_FAILED;
    }
    if (!content->is_parquet) {
        error_set(err, 0, "does not start as Parquet does");
        return PARQUET_DAMAGED;
    }
    blocks_use_layer(&content->blocks, LAYER_UNPACKED);
    return read_schema(&content->blocks, schema, err);
}

static void add_fields(const struct parquet_schema *schema, struct buffer *out)
{
    struct parquet_widths widths = parquet_schema_widths(schema);
    EACH (i, schema->fields) {
        parquet_field_describe(&schema->fields.items[i], widths, out);
        buffer_char(out, '\n');
    }
}

static void describe_end(const struct parquet_schema *schema, struct buffer *out)
{
    if (schema->fields_left_out)
        buffer_format(out, "%s more fields are not shown",
                      label_count((int64_t)schema->fields_left_out).text);
    else
        buffer_text(out, "End of the schema");
    if (*schema->writer)
        buffer_format(out, "; written by %s", schema->writer);
}

bool schema_load(struct file_content *content)
{
    struct content_schema *shown = &content->schema;
    if (shown->is_loaded)
        return true;
    struct parquet_schema schema;
    struct error err;
    shown->is_broken = content_read_schema(content, &schema, &err) != PARQUET_SOUND;
    shown->is_loaded = !content->blocks.control->cancelled;
    if (shown->is_loaded && shown->is_broken) {
        buffer_text(&shown->format, "Parquet");
        buffer_format(&shown->end_text, "The file %s.", err.text);
    } else if (shown->is_loaded) {
        buffer_text(&shown->format, "Parquet: ");
        parquet_schema_totals(&schema, &shown->format);
        add_fields(&schema, &content->blocks.substitute);
        describe_end(&schema, &shown->end_text);
    }
    parquet_schema_free(&schema);
    return shown->is_loaded;
}
