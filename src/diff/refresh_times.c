/* Telling an edit from rot. A list has no times of its files, but each had its listed content when the list
 * was written. So only a file that has been modified since then can have other content for a good reason. */
#include "refresh_steps.h"

#include "../report/manifest.h"
#include "inventory.h"
#include "renames.h"
#include "sameness.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECOND_NS ((int64_t)1000000000)
#define FAT_TICK_NS (2 * SECOND_NS)
/* More than a wrong time zone on FAT, or a server's clock, would explain. */
#define FUTURE_SECONDS (2 * DAY)
/* When at least this many files, and a quarter of them, are newer than the list with the same content, the
 * folder has probably been copied without its times. */
#define COPIED_FILES 3

#define ROT "its content changed, but it has not been modified since the list was written"

struct reference {
    int64_t copied_ns; /* when the folder was copied without its times; or 0 */
    const char *folder;
};

static int64_t nanoseconds_of(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec);
}

static int64_t time_of(const struct node *node)
{
    return node->extra ? node->extra->attributes.time : 0;
}

/* A time in whole seconds may have been rounded either way. */
bool refresh_is_newer(const struct refresh *refresh, const struct node *node)
{
    int64_t time = time_of(node), listed = nanoseconds_of(refresh->status.st_mtim);
    bool is_coarse = !(time % SECOND_NS) || !(listed % SECOND_NS);
    return time > listed && (!is_coarse || (uint64_t)time - (uint64_t)listed >= FAT_TICK_NS);
}

static int64_t find_time_of_copy(struct refresh *refresh)
{
    const struct diff *diff = &refresh->diff;
    int64_t same = 0, newer = 0, latest = 0;
    EACH (i, diff->old.files) {
        const struct listed_file *file = &diff->old.files.items[i];
        if (!file->partner || file->partner->doubt || sameness_of(file, file->partner) != CONTENT_SAME)
            continue;
        const struct node *node = refresh_node_of(refresh, file->partner);
        same++;
        if (refresh_is_newer(refresh, node)) {
            newer++;
            latest = MAX(latest, time_of(node));
        }
    }
    refresh->has_newer_files = newer;
    return newer >= COPIED_FILES && newer * 4 >= same ? latest : 0;
}

/* A modification time may have been ahead all along. No edit leaves the inode's change time behind. */
static bool has_inode_changed(const struct refresh *refresh, const char *folder, const struct node *node)
{
    struct buffer path = { 0 };
    struct stat status;
    buffer_format(&path, "%s/", folder);
    node_path(&path, node, NULL);
    bool is_known = !stat(path.data, &status);
    buffer_free(&path);
    return is_known && nanoseconds_of(status.st_ctim) >= MIN(nanoseconds_of(refresh->status.st_mtim),
                                                             nanoseconds_of(refresh->status.st_ctim));
}

/* NULL if it was edited. */
static const char *why_kept(const struct refresh *refresh, const struct reference *reference,
                            const struct node *node)
{
    if (!refresh_is_newer(refresh, node) || !has_inode_changed(refresh, reference->folder, node))
        return ROT;
    if (time_of(node) / SECOND_NS > time(NULL) + FUTURE_SECONDS)
        return "its content changed, and its time is in the future, so it shows no edit";
    if (reference->copied_ns && time_of(node) - FAT_TICK_NS < reference->copied_ns)
        return "its content changed, and its time shows no edit: files that did not change are as new";
    return NULL;
}

static void keep(struct diff *diff, struct change *change, const char *reason)
{
    diff->counts[change->kind]--;
    diff->counts[CHANGE_KEPT]++;
    change->kind = CHANGE_KEPT;
    change->reason = reason;
}

static void **slot_of_name(struct map *by_name, const char *path)
{
    struct buffer name = { 0 };
    text_normalise(&name, span_of(path_base(path)), true);
    void **slot = map_put(by_name, name.data, name.length);
    buffer_free(&name);
    return slot;
}

/* Maps a node to the file that the list has for it under another spelling, such as "a%20b", as verify would.
 */
static void map_respelled_files(const struct refresh *refresh, struct tree *tree, struct map *by_node)
{
    struct parsed parsed;
    manifest_parse_earlier(&refresh->manifest, refresh->path, &parsed);
    sidecar_resolve(&(struct list_location){ .tree = tree, .folder = tree->root, .name = "" }, &parsed);
    for (size_t i = 0; i < MIN(parsed.entries.count, refresh->parsed.entries.count); i++) {
        const struct entry *entry = &parsed.entries.items[i];
        const char *path = refresh->parsed.entries.items[i].name;
        struct listed_file *file = path ? inventory_find(&refresh->diff.old, span_of(path)) : NULL;
        if (file && !file->partner && entry->node && !(entry->claims->flags & CLAIM_UNPACKED))
            *map_put(by_node, &entry->node, sizeof(struct node *)) = file;
    }
    parsed_free(&parsed);
}

static void drop_paired_removals(struct diff *diff)
{
    size_t count = 0;
    EACH (i, diff->changes)
        if (diff->changes.items[i].kind != CHANGE_REMOVED || !diff->changes.items[i].old->partner)
            diff->changes.items[count++] = diff->changes.items[i];
    diff->counts[CHANGE_REMOVED] -= (int64_t)(diff->changes.count - count);
    diff->changes.count = count;
}

/* A file that has rotted and was also moved looks like one that went and a new one. Its name and its old time
 * give it away. */
static void keep_moved_rot(struct refresh *refresh, struct tree *tree)
{
    struct diff *diff = &refresh->diff;
    struct map removed = { 0 }, respelled = { 0 };
    map_respelled_files(refresh, tree, &respelled);
    EACH (i, diff->changes) {
        struct change *change = &diff->changes.items[i];
        void **slot = change->kind == CHANGE_REMOVED ? slot_of_name(&removed, change->path) : NULL;
        if (slot && !*slot)
            *slot = change->old;
    }
    EACH (i, diff->changes) {
        struct change *change = &diff->changes.items[i];
        const struct node *node = change->kind == CHANGE_ADDED ? refresh_node_of(refresh, change->new) : NULL;
        if (!node || refresh_is_newer(refresh, node))
            continue;
        struct listed_file *old = map_get(&respelled, &node, sizeof(struct node *));
        old = old ? old : *slot_of_name(&removed, change->path);
        if (!old || old->partner || sameness_of(old, change->new) == CONTENT_SAME)
            continue;
        pair_files(old, change->new);
        old->is_renamed = true;
        change->old = old;
        change->old_path = old->path;
        char *reason = xformat("it seems to have been %s, and " ROT, old->path);
        keep(diff, change, arena_text(&diff->text, reason));
        free(reason);
    }
    map_free(&removed);
    map_free(&respelled);
    drop_paired_removals(diff);
}

void refresh_keep_rot(struct refresh *refresh, struct tree *tree)
{
    const struct reference reference = { find_time_of_copy(refresh), tree->store->location };
    EACH (i, refresh->diff.changes) {
        struct change *change = &refresh->diff.changes.items[i];
        if (change->kind != CHANGE_CHANGED)
            continue;
        const char *reason = why_kept(refresh, &reference, refresh_node_of(refresh, change->new));
        if (reason)
            keep(&refresh->diff, change, reason);
    }
    if (refresh->diff.counts[CHANGE_REMOVED] && refresh->diff.counts[CHANGE_ADDED])
        keep_moved_rot(refresh, tree);
}
