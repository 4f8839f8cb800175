#include "prefix.h"

#include <stdlib.h>

/* Prefixes are tried on this many entries, spread over the list, and at most this deep. */
#define SAMPLE_SIZE 500
#define DROP_LIMIT 64

static struct span tail(const struct entry *entry, size_t dropped)
{
    struct span path = entry_name_tidied(span_of(entry->name));
    while (dropped-- && entry_name_take_folder(&path).length)
        continue;
    return entry_name_skip_separators(path);
}

bool entry_is_absolute(const struct list_location *setting, const struct entry *entry)
{
    struct span name = entry_name_tidied(span_of(entry->name)), rest = name,
                first = entry_name_take_folder(&rest);
    if (span_starts_nocase(name, "/"))
        return true;
    if (!entry_name_looks_absolute(span_of(entry->name)))
        return false;
    /* All of these are also legal relative names. */
    return !node_child(setting->folder, first) &&
           !node_child(setting->folder, span_to(span_of(entry->name), span_index(span_of(entry->name), '/')));
}

static struct lead follow(const struct approach *approach, struct node *folder, const struct entry *entry,
                          size_t dropped)
{
    struct span name = span_of(entry->name), first = entry_name_take_folder(&name);
    unsigned flags = entry->flags | (entry_name_has_scheme(entry_name_tidied(span_of(entry->name))) ||
                                             entry_name_is_host(first)
                                         ? ENTRY_URL
                                         : 0);
    struct lead lead =
        look_up(approach->setting->tree, folder, tail(entry, dropped), flags & ~ENTRY_OPTIONAL_FOLDER);
    lead.distance += (unsigned)(dropped + 1) * DISTANCE_PER_DROPPED_FOLDER;
    if (lead.outcome == LEADS_OUTSIDE)
        lead.outcome = LEADS_NOWHERE;
    return lead;
}

struct sample {
    VECTOR(const struct entry *) entries;
    size_t shared; /* leading folders that all have in common */
};

static size_t folders_in_common(const struct entry *a, const struct entry *b, size_t limit)
{
    struct span x = tail(a, 0), y = tail(b, 0);
    size_t count = 0;
    for (struct span folder; count < limit && (folder = entry_name_take_folder(&x)).length &&
                             !span_equals_nocase(folder, "..") &&
                             span_equal(folder, entry_name_take_folder(&y));)
        count++;
    return count;
}

static struct sample take_sample(const struct approach *approach, const struct parsed *parsed, bool absolute)
{
    struct sample sample = { .shared = DROP_LIMIT };
    size_t step = parsed->entries.count / SAMPLE_SIZE + 1, seen = 0;
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (entry->group != approach->group ||
            entry->flags & (ENTRY_NAMELESS | ENTRY_DOUBTFUL | ENTRY_MENTION) ||
            entry->outcome == LEADS_TO_FILE || entry_is_absolute(approach->setting, entry) != absolute)
            continue;
        if (seen++ % step == 0)
            PUSH(sample.entries, entry);
        sample.shared = folders_in_common(sample.entries.items[0], entry, sample.shared);
    }
    return sample;
}

static size_t count_found(const struct approach *approach, const struct sample *sample, struct node *folder,
                          size_t dropped)
{
    size_t found = 0;
    EACH (i, sample->entries) {
        struct lead lead = follow(approach, folder, sample->entries.items[i], dropped);
        found += leads_to_file(lead.outcome) || lead.outcome == LEADS_TO_EXCLUDED ||
                 lead.outcome == LEADS_TO_BARRIER;
    }
    return found;
}

/* The shortest prefix, from `least` folders on, that finds the most. */
static bool best_drop(const struct approach *approach, const struct sample *sample, struct node *folder,
                      size_t least, size_t *drop)
{
    size_t most = 0;
    for (size_t dropped = least; dropped <= sample->shared && most < sample->entries.count; dropped++) {
        size_t found = count_found(approach, sample, folder, dropped);
        if (found > most) {
            most = found;
            *drop = dropped;
        }
    }
    return most;
}

static size_t folders_on_disk(const struct list_location *setting, const struct entry *entry)
{
    struct span path = tail(entry, 0), name;
    struct node *folder = setting->folder;
    size_t count = 0;
    while ((name = entry_name_take_folder(&path)).length && tree_scan(setting->tree, folder) &&
           (folder = node_child(folder, name)))
        count++;
    return count;
}

static bool passes_through(const struct entry *entry, const struct node *folder)
{
    struct span path = tail(entry, 0);
    for (struct span name; (name = entry_name_take_folder(&path)).length;)
        if (span_equals_nocase(name, folder->name))
            return true;
    return false;
}

static void choose_for_absolute(struct approach *approach, const struct sample *sample)
{
    /* A list in a folder of its own may describe the folders beside it. But a path that names the list's
     * folder belongs there, and a namesake further up is another file. */
    for (struct node *folder = approach->setting->folder; folder; folder = folder->parent) {
        if (best_drop(approach, sample, folder, 0, &approach->absolute_drop)) {
            approach->absolute_folder = folder;
            return;
        }
        if (!approach->setting->self || passes_through(sample->entries.items[0], folder))
            break;
    }
}

void approach_choose(struct approach *approach, const struct parsed *parsed, bool any_found_as_listed)
{
    struct sample sample = take_sample(approach, parsed, true);
    if (sample.entries.count)
        choose_for_absolute(approach, &sample);
    free(sample.entries.items);
    if (any_found_as_listed)
        return;
    sample = take_sample(approach, parsed, false);
    if (sample.entries.count && !(sample.entries.items[0]->flags & ENTRY_BAG))
        best_drop(approach, &sample, approach->setting->folder,
                  folders_on_disk(approach->setting, sample.entries.items[0]) + 1, &approach->relative_drop);
    free(sample.entries.items);
}

static struct span prefix_of(const struct entry *entry, size_t dropped)
{
    struct span whole = tail(entry, 0);
    return span_to(whole, whole.length - tail(entry, dropped).length);
}

size_t entry_prefix_length(const struct entry *entry)
{
    if (entry->distance < DISTANCE_PER_DROPPED_FOLDER)
        return 0;
    return (size_t)(tail(entry, entry->distance / DISTANCE_PER_DROPPED_FOLDER - 1).at - entry->name);
}

bool approach_drops_true_path(struct approach *approach, const struct entry *entry)
{
    const struct list_location *setting = approach->setting;
    struct node *folder = approach->absolute_folder && entry_is_absolute(setting, entry)
                              ? approach->absolute_folder
                              : setting->folder;
    struct buffer *path = &approach->scratch;
    buffer_cut(path, 0);
    buffer_format(path, "%s/", setting->tree->real_path);
    node_path(path, folder, NULL);
    buffer_text(path, folder->parent ? "/" : "");
    struct span prefix = prefix_of(entry, entry->distance / DISTANCE_PER_DROPPED_FOLDER - 1);
    return prefix.length < path->length && path->data[path->length - prefix.length - 1] == '/' &&
           span_equal(prefix, span_from(span_of(path->data), path->length - prefix.length));
}

struct lead approach_follow(struct approach *approach, const struct entry *entry)
{
    struct node *folder = approach->setting->folder;
    if (!entry_is_absolute(approach->setting, entry))
        return approach->relative_drop
                   ? follow(approach, folder, entry, approach->relative_drop)
                   : look_up(approach->setting->tree, folder, span_of(entry->name), entry->flags);
    if (approach->absolute_folder)
        return follow(approach, approach->absolute_folder, entry, approach->absolute_drop);
    for (size_t dropped = 0; dropped <= folders_in_common(entry, entry, DROP_LIMIT); dropped++) {
        struct lead lead = follow(approach, folder, entry, dropped);
        if (lead.outcome != LEADS_NOWHERE) {
            struct span prefix = prefix_of(entry, dropped);
            *map_put(&approach->prefixes, prefix.at, prefix.length) = approach;
            return lead;
        }
    }
    return (struct lead){ .outcome = LEADS_NOWHERE };
}

struct node *approach_remainder(const struct approach *approach, const struct entry *entry, struct span *name)
{
    *name = span_of(entry->name);
    if (!entry_is_absolute(approach->setting, entry)) {
        if (approach->relative_drop)
            *name = tail(entry, approach->relative_drop);
        return approach->setting->folder;
    }
    if (approach->absolute_folder) {
        *name = tail(entry, approach->absolute_drop);
        return approach->absolute_folder;
    }
    for (size_t dropped = 0; dropped <= folders_in_common(entry, entry, DROP_LIMIT); dropped++) {
        struct span prefix = prefix_of(entry, dropped);
        if (map_get(&approach->prefixes, prefix.at, prefix.length)) {
            *name = tail(entry, dropped);
            return approach->setting->folder;
        }
    }
    return NULL;
}
