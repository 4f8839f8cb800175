/* Reading a row's values, and saying what is wrong with a row or a delivery. */
#include "columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* As much of a value as a message shows. */
static int shown_length(struct span text)
{
    size_t length = MIN(text.length, 80);
    while (length && length < text.length && (text.at[length] & 0xc0) == 0x80)
        length--;
    return (int)length;
}

static bool fail_value(struct slice *slice, const struct selected_column *selected, struct span text,
                       const char *problem)
{
    int length = shown_length(text);
    slice_fail(slice, selected->column, "\"%.*s%s\" is not a%s %s; %s", length, text.at,
               (size_t)length < text.length ? "..." : "", selected->type == TYPE_INTEGER ? "n" : "",
               value_type_name(selected->type), problem);
    return false;
}

bool cell_parse(const struct cell_reader *reader, struct slice *slice, const struct selected_column *selected,
                struct span text, struct value *value)
{
    const char *problem = value_parse(selected->type, text, reader->options->date_order, value);
    return !slice->failed && (!problem || fail_value(slice, selected, text, problem));
}

bool cell_parse_strictly(const struct cell_reader *reader, struct slice *slice,
                         const struct selected_column *selected, struct span text, struct value *value)
{
    if (!cell_parse(reader, slice, selected, text, value))
        return false;
    if (!value->is_unknown_word)
        return true;
    value->integer = span_equals_nocase(text, "t");
    return span_among_nocase(text, "t f") ||
           fail_value(slice, selected, text, "write true or false, yes or no, Y or N, 1 or 0");
}

struct span cell_parsed_plain_text(struct cell_reader *reader, struct slice *slice,
                                   const struct selected_column *selected)
{
    struct span text = cell_typed_text(reader, slice->row.cells.items[selected->column], selected->type);
    if (!text.length)
        return text;
    struct value value;
    buffer_cut(&reader->plain, 0);
    if (cell_parse_strictly(reader, slice, selected, text, &value))
        value_add_plain_text(&reader->plain, &value);
    return (struct span){ reader->plain.data, reader->plain.length };
}

void cell_reader_free(struct cell_reader *reader)
{
    buffer_free(&reader->unquoted);
    buffer_free(&reader->plain);
}

void row_fail_for_key(struct slice *slice, const struct column_roles *roles)
{
    if (!slice->failed)
        slice_fail(slice, roles->keys.items[0].column,
                   "the key is empty; give the row a key, or remove it if it holds totals or notes");
}

void row_describe_duplicate(const struct sheet *sheet, const struct column_roles *roles,
                            const struct record *row, uint64_t first_line, uint64_t second_line,
                            struct error *err)
{
    struct buffer key = { 0 }, scratch = { 0 };
    EACH (i, roles->keys) {
        const struct selected_column *selected = &roles->keys.items[i];
        struct span text = cell_value(row->cells.items[selected->column], &scratch);
        buffer_format(&key, "%s%s=\"%.*s\"", i ? ", " : "", selected->heading->name, shown_length(text),
                      text.at);
    }
    error_set(err, 0,
              "%s: line %" PRIu64 " and line %" PRIu64
              " have a duplicate key, %s; remove one, or add a column to --key",
              sheet->name, first_line, second_line, buffer_string(&key));
    buffer_free(&key);
    buffer_free(&scratch);
}

char *change_counts_describe(struct change_counts counts)
{
    return xformat("%s new, %s changed, %s deleted, %s unchanged", label_count(counts.added).text,
                   label_count(counts.changed).text, label_count(counts.deleted).text,
                   label_count(counts.unchanged).text);
}

bool deletion_limit_parse(struct deletion_limit *limit, const char *text)
{
    char *end;
    *limit = (struct deletion_limit){ .given = true, .amount = strtod(text, &end) };
    limit->is_percent = !strcmp(end, "%");
    return char_is_digit(*text) && strspn(text, "0123456789.") == (size_t)(end - text) &&
           (limit->is_percent ? limit->amount <= 100 : !*end && limit->amount == floor(limit->amount));
}

bool deletion_limit_check(struct deletion_limit limit, const char *name, int64_t deleted, int64_t old_count,
                          struct error *err)
{
    if (!limit.given)
        limit = (struct deletion_limit){ .is_percent = true, .amount = 50 };
    if (limit.is_percent ? (double)deleted * 100 <= limit.amount * (double)old_count
                         : (double)deleted <= limit.amount)
        return true;
    return FAIL(
        err, 0,
        "%s would delete %s of %s row%s, which is more than %.15g%s; it may be cut short. If it is whole, "
        "give --max-deleted %" PRId64,
        name, label_count(deleted).text, label_count(old_count).text, label_plural(old_count), limit.amount,
        limit.is_percent ? "%" : "", deleted);
}
