/* From the names that the user gave to columns of a sheet, and from their cells to values. */
#ifndef SUMSIGHT_ROWS_COLUMNS_H
#define SUMSIGHT_ROWS_COLUMNS_H

#include "value.h"

struct pick {
    size_t column;
    enum value_type type;
    const struct heading *heading;
};

struct picks {
    struct pick *items;
    size_t count, capacity;
};

/* These pass on a note or a warning, and free it. */
void row_options_tell(const struct row_options *options, char *text);
void row_options_warn(const struct row_options *options, char *text);

/* Opens a sheet whose header should hold the keys and fields, and passes on any note about it. */
bool columns_open_sheet(struct sheet *sheet, const char *path, const struct row_options *options,
                        struct error *err);

/* These add to `picks`, as strings. The caller frees its items. */
bool columns_pick(const struct sheet *sheet, struct span name, struct picks *picks, struct error *err);
bool columns_pick_lists(const struct sheet *sheet, const struct strings *lists, struct picks *picks,
                        struct error *err);
void columns_pick_all(const struct sheet *sheet, struct picks *picks);
/* The names in lists, in the arena. A list that is itself the name of a column of `sheet` stays whole. */
struct strings columns_split_lists(const struct strings *lists, const struct sheet *sheet,
                                   struct arena *arena);
/* Gives the picks the types that the user declared. */
bool columns_set_types(const struct sheet *sheet, const struct row_options *options, struct picks *picks,
                       struct error *err);

/* The columns that identify a row, and the others that are compared. No column is in both. */
struct roles {
    struct picks keys, compared;
};

/* A name to ignore must be in `sheet` or `other`, which may be NULL. */
bool roles_choose(const struct sheet *sheet, const struct sheet *other, const struct row_options *options,
                  struct roles *roles, struct error *err);
void roles_free(struct roles *roles);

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
bool cell_parse(const struct cell_reader *reader, struct slice *slice, const struct pick *pick,
                struct span text, struct value *value);
/* For comparing, where a word that is neither true nor false must not pass for false. */
bool cell_parse_strictly(const struct cell_reader *reader, struct slice *slice, const struct pick *pick,
                         struct span text, struct value *value);
/* The same text for equal values. It is empty for null, and on failure. */
struct span cell_plain_text(struct cell_reader *reader, struct slice *slice, const struct pick *pick);
void cell_reader_free(struct cell_reader *reader);

/* Fails the slice for a row with nothing in its key. */
void row_fail_for_key(struct slice *slice, const struct roles *roles);
/* The error for two rows of a sheet with one key, whose cells are in `row`. */
void row_describe_duplicate(const struct sheet *sheet, const struct roles *roles, const struct record *row,
                            uint64_t first_line, uint64_t second_line, struct error *err);
/* Refuses a delivery that deletes too much. */
bool deletion_limit_check(struct deletion_limit limit, const char *name, int64_t deleted, int64_t old_count,
                          struct error *err);

#endif
