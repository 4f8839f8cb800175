/* The packets of SFTP version 3 (draft-ietf-secsh-filexfer-02), as far as reading needs them. */
#ifndef SUMSIGHT_STORE_SFTP_WIRE_H
#define SUMSIGHT_STORE_SFTP_WIRE_H

#include "../server.h"

enum sftp_type {
    SFTP_INIT = 1,
    SFTP_VERSION,
    SFTP_OPEN,
    SFTP_CLOSE,
    SFTP_READ,
    SFTP_LSTAT = 7,
    SFTP_FSTAT,
    SFTP_OPENDIR = 11,
    SFTP_READDIR,
    SFTP_REALPATH = 16,
    SFTP_STAT,
    SFTP_STATUS = 101,
    SFTP_HANDLE,
    SFTP_DATA,
    SFTP_NAME,
    SFTP_ATTRS,
};

enum sftp_status { SFTP_OK, SFTP_EOF, SFTP_NO_SUCH_FILE, SFTP_PERMISSION_DENIED };

/* What is left of a packet. Reading past its end gives zeros and sets `broken`. */
struct wire {
    struct span rest;
    bool broken;
};

uint64_t wire_number(struct wire *wire, size_t bytes);
struct span wire_string(struct wire *wire);
void wire_add_number(struct buffer *out, uint64_t value, size_t bytes);
void wire_add_string(struct buffer *out, struct span text);

/* Sets all but the name. A link, or an entry whose kind is not given, is NODE_DANGLING: it needs a
 * closer look. */
void wire_attributes(struct wire *wire, struct store_entry *entry);
/* Adds the entries of a SFTP_NAME packet. False if it is malformed. */
bool wire_names(struct wire *wire, struct server_listing *listing);

#endif
