#include "lookup.h"

#include "sumsight/encrypted.h"

#include <string.h>

#define VISIT_LIMIT 256

enum { COST_UNICODE_FORM = 8, COST_LETTER_CASE = 24, COST_OTHER_FORM = 200 };

bool lookup_simplify_path(struct buffer *out, struct node **folder, struct span path)
{
    buffer_cut(out, 0);
    while (path.length) {
        struct span part = span_split(&path, '/');
        if (!span_equals_nocase(part, "..")) {
            if (part.length && !span_equals_nocase(part, ".")) {
                buffer_text(out, out->length ? "/" : "");
                buffer_add(out, part.at, part.length);
            }
        } else if (out->length) {
            size_t slash = span_last_index((struct span){ out->data, out->length }, '/');
            buffer_cut(out, slash == out->length ? 0 : slash);
        } else if ((*folder)->parent) {
            *folder = (*folder)->parent;
        } else {
            return false;
        }
    }
    return true;
}

struct search {
    struct tree *tree;
    const struct other_forms *other_forms;
    bool ignoring_case, in_other_forms;
    size_t case_changes; /* components of the current path that differ in case */
    size_t visits;
    struct lookup_result result;
};

static void add_candidate(struct search *search, enum lookup_outcome outcome, struct node *node,
                          unsigned distance)
{
    struct lookup_result *result = &search->result;
    distance = MIN(distance, DISTANCE_PER_DROPPED_FOLDER - 1);
    if (result->outcome == LOOKUP_NOT_FOUND || distance < result->distance) {
        *result = (struct lookup_result){ .outcome = outcome,
                                          .distance = distance,
                                          .other_case = search->case_changes,
                                          .nodes = { node },
                                          .count = 1 };
    } else if (distance == result->distance && result->count < CANDIDATE_LIMIT) {
        result->outcome = LOOKUP_AMBIGUOUS;
        result->nodes[result->count++] = node;
    }
}

static unsigned cost_of(const struct node *node, struct span name)
{
    if (span_equal(span_of(node->name), name))
        return 0;
    struct buffer a = { 0 }, b = { 0 };
    text_normalise(&a, span_of(node->name), false);
    text_normalise(&b, name, false);
    unsigned cost = strcmp(a.data, b.data) ? COST_LETTER_CASE : COST_UNICODE_FORM;
    buffer_free(&a);
    buffer_free(&b);
    return cost;
}

static bool has_name_starting_with(const struct node *folder, struct span start)
{
    size_t at = node_child_bound(folder, start);
    return at < folder->extra->child_count &&
           !strncmp(folder->extra->children[at]->name, start.at, start.length);
}

/* The name with an ending, as one file or in parts. */
static void try_ending(struct search *search, struct node *folder, struct span name, struct span ending,
                       enum lookup_outcome outcome, unsigned distance)
{
    const struct other_forms *forms = search->other_forms;
    struct buffer text = { 0 };
    buffer_add(&text, name.at, name.length);
    buffer_add(&text, ending.at, ending.length);
    name = (struct span){ text.data, text.length };
    struct node *found[2] = { node_child(folder, name) };
    size_t count = found[0] != NULL;
    if (!count && forms->find_joined && has_name_starting_with(folder, name))
        count = forms->find_joined(forms->context, folder, name, found);
    if (count == 1 && outcome == LOOKUP_FOUND_ENCRYPTED && !forms->is_encrypted(forms->context, found[0]))
        count = 0;
    for (size_t i = 0; i < count; i++)
        add_candidate(search, outcome, found[i], distance);
    buffer_free(&text);
}

/* Parts come first, since the 182nd part of data, as split names them, is data.gz. */
static void try_other_forms(struct search *search, struct node *folder, struct span name, unsigned distance)
{
    if (!has_name_starting_with(folder, name))
        return;
    try_ending(search, folder, name, span_of(""), LOOKUP_FOUND, distance);
    if (search->result.outcome)
        return;
    for (enum compression compression = COMPRESSION_GZIP; compression < COMPRESSION_COUNT; compression++)
        try_ending(search, folder, name, span_of(compression_suffix(compression)), LOOKUP_FOUND_COMPRESSED,
                   distance);
    if (search->result.outcome || !search->other_forms->is_encrypted)
        return;
    for (struct span rest = span_of(ENCRYPTED_ENDINGS), ending; (ending = span_word(&rest)).length;)
        try_ending(search, folder, name, ending, LOOKUP_FOUND_ENCRYPTED, distance);
}

static void descend(struct search *search, struct node *node, struct span path, unsigned distance)
{
    if (!path.length || (node->excluded && node->kind == NODE_FOLDER)) {
        add_candidate(search, path.length ? LOOKUP_EXCLUDED : LOOKUP_FOUND, node, distance);
        return;
    }
    if (!tree_scan(search->tree, node)) {
        if (node->kind == NODE_FOLDER || node->kind == NODE_FAULTY)
            add_candidate(search, LOOKUP_UNREADABLE, node, distance);
        return;
    }
    struct span name = span_split(&path, '/');
    if (search->in_other_forms && !path.length) {
        try_other_forms(search, node, name, distance);
        return;
    }
    if (!search->ignoring_case) {
        struct node *child = node_child(node, name);
        if (child)
            descend(search, child, path, distance);
        return;
    }
    const struct name_match *match = tree_find_ignoring_case(search->tree, node, name);
    for (size_t tried = 0; match && tried < 16 && search->visits++ < DEPTH_LIMIT + VISIT_LIMIT;
         match = match->next, tried++) {
        unsigned cost = cost_of(match->node, name);
        search->case_changes += cost == COST_LETTER_CASE;
        descend(search, match->node, path, distance + cost);
        search->case_changes -= cost == COST_LETTER_CASE;
    }
}

enum { SPELLING_LIMIT = 8 };

struct spellings {
    struct buffer items[SPELLING_LIMIT];
    size_t count;
    size_t first_decoded; /* from here on they are URL-decoded, though nothing says that they are encoded */
};

/* Keeps the spelling just written, unless an earlier one is the same. */
static void keep_spelling(struct spellings *spellings)
{
    struct buffer *last = &spellings->items[spellings->count];
    for (size_t i = 0; i < spellings->count; i++) {
        if (!strcmp(spellings->items[i].data, buffer_string(last))) {
            buffer_cut(last, 0);
            return;
        }
    }
    buffer_extend(last, 0);
    spellings->count++;
}

static void list_spellings(struct spellings *all, struct span name, unsigned flags)
{
    struct span tidy = entry_name_tidied(name);
    if (flags & ENTRY_BAG) {
        entry_name_add_bag_decoded(&all->items[all->count], name);
        keep_spelling(all);
    }
    buffer_add(&all->items[all->count], name.at, name.length);
    keep_spelling(all);
    buffer_add(&all->items[all->count], tidy.at, tidy.length);
    keep_spelling(all);
    entry_name_add_with_slashes(&all->items[all->count], tidy);
    keep_spelling(all);
    if (flags & ENTRY_OPTIONAL_FOLDER) {
        struct span rest = tidy;
        span_split(&rest, '/');
        buffer_add(&all->items[all->count], rest.at, rest.length);
        keep_spelling(all);
    }
    if (flags & ENTRY_URL) {
        tidy = span_to(tidy, span_index(tidy, '?'));
        entry_name_add_url_decoded(&all->items[all->count], tidy, false);
        keep_spelling(all);
    }
    all->first_decoded = all->count;
    for (int plus_is_blank = 0; plus_is_blank < 2 && !(flags & ENTRY_BAG) && entry_name_may_be_encoded(tidy);
         plus_is_blank++) {
        entry_name_add_url_decoded(&all->items[all->count], tidy, plus_is_blank);
        keep_spelling(all);
    }
}

static void try_spelling(struct search *search, struct node *folder, const struct spellings *spellings,
                         unsigned index)
{
    const struct buffer *path = &spellings->items[index];
    unsigned distance = index + (search->in_other_forms ? COST_OTHER_FORM : 0);
    struct buffer simple = { 0 };
    if (!lookup_simplify_path(&simple, &folder, (struct span){ path->data, path->length })) {
        search->result.outcome = LOOKUP_OUTSIDE;
    } else if (simple.length || !search->in_other_forms) {
        search->visits = 0;
        descend(search, folder, (struct span){ simple.data, simple.length }, distance);
    }
    search->result.was_decoded = search->result.outcome && index >= spellings->first_decoded;
    buffer_free(&simple);
}

/* The fast path: nearly every entry is a plain path that exists, and needs no copy. */
static bool find_exact_path(struct search *search, struct node *folder, struct span name, unsigned flags)
{
    if (flags & ENTRY_BAG && span_index(name, '%') < name.length)
        return false;
    descend(search, folder, entry_name_skip_dot_slash(name), 0);
    if (search->result.outcome == LOOKUP_FOUND)
        return true;
    search->result.outcome = LOOKUP_NOT_FOUND;
    return false;
}

struct lookup_result lookup_name(const struct list_location *location, struct node *folder, struct span name,
                                 unsigned entry_flags)
{
    struct search search = { .tree = location->tree, .other_forms = &location->other_forms };
    if (find_exact_path(&search, folder, name, entry_flags))
        return search.result;
    struct spellings spellings = { .count = 0 };
    list_spellings(&spellings, name, entry_flags);
    for (int ignoring_case = 0; ignoring_case < 2; ignoring_case++) {
        search.ignoring_case = ignoring_case;
        for (unsigned i = 0; i < spellings.count && !search.result.outcome; i++)
            try_spelling(&search, folder, &spellings, i);
    }
    search.ignoring_case = false;
    search.in_other_forms = true;
    for (unsigned i = 0; i < spellings.count && !search.result.outcome; i++)
        try_spelling(&search, folder, &spellings, i);
    for (size_t i = 0; i < SPELLING_LIMIT; i++)
        buffer_free(&spellings.items[i]);
    return search.result;
}
