#include "prefix.h"

#include <stdlib.h>

/* Prefixes are tried on this many entries, spread over the list, and at most this deep. */
#define SAMPLE_SIZE 500
#define DROP_LIMIT 64

static struct span without_folders(const struct entry *entry, size_t dropped)
{
    struct span path = entry_name_tidied(span_of(entry->name));
    while (dropped-- && entry_name_take_folder(&path).length)
        continue;
    return entry_name_skip_separators(path);
}

bool entry_is_absolute(const struct list_location *location, const struct entry *entry)
{
    struct span name = entry_name_tidied(span_of(entry->name));
    if (span_starts_nocase(name, "/"))
        return true;
    if (!entry_name_looks_absolute(span_of(entry->name)))
        return false;
    /* All of these are also legal relative names. */
    struct span first = entry_name_take_folder(&name);
    return !node_child(location->folder, first) &&
           !node_child(location->folder,
                       span_to(span_of(entry->name), span_index(span_of(entry->name), '/')));
}

static struct lookup_result look_up_without_prefix(const struct prefix_rule *rule, struct node *folder,
                                                   const struct entry *entry, size_t dropped)
{
    struct span name = span_of(entry->name), first = entry_name_take_folder(&name);
    unsigned flags = entry->flags | (entry_name_has_scheme(entry_name_tidied(span_of(entry->name))) ||
                                             entry_name_is_host(first)
                                         ? ENTRY_URL
                                         : 0);
    struct span tail = without_folders(entry, dropped);
    if (!span_trim(span_of(tail.at + tail.length)).length)
        tail = span_of(tail.at); /* a file's name may end in a blank */
    struct lookup_result result = lookup_name(rule->location, folder, tail, flags & ~ENTRY_OPTIONAL_FOLDER);
    result.distance += (unsigned)(dropped + 1) * DISTANCE_PER_DROPPED_FOLDER;
    if (result.outcome == LOOKUP_OUTSIDE)
        result.outcome = LOOKUP_NOT_FOUND;
    return result;
}

struct sample {
    VECTOR(const struct entry *) entries;
    size_t shared; /* leading folders that all have in common */
};

static size_t folders_in_common(const struct entry *a, const struct entry *b, size_t limit)
{
    struct span x = without_folders(a, 0), y = without_folders(b, 0);
    size_t count = 0;
    for (struct span folder; count < limit && (folder = entry_name_take_folder(&x)).length &&
                             !span_equals_nocase(folder, "..") &&
                             span_equal(folder, entry_name_take_folder(&y));)
        count++;
    return count;
}

static struct sample take_sample(const struct prefix_rule *rule, const struct parsed *parsed, bool absolute)
{
    struct sample sample = { .shared = DROP_LIMIT };
    size_t step = parsed->entries.count / SAMPLE_SIZE + 1, seen = 0;
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (entry->group != rule->group || entry->flags & (ENTRY_NAMELESS | ENTRY_DOUBTFUL | ENTRY_MENTION) ||
            entry->outcome == LOOKUP_FOUND || entry_is_absolute(rule->location, entry) != absolute)
            continue;
        if (seen++ % step == 0)
            PUSH(sample.entries, entry);
        sample.shared = folders_in_common(sample.entries.items[0], entry, sample.shared);
    }
    return sample;
}

static size_t count_found(const struct prefix_rule *rule, const struct sample *sample, struct node *folder,
                          size_t dropped)
{
    size_t found = 0;
    EACH (i, sample->entries) {
        struct lookup_result result = look_up_without_prefix(rule, folder, sample->entries.items[i], dropped);
        found += lookup_found_file(result.outcome) || result.outcome == LOOKUP_EXCLUDED ||
                 result.outcome == LOOKUP_UNREADABLE;
    }
    return found;
}

/* Sets *drop to the length, at least `least` folders, of the shortest prefix whose removal finds the most
 * files. False if none finds any. */
static bool find_best_prefix(const struct prefix_rule *rule, const struct sample *sample, struct node *folder,
                             size_t least, size_t *drop)
{
    size_t most = 0;
    for (size_t dropped = least; dropped <= sample->shared && most < sample->entries.count; dropped++) {
        size_t found = count_found(rule, sample, folder, dropped);
        if (found > most) {
            most = found;
            *drop = dropped;
        }
    }
    return most;
}

static size_t folders_on_disk(const struct list_location *location, const struct entry *entry)
{
    struct span path = without_folders(entry, 0), name;
    struct node *folder = location->folder;
    size_t count = 0;
    while ((name = entry_name_take_folder(&path)).length && tree_scan(location->tree, folder) &&
           (folder = node_child(folder, name)))
        count++;
    return count;
}

static bool passes_through(const struct entry *entry, const struct node *folder)
{
    struct span path = without_folders(entry, 0);
    for (struct span name; (name = entry_name_take_folder(&path)).length;)
        if (span_equals_nocase(name, folder->name))
            return true;
    return false;
}

static void choose_for_absolute(struct prefix_rule *rule, const struct sample *sample)
{
    /* A list in a folder of its own may describe the folders beside it, so the parents are tried too. But not
     * if the entries' path names this folder: a file of the same name further up is then another file. */
    for (struct node *folder = rule->location->folder; folder; folder = folder->parent) {
        if (find_best_prefix(rule, sample, folder, 0, &rule->absolute_drop)) {
            rule->absolute_folder = folder;
            return;
        }
        if (!rule->location->self || passes_through(sample->entries.items[0], folder))
            break;
    }
}

void prefix_rule_choose(struct prefix_rule *rule, const struct parsed *parsed, bool any_found_as_listed)
{
    struct sample sample = take_sample(rule, parsed, true);
    if (sample.entries.count)
        choose_for_absolute(rule, &sample);
    free(sample.entries.items);
    if (any_found_as_listed)
        return;
    sample = take_sample(rule, parsed, false);
    if (sample.entries.count && !(sample.entries.items[0]->flags & ENTRY_BAG))
        find_best_prefix(rule, &sample, rule->location->folder,
                         folders_on_disk(rule->location, sample.entries.items[0]) + 1, &rule->relative_drop);
    free(sample.entries.items);
}

static struct span prefix_of(const struct entry *entry, size_t dropped)
{
    struct span whole = without_folders(entry, 0);
    return span_to(whole, whole.length - without_folders(entry, dropped).length);
}

size_t entry_prefix_length(const struct entry *entry)
{
    if (entry->distance < DISTANCE_PER_DROPPED_FOLDER)
        return 0;
    return (size_t)(without_folders(entry, entry->distance / DISTANCE_PER_DROPPED_FOLDER - 1).at -
                    entry->name);
}

bool prefix_rule_drops_real_path(struct prefix_rule *rule, const struct entry *entry)
{
    const struct list_location *location = rule->location;
    struct node *folder = rule->absolute_folder && entry_is_absolute(location, entry) ? rule->absolute_folder
                                                                                      : location->folder;
    struct buffer *path = &rule->scratch;
    buffer_cut(path, 0);
    buffer_format(path, "%s/", location->tree->store->location);
    node_path(path, folder, NULL);
    buffer_text(path, folder->parent ? "/" : "");
    struct span prefix = prefix_of(entry, entry->distance / DISTANCE_PER_DROPPED_FOLDER - 1);
    return prefix.length < path->length && path->data[path->length - prefix.length - 1] == '/' &&
           span_equal(prefix, span_from(span_of(path->data), path->length - prefix.length));
}

struct lookup_result prefix_rule_look_up(struct prefix_rule *rule, const struct entry *entry)
{
    struct node *folder = rule->location->folder;
    if (!entry_is_absolute(rule->location, entry))
        return rule->relative_drop ? look_up_without_prefix(rule, folder, entry, rule->relative_drop)
                                   : lookup_name(rule->location, folder, span_of(entry->name), entry->flags);
    if (rule->absolute_folder)
        return look_up_without_prefix(rule, rule->absolute_folder, entry, rule->absolute_drop);
    for (size_t dropped = 0; dropped <= folders_in_common(entry, entry, DROP_LIMIT); dropped++) {
        struct lookup_result result = look_up_without_prefix(rule, folder, entry, dropped);
        if (result.outcome != LOOKUP_NOT_FOUND) {
            struct span prefix = prefix_of(entry, dropped);
            *map_put(&rule->prefixes, prefix.at, prefix.length) = rule;
            return result;
        }
    }
    return (struct lookup_result){ .outcome = LOOKUP_NOT_FOUND };
}

struct node *prefix_rule_remainder(const struct prefix_rule *rule, const struct entry *entry,
                                   struct span *name)
{
    *name = span_of(entry->name);
    if (!entry_is_absolute(rule->location, entry)) {
        if (rule->relative_drop)
            *name = without_folders(entry, rule->relative_drop);
        return rule->location->folder;
    }
    if (rule->absolute_folder) {
        *name = without_folders(entry, rule->absolute_drop);
        return rule->absolute_folder;
    }
    for (size_t dropped = 0; dropped <= folders_in_common(entry, entry, DROP_LIMIT); dropped++) {
        struct span prefix = prefix_of(entry, dropped);
        if (map_get(&rule->prefixes, prefix.at, prefix.length)) {
            *name = without_folders(entry, dropped);
            return rule->location->folder;
        }
    }
    return NULL;
}
