#include "blocks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Up to here a local file is read from its start just to number its lines, which takes a few milliseconds. */
#define LINE_COUNTING_BYTES ((int64_t)(8 * MIB))

static ssize_t read_stored(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct blocks *blocks = (struct blocks *)stream;
    struct file *file = &blocks->file;
    if (blocks->control->cancelled) {
        error_set(err, ECANCELED, "not read");
        return -1;
    }
    blocks->control->offset = file->offset;
    blocks->control->size = file->stored.size;
    if (file->offset < (int64_t)blocks->stored_head.length) {
        size = MIN(size, blocks->stored_head.length - (size_t)file->offset);
        memcpy(data, blocks->stored_head.data + file->offset, size);
        file->offset += (int64_t)size;
        return (ssize_t)size;
    }
    /* An archive fails the whole read that ends a member with a bad CRC, so the last byte is read alone. */
    int64_t left = file->stored.size - file->offset;
    file->stored.head_bytes = file->offset + BLOCK_BYTES;
    return file->stream.read(&file->stream, data, left > 1 ? MIN(size, (size_t)left - 1) : size, err);
}

static void stop_stream(struct blocks *blocks)
{
    decoder_close(blocks->decoder);
    unpacker_close(blocks->unpacker);
    reader_close(&blocks->encoded);
    reader_close(&blocks->packed);
    blocks->decoder = NULL;
    blocks->unpacker = NULL;
    blocks->stream = NULL;
}

static void start_stream(struct blocks *blocks)
{
    stop_stream(blocks);
    blocks->file.offset = blocks->next_index = 0;
    blocks->stream = &blocks->stored;
    if (blocks->unpacks) {
        reader_open(&blocks->packed, blocks->stream);
        blocks->unpacker = unpacker_open(&blocks->packed, blocks->compression, INT64_MAX);
        blocks->stream = unpacker_stream(blocks->unpacker);
    }
    if (blocks->decodes) {
        reader_open(&blocks->encoded, blocks->stream);
        blocks->decoder = decoder_open(&blocks->encoded, blocks->options->encoding);
        blocks->stream = decoder_stream(blocks->decoder);
    }
}

static struct span bytes_of(const struct block *block)
{
    return (struct span){ block->data, block->length };
}

static char line_end_of(struct span head, bool is_list)
{
    if (span_index(head, '\n') < head.length)
        return '\n';
    if (is_list && span_index(head, '\0') < head.length)
        return '\0';
    return span_index(head, '\r') < head.length ? '\r' : '\n';
}

int64_t blocks_count_line_ends(const struct blocks *blocks, struct span text)
{
    int64_t count = 0;
    const char *end = text.at + text.length;
    for (const char *at = text.at; (at = memchr(at, blocks->line_end, (size_t)(end - at))); at++)
        count++;
    return count;
}

static struct block *cached(struct blocks *blocks, int64_t index)
{
    struct block *block = index >= 0 ? &blocks->cache[index % CACHED_BLOCKS] : NULL;
    return block && block->data && block->index == index ? block : NULL;
}

static void number_from_neighbours(struct blocks *blocks, struct block *block)
{
    const struct block *before = cached(blocks, block->index - 1), *after = cached(blocks, block->index + 1);
    if (!block->index)
        block->line_ends_before = 0;
    else if (before && before->line_ends_before >= 0 && !before->is_broken)
        block->line_ends_before = before->line_ends_before + before->line_ends;
    else if (after && after->line_ends_before >= 0 && !block->is_broken)
        block->line_ends_before = after->line_ends_before - block->line_ends;
}

/* NULL if it was cancelled. */
static struct block *read_block(struct blocks *blocks, struct stream *from, int64_t index)
{
    struct block *block = &blocks->cache[index % CACHED_BLOCKS];
    *block =
        (struct block){ block->data ? block->data : xmalloc(BLOCK_BYTES), index, .line_ends_before = -1 };
    struct error err;
    ssize_t got = 1;
    while (block->length < BLOCK_BYTES && got > 0) {
        got = from->read(from, block->data + block->length, BLOCK_BYTES - block->length, &err);
        block->length += (size_t)MAX(got, 0);
    }
    if (got < 0 && blocks->control->cancelled) {
        block->index = -1;
        stop_stream(blocks);
        return NULL;
    }
    block->is_broken = got < 0;
    if (block->is_broken) {
        blocks->has_broken = true;
        blocks->error = err;
    }
    if (!index)
        blocks->line_end = line_end_of(bytes_of(block), blocks->options->is_list);
    block->line_ends = blocks_count_line_ends(blocks, bytes_of(block));
    number_from_neighbours(blocks, block);
    return block;
}

static struct block *stream_to(struct blocks *blocks, int64_t index)
{
    if (!blocks->stream || blocks->next_index > index)
        start_stream(blocks);
    while (!blocks->control->cancelled) {
        struct block *block = read_block(blocks, blocks->stream, blocks->next_index++);
        if (!block)
            break;
        if (block->length < BLOCK_BYTES) {
            blocks->size = block->index * BLOCK_BYTES + (int64_t)block->length;
            stop_stream(blocks);
            return block->index == index ? block : NULL;
        }
        if (block->index == index)
            return block;
    }
    return NULL;
}

/* The last block is a short one, if need be of no bytes. NULL past that, and if it was cancelled. */
static struct block *block_at(struct blocks *blocks, int64_t index)
{
    struct block *block = cached(blocks, index);
    if (block && block->line_ends_before < 0)
        number_from_neighbours(blocks, block);
    if (block || blocks->control->cancelled || (blocks->size >= 0 && index > blocks->size / BLOCK_BYTES))
        return block;
    if (blocks->substitutes) {
        struct span text = { buffer_string(&blocks->substitute), blocks->substitute.length };
        struct span_stream rest = span_stream(span_from(text, (size_t)(index * BLOCK_BYTES)));
        return read_block(blocks, &rest.stream, index);
    }
    if (blocks->is_stream)
        return stream_to(blocks, index);
    blocks->file.offset = index * BLOCK_BYTES;
    return read_block(blocks, &blocks->stored, index);
}

static struct span rest_of_block(struct blocks *blocks, int64_t offset)
{
    const struct block *block = block_at(blocks, offset / BLOCK_BYTES);
    size_t start = (size_t)(offset % BLOCK_BYTES);
    return block && start < block->length ? span_from(bytes_of(block), start) : span_of("");
}

struct span blocks_peek(struct blocks *blocks, int64_t offset, size_t size)
{
    struct span part = rest_of_block(blocks, offset);
    if (part.length >= size || !part.length || (offset + (int64_t)part.length) % BLOCK_BYTES)
        return part;
    struct buffer *joined = &blocks->joined;
    buffer_cut(joined, 0);
    while (part.length) {
        buffer_add(joined, part.at, MIN(part.length, size - joined->length));
        part = joined->length < size ? rest_of_block(blocks, offset + (int64_t)joined->length) : span_of("");
    }
    return (struct span){ joined->data, joined->length };
}

bool blocks_is_broken_at(struct blocks *blocks, int64_t offset)
{
    const struct block *block = block_at(blocks, offset / BLOCK_BYTES);
    return !block || block->is_broken;
}

int64_t blocks_size(struct blocks *blocks)
{
    if (blocks->size < 0)
        stream_to(blocks, INT64_MAX);
    return MAX(blocks->size, 0);
}

int64_t blocks_line_at(struct blocks *blocks, int64_t offset)
{
    int64_t index = offset / BLOCK_BYTES;
    const struct block *block = block_at(blocks, index);
    if (block && block->line_ends_before < 0 && offset <= LINE_COUNTING_BYTES &&
        !blocks->file.stored.store->is_server)
        for (int64_t i = 0; i <= index; i++)
            block = block_at(blocks, i);
    if (!block || block->line_ends_before < 0)
        return 0;
    struct span before = span_to(bytes_of(block), (size_t)(offset % BLOCK_BYTES));
    return 1 + block->line_ends_before + blocks_count_line_ends(blocks, before);
}

int64_t blocks_find_line(struct blocks *blocks, int64_t line)
{
    int64_t to_pass = line - 1;
    const struct block *block = block_at(blocks, 0);
    while (block && block->line_ends < to_pass) {
        to_pass -= block->line_ends;
        block = block->is_broken ? NULL : block_at(blocks, block->index + 1);
    }
    if (!block)
        return -1;
    struct span rest = bytes_of(block);
    while (to_pass-- > 0)
        span_split(&rest, blocks->line_end);
    int64_t offset = block->index * BLOCK_BYTES + (int64_t)(block->length - rest.length);
    return blocks_peek(blocks, offset, 1).length ? offset : -1;
}

static void start_layer(struct blocks *blocks, bool unpacks, bool decodes, bool substitutes)
{
    const struct store_file *stored = &blocks->file.stored;
    stop_stream(blocks);
    for (size_t i = 0; i < CACHED_BLOCKS; i++)
        blocks->cache[i].index = -1;
    blocks->has_broken = false;
    blocks->unpacks = unpacks;
    blocks->decodes = decodes;
    blocks->substitutes = substitutes;
    blocks->is_stream = !substitutes && (unpacks || decodes || stored->is_slow_to_seek || stored->size < 0);
    blocks->size = substitutes ? (int64_t)blocks->substitute.length : blocks->is_stream ? -1 : stored->size;
    block_at(blocks, 0); /* which tells how its lines end */
}

bool blocks_use_layer(struct blocks *blocks, enum layer layer)
{
    bool substitutes = layer == LAYER_SUBSTITUTE;
    bool unpacks = blocks->compression && layer >= LAYER_UNPACKED;
    bool decodes = blocks->is_encoded && layer == LAYER_DECODED;
    if (unpacks == blocks->unpacks && decodes == blocks->decodes && substitutes == blocks->substitutes)
        return false;
    start_layer(blocks, unpacks, decodes, substitutes);
    return true;
}

static bool needs_decoding(struct span head, const char *encoding)
{
    struct span_stream bytes = span_stream(span_to(head, 4));
    struct reader reader;
    reader_open(&reader, &bytes.stream);
    struct decoder *decoder = decoder_open(&reader, encoding);
    bool converts = decoder_stream(decoder) != &reader.stream;
    decoder_close(decoder);
    reader_close(&reader);
    return converts;
}

static bool open_file(struct file *file, struct tree *tree, struct node *node, struct error *err)
{
    tree_inspect(tree, &node, 1);
    if (node->kind != NODE_FILE)
        return FAIL(err, 0, "%s", node_problem(node) ? node_problem(node) : "it is not a file");
    /* What the user named is opened even if it is a pipe, which would wait for a writer. */
    bool is_pipe = node_is_sequential(node);
    if (!is_pipe && !file_open(file, tree, NULL, node, err))
        return false;
    return !(is_pipe || file->stored.is_sequential) ||
           FAIL(err, 0, "it is a pipe or a device, which can be read only once");
}

static bool read_stored_head(struct blocks *blocks, struct error *err)
{
    start_layer(blocks, false, false, false);
    struct span head = rest_of_block(blocks, 0);
    if (!head.length && blocks_is_broken_at(blocks, 0))
        return FAIL(err, 0, "%s", blocks->error.text);
    buffer_add(&blocks->stored_head, head.at, head.length);
    blocks->compression = compression_of_content(head);
    return true;
}

bool blocks_open(struct blocks *blocks, struct tree *tree, struct node *node, struct error *err)
{
    blocks->stored.read = read_stored;
    if (!open_file(&blocks->file, tree, node, err))
        return false;
    if (!read_stored_head(blocks, err))
        return false;
    blocks_use_layer(blocks, LAYER_UNPACKED);
    blocks->is_encoded = needs_decoding(rest_of_block(blocks, 0), blocks->options->encoding);
    blocks_use_layer(blocks, LAYER_DECODED);
    return true;
}

void blocks_close(struct blocks *blocks)
{
    stop_stream(blocks);
    file_close(&blocks->file);
    for (size_t i = 0; i < CACHED_BLOCKS; i++)
        free(blocks->cache[i].data);
    buffer_free(&blocks->stored_head);
    buffer_free(&blocks->substitute);
    buffer_free(&blocks->joined);
    *blocks = (struct blocks){ .control = blocks->control, .options = blocks->options };
}
