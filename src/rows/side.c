#include "side.h"

#include "batch.h"
#include "state.h"

#include <errno.h>
#include <stdlib.h>

#define TEXT_MEMORY ((int64_t)(4 * MIB))

struct side_job {
    struct side *side;
    const struct row_options *options;
    struct state_writer *state;
};

/* Where an entry starts in a worker's buffer, and the bin that it goes to. */
struct entry_position {
    size_t start;
    size_t bin;
};

struct side_worker {
    struct cell_reader reader;
    struct row_batch batch;
    struct buffer key, entries, fingerprints;
    VECTOR(struct entry_position) positions;
    XXH128_hash_t row_sum;
};

static inline struct span plain_text(struct cell_reader *reader, struct slice *slice,
                                     const struct selected_column *selected)
{
    return selected->type == TYPE_STRING ? cell_text(reader, slice->row.cells.items[selected->column])
                                         : cell_plain_text(reader, slice, selected);
}

static void add_values(struct buffer *out, struct cell_reader *reader, struct slice *slice,
                       const struct selection *selection)
{
    EACH (i, *selection)
        length_prefixed_add(out, plain_text(reader, slice, &selection->items[i]));
}

static void fill_digests(struct side_worker *worker)
{
    struct method method = method_of(ALG_SHA256);
    size_t count = row_batch_hash(&worker->batch, method), first = worker->positions.count - count;
    for (size_t i = 0; i < count; i++)
        memcpy(worker->entries.data + worker->positions.items[first + i].start + OFFSET_BYTES,
               worker->batch.digests + i * method.length, ROW_DIGEST_BYTES);
}

static struct span worker_entry(const struct side_worker *worker, size_t i)
{
    size_t start = worker->positions.items[i].start;
    size_t end =
        i + 1 < worker->positions.count ? worker->positions.items[i + 1].start : worker->entries.length;
    return (struct span){ worker->entries.data + start, end - start };
}

static void add_entry(const struct side *side, struct side_worker *worker, struct slice *slice)
{
    worker->key.length = 0;
    add_values(&worker->key, &worker->reader, slice, &side->roles.keys);
    struct span key = { worker->key.data, worker->key.length };
    if (key.length == side->roles.keys.count) {
        row_fail_for_key(slice, &side->roles);
        return;
    }
    PUSH(worker->positions, (struct entry_position){ worker->entries.length, key_bin(&side->entries, key) });
    offset_put(quick_extend(&worker->entries, OFFSET_BYTES + ROW_DIGEST_BYTES),
               slice->offset + (slice->row.raw.at - slice->text.at));
    length_prefixed_add(&worker->entries, key);
    add_values(&worker->batch.text, &worker->reader, slice, &side->roles.compared);
    if (row_batch_end_message(&worker->batch))
        fill_digests(worker);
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
    worker->entries.length = worker->fingerprints.length = worker->positions.count = 0;
    while (slice_next(slice))
        if (!record_is_blank(&slice->row))
            add_entry(job->side, worker, slice);
    fill_digests(worker);
    for (size_t i = 0; job->state && i < worker->positions.count; i++)
        quick_add(&worker->fingerprints, span_from(worker_entry(worker, i), OFFSET_BYTES));
    worker->row_sum = (XXH128_hash_t){ 0 };
    for (size_t i = 0; job->side->sums_rows && i < worker->positions.count; i++) {
        struct span fingerprint = span_from(worker_entry(worker, i), OFFSET_BYTES);
        add_to_sum(&worker->row_sum, XXH3_128bits(fingerprint.at, fingerprint.length));
    }
}

static bool deliver(void *context, void *item, const struct slice *slice, struct error *err)
{
    struct side_job *job = context;
    struct side *side = job->side;
    const struct side_worker *worker = item;
    EACH (i, worker->positions)
        if (!bins_add(&side->entries.bins, worker->positions.items[i].bin, worker_entry(worker, i), err))
            return false;
    add_to_sum(&side->row_sum, worker->row_sum);
    side->entries.count += (int64_t)worker->positions.count;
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
    buffer_free(&worker->batch.text);
    buffer_free(&worker->key);
    buffer_free(&worker->entries);
    buffer_free(&worker->fingerprints);
    free(worker->positions.items);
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
    side->fetched.sheet = sheet;
    side->fetched.row = sheet_record(sheet);
    return !sheet->columns.count ||
           sheet_read(sheet, &steps, &(struct side_job){ side, options, state }, err);
}

bool window_at(struct window *window, int64_t offset, size_t size, struct span *bytes, struct error *err)
{
    struct buffer *buffered = &window->buffered;
    int64_t buffered_end = window->buffered_offset + (int64_t)buffered->length;
    if (offset < window->buffered_offset || MIN(offset + (int64_t)size, window->size) > buffered_end) {
        /* Read ahead further when access is sequential. */
        bool sequential = offset >= window->buffered_offset && offset < buffered_end + (int64_t)(4 * KIB);
        size = (size_t)MIN((int64_t)MAX(size, sequential ? 64 * KIB : 2 * KIB), window->size - offset);
        buffer_cut(buffered, 0);
        char *data = buffer_extend(buffered, size);
        window->buffered_offset = offset;
        if (window->spool && !spool_read(window->spool, offset, data, size, err))
            return false;
        if (!window->spool && !fd_read_exactly(window->fd, window->base + offset, data, size))
            return FAIL(err, errno, "cannot read %s again", window->name);
    }
    *bytes = span_from((struct span){ buffered->data, buffered->length },
                       (size_t)(offset - window->buffered_offset));
    return true;
}

static bool fail_changed(const struct side *side, struct error *err)
{
    return FAIL(err, 0, "%s changed while it was being read; try again once it is complete",
                side->sheet.name);
}

static bool scan_at(struct side *side, int64_t offset, struct error *err)
{
    struct span bytes = { 0 };
    enum scan_result result = SCAN_INCOMPLETE;
    for (bool final = false; result == SCAN_INCOMPLETE && !final && bytes.length <= RECORD_LIMIT + 2;) {
        if (!window_at(&side->window, offset, 2 * bytes.length + 1, &bytes, err))
            return false;
        final = offset + (int64_t)bytes.length == side->window.size;
        result = table_scan(bytes, final, side->sheet.delimiter, &side->fetched.row);
    }
    return result == SCAN_RECORD || fail_changed(side, err);
}

bool side_fetch(struct side *side, int64_t offset, struct error *err)
{
    return scan_at(side, offset, err) &&
           (side->fetched.row.cells.count == side->sheet.width || fail_changed(side, err));
}

struct span side_fetched_key(struct side *side, struct cell_reader *reader, struct buffer *key)
{
    key->length = 0;
    add_values(key, reader, &side->fetched, &side->roles.keys);
    return (struct span){ key->data, key->length };
}

/* Entries hold no line numbers, since only an error needs them. */
static bool find_line(struct side *side, int64_t offset, uint64_t *line, struct error *err)
{
    struct line_mark mark = { 0 };
    EACH (i, side->marks)
        if (side->marks.items[i].offset <= offset)
            mark = side->marks.items[i];
    const struct record *row = &side->fetched.row;
    while (mark.offset < offset) {
        if (!scan_at(side, mark.offset, err))
            return false;
        mark.offset += (int64_t)(row->raw.length + row->line_end.length);
        mark.line += 1 + row->inner_lines;
    }
    *line = mark.line;
    return true;
}

bool side_fail_duplicate(struct side *side, int64_t first, int64_t second, struct error *err)
{
    uint64_t first_line, second_line;
    if (!side->sheet.name)
        return state_fail_damaged(side->window.name, err);
    if (find_line(side, first, &first_line, err) && find_line(side, second, &second_line, err) &&
        side_fetch(side, second, err))
        row_describe_duplicate(&side->sheet, &side->roles, &side->fetched.row, first_line, second_line, err);
    return false;
}

void side_free(struct side *side)
{
    sheet_close(&side->sheet);
    column_roles_free(&side->roles);
    bins_free(&side->entries.bins);
    spool_free(&side->copy);
    buffer_free(&side->window.buffered);
    free(side->marks.items);
    slice_free(&side->fetched);
}
