/* Which files and folders the vendor has marked as complete.
 *
 * A marker that is named after a file or folder beside it, as "day1.done" is after day1.csv or day1/, stands
 * for that alone, even when that has been purged or is yet to come. Any other stands for the folder that it
 * is in. A folder's marker reaches into subfolders unless some of them have markers of their own. */
#include "state.h"

#include <fnmatch.h>
#include <string.h>

/* The first byte of a key in job->ready, and in a folder's index of names. */
enum mark {
    MARK_FOLDER = 'F',
    MARK_HAS_FILE_MARKERS = 'M',
    MARK_NAME = 'N',
    MARK_STEM = 'S',   /* what comes before a dot */
    MARK_PREFIX = 'P', /* what comes before any separator */
    /* Only in the index. */
    MARK_STEM_SHAPE = 's', /* a stem with each number made "0" */
    MARK_PREFIX_SHAPE = 'p',
    MARK_EXTENSION = 'E',
    MARK_LIST_NAME = 'L',
};

static void make_key(struct buffer *key, enum mark mark, const struct node *folder, struct span text)
{
    bool is_shape = mark == MARK_STEM_SHAPE || mark == MARK_PREFIX_SHAPE;
    buffer_char(key, (char)mark);
    buffer_add(key, &folder, sizeof(struct node *));
    for (size_t i = 0; i < text.length; i++)
        if (!is_shape || !char_is_digit(text.at[i]))
            buffer_char(key, char_to_lower(text.at[i]));
        else if (!i || !char_is_digit(text.at[i - 1]))
            buffer_char(key, '0');
}

static void add_mark(struct map *marks, enum mark mark, const struct node *folder, struct span text)
{
    struct buffer key = { 0 };
    make_key(&key, mark, folder, text);
    *map_put(marks, key.data, key.length) = marks;
    buffer_free(&key);
}

static bool has_mark(const struct map *marks, enum mark mark, const struct node *folder, struct span text)
{
    struct buffer key = { 0 };
    make_key(&key, mark, folder, text);
    bool has = map_get(marks, key.data, key.length);
    buffer_free(&key);
    return has;
}

static bool is_marked(const struct intake *intake, const struct node *folder)
{
    return has_mark(&intake->ready, MARK_FOLDER, folder, span_of(""));
}

static bool ends_stem(struct span name, size_t at)
{
    return at == name.length || name.at[at] == '.' || name.at[at] == '/';
}

static bool ends_prefix(struct span name, size_t at)
{
    return ends_stem(name, at) || strchr("-_ ", name.at[at]);
}

bool ready_is_marker(const struct intake *intake, const struct node *node, const char *path)
{
    const struct strings *globs = &intake->options->ready_markers;
    if (!globs->count || node->kind != NODE_FILE || !path_matches(globs, path))
        return false;
    char *folder = path_folder(path);
    bool by_its_folder = node->parent->parent && path_matches(globs, folder);
    free(folder);
    return !by_its_folder || path_matches(globs, node->name);
}

static void index_name(struct map *index, const struct node *node)
{
    struct span name = span_of(node->name);
    add_mark(index, node->role ? MARK_LIST_NAME : MARK_NAME, node->parent, name);
    add_mark(index, MARK_EXTENSION, node->parent, node->role ? span_of("") : path_extension(name));
    for (size_t at = 1; !node->role && at <= name.length; at++) {
        if (ends_stem(name, at)) {
            add_mark(index, MARK_STEM, node->parent, span_to(name, at));
            add_mark(index, MARK_STEM_SHAPE, node->parent, span_to(name, at));
        }
        if (ends_prefix(name, at)) {
            add_mark(index, MARK_PREFIX, node->parent, span_to(name, at));
            add_mark(index, MARK_PREFIX_SHAPE, node->parent, span_to(name, at));
        }
    }
}

/* What is left of a marker's name without the fixed ends of its glob: "day1" of "done_day1" under "done_*".
 */
static struct span subject_by_glob(const struct intake *intake, const char *name)
{
    EACH (i, intake->options->ready_markers) {
        const char *glob = path_base(intake->options->ready_markers.items[i]), *star = strchr(glob, '*');
        if (star && !strpbrk(star + 1, "*?[\\") && strcspn(glob, "?[\\") == strlen(glob) &&
            !fnmatch(glob, name, 0))
            return (struct span){ name + (star - glob), strlen(name) - (strlen(glob) - 1) };
    }
    return span_of("");
}

static bool had_file(struct intake *intake, const struct node *folder, struct span subject)
{
    struct buffer start = { 0 };
    char *name = xformat("%.*s.", (int)subject.length, subject.at);
    node_path_of_name(&start, folder, name);
    bool had = ledger_has_seen_name_starting(intake->ledger, intake->feed.id, start.data);
    start.data[start.length - 1] = '/';
    had = had || ledger_has_seen_name_starting(intake->ledger, intake->feed.id, start.data);
    free(name);
    buffer_free(&start);
    return had;
}

/* How a subject names files of the folder, or 0 if it does not. */
static enum mark mark_for(struct intake *intake, const struct map *index, const struct node *folder,
                          struct span subject)
{
    bool has_number = false;
    for (size_t i = 0; i < subject.length; i++)
        has_number |= char_is_digit(subject.at[i]);
    if (!subject.length || has_mark(index, MARK_LIST_NAME, folder, subject))
        return 0;
    if (has_mark(index, MARK_NAME, folder, subject))
        return MARK_NAME;
    if (has_mark(index, MARK_STEM, folder, subject))
        return MARK_STEM;
    if (has_number && has_mark(index, MARK_PREFIX, folder, subject))
        return MARK_PREFIX;
    /* It is not there, but others like it are, or it has been. */
    if (path_extension(subject).length && has_mark(index, MARK_EXTENSION, folder, path_extension(subject)))
        return MARK_NAME;
    if (has_number && has_mark(index, MARK_PREFIX_SHAPE, folder, subject))
        return has_mark(index, MARK_STEM_SHAPE, folder, subject) ? MARK_STEM : MARK_PREFIX;
    return had_file(intake, folder, subject) ? MARK_STEM : 0;
}

static void add_marker(struct intake *intake, const struct map *index, const struct node *marker)
{
    const struct node *folder = marker->parent;
    struct span name = span_of(marker->name);
    struct span subjects[] = { span_to(name, span_last_index(name, '.')),
                               subject_by_glob(intake, marker->name) };
    for (size_t i = 0; i < COUNT(subjects); i++) {
        const struct node *named = node_child(folder, subjects[i]);
        if (named && named->kind == NODE_FOLDER) {
            add_mark(&intake->ready, MARK_FOLDER, named, span_of(""));
            return;
        }
        enum mark mark = mark_for(intake, index, folder, subjects[i]);
        if (mark) {
            add_mark(&intake->ready, mark, folder, subjects[i]);
            add_mark(&intake->ready, MARK_HAS_FILE_MARKERS, folder, span_of(""));
            return;
        }
    }
    add_mark(&intake->ready, MARK_FOLDER, folder, span_of(""));
}

static void add_markers(struct intake *intake, const struct node *folder, struct buffer *path)
{
    struct nodes markers = { 0 }, others = { 0 };
    for (size_t i = 0; i < folder->extra->child_count; i++) {
        struct node *child = folder->extra->children[i];
        if (child->kind == NODE_FOLDER)
            add_markers(intake, child, path);
        buffer_cut(path, 0);
        node_path(path, child, NULL);
        if (ready_is_marker(intake, child, path->data))
            PUSH(markers, child);
        else
            PUSH(others, child);
    }
    struct map index = { 0 };
    for (size_t i = 0; markers.count && i < others.count; i++)
        index_name(&index, others.items[i]);
    EACH (i, markers)
        add_marker(intake, &index, markers.items[i]);
    map_free(&index);
    free(markers.items);
    free(others.items);
}

static void mark_subfolders(struct intake *intake, const struct node *folder)
{
    struct node *const *children = folder->extra->children;
    bool reaches = is_marked(intake, folder);
    for (size_t i = 0; reaches && i < folder->extra->child_count; i++)
        reaches = children[i]->kind != NODE_FOLDER ||
                  !(is_marked(intake, children[i]) ||
                    has_mark(&intake->ready, MARK_HAS_FILE_MARKERS, children[i], span_of("")));
    for (size_t i = 0; i < folder->extra->child_count; i++) {
        if (children[i]->kind != NODE_FOLDER)
            continue;
        if (reaches)
            add_mark(&intake->ready, MARK_FOLDER, children[i], span_of(""));
        mark_subfolders(intake, children[i]);
    }
}

void ready_find_markers(struct intake *intake)
{
    struct buffer path = { 0 };
    if (intake->options->ready_markers.count) {
        add_markers(intake, intake->source.tree->root, &path);
        mark_subfolders(intake, intake->source.tree->root);
    }
    buffer_free(&path);
}

bool ready_has_own_marker(const struct intake *intake, const struct node *node)
{
    struct span name = span_of(node->name);
    bool has = has_mark(&intake->ready, MARK_NAME, node->parent, name);
    for (size_t at = 1; !has && at <= name.length; at++)
        has =
            (ends_stem(name, at) && has_mark(&intake->ready, MARK_STEM, node->parent, span_to(name, at))) ||
            (ends_prefix(name, at) && has_mark(&intake->ready, MARK_PREFIX, node->parent, span_to(name, at)));
    return has;
}

const char *ready_why_not(const struct intake *intake, const struct node *node)
{
    if (!intake->options->ready_markers.count || is_marked(intake, node->parent))
        return NULL;
    if (!has_mark(&intake->ready, MARK_HAS_FILE_MARKERS, node->parent, span_of("")))
        return "it has no ready marker yet, and nor has its folder";
    return node->role || ready_has_own_marker(intake, node)
               ? NULL
               : "it has no ready marker yet; those beside it are named after other files";
}
