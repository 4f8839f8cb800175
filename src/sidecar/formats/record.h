/* A record (a table row, an object or a stanza) while its fields are being turned into entries. */
#ifndef SUMSIGHT_SIDECAR_RECORD_H
#define SUMSIGHT_SIDECAR_RECORD_H

#include "parse.h"

/* Qualifiers of an earlier or unpacked form of the file, as in previous_md5 or original_name. */
#define OTHER_VERSIONS \
    "previous prev old original orig uncompressed unpacked decompressed unencrypted decrypted"

/* Keys of inner objects whose digests and sizes are not the file's. */
#define OTHER_OBJECTS \
    "pieces piece chunks chunk parts blocks stage uncompressed unpacked decompressed unencrypted decrypted " \
    "previous thumbnail preview"

struct record_view {
    struct parse *parse;
    struct field *fields; /* those with a role come first */
    size_t count;         /* the number with a role */
    size_t total;
    uint32_t line;
    unsigned flags;
    bool lacks_name;    /* it has a digest, but no field that names a file */
    size_t first_entry; /* the index of the first entry made from it */
};

/* Whether the field has that role and a value. */
bool record_field_is_filled(const struct field *field, enum column_role role);

bool record_has_column(const struct record_view *record, enum column_role role, const char *qualifier);

/* One of several values that share a cell, as ENA writes them. */
struct span record_part_of(struct span value, size_t index, size_t parts);

/* record_digests.c. A group is the fields that share a qualifier, and describe one file. */
bool record_digest_is_in_group(const struct record_view *record, const struct field *digest,
                               const char *group);
void record_take_digests(const struct record_view *record, const char *group, const struct field *name,
                         size_t part, size_t parts, struct draft_entry *draft);

/* record_counts.c. Whether a name with no digest is an entry for the sake of its count. */
bool record_count_makes_entry(const struct record_view *record, const char *group, const struct field *name);
void record_take_counts(const struct record_view *record, const char *group, const struct field *name,
                        size_t part, size_t parts, struct draft_entry *draft);
/* Makes a total or a notice of a field that no entry used, if it is a count. */
void record_report_unused_count(const struct record_view *record, const struct field *field);

/* record_keys.c. Adds the keys that gave the record's entries to parsed.columns. */
void record_note_columns(const struct record_view *record);
/* Adds all keys to parsed.keys, and ends the parse after the first records. */
void record_survey_keys(struct parse *parse, const struct field *fields, size_t count);

/* record_unused.c. Makes mentions and notices of the fields that no entry used. */
void record_report_unused_fields(const struct record_view *record);
/* A name whose record has no digest. */
void record_mention_name(const struct record_view *record, const struct field *name,
                         const struct draft_entry *draft, bool has_digest_column);

#endif
