/* Matching all of a sidecar's entries to files. */
#include "resolver.h"
#include "subject.h"

#include <stdlib.h>
#include <string.h>

static void record(struct entry *entry, const struct lead *lead)
{
    entry->outcome = (uint8_t)lead->outcome;
    entry->node = leads_to_file(lead->outcome) ? lead->nodes[0] : NULL;
    entry->distance = (uint16_t)lead->distance;
    entry->relocation = lead->other_case ? RELOCATED_BY_CASE : 0;
}

struct approach *approach_for(struct resolver *resolver, uint8_t group)
{
    EACH (i, resolver->approaches)
        if (resolver->approaches.items[i].group == group)
            return &resolver->approaches.items[i];
    PUSH(resolver->approaches, (struct approach){ .setting = resolver->setting, .group = group });
    return &resolver->approaches.items[resolver->approaches.count - 1];
}

static void resolver_free(struct resolver *resolver)
{
    EACH (i, resolver->approaches) {
        map_free(&resolver->approaches.items[i].prefixes);
        buffer_free(&resolver->approaches.items[i].scratch);
    }
    free(resolver->approaches.items);
}

static bool is_found(const struct entry *entry)
{
    return entry->node && !(entry->flags & ENTRY_MENTION);
}

/* Returns how many entries found a file. Mentions do not count, and have no say in how names are read. */
static size_t find_all(struct resolver *resolver)
{
    const struct list_location *setting = resolver->setting;
    struct parsed *parsed = resolver->parsed;
    bool found_as_listed[256] = { false };
    size_t found = 0;
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        struct lead lead = { .outcome = LEADS_NOWHERE };
        if (!(entry->flags & (ENTRY_NAMELESS | ENTRY_OTHER_VERSION)) && !entry_is_absolute(setting, entry))
            lead = look_up(setting->tree, setting->folder, span_of(entry->name), entry->flags);
        record(entry, &lead);
        if (lead.outcome == LEADS_NOWHERE && !(entry->flags & ENTRY_MENTION) &&
            span_among_nocase(span_trim(span_of(entry->name)), "- stdin (stdin) /dev/stdin *-"))
            entry->flags |= ENTRY_NAMELESS;
        found_as_listed[entry->group] |= lead.outcome != LEADS_NOWHERE && !(entry->flags & ENTRY_MENTION) &&
                                         !(entry->node && entry->node == setting->self);
        found += is_found(entry);
        approach_for(resolver, entry->group);
    }
    if (found == parsed->entries.count)
        return found;
    EACH (i, resolver->approaches)
        approach_choose(&resolver->approaches.items[i], parsed,
                        found_as_listed[resolver->approaches.items[i].group]);
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        struct approach *approach = approach_for(resolver, entry->group);
        if (entry->outcome != LEADS_NOWHERE || entry->flags & (ENTRY_NAMELESS | ENTRY_OTHER_VERSION) ||
            (!approach->relative_drop && !entry_is_absolute(setting, entry)))
            continue;
        struct lead lead = approach_follow(approach, entry);
        record(entry, &lead);
        found += is_found(entry);
    }
    return found;
}

size_t sidecar_count_found(const struct list_location *setting, struct parsed *parsed)
{
    struct resolver resolver = { .setting = setting, .parsed = parsed };
    size_t found = tree_scan(setting->tree, setting->folder) ? find_all(&resolver) : 0;
    resolver_free(&resolver);
    return found;
}

/* In "digest 812 a.csv" the number is a size, but in "digest 01 intro.wav" it is not. Only the disk can tell.
 */
static bool split_off_sizes(const struct list_location *setting, struct parsed *parsed)
{
    struct parsed trial = { 0 };
    size_t count = parsed->entries.count;
    while (count && parsed->entries.items[count - 1].flags & ENTRY_MENTION)
        count--;
    for (size_t i = 0; i < count; i++) {
        struct entry entry = parsed->entries.items[i];
        struct span name = span_of(entry.name);
        if (!(entry.flags & (ENTRY_SIZE_FIRST | ENTRY_SIZE_LAST)))
            break;
        (entry.flags & ENTRY_SIZE_FIRST ? span_word : span_last_word)(&name);
        entry.name = arena_copy(&parsed->names, span_trim(name).at, span_trim(name).length);
        PUSH(trial.entries, entry);
    }
    bool better = trial.entries.count == count && sidecar_count_found(setting, &trial);
    for (size_t i = 0; better && i < trial.entries.count; i++) {
        struct entry *entry = &parsed->entries.items[i];
        struct span name = span_of(entry->name),
                    number = (entry->flags & ENTRY_SIZE_FIRST ? span_word : span_last_word)(&name);
        for (struct claim *claim = entry->claims; claim; claim = claim->next)
            span_number(number, &claim->size);
        entry->name = trial.entries.items[i].name;
    }
    parsed_free(&trial);
    return better;
}

static struct span bare_name(const struct entry *entry, bool tidied)
{
    struct span name = tidied ? entry_name_tidied(span_of(entry->name)) : span_of(entry->name);
    return span_from(name, span_starts_nocase(name, "./") ? 2 : 0);
}

/* Sections of one list may pad a name differently, but then they are of different algorithms. */
static bool is_same_name(const struct entry *a, const struct entry *b)
{
    bool other_section = a->claims->algorithm != b->claims->algorithm;
    bool alternatives = a->flags & b->flags & ENTRY_ALTERNATIVE && a->group != b->group;
    return alternatives || span_equal(bare_name(a, other_section), bare_name(b, other_section));
}

/* Two different names never lead to one file: the closer wins. */
static void settle_rivals(struct parsed *parsed)
{
    struct map closest = { 0 };
    for (int pass = 0; pass < 2; pass++) {
        EACH (i, parsed->entries) {
            struct entry *entry = &parsed->entries.items[i];
            /* First the loose entries, then the exact ones that compete with them. */
            if (!entry->node ||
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
        if (entry->node && entry->distance &&
            !is_same_name(entry, map_get(&closest, &entry->node, sizeof(struct node *))))
            record(entry, &(struct lead){ .outcome = LEADS_NOWHERE });
    }
    map_free(&closest);
}

/* A name that could only mean files which the list also names exactly is that of a file which is not there.
 */
static void settle_ambiguities(struct resolver *resolver)
{
    struct parsed *parsed = resolver->parsed;
    struct map exact = { 0 };
    bool any = false;
    EACH (i, parsed->entries)
        any |= parsed->entries.items[i].outcome == LEADS_TO_SEVERAL;
    for (size_t i = 0; any && i < parsed->entries.count; i++)
        if (parsed->entries.items[i].node &&
            !(parsed->entries.items[i].distance % DISTANCE_PER_DROPPED_FOLDER))
            *map_put(&exact, &parsed->entries.items[i].node, sizeof(struct node *)) = parsed;
    for (size_t i = 0; exact.count && i < parsed->entries.count; i++) {
        struct entry *entry = &parsed->entries.items[i];
        if (entry->outcome != LEADS_TO_SEVERAL)
            continue;
        struct lead lead = approach_follow(approach_for(resolver, entry->group), entry);
        size_t taken = 0;
        while (taken < lead.count && map_get(&exact, &lead.nodes[taken], sizeof(struct node *)))
            taken++;
        if (taken == lead.count)
            record(entry, &(struct lead){ .outcome = LEADS_NOWHERE });
    }
    map_free(&exact);
}

void list_candidates(struct buffer *out, const struct lead *lead)
{
    for (size_t i = 0; i < lead->count; i++) {
        buffer_text(out, !i ? "" : i + 1 < lead->count ? ", " : " or ");
        node_path(out, lead->nodes[i], NULL);
    }
}

static void damage_entry(struct parsed *parsed, struct entry *entry, const char *why,
                         const struct lead *candidates)
{
    entry->outcome = LEADS_TO_DAMAGE;
    if (parsed->damage_count++)
        return;
    if (entry->claims->line)
        buffer_format(&parsed->problem, "line %u: ", entry->claims->line);
    buffer_text(&parsed->problem, why);
    if (candidates)
        list_candidates(&parsed->problem, candidates);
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

static void describe_subject(struct resolver *resolver, struct entry *entry, const struct lead *subject)
{
    struct parsed *parsed = resolver->parsed;
    struct span name = subject_name(resolver->setting);
    if (subject->outcome == LEADS_TO_SEVERAL) {
        damage_entry(parsed, entry, "the digest names no file, and could be that of ", subject);
        return;
    }
    record(entry, subject);
    entry->distance = 0;
    if (entry->flags & ENTRY_NAMELESS || span_equal(span_of(path_base(entry->name)), name)) {
        entry->name = arena_copy(&parsed->names, name.at, name.length);
        entry->flags = ENTRY_LITERAL;
    } else {
        entry->relocation = RELOCATED_BY_NAME;
    }
    /* x.tar.md5 beside x.tar.gz may be of either. */
    for (struct claim *claim = entry->claims; claim && entry->outcome == LEADS_TO_PACKED; claim = claim->next)
        claim->flags |= CLAIM_EITHER_FORM;
}

/* Entries with no name, and the only entry of a sidecar that is named after a file, describe that file. */
static void use_subject(struct resolver *resolver)
{
    const struct list_location *setting = resolver->setting;
    struct parsed *parsed = resolver->parsed;
    const struct entry *named;
    bool single = names_one_file(parsed, &named), has_subject = single && subject_name(setting).length;
    bool astray = named && single &&
                  (named->outcome == LEADS_NOWHERE ||
                   (named->outcome == LEADS_OUTSIDE &&
                    span_equal(span_of(path_base(named->name)), subject_name(setting))));
    struct lead subject = { .outcome = LEADS_NOWHERE };
    if (has_subject && (!named || astray))
        subject = subject_find(setting, !named);
    /* A digest cut off from its name, in a list that was named for one file, is damage. */
    bool usable = has_subject && (!named || leads_to_file(subject.outcome)) &&
                  !(subject.outcome == LEADS_NOWHERE && parsed->damage_count);
    const struct node *named_file =
        single && named && named->node && span_equal(span_of(named->node->name), subject_name(setting))
            ? named->node
            : NULL;
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        if (entry->flags & ENTRY_MENTION)
            continue;
        if (named_file && entry->node == named_file)
            entry->distance = 0; /* the list's own name vouches for it, whatever folders the entry gives */
        if (usable)
            describe_subject(resolver, entry, &subject);
        else if (entry->flags & ENTRY_NAMELESS && named_file)
            record(entry, &(struct lead){ .outcome = LEADS_TO_FILE, .nodes = { (struct node *)named_file } });
        else if (entry->flags & ENTRY_NAMELESS)
            damage_entry(parsed, entry, "the digest names no file", NULL);
    }
}

void sidecar_resolve(const struct list_location *setting, struct parsed *parsed)
{
    struct resolver resolver = { .setting = setting, .parsed = parsed };
    if (parsed->entries.count && !tree_scan(setting->tree, setting->folder)) {
        EACH (i, parsed->entries)
            damage_entry(parsed, &parsed->entries.items[i], "the folder that it describes cannot be listed",
                         NULL);
    } else if (parsed->entries.count) {
        if (!find_all(&resolver) && split_off_sizes(setting, parsed)) {
            resolver_free(&resolver);
            resolver = (struct resolver){ .setting = setting, .parsed = parsed };
            find_all(&resolver);
        }
        settle_rivals(parsed);
        settle_ambiguities(&resolver);
        use_subject(&resolver);
    }
    dispose_of_entries(&resolver);
    resolver_free(&resolver);
}

bool sidecar_is_convincing(const struct parsed *parsed)
{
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
    bool tabular = parsed->format && (!strcmp(parsed->format, "table") || !strcmp(parsed->format, "JSON"));
    if (tabular && !found && !plausible &&
        (count > 1 || (count && !parsed->unmatched.count && parsed->counts.notices)))
        return false;
    return parsed->declared || (found && (plausible * 2 >= count || found * 10 >= count));
}

bool entry_is_absent(const struct entry *entry)
{
    return !entry->node && entry->outcome == LEADS_NOWHERE;
}
