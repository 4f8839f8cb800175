/* Pairing the files of two inventories, and saying what became of each. */
#include "../sidecar/entry_name.h"
#include "inventory.h"
#include "renames.h"
#include "sameness.h"

#include <stdlib.h>
#include <string.h>

/* One digest of each kind that a side has. */
struct kinds {
    const struct claim **items;
    size_t count, capacity;
};

struct comparison {
    struct diff *diff;
    bool has_agreed[DIGEST_MAX + 1]; /* by length: the sides have a digest in common, and so an algorithm */
    bool has_unproved_change;
    const char *no_digest[2]; /* reasons, for the old side and the new */
};

static bool is_known_kind(const struct kinds *kinds, const struct claim *claim)
{
    EACH (i, *kinds)
        if (sameness_is_one_kind(kinds->items[i], claim))
            return true;
    return false;
}

static struct kinds kinds_of(const struct inventory *inventory)
{
    struct kinds kinds = { 0 };
    EACH (i, inventory->files)
        for (const struct claim *claim = inventory->files.items[i].claims; claim; claim = claim->next)
            if (claim->algorithm && !is_known_kind(&kinds, claim))
                PUSH(kinds, claim);
    return kinds;
}

static void describe_kinds(const struct inventory *inventory, const struct kinds *kinds, struct buffer *out)
{
    buffer_format(out, "%s has ", inventory->name);
    EACH (i, *kinds)
        buffer_format(out, "%s%s%s", i ? ", " : "", method_name(claim_listed_method(kinds->items[i])).text,
                      kinds->items[i]->flags & CLAIM_UNPACKED ? " of unpacked or joined content" : "");
}

static bool check_shared_algorithm(const struct diff *diff, struct error *err)
{
    struct kinds old = kinds_of(&diff->old), new = kinds_of(&diff->new);
    bool is_fine = !old.count || !new.count;
    EACH (i, old)
        EACH (k, new)
            is_fine |= sameness_can_compare(old.items[i], new.items[k]);
    if (!is_fine) {
        struct buffer text = { 0 };
        describe_kinds(&diff->old, &old, &text);
        buffer_text(&text, ", and ");
        describe_kinds(&diff->new, &new, &text);
        error_set(err, 0, "they share no algorithm: %s; write one of them again with manifest -a", text.data);
        buffer_free(&text);
    }
    free(old.items);
    free(new.items);
    return is_fine;
}

static void pair_by_path(struct diff *diff)
{
    struct listed_file *old = diff->old.files.items, *new = diff->new.files.items;
    if (diff->old.is_nameless && diff->new.is_nameless)
        pair_files(old, new);
    for (size_t i = 0, k = 0; i < diff->old.files.count && k < diff->new.files.count;) {
        int order = strcmp(old[i].path, new[k].path);
        if (!order)
            pair_files(&old[i], &new[k]);
        i += order <= 0;
        k += order >= 0;
    }
}

/* False if the path is plain ASCII, and so has no other spelling. */
static bool set_plain_spelling(struct buffer *out, const char *path)
{
    const char *at = path;
    while (*at && *at != '\\' && !(*at & 0x80))
        at++;
    if (!*at)
        return false;
    struct buffer slashed = { 0 };
    entry_name_add_with_slashes(&slashed, span_of(path));
    buffer_cut(out, 0);
    text_normalise(out, (struct span){ slashed.data, slashed.length }, false);
    buffer_free(&slashed);
    return true;
}

/* This comes after the exact paths, since a folder may hold both Unicode forms of a name. */
static void pair_by_spelling(struct diff *diff)
{
    struct map spellings = { 0 };
    struct buffer plain = { 0 };
    EACH (i, diff->new.files) {
        struct listed_file *file = &diff->new.files.items[i];
        if (!file->partner && set_plain_spelling(&plain, file->path))
            *map_put(&spellings, plain.data, plain.length) = file;
    }
    EACH (i, diff->old.files) {
        struct listed_file *file = &diff->old.files.items[i];
        if (file->partner)
            continue;
        bool is_respelled = set_plain_spelling(&plain, file->path);
        struct span path = span_of(is_respelled ? plain.data : file->path);
        struct listed_file *found = map_get(&spellings, path.at, path.length);
        found = !found && is_respelled ? inventory_find(&diff->new, path) : found;
        if (found && !found->partner)
            pair_files(file, found);
    }
    map_free(&spellings);
    buffer_free(&plain);
}

static const char *keep_reason(struct diff *diff, const struct inventory *side, const char *words)
{
    char *reason = xformat("%s %s", side->name, words);
    const char *kept = arena_text(&diff->text, reason);
    free(reason);
    return kept;
}

/* A folder that could not be listed has a row of its own, and its files have none. */
static const char *doubt_on_folders(const struct map *doubts, const char *path)
{
    const char *doubt = NULL;
    for (const char *slash = path; doubts->count && !doubt && (slash = strchr(slash, '/')); slash++)
        doubt = map_get(doubts, path, (size_t)(slash - path));
    return doubt;
}

static bool is_named_as_list(const char *path)
{
    return sidecar_name_of(path_base(path)).naming >= NAMED_MANIFEST || signature_name(path_base(path));
}

/* Gives a doubt to each unpaired file that `other` would lack even if it existed. */
static void doubt_absences(struct diff *diff, struct inventory *side, const struct inventory *other)
{
    const char *not_covered = keep_reason(diff, other,
                                          other->is_damaged ? "lacks it, but is damaged"
                                                            : "lacks it, but does not cover every file");
    const char *of_list = keep_reason(diff, other, "is a report, which leaves out checksum files");
    struct map doubts = { 0 };
    EACH (i, other->files) {
        const struct listed_file *file = &other->files.items[i];
        if (file->doubt)
            *map_put(&doubts, file->path, strlen(file->path)) = (void *)file->doubt;
    }
    EACH (i, side->files) {
        struct listed_file *file = &side->files.items[i];
        if (!is_unpaired(file))
            continue;
        if (other->is_partial)
            file->doubt = not_covered;
        else if (other->omits_lists && is_named_as_list(file->path))
            file->doubt = of_list;
        else
            file->doubt = doubt_on_folders(&doubts, file->path);
    }
    map_free(&doubts);
}

static void note_agreements(struct comparison *comparison)
{
    EACH (i, comparison->diff->old.files) {
        const struct listed_file *file = &comparison->diff->old.files.items[i];
        for (const struct claim *a = file->partner ? file->claims : NULL; a; a = a->next)
            for (const struct claim *b = file->partner->claims; b; b = b->next)
                comparison->has_agreed[a->length] |=
                    sameness_can_compare(a, b) && !memcmp(a->bytes, b->bytes, a->length);
    }
}

static bool has_agreed_algorithm(const struct comparison *comparison, const struct listed_file *file)
{
    for (const struct claim *claim = file->claims; claim; claim = claim->next)
        if (comparison->has_agreed[claim->length])
            return true;
    return false;
}

static const char *why_unknown(const struct comparison *comparison, const struct listed_file *old,
                               enum sameness sameness)
{
    if (old->doubt || old->partner->doubt)
        return old->doubt ? old->doubt : old->partner->doubt;
    if (sameness == CONTENT_MAY_DIFFER && !has_agreed_algorithm(comparison, old))
        return "its digests differ, but may be of different algorithms";
    if (sameness != CONTENT_UNKNOWN)
        return NULL;
    if (claims_have_digest(old->claims) && claims_have_digest(old->partner->claims))
        return "its digests are not of one kind";
    return comparison->no_digest[claims_have_digest(old->claims)];
}

static void add_change(struct diff *diff, struct change change)
{
    diff->counts[change.kind]++;
    PUSH(diff->changes, change);
}

static void judge_pair(struct comparison *comparison, struct listed_file *old)
{
    struct diff *diff = comparison->diff;
    enum sameness sameness = sameness_of(old, old->partner);
    struct change change = { .path = old->partner->path,
                             .old_path = old->is_renamed ? old->path : NULL,
                             .old = old,
                             .new = old->partner,
                             .reason = why_unknown(comparison, old, sameness) };
    change.kind = change.reason ? CHANGE_UNKNOWN : sameness == CONTENT_SAME ? CHANGE_RENAMED : CHANGE_CHANGED;
    comparison->has_unproved_change |= change.kind == CHANGE_CHANGED && sameness == CONTENT_LIKELY_DIFFERS &&
                                       !has_agreed_algorithm(comparison, old);
    if (change.kind == CHANGE_RENAMED && !old->is_renamed)
        diff->unchanged++;
    else if (change.kind == CHANGE_RENAMED && old->is_in_renamed_folder)
        diff->counts[CHANGE_RENAMED]++;
    else
        add_change(diff, change);
}

static void judge_files(struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    EACH (i, diff->old.files) {
        struct listed_file *file = &diff->old.files.items[i];
        if (file->partner)
            judge_pair(comparison, file);
        else
            add_change(diff, (struct change){ file->doubt ? CHANGE_UNKNOWN : CHANGE_REMOVED, file->path,
                                              .old = file, .reason = file->doubt });
    }
    EACH (i, diff->new.files) {
        struct listed_file *file = &diff->new.files.items[i];
        if (!file->partner)
            add_change(diff, (struct change){ file->doubt ? CHANGE_UNKNOWN : CHANGE_ADDED, file->path,
                                              .new = file, .reason = file->doubt });
    }
}

static int by_path(const void *first, const void *second)
{
    const struct change *a = first, *b = second;
    int order = strcmp(a->path, b->path);
    return order ? order : strcmp(a->old_path ? a->old_path : "", b->old_path ? b->old_path : "");
}

bool diff_compare(struct diff *diff, struct error *err)
{
    if (!check_shared_algorithm(diff, err))
        return false;
    pair_by_path(diff);
    pair_by_spelling(diff);
    doubt_absences(diff, &diff->old, &diff->new);
    doubt_absences(diff, &diff->new, &diff->old);
    diff_find_renames(diff);
    struct comparison comparison = { diff,
                                     .no_digest = { keep_reason(diff, &diff->old, "has no digest of it"),
                                                    keep_reason(diff, &diff->new, "has no digest of it") } };
    note_agreements(&comparison);
    judge_files(&comparison);
    SORT(diff->changes, by_path);
    EACH (i, diff->old.notices)
        PUSH(diff->notices, diff->old.notices.items[i]);
    EACH (i, diff->new.notices)
        PUSH(diff->notices, diff->new.notices.items[i]);
    if (comparison.has_unproved_change)
        PUSH(diff->notices, "a list does not name its algorithm, and no digest is on both sides; if the "
                            "algorithms differ, the changed files may be the same");
    return true;
}

void diff_free(struct diff *diff)
{
    inventory_free(&diff->old);
    inventory_free(&diff->new);
    free(diff->changes.items);
    free(diff->notices.items);
    arena_free(&diff->text);
}

int64_t diff_change_count(const struct diff *diff)
{
    const int64_t *counts = diff->counts;
    return counts[CHANGE_ADDED] + counts[CHANGE_REMOVED] + counts[CHANGE_CHANGED] + counts[CHANGE_RENAMED];
}

bool diff_is_whole(const struct diff *diff)
{
    return !diff->counts[CHANGE_UNKNOWN] && !diff->old.is_partial && !diff->new.is_partial;
}

enum exit_code diff_exit_code(const struct diff *diff)
{
    if (diff->old.is_damaged || diff->new.is_damaged)
        return EXIT_TROUBLE;
    if (diff->changes.count > (size_t)diff->counts[CHANGE_UNKNOWN])
        return EXIT_DIFFERS;
    return diff_is_whole(diff) && diff->unchanged ? EXIT_GOOD : EXIT_TROUBLE;
}
