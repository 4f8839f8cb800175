/* What the files of this module share. */
#ifndef SUMSIGHT_CONTENT_STATE_H
#define SUMSIGHT_CONTENT_STATE_H

#include "blocks.h"
#include "sumsight/table.h"

#include <stdlib.h>
#include <string.h>

/* A longer row of a table is shown as lines. */
#define TABLE_ROW_BYTES (256 * KIB)
#define TABLE_COLUMN_LIMIT 1000

/* From `start` up to `end`. */
struct range {
    int64_t start, end;
};

#define NO_RANGE ((struct range){ -1, -1 })

static inline bool range_overlaps(struct range a, struct range b)
{
    return a.start < b.end && b.start < a.end;
}

/* A way to divide a file into rows. */
struct row_format {
    /* The start of the row that holds an offset, or of one not far before it. */
    int64_t (*start_before)(struct file_content *content, int64_t offset);
    /* Returns the end of the row that starts at an offset, which is that offset if there is none. With a
     * window, it also adds the row's cells to the last row there. */
    int64_t (*read)(struct file_content *content, int64_t offset, struct window *window);
    void (*add_header)(struct file_content *content, struct window *window); /* of a table */
};

extern const struct row_format text_rows, hex_rows, csv_rows, json_lines_rows;

struct content_table {
    const struct row_format *format; /* NULL if the file is no table */
    const char *name;
    int64_t first_row; /* the first that scrolls */
    VECTOR(int) column_widths;

    char delimiter;
    struct range header;
    struct record record;
    size_t column_count;

    struct strings names; /* of the columns */
    struct map columns;   /* JSON Lines: name -> its index in `names`, a size_t */
    struct arena text;
};

struct content_schema {
    bool is_awaited; /* the first window shows it */
    bool is_loaded, is_broken;
    struct buffer format, end_text; /* as in a window */
};

struct file_content {
    struct tree *tree;
    struct node *node;
    struct content_options options;
    struct blocks blocks;
    bool is_open;
    struct error error; /* unless it is open */

    bool is_text, is_parquet, has_crlf;
    int64_t bom_length; /* of a UTF-8 byte order mark, which is not shown */
    struct content_table table;
    struct content_schema schema;

    enum content_mode mode, unpacked_mode; /* the second is to return to from the stored bytes */
    bool shows_stored;
    int width, label_width;
    struct range shown, mark;
    struct range piece; /* the one that line_piece_at gave last */
    struct buffer escaped, scratch;
};

/* content.c */
bool content_ensure_open(struct file_content *content);
void content_set_mode(struct file_content *content, enum content_mode mode, bool shows_stored);
/* Where its text starts. */
int64_t content_text_start(const struct file_content *content);

/* guess.c: sets the facts about an open content, and returns the mode that suits it. */
enum content_mode guess_mode(struct file_content *content);
void guess_describe(const struct file_content *content, struct buffer *out);

/* lines.c. A piece is a line with its line end, or a few KiB of a longer one. Pieces are found by reading
 * only near them, and are the same from whichever side they are reached. */
struct range line_piece_at(struct file_content *content, int64_t offset);
/* The start of the line that holds an offset; or of its piece, if the line is too long for a table. */
int64_t line_start(struct file_content *content, int64_t offset);
bool line_starts_at(struct file_content *content, int64_t offset);
/* The end of the line or piece that line_start gave. */
int64_t line_end(struct file_content *content, int64_t start);
struct span line_bytes(struct file_content *content, struct range range);
struct span line_without_end(const struct file_content *content, struct span line);

/* cells.c. These add to the last row of a window. */
void cells_add_escaped(struct window *window, const char *text, bool is_marked);
/* The next column. A long value is cut, and says so. */
void cells_add_column(struct file_content *content, struct window *window, struct span value, bool is_marked);
/* A row of a table that has no columns. `fault` may be NULL. */
void cells_add_line(struct file_content *content, struct window *window, struct range line,
                    const char *fault);
void cells_set_fault(struct window *window, const char *format, ...) PRINTF_LIKE(2, 3);

/* csv.c and json_lines.c: these fill content->table, and are true if its rows are regular. */
bool csv_detect(struct file_content *content, struct span sample, bool is_all, char usual_delimiter);
bool json_lines_detect(struct file_content *content, struct span sample);

/* schema.c: fills content->schema and the blocks' substitute, once. False if it was cancelled. */
bool schema_load(struct file_content *content);

/* search.c. These give NO_RANGE if it is not there. */
struct range search_forward(struct blocks *blocks, const char *pattern, int64_t from);
struct range search_backward(struct blocks *blocks, const char *pattern, int64_t before);

#endif
