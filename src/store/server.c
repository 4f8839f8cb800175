/* A server as a store: its listings and questions, retries, and keeping the password out of messages. */
#include "prefetch.h"
#include "sumsight/os.h"

#include <string.h>
#include <xxhash.h>

#define FIRST_PAUSE_SECONDS 0.5
#define LONGEST_PAUSE_SECONDS 60
#define FAILED_PATH_LIMIT 2
#define SHORTEST_HIDDEN 4 /* blanking a shorter password wherever it occurs would give it away */
/* A server that goes past these has a loop in it. */
#define PATH_LIMIT 3000
#define LINK_DEPTH_LIMIT 4

static const struct protocol *const protocols[] = { &sftp_protocol, &ftp_protocol, &s3_protocol,
                                                    &web_protocol };

void server_hide_secret(struct server *server, const char *secret)
{
    if (secret && strlen(secret) >= SHORTEST_HIDDEN)
        PUSH(server->secrets, xstrdup(secret));
}

/* A server may repeat what it was sent. */
static void hide_secrets(const struct server *server, struct error *err)
{
    EACH (i, server->secrets) {
        const char *secret = server->secrets.items[i];
        size_t length = strlen(secret);
        for (char *at = err->text; (at = strstr(at, secret)); at += 3) {
            memmove(at + 3, at + length, strlen(at + length) + 1);
            memset(at, '*', 3);
        }
    }
}

/* A space around a password may be part of it, so it is not trimmed. */
static void mention_stray_blank(const struct server *server, struct error *err)
{
    if (server->password && span_trim(span_of(server->password)).length < strlen(server->password))
        error_set(err, 0, "%s (note that the password starts or ends with a space)", err->text);
}

/* The further connections may be why the first has failed: they may have used up the account's sessions, and
 * some servers end one when another logs in. So this costs none of the retries. */
static void use_fewer_connections(struct server *server)
{
    server_limit_connections(server, server->fault == FAULT_PERMANENT ? 1 : server->connection_limit / 2);
    server->has_further_connections = server->connection_limit > 1;
    server->protocol->shed_connections(server);
    clock_sleep(FIRST_PAUSE_SECONDS + server->round_trip_seconds);
}

bool server_should_retry(struct server *server, unsigned *tries, struct error *err)
{
    double asked_pause = server->asked_pause_seconds;
    server->asked_pause_seconds = 0;
    hide_secrets(server, err);
    if (server->given_up || server->fault == FAULT_CORRECTED)
        return !server->given_up;
    if (server->has_further_connections &&
        (server->fault == FAULT_TRANSIENT || server->fault == FAULT_PERMANENT)) {
        use_fewer_connections(server);
        return true;
    }
    if (server->fault == FAULT_PERMANENT)
        mention_stray_blank(server, err);
    if (server->fault == FAULT_TRANSIENT && *tries < server->options.retries) {
        double pause = MIN(FIRST_PAUSE_SECONDS * (1U << MIN(*tries, 10U)), LONGEST_PAUSE_SECONDS);
        clock_sleep(MAX(pause, asked_pause));
        ++*tries;
        return true;
    }
    /* One file that always breaks the connection must not hold up the others, but a dead server must not
     * cost every file its retries. */
    server->failed_paths = server->fault == FAULT_TRANSIENT ? server->failed_paths + 1 : 0;
    server->last_error = *err;
    server->given_up = server->fault == FAULT_PERMANENT || server->failed_paths >= FAILED_PATH_LIMIT;
    return false;
}

/* The password is looked for only now, so that a run can do without it until it needs the server. */
bool server_is_usable(struct server *server, struct error *err)
{
    server->fault = FAULT_PERMANENT;
    if (server->given_up)
        return FAIL(err, 0, "not tried: %s", server->last_error.text);
    bool is_first_call = !server->has_looked_for_password && !server->protocol->finds_own_credentials;
    server->has_looked_for_password = true;
    if (is_first_call && !password_find(&server->options, &server->address, &server->password, err))
        return false;
    if (is_first_call)
        server_hide_secret(server, server->password);
    server->fault = FAULT_OF_PATH;
    return true;
}

void server_stop_active(struct server *server)
{
    if (server->active)
        server->protocol->stop(server);
    server->active = NULL;
}

void server_listing_free(struct server_listing *listing)
{
    free(listing->entries.items);
    arena_free(&listing->text);
    *listing = (struct server_listing){ 0 };
}

static bool is_within_limits(const struct node *folder, const char *path, struct error *err)
{
    int links = 0;
    for (; folder->parent; folder = folder->parent)
        links += node_is_link(folder);
    if (links > LINK_DEPTH_LIMIT)
        return FAIL(err, 0, "it is behind more than %d symbolic links to folders", LINK_DEPTH_LIMIT);
    return strlen(path) <= PATH_LIMIT || FAIL(err, 0, "its path is longer than %d bytes", PATH_LIMIT);
}

static bool fetch_listing(struct server *server, const char *path, struct server_listing *listing,
                          struct error *err)
{
    unsigned tries = 0;
    server_stop_active(server);
    do {
        if (server_is_usable(server, err) && server->protocol->list(server, path, listing, err)) {
            server->failed_paths = 0;
            return true;
        }
        server_listing_free(listing);
    } while (server_should_retry(server, &tries, err));
    return false;
}

static bool take_prefetched_listing(struct server *server, const struct node *folder, const char *path,
                                    struct server_listing *listing)
{
    struct prefetch *prefetch = prefetch_take(server, PREFETCH_LISTING, path);
    /* A folder is listed again to see how it is now. */
    bool is_listed = !node_is_scanned(folder) && prefetch_finish(server, prefetch);
    if (is_listed) {
        *listing = prefetch->listing;
        prefetch->listing = (struct server_listing){ 0 };
        server->failed_paths = 0;
    }
    prefetch_free(server, prefetch);
    return is_listed;
}

static void set_stamps(struct store_entry *entry)
{
    const char *version = entry->attributes.version;
    const int64_t facts[] = { entry->size, entry->attributes.time,
                              version ? (int64_t)XXH3_64bits(version, strlen(version)) : 0 };
    entry->stamp = entry->host_independent_stamp = store_stamp(facts, COUNT(facts) - !version);
    entry->id = (struct file_id){ 0 };
}

static bool list(struct store *store, const struct node *folder, struct store_listing *listing,
                 struct error *err)
{
    struct server *server = (struct server *)store;
    struct server_listing found = { 0 };
    char *path = node_path_string(folder);
    pthread_mutex_lock(&server->lock);
    bool listed =
        is_within_limits(folder, path, err) &&
        (take_prefetched_listing(server, folder, path, &found) || fetch_listing(server, path, &found, err));
    uint32_t first = server->entries_listed;
    server->entries_listed += (uint32_t)found.entries.count;
    pthread_mutex_unlock(&server->lock);
    EACH (i, found.entries) {
        struct store_entry *entry = &found.entries.items[i];
        set_stamps(entry);
        entry->order = first + (uint32_t)i;
        listing->add(listing, entry);
    }
    server_listing_free(&found);
    free(path);
    return listed;
}

typedef bool question_fn(struct server *server, const char *path, struct store_entry *entry,
                         struct error *err);

static bool ask(struct server *server, question_fn *question, const struct node *folder, const char *name,
                struct store_entry *entry, struct error *err)
{
    struct buffer path = { 0 };
    node_path_of_name(&path, folder, name);
    unsigned tries = 0;
    bool answered;
    pthread_mutex_lock(&server->lock);
    server_stop_active(server);
    do {
        *entry = (struct store_entry){ .name = name, .kind = NODE_ABSENT, .size = -1 };
        answered = server_is_usable(server, err) && question(server, buffer_string(&path), entry, err);
    } while (!answered && server_should_retry(server, &tries, err));
    set_stamps(entry);
    entry->attributes.version = NULL; /* it lives only until the protocol's next call */
    pthread_mutex_unlock(&server->lock);
    buffer_free(&path);
    return answered;
}

/* Listings say all about links, so this is only asked what a name leads to. */
static bool inspect(struct store *store, struct folder_cache *cache, const struct node *folder,
                    const char *name, bool follow, struct store_entry *entry, struct arena *text,
                    struct error *err)
{
    (void)cache, (void)follow, (void)text;
    struct server *server = (struct server *)store;
    return ask(server, server->protocol->stat, folder, name, entry, err);
}

static bool identify(struct store *store, enum store_root *root, struct error *err)
{
    struct server *server = (struct server *)store;
    unsigned tries = 0;
    bool answered;
    pthread_mutex_lock(&server->lock);
    server_stop_active(server);
    do
        answered = server_is_usable(server, err) && server->protocol->identify(server, root, err);
    while (!answered && server_should_retry(server, &tries, err));
    pthread_mutex_unlock(&server->lock);
    return answered;
}

static bool is_partial(struct store *store)
{
    return ((struct server *)store)->is_partial;
}

static void name_link(struct store *store, const struct node *list, const char *link, struct buffer *name)
{
    struct server *server = (struct server *)store;
    char *path = node_path_string(list);
    pthread_mutex_lock(&server->lock);
    server->protocol->name_link(server, path, link, name);
    pthread_mutex_unlock(&server->lock);
    free(path);
}

static int64_t take_prefetched_time(struct server *server, const struct node *node)
{
    char *path = node_path_string(node);
    pthread_mutex_lock(&server->lock);
    struct prefetch *prefetch = prefetch_take(server, PREFETCH_TIME, path);
    int64_t time = prefetch_finish(server, prefetch) ? prefetch->time : 0;
    prefetch_free(server, prefetch);
    pthread_mutex_unlock(&server->lock);
    free(path);
    return time;
}

static int64_t exact_time(struct store *store, const struct node *node)
{
    struct server *server = (struct server *)store;
    int64_t time = take_prefetched_time(server, node);
    if (time)
        return time;
    struct store_entry entry;
    struct error err;
    bool answered = ask(server, server->protocol->exact_time, node->parent, node->name, &entry, &err);
    return answered ? entry.attributes.time : 0;
}

struct server_file server_file_of(const struct node *node, int64_t head_bytes)
{
    return (struct server_file){ node_path_string(node), node->size, node->extra->attributes.time, head_bytes,
                                 node->extra->attributes.version };
}

static void add_prefetch(struct server *server, enum prefetch_kind kind, const struct node *node,
                         int64_t offset, int64_t head_bytes)
{
    if (offset && (!server->protocol->prefetches_from_offset || offset >= node->size))
        return;
    struct server_file file = server_file_of(node, head_bytes);
    file.prefetch_offset = offset;
    /* Under a rate limit, files ahead would only hold up the first. */
    if (kind == PREFETCH_CONTENT
            ? server->options.bytes_per_second
            : kind == PREFETCH_LISTING && !is_within_limits(node, file.path, &(struct error){ 0 })) {
        free((char *)file.path);
        return;
    }
    pthread_mutex_lock(&server->lock);
    prefetch_add(server, kind, file);
    pthread_mutex_unlock(&server->lock);
}

static void prefetch_node(struct store *store, const struct node *node, int64_t offset, int64_t head_bytes)
{
    add_prefetch((struct server *)store, node->kind == NODE_FOLDER ? PREFETCH_LISTING : PREFETCH_CONTENT,
                 node, offset, head_bytes);
}

static void prefetch_time(struct store *store, const struct node *node)
{
    add_prefetch((struct server *)store, PREFETCH_TIME, node, 0, 0);
}

static bool has_failed(struct store *store, struct error *err)
{
    const struct server *server = (const struct server *)store;
    if (!server->given_up)
        return false;
    *err = server->last_error;
    return true;
}

static void free_server(struct store *store)
{
    struct server *server = (struct server *)store;
    if (server->state)
        server->protocol->close(server);
    prefetch_free_all(server);
    pthread_mutex_destroy(&server->lock);
    pthread_mutex_destroy(&server->kept_checksums_lock);
    map_free(&server->kept_checksums);
    address_free(&server->address);
    free(server->password);
    EACH (i, server->secrets)
        free(server->secrets.items[i]);
    free(server->secrets.items);
    free(store->location);
    free(server);
}

static bool choose_protocol(struct server *server, struct error *err)
{
    const char *scheme = server->address.scheme;
    for (size_t i = 0; i < COUNT(protocols); i++)
        if (span_among_nocase(span_of(scheme), protocols[i]->schemes))
            server->protocol = protocols[i];
    return server->protocol ||
           FAIL(err, 0,
                "a server's address starts with s3://, https://, sftp://, ftp:// or ftps://, not %s://",
                scheme);
}

/* Without a slash at its end, unless the path is the server's root, which no slash would make the home
 * folder.
 */
static char *location_of(const char *url, const struct address *address)
{
    size_t length = strlen(url);
    while (strspn(address->path, "/") < strlen(address->path) && url[length - 1] == '/')
        length--;
    return xformat("%.*s", (int)length, url);
}

struct store *server_store_open(const char *url, const struct store_options *options, struct error *err)
{
    struct server *server = xcalloc(1, sizeof *server);
    pthread_mutex_init(&server->lock, NULL);
    pthread_mutex_init(&server->kept_checksums_lock, NULL);
    if (!address_parse(url, &server->address, err) || !choose_protocol(server, err)) {
        free_server(&server->store);
        return NULL;
    }
    server->options = *options;
    if (!options->timeout_seconds)
        server->options.timeout_seconds = STORE_USUAL_TIMEOUT_SECONDS;
    server->handle_limit = SIZE_MAX;
    server->connection_limit = server->protocol->connection_limit;
    server_limit_connections(server, os_descriptor_limit() / server->protocol->descriptors_per_connection);
    if (options->connections)
        server_limit_connections(server, (size_t)options->connections);
    server->ops = (struct store_ops){ .list = list,
                                      .inspect = inspect,
                                      .open = server_open_file,
                                      .read = server_read_file,
                                      .close = server_close_file,
                                      .free = free_server,
                                      .prefetch = prefetch_node,
                                      .prefetch_time = server->protocol->exact_time ? prefetch_time : NULL,
                                      .exact_time = server->protocol->exact_time ? exact_time : NULL,
                                      .checksums = server->protocol->checksums ? server_checksums : NULL,
                                      .prefetch_checksums =
                                          server->protocol->checksums ? server_prefetch_checksums : NULL,
                                      .identify = server->protocol->identify ? identify : NULL,
                                      .is_partial = is_partial,
                                      .name_link = server->protocol->name_link ? name_link : NULL,
                                      .has_failed = has_failed };
    server->store = (struct store){ .ops = &server->ops,
                                    .location = location_of(url, &server->address),
                                    .storage = STORAGE_REMOTE,
                                    .ticks_per_second = 1,
                                    .bytes_in_flight = server->protocol->bytes_in_flight,
                                    .lists_facts = true,
                                    .is_serial = true,
                                    .is_server = true };
    return &server->store;
}
