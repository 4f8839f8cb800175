/* Requests to an SFTP server and their replies, any number under way at once. */
#ifndef SUMSIGHT_STORE_SFTP_CONNECTION_H
#define SUMSIGHT_STORE_SFTP_CONNECTION_H

#include "ssh.h"
#include "wire.h"

#define SAFE_READ_BYTES (32 * KIB) /* every server must manage this */

typedef void sftp_reply_fn(void *context);

struct sftp_request {
    struct sftp_connection *connection;
    struct sftp_request *next;
    struct sftp_request *next_of_file; /* for its sender's use */
    size_t length;                     /* of a read */
    double sent_at;
    sftp_reply_fn *on_reply;
    void *context;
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
    size_t read_bytes;  /* the most to ask for in one read */
    size_t bytes_asked; /* by the unanswered reads */
    bool broken;        /* for good; a new connection is needed */
    bool is_openssh;
};

/* Starts to log in. Close it either way, after dropping every call. */
bool sftp_connect(struct sftp_connection *connection, struct server *server, struct error *err);
bool sftp_await_login(struct sftp_connection *connection, struct error *err);
void sftp_disconnect(struct sftp_connection *connection);

/* `subject` is a path or a handle. Only SFTP_READ has a use for the offset and length. */
struct sftp_request *sftp_send(struct sftp_connection *connection, enum sftp_type type, struct span subject,
                               int64_t offset, size_t length);
/* Has a function called when the reply is taken, which may be while another is awaited. It may send and drop
 * requests, but must not wait for one. */
void sftp_on_reply(struct sftp_request *request, sftp_reply_fn *function, void *context);
/* Takes the replies that have arrived, and does not wait. */
void sftp_take_arrived(struct sftp_connection *connection);
/* Waits for any one reply. False only if the connection broke, here and in sftp_await. */
bool sftp_take_reply(struct sftp_connection *connection, struct error *err);
bool sftp_await(struct sftp_connection *connection, struct sftp_request *request, struct error *err);
/* Also false, in the server's words, if the reply is of another type. */
bool sftp_expect(struct sftp_connection *connection, struct sftp_request *request, enum sftp_type type,
                 struct error *err);
/* For a reply that makes no sense. Returns false. */
bool sftp_protocol_error(struct sftp_connection *connection, struct error *err);
bool sftp_request_has_status(const struct sftp_request *request, enum sftp_status status);
/* The handle lasts as long as the request. */
bool sftp_request_gives_handle(const struct sftp_request *request, struct span *handle);
/* Frees the call, now or once it is answered. It may be NULL. */
void sftp_request_drop(struct sftp_request *request);
/* Likewise, with all that follow it by next_of_file. */
void sftp_requests_drop(struct sftp_request *first);

#endif
