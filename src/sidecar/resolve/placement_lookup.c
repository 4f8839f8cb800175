/* Looking up one entry of a stray list. Folders may be left out of its path, or added to it, but one is never
 * exchanged for another: jan/a.csv is not feb/a.csv. */
#include "placement.h"
#include "subject.h"

#include <string.h>

static const struct lookup_result not_found = { .outcome = LOOKUP_NOT_FOUND };

struct node *placement_outer_folder(const struct list_location *location)
{
    struct node *described = described_folder_of(location->folder);
    return described != location->folder ? described : described->parent;
}

static bool has_folder(const struct listed_path *path, const char *name)
{
    for (size_t i = 1; i < path->count; i++)
        if (span_equals_nocase(path->parts[i], name))
            return true;
    return false;
}

static bool is_below_folder_named(const struct node *file, const struct node *top, struct span name)
{
    for (const struct node *folder = file->parent; folder && folder != top; folder = folder->parent)
        if (span_equals_nocase(name, folder->name))
            return true;
    return false;
}

/* Whether the file is in the very folder that the entry gives for it, whatever is above that. */
static bool keeps_own_folder(const struct listed_path *path, const struct node *file, const struct node *top)
{
    return path->count > 1 && file->parent != top && span_equals_nocase(path->parts[1], file->parent->name);
}

/* Whether the path has a folder that the file is not in. */
static bool lacks_a_folder(const struct listed_path *path, const struct node *file, const struct node *top)
{
    for (size_t i = 1; i < path->count; i++)
        if (!is_below_folder_named(file, top, path->parts[i]))
            return true;
    return false;
}

/* A bucket's keys start above their list. The paths that a checksum tool writes do so only if they show it,
 * since each day's folder may have a data/a.csv. */
static bool starts_above(const struct list_location *location, const struct node *folder,
                         const struct listed_path *path, const struct node *file, const struct node *top)
{
    bool names_parent = folder->parent->parent && has_folder(path, folder->parent->name);
    return !location->placement->is_of_lines || names_parent || lacks_a_folder(path, file, top);
}

/* Whether the file may be outside one of the folders that its list is in. */
static bool may_leave(const struct list_location *location, struct node *folder,
                      const struct listed_path *path, const struct node *file, const struct node *top)
{
    unsigned traits = folder_traits(folder->name);
    if (traits & FOLDER_SIDE || is_below_folder_named(file, top, span_of(folder->name)))
        return true;
    if (traits & FOLDER_STALE || has_folder(path, folder->name))
        return false;
    bool is_in_side_folder = side_folder_of(folder);
    if (!is_in_side_folder && (location->placement->has_settled_sisters ||
                               listed_path_has_folder_at(path, location->tree, folder, 1)))
        return false;
    if (keeps_own_folder(path, file, top) &&
        (is_in_side_folder || starts_above(location, folder, path, file, top)))
        return true;
    if (!node_is_within(top, placement_outer_folder(location)))
        return false;
    /* md5/sub/x.md5 is about sub/x, if there is a folder sub. */
    const struct node *twin = is_in_side_folder ? node_child(top, span_of(folder->name)) : NULL;
    return !twin && (!(traits & (FOLDER_DATED | FOLDER_NUMBERED)) ||
                     folder_name_recurs_in(folder->name, span_of(file->name)));
}

static bool may_leave_own_folders(const struct list_location *location, const struct listed_path *path,
                                  const struct node *file, const struct node *top)
{
    for (struct node *folder = location->folder; !node_is_within(file, folder); folder = folder->parent)
        if (!may_leave(location, folder, path, file, top))
            return false;
    return true;
}

/* Whether the file may be in a folder that its entry does not give, perhaps in exchange for one that it
 * gives. */
static bool may_enter(const struct list_location *location, const struct node *folder,
                      const struct node *file, bool is_exchange)
{
    unsigned traits = folder_traits(folder->name);
    if (traits & (FOLDER_STALE | FOLDER_HIDDEN))
        return false;
    if (traits & FOLDER_DATA || folder_name_recurs_in(folder->name, span_of(file->name)))
        return true;
    if (is_exchange)
        return !(traits & FOLDER_DATED) && folder_id_recurs_in(folder->name, span_of(file->name));
    return !(traits & FOLDER_DATED) || folder_name_recurs_in(folder->name, span_of(location->name));
}

static bool may_enter_folders(const struct list_location *location, const struct listed_path *path,
                              const struct node *file, const struct node *top)
{
    bool is_exchange = lacks_a_folder(path, file, top);
    for (const struct node *folder = file->parent; folder != top; folder = folder->parent)
        if (!has_folder(path, folder->name) && !may_enter(location, folder, file, is_exchange))
            return false;
    return true;
}

static size_t parts_in_common(const struct listed_path *path, const struct node *file, const struct node *top)
{
    size_t count = 1;
    for (const struct node *folder = file->parent;
         folder != top && count < path->count && span_equals_nocase(path->parts[count], folder->name);
         folder = folder->parent)
        count++;
    return count;
}

static struct node *search(const struct list_location *location, struct listed_path *path)
{
    struct node *top = location->placement->base.folder, *side = side_folder_of(location->folder);
    size_t own_count = path->count;
    /* The folders between count as the start of the entry, so that md5/a/x.md5 tells a/x from b/x. */
    for (const struct node *folder = location->folder;
         own_count && folder != top && folder != side && path->count < PATH_PART_LIMIT;
         folder = folder->parent)
        path->parts[path->count++] = span_of(folder->name);
    struct node *file = name_index_find(location->placement->index, top, path);
    const struct node *named = location->placement->named_folder;
    bool fits = file && (!named || node_is_within(file, named)) &&
                may_enter_folders(location, path, file, top) &&
                !listed_path_has_folder_at(path, location->tree, top, parts_in_common(path, file, top));
    path->count = own_count;
    return fits && may_leave_own_folders(location, path, file, top) ? file : NULL;
}

static struct lookup_result look_up_by_search(const struct list_location *location, const struct entry *entry)
{
    bool may_be_encoded = entry_name_may_be_encoded(span_of(entry->name));
    struct node *file = NULL;
    for (int decodes = 0; decodes <= may_be_encoded && !file; decodes++) {
        struct listed_path path;
        listed_path_read(&path, location, entry, decodes);
        file = search(location, &path);
        buffer_free(&path.text);
    }
    return file ? (struct lookup_result){ .outcome = LOOKUP_FOUND, .nodes = { file }, .count = 1 }
                : not_found;
}

/* Adds the last `kept` parts. */
static void add_path(struct buffer *out, const struct listed_path *path, size_t kept)
{
    for (size_t i = kept; i--;) {
        buffer_add(out, path->parts[i].at, path->parts[i].length);
        buffer_text(out, i ? "/" : "");
    }
}

static size_t parts_kept(const struct listed_path *path, size_t drop)
{
    return drop < path->count ? path->count - drop : MIN(path->count, 1);
}

/* The folder that has both the list and a base. */
static struct node *top_of(const struct list_location *location, struct node *base)
{
    while (!node_is_within(location->folder, base))
        base = base->parent;
    return base;
}

static struct lookup_result look_up_at_base(const struct list_location *location, const struct entry *entry,
                                            bool is_only_file)
{
    const struct entry_base *base = &location->placement->base;
    struct listed_path path;
    struct buffer name = { 0 };
    listed_path_read(&path, location, entry, false);
    size_t kept = parts_kept(&path, base->drop);
    add_path(&name, &path, kept);
    struct lookup_result result = not_found;
    if (kept && !(entry->flags & ENTRY_NAMELESS))
        result = lookup_name(location, base->folder, span_of(name.data), 0);
    if (!result.outcome && is_only_file && path.count) {
        struct list_location moved = *location;
        moved.folder = base->folder;
        result = subject_find(&moved, entry->flags & ENTRY_NAMELESS);
    }
    bool fits = lookup_found_file(result.outcome) || result.outcome == LOOKUP_EXCLUDED;
    fits = fits && !listed_path_has_folder_at(&path, location->tree, base->folder, kept) &&
           may_leave_own_folders(location, &path, result.nodes[0], top_of(location, base->folder));
    buffer_free(&name);
    buffer_free(&path.text);
    return fits ? result : not_found;
}

struct lookup_result placement_look_up(const struct list_location *location, const struct entry *entry,
                                       bool is_only_file)
{
    const struct placement *placement = location->placement;
    if (!placement->base.folder || entry->flags & ENTRY_OTHER_VERSION ||
        (entry->flags & ENTRY_NAMELESS && !is_only_file))
        return not_found;
    struct lookup_result result = placement->searches ? look_up_by_search(location, entry)
                                                      : look_up_at_base(location, entry, is_only_file);
    bool is_refused = lookup_found_file(result.outcome) &&
                      !placement->filter.allows(placement->filter.context, result.nodes[0]);
    return is_refused ? not_found : result;
}

struct node *placement_missing_path(const struct list_location *location, const struct entry *entry,
                                    struct buffer *out)
{
    const struct entry_base *base = &location->placement->missing;
    struct node *side = side_folder_of(location->folder);
    struct listed_path path;
    listed_path_read(&path, location, entry, false);
    if (base->is_mirrored && side && side != location->folder) {
        node_path(out, location->folder, side);
        buffer_char(out, '/');
    }
    add_path(out, &path, parts_kept(&path, base->drop));
    buffer_free(&path.text);
    return path.count ? base->folder : NULL;
}
