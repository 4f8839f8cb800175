/* Matching all of a sidecar's entries to files. */
#include "placement.h"
#include "subject.h"

#include <stdlib.h>
#include <string.h>

static void set_result(struct entry *entry, const struct lookup_result *result)
{
    entry->outcome = (uint8_t)result->outcome;
    entry->node = lookup_found_file(result->outcome) ? result->nodes[0] : NULL;
    entry->distance = (uint16_t)result->distance;
    entry->relocation =
        (result->other_case ? RELOCATED_BY_CASE : 0) | (result->was_decoded ? RELOCATED_BY_DECODING : 0);
}

struct prefix_rule *resolver_rule_for(struct resolver *resolver, uint8_t group)
{
    EACH (i, resolver->rules)
        if (resolver->rules.items[i].group == group)
            return &resolver->rules.items[i];
    PUSH(resolver->rules, (struct prefix_rule){ .location = resolver->location, .group = group });
    return &resolver->rules.items[resolver->rules.count - 1];
}

static void resolver_free(struct resolver *resolver)
{
    EACH (i, resolver->rules) {
        map_free(&resolver->rules.items[i].prefixes);
        buffer_free(&resolver->rules.items[i].scratch);
    }
    free(resolver->rules.items);
}

static bool is_found(const struct entry *entry)
{
    return entry->node && !(entry->flags & ENTRY_MENTION);
}

static bool names_standard_input(const struct entry *entry)
{
    return !(entry->flags & ENTRY_MENTION) &&
           span_among_nocase(span_trim(span_of(entry->name)), "- stdin (stdin) /dev/stdin *-");
}

static size_t find_all_placed(const struct list_location *location, struct parsed *parsed)
{
    EACH (i, parsed->entries)
        if (names_standard_input(&parsed->entries.items[i]))
            parsed->entries.items[i].flags |= ENTRY_NAMELESS;
    bool has_one_subject = resolver_has_one_subject(location, parsed);
    size_t found = 0;
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        struct lookup_result result = placement_look_up(location, entry, has_one_subject);
        set_result(entry, &result);
        entry->relocation = entry->node ? RELOCATED_BY_PLACEMENT : 0;
        found += is_found(entry);
    }
    return found;
}

/* Returns how many entries found a file. Mentions are not counted, and do not affect the choice of prefix. */
static size_t find_all(struct resolver *resolver)
{
    const struct list_location *location = resolver->location;
    struct parsed *parsed = resolver->parsed;
    if (location->placement && location->placement->base.folder)
        return find_all_placed(location, parsed);
    bool found_as_listed[256] = { false };
    size_t found = 0;
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        struct lookup_result result = { .outcome = LOOKUP_NOT_FOUND };
        if (!(entry->flags & (ENTRY_NAMELESS | ENTRY_OTHER_VERSION)) && !entry_is_absolute(location, entry))
            result = lookup_name(location, location->folder, span_of(entry->name), entry->flags);
        set_result(entry, &result);
        if (result.outcome == LOOKUP_NOT_FOUND && names_standard_input(entry))
            entry->flags |= ENTRY_NAMELESS;
        found_as_listed[entry->group] |= result.outcome != LOOKUP_NOT_FOUND &&
                                         !(entry->flags & ENTRY_MENTION) &&
                                         !(entry->node && entry->node == location->self);
        found += is_found(entry);
        resolver_rule_for(resolver, entry->group);
    }
    if (found == parsed->entries.count)
        return found;
    EACH (i, resolver->rules)
        prefix_rule_choose(&resolver->rules.items[i], parsed,
                           found_as_listed[resolver->rules.items[i].group]);
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        struct prefix_rule *rule = resolver_rule_for(resolver, entry->group);
        if (entry->outcome != LOOKUP_NOT_FOUND || entry->flags & (ENTRY_NAMELESS | ENTRY_OTHER_VERSION) ||
            (!rule->relative_drop && !entry_is_absolute(location, entry)))
            continue;
        struct lookup_result result = prefix_rule_look_up(rule, entry);
        set_result(entry, &result);
        found += is_found(entry);
    }
    return found;
}

size_t sidecar_count_found(const struct list_location *location, struct parsed *parsed)
{
    struct resolver resolver = { .location = location, .parsed = parsed };
    size_t found = tree_scan(location->tree, location->folder) ? find_all(&resolver) : 0;
    resolver_free(&resolver);
    return found;
}

struct node *sidecar_find_file(const struct list_location *location, struct span name)
{
    struct parsed one = { 0 };
    PUSH(one.entries, (struct entry){ .name = arena_copy(&one.names, name.at, name.length) });
    sidecar_count_found(location, &one);
    struct node *node = one.entries.items[0].outcome == LOOKUP_FOUND ? one.entries.items[0].node : NULL;
    parsed_free(&one);
    return node && node->kind != NODE_FOLDER ? node : NULL;
}

/* In "digest 812 a.csv" the number is a size or a count, but in "digest 01 intro.wav" it is not. Only the
 * disk can tell. */
static bool split_off_numbers(const struct list_location *location, struct parsed *parsed, uint8_t columns,
                              count_found_fn *count_found)
{
    struct parsed trial = { 0 };
    size_t count = parsed->entries.count;
    while (count && parsed->entries.items[count - 1].flags & ENTRY_MENTION)
        count--;
    for (size_t i = 0; i < count; i++) {
        struct entry entry = parsed->entries.items[i];
        struct span name = span_of(entry.name);
        uint8_t taken = 0;
        while (taken < columns && entry_name_take_number(entry.flags, &name) >= 0)
            taken++;
        if (taken < columns)
            break;
        entry.name = arena_copy(&parsed->names, name.at, name.length);
        PUSH(trial.entries, entry);
    }
    bool better = trial.entries.count == count && count_found(location, &trial);
    for (size_t i = 0; better && i < trial.entries.count; i++) {
        struct entry *entry = &parsed->entries.items[i];
        struct span name = span_of(entry->name);
        for (uint8_t column = 0; column < columns; column++)
            PUSH(parsed->bare_numbers,
                 (struct bare_number){ .entry = (uint32_t)i,
                                       .column = column,
                                       .flags = BARE_LIKELY_SIZE,
                                       .value = entry_name_take_number(entry->flags, &name) });
        entry->name = trial.entries.items[i].name;
    }
    parsed_free(&trial);
    return better;
}

bool resolver_split_off_numbers(const struct list_location *location, struct parsed *parsed,
                                count_found_fn *count_found)
{
    return split_off_numbers(location, parsed, 1, count_found) ||
           split_off_numbers(location, parsed, 2, count_found);
}

/* "digest Ua.csv" is from shasum -U, but "digest USA.csv" may be from md5 -r. Only the disk can tell. */
static void drop_mode_marks(const struct list_location *location, struct parsed *parsed)
{
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (!(entry->flags & (ENTRY_MODE_FIRST | ENTRY_MENTION)))
            return;
    }
    size_t as_listed = sidecar_count_found(location, parsed);
    EACH (i, parsed->entries)
        parsed->entries.items[i].name += !!(parsed->entries.items[i].flags & ENTRY_MODE_FIRST);
    size_t without_mark = sidecar_count_found(location, parsed);
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        entry->name -= entry->flags & ENTRY_MODE_FIRST && without_mark <= as_listed;
        entry->flags &= ~ENTRY_MODE_FIRST;
    }
}

static struct span bare_name(const struct entry *entry, bool tidied)
{
    struct span name = tidied ? entry_name_tidied(span_of(entry->name)) : span_of(entry->name);
    return entry_name_skip_dot_slash(name);
}

/* Sections of one list may pad a name differently, but then they are of different algorithms. */
static bool is_same_name(const struct entry *a, const struct entry *b)
{
    bool other_section = a->claims->algorithm != b->claims->algorithm;
    bool alternatives = a->flags & b->flags & ENTRY_ALTERNATIVE && a->group != b->group;
    return alternatives || span_equal(bare_name(a, other_section), bare_name(b, other_section));
}

static bool has_file(const struct entry *entry, bool encrypted)
{
    return entry->node && (entry->outcome == LOOKUP_FOUND_ENCRYPTED) == encrypted;
}

/* Two different names must not resolve to one file. The closer one keeps it, and the other is not found. A
 * list may well give both x.csv and x.csv.gpg, so the entries for plain text are compared apart. */
static void drop_looser_duplicates(struct parsed *parsed, bool encrypted)
{
    struct map closest = { 0 };
    for (int pass = 0; pass < 2; pass++) {
        EACH (i, parsed->entries) {
            struct entry *entry = &parsed->entries.items[i];
            /* First the entries found by an altered name, then the exact ones that found the same files. */
            if (!has_file(entry, encrypted) ||
                (pass ? entry->distance || !map_get(&closest, &entry->node, sizeof(struct node *))
                      : !entry->distance))
                continue;
            struct entry **best = (struct entry **)map_put(&closest, &entry->node, sizeof(struct node *));
            if (!*best || entry->distance < (*best)->distance)
                *best = entry;
        }
    }
    for (size_t i = 0; closest.count && i < parsed->entries.count; i++) {
        struct entry *entry = &parsed->entries.items[i];
        if (has_file(entry, encrypted) && entry->distance &&
            !is_same_name(entry, map_get(&closest, &entry->node, sizeof(struct node *))))
            set_result(entry, &(struct lookup_result){ .outcome = LOOKUP_NOT_FOUND });
    }
    map_free(&closest);
}

/* An ambiguous name is not found if every candidate is also listed by its exact name. */
static void drop_false_ambiguities(struct resolver *resolver)
{
    struct parsed *parsed = resolver->parsed;
    struct map exact = { 0 };
    bool any = false;
    EACH (i, parsed->entries)
        any |= parsed->entries.items[i].outcome == LOOKUP_AMBIGUOUS;
    for (size_t i = 0; any && i < parsed->entries.count; i++)
        if (parsed->entries.items[i].node &&
            !(parsed->entries.items[i].distance % DISTANCE_PER_DROPPED_FOLDER))
            *map_put(&exact, &parsed->entries.items[i].node, sizeof(struct node *)) = parsed;
    for (size_t i = 0; exact.count && i < parsed->entries.count; i++) {
        struct entry *entry = &parsed->entries.items[i];
        if (entry->outcome != LOOKUP_AMBIGUOUS)
            continue;
        struct lookup_result result = prefix_rule_look_up(resolver_rule_for(resolver, entry->group), entry);
        size_t taken = 0;
        while (taken < result.count && map_get(&exact, &result.nodes[taken], sizeof(struct node *)))
            taken++;
        if (taken == result.count)
            set_result(entry, &(struct lookup_result){ .outcome = LOOKUP_NOT_FOUND });
    }
    map_free(&exact);
}

void lookup_describe_candidates(struct buffer *out, const struct lookup_result *result)
{
    for (size_t i = 0; i < result->count; i++) {
        buffer_text(out, !i ? "" : i + 1 < result->count ? ", " : " or ");
        node_path(out, result->nodes[i], NULL);
    }
}

static void mark_damaged(struct parsed *parsed, struct entry *entry, const char *why,
                         const struct lookup_result *candidates)
{
    entry->outcome = LOOKUP_ENTRY_DAMAGED;
    if (parsed->damage_count++)
        return;
    if (entry->claims->line)
        buffer_format(&parsed->problem, "line %u: ", entry->claims->line);
    buffer_text(&parsed->problem, why);
    if (candidates)
        lookup_describe_candidates(&parsed->problem, candidates);
}

static bool names_one_file(const struct parsed *parsed, const struct entry **named)
{
    *named = NULL;
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (entry->flags & (ENTRY_NAMELESS | ENTRY_MENTION))
            continue;
        if (*named && !is_same_name(*named, entry))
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
        mark_damaged(parsed, entry, "the digest names no file, and could be that of ", subject);
        return;
    }
    set_result(entry, subject);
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

static bool has_count(const struct entry *entry)
{
    const struct claim *claim = entry->claims;
    while (claim && !(claim->flags & CLAIM_RECORDS))
        claim = claim->next;
    return claim;
}

/* Other programs keep .meta and .done files too, with digests that are not those of the file beside them. */
static bool may_describe_subject(const struct parsed *parsed)
{
    bool has_counts = parsed->bare_numbers.count || parsed->has_unused_count;
    for (size_t i = 0; parsed->control && i < parsed->entries.count && !has_counts; i++)
        has_counts = has_count(&parsed->entries.items[i]);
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
static void apply_subject(struct resolver *resolver)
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
            set_result(entry, &(struct lookup_result){ .outcome = LOOKUP_FOUND,
                                                       .nodes = { (struct node *)named_file } });
        else if (entry->flags & ENTRY_NAMELESS)
            mark_damaged(parsed, entry, "the digest names no file", NULL);
    }
}

/* Their file was found in another folder, so apply_subject must not look for it beside the list. */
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

void sidecar_resolve(const struct list_location *location, struct parsed *parsed)
{
    struct resolver resolver = { .location = location, .parsed = parsed };
    if (parsed->entries.count && !tree_scan(location->tree, location->folder)) {
        EACH (i, parsed->entries)
            mark_damaged(parsed, &parsed->entries.items[i],
                         "the folder that it describes cannot be listed; see that folder's error", NULL);
    } else if (parsed->entries.count) {
        drop_mode_marks(location, parsed);
        if (!find_all(&resolver) && resolver_split_off_numbers(location, parsed, sidecar_count_found)) {
            resolver_free(&resolver);
            resolver = (struct resolver){ .location = location, .parsed = parsed };
            find_all(&resolver);
        }
        drop_looser_duplicates(parsed, false);
        drop_looser_duplicates(parsed, true);
        drop_false_ambiguities(&resolver);
        resolver_find_packed_indexes(&resolver);
        resolver_find_tables(&resolver);
        if (location->placement)
            name_placed_entries(&resolver);
        apply_subject(&resolver);
        resolver_decode_missing(parsed);
        resolver_explain_numbers(&resolver);
    }
    resolver_classify_entries(&resolver);
    resolver_free(&resolver);
}

bool resolver_finds_subject(const struct list_location *location, const struct parsed *parsed)
{
    const struct entry *named;
    if (!resolver_has_one_subject(location, parsed) || !names_one_file(parsed, &named))
        return false;
    bool by_stem = !named || !file_name_is_unmistakable(span_of(named->name));
    return subject_find(location, by_stem).outcome != LOOKUP_NOT_FOUND;
}

void resolver_try_as_written(const struct list_location *location, struct parsed *parsed)
{
    drop_mode_marks(location, parsed);
    struct resolver resolver = { .location = location, .parsed = parsed };
    if (!find_all(&resolver) && resolver_split_off_numbers(location, parsed, sidecar_count_found))
        find_all(&resolver);
    resolver_find_tables(&resolver);
    resolver_free(&resolver);
}

/* A summary of logs has names and counts too. Unless its name says that it is a control file, it must have
 * little else, name each file once, and find most of them. */
static bool is_control_file(const struct parsed *parsed)
{
    size_t count = 0, found = 0, plausible = 0;
    struct map files = { 0 };
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        bool is_counted = has_count(entry) || parsed->has_unused_count ||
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

bool entry_is_absent(const struct entry *entry)
{
    return !entry->node && entry->outcome == LOOKUP_NOT_FOUND;
}
