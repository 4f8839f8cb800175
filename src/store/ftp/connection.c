#include "connection.h"

#include "../curl.h"

#include <fcntl.h>
#include <string.h>

struct ftp_connection {
    struct stream stream;
    struct server *server;
    struct ftp_observer *observer; /* optional */
    CURL *easy;
    CURLM *multi;
    bool implicit_tls, has_connected, has_started_tls;
    bool guards_password, withholds_password; /* by asking for TLS; since there was none */
    char *first_folder;                       /* that it changed into */
    bool has_left_first_folder;
    struct ftp_request request;
    bool running, misconfigured, has_data;
    CURLcode result;
    struct buffer received, last_reply, refusal;
    size_t taken;
    double heard_at;
    char words[CURL_ERROR_SIZE];
};

#define SET(connection, option, value) \
    ((connection)->misconfigured |= curl.easy_setopt((connection)->easy, CURLOPT_##option, value) != CURLE_OK)

static bool has_no_body(const struct ftp_request *request)
{
    return request->purpose != FTP_TRANSFER && request->purpose != FTP_TRANSFER_UNSIZED;
}

static size_t take_data(char *data, size_t size, size_t count, void *context)
{
    struct ftp_connection *connection = context;
    if (!has_no_body(&connection->request))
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
    /* PWD, EPSV and PASV cost the server no work, and are sent as soon as the reply before has come. */
    if (span_starts_nocase(line, "257 ") || span_starts_nocase(line, "229 ") ||
        span_starts_nocase(line, "227 "))
        server_note_round_trip(connection->server, clock_seconds() - connection->heard_at);
    if (connection->observer && !connection->observer->goes_on(connection->observer, line))
        return 0;
    connection->has_started_tls |= span_starts_nocase(line, "234") || span_starts_nocase(line, "334");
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

/* To change folders by a relative path, libcurl first goes back to the login folder. An absolute path saves
 * that round trip, and is used only where libcurl would rely on the login folder's name too. */
static char *path_of_request(struct ftp_connection *connection)
{
    const struct ftp_request *request = &connection->request;
    const char *given = connection->server->address.path;
    given += *given == '/';
    if (!request->names_path) {
        char *folder =
            request->command ? xstrdup(*request->path ? request->path : ".") : path_folder(request->path);
        if (!connection->first_folder)
            connection->first_folder = xstrdup(folder);
        connection->has_left_first_folder |= strcmp(folder, connection->first_folder) != 0;
        free(folder);
    }
    char *root = ftp_root_path(connection);
    bool is_absolute =
        (request->names_path || connection->has_left_first_folder) && *root == '/' && *given != '~';
    char *path = path_join(is_absolute ? root : given, request->path);
    free(root);
    return path;
}

static void begin(struct ftp_connection *connection)
{
    const struct address *address = &connection->server->address;
    const struct ftp_request *request = &connection->request;
    struct buffer url = { 0 };
    bool numeric = strchr(address->host, ':');
    buffer_format(&url, "%s://%s%s%s:%s/", connection->implicit_tls ? "ftps" : "ftp", numeric ? "[" : "",
                  address->host, numeric ? "]" : "", address->port ? address->port : "21");
    char *path = path_of_request(connection);
    add_path(&url, path);
    if ((request->command || request->purpose == FTP_LOGIN) && *path && !span_ends_nocase(span_of(path), "/"))
        buffer_char(&url, '/');
    SET(connection, URL, url.data);
    SET(connection, FTP_FILEMETHOD,
        (long)(request->names_path ? CURLFTPMETHOD_NOCWD : CURLFTPMETHOD_SINGLECWD));
    SET(connection, CUSTOMREQUEST, request->command);
    SET(connection, NOBODY, (long)has_no_body(request));
    SET(connection, FILETIME, (long)(request->purpose == FTP_FACTS || request->purpose == FTP_TIME));
    SET(connection, IGNORE_CONTENT_LENGTH, (long)(request->purpose == FTP_TRANSFER_UNSIZED));
    /* A condition that no file meets makes libcurl stop after MDTM. */
    SET(connection, TIMECONDITION,
        (long)(request->purpose == FTP_TIME ? CURL_TIMECOND_IFUNMODSINCE : CURL_TIMECOND_NONE));
    SET(connection, TIMEVALUE, 1L);
    SET(connection, RESUME_FROM_LARGE, (curl_off_t)request->offset);
    free(path);
    buffer_free(&url);
    buffer_free(&connection->received); /* a fast transfer may have made it large */
    buffer_cut(&connection->received, connection->taken = 0);
    buffer_cut(&connection->refusal, 0);
    connection->words[0] = '\0';
    connection->has_data = false;
    connection->heard_at = clock_seconds();
    connection->running =
        !connection->misconfigured && !curl.multi_add_handle(connection->multi, connection->easy);
    connection->result = connection->running ? CURLE_OK : CURLE_FAILED_INIT;
}

void ftp_transfer_stop(struct ftp_connection *connection)
{
    /* libcurl waits for the server's last word on a transfer that is cut off. */
    SET(connection, SERVER_RESPONSE_TIMEOUT, 1L);
    if (connection->running)
        curl.multi_remove_handle(connection->multi, connection->easy);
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
    if (curl.multi_perform(connection->multi, &active))
        connection->result = CURLE_FAILED_INIT;
    else if ((message = curl.multi_info_read(connection->multi, &active)))
        connection->result = message->data.result;
    else if (clock_seconds() - connection->heard_at > (double)connection->server->options.timeout_seconds)
        connection->result = CURLE_OPERATION_TIMEDOUT;
    else if (connection->observer && *connection->observer->is_cancelled)
        connection->result = CURLE_ABORTED_BY_CALLBACK;
    /* Briefly: libcurl 7.88 does not always watch the data connection that it is waiting for. */
    else if (!connection->received.length)
        curl.multi_poll(connection->multi, NULL, 0, clock_seconds() - connection->heard_at < 0.5 ? 1 : 50,
                        NULL);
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
    const char *words = *connection->words ? connection->words : curl.easy_strerror(connection->result);
    connection->server->fault = fault_of(connection);
    if (connection->result == CURLE_PEER_FAILED_VERIFICATION)
        libcurl_explain_certificate(host, words, err);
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

static bool needs_tls(const struct server *server)
{
    return span_equals_nocase(span_of(server->address.scheme), "ftps");
}

static void configure(struct ftp_connection *connection)
{
    const struct server *server = connection->server;
    const char *port = server->address.port;
    connection->implicit_tls = needs_tls(server) && port && strcmp(port, "21") != 0;
    connection->guards_password =
        !needs_tls(server) && server->address.user && server->password && !server->options.allow_cleartext;
    SET(connection, USE_SSL,
        (long)(needs_tls(server) || connection->guards_password ? CURLUSESSL_ALL : CURLUSESSL_TRY));
    SET(connection, USERNAME, server->address.user);
    SET(connection, PASSWORD, server->address.user ? server->password : NULL);
    SET(connection, PROXY,
        ""); /* one named in the environment would see the password, and list folders as HTML */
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

static struct ftp_connection *new_connection(struct server *server)
{
    struct ftp_connection *connection = xmalloc(sizeof *connection);
    *connection = (struct ftp_connection){ .stream = { read_transfer }, .server = server };
    if (!(connection->easy = curl.easy_init()) || !(connection->multi = curl.multi_init()))
        memory_exhausted();
    buffer_cut(&connection->last_reply, 0);
    configure(connection);
    return connection;
}

struct ftp_connection *ftp_connect(struct server *server, struct error *err)
{
    if (libcurl_load(err))
        return new_connection(server);
    server->fault = FAULT_PERMANENT;
    return NULL;
}

struct ftp_connection *ftp_connect_like(const struct ftp_connection *first, struct server *server,
                                        struct ftp_observer *observer)
{
    struct ftp_connection *connection = new_connection(server);
    connection->observer = observer;
    connection->implicit_tls = first->implicit_tls;
    if (first->withholds_password)
        withhold_password(connection);
    /* Asking again would cost two round trips. */
    if (!first->has_started_tls && !connection->guards_password && !needs_tls(server))
        SET(connection, USE_SSL, (long)CURLUSESSL_NONE);
    return connection;
}

void ftp_disconnect(struct ftp_connection *connection)
{
    ftp_transfer_stop(connection);
    curl.easy_cleanup(connection->easy);
    curl.multi_cleanup(connection->multi);
    free(connection->first_folder);
    buffer_free(&connection->received);
    buffer_free(&connection->last_reply);
    buffer_free(&connection->refusal);
    free(connection);
}

int64_t ftp_transfer_size(const struct ftp_connection *connection)
{
    curl_off_t size = -1;
    curl.easy_getinfo(connection->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    return size;
}

int64_t ftp_transfer_time(const struct ftp_connection *connection)
{
    curl_off_t time = -1;
    curl.easy_getinfo(connection->easy, CURLINFO_FILETIME_T, &time);
    return MAX(time, 0);
}

char *ftp_root_path(const struct ftp_connection *connection)
{
    const char *login_folder = NULL, *path = connection->server->address.path;
    curl.easy_getinfo(connection->easy, CURLINFO_FTP_ENTRY_PATH, &login_folder);
    path += *path == '/';
    return path_join(*path == '/' || !login_folder ? "" : login_folder, path);
}

long ftp_last_reply(const struct ftp_connection *connection)
{
    long code = 0;
    curl.easy_getinfo(connection->easy, CURLINFO_RESPONSE_CODE, &code);
    return code;
}
