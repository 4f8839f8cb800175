/* Opening a content, choosing its mode, and handing it to another program. */
#include "state.h"

struct file_content *content_new(struct tree *tree, struct node *node, const struct content_options *options,
                                 struct content_control *control)
{
    struct file_content *content = xcalloc(1, sizeof *content);
    content->tree = tree;
    content->node = node;
    content->options = *options;
    content->blocks.control = control;
    content->blocks.options = &content->options;
    content->mark = NO_RANGE;
    return content;
}

static void forget_file(struct file_content *content)
{
    struct content_table *table = &content->table;
    blocks_close(&content->blocks);
    free(table->column_widths.items);
    free(table->record.cells.items);
    free(table->names.items);
    map_free(&table->columns);
    arena_free(&table->text);
    *table = (struct content_table){ 0 };
}

void content_close(struct file_content *content)
{
    if (!content)
        return;
    forget_file(content);
    buffer_free(&content->schema.format);
    buffer_free(&content->schema.end_text);
    buffer_free(&content->escaped);
    buffer_free(&content->scratch);
    free(content);
}

int64_t content_text_start(const struct file_content *content)
{
    bool is_bom_marked = range_overlaps(content->mark, (struct range){ 0, content->bom_length });
    return content->shows_stored || is_bom_marked ? 0 : content->bom_length;
}

void content_set_mode(struct file_content *content, enum content_mode mode, bool shows_stored)
{
    if (mode == CONTENT_SCHEMA && !schema_load(content))
        mode = CONTENT_HEX;
    /* A binary file may start with what looks like a byte order mark. */
    bool decodes = mode != CONTENT_HEX && (content->is_text || content->options.is_list);
    content->mode = mode;
    content->shows_stored = shows_stored;
    content->width = content->label_width = 0;
    if (blocks_use_layer(&content->blocks, shows_stored             ? LAYER_STORED
                                           : mode == CONTENT_SCHEMA ? LAYER_SUBSTITUTE
                                           : decodes                ? LAYER_DECODED
                                                                    : LAYER_UNPACKED)) {
        content->shown = (struct range){ 0 };
        content->mark = NO_RANGE;
    }
}

/* A guess that was cancelled is not kept, and after a failure the next call tries again. */
bool content_ensure_open(struct file_content *content)
{
    if (content->is_open)
        return true;
    if (blocks_open(&content->blocks, content->tree, content->node, &content->error)) {
        content_set_mode(content, guess_mode(content), false);
        content->is_open = !content->blocks.control->cancelled;
    }
    if (!content->is_open)
        forget_file(content);
    return content->is_open;
}

bool content_open(struct file_content *content, int *fd, struct error *err)
{
    if (!content_ensure_open(content)) {
        *err = content->error;
        return false;
    }
    const struct blocks *blocks = &content->blocks;
    *fd = !blocks->is_stream && blocks->file.stored.fd > 0 ? blocks->file.stored.fd : -1;
    return true;
}

bool content_copy(struct file_content *content, int fd, struct error *err)
{
    struct blocks *blocks = &content->blocks;
    int64_t offset = 0;
    for (struct span part; (part = blocks_peek(blocks, offset, 1)).length; offset += (int64_t)part.length)
        if (!fd_write_all(fd, part.at, part.length))
            return true;
    if (blocks->control->cancelled || !blocks_is_broken_at(blocks, offset))
        return true;
    return FAIL(err, 0, "after %s bytes, %s", label_count(offset).text, blocks->error.text);
}
