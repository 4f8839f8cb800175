/* OpenPGP signatures on checksum files, checked by running gpgv, and on reports and manifests, made by gpg.
 * Any thread may call, and threads may share a keyring once it is open. */
#ifndef SUMSIGHT_SIGNATURE_H
#define SUMSIGHT_SIGNATURE_H

#include "sumsight/base.h"

#define SIGNATURE_ENDINGS "asc sig gpg sign pgp ASC SIG"
#define SIGNATURE_BEGIN_LINE "-----BEGIN PGP SIGNATURE-----"
#define SIGNATURE_END_LINE "-----END PGP SIGNATURE-----"

/* Whether a file name has one of SIGNATURE_ENDINGS. Only the content can prove that it is a signature. */
bool signature_name(const char *name);
/* Whether a file holds a detached signature and nothing else. `complete` says that `head` is all of it. */
bool signature_is_detached(struct span head, bool complete);

/* Reads public keys, binary or armoured. NULL with the reason in *err. */
struct keyring *keyring_open(const char *path, struct error *err);
/* As it was given. */
const char *keyring_path(const struct keyring *keyring);
void keyring_close(struct keyring *keyring);

/* Checks `text` against a detached signature, or as a clear-signed text if `signature` is NULL. On success,
 * adds the signer's name to `signer` and returns a descriptor, which the caller closes, that holds exactly
 * the signed text. Otherwise returns -1 with the reason in *err. */
int signature_check(const struct keyring *keyring, struct stream *text, struct stream *signature,
                    struct buffer *signer, struct error *err);

/* Where the signature of a file goes. The caller frees it. */
char *signature_path_for(const char *path) NEVER_NULL;
/* Has the user's gpg write an armoured, detached signature there, with its default key. gpg may ask for a
 * passphrase on the terminal, and is waited for without a limit. */
bool signature_write(const char *path, struct error *err);
/* Signs an output to a file in the same way, and then commits both. If gpg fails, neither changes, and at no
 * moment does the file stand beside the signature of another text. `path` is the name that the output was
 * opened by. It closes the output. */
bool signature_commit_with(struct output *out, const char *path, struct error *err);

#endif
