/* Lines, and the text mode, which wraps them. */
#include "state.h"

#include "sumsight/width.h"

#define PIECE_BYTES ((int64_t)(4 * KIB))
#define CONTINUATION_LIMIT 3 /* bytes after the first of a UTF-8 character */

struct span line_bytes(struct file_content *content, struct range range)
{
    size_t length = (size_t)(range.end - range.start);
    return span_to(blocks_peek(&content->blocks, range.start, length), length);
}

struct span line_without_end(const struct file_content *content, struct span line)
{
    if (!line.length || line.at[line.length - 1] != content->blocks.line_end)
        return line;
    line.length--;
    return span_to(line, line.length - span_ends_nocase(line, "\r"));
}

/* The offset after the first line end in a range, or -1. */
static int64_t after_first_line_end(struct file_content *content, struct range range)
{
    for (struct span text; range.start < range.end; range.start += (int64_t)text.length) {
        text = span_to(blocks_peek(&content->blocks, range.start, 1), (size_t)(range.end - range.start));
        size_t index = span_index(text, content->blocks.line_end);
        if (index < text.length)
            return range.start + (int64_t)index + 1;
        if (!text.length)
            break;
    }
    return -1;
}

/* The offset after the last line end in a range, or -1. The start of the text counts as one. */
static int64_t after_last_line_end(struct file_content *content, struct range range)
{
    int64_t first = content_text_start(content), lowest = MAX(range.start, first);
    for (int64_t end = range.end, start; end > lowest; end = start) {
        start = MAX(lowest, (end - 1) / BLOCK_BYTES * BLOCK_BYTES);
        struct span text = line_bytes(content, (struct range){ start, end });
        const char *found = memrchr(text.at, content->blocks.line_end, text.length);
        if (found)
            return start + (found - text.at) + 1;
    }
    return range.start < first ? first : -1;
}

static bool is_continuation(char c)
{
    return (c & 0xc0) == 0x80;
}

static int64_t next_character_start(struct file_content *content, int64_t offset)
{
    struct span text = span_to(blocks_peek(&content->blocks, offset, CONTINUATION_LIMIT), CONTINUATION_LIMIT);
    size_t skipped = 0;
    while (skipped < text.length && is_continuation(text.at[skipped]))
        skipped++;
    return offset + (int64_t)skipped;
}

/* A long line is divided at each multiple of PIECE_BYTES that is about that far from its start. */
static int64_t piece_end(struct file_content *content, int64_t start)
{
    int64_t limit = (start + 2 * PIECE_BYTES - CONTINUATION_LIMIT - 1) / PIECE_BYTES * PIECE_BYTES;
    int64_t end = after_first_line_end(content, (struct range){ start, limit });
    if (end >= 0)
        return end;
    end = start + (int64_t)line_bytes(content, (struct range){ start, limit }).length;
    return end == limit ? next_character_start(content, limit) : end;
}

struct range line_piece_at(struct file_content *content, int64_t offset)
{
    if (content->piece.start <= offset && offset < content->piece.end)
        return content->piece;
    int64_t multiple = MAX(offset - CONTINUATION_LIMIT, 0) / PIECE_BYTES * PIECE_BYTES;
    int64_t start =
        after_last_line_end(content, (struct range){ multiple - PIECE_BYTES + CONTINUATION_LIMIT, offset });
    start = start >= 0 ? start : next_character_start(content, multiple);
    struct range piece = { start, piece_end(content, start) };
    while (piece.start < piece.end && piece.end <= offset)
        piece = (struct range){ piece.end, piece_end(content, piece.end) };
    return content->piece = piece;
}

int64_t line_start(struct file_content *content, int64_t offset)
{
    int64_t start = after_last_line_end(content, (struct range){ offset - (int64_t)TABLE_ROW_BYTES, offset });
    return start >= 0 ? start : line_piece_at(content, offset).start;
}

bool line_starts_at(struct file_content *content, int64_t offset)
{
    return offset <= content_text_start(content) ||
           *blocks_peek(&content->blocks, offset - 1, 1).at == content->blocks.line_end;
}

int64_t line_end(struct file_content *content, int64_t start)
{
    if (!line_starts_at(content, start))
        return MAX(line_piece_at(content, start).end, start);
    struct range longest = { start, start + (int64_t)TABLE_ROW_BYTES };
    int64_t end = after_first_line_end(content, longest);
    if (end >= 0)
        return end;
    end = start + (int64_t)line_bytes(content, longest).length;
    return end < longest.end ? end : line_piece_at(content, start).end;
}

/* Leaves the first character in content->scratch, escaped, and returns how many bytes it had. */
static size_t escape_character(struct file_content *content, struct span text)
{
    size_t length = 1;
    while (text.at[0] & 0x80 && length <= MIN(text.length, 4) && !text_is_utf8(span_to(text, length)))
        length++;
    length = length <= MIN(text.length, 4) ? length : 1;
    buffer_cut(&content->scratch, 0);
    text_escape(&content->scratch, span_to(text, length), content->options.ascii_only);
    return length;
}

static size_t bytes_that_fit(struct file_content *content, struct span text)
{
    int room = content->width - content->label_width - 1;
    size_t at = 0;
    for (size_t length; at < text.length; at += length) {
        bool is_plain = text.at[at] >= ' ' && text.at[at] <= '~';
        length = is_plain ? 1 : escape_character(content, span_from(text, at));
        room -= is_plain ? 1 : width_of_text(content->scratch.data);
        if (room < 0 && at)
            break;
    }
    return at;
}

static void add_stretch(struct file_content *content, struct window *window, struct span text, bool is_marked)
{
    if (!text.length)
        return;
    buffer_cut(&content->escaped, 0);
    text_escape(&content->escaped, text, content->options.ascii_only);
    cells_add_escaped(window, content->escaped.data, is_marked);
}

/* The mark is widened to whole characters. */
static void add_stretches(struct file_content *content, struct window *window, struct span text,
                          int64_t offset)
{
    size_t start = (size_t)MIN(MAX(content->mark.start - offset, 0), (int64_t)text.length);
    size_t end = (size_t)MIN(MAX(content->mark.end - offset, 0), (int64_t)text.length);
    while (start < end && start && is_continuation(text.at[start]))
        start--;
    while (start < end && end < text.length && is_continuation(text.at[end]))
        end++;
    add_stretch(content, window, span_to(text, start), false);
    add_stretch(content, window, span_from(span_to(text, end), start), true);
    add_stretch(content, window, span_from(text, end), false);
}

/* A line end is shown only where it is marked, as when two files differ in it. */
static int64_t read_row(struct file_content *content, int64_t offset, struct window *window)
{
    int64_t end = MAX(line_piece_at(content, offset).end, offset);
    struct span whole = line_bytes(content, (struct range){ offset, end });
    struct span text = line_without_end(content, whole);
    if (range_overlaps(content->mark, (struct range){ offset + (int64_t)text.length, end }))
        text = whole;
    size_t length = bytes_that_fit(content, text);
    if (window)
        add_stretches(content, window, span_to(text, length), offset);
    return offset + (int64_t)(length < text.length ? length : whole.length);
}

static int64_t start_before(struct file_content *content, int64_t offset)
{
    return line_piece_at(content, offset).start;
}

const struct row_format text_rows = { start_before, read_row };
