/* A record on its way to entries. */
#ifndef SUMSIGHT_SIDECAR_RECORD_H
#define SUMSIGHT_SIDECAR_RECORD_H

#include "parse.h"

/* Qualifiers of an earlier or unpacked form of the file, as in previous_md5 or original_name. */
#define OTHER_VERSIONS \
    "previous prev old original orig uncompressed unpacked decompressed unencrypted decrypted"

struct record_view {
    struct parse *parse;
    struct field *fields; /* those with a role come first */
    size_t count;         /* of those */
    size_t total;
    uint32_t line;
    unsigned flags;
    bool lacks_name;    /* it has a digest, and no field says whose */
    size_t first_entry; /* the index of the first one that it made */
};

/* Whether the field has that role and a value. */
bool field_is_filled(const struct field *field, enum column_role role);

/* record_rest.c. Makes mentions and notices of the fields that no entry used. */
void record_account_for_rest(const struct record_view *record);
/* A name whose record has no digest. */
void record_mention_name(const struct record_view *record, const struct field *name,
                         const struct listing *listing, bool has_digest_column);

#endif
