/* The Object Description Language of PDS3 labels, and its kin PVL, in which product delivery records are
 * written: KEY = value statements, in blocks between OBJECT and END_OBJECT. */
#ifndef SUMSIGHT_SIDECAR_ODL_H
#define SUMSIGHT_SIDECAR_ODL_H

#include "saved.h"

struct odl_statement {
    struct span key, value; /* as written, but for the semicolon */
    uint32_t line;
    struct odl_block *block; /* that it opens; or NULL */
    struct odl_statement *next;
};

struct odl_block {
    struct span name; /* empty at the top */
    uint32_t line;
    struct odl_statement *first, *last;
    struct odl_block *parent;
};

/* odl_syntax.c. Reads the text, or a label up to its END, into the parse's arena. Faults become damage. */
struct odl_block *odl_parse(struct parse *parse) NEVER_NULL;
/* Without its quotes, and without a unit such as <BYTES>. */
struct span odl_plain_value(struct span value);
/* Empty if the block has no such statement. */
struct span odl_value(const struct odl_block *block, const char *key);

/* pds3.c */
void pds3_emit(struct parse *parse, const struct odl_block *top);

#endif
