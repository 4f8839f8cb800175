#include "connection.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>

/* libcurl brings thirty other libraries with it, which would slow the start of every command. So it is
 * loaded when an FTP server is first used. */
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

struct ftp_connection {
    struct stream stream;
    struct server *server;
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

#define SET(connection, option, value) \
    ((connection)->misconfigured |= \
     (connection)->curl.easy_setopt((connection)->easy, CURLOPT_##option, value) != CURLE_OK)

static bool load_curl(struct curl *curl)
{
    void *library = dlopen(CURL_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    return library CURL_FUNCTIONS(LOAD) && !curl->global_init(CURL_GLOBAL_DEFAULT);
}

static size_t take_data(char *data, size_t size, size_t count, void *context)
{
    struct ftp_connection *connection = context;
    if (!connection->request.facts_only)
        buffer_add(&connection->received, data, size * count);
    connection->has_data = true;
    connection->heard_at = clock_seconds();
    return size * count;
}

static size_t take_reply(char *data, size_t size, size_t count, void *context)
{
    struct ftp_connection *connection = context;
    struct span line = span_to(span_trim((struct span){ data, size * count }), 300);
    struct buffer *kept = span_starts_nocase(line, "4") || span_starts_nocase(line, "5")
                              ? &connection->refusal
                              : &connection->last_reply;
    if (!span_starts_nocase(line, "221")) { /* the answer to libcurl's own QUIT */
        buffer_cut(&connection->refusal, 0);
        buffer_cut(kept, 0);
        buffer_add(kept, line.at, line.length);
    }
    connection->has_connected = true;
    connection->heard_at = clock_seconds();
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
        if (char_is_letter(*path) || char_is_digit(*path) || strchr("/.-_", *path))
            buffer_char(url, *path);
        else
            buffer_format(url, "%%%02X", (unsigned char)*path);
}

static void begin(struct ftp_connection *connection)
{
    const struct address *address = &connection->server->address;
    const struct ftp_request *request = &connection->request;
    struct buffer url = { 0 };
    bool numeric = strchr(address->host, ':');
    buffer_format(&url, "%s://%s%s%s:%s/", connection->implicit_tls ? "ftps" : "ftp", numeric ? "[" : "",
                  address->host, numeric ? "]" : "", address->port ? address->port : "21");
    char *path = path_join(address->path + (*address->path == '/'), request->path);
    add_path(&url, path);
    if (request->command && *path && !span_ends_nocase(span_of(path), "/"))
        buffer_char(&url, '/');
    SET(connection, URL, url.data);
    SET(connection, CUSTOMREQUEST, request->command);
    SET(connection, NOBODY, (long)request->facts_only);
    SET(connection, FILETIME, (long)request->facts_only);
    SET(connection, RESUME_FROM_LARGE, (curl_off_t)request->offset);
    free(path);
    buffer_free(&url);
    buffer_cut(&connection->received, connection->taken = 0);
    buffer_cut(&connection->refusal, 0);
    connection->words[0] = '\0';
    connection->has_data = false;
    connection->heard_at = clock_seconds();
    connection->running =
        !connection->misconfigured && !connection->curl.multi_add_handle(connection->multi, connection->easy);
    connection->result = connection->running ? CURLE_OK : CURLE_FAILED_INIT;
}

void ftp_transfer_stop(struct ftp_connection *connection)
{
    /* libcurl waits for the server's last word on a transfer that is cut off. */
    SET(connection, SERVER_RESPONSE_TIMEOUT, 1L);
    if (connection->running)
        connection->curl.multi_remove_handle(connection->multi, connection->easy);
    connection->running = false;
    SET(connection, SERVER_RESPONSE_TIMEOUT, (long)MIN(connection->server->options.timeout_seconds, 86400));
}

static bool is_anonymous(const struct address *address)
{
    return !address->user || span_among_nocase(span_of(address->user), "anonymous ftp");
}

/* An anonymous login needs no secret, so without TLS it is tried with none. */
static void withhold_password(struct ftp_connection *connection)
{
    connection->guards_password = false;
    connection->withholds_password = true;
    SET(connection, USE_SSL, (long)CURLUSESSL_TRY);
    SET(connection, PASSWORD, "ftp@example.com");
}

static void advance(struct ftp_connection *connection)
{
    int active = 0;
    CURLMsg *message = NULL;
    if (connection->curl.multi_perform(connection->multi, &active))
        connection->result = CURLE_FAILED_INIT;
    else if ((message = connection->curl.multi_info_read(connection->multi, &active)))
        connection->result = message->data.result;
    else if (clock_seconds() - connection->heard_at > (double)connection->server->options.timeout_seconds)
        connection->result = CURLE_OPERATION_TIMEDOUT;
    /* Briefly: libcurl 7.88 does not always watch the data connection that it is waiting for. */
    else if (!connection->received.length)
        connection->curl.multi_poll(connection->multi, NULL, 0,
                                    clock_seconds() - connection->heard_at < 0.5 ? 1 : 50, NULL);
    if (message || connection->result)
        ftp_transfer_stop(connection);
    /* A port says nothing about the kind of TLS, but a server that expects a command first fails at once. */
    if (connection->result == CURLE_SSL_CONNECT_ERROR && connection->implicit_tls &&
        !connection->has_connected) {
        connection->implicit_tls = false;
        begin(connection);
    } else if (connection->result == CURLE_USE_SSL_FAILED && connection->guards_password &&
               is_anonymous(&connection->server->address)) {
        withhold_password(connection);
        begin(connection);
    }
}

static enum fault fault_of(const struct ftp_connection *connection)
{
    bool transient_refusal = span_starts_nocase(span_of(connection->refusal.data), "4");
    switch (connection->result) {
    case CURLE_LOGIN_DENIED:
        return transient_refusal ? FAULT_TRANSIENT : FAULT_PERMANENT;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_USE_SSL_FAILED:
    case CURLE_FAILED_INIT:
    case CURLE_UNSUPPORTED_PROTOCOL:
        return FAULT_PERMANENT;
    case CURLE_BAD_DOWNLOAD_RESUME:
        return FAULT_CHANGED;
    case CURLE_URL_MALFORMAT:
    case CURLE_REMOTE_ACCESS_DENIED:
    case CURLE_REMOTE_FILE_NOT_FOUND:
    case CURLE_FTP_COULDNT_RETR_FILE:
    case CURLE_FTP_COULDNT_USE_REST:
        return transient_refusal ? FAULT_TRANSIENT : FAULT_OF_PATH;
    default:
        return FAULT_TRANSIENT;
    }
}

static void explain(struct ftp_connection *connection, struct error *err)
{
    const char *host = connection->server->address.host;
    const char *words =
        *connection->words ? connection->words : connection->curl.easy_strerror(connection->result);
    connection->server->fault = fault_of(connection);
    if (connection->result == CURLE_PEER_FAILED_VERIFICATION)
        error_set(err, 0,
                  "the certificate of %s is refused (%s); if it is the vendor's own, give it in --ca-file",
                  host, words);
    else if (connection->result == CURLE_USE_SSL_FAILED
                 ? connection->guards_password
                 : connection->result == CURLE_LOGIN_DENIED && connection->withholds_password)
        error_set(err, 0,
                  "%s does not offer TLS, so anyone on the way could read the password; ask the vendor for "
                  "FTPS or SFTP, or give --allow-cleartext",
                  host);
    else if (connection->result == CURLE_USE_SSL_FAILED)
        error_set(err, 0, "%s does not offer TLS, which ftps:// asks for", host);
    else if (connection->result == CURLE_URL_MALFORMAT)
        error_set(err, 0, "FTP cannot ask for a name with a control character in it");
    else if (connection->refusal.length)
        error_set(err, 0, "the server says: %s", connection->refusal.data);
    else
        error_set(err, 0, "the connection to %s failed: %s", host, words);
}

/* Whether the reply has one of the phrases, other than where it repeats the path. */
static bool reply_says(const struct ftp_connection *connection, const char *reply, const char *const *phrases)
{
    char *top = ftp_root_path(connection), *path = path_join(top, connection->request.path);
    bool says = false;
    for (; *phrases && !says; phrases++)
        says = strcasestr(reply, *phrases) && !strcasestr(path, *phrases);
    free(top);
    free(path);
    return says;
}

/* libcurl has changed into the folder by then, so it exists. */
static bool refusal_means_empty(const struct ftp_connection *connection)
{
    static const char *const none[] = { "no files",   "file not found", "files not found",
                                        "no match",   "no entries",     "no data sets",
                                        "no members", "empty",          NULL };
    static const char *const denied[] = { "denied", "permission", "access", NULL };
    const char *reply = connection->refusal.length ? connection->refusal.data : "";
    return (!connection->result || connection->result == CURLE_FTP_COULDNT_RETR_FILE ||
            connection->result == CURLE_REMOTE_FILE_NOT_FOUND) &&
           !connection->has_data &&
           (span_starts_nocase(span_of(reply), "450") || span_starts_nocase(span_of(reply), "550")) &&
           reply_says(connection, reply, none) && !reply_says(connection, reply, denied);
}

/* libcurl takes any 450 for an empty folder. vsftpd lists one that it cannot read as empty, and Pure-FTPd
 * stops at a number of files, both with a 226. */
static bool listing_is_whole(const struct ftp_connection *connection, struct error *err)
{
    static const char *const faults[] = { "failed", "(but failed to", "truncated", "output truncated to",
                                          NULL };
    const char *reply = connection->refusal.length ? connection->refusal.data : connection->last_reply.data;
    return (*reply == '2' && !reply_says(connection, reply, faults)) ||
           SERVER_FAIL(connection->server, *reply == '4' ? FAULT_TRANSIENT : FAULT_OF_PATH, err, 0,
                       "the server says: %s", reply);
}

static ssize_t read_transfer(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct ftp_connection *connection = (struct ftp_connection *)stream;
    if (connection->taken == connection->received.length) {
        buffer_cut(&connection->received, connection->taken = 0);
        connection->heard_at = clock_seconds();
    }
    while (connection->running && !connection->received.length)
        advance(connection);
    size = MIN(size, connection->received.length - connection->taken);
    memcpy(data, connection->received.data + connection->taken, size);
    connection->taken += size;
    if (size || (connection->request.command && refusal_means_empty(connection)))
        return (ssize_t)size;
    if (connection->result)
        explain(connection, err);
    return connection->result || (connection->request.command && !listing_is_whole(connection, err)) ? -1 : 0;
}

struct stream *ftp_transfer_start(struct ftp_connection *connection, const struct ftp_request *request)
{
    ftp_transfer_stop(connection);
    connection->request = *request;
    begin(connection);
    return &connection->stream;
}

static void configure(struct ftp_connection *connection)
{
    const struct server *server = connection->server;
    const char *port = server->address.port;
    bool needs_tls = span_equals_nocase(span_of(server->address.scheme), "ftps");
    connection->implicit_tls = needs_tls && port && strcmp(port, "21") != 0;
    connection->guards_password =
        !needs_tls && server->address.user && server->password && !server->options.allow_cleartext;
    SET(connection, USE_SSL,
        (long)(needs_tls || connection->guards_password ? CURLUSESSL_ALL : CURLUSESSL_TRY));
    SET(connection, USERNAME, server->address.user);
    SET(connection, PASSWORD, server->address.user ? server->password : NULL);
    SET(connection, PROXY,
        ""); /* one named in the environment would see the password, and list folders as HTML */
    SET(connection, FTP_FILEMETHOD, (long)CURLFTPMETHOD_SINGLECWD);
    SET(connection, PATH_AS_IS, 1L);
    SET(connection, NOSIGNAL, 1L);
    SET(connection, TCP_KEEPALIVE, 1L);
    SET(connection, SOCKOPTFUNCTION, keep_private);
    SET(connection, BUFFERSIZE, (long)(256 * KIB));
    SET(connection, ERRORBUFFER, connection->words);
    SET(connection, WRITEFUNCTION, take_data);
    SET(connection, WRITEDATA, connection);
    SET(connection, HEADERFUNCTION, take_reply);
    SET(connection, HEADERDATA, connection);
    if (server->options.ca_file)
        SET(connection, CAINFO, server->options.ca_file);
}

struct ftp_connection *ftp_connect(struct server *server, struct error *err)
{
    struct ftp_connection *connection = xcalloc(1, sizeof *connection);
    *connection = (struct ftp_connection){ .stream = { read_transfer }, .server = server };
    if (!load_curl(&connection->curl)) {
        (void)SERVER_FAIL(server, FAULT_PERMANENT, err, 0, "FTP needs " CURL_LIBRARY " (Debian: libcurl4)");
        free(connection);
        return NULL;
    }
    if (!(connection->easy = connection->curl.easy_init()) ||
        !(connection->multi = connection->curl.multi_init()))
        memory_exhausted();
    buffer_cut(&connection->last_reply, 0);
    configure(connection);
    return connection;
}

void ftp_disconnect(struct ftp_connection *connection)
{
    ftp_transfer_stop(connection);
    connection->curl.easy_cleanup(connection->easy);
    connection->curl.multi_cleanup(connection->multi);
    connection->curl.global_cleanup();
    buffer_free(&connection->received);
    buffer_free(&connection->last_reply);
    buffer_free(&connection->refusal);
    free(connection);
}

int64_t ftp_transfer_size(const struct ftp_connection *connection)
{
    curl_off_t size = -1;
    connection->curl.easy_getinfo(connection->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    return size;
}

int64_t ftp_transfer_time(const struct ftp_connection *connection)
{
    curl_off_t time = -1;
    connection->curl.easy_getinfo(connection->easy, CURLINFO_FILETIME_T, &time);
    return MAX(time, 0);
}

char *ftp_root_path(const struct ftp_connection *connection)
{
    const char *login_folder = NULL, *path = connection->server->address.path;
    connection->curl.easy_getinfo(connection->easy, CURLINFO_FTP_ENTRY_PATH, &login_folder);
    path += *path == '/';
    return path_join(*path == '/' || !login_folder ? "" : login_folder, path);
}

long ftp_last_reply(const struct ftp_connection *connection)
{
    long code = 0;
    connection->curl.easy_getinfo(connection->easy, CURLINFO_RESPONSE_CODE, &code);
    return code;
}
