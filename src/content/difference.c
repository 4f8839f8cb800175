/* Finding where two files first differ, in the form in which they are shown. */
#include "state.h"

/* -1 if they are the same. */
static int64_t first_difference(struct blocks *first, struct blocks *second)
{
    for (int64_t offset = 0;;) {
        struct span a = blocks_peek(first, offset, 1), b = blocks_peek(second, offset, 1);
        size_t length = MIN(a.length, b.length), same = memcmp(a.at, b.at, length) == 0 ? length : 0;
        while (same < length && a.at[same] == b.at[same])
            same++;
        offset += (int64_t)same;
        if (!a.length && !b.length)
            return blocks_is_broken_at(first, offset) || blocks_is_broken_at(second, offset) ? offset : -1;
        if (same < length || !length)
            return offset;
    }
}

static bool is_converted(const struct file_content *content)
{
    return content->blocks.unpacks || content->blocks.decodes;
}

/* Both must step through the same modes, and a table would hide a difference in quotes or line ends. */
static void set_modes(struct file_content *first, struct file_content *second, enum content_mode mode,
                      bool shows_stored)
{
    first->table.format = second->table.format = NULL;
    first->is_parquet = second->is_parquet = false;
    content_set_mode(first, mode, shows_stored);
    content_set_mode(second, mode, shows_stored);
}

static bool breaks_at(struct file_content *content, int64_t offset)
{
    return !blocks_peek(&content->blocks, offset, 1).length && blocks_is_broken_at(&content->blocks, offset);
}

static void describe(struct file_content *first, struct file_content *second, int64_t offset,
                     struct buffer *sentence)
{
    int64_t line = first->mode == CONTENT_TEXT ? blocks_line_at(&first->blocks, offset) : 0;
    buffer_text(sentence, breaks_at(first, offset) || breaks_at(second, offset)
                              ? "They can be compared only up to "
                              : "The first difference is at ");
    if (line)
        buffer_format(sentence, "line %s, ", label_count(line).text);
    buffer_format(sentence, "offset %s%s.", label_count(offset).text,
                  first->blocks.unpacks || second->blocks.unpacks ? " of the unpacked content" : "");
}

void content_mark_difference(struct file_content *first, struct file_content *second, int64_t stored_offset,
                             struct buffer *sentence)
{
    if (!content_ensure_open(first) || !content_ensure_open(second)) {
        buffer_text(sentence, "They cannot be compared, since one cannot be read.");
        return;
    }
    set_modes(first, second, first->is_text && second->is_text ? CONTENT_TEXT : CONTENT_HEX, false);
    int64_t offset = -1;
    if (is_converted(first) || is_converted(second)) {
        offset = first_difference(&first->blocks, &second->blocks);
        if (offset < 0) {
            buffer_text(sentence, "They hold the same content, so these are the stored bytes. ");
            set_modes(first, second, CONTENT_HEX, true);
        }
    }
    if (offset < 0)
        offset = stored_offset >= 0 ? stored_offset : first_difference(&first->blocks, &second->blocks);
    if (first->blocks.control->cancelled)
        return;
    first->mark = second->mark = offset < 0 ? NO_RANGE : (struct range){ offset, offset + 1 };
    if (offset < 0)
        buffer_text(sentence, "No byte differs now.");
    else
        describe(first, second, offset, sentence);
}
