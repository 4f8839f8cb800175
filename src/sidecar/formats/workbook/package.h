/* The zip archive that a workbook is, and the XML parts in it (ECMA-376, part 2). The first failure is kept
 * in the package, and every later call then does nothing. */
#ifndef SUMSIGHT_SIDECAR_WORKBOOK_PACKAGE_H
#define SUMSIGHT_SIDECAR_WORKBOOK_PACKAGE_H

#include "sumsight/scan.h"

#include <expat.h>

struct package {
    struct arena arena;
    struct tree *tree;
    int64_t bytes_left; /* that its parts, and the tables made of them, may still come to */
    bool failed, is_past_limit;
    struct error error;
};

/* The bytes must outlive the package, which is closed whether or not it has failed. */
void package_open(struct package *package, struct span bytes);
void package_close(struct package *package);
bool package_has_part(struct package *package, const char *path);
/* Counts bytes toward the limit on expansion. False past it. */
bool package_count_bytes(struct package *package, size_t bytes);
void package_fail(struct package *package, const char *format, ...) PRINTF_LIKE(2, 3);

/* Names come without their namespace prefix. `text` is what the element holds after its last child. */
struct part_handlers {
    void (*start)(void *context, const char *name, const char **attributes);
    void (*end)(void *context, const char *name, struct span text); /* optional */
};

/* A part that is parsed a block at a time, so that a large sheet can be left after its first rows. A zeroed
 * one has ended. It must not be moved while it is open. */
struct part {
    struct package *package;
    const char *path;
    struct part_handlers handlers;
    void *context;
    struct file file;
    XML_Parser parser;
    struct buffer text;
    size_t depth, bytes_since_tag;
    bool has_more;
};

void part_open(struct part *part, struct package *package, const char *path, struct part_handlers handlers,
               void *context);
/* False if there was nothing left, or the package has failed. */
bool part_parse_block(struct part *part);
void part_close(struct part *part);
/* Opens a part, parses all of it, and closes it. */
void part_parse_whole(struct package *package, const char *path, struct part_handlers handlers,
                      void *context);
/* "" if there is none. */
const char *part_attribute(const char **attributes, const char *name);

#endif
