/* Collecting the totals that a list gives. */
#include "totals.h"

#define TOTAL_LIMIT 1000000
#define COUNTS_PER_FILE 16

struct list_position list_position_now(const struct parse *parse)
{
    return (struct list_position){ parse->out->entries.count + parse->has_open_entry, parse->mentions.count };
}

enum total_kind total_kind_of(const struct column *column)
{
    if (column->role == COLUMN_SIZE)
        return TOTAL_BYTES;
    if (column->role != COLUMN_RECORD_COUNT)
        return TOTAL_FILES;
    return column->vague ? TOTAL_UNLABELLED : column->of_lines ? TOTAL_LINES : TOTAL_RECORDS;
}

/* Keeps one total of each kind from the entries' records. If its value varies, it is not the list's. */
static bool merge_with_earlier_rows(struct parse *parse, const struct total *total)
{
    for (size_t i = parse->given.count; i > 0 && parse->given.count - i < TOTAL_KINDS; i--) {
        struct total *earlier = &parse->given.items[i - 1];
        if (earlier->flags & TOTAL_IN_ENTRY && earlier->kind == total->kind) {
            if (earlier->value != total->value)
                *earlier = (struct total){ total->kind, TOTAL_IN_ENTRY | TOTAL_DOUBTFUL, -1 };
            return true;
        }
    }
    return false;
}

void totals_keep(struct parse *parse, struct total total)
{
    total.at = list_position_now(parse);
    if (total.flags & TOTAL_IN_ENTRY && merge_with_earlier_rows(parse, &total))
        return;
    if (parse->given.count < TOTAL_LIMIT)
        PUSH(parse->given, total);
    else if (!(total.flags & TOTAL_OPTIONAL))
        parse_unused(parse, "totals past the limit of 1,000,000 were not checked");
}

void totals_give_count_to_file(struct parse *parse, const struct total *total, size_t entry)
{
    struct claim **link = &parse->out->entries.items[entry].claims;
    bool is_sure = !(total->flags & (TOTAL_DOUBTFUL | TOTAL_OPTIONAL));
    size_t counts = 0;
    for (; *link; link = &(*link)->next)
        counts += claim_records(*link) >= 0;
    if (counts == COUNTS_PER_FILE) {
        parse_unused(parse, "counts past the limit of 16 for one file were not checked");
        return;
    }
    *link = claim_new_count(&parse->out->claims, total->value, total->kind == TOTAL_LINES);
    (*link)->line = total->line ? total->line + parse->options->lines_before : 0;
    /* "record_count: 1" may well count the list's one entry. */
    (*link)->flags |= !is_sure || total->value == 1 ? CLAIM_GUESSED : 0;
}

void totals_keep_field(struct parse *parse, const struct field *field, struct total total)
{
    total.kind = total_kind_of(&field->column);
    total.value = count_parse(field->value);
    if (total.value == COUNT_UNREADABLE && !(total.flags & TOTAL_OPTIONAL) && !field->column.vague)
        parse_unused_count(parse, span_of(""));
    if (total.value < 0)
        return;
    if (!total.line)
        total.key = arena_copy(&parse->arena, field->key.at, MIN(field->key.length, 60));
    total.flags |= TOTAL_ALONE;
    totals_keep(parse, total);
}

void totals_keep_part_of_files(struct parse *parse, int64_t files, uint32_t line)
{
    for (size_t i = parse->given.count; i > 0 && parse->given.count - i < TOTAL_KINDS; i--) {
        struct total *earlier = &parse->given.items[i - 1];
        if (earlier->flags & TOTAL_OF_SOME && earlier->at.entries == list_position_now(parse).entries) {
            earlier->value += MIN(files, INT64_MAX - earlier->value);
            earlier->flags &= ~(unsigned)TOTAL_OF_SOME; /* there are only the two kinds */
            return;
        }
    }
    totals_keep(parse, (struct total){ TOTAL_FILES, TOTAL_OF_SOME, files, line });
}

void totals_note_paging(struct parse *parse, struct span key, struct span value)
{
    int64_t number = -1;
    if (!span_number(span_trim(value), &number))
        parse->is_paged |= value.length && span_among_nocase(key, "next next_page nextpage next_url");
    else if (span_among_nocase(key, "page pages page_number pagenumber total_pages totalpages page_count "
                                    "pagecount num_pages"))
        parse->is_paged |= number > 1;
    else if (span_among_nocase(key, "offset start_index startindex next_page nextpage"))
        parse->is_paged |= number > 0;
    else if (span_among_nocase(key, "page_size pagesize per_page perpage limit"))
        parse->page_size = number;
}
