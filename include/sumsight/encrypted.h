/* OpenPGP messages: recognising one, and reading its plain text through the user's gpg. Any thread may call;
 * a decryptor belongs to one thread at a time. */
#ifndef SUMSIGHT_ENCRYPTED_H
#define SUMSIGHT_ENCRYPTED_H

#include "sumsight/base.h"

#include <stdatomic.h>

/* Signatures have the same endings, so only the content can prove that a file is a message. */
#define ENCRYPTED_ENDINGS ".gpg .pgp .asc .GPG .PGP .ASC"
#define ENCRYPTED_HEAD_BYTES (16 * KIB)

/* Whether the first bytes of a file are those of an encrypted message, binary or armoured. */
bool encrypted_content(struct span head);

enum decrypt_fault {
    DECRYPT_OK,
    DECRYPT_UNAVAILABLE, /* as for want of gpg or a key: nothing is known against the message */
    DECRYPT_DAMAGED,
};

/* The plain text passes through a pipe and is kept nowhere. gpg gives it out before it has checked it, so it
 * counts only once the stream has ended without a failure. gpg never prompts, and checks no signature. The
 * stream fails past limit_bytes of output, and soon after *cancelled is set; `cancelled` may be NULL. */
struct decryptor *decryptor_open(struct reader *from, int64_t limit_bytes,
                                 const atomic_bool *cancelled) NEVER_NULL;
struct stream *decryptor_stream(struct decryptor *decryptor);
enum decrypt_fault decryptor_fault(const struct decryptor *decryptor);
/* Ends gpg if it is still running. */
void decryptor_close(struct decryptor *decryptor);

#endif
