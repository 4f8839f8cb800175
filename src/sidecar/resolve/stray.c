/* Telling whether a list leads nowhere as it is written. */
#include "placement.h"

/* Their names are those of files that a program installs or fetches. */
static bool is_record_of_packages(const struct list_location *location)
{
    struct span name = span_of(location->name), folder = span_of(location->folder->name);
    return span_among_nocase(path_extension(name), "lock") || span_find(name, "-lock.") < name.length ||
           span_find(name, ".lock.") < name.length ||
           span_among_nocase(path_extension(folder), "dist-info egg-info") ||
           span_equals_nocase(folder, "conda-meta");
}

static bool leads_somewhere(const struct list_location *location, const struct parsed *parsed,
                            bool has_entries)
{
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        bool is_telling = !entry->node || (entry->node != location->self && entry->node->kind != NODE_FOLDER);
        if (entry->outcome != LOOKUP_NOT_FOUND && is_telling &&
            !(has_entries && entry->flags & ENTRY_MENTION))
            return true;
    }
    return false;
}

bool sidecar_is_stray(const struct list_location *location, struct parsed *parsed)
{
    if (!parsed->entries.count || !tree_scan(location->tree, location->folder))
        return false;
    /* Nearly every list finds its first file, and is spared a second look at all the others. */
    const struct entry *first = &parsed->entries.items[0];
    bool has_entries = !(first->flags & ENTRY_MENTION);
    const struct node *file = node_child(location->folder, span_of(first->name));
    if (first->flags & ENTRY_BAG || (file && file != location->self && file->kind == NODE_FILE))
        return false;
    bool may_be_list = parsed->declared || parsed->control || parsed->has_names_only ||
                       (!is_record_of_packages(location) && orphan_may_name_files(parsed));
    if (!may_be_list)
        return false;
    resolver_try_as_written(location, parsed);
    return !leads_somewhere(location, parsed, has_entries) && !resolver_finds_subject(location, parsed);
}
