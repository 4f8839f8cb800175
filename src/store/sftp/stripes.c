#include "stripes.h"

#define EXTRA_LIMIT (SFTP_CONNECTION_LIMIT - 1)
#define SSH_WINDOW (2 * MIB)
#define STRIPE_BYTES MIB /* long runs, for servers that are slow to seek */
#define POLL_SECONDS 0.005
/* In round trips. Logins start so far apart that the refusal of one is known before the next is tried. A
 * reply that is later than the other is left to the ordinary wait, which has the timeout. */
#define LOGIN_INTERVAL 1.25
#define LATE_REPLY 8

enum stage {
    UNUSED,
    LOGGING_IN,
    CONNECTED,
    OPENING,
    READING,
    FAILED, /* for this file */
    HUNG_UP,
};

struct extra {
    enum stage stage;
    struct sftp_connection connection;
    struct sftp_file file;
    struct sftp_request *opening;
    struct sftp_request *facts, *first_facts; /* of the open file, here and on the first connection */
};

struct stripes {
    struct server *server;
    struct extra extras[EXTRA_LIMIT];
    double next_login_at;
    const struct sftp_file *chosen;
    size_t chosen_bytes;
    bool were_read;
};

struct stripes *stripes_new(struct server *server)
{
    struct stripes *stripes = xcalloc(1, sizeof *stripes);
    stripes->server = server;
    return stripes;
}

static size_t count_between(const struct stripes *stripes, enum stage first, enum stage last)
{
    size_t count = 0;
    for (size_t i = 0; i < EXTRA_LIMIT; i++)
        count += stripes->extras[i].stage >= first && stripes->extras[i].stage <= last;
    return count;
}

size_t stripes_in_use(const struct stripes *stripes)
{
    return count_between(stripes, READING, READING);
}

bool stripes_were_read(const struct stripes *stripes)
{
    return stripes->were_read;
}

static void disconnect(struct extra *extra)
{
    sftp_disconnect(&extra->connection);
    extra->stage = UNUSED;
}

/* The logins that are under way would be refused as well, so they are ended before they get that far. */
static void take_refusal(struct stripes *stripes)
{
    for (struct extra *extra = stripes->extras; extra < stripes->extras + EXTRA_LIMIT; extra++) {
        if (extra->stage == LOGGING_IN) {
            ssh_kill(&extra->connection.ssh);
            disconnect(extra);
        }
    }
    server_limit_connections(stripes->server, 1 + count_between(stripes, CONNECTED, FAILED));
}

static struct sftp_request *ask_about_folder(struct sftp_connection *connection, const char *path)
{
    char *folder = path_folder(path);
    struct sftp_request *request = sftp_send(connection, SFTP_STAT, span_of(folder), 0, 0);
    free(folder);
    return request;
}

void stripes_prepare(struct sftp_file *file)
{
    if (file->time && file->size >= (int64_t)(SFTP_CONNECTION_LIMIT * STRIPE_BYTES) &&
        server_connection_limit(file->connection->ssh.server) > 1)
        file->folder_facts = ask_about_folder(file->connection, file->path);
}

bool stripes_are_worth_login(const struct server *server, int64_t bytes)
{
    return server_is_distant(server) &&
           (double)bytes / SSH_WINDOW * server->round_trip_seconds > 1.5 * server->login_seconds;
}

static bool wants_login(const struct stripes *stripes, int64_t bytes_left)
{
    const struct server *server = stripes->server;
    size_t connected = 1 + count_between(stripes, CONNECTED, FAILED);
    size_t logging_in = count_between(stripes, LOGGING_IN, LOGGING_IN);
    /* Wrong passwords lock an account, and the refusal of one may take seconds. */
    if (logging_in && server->secret_kind == SECRET_PASSWORD)
        return false;
    return connected + logging_in < server_connection_limit(server) &&
           stripes_are_worth_login(server, bytes_left / (int64_t)connected);
}

static void start_login(struct stripes *stripes)
{
    for (struct extra *extra = stripes->extras; extra < stripes->extras + EXTRA_LIMIT; extra++) {
        if (extra->stage == HUNG_UP)
            disconnect(extra);
        if (extra->stage != UNUSED)
            continue;
        extra->stage = LOGGING_IN;
        stripes->server->has_further_connections = true;
        stripes->next_login_at = clock_seconds() + LOGIN_INTERVAL * stripes->server->round_trip_seconds;
        if (!sftp_connect(&extra->connection, stripes->server, &(struct error){ 0 }))
            take_refusal(stripes);
        return;
    }
}

static void advance_extra(struct stripes *stripes, struct extra *extra, const struct sftp_file *file)
{
    struct sftp_connection *connection = &extra->connection;
    if (extra->stage == LOGGING_IN && ssh_has_input(&connection->ssh, 0)) {
        if (sftp_await_login(connection, &(struct error){ 0 }))
            extra->stage = CONNECTED;
        else
            take_refusal(stripes);
    }
    if (extra->stage == CONNECTED) {
        extra->opening = sftp_send(connection, SFTP_OPEN, span_of(file->path), 0, 0);
        extra->first_facts = sftp_send(file->connection, SFTP_FSTAT, file->handle, 0, 0);
        extra->file = (struct sftp_file){ .connection = connection };
        extra->stage = OPENING;
    }
    if (extra->stage == OPENING || extra->stage == READING) {
        sftp_take_arrived(connection);
        extra->stage = connection->broken ? FAILED : extra->stage;
    }
    if (extra->stage == OPENING && extra->opening->answered) {
        extra->stage = sftp_request_gives_handle(extra->opening, &extra->file.handle) ? READING : FAILED;
        if (extra->stage == READING) {
            extra->facts = sftp_send(connection, SFTP_FSTAT, extra->file.handle, 0, 0);
            extra->file.folder_facts = ask_about_folder(connection, file->path);
        }
    }
}

bool stripes_advance(struct stripes *stripes, const struct sftp_file *file, int64_t bytes_left,
                     const struct sftp_request *awaited)
{
    struct server *server = stripes->server;
    enum fault fault = server->fault;
    if (!file->folder_facts || file->connection->broken)
        return false;
    if (!wants_login(stripes, bytes_left) && !count_between(stripes, LOGGING_IN, READING))
        return false;
    for (struct extra *extra = stripes->extras; extra < stripes->extras + EXTRA_LIMIT; extra++)
        advance_extra(stripes, extra, file);
    if (wants_login(stripes, bytes_left) && clock_seconds() >= stripes->next_login_at)
        start_login(stripes);
    sftp_take_arrived(file->connection);
    server->fault = fault;
    if (awaited->answered || awaited->connection->broken ||
        clock_seconds() - awaited->sent_at > LATE_REPLY * server->round_trip_seconds)
        return false;
    ssh_has_input(&awaited->connection->ssh, POLL_SECONDS);
    return true;
}

const struct sftp_file *stripes_choose(struct stripes *stripes, const struct sftp_file *file, size_t length)
{
    if (!stripes->chosen || stripes->chosen_bytes >= STRIPE_BYTES) {
        stripes->chosen = file;
        stripes->chosen_bytes = 0;
        for (struct extra *extra = stripes->extras; extra < stripes->extras + EXTRA_LIMIT; extra++)
            if (extra->stage == READING &&
                extra->connection.bytes_asked < stripes->chosen->connection->bytes_asked)
                stripes->chosen = &extra->file;
    }
    stripes->chosen_bytes += length;
    return stripes->chosen;
}

/* Without a size or time if the server tells none. False only if the connection broke. */
static bool await_facts(struct sftp_request *request, struct store_entry *facts)
{
    *facts = (struct store_entry){ .size = -1 };
    if (!sftp_await(request->connection, request, &(struct error){ 0 }))
        return false;
    struct wire reply = request->reply;
    if (request->type == SFTP_ATTRS)
        wire_attributes(&reply, facts);
    return true;
}

/* The name may have been given to another file between the two opens, and SFTP tells no inode number. But
 * that changes the time of the folder. Both handles must also show the listed size and time, and agree in
 * owner, mode and time of access. */
static bool is_same_file(const struct extra *extra, const struct sftp_file *file)
{
    struct store_entry folder_before, folder_after, first, own;
    if (!await_facts(file->folder_facts, &folder_before) ||
        !await_facts(extra->file.folder_facts, &folder_after) || !await_facts(extra->first_facts, &first) ||
        !await_facts(extra->facts, &own))
        return false;
    return folder_before.attributes.time == folder_after.attributes.time && own.size == file->size &&
           own.attributes.time == file->time &&
           span_equal(extra->facts->reply.rest, extra->first_facts->reply.rest);
}

bool stripes_await(struct stripes *stripes, const struct sftp_file *file, struct sftp_request *read)
{
    struct extra *extra = stripes->extras;
    while (&extra->connection != read->connection)
        extra++;
    enum fault fault = stripes->server->fault;
    bool has_data =
        is_same_file(extra, file) && sftp_expect(read->connection, read, SFTP_DATA, &(struct error){ 0 });
    struct wire reply = read->reply;
    size_t length = has_data ? wire_string(&reply).length : 0;
    stripes->server->fault = fault;
    if (length && length <= read->length)
        return stripes->were_read = true;
    extra->stage = FAILED;
    stripes->chosen = NULL;
    return false;
}

static void close_file(struct extra *extra)
{
    if (extra->facts)
        sftp_request_drop(sftp_send(&extra->connection, SFTP_CLOSE, extra->file.handle, 0, 0));
    ssh_send(&extra->connection.ssh);
    sftp_request_drop(extra->opening);
    sftp_request_drop(extra->facts);
    sftp_request_drop(extra->first_facts);
    sftp_request_drop(extra->file.folder_facts);
    extra->opening = extra->file.folder_facts = extra->facts = extra->first_facts = NULL;
}

void stripes_close_file(struct stripes *stripes, bool stays_connected)
{
    size_t failed = count_between(stripes, FAILED, FAILED);
    if (failed)
        server_limit_connections(stripes->server, 1 + count_between(stripes, LOGGING_IN, READING));
    for (struct extra *extra = stripes->extras; extra < stripes->extras + EXTRA_LIMIT; extra++) {
        if (extra->stage == UNUSED || extra->stage == HUNG_UP)
            continue;
        close_file(extra);
        /* One whose handle has yet to come can only close it by hanging up. */
        if (!stays_connected || extra->stage == OPENING || extra->stage == FAILED) {
            if (extra->stage == LOGGING_IN)
                ssh_kill(&extra->connection.ssh);
            ssh_hang_up(&extra->connection.ssh);
            extra->stage = HUNG_UP;
        } else if (extra->stage == READING) {
            extra->stage = CONNECTED;
        }
    }
    stripes->chosen = NULL;
    stripes->were_read = false;
}

void stripes_free(struct stripes *stripes)
{
    for (struct extra *extra = stripes->extras; extra < stripes->extras + EXTRA_LIMIT; extra++)
        if (extra->stage != UNUSED)
            disconnect(extra);
    free(stripes);
}
