/* Reading a sheet on all cores. Each thread reads the next slice under read_lock, prepares it with no lock
 * while the text is in its cache, and then waits for delivery_lock until the earlier slices have been
 * delivered. */
#include "row_checks.h"

#include "sumsight/os.h"
#include "sumsight/parallel.h"

#include <errno.h>
#include <stdlib.h>

#define SLICE_BYTES (256 * KIB)
/* Text held back from each slice, so that the last one has the last row and the row above it. */
#define HELD_BYTES (4 * KIB)

struct parallel_read {
    struct sheet *sheet;
    const struct slice_steps *steps;
    void *context;
    atomic_bool failed;
    struct error *err;

    pthread_mutex_t read_lock;
    struct buffer carried; /* the start of a row that the last slice did not hold */
    bool ended;
    int64_t offset;
    uint64_t slices_read;

    struct ordered_lock delivery_lock;
    uint64_t line;
    int64_t row_count;
};

enum read_result { READ_NOTHING, READ_ROWS, READ_LAST_ROWS, READ_FAILED, READ_TOO_LONG };

struct slice_reader {
    struct buffer text;
    struct slice slice;
    uint64_t number;
    struct error error;
};

size_t sheet_jobs(const struct sheet_options *options)
{
    return options->jobs ? options->jobs : os_core_count();
}

bool sheet_check_not_stopped(const struct sheet_options *options, struct error *err)
{
    return !options->stop || !atomic_load(options->stop) || FAIL(err, ECANCELED, "stopped");
}

static bool fill(struct parallel_read *shared, struct buffer *text, size_t length, struct error *err)
{
    struct stream *stream = &shared->sheet->text.stream;
    size_t filled = text->length;
    buffer_extend(text, length - filled);
    ssize_t got = 1;
    while (filled < length && (got = stream->read(stream, text->data + filled, length - filled, err)) > 0)
        filled += (size_t)got;
    buffer_cut(text, filled);
    shared->ended = got <= 0;
    return got >= 0;
}

static size_t whole_rows(const struct sheet *sheet, struct span text)
{
    return sheet->options.no_quotes ? table_whole_lines(text) : table_whole_records(text, sheet->delimiter);
}

static enum read_result read_rows(struct parallel_read *shared, struct slice_reader *reader)
{
    struct buffer *text = &reader->text;
    buffer_cut(text, 0);
    buffer_add(text, shared->carried.data, shared->carried.length);
    size_t whole = 0;
    while (!whole && !shared->ended) {
        if (text->length > RECORD_LIMIT + HELD_BYTES) {
            shared->ended = true;
            return READ_TOO_LONG;
        }
        if (!fill(shared, text, MIN(text->length * 2 + SLICE_BYTES, RECORD_LIMIT + HELD_BYTES + 2),
                  &reader->error))
            return READ_FAILED;
        whole = shared->ended
                    ? text->length
                    : whole_rows(shared->sheet, (struct span){ text->data, text->length - HELD_BYTES });
    }
    buffer_cut(&shared->carried, 0);
    buffer_add(&shared->carried, text->data + whole, text->length - whole);
    buffer_cut(text, whole);
    reader->slice.offset = shared->offset;
    shared->offset += (int64_t)whole;
    return shared->ended ? READ_LAST_ROWS : READ_ROWS;
}

static enum read_result read_next_slice(struct parallel_read *shared, struct slice_reader *reader)
{
    pthread_mutex_lock(&shared->read_lock);
    enum read_result result = shared->ended || shared->failed ? READ_NOTHING : read_rows(shared, reader);
    reader->number = result ? shared->slices_read++ : 0;
    pthread_mutex_unlock(&shared->read_lock);
    return result;
}

/* Detecting a trailer needs the total row count, so the last slice is prepared only once all others are
 * delivered. */
static void prepare_last(struct parallel_read *shared, struct slice_reader *reader, void *worker)
{
    struct sheet *sheet = shared->sheet;
    struct slice *slice = &reader->slice;
    struct span text = { reader->text.data, reader->text.length };
    struct last_row last = last_row_find(sheet, text, shared->row_count);
    slice_start(slice, sheet, last.is_trailer ? span_to(text, last.start) : text);
    shared->steps->prepare(shared->context, worker, slice);
    if (last.start < text.length && !last.is_trailer) {
        sheet->last_row.offset = slice->offset + (int64_t)last.start;
        sheet->last_row.line = shared->line + last.line;
        sheet->last_row.has_line_end = last.has_line_end;
        sheet->last_row.may_be_cut = !last.has_line_end && !last.ends_in_quote;
    }
    if (slice->failed || last.is_trailer == sheet->options.skip_trailer)
        return;
    slice->row_line = last.line;
    slice_fail(slice, 0, "%s",
               last.is_trailer
                   ? "the last row looks like a trailer or totals; leave it out with --skip-trailer, "
                     "or give --keep-all-rows if it is data"
                   : "the table does not end in a trailer, so it may be cut short; "
                     "if it is meant to have none, leave out --skip-trailer");
}

static bool deliver(struct parallel_read *shared, struct slice_reader *reader, enum read_result result,
                    void *worker)
{
    struct slice *slice = &reader->slice;
    if (result == READ_FAILED) {
        sheet_read_error(shared->sheet, shared->line, (struct span){ reader->text.data, reader->text.length },
                         &reader->error, shared->err);
        return false;
    }
    if (result == READ_TOO_LONG)
        return FAIL(shared->err, 0,
                    "%s: line %llu: the row is longer than the limit of 64 MiB; is a quote never closed?",
                    shared->sheet->name, (unsigned long long)shared->line);
    if (result == READ_LAST_ROWS)
        prepare_last(shared, reader, worker);
    slice->first_line = shared->line;
    shared->row_count += slice->row_count;
    shared->line += slice->line_count;
    if (slice->failed) {
        /* If the file is still being written, report that and not the incomplete row. */
        if (sheet_is_unchanged(shared->sheet, shared->err))
            slice_error(slice, shared->err);
        return false;
    }
    return sheet_check_not_stopped(&shared->sheet->options, shared->err) &&
           shared->steps->deliver(shared->context, worker, slice, shared->err);
}

static void run_slices(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct parallel_read *shared = context;
    struct slice_reader reader = { 0 };
    void *worker = xcalloc(1, shared->steps->worker_size);
    for (enum read_result result; (result = read_next_slice(shared, &reader));) {
        if (result == READ_ROWS) {
            slice_start(&reader.slice, shared->sheet, (struct span){ reader.text.data, reader.text.length });
            shared->steps->prepare(shared->context, worker, &reader.slice);
        }
        ordered_lock_take(&shared->delivery_lock, reader.number);
        if (!shared->failed && !deliver(shared, &reader, result, worker))
            shared->failed = true;
        ordered_lock_release(&shared->delivery_lock);
    }
    if (shared->steps->release)
        shared->steps->release(worker);
    free(worker);
    slice_free(&reader.slice);
    buffer_free(&reader.text);
}

bool sheet_read(struct sheet *sheet, const struct slice_steps *steps, void *context, struct error *err)
{
    struct parallel_read shared = { .sheet = sheet,
                                    .steps = steps,
                                    .context = context,
                                    .err = err,
                                    .read_lock = PTHREAD_MUTEX_INITIALIZER,
                                    .delivery_lock = ORDERED_LOCK_INITIALIZER,
                                    .line = sheet->first_line };
    parallel_run(sheet->text.ended ? 1 : sheet_jobs(&sheet->options), run_slices, &shared);
    buffer_free(&shared.carried);
    ordered_lock_destroy(&shared.delivery_lock);
    pthread_mutex_destroy(&shared.read_lock);
    return !shared.failed && sheet_is_unchanged(sheet, err);
}
