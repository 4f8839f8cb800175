/* Comparing one total with what some entries add up to. */
#include "totals.h"

/* A number with no label is taken for the quantity that it is within this factor of. */
#define NEAR_FACTOR 4

static const struct comparison unchecked = { TOTAL_UNCHECKED };

static struct comparison agrees(enum total_kind kind)
{
    return (struct comparison){ TOTAL_AGREES, kind };
}

static struct comparison differs(enum total_kind kind, int64_t listed)
{
    return (struct comparison){ TOTAL_DIFFERS, kind, listed };
}

static bool is_number_of_files(int64_t value, const struct tally *tally)
{
    return value == tally->files || value == tally->files + tally->optional_files || value == tally->entries;
}

static bool is_sum(int64_t value, const struct sum *sum)
{
    return sum->files && (value == sum->of_files || value == sum->of_entries);
}

static bool is_bare_sum(int64_t value, const struct tally *tally, bool *has_any)
{
    for (size_t i = 0; i < BARE_COLUMN_LIMIT; i++) {
        *has_any |= tally->bare[i].files != 0;
        if (is_sum(value, &tally->bare[i]))
            return true;
    }
    return false;
}

/* A total of records may take in a header, or a header and a trailer, for each file. */
static bool is_sum_with_headers(int64_t value, const struct sum *sum)
{
    return is_sum(value, sum) || is_sum(value - sum->files, sum) || is_sum(value - 2 * sum->files, sum);
}

static double ratio(int64_t a, int64_t b)
{
    return ((double)MAX(a, b) + 1) / ((double)MIN(a, b) + 1);
}

static void keep_nearer(struct comparison *nearest, int64_t value, struct comparison other)
{
    if (nearest->outcome != TOTAL_DIFFERS || ratio(value, other.listed) < ratio(value, nearest->listed))
        *nearest = other;
}

/* The numbers with no heading may be sizes, which are far above any total of records. */
static struct comparison compare_with_bare_sums(const struct total *total, const struct tally *tally)
{
    struct comparison nearest = unchecked;
    for (size_t i = 0; i < BARE_COLUMN_LIMIT; i++)
        if (tally->bare[i].files >= MAX(tally->files, 1) && total->value >= tally->bare[i].of_files / 2)
            keep_nearer(&nearest, total->value, differs(total->kind, tally->bare[i].of_files));
    return nearest;
}

static struct comparison compare_labelled(const struct total *total, const struct tally *tally)
{
    enum total_kind kind = total->kind;
    const struct sum *sum = &tally->sums[kind];
    bool has_bare = false;
    if (is_sum(total->value, sum) || is_bare_sum(total->value, tally, &has_bare))
        return agrees(kind);
    if (kind != TOTAL_BYTES && tally->files == 1 && tally->last_entry != SIZE_MAX && !sum->files && !has_bare)
        return (struct comparison){ TOTAL_IS_OF_ONE_FILE, kind };
    if (kind != TOTAL_BYTES) {
        bool may_have_headers = kind == TOTAL_LINES || tally->files == 1;
        if (may_have_headers && is_sum_with_headers(total->value, &tally->sums[TOTAL_RECORDS]))
            return agrees(kind);
        if (is_number_of_files(total->value, tally)) /* the records of the list itself */
            return agrees(TOTAL_FILES);
        bool is_near = total->flags & TOTAL_IN_TRAILER ? total->value / NEAR_FACTOR <= tally->files
                                                       : total->value && total->value / 2 <= tally->files;
        if (is_near && !sum->files)
            return differs(TOTAL_FILES, tally->files);
        if (has_bare && !sum->files)
            return compare_with_bare_sums(total, tally);
    }
    bool is_whole = sum->files >= tally->files || total->value < sum->of_files;
    return sum->files && is_whole ? differs(kind, sum->of_files) : unchecked;
}

static struct comparison compare_unlabelled(const struct total *total, const struct tally *tally)
{
    int64_t value = total->value;
    if (is_number_of_files(value, tally) || value == tally->rows)
        return agrees(TOTAL_FILES);
    struct comparison nearest = unchecked;
    for (size_t i = 0; i < TOTAL_KINDS + BARE_COLUMN_LIMIT; i++) {
        const struct sum *sum = i < TOTAL_KINDS ? &tally->sums[i] : &tally->bare[i - TOTAL_KINDS];
        enum total_kind kind = (enum total_kind)MIN(i, TOTAL_UNLABELLED);
        if (is_sum(value, sum))
            return agrees(kind);
        if (sum->files && sum->files >= tally->files)
            keep_nearer(&nearest, value, differs(kind, sum->of_files));
    }
    bool is_only_meaning = total->flags & TOTAL_ALONE && nearest.outcome == TOTAL_DIFFERS;
    if (value / NEAR_FACTOR <= tally->files)
        keep_nearer(&nearest, value, differs(TOTAL_FILES, tally->files));
    bool is_near = nearest.kind == TOTAL_FILES || ratio(value, nearest.listed) <= NEAR_FACTOR;
    return is_only_meaning || is_near ? nearest : unchecked;
}

struct comparison total_compare(const struct total *total, const struct tally *tally)
{
    if (total->value < 0)
        return unchecked;
    if (total->kind == TOTAL_UNLABELLED)
        return compare_unlabelled(total, tally);
    if (total->kind != TOTAL_FILES)
        return compare_labelled(total, tally);
    if (total->flags & TOTAL_OF_SOME && total->value < tally->files)
        return agrees(TOTAL_FILES);
    return is_number_of_files(total->value, tally) ? agrees(TOTAL_FILES) : differs(TOTAL_FILES, tally->files);
}
