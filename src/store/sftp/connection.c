#include "connection.h"

#define PACKET_LIMIT (4 * MIB)
#define OPENSSH_READ_BYTES (128 * KIB)
#define OPEN_FOR_READING 1

bool sftp_protocol_error(struct sftp_connection *connection, struct error *err)
{
    struct server *server = connection->ssh.server;
    connection->broken = true;
    return SERVER_FAIL(server, FAULT_TRANSIENT, err, 0,
                       "%s sent something that is not SFTP; ask its owner whether a login script prints text",
                       server->address.host);
}

/* The packet is valid until the next call. */
static bool receive(struct sftp_connection *connection, struct wire *packet, struct error *err)
{
    struct wire header = { reader_peek(&connection->reader, 4), false };
    size_t length = (size_t)wire_number(&header, 4);
    if (!header.broken && (length < 5 || length > PACKET_LIMIT))
        return sftp_protocol_error(connection, err);
    struct span whole = reader_peek(&connection->reader, 4 + length);
    if (whole.length < 4 + length) {
        connection->broken = true;
        *err = connection->reader.error;
        return false;
    }
    *packet = (struct wire){ { whole.at + 4, length }, false };
    reader_skip(&connection->reader, 4 + length);
    return true;
}

bool sftp_connect(struct sftp_connection *connection, struct server *server, struct error *err)
{
    *connection = (struct sftp_connection){ .end = &connection->unanswered };
    reader_open(&connection->reader, &connection->ssh.stream);
    if (!ssh_open(&connection->ssh, server, err))
        return false;
    wire_add_number(&connection->ssh.queued, 5, 4);
    wire_add_number(&connection->ssh.queued, SFTP_INIT, 1);
    wire_add_number(&connection->ssh.queued, 3, 4);
    ssh_send(&connection->ssh);
    return true;
}

bool sftp_await_login(struct sftp_connection *connection, struct error *err)
{
    struct wire packet;
    if (!receive(connection, &packet, err))
        return false;
    if (wire_number(&packet, 1) != SFTP_VERSION || wire_number(&packet, 4) != 3)
        return sftp_protocol_error(connection, err);
    connection->is_openssh = span_find(packet.rest, "limits@openssh.com") < packet.rest.length;
    connection->read_bytes = connection->is_openssh ? OPENSSH_READ_BYTES : SAFE_READ_BYTES;
    return true;
}

void sftp_request_drop(struct sftp_request *request)
{
    if (request && request->answered) {
        buffer_free(&request->bytes);
        free(request);
    } else if (request) {
        request->dropped = true;
        request->on_reply = NULL;
    }
}

void sftp_requests_drop(struct sftp_request *first)
{
    for (struct sftp_request *next; first; first = next) {
        next = first->next_of_file;
        sftp_request_drop(first);
    }
}

void sftp_disconnect(struct sftp_connection *connection)
{
    for (struct sftp_request *request = connection->unanswered, *next; request; request = next) {
        next = request->next;
        free(request);
    }
    ssh_close(&connection->ssh);
    reader_close(&connection->reader);
}

struct sftp_request *sftp_send(struct sftp_connection *connection, enum sftp_type type, struct span subject,
                               int64_t offset, size_t length)
{
    struct sftp_request *request = xcalloc(1, sizeof *request);
    struct buffer *out = &connection->ssh.queued;
    request->connection = connection;
    request->id = ++connection->last_id;
    request->length = length;
    request->sent_at = clock_seconds();
    connection->bytes_asked += length;
    *connection->end = request;
    connection->end = &request->next;
    wire_add_number(out, 9 + subject.length + (type == SFTP_READ ? 12 : type == SFTP_OPEN ? 8 : 0), 4);
    wire_add_number(out, type, 1);
    wire_add_number(out, request->id, 4);
    wire_add_string(out, subject);
    if (type == SFTP_READ) {
        wire_add_number(out, (uint64_t)offset, 8);
        wire_add_number(out, length, 4);
    } else if (type == SFTP_OPEN) {
        wire_add_number(out, OPEN_FOR_READING, 4);
        wire_add_number(out, 0, 4); /* no attributes */
    }
    return request;
}

void sftp_on_reply(struct sftp_request *request, sftp_reply_fn *function, void *context)
{
    request->on_reply = function;
    request->context = context;
}

static bool is_connected(struct sftp_connection *connection, struct error *err)
{
    return !connection->broken ||
           SERVER_FAIL(connection->ssh.server, FAULT_TRANSIENT, err, 0, "the connection was lost");
}

bool sftp_take_reply(struct sftp_connection *connection, struct error *err)
{
    struct wire packet;
    if (!is_connected(connection, err))
        return false;
    if (!receive(connection, &packet, err))
        return false;
    uint8_t type = (uint8_t)wire_number(&packet, 1);
    uint64_t id = wire_number(&packet, 4);
    struct sftp_request **place = &connection->unanswered;
    while (*place && (*place)->id != id)
        place = &(*place)->next;
    struct sftp_request *request = *place;
    if (!request)
        return sftp_protocol_error(connection, err);
    if (!(*place = request->next))
        connection->end = place;
    server_note_round_trip(connection->ssh.server, clock_seconds() - request->sent_at);
    connection->bytes_asked -= request->length;
    request->answered = true;
    request->type = type;
    buffer_add(&request->bytes, packet.rest.at, packet.rest.length);
    request->reply = (struct wire){ { request->bytes.data, request->bytes.length }, false };
    if (request->dropped)
        sftp_request_drop(request);
    else if (request->on_reply)
        request->on_reply(request->context);
    return true;
}

/* Whether all of the next packet has arrived, or the connection has ended. */
static bool has_packet(struct sftp_connection *connection)
{
    for (;;) {
        struct wire buffered = { reader_peek(&connection->reader, 0), false };
        size_t available = buffered.rest.length, length = (size_t)wire_number(&buffered, 4);
        if (connection->reader.ended || length > PACKET_LIMIT || available >= 4 + length)
            return true;
        if (!ssh_has_input(&connection->ssh, 0))
            return false;
        reader_peek(&connection->reader, available + 1);
    }
}

void sftp_take_arrived(struct sftp_connection *connection)
{
    struct error err;
    ssh_send(&connection->ssh);
    while (has_packet(connection) && sftp_take_reply(connection, &err))
        continue;
}

bool sftp_await(struct sftp_connection *connection, struct sftp_request *request, struct error *err)
{
    if (!is_connected(connection, err))
        return false;
    while (!request->answered)
        if (!sftp_take_reply(connection, err))
            return false;
    return true;
}

bool sftp_request_gives_handle(const struct sftp_request *request, struct span *handle)
{
    struct wire reply = request->reply;
    if (!request->answered || request->type != SFTP_HANDLE)
        return false;
    *handle = wire_string(&reply);
    return true;
}

bool sftp_request_has_status(const struct sftp_request *request, enum sftp_status status)
{
    struct wire reply = request->reply;
    return request->answered && request->type == SFTP_STATUS && wire_number(&reply, 4) == status &&
           !reply.broken;
}

bool sftp_expect(struct sftp_connection *connection, struct sftp_request *request, enum sftp_type type,
                 struct error *err)
{
    if (!sftp_await(connection, request, err))
        return false;
    if (request->type == type)
        return true;
    if (request->type != SFTP_STATUS)
        return sftp_protocol_error(connection, err);
    struct wire reply = request->reply;
    unsigned status = (unsigned)wire_number(&reply, 4);
    struct span words = span_to(wire_string(&reply), 300);
    return words.length ? FAIL(err, 0, "the server says: %.*s", (int)words.length, words.at)
                        : FAIL(err, 0, "the server refuses, with status %u", status);
}
