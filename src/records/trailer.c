/* Which of a table's last rows are trailers. A label alone proves little: T is a ticker, END an event and TRL
 * a currency. So its strength is added to the ways in which the row differs from the data above it. */
#include "trailer.h"

#include "../table/cells.h"

#define TRAILER_SCORE 3
#define TRAILER_LIMIT 8
#define CODE_LENGTH 3 /* of a ticker or a currency */

/* How a row differs from all of the data above it. */
struct differences {
    bool width;
    bool key;        /* it has a word where they have numbers, or one record type */
    bool figure;     /* it has a figure where they have words */
    bool integer;    /* it has a whole number where they have dates or decimals */
    size_t emptied;  /* columns */
    bool has_words;  /* beside its label */
    bool same_label; /* no difference: a row above starts with the same word */
};

struct rows_above {
    const struct sample_row *rows[SAMPLE_ROWS];
    size_t count;
};

static bool is_filled(struct span cell)
{
    return cell.length;
}

static bool is_words(struct span cell)
{
    return cell.length && !cell_is_figure(cell);
}

static bool is_integer(struct span cell)
{
    return span_number(cell, &(int64_t){ 0 });
}

static bool is_other_number(struct span cell)
{
    return cell_looks_numeric(cell) && !is_integer(span_strip(cell, "-+", ""));
}

static bool starts_with_digit(struct span cell)
{
    return cell.length && char_is_digit(cell.at[0]);
}

/* A control file has lines such as "name=value", and its count is that of another file. */
static bool is_no_setting(struct span cell)
{
    return span_index(cell, '=') == cell.length && span_find(cell, ": ") == cell.length;
}

static bool has_no_delimiter(struct span cell)
{
    return span_index(cell, ',') == cell.length && span_index(cell, '|') == cell.length;
}

static bool is_one_value(struct span cell)
{
    return span_index(cell, ' ') == cell.length && is_no_setting(cell);
}

static bool all_are(const struct rows_above *above, size_t column, bool (*test)(struct span))
{
    for (size_t i = 0; i < above->count; i++)
        if (!test(sample_cell(above->rows[i], column)))
            return false;
    return above->count > 0;
}

static bool have_one_length(const struct rows_above *above)
{
    for (size_t i = 1; i < above->count; i++)
        if (above->rows[i]->raw.length != above->rows[0]->raw.length)
            return false;
    return above->count > 1;
}

/* As where each row starts with D, for detail. */
static bool have_one_type(const struct trailer_input *input, const struct rows_above *above)
{
    struct span first = span_of("");
    for (size_t i = 0; i < above->count; i++) {
        struct span type = span_to(sample_cell(above->rows[i], 0), input->width > 1 ? SIZE_MAX : 1);
        first = i ? first : type;
        if (!span_equal(type, first))
            return false;
    }
    if (input->has_header_record)
        return first.length && first.length <= 6;
    return span_among_nocase(first, DETAIL_TYPES) && (input->width > 1 || have_one_length(above));
}

/* The same word, or the number before a key of nines. */
static bool continues_keys(struct span key, struct trailer_label label)
{
    int64_t number, nines;
    if (label.kind != LABEL_NINES)
        return span_equal(cell_take_run(&key, char_is_letter), label.word);
    return span_number(key, &number) && span_number(label.word, &nines) && number <= nines &&
           number >= nines - 1;
}

static struct differences compare_row(const struct trailer_input *input, const struct sample_row *row,
                                      struct trailer_label label, const struct rows_above *above)
{
    struct differences found = { .width = row->width != input->width, .has_words = label.has_other_words };
    found.key = have_one_type(input, above) ||
                (label.kind != LABEL_NINES &&
                 all_are(above, 0, input->width > 1 ? cell_looks_numeric : starts_with_digit));
    for (size_t i = 0; i < above->count; i++)
        found.same_label |= continues_keys(sample_cell(above->rows[i], 0), label);
    for (size_t i = 1; i < MIN(row->width, SAMPLE_COLUMNS); i++) {
        struct span cell = row->cells[i];
        found.has_words |= is_words(cell);
        found.emptied += !cell.length && all_are(above, i, is_filled);
        found.figure |= cell_has_digit(cell) && cell_is_figure(cell) && all_are(above, i, is_words);
        found.integer |= is_integer(cell) && all_are(above, i, is_other_number);
    }
    if (input->width == 1 && !has_no_delimiter(row->raw))
        found.width |= all_are(above, 0, has_no_delimiter);
    if (input->width == 1 && have_one_length(above))
        found.width |= span_trim(row->raw).length * 3 < span_trim(above->rows[0]->raw).length * 2;
    return found;
}

static int score_of(const struct trailer_input *input, struct trailer_label label, struct differences found)
{
    if (found.same_label && (label.kind == LABEL_NINES || !found.width))
        return 0;
    int score = label.strength + 2 * found.key + 2 * found.figure + found.integer;
    score += found.width ? 1 + input->is_regular : 0;
    score += (int)MIN(found.emptied, label.kind == LABEL_NINES ? 1 : 2);
    return score - (found.has_words ? 1 + (label.strength == 1 && !found.width) : 0);
}

/* Whether a number that does not fit can be trusted to be a count all the same. Being wrong here makes an
 * error of a sound file, such as a log that ends in "500 rows affected". */
static bool is_sure_count(const struct trailer_input *input, struct trailer_label label,
                          struct differences found, const struct rows_above *above)
{
    if (label.kind == LABEL_SUM)
        return false;
    if (label.kind == LABEL_TYPE && label.strength == 3)
        return input->is_known_table || above->count;
    bool is_list = above->count > 1 && all_are(above, 0, is_one_value);
    bool is_fixed_width = have_one_length(above) && all_are(above, 0, is_no_setting);
    if (!input->is_known_table && !is_list && !is_fixed_width)
        return false;
    if (label.kind == LABEL_COUNT)
        return label.strength == 3 || found.width || found.key || found.emptied;
    return label.strength > 1 || found.width || found.key || found.figure || (found.integer && found.emptied);
}

static struct rows_above data_above(const struct trailer_input *input, size_t index)
{
    struct rows_above above = { 0 };
    for (size_t i = 0; i < index; i++) {
        const struct sample_row *row = &input->last_rows->rows[i];
        if (row->width == input->width && !(i + 2 >= index && trailer_label_of(row).strength == 3))
            above.rows[above.count++] = row;
    }
    return above;
}

static bool fits(int64_t number, struct count_range range)
{
    return number >= range.least && number <= range.most;
}

/* Where rows are numbered, the last one has the number of rows too. */
static bool continues_numbering(const struct sample_row *row, const struct rows_above *above, int64_t stated)
{
    int64_t number, previous;
    for (size_t i = 1; above->count && i < MIN(row->width, SAMPLE_COLUMNS); i++)
        if (span_number(row->cells[i], &number) && number == stated &&
            span_number(sample_cell(above->rows[above->count - 1], i), &previous) && previous == number - 1)
            return true;
    return false;
}

/* The range if the rows from `index` on are trailers. */
static struct count_range range_from(const struct trailer_input *input, size_t index)
{
    int64_t trailers = (int64_t)(input->last_rows->count - index);
    return (struct count_range){ MAX(input->range.least - trailers, 0), input->range.most };
}

/* If the row is a trailer by its label, sets *number to the count that it states, or to -1. */
static bool is_labelled_trailer(const struct trailer_input *input, size_t index, struct count_range range,
                                int64_t *number)
{
    const struct sample_row *row = &input->last_rows->rows[index];
    struct trailer_label label = trailer_label_of(row);
    if (!label.kind)
        return false;
    struct rows_above above = data_above(input, index);
    struct differences found = compare_row(input, row, label, &above);
    int64_t stated = trailer_number(row, label, range);
    /* "T,," is a row with no values, and "T,17.2" may be one that is cut. */
    bool has_figures = cell_has_digit(row->raw) && (found.key || (found.width && !input->is_unended));
    if (label.strength == 1 && stated < 0 && !has_figures && !span_equals_nocase(label.word, "end"))
        return false;
    if (label.kind == LABEL_NINES && (stated < 0 || (found.has_words && !found.key)))
        return false;
    bool is_like_data = !found.width && !found.key && !found.figure && !found.integer && !found.emptied;
    if (is_like_data && label.word.length <= CODE_LENGTH && continues_numbering(row, &above, stated))
        return false;
    /* Taken for data, a trailer that gives one more would stand in for the record that was lost. */
    bool is_close = stated == range.least || (stated - 1 == range.least && label.word.length > 2);
    int score = score_of(input, label, found);
    if (score > 0 && index + 1 == input->last_rows->count)
        score += fits(stated, range) + (is_close && label.kind == LABEL_TYPE) + input->has_header_record;
    if (score < TRAILER_SCORE)
        return false;
    *number = fits(stated, range) || is_sure_count(input, label, found, &above) ? stated : -1;
    return true;
}

/* A comment, a rule, or a line such as "Source: ..." that cannot be a row of this table, whole or cut. */
static bool is_footnote(const struct trailer_input *input, size_t index)
{
    const struct sample_row *row = &input->last_rows->rows[index];
    struct span first = sample_cell(row, 0);
    if (input->is_known_table && line_is_rule(row->raw) &&
        (row->width != input->width || (input->width == 1 && first.length > 4)))
        return true;
    if (!input->is_regular || input->width < 2 || !is_words(first))
        return false;
    struct rows_above above = data_above(input, index);
    if (first.at[0] == '#' && row->width != input->width)
        return !above.count || !span_starts_nocase(above.rows[0]->raw, "#");
    bool is_set_off = row->after_blank && index && !row[-1].after_blank && row[-1].width == input->width;
    bool is_sentence = span_index(first, ' ') < first.length;
    return (row->filled == 1 || row->width < input->width) && is_sentence &&
           (is_set_off || all_are(&above, 0, cell_looks_numeric));
}

/* A short last row, such as "F|600" or "600", that has the very number of rows above it. */
static bool is_bare_count(const struct trailer_input *input, size_t index)
{
    const struct sample_row *row = &input->last_rows->rows[index];
    int64_t number;
    if (index + 1 < input->last_rows->count || input->is_unended || !input->is_regular || row->width > 2 ||
        row->width >= input->width || data_above(input, index).count != index || index < 2)
        return false;
    return span_number(row->cells[row->width - 1], &number) && number == range_from(input, index).least;
}

bool trailer_is_possible(const struct sample_row *last, size_t width)
{
    return last->width != width || last->after_blank || (last->filled == 1 && width > 1) ||
           trailer_label_of(last).kind;
}

/* The first row of the trailers. Other lines may stand between and after them, if they are unlike data. */
static size_t find_first_trailer(const struct trailer_input *input)
{
    const struct sample *sample = input->last_rows;
    size_t first = sample->count;
    for (size_t i = 0; i < sample->count; i++)
        if (span_equals_nocase(sample_cell(&sample->rows[i], 0), "END-OF-DATA"))
            return i;
    for (size_t i = sample->count; i-- > 0 && sample->count - i <= TRAILER_LIMIT;) {
        const struct sample_row *row = &sample->rows[i];
        bool is_unlike_data =
            input->is_regular && input->width > 1 && (row->width != input->width || row->filled == 1);
        if (is_labelled_trailer(input, i, range_from(input, i), &(int64_t){ 0 }) || is_footnote(input, i) ||
            is_bare_count(input, i))
            first = i;
        else if (!is_unlike_data && !(input->width == 1 && row->after_blank && i + 1 == sample->count))
            break;
    }
    return first;
}

struct trailers trailers_find(const struct trailer_input *input)
{
    size_t first = find_first_trailer(input);
    struct trailers trailers = { input->last_rows->count - first, -1 };
    struct count_range range = range_from(input, first);
    for (size_t i = first; i < input->last_rows->count && !fits(trailers.stated_count, range); i++) {
        int64_t number = -1;
        if (is_labelled_trailer(input, i, range, &number) && number >= 0)
            trailers.stated_count = number;
    }
    return trailers;
}
