#include "series.h"

#include <stdlib.h>
#include <string.h>

/* How many parts in a row may be absent. A name beyond a longer gap is taken for something else, as data.gz
 * is beside data.aa and data.ab. */
#define GAP_LIMIT 8
#define DECIMAL_GAP_LIMIT 100
/* Of different styles of ending that are tried for one name. */
#define STYLE_LIMIT 64

struct candidate {
    struct node *node;
    struct part_ending ending;
};

struct search {
    struct span whole_name;
    VECTOR(struct candidate) candidates;
    VECTOR(struct series) series;
};

static void find_candidates(struct search *search, struct tree *tree, const struct node *folder)
{
    struct span name = search->whole_name;
    for (size_t i = node_child_bound(folder, name); i < folder->extra->child_count; i++) {
        struct candidate candidate = { folder->extra->children[i] };
        if (strncmp(candidate.node->name, name.at, name.length) != 0)
            break;
        if (!part_ending_parse(span_of(candidate.node->name + name.length), &candidate.ending))
            continue;
        /* split joins its counter to any prefix, but data001 is more likely a name of its own. */
        if (!candidate.ending.before.length && !path_extension(name).length)
            continue;
        tree_inspect(tree, &candidate.node, 1);
        if (candidate.node->inspected && candidate.node->kind != NODE_FOLDER)
            PUSH(search->candidates, candidate);
    }
}

static bool have_same_affixes(const struct part_ending *a, const struct part_ending *b)
{
    return span_equal(a->before, b->before) && span_equal(a->after, b->after);
}

static int by_index(const void *a, const void *b)
{
    return ORDER(((const struct series_member *)a)->index, ((const struct series_member *)b)->index);
}

static int64_t gap_limit(const struct series *series)
{
    bool is_padded = series->numbering.width >= 3;
    return numbering_is_decimal(&series->numbering) && (series->ending.has_word || is_padded)
               ? DECIMAL_GAP_LIMIT
               : GAP_LIMIT;
}

static void gather_members(const struct search *search, struct series *series)
{
    EACH (i, search->candidates) {
        const struct candidate *candidate = &search->candidates.items[i];
        int64_t index = numbering_index(&series->numbering, candidate->ending.counter);
        if (index >= 0 && have_same_affixes(&candidate->ending, &series->ending))
            PUSH(series->members, (struct series_member){ candidate->node, index });
    }
    SORT(series->members, by_index);
    size_t kept = 0;
    for (int64_t next = 0;
         kept < series->members.count && series->members.items[kept].index - next <= gap_limit(series);)
        next = series->members.items[kept++].index + 1;
    series->members.count = kept;
}

/* Letters start at "aa", and numbers at 1 unless there is a part 0. */
static void set_range(struct series *series)
{
    const struct series_member *members = series->members.items;
    series->first_index = numbering_is_decimal(&series->numbering) && members[0].index;
    series->last_index = members[series->members.count - 1].index;
    int64_t promised = series->ending.total - 1 + series->first_index;
    if (promised > series->last_index && promised - series->last_index <= 10 * DECIMAL_GAP_LIMIT)
        series->last_index = promised;
}

/* Allows for one part that was cut short. */
static void set_usual_size(struct series *series)
{
    const struct series_member *members = series->members.items;
    size_t short_count = 0, full_count = 0;
    EACH (i, series->members)
        series->usual_size = MAX(series->usual_size, members[i].node->size);
    EACH (i, series->members) {
        if (members[i].node->size == series->usual_size) {
            full_count++;
        } else if (i + 1 < series->members.count) {
            series->short_part = members[i].node;
            short_count++;
        }
    }
    if (short_count > 1 || (short_count && full_count < 2)) {
        series->usual_size = 0;
        series->short_part = NULL;
    }
}

/* Whether all parts but the last have one size. For just two, that size must be a round one. */
static bool is_evenly_cut(const struct series *series)
{
    size_t count = series->members.count;
    int64_t size = series->short_part ? 0 : series->usual_size;
    return size && (count > 2 || (count == 2 && (size % 1000 == 0 || size % 1024 == 0)));
}

/* Rotated logs end in .1 and .2, months in .01 and .02, and other files in .ac or .264. Unless the names say
 * that they are parts, the sizes must. */
static bool is_convincing(const struct series *series)
{
    const struct series_member *members = series->members.items;
    size_t width = series->numbering.width;
    bool has_neighbours = series->members.count > 1 && members[1].index == members[0].index + 1;
    bool by_name;
    if (numbering_is_decimal(&series->numbering))
        by_name = series->ending.has_word || (width >= 2 && !members[0].index) ||
                  (width >= 3 && members[0].index < 10);
    else if (char_is_letter(series->numbering.digits[0]))
        by_name = (width >= 2 || series->ending.has_word) &&
                  (!members[0].index || has_neighbours || (width >= 2 && series->ending.has_word));
    else
        by_name = !members[0].index;
    return by_name || is_evenly_cut(series);
}

static bool was_tried(const struct search *search, const struct series *series)
{
    EACH (i, search->series) {
        const struct series *tried = &search->series.items[i];
        if (have_same_affixes(&tried->ending, &series->ending) &&
            tried->numbering.digits == series->numbering.digits &&
            tried->numbering.widens == series->numbering.widens &&
            tried->numbering.width == series->numbering.width)
            return true;
    }
    return false;
}

/* Tries each series that could start with the candidate. One that fails is kept, with no members. */
static void try_start(struct search *search, const struct candidate *candidate)
{
    struct numbering numberings[NUMBERING_LIMIT];
    size_t count = numbering_candidates(candidate->ending.counter, numberings);
    for (size_t i = 0; i < count && search->series.count < STYLE_LIMIT; i++) {
        struct series series = { candidate->ending, numberings[i] };
        int64_t index = numbering_index(&series.numbering, candidate->ending.counter);
        if (index < 0 || index > gap_limit(&series) || was_tried(search, &series))
            continue;
        gather_members(search, &series);
        set_usual_size(&series);
        if (series.members.count && is_convincing(&series))
            set_range(&series);
        else
            series.members.count = 0;
        PUSH(search->series, series);
    }
}

/* The one with the most parts, and then with the fewest absent. NULL if none is left. */
static struct series *best_series(const struct search *search)
{
    struct series *best = NULL;
    EACH (i, search->series) {
        struct series *series = &search->series.items[i];
        if (series->members.count &&
            (!best || series->members.count > best->members.count ||
             (series->members.count == best->members.count &&
              series->last_index - series->first_index < best->last_index - best->first_index)))
            best = series;
    }
    return best;
}

/* Those that share a part with the chosen one are other readings of the same names. */
static void drop_overlapping(struct search *search, const struct series *chosen)
{
    struct map taken = { 0 };
    EACH (i, chosen->members)
        *map_put(&taken, &chosen->members.items[i].node, sizeof(struct node *)) = search;
    EACH (i, search->series) {
        struct series *series = &search->series.items[i];
        EACH (k, series->members)
            if (map_get(&taken, &series->members.items[k].node, sizeof(struct node *)))
                series->members.count = 0;
    }
    map_free(&taken);
}

size_t series_find(struct tree *tree, const struct node *folder, struct span whole_name,
                   struct series found[2])
{
    struct search search = { whole_name };
    find_candidates(&search, tree, folder);
    EACH (i, search.candidates)
        try_start(&search, &search.candidates.items[i]);
    size_t count = 0;
    for (struct series *best; count < 2 && (best = best_series(&search)); count++) {
        found[count] = *best;
        *best = (struct series){ 0 };
        drop_overlapping(&search, &found[count]);
    }
    EACH (i, search.series)
        free(search.series.items[i].members.items);
    free(search.series.items);
    free(search.candidates.items);
    return count;
}

bool series_part_name(const struct series *series, struct span whole_name, int64_t index, struct buffer *out)
{
    buffer_add(out, whole_name.at, whole_name.length);
    buffer_add(out, series->ending.before.at, series->ending.before.length);
    bool exists = index >= 0 && numbering_format(&series->numbering, index, out);
    buffer_add(out, series->ending.after.at, series->ending.after.length);
    return exists;
}
