/* Selecting a sheet's columns by the names that the user gave, and reading their cells as values. */
#ifndef SUMSIGHT_ROWS_COLUMNS_H
#define SUMSIGHT_ROWS_COLUMNS_H

#include "value.h"

struct selected_column {
    size_t column;
    enum value_type type;
    const struct heading *heading;
};

struct selection {
    struct selected_column *items;
    size_t count, capacity;
};

int64_t row_options_memory_bytes(const struct row_options *options);
/* These pass the text to the options' callback, and free it. */
void row_options_note(const struct row_options *options, char *text);
void row_options_warn(const struct row_options *options, char *text);

/* Opens a sheet whose header should hold the keys and fields, and passes on any note about it. */
bool columns_open_sheet(struct sheet *sheet, const char *path, const struct row_options *options,
                        struct error *err);

/* These add columns of type string to `selection`. The caller frees its items. */
bool columns_select(const struct sheet *sheet, struct span name, struct selection *selection,
                    struct error *err);
bool columns_select_lists(const struct sheet *sheet, const struct strings *lists, struct selection *selection,
                          struct error *err);
void columns_select_all(const struct sheet *sheet, struct selection *selection);
/* The names in lists, in the arena. A list that is itself the name of a column of `sheet` stays whole. */
struct strings columns_split_lists(const struct strings *lists, const struct sheet *sheet,
                                   struct arena *arena);
/* Gives the selected columns the types that the user declared. */
bool columns_set_types(const struct sheet *sheet, const struct row_options *options,
                       struct selection *selection, struct error *err);

/* The columns that identify a row, and the others that are compared. No column is in both. */
struct column_roles {
    struct selection keys, compared;
};

/* A name to ignore must be in `sheet` or `other`, which may be NULL. */
bool column_roles_choose(const struct sheet *sheet, const struct sheet *other,
                         const struct row_options *options, struct column_roles *roles, struct error *err);
void column_roles_free(struct column_roles *roles);

/* What a thread needs to read values. Zeroed, it is ready once it has its options. */
struct cell_reader {
    const struct row_options *options;
    struct buffer unquoted, plain;
};

/* These return text that is valid until the next call. */
static inline struct span cell_text(struct cell_reader *reader, struct cell cell)
{
    struct span text = cell.doubled_quotes ? cell_value(cell, &reader->unquoted) : cell.text;
    return reader->options->trim ? span_trim(text) : text;
}

/* For comparing and storing, where blanks around anything but a string mean nothing. */
static inline struct span cell_typed_text(struct cell_reader *reader, struct cell cell, enum value_type type)
{
    return type == TYPE_STRING ? cell_text(reader, cell) : span_trim(cell_text(reader, cell));
}

/* False if the text is not of the column's type, which fails the slice. */
bool cell_parse(const struct cell_reader *reader, struct slice *slice, const struct selected_column *selected,
                struct span text, struct value *value);
/* Like cell_parse, but a boolean that is neither a true nor a false word is an error, and not false. */
bool cell_parse_strictly(const struct cell_reader *reader, struct slice *slice,
                         const struct selected_column *selected, struct span text, struct value *value);
struct span cell_parsed_plain_text(struct cell_reader *reader, struct slice *slice,
                                   const struct selected_column *selected);

/* The value's canonical text, which is the same for equal values. It is empty for null, and on failure. */
static inline struct span cell_plain_text(struct cell_reader *reader, struct slice *slice,
                                          const struct selected_column *selected)
{
    return selected->type == TYPE_STRING ? cell_text(reader, slice->row.cells.items[selected->column])
                                         : cell_parsed_plain_text(reader, slice, selected);
}

void cell_reader_free(struct cell_reader *reader);

/* Fails the slice for a row with nothing in its key. */
void row_fail_for_key(struct slice *slice, const struct column_roles *roles);
/* The error for two rows of a sheet with one key, whose cells are in `row`. */
void row_describe_duplicate(const struct sheet *sheet, const struct column_roles *roles,
                            const struct record *row, uint64_t first_line, uint64_t second_line,
                            struct error *err);
/* Refuses a delivery that deletes too much. */
bool deletion_limit_check(struct deletion_limit limit, const char *name, int64_t deleted, int64_t old_count,
                          struct error *err);

#endif
