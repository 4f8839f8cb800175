/* A table's lines in the pane and in the full details. */
#include "table_info.h"

#define PANE_FIELD_LINES 4

static void add_amount(struct buffer *out, const char *before, int64_t count, const char *noun)
{
    buffer_format(out, "%s%s %s%s", before, label_count(count).text, noun, label_plural(count));
}

static void add_text_totals(const struct record_count *count, struct buffer *out)
{
    int64_t records = record_count_data(count);
    if (count->format == RECORDS_LINES)
        add_amount(out, "Text: ", records, "record");
    else
        add_amount(out, count->format == RECORDS_JSON_LINES ? "JSON Lines: " : "Table: ", records, "record");
    if (count->columns)
        add_amount(out, ", ", count->columns, "column");
    if (count->headers)
        add_amount(out, "; also ", count->headers, "header line");
    if (count->trailers)
        add_amount(out, count->headers ? " and " : "; also ", count->trailers, "trailer line");
    if (count->may_have_header)
        buffer_text(out, "; the first record may be a header");
    if (count->trailer_count >= 0)
        buffer_format(out, "; it states a count of %s", label_count(count->trailer_count).text);
    buffer_text(out, count->cut ? "; the last record is cut" : "");
}

static void describe_count(const struct record_count *count, struct lines *lines, struct buffer *text)
{
    if (count->format == RECORDS_BINARY || count->format == RECORDS_OTHER_TEXT)
        return;
    if (count->format == RECORDS_PARQUET) {
        add_amount(text, "Parquet: ", count->records, "record");
        add_amount(text, ", ", count->columns, "column");
    } else {
        add_text_totals(count, text);
    }
    lines_add(lines, count->cut ? paint_status_style(STATUS_UNLISTED) : A_NORMAL, text->data);
}

static void describe_fields_briefly(const struct parquet_schema *schema, struct lines *lines,
                                    struct buffer *text)
{
    size_t shown = 0;
    for (; shown < schema->fields.count && (int)text->length < PANE_FIELD_LINES * lines->width; shown++)
        buffer_format(text, "%s%s %s", shown ? ", " : "", schema->fields.items[shown].path,
                      schema->fields.items[shown].type.text);
    size_t rest = schema->fields.count - shown + schema->fields_left_out;
    if (rest)
        buffer_format(text, ", and %s more", label_count((int64_t)rest).text);
    lines_add(lines, A_DIM, buffer_string(text));
}

static void describe_fields(const struct parquet_schema *schema, struct lines *lines, struct buffer *text)
{
    struct parquet_widths widths = parquet_schema_widths(schema);
    EACH (i, schema->fields) {
        buffer_text(text, "  ");
        parquet_field_describe(&schema->fields.items[i], widths, text);
        lines_add(lines, A_NORMAL, text->data);
        buffer_cut(text, 0);
    }
    if (schema->fields_left_out) {
        buffer_format(text, "  and %s more, which the viewer shows",
                      label_count((int64_t)schema->fields_left_out).text);
        lines_add(lines, A_DIM, text->data);
    }
}

static void describe_schema(const struct parquet_schema *schema, bool in_full, struct lines *lines,
                            struct buffer *text)
{
    buffer_text(text, "Parquet: ");
    parquet_schema_totals(schema, text);
    if (in_full && *schema->writer)
        buffer_format(text, "; written by %s", schema->writer);
    lines_add(lines, A_NORMAL, text->data);
    buffer_cut(text, 0);
    if (in_full)
        describe_fields(schema, lines, text);
    else
        describe_fields_briefly(schema, lines, text);
}

void table_info_describe(const struct browser *browser, const struct node *node, bool in_full,
                         struct lines *lines)
{
    struct table_info info;
    struct buffer text = { 0 };
    enum table_progress progress = table_info_of(browser, node, &info);
    if (progress == TABLE_NOT_WANTED)
        return;
    if (progress == TABLE_AFTER_RUN)
        lines_add(lines, A_DIM, "Its records are counted once the files have been read.");
    else if (progress == TABLE_COUNTING)
        lines_add(lines, A_DIM, "counting its records");
    else if (info.failure)
        lines_add(lines, A_DIM, info.failure);
    else if (info.has_schema)
        describe_schema(&info.schema, in_full, lines, &text);
    else
        describe_count(&info.count, lines, &text);
    buffer_free(&text);
}
