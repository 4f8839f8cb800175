/* Checksum files that come with a resend. One usually lists just the resent files, so it counts beside the
 * original of the same name. It takes the original's place only where that loses no entry. */
#include "known_paths.h"
#include "resend.h"

#include <string.h>

static const struct notice_topic replaced_list = { NOTICE_SUPERSEDED,
                                                   "a complete copy from a resend was used in place of",
                                                   "checksum file" },
                                 changed_entries = { NOTICE_SUPERSEDED,
                                                     "that copy changes the earlier entry for", "file" };

enum likeness { OTHER_BYTES, SAME_BYTES, OLD_IS_CUT };

struct comparison {
    const struct resend *resend;
    const struct node *copy, *old;
    struct parsed fresh, earlier;
    struct map by_path; /* -> entry of `fresh` */
    struct buffer path;
};

void list_copy_parse(const struct run *run, struct tree *tree, const struct node *node, struct parsed *parsed)
{
    struct file file;
    *parsed = (struct parsed){ .unreadable = true };
    if (node->kind != NODE_FILE || node_is_sequential(node) ||
        !file_open(&file, tree, NULL, node, &(struct error){ 0 }))
        return;
    const struct parse_options options = { .name = node_in_store(node)->name,
                                           .size_bytes = node->size,
                                           .encoding = run->options.encoding,
                                           .columns = run->options.columns };
    sidecar_parse(&file.stream, &options, parsed);
    file_close(&file);
}

bool list_copy_may_have_entries(struct run *survey, const struct node *node)
{
    if (node_may_be_list(node))
        return true;
    if (node->kind != NODE_FILE || node->role || claims_have_digest(node->claims))
        return false;
    /* An oddly named list is taken for data while none of its files is there. */
    struct parsed parsed;
    list_copy_parse(survey, survey->tree, node, &parsed);
    bool has_entries = parsed.entries.count;
    parsed_free(&parsed);
    return has_entries;
}

void list_copy_add_entry_path(struct buffer *out, const struct entry *entry)
{
    struct buffer name = { 0 };
    entry_name_for_report(&name, span_of(entry->name), entry->flags);
    const char *path = buffer_string(&name);
    buffer_text(out, path + (strncmp(path, "./", 2) ? 0 : 2));
    buffer_free(&name);
}

static enum likeness compare_streams(struct stream *old, struct stream *copy)
{
    struct reader first, second;
    reader_open(&first, old);
    reader_open(&second, copy);
    struct span a, b;
    size_t length;
    do {
        a = reader_peek(&first, 1);
        b = reader_peek(&second, 1);
        length = MIN(a.length, b.length);
        length = length && !memcmp(a.at, b.at, length) ? length : 0;
        reader_skip(&first, length);
        reader_skip(&second, length);
    } while (length);
    bool differs = a.length || first.failed || second.failed;
    reader_close(&first);
    reader_close(&second);
    return differs ? OTHER_BYTES : b.length ? OLD_IS_CUT : SAME_BYTES;
}

static enum likeness compare_bytes(struct tree *tree, const struct comparison *job)
{
    struct file old = { 0 }, copy = { 0 };
    struct error err;
    enum likeness likeness = OTHER_BYTES;
    if (file_open(&old, tree, NULL, job->old, &err) &&
        file_open(&copy, job->resend->tree, NULL, job->copy, &err))
        likeness = compare_streams(&old.stream, &copy.stream);
    file_close(&old);
    file_close(&copy);
    return likeness;
}

static const char *path_of(struct comparison *job, const struct entry *entry)
{
    buffer_cut(&job->path, 0);
    list_copy_add_entry_path(&job->path, entry);
    return buffer_string(&job->path);
}

static const struct entry *fresh_entry(const struct comparison *job, const char *path)
{
    return map_get(&job->by_path, path, strlen(path));
}

/* The node at a path below a folder, through folders that are scanned. */
static const struct node *node_below(const struct node *folder, const char *path)
{
    for (struct span rest = span_of(path); folder && rest.length;)
        folder = node_is_scanned(folder) ? node_child(folder, span_split(&rest, '/')) : NULL;
    return folder;
}

/* Each damaged line was an entry too. */
static bool has_all_entries(struct comparison *job)
{
    EACH (i, job->earlier.entries) {
        const struct entry *entry = &job->earlier.entries.items[i];
        const struct entry *fresh = fresh_entry(job, path_of(job, entry));
        if (!fresh || (entry->claims->algorithm && !fresh->claims->algorithm))
            return false;
    }
    return job->fresh.entries.count >= job->earlier.entries.count + job->earlier.damage_count;
}

static bool leaves_files_unlisted(struct comparison *job, const struct node *folder)
{
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        buffer_cut(&job->path, 0);
        node_path(&job->path, child, job->old->parent);
        if (child->kind == NODE_FOLDER
                ? leaves_files_unlisted(job, child)
                : !child->role && !child->claims && !child->excluded && !fresh_entry(job, job->path.data))
            return true;
    }
    return false;
}

/* What a damaged list has lost cannot be known. But a list that names only files which came with it, and not
 * the others that are there, is plainly no copy of the whole. */
static bool lists_only_resent_files(struct comparison *job)
{
    struct span name = span_of(job->copy->name);
    if (file_name_is_plausible(span_to(name, sidecar_name_of(name.at).subject_length)))
        return false; /* it is about that one file */
    EACH (i, job->fresh.entries)
        if (!node_below(job->copy->parent, path_of(job, &job->fresh.entries.items[i])))
            return false;
    return leaves_files_unlisted(job, job->old->parent);
}

static bool says_the_same(const struct claim *old, const struct claim *fresh)
{
    for (; fresh; fresh = fresh->next)
        if (fresh->length == old->length && !memcmp(fresh->bytes, old->bytes, old->length) &&
            (old->size < 0 || old->size == fresh->size))
            return true;
    return false;
}

static void add_notices(struct comparison *job, enum likeness likeness, struct notices *notices)
{
    struct buffer path = { 0 };
    node_path(&path, job->old, NULL);
    path_tally_add(notices_tally(notices, &replaced_list), path.data);
    for (size_t i = 0; likeness == OTHER_BYTES && i < job->earlier.entries.count; i++) {
        const struct entry *entry = &job->earlier.entries.items[i];
        const struct claim *fresh = fresh_entry(job, path_of(job, entry))->claims, *old = entry->claims;
        while (old && (!old->algorithm || says_the_same(old, fresh)))
            old = old->next;
        buffer_cut(&path, 0);
        node_path_of_name(&path, job->old->parent, job->path.data);
        if (old)
            path_tally_add(notices_tally(notices, &changed_entries), path.data);
    }
    buffer_free(&path);
}

static bool is_complete_copy(struct comparison *job, enum likeness likeness)
{
    if (job->earlier.unreadable || job->fresh.damage_count || !job->fresh.entries.count)
        return false;
    EACH (i, job->fresh.entries) {
        const char *path = path_of(job, &job->fresh.entries.items[i]);
        *map_put(&job->by_path, path, strlen(path)) = &job->fresh.entries.items[i];
    }
    return (likeness == OLD_IS_CUT || has_all_entries(job)) && !lists_only_resent_files(job);
}

/* A damaged signature looks like a damaged list, but a file that it is named after shows what it was. */
static bool is_signature_again(const struct comparison *job)
{
    struct span name = span_of(job->old->name);
    return signature_name(name.at) &&
           node_child(job->old->parent, span_to(name, span_last_index(name, '.'))) &&
           !job->earlier.unreadable && !job->earlier.entries.count && !job->fresh.entries.count;
}

bool list_copy_replaces(struct resends *resends, const struct resend *resend, const struct node *copy,
                        struct run *survey, const struct node *old)
{
    if (old->kind != NODE_FILE || copy->kind != NODE_FILE || node_is_sequential(old) ||
        !list_copy_may_have_entries(survey, old))
        return false;
    struct comparison job = { resend, copy, old };
    enum likeness likeness = compare_bytes(survey->tree, &job);
    /* A list that another list covers may be damaged and still be readable. */
    bool may_be_damaged = old->role != ROLE_LIST || claims_have_digest(old->claims) || likeness == OLD_IS_CUT;
    if (likeness == SAME_BYTES || !may_be_damaged || old->role == ROLE_IGNORED_LIST)
        return likeness == SAME_BYTES;
    list_copy_parse(survey, resend->tree, copy, &job.fresh);
    list_copy_parse(survey, survey->tree, old, &job.earlier);
    bool replaces = is_complete_copy(&job, likeness);
    bool is_only_extended =
        replaces && likeness == OLD_IS_CUT && old->role == ROLE_LIST && has_all_entries(&job);
    if (replaces && !is_only_extended)
        add_notices(&job, likeness, &resends->notices);
    replaces |= is_signature_again(&job);
    parsed_free(&job.fresh);
    parsed_free(&job.earlier);
    map_free(&job.by_path);
    buffer_free(&job.path);
    return replaces;
}

static int64_t count_files(const struct node *node)
{
    int64_t count = node->kind != NODE_FOLDER;
    for (size_t i = 0; node_is_scanned(node) && i < node->extra->child_count; i++)
        count += count_files(node->extra->children[i]);
    return count;
}

static void count_listed(void *count, struct node *node)
{
    *(int64_t *)count += node->claims != NULL;
}

bool list_copy_is_of_smaller_bag(const struct resend *resend, const struct node *copy, struct run *survey,
                                 const struct node *old)
{
    if (strcmp(old->name, "bag-info.txt") != 0 || copy->kind != NODE_FILE || node_is_sequential(copy))
        return false;
    struct node *data = node_child(old->parent, span_of("data"));
    const struct node *resent_data = node_child(copy->parent, span_of("data"));
    struct file file;
    struct error err;
    if (!data || !resent_data || data->kind != NODE_FOLDER ||
        !file_open(&file, resend->tree, NULL, copy, &err))
        return false;
    struct bag_facts facts = { 0 };
    bag_read_facts(&file.stream, &facts, &err);
    file_close(&file);
    int64_t listed = 0;
    run_lock(survey);
    run_visit(data, count_listed, &listed);
    run_unlock(survey);
    return facts.has_oxum && facts.oxum_files == count_files(resent_data) && facts.oxum_files < listed;
}

/* The length of the absolute folder that every entry is directly in; 0 if there is none. */
static size_t shared_absolute_folder(const struct parsed *parsed)
{
    struct buffer first = { 0 }, path = { 0 };
    if (parsed->entries.count)
        list_copy_add_entry_path(&first, &parsed->entries.items[0]);
    const char *text = buffer_string(&first);
    size_t length = *text == '/' || strstr(text, ":/") ? (size_t)(path_base(text) - text) : 0;
    for (size_t i = 1; length && i < parsed->entries.count; i++) {
        buffer_cut(&path, 0);
        list_copy_add_entry_path(&path, &parsed->entries.items[i]);
        const char *other = buffer_string(&path);
        if (strncmp(other, text, length) != 0 || strchr(other + length, '/'))
            length = 0;
    }
    buffer_free(&first);
    buffer_free(&path);
    return length;
}

void list_copy_redirect_entries(const struct node *list, struct parsed *parsed)
{
    const struct resent_file *own = node_resent_file(list);
    size_t dropped = own ? shared_absolute_folder(parsed) : 0;
    struct buffer path = { 0 };
    for (size_t i = 0; own && i < parsed->entries.count; i++) {
        struct entry *entry = &parsed->entries.items[i];
        buffer_cut(&path, 0);
        buffer_add(&path, own->path, (size_t)(path_base(own->path) - own->path));
        size_t name_start = path.length + dropped;
        list_copy_add_entry_path(&path, entry);
        const struct node *named = node_below(own->node->parent, buffer_string(&path) + name_start);
        const struct resent_file *file = named ? resend_file_of(own->resend, named) : NULL;
        if (!file || !strcmp(file->path, path.data))
            continue;
        buffer_cut(&path, 0);
        for (const struct node *above = list->parent; above->parent; above = above->parent)
            buffer_text(&path, "../");
        buffer_text(&path, file->path);
        entry->name = arena_text(&parsed->names, path.data);
        entry->flags |= ENTRY_LITERAL;
    }
    buffer_free(&path);
}
