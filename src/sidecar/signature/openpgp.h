/* What the files that handle OpenPGP data share. */
#ifndef SUMSIGHT_SIDECAR_OPENPGP_H
#define SUMSIGHT_SIDECAR_OPENPGP_H

#include "sumsight/signature.h"

struct keyring {
    char *path;
    struct buffer keys; /* binary, since gpgv refuses armour, and each key once */
};

struct pgp_packet {
    int tag;
    struct span whole, body;
};

enum { PGP_SIGNATURE = 2, PGP_PUBLIC_KEY = 6, PGP_USER_ID = 13, PGP_SUBKEY = 14, PGP_USER_ATTRIBUTE = 17 };

/* Takes the packet at the start of *rest. False, with nothing taken, unless a whole one is there. */
bool pgp_take_packet(struct span *rest, struct pgp_packet *packet);

#endif
