/* A file as a person looks at it: one window of text lines, table rows or hex at a time, from any store and
 * through any compression, in memory that does not grow with the file. Nothing is ever decrypted.
 *
 * A content belongs to one thread at a time, and its calls may wait for a disk or a server. Its control may
 * be used from any thread meanwhile. */
#ifndef SUMSIGHT_CONTENT_H
#define SUMSIGHT_CONTENT_H

#include "sumsight/parquet.h"
#include "sumsight/scan.h"

struct file_content;

struct content_control {
    atomic_bool cancelled;        /* the call under way ends soon; the caller clears it before the next */
    _Atomic int64_t offset, size; /* where the stored file is being read, and its size or -1 */
};

struct content_options {
    bool ascii_only;      /* as for text_escape */
    bool is_list;         /* a checksum file: it opens as text, and zero bytes may end its lines */
    const char *encoding; /* of text with no byte order mark; may be NULL, and must outlive the content */
};

/* In CONTENT_SCHEMA the rows are a Parquet file's fields, and their offsets are not the file's. */
enum content_mode { CONTENT_TABLE, CONTENT_TEXT, CONTENT_HEX, CONTENT_SCHEMA };

enum content_action {
    CONTENT_SCROLL, /* by `amount` rows, which may be 0 */
    CONTENT_GO_TO_START,
    CONTENT_GO_TO_END,
    CONTENT_GO_TO_MARK,
    CONTENT_MARK_LINE, /* line `amount`, from 1 */
    CONTENT_MARK_BYTE, /* at offset `amount` */
    /* These mark the nearest `pattern` after or before the mark, or the window's edge if that is out of
     * sight. Letter case counts only if the pattern has a capital, and \xNN in it is that byte. */
    CONTENT_FIND_NEXT,
    CONTENT_FIND_PREVIOUS,
    CONTENT_NEXT_MODE,
    CONTENT_TOGGLE_STORED, /* between what a compressed file holds and its own bytes */
};

struct content_request {
    enum content_action action;
    int64_t amount;
    const char *pattern;
    int width, height; /* in columns and rows, with the labels and a table's header */
};

/* A column of a table row, or a stretch of any other row. Its text is escaped. */
struct window_cell {
    const char *text;
    bool is_marked;
};

struct window_row {
    int64_t offset, end; /* of its bytes; each row starts where the one before ends */
    struct label label;  /* its line number or offset; empty if the line began above, or was not counted */
    size_t first_cell, cell_count;
    bool has_columns;
    const char *fault; /* why it does not fit its table, or NULL */
};

enum window_end {
    WINDOW_MORE, /* the end is not in this window */
    WINDOW_END,
    WINDOW_END_IN_LINE, /* the last line has no line end */
    WINDOW_BROKEN,      /* nothing can be read or unpacked past here */
};

/* A copy, which any one thread may keep. A zeroed one is empty. */
struct window {
    enum content_mode mode, next_mode;
    VECTOR(struct window_row) rows;
    VECTOR(struct window_cell) cells;
    struct window_row header; /* of a table */
    VECTOR(int) column_widths;
    int label_width;

    enum window_end end;
    const char *end_text; /* a sentence, unless it is WINDOW_MORE; then there is also a row to spare for it */
    bool is_end_marked;
    const char *format; /* as in "CSV, gzip, CRLF" */
    int64_t size;       /* of what is shown; -1 until a compressed file has been read to its end */
    bool is_compressed, is_unpacking;
    const char *failure; /* why the request was not met, as when a search finds nothing; or NULL */
    struct arena text;
};

void window_free(struct window *window);

/* Reads nothing yet. The tree and the control must outlive the content. */
struct file_content *content_new(struct tree *tree, struct node *node, const struct content_options *options,
                                 struct content_control *control) NEVER_NULL;
/* Does nothing with NULL. */
void content_close(struct file_content *content);
/* Fills a zeroed window, which the caller frees either way. False only if it was cancelled, and then nothing
 * has moved but for a change of mode. A file that cannot be read gives a broken window with no rows. */
bool content_show(struct file_content *content, const struct content_request *request, struct window *window);

/* As parquet_schema_read, on a new content. Content of any other format is PARQUET_DAMAGED. */
enum parquet_state content_read_schema(struct file_content *content, struct parquet_schema *schema,
                                       struct error *err);

/* Puts two contents in the same mode, marks the first byte at which they differ, and adds a sentence on that.
 * `stored_offset` is where their stored bytes are known to differ first, or -1. */
void content_mark_difference(struct file_content *first, struct file_content *second, int64_t stored_offset,
                             struct buffer *sentence);

/* For handing it to another program. On success *fd is the file's own descriptor, which is at its start and
 * stays the content's; or -1 if the file is not plain and local, and needs content_copy. */
bool content_open(struct file_content *content, int *fd, struct error *err);
/* Writes all of an open content, unpacked, until the reader leaves or it is cancelled. False if the file
 * cannot be read to its end. The caller deals with SIGPIPE. */
bool content_copy(struct file_content *content, int fd, struct error *err);

#endif
