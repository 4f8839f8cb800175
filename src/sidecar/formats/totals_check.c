/* Checking a list's totals against its entries. A total may be of the whole list or of a part: the object
 * that has it, or the entries between it and the next total of its kind. */
#include "totals.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const units[TOTAL_KINDS] = { "file", "record", "line", "byte", NULL };

struct finding {
    struct comparison comparison;
    size_t entry; /* with TOTAL_IS_OF_ONE_FILE */
};

struct check {
    struct parse *parse;
    struct list_position end;
    struct tally whole;
    size_t totals_of_bytes;
    bool a_sum_agrees; /* over the whole list, which shows that it has lost no entry */
};

static struct finding find(const struct total *total, const struct tally *tally)
{
    return (struct finding){ total_compare(total, tally), tally->last_entry };
}

static struct finding find_in(const struct check *check, const struct total *total, struct list_range range)
{
    range.to.entries = MIN(range.to.entries, check->end.entries);
    if (range.from.entries >= range.to.entries)
        return (struct finding){ { TOTAL_DIFFERS } };
    bool is_whole = range.to.entries - range.from.entries == check->end.entries &&
                    range.to.mentions - range.from.mentions == check->end.mentions;
    if (is_whole)
        return find(total, &check->whole);
    struct tally tally = tally_of(check->parse, range);
    return find(total, &tally);
}

static bool is_settled(struct finding finding)
{
    return finding.comparison.outcome == TOTAL_AGREES || finding.comparison.outcome == TOTAL_IS_OF_ONE_FILE;
}

static bool is_in_object(const struct total *total)
{
    return total->within.all.to.entries;
}

static struct finding find_in_object(const struct check *check, const struct total *total)
{
    struct finding own = find_in(check, total, total->within.all);
    if (is_settled(own))
        return own;
    struct finding others[] = { find(total, &check->whole), find_in(check, total, total->within.main) };
    for (size_t i = 0; i < COUNT(others); i++)
        if (others[i].comparison.outcome == TOTAL_AGREES)
            return others[i];
    return own;
}

static bool may_be_of_section(const struct total *total, enum total_kind kind)
{
    return total->kind == kind && !is_in_object(total) && !(total->flags & (TOTAL_IN_ENTRY | TOTAL_OPTIONAL));
}

/* Takes the totals of a kind as ending their sections, or as heading them. They must all fit the one way, or
 * a section that lost an entry could pass by its neighbour's. */
static bool find_in_sections(const struct check *check, enum total_kind kind, bool as_headings,
                             struct finding *findings, bool is_trial)
{
    const struct parse *parse = check->parse;
    struct list_position edge = as_headings ? check->end : (struct list_position){ 0 }, last = edge;
    for (size_t n = 0; n < parse->given.count; n++) {
        size_t i = as_headings ? parse->given.count - 1 - n : n;
        const struct total *total = &parse->given.items[i];
        if (!may_be_of_section(total, kind))
            continue;
        if (total->at.entries != last.entries)
            edge = last;
        last = total->at;
        if (is_settled(findings[i]))
            continue;
        struct finding found = find_in(check, total,
                                       as_headings ? (struct list_range){ total->at, edge }
                                                   : (struct list_range){ edge, total->at });
        if (!is_settled(found))
            return false;
        if (!is_trial)
            findings[i] = found;
    }
    return true;
}

static bool may_count_every_line(const struct total *total)
{
    return total->flags & TOTAL_IN_TRAILER && total->kind != TOTAL_FILES && total->value == total->line;
}

static void report_difference(struct parse *parse, const struct total *total, struct comparison comparison)
{
    const char *unit = units[comparison.kind];
    struct buffer text = { 0 };
    if (total->key && *total->key)
        buffer_format(&text, "\"%s\" gives", total->key);
    else
        buffer_text(&text, "it gives");
    buffer_format(&text, " a total of %" PRId64, total->value);
    if (unit)
        buffer_format(&text, " %s%s", unit, label_plural(total->value));
    buffer_format(&text, ", but %s %" PRId64 "; ask for a whole list whose totals agree",
                  comparison.kind == TOTAL_FILES ? "the list has" : "the entries add up to",
                  comparison.listed);
    if (may_count_every_line(total))
        buffer_text(&text, ", or give --no-counts if this vendor's trailer counts every line");
    parse_damage(parse, total->line, "%s", text.data);
    buffer_free(&text);
}

/* A trailer that counts its header and itself looks like one over lost entries, so it needs a sum to bear it
 * out. One too many is the usual fault, and still gets a notice. */
static bool excuse_trailer(const struct check *check, const struct total *total)
{
    if (!may_count_every_line(total) || !check->a_sum_agrees)
        return false;
    if (total->value < check->whole.rows + 2)
        parse_unused(check->parse, "a trailer agrees only if it counts itself");
    return true;
}

/* In "H|20310105|4" the number is more often a serial one, so only a near miss is told of. */
static void report_header(const struct check *check, const struct total *total)
{
    int64_t files = check->whole.files;
    if (check->parse->given.count == 1 && total->value > files && total->value <= 2 * files)
        parse_unused(check->parse, "a number in the header, which may count the files, is above the entries");
}

static bool row_gives_files(const struct check *check, const struct finding *findings, size_t index)
{
    const struct total *totals = check->parse->given.items;
    for (size_t i = index - MIN(index, 32); i < MIN(check->parse->given.count, index + 32); i++)
        if (totals[i].line == totals[index].line && findings[i].comparison.outcome == TOTAL_AGREES &&
            findings[i].comparison.kind == TOTAL_FILES)
            return totals[index].kind == TOTAL_UNLABELLED;
    return false;
}

/* In "T,3,547" the second number can only be the sum, however far off it is. */
static struct comparison compare_beside_files(const struct check *check, const struct total *total)
{
    struct total alone = *total;
    alone.flags |= TOTAL_ALONE;
    return total_compare(&alone, &check->whole);
}

/* Only such a total of bytes can be compared with the files on disk. */
static bool is_of_all_files(const struct check *check, const struct total *total)
{
    struct list_range within = total->within.all;
    return check->totals_of_bytes == 1 &&
           (!is_in_object(total) || within.to.entries - within.from.entries == check->end.entries);
}

static void report(const struct check *check, const struct finding *findings, size_t index)
{
    struct parse *parse = check->parse;
    const struct total *total = &parse->given.items[index];
    struct comparison comparison = findings[index].comparison;
    if (comparison.outcome == TOTAL_IS_OF_ONE_FILE)
        totals_give_count_to_file(parse, total, findings[index].entry);
    if (total->flags & TOTAL_IN_HEADER && !is_settled(findings[index]))
        report_header(check, total);
    if (is_settled(findings[index]) || total->flags & TOTAL_OPTIONAL || excuse_trailer(check, total))
        return;
    bool is_page = parse->is_paged || (parse->page_size && parse->page_size == check->whole.files);
    bool is_beside_files = row_gives_files(check, findings, index);
    if (comparison.outcome == TOTAL_UNCHECKED && is_beside_files && total->flags & TOTAL_OF_PAIR &&
        !check->a_sum_agrees)
        comparison = compare_beside_files(check, total);
    bool is_sure = !(total->flags & TOTAL_DOUBTFUL) && !(comparison.kind == TOTAL_FILES && is_beside_files) &&
                   !parse->options->no_counts;
    if (comparison.outcome == TOTAL_DIFFERS && is_page && total->value > comparison.listed)
        parse_unused(parse, "totals that take in other pages of the list were not checked");
    else if (comparison.outcome == TOTAL_DIFFERS && is_sure)
        report_difference(parse, total, comparison);
    else if (total->kind == TOTAL_BYTES && is_sure && !is_page && is_of_all_files(check, total))
        parse->out->total_bytes = total->value;
    else
        parse_unused(parse, "a total could not be checked against the entries");
}

/* A control file with no entries describes the file that it is named after. */
static void describe_subject(struct parse *parse)
{
    struct draft_entry draft;
    draft_entry_start(&draft, 0);
    EACH (i, parse->given) {
        const struct total *total = &parse->given.items[i];
        if (total->kind == TOTAL_FILES && total->value != 1)
            return;
        if (total->kind == TOTAL_BYTES && draft.size < 0 && !(total->flags & TOTAL_DOUBTFUL))
            draft.size = total->value;
        int64_t *count = total->kind == TOTAL_LINES ? &draft.lines : &draft.records;
        bool is_sure = !(total->flags & TOTAL_DOUBTFUL) && total->kind != TOTAL_UNLABELLED;
        if (total->kind == TOTAL_FILES || total->kind == TOTAL_BYTES || total->flags & TOTAL_OPTIONAL ||
            (*count >= 0 && !(is_sure && draft.count_is_guessed)))
            continue;
        *count = total->value;
        draft.line = total->line;
        draft.count_is_guessed = total->flags & TOTAL_DOUBTFUL || (!is_sure && !control_is_declared(parse));
    }
    if (draft.records >= 0 || draft.lines >= 0 || parse->out->has_unused_count)
        parse_emit(parse, &draft);
}

static void find_all(struct check *check, struct finding *findings)
{
    EACH (i, check->parse->given) {
        const struct total *total = &check->parse->given.items[i];
        findings[i] = is_in_object(total) ? find_in_object(check, total) : find(total, &check->whole);
        check->totals_of_bytes += total->kind == TOTAL_BYTES && !(total->flags & TOTAL_OPTIONAL);
        check->a_sum_agrees |=
            findings[i].comparison.outcome == TOTAL_AGREES && findings[i].comparison.kind != TOTAL_FILES;
    }
    for (enum total_kind kind = 0; kind < TOTAL_KINDS; kind++)
        for (int as_headings = 0; as_headings < 2; as_headings++)
            if (find_in_sections(check, kind, as_headings, findings, true))
                find_in_sections(check, kind, as_headings, findings, false);
}

void totals_check(struct parse *parse, struct list_position end)
{
    /* A damaged line is an entry that is not counted, and the list is an error already. */
    if (!(parse->given.count || parse->out->has_unused_count) || parse->stopped || parse->out->damage_count)
        return;
    if (!end.entries && !parse->has_place_for_entries && control_is_named_after_file(parse)) {
        describe_subject(parse);
        end.entries = parse->out->entries.count;
    }
    if (!parse->given.count ||
        (!end.entries && !(parse->has_place_for_entries && control_is_declared(parse))))
        return;
    struct check check = { parse, end, tally_of(parse, (struct list_range){ .to = end }) };
    struct finding *findings = xcalloc(parse->given.count, sizeof *findings);
    find_all(&check, findings);
    for (size_t i = 0; i < parse->given.count && !parse->out->damage_count; i++)
        report(&check, findings, i);
    parse->out->declared |= !end.entries && parse->out->damage_count;
    free(findings);
}
