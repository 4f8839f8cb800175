/* The output of `rows changes`: new and changed rows in the order of the new delivery, then deleted rows in
 * the order of the old. Only these rows are read a second time, on all cores. */
#include "comparison.h"

#include <stdlib.h>

#define ABSENT SIZE_MAX

struct change_writer {
    const struct comparison *comparison;
    struct row_sink *sink;
    struct strings names; /* of the columns that are written */
    size_t *old_columns;  /* for each, where the old side has it: a column, or a part of a state's key */
    VECTOR(size_t) shown; /* the compared columns, in the order of the file, for --show-old */
    bool *is_typed[2];    /* by column of the old side, and of the new; only a string can be empty */
    struct arena arena;
};

/* One side's fetched row. */
struct row_source {
    struct side_cursor cursor;
    const bool *is_typed;
    bool is_plain; /* no cell of the row needs quotes */
};

struct change_worker {
    struct row_source old, new;
    struct buffer changed_names, old_values;
    VECTOR(struct span) key_parts;
};

static void start_worker(const void *context, void *item)
{
    const struct change_writer *writer = context;
    const struct comparison *c = writer->comparison;
    struct change_worker *worker = item;
    worker->old = (struct row_source){ side_cursor_open(&c->old, c->options), writer->is_typed[0], false };
    worker->new = (struct row_source){ side_cursor_open(&c->new, c->options), writer->is_typed[1], false };
}

static void release_worker(void *item)
{
    struct change_worker *worker = item;
    side_cursor_close(&worker->old.cursor);
    side_cursor_close(&worker->new.cursor);
    buffer_free(&worker->changed_names);
    buffer_free(&worker->old_values);
    free(worker->key_parts.items);
}

static bool fetch(struct row_source *source, int64_t offset, struct error *err)
{
    const struct slice *slice = &source->cursor.slice;
    if (!side_cursor_fetch(&source->cursor, offset, err))
        return false;
    struct span raw = slice->row.raw;
    source->is_plain = !memchr(raw.at, '"', raw.length) &&
                       (slice->sheet->delimiter == ',' || !memchr(raw.at, ',', raw.length));
    return true;
}

static void add_field(struct buffer *out, struct span value)
{
    quick_char(out, ',');
    table_write_field(out, value, ',');
}

static inline void add_cell(struct buffer *out, const struct row_source *source, size_t column)
{
    quick_char(out, ',');
    if (column == ABSENT)
        return;
    const struct cell *cell = &source->cursor.slice.row.cells.items[column];
    if (source->is_plain) {
        quick_add(out, cell->text);
        return;
    }
    /* PostgreSQL and others load "" as an empty string, and nothing as null. */
    bool is_empty_string = cell->quoted && !cell->text.length && !source->is_typed[column];
    if (cell->doubled_quotes || is_empty_string) {
        quick_char(out, '"');
        quick_add(out, cell->text);
        quick_char(out, '"');
    } else {
        table_write_field(out, cell->text, ',');
    }
}

static void end_row(const struct change_writer *writer, bool has_old_values, struct buffer *out)
{
    if (writer->comparison->change->show_old && !has_old_values)
        memset(quick_extend(out, writer->shown.count + 1), ',', writer->shown.count + 1);
    quick_char(out, '\n');
}

static void add_old_values(const struct change_writer *writer, struct change_worker *worker,
                           struct buffer *out)
{
    const struct comparison *c = writer->comparison;
    struct side_cursor *old = &worker->old.cursor, *new = &worker->new.cursor;
    struct buffer *names = &worker->changed_names, *values = &worker->old_values;
    names->length = values->length = 0;
    EACH (i, writer->shown) {
        const struct selected_column *before = &c->old.roles.compared.items[writer->shown.items[i]];
        const struct selected_column *after = &c->new.roles.compared.items[writer->shown.items[i]];
        bool same = span_equal(cell_plain_text(&old->reader, &old->slice, before),
                               cell_plain_text(&new->reader, &new->slice, after));
        add_cell(values, &worker->old, same ? ABSENT : before->column);
        if (same)
            continue;
        if (names->length)
            quick_char(names, ',');
        table_write_field(names, span_of(after->heading->name), ',');
    }
    add_field(out, (struct span){ names->data, names->length });
    quick_add(out, (struct span){ values->data, values->length });
}

static void add_new_row(const struct change_writer *writer, const struct row_source *new, struct buffer *out)
{
    const struct slice *slice = &new->cursor.slice;
    if (new->is_plain && slice->sheet->delimiter == ',' && slice->sheet->width == writer->names.count) {
        quick_char(out, ',');
        quick_add(out, slice->row.raw);
        return;
    }
    EACH (i, writer->names)
        add_cell(out, new, i);
}

static void prefetch_old_row(const void *context, struct difference coming)
{
    const struct change_writer *writer = context;
    window_prefetch(&writer->comparison->old.window, coming.other_offset);
}

static bool format_upsert(const void *context, void *item, struct difference difference, struct buffer *out,
                          struct error *err)
{
    const struct change_writer *writer = context;
    struct change_worker *worker = item;
    bool is_new = difference.other_offset == NO_OFFSET;
    bool with_old = !is_new && writer->comparison->change->show_old;
    if (!fetch(&worker->new, difference.offset, err))
        return false;
    if (with_old && !fetch(&worker->old, difference.other_offset, err))
        return false;
    quick_add(out, span_of(is_new ? "new" : "changed"));
    add_new_row(writer, &worker->new, out);
    if (with_old)
        add_old_values(writer, worker, out);
    end_row(writer, with_old, out);
    return true;
}

static bool format_deleted_row(const void *context, void *item, struct difference difference,
                               struct buffer *out, struct error *err)
{
    const struct change_writer *writer = context;
    struct change_worker *worker = item;
    if (!fetch(&worker->old, difference.offset, err))
        return false;
    quick_add(out, span_of("deleted"));
    EACH (i, writer->names)
        add_cell(out, &worker->old, writer->old_columns[i]);
    end_row(writer, false, out);
    return true;
}

static bool format_deleted_key(const void *context, void *item, struct difference difference,
                               struct buffer *out, struct error *err)
{
    const struct change_writer *writer = context;
    struct change_worker *worker = item;
    struct span fingerprint, key, part;
    if (!state_fetch(&worker->old.cursor.window, difference.offset, &fingerprint, &key, err))
        return false;
    for (worker->key_parts.count = 0;
         worker->key_parts.count < writer->names.count && length_prefixed_take(&key, &part);)
        PUSH(worker->key_parts, part);
    quick_add(out, span_of("deleted"));
    EACH (i, writer->names) {
        size_t number = writer->old_columns[i];
        add_field(out, number < worker->key_parts.count ? worker->key_parts.items[number] : span_of(""));
    }
    end_row(writer, false, out);
    return true;
}

static bool deliver(void *context, struct span text, struct error *err)
{
    struct change_writer *writer = context;
    return writer->sink->write(writer->sink, text, err);
}

static void map_columns(struct change_writer *writer, const struct selection *new,
                        const struct selection *old)
{
    EACH (i, *new)
        writer->old_columns[new->items[i].column] = !old ? i : i < old->count ? old->items[i].column : ABSENT;
}

/* An empty new delivery has no columns, so the old side's are used. */
static void choose_columns(struct change_writer *writer)
{
    const struct comparison *c = writer->comparison;
    const struct sheet *old = &c->old.sheet, *new = &c->new.sheet,
                       *column_source = new->columns.count ? new : old;
    EACH (i, column_source->columns)
        PUSH(writer->names, column_source->columns.items[i].name);
    if (!column_source->columns.count)
        writer->names =
            state_key_names((struct span){ c->settings.data, c->settings.length }, &writer->arena);
    writer->old_columns = xcalloc(writer->names.count, sizeof *writer->old_columns);
    EACH (i, writer->names) {
        size_t *column = &writer->old_columns[i];
        if (column_source != new)
            *column = i;
        else if (sheet_find(old, span_of(writer->names.items[i]), column) != 1)
            *column = ABSENT;
    }
    map_columns(writer, &c->new.roles.keys, c->path ? NULL : &c->old.roles.keys);
    if (!c->path)
        map_columns(writer, &c->new.roles.compared, &c->old.roles.compared);
}

static void choose_shown(struct change_writer *writer, const struct selection *compared)
{
    size_t *numbers = xcalloc(writer->names.count, sizeof *numbers);
    EACH (i, *compared)
        numbers[compared->items[i].column] = i + 1;
    EACH (i, writer->names)
        if (numbers[i])
            PUSH(writer->shown, numbers[i] - 1);
    free(numbers);
}

static bool *find_typed(const struct side *side)
{
    bool *is_typed = xcalloc(side->sheet.columns.count, sizeof *is_typed);
    EACH (i, side->roles.keys)
        is_typed[side->roles.keys.items[i].column] = side->roles.keys.items[i].type != TYPE_STRING;
    EACH (i, side->roles.compared)
        is_typed[side->roles.compared.items[i].column] = side->roles.compared.items[i].type != TYPE_STRING;
    return is_typed;
}

static bool write_header(struct change_writer *writer, const struct selection *compared, struct error *err)
{
    struct buffer out = { 0 };
    const struct change_options *change = writer->comparison->change;
    const char *first = change->change_field ? change->change_field : "change";
    if (sheet_find(&writer->comparison->new.sheet, span_of(first), &(size_t){ 0 }))
        row_options_warn(
            writer->comparison->options,
            xformat("two columns of the output are named \"%s\"; --result-field renames the first", first));
    table_write_field(&out, span_of(first), ',');
    EACH (i, writer->names)
        add_field(&out, span_of(writer->names.items[i]));
    if (change->show_old)
        add_field(&out, span_of("changed_columns"));
    EACH (i, writer->shown) {
        char *name = xformat("old_%s", compared->items[writer->shown.items[i]].heading->name);
        add_field(&out, span_of(name));
        free(name);
    }
    buffer_char(&out, '\n');
    bool ok = deliver(writer, (struct span){ out.data, out.length }, err);
    buffer_free(&out);
    return ok;
}

static bool write_rows(struct change_writer *writer, struct error *err)
{
    const struct comparison *c = writer->comparison;
    struct difference_steps steps = {
        sizeof(struct change_worker), start_worker, prefetch_old_row, format_upsert, deliver, release_worker
    };
    if (!differences_write(&c->result.upserts, &c->options->sheet, &steps, writer, err))
        return false;
    steps.format = c->path ? format_deleted_key : format_deleted_row;
    return c->change->partial ||
           differences_write(&c->result.deletes, &c->options->sheet, &steps, writer, err);
}

bool comparison_write_changes(struct comparison *c, struct row_sink *sink, struct error *err)
{
    struct change_writer writer = { .comparison = c, .sink = sink };
    const struct selection *compared = &(c->new.sheet.columns.count ? &c->new : &c->old)->roles.compared;
    choose_columns(&writer);
    writer.is_typed[0] = find_typed(&c->old);
    writer.is_typed[1] = find_typed(&c->new);
    if (c->change->show_old)
        choose_shown(&writer, compared);
    /* Old values are wanted in the order of the new file, which may jump about in the old. */
    int64_t jumps = c->change->show_old ? c->result.counts.changed : 0;
    bool ok = window_load(&c->old.window, jumps, c->free_memory_bytes, &c->old.loaded, err) &&
              (c->options->sheet.no_header || write_header(&writer, compared, err)) &&
              write_rows(&writer, err);
    free(writer.names.items);
    free(writer.old_columns);
    free(writer.is_typed[0]);
    free(writer.is_typed[1]);
    free(writer.shown.items);
    arena_free(&writer.arena);
    return ok;
}
