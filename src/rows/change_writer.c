/* The output of `rows changes`: new and changed rows in the order of the new delivery, then deleted rows in
 * the order of the old. Only these rows are read a second time. */
#include "comparison.h"

#include <stdlib.h>

#define FLUSH_BYTES (64 * KIB)
#define ABSENT SIZE_MAX

struct change_writer {
    struct comparison *comparison;
    struct row_sink *sink;
    struct strings names; /* of the columns that are written */
    size_t *old_columns;  /* for each, where the old side has it: a column, or a part of a state's key */
    VECTOR(size_t) shown; /* the compared columns, in the order of the file, for --show-old */
    bool *is_typed[2];    /* by column of the old side, and of the new; only a string can be empty */
    struct cell_reader readers[2];
    struct buffer out, scratch, changed_names, old_values;
    VECTOR(struct span) key_parts;
    struct arena arena;
};

static void add_field(struct buffer *out, struct span value)
{
    *quick_extend(out, 1) = ',';
    table_write_field(out, value, ',');
}

static void add_cell(struct change_writer *writer, struct buffer *out, const struct side *side, size_t column)
{
    struct cell cell =
        column == ABSENT ? (struct cell){ .text = span_of("") } : side->fetched.row.cells.items[column];
    add_field(out, cell_value(cell, &writer->scratch));
    /* PostgreSQL and others load "" as an empty string, and nothing as null. */
    if (cell.quoted && !cell.text.length && !writer->is_typed[side == &writer->comparison->new][column])
        buffer_text(out, "\"\"");
}

static bool flush(struct change_writer *writer, struct error *err)
{
    struct span text = { writer->out.data, writer->out.length };
    writer->out.length = 0;
    return sheet_check_not_stopped(&writer->comparison->options->sheet, err) &&
           writer->sink->write(writer->sink, text, err);
}

static bool end_row(struct change_writer *writer, bool has_old_values, struct error *err)
{
    for (size_t i = 0; writer->comparison->change->show_old && !has_old_values && i <= writer->shown.count;
         i++)
        buffer_char(&writer->out, ',');
    buffer_char(&writer->out, '\n');
    return writer->out.length < FLUSH_BYTES || flush(writer, err);
}

static void add_old_values(struct change_writer *writer)
{
    struct side *old = &writer->comparison->old, *new = &writer->comparison->new;
    struct buffer *names = &writer->changed_names, *values = &writer->old_values;
    buffer_cut(names, 0);
    buffer_cut(values, 0);
    EACH (i, writer->shown) {
        const struct selected_column *before = &old->roles.compared.items[writer->shown.items[i]];
        const struct selected_column *after = &new->roles.compared.items[writer->shown.items[i]];
        bool same = span_equal(cell_plain_text(&writer->readers[0], &old->fetched, before),
                               cell_plain_text(&writer->readers[1], &new->fetched, after));
        add_cell(writer, values, old, same ? ABSENT : before->column);
        if (!same) {
            buffer_add(names, ",", names->length > 0);
            table_write_field(names, span_of(after->heading->name), ',');
        }
    }
    add_field(&writer->out, (struct span){ names->data, names->length });
    buffer_add(&writer->out, values->data, values->length);
}

static bool write_upsert(void *context, struct difference difference, struct error *err)
{
    struct change_writer *writer = context;
    struct comparison *c = writer->comparison;
    bool with_old = difference.old_offset != NO_OFFSET && c->change->show_old;
    if (!side_fetch(&c->new, difference.offset, err) ||
        (with_old && !side_fetch(&c->old, difference.old_offset, err)))
        return false;
    buffer_text(&writer->out, difference.old_offset == NO_OFFSET ? "new" : "changed");
    EACH (i, writer->names)
        add_cell(writer, &writer->out, &c->new, i);
    if (with_old)
        add_old_values(writer);
    return end_row(writer, with_old, err);
}

static bool write_deleted_row(void *context, struct difference difference, struct error *err)
{
    struct change_writer *writer = context;
    struct side *old = &writer->comparison->old;
    if (!side_fetch(old, difference.offset, err))
        return false;
    buffer_text(&writer->out, "deleted");
    EACH (i, writer->names)
        add_cell(writer, &writer->out, old, writer->old_columns[i]);
    return end_row(writer, false, err);
}

static bool write_deleted_key(void *context, struct difference difference, struct error *err)
{
    struct change_writer *writer = context;
    struct span fingerprint, key, part;
    if (!state_fetch(&writer->comparison->old, difference.offset, &fingerprint, &key, err))
        return false;
    for (writer->key_parts.count = 0;
         writer->key_parts.count < writer->names.count && length_prefixed_take(&key, &part);)
        PUSH(writer->key_parts, part);
    buffer_text(&writer->out, "deleted");
    EACH (i, writer->names) {
        size_t number = writer->old_columns[i];
        add_field(&writer->out,
                  number < writer->key_parts.count ? writer->key_parts.items[number] : span_of(""));
    }
    return end_row(writer, false, err);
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

static void add_header(struct change_writer *writer, const struct selection *compared)
{
    const struct change_options *change = writer->comparison->change;
    const char *first = change->change_field ? change->change_field : "change";
    if (sheet_find(&writer->comparison->new.sheet, span_of(first), &(size_t){ 0 }))
        row_options_warn(
            writer->comparison->options,
            xformat("two columns of the output are named \"%s\"; --result-field renames the first", first));
    table_write_field(&writer->out, span_of(first), ',');
    EACH (i, writer->names)
        add_field(&writer->out, span_of(writer->names.items[i]));
    if (change->show_old)
        add_field(&writer->out, span_of("changed_columns"));
    EACH (i, writer->shown) {
        char *name = xformat("old_%s", compared->items[writer->shown.items[i]].heading->name);
        add_field(&writer->out, span_of(name));
        free(name);
    }
    buffer_char(&writer->out, '\n');
}

static bool write_rows(struct change_writer *writer, struct error *err)
{
    const struct comparison *c = writer->comparison;
    difference_fn *write_deleted = c->path ? write_deleted_key : write_deleted_row;
    if (!differences_each(&c->result.upserts, write_upsert, writer, err))
        return false;
    if (!c->change->partial && !differences_each(&c->result.deletes, write_deleted, writer, err))
        return false;
    return flush(writer, err);
}

bool comparison_write_changes(struct comparison *c, struct row_sink *sink, struct error *err)
{
    struct change_writer writer = { .comparison = c,
                                    .sink = sink,
                                    .readers = { { c->options }, { c->options } } };
    const struct selection *compared = &(c->new.sheet.columns.count ? &c->new : &c->old)->roles.compared;
    choose_columns(&writer);
    writer.is_typed[0] = find_typed(&c->old);
    writer.is_typed[1] = find_typed(&c->new);
    if (c->change->show_old)
        choose_shown(&writer, compared);
    if (!c->options->sheet.no_header)
        add_header(&writer, compared);
    bool ok = write_rows(&writer, err);
    free(writer.names.items);
    free(writer.old_columns);
    free(writer.is_typed[0]);
    free(writer.is_typed[1]);
    free(writer.shown.items);
    free(writer.key_parts.items);
    cell_reader_free(&writer.readers[0]);
    cell_reader_free(&writer.readers[1]);
    buffer_free(&writer.out);
    buffer_free(&writer.scratch);
    buffer_free(&writer.changed_names);
    buffer_free(&writer.old_values);
    arena_free(&writer.arena);
    return ok;
}
