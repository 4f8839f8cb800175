/* The output of `rows changes`: new and changed rows in the order of the new delivery, then deleted rows in
 * the order of the old. Only these rows are read a second time. */
#include "comparison.h"

#include <stdlib.h>

#define FLUSH_BYTES (64 * KIB)
#define ABSENT SIZE_MAX

struct listing {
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

static void add_cell(struct listing *listing, struct buffer *out, const struct side *side, size_t column)
{
    struct cell cell =
        column == ABSENT ? (struct cell){ .text = span_of("") } : side->fetched.row.cells.items[column];
    add_field(out, cell_value(cell, &listing->scratch));
    /* PostgreSQL and others load "" as an empty string, and nothing as null. */
    if (cell.quoted && !cell.text.length && !listing->is_typed[side == &listing->comparison->new][column])
        buffer_text(out, "\"\"");
}

static bool flush(struct listing *listing, struct error *err)
{
    struct span text = { listing->out.data, listing->out.length };
    listing->out.length = 0;
    return sheet_may_go_on(&listing->comparison->options->sheet, err) &&
           listing->sink->write(listing->sink, text, err);
}

static bool end_row(struct listing *listing, bool has_old_values, struct error *err)
{
    for (size_t i = 0; listing->comparison->change->show_old && !has_old_values && i <= listing->shown.count;
         i++)
        buffer_char(&listing->out, ',');
    buffer_char(&listing->out, '\n');
    return listing->out.length < FLUSH_BYTES || flush(listing, err);
}

static void add_old_values(struct listing *listing)
{
    struct side *old = &listing->comparison->old, *new = &listing->comparison->new;
    struct buffer *names = &listing->changed_names, *values = &listing->old_values;
    buffer_cut(names, 0);
    buffer_cut(values, 0);
    EACH (i, listing->shown) {
        const struct pick *before = &old->roles.compared.items[listing->shown.items[i]];
        const struct pick *after = &new->roles.compared.items[listing->shown.items[i]];
        bool same = span_equal(cell_plain_text(&listing->readers[0], &old->fetched, before),
                               cell_plain_text(&listing->readers[1], &new->fetched, after));
        add_cell(listing, values, old, same ? ABSENT : before->column);
        if (!same) {
            buffer_add(names, ",", names->length > 0);
            table_write_field(names, span_of(after->heading->name), ',');
        }
    }
    add_field(&listing->out, (struct span){ names->data, names->length });
    buffer_add(&listing->out, values->data, values->length);
}

static bool write_arrived(void *context, struct difference difference, struct error *err)
{
    struct listing *listing = context;
    struct comparison *c = listing->comparison;
    bool with_old = difference.old_place != NO_PLACE && c->change->show_old;
    if (!side_fetch(&c->new, difference.place, err) ||
        (with_old && !side_fetch(&c->old, difference.old_place, err)))
        return false;
    buffer_text(&listing->out, difference.old_place == NO_PLACE ? "new" : "changed");
    EACH (i, listing->names)
        add_cell(listing, &listing->out, &c->new, i);
    if (with_old)
        add_old_values(listing);
    return end_row(listing, with_old, err);
}

static bool write_left_row(void *context, struct difference difference, struct error *err)
{
    struct listing *listing = context;
    struct side *old = &listing->comparison->old;
    if (!side_fetch(old, difference.place, err))
        return false;
    buffer_text(&listing->out, "deleted");
    EACH (i, listing->names)
        add_cell(listing, &listing->out, old, listing->old_columns[i]);
    return end_row(listing, false, err);
}

static bool write_left_key(void *context, struct difference difference, struct error *err)
{
    struct listing *listing = context;
    struct span print, key, part;
    if (!state_fetch(&listing->comparison->old, difference.place, &print, &key, err))
        return false;
    for (listing->key_parts.count = 0;
         listing->key_parts.count < listing->names.count && counted_take(&key, &part);)
        PUSH(listing->key_parts, part);
    buffer_text(&listing->out, "deleted");
    EACH (i, listing->names) {
        size_t number = listing->old_columns[i];
        add_field(&listing->out,
                  number < listing->key_parts.count ? listing->key_parts.items[number] : span_of(""));
    }
    return end_row(listing, false, err);
}

static void map_picks(struct listing *listing, const struct picks *new, const struct picks *old)
{
    EACH (i, *new)
        listing->old_columns[new->items[i].column] = !old             ? i
                                                     : i < old->count ? old->items[i].column
                                                                      : ABSENT;
}

/* A new delivery with no text at all has no columns, so the old side lends its own. */
static void choose_columns(struct listing *listing)
{
    const struct comparison *c = listing->comparison;
    const struct sheet *old = &c->old.sheet, *new = &c->new.sheet, *lender = new->columns.count ? new : old;
    EACH (i, lender->columns)
        PUSH(listing->names, lender->columns.items[i].name);
    if (!lender->columns.count)
        listing->names = state_key_names((struct span){ c->terms.data, c->terms.length }, &listing->arena);
    listing->old_columns = xcalloc(listing->names.count, sizeof *listing->old_columns);
    EACH (i, listing->names) {
        size_t *column = &listing->old_columns[i];
        if (lender != new)
            *column = i;
        else if (sheet_find(old, span_of(listing->names.items[i]), column) != 1)
            *column = ABSENT;
    }
    map_picks(listing, &c->new.roles.keys, c->path ? NULL : &c->old.roles.keys);
    if (!c->path)
        map_picks(listing, &c->new.roles.compared, &c->old.roles.compared);
}

static void choose_shown(struct listing *listing, const struct picks *compared)
{
    size_t *numbers = xcalloc(listing->names.count, sizeof *numbers);
    EACH (i, *compared)
        numbers[compared->items[i].column] = i + 1;
    EACH (i, listing->names)
        if (numbers[i])
            PUSH(listing->shown, numbers[i] - 1);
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

static void add_header(struct listing *listing, const struct picks *compared)
{
    const struct change_options *change = listing->comparison->change;
    const char *first = change->change_field ? change->change_field : "change";
    if (sheet_find(&listing->comparison->new.sheet, span_of(first), &(size_t){ 0 }))
        row_options_warn(
            listing->comparison->options,
            xformat("two columns of the output are named \"%s\"; --result-field renames the first", first));
    table_write_field(&listing->out, span_of(first), ',');
    EACH (i, listing->names)
        add_field(&listing->out, span_of(listing->names.items[i]));
    if (change->show_old)
        add_field(&listing->out, span_of("changed_columns"));
    EACH (i, listing->shown) {
        char *name = xformat("old_%s", compared->items[listing->shown.items[i]].heading->name);
        add_field(&listing->out, span_of(name));
        free(name);
    }
    buffer_char(&listing->out, '\n');
}

bool listing_write(struct comparison *c, struct row_sink *sink, struct error *err)
{
    struct listing listing = { .comparison = c, .sink = sink, .readers = { { c->options }, { c->options } } };
    const struct picks *compared = &(c->new.sheet.columns.count ? &c->new : &c->old)->roles.compared;
    choose_columns(&listing);
    listing.is_typed[0] = find_typed(&c->old);
    listing.is_typed[1] = find_typed(&c->new);
    if (c->change->show_old)
        choose_shown(&listing, compared);
    if (!c->options->sheet.no_header)
        add_header(&listing, compared);
    bool ok =
        differences_each(&c->outcome.arrived, write_arrived, &listing, err) &&
        (c->change->partial ||
         differences_each(&c->outcome.left, c->path ? write_left_key : write_left_row, &listing, err)) &&
        flush(&listing, err);
    free(listing.names.items);
    free(listing.old_columns);
    free(listing.is_typed[0]);
    free(listing.is_typed[1]);
    free(listing.shown.items);
    free(listing.key_parts.items);
    cell_reader_free(&listing.readers[0]);
    cell_reader_free(&listing.readers[1]);
    buffer_free(&listing.out);
    buffer_free(&listing.scratch);
    buffer_free(&listing.changed_names);
    buffer_free(&listing.old_values);
    arena_free(&listing.arena);
    return ok;
}
