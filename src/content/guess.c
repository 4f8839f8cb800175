/* Telling text, tables and other files apart, by their start and their name. */
#include "state.h"

#define UTF8_BOM "\xef\xbb\xbf"

static struct span extension_of(const char *name)
{
    struct span whole = span_of(name), last = path_extension(whole);
    return compression_of_name(whole) ? path_extension(span_to(whole, whole.length - last.length - 1)) : last;
}

/* True if it should open as a table. One that only may be a table is still set up as one. */
static bool detect_table(struct file_content *content, struct span head)
{
    struct span extension = extension_of(content->node->name);
    /* A header must end within the sample, so that is larger if the first line is long. */
    size_t size =
        span_index(head, content->blocks.line_end) < head.length / 4 ? BLOCK_BYTES : TABLE_ROW_BYTES;
    struct span sample = blocks_peek(&content->blocks, 0, size);
    bool is_all = sample.length < size;
    sample = span_from(sample, (size_t)content->bom_length);
    if (span_starts_nocase(span_trim(sample), "{"))
        return json_lines_detect(content, sample) ||
               (content->table.format && span_among_nocase(extension, "jsonl ndjson"));
    if (span_starts_nocase(span_trim(sample), "<"))
        return false;
    bool is_regular =
        csv_detect(content, sample, is_all, span_among_nocase(extension, "tsv tab") ? '\t' : ',');
    if (span_among_nocase(extension, "csv tsv tab psv"))
        return content->table.format;
    return is_regular && content->table.header.start == content->bom_length;
}

enum content_mode guess_mode(struct file_content *content)
{
    struct span head = blocks_peek(&content->blocks, 0, 1);
    if (parquet_has_signature(head) && !content->options.is_list) {
        /* To reach its footer, a stream has to be read to its end. A long one waits to be asked. */
        int64_t stored_size = content->blocks.file.stored.size;
        content->is_parquet = true;
        content->schema.is_awaited =
            !content->blocks.is_stream || (stored_size >= 0 && stored_size <= CACHED_BLOCKS * BLOCK_BYTES);
        return CONTENT_HEX;
    }
    content->is_text = table_looks_like_text(head, false) || !content->blocks.line_end;
    if (!content->is_text)
        return content->options.is_list ? CONTENT_TEXT : CONTENT_HEX;
    content->has_crlf =
        span_find(span_to(head, TEXT_SAMPLE_BYTES), "\r\n") < MIN(head.length, TEXT_SAMPLE_BYTES);
    content->bom_length = span_equal(span_to(head, 3), span_of(UTF8_BOM)) ? 3 : 0;
    return detect_table(content, head) && !content->options.is_list ? CONTENT_TABLE : CONTENT_TEXT;
}

void guess_describe(const struct file_content *content, struct buffer *out)
{
    const struct blocks *blocks = &content->blocks;
    buffer_text(out, content->mode == CONTENT_TABLE    ? content->table.name
                     : content->mode == CONTENT_SCHEMA ? content->schema.format.data
                     : content->mode == CONTENT_TEXT   ? "text"
                                                       : "hex");
    if (blocks->compression)
        buffer_format(out, blocks->unpacks ? ", %s" : ", %s as stored",
                      compression_name(blocks->compression));
    if (content->mode == CONTENT_HEX || content->shows_stored)
        return;
    if (blocks->decodes)
        buffer_format(out, ", %s", content->options.encoding ? content->options.encoding : "UTF-16/32");
    buffer_text(out, content->bom_length ? ", BOM" : "");
    buffer_text(out, content->has_crlf                              ? ", CRLF"
                     : content->is_text && blocks->line_end == '\r' ? ", CR"
                                                                    : "");
}
