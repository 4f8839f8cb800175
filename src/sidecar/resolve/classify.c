/* The last step of resolving. Each entry that was looked up becomes exactly one of: a claim on a file,
 * present or missing; an error on its list; or a notice. */
#include "placement.h"

#include <stdlib.h>
#include <string.h>

static const struct notice_topic
    not_found = { NOTICE_UNUSED, "no file was found or checked for", "listed name" },
    not_fetched = { NOTICE_UNUSED, "only another of ENA's forms of the data is here, in place of",
                    "listed file" },
    other_version = { NOTICE_UNUSED, "an earlier or unpacked form was not checked for", "listed name" },
    of_folder = { NOTICE_UNUSED, "a digest cannot be checked for", "folder" },
    of_itself = { NOTICE_UNUSED, "a list's digest of itself cannot be right, and was not checked in",
                  "checksum file" },
    not_signed = { NOTICE_UNUSED, "entries outside the signed part were not used for", "listed file" };

enum entry_class { BECOMES_CLAIM, BECOMES_ERROR, BECOMES_NOTICE };

/* The groups and columns of names in which at least one entry found a file. */
struct columns_found {
    bool any_alternative, group[UINT8_MAX + 1], column[UINT8_MAX + 1];
};

/* nginx leaves out every name that starts with a dot, and Apache is often set to. */
static bool may_be_hidden_by_index(const struct list_location *location, const struct entry *entry)
{
    struct store *store = location->tree->store;
    struct span name = entry_name_skip_dot_slash(span_of(entry->name));
    return store_is_on_web(store->location) && !location->tree->outer && !store_is_partial(store) &&
           (span_starts_nocase(name, ".") || span_find(name, "/.") < name.length);
}

static void explain_unmatched(struct resolver *resolver, const struct entry *entry, bool whole_absolute,
                              struct buffer *reason)
{
    struct lookup_result result = { .outcome = entry->outcome };
    if (entry->outcome == LOOKUP_UNREADABLE || entry->outcome == LOOKUP_AMBIGUOUS)
        result = prefix_rule_look_up(resolver_rule_for(resolver, entry->group), entry);
    if (result.outcome == LOOKUP_OUTSIDE) {
        buffer_text(reason, "the entry leads outside the delivery, so it was not read");
    } else if (result.outcome == LOOKUP_UNREADABLE) {
        node_path(reason, result.nodes[0], NULL);
        buffer_format(reason, ": %s", node_problem(result.nodes[0]));
    } else if (result.outcome == LOOKUP_AMBIGUOUS) {
        buffer_text(reason, "the entry is ambiguous: it could mean ");
        lookup_describe_candidates(reason, &result);
    } else if (!text_is_utf8(span_of(entry->name))) {
        buffer_text(
            reason,
            "the listed name is not UTF-8; if the list is in another encoding, name it with --encoding");
    } else if (may_be_hidden_by_index(resolver->location, entry)) {
        buffer_text(reason, "index pages often hide a name that starts with a dot; to ask for it, name the "
                            "URL of the checksum file");
    } else if (whole_absolute && entry->name[0] == '/') {
        buffer_text(reason, "absolute paths are looked up inside the delivery only; to check this one, "
                            "verify the list with --root /");
    }
}

bool unmatched_entry_place(struct unmatched_entry *unmatched, struct tree *tree, struct node *folder,
                           struct span name, unsigned entry_flags, struct arena *arena)
{
    struct buffer text = { 0 }, simple = { 0 };
    entry_name_for_report(&text, name, entry_flags);
    struct span rest = { text.data, text.length };
    struct node *start = folder;
    if (folder && lookup_simplify_path(&simple, &folder, rest)) {
        rest = (struct span){ simple.data, simple.length };
    } else {
        /* Reported from the root, so that the path reads the same wherever the list is. */
        folder = tree->root;
        for (; start && start->parent && span_starts_nocase(rest, "../"); start = start->parent)
            rest = span_from(rest, 3);
    }
    bool on_disk = false;
    for (struct node *child; (child = node_child(folder, span_to(rest, span_index(rest, '/'))));) {
        on_disk = span_index(rest, '/') == rest.length;
        if (on_disk || !node_is_scanned(child) || node_problem(child))
            break;
        folder = child;
        span_split(&rest, '/');
    }
    unmatched->folder = folder;
    unmatched->name = arena_copy(arena, rest.at, rest.length);
    buffer_free(&text);
    buffer_free(&simple);
    return rest.length && !on_disk;
}

/* For a URL that none in its column shows the place of: that of another column's, or else its last part. */
static struct node *place_url(struct resolver *resolver, const struct entry *entry, struct span *name)
{
    struct node *folder = NULL;
    for (size_t i = 0; i < resolver->rules.count && !folder; i++)
        folder = prefix_rule_remainder(&resolver->rules.items[i], entry, name);
    *name = span_to(*name, span_index(*name, '?'));
    size_t slash = span_last_index(*name, '/');
    if (folder || slash + 1 >= name->length)
        return folder;
    *name = span_from(*name, slash + 1);
    return resolver->location->folder;
}

/* Adds the path at which an entry with no file is reported. Returns the folder that it starts at, or NULL for
 * an absolute one. A link to a file that was not expected here is left whole. */
static struct node *add_path_of_unmatched(struct resolver *resolver, const struct entry *entry,
                                          bool is_expected, struct buffer *out)
{
    const struct list_location *location = resolver->location;
    struct span name;
    if (location->placement && location->placement->missing.folder) {
        struct node *placed = placement_missing_path(location, entry, out);
        if (placed)
            return placed;
    }
    struct node *folder = prefix_rule_remainder(resolver_rule_for(resolver, entry->group), entry, &name);
    if (is_expected && entry_name_is_url(span_of(entry->name)) && entry_is_absolute(location, entry)) {
        name = span_to(name, span_index(name, '?'));
        folder = folder ? folder : place_url(resolver, entry, &name);
    }
    buffer_add(out, name.at, name.length);
    return folder;
}

static struct unmatched_entry unmatched_entry_of(struct resolver *resolver, const struct entry *entry,
                                                 bool is_expected)
{
    struct arena *names = &resolver->parsed->names;
    struct unmatched_entry unmatched = { .missing = entry->outcome == LOOKUP_NOT_FOUND,
                                         .unreadable = entry->outcome == LOOKUP_UNREADABLE,
                                         .excluded = entry->outcome == LOOKUP_EXCLUDED,
                                         .claims = entry->claims };
    struct buffer path = { 0 }, reason = { 0 };
    struct node *folder = add_path_of_unmatched(resolver, entry, is_expected, &path);
    struct span name = span_of(buffer_string(&path));
    explain_unmatched(resolver, entry, !folder, &reason);
    unmatched.reason = reason.length ? arena_text(names, reason.data) : NULL;
    buffer_free(&reason);
    if (!unmatched_entry_place(&unmatched, resolver->location->tree, folder, name, entry->flags, names)) {
        /* An entry with a closer name took that file, so this one must not be reported under the same path.
         */
        unmatched.folder = resolver->location->folder;
        unmatched.name = entry->name;
    }
    buffer_free(&path);
    return unmatched;
}

static enum entry_class make_notice(struct resolver *resolver, struct entry *entry,
                                    const struct notice_topic *topic)
{
    struct buffer path = { 0 };
    if (entry->node) {
        node_path(&path, entry->node, NULL);
    } else {
        struct unmatched_entry unmatched = unmatched_entry_of(resolver, entry, false);
        node_path_of_name(&path, unmatched.folder, unmatched.name);
    }
    path_tally_add(notices_tally(&resolver->parsed->notices, topic), buffer_string(&path));
    buffer_free(&path);
    entry->node = NULL;
    return BECOMES_NOTICE;
}

static void mark_relocation(struct resolver *resolver, struct entry *entry)
{
    if (entry->distance >= DISTANCE_PER_DROPPED_FOLDER) {
        struct prefix_rule *rule = resolver_rule_for(resolver, entry->group);
        if (!prefix_rule_drops_real_path(rule, entry))
            entry->relocation |= RELOCATED_BY_PREFIX;
        /* Files downloaded by URL normally end up in one folder, so that is no move. For paths it is, if they
         * had different prefixes. */
        if (entry->relocation & RELOCATED_BY_PREFIX && rule->prefixes.count > 1 &&
            !entry_name_is_url(span_of(entry->name)))
            entry->relocation |= RELOCATED_BY_FOLDER;
    }
    /* Some senders list a file's own name with the digest of what they sent. */
    uint8_t form = entry->outcome == LOOKUP_FOUND_ENCRYPTED    ? CLAIM_UNPACKED | CLAIM_EITHER_FORM
                   : entry->outcome == LOOKUP_FOUND_COMPRESSED ? CLAIM_UNPACKED
                                                               : 0;
    for (struct claim *claim = entry->claims; claim; claim = claim->next)
        claim->flags |= (entry->relocation ? CLAIM_RELOCATED : 0) | form;
}

static enum entry_class classify_found(struct resolver *resolver, struct entry *entry)
{
    bool has_digest = entry->claims->algorithm;
    bool is_itself = entry->node == resolver->location->self;
    bool is_folder = entry->node->kind == NODE_FOLDER &&
                     (!has_digest || entry->flags & (ENTRY_MAY_BE_FOLDER | ENTRY_DOUBTFUL));
    if (!is_itself && !is_folder)
        mark_relocation(resolver, entry);
    else if (has_digest)
        return make_notice(resolver, entry, is_itself ? &of_itself : &of_folder);
    else
        entry->node = NULL; /* it claims only that the path exists, and it does */
    return BECOMES_CLAIM;
}

static enum entry_class classify_entry(struct resolver *resolver, const struct columns_found *present,
                                       struct entry *entry)
{
    if (entry->outcome == LOOKUP_ENTRY_DAMAGED)
        return BECOMES_ERROR;
    if (entry->node)
        return classify_found(resolver, entry);
    if (entry->flags & ENTRY_OTHER_VERSION)
        return make_notice(resolver, entry, &other_version);
    if (entry->flags & ENTRY_ALTERNATIVE && present->any_alternative && !present->group[entry->group])
        return make_notice(resolver, entry, &not_fetched);
    bool column_is_delivered =
        entry->column && present->column[entry->column] && entry->outcome == LOOKUP_NOT_FOUND &&
        (entry->flags & ENTRY_KEPT_ELSEWHERE || (file_name_is_unmistakable(span_of(entry->name)) &&
                                                 !entry_name_looks_absolute(span_of(entry->name))));
    if (entry->flags & ENTRY_DOUBTFUL && !column_is_delivered)
        return make_notice(resolver, entry, &not_found);
    struct unmatched_entry unmatched = unmatched_entry_of(resolver, entry, true);
    PUSH(resolver->parsed->unmatched, unmatched);
    return BECOMES_CLAIM;
}

static void add_notices_on_list(struct resolver *resolver)
{
    const struct list_location *location = resolver->location;
    struct parsed *parsed = resolver->parsed;
    struct buffer path = { 0 };
    if (location->self)
        node_path(&path, location->self, NULL);
    EACH (i, parsed->unused)
        path_tally_add(notices_tally(&parsed->notices, &parsed->unused.items[i].topic),
                       location->self ? path.data : location->name);
    if (parsed->unsigned_names.count) {
        buffer_cut(&path, 0);
        node_path(&path, location->folder, NULL);
        path_tally_merge(notices_tally(&parsed->notices, &not_signed), &parsed->unsigned_names, path.data);
        parsed->counts.read += parsed->unsigned_names.count;
        parsed->counts.notices += parsed->unsigned_names.count;
    }
    buffer_free(&path);
}

void resolver_classify_entries(struct resolver *resolver)
{
    struct parsed *parsed = resolver->parsed;
    struct entry_counts *counts = &parsed->counts;
    struct columns_found present = { .any_alternative = false };
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (entry->node && entry->flags & ENTRY_ALTERNATIVE)
            present.any_alternative = present.group[entry->group] = true;
        present.column[entry->column] |= entry->node && entry->node->kind != NODE_FOLDER;
    }
    int64_t *const counters[] = { [BECOMES_CLAIM] = &counts->claims,
                                  [BECOMES_ERROR] = &counts->errors,
                                  [BECOMES_NOTICE] = &counts->notices };
    EACH (i, parsed->entries)
        ++*counters[classify_entry(resolver, &present, &parsed->entries.items[i])];
    add_notices_on_list(resolver);
    if (counts->claims + counts->errors + counts->notices != counts->read && !parsed->damage_count++)
        buffer_text(&parsed->problem, "sumsight lost count of its entries; please report this");
}
