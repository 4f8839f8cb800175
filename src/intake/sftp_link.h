/* Requests to an SFTP server and their replies, any number under way at once. */
#ifndef SUMSIGHT_INTAKE_SFTP_LINK_H
#define SUMSIGHT_INTAKE_SFTP_LINK_H

#include "sftp_wire.h"
#include "ssh.h"

struct call {
    struct call *next;
    uint32_t id;
    bool answered, dropped;
    uint8_t type;        /* of the reply */
    struct buffer bytes; /* of the reply, after its type and id */
    struct wire reply;   /* over those */
};

struct link {
    struct ssh ssh;
    struct reader reader;
    struct call *unanswered, **end;
    uint32_t last_id;
    bool broken; /* for good; a new link is needed */
    bool is_openssh;
};

/* Close it either way, after dropping every call. */
bool link_open(struct link *link, struct remote *remote, struct error *err);
void link_close(struct link *link);

/* `subject` is a path or a handle. Only SFTP_READ has a use for the offset and length. */
struct call *link_call(struct link *link, enum sftp_type type, struct span subject, int64_t offset,
                       size_t length);
/* False only if the link broke. */
bool link_await(struct link *link, struct call *call, struct error *err);
/* Also false, in the server's words, if the reply is of another type. */
bool link_expect(struct link *link, struct call *call, enum sftp_type type, struct error *err);
/* For a reply that makes no sense. Returns false. */
bool link_break(struct link *link, struct error *err);
bool call_has_status(const struct call *call, enum sftp_status status);
/* Frees the call, now or once it is answered. It may be NULL. */
void call_drop(struct call *call);

#endif
