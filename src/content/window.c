/* Moving through a content, and filling a window with the rows there. */
#include "state.h"

#include <inttypes.h>

#define LINE_DIGITS 4
#define OFFSET_DIGITS 8

static const struct row_format *format_of(const struct file_content *content)
{
    return content->mode == CONTENT_TABLE ? content->table.format
           : content->mode == CONTENT_HEX ? &hex_rows
                                          : &text_rows;
}

static int64_t first_row(const struct file_content *content)
{
    return content->mode == CONTENT_TABLE  ? content->table.first_row
           : content->mode == CONTENT_TEXT ? content_text_start(content)
                                           : 0;
}

static int64_t row_end(struct file_content *content, int64_t offset)
{
    return format_of(content)->read(content, offset, NULL);
}

/* Moves *offset down by up to `count` rows, and returns how many there were. */
static int64_t move_down(struct file_content *content, int64_t *offset, int64_t count)
{
    int64_t moved = 0;
    for (int64_t end; moved < count && (end = row_end(content, *offset)) > *offset; moved++)
        *offset = end;
    return moved;
}

/* The start of the row that is `count` before an offset, counting the one that holds the byte before it. It
 * stops early at the top, and at a stretch that cannot be read. */
static int64_t move_up(struct file_content *content, int64_t offset, int64_t count)
{
    while (count > 0 && offset > first_row(content)) {
        int64_t start = MAX(format_of(content)->start_before(content, offset - 1), first_row(content));
        int64_t rows = 0, at = start;
        while (at < offset && move_down(content, &at, 1))
            rows++;
        bool is_unreadable = at < offset;
        offset = start;
        move_down(content, &offset, rows - count);
        count = is_unreadable ? 0 : count - rows;
    }
    return MAX(offset, first_row(content));
}

static int64_t row_holding(struct file_content *content, int64_t offset)
{
    return blocks_peek(&content->blocks, offset, 1).length ? move_up(content, offset + 1, 1) : offset;
}

/* Rows wrap in what the labels leave, so after a change the window starts at the row that holds its old top.
 */
static bool fit_width(struct file_content *content, int width, int64_t offset, int64_t rows_below)
{
    int digits =
        content->mode == CONTENT_HEX
            ? MAX(snprintf(NULL, 0, "%" PRIx64, offset + 16 * rows_below), OFFSET_DIGITS)
            : MAX(snprintf(NULL, 0, "%" PRId64, blocks_line_at(&content->blocks, offset) + rows_below),
                  LINE_DIGITS);
    bool has_changed = width != content->width || digits > content->label_width;
    content->width = width;
    content->label_width = MAX(content->label_width, digits);
    return has_changed;
}

static int64_t choose_top(struct file_content *content, const struct content_request *request,
                          bool shows_mark, int64_t height)
{
    int64_t top = content->shown.start, rows = request->action == CONTENT_SCROLL ? request->amount : 0;
    if (request->action == CONTENT_GO_TO_END)
        top = blocks_size(&content->blocks);
    else if (request->action == CONTENT_GO_TO_START)
        top = 0;
    else if (shows_mark)
        top = content->mark.start;
    if (fit_width(content, request->width, top, height + MAX(rows, 0)) || shows_mark)
        top = row_holding(content, top);
    top = move_up(content, top, shows_mark ? height / 3 : -rows);
    move_down(content, &top, rows);
    /* Near the end the window stays full, with its last row left for saying how the file ends. */
    int64_t bottom = top, below = move_down(content, &bottom, height);
    return move_up(content, top, height - 1 - below);
}

/* `line` is the number of the line that the row starts in, or 0. */
static struct label label_of(struct file_content *content, int64_t offset, int64_t line)
{
    struct label label = { "" };
    if (content->mode == CONTENT_HEX)
        snprintf(label.text, sizeof label.text, "%0*" PRIx64, content->label_width, offset);
    else if (line && line_starts_at(content, offset))
        snprintf(label.text, sizeof label.text, "%" PRId64, line);
    return label;
}

static struct window_row *add_row(struct window *window, int64_t offset)
{
    PUSH(window->rows, (struct window_row){ .offset = offset, .first_cell = window->cells.count });
    return &window->rows.items[window->rows.count - 1];
}

/* Returns the offset after the last row. */
static int64_t add_rows(struct file_content *content, struct window *window, int64_t offset, int64_t height)
{
    int64_t line = blocks_line_at(&content->blocks, offset);
    while ((int64_t)window->rows.count < height && row_end(content, offset) > offset) {
        struct window_row *row = add_row(window, offset);
        row->label = label_of(content, offset, line);
        row->end = format_of(content)->read(content, offset, window);
        window->label_width = MAX(window->label_width, (int)strlen(row->label.text));
        if (line)
            line += blocks_count_line_ends(&content->blocks,
                                           line_bytes(content, (struct range){ offset, row->end }));
        offset = row->end;
    }
    return offset;
}

/* It comes after the rows, since those may bring new columns. */
static void add_header(struct file_content *content, struct window *window)
{
    add_row(window, 0);
    content->table.format->add_header(content, window);
    window->header = window->rows.items[--window->rows.count];
    EACH (i, content->table.column_widths)
        PUSH(window->column_widths, content->table.column_widths.items[i]);
}

static const char *keep(struct window *window, struct buffer *text)
{
    const char *kept = arena_text(&window->text, buffer_string(text));
    buffer_cut(text, 0);
    return kept;
}

static void describe_end(struct file_content *content, struct window *window, int64_t offset,
                         struct buffer *text)
{
    struct blocks *blocks = &content->blocks;
    bool has_lines = content->mode != CONTENT_HEX && offset > content_text_start(content);
    /* Such a count must not be taken for the file's size, which a list may give. */
    const char *form = blocks->decodes ? " as UTF-8" : blocks->unpacks ? " unpacked" : "";
    window->end = WINDOW_END;
    if (content->mode == CONTENT_SCHEMA) {
        window->end = content->schema.is_broken ? WINDOW_BROKEN : WINDOW_END;
        buffer_text(text, content->schema.end_text.data);
    } else if (blocks_is_broken_at(blocks, offset)) {
        window->end = WINDOW_BROKEN;
        buffer_format(text, "BROKEN after %s bytes%s: %s", label_count(offset).text, form,
                      blocks->error.text);
    } else if (has_lines && *blocks_peek(blocks, offset - 1, 1).at != blocks->line_end) {
        window->end = WINDOW_END_IN_LINE;
        buffer_text(text, "End of file: the last line has no line end, and may be cut");
    } else {
        buffer_format(text, "End of file, after %s byte%s%s%s", label_count(offset).text,
                      label_plural(offset), form, has_lines ? "; the last line has its line end" : "");
    }
    window->end_text = keep(window, text);
    window->is_end_marked = content->mark.start == offset;
}

static enum content_mode next_mode(const struct file_content *content)
{
    if (content->is_parquet && !content->shows_stored)
        return content->mode == CONTENT_HEX ? CONTENT_SCHEMA : CONTENT_HEX;
    if (content->mode != CONTENT_HEX)
        return content->mode + 1;
    return content->table.format && !content->shows_stored ? CONTENT_TABLE : CONTENT_TEXT;
}

static void fill(struct file_content *content, struct window *window, int64_t top, int64_t height)
{
    struct buffer text = { 0 };
    window->mode = content->mode;
    window->next_mode = next_mode(content);
    window->label_width = content->label_width;
    content->shown = (struct range){ top, add_rows(content, window, top, height) };
    if ((int64_t)window->rows.count < height)
        describe_end(content, window, content->shown.end, &text);
    if (content->mode == CONTENT_TABLE)
        add_header(content, window);
    guess_describe(content, &text);
    window->format = keep(window, &text);
    window->size = content->blocks.size;
    window->is_compressed = content->blocks.compression;
    window->is_unpacking = content->blocks.unpacks;
    buffer_free(&text);
}

static bool is_in_sight(const struct file_content *content, struct range range)
{
    /* A table's header is in sight at the top. */
    bool is_at_top = content->shown.start <= first_row(content);
    return range.start >= (is_at_top ? 0 : content->shown.start) && range.start < content->shown.end;
}

static struct range find(struct file_content *content, const struct content_request *request)
{
    bool from_mark = is_in_sight(content, content->mark);
    int64_t top = content->shown.start > first_row(content) ? content->shown.start : 0;
    if (request->action == CONTENT_FIND_NEXT)
        return search_forward(&content->blocks, request->pattern, from_mark ? content->mark.start + 1 : top);
    return search_backward(&content->blocks, request->pattern,
                           from_mark ? content->mark.start : content->shown.end);
}

static struct range line_range(struct file_content *content, int64_t line)
{
    int64_t start = blocks_find_line(&content->blocks, line);
    if (start < 0)
        return NO_RANGE;
    start = MAX(start, content->shows_stored ? 0 : content->bom_length);
    struct span text = line_bytes(content, (struct range){ start, line_end(content, start) });
    return (struct range){ start, start + MAX((int64_t)line_without_end(content, text).length, 1) };
}

/* False, with the reason in the window, if the place that was asked for is not there. */
static bool move_mark(struct file_content *content, const struct content_request *request,
                      struct window *window)
{
    struct range mark = NO_RANGE;
    const char *failure = request->action == CONTENT_FIND_NEXT ? "It was not found below here."
                                                               : "It was not found above here.";
    if (request->action == CONTENT_MARK_LINE) {
        mark = line_range(content, request->amount);
        failure = "No such line was found.";
    } else if (request->action == CONTENT_MARK_BYTE) {
        if (blocks_peek(&content->blocks, request->amount, 1).length)
            mark = (struct range){ request->amount, request->amount + 1 };
        failure = "No such offset was found.";
    } else {
        mark = find(content, request);
    }
    if (mark.start >= 0)
        content->mark = mark;
    else if (content->blocks.has_broken)
        window->failure = "It was not found in the part of the file that can be read.";
    else
        window->failure = failure;
    return mark.start >= 0;
}

static void toggle_stored(struct file_content *content)
{
    if (!content->shows_stored)
        content->unpacked_mode = content->mode;
    content_set_mode(content, content->shows_stored ? content->unpacked_mode : CONTENT_HEX,
                     !content->shows_stored);
}

/* Returns whether the window has to go to the mark. */
static bool act(struct file_content *content, const struct content_request *request, struct window *window)
{
    bool was_in_sight = is_in_sight(content, content->mark);
    switch (request->action) {
    case CONTENT_MARK_LINE:
    case CONTENT_MARK_BYTE:
    case CONTENT_FIND_NEXT:
    case CONTENT_FIND_PREVIOUS:
        return move_mark(content, request, window) && !is_in_sight(content, content->mark);
    case CONTENT_NEXT_MODE:
        content_set_mode(content, next_mode(content), content->shows_stored);
        return was_in_sight && content->mark.start >= 0;
    case CONTENT_TOGGLE_STORED:
        if (content->blocks.compression)
            toggle_stored(content);
        return false;
    default:
        return request->action == CONTENT_GO_TO_MARK && content->mark.start >= 0;
    }
}

bool content_show(struct file_content *content, const struct content_request *request, struct window *window)
{
    const struct content_control *control = content->blocks.control;
    if (!content_ensure_open(content)) {
        *window = (struct window){ .mode = CONTENT_TEXT, .end = WINDOW_BROKEN, .format = "", .size = -1 };
        window->end_text = arena_text(&window->text, content->error.text);
        return !control->cancelled;
    }
    if (content->is_parquet && content->schema.is_awaited)
        content_set_mode(content, CONTENT_SCHEMA, false);
    content->schema.is_awaited = false;
    struct range shown = content->shown, mark = content->mark;
    content->piece = NO_RANGE;
    bool shows_mark = act(content, request, window);
    int64_t height = MAX(request->height - (content->mode == CONTENT_TABLE), 1);
    fill(content, window, choose_top(content, request, shows_mark, height), height);
    if (!control->cancelled)
        return true;
    bool has_switched = request->action == CONTENT_NEXT_MODE || request->action == CONTENT_TOGGLE_STORED;
    content->shown = has_switched ? (struct range){ 0 } : shown;
    content->mark = has_switched ? NO_RANGE : mark;
    content->width = 0;
    return false;
}
