#include "side.h"

#include "entry_batch.h"
#include "state.h"

#include <stdlib.h>

#define TEXT_MEMORY ((int64_t)(4 * MIB))

struct side_job {
    struct side *side;
    const struct row_options *options;
    struct state_writer *state;
};

struct side_worker {
    struct cell_reader reader;
    struct entry_batch batch;
    const struct row_encoder *encoder; /* set once it has a state */
    void *encoder_state;
    struct buffer fingerprints;
    XXH128_hash_t row_sum;
};

static void add_values(struct buffer *out, struct cell_reader *reader, struct slice *slice,
                       const struct selection *selection)
{
    EACH (i, *selection)
        length_prefixed_add(out, cell_plain_text(reader, slice, &selection->items[i]));
}

static void encode_as_text(const struct column_roles *roles, struct cell_reader *reader, struct slice *slice,
                           struct entry_batch *batch)
{
    add_values(&batch->key, reader, slice, &roles->keys);
    if (batch->key.length == roles->keys.count)
        row_fail_for_key(slice, roles);
    add_values(&batch->values.text, reader, slice, &roles->compared);
}

static void add_entry(const struct side *side, struct side_worker *worker, struct slice *slice)
{
    struct entry_batch *batch = &worker->batch;
    if (side->encoder)
        side->encoder->encode(side->encoder->context, worker->encoder_state, &worker->reader, slice, batch);
    else
        encode_as_text(&side->roles, &worker->reader, slice, batch);
    entry_batch_end_row(batch, &side->entries, slice->offset + (slice->row.raw.at - slice->text.at));
}

static void add_to_sum(XXH128_hash_t *sum, XXH128_hash_t hash)
{
    sum->low64 += hash.low64;
    sum->high64 += hash.high64;
}

static void prepare(const void *context, void *item, struct slice *slice)
{
    const struct side_job *job = context;
    struct side_worker *worker = item;
    worker->reader.options = job->options;
    if (job->side->encoder && !worker->encoder) {
        worker->encoder = job->side->encoder;
        worker->encoder_state = xcalloc(1, worker->encoder->state_size);
    }
    worker->fingerprints.length = 0;
    entry_batch_clear(&worker->batch);
    while (slice_next(slice))
        if (!record_is_blank(&slice->row))
            add_entry(job->side, worker, slice);
    entry_batch_finish(&worker->batch);
    for (size_t i = 0; job->state && i < worker->batch.positions.count; i++)
        quick_add(&worker->fingerprints, span_from(entry_batch_get(&worker->batch, i), OFFSET_BYTES));
    worker->row_sum = (XXH128_hash_t){ 0 };
    for (size_t i = 0; job->side->sums_rows && i < worker->batch.positions.count; i++) {
        struct span fingerprint = span_from(entry_batch_get(&worker->batch, i), OFFSET_BYTES);
        add_to_sum(&worker->row_sum, XXH3_128bits(fingerprint.at, fingerprint.length));
    }
}

static bool deliver(void *context, void *item, const struct slice *slice, struct error *err)
{
    struct side_job *job = context;
    struct side *side = job->side;
    const struct side_worker *worker = item;
    if (!entry_batch_store(&worker->batch, &side->entries, err))
        return false;
    add_to_sum(&side->row_sum, worker->row_sum);
    side->entries.offset_end = side->window.size = slice->offset + (int64_t)slice->text.length;
    PUSH(side->marks, (struct line_mark){ slice->offset, slice->first_line });
    return (!side->window.spool || spool_add(&side->copy, slice->text, err)) &&
           (!job->state ||
            state_add(job->state, (struct span){ worker->fingerprints.data, worker->fingerprints.length },
                      err));
}

static void release(void *item)
{
    struct side_worker *worker = item;
    cell_reader_free(&worker->reader);
    if (worker->encoder)
        worker->encoder->release(worker->encoder_state);
    free(worker->encoder_state);
    entry_batch_free(&worker->batch);
    buffer_free(&worker->fingerprints);
}

bool side_read(struct side *side, const struct row_options *options, struct state_writer *state,
               struct error *err)
{
    static const struct slice_steps steps = { sizeof(struct side_worker), prepare, deliver, release };
    struct sheet *sheet = &side->sheet;
    side->copy.memory_bytes = TEXT_MEMORY;
    side->window = (struct window){ .name = sheet->name,
                                    .fd = sheet->fd,
                                    .base = sheet->first_offset,
                                    .spool = sheet->first_offset < 0 ? &side->copy : NULL };
    if (!sheet->columns.count)
        return true;
    bool ok = sheet_read(sheet, &steps, &(struct side_job){ side, options, state }, err);
    side->window.row_bytes = (size_t)(side->window.size / MAX(side->entries.count, 1));
    return ok;
}

struct side_cursor side_cursor_open(const struct side *side, const struct row_options *options)
{
    return (struct side_cursor){ .window = window_copy(&side->window),
                                 .slice = { .sheet = &side->sheet, .row = sheet_record(&side->sheet) },
                                 .reader.options = options };
}

bool side_cursor_fail_changed(const struct side_cursor *cursor, struct error *err)
{
    return FAIL(err, 0, "%s changed while it was being read; try again once it is complete",
                cursor->window.name);
}

static bool scan_at(struct side_cursor *cursor, int64_t offset, struct error *err)
{
    struct span bytes = { 0 };
    enum scan_result result = SCAN_INCOMPLETE;
    for (bool final = false; result == SCAN_INCOMPLETE && !final && bytes.length <= RECORD_LIMIT + 2;) {
        if (!window_at(&cursor->window, offset, 2 * bytes.length + 1, &bytes, err))
            return false;
        final = offset + (int64_t)bytes.length == cursor->window.size;
        result = table_scan(bytes, final, cursor->slice.sheet->delimiter, &cursor->slice.row);
    }
    return result == SCAN_RECORD || side_cursor_fail_changed(cursor, err);
}

bool side_cursor_fetch(struct side_cursor *cursor, int64_t offset, struct error *err)
{
    return scan_at(cursor, offset, err) && (cursor->slice.row.cells.count == cursor->slice.sheet->width ||
                                            side_cursor_fail_changed(cursor, err));
}

struct span side_cursor_key(struct side_cursor *cursor, const struct side *side, struct buffer *key)
{
    key->length = 0;
    add_values(key, &cursor->reader, &cursor->slice, &side->roles.keys);
    return (struct span){ key->data, key->length };
}

void side_cursor_close(struct side_cursor *cursor)
{
    window_close(&cursor->window);
    slice_free(&cursor->slice);
    cell_reader_free(&cursor->reader);
}

/* Entries hold no line numbers, since only an error needs them. */
static bool find_line(const struct side *side, struct side_cursor *cursor, int64_t offset, uint64_t *line,
                      struct error *err)
{
    struct line_mark mark = { 0 };
    EACH (i, side->marks)
        if (side->marks.items[i].offset <= offset)
            mark = side->marks.items[i];
    const struct record *row = &cursor->slice.row;
    while (mark.offset < offset) {
        if (!scan_at(cursor, mark.offset, err))
            return false;
        mark.offset += (int64_t)(row->raw.length + row->line_end.length);
        mark.line += 1 + row->inner_lines;
    }
    *line = mark.line;
    return true;
}

bool side_fail_duplicate(const struct side *side, int64_t first, int64_t second, struct error *err)
{
    uint64_t first_line, second_line;
    if (!side->sheet.name)
        return state_fail_damaged(side->window.name, err);
    struct side_cursor cursor = side_cursor_open(side, NULL);
    if (find_line(side, &cursor, first, &first_line, err) &&
        find_line(side, &cursor, second, &second_line, err) && side_cursor_fetch(&cursor, second, err))
        row_describe_duplicate(&side->sheet, &side->roles, &cursor.slice.row, first_line, second_line, err);
    side_cursor_close(&cursor);
    return false;
}

void side_free(struct side *side)
{
    sheet_close(&side->sheet);
    column_roles_free(&side->roles);
    bins_free(&side->entries.bins);
    spool_free(&side->copy);
    window_close(&side->window);
    buffer_free(&side->loaded);
    free(side->marks.items);
}
