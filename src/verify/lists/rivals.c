#include "rivals.h"

#include <string.h>

/* A list of several files, of which there is no reason to send two in one form. */
struct list_form {
    struct list_form *next;
    const struct node *list;
    uint8_t syntax, algorithm;
};

struct wanted_file {
    const struct node *folder; /* that its lists describe */
    const char *path;          /* from there; NULL while only URLs have named it */
    struct list_form *forms;
    bool is_contested;
};

struct file_key {
    uintptr_t file, origin;
};

static bool is_named_after(const struct list_location *location, const struct node *file)
{
    size_t stem = span_index(span_of(file->name), '.');
    return stem && !strncmp(location->name, file->name, stem) && location->name[stem] == '.';
}

/* ann.md5 and bob.md5 may each list a reads.fq. */
static void add_form(struct rivals *rivals, struct wanted_file *wanted, struct list_form form)
{
    const struct list_form *same = wanted->forms;
    while (same && (same->syntax != form.syntax || same->algorithm != form.algorithm))
        same = same->next;
    if (same) {
        wanted->is_contested |= same->list != form.list;
        return;
    }
    form.next = wanted->forms;
    wanted->forms = arena_alloc(&rivals->arena, sizeof form);
    *wanted->forms = form;
}

static struct wanted_file *wanted_file_of(struct rivals *rivals, struct file_key key)
{
    struct wanted_file **slot = (struct wanted_file **)map_put(&rivals->files, &key, sizeof key);
    if (!*slot)
        *slot = arena_alloc(&rivals->arena, sizeof **slot);
    return *slot;
}

/* Records a text the first time, and says whether a later one differs. */
static bool differs(struct rivals *rivals, const char **known, const char *text)
{
    if (!*known)
        *known = arena_text(&rivals->arena, text);
    return strcmp(*known, text) != 0;
}

void rivals_add_list(struct rivals *rivals, const struct list_location *location, const struct parsed *parsed,
                     unsigned origin)
{
    const struct node *folder = described_folder_of(location->folder);
    struct map own_paths = {
        0
    }; /* file and column -> path; columns may give one file's links to two servers */
    struct buffer path = { 0 };
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (!entry->node || entry->flags & ENTRY_DOUBTFUL)
            continue;
        struct wanted_file *wanted =
            wanted_file_of(rivals, (struct file_key){ (uintptr_t)entry->node, origin });
        buffer_cut(&path, 0);
        placement_add_listed_path(&path, location, entry);
        struct file_key own = { (uintptr_t)entry->node, entry->group };
        wanted->is_contested |=
            differs(rivals, (const char **)map_put(&own_paths, &own, sizeof own), path.data);
        if (!entry->claims->algorithm)
            continue;
        wanted->folder = wanted->folder ? wanted->folder : folder;
        wanted->is_contested |= wanted->folder != folder;
        if (!entry_name_is_url(span_of(entry->name))) /* which gives no place in the delivery */
            wanted->is_contested |= differs(rivals, &wanted->path, path.data);
        if (!is_named_after(location, entry->node))
            add_form(rivals, wanted,
                     (struct list_form){ NULL, location->self, (uint8_t)parsed->syntax,
                                         entry->claims->algorithm });
    }
    buffer_free(&path);
    map_free(&own_paths);
}

bool rivals_contest(const struct rivals *rivals, const struct node *file, unsigned origin)
{
    struct file_key key = { (uintptr_t)file, origin };
    const struct wanted_file *wanted = map_get(&rivals->files, &key, sizeof key);
    return wanted && wanted->is_contested;
}

void rivals_free(struct rivals *rivals)
{
    map_free(&rivals->files);
    arena_free(&rivals->arena);
}
