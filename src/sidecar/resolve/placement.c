/* Choosing one base for all the entries of a stray list, and the place where its missing files are reported.
 */
#include "placement.h"
#include "subject.h"

#define SAMPLE_SIZE 500

struct choice {
    const struct list_location *location;
    struct parsed *parsed;
    struct placement *placement;
    size_t most_folders; /* that an entry has */
    bool has_one_file;

    struct entry_base best;
    bool searches, is_tied;
    size_t found;
    uintptr_t files; /* a sum that tells whether two bases found the same ones */
};

static void try_base(struct choice *choice, struct entry_base base, bool searches)
{
    const struct parsed *parsed = choice->parsed;
    choice->placement->base = base;
    choice->placement->searches = searches;
    size_t found = 0;
    uintptr_t files = 0;
    /* A search costs little for each entry, and so also serves a long list of which few files came. */
    size_t step = parsed->entries.count / SAMPLE_SIZE + 1;
    for (size_t i = 0; i < parsed->entries.count; i += searches && !choice->found ? 1 : step) {
        struct lookup_result result =
            placement_look_up(choice->location, &parsed->entries.items[i], choice->has_one_file);
        if (result.outcome == LOOKUP_EXCLUDED || (result.outcome && result.nodes[0]->kind != NODE_FOLDER)) {
            found++;
            files += (uintptr_t)result.nodes[0];
        }
    }
    if (found > choice->found) {
        choice->best = base;
        choice->searches = searches;
        choice->found = found;
        choice->files = files;
        choice->is_tied = false;
    } else if (found == choice->found && files != choice->files && !searches) {
        choice->is_tied = true;
    }
}

static void try_folder(struct choice *choice, struct node *folder)
{
    if (!folder || !tree_scan(choice->location->tree, folder))
        return;
    for (size_t drop = 0; drop < choice->most_folders; drop++)
        try_base(choice, (struct entry_base){ folder, drop }, false);
    try_base(choice, (struct entry_base){ folder, DROP_ALL_FOLDERS }, false);
}

/* For md5/sub, the folder sub below `top`; or NULL. */
static struct node *mirror_of(struct tree *tree, struct node *folder, const struct node *side,
                              struct node *top)
{
    if (folder == side)
        return top;
    struct node *above = mirror_of(tree, folder->parent, side, top);
    return above && tree_scan(tree, above) ? node_child(above, span_of(folder->name)) : NULL;
}

static void try_with_mirror(struct choice *choice, struct node *top)
{
    const struct list_location *location = choice->location;
    struct node *side = side_folder_of(location->folder);
    try_folder(choice, top);
    if (side && side != location->folder)
        try_folder(choice, mirror_of(location->tree, location->folder, side, top));
}

static void try_data_folders(struct choice *choice, struct node *outer)
{
    for (struct span rest = span_of(DATA_FOLDER_NAMES), name; (name = span_word(&rest)).length;) {
        const struct name_match *match = tree_find_ignoring_case(choice->location->tree, outer, name);
        for (; match; match = match->next)
            if (match->node != choice->location->folder)
                try_with_mirror(choice, match->node);
    }
}

static struct node *find_named_folder(const struct list_location *location)
{
    struct span name = span_of(location->name), subject = subject_name(location);
    name = subject.length ? subject : span_to(name, span_last_index(name, '.'));
    struct node *folder = node_child(described_folder_of(location->folder), name);
    return folder && folder->kind == NODE_FOLDER && !folder_name_is_side(folder->name) ? folder : NULL;
}

static void try_everywhere(struct choice *choice)
{
    const struct list_location *location = choice->location;
    struct node *outer = placement_outer_folder(location), *folder = location->folder;
    for (size_t depth = 0; folder && depth <= PLACEMENT_DEPTH_LIMIT; folder = folder->parent, depth++)
        (folder == outer ? try_with_mirror : try_folder)(choice, folder);
    choice->placement->named_folder = find_named_folder(location);
    try_folder(choice, choice->placement->named_folder);
    if (outer && tree_scan(location->tree, outer))
        try_data_folders(choice, outer);
    /* Where the sisters of x.md5 have their files beside them, so would it. */
    bool stays = choice->placement->has_settled_sisters && choice->has_one_file;
    if (!stays)
        try_base(choice, (struct entry_base){ location->folder }, true);
    if (outer)
        try_base(choice, (struct entry_base){ outer }, true);
}

static size_t choose_base(const struct list_location *location, struct parsed *parsed)
{
    struct choice choice = { location, parsed, location->placement,
                             .has_one_file = resolver_has_one_subject(location, parsed) };
    EACH (i, parsed->entries) {
        struct listed_path path;
        listed_path_read(&path, location, &parsed->entries.items[i], false);
        choice.most_folders = MAX(choice.most_folders + 1, path.count) - 1;
        buffer_free(&path.text);
    }
    choice.placement->is_of_lines = parsed->syntax == SYNTAX_LINES;
    try_everywhere(&choice);
    choice.placement->base = choice.is_tied ? (struct entry_base){ 0 } : choice.best;
    choice.placement->searches = choice.searches;
    return choice.placement->base.folder ? choice.found : 0;
}

void entry_base_merge(struct entry_base *base, const struct entry_base *other)
{
    if (!other->folder)
        return;
    if (!base->folder)
        *base = *other;
    while (!node_is_within(other->folder, base->folder))
        base->folder = base->folder->parent;
    base->drop = base->drop == other->drop ? base->drop : DROP_ALL_FOLDERS;
    base->is_mirrored |= other->is_mirrored;
}

/* The base from which an entry would lead straight to the file that it found. */
static struct entry_base base_of_found(const struct list_location *location, const struct entry *entry)
{
    const struct placement *placement = location->placement;
    struct entry_base base = placement->base;
    if (placement->searches) {
        struct listed_path path;
        listed_path_read(&path, location, entry, true);
        size_t kept = 1;
        base.folder = entry->node->parent;
        for (; base.folder != placement->base.folder && kept < path.count &&
               span_equals_nocase(path.parts[kept], base.folder->name);
             kept++)
            base.folder = base.folder->parent;
        base.drop = kept == 1 ? DROP_ALL_FOLDERS : path.count - kept;
        buffer_free(&path.text);
    }
    const struct node *side = side_folder_of(location->folder), *own = location->folder;
    struct node *above = base.folder;
    for (; side && own != side && above->parent && span_equals_nocase(span_of(own->name), above->name);
         own = own->parent)
        above = above->parent;
    base.is_mirrored = own == side && side != location->folder;
    base.folder = base.is_mirrored ? above : base.folder;
    return base;
}

static void choose_place_of_missing(const struct list_location *location, const struct parsed *parsed,
                                    size_t found)
{
    struct placement *placement = location->placement;
    struct entry_base *missing = &placement->missing;
    *missing = placement->searches || found ? (struct entry_base){ 0 } : placement->base;
    EACH (i, parsed->entries) {
        if (parsed->entries.items[i].node) {
            struct entry_base base = base_of_found(location, &parsed->entries.items[i]);
            entry_base_merge(missing, &base);
        }
    }
    /* A file that is missing is not in the folder of the one sample that came. */
    while (placement->searches && missing->folder && missing->folder != placement->base.folder &&
           node_is_within(missing->folder, placement->base.folder)) {
        unsigned traits = folder_traits(missing->folder->name);
        if (traits & FOLDER_DATA || (found > 1 && !(traits & FOLDER_NUMBERED)))
            break;
        missing->folder = missing->folder->parent;
    }
}

size_t placement_choose(const struct list_location *location, struct parsed *parsed)
{
    if (!choose_base(location, parsed) && !resolver_split_off_numbers(location, parsed, choose_base))
        return 0;
    sidecar_count_found(location, parsed);
    size_t found = 0; /* with the names that have no digest */
    EACH (i, parsed->entries)
        found += parsed->entries.items[i].node != NULL;
    choose_place_of_missing(location, parsed, found);
    return found;
}
