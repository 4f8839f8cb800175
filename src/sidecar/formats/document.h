/* The state of a walk over a document. document.c visits the values, and document_records.c makes records. */
#ifndef SUMSIGHT_SIDECAR_DOCUMENT_H
#define SUMSIGHT_SIDECAR_DOCUMENT_H

#include "named.h"

struct walk {
    struct parse *parse;
    VECTOR(struct field) fields; /* a stack: each open object's, outermost first */
    struct arena numbers;
    const json_t *open_array; /* in YAML, the last one: nothing shows that it is whole */
};

/* Where a value is in the document. */
struct place {
    const struct place *parent;  /* of the object that holds it; the top is its own parent */
    json_t *object;              /* the value itself, if it is an object */
    const struct key_path *path; /* with the keys as they are written */
    struct span key;             /* as it is read */
    struct column column;        /* of the key */
    bool key_is_name;
    bool in_array;
    bool is_record; /* a named format says that it is a file's record */
    size_t depth;
    uint32_t line;
};

void walk_push(struct walk *walk, const struct place *place, struct column column, struct span value);
/* A name that is a key, or an array's element, has no key of its own. */
void walk_push_keyless_name(struct walk *walk, const struct place *place, enum name_kind kind,
                            struct span name);
/* Takes the fields from `first` on off the stack, as one record. */
void walk_emit(struct walk *walk, size_t first, uint32_t line, unsigned flags);
/* For a key that may be a file's name, and whose value gives no digest. */
void walk_mention_key(struct walk *walk, const struct place *place, enum mention_kind kind_among_entries);
bool walk_names_a_file(struct walk *walk, json_t *object);
/* Decides whether an object is a record, or a part of its parent's. */
void walk_close_object(struct walk *walk, const struct place *place, size_t first, bool holds_records);

#endif
