/* The steps of `rows apply`: the delivery is compared with the table, and what differs is written. */
#include "entry_batch.h"
#include "target.h"

#include "sumsight/os.h"

#include <inttypes.h>
#include <stdlib.h>

struct apply_job {
    const struct row_options *options;
    struct side delivery;
    struct selection others; /* stored, but not compared */
    struct target_table target;
    struct spool spools[2]; /* for the entries of the delivery and the table, which are read at once */
    struct join_result result;

    atomic_bool delivery_failed;
    bool table_was_read;
    struct error table_error;
};

/* What is compared is what the table would hold. Columns that are not compared are only checked. */
static void encode_as_stored(const void *context, void *state, struct cell_reader *reader,
                             struct slice *slice, struct entry_batch *batch)
{
    const struct apply_job *job = context;
    const struct target_table *target = &job->target;
    struct converter *converter = state;
    converter->is_utf16 = target->is_utf16;
    bool has_key = false;
    EACH (i, target->stored) {
        struct sql_value value;
        bool is_filled = sql_value_from_cell(&value, reader, slice, &target->stored.items[i]);
        bool is_key = i < target->key_count;
        has_key |= is_key && is_filled;
        if (i < target->key_count + target->compared_count)
            comparable_add_converted(is_key ? &batch->key : &batch->values.text, converter,
                                     target->affinities[i], &value);
    }
    if (!has_key)
        row_fail_for_key(slice, &job->delivery.roles);
}

static void release_converter(void *state)
{
    converter_close(state);
}

static void read_table(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct apply_job *job = context;
    job->table_was_read = target_read(&job->target, &job->delivery_failed, &job->table_error);
}

/* SQLite reads a table on one thread, so that runs beside the threads that read a large delivery. */
static bool read_sides(struct apply_job *job, struct error *err)
{
    const struct row_encoder encoder = { job, sizeof(struct converter), encode_as_stored, release_converter };
    bool is_parallel = !job->delivery.sheet.text.ended && sheet_jobs(&job->options->sheet) > 1;
    struct thread_pool *pool = thread_pool_new(1);
    if (is_parallel)
        thread_pool_add(pool, read_table, job, NULL, 0);
    job->delivery.encoder = &encoder;
    job->delivery_failed = !side_read(&job->delivery, job->options, NULL, err);
    job->delivery.encoder = NULL;
    thread_pool_free(pool);
    if (job->delivery_failed)
        return false;
    if (!is_parallel)
        read_table(job, NULL, 0);
    if (!job->table_was_read)
        *err = job->table_error;
    return job->table_was_read;
}

/* Columns to ignore are still stored, unless --fields leaves them out or their names repeat. */
static bool choose_others(struct apply_job *job, struct error *err)
{
    struct selection wanted = { 0 };
    if (!job->options->fields.count)
        columns_select_all(&job->delivery.sheet, &wanted);
    bool ok = columns_select_lists(&job->delivery.sheet, &job->options->fields, &wanted, err);
    bool *taken = xcalloc(job->delivery.sheet.columns.count, sizeof *taken);
    EACH (i, job->delivery.roles.keys)
        taken[job->delivery.roles.keys.items[i].column] = true;
    EACH (i, job->delivery.roles.compared)
        taken[job->delivery.roles.compared.items[i].column] = true;
    EACH (i, wanted) {
        const struct selected_column *selected = &wanted.items[i];
        if (!taken[selected->column] &&
            sheet_find(&job->delivery.sheet, span_of(selected->heading->name), &(size_t){ 0 }) == 1)
            PUSH(job->others, *selected);
        taken[selected->column] = true;
    }
    free(taken);
    free(wanted.items);
    return ok;
}

static bool open_delivery(struct apply_job *job, const char *path, struct error *err)
{
    const struct sheet *sheet = &job->delivery.sheet;
    if (!columns_open_sheet(&job->delivery.sheet, path, job->options, err) ||
        !sheet_require_header(sheet, err))
        return false;
    if (!column_roles_choose(sheet, NULL, job->options, &job->delivery.roles, err) ||
        !choose_others(job, err))
        return false;
    struct selection *const groups[] = { &job->delivery.roles.keys, &job->delivery.roles.compared,
                                         &job->others };
    for (size_t i = 0; i < COUNT(groups); i++)
        if (!columns_set_types(sheet, job->options, groups[i], err))
            return false;
    return true;
}

/* A table does not say whether earlier deliveries ended in a line end, so its own values are the evidence. */
static bool check_last_row(struct apply_job *job, struct error *err)
{
    const struct sheet *sheet = &job->delivery.sheet;
    enum last_value value;
    if (!sheet->last_row.may_be_cut || job->options->allow_unterminated)
        return true;
    if (!target_check_last_value(&job->target, &job->delivery, job->options, &value, err))
        return false;
    if (value == LAST_VALUE_DIFFERS)
        row_options_warn(job->options,
                         xformat("%s: line %" PRIu64 " has no line end, so its last value may be cut short; "
                                 "if this sender's files end so, give --allow-unterminated",
                                 sheet->name, sheet->last_row.line));
    return value != LAST_VALUE_IS_PREFIX ||
           FAIL(err, 0,
                "%s: line %" PRIu64
                " has no line end, and only the start of the value that the table has, so the file "
                "may be cut short; if it is whole, give --allow-unterminated",
                sheet->name, sheet->last_row.line);
}

static bool compare(struct apply_job *job, struct error *err)
{
    struct side *table = &job->target.side;
    const struct apply_options *apply = job->target.options;
    if (!read_sides(job, err) ||
        !join_sides(table, &job->delivery, &job->options->sheet, &job->result, err) ||
        !check_last_row(job, err))
        return false;
    if (job->result.is_ambiguous)
        return FAIL(err, 0, "%s: table \"%s\" has several rows with one key; is --key complete?",
                    apply->database, apply->table);
    return !apply->delete || deletion_limit_check(apply->max_deleted, job->delivery.sheet.name,
                                                  job->result.counts.deleted, table->entries.count, err);
}

/* Changed rows are fetched in the order of the table, so the delivery may take the memory of the entries. */
static bool write_differences(struct apply_job *job, struct change_counts *counts, struct error *err)
{
    struct side *delivery = &job->delivery;
    int64_t free_bytes = job->spools[0].memory_bytes + job->spools[1].memory_bytes;
    spool_free(&job->spools[0]);
    spool_free(&job->spools[1]);
    bool ok =
        window_load(&delivery->window, job->result.counts.changed, free_bytes, &delivery->loaded, err) &&
        target_write(&job->target, delivery, job->options, &job->result, counts, err);
    /* Checked even after a failure, since a file that changed is the likelier cause. */
    return sheet_is_unchanged(&delivery->sheet, err) && ok;
}

static bool apply_delivery(struct apply_job *job, const char *path, struct change_counts *counts,
                           struct error *err)
{
    struct target_table *target = &job->target;
    /* The budget goes in quarters to SQLite's cache, the entries of each side, and the rest. */
    int64_t quarter = row_options_memory_bytes(job->options) / 4;
    job->spools[0].memory_bytes = job->spools[1].memory_bytes = quarter;
    job->result.spool.memory_bytes = target->side.copy.memory_bytes = quarter / 2;
    job->delivery.entries.bins.spool = &job->spools[0];
    target->side.entries.bins.spool = &job->spools[1];
    job->delivery.entries.seed = target->side.entries.seed = os_random();
    if (!database_name_check(target->options->database, err) || !open_delivery(job, path, err))
        return false;
    if (!target_connect(target, job->delivery.sheet.fd, quarter, err) ||
        !target_open_table(target, &job->delivery, &job->others, err))
        return false;
    if (!compare(job, err) || !write_differences(job, counts, err))
        return false;
    return target->options->dry_run || target_commit(target, err);
}

bool rows_apply(const char *path, const struct row_options *options, const struct apply_options *apply,
                struct change_counts *counts, struct error *err)
{
    struct apply_job *job = xcalloc(1, sizeof *job);
    job->options = options;
    job->target.options = apply;
    *counts = (struct change_counts){ 0 };
    bool ok = apply_delivery(job, path, counts, err);
    target_close(&job->target);
    join_result_free(&job->result);
    side_free(&job->delivery);
    spool_free(&job->spools[0]);
    spool_free(&job->spools[1]);
    free(job->others.items);
    free(job);
    return ok;
}
