/* Copying a sheet with each row's checksum added. */
#include "batch.h"
#include "checksum_spec.h"
#include "quick_buffer.h"

#include <stdlib.h>

struct checksum_job {
    const struct sheet *sheet;
    const struct row_options *options;
    struct checksum_spec spec;
    preview_fn *preview; /* if set, rows go to this and not to the sink */
    void *preview_context;
    struct buffer header; /* held back until the first slice has been read without error */
    struct row_sink *sink;
};

struct checksum_worker {
    struct cell_reader reader;
    struct row_batch batch;
    struct waiting_row {
        struct span raw, line_end;
        bool has_result;
    } rows[BATCH_ROWS];
    struct buffer out;
};

static void preview_row(const struct checksum_job *job, struct span row, const uint8_t *digest)
{
    struct buffer result = { 0 };
    if (digest)
        checksum_spec_add_result(&job->spec, digest, job->sheet->delimiter, &result);
    job->preview(job->preview_context, row, (struct span){ result.data, result.length });
    buffer_free(&result);
}

static void write_batch(const struct checksum_job *job, struct checksum_worker *worker)
{
    struct row_batch *batch = &worker->batch;
    size_t count = job->spec.method.algorithm ? row_batch_hash(batch, job->spec.method) : batch->count;
    batch->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct waiting_row *row = &worker->rows[i];
        const uint8_t *digest = row->has_result ? batch->digests + i * job->spec.method.length : NULL;
        if (job->preview) {
            preview_row(job, row->raw, digest);
            continue;
        }
        quick_add(&worker->out, row->raw);
        *quick_extend(&worker->out, 1) = job->sheet->delimiter;
        if (digest)
            checksum_spec_add_result(&job->spec, digest, job->sheet->delimiter, &worker->out);
        quick_add(&worker->out, row->line_end.length ? row->line_end : job->sheet->line_end);
    }
}

static void prepare(const void *context, void *item, struct slice *slice)
{
    const struct checksum_job *job = context;
    struct checksum_worker *worker = item;
    struct row_batch *batch = &worker->batch;
    worker->reader.options = job->options;
    buffer_cut(&worker->out, 0);
    while (slice_next(slice)) {
        struct waiting_row *row = &worker->rows[batch->count];
        *row = (struct waiting_row){ slice->row.raw, slice->row.line_end, true };
        if (job->spec.method.algorithm) {
            row->has_result = checksum_spec_add_message(&job->spec, &worker->reader, slice, &batch->text);
        } else {
            uint32_t code = checksum_spec_hash_code(&job->spec, &worker->reader, slice);
            for (size_t i = 0; i < 4; i++)
                batch->digests[4 * batch->count + i] = (uint8_t)(code >> (24 - 8 * i));
        }
        if (row_batch_end_message(batch))
            write_batch(job, worker);
    }
    write_batch(job, worker);
}

static bool write_header(struct checksum_job *job, struct error *err)
{
    struct span header = { job->header.data, job->header.length };
    job->header.length = 0;
    return !header.length || job->sink->write(job->sink, header, err);
}

static bool deliver(void *context, void *item, const struct slice *slice, struct error *err)
{
    (void)slice;
    struct checksum_job *job = context;
    const struct buffer *out = &((struct checksum_worker *)item)->out;
    return write_header(job, err) &&
           job->sink->write(job->sink, (struct span){ out->data, out->length }, err);
}

static void release(void *item)
{
    struct checksum_worker *worker = item;
    cell_reader_free(&worker->reader);
    buffer_free(&worker->batch.text);
    buffer_free(&worker->out);
}

static bool make_header(struct checksum_job *job, struct error *err)
{
    const struct sheet *sheet = job->sheet;
    const char *given = job->spec.options->result_field;
    struct span name = span_of(given ? given : "checksum");
    if (sheet->options.no_header)
        return true;
    size_t column = 0;
    if (sheet_find(sheet, name, &column) && span_equal(name, span_of(sheet->columns.items[column].name)))
        return FAIL(err, 0, "%s has a field \"%s\" already; name the new one with --result-field",
                    sheet->name, name.at);
    buffer_add(&job->header, sheet->header.at, sheet->header.length);
    buffer_char(&job->header, sheet->delimiter);
    table_write_field(&job->header, name, sheet->delimiter);
    buffer_add(&job->header, sheet->line_end.at, sheet->line_end.length);
    return true;
}

static bool copy_sheet(struct checksum_job *job, struct sheet *sheet, const struct checksum_options *checksum,
                       struct error *err)
{
    static const struct slice_steps steps = { sizeof(struct checksum_worker), prepare, deliver, release };
    struct row_sink *sink = job->sink;
    if (!sheet_require_header(sheet, err))
        return false;
    if (!checksum_spec_open(&job->spec, sheet, job->options, checksum, err) || !make_header(job, err))
        return false;
    if (sink->output && !output_restrict(sink->output, sheet->fd, err))
        return false;
    if (!sheet_read(sheet, &steps, job, err))
        return false;
    return write_header(job, err) && sink->finish(sink, err);
}

bool rows_checksum(const char *path, const struct row_options *options,
                   const struct checksum_options *checksum, struct row_sink *sink, struct error *err)
{
    struct sheet sheet;
    struct checksum_job job = { .sheet = &sheet, .options = options, .sink = sink };
    bool ok = columns_open_sheet(&sheet, path, options, err) && copy_sheet(&job, &sheet, checksum, err);
    buffer_free(&job.header);
    checksum_spec_free(&job.spec);
    sheet_close(&sheet);
    return ok;
}

bool rows_preview(const struct sheet *sheet, struct span text, const struct row_options *options,
                  const struct checksum_options *checksum, preview_fn *show, void *context, struct error *err)
{
    struct checksum_job job = {
        .sheet = sheet, .options = options, .preview = show, .preview_context = context
    };
    struct checksum_worker *worker = xcalloc(1, sizeof *worker);
    struct slice slice = { .first_line = sheet->first_line };
    bool ok = checksum_spec_open(&job.spec, sheet, options, checksum, err) && make_header(&job, err);
    if (ok) {
        slice_start(&slice, sheet, text);
        prepare(&job, worker, &slice);
    }
    if (slice.failed)
        slice_error(&slice, err);
    slice_free(&slice);
    release(worker);
    free(worker);
    buffer_free(&job.header);
    checksum_spec_free(&job.spec);
    return ok && !slice.failed;
}
