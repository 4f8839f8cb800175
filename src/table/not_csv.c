#include "not_csv.h"

#include <string.h>

#define SAMPLE_LINES 200
#define POSITION_LIMIT 1024

/* A header may start with a bracket too, as in "[id],[name]". */
static bool is_json(struct span text)
{
    struct span inside = span_trim(span_from(text, 1)),
                line = span_trim(table_take_line(&(struct span){ text.at, text.length }));
    if (!inside.length)
        return false;
    if (span_starts_nocase(text, "{"))
        return inside.at[0] == '"' || inside.at[0] == '}';
    return span_starts_nocase(text, "[") &&
           (inside.at[0] == '{' || inside.at[0] == '[' || inside.at[0] == '"' ||
            (char_is_digit(inside.at[0]) && span_index(line, ',') < line.length &&
             span_index(line, ']') == line.length - 1));
}

const char *table_text_kind(struct span head)
{
    struct span text = span_trim(head), rest = text, line = span_trim(table_take_line(&rest));
    if (is_json(text))
        return (span_starts_nocase(line, "{") && span_ends_nocase(line, "}")) ||
                       (span_ends_nocase(line, "]") && rest.length)
                   ? "JSON Lines"
                   : "JSON";
    if (span_starts_nocase(text, "<!doctype html") || span_starts_nocase(text, "<html"))
        return "a web page";
    return span_starts_nocase(text, "<?xml") ? "XML" : NULL;
}

/* A quick filter for 64 bytes, in a form that compilers vectorise. */
static bool has_rare_control(const char *block)
{
    uint8_t found = 0;
    for (size_t i = 0; i < 64; i++)
        found |= ((uint8_t)block[i] < ' ') & (block[i] != '\n') & (block[i] != '\r') & (block[i] != '\t');
    return found;
}

/* Bytes past ASCII are no evidence, since text may be in any legacy encoding. Zeros that fill the rest of the
 * sample are none either: that is how an unfinished download of text looks. */
bool table_looks_like_text(struct span head, bool allows_zeros)
{
    struct span text = span_to(head, TEXT_SAMPLE_BYTES);
    bool has_line = span_index(text, '\n') < text.length;
    while ((has_line || allows_zeros) && text.length && !text.at[text.length - 1])
        text.length--;
    if (!allows_zeros && span_index(text, '\0') < text.length)
        return false;
    /* Ctrl-A and the unit separator stand between fields. */
    const char *usual = has_line ? "\t\n\r\f\033\001\037" : "\t\n\r\f\033";
    size_t controls = 0;
    for (size_t start = 0; start < text.length; start += 64) {
        if (start + 64 <= text.length && !has_rare_control(text.at + start))
            continue;
        for (size_t i = start; i < MIN(start + 64, text.length); i++)
            if ((uint8_t)text.at[i] < ' ') /* a run of zeros counts once */
                controls += text.at[i] ? !strchr(usual, text.at[i]) : !i || text.at[i - 1];
    }
    return controls <= text.length / 20 + has_line;
}

const char *table_binary_kind(struct span head)
{
    static const struct {
        struct span magic;
        const char *kind;
    } others[] = {
        { { "PK\3\4", 4 }, "a workbook or a zip archive" },
        { { "\xd0\xcf\x11\xe0", 4 }, "an Excel workbook" },
        { { "PAR1\x15", 5 }, "a Parquet file" },
        { { "SQLite format 3", 16 }, "a SQLite database" },
    };
    for (size_t i = 0; i < COUNT(others); i++)
        if (span_equal(span_to(head, others[i].magic.length), others[i].magic))
            return others[i].kind;
    return NULL;
}

bool sheet_check_is_csv(const struct sheet *sheet, struct span head, struct error *err)
{
    if (table_binary_kind(head))
        return FAIL(err, 0, "%s is %s; save the table as CSV first", sheet->name, table_binary_kind(head));
    const struct sheet_options *options = &sheet->options;
    bool is_meant = options->header_line || (options->delimiter && options->no_header);
    const char *format = is_meant ? NULL : table_text_kind(head);
    return !format || FAIL(err, 0,
                           "%s is %s, not CSV; convert it first, or give --delimiter and --no-header to read "
                           "its lines as rows",
                           sheet->name, format);
}

/* Where the sampled lines have blanks between words, by character. */
struct gaps {
    size_t lines, padded_lines, full_lines, first_length;
    bool first_has_gap;
    uint8_t blank[POSITION_LIMIT], padded[POSITION_LIMIT]; /* how many lines have a blank, or two or more */
};

static void add_gaps(struct gaps *gaps, struct span line)
{
    struct span words = span_trim(line);
    size_t position = 0;
    bool has_gap = false, is_padded = false;
    for (const char *at = line.at; at < line.at + line.length; at++) {
        position += (*at & 0xc0) != 0x80;
        if (*at != ' ' || at <= words.at || at >= words.at + words.length || position >= POSITION_LIMIT)
            continue;
        bool padding = at[-1] == ' ' || at[1] == ' ';
        gaps->blank[position]++;
        gaps->padded[position] += padding;
        has_gap = true;
        is_padded |= padding;
    }
    if (!gaps->lines++) {
        gaps->first_length = position;
        gaps->first_has_gap = has_gap;
    }
    gaps->padded_lines += is_padded;
    gaps->full_lines += position == gaps->first_length;
}

static bool is_fixed_width(struct span text)
{
    struct gaps gaps = { 0 };
    while (text.length && gaps.lines < SAMPLE_LINES) {
        struct span line = table_take_line(&text);
        if (span_trim(line).length)
            add_gaps(&gaps, line);
    }
    if (gaps.lines < 2)
        return false;
    /* Full fields touch, but then every line is as long as the first. */
    if (gaps.full_lines == gaps.lines && gaps.padded_lines * 2 >= gaps.lines)
        return true;
    /* One line in four may be a title or a rule. */
    for (size_t i = 0; gaps.first_has_gap && i < POSITION_LIMIT; i++)
        if ((size_t)gaps.blank[i] * 4 >= gaps.lines * 3 && (size_t)gaps.padded[i] * 4 >= gaps.lines)
            return true;
    return false;
}

bool sheet_check_not_fixed_width(const struct sheet *sheet, struct span head, struct error *err)
{
    return !is_fixed_width(head) ||
           FAIL(err, 0,
                "%s has columns of fixed width, and no separator; convert it to CSV first, or give "
                "--delimiter tab to read each line as one value",
                sheet->name);
}
