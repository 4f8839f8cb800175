#include "sftp_link.h"

#define PACKET_LIMIT (4 * MIB)
#define OPEN_FOR_READING 1

bool link_break(struct link *link, struct error *err)
{
    struct remote *remote = link->ssh.remote;
    link->broken = true;
    return REMOTE_FAIL(remote, FAULT_PASSING, err, 0,
                       "%s sent something that is not SFTP; if its login scripts print text, they must not",
                       remote->address.host);
}

/* The packet is valid until the next call. */
static bool receive(struct link *link, struct wire *packet, struct error *err)
{
    struct wire header = { reader_peek(&link->reader, 4), false };
    size_t length = (size_t)wire_number(&header, 4);
    if (!header.broken && (length < 5 || length > PACKET_LIMIT))
        return link_break(link, err);
    struct span whole = reader_peek(&link->reader, 4 + length);
    if (whole.length < 4 + length) {
        link->broken = true;
        *err = link->reader.error;
        return false;
    }
    *packet = (struct wire){ { whole.at + 4, length }, false };
    reader_skip(&link->reader, 4 + length);
    return true;
}

bool link_open(struct link *link, struct remote *remote, struct error *err)
{
    *link = (struct link){ .end = &link->unanswered };
    reader_open(&link->reader, &link->ssh.source);
    if (!ssh_open(&link->ssh, remote, err))
        return false;
    wire_add_number(&link->ssh.queued, 5, 4);
    wire_add_number(&link->ssh.queued, SFTP_INIT, 1);
    wire_add_number(&link->ssh.queued, 3, 4);
    struct wire packet;
    if (!receive(link, &packet, err))
        return false;
    if (wire_number(&packet, 1) != SFTP_VERSION || wire_number(&packet, 4) != 3)
        return link_break(link, err);
    link->is_openssh = span_find(packet.rest, "limits@openssh.com") < packet.rest.length;
    return true;
}

void call_drop(struct call *call)
{
    if (call && call->answered) {
        buffer_free(&call->bytes);
        free(call);
    } else if (call) {
        call->dropped = true;
    }
}

void link_close(struct link *link)
{
    for (struct call *call = link->unanswered, *next; call; call = next) {
        next = call->next;
        free(call);
    }
    ssh_send(&link->ssh);
    ssh_close(&link->ssh);
    reader_close(&link->reader);
}

struct call *link_call(struct link *link, enum sftp_type type, struct span subject, int64_t offset,
                       size_t length)
{
    struct call *call = xcalloc(1, sizeof *call);
    struct buffer *out = &link->ssh.queued;
    call->id = ++link->last_id;
    *link->end = call;
    link->end = &call->next;
    wire_add_number(out, 9 + subject.length + (type == SFTP_READ ? 12 : type == SFTP_OPEN ? 8 : 0), 4);
    wire_add_number(out, type, 1);
    wire_add_number(out, call->id, 4);
    wire_add_string(out, subject);
    if (type == SFTP_READ) {
        wire_add_number(out, (uint64_t)offset, 8);
        wire_add_number(out, length, 4);
    } else if (type == SFTP_OPEN) {
        wire_add_number(out, OPEN_FOR_READING, 4);
        wire_add_number(out, 0, 4); /* no attributes */
    }
    return call;
}

static bool take_reply(struct link *link, struct error *err)
{
    struct wire packet;
    if (!receive(link, &packet, err))
        return false;
    uint8_t type = (uint8_t)wire_number(&packet, 1);
    uint64_t id = wire_number(&packet, 4);
    struct call **place = &link->unanswered;
    while (*place && (*place)->id != id)
        place = &(*place)->next;
    struct call *call = *place;
    if (!call)
        return link_break(link, err);
    if (!(*place = call->next))
        link->end = place;
    call->answered = true;
    call->type = type;
    buffer_add(&call->bytes, packet.rest.at, packet.rest.length);
    call->reply = (struct wire){ { call->bytes.data, call->bytes.length }, false };
    if (call->dropped)
        call_drop(call);
    return true;
}

bool link_await(struct link *link, struct call *call, struct error *err)
{
    if (link->broken)
        return REMOTE_FAIL(link->ssh.remote, FAULT_PASSING, err, 0, "the connection was lost");
    while (!call->answered)
        if (!take_reply(link, err))
            return false;
    return true;
}

bool call_has_status(const struct call *call, enum sftp_status status)
{
    struct wire reply = call->reply;
    return call->answered && call->type == SFTP_STATUS && wire_number(&reply, 4) == status && !reply.broken;
}

bool link_expect(struct link *link, struct call *call, enum sftp_type type, struct error *err)
{
    if (!link_await(link, call, err))
        return false;
    if (call->type == type)
        return true;
    if (call->type != SFTP_STATUS)
        return link_break(link, err);
    struct wire reply = call->reply;
    unsigned status = (unsigned)wire_number(&reply, 4);
    struct span words = span_to(wire_string(&reply), 300);
    return words.length ? FAIL(err, 0, "the server says: %.*s", (int)words.length, words.at)
                        : FAIL(err, 0, "the server refuses, with status %u", status);
}
