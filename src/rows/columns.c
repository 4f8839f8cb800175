#include "columns.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct strings columns_split_lists(const struct strings *lists, const struct sheet *sheet,
                                   struct arena *arena)
{
    struct strings names = { 0 };
    struct record list = { 0 };
    struct buffer scratch = { 0 };
    EACH (i, *lists) {
        struct span text = span_of(lists->items[i]);
        if ((sheet && sheet_find(sheet, text, &(size_t){ 0 })) ||
            table_scan(text, true, ',', &list) != SCAN_RECORD || list.raw.length < text.length) {
            PUSH(names, lists->items[i]);
            continue;
        }
        EACH (k, list.cells) {
            struct span name = record_value(&list, k, &scratch);
            PUSH(names, arena_copy(arena, name.at, name.length));
        }
    }
    free(list.cells.items);
    buffer_free(&scratch);
    return names;
}

int64_t row_options_memory_bytes(const struct row_options *options)
{
    return options->memory_bytes ? options->memory_bytes : DEFAULT_ROW_MEMORY;
}

void row_options_note(const struct row_options *options, char *text)
{
    if (options->note)
        options->note(text);
    free(text);
}

void row_options_warn(const struct row_options *options, char *text)
{
    if (options->warn)
        options->warn(text);
    free(text);
}

bool columns_open_sheet(struct sheet *sheet, const char *path, const struct row_options *options,
                        struct error *err)
{
    struct arena arena = { 0 };
    struct strings expected =
        columns_split_lists(options->keys.count ? &options->keys : &options->fields, NULL, &arena);
    bool ok = sheet_open(sheet, path, &options->sheet, &expected, err);
    free(expected.items);
    arena_free(&arena);
    if (ok && sheet->warning)
        row_options_warn(options, xstrdup(sheet->warning));
    if (ok && sheet->title_count)
        row_options_note(options, xformat("%s: the header is taken from line %" PRIu64
                                          ", and the title above it is left out; "
                                          "--header-line names another",
                                          sheet->name, sheet->header_line));
    if (ok && sheet->spaced && !options->trim)
        row_options_note(
            options,
            xformat("%s: a space follows each separator, and counts as part of the value; --trim removes it",
                    sheet->name));
    return ok;
}

static bool fail_unknown(const struct sheet *sheet, struct span name, struct error *err)
{
    struct buffer names = { 0 };
    size_t room = sizeof err->text - MIN(strlen(sheet->name) + name.length + 64, sizeof err->text),
           listed = 0;
    for (; listed < sheet->columns.count && names.length + strlen(sheet->columns.items[listed].name) < room;
         listed++)
        buffer_format(&names, "%s%s", listed ? ", " : "", sheet->columns.items[listed].name);
    if (listed < sheet->columns.count)
        buffer_format(&names, " and %zu more", sheet->columns.count - listed);
    error_set(err, 0, "%s has no field \"%.*s\"; its fields are: %s", sheet->name, (int)name.length, name.at,
              buffer_string(&names));
    buffer_free(&names);
    return false;
}

static struct selected_column select_column(const struct sheet *sheet, size_t column)
{
    return (struct selected_column){ column, TYPE_STRING, &sheet->columns.items[column] };
}

static bool find_one(const struct sheet *sheet, struct span name, size_t *column, struct error *err)
{
    size_t count = sheet_find(sheet, name, column);
    if (!count)
        return fail_unknown(sheet, name, err);
    return count == 1 || FAIL(err, 0, "%s has %zu fields named \"%.*s\"; rename them, or use only others",
                              sheet->name, count, (int)name.length, name.at);
}

bool columns_select(const struct sheet *sheet, struct span name, struct selection *selection,
                    struct error *err)
{
    size_t column = 0;
    if (!find_one(sheet, name, &column, err))
        return false;
    PUSH(*selection, select_column(sheet, column));
    return true;
}

bool columns_select_lists(const struct sheet *sheet, const struct strings *lists, struct selection *selection,
                          struct error *err)
{
    struct arena arena = { 0 };
    struct strings names = columns_split_lists(lists, sheet, &arena);
    bool ok = true;
    EACH (i, names)
        ok = ok && columns_select(sheet, span_of(names.items[i]), selection, err);
    free(names.items);
    arena_free(&arena);
    return ok;
}

void columns_select_all(const struct sheet *sheet, struct selection *selection)
{
    EACH (i, sheet->columns)
        PUSH(*selection, select_column(sheet, i));
}

bool columns_set_types(const struct sheet *sheet, const struct row_options *options,
                       struct selection *selection, struct error *err)
{
    EACH (i, options->types) {
        struct span declaration = span_of(options->types.items[i]);
        size_t colon = span_last_index(declaration, ':'), column = 0;
        enum value_type type;
        if (!value_type_parse(span_from(declaration, colon + 1), &type))
            return FAIL(err, 0,
                        "--column %s needs NAME:TYPE; the types are string, integer, number, bignumber, "
                        "boolean and date",
                        declaration.at);
        if (!find_one(sheet, span_to(declaration, colon), &column, err))
            return false;
        EACH (k, *selection)
            if (selection->items[k].column == column)
                selection->items[k].type = type;
    }
    return true;
}

static bool mark_ignored(const struct sheet *sheet, const struct sheet *other,
                         const struct row_options *options, bool *taken, struct error *err)
{
    struct arena arena = { 0 };
    struct strings names = columns_split_lists(&options->ignored, sheet, &arena);
    bool ok = true;
    EACH (i, names) {
        struct span name = span_of(names.items[i]);
        size_t first = 0, count = sheet_find(sheet, name, &first);
        if (!count && !(other && sheet_find(other, name, &(size_t){ 0 })))
            ok = ok && fail_unknown(sheet, name, err);
        for (size_t k = first; count && k < (count > 1 ? sheet->columns.count : first + 1); k++)
            taken[k] |= !strcmp(sheet->columns.items[k].name, sheet->columns.items[first].name);
    }
    free(names.items);
    arena_free(&arena);
    return ok;
}

static void keep_untaken(struct selection *selection, bool *taken)
{
    size_t count = 0;
    EACH (i, *selection) {
        size_t column = selection->items[i].column;
        if (!taken[column])
            selection->items[count++] = selection->items[i];
        taken[column] = true;
    }
    selection->count = count;
}

bool column_roles_choose(const struct sheet *sheet, const struct sheet *other,
                         const struct row_options *options, struct column_roles *roles, struct error *err)
{
    bool *taken = xcalloc(sheet->columns.count, sizeof *taken);
    if (!options->fields.count)
        columns_select_all(sheet, &roles->compared);
    bool ok = columns_select_lists(sheet, &options->keys, &roles->keys, err) &&
              columns_select_lists(sheet, &options->fields, &roles->compared, err);
    keep_untaken(&roles->keys, taken);
    ok = ok && mark_ignored(sheet, other, options, taken, err);
    keep_untaken(&roles->compared, taken);
    free(taken);
    EACH (i, roles->compared)
        ok = ok && find_one(sheet, span_of(roles->compared.items[i].heading->name), &(size_t){ 0 }, err);
    return ok;
}

void column_roles_free(struct column_roles *roles)
{
    free(roles->keys.items);
    free(roles->compared.items);
}
