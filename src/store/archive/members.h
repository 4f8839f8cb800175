/* What the files of the archive store share. */
#ifndef SUMSIGHT_STORE_ARCHIVE_MEMBERS_H
#define SUMSIGHT_STORE_ARCHIVE_MEMBERS_H

#include "archive_file.h"
#include "index.h"

#define MEMBER_FAILS_CRC "its content fails the archive's own CRC, so the archive is damaged"
#define MEMBER_IS_ENCRYPTED "it is encrypted; unpack the archive with its password, and verify the folder"

/* Members are numbered in the order of their bytes in the archive. */
struct member {
    int64_t size, time;
    int64_t offset;      /* where a format that can seek starts to read it */
    const char *problem; /* why its content cannot be had */
    struct span kept;    /* the start of its content, if the observer had it kept in memory */
    mode_t denied;       /* as in struct file_attributes */
    uint8_t finding;     /* an enum archive_finding, for `problem` */
    bool is_stored;      /* its content lies in the archive as it is */
    bool is_sparse;
    bool has_content; /* a file, and not a folder or a link */
};

/* Reads the content of one member after another. It belongs to one thread at a time, and is of no more use
 * after a failure. Each format has this at the start of a struct of its own. */
struct cursor {
    struct archive_store *archive;
    struct archive_range input;
    bool is_on_member;
    uint32_t member;
    int64_t offset;       /* in the member's content */
    struct buffer replay; /* if its length is `offset`, the content so far */
};

struct archive_format {
    const char *name;
    /* Adds the members. False if it met a limit or could not read; mere damage goes to archive_set_damage. */
    bool (*list)(struct archive_store *archive, struct error *err);
    struct cursor *(*open_cursor)(struct archive_store *archive);
    /* Goes to the start of a member. In a solid archive that must be one further on. */
    bool (*start_member)(struct cursor *cursor, uint32_t number, struct error *err);
    /* Never gives more than the member's size. The read that reaches it fails if the member's own check does.
     */
    ssize_t (*read)(struct cursor *cursor, void *data, size_t size, struct error *err);
    /* Passes over bytes of a stored member without reading them. */
    void (*skip)(struct cursor *cursor, int64_t bytes);
    void (*close_cursor)(struct cursor *cursor);
};

extern const struct archive_format zip_format, tar_format, seven_zip_format;

struct archive_store {
    struct store store;
    struct store_ops ops;
    const struct archive_format *format;
    enum compression compression; /* of a tar */
    bool starts_with_zip_record;
    bool has_signature; /* otherwise only its name says that it is an archive */
    int depth;          /* 1 unless it is inside another */
    char *folder;
    struct archive_file file;
    struct index_budget own_budget;

    /* The first listing sets these, under the lock. They do not change afterwards. */
    pthread_mutex_t listing_lock;
    bool is_listed;
    struct index index;
    const struct index_entry *root;
    VECTOR(struct member) members;
    struct zip_member *zip_members;
    const char *failure; /* why there is no listing */
    const char *damage;  /* why the listing may lack members */
    enum archive_finding finding;
    bool is_content_unreliable;

    struct thread_slots cursors; /* idle ones, unless it is solid */
    pthread_mutex_t cursor_lock;
    VECTOR(struct cursor *) solid_cursors; /* idle ones; the one that was used last is at the end */
};

/* listing.c. All but the first are for a format's `list`. */

/* Lists the archive, the first time that it is called. Any thread. */
void archive_list_once(struct archive_store *archive);
/* For a solid archive: reads the member that the cursor has just started, and shows it to the observer. */
bool archive_read_while_listing(struct cursor *cursor, struct span path, struct error *err);
void archive_set_problem(struct archive_store *archive, struct member *member, enum archive_finding finding,
                         const char *problem);
void archive_set_damage(struct archive_store *archive, enum archive_finding finding, const char *damage);

/* cursors.c. Any thread. */

/* Reads at any offset. *cursor starts as NULL, and is released when the caller is done with the member. */
ssize_t cursors_read(struct archive_store *archive, struct cursor **cursor, uint32_t number, void *data,
                     size_t size, int64_t offset, struct error *err);
/* Reads a whole member of an archive that is not solid. False if that would wait, or fails in any way. */
bool cursors_read_cached(struct archive_store *archive, uint32_t number, char *data);
void cursors_release(struct cursor *cursor);
struct cursor *cursor_open(struct archive_store *archive) NEVER_NULL;
bool cursor_start_member(struct cursor *cursor, uint32_t number, struct error *err);
ssize_t cursor_read(struct cursor *cursor, void *data, size_t size, struct error *err);
/* Reads on to an offset in the member, and discards what it reads. */
bool cursor_read_to(struct cursor *cursor, int64_t offset, struct error *err);
bool cursor_read_rest(struct cursor *cursor, struct error *err);
void cursor_close(struct cursor *cursor);

#endif
