#include "sheet_text.h"

#include "sumsight/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Excel's own. */
#define ROW_LIMIT 1048576
#define COLUMN_LIMIT 16384
#define SHARED_STRINGS_LIMIT ((size_t)GIB)
#define ESCAPE_LENGTH 7

/* A character that XML cannot hold is written as _x000D_. Negative if the text starts with no such escape. */
static int32_t escaped_character(struct span text)
{
    if (text.length < ESCAPE_LENGTH || text.at[0] != '_' || text.at[1] != 'x' || text.at[6] != '_' ||
        !span_is_hex((struct span){ text.at + 2, 4 }))
        return -1;
    int32_t code = 0;
    for (size_t i = 2; i < 6; i++)
        code = code * 16 + char_hex_value(text.at[i]);
    return code;
}

static void add_unescaped(struct buffer *out, struct span text)
{
    while (text.length) {
        int32_t code = escaped_character(text);
        size_t length = code >= 0 ? ESCAPE_LENGTH : 1 + span_index(span_from(text, 1), '_');
        uint8_t bytes[4];
        if (code >= 0)
            buffer_add(out, bytes, (size_t)utf8proc_encode_char(code, bytes));
        else
            buffer_add(out, text.at, length);
        text = span_from(text, length);
    }
}

static void rich_text_end_element(struct rich_text *rich, struct package *package, const char *name,
                                  struct span text)
{
    if (!strcmp(name, "rPh"))
        rich->is_in_phonetic_run = false;
    else if (!strcmp(name, "t") && !rich->is_in_phonetic_run)
        add_unescaped(&rich->text, text);
    if (rich->text.length > LINE_LIMIT)
        package_fail(package, "a cell is longer than the limit of 1 MiB");
}

static void start_string_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct shared_strings *strings = context;
    strings->current.is_in_phonetic_run |= !strcmp(name, "rPh");
}

static void end_string_element(void *context, const char *name, struct span text)
{
    struct shared_strings *strings = context;
    struct buffer *current = &strings->current.text;
    rich_text_end_element(&strings->current, strings->part.package, name, text);
    if (strcmp(name, "si") != 0)
        return;
    buffer_add(&strings->all, buffer_string(current), current->length);
    buffer_cut(current, 0);
    PUSH(strings->ends, (uint32_t)strings->all.length);
    if (strings->all.length + strings->ends.count * sizeof(uint32_t) > SHARED_STRINGS_LIMIT)
        package_fail(strings->part.package,
                     "the workbook has more text than the limit of 1 GiB; save the list in it as CSV");
}

void shared_strings_open(struct shared_strings *strings, struct package *package, const char *path)
{
    *strings = (struct shared_strings){ 0 };
    part_open(&strings->part, package, path,
              (struct part_handlers){ start_string_element, end_string_element }, strings);
}

void shared_strings_close(struct shared_strings *strings)
{
    part_close(&strings->part);
    buffer_free(&strings->current.text);
    buffer_free(&strings->all);
    free(strings->ends.items);
}

static struct span shared_string(struct sheet_text *sheet, struct span number)
{
    struct shared_strings *strings = sheet->strings;
    int64_t index = INT64_MAX;
    span_number(span_trim(number), &index);
    while ((uint64_t)index >= strings->ends.count && part_parse_block(&strings->part))
        continue;
    if ((uint64_t)index >= strings->ends.count) {
        package_fail(sheet->part.package, "a cell in row %" PRId64 " refers to a string that is not there",
                     sheet->row);
        return span_of("");
    }
    size_t start = index ? strings->ends.items[index - 1] : 0;
    return (struct span){ strings->all.data + start, strings->ends.items[index] - start };
}

/* Some programs store a large size as 1.5E+10. */
static struct span plain_number(struct span text, struct label *digits)
{
    size_t mark = MIN(span_index(text, 'E'), span_index(text, 'e')), point = span_index(text, '.');
    struct span whole = span_to(text, MIN(mark, point));
    struct span fraction = point < mark ? span_from(span_to(text, mark), point + 1) : span_of("");
    int64_t exponent = 0;
    if (!span_number(span_strip(span_from(text, mark + 1), "+", ""), &exponent) || whole.length != 1 ||
        exponent > 15 || (size_t)exponent < fraction.length)
        return text;
    snprintf(digits->text, sizeof digits->text, "%c%.*s%.*s", whole.at[0], (int)fraction.length, fraction.at,
             (int)((size_t)exponent - fraction.length), "000000000000000");
    return span_of(digits->text);
}

/* Lines within a cell are joined with semicolons, as the parts of a CSV's cell are. Each row is then a line.
 */
static void add_as_one_line(struct buffer *out, struct span text)
{
    text = span_strip(text, "\r\n", "\r\n");
    while (text.length) {
        struct span line = table_take_line(&text);
        buffer_add(out, line.at, line.length);
        buffer_text(out, line.length && text.length ? ";" : "");
    }
}

static void add_repeated(struct buffer *out, char c, int64_t count)
{
    if (count > 0)
        memset(buffer_extend(out, (size_t)count), c, (size_t)count);
}

static void end_cell(struct sheet_text *sheet)
{
    struct span value = { buffer_string(&sheet->cell.text), sheet->cell.text.length };
    struct label digits;
    if (value.length && sheet->cell_type == CELL_SHARED)
        value = shared_string(sheet, value);
    else if (value.length && sheet->cell_type == CELL_BOOLEAN)
        value = span_of(span_equals_nocase(value, "0") ? "FALSE" : "TRUE");
    else if (sheet->cell_type == CELL_NUMBER)
        value = plain_number(value, &digits);
    if (!value.length || !package_count_bytes(sheet->part.package, value.length))
        return;
    if (sheet->column <= sheet->columns_written || sheet->row <= sheet->rows_written) {
        package_fail(sheet->part.package, "the cells of row %" PRId64 " are out of order", sheet->row);
        return;
    }
    add_repeated(&sheet->line, ',', sheet->column - MAX(sheet->columns_written, 1));
    buffer_cut(&sheet->last_value, 0);
    add_as_one_line(&sheet->last_value, value);
    table_write_field(&sheet->line,
                      (struct span){ buffer_string(&sheet->last_value), sheet->last_value.length }, ',');
    sheet->columns_written = sheet->column;
}

/* Rows are filled up to the widest so far. Until one has a second column they are not quoted, since they may
 * be the lines of a list that was pasted into the first. */
static void end_row(struct sheet_text *sheet)
{
    if (!sheet->columns_written)
        return;
    sheet->width = MAX(sheet->width, sheet->columns_written);
    bool is_pasted = sheet->width == 1 && *buffer_string(&sheet->last_value) != '"';
    const struct buffer *line = is_pasted ? &sheet->last_value : &sheet->line;
    add_repeated(&sheet->out, '\n', sheet->row - sheet->rows_written - 1);
    buffer_add(&sheet->out, line->data, line->length);
    add_repeated(&sheet->out, ',', sheet->width - sheet->columns_written);
    buffer_char(&sheet->out, '\n');
    package_count_bytes(sheet->part.package, (size_t)(sheet->width + sheet->row - sheet->rows_written));
    sheet->rows_written = sheet->row;
    sheet->columns_written = 0;
    buffer_cut(&sheet->line, 0);
}

/* 28 for AB12; 0 if it starts with no letter. */
static int64_t column_of_reference(const char *reference)
{
    int64_t column = 0;
    for (; char_is_letter(*reference) && column <= COLUMN_LIMIT; reference++)
        column = column * 26 + (char_to_lower(*reference) - 'a' + 1);
    return column;
}

/* A row or a cell with no reference follows the one before it. */
static void start_sheet_element(void *context, const char *name, const char **attributes)
{
    struct sheet_text *sheet = context;
    if (!strcmp(name, "c")) {
        int64_t column = column_of_reference(part_attribute(attributes, "r"));
        const char *type = part_attribute(attributes, "t");
        sheet->column = column ? column : sheet->column + 1;
        sheet->cell_type = !*type || !strcmp(type, "n") ? CELL_NUMBER
                           : !strcmp(type, "s")         ? CELL_SHARED
                           : !strcmp(type, "b")         ? CELL_BOOLEAN
                                                        : CELL_TEXT;
        buffer_cut(&sheet->cell.text, 0);
    } else if (!strcmp(name, "row")) {
        int64_t row = 0;
        sheet->row = span_number(span_of(part_attribute(attributes, "r")), &row) ? row : sheet->row + 1;
        sheet->column = 0;
        if (sheet->columns_written)
            package_fail(sheet->part.package, "a sheet has cells outside its rows");
    } else if (!strcmp(name, "rPh")) {
        sheet->cell.is_in_phonetic_run = true;
    }
    if (sheet->row > ROW_LIMIT || sheet->column > COLUMN_LIMIT)
        package_fail(sheet->part.package,
                     "a sheet is larger than the limit of 1,048,576 rows and 16,384 columns");
}

static void end_sheet_element(void *context, const char *name, struct span text)
{
    struct sheet_text *sheet = context;
    if (!strcmp(name, "v")) {
        buffer_cut(&sheet->cell.text, 0);
        add_unescaped(&sheet->cell.text, text);
    } else if (!strcmp(name, "c")) {
        end_cell(sheet);
    } else if (!strcmp(name, "row") || !strcmp(name, "sheetData")) {
        end_row(sheet);
    } else {
        rich_text_end_element(&sheet->cell, sheet->part.package, name, text);
    }
}

static ssize_t read_text(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct sheet_text *sheet = (struct sheet_text *)stream;
    if (sheet->sent == sheet->out.length) {
        buffer_cut(&sheet->out, sheet->sent = 0);
        while (!sheet->out.length && part_parse_block(&sheet->part))
            continue;
    }
    if (sheet->part.package->failed) {
        *err = sheet->part.package->error;
        return -1;
    }
    size = MIN(size, sheet->out.length - sheet->sent);
    memcpy(data, buffer_string(&sheet->out) + sheet->sent, size);
    sheet->sent += size;
    return (ssize_t)size;
}

void sheet_text_open(struct sheet_text *sheet, struct package *package, const char *path,
                     struct shared_strings *strings)
{
    *sheet = (struct sheet_text){ .stream = { read_text }, .strings = strings };
    part_open(&sheet->part, package, path, (struct part_handlers){ start_sheet_element, end_sheet_element },
              sheet);
}

void sheet_text_close(struct sheet_text *sheet)
{
    part_close(&sheet->part);
    buffer_free(&sheet->cell.text);
    buffer_free(&sheet->line);
    buffer_free(&sheet->last_value);
    buffer_free(&sheet->out);
}
