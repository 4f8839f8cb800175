#include "split.h"

#include "sumsight/joined.h"

#include <string.h>

/* What a name in a folder turned out to be. */
struct split_answer {
    size_t count;
    struct node *nodes[2];
};

static const char *problem_of_part(const struct node *part)
{
    if (part->excluded)
        return "it is excluded";
    if (part->kind != NODE_FILE)
        return node_problem(part);
    if (node_is_sequential(part))
        return "it is empty, or not a regular file";
    return part->size < 0 ? "its size is not known" : NULL;
}

/* Visits the name of each part that the series calls for and lacks. */
static void visit_absent(const struct split_file *split, void (*visit)(void *context, const char *name),
                         void *context)
{
    const struct series *series = &split->series;
    struct buffer name = { 0 };
    size_t next = 0;
    for (int64_t index = series->first_index; index <= series->last_index; index++) {
        buffer_cut(&name, 0);
        if (next < series->members.count && series->members.items[next].index == index)
            next++;
        else if (series_part_name(series, span_of(split->whole->name), index, &name))
            visit(context, name.data);
    }
    buffer_free(&name);
}

static void tally_name(void *tally, const char *name)
{
    path_tally_add(tally, name);
}

/* Adds why the parts cannot be joined, if they cannot. */
static void find_obstacle(const struct split_file *split, struct buffer *why)
{
    struct path_tally absent = { 0 };
    visit_absent(split, tally_name, &absent);
    if (absent.count) {
        buffer_text(why, "it cannot be checked without ");
        path_tally_describe(&absent, 3, why);
    }
    path_tally_free(&absent);
    for (size_t i = 0; i < split->parts.count && !why->length; i++)
        if (problem_of_part(split->parts.items[i]))
            buffer_format(why, "%s: %s", split->parts.items[i]->name, problem_of_part(split->parts.items[i]));
}

static void open_whole(struct run *run, const struct split_file *split)
{
    struct node *whole = split->whole;
    struct buffer obstacle = { 0 };
    whole->extra = arena_alloc(&run->arena, sizeof *whole->extra);
    find_obstacle(split, &obstacle);
    if (obstacle.length) {
        whole->kind = NODE_FAULTY;
        whole->extra->problem = arena_text(&run->arena, obstacle.data);
    } else {
        struct store_entry entry;
        whole->extra->store = joined_store_open(run->tree->store, &split->parts, &entry);
        whole->size = entry.size;
        whole->stamp = entry.stamp;
        whole->extra->attributes = entry.attributes;
    }
    whole->store_order = split->parts.items[0]->store_order;
    whole->inspected = true;
    buffer_free(&obstacle);
}

/* Takes over the series. */
static struct node *new_whole(struct run *run, struct node *folder, struct span name, struct series *series)
{
    struct split_file *split = arena_alloc(&run->arena, sizeof *split);
    split->whole = node_new(&run->arena, folder, name, NODE_FILE);
    split->series = *series;
    *series = (struct series){ 0 };
    EACH (i, split->series.members) {
        struct node *part = split->series.members.items[i].node;
        node_details_of(run, part)->whole = split->whole;
        PUSH(split->parts, part);
    }
    node_details_of(run, split->whole)->split = split;
    open_whole(run, split);
    PUSH(run->split_files, split);
    return split->whole;
}

/* A part has one whole, though a.part.001 could be of both "a" and "a.part". */
static bool can_be_joined(const struct series *series)
{
    bool any_included = false;
    EACH (i, series->members) {
        const struct node *part = series->members.items[i].node;
        if (part->details && part->details->whole)
            return false;
        any_included |= !part->excluded;
    }
    return any_included;
}

static struct split_answer *new_answer(struct run *run, struct node *folder, struct span name,
                                       struct series *series, size_t count)
{
    struct split_answer *answer = arena_alloc(&run->arena, sizeof *answer);
    struct series *usable = NULL;
    for (size_t i = 0; i < count; i++) {
        if (can_be_joined(&series[i])) {
            usable = &series[i];
            answer->nodes[answer->count++] = usable->members.items[0].node;
        }
    }
    if (usable && answer->count == 1)
        answer->nodes[0] = new_whole(run, folder, name, usable);
    return answer;
}

static const struct split_answer *find_answer(struct run *run, struct node *folder, struct span name,
                                              const struct buffer *path)
{
    struct series series[2];
    size_t count = series_find(run->tree, folder, name, series);
    if (!count)
        return NULL;
    run_lock(run);
    struct split_answer **answer =
        (struct split_answer **)map_put(&run->split_answers, path->data, path->length);
    if (!*answer)
        *answer = new_answer(run, folder, name, series, count);
    const struct split_answer *found = *answer;
    run_unlock(run);
    for (size_t i = 0; i < count; i++)
        free(series[i].members.items);
    return found;
}

size_t split_find(struct run *run, struct node *folder, struct span name, struct node *found[2])
{
    struct buffer path = { 0 };
    node_path_of_name(&path, folder, "");
    buffer_add(&path, name.at, name.length);
    run_lock(run);
    const struct split_answer *answer = map_get(&run->split_answers, path.data, path.length);
    run_unlock(run);
    if (!answer && !path_matches(&run->options.tree.excludes, path.data))
        answer = find_answer(run, folder, name, &path);
    buffer_free(&path);
    if (!answer)
        return 0;
    memcpy(found, answer->nodes, sizeof answer->nodes);
    return answer->count;
}

void split_free_all(struct run *run)
{
    EACH (i, run->split_files) {
        struct split_file *split = run->split_files.items[i];
        store_close(split->whole->extra->store);
        free(split->series.members.items);
        free(split->parts.items);
    }
    free(run->split_files.items);
    map_free(&run->split_answers);
}

void split_on_claimed(const struct node *node)
{
    const struct split_file *split = node_split_file(node);
    /* The first part of a table might pass for a checksum file. */
    for (size_t i = 0; split && !node->claims && i < split->parts.count; i++)
        split->parts.items[i]->flags |= NODE_SEARCHED;
}

struct absent_rows {
    struct run *run;
    struct split_file *split;
};

static void add_absent_row(void *context, const char *name)
{
    const struct absent_rows *rows = context;
    struct node *whole = rows->split->whole;
    if (node_child(whole->parent, span_of(name)))
        return; /* a folder has the name */
    struct node *part = run_absent_node(rows->run, whole->parent, name);
    part->excluded = node_matches(&rows->run->options.tree.excludes, part);
    node_details_of(rows->run, part)->whole = whole;
    PUSH(rows->split->parts, part);
}

static void add_split_file(struct request_state *request, struct split_file *split)
{
    struct node *whole = split->whole;
    if (!split->has_absent_rows) {
        if (split_lacks_part_zero(whole))
            split->series.first_index = 0;
        visit_absent(split, add_absent_row, &(struct absent_rows){ request->run, split });
    }
    split->has_absent_rows = true;
    bool whole_was_asked_for = whole->status && !(whole->flags & NODE_PLANNED);
    EACH (i, split->parts) {
        if (whole_was_asked_for)
            request_add_node(request, split->parts.items[i]);
        if (split->parts.items[i]->status)
            request_add_node(request, whole);
    }
}

void split_add_to_request(struct request_state *request)
{
    EACH (i, request->run->split_files) {
        if (request->run->split_files.items[i]->whole->claims)
            add_split_file(request, request->run->split_files.items[i]);
        run_yield_lock(request->run, i);
    }
}

bool split_had_more_parts(const struct node *whole, const struct map *paths)
{
    const struct series *series = &node_split_file(whole)->series;
    const int64_t neighbours[] = { series->first_index - 1, series->last_index + 1 };
    bool found = false;
    for (size_t i = 0; i < COUNT(neighbours); i++) {
        struct buffer path = { 0 };
        node_path_of_name(&path, whole->parent, "");
        found |= series_part_name(series, span_of(whole->name), neighbours[i], &path) &&
                 map_get(paths, path.data, path.length);
        buffer_free(&path);
    }
    return found;
}
