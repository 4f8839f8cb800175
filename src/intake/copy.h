/* One attempt to bring a file's bytes into the staging folder, hashed on the way. */
#ifndef SUMSIGHT_INTAKE_COPY_H
#define SUMSIGHT_INTAKE_COPY_H

#include "state.h"

/* What a copy starts with. */
enum copy_start { FROM_NOTHING, FROM_PART, FROM_KEPT };
enum copy_end { COPY_WHOLE, COPY_CHANGED, COPY_INTERRUPTED, COPY_WRITE_FAILED };

struct copy {
    struct staged_name name;
    int fd;
    int64_t length;
    bool has_older_bytes; /* that an earlier run read, or that were read before the rest */
    struct content_id content;
    const char *sha256;
    struct error error;
};

/* Set the name first. The content and SHA-256 are valid after COPY_WHOLE, and the error otherwise. */
enum copy_end copy_make(struct intake *intake, struct item *item, struct copy *copy, enum copy_start start);

#endif
