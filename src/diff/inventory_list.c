/* A checksum file's entries as an inventory. There is no tree to ask, so names are taken as they stand. */
#include "../sidecar/entry_name.h"
#include "inventory.h"

#include <string.h>

struct list_reading {
    struct inventory *inventory;
    struct span subject; /* the file that the list is named after */
    bool is_padded;
    struct buffer path;
    size_t nameless_count;
    struct path_tally no_files;
};

/* Blanks, quotes or a star around most names are the list's layout. Around a few, they are part of the name.
 */
static bool pads_its_names(const struct parsed *parsed)
{
    size_t padded = 0;
    EACH (i, parsed->entries) {
        struct span name = span_of(parsed->entries.items[i].name);
        padded += entry_name_tidied(name).length != name.length;
    }
    return padded * 2 > parsed->entries.count;
}

static bool is_of_no_file(const struct entry *entry)
{
    if (entry->flags & ENTRY_OTHER_VERSION)
        return true;
    return !entry->claims->algorithm && (entry->flags & (ENTRY_DOUBTFUL | ENTRY_MAY_BE_FOLDER) ||
                                         span_ends_nocase(span_of(entry->name), "/"));
}

static struct span path_of(struct list_reading *reading, const struct entry *entry)
{
    struct span name = span_of(entry->name);
    if (entry->flags & ENTRY_NAMELESS || (entry_names_standard_input(entry) && reading->subject.length)) {
        reading->nameless_count++;
        return reading->subject.length ? reading->subject : span_of("-");
    }
    if (entry->flags & ENTRY_LITERAL)
        return name;
    name = reading->is_padded ? entry_name_tidied(name) : name;
    buffer_cut(&reading->path, 0);
    if (entry->flags & ENTRY_URL)
        entry_name_add_url_decoded(&reading->path, name, false);
    else if (entry->flags & ENTRY_BAG)
        entry_name_add_bag_decoded(&reading->path, name);
    else if (span_index(name, '\\') < name.length)
        entry_name_add_with_slashes(&reading->path, name);
    else
        return name;
    return (struct span){ reading->path.data, reading->path.length };
}

static void take_entry(struct list_reading *reading, struct entry *entry)
{
    if (is_of_no_file(entry)) {
        path_tally_add(&reading->no_files, entry->name);
        entry->name = NULL;
        return;
    }
    entry->name = inventory_keep_path(reading->inventory, path_of(reading, entry));
    int64_t size = entry->claims->flags & CLAIM_SIZE_IN_BLOCKS ? -1 : entry->claims->size;
    inventory_add(reading->inventory, entry->name, entry->claims, size);
}

static void add_notices(struct list_reading *reading, struct parsed *parsed)
{
    struct inventory *inventory = reading->inventory;
    struct buffer text = { 0 };
    inventory->is_damaged = parsed->damage_count || (reading->nameless_count && inventory->files.count > 1);
    inventory->is_partial = inventory->is_damaged || parsed->unsigned_names.count;
    if (inventory->is_damaged) {
        buffer_format(&text, "it is damaged: %s",
                      parsed->damage_count ? parsed->problem.data : "a digest names no file");
        inventory_add_notice(inventory, text.data);
    }
    EACH (i, parsed->unused) {
        struct span reason = span_of(parsed->unused.items[i].topic.reason);
        buffer_cut(&text, 0);
        buffer_add(&text, reason.at, reason.length - (span_ends_nocase(reason, " in") ? 3 : 0));
        inventory_add_notice(inventory, text.data);
    }
    inventory_add_tally_notice(inventory, "entries outside the signed part were not used",
                               &parsed->unsigned_names);
    inventory_add_tally_notice(inventory,
                               "names that may be titles, folders or earlier forms were not compared",
                               &reading->no_files);
    buffer_free(&text);
}

void inventory_take_list(struct inventory *inventory, struct parsed *parsed, const char *file_name)
{
    struct list_reading reading = {
        .inventory = inventory,
        .subject = span_to(span_of(file_name), sidecar_name_of(file_name).subject_length),
        .is_padded = pads_its_names(parsed),
    };
    EACH (i, parsed->entries)
        take_entry(&reading, &parsed->entries.items[i]);
    arena_adopt(&inventory->text, &parsed->claims);
    inventory_finish(inventory);
    inventory->is_nameless = reading.nameless_count && inventory->files.count == 1;
    add_notices(&reading, parsed);
    buffer_free(&reading.path);
}
