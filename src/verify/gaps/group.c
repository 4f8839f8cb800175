#include "group.h"

#include <stdlib.h>
#include <string.h>

struct group group_copy(struct group group)
{
    struct group copy = { xrealloc(NULL, group.count + 1, sizeof *copy.items), group.count, group.count };
    if (group.count)
        memcpy(copy.items, group.items, group.count * sizeof *copy.items);
    return copy;
}

struct bucket {
    uint64_t key;
    uint32_t count, next; /* `next` is 1 + where its next member goes, once it has a place */
};

static struct bucket *bucket_of(struct bucket *buckets, size_t size, uint64_t key)
{
    size_t at = (size_t)((key * 0x9e3779b97f4a7c15) >> 32) & (size - 1);
    while (buckets[at].count && buckets[at].key != key)
        at = (at + 1) & (size - 1);
    buckets[at].key = key;
    return &buckets[at];
}

/* A counting sort, since qsort would cost more than all the rest of the search. */
void group_by_key(struct group group)
{
    size_t changes = 0, size = 8;
    for (size_t i = 1; i < group.count; i++)
        changes += group.items[i].key != group.items[i - 1].key;
    if (changes < 2)
        return;
    while (size < 2 * changes)
        size *= 2;
    struct bucket *buckets = xcalloc(size, sizeof *buckets);
    struct group copy = group_copy(group);
    EACH (i, copy)
        bucket_of(buckets, size, copy.items[i].key)->count++;
    uint32_t placed = 0;
    EACH (i, copy) {
        struct bucket *bucket = bucket_of(buckets, size, copy.items[i].key);
        if (!bucket->next) {
            bucket->next = placed + 1;
            placed += bucket->count;
        }
        group.items[bucket->next++ - 1] = copy.items[i];
    }
    free(copy.items);
    free(buckets);
}

struct group group_next(struct group *rest)
{
    struct group group = { rest->items };
    while (group.count < rest->count && rest->items[group.count].key == rest->items[0].key)
        group.count++;
    if (group.count)
        *rest = (struct group){ rest->items + group.count, rest->count - group.count };
    return group;
}

static int by_value(const void *first, const void *second)
{
    const struct member *a = first, *b = second;
    return a->value != b->value ? ORDER(a->value, b->value) : strcmp(a->name->text, b->name->text);
}

static bool is_sorted(struct group group)
{
    for (size_t i = 1; i < group.count; i++)
        if (group.items[i - 1].value > group.items[i].value)
            return false;
    return true;
}

/* Sets the lowest value, and returns how many there could be up to the highest. */
static uint64_t value_range(struct group group, int64_t *low)
{
    int64_t high = INT64_MIN;
    *low = INT64_MAX;
    EACH (i, group) {
        *low = MIN(*low, group.items[i].value);
        high = MAX(high, group.items[i].value);
    }
    return (uint64_t)high - (uint64_t)*low + 1;
}

bool group_is_consecutive(struct group group)
{
    int64_t low;
    if (value_range(group, &low) != group.count)
        return false;
    bool *seen = xcalloc(group.count, sizeof *seen);
    size_t count = 0;
    for (; count < group.count && !seen[group.items[count].value - low]; count++)
        seen[group.items[count].value - low] = true;
    free(seen);
    return count == group.count;
}

/* For values with no repeats that lie close together, as 1, 10, 100, 2 do in the order of their names. False,
 * with nothing changed, for any others. */
static bool sort_dense(struct group group)
{
    int64_t low;
    uint64_t size = value_range(group, &low);
    if (size > 2 * group.count)
        return false;
    size_t placed = 0;
    struct member *slots = xcalloc(size, sizeof *slots);
    for (; placed < group.count && !slots[group.items[placed].value - low].name; placed++)
        slots[group.items[placed].value - low] = group.items[placed];
    for (size_t i = 0, next = 0; placed == group.count && i < size; i++)
        if (slots[i].name)
            group.items[next++] = slots[i];
    free(slots);
    return placed == group.count;
}

void group_sort_by_value(struct group group)
{
    if (!is_sorted(group) && !sort_dense(group))
        SORT(group, by_value);
}

bool group_has_unique_values(struct group group)
{
    if (is_sorted(group)) {
        for (size_t i = 1; i < group.count; i++)
            if (group.items[i - 1].value == group.items[i].value)
                return false;
        return true;
    }
    size_t size = 8, seen = 0;
    while (size < 2 * group.count)
        size *= 2;
    struct bucket *buckets = xcalloc(size, sizeof *buckets);
    while (seen < group.count && !bucket_of(buckets, size, (uint64_t)group.items[seen].value)->count++)
        seen++;
    free(buckets);
    return seen == group.count;
}

unsigned group_varying_fields(struct group group)
{
    struct fields first, other;
    unsigned varying = 0;
    fields_parse(group.items[0].name->text, &first);
    for (size_t i = 1; i < group.count; i++) {
        fields_parse(group.items[i].name->text, &other);
        for (size_t k = 0; k < first.count; k++)
            varying |= (unsigned)!span_equal(field_text(&first, k), field_text(&other, k)) << k;
    }
    return varying;
}

void name_rewrite(const char *name, struct replacement replacement, unsigned varying, struct buffer *out)
{
    struct fields fields;
    fields_parse(name, &fields);
    size_t next = 0;
    for (size_t at = 0; name[at];) {
        while (next < fields.count && fields.items[next].start < at)
            next++;
        if (at == replacement.start && at < replacement.end) {
            buffer_text(out, replacement.text);
            at = replacement.end;
        } else if (next < fields.count && fields.items[next].start == at && varying >> next & 1) {
            buffer_char(out, '*');
            at = fields.items[next].end;
        } else {
            buffer_char(out, name[at++]);
        }
    }
}
