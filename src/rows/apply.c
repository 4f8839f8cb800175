/* `rows apply`: staging a delivery's rows for the target table. */
#include "target.h"

#include <inttypes.h>
#include <stdlib.h>

struct apply_job {
    const struct row_options *options;
    struct sheet sheet;
    struct column_roles roles;
    struct selection others; /* stored, but not compared */
    struct target_table target;
    struct cell_reader reader;
    struct slice slice;
};

static int bind_value(struct apply_job *job, sqlite3_stmt *statement, size_t number, bool *null)
{
    const struct selected_column *selected = &job->target.stored.items[number];
    struct slice *slice = &job->slice;
    int parameter = (int)number + 2;
    struct span text =
        cell_typed_text(&job->reader, slice->row.cells.items[selected->column], selected->type);
    struct value value;
    *null = !text.length;
    if (*null ? selected->type != TYPE_STRING || !job->options->empty_is_string
              : !cell_parse_strictly(&job->reader, slice, selected, text, &value))
        return sqlite3_bind_null(statement, parameter);
    if (selected->type == TYPE_INTEGER || selected->type == TYPE_BOOLEAN)
        return sqlite3_bind_int64(statement, parameter, value.integer);
    if (selected->type == TYPE_NUMBER)
        return sqlite3_bind_double(statement, parameter, value_number(&value));
    if (selected->type != TYPE_STRING)
        text = cell_plain_text(&job->reader, slice, selected);
    return sqlite3_bind_text(statement, parameter, text.at, (int)text.length, SQLITE_TRANSIENT);
}

static bool bind_values(struct apply_job *job, sqlite3_stmt *statement, size_t count, size_t *null_keys,
                        struct error *err)
{
    *null_keys = 0;
    for (size_t i = 0; i < count; i++) {
        bool null;
        if (bind_value(job, statement, i, &null) != SQLITE_OK)
            return target_fail(&job->target, err);
        *null_keys += null && i < job->target.key_count;
    }
    if (*null_keys == job->target.key_count)
        row_fail_for_key(&job->slice, &job->roles);
    if (job->slice.failed)
        slice_error(&job->slice, err);
    return !job->slice.failed;
}

static bool check_key_is_new(struct apply_job *job, uint64_t line, struct error *err)
{
    sqlite3_stmt *find = job->target.find;
    if (!bind_values(job, find, job->target.key_count, &(size_t){ 0 }, err))
        return false;
    int result = sqlite3_step(find);
    if (result == SQLITE_ROW)
        row_describe_duplicate(&job->sheet, &job->roles, &job->slice.row,
                               (uint64_t)sqlite3_column_int64(find, 0), line, err);
    else if (result != SQLITE_DONE)
        target_fail(&job->target, err);
    sqlite3_reset(find);
    return result == SQLITE_DONE;
}

static bool stage_row(struct apply_job *job, struct error *err)
{
    sqlite3_stmt *stage = job->target.stage;
    uint64_t line = job->slice.first_line + job->slice.row_line;
    size_t null_keys;
    sqlite3_bind_int64(stage, 1, (int64_t)line);
    if (!bind_values(job, stage, job->target.stored.count, &null_keys, err) ||
        (null_keys && !check_key_is_new(job, line, err)))
        return false;
    int result = sqlite3_step(stage);
    if (result != SQLITE_DONE)
        target_fail(&job->target, err);
    sqlite3_reset(stage);
    if (result == SQLITE_CONSTRAINT)
        check_key_is_new(job, line, err);
    return result == SQLITE_DONE;
}

/* SQLite takes one row at a time, so the other threads can only check rows and count their lines. */
static void prepare(const void *context, void *worker, struct slice *slice)
{
    (void)context, (void)worker;
    while (slice_next(slice))
        continue;
}

static bool deliver(void *context, void *worker, const struct slice *slice, struct error *err)
{
    (void)worker;
    struct apply_job *job = context;
    job->slice.first_line = slice->first_line;
    slice_start(&job->slice, &job->sheet, slice->text);
    while (slice_next(&job->slice))
        if (!record_is_blank(&job->slice.row) && !stage_row(job, err))
            return false;
    return true;
}

/* Columns to ignore are still stored, unless --fields leaves them out or their names repeat. */
static bool choose_others(struct apply_job *job, struct error *err)
{
    struct selection wanted = { 0 };
    if (!job->options->fields.count)
        columns_select_all(&job->sheet, &wanted);
    bool ok = columns_select_lists(&job->sheet, &job->options->fields, &wanted, err);
    bool *taken = xcalloc(job->sheet.columns.count, sizeof *taken);
    EACH (i, job->roles.keys)
        taken[job->roles.keys.items[i].column] = true;
    EACH (i, job->roles.compared)
        taken[job->roles.compared.items[i].column] = true;
    EACH (i, wanted) {
        const struct selected_column *selected = &wanted.items[i];
        if (!taken[selected->column] &&
            sheet_find(&job->sheet, span_of(selected->heading->name), &(size_t){ 0 }) == 1)
            PUSH(job->others, *selected);
        taken[selected->column] = true;
    }
    free(taken);
    free(wanted.items);
    return ok;
}

static bool open_delivery(struct apply_job *job, const char *path, struct error *err)
{
    const struct sheet *sheet = &job->sheet;
    if (!columns_open_sheet(&job->sheet, path, job->options, err) || !sheet_require_header(sheet, err))
        return false;
    if (!column_roles_choose(sheet, NULL, job->options, &job->roles, err) || !choose_others(job, err))
        return false;
    struct selection *const groups[] = { &job->roles.keys, &job->roles.compared, &job->others };
    for (size_t i = 0; i < COUNT(groups); i++)
        if (!columns_set_types(sheet, job->options, groups[i], err))
            return false;
    return true;
}

/* A table does not say whether earlier deliveries ended in a line end, so its own values are the evidence. */
static bool check_last_row(struct apply_job *job, struct error *err)
{
    const struct sheet *sheet = &job->sheet;
    enum staged_value value;
    if (!sheet->last_row.may_be_cut || job->options->allow_unterminated)
        return true;
    if (!target_check_value(&job->target, sheet->last_row.line, sheet->width - 1, &value, err))
        return false;
    if (value == STAGED_DIFFERS)
        row_options_warn(job->options,
                         xformat("%s: line %" PRIu64 " has no line end, so its last value may be cut short; "
                                 "if this sender's files end so, give --allow-unterminated",
                                 sheet->name, sheet->last_row.line));
    return value != STAGED_IS_PREFIX ||
           FAIL(err, 0,
                "%s: line %" PRIu64
                " has no line end, and only the start of the value that the table has, so the file "
                "may be cut short; if it is whole, give --allow-unterminated",
                sheet->name, sheet->last_row.line);
}

static bool apply_delivery(struct apply_job *job, const char *path, struct change_counts *counts,
                           struct error *err)
{
    static const struct slice_steps steps = { 1, prepare, deliver, NULL };
    const struct apply_options *apply = job->target.options;
    if (!database_name_check(apply->database, err) || !open_delivery(job, path, err))
        return false;
    if (!target_open(&job->target, &job->sheet, &job->roles, &job->others, err))
        return false;
    if (!sheet_read(&job->sheet, &steps, job, err) || !check_last_row(job, err))
        return false;
    if (!target_merge(&job->target, job->sheet.name, counts, err))
        return false;
    return apply->dry_run || target_commit(&job->target, err);
}

bool rows_apply(const char *path, const struct row_options *options, const struct apply_options *apply,
                struct change_counts *counts, struct error *err)
{
    struct apply_job job = { .options = options, .target.options = apply, .reader.options = options };
    *counts = (struct change_counts){ 0 };
    bool ok = apply_delivery(&job, path, counts, err);
    target_close(&job.target);
    slice_free(&job.slice);
    cell_reader_free(&job.reader);
    free(job.others.items);
    column_roles_free(&job.roles);
    sheet_close(&job.sheet);
    return ok;
}
