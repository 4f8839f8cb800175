/* A web server as a store. Its URL is a folder's, which means the index page, or a file's. The tree of a file
 * is made of names: its own, and those that it lists. All calls need the server's lock. */
#ifndef SUMSIGHT_STORE_WEB_WEB_H
#define SUMSIGHT_STORE_WEB_WEB_H

#include "../http/transfer.h"
#include "index_page.h"
#include "named_tree.h"

struct web {
    struct http_server http;
    const char *origin;   /* scheme://host[:port] */
    const char *own_path; /* of the store's URL, encoded, and with no slash at its end */
    struct strings secret_headers;
    bool withholds_password; /* of ~/.netrc, since it would go in clear */

    /* What paths start from: an encoded path that ends in a slash. */
    const char *base;
    bool is_root_known, is_named;
    const char *root_folder; /* the store's root, from `base`: "", or a path that ends in a slash */
    struct named_tree named;

    bool has_json_indexes;
    struct map page_hashes;   /* a folder's path -> the uint64_t of its names */
    struct arena last_answer; /* to stat */
    struct arena text;
};

static inline struct web *web_of(const struct server *server)
{
    return server->state;
}

/* credentials.c: sets the secret headers. */
bool web_find_credentials(struct server *server, struct web *web, struct error *err);
/* For a 401 from the server's own origin. */
void web_explain_refused_login(const struct server *server, struct error *err);

/* request.c */
extern const struct http_dialect web_dialect;
/* Adds a URL's path as someone wrote it, with only what cannot be sent percent-encoded. */
void web_add_sendable(struct buffer *out, struct span path);
/* Of a path from `base`. A list may have given it, so it must never be shown. */
const char *web_url_of(const struct web *web, const char *path, struct arena *text) NEVER_NULL;
/* Gives a request its URL, and the credentials if that is on the server's own origin. */
void web_address(const struct web *web, const char *url, struct http_request *request);
/* For a reply that is no success: words the error and sets the server's fault. Returns false. */
bool web_fail_by_status(struct server *server, const struct http_reply *reply, struct error *err);

/* probe.c: asking what is at many URLs at once. */
struct probe {
    const char *url;
    bool is_guess; /* nothing says that it is there, so a refusal or a web page means that it is not */
    /* The result. The name is the caller's. NODE_ABSENT has a problem too. */
    struct store_entry entry;
    bool is_web_page;

    struct http_exchange *exchange;
    bool follows_redirects, uses_get;
};

/* A zeroed one is empty. */
struct probes {
    struct probe *items;
    size_t count, capacity, started;
    struct arena text;
};

/* The name and URL must outlive the probes. */
void probes_add(struct probes *probes, const char *name, const char *url, bool is_guess);
/* Optional: sends the first requests, without waiting. */
void probes_start(struct server *server, struct probes *probes);
/* Each probe has the retries, and a failure is its result. False only if the server has been given up. */
bool probes_finish(struct server *server, struct probes *probes, struct error *err);
/* For one probe, with no retries. False if another try may do better, or if none would. */
bool probe_once(struct server *server, struct probe *probe, struct arena *text, struct error *err);
void probes_free(struct probes *probes);
bool web_is_page_name(const char *name);

/* folder.c: index pages. The first four are as in struct protocol. */
bool web_list_folder(struct server *server, const char *path, struct server_listing *listing,
                     struct error *err);
void *web_prefetch_folder(struct server *server, const char *path);
bool web_finish_folder(struct server *server, struct prefetch *prefetch);
void web_cancel_folder(struct prefetch *prefetch);
/* Just the names of the folder at `base`. A refusal, even a 401, is a FAULT_OF_PATH. */
bool web_try_index(struct server *server, struct index_page *page, struct error *err);

/* named_files.c: finding the files of a tree that no index page gives. `file` is at `base`. */
bool web_file_is_list(struct server *server, const struct store_entry *file, bool *is_list,
                      struct error *err);
/* These fill web->named: with a list and what it names; and with these files at `base` and their own checksum
 * files, or also those that cover other files too. */
bool web_find_listed(struct server *server, const struct store_entry *file, struct error *err);
bool web_find_files(struct server *server, const struct strings *names, bool with_shared_lists,
                    struct error *err);
/* As in struct protocol, for a path from `base`. */
bool web_list_named(struct server *server, const char *path, struct server_listing *listing,
                    struct error *err);

#endif
