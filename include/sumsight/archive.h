/* Archives as stores: zip, 7z, and tar with or without compression. Nothing is extracted, and the archive's
 * own bytes come from another store, which may be an archive too. Any thread may call. */
#ifndef SUMSIGHT_ARCHIVE_H
#define SUMSIGHT_ARCHIVE_H

#include "sumsight/store.h"

#define ARCHIVE_CHANGED "the archive changed while it was being read; verify it again once it is complete"
#define ARCHIVE_NESTING_LIMIT 4
/* In a solid archive, a file up to this size can be read twice in a row without unpacking it again. */
#define ARCHIVE_REPLAY_BYTES ((int64_t)(64 * MIB))

enum archive_type { ARCHIVE_NONE, ARCHIVE_ZIP, ARCHIVE_TAR, ARCHIVE_7Z };

/* The type that a name suggests: drop.zip, drop.tar.gz, drop.tgz, drop.7z. Documents that happen to be zips,
 * such as .xlsx and .jar, give ARCHIVE_NONE. */
enum archive_type archive_type_of_name(const char *name);
/* The type that the first 512 bytes show. A compressed tar gives ARCHIVE_NONE. */
enum archive_type archive_type_of_content(struct span head);
/* How many bytes a file of this size may unpack to. */
int64_t archive_expansion_limit(int64_t size);

/* A file of an archive that is being unpacked in order to list it. */
struct archive_member {
    const char *name; /* without its folder */
    int64_t size;
    uint32_t order; /* the store_order that its nodes will have */
    struct stream *content;
};

/* Callbacks for the reading that an archive does on its own: to list itself, and to reach a wanted file.
 * They are called on the thread that does the work. Only `on_progress` is required. */
struct archive_observer {
    /* Counts bytes that were read, and may wait. False cancels the work. */
    bool (*on_progress)(struct archive_observer *observer, size_t bytes);
    /* May read the member. What it adds to `kept` must be the start of the content; the store serves that
     * from memory from then on. */
    void (*read_member)(struct archive_observer *observer, const struct archive_member *member,
                        struct buffer *kept);
    /* Sees every read of the archive's own bytes during the listing. */
    void (*on_archive_bytes)(struct archive_observer *observer, int64_t offset, struct span bytes);
};

/* What it points to must outlive the store, except for the two strings. */
struct archive_place {
    struct store *outer; /* that has the archive */
    const struct node *file;
    const char *location;              /* of the archive */
    const char *folder;                /* in the archive, that is to be the root; "" for its top */
    struct archive_observer *observer; /* may be NULL */
    /* Of the tree that the file is in, if that is not `outer`, as for one that is joined from parts. */
    const struct store *tree_store;
    bool reports_progress_only; /* this archive only holds the observed one, so only on_progress is called */
};

/* Reads only the start of the file. A fault further on shows when the root is listed. The error does not name
 * the file. */
struct store *archive_store_open(const struct archive_place *place, struct error *err);

enum lone_member {
    LONE_MEMBER_READ,
    LONE_MEMBER_UNREADABLE, /* there are several or none, or it is encrypted, unsupported or past the limit */
    LONE_MEMBER_DAMAGED,
};

/* Gives the first file of a zip to `read_member` as the zip streams by, without a store. The name has no
 * folder, and is valid for that call. The reader is left somewhere before its end. */
typedef void lone_member_fn(void *context, const char *name, struct stream *content);
enum lone_member zip_read_lone_member(struct reader *from, int64_t limit_bytes, lone_member_fn *read_member,
                                      void *context);

/* The stamp that the archive's file had when it was opened. */
uint64_t archive_store_stamp(const struct store *store);

/* The result of checking an archive. Of two, the later one is the worse. */
enum archive_finding {
    ARCHIVE_INTACT,
    ARCHIVE_ENCRYPTED,      /* intact as far as it could be read */
    ARCHIVE_UNKNOWN_METHOD, /* likewise */
    ARCHIVE_DAMAGED,
    ARCHIVE_PAST_LIMIT,
};

/* Whether the words of a finding say that programs may unpack the archive differently, and not that it is
 * broken. */
bool archive_problem_is_ambiguity(const char *problem);

/* Applies the checks that the archive carries, to every member whatever its name. With `reads_members` false
 * it tells only what the listing showed. *err is set unless it is intact. No other thread may be using the
 * store. Afterwards it holds nothing open in the outer store. */
enum archive_finding archive_store_check(struct store *store, bool reads_members, struct error *err);

#endif
