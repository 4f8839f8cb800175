/* The protocol's operations, and finding out what the store's URL is. */
#include "web.h"

#include "entry_paths.h"

#include <string.h>

/* What a URL leads to, or the checksum file that it leads through. */
struct root {
    enum store_root kind;
    struct store_entry entry;
    bool is_web_page;
};

static void web_close(struct server *server)
{
    struct web *web = web_of(server);
    prefetch_cancel_all(server);
    http_stop_file(server);
    http_client_close(web->http.client);
    named_tree_free(&web->named);
    map_free(&web->page_hashes);
    free(web->secret_headers.items);
    arena_free(&web->text);
    arena_free(&web->last_answer);
    free(web);
    server->state = NULL;
}

static const char *keep_and_free(struct web *web, char *text)
{
    const char *kept = arena_text(&web->text, text);
    free(text);
    return kept;
}

static bool open_web(struct server *server, struct error *err)
{
    if (server->state)
        return true;
    struct web *web = server->state = xcalloc(1, sizeof *web);
    struct span authority = url_authority(server->store.location);
    struct buffer text = { 0 };
    url_add_without_secrets(
        &text, (struct span){ server->store.location,
                              (size_t)(authority.at - server->store.location) + authority.length });
    web->origin = arena_text(&web->text, text.data);
    buffer_cut(&text, 0);
    web_add_sendable(&text, span_strip(span_of(authority.at + authority.length), "", "/"));
    web->own_path = keep_and_free(web, text.data);
    web->root_folder = "";
    web->http.dialect = &web_dialect;
    if (web_find_credentials(server, web, err) && (web->http.client = http_client_open(server, err)))
        return true;
    web_close(server);
    server->fault = FAULT_PERMANENT;
    return false;
}

/* For the name that ends at own_path[end]. It leaves `base` at the folder above that. */
static bool examine_name(struct server *server, size_t end, struct root *root, struct error *err)
{
    struct web *web = web_of(server);
    struct span path = { web->own_path, end };
    size_t start = span_last_index(path, '/') + 1;
    struct buffer name = { 0 };
    text_percent_decode(&name, span_from(path, start));
    struct probe probe = { keep_and_free(web, xformat("%s%.*s", web->origin, (int)end, path.at)),
                           .entry = { keep_and_free(web, name.data), NODE_ABSENT } };
    enum naming naming = sidecar_name_of(probe.entry.name).naming;
    bool is_list = false, is_worth_asking = !web->own_path[end] || naming >= NAMED_MANIFEST;
    web->base = arena_copy(&web->text, path.at, start);
    if (is_worth_asking && !probe_once(server, &probe, &web->text, err))
        return false;
    bool is_file = probe.entry.kind == NODE_FILE && !strchr(probe.entry.name, '/');
    if (is_file && (naming || !probe.is_web_page) && !web_file_is_list(server, &probe.entry, &is_list, err))
        return false;
    *root = (struct root){ is_list                           ? STORE_ROOT_LIST
                           : is_file                         ? STORE_ROOT_FILE
                           : probe.entry.kind == NODE_FOLDER ? STORE_ROOT_FOLDER
                                                             : STORE_ROOT_UNKNOWN,
                           probe.entry, probe.is_web_page };
    return true;
}

static void use_as_folder(struct web *web)
{
    web->base = keep_and_free(web, xformat("%s/", web->own_path));
}

static bool has_index(struct server *server, struct error *err)
{
    struct index_page page = { 0 };
    const char *base = web_of(server)->base;
    use_as_folder(web_of(server));
    bool has = web_try_index(server, &page, err);
    index_page_free(&page);
    web_of(server)->base = base;
    return has;
}

/* A path may lead on through a list, as through an archive: SHA256SUMS/2031. Then *below is what follows it.
 */
static bool find_root(struct server *server, struct root *root, const char **below, struct error *err)
{
    const char *path = web_of(server)->own_path;
    size_t end = strlen(path);
    *root = (struct root){ STORE_ROOT_FOLDER };
    *below = "";
    if (end && !examine_name(server, end, root, err))
        return false;
    /* Some servers give the index without asking for the slash. */
    if (root->is_web_page && has_index(server, err))
        root->kind = STORE_ROOT_FOLDER;
    while (root->kind == STORE_ROOT_UNKNOWN && (end = span_last_index((struct span){ path, end }, '/'))) {
        struct root above;
        if (!examine_name(server, end, &above, err))
            return false;
        *root = above.kind == STORE_ROOT_LIST ? above : *root;
        *below = above.kind == STORE_ROOT_LIST ? path + end + 1 : "";
    }
    return true;
}

static bool is_data_file(const struct root *root)
{
    return root->kind == STORE_ROOT_FILE && (!root->is_web_page || web_is_page_name(root->entry.name));
}

static bool web_identify(struct server *server, enum store_root *kind, struct error *err)
{
    struct root root;
    const char *below;
    if (!open_web(server, err) || !find_root(server, &root, &below, err))
        return false;
    *kind = *below ? STORE_ROOT_UNKNOWN : root.kind;
    if (root.kind == STORE_ROOT_FILE && !is_data_file(&root))
        return SERVER_FAIL(server, FAULT_OF_PATH, err, 0,
                           "the server gives a web page for it, which may be a login or an error page");
    if (root.kind != STORE_ROOT_UNKNOWN)
        return true;
    *kind = STORE_ROOT_FOLDER;
    return has_index(server, err) ||
           (server->fault == FAULT_OF_PATH && root.entry.problem && FAIL(err, 0, "%s", root.entry.problem));
}

static bool enter_listed_folder(struct server *server, const char *below, struct error *err)
{
    struct web *web = web_of(server);
    struct buffer folder = { 0 };
    text_percent_decode(&folder, span_of(below));
    bool is_there = named_tree_folder(&web->named, span_of(folder.data));
    buffer_char(&folder, '/');
    if (is_there)
        web->root_folder = arena_text(&web->text, folder.data);
    buffer_free(&folder);
    return is_there || SERVER_FAIL(server, FAULT_OF_PATH, err, 0, "the checksum file names no such folder");
}

static bool is_own_place(const struct server *server, const char *place)
{
    char *own = store_canonical_place(server->store.location), *other = store_canonical_place(place);
    bool is_own = !strcmp(own, other);
    free(own);
    free(other);
    return is_own;
}

static bool make_tree(struct server *server, const struct root *root, const char *below, struct error *err)
{
    struct web *web = web_of(server);
    const struct only_files *only = &server->options.only_files;
    const char *name = root->entry.name;
    web->is_named = true;
    if (root->kind == STORE_ROOT_LIST)
        return web_find_listed(server, &root->entry, err) &&
               (!*below || enter_listed_folder(server, below, err));
    if (is_data_file(root) && !span_ends_nocase(span_of(server->address.path), "/"))
        return web_find_files(server, &(struct strings){ &name, 1 }, false, err);
    use_as_folder(web);
    web->is_named = only->names.count && is_own_place(server, only->folder);
    return !web->is_named || web_find_files(server, &only->names, true, err);
}

/* `root` is set only by the call that finds it out. */
static bool know_root(struct server *server, struct root *root, struct error *err)
{
    const char *below;
    if (!open_web(server, err))
        return false;
    struct web *web = web_of(server);
    if (web->is_root_known)
        return true;
    named_tree_free(&web->named);
    web->is_root_known = find_root(server, root, &below, err) && make_tree(server, root, below, err);
    server->is_partial = web->is_named;
    return web->is_root_known;
}

static bool web_list(struct server *server, const char *path, struct server_listing *listing,
                     struct error *err)
{
    struct root root = { STORE_ROOT_FOLDER };
    if (!know_root(server, &root, err))
        return false;
    struct web *web = web_of(server);
    if (web->is_named) {
        char *whole = xformat("%s%s/", web->root_folder, path);
        whole[span_strip(span_of(whole), "", "/").length] = '\0';
        bool is_listed = web_list_named(server, whole, listing, err);
        free(whole);
        return is_listed;
    }
    if (web_list_folder(server, path, listing, err))
        return true;
    if (server->fault == FAULT_OF_PATH && root.kind == STORE_ROOT_UNKNOWN && root.entry.problem &&
        sidecar_name_of(root.entry.name).naming)
        error_set(err, 0, "cannot read %s: %s", root.entry.name, root.entry.problem);
    return false;
}

static bool web_stat(struct server *server, const char *path, struct store_entry *entry, struct error *err)
{
    if (!know_root(server, &(struct root){ 0 }, err))
        return false;
    struct web *web = web_of(server);
    char *whole = xformat("%s%s", web->root_folder, path);
    arena_reset(&web->last_answer);
    struct probe probe = { web_url_of(web, whole, &web->last_answer), .entry.name = entry->name };
    free(whole);
    if (!probe_once(server, &probe, &web->last_answer, err))
        return false;
    if (probe.entry.kind == NODE_FAULTY)
        return SERVER_FAIL(server, FAULT_OF_PATH, err, 0, "%s", probe.entry.problem);
    *entry = probe.entry;
    entry->problem = NULL;
    return true;
}

static void web_name_link(struct server *server, const char *list, const char *link, struct buffer *name)
{
    const struct web *web = web_of(server);
    char *whole = xformat("%s%s", web ? web->root_folder : "", list);
    const char *path = web ? named_tree_link(&web->named, whole, link) : NULL;
    if (path)
        buffer_text(name, path);
    else
        url_add_without_secrets(name, span_of(link));
    free(whole);
}

static void *web_prefetch_start(struct server *server, const struct prefetch *prefetch)
{
    if (prefetch->kind == PREFETCH_CONTENT)
        return http_prefetch_content(server, prefetch);
    return web_of(server)->is_named ? NULL : web_prefetch_folder(server, prefetch->file.path);
}

static void web_prefetch_cancel(struct server *server, struct prefetch *prefetch)
{
    (void)server;
    (prefetch->kind == PREFETCH_CONTENT ? http_cancel_content : web_cancel_folder)(prefetch);
}

const struct protocol web_protocol = {
    .schemes = "http https",
    .bytes_in_flight = 10 * MIB,
    .connection_limit = 16,
    .descriptors_per_connection = 8,
    .distant_seconds = USUAL_DISTANT_SECONDS,
    .prefetch_bytes = HTTP_PREFETCH_BYTES,
    .prefetch_file_bytes = HTTP_PREFETCH_FILE_BYTES,
    .continues_prefetch = true,
    .prefetches_from_offset = true,
    .list = web_list,
    .stat = web_stat,
    .identify = web_identify,
    .name_link = web_name_link,
    .prefetch_start = web_prefetch_start,
    .prefetch_finish = web_finish_folder,
    .prefetch_cancel = web_prefetch_cancel,
    .start = http_start_file,
    .read = http_read_file,
    .stop = http_stop_file,
    .close = web_close,
};
