/* Files that kept their content and their name vote on where their folders went. Each folder is then tried
 * once, against its favourite. What is left is paired by content, in the order of the paths. */
#include "renames.h"

#include "inventory.h"
#include "sameness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A short digest shows a rename only if a coincidence among all the unpaired files is rarer than this. */
#define COINCIDENCE_LIMIT 1e-6

struct files {
    struct listed_file **items;
    size_t count, capacity;
};

struct search {
    struct diff *diff;
    struct files removed, added;
    struct map empty_digests; /* method -> the digest of no bytes */
    struct arena arena;
};

/* A file of the new side, in the queue of those with one digest. */
struct candidate {
    struct listed_file *file;
    struct candidate *next;
};

/* Where a folder of the old side may have gone. Both paths are empty or end in a slash. */
struct folder_move {
    struct span from, to;
    size_t lead; /* the votes for `to`, less those against it since it took the lead */
};

struct folder_moves {
    struct folder_move **items;
    size_t count, capacity;
    struct map by_folder;
};

static bool is_empty(struct search *search, const struct listed_file *file)
{
    const struct claim *claim = file->claims;
    if (file->size >= 0 || !claim)
        return !file->size;
    struct method method = claim_listed_method(claim);
    void **known = map_put(&search->empty_digests, (uint8_t[]){ method.algorithm, method.length }, 2);
    if (!*known) {
        *known = arena_alloc(&search->arena, sizeof(struct digest));
        if (method.algorithm && method_can_be_written(method) && method_is_available(method, NULL)) {
            struct hasher hasher;
            hasher_start(&hasher, method);
            hasher_finish(&hasher, *known);
        }
    }
    return claim->algorithm && !memcmp(claim->bytes, ((struct digest *)*known)->bytes, claim->length);
}

static uint64_t key_of(const struct listed_file *file, const struct claim *digest, bool with_name)
{
    const char *name = with_name ? path_base(file->path) : "";
    return XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits(digest->bytes, digest->length));
}

static struct listed_file *first_candidate(struct map *queues, uint64_t key)
{
    struct candidate *first = map_get(queues, &key, sizeof key), *found = first;
    while (found && found->file->partner)
        found = found->next;
    if (found != first)
        *map_put(queues, &key, sizeof key) = found;
    return found ? found->file : NULL;
}

/* Empty files are all alike, so they take part only when the pairs are just votes. */
static void pair_by_content(struct search *search, bool with_name, bool with_empty)
{
    struct map queues = { 0 };
    struct arena candidates = { 0 };
    double trials = (double)search->removed.count * (double)search->added.count;
    double shortest = with_name ? 1 : log2(trials / COINCIDENCE_LIMIT) / 8;
    for (size_t i = search->added.count; i-- > 0;) {
        struct listed_file *file = search->added.items[i];
        if (file->partner || (!with_empty && is_empty(search, file)))
            continue;
        for (const struct claim *claim = file->claims; claim; claim = claim->next) {
            if (claim->length < shortest)
                continue;
            uint64_t key = key_of(file, claim, with_name);
            void **queue = map_put(&queues, &key, sizeof key);
            struct candidate *candidate = arena_alloc(&candidates, sizeof *candidate);
            *candidate = (struct candidate){ file, *queue };
            *queue = candidate;
        }
    }
    for (size_t i = 0; queues.count && i < search->removed.count; i++) {
        struct listed_file *file = search->removed.items[i];
        for (const struct claim *claim = file->claims; claim && !file->partner; claim = claim->next) {
            struct listed_file *found = first_candidate(&queues, key_of(file, claim, with_name));
            if (found && sameness_of(file, found) == CONTENT_SAME)
                pair_files(file, found);
        }
    }
    map_free(&queues);
    arena_free(&candidates);
}

/* Takes the last name off a path that is not empty, and returns it. */
static struct span take_last_name(struct span *path)
{
    size_t start = path->length - 1;
    while (start && path->at[start - 1] != '/')
        start--;
    struct span name = span_from(*path, start);
    path->length = start;
    return name;
}

/* Boyer and Moore's vote, which finds a majority without a count for each choice. */
static void vote(struct folder_move *move, struct span to)
{
    if (!move->lead)
        move->to = to;
    move->lead = span_equal(move->to, to) ? move->lead + 1 : move->lead - 1;
}

/* a/x/f -> b/x/f is a vote for a/x/ -> b/x/, and one for a/ -> b/. Empty files only break ties. It
 * undoes the pairs. */
static void collect_votes(struct search *search, bool from_empty_files, struct folder_moves *moves)
{
    EACH (i, search->removed) {
        struct listed_file *file = search->removed.items[i];
        if (!file->partner || is_empty(search, file) != from_empty_files)
            continue;
        struct span from = span_of(file->path), to = span_of(file->partner->path);
        file->partner->partner = NULL;
        file->partner = NULL;
        while (from.length && to.length && span_equal(take_last_name(&from), take_last_name(&to))) {
            struct folder_move **move =
                (struct folder_move **)map_put(&moves->by_folder, from.at, from.length);
            if (!*move) {
                *move = arena_alloc(&search->arena, sizeof **move);
                (*move)->from = from;
                PUSH(*moves, *move);
            }
            if (!from_empty_files || !(*move)->lead)
                vote(*move, to);
        }
    }
}

static int outermost_first(const void *first, const void *second)
{
    struct span a = (*(struct folder_move *const *)first)->from,
                b = (*(struct folder_move *const *)second)->from;
    return a.length != b.length ? ORDER(a.length, b.length) : memcmp(a.at, b.at, a.length);
}

static bool is_in_folder(const struct inventory *inventory, size_t index, struct span folder)
{
    return index < inventory->files.count &&
           !strncmp(inventory->files.items[index].path, folder.at, folder.length);
}

static bool is_at(const struct inventory *inventory, size_t index, struct span folder, const char *rest)
{
    return is_in_folder(inventory, index, folder) &&
           !strcmp(inventory->files.items[index].path + folder.length, rest);
}

/* The unpaired file that stands where this one would be after the move; or NULL. `next` is a guess at its
 * index, and is left at the guess for the file after it. */
static struct listed_file *moved_file(const struct inventory *new, const struct folder_move *move,
                                      const struct listed_file *file, size_t *next)
{
    const char *rest = file->path + move->from.length;
    if (!is_at(new, *next, move->to, rest)) {
        char *path = xformat("%.*s%s", (int)move->to.length, move->to.at, rest);
        *next = inventory_bound(new, span_of(path));
        free(path);
    }
    if (!is_at(new, *next, move->to, rest))
        return NULL;
    struct listed_file *found = &new->files.items[(*next)++];
    return is_unpaired(file) && is_unpaired(found) ? found : NULL;
}

/* None of its files may have stayed, and most of those that can show it must be in the new folder unchanged.
 */
static bool has_moved(struct search *search, const struct folder_move *move, size_t first, size_t next)
{
    const struct inventory *old = &search->diff->old;
    size_t count = 0, found_count = 0, telling = 0, same = 0;
    for (; is_in_folder(old, first + count, move->from); count++) {
        const struct listed_file *file = &old->files.items[first + count];
        if (file->partner)
            return false;
        const struct listed_file *found = moved_file(&search->diff->new, move, file, &next);
        bool is_same = found && sameness_of(file, found) == CONTENT_SAME;
        bool is_telling = claims_have_digest(file->claims) && !is_empty(search, file);
        found_count += is_same;
        telling += is_telling;
        same += is_telling && is_same;
    }
    return count > 1 && (telling ? same * 2 > telling : found_count == count);
}

static const char *folder_name(struct diff *diff, struct span folder)
{
    return folder.length ? arena_copy(&diff->text, folder.at, folder.length) : "./";
}

static void try_move(struct search *search, const struct folder_move *move)
{
    struct diff *diff = search->diff;
    size_t first = inventory_bound(&diff->old, move->from), next = inventory_bound(&diff->new, move->to);
    if (!has_moved(search, move, first, next))
        return;
    struct change change = { .kind = CHANGE_RENAMED,
                             .path = folder_name(diff, move->to),
                             .old_path = folder_name(diff, move->from) };
    for (size_t i = first; is_in_folder(&diff->old, i, move->from); i++) {
        struct listed_file *file = &diff->old.files.items[i],
                           *found = moved_file(&diff->new, move, file, &next);
        if (!found)
            continue;
        pair_files(file, found);
        file->is_in_renamed_folder = true;
        change.file_count++;
    }
    PUSH(diff->changes, change);
}

static void pair_by_folder(struct search *search)
{
    struct folder_moves moves = { 0 };
    pair_by_content(search, true, true);
    collect_votes(search, false, &moves);
    collect_votes(search, true, &moves);
    map_free(&moves.by_folder);
    SORT(moves, outermost_first);
    EACH (i, moves)
        try_move(search, moves.items[i]);
    free(moves.items);
}

static struct files unpaired_files(const struct inventory *inventory)
{
    struct files files = { 0 };
    EACH (i, inventory->files)
        if (is_unpaired(&inventory->files.items[i]))
            PUSH(files, &inventory->files.items[i]);
    return files;
}

void diff_find_renames(struct diff *diff)
{
    struct search search = { diff, unpaired_files(&diff->old), unpaired_files(&diff->new) };
    if (search.removed.count && search.added.count) {
        pair_by_folder(&search);
        pair_by_content(&search, true, false);
        pair_by_content(&search, false, false);
        EACH (i, search.removed)
            search.removed.items[i]->is_renamed = search.removed.items[i]->partner;
    }
    free(search.removed.items);
    free(search.added.items);
    map_free(&search.empty_digests);
    arena_free(&search.arena);
}
