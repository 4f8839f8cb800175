/* Matching all of a sidecar's entries to files. */
#include "placement.h"

#include <stdlib.h>
#include <string.h>

void entry_set_result(struct entry *entry, const struct lookup_result *result)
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

static size_t find_all_placed(const struct list_location *location, struct parsed *parsed)
{
    EACH (i, parsed->entries)
        if (entry_names_standard_input(&parsed->entries.items[i]))
            parsed->entries.items[i].flags |= ENTRY_NAMELESS;
    bool has_one_subject = resolver_has_one_subject(location, parsed);
    size_t found = 0;
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        struct lookup_result result = placement_look_up(location, entry, has_one_subject);
        entry_set_result(entry, &result);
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
        entry_set_result(entry, &result);
        if (result.outcome == LOOKUP_NOT_FOUND && entry_names_standard_input(entry))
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
        entry_set_result(entry, &result);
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
bool entry_has_same_name(const struct entry *a, const struct entry *b)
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
            !entry_has_same_name(entry, map_get(&closest, &entry->node, sizeof(struct node *))))
            entry_set_result(entry, &(struct lookup_result){ .outcome = LOOKUP_NOT_FOUND });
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
            entry_set_result(entry, &(struct lookup_result){ .outcome = LOOKUP_NOT_FOUND });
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

void entry_mark_damaged(struct parsed *parsed, struct entry *entry, const char *why,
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

void sidecar_resolve(const struct list_location *location, struct parsed *parsed)
{
    struct resolver resolver = { .location = location, .parsed = parsed };
    if (parsed->entries.count && !tree_scan(location->tree, location->folder)) {
        EACH (i, parsed->entries)
            entry_mark_damaged(parsed, &parsed->entries.items[i],
                               "the folder that it describes cannot be listed; see that folder's error",
                               NULL);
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
        resolver_apply_subject(&resolver);
        resolver_decode_missing(parsed);
        resolver_explain_numbers(&resolver);
    }
    resolver_classify_entries(&resolver);
    resolver_free(&resolver);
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

bool entry_has_count(const struct entry *entry)
{
    const struct claim *claim = entry->claims;
    while (claim && !(claim->flags & CLAIM_RECORDS))
        claim = claim->next;
    return claim;
}

bool entry_is_absent(const struct entry *entry)
{
    return !entry->node && entry->outcome == LOOKUP_NOT_FOUND;
}
