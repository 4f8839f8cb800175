/* The numbers of a list that only the files can explain: those with no heading, which may be sizes or counts,
 * and a total of bytes over entries that have no sizes. */
#include "resolver.h"

#include <inttypes.h>
#include <stdlib.h>

/* What one column of bare numbers is like, over the whole list. */
struct evidence {
    int64_t numbers, unreadable, dates;
    int64_t ascending;      /* numbers that are one more than the one before */
    int64_t steps, repeats; /* that follow on, whatever the first is; that equal the one before */
    int64_t previous;
    int64_t like_kib;
    int64_t found, equal;  /* of files that are here and not empty */
    int64_t too_high;      /* for a count of a plain file's records, each of which takes two bytes */
    int64_t packed;        /* files whose size says nothing of their content */
    int64_t like_unpacked; /* of those, the ones whose number is large enough to be an unpacked size */
    unsigned flags;
};

enum meaning { MEANS_NOTHING, MEANS_UNKNOWN, MEANS_SIZE, MEANS_COUNT };

static bool is_stored_as_listed(const struct entry *entry)
{
    return entry->node && entry->outcome == LOOKUP_FOUND && entry->node->kind == NODE_FILE &&
           entry->node->size >= 0;
}

static void inspect_files(const struct resolver *resolver)
{
    struct nodes files = { 0 };
    EACH (i, resolver->parsed->entries)
        if (resolver->parsed->entries.items[i].node)
            PUSH(files, resolver->parsed->entries.items[i].node);
    tree_inspect(resolver->location->tree, files.items, files.count);
    free(files.items);
}

static void add_evidence(struct evidence *column, const struct bare_number *number, const struct entry *entry)
{
    if (number->value < 0) {
        column->unreadable++;
        return;
    }
    column->steps += column->numbers && number->value - 1 == column->previous;
    column->repeats += column->numbers && number->value == column->previous;
    column->ascending += column->numbers++ ? number->value - 1 == column->previous : number->value <= 1;
    column->previous = number->value;
    column->dates += number->looks_like_date;
    column->flags |= number->flags;
    bool is_packed =
        entry->node && (!is_stored_as_listed(entry) || compression_of_name(span_of(entry->node->name)));
    column->packed += is_packed;
    column->like_unpacked += is_packed && number->value >= entry->node->size;
    if (!is_stored_as_listed(entry) || (!entry->node->size && !number->value))
        return;
    column->found++;
    column->equal += number->value == entry->node->size;
    column->like_kib += llabs(number->value - entry->node->size / 1024) <= 1 + entry->node->size / 40000;
    column->too_high += !is_packed && number->value > entry->node->size / 2;
}

static enum meaning meaning_of(const struct evidence *column)
{
    if (!column->numbers)
        return MEANS_NOTHING;
    if (column->flags & BARE_CALLED_COUNT)
        return MEANS_COUNT;
    /* One count in a hundred may equal the size of its file when that is compressed. */
    if (column->equal && column->equal * 10 >= column->found)
        return MEANS_SIZE;
    if (column->flags & BARE_LIKELY_SIZE && (column->too_high || column->found <= column->packed))
        return MEANS_SIZE;
    if (column->dates == column->numbers || column->unreadable > column->numbers)
        return column->dates == column->numbers ? MEANS_NOTHING : MEANS_UNKNOWN;
    return MEANS_COUNT;
}

static bool is_constant(const struct evidence *column)
{
    return column->numbers > 1 && column->repeats + 1 == column->numbers;
}

/* A column with one value is a time, a batch or a version, if just one other could be the count. That one is
 * only a guess, since all files may have the same number of records. */
static void set_constants_aside(struct evidence *columns, enum meaning *meanings)
{
    size_t varying = 0, constants = 0;
    for (size_t i = 0; i < BARE_COLUMN_LIMIT; i++) {
        bool is_row_number = !i && columns[i].ascending == columns[i].numbers;
        if (meanings[i] == MEANS_COUNT && !is_row_number)
            ++*(is_constant(&columns[i]) && !(columns[i].flags & BARE_CALLED_COUNT) ? &constants : &varying);
    }
    for (size_t i = 0; i < BARE_COLUMN_LIMIT && constants && varying == 1; i++) {
        if (meanings[i] != MEANS_COUNT || columns[i].flags & BARE_CALLED_COUNT)
            continue;
        columns[i].flags |= BARE_UNSURE;
        if (is_constant(&columns[i]))
            meanings[i] = MEANS_NOTHING;
    }
}

/* Only one column can be the count. One that numbers the rows gives way to any other. */
static void choose_meanings(struct evidence *columns, enum meaning *meanings)
{
    for (size_t i = 0; i < BARE_COLUMN_LIMIT; i++)
        meanings[i] = meaning_of(&columns[i]);
    set_constants_aside(columns, meanings);
    size_t counts = 0, row_numbers = 0;
    for (size_t i = 0; i < BARE_COLUMN_LIMIT; i++) {
        counts += meanings[i] == MEANS_COUNT;
        row_numbers += meanings[i] == MEANS_COUNT && columns[i].ascending == columns[i].numbers;
    }
    for (size_t i = 0; i < BARE_COLUMN_LIMIT; i++) {
        if (meanings[i] != MEANS_COUNT || columns[i].flags & BARE_CALLED_COUNT)
            continue;
        if (columns[i].ascending == columns[i].numbers &&
            (counts > row_numbers || (!i && columns[i].numbers > 2)))
            meanings[i] = MEANS_NOTHING;
        else if (counts - (counts > row_numbers ? row_numbers : 0) > 1)
            meanings[i] = MEANS_UNKNOWN;
    }
}

/* A number after a name that is not a plain file's size shows a fault, whether it is a count or a size. It is
 * only a guess if it could be something else: a serial number, kibibytes, or an unpacked size. */
static bool is_surely_count(const struct parsed *parsed, const struct evidence *column, size_t index)
{
    if (column->flags & BARE_CALLED_COUNT || parsed->says_counts)
        return true;
    bool is_serial = column->numbers > 1 && column->steps + 1 == column->numbers;
    if (column->flags & (BARE_UNSURE | BARE_LIKELY_SIZE) || column->like_unpacked || is_serial ||
        (column->found && column->like_kib == column->found))
        return false;
    return parsed->control || (parsed->declared && index && !is_constant(column));
}

static void add_count(struct parsed *parsed, const struct bare_number *number, bool is_guessed)
{
    struct claim **link = &parsed->entries.items[number->entry].claims;
    struct claim *count = claim_new_count(&parsed->claims, number->value, number->flags & BARE_OF_LINES);
    count->line = (*link)->line;
    count->flags |= is_guessed ? CLAIM_GUESSED : 0;
    while (*link && ((*link)->algorithm || (*link)->size >= 0 || (*link)->flags & CLAIM_RECORDS))
        link = &(*link)->next;
    count->next = *link ? (*link)->next : NULL; /* it replaces a claim that only says that the file exists */
    *link = count;
}

static void add_size(struct parsed *parsed, const struct bare_number *number)
{
    for (struct claim *claim = parsed->entries.items[number->entry].claims; claim; claim = claim->next)
        if (!(claim->flags & CLAIM_RECORDS))
            claim->size = number->value;
}

static void explain_bare_numbers(const struct resolver *resolver)
{
    struct parsed *parsed = resolver->parsed;
    struct evidence columns[BARE_COLUMN_LIMIT] = { 0 };
    enum meaning meanings[BARE_COLUMN_LIMIT];
    EACH (i, parsed->bare_numbers) {
        const struct bare_number *number = &parsed->bare_numbers.items[i];
        add_evidence(&columns[number->column], number, &parsed->entries.items[number->entry]);
    }
    choose_meanings(columns, meanings);
    for (size_t i = 0; i < BARE_COLUMN_LIMIT; i++)
        if (meanings[i] == MEANS_UNKNOWN || (meanings[i] && columns[i].unreadable))
            parsed_add_unused(parsed, meanings[i] == MEANS_UNKNOWN ? BARE_NUMBERS_UNUSED : UNREADABLE_COUNTS);
    for (enum meaning meaning = MEANS_SIZE; meaning <= MEANS_COUNT; meaning++) {
        EACH (i, parsed->bare_numbers) {
            const struct bare_number *number = &parsed->bare_numbers.items[i];
            if (meanings[number->column] != meaning || number->value < 0)
                continue;
            if (meaning == MEANS_SIZE)
                add_size(parsed, number);
            else
                add_count(parsed, number, !is_surely_count(parsed, &columns[number->column], number->column));
        }
    }
}

struct listed_files {
    int64_t bytes;
    bool has_absent, has_unknown_size, has_packed;
};

static struct listed_files add_up_files(const struct resolver *resolver)
{
    struct listed_files files = { 0 };
    struct map seen = { 0 };
    EACH (i, resolver->parsed->entries) {
        const struct entry *entry = &resolver->parsed->entries.items[i];
        const struct node *node = entry->node;
        if (node ? node == resolver->location->self || node->kind == NODE_FOLDER
                 : entry->flags & (ENTRY_DOUBTFUL | ENTRY_OTHER_VERSION))
            continue;
        files.has_absent |= entry_is_absent(entry);
        files.has_unknown_size |= !is_stored_as_listed(entry);
        if (!is_stored_as_listed(entry) || map_get(&seen, &node, sizeof(struct node *)))
            continue;
        *map_put(&seen, &entry->node, sizeof(struct node *)) = resolver->parsed;
        files.bytes += MIN(node->size, INT64_MAX - files.bytes);
        files.has_packed |= compression_of_name(span_of(node->name)) != COMPRESSION_NONE;
    }
    map_free(&seen);
    return files;
}

static void check_total_bytes(const struct resolver *resolver)
{
    struct parsed *parsed = resolver->parsed;
    struct listed_files files = add_up_files(resolver);
    int64_t surplus = parsed->total_bytes - files.bytes;
    if (!surplus || (files.has_absent && surplus > 0))
        return;
    bool may_be_unpacked = files.has_packed && surplus > files.bytes / 2;
    if (files.has_unknown_size || may_be_unpacked)
        parsed_add_unused(parsed, "the total of bytes is not that of the listed files that are here");
    else if (!parsed->damage_count++)
        buffer_format(&parsed->problem,
                      "it gives a total of %" PRId64 " bytes, but its files add up to %" PRId64
                      "; if they all match, ask for a whole list whose totals agree",
                      parsed->total_bytes, files.bytes);
}

void resolver_explain_numbers(const struct resolver *resolver)
{
    if (!resolver->parsed->bare_numbers.count && !resolver->parsed->total_bytes)
        return;
    inspect_files(resolver);
    explain_bare_numbers(resolver);
    if (resolver->parsed->total_bytes)
        check_total_bytes(resolver);
}
