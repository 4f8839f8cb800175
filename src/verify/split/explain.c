/* What the sizes of the parts say about a split file that does not match. Nothing in a series marks its last
 * part, or says whether it counts from 0, so these can only be inferred. */
#include "split.h"

struct sizes {
    const struct split_file *split;
    int64_t usual;     /* of a part; 0 if they were not cut by size */
    int64_t shortfall; /* from the listed size */
    bool is_listed;
    const struct node *last, *short_part; /* the second is one before the last, or NULL */
};

/* Allows for one part that was cut short. */
static void find_usual_size(struct sizes *sizes)
{
    const struct nodes *parts = &sizes->split->parts;
    size_t short_count = 0;
    EACH (i, *parts)
        sizes->usual = MAX(sizes->usual, parts->items[i]->size);
    for (size_t i = 0; i + 1 < parts->count; i++) {
        if (parts->items[i]->size < sizes->usual) {
            sizes->short_part = parts->items[i];
            short_count++;
        }
    }
    size_t full_count = parts->count - short_count - (sizes->last->size < sizes->usual);
    if (short_count > 1 || (short_count && full_count < 2)) {
        sizes->usual = 0;
        sizes->short_part = NULL;
    }
}

static struct sizes sizes_of(const struct node *whole)
{
    const struct split_file *split = node_split_file(whole);
    struct sizes sizes = { split, .last = split->parts.items[split->parts.count - 1] };
    find_usual_size(&sizes);
    for (const struct claim *claim = whole->claims; claim; claim = claim->next) {
        if (claim->size >= 0 && !(claim->flags & CLAIM_SIZE_IN_KIB) && !claim_method(claim).unpacked) {
            sizes.is_listed = true;
            sizes.shortfall = MAX(sizes.shortfall, claim->size - whole->size);
        }
    }
    return sizes;
}

static bool may_lack_bytes(const struct sizes *sizes)
{
    return sizes->is_listed ? sizes->shortfall > 0 : !sizes->split->series.ending.total;
}

/* A file rarely ends just where a part does. */
bool split_lacks_end(const struct node *whole)
{
    struct sizes sizes = sizes_of(whole);
    return may_lack_bytes(&sizes) && !sizes.short_part && sizes.usual && sizes.last->size == sizes.usual;
}

static void add_hint(struct buffer *reason, const struct split_file *split, int64_t index, const char *before,
                     const char *after)
{
    struct buffer name = { 0 };
    if (series_part_name(&split->series, span_of(split->whole->name), index, &name))
        buffer_format(reason, "; %s%s%s", before, name.data, after);
    buffer_free(&name);
}

void split_add_hint(const struct node *whole, struct buffer *reason)
{
    struct sizes sizes = sizes_of(whole);
    const struct series *series = &sizes.split->series;
    if (!may_lack_bytes(&sizes))
        return;
    if (sizes.short_part) {
        buffer_format(reason, "; %s is shorter than the other parts", sizes.short_part->name);
        return;
    }
    bool lacks_end = split_lacks_end(whole);
    if (lacks_end)
        add_hint(reason, sizes.split, series->last_index + 1, "the last part here is full, so ",
                 " is probably missing");
    else if (!sizes.usual || sizes.shortfall != sizes.usual)
        add_hint(reason, sizes.split, series->last_index + 1, "if there is a part ", ", it is missing");
    if (!lacks_end && (!sizes.is_listed || !sizes.usual || sizes.shortfall == sizes.usual))
        add_hint(reason, sizes.split, series->first_index - 1, "if the parts start with ",
                 ", that is missing");
}
