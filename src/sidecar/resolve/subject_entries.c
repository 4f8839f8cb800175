/* Giving a sidecar's entries to the file that it is named after. */
#include "resolver.h"
#include "subject.h"

static bool names_one_file(const struct parsed *parsed, const struct entry **named)
{
    *named = NULL;
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (entry->flags & (ENTRY_NAMELESS | ENTRY_MENTION))
            continue;
        if (*named && !entry_has_same_name(*named, entry))
            return false;
        *named = entry;
    }
    return true;
}

/* In orders.ctl, the name "orders" or that of a table. */
static bool is_label_of_subject(const struct resolver *resolver, const struct entry *entry)
{
    return resolver->parsed->control &&
           ((entry->flags & ENTRY_DOUBTFUL && !file_name_is_unmistakable(span_of(entry->name))) ||
            span_equal(span_of(entry->name), subject_name(resolver->location)));
}

static void assign_to_subject(struct resolver *resolver, struct entry *entry,
                              const struct lookup_result *subject)
{
    struct parsed *parsed = resolver->parsed;
    struct span name = subject_name(resolver->location);
    if (subject->outcome == LOOKUP_AMBIGUOUS) {
        entry_mark_damaged(parsed, entry, "the digest names no file, and could be that of ", subject);
        return;
    }
    entry_set_result(entry, subject);
    entry->distance = 0;
    if (entry->flags & ENTRY_NAMELESS || span_equal(span_of(path_base(entry->name)), name) ||
        is_label_of_subject(resolver, entry)) {
        entry->name = subject->outcome ? arena_copy(&parsed->names, name.at, name.length)
                                       : subject_name_if_missing(resolver->location, &parsed->names);
        entry->flags = ENTRY_LITERAL;
    } else {
        entry->relocation = RELOCATED_BY_NAME;
    }
    /* x.tar.md5 beside x.tar.gz may be of either. */
    for (struct claim *claim = entry->claims; claim && entry->outcome == LOOKUP_FOUND_COMPRESSED;
         claim = claim->next)
        claim->flags |= CLAIM_EITHER_FORM;
}

/* Other programs keep .meta and .done files too, with digests that are not those of the file beside them. */
static bool may_describe_subject(const struct parsed *parsed)
{
    bool has_counts = parsed->bare_numbers.count || parsed->has_unused_count;
    for (size_t i = 0; parsed->control && i < parsed->entries.count && !has_counts; i++)
        has_counts = entry_has_count(&parsed->entries.items[i]);
    return !parsed->control || has_counts || parsed->marker;
}

bool resolver_has_one_subject(const struct list_location *location, const struct parsed *parsed)
{
    const struct entry *named;
    return subject_name(location).length && names_one_file(parsed, &named) && may_describe_subject(parsed);
}

/* batch.ctl may be named after no file, and count the records of them all. */
static bool is_count_of_unknown_file(const struct list_location *location, const struct entry *entry,
                                     const struct lookup_result *subject)
{
    return entry->flags & ENTRY_NAMELESS && !entry->claims->algorithm &&
           (subject->outcome == LOOKUP_AMBIGUOUS ||
            (subject->outcome == LOOKUP_FOUND && subject->nodes[0]->kind == NODE_FOLDER) ||
            (subject->outcome == LOOKUP_NOT_FOUND && !file_name_is_unmistakable(subject_name(location))));
}

static void doubt_subject(struct resolver *resolver, struct entry *entry)
{
    struct span name = subject_name(resolver->location);
    entry->name = arena_copy(&resolver->parsed->names, name.at, name.length);
    entry->flags = ENTRY_LITERAL | ENTRY_DOUBTFUL;
}

/* Entries with no name, and the only entry of a sidecar that is named after a file, describe that file. */
static void give_entries_to_subject(struct resolver *resolver)
{
    const struct list_location *location = resolver->location;
    struct parsed *parsed = resolver->parsed;
    const struct entry *named;
    bool single = names_one_file(parsed, &named), has_subject = resolver_has_one_subject(location, parsed);
    bool not_found_as_named = named && single &&
                              (named->outcome == LOOKUP_NOT_FOUND ||
                               (named->outcome == LOOKUP_OUTSIDE &&
                                span_equal(span_of(path_base(named->name)), subject_name(location))));
    struct lookup_result subject = { .outcome = LOOKUP_NOT_FOUND };
    if (has_subject && (!named || not_found_as_named))
        subject = subject_find(location, !named || is_label_of_subject(resolver, named));
    /* If the list is damaged and its subject is absent, a nameless digest has probably lost its name. */
    bool usable = has_subject && (!named || lookup_found_file(subject.outcome)) &&
                  !(subject.outcome == LOOKUP_NOT_FOUND && parsed->damage_count);
    const struct node *named_file =
        single && named && named->node && span_equal(span_of(named->node->name), subject_name(location))
            ? named->node
            : NULL;
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        if (entry->flags & ENTRY_MENTION)
            continue;
        if (named_file && entry->node == named_file)
            entry->distance = 0; /* the list is named after this file, so the entry's folders do not matter */
        if (usable && is_count_of_unknown_file(location, entry, &subject))
            doubt_subject(resolver, entry);
        else if (usable)
            assign_to_subject(resolver, entry, &subject);
        else if (entry->flags & ENTRY_NAMELESS && named_file)
            entry_set_result(entry, &(struct lookup_result){ .outcome = LOOKUP_FOUND,
                                                             .nodes = { (struct node *)named_file } });
        else if (entry->flags & ENTRY_NAMELESS)
            entry_mark_damaged(parsed, entry, "the digest names no file", NULL);
    }
}

/* Their file was found in another folder, so it must not be looked for beside the list. */
static void name_placed_entries(struct resolver *resolver)
{
    struct span name = subject_name(resolver->location);
    EACH (i, resolver->parsed->entries) {
        struct entry *entry = &resolver->parsed->entries.items[i];
        if (!(entry->flags & ENTRY_NAMELESS) || !entry->node)
            continue;
        entry->name = arena_copy(&resolver->parsed->names, name.at, name.length);
        entry->flags = ENTRY_LITERAL;
    }
}

void resolver_apply_subject(struct resolver *resolver)
{
    if (resolver->location->placement)
        name_placed_entries(resolver);
    give_entries_to_subject(resolver);
}

bool resolver_finds_subject(const struct list_location *location, const struct parsed *parsed)
{
    const struct entry *named;
    if (!resolver_has_one_subject(location, parsed) || !names_one_file(parsed, &named))
        return false;
    bool by_stem = !named || !file_name_is_unmistakable(span_of(named->name));
    return subject_find(location, by_stem).outcome != LOOKUP_NOT_FOUND;
}
