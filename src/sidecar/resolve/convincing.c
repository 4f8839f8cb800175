/* Telling a list from data that only has names, digests or counts, once its entries are resolved. */
#include "resolver.h"

#include <string.h>

/* A summary of logs has names and counts too. Unless its name says that it is a control file, it must have
 * little else, name each file once, and find most of them. */
static bool is_control_file(const struct parsed *parsed)
{
    size_t count = 0, found = 0, plausible = 0;
    struct map files = { 0 };
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        bool is_counted = entry_has_count(entry) || parsed->has_unused_count ||
                          (parsed->control == CONTROL_STRONG && !entry->claims->algorithm);
        if (!is_counted || entry->flags & ENTRY_MENTION || (entry->claims->algorithm && !parsed->control))
            continue;
        count++;
        plausible += file_name_is_unmistakable(span_of(entry->name)) || parsed->control == CONTROL_STRONG;
        if (entry->node && entry->node->kind != NODE_FOLDER) {
            found++;
            map_put(&files, &entry->node, sizeof(struct node *));
        }
    }
    bool repeats = files.count < found;
    map_free(&files);
    if (parsed->control == CONTROL_STRONG || parsed->is_named_after_file)
        return found || plausible;
    return found && found * 2 >= count && (parsed->control || !(repeats || parsed->has_other_keys));
}

static bool any_entry_has_size(const struct parsed *parsed)
{
    EACH (i, parsed->entries)
        if (parsed->entries.items[i].claims->size >= 0)
            return true;
    return false;
}

bool sidecar_is_convincing(const struct parsed *parsed)
{
    if (parsed->needs_sizes && !any_entry_has_size(parsed))
        return false;
    if (parsed->has_names_only || parsed->is_list_without_files ||
        (parsed->has_user_columns && parsed->declared) || is_control_file(parsed))
        return true;
    size_t count = 0, found = 0, plausible = 0;
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (entry->flags & ENTRY_MENTION)
            continue;
        bool hit = entry->node && entry->node->kind != NODE_FOLDER && entry->claims->algorithm;
        count++;
        found += hit;
        plausible += hit || file_name_is_plausible(span_of(entry->name)) || strchr(entry->name, '/');
    }
    /* However it is named, a table of customers with a digest column lists no files. */
    bool tabular =
        parsed->syntax == SYNTAX_TABLE || parsed->syntax == SYNTAX_JSON || parsed->syntax == SYNTAX_YAML;
    if (tabular && !found && !plausible &&
        (count > 1 || (count && !parsed->unmatched.count && parsed->counts.notices)))
        return false;
    return parsed->declared || (found && (plausible * 2 >= count || found * 10 >= count));
}
