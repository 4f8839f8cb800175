/* The label and the numbers of a row that may be a trailer. */
#include "trailer.h"

#include "../table/cells.h"

#include <math.h>
#include <string.h>

#define SHORT_TYPES "t z tr tl ft end tail"
#define LONG_TYPES "trailer footer filetrailer ftail endoffile"
#define COUNT_NOUNS "records record rows row recs rec lines count cnt"
#define COUNT_COMPOUNDS \
    "datarecords recordcount rowcount linecount reccount reccnt totalrecords totalrows totalcount " \
    "numrecords numrows"
#define SUM_WORDS "total totals sum summe gesamt checksum"
#define LINKING_WORDS \
    "of file data report grand number num no s in set sec selected affected returned exported written " \
    "fetched extracted processed detail"
/* A longer number is a hash total or a time. */
#define COUNT_LIMIT INT64_C(1000000000)

struct label_words {
    size_t count, nouns, compounds, sums, unknown;
    bool has_type;
};

/* It stops at the first unknown word. */
static struct label_words read_words(struct span text)
{
    struct label_words words = { 0 };
    for (struct span word; !words.unknown && (word = cell_take_run(&text, char_is_letter)).length;
         words.count++) {
        if (span_among_nocase(word, TRAILER_WORDS " " LONG_TYPES " " SHORT_TYPES))
            words.has_type |= !words.count || word.length > 3;
        else if (span_among_nocase(word, COUNT_NOUNS))
            words.nouns++;
        else if (span_among_nocase(word, COUNT_COMPOUNDS))
            words.compounds++;
        else if (span_among_nocase(word, SUM_WORDS))
            words.sums++;
        else
            words.unknown += !span_among_nocase(word, LINKING_WORDS);
    }
    return words;
}

static bool is_ascii(struct span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.at[i] & 0x80)
            return false;
    return true;
}

static int type_strength(struct span text, struct span word, struct label_words words)
{
    bool is_end_of = span_equals_nocase(word, "end") && words.count == 3 && !words.unknown;
    if (is_end_of || span_equal(span_strip(text, "*<[# ", "*>]# "), span_of("EOF")))
        return 3;
    if (span_among_nocase(word, SHORT_TYPES))
        return cell_is_in_capitals(word) || word.length > 2;
    return 1 + cell_is_in_capitals(word) + span_among_nocase(word, LONG_TYPES);
}

/* "Total records: 5" is a whole statement. "total_records" alone is also a key in a table of properties. */
static int count_strength(struct span text, struct label_words words)
{
    bool is_phrase = words.count > 1 || words.compounds;
    bool is_marked =
        span_index(text, ':') < text.length || span_index(text, '=') < text.length || text.at[0] == '(';
    if (cell_has_digit(text))
        return is_phrase || is_marked ? 3 : 1;
    return span_starts_nocase(text, "no rows") ? 3 : 1 + (is_phrase || is_marked);
}

static struct trailer_label label_of_text(struct span text, bool is_whole_row)
{
    struct span rest = text, nines = span_word(&rest);
    if (span_among_nocase(nines, "9 99 999 9999 99999 999999") &&
        (!rest.length || (is_whole_row && cell_looks_numeric(rest))))
        return (struct trailer_label){ LABEL_NINES, 1, .word = nines };
    rest = text;
    struct trailer_label label = { .word = cell_take_run(&rest, char_is_letter) };
    struct label_words words = read_words(text);
    if (!words.count || (words.unknown && !(is_whole_row && words.has_type)) || !is_ascii(text))
        return label;
    label.has_other_words = words.unknown;
    if (words.has_type && !cell_has_digit(span_to(text, (size_t)(label.word.at - text.at)))) {
        label.strength = type_strength(text, label.word, words);
        /* T1000 and TRL-7 are keys. */
        bool is_key = !is_whole_row && cell_has_digit(text) && label.strength < 3;
        label.kind = label.strength && !is_key ? LABEL_TYPE : LABEL_NONE;
    } else if (!words.unknown && (words.nouns || words.compounds)) {
        label.kind = LABEL_COUNT;
        label.strength = count_strength(text, words);
    } else if (!words.unknown && words.sums) {
        label.kind = LABEL_SUM;
        label.strength = 2;
    }
    return label;
}

struct trailer_label trailer_label_of(const struct sample_row *row)
{
    struct span first = sample_cell(row, 0);
    /* A comma that groups digits splits "(1,234 rows)". */
    if (row->width <= 3 && row->width > 1 && span_strip(first, "(0123456789", "").length == 0 &&
        row->raw.at[first.length] == ',' && span_index(sample_cell(row, row->width - 1), ' ') == 3) {
        struct trailer_label label = label_of_text(row->raw, true);
        if (label.kind == LABEL_COUNT)
            return label;
    }
    return label_of_text(first, row->filled == 1);
}

bool trailer_has_label(const struct sample_row *row)
{
    struct trailer_label label = trailer_label_of(row);
    return label.kind && label.strength > 1;
}

static bool is_between(struct span digits, size_t start, size_t length, int64_t least, int64_t most)
{
    int64_t number;
    return span_number(span_to(span_from(digits, start), length), &number) && number >= least &&
           number <= most;
}

/* Whether it starts with YYYYMMDD, DDMMYYYY or MMDDYYYY. */
static bool starts_with_date(struct span digits)
{
    if (digits.length < 8)
        return false;
    return (is_between(digits, 0, 4, 1970, 2099) && is_between(digits, 4, 2, 1, 12) &&
            is_between(digits, 6, 2, 1, 31)) ||
           (is_between(digits, 4, 4, 1970, 2099) && is_between(digits, 0, 2, 1, 31) &&
            is_between(digits, 2, 2, 1, 31));
}

struct choice {
    struct count_range range;
    int64_t number; /* -1 for none */
    double distance;
    bool after_date;
};

/* The distance is a ratio, so that 500 is nearer to 400 than 1 is. Of several that fit, the first stays. */
static void consider(struct choice *choice, int64_t number, bool must_fit)
{
    bool fits = number >= choice->range.least && number <= choice->range.most;
    double distance = fits ? 0 : fabs(log(((double)number + 1) / ((double)choice->range.least + 1)));
    if ((fits || !must_fit) && (choice->number < 0 || distance < choice->distance)) {
        choice->number = number;
        choice->distance = distance;
    }
}

/* In a record of fixed width, the count may touch a date before it or a total after it. */
static void consider_digits(struct choice *choice, struct span digits)
{
    bool is_date = starts_with_date(digits);
    bool is_month_or_time =
        digits.length == 6 && ((choice->after_date && is_between(digits, 0, 2, 1, 23)) ||
                               (is_between(digits, 0, 4, 1990, 2099) && is_between(digits, 4, 2, 1, 12)));
    int64_t number;
    if (span_number(digits, &number))
        consider(choice, number,
                 is_date || is_month_or_time || number >= MAX(COUNT_LIMIT, choice->range.most * 2));
    if (is_date && span_number(span_from(digits, 8), &number) &&
        (digits.length != 14 || is_between(digits, 8, 2, 0, 0)))
        consider(choice, number, digits.length == 12 || digits.at[8] != '0' || number >= COUNT_LIMIT);
    for (size_t length = 5; !is_date && digits.length > 12 && length <= 12; length++)
        if (span_number(span_to(digits, length), &number) && number > 2)
            consider(choice, number, true);
    choice->after_date = is_date;
}

static char byte_at(struct span text, size_t index)
{
    return (char)(index < text.length ? text.at[index] : ' ');
}

/* Whether the digits from `start` to `end` are part of a date, an amount, a name or a checksum. */
static bool is_part_of_more(struct span text, size_t start, size_t end)
{
    char before = byte_at(text, start - 1), after = byte_at(text, end);
    if (strchr(".-/:", after) &&
        (char_is_digit(byte_at(text, end + 1)) || char_is_letter(byte_at(text, end + 1))))
        return true;
    if (before == ':')
        return char_is_digit(byte_at(text, start - 2));
    return char_is_letter(before) || char_is_letter(after) || strchr(".-/_$", before) || after == '_';
}

/* Reads 1,234,567. Returns where it ends, which is `end` if no group follows the first. */
static size_t read_groups(struct span text, size_t start, size_t end, int64_t *number)
{
    if (end - start > 3 || text.at[start] == '0')
        return end;
    span_number(span_from(span_to(text, end), start), number);
    for (int64_t group;
         byte_at(text, end) == ',' && end + 4 <= text.length && end - start < 12 &&
         !char_is_digit(byte_at(text, end + 4)) && span_number((struct span){ text.at + end + 1, 3 }, &group);
         end += 4)
        *number = *number * 1000 + group;
    return end;
}

static void consider_text(struct choice *choice, struct span text)
{
    struct span rest = text;
    for (struct span digits; (digits = cell_take_run(&rest, char_is_digit)).length;) {
        int64_t grouped = 0;
        size_t start = (size_t)(digits.at - text.at),
               end = read_groups(text, start, start + digits.length, &grouped);
        rest = span_from(text, end);
        bool has_decimals = byte_at(text, end) == ',' && char_is_digit(byte_at(text, end + 1));
        bool is_decimals = byte_at(text, start - 1) == ',' && char_is_digit(byte_at(text, start - 2));
        if (has_decimals || is_decimals || is_part_of_more(text, start, end))
            continue;
        if (end > start + digits.length)
            consider(choice, grouped, false);
        else
            consider_digits(choice, digits);
    }
}

/* The text after the label's first word, which digits may touch, as in TRL0000123. */
static struct span after_label(struct span text, struct trailer_label label)
{
    if (label.kind == LABEL_COUNT && label.word.at != text.at)
        return text;
    return span_from(text, (size_t)(label.word.at - text.at) + label.word.length);
}

int64_t trailer_number(const struct sample_row *row, struct trailer_label label, struct count_range range)
{
    struct choice choice = { .range = range, .number = -1 };
    struct span first = sample_cell(row, 0);
    if (label.kind == LABEL_COUNT && cell_has_digit(first)) {
        consider_text(&choice, after_label(row->raw, label));
        return choice.number;
    }
    consider_text(&choice, after_label(first, label));
    for (size_t i = 1; i < MIN(row->width, SAMPLE_COLUMNS); i++) {
        /* A cell such as "records=5" settles which number is meant. */
        struct span cell = row->cells[i];
        bool is_named = label_of_text(cell, false).kind == LABEL_COUNT;
        struct choice named = { .range = range, .number = -1 };
        if (is_named)
            consider_text(&named, cell_has_digit(cell) ? cell : sample_cell(row, i + 1));
        if (named.number >= 0)
            return named.number;
        if (span_index(cell, '=') == cell.length)
            consider_text(&choice, cell);
    }
    return choice.number < 0 && span_starts_nocase(first, "no rows") ? 0 : choice.number;
}

int64_t trailer_stated_count(struct span line)
{
    struct span text = span_strip(line, "# ", " ");
    struct trailer_label label = label_of_text(text, true);
    struct choice choice = { .range = { 0, COUNT_LIMIT }, .number = -1 };
    /* "# line 5" and "# Record: 5" count nothing. */
    bool is_singular = span_among_nocase(label.word, "record row rec count") && read_words(text).count == 1;
    if (label.kind == LABEL_COUNT && label.strength == 3 && !is_singular)
        consider_text(&choice, text);
    return choice.number;
}
