/* One attempt to bring a file's bytes into the staging folder, where they are judged on the way. */
#ifndef SUMSIGHT_INTAKE_COPY_H
#define SUMSIGHT_INTAKE_COPY_H

#include "state.h"

/* What a copy starts with. */
enum copy_start { FROM_NOTHING, FROM_PARTIAL, FROM_KEPT };
enum copy_end { COPY_WHOLE, COPY_CHANGED, COPY_INTERRUPTED, COPY_FAILED, COPY_NOT_TRIED };

struct copy {
    struct tee tee;
    struct staged_name name;
    bool is_linked; /* the file is a second name of the kept copy */
    bool is_under_way;
    bool is_fetched, was_purged; /* download_fetch has ended; the file had left the source before that */
    enum copy_end end;           /* once it is fetched */
    bool has_older_bytes;        /* that an earlier run read, or that were read before the rest */
    const char *sha256; /* after COPY_WHOLE; then intake->digests and intake->verdict are the file's too */
    struct error error; /* after any other end */
};

/* Whether files go from one local disk to another, as fast as they can. */
bool copies_are_local(const struct intake *intake);
/* These make item->copy if need be. Every start needs a finish, which waits for it. */
void copy_start(struct intake *intake, struct item *item, enum copy_start start);
enum copy_end copy_finish(struct intake *intake, struct item *item);
/* Makes intake->verdict and intake->digests the item's. */
void copy_load_results(struct intake *intake, const struct item *item);
/* A start and a finish. */
enum copy_end copy_make(struct intake *intake, struct item *item, enum copy_start start);

#endif
