/* Finding files with no index page: those that a checksum file names, and the usual checksum files of one
 * that the user named. The run reads each list again and judges by that, so a mistake here can make a file
 * look missing, but never good. */
#include "entry_paths.h"
#include "web.h"

#include "sumsight/signature.h"

#include <string.h>

#define OWN_LIST_ENDINGS "sha256 sha512 sha1 md5 sha256sum sha512sum md5sum"
#define USUAL_LISTS "SHA256SUMS SHA512SUMS SHA1SUMS MD5SUMS sha256sum.txt md5sum.txt checksums.txt"
/* Of a file that is not named as a list, these entries must show that it is one. */
#define TRIAL_ENTRIES 32
#define TRIAL_BYTES ((int64_t)(256 * KIB))
/* Through a link to its own folder, a list can name itself without end. */
#define LIST_LIMIT 10000

struct file_stream {
    struct stream stream;
    struct server *server;
    bool has_failed;
    struct error error;
};

static ssize_t read_file_stream(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct file_stream *file = (struct file_stream *)stream;
    ssize_t got = file->has_failed ? -1 : http_read_file(file->server, data, size, &file->error);
    file->has_failed = got < 0;
    if (file->has_failed)
        *err = file->error;
    return got;
}

static bool stop_after_trial(void *context, struct parsed *so_far)
{
    (void)context, (void)so_far;
    return false;
}

/* False if the download fails. Free *parsed either way. */
static bool parse_list(struct server *server, const char *path, const struct store_entry *entry,
                       bool is_trial, struct parsed *parsed, struct error *err)
{
    const struct server_file file = { path, entry->size, entry->attributes.time, is_trial ? TRIAL_BYTES : 0,
                                      entry->attributes.version };
    struct file_stream stream = { { read_file_stream }, server };
    stream.has_failed = !http_start_file(server, &file, 0, NULL, &stream.error);
    sidecar_parse(&stream.stream,
                  &(struct parse_options){ .name = path_base(path),
                                           .assume_list = entry->attributes.is_given_list,
                                           .size_bytes = MAX(entry->size, 0),
                                           .encoding = server->options.list_encoding,
                                           .columns = server->options.list_columns,
                                           .worth_finishing = is_trial ? stop_after_trial : NULL },
                  parsed);
    http_stop_file(server);
    if (stream.has_failed && server->fault == FAULT_CHANGED)
        server->fault = FAULT_TRANSIENT; /* the new one will do as well */
    return !stream.has_failed || FAIL(err, 0, "cannot read %s: %s", path, stream.error.text);
}

static void find_paths(struct server *server, const char *path, const struct parsed *parsed, size_t limit,
                       struct listed_paths *listed)
{
    const struct web *web = web_of(server);
    char *base_url = xformat("%s%s", web->origin, web->base);
    listed_paths_find(listed, &(struct list_address){ base_url, path, &server->options.allowed_hosts },
                      parsed, limit);
    free(base_url);
}

static void add_probe(struct server *server, struct probes *probes, const char *path, bool is_guess)
{
    probes_add(probes, arena_text(&probes->text, path), web_url_of(web_of(server), path, &probes->text),
               is_guess);
}

/* Adds what answers to the tree, and the paths of those that are files to `files`, which may be NULL. */
static bool probe_and_add(struct server *server, struct probes *probes, struct strings *files,
                          struct error *err)
{
    struct named_tree *tree = &web_of(server)->named;
    bool ok = probes_finish(server, probes, err);
    for (size_t i = 0; ok && i < probes->count; i++) {
        const struct store_entry *entry = &probes->items[i].entry;
        if (files && entry->kind == NODE_FILE && !named_tree_entry(tree, entry->name))
            PUSH(*files, arena_text(&tree->text, entry->name));
        if (entry->kind != NODE_ABSENT)
            named_tree_add(tree, entry->name, entry);
    }
    probes_free(probes);
    return ok;
}

static bool is_found(const struct named_tree *tree, const struct entry_paths *entry)
{
    EACH (i, entry->paths)
        if (named_tree_entry(tree, entry->paths.items[i]))
            return true;
    return false;
}

/* Each round asks for one more path of every entry that has found nothing. */
static bool probe_entries(struct server *server, const struct listed_paths *listed, bool drops_folders,
                          struct strings *files, struct error *err)
{
    for (size_t round = 0;; round++) {
        struct probes probes = { 0 };
        struct map asked = { 0 };
        EACH (i, *listed) {
            const struct entry_paths *entry = &listed->items[i];
            size_t at = round + (drops_folders ? entry->paths_as_listed : 0);
            if (at >= (drops_folders ? entry->paths.count : entry->paths_as_listed) ||
                is_found(&web_of(server)->named, entry))
                continue;
            void **is_asked = map_put(&asked, entry->paths.items[at], strlen(entry->paths.items[at]));
            if (!*is_asked)
                add_probe(server, &probes, entry->paths.items[at],
                          at || entry->is_doubtful || entry->is_absolute);
            *is_asked = &probes;
        }
        map_free(&asked);
        if (!probes.count)
            return true;
        if (!probe_and_add(server, &probes, files, err))
            return false;
    }
}

static size_t count_found(const struct named_tree *tree, const struct listed_paths *listed, const char *list)
{
    size_t count = 0;
    EACH (i, *listed)
        count += is_found(tree, &listed->items[i]) && strcmp(listed->items[i].paths.items[0], list) != 0;
    return count;
}

static void add_links(struct named_tree *tree, const char *list, const struct listed_paths *listed)
{
    EACH (i, *listed) {
        const struct entry_paths *entry = &listed->items[i];
        if (!entry->link || !entry->paths.count)
            continue;
        const char *path = entry->paths.items[0], *known = named_tree_url(tree, path);
        named_tree_set_link(tree, list, entry->link, path + (path_base(list) - list));
        if (entry->refusal)
            named_tree_add_fault(tree, path, entry->refusal);
        else if (entry->url && known && strcmp(known, entry->url) != 0)
            named_tree_add_fault(tree, path, "the list gives several URLs that would all have this name");
        else if (entry->url && !named_tree_entry(tree, path))
            named_tree_set_url(tree, path, entry->url);
    }
}

static bool find_entries(struct server *server, const char *list, const struct listed_paths *listed,
                         struct strings *files, struct error *err)
{
    struct named_tree *tree = &web_of(server)->named;
    add_links(tree, list, listed);
    return probe_entries(server, listed, false, files, err) &&
           (count_found(tree, listed, list) || probe_entries(server, listed, true, files, err));
}

/* A run that reads no lists would not know that anything is lacking. */
static void add_faults_of_list(struct named_tree *tree, const char *list, const struct parsed *parsed,
                               const struct listed_paths *listed)
{
    if (parsed->damage_count || parsed->broken) {
        char *problem = xformat("it may name further files, but cannot be read in full: %s",
                                parsed->problem.length ? parsed->problem.data : "it is damaged");
        named_tree_add_fault(tree, list, problem);
        free(problem);
    }
    EACH (i, *listed) {
        const struct entry_paths *entry = &listed->items[i];
        if (entry->is_doubtful || is_found(tree, entry))
            continue;
        if (entry->paths.count)
            named_tree_add_fault(tree, entry->paths.items[0],
                                 "the list names it, but the server does not have it");
        else
            named_tree_add_stray(tree, entry->name,
                                 "the entry leads outside the delivery, so it was not read");
    }
}

static void add_probes_with_endings(struct server *server, struct probes *probes, const char *path,
                                    const char *endings)
{
    for (struct span rest = span_of(endings), ending; (ending = span_word(&rest)).length;) {
        char *longer = xformat("%s.%.*s", path, (int)ending.length, ending.at);
        if (!named_tree_entry(&web_of(server)->named, longer))
            add_probe(server, probes, longer, true);
        free(longer);
    }
}

static bool find_signatures(struct server *server, const struct strings *lists, struct error *err)
{
    struct probes probes = { 0 };
    EACH (i, *lists)
        add_probes_with_endings(server, &probes, lists->items[i], SIGNATURE_ENDINGS);
    return probe_and_add(server, &probes, NULL, err);
}

static bool is_named_as_list(const char *path)
{
    return sidecar_name_of(path_base(path)).naming >= NAMED_MANIFEST;
}

/* Adds the lists that it names to `lists`: the run will read those too, and miss what they name. */
static bool follow_list(struct server *server, const char *list, struct strings *lists, struct error *err)
{
    struct named_tree *tree = &web_of(server)->named;
    struct parsed parsed;
    struct listed_paths listed = { 0 };
    struct strings files = { 0 };
    bool is_first = list == lists->items[0];
    bool ok = parse_list(server, list, named_tree_entry(tree, list), false, &parsed, err);
    if (ok && parsed.content == CONTENT_LIST) {
        find_paths(server, list, &parsed, SIZE_MAX, &listed);
        ok = find_entries(server, list, &listed, &files, err);
    }
    if (ok && server->options.reads_no_lists && (is_first || parsed.entries.count))
        add_faults_of_list(tree, list, &parsed, &listed);
    EACH (i, files)
        if (is_named_as_list(files.items[i]))
            PUSH(*lists, files.items[i]);
    free(files.items);
    listed_paths_free(&listed);
    parsed_free(&parsed);
    if (ok || is_first || server->fault != FAULT_OF_PATH)
        return ok;
    named_tree_add_fault(tree, list, err->text);
    return true;
}

bool web_find_listed(struct server *server, const struct store_entry *file, struct error *err)
{
    struct strings lists = { 0 };
    bool ok = true;
    struct store_entry list = *file;
    list.attributes.is_given_list = true;
    named_tree_add(&web_of(server)->named, file->name, &list);
    PUSH(lists, file->name);
    for (size_t i = 0; ok && i < lists.count; i++) {
        ok = lists.count <= LIST_LIMIT ||
             SERVER_FAIL(server, FAULT_OF_PATH, err, 0, "the list leads to more than %s further lists",
                         label_count(LIST_LIMIT).text);
        ok = ok && follow_list(server, lists.items[i], &lists, err);
    }
    ok = ok && find_signatures(server, &lists, err);
    free(lists.items);
    return ok;
}

bool web_file_is_list(struct server *server, const struct store_entry *file, bool *is_list, struct error *err)
{
    struct named_tree *tree = &web_of(server)->named;
    enum naming naming = sidecar_name_of(file->name).naming;
    *is_list = naming == NAMED_SIDECAR;
    if (*is_list || (!naming && !sidecar_name_allows_list(span_of(file->name))))
        return true;
    struct parsed parsed;
    struct listed_paths listed = { 0 };
    bool ok = parse_list(server, file->name, file, true, &parsed, err);
    if (ok && parsed.content == CONTENT_LIST) {
        find_paths(server, file->name, &parsed, TRIAL_ENTRIES, &listed);
        *is_list = naming == NAMED_MANIFEST || parsed.declared || parsed.tool_lines;
        ok = *is_list || find_entries(server, file->name, &listed, NULL, err);
        *is_list |= count_found(tree, &listed, file->name) > 0;
    }
    named_tree_free(tree);
    listed_paths_free(&listed);
    parsed_free(&parsed);
    return ok;
}

/* It cannot if it is named after another file. */
static bool may_cover(const char *list, const struct strings *names)
{
    struct sidecar_name own = sidecar_name_of(list);
    struct span subject = span_to(span_of(list), own.subject_length);
    bool may = !file_name_is_plausible(subject);
    EACH (i, *names)
        may |= !strncmp(names->items[i], subject.at, subject.length);
    return own.naming && may;
}

static bool add_probes_for_lists(struct server *server, const struct strings *names, struct probes *probes,
                                 struct error *err)
{
    struct index_page page = { 0 };
    bool has_index = web_try_index(server, &page, err);
    for (size_t i = 0; has_index && i < page.names.count; i++)
        if (!page.names.items[i].is_folder && may_cover(page.names.items[i].name, names))
            add_probe(server, probes, page.names.items[i].name, page.names.items[i].is_doubtful);
    index_page_free(&page);
    if (has_index || server->fault != FAULT_OF_PATH)
        return has_index;
    EACH (i, *names)
        add_probes_with_endings(server, probes, names->items[i], OWN_LIST_ENDINGS);
    for (struct span rest = span_of(USUAL_LISTS), name; (name = span_word(&rest)).length;)
        add_probe(server, probes, arena_copy(&probes->text, name.at, name.length), true);
    return true;
}

bool web_find_files(struct server *server, const struct strings *names, bool with_shared_lists,
                    struct error *err)
{
    struct probes probes = { 0 };
    struct strings lists = { 0 };
    EACH (i, *names)
        add_probe(server, &probes, names->items[i], false);
    bool ok = probe_and_add(server, &probes, NULL, err);
    if (!ok || server->options.reads_no_lists)
        return ok;
    for (size_t i = 0; !with_shared_lists && i < names->count; i++)
        add_probes_with_endings(server, &probes, names->items[i], OWN_LIST_ENDINGS);
    ok = (!with_shared_lists || add_probes_for_lists(server, names, &probes, err)) &&
         probe_and_add(server, &probes, &lists, err) && find_signatures(server, &lists, err);
    probes_free(&probes);
    free(lists.items);
    return ok;
}

/* A folder is listed again to see how its files are now. */
bool web_list_named(struct server *server, const char *path, struct server_listing *listing,
                    struct error *err)
{
    struct named_folder *folder = named_tree_folder(&web_of(server)->named, span_of(path));
    struct probes probes = { 0 };
    if (!folder)
        return true;
    EACH (i, folder->entries) {
        const struct store_entry *entry = folder->entries.items[i];
        if (!folder->has_been_listed || entry->kind != NODE_FILE) {
            PUSH(listing->entries, *entry);
            continue;
        }
        char *file = path_join(path, entry->name);
        probes_add(&probes, entry->name, web_url_of(web_of(server), file, &probes.text), false);
        free(file);
    }
    folder->has_been_listed = true;
    bool ok = probes_finish(server, &probes, err);
    for (size_t i = 0; ok && i < probes.count; i++)
        if (probes.items[i].entry.kind != NODE_ABSENT)
            PUSH(listing->entries, probes.items[i].entry);
    arena_adopt(&listing->text, &probes.text);
    probes_free(&probes);
    return ok;
}
