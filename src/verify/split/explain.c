/* What the sizes of the parts say about a split file that does not match. Nothing in a series marks its last
 * part, or says whether it counts from 0, so these can only be inferred. */
#include "split.h"

struct sizes {
    const struct split_file *split;
    int64_t usual, last; /* of a part */
    int64_t shortfall;   /* from the listed size */
    bool is_listed;
    const struct node *short_part;
};

static struct sizes sizes_of(const struct node *whole)
{
    const struct split_file *split = node_split_file(whole);
    const struct series *series = &split->series;
    struct sizes sizes = { split, series->usual_size,
                           series->members.items[series->members.count - 1].node->size,
                           .short_part = series->short_part };
    for (const struct claim *claim = whole->claims; claim; claim = claim->next) {
        if (claim->size >= 0 && !(claim->flags & CLAIM_SIZE_IN_BLOCKS) && !claim_method(claim).unpacked) {
            sizes.is_listed = true;
            sizes.shortfall = MAX(sizes.shortfall, claim->size - whole->size);
        }
    }
    return sizes;
}

/* These causes are proved by the listed digest, or say what stands in the place of the data. */
static bool has_other_explanation(const struct node *whole)
{
    enum cause cause = whole->details->cause;
    return cause == CAUSE_LINE_ENDINGS || cause == CAUSE_COMPRESSED || cause == CAUSE_ERROR_PAGE ||
           cause == CAUSE_LFS_POINTER;
}

static bool may_lack_bytes(const struct sizes *sizes)
{
    if (has_other_explanation(sizes->split->whole))
        return false;
    return sizes->is_listed ? sizes->shortfall > 0 : !sizes->split->series.ending.total;
}

/* A file may end just where a part does, so this is a hint and never a cause. */
static bool lacks_end(const struct sizes *sizes)
{
    return may_lack_bytes(sizes) && !sizes->short_part && sizes->usual && sizes->last == sizes->usual;
}

/* The last part is there, since it is short, and yet the size of a full one is lacking. */
static bool lacks_start(const struct sizes *sizes)
{
    return !sizes->short_part && sizes->last < sizes->usual && sizes->shortfall == sizes->usual;
}

bool split_lacks_part_zero(const struct node *whole)
{
    struct sizes sizes = sizes_of(whole);
    return whole->kind == NODE_FILE && sizes.split->series.first_index == 1 && lacks_start(&sizes);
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
    const struct split_file *split = sizes.split;
    int64_t next = split->series.last_index + 1, previous = split->series.members.items[0].index - 1;
    if (!may_lack_bytes(&sizes))
        return;
    if (sizes.short_part) {
        buffer_format(reason, "; %s is shorter than the other parts", sizes.short_part->name);
    } else if (lacks_end(&sizes)) {
        add_hint(reason, split, next, "the last part here is full, so ",
                 sizes.is_listed ? " is probably missing" : " may be missing");
    } else if (lacks_start(&sizes) && previous >= 0) {
        add_hint(reason, split, previous, "", " is missing");
    } else {
        if (!sizes.usual || sizes.is_listed) /* otherwise the last part is short, as a last one is */
            add_hint(reason, split, next, "if there is a part ", ", it is missing");
        add_hint(reason, split, previous, "if the parts count from 0, ", " is missing");
    }
}
