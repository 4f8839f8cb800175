/* Reading a sheet on all cores. Each thread takes its turn to read a slice, prepares it alone while the text
 * is in its cache, and takes its turn again to deliver it. */
#include "row_checks.h"

#include "sumsight/os.h"

#include <errno.h>
#include <stdlib.h>

#define SLICE_BYTES (256 * KIB)
/* Text held back from each slice, so that the last one has the last row and the row above it. */
#define HELD_BYTES (4 * KIB)

struct relay {
    struct sheet *sheet;
    const struct slice_steps *steps;
    void *context;
    atomic_bool failed;
    struct error *err;

    pthread_mutex_t reading;
    struct buffer carried; /* the start of a row that the last slice did not hold */
    bool ended;
    int64_t offset;
    uint64_t taken;

    pthread_mutex_t delivering;
    pthread_cond_t delivered_one;
    uint64_t delivered, line;
    int64_t row_count;
};

enum take { TAKE_NOTHING, TAKE_ROWS, TAKE_LAST_ROWS, TAKE_UNREADABLE, TAKE_TOO_LONG };

struct runner {
    struct buffer text;
    struct slice slice;
    uint64_t number;
    struct error error;
};

size_t sheet_jobs(const struct sheet_options *options)
{
    return options->jobs ? options->jobs : os_core_count();
}

void sheet_on_all_cores(size_t jobs, task_fn *task, void *context)
{
    struct thread_pool *workers = thread_pool_new(jobs - 1);
    for (size_t i = 1; i < jobs; i++)
        thread_pool_add(workers, task, context, NULL, 0);
    task(context, NULL, 0);
    thread_pool_free(workers);
}

bool sheet_may_go_on(const struct sheet_options *options, struct error *err)
{
    return !options->stop || !atomic_load(options->stop) || FAIL(err, ECANCELED, "stopped");
}

static bool fill(struct relay *relay, struct buffer *text, size_t length, struct error *err)
{
    struct stream *stream = &relay->sheet->text.stream;
    size_t filled = text->length;
    buffer_extend(text, length - filled);
    ssize_t got = 1;
    while (filled < length && (got = stream->read(stream, text->data + filled, length - filled, err)) > 0)
        filled += (size_t)got;
    buffer_cut(text, filled);
    relay->ended = got <= 0;
    return got >= 0;
}

static size_t whole_rows(const struct sheet *sheet, struct span text)
{
    return sheet->options.no_quotes ? table_whole_lines(text) : table_whole_records(text, sheet->delimiter);
}

static enum take read_rows(struct relay *relay, struct runner *runner)
{
    struct buffer *text = &runner->text;
    buffer_cut(text, 0);
    buffer_add(text, relay->carried.data, relay->carried.length);
    size_t whole = 0;
    while (!whole && !relay->ended) {
        if (text->length > RECORD_LIMIT + HELD_BYTES) {
            relay->ended = true;
            return TAKE_TOO_LONG;
        }
        if (!fill(relay, text, MIN(text->length * 2 + SLICE_BYTES, RECORD_LIMIT + HELD_BYTES + 2),
                  &runner->error))
            return TAKE_UNREADABLE;
        whole = relay->ended
                    ? text->length
                    : whole_rows(relay->sheet, (struct span){ text->data, text->length - HELD_BYTES });
    }
    buffer_cut(&relay->carried, 0);
    buffer_add(&relay->carried, text->data + whole, text->length - whole);
    buffer_cut(text, whole);
    runner->slice.offset = relay->offset;
    relay->offset += (int64_t)whole;
    return relay->ended ? TAKE_LAST_ROWS : TAKE_ROWS;
}

static enum take take_slice(struct relay *relay, struct runner *runner)
{
    pthread_mutex_lock(&relay->reading);
    enum take take = relay->ended || relay->failed ? TAKE_NOTHING : read_rows(relay, runner);
    runner->number = take ? relay->taken++ : 0;
    pthread_mutex_unlock(&relay->reading);
    return take;
}

/* A trailer is known by the count of all rows, so the last slice is prepared only when its turn has come. */
static void prepare_last(struct relay *relay, struct runner *runner, void *worker)
{
    struct sheet *sheet = relay->sheet;
    struct slice *slice = &runner->slice;
    struct span text = { runner->text.data, runner->text.length };
    struct last_row last = last_row_find(sheet, text, relay->row_count);
    slice_start(slice, sheet, last.is_trailer ? span_to(text, last.start) : text);
    relay->steps->prepare(relay->context, worker, slice);
    if (last.start < text.length && !last.is_trailer) {
        sheet->last_row.offset = slice->offset + (int64_t)last.start;
        sheet->last_row.line = relay->line + last.line;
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

static bool deliver(struct relay *relay, struct runner *runner, enum take take, void *worker)
{
    struct slice *slice = &runner->slice;
    if (take == TAKE_UNREADABLE) {
        sheet_fail_to_read(relay->sheet, relay->line, (struct span){ runner->text.data, runner->text.length },
                           &runner->error, relay->err);
        return false;
    }
    if (take == TAKE_TOO_LONG)
        return FAIL(relay->err, 0,
                    "%s: line %llu: the row is longer than the limit of 64 MiB; is a quote never closed?",
                    relay->sheet->name, (unsigned long long)relay->line);
    if (take == TAKE_LAST_ROWS)
        prepare_last(relay, runner, worker);
    slice->first_line = relay->line;
    relay->row_count += slice->row_count;
    relay->line += slice->line_count;
    if (slice->failed) {
        /* A file that is being written is the cause of its own ragged end. */
        if (sheet_is_unchanged(relay->sheet, relay->err))
            slice_error(slice, relay->err);
        return false;
    }
    return sheet_may_go_on(&relay->sheet->options, relay->err) &&
           relay->steps->deliver(relay->context, worker, slice, relay->err);
}

static void run_slices(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct relay *relay = context;
    struct runner runner = { 0 };
    void *worker = xcalloc(1, relay->steps->worker_size);
    for (enum take take; (take = take_slice(relay, &runner));) {
        if (take == TAKE_ROWS) {
            slice_start(&runner.slice, relay->sheet, (struct span){ runner.text.data, runner.text.length });
            relay->steps->prepare(relay->context, worker, &runner.slice);
        }
        pthread_mutex_lock(&relay->delivering);
        while (relay->delivered != runner.number)
            pthread_cond_wait(&relay->delivered_one, &relay->delivering);
        if (!relay->failed && !deliver(relay, &runner, take, worker))
            relay->failed = true;
        relay->delivered++;
        pthread_cond_broadcast(&relay->delivered_one);
        pthread_mutex_unlock(&relay->delivering);
    }
    if (relay->steps->release)
        relay->steps->release(worker);
    free(worker);
    slice_free(&runner.slice);
    buffer_free(&runner.text);
}

bool sheet_read(struct sheet *sheet, const struct slice_steps *steps, void *context, struct error *err)
{
    struct relay relay = { .sheet = sheet,
                           .steps = steps,
                           .context = context,
                           .err = err,
                           .reading = PTHREAD_MUTEX_INITIALIZER,
                           .delivering = PTHREAD_MUTEX_INITIALIZER,
                           .delivered_one = PTHREAD_COND_INITIALIZER,
                           .line = sheet->first_line };
    sheet_on_all_cores(sheet->text.ended ? 1 : sheet_jobs(&sheet->options), run_slices, &relay);
    buffer_free(&relay.carried);
    pthread_cond_destroy(&relay.delivered_one);
    pthread_mutex_destroy(&relay.delivering);
    pthread_mutex_destroy(&relay.reading);
    return !relay.failed && sheet_is_unchanged(sheet, err);
}
