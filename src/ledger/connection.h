/* An open ledger, as its own files see it. */
#ifndef SUMSIGHT_LEDGER_CONNECTION_H
#define SUMSIGHT_LEDGER_CONNECTION_H

#include "db.h"
#include "sumsight/ledger.h"

struct ledger {
    struct db db;
    struct token id;
    int lock_fd;
};

/* schema.c */
#define APPLICATION_ID 1937075564 /* "suml" */

/* Brings a blank database or an older ledger to LEDGER_VERSION, in one transaction. */
void schema_update(struct ledger *ledger);
/* Lets an older ledger be read as if it had been updated, and changes nothing in its file. */
void schema_create_compat_views(struct ledger *ledger);

#endif
