/* A sheet is a CSV or TSV file as people save it, perhaps compressed, in another encoding, or with titles and
 * a trailer. It is opened on one thread, and sheet_read then reads its rows on all cores. */
#ifndef SUMSIGHT_SHEET_H
#define SUMSIGHT_SHEET_H

#include "sumsight/table.h"

#include <stdatomic.h>
#include <sys/stat.h>

/* The separator and the header are found in this much text. */
#define SAMPLE_LIMIT MIB

/* What the user has specified. Whatever is zero is detected from the file. */
struct sheet_options {
    char delimiter;
    const char *encoding;
    bool no_header;
    bool no_quotes;          /* a quote is an ordinary character */
    bool multiline;          /* a quoted value may hold lines that look like rows */
    bool skip_trailer;       /* the last row is a trailer, to be left out */
    bool keep_all_rows;      /* a row is data even if it looks like a header or a trailer */
    int64_t header_line;     /* where the table starts, from 1 */
    size_t jobs;             /* 0 for one thread a core */
    const atomic_bool *stop; /* another thread may set it, and reading then fails soon */
};

struct heading {
    const char *name;   /* trimmed; the column's number if it has none */
    const char *folded; /* the name without letter case */
};

struct sheet {
    const char *name; /* for messages */
    struct sheet_options options;
    char delimiter;
    VECTOR(struct heading) columns;   /* none if the file has no text */
    size_t width;                     /* the columns, and the empty ones that trailing separators make */
    struct span header, line_end;     /* as written */
    size_t title_count;               /* the lines with text above the table */
    bool spaced;                      /* a space follows each separator of the header */
    uint64_t header_line, first_line; /* the second is the line after the header */
    int fd;
    int64_t first_offset; /* where that line is in the file; -1 if the file is not plain UTF-8 on a disk */
    const char *warning;  /* a doubt about the layout that is too slight for an error, or NULL */

    /* Known once every row is read. */
    struct {
        int64_t offset; /* as a slice's is; -1 if there are no rows */
        uint64_t line;
        bool has_line_end;
        bool may_be_cut; /* neither a line end nor a quote closes its last field */
    } last_row;

    uint64_t cell_filter[256]; /* first cells of a header or trailer: by first byte, a bit for each length */
    bool starts_unnamed;       /* the header's first cell is empty */
    struct span first_row;     /* for comparison; empty if the sample does not hold it */
    struct stat opened;
    struct fd_stream file;
    struct reader packed, encoded, text;
    struct unpacker *unpacker;
    struct decoder *decoder;
    struct map by_name, by_folded_name;
    struct arena arena;
};

/* "-" is standard input. `expected` are names that the header should hold, which helps to find it. The sheet
 * must not move, and must be closed even on failure. */
bool sheet_open(struct sheet *sheet, const char *path, const struct sheet_options *options,
                const struct strings *expected, struct error *err);
/* Likewise for a stream, which must outlive the sheet. */
bool sheet_open_stream(struct sheet *sheet, const char *name, struct stream *stream,
                       const struct sheet_options *options, const struct strings *expected,
                       struct error *err);
/* Fails with the reason why a file with no text cannot be used. */
bool sheet_require_header(const struct sheet *sheet, struct error *err);
/* The error for a read that failed after `text`, which starts on `line`. */
void sheet_read_error(const struct sheet *sheet, uint64_t line, struct span text, const struct error *cause,
                      struct error *err);
/* Returns the first rows and closes the file, so that sheet_close cannot block later. */
struct span sheet_stop_at(struct sheet *sheet, size_t row_limit);
/* False if the file was written to or replaced since it was opened. */
bool sheet_is_unchanged(const struct sheet *sheet, struct error *err);
/* A zeroed sheet may be closed too. */
void sheet_close(struct sheet *sheet);

/* An empty record for table_scan, which treats quotes as this sheet does. */
static inline struct record sheet_record(const struct sheet *sheet)
{
    return (struct record){ .no_quotes = sheet->options.no_quotes };
}

/* Returns how many columns have this name, and sets *column to the first. Letter case is ignored unless some
 * name matches exactly. */
size_t sheet_find(const struct sheet *sheet, struct span name, size_t *column);

/* Consecutive whole rows: the unit of work for one thread. */
struct slice {
    const struct sheet *sheet;
    struct span text;
    int64_t offset;      /* of `text`, from the line after the header */
    uint64_t first_line; /* known only when the slice is delivered */
    struct record row;
    uint64_t row_line; /* of `row`, from the slice's first line, which is 0 */
    bool failed;

    size_t used, utf8_length;
    uint64_t line_count;
    int64_t row_count;
    uint32_t quote_lines; /* how many more lines the faulty quoted field spans */
    const char *advice;   /* to follow the error, or NULL */
    struct error error;
};

/* Starts a zeroed or used slice on a text. */
void slice_start(struct slice *slice, const struct sheet *sheet, struct span text);
/* Steps to the next row, which is UTF-8 and as wide as the sheet. False at the end and on failure. */
bool slice_next(struct slice *slice);
/* Fails the slice at a column of the current row. */
void slice_fail(struct slice *slice, size_t column, const char *format, ...) PRINTF_LIKE(3, 4);
/* The slice's failure as a full message, with the file and line. */
void slice_error(const struct slice *slice, struct error *err);
void slice_free(struct slice *slice);

/* Each thread has its own `worker` state, a zeroed block of `worker_size`. Many threads `prepare` slices at
 * once. Then `deliver` is called for one at a time, in the order of the file, up to the first that fails. */
struct slice_steps {
    size_t worker_size;
    void (*prepare)(const void *context, void *worker, struct slice *slice);
    bool (*deliver)(void *context, void *worker, const struct slice *slice, struct error *err);
    void (*release)(void *worker);
};

/* Reads every row, once. */
bool sheet_read(struct sheet *sheet, const struct slice_steps *steps, void *context, struct error *err);
size_t sheet_jobs(const struct sheet_options *options);
/* False if the user has asked to stop. */
bool sheet_check_not_stopped(const struct sheet_options *options, struct error *err);

#endif
