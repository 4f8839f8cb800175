/* The bytes of an archive, read from the store that has it. Any thread may call. */
#ifndef SUMSIGHT_STORE_ARCHIVE_FILE_H
#define SUMSIGHT_STORE_ARCHIVE_FILE_H

#include "sumsight/archive.h"
#include "thread_slots.h"

struct archive_file {
    struct store *store;
    const struct node *node;
    struct archive_observer *observer; /* may be NULL */
    bool reports_progress_only;
    int64_t size;
    uint64_t stamp;
    bool is_slow_to_seek;
    bool is_serial; /* it is opened only once, and threads take turns */
    atomic_bool is_being_listed, has_changed;
    bool is_on_server; /* directly, and not inside another archive there */
    uint64_t server_stamp;

    struct thread_slots handles;      /* idle ones, unless it is serial */
    pthread_mutex_t serial_lock;      /* held while the one handle is in use */
    struct store_file *serial_handle; /* NULL while it is closed */
    int64_t transfer_offset;          /* on a server: where its last read ended */
};

/* It needs closing even after a failure. */
bool archive_file_open(struct archive_file *file, const struct archive_place *place, bool is_server_itself,
                       struct error *err);
/* Reads exactly `size` bytes, which must lie within the file. */
bool archive_file_read(struct archive_file *file, void *data, size_t size, int64_t offset, struct error *err);
/* Cheap enough to call for each member. A server is not asked. */
bool archive_file_check_unchanged(struct archive_file *file, struct error *err);
/* Whether its name still leads to the file as it was opened. A server is asked. */
bool archive_file_is_in_place(struct archive_file *file);
/* Tells the observer of bytes that were read. False once the work is cancelled. */
bool archive_file_report_progress(struct archive_file *file, size_t bytes, struct error *err);
/* Closes the file in its store until it is next read. No other thread may be using it. */
void archive_file_release(struct archive_file *file);
void archive_file_close(struct archive_file *file);

/* A part of the file as a stream. It belongs to one thread at a time. */
struct archive_range {
    struct stream stream;
    struct archive_file *file;
    int64_t offset, end;
    bool is_observed; /* what is read counts as the archive's own work, and not as the reading of a member */
    bool must_not_wait; /* a read fails unless the bytes are cached; the store must have read_cached */
};

struct archive_range archive_range(struct archive_file *file, int64_t offset, int64_t end);

#endif
