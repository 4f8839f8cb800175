/* Adding up the entries of a part of a list. */
#include "totals.h"

#include <string.h>

/* Which of a file's values are already in a tally: a bit for each kind, then for each bare column. */
struct seen {
    uint64_t values;
};

struct adder {
    const struct parse *parse;
    struct tally tally;
    struct map files; /* name -> struct seen */
    struct arena arena;
};

static int64_t add_capped(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static void add_value(struct sum *sum, int64_t value, struct seen *seen, unsigned bit)
{
    if (value < 0)
        return;
    sum->of_entries = add_capped(sum->of_entries, value);
    if (seen->values >> bit & 1)
        return;
    seen->values |= (uint64_t)1 << bit;
    sum->of_files = add_capped(sum->of_files, value);
    sum->files++;
}

static struct seen *add_file(struct adder *adder, struct span name, unsigned flags)
{
    name = span_trim(name);
    name = entry_name_skip_dot_slash(name);
    bool is_optional = flags & (ENTRY_DOUBTFUL | ENTRY_OTHER_VERSION) || span_ends_nocase(name, "/") ||
                       span_equal(name, span_of(adder->parse->options->name));
    struct seen **seen = (struct seen **)map_put(&adder->files, name.at, name.length);
    if (!*seen) {
        *seen = arena_alloc(&adder->arena, sizeof **seen);
        ++*(is_optional ? &adder->tally.optional_files : &adder->tally.files);
    }
    adder->tally.entries += !is_optional;
    return *seen;
}

static size_t first_bare_number(const struct parsed *parsed, size_t entry)
{
    size_t low = 0, high = parsed->bare_numbers.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (parsed->bare_numbers.items[middle].entry < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_entry(struct adder *adder, size_t index)
{
    const struct parsed *parsed = adder->parse->out;
    const struct entry *entry = &parsed->entries.items[index];
    struct tally *tally = &adder->tally;
    if (entry->flags & ENTRY_OTHER_VERSION)
        return;
    int64_t entries_before = tally->entries;
    struct seen *seen = add_file(adder, span_of(entry->name), entry->flags);
    if (tally->entries > entries_before)
        tally->last_entry = index;
    if (!(entry->claims->flags & CLAIM_SIZE_IN_BLOCKS))
        add_value(&tally->sums[TOTAL_BYTES], entry->claims->size, seen, TOTAL_BYTES);
    for (const struct claim *claim = entry->claims; claim; claim = claim->next) {
        enum total_kind kind = claim->flags & CLAIM_LINES ? TOTAL_LINES : TOTAL_RECORDS;
        add_value(&tally->sums[kind], claim_records(claim), seen, kind);
    }
    struct span name = span_of(entry->name);
    for (unsigned i = 0; i < 2; i++) /* "a.csv 611 digest", which only the resolver splits */
        add_value(&tally->bare[i], entry_name_take_number(entry->flags, &name), seen, TOTAL_KINDS + i);
    for (size_t i = first_bare_number(parsed, index);
         i < parsed->bare_numbers.count && parsed->bare_numbers.items[i].entry == index; i++) {
        const struct bare_number *number = &parsed->bare_numbers.items[i];
        if (!number->looks_like_date)
            add_value(&tally->bare[number->column], number->value, seen, TOTAL_KINDS + number->column);
    }
}

struct tally tally_of(const struct parse *parse, struct list_range range)
{
    struct adder adder = { .parse = parse, .tally.last_entry = SIZE_MAX };
    uint32_t last_line = 0;
    for (size_t i = range.from.entries; i < range.to.entries; i++) {
        uint32_t line = parse->out->entries.items[i].claims->line;
        adder.tally.rows += !line || line != last_line;
        last_line = line;
        add_entry(&adder, i);
    }
    for (size_t i = range.from.mentions; i < range.to.mentions; i++) {
        const struct mention *mention = &parse->mentions.items[i];
        if (!mention->is_entry)
            continue;
        adder.tally.rows++;
        add_value(&adder.tally.sums[TOTAL_BYTES], mention->size, add_file(&adder, mention->name, 0),
                  TOTAL_BYTES);
    }
    map_free(&adder.files);
    arena_free(&adder.arena);
    return adder.tally;
}
