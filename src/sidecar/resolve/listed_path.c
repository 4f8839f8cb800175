/* A stray list's entries as paths that can be compared from their ends. */
#include "placement.h"
#include "subject.h"

void listed_path_read(struct listed_path *path, const struct list_location *location,
                      const struct entry *entry, bool decodes)
{
    path->text = (struct buffer){ 0 };
    path->count = 0;
    struct span name = entry->flags & ENTRY_NAMELESS ? subject_name(location) : span_of(entry->name);
    bool is_url = entry_name_is_url(name);
    if (decodes)
        entry_name_add_url_decoded(&path->text, entry_name_tidied(name), !is_url);
    else
        entry_name_for_report(&path->text, is_url ? span_to(name, span_index(name, '?')) : name,
                              entry->flags & ENTRY_LITERAL);
    struct span rest = span_of(buffer_string(&path->text));
    while (rest.length) {
        size_t slash = span_last_index(rest, '/');
        struct span part = slash < rest.length ? span_from(rest, slash + 1) : rest;
        rest = span_to(rest, slash < rest.length ? slash : 0);
        if (path->count == PATH_PART_LIMIT || span_equals_nocase(part, "..")) {
            path->count = 0;
            return;
        }
        if (part.length && !span_equals_nocase(part, "."))
            path->parts[path->count++] = part;
    }
}

bool listed_path_has_folder_at(const struct listed_path *path, struct tree *tree, struct node *base,
                               size_t kept)
{
    for (size_t length = MAX(kept, 1) + 1; length <= path->count; length++) {
        struct node *folder = base;
        for (size_t i = length - 1; i && folder; i--)
            folder = tree_scan(tree, folder) ? node_child(folder, path->parts[i]) : NULL;
        if (folder && folder->kind == NODE_FOLDER)
            return true;
    }
    return false;
}

void entry_add_file_name(struct buffer *out, const struct list_location *location, const struct entry *entry)
{
    struct listed_path path;
    listed_path_read(&path, location, entry, false);
    if (path.count)
        buffer_add(out, path.parts[0].at, path.parts[0].length);
    buffer_extend(out, 0);
    buffer_free(&path.text);
}

void placement_add_listed_path(struct buffer *out, const struct list_location *location,
                               const struct entry *entry)
{
    struct node *side = side_folder_of(location->folder);
    if (side && side != location->folder) {
        node_path(out, location->folder, side);
        buffer_char(out, '/');
    }
    struct listed_path path;
    listed_path_read(&path, location, entry, true);
    for (size_t i = path.count; i > 1; i--) {
        buffer_add(out, path.parts[i - 1].at, path.parts[i - 1].length);
        buffer_char(out, '/');
    }
    buffer_text(out, entry->node->name);
    buffer_free(&path.text);
}
