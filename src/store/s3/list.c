/* A bucket's keys as folders and files. */
#include "s3.h"

#include <string.h>

#define PAGE_BYTES_LIMIT (16 * MIB)
/* A page may be empty, as where many keys were deleted. This many in a row have no end. */
#define EMPTY_PAGE_LIMIT 100000

#define ODD_KEY "no file can have its key as a path, since a part of that is empty, \".\" or \"..\""
#define KEY_BELOW_FILE "no file can have its key as a path, since an object has the name of its folder"

struct query {
    const char *prefix;
    bool is_flat;     /* it gives all keys below, and no folders */
    bool wants_first; /* and no other */
};

/* What all pages of a query gave. */
struct found {
    VECTOR(struct s3_object) objects;
    struct arena text;
};

static void found_free(struct found *found)
{
    free(found->objects.items);
    arena_free(&found->text);
}

static struct http_exchange *ask_for_page(struct server *server, const struct query *query, const char *token)
{
    struct buffer text = { 0 };
    struct http_request request = { .buffer_bytes = PAGE_BYTES_LIMIT };
    if (token) {
        buffer_text(&text, "continuation-token=");
        url_add_encoded(&text, span_of(token), false);
        buffer_char(&text, '&');
    }
    buffer_format(&text, "%sencoding-type=url&list-type=2&%sprefix=", query->is_flat ? "" : "delimiter=%2F&",
                  query->wants_first ? "max-keys=1&" : "");
    url_add_encoded(&text, span_of(query->prefix), false);
    s3_address(server, NULL, text.data, &request);
    buffer_free(&text);
    return http_start(((struct s3 *)server->state)->http.client, &request);
}

static const char *why_not_of_query(const struct s3_reply *page, const struct query *query)
{
    struct span prefix = span_of(query->prefix);
    EACH (i, page->objects) {
        const struct s3_object *object = &page->objects.items[i];
        if (!span_equal(span_to(object->key, prefix.length), prefix) || (object->is_prefix && query->is_flat))
            return "it has keys that were not asked for";
    }
    return NULL;
}

/* Takes over the exchange. Free the page either way. */
static bool read_page(struct server *server, struct http_exchange *exchange, const struct query *query,
                      struct s3_reply *page, struct error *err)
{
    struct buffer xml = { 0 };
    const struct http_reply *reply = http_await(exchange, err);
    bool is_read = reply && http_read_all(exchange, PAGE_BYTES_LIMIT, &xml, err);
    s3_reply_parse(span_of(buffer_string(&xml)), page);
    const char *problem = page->kind == S3_PAGE ? why_not_of_query(page, query) : page->problem;
    if (is_read && (reply->status != 200 || page->kind == S3_ERROR))
        is_read = s3_fail(server, reply, page, err);
    else if (is_read && problem)
        is_read =
            SERVER_FAIL(server, FAULT_TRANSIENT, err, 0, "the server's listing cannot be used: %s", problem);
    http_drop(exchange);
    buffer_free(&xml);
    if (is_read)
        ((struct s3 *)server->state)->corrections = 0;
    return is_read;
}

/* A later page is tried again by itself, or a long listing from a busy server might never end. */
static bool read_later_page(struct server *server, const struct query *query, const char *token,
                            struct s3_reply *page, struct error *err)
{
    for (unsigned tries = 0; !read_page(server, ask_for_page(server, query, token), query, page, err);) {
        if (!server_should_retry(server, &tries, err)) {
            server->fault = server->fault == FAULT_TRANSIENT ? FAULT_OF_PATH : server->fault;
            return false;
        }
        s3_reply_free(page);
    }
    return true;
}

/* Takes over the first page's exchange, which may be NULL. Free what was found either way. */
static bool run_query(struct server *server, const struct query *query, struct http_exchange *first_page,
                      struct found *found, struct error *err)
{
    struct s3_reply page;
    struct map tokens = { 0 };
    size_t empty_pages = 0;
    bool is_read =
        read_page(server, first_page ? first_page : ask_for_page(server, query, NULL), query, &page, err);
    while (is_read) {
        const char *token = page.next_token;
        EACH (i, page.objects)
            PUSH(found->objects, page.objects.items[i]);
        arena_adopt(&found->text, &page.text);
        empty_pages = page.objects.count ? 0 : empty_pages + 1;
        if (!token || (query->wants_first && found->objects.count))
            break;
        void **seen = map_put(&tokens, token, strlen(token));
        if (*seen || empty_pages > EMPTY_PAGE_LIMIT) {
            is_read = SERVER_FAIL(server, FAULT_OF_PATH, err, 0, "the server's listing goes on without end");
        } else if (found->objects.count > FOLDER_ENTRY_LIMIT) {
            is_read = SERVER_FAIL(server, FAULT_OF_PATH, err, 0, "it has more entries than the limit of %s",
                                  label_count(FOLDER_ENTRY_LIMIT).text);
        } else {
            *seen = found;
            s3_reply_free(&page);
            is_read = read_later_page(server, query, token, &page, err);
        }
    }
    s3_reply_free(&page);
    map_free(&tokens);
    return is_read;
}

static bool is_plain_name(struct span name)
{
    return name.length && !span_among_nocase(name, ". ..") && span_index(name, '\0') == name.length;
}

/* Consoles and file system drivers make an empty object for a folder. */
static bool is_folder_marker(const struct s3_object *object)
{
    return !object->is_prefix && !object->size && span_ends_nocase(object->key, "/");
}

static void add_faulty(struct server_listing *listing, struct span name, const char *problem)
{
    struct buffer text = { 0 };
    /* A name with a slash cannot be taken for a file's. */
    buffer_text(&text, name.length && span_index(name, '/') == name.length ? "./" : "");
    for (size_t i = 0; i < name.length; i++)
        buffer_text(&text, name.at[i] ? (char[]){ name.at[i], '\0' } : "%00");
    PUSH(listing->entries,
         (struct store_entry){ arena_text(&listing->text, buffer_string(&text)), NODE_FAULTY, problem, -1 });
    buffer_free(&text);
}

/* Each key in a folder that cannot be one is an error of its own. */
static bool add_keys_below(struct server *server, const char *prefix, struct span name, const char *problem,
                           struct server_listing *listing, struct error *err)
{
    if (span_index(name, '\0') < name.length) {
        add_faulty(listing, name, problem);
        return true;
    }
    struct found below = { 0 };
    char *folder = xformat("%s%.*s/", prefix, (int)name.length, name.at);
    bool is_listed = run_query(server, &(struct query){ folder, .is_flat = true }, NULL, &below, err);
    for (size_t i = 0; is_listed && i < below.objects.count; i++)
        if (!is_folder_marker(&below.objects.items[i]))
            add_faulty(listing, span_from(below.objects.items[i].key, strlen(prefix)), problem);
    found_free(&below);
    free(folder);
    return is_listed;
}

static struct store_entry file_entry(const char *name, const struct s3_object *object)
{
    return (struct store_entry){ name, NODE_FILE, .size = object->size,
                                 .attributes = { object->time, .version = object->etag } };
}

static bool make_entries(struct server *server, const char *prefix, const struct found *found,
                         struct server_listing *listing, struct error *err)
{
    struct map folders = { 0 }; /* name -> the object of that name that has content, or else the prefix */
    VECTOR(struct span) folder_names = { 0 };
    EACH (i, found->objects) {
        struct span rest = span_from(found->objects.items[i].key, strlen(prefix));
        struct span name = span_to(rest, span_index(rest, '/'));
        if (name.length < rest.length && !map_get(&folders, name.at, name.length)) {
            *map_put(&folders, name.at, name.length) = (void *)prefix;
            PUSH(folder_names, name);
        }
    }
    EACH (i, found->objects) {
        struct s3_object *object = &found->objects.items[i];
        struct span name = span_from(object->key, strlen(prefix));
        bool is_also_folder = map_get(&folders, name.at, name.length);
        if (object->is_prefix || span_index(name, '/') < name.length ||
            (!object->size && (!name.length || is_also_folder)))
            continue;
        if (is_also_folder)
            *map_put(&folders, name.at, name.length) = object;
        if (is_plain_name(name))
            PUSH(listing->entries, file_entry(name.at, object));
        else
            add_faulty(listing, name, ODD_KEY);
    }
    bool is_listed = true;
    for (size_t i = 0; is_listed && i < folder_names.count; i++) {
        struct span name = folder_names.items[i];
        if (!is_plain_name(name) || map_get(&folders, name.at, name.length) != prefix)
            is_listed = add_keys_below(server, prefix, name, is_plain_name(name) ? KEY_BELOW_FILE : ODD_KEY,
                                       listing, err);
        else
            PUSH(listing->entries, (struct store_entry){ arena_copy(&listing->text, name.at, name.length),
                                                         NODE_FOLDER, .size = -1 });
    }
    map_free(&folders);
    free(folder_names.items);
    return is_listed;
}

static char *prefix_of(const struct server *server, const char *path)
{
    return xformat("%s%s%s", ((const struct s3 *)server->state)->prefix, path, *path ? "/" : "");
}

struct http_exchange *s3_list_start(struct server *server, const char *path)
{
    char *prefix = prefix_of(server, path);
    struct http_exchange *exchange = ask_for_page(server, &(struct query){ prefix }, NULL);
    free(prefix);
    return exchange;
}

bool s3_list_finish(struct server *server, struct http_exchange *first_page, const char *path,
                    struct server_listing *listing, struct error *err)
{
    struct found found = { 0 };
    char *prefix = prefix_of(server, path);
    bool is_listed = run_query(server, &(struct query){ prefix }, first_page, &found, err) &&
                     make_entries(server, prefix, &found, listing, err);
    /* S3 lists a misspelt prefix as empty. */
    if (is_listed && !*path && *prefix && !found.objects.count && !server->options.root_may_be_emptied)
        is_listed = SERVER_FAIL(server, FAULT_OF_PATH, err, 0, "no key in the bucket starts with %s", prefix);
    arena_adopt(&listing->text, &found.text);
    found_free(&found);
    free(prefix);
    return is_listed;
}

/* From a listing, since the headers of a HEAD may round the time otherwise. */
bool s3_stat(struct server *server, const char *path, struct store_entry *entry, struct error *err)
{
    struct s3 *s3 = s3_connected(server, err);
    if (!s3)
        return false;
    struct found found = { 0 }, below = { 0 };
    char *key = s3_key_of(s3, path), *folder = prefix_of(server, path);
    bool is_answered =
        !*key || run_query(server, &(struct query){ key, .wants_first = true }, NULL, &found, err);
    const struct s3_object *object = found.objects.count ? found.objects.items : NULL;
    bool is_file = is_answered && object && !object->is_prefix && span_equal(object->key, span_of(key));
    if (is_file && !object->size)
        is_answered = run_query(server, &(struct query){ folder, .wants_first = true }, NULL, &below, err);
    if (is_file && !below.objects.count) {
        *entry = file_entry(entry->name, object);
        free(s3->asked_version);
        entry->attributes.version = s3->asked_version = object->etag ? xstrdup(object->etag) : NULL;
    }
    found_free(&found);
    found_free(&below);
    free(folder);
    free(key);
    return is_answered;
}
