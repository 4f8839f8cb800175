/* What `7z h` prints: a banner, a table between two rules with a column for each algorithm and then the size
 * and the name, and totals. The digests among the totals are sums of the others, and of no file. */
#include "../totals.h"
#include "saved.h"

#define BANNER_BYTES 256

struct hash_table {
    struct column columns[DIGESTS_PER_ENTRY];
    struct span headings[DIGESTS_PER_ENTRY];
    size_t count;
    size_t name_start;
    enum { OUTSIDE, ABOVE_RULE, IN_ROWS, BELOW_RULE } place;
    struct list_range rows;
};

bool seven_zip_has_mark(struct span head)
{
    head = span_to(head, BANNER_BYTES);
    return span_find(head, "7-Zip ") < head.length;
}

static bool is_header(struct span line)
{
    line = span_trim(line);
    size_t words = shape_word_count(span_to(line, 4 * KIB));
    return span_ends_nocase(line, " Size  Name") && words > 2 && words <= DIGESTS_PER_ENTRY + 2;
}

static bool is_rule(struct span line)
{
    return span_starts_nocase(line, "--------") && !span_strip(line, "- \r", "").length;
}

static bool has_table(struct span head, char line_end)
{
    if (span_find(head, " Size  Name") == head.length)
        return false;
    while (head.length) {
        struct span line = span_split(&head, line_end),
                    first = span_word(&(struct span){ line.at, line.length });
        bool names_algorithm =
            method_parse(first, &(struct method){ 0 }) || span_among_nocase(first, "crc64 blake2sp");
        if (names_algorithm && is_header(line) && is_rule(span_to(head, span_index(head, line_end))))
            return true;
    }
    return false;
}

static void read_header(struct parse *parse, struct span line, struct hash_table *table)
{
    *table = (struct hash_table){ .place = ABOVE_RULE, .name_start = span_find(line, " Size  Name") + 7 };
    table->rows.from = list_position_now(parse);
    bool any_is_known = false;
    for (struct span word;
         table->count < DIGESTS_PER_ENTRY && !span_equals_nocase(word = span_word(&line), "size");) {
        struct column column = { .role = COLUMN_DIGEST };
        if (!method_parse(span_equals_nocase(word, "crc64") ? span_of("crc64xz") : word, &column.method)) {
            parse_unused(parse, "digests by %.*s, which is not supported, were not checked",
                         (int)MIN(word.length, 40), word.at);
            column.role = COLUMN_OTHER;
        }
        any_is_known |= column.role;
        table->columns[table->count] = column;
        table->headings[table->count++] = span_of(arena_copy(&parse->arena, word.at, word.length));
    }
    if (!any_is_known)
        parse_damage(parse, parse->text->line,
                     "its algorithm is not supported; ask for a list with -scrcSHA256");
}

/* A folder has blanks up to its name. */
static void read_row(struct parse *parse, struct span line, const struct hash_table *table)
{
    if (!span_trim(span_to(line, table->name_start)).length) {
        parse_mention(parse, &(struct mention){ .name = span_strip(line, " ", "\\"),
                                                .size = -1,
                                                .line = parse->text->line,
                                                .kind = MENTION_DOUBTFUL });
        return;
    }
    struct field fields[DIGESTS_PER_ENTRY + 2];
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct span value = span_word(&line);
        if (table->columns[i].role)
            fields[count++] = (struct field){ table->columns[i], value, table->headings[i] };
    }
    struct span size = span_word(&line), name = span_from(line, 2);
    if (!span_number(size, &(int64_t){ 0 }) || !span_starts_nocase(line, "  ") || !name.length) {
        parse_damage(parse, parse->text->line,
                     "the row does not have a digest for each column, a size and a name");
        return;
    }
    fields[count++] = saved_field(parse, "size", size);
    fields[count++] = saved_field(parse, "path", name);
    record_emit(parse, fields, count, parse->text->line, 0);
}

static void read_outside_rows(struct parse *parse, struct span line, const struct hash_table *table)
{
    struct span text = line, key = span_word(&line);
    struct total total = { .kind = span_equals_nocase(key, "files:") ? TOTAL_FILES : TOTAL_BYTES,
                           .line = parse->text->line,
                           .within = { table->rows, table->rows } };
    if (span_among_nocase(key, "warning: warnings: error: errors:"))
        parse_damage(parse, total.line,
                     "7-Zip could not read every file; ask for a list that was made with no warning");
    else if (table->place == BELOW_RULE && span_among_nocase(key, "files: size:") &&
             span_number(span_trim(line), &total.value))
        totals_keep(parse, total);
    else if (digest_lookalike(text).length >= 32 && span_find(text, " for data") == text.length)
        parse_damage(parse, total.line, "the digest stands outside the table");
}

static void read_line(struct parse *parse, struct span line, struct hash_table *table)
{
    if (table->place == ABOVE_RULE) {
        table->place = IN_ROWS;
    } else if (table->place == IN_ROWS && is_rule(line)) {
        table->place = BELOW_RULE;
        table->rows.to = list_position_now(parse);
        reader_line(parse->text, &line); /* the sums of the columns */
    } else if (table->place == IN_ROWS) {
        read_row(parse, line, table);
    } else if (is_header(line)) {
        read_header(parse, line, table);
    } else {
        read_outside_rows(parse, line, table);
    }
}

bool seven_zip_read(struct parse *parse)
{
    if (!has_table(parse->head, parse->text->line_end))
        return false;
    parse->out->format = "7-Zip hash table";
    parse->out->declared = true;
    struct hash_table table = { .place = OUTSIDE };
    for (struct span line; !parse->stopped && reader_line(parse->text, &line);) {
        read_line(parse, line, &table);
        limit_lines_without_entry(parse, parse->text->line);
    }
    if (table.place != BELOW_RULE && !parse->stopped)
        parse_damage(parse, parse->text->line, "the table stops before its closing rule, so it is cut short");
    return true;
}
