/* The steps of a comparison. Nothing is written until both sides have been read without error. */
#include "comparison.h"

#include "sumsight/os.h"

#include <inttypes.h>
#include <stdlib.h>

/* The order of columns is no change, so they are hashed in the order of their names. */
static int by_name(const void *a, const void *b)
{
    const struct heading *x = ((const struct selected_column *)a)->heading,
                         *y = ((const struct selected_column *)b)->heading;
    int order = strcmp(x->folded, y->folded);
    return order ? order : strcmp(x->name, y->name);
}

static bool choose_roles(struct side *side, const struct sheet *other, const struct row_options *options,
                         struct error *err)
{
    if (!column_roles_choose(&side->sheet, other, options, &side->roles, err))
        return false;
    SORT(side->roles.keys, by_name);
    SORT(side->roles.compared, by_name);
    return true;
}

static bool set_types(struct side *side, const struct row_options *options, struct error *err)
{
    return columns_set_types(&side->sheet, options, &side->roles.keys, err) &&
           columns_set_types(&side->sheet, options, &side->roles.compared, err);
}

static bool fail_unmatched(const struct side *has, const struct selected_column *selected,
                           const struct side *lacks, struct error *err)
{
    return FAIL(
        err, 0,
        "%s has the column \"%s\" and %s does not; leave it out with --ignore, or choose with --fields",
        has->sheet.name, selected->heading->name, lacks->sheet.name);
}

/* Puts the old side's selected columns in the order of the new side's, and gives them the same types. */
static bool pair_columns(struct comparison *c, struct selection *old, const struct selection *new,
                         struct error *err)
{
    bool *unpaired = xcalloc(c->old.sheet.columns.count, sizeof *unpaired);
    EACH (i, *old)
        unpaired[old->items[i].column] = true;
    struct selection paired = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < new->count; i++) {
        const struct selected_column *selected = &new->items[i];
        size_t column = 0;
        if (sheet_find(&c->old.sheet, span_of(selected->heading->name), &column) == 1 && unpaired[column])
            PUSH(paired,
                 (struct selected_column){ column, selected->type, &c->old.sheet.columns.items[column] });
        else
            ok = fail_unmatched(&c->new, selected, &c->old, err);
        unpaired[column] = false;
    }
    EACH (i, *old)
        ok = ok && (!unpaired[old->items[i].column] || fail_unmatched(&c->old, &old->items[i], &c->new, err));
    free(unpaired);
    free(old->items);
    *old = paired;
    return ok;
}

static bool open_old_file(struct comparison *c, struct error *err)
{
    return columns_open_sheet(&c->old.sheet, c->change->old_path, c->options, err) &&
           sheet_require_header(&c->old.sheet, err) && choose_roles(&c->old, &c->new.sheet, c->options, err);
}

static bool open_sides(struct comparison *c, const char *path, struct error *err)
{
    struct side *old = &c->old, *new = &c->new;
    if (!columns_open_sheet(&new->sheet, path, c->options, err) ||
        (c->change->old_path && !open_old_file(c, err)))
        return false;
    if (!new->sheet.columns.count) {
        if (c->change->partial)
            return sheet_require_header(&new->sheet, err);
        if (!c->change->max_deleted.given)
            return FAIL(err, 0,
                        "%s is empty, with not even a header; if every row is to be deleted, give "
                        "--max-deleted 100%%",
                        new->sheet.name);
        return !c->change->old_path || set_types(old, c->options, err);
    }
    if (!choose_roles(new, &old->sheet, c->options, err) || !set_types(new, c->options, err))
        return false;
    if (!c->change->old_path)
        return true;
    return pair_columns(c, &old->roles.keys, &new->roles.keys, err) &&
           pair_columns(c, &old->roles.compared, &new->roles.compared, err);
}

/* A file that is truncated inside its last field still ends in a valid row. Only the missing line end shows
 * it. */
static bool check_last_row(const struct comparison *c, struct error *err)
{
    const struct sheet *sheet = &c->new.sheet;
    bool had_line_end = c->change->old_path ? c->old.sheet.last_row.has_line_end : c->history.has_line_ends;
    if (sheet->last_row.has_line_end || !had_line_end || c->options->allow_unterminated)
        return true;
    struct difference last_upsert;
    if (!differences_last(&c->result.upserts, &last_upsert, err))
        return false;
    if (sheet->last_row.may_be_cut && last_upsert.offset == sheet->last_row.offset)
        return FAIL(err, 0,
                    "%s: line %" PRIu64
                    " has no line end, though earlier deliveries had one, so the file may be cut short; "
                    "if it is whole, give --allow-unterminated",
                    sheet->name, sheet->last_row.line);
    if (c->result.counts.deleted)
        row_options_warn(c->options,
                         xformat("%s: line %" PRIu64
                                 " is whole but has no line end, though earlier deliveries had one, "
                                 "so the deleted rows may have been cut off",
                                 sheet->name, sheet->last_row.line));
    return true;
}

static bool compare(struct comparison *c, struct error *err)
{
    const struct change_options *change = c->change;
    bool has_old = change->old_path ? side_read(&c->old, c->options, NULL, err) : rotation_begin(c, err);
    if (!has_old)
        return false;
    if (!side_read(&c->new, c->options, c->next.out.file ? &c->next : NULL, err))
        return false;
    if (retry_is_repeat(c)) {
        state_close(&c->next);
        return retry_replay(c, err);
    }
    bool ok = join_sides(&c->old, &c->new, &c->options->sheet, &c->result, err);
    c->free_memory_bytes = c->spool.memory_bytes;
    spool_free(&c->spool);
    if (change->partial)
        c->result.counts.deleted = 0;
    if (!ok || !check_last_row(c, err))
        return false;
    if (deletion_limit_check(change->max_deleted, c->new.sheet.name, c->result.counts.deleted,
                             c->old.entries.count, err))
        return true;
    struct error refusal = *err;
    return FAIL(err, 0, "%s; if it has only new and changed rows, give --partial", refusal.text);
}

bool comparison_restrict(const struct comparison *c, struct output *out, struct error *err)
{
    const int inputs[] = { c->new.sheet.fd, c->change->old_path ? c->old.sheet.fd : c->fd,
                           c->change->again ? c->previous_fd : c->reported_fd };
    for (size_t i = 0; i < COUNT(inputs); i++)
        if (!output_restrict(out, inputs[i], err))
            return false;
    return true;
}

static bool publish(struct comparison *c, struct row_sink *sink, struct error *err)
{
    bool advances_state = c->next.out.file;
    if (advances_state && !rotation_prepare(c, err))
        return false;
    if (sink->output && !comparison_restrict(c, sink->output, err))
        return false;
    bool written = comparison_write_changes(c, sink, err);
    /* Checked even after a failure, since a file that changed is the likelier cause. */
    if (!sheet_is_unchanged(&c->old.sheet, err) || !sheet_is_unchanged(&c->new.sheet, err))
        return false;
    if (!written || !sink->finish(sink, err))
        return false;
    return !advances_state || rotation_commit(c, err);
}

bool rows_changes(const char *path, const struct row_options *options, const struct change_options *change,
                  struct row_sink *sink, struct change_counts *counts, struct error *err)
{
    struct comparison *c = xcalloc(1, sizeof *c);
    int64_t memory_bytes = row_options_memory_bytes(options);
    c->options = options;
    c->change = change;
    c->fd = c->previous_fd = c->reported_fd = -1;
    c->new.sums_rows = change->run_id;
    c->result.spool.memory_bytes = memory_bytes / 8;
    c->spool.memory_bytes = memory_bytes - memory_bytes / 8;
    c->old.entries.bins.spool = c->new.entries.bins.spool = &c->spool;
    c->old.entries.seed = c->new.entries.seed = os_random();
    bool ok = open_sides(c, path, err) && compare(c, err) && publish(c, sink, err);
    *counts = c->result.counts;
    rotation_close(c);
    join_result_free(&c->result);
    side_free(&c->old);
    side_free(&c->new);
    spool_free(&c->spool);
    free(c);
    return ok;
}
