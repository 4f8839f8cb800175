/* A name that would make the result of unpacking depend on the tool becomes an error, so that no verdict is
 * given on a member other than the one that the user gets. */
#include "index.h"

#include "sumsight/archive.h"

#include <stdlib.h>
#include <string.h>

#define LINK_CHAIN_LIMIT 40 /* as in Linux */

#define REPEATED "the archive holds this name more than once, so what it unpacks to is uncertain"
#define FILE_AND_FOLDER "the archive holds both a folder and something else under this name"
#define UNSAFE_NAME "its name is not a plain relative path, and may lead outside the archive; it is not read"
#define BELOW_LINK "its name leads through a symbolic link, and so may lead anywhere; it is not read"
#define LINK_LEAVES "it is a symbolic link that leads outside the archive"
#define LINK_LOOPS "it is a symbolic link that leads in a circle"

/* The limits grow with the archive's size, so that a small one meets them early. */
void index_budget_init(struct index_budget *budget, int64_t archive_size)
{
    budget->entries = budget->entry_limit = MIN(1000000 + archive_size / 32, 20000000);
    budget->name_bytes = budget->name_limit = 128 * budget->entry_limit;
    budget->unpacked_bytes = budget->unpacked_limit = archive_expansion_limit(archive_size);
}

static bool take_from_budget(struct index *index, _Atomic int64_t *left, int64_t amount)
{
    for (int64_t now = *left; amount <= now;)
        if (atomic_compare_exchange_weak(left, &now, now - amount))
            return true;
    index->has_met_limit = true;
    return false;
}

static bool fail_at_entry_limit(struct index *index, struct error *err)
{
    index->has_met_limit = true;
    return FAIL(err, 0, "the archive has more files and folders than the limit of %s for its size",
                label_count(index->budget->entry_limit).text);
}

static bool count_entry(struct index *index, struct error *err)
{
    return take_from_budget(index, &index->budget->entries, 1) || fail_at_entry_limit(index, err);
}

bool index_has_room(struct index *index, uint64_t member_count, struct error *err)
{
    return member_count <= (uint64_t)index->budget->entries || fail_at_entry_limit(index, err);
}

static bool count_name_bytes(struct index *index, size_t length, struct error *err)
{
    return take_from_budget(index, &index->budget->name_bytes, (int64_t)length) ||
           FAIL(err, 0, "the names in the archive take more than the limit of %s for its size",
                label_size(index->budget->name_limit).text);
}

static bool count_name(struct index *index, size_t length, struct error *err)
{
    if (length > MEMBER_PATH_LIMIT)
        return FAIL(err, 0, "a name in the archive is longer than the limit of 65,535 bytes");
    return count_name_bytes(index, length, err);
}

bool index_count_member(struct index *index, struct span path, struct error *err)
{
    return count_entry(index, err) && count_name(index, path.length, err);
}

bool index_count_content(struct index *index, int64_t size, struct error *err)
{
    return take_from_budget(index, &index->budget->unpacked_bytes, size) ||
           FAIL(err, 0, "the archive unpacks to more than the limit of %s for its size",
                label_size(index->budget->unpacked_limit).text);
}

static void make_folder(struct index *index, struct index_entry *entry)
{
    entry->kind = INDEX_FOLDER;
    entry->number = (uint32_t)index->folders.count;
    PUSH(index->folders, entry);
}

static void make_faulty(struct index_entry *entry, const char *problem)
{
    entry->kind = INDEX_FAULTY;
    entry->problem = problem;
}

void index_open(struct index *index, struct index_budget *budget)
{
    *index = (struct index){ .budget = budget };
    index->root = arena_alloc(&index->arena, sizeof *index->root);
    index->root->name = "";
    make_folder(index, index->root);
}

static void make_key(struct buffer *key, const struct index_entry *folder, struct span name)
{
    buffer_cut(key, 0);
    buffer_add(key, &folder->number, sizeof folder->number);
    buffer_add(key, name.at, name.length);
}

static struct index_entry *child_of(const struct index *index, const struct index_entry *folder,
                                    struct span name)
{
    struct buffer key = { 0 };
    make_key(&key, folder, name);
    struct index_entry *child =
        folder->kind == INDEX_FOLDER ? map_get(&index->by_name, key.data, key.length) : NULL;
    buffer_free(&key);
    return child;
}

/* Empty at the end of the path. */
static struct span take_component(struct span *path)
{
    struct span name = { "", 0 };
    while (path->length && !name.length) {
        name = span_split(path, '/');
        name.length = span_equal(name, span_of(".")) ? 0 : name.length;
    }
    return name;
}

static bool is_parent_name(struct span name)
{
    return span_equal(name, span_of(".."));
}

struct index_entry *index_find(const struct index *index, const struct index_entry *folder, struct span path)
{
    struct index_entry *entry = (struct index_entry *)folder;
    for (struct span name; entry && (name = take_component(&path)).length;)
        entry = child_of(index, entry, name);
    return entry;
}

/* Whether it ends in "/" or "/.", which only the path of a folder may. */
static bool demands_folder(struct span path)
{
    return span_ends_nocase(path, "/") || span_ends_nocase(path, "/.");
}

/* A drive letter makes a path absolute too. */
static bool is_unsafe(struct span path)
{
    if (span_starts_nocase(path, "/") || span_index(path, '\0') < path.length ||
        (path.length > 2 && char_is_letter(path.at[0]) && span_starts_nocase(span_from(path, 1), ":/")))
        return true;
    for (struct span name; (name = take_component(&path)).length;)
        if (is_parent_name(name))
            return true;
    return false;
}

static struct index_entry *find_or_add(struct index *index, struct index_entry *folder, struct span name,
                                       bool *is_new)
{
    make_key(&index->key, folder, name);
    struct index_entry **slot =
        (struct index_entry **)map_put(&index->by_name, index->key.data, index->key.length);
    *is_new = !*slot;
    if (*is_new) {
        *slot = arena_alloc(&index->arena, sizeof **slot);
        **slot = (struct index_entry){ .parent = folder,
                                       .name = arena_copy(&index->arena, name.at, name.length),
                                       .path_length =
                                           (uint16_t)(folder->path_length + !!folder->parent + name.length) };
    }
    return *slot;
}

static void link_into(struct index_entry **chain, struct index_entry *entry)
{
    entry->next = *chain;
    *chain = entry;
}

static void add_unsafe(struct index *index, struct span path, const char *problem)
{
    struct buffer name = { 0 };
    buffer_add(&name, path.at, path.length);
    for (size_t i = 0; i < name.length; i++)
        name.data[i] = (char)(name.data[i] ? name.data[i] : '?');
    /* With a slash, it is unlike any other name in a folder. */
    buffer_text(&name, span_index(path, '/') == path.length ? "/" : "");
    bool is_new;
    struct index_entry *entry = find_or_add(index, index->root, span_of(name.data), &is_new);
    if (is_new) {
        make_faulty(entry, problem);
        link_into(&index->unsafe, entry);
    }
    buffer_free(&name);
}

static void describe(struct index *index, struct index_entry *entry, const struct index_member *member,
                     const struct index_entry *original)
{
    if (member->kind == INDEX_FOLDER) {
        make_folder(index, entry);
    } else if (member->kind != INDEX_HARD_LINK) {
        entry->kind = (uint8_t)member->kind;
        entry->number = member->number;
        entry->problem = member->problem;
        if (entry->kind == INDEX_SYMBOLIC_LINK)
            entry->link_text = arena_copy(&index->arena, member->link_target.at, member->link_target.length);
    } else if (original && original->kind != INDEX_FOLDER) {
        entry->kind = original->kind;
        entry->number = original->number;
        entry->problem = original->problem;
        entry->link_text = original->link_text;
    } else {
        make_faulty(entry, "it is a hard link to a file that is not in the archive");
    }
    if (entry->kind == INDEX_SYMBOLIC_LINK)
        PUSH(index->links, entry);
}

/* Makes the folders on the way, and leaves the last component in *name. If one of them is something else, it
 * stops with that in *folder. */
static bool add_folders(struct index *index, struct span path, struct index_entry **folder, struct span *name,
                        struct error *err)
{
    *folder = index->root;
    *name = take_component(&path);
    for (struct span next; (*folder)->kind == INDEX_FOLDER && (next = take_component(&path)).length;
         *name = next) {
        bool is_new;
        struct index_entry *entry = find_or_add(index, *folder, *name, &is_new);
        if (is_new) {
            make_folder(index, entry);
            link_into(&(*folder)->first_child, entry);
        } else if (entry->kind != INDEX_FOLDER) {
            make_faulty(entry, FILE_AND_FOLDER);
        }
        if (is_new && !count_entry(index, err))
            return false;
        *folder = entry;
    }
    return true;
}

bool index_add(struct index *index, const struct index_member *member, struct index_entry **added,
               struct error *err)
{
    *added = NULL;
    if (!count_name(index, member->link_target.length, err))
        return false;
    struct span path = member->path, name;
    bool names_top = !take_component(&path).length;
    if (names_top && member->kind == INDEX_FOLDER)
        return true;
    if (names_top || is_unsafe(member->path) ||
        (member->kind != INDEX_FOLDER && demands_folder(member->path))) {
        add_unsafe(index, member->path, UNSAFE_NAME);
        return true;
    }
    const struct index_entry *original = member->kind == INDEX_HARD_LINK && !is_unsafe(member->link_target)
                                             ? index_find(index, index->root, member->link_target)
                                             : NULL;
    struct index_entry *folder;
    if (!add_folders(index, member->path, &folder, &name, err))
        return false;
    if (folder->link_text)
        add_unsafe(index, member->path, BELOW_LINK);
    if (folder->kind != INDEX_FOLDER)
        return true;
    bool is_new;
    struct index_entry *entry = find_or_add(index, folder, name, &is_new);
    if (is_new) {
        describe(index, entry, member, original);
        link_into(&folder->first_child, entry);
        *added = entry;
    } else if ((entry->kind == INDEX_FOLDER) != (member->kind == INDEX_FOLDER)) {
        make_faulty(entry, FILE_AND_FOLDER);
    } else if (entry->kind != INDEX_FOLDER && entry != original) {
        /* Given one file twice, GNU tar stores the second as a hard link to the first, which is harmless. */
        make_faulty(entry, REPEATED);
    }
    entry->has_own_member = member->kind == INDEX_FOLDER;
    entry->own_member = member->number;
    return true;
}

/* Tools drop the leading slash and the ".." of an unsafe name, or follow them. Either may replace another
 * member. */
static void refuse_replaced_member(struct index *index, const struct index_entry *unsafe, bool follows)
{
    struct index_entry *entry = index->root;
    size_t depth_outside = 0;
    struct span path = span_of(unsafe->name);
    for (struct span name; (name = take_component(&path)).length;) {
        struct index_entry *child = depth_outside ? NULL : child_of(index, entry, name);
        if (!is_parent_name(name) && child)
            entry = child;
        else if (!is_parent_name(name))
            depth_outside++;
        else if (follows && depth_outside)
            depth_outside--;
        else if (follows && entry->parent)
            entry = entry->parent;
    }
    if (!depth_outside && entry != unsafe && entry->kind != INDEX_FOLDER)
        make_faulty(entry, REPEATED);
}

/* Walks a path as the system would while the archive is unpacked: a link is followed, even a faulty one,
 * unless it is the last component. NULL if nothing is there. The links' text is added to *bytes_walked. */
static struct index_entry *find_through_links(const struct index *index, struct index_entry *at,
                                              struct span path, int *links_left, size_t *bytes_walked)
{
    for (struct span name; at && (name = take_component(&path)).length;) {
        while (at && at->link_text && (*links_left)-- > 0) {
            *bytes_walked += strlen(at->link_text);
            at = find_through_links(index, at->parent, span_of(at->link_text), links_left, bytes_walked);
        }
        if (at)
            at = is_parent_name(name) ? at->parent : child_of(index, at, name);
    }
    return at;
}

/* The walk counts toward the limit on names, so that many members below a long link cannot take long. */
static bool refuse_member_behind_links(struct index *index, const struct index_entry *unsafe,
                                       struct error *err)
{
    int links_left = LINK_CHAIN_LIMIT;
    size_t bytes_walked = 0;
    struct index_entry *entry =
        find_through_links(index, index->root, span_of(unsafe->name), &links_left, &bytes_walked);
    if (entry && entry != unsafe && entry->kind != INDEX_FOLDER)
        make_faulty(entry, REPEATED);
    return count_name_bytes(index, bytes_walked, err);
}

void index_add_alias(struct index *index, struct span path, struct span alias)
{
    struct index_entry *other = index_find(index, index->root, alias);
    if (other && other->kind != INDEX_FOLDER && other != index_find(index, index->root, path))
        make_faulty(other, REPEATED);
}

/* Afterwards the link has a target, or is of another kind. */
static void resolve_link(struct index *index, struct index_entry *link, int depth)
{
    struct span path = span_of(link->link_text);
    make_faulty(link, span_starts_nocase(path, "/") ? LINK_LEAVES : LINK_LOOPS);
    if (span_starts_nocase(path, "/") || depth == LINK_CHAIN_LIMIT)
        return;
    const struct index_entry *at = path.length ? link->parent : NULL;
    for (struct span name; at && at->kind != INDEX_FAULTY && (name = take_component(&path)).length;) {
        if (is_parent_name(name) && at == index->root) {
            link->problem = LINK_LEAVES;
            return;
        }
        struct index_entry *next =
            is_parent_name(name) && at->kind == INDEX_FOLDER ? at->parent : child_of(index, at, name);
        if (next && next->kind == INDEX_SYMBOLIC_LINK && !next->link_target)
            resolve_link(index, next, depth + 1);
        at = next && next->kind == INDEX_SYMBOLIC_LINK ? next->link_target : next;
    }
    if (!at || at->kind == INDEX_DANGLING ||
        (at->kind == INDEX_FILE && demands_folder(span_of(link->link_text)))) {
        link->kind = INDEX_DANGLING;
    } else if (at->kind == INDEX_FAULTY) {
        link->problem = at->problem;
    } else {
        link->kind = INDEX_SYMBOLIC_LINK;
        link->link_target = at;
    }
}

bool index_finish(struct index *index, struct error *err)
{
    for (const struct index_entry *unsafe = index->unsafe; unsafe; unsafe = unsafe->next) {
        refuse_replaced_member(index, unsafe, false);
        refuse_replaced_member(index, unsafe, true);
        if (!refuse_member_behind_links(index, unsafe, err))
            return false;
    }
    EACH (i, index->links) {
        struct index_entry *link = index->links.items[i];
        if (!count_name(index, strlen(link->link_text), err))
            return false;
        if (link->kind == INDEX_SYMBOLIC_LINK && !link->link_target)
            resolve_link(index, link, 0);
        if (link->link_target && !count_name(index, link->link_target->path_length, err))
            return false;
    }
    return true;
}

bool index_is_within(const struct index_entry *entry, const struct index_entry *folder)
{
    while (entry && entry != folder)
        entry = entry->parent;
    return entry;
}

void index_path(struct buffer *out, const struct index_entry *entry, const struct index_entry *folder)
{
    size_t length = entry == folder ? 0 : (size_t)entry->path_length - folder->path_length - !!folder->parent;
    char *end = buffer_extend(out, length) + length;
    for (; entry != folder; entry = entry->parent) {
        size_t name_length = strlen(entry->name);
        end -= name_length;
        memcpy(end, entry->name, name_length);
        if (entry->parent != folder)
            *--end = '/';
    }
}

void index_close(struct index *index)
{
    free(index->folders.items);
    free(index->links.items);
    map_free(&index->by_name);
    buffer_free(&index->key);
    arena_free(&index->arena);
}
