#include "ftp_link.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>

/* libcurl brings thirty other libraries with it, which would slow the start of every command. So it is
 * loaded when an FTP source is opened. */
#define CURL_LIBRARY "libcurl.so.4"
#define CURL_FUNCTIONS(F) \
    F(global_init) \
    F(global_cleanup) \
    F(easy_init) \
    F(easy_setopt) \
    F(easy_getinfo) \
    F(easy_strerror) \
    F(easy_cleanup) \
    F(multi_init) \
    F(multi_add_handle) \
    F(multi_remove_handle) F(multi_perform) F(multi_poll) F(multi_info_read) F(multi_cleanup)
#define DECLARE(name) __typeof__(curl_##name) *(name);
#define LOAD(name) &&(*(void **)&curl->name = dlsym(library, "curl_" #name))

struct curl {
    CURL_FUNCTIONS(DECLARE)
};

struct ftp_link {
    struct source source;
    struct remote *remote;
    struct curl curl;
    CURL *easy;
    CURLM *multi;
    bool implicit_tls, has_connected;
    bool guards_password, withholds_password; /* by asking for TLS; since there was none */
    struct ftp_request request;
    bool running, misconfigured, has_data;
    CURLcode result;
    struct buffer received, last_reply, refusal;
    size_t taken;
    double heard_at;
    char words[CURL_ERROR_SIZE];
};

#define SET(link, option, value) \
    ((link)->misconfigured |= (link)->curl.easy_setopt((link)->easy, CURLOPT_##option, value) != CURLE_OK)

static bool load_curl(struct curl *curl)
{
    void *library = dlopen(CURL_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    return library CURL_FUNCTIONS(LOAD) && !curl->global_init(CURL_GLOBAL_DEFAULT);
}

static size_t take_data(char *data, size_t size, size_t count, void *context)
{
    struct ftp_link *link = context;
    if (!link->request.facts_only)
        buffer_add(&link->received, data, size * count);
    link->has_data = true;
    link->heard_at = clock_seconds();
    return size * count;
}

static size_t take_reply(char *data, size_t size, size_t count, void *context)
{
    struct ftp_link *link = context;
    struct span line = span_to(span_trim((struct span){ data, size * count }), 300);
    struct buffer *kept =
        span_starts(line, "4") || span_starts(line, "5") ? &link->refusal : &link->last_reply;
    if (!span_starts(line, "221")) { /* the answer to libcurl's own QUIT */
        buffer_cut(&link->refusal, 0);
        buffer_cut(kept, 0);
        buffer_add(kept, line.at, line.length);
    }
    link->has_connected = true;
    link->heard_at = clock_seconds();
    return size * count;
}

/* A handler must not inherit a connection that is logged in. */
static int keep_private(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)context, (void)purpose;
    return fcntl(fd, F_SETFD, FD_CLOEXEC) ? CURL_SOCKOPT_ERROR : CURL_SOCKOPT_OK;
}

static void add_path(struct buffer *url, const char *path)
{
    for (; *path; path++)
        if (is_letter(*path) || is_digit(*path) || strchr("/.-_", *path))
            buffer_char(url, *path);
        else
            buffer_format(url, "%%%02X", (unsigned char)*path);
}

static void begin(struct ftp_link *link)
{
    const struct address *address = &link->remote->address;
    const struct ftp_request *request = &link->request;
    struct buffer url = { 0 };
    bool numeric = strchr(address->host, ':');
    buffer_format(&url, "%s://%s%s%s:%s/", link->implicit_tls ? "ftps" : "ftp", numeric ? "[" : "",
                  address->host, numeric ? "]" : "", address->port ? address->port : "21");
    char *path = path_join(address->path + (*address->path == '/'), request->path);
    add_path(&url, path);
    if (request->command && *path && !span_ends(span_of(path), "/"))
        buffer_char(&url, '/');
    SET(link, URL, url.data);
    SET(link, CUSTOMREQUEST, request->command);
    SET(link, NOBODY, (long)request->facts_only);
    SET(link, FILETIME, (long)request->facts_only);
    SET(link, RESUME_FROM_LARGE, (curl_off_t)request->offset);
    free(path);
    buffer_free(&url);
    buffer_cut(&link->received, link->taken = 0);
    buffer_cut(&link->refusal, 0);
    link->words[0] = '\0';
    link->has_data = false;
    link->heard_at = clock_seconds();
    link->running = !link->misconfigured && !link->curl.multi_add_handle(link->multi, link->easy);
    link->result = link->running ? CURLE_OK : CURLE_FAILED_INIT;
}

void ftp_link_stop(struct ftp_link *link)
{
    /* libcurl waits for the server's last word on a transfer that is cut off. */
    SET(link, SERVER_RESPONSE_TIMEOUT, 1L);
    if (link->running)
        link->curl.multi_remove_handle(link->multi, link->easy);
    link->running = false;
    SET(link, SERVER_RESPONSE_TIMEOUT, (long)MIN(link->remote->access->timeout_seconds, 86400));
}

static bool is_anonymous(const struct address *address)
{
    return !address->user || span_among(span_of(address->user), "anonymous ftp");
}

/* An anonymous login needs no secret, so without TLS it is tried with none. */
static void withhold_password(struct ftp_link *link)
{
    link->guards_password = false;
    link->withholds_password = true;
    SET(link, USE_SSL, (long)CURLUSESSL_TRY);
    SET(link, PASSWORD, "ftp@example.com");
}

static void advance(struct ftp_link *link)
{
    int active = 0;
    CURLMsg *message = NULL;
    if (link->curl.multi_perform(link->multi, &active))
        link->result = CURLE_FAILED_INIT;
    else if ((message = link->curl.multi_info_read(link->multi, &active)))
        link->result = message->data.result;
    else if (clock_seconds() - link->heard_at > (double)link->remote->access->timeout_seconds)
        link->result = CURLE_OPERATION_TIMEDOUT;
    /* Briefly: libcurl 7.88 does not always watch the data connection that it is waiting for. */
    else if (!link->received.length)
        link->curl.multi_poll(link->multi, NULL, 0, clock_seconds() - link->heard_at < 0.5 ? 1 : 50, NULL);
    if (message || link->result)
        ftp_link_stop(link);
    /* A port says nothing about the kind of TLS, but a server that expects a command first fails at once. */
    if (link->result == CURLE_SSL_CONNECT_ERROR && link->implicit_tls && !link->has_connected) {
        link->implicit_tls = false;
        begin(link);
    } else if (link->result == CURLE_USE_SSL_FAILED && link->guards_password &&
               is_anonymous(&link->remote->address)) {
        withhold_password(link);
        begin(link);
    }
}

static enum fault fault_of(const struct ftp_link *link)
{
    bool passing_refusal = span_starts(span_of(link->refusal.data), "4");
    switch (link->result) {
    case CURLE_LOGIN_DENIED:
        return passing_refusal ? FAULT_PASSING : FAULT_FINAL;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_USE_SSL_FAILED:
    case CURLE_FAILED_INIT:
    case CURLE_UNSUPPORTED_PROTOCOL:
        return FAULT_FINAL;
    case CURLE_BAD_DOWNLOAD_RESUME:
        return FAULT_CHANGED;
    case CURLE_URL_MALFORMAT:
    case CURLE_REMOTE_ACCESS_DENIED:
    case CURLE_REMOTE_FILE_NOT_FOUND:
    case CURLE_FTP_COULDNT_RETR_FILE:
    case CURLE_FTP_COULDNT_USE_REST:
        return passing_refusal ? FAULT_PASSING : FAULT_OF_PATH;
    default:
        return FAULT_PASSING;
    }
}

static void explain(struct ftp_link *link, struct error *err)
{
    const char *host = link->remote->address.host;
    const char *words = *link->words ? link->words : link->curl.easy_strerror(link->result);
    link->remote->fault = fault_of(link);
    if (link->result == CURLE_PEER_FAILED_VERIFICATION)
        error_set(err, 0,
                  "the certificate of %s is refused (%s); if it is the vendor's own, give it in --ca-file",
                  host, words);
    else if (link->result == CURLE_USE_SSL_FAILED
                 ? link->guards_password
                 : link->result == CURLE_LOGIN_DENIED && link->withholds_password)
        error_set(err, 0,
                  "%s does not offer TLS, so anyone on the way could read the password; ask the vendor for "
                  "FTPS or SFTP, or give --allow-cleartext",
                  host);
    else if (link->result == CURLE_USE_SSL_FAILED)
        error_set(err, 0, "%s does not offer TLS, which ftps:// asks for", host);
    else if (link->result == CURLE_URL_MALFORMAT)
        error_set(err, 0, "FTP cannot ask for a name with a control character in it");
    else if (link->refusal.length)
        error_set(err, 0, "the server says: %s", link->refusal.data);
    else
        error_set(err, 0, "the connection to %s failed: %s", host, words);
}

/* Whether the reply has one of the phrases, other than where it repeats the path. */
static bool reply_says(const struct ftp_link *link, const char *reply, const char *const *phrases)
{
    char *top = ftp_link_top(link), *path = path_join(top, link->request.path);
    bool says = false;
    for (; *phrases && !says; phrases++)
        says = strcasestr(reply, *phrases) && !strcasestr(path, *phrases);
    free(top);
    free(path);
    return says;
}

/* libcurl has changed into the folder by then, so it exists. */
static bool refusal_means_empty(const struct ftp_link *link)
{
    static const char *const none[] = { "no files",   "file not found", "files not found",
                                        "no match",   "no entries",     "no data sets",
                                        "no members", "empty",          NULL };
    static const char *const denied[] = { "denied", "permission", "access", NULL };
    const char *reply = link->refusal.length ? link->refusal.data : "";
    return (!link->result || link->result == CURLE_FTP_COULDNT_RETR_FILE ||
            link->result == CURLE_REMOTE_FILE_NOT_FOUND) &&
           !link->has_data && (span_starts(span_of(reply), "450") || span_starts(span_of(reply), "550")) &&
           reply_says(link, reply, none) && !reply_says(link, reply, denied);
}

/* libcurl takes any 450 for an empty folder. vsftpd lists one that it cannot read as empty, and Pure-FTPd
 * stops at a number of files, both with a 226. */
static bool listing_is_whole(const struct ftp_link *link, struct error *err)
{
    static const char *const faults[] = { "failed", "(but failed to", "truncated", "output truncated to",
                                          NULL };
    const char *reply = link->refusal.length ? link->refusal.data : link->last_reply.data;
    return (*reply == '2' && !reply_says(link, reply, faults)) ||
           REMOTE_FAIL(link->remote, *reply == '4' ? FAULT_PASSING : FAULT_OF_PATH, err, 0,
                       "the server says: %s", reply);
}

static ssize_t read_link(struct source *source, void *data, size_t size, struct error *err)
{
    struct ftp_link *link = (struct ftp_link *)source;
    if (link->taken == link->received.length) {
        buffer_cut(&link->received, link->taken = 0);
        link->heard_at = clock_seconds();
    }
    while (link->running && !link->received.length)
        advance(link);
    size = MIN(size, link->received.length - link->taken);
    memcpy(data, link->received.data + link->taken, size);
    link->taken += size;
    if (size || (link->request.command && refusal_means_empty(link)))
        return (ssize_t)size;
    if (link->result)
        explain(link, err);
    return link->result || (link->request.command && !listing_is_whole(link, err)) ? -1 : 0;
}

struct source *ftp_link_start(struct ftp_link *link, const struct ftp_request *request)
{
    ftp_link_stop(link);
    link->request = *request;
    begin(link);
    return &link->source;
}

static void configure(struct ftp_link *link)
{
    const struct remote *remote = link->remote;
    const char *port = remote->address.port;
    bool needs_tls = span_is(span_of(remote->address.scheme), "ftps");
    link->implicit_tls = needs_tls && port && strcmp(port, "21") != 0;
    link->guards_password =
        !needs_tls && remote->address.user && remote->password && !remote->access->allow_cleartext;
    SET(link, USE_SSL, (long)(needs_tls || link->guards_password ? CURLUSESSL_ALL : CURLUSESSL_TRY));
    SET(link, USERNAME, remote->address.user);
    SET(link, PASSWORD, remote->address.user ? remote->password : NULL);
    SET(link, PROXY, ""); /* one named in the environment would see the password, and list folders as HTML */
    SET(link, FTP_FILEMETHOD, (long)CURLFTPMETHOD_SINGLECWD);
    SET(link, PATH_AS_IS, 1L);
    SET(link, NOSIGNAL, 1L);
    SET(link, TCP_KEEPALIVE, 1L);
    SET(link, SOCKOPTFUNCTION, keep_private);
    SET(link, BUFFERSIZE, (long)(256 * KIB));
    SET(link, ERRORBUFFER, link->words);
    SET(link, WRITEFUNCTION, take_data);
    SET(link, WRITEDATA, link);
    SET(link, HEADERFUNCTION, take_reply);
    SET(link, HEADERDATA, link);
    if (remote->access->ca_file)
        SET(link, CAINFO, remote->access->ca_file);
}

struct ftp_link *ftp_link_open(struct remote *remote, struct error *err)
{
    struct ftp_link *link = xcalloc(1, sizeof *link);
    *link = (struct ftp_link){ .source = { read_link }, .remote = remote };
    if (!load_curl(&link->curl)) {
        (void)REMOTE_FAIL(remote, FAULT_FINAL, err, 0, "FTP needs " CURL_LIBRARY " (Debian: libcurl4)");
        free(link);
        return NULL;
    }
    if (!(link->easy = link->curl.easy_init()) || !(link->multi = link->curl.multi_init()))
        memory_exhausted();
    buffer_cut(&link->last_reply, 0);
    configure(link);
    return link;
}

void ftp_link_close(struct ftp_link *link)
{
    ftp_link_stop(link);
    link->curl.easy_cleanup(link->easy);
    link->curl.multi_cleanup(link->multi);
    link->curl.global_cleanup();
    buffer_free(&link->received);
    buffer_free(&link->last_reply);
    buffer_free(&link->refusal);
    free(link);
}

int64_t ftp_link_size(const struct ftp_link *link)
{
    curl_off_t size = -1;
    link->curl.easy_getinfo(link->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    return size;
}

int64_t ftp_link_time(const struct ftp_link *link)
{
    curl_off_t time = -1;
    link->curl.easy_getinfo(link->easy, CURLINFO_FILETIME_T, &time);
    return MAX(time, 0);
}

char *ftp_link_top(const struct ftp_link *link)
{
    const char *login_folder = NULL, *path = link->remote->address.path;
    link->curl.easy_getinfo(link->easy, CURLINFO_FTP_ENTRY_PATH, &login_folder);
    path += *path == '/';
    return path_join(*path == '/' || !login_folder ? "" : login_folder, path);
}

long ftp_link_reply(const struct ftp_link *link)
{
    long code = 0;
    link->curl.easy_getinfo(link->easy, CURLINFO_RESPONSE_CODE, &code);
    return code;
}
