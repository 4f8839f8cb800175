/* Deciding where each file of a resend belongs in the delivery. Data files are placed first, then checksum
 * files, which follow the data, and last their signatures. */
#include "known_paths.h"
#include "resend.h"
#include "sumsight/place.h"

#include <string.h>

/* What macOS adds to a zip, beside the folder that was packed. */
#define MACOS_FOLDER "__MACOSX"

static const struct notice_topic
    moved = { NOTICE_RELOCATED, "the path in the resend differs from the delivery's for", "file" },
    ambiguous = { NOTICE_RELOCATED, "more than one place in the delivery fits, so none was chosen, for",
                  "resent file" },
    clash = { NOTICE_RELOCATED, "a file and a folder would have one name, so both are kept, for",
              "resent file" };

struct candidate {
    const struct node *node;
    const char *path;      /* in the resend */
    const char *unwrapped; /* the end of that path, without the wrapper folders */
    struct path_match match;
    const struct node *known; /* what the delivery has or lists for it, perhaps in another form; or NULL */
};

struct placement {
    struct resends *resends;
    struct resend *resend;
    struct run *survey;
    struct known_paths known;
    VECTOR(struct candidate) files;
    struct map names;        /* the set of those files' names */
    const char *folder_name; /* of the resend's innermost wrapper, or of the resend itself */
    const char *data_folder; /* that all data files went to or below, if it is not the top; or NULL */
    struct arena text;
};

static const char *keep(struct placement *job, char *text)
{
    const char *kept = arena_text(&job->text, text);
    free(text);
    return kept;
}

static struct span folder_of(const char *path)
{
    return (struct span){ path, (size_t)(path_base(path) - path) };
}

static size_t count_folders(const char *path)
{
    size_t count = 0;
    for (; (path = strchr(path, '/')); path++)
        count++;
    return count;
}

/* The folders of `path` that come before those which stand for `ending`, with a closing slash. */
static struct span folders_before(const char *path, const char *ending)
{
    const char *end = path;
    for (size_t count = count_folders(path); count > count_folders(ending); count--)
        end = strchr(end, '/') + 1;
    return (struct span){ path, (size_t)(end - path) };
}

static const char *beside(struct placement *job, const char *path, const char *name)
{
    return keep(job, xformat("%.*s%s", (int)folder_of(path).length, path, name));
}

/* One resend may have been saved into the folder of another. */
static bool is_other_resend(const struct placement *job, const struct node *node)
{
    const struct overlay *overlay = &job->resends->overlay;
    if (overlay->resends.count < 2)
        return false;
    char *path = node_path_string(node);
    bool is_other = false;
    EACH (i, overlay->resends) {
        char *inside =
            place_below(job->resend->tree->store->location, overlay->resends.items[i]->tree->store->location);
        is_other |= inside && !strcmp(inside, path);
        free(inside);
    }
    free(path);
    return is_other;
}

static void gather_files(struct placement *job, const struct node *folder)
{
    for (size_t i = 0; node_is_scanned(folder) && i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        if ((child->kind == NODE_FOLDER || archive_type_of_name(child->name)) && is_other_resend(job, child))
            continue;
        if (child->kind == NODE_FOLDER) {
            gather_files(job, child);
        } else if (!child->excluded) {
            const char *path = keep(job, node_path_string(child));
            PUSH(job->files, (struct candidate){ child, path, path });
            *map_put(&job->names, child->name, strlen(child->name)) = job;
        }
    }
}

/* A list's entry for a.csv is also met by a.csv.gz. */
static void match_compressed(struct placement *job, struct candidate *file, const char *folder_name)
{
    struct span path = span_of(file->unwrapped), name = span_of(file->node->name);
    enum compression compression = compression_of_name(name);
    struct span suffix = span_of(compression ? compression_suffix(compression) : "");
    if (!compression || name.length <= suffix.length ||
        !span_equal(span_from(name, name.length - suffix.length), suffix) ||
        node_child(file->node->parent, span_to(name, name.length - suffix.length)))
        return;
    struct path_match match = known_paths_find(
        &job->known, arena_copy(&job->text, path.at, path.length - suffix.length), folder_name);
    const struct node *known = match.path ? known_paths_node(&job->known, match.path) : NULL;
    if (!known || node_may_be_list(known) || !claims_have_digest(known->claims))
        return;
    match.path = keep(job, xformat("%s%s", match.path, suffix.at));
    file->match = (struct path_match){ MATCH_BY_ENDING, match.path, match.in_other_case };
    file->known = known;
}

static void match_file(struct placement *job, struct candidate *file, const char *folder_name)
{
    file->match = known_paths_find(&job->known, file->unwrapped, folder_name);
    file->known = file->match.path ? known_paths_node(&job->known, file->match.path) : NULL;
    if (file->match.kind == MATCH_NONE)
        match_compressed(job, file, folder_name);
}

static bool is_data(const struct candidate *file)
{
    const struct node *known = file->known;
    if (known)
        return !node_may_be_list(known) && known->role != ROLE_SIGNATURE;
    return file->match.kind == MATCH_AMBIGUOUS && !sidecar_name_of(file->node->name).naming &&
           !signature_name(file->node->name);
}

/* The only folder in a folder that has no data of the delivery, unless the delivery has such a folder too. */
static const struct node *wrapper_in(struct placement *job, const struct node *folder)
{
    const struct node *only = NULL;
    for (size_t i = 0; i < folder->extra->child_count; i++) {
        const struct node *child = folder->extra->children[i];
        if (!strcmp(child->name, MACOS_FOLDER))
            continue;
        struct candidate file = { child, child->name, child->name };
        match_file(job, &file, folder->name);
        if (child->kind == NODE_FOLDER ? only != NULL : is_data(&file))
            return NULL;
        only = child->kind == NODE_FOLDER ? child : only;
    }
    return only && node_is_scanned(only) && !known_paths_has_folder_named(&job->known, only->name) ? only
                                                                                                   : NULL;
}

/* Returns whether the matches show that this many folders are wrappers, and not new folders. */
static bool match_files(struct placement *job, size_t wrappers)
{
    bool any_data = false, all_match = true;
    EACH (i, job->files) {
        struct candidate *file = &job->files.items[i];
        file->unwrapped = file->path;
        for (size_t k = 0;
             k < wrappers && !path_below(MACOS_FOLDER, file->path) && strchr(file->unwrapped, '/'); k++)
            file->unwrapped = strchr(file->unwrapped, '/') + 1;
        match_file(job, file, job->folder_name);
        any_data |= is_data(file);
        all_match &= file->match.kind != MATCH_NONE;
    }
    return any_data || all_match;
}

static void drop_wrappers_and_match(struct placement *job)
{
    const struct node *folder = job->resend->tree->root;
    size_t wrappers = 0;
    for (const struct node *inner; (inner = wrapper_in(job, folder)); folder = inner)
        wrappers++;
    job->folder_name = folder->name;
    if (wrappers && match_files(job, wrappers))
        return;
    job->folder_name = keep(job, place_name(job->resend->tree->store->location));
    match_files(job, 0);
}

/* Of several files that fit one place, only the one that has its very path gets it. */
static void drop_shared_matches(struct placement *job)
{
    struct map takers = { 0 }; /* path -> the first file that fits, or `job` once there are two */
    EACH (i, job->files) {
        const char *path = job->files.items[i].match.path;
        void **taker = path ? map_put(&takers, path, strlen(path)) : NULL;
        if (taker)
            *taker = *taker ? (void *)job : &job->files.items[i];
    }
    EACH (i, job->files) {
        struct candidate *file = &job->files.items[i];
        const char *path = file->match.path;
        if (path && file->match.kind == MATCH_BY_ENDING && map_get(&takers, path, strlen(path)) == job)
            *file = (struct candidate){ file->node, file->path, file->unwrapped, { MATCH_AMBIGUOUS } };
    }
    map_free(&takers);
}

static const char *numbered(struct placement *job, const char *path, unsigned number)
{
    return keep(job, xformat("%s (resend %u)", path, number));
}

/* What `numbered` has added to the name of a resent file; it may be empty. */
static const char *number_in(const char *path, const struct node *node)
{
    const char *number = strstr(node->name, " (resend ") ? NULL : strstr(path_base(path), " (resend ");
    return number ? number : "";
}

static const struct node *node_at(const struct placement *job, const char *path)
{
    return tree_find_scanned(job->survey->tree, path);
}

/* Whether a file, or with `is_folder` a folder, would hide something at that path or be hidden by it. */
static bool is_blocked(const struct placement *job, const char *path, bool is_folder)
{
    const struct overlay_name *name = overlay_name_at(&job->resends->overlay, path);
    const struct node *node = node_at(job, path);
    if (name && is_folder != (name->kind == OVERLAY_FOLDER))
        return true;
    if (!is_folder)
        return (node && node->kind == NODE_FOLDER) ||
               (name && name->kind == OVERLAY_FILE && name->file->resend == job->resend);
    return node &&
           (node->kind != NODE_FOLDER || node_problem(node) || (node->extra && node->extra->repeated));
}

/* The path, with the resend's number after each name that is taken. */
static const char *free_path(struct placement *job, const char *path)
{
    struct buffer found = { 0 };
    for (struct span rest = span_of(path); rest.length;) {
        struct span name = span_split(&rest, '/');
        buffer_format(&found, "%s%.*s", found.length ? "/" : "", (int)name.length, name.at);
        while (is_blocked(job, buffer_string(&found), rest.length))
            buffer_format(&found, " (resend %u)", job->resend->number);
    }
    return keep(job, buffer_string(&found));
}

/* Where a file goes that has the path of a checksum file: in place of the copies of that list which it makes
 * whole, or else beside them. */
static const char *path_among_lists(struct placement *job, const struct candidate *file, const char *path)
{
    const char *taken = NULL;
    for (unsigned number = 0; number < job->resend->number; number++) {
        const char *copy_path = number ? numbered(job, path, number) : path;
        const struct node *old = node_at(job, copy_path);
        if (!old || !list_copy_replaces(job->resends, job->resend, file->node, job->survey, old))
            continue;
        if (taken)
            overlay_hide(&job->resends->overlay, copy_path);
        else
            taken = copy_path;
    }
    while (!taken && node_at(job, path))
        path = numbered(job, path, job->resend->number);
    return taken ? taken : path;
}

static void add_notice(struct placement *job, const struct notice_topic *topic, const char *path)
{
    path_tally_add(notices_tally(&job->resends->notices, topic), path);
}

static const char *wanted_path(struct placement *job, const struct candidate *file, const char *path)
{
    const struct node *old = node_at(job, path);
    if (old && list_copy_is_of_smaller_bag(job->resend, file->node, job->survey, old))
        return numbered(job, path, job->resend->number);
    return old && list_copy_may_have_entries(job->survey, old) ? path_among_lists(job, file, path) : path;
}

static bool has_component(const char *path, const char *name)
{
    for (struct span rest = span_of(path); rest.length;)
        if (span_equal(span_split(&rest, '/'), span_of(name)))
            return true;
    return false;
}

/* Whether the resend itself suggests that this is another file than the one at that path. */
static bool is_doubtful(const struct placement *job, const struct candidate *file, const char *path)
{
    if (file->match.in_other_case)
        return true;
    if (file->unwrapped != file->path)
        return count_folders(file->unwrapped) != count_folders(path);
    return known_paths_has_folder_named(&job->known, job->folder_name) &&
           !has_component(path, job->folder_name);
}

static void put(struct placement *job, const struct candidate *file, const char *path)
{
    const char *wanted = wanted_path(job, file, path);
    /* An archive shows a member such as ../x as one faulty file with that whole name. */
    if (strchr(file->node->name, '/'))
        wanted = keep(job, xformat("refused member %zu", (size_t)(file - job->files.items)));
    struct resent_file *placed =
        overlay_add(&job->resends->overlay, job->resend, file->node, free_path(job, wanted));
    placed->is_new = !file->known && !known_paths_node(&job->known, path);
    placed->is_second_copy = *number_in(wanted, file->node);
    placed->must_match_original = is_doubtful(job, file, path);
    if (strcmp(placed->path, wanted) != 0)
        add_notice(job, &clash, placed->path);
    else if (file->match.kind == MATCH_AMBIGUOUS && placed->is_new)
        add_notice(job, &ambiguous, placed->path);
    else if (file->match.in_other_case || count_folders(file->path) != count_folders(path) ||
             (file->unwrapped != file->path && !span_equal(folder_of(file->path), folder_of(path))))
        add_notice(job, &moved, placed->path);
}

static void place_data(struct placement *job)
{
    const char *shared = NULL;
    bool is_shared = true;
    EACH (i, job->files) {
        const struct candidate *file = &job->files.items[i];
        if (!file->match.path || !is_data(file))
            continue;
        put(job, file, file->match.path);
        struct span before = folders_before(file->match.path, file->unwrapped);
        const char *folder = arena_copy(&job->text, before.at, before.length);
        is_shared &= !shared || !strcmp(shared, folder);
        shared = folder;
    }
    job->data_folder = is_shared && shared && *shared ? shared : NULL;
}

/* How many of a list's entries name known paths, if the list is at this path. */
static size_t count_known_entries(const struct placement *job, const struct parsed *parsed, const char *path)
{
    struct buffer entry_path = { 0 };
    size_t count = 0;
    EACH (i, parsed->entries) {
        buffer_cut(&entry_path, 0);
        buffer_add(&entry_path, path, folder_of(path).length);
        list_copy_add_entry_path(&entry_path, &parsed->entries.items[i]);
        count += known_paths_node(&job->known, buffer_string(&entry_path)) != NULL;
    }
    buffer_free(&entry_path);
    return count;
}

/* A resend of one subfolder may bring that folder's list, or the one from the top. */
static const char *choose_by_entries(struct placement *job, const struct candidate *file, const char *usual)
{
    if (!job->data_folder)
        return usual;
    const char *with_data = keep(job, xformat("%s%s", job->data_folder, file->unwrapped));
    struct parsed parsed;
    list_copy_parse(job->survey, job->resend->tree, file->node, &parsed);
    size_t count = count_known_entries(job, &parsed, with_data);
    bool fits_there = count && count >= count_known_entries(job, &parsed, usual);
    parsed_free(&parsed);
    return fits_there ? with_data : usual;
}

/* Where the file went that has the first `length` bytes of this one's name; NULL if none did. */
static const struct resent_file *placed_sibling(const struct placement *job, const struct candidate *file,
                                                size_t length)
{
    const struct node *sibling = node_child(file->node->parent, span_to(span_of(file->node->name), length));
    return sibling ? resend_file_of(job->resend, sibling) : NULL;
}

/* a.csv.md5 goes where a.csv is. */
static const char *path_for_other(struct placement *job, const struct candidate *file)
{
    const char *name = file->node->name;
    size_t subject_length = sidecar_name_of(name).subject_length;
    const struct resent_file *subject = subject_length ? placed_sibling(job, file, subject_length) : NULL;
    if (subject)
        return beside(job, subject->path, name);
    if (subject_length && file->match.kind == MATCH_NONE) {
        const char *subject_path = beside(job, file->unwrapped, arena_copy(&job->text, name, subject_length));
        struct path_match match = known_paths_find(&job->known, subject_path, job->folder_name);
        if (match.path)
            return beside(job, match.path, name);
    }
    return choose_by_entries(job, file, file->match.path ? file->match.path : file->unwrapped);
}

/* A signature gets the same number as its list, so that it is never taken for the signature of another. */
static const char *path_for_signature(struct placement *job, const struct candidate *file)
{
    const char *name = file->node->name;
    const struct resent_file *list = placed_sibling(job, file, span_last_index(span_of(name), '.'));
    if (!list)
        return path_for_other(job, file);
    const char *number = number_in(list->path, list->node);
    int length = (int)(strlen(list->path) - strlen(number));
    return keep(job, xformat("%.*s%s%s", length, list->path, name + strlen(list->node->name), number));
}

static void place_rest(struct placement *job, bool signatures)
{
    EACH (i, job->files) {
        const struct candidate *file = &job->files.items[i];
        if (!resend_file_of(job->resend, file->node) && signature_name(file->node->name) == signatures)
            put(job, file, signatures ? path_for_signature(job, file) : path_for_other(job, file));
    }
}

static void hide_other_forms(struct placement *job)
{
    EACH (i, job->files) {
        const struct candidate *file = &job->files.items[i];
        const struct resent_file *placed = resend_file_of(job->resend, file->node);
        if (file->known && !strcmp(placed->path, file->match.path))
            other_form_hide(job->resends, job->survey, file->known, placed);
    }
}

void placement_add_resend(struct resends *resends, struct resend *resend, struct run *survey)
{
    struct placement job = { .resends = resends, .resend = resend, .survey = survey };
    gather_files(&job, resend->tree->root);
    known_paths_gather(&job.known, survey, &job.names);
    drop_wrappers_and_match(&job);
    drop_shared_matches(&job);
    place_data(&job);
    place_rest(&job, false);
    place_rest(&job, true);
    hide_other_forms(&job);
    map_free(&job.names);
    known_paths_free(&job.known);
    free(job.files.items);
    arena_free(&job.text);
}
