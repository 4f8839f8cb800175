/* A listed file that the source has only in parts. It is delivered joined, so that one rename and one row of
 * the ledger cover it, and equal parts of different files are not taken for duplicates. */
#include "state.h"

#include <string.h>

/* The events under which what is not delivered is logged. */
#define PART_OF_TAKEN "part"
#define PART_OF_UNTAKEN "untaken-part"

static struct item *find_or_add_item(struct intake *intake, struct node *node)
{
    char *path = node_path_string(node);
    struct item *item = item_at(intake, path);
    if (!item)
        item = (node->kind == NODE_FILE ? item_add_file : item_add)(intake, path, node);
    free(path);
    return item;
}

static bool is_unchanged(const struct item *item)
{
    return item->node->kind == NODE_FILE && times_unchanged_since_seen(item);
}

/* Whether it was delivered within its whole, and has not changed since. */
static bool is_part_of_taken(const struct item *item)
{
    return is_unchanged(item) && !strcmp(item->seen.outcome, PART_OF_TAKEN);
}

static bool every_present_part(struct intake *intake, const struct nodes *parts,
                               bool (*passes)(const struct item *item))
{
    EACH (i, *parts)
        if (parts->items[i]->kind != NODE_ABSENT && !passes(find_or_add_item(intake, parts->items[i])))
            return false;
    return true;
}

/* Then the whole must not be delivered as well. */
static bool is_taken_by_itself(struct intake *intake, struct node *part)
{
    struct digests listed = { 0 };
    fetch_listed_digests(intake->source.run, part, &listed);
    free(listed.items);
    return listed.count || find_or_add_item(intake, part)->seen.file;
}

static void add_whole(struct intake *intake, struct node *whole)
{
    const struct nodes *parts = fetch_parts_of(intake->source.run, whole);
    bool is_included = intake_includes(intake, find_or_add_item(intake, whole)->result.path);
    bool delivers_parts = !is_included;
    /* Entries that come for the parts of a file that has been delivered must not deliver it again. */
    bool was_taken = every_present_part(intake, parts, is_part_of_taken);
    for (size_t i = 0; i < parts->count && !was_taken; i++)
        delivers_parts |= is_taken_by_itself(intake, parts->items[i]);
    EACH (i, *parts) {
        struct node *part = parts->items[i];
        if (delivers_parts && (part->kind != NODE_ABSENT || part->claims))
            fetch_separate_part(intake->source.run, part);
        else
            find_or_add_item(intake, part)->whole = whole;
    }
    bool has_only_old_parts = delivers_parts ? every_present_part(intake, parts, is_unchanged) : was_taken;
    struct item *item = find_or_add_item(intake, whole);
    item->parts = parts;
    item->has_only_old_parts = has_only_old_parts;
    item->is_selected = is_included;
    item->non_data_event = delivers_parts && whole->kind == NODE_FILE ? SPLIT_JOINED : NULL;
}

void split_add_wholes(struct intake *intake, const struct nodes *nodes)
{
    EACH (i, *nodes) {
        struct node *whole = fetch_whole_of(intake->source.run, nodes->items[i]);
        if (whole && !find_or_add_item(intake, whole)->parts)
            add_whole(intake, whole);
    }
}

bool split_assign_role(struct item *item)
{
    /* A part stays one if its list goes, or it would be delivered a second time as an unlisted file. */
    if (!item->whole && (item->node->claims || !is_part_of_taken(item)))
        return false;
    item->non_data_event = is_part_of_taken(item) ? PART_OF_TAKEN : PART_OF_UNTAKEN;
    item->is_selected = true;
    return true;
}

bool split_lacks_parts(const struct item *item)
{
    for (size_t i = 0; item->parts && i < item->parts->count; i++)
        if (item->parts->items[i]->kind == NODE_ABSENT)
            return true;
    return false;
}

bool split_is_partly_purged(const struct item *item, int64_t earlier_size)
{
    return item->has_only_old_parts && item->size < earlier_size;
}

bool split_is_only_validated(const struct item *item)
{
    return item->parts && item->non_data_event;
}

void split_record(struct intake *intake, struct item *item)
{
    if (item->parts && item->file && outcome_is_good(item->result.outcome))
        *map_put(&intake->taken_wholes, &item->node, sizeof(struct node *)) = intake;
    if (item->whole && map_get(&intake->taken_wholes, &item->whole, sizeof(struct node *)))
        item->non_data_event = PART_OF_TAKEN;
}

bool split_check_again(struct intake *intake, struct item *item, struct error *err)
{
    bool times_compare = !intake->source.store->ops->exact_time;
    EACH (i, *item->parts) {
        const struct node *part = item->parts->items[i];
        struct store_entry now;
        if (!source_inspect(&intake->source, part, &now, err))
            return false;
        if (now.kind == NODE_ABSENT)
            continue; /* a server may remove what it has sent, and then the copy is all that is left */
        item->is_changing |=
            now.size != part->size || (times_compare && now.attributes.time != part->extra->attributes.time);
    }
    return true;
}

const char *split_why_not_ready(const struct intake *intake, const struct item *item)
{
    const char *why = ready_why_not(intake, item->node);
    bool parts_are_ready = item->parts;
    for (size_t i = 0; why && parts_are_ready && i < item->parts->count; i++)
        parts_are_ready = !ready_why_not(intake, item->parts->items[i]);
    return parts_are_ready ? NULL : why;
}
