/* Going down the tree. The names in folders that differ only by their dates are searched together, so that a
 * series can run across them. */
#include "search.h"

#include <stdlib.h>
#include <string.h>

#define FEWEST_FILES 3
/* Each level takes stack, and no series lies this deep. */
#define SEARCH_DEPTH_LIMIT 100

bool gap_search_note(struct gap_search *search, struct name_folder *folder, const char *path)
{
    struct buffer key = { 0 };
    bool is_new = true;
    buffer_add(&key, &folder, sizeof(struct name_folder *));
    for (struct span rest = span_of(path); is_new && rest.length;) {
        struct span name = span_split(&rest, '/');
        buffer_add(&key, name.at, name.length);
        buffer_char(&key, '/');
        is_new = !map_get(&search->found, key.data, key.length);
    }
    if (is_new)
        *map_put(&search->found, key.data, key.length) = search;
    buffer_free(&key);
    folder->has_gap = true;
    return is_new;
}

void gap_search_add(struct gap_search *search, struct hole hole, const char *path, bool follows)
{
    /* A name may have been left out of its series only because its hash did not look like one. */
    if (hole.folder->is_unread || names_has_match(hole.folder, path) ||
        !gap_search_note(search, hole.folder, path))
        return;
    struct hole *last = search->holes.count ? &search->holes.items[search->holes.count - 1] : NULL;
    if (follows && last && last->folder == hole.folder && last->reason == hole.reason) {
        PUSH(last->names, arena_text(&search->arena, path));
        return;
    }
    hole.names = (struct strings){ 0 };
    PUSH(hole.names, arena_text(&search->arena, path));
    PUSH(search->holes, hole);
}

/* Those that could be in a series, grouped by their shapes, with the times of their folders. */
static struct group gather_names(struct group folders, bool are_dated)
{
    struct group names = { 0 };
    struct fields fields;
    EACH (i, folders) {
        struct name_folder *folder = folders.items[i].name->inner;
        EACH (k, folder->names) {
            const struct name *name = &folder->names.items[k];
            if (!name->inner && !are_dated && folder->names.count < FEWEST_FILES)
                continue;
            fields_parse(name->text, &fields);
            if (fields.count || name->inner || are_dated)
                PUSH(names,
                     (struct member){ name, folder, fields.shape + !name->inner, folders.items[i].value });
        }
    }
    group_by_key(names);
    return names;
}

/* Gives each member its own time, and moves those that have none to the end. Returns the others. */
static struct group read_times(struct group group, const struct date_layout *layout)
{
    struct group dated = { group.items };
    struct fields fields;
    struct date_reading reading;
    EACH (i, group) {
        struct member member = group.items[i];
        fields_parse(member.name->text, &fields);
        if (!date_read(layout, &fields, member.value, &reading))
            continue;
        member.value = reading.time;
        group.items[i] = group.items[dated.count];
        group.items[dated.count++] = member;
    }
    return dated;
}

static void search_in(struct gap_search *search, struct group folders, const struct dated_group *dated,
                      int depth);

static void search_in_each(struct gap_search *search, struct group group, int depth)
{
    EACH (i, group)
        if (group.items[i].name->inner)
            search_in(search, (struct group){ group.items + i, 1 }, NULL, depth + 1);
}

/* Folders such as store7_2031 and store8_2031 hold different series. */
static void search_in_dated(struct gap_search *search, struct dated_group dated, int depth)
{
    struct group rest = dated.group;
    bool is_one_series = group_has_unique_values(rest);
    if (!is_one_series)
        periods_group_by_label(&dated, rest);
    do {
        dated.group = is_one_series ? rest : group_next(&rest);
        dated.read_count = 0;
        EACH (i, dated.group)
            dated.read_count += !dated.group.items[i].name->inner->is_unread;
        search_in(search, dated.group, &dated, depth + 1);
        periods_find_empty_folders(search, &dated);
    } while (!is_one_series && rest.count);
}

static void search_group(struct gap_search *search, struct group group, const struct dated_group *outer,
                         int depth)
{
    bool are_folders = group.items[0].name->inner;
    if (!are_folders && group.count < FEWEST_FILES)
        return;
    enum time_unit outer_unit = outer ? outer->unit : UNIT_NONE;
    struct dated_group dated = { outer, group, date_layout_find(group, outer_unit) };
    dated.has_own_time = dated.layout.unit > outer_unit;
    dated.unit = MAX(dated.layout.unit, outer_unit);
    if (dated.has_own_time)
        dated.group = read_times(group, &dated.layout);
    if (dated.group.count >= FEWEST_FILES)
        counters_find_holes(search, dated.group, &dated.layout);
    size_t with_time = dated.unit ? dated.group.count : 0;
    search_in_each(
        search, (struct group){ group.items + with_time, are_folders ? group.count - with_time : 0 }, depth);
    if (!with_time)
        return;
    group_sort_by_value(dated.group);
    periods_find_holes(search, &dated);
    if (are_folders)
        search_in_dated(search, dated, depth);
}

static void search_in(struct gap_search *search, struct group folders, const struct dated_group *dated,
                      int depth)
{
    if (depth > SEARCH_DEPTH_LIMIT)
        return;
    struct group names = gather_names(folders, dated);
    for (struct group rest = names; rest.count;)
        search_group(search, group_next(&rest), dated, depth);
    free(names.items);
}

void gap_search_holes(struct gap_search *search, struct name_tree *tree)
{
    struct member root = { &(struct name){ "", &tree->root } };
    search_in(search, (struct group){ &root, 1 }, NULL, 0);
}

void gap_search_free(struct gap_search *search)
{
    EACH (i, search->holes)
        free(search->holes.items[i].names.items);
    free(search->holes.items);
    free(search->parts.items);
    map_free(&search->found);
    arena_free(&search->arena);
}
