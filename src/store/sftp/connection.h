/* Requests to an SFTP server and their replies, any number under way at once. */
#ifndef SUMSIGHT_STORE_SFTP_CONNECTION_H
#define SUMSIGHT_STORE_SFTP_CONNECTION_H

#include "ssh.h"
#include "wire.h"

struct sftp_request {
    struct sftp_request *next;
    uint32_t id;
    bool answered, dropped;
    uint8_t type;        /* of the reply */
    struct buffer bytes; /* of the reply, after its type and id */
    struct wire reply;   /* over those */
};

struct sftp_connection {
    struct ssh ssh;
    struct reader reader;
    struct sftp_request *unanswered, **end;
    uint32_t last_id;
    bool broken; /* for good; a new connection is needed */
    bool is_openssh;
};

/* Close it either way, after dropping every call. */
bool sftp_connect(struct sftp_connection *connection, struct server *server, struct error *err);
void sftp_disconnect(struct sftp_connection *connection);

/* `subject` is a path or a handle. Only SFTP_READ has a use for the offset and length. */
struct sftp_request *sftp_send(struct sftp_connection *connection, enum sftp_type type, struct span subject,
                               int64_t offset, size_t length);
/* False only if the connection broke. */
bool sftp_await(struct sftp_connection *connection, struct sftp_request *request, struct error *err);
/* Also false, in the server's words, if the reply is of another type. */
bool sftp_expect(struct sftp_connection *connection, struct sftp_request *request, enum sftp_type type,
                 struct error *err);
/* For a reply that makes no sense. Returns false. */
bool sftp_protocol_error(struct sftp_connection *connection, struct error *err);
bool sftp_request_has_status(const struct sftp_request *request, enum sftp_status status);
/* Frees the call, now or once it is answered. It may be NULL. */
void sftp_request_drop(struct sftp_request *request);

#endif
