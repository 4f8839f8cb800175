/* The hex mode. */
#include "state.h"

#define GROUP_BYTES 8

/* A byte takes three columns for its digits and one as a character. */
static int64_t bytes_in_row(const struct file_content *content)
{
    int room = content->width - content->label_width - 4;
    return room >= 4 * 16 ? 16 : room >= 4 * 8 ? 8 : 4;
}

static int64_t start_before(struct file_content *content, int64_t offset)
{
    return offset - offset % bytes_in_row(content);
}

static bool is_marked(const struct file_content *content, int64_t offset)
{
    return range_overlaps(content->mark, (struct range){ offset, offset + 1 });
}

static void add_digits(struct file_content *content, struct window *window, struct span bytes, int64_t offset)
{
    for (size_t i = 0; i < (size_t)bytes_in_row(content); i++) {
        char digits[3] = "  ";
        if (i < bytes.length)
            snprintf(digits, sizeof digits, "%02x", (unsigned char)bytes.at[i]);
        cells_add_escaped(window, digits, i < bytes.length && is_marked(content, offset + (int64_t)i));
        cells_add_escaped(window, (i + 1) % GROUP_BYTES ? " " : "  ", false);
    }
}

static int64_t read_row(struct file_content *content, int64_t offset, struct window *window)
{
    struct span bytes = line_bytes(content, (struct range){ offset, offset + bytes_in_row(content) });
    if (window)
        add_digits(content, window, bytes, offset);
    for (size_t i = 0; window && i < bytes.length; i++) {
        char shown[2] = { (char)(bytes.at[i] >= ' ' && bytes.at[i] <= '~' ? bytes.at[i] : '.') };
        cells_add_escaped(window, shown, is_marked(content, offset + (int64_t)i));
    }
    return offset + (int64_t)bytes.length;
}

const struct row_format hex_rows = { start_before, read_row };
