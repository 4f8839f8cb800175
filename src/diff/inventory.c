#include "inventory.h"

#include "sameness.h"

#include <stdlib.h>
#include <string.h>

#define NOTICE_PATHS 5

struct listed_file *inventory_add(struct inventory *inventory, const char *path, struct claim *claims,
                                  int64_t size)
{
    uint32_t row = (uint32_t)inventory->files.count;
    PUSH(inventory->files, (struct listed_file){ .path = path, .claims = claims, .size = size, .row = row });
    return &inventory->files.items[row];
}

const char *inventory_keep_path(struct inventory *inventory, struct span path)
{
    char *kept = arena_alloc(&inventory->text, path.length + 2), *end = kept;
    if (span_starts_nocase(path, "/"))
        *end++ = '/';
    while (path.length) {
        struct span part = span_split(&path, '/');
        if (!part.length || (part.length == 1 && part.at[0] == '.'))
            continue;
        if (end > kept && end[-1] != '/')
            *end++ = '/';
        memcpy(end, part.at, part.length);
        end += part.length;
    }
    if (end == kept)
        *end = '.';
    return kept;
}

static int by_path(const void *first, const void *second)
{
    const struct listed_file *a = first, *b = second;
    int order = strcmp(a->path, b->path);
    return order ? order : ORDER(a->row, b->row);
}

static bool is_sorted(const struct inventory *inventory)
{
    for (size_t i = 1; i < inventory->files.count; i++)
        if (by_path(&inventory->files.items[i - 1], &inventory->files.items[i]) > 0)
            return false;
    return true;
}

static bool has_claim_of_kind(const struct listed_file *file, const struct claim *wanted)
{
    for (const struct claim *claim = file->claims; claim; claim = claim->next)
        if (sameness_is_one_kind(claim, wanted))
            return true;
    return false;
}

/* Only claims of a new kind are kept, so that a path which is listed very often costs no more to compare. */
static void join_entries(struct inventory *inventory, struct listed_file *file, struct listed_file *again)
{
    enum sameness sameness = sameness_of(file, again);
    if (!file->doubt && (sameness == CONTENT_DIFFERS || sameness == CONTENT_LIKELY_DIFFERS)) {
        char *doubt = xformat("%s lists it more than once, with different content", inventory->name);
        file->doubt = arena_text(&inventory->text, doubt);
        free(doubt);
    }
    file->doubt = file->doubt ? file->doubt : again->doubt;
    file->size = MAX(file->size, again->size);
    struct claim **end = &file->claims;
    while (*end)
        end = &(*end)->next;
    for (struct claim *claim = again->claims, *next; claim; claim = next) {
        next = claim->next;
        if (has_claim_of_kind(file, claim))
            continue;
        claim->next = NULL;
        *end = claim;
        end = &claim->next;
    }
}

void inventory_finish(struct inventory *inventory)
{
    if (!is_sorted(inventory))
        SORT(inventory->files, by_path);
    struct listed_file *files = inventory->files.items;
    size_t kept = 0;
    EACH (i, inventory->files) {
        if (kept && !strcmp(files[kept - 1].path, files[i].path))
            join_entries(inventory, &files[kept - 1], &files[i]);
        else
            files[kept++] = files[i];
    }
    inventory->files.count = kept;
}

void inventory_free(struct inventory *inventory)
{
    free(inventory->files.items);
    free(inventory->notices.items);
    arena_free(&inventory->text);
}

size_t inventory_bound(const struct inventory *inventory, struct span path)
{
    size_t low = 0, high = inventory->files.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strncmp(inventory->files.items[middle].path, path.at, path.length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct listed_file *inventory_find(const struct inventory *inventory, struct span path)
{
    size_t at = inventory_bound(inventory, path);
    bool is_there = at < inventory->files.count && span_equal(span_of(inventory->files.items[at].path), path);
    return is_there ? &inventory->files.items[at] : NULL;
}

void inventory_add_notice(struct inventory *inventory, const char *text)
{
    char *notice = xformat("%s: %s", inventory->name, text);
    PUSH(inventory->notices, arena_text(&inventory->text, notice));
    free(notice);
}

void inventory_add_tally_notice(struct inventory *inventory, const char *text, struct path_tally *paths)
{
    struct buffer notice = { 0 };
    buffer_format(&notice, "%s: ", text);
    path_tally_describe(paths, NOTICE_PATHS, &notice);
    if (paths->count)
        inventory_add_notice(inventory, notice.data);
    buffer_free(&notice);
    path_tally_free(paths);
    *paths = (struct path_tally){ 0 };
}
