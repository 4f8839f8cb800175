/* libarchive, fed from our own streams. A reader belongs to one thread at a time. */
#ifndef SUMSIGHT_STORE_ARCHIVE_LIBARCHIVE_H
#define SUMSIGHT_STORE_ARCHIVE_LIBARCHIVE_H

#include "archive_file.h"

#include <archive.h>
#include <archive_entry.h>

#define LIBARCHIVE_HEADERS_TOO_LONG \
    "the headers of a member of the tar archive are longer than the limit of 4 MiB"

struct libarchive_reader {
    struct archive *library;
    struct stream *from;
    struct archive_range *seekable; /* the same stream, if it can seek; else NULL */
    struct archive_file *file;
    struct span prefix;   /* fed before the stream */
    bool has_utf16_names; /* which are given in UTF-8; others keep their bytes */
    bool limits_headers;  /* for a tar */
    bool has_input_failed;
    struct error input_error;
    int64_t position, nonzero_end; /* of what was fed: its length, and where its last nonzero byte ends */
    size_t block_bytes;

    /* The entry's content. */
    int64_t size, offset, block_offset;
    struct span block;
    bool is_sparse, has_ended;

    char *input;
    int64_t input_start; /* the position of what `input` holds */
    size_t input_length;
    bool is_in_header;
    int64_t last_header_start; /* of the entry that was given last; -1 before the first */
    struct buffer
        earlier; /* what came just before `input`, if the header that is being read may start there */
};

/* The caller then enables a format on reader->library, and calls libarchive_start. */
void libarchive_open(struct libarchive_reader *reader, struct archive_file *file, struct stream *from);
bool libarchive_start(struct libarchive_reader *reader, struct error *err);
/* 1 for an entry, 0 at the end, or -1. */
int libarchive_next_entry(struct libarchive_reader *reader, struct archive_entry **entry, struct error *err);
/* Just after libarchive_next_entry: the bytes of all that entry's headers. False if they are too long to have
 * been kept. */
bool libarchive_header_bytes(struct libarchive_reader *reader, struct span *bytes);
/* As a format's `read`. The holes of a sparse file are read as zeros. */
ssize_t libarchive_read(struct libarchive_reader *reader, void *data, size_t size, struct error *err);
/* Reads on, for `nonzero_end`, until the stream ends or `position` is past the limit. */
bool libarchive_drain(struct libarchive_reader *reader, int64_t limit, struct error *err);
/* A zeroed reader is closed. */
void libarchive_close(struct libarchive_reader *reader);

/* The text of one of an entry's names, by one of libarchive's functions; empty if there is none. */
struct span libarchive_name(const struct libarchive_reader *reader, struct archive_entry *entry,
                            const char *(*get)(struct archive_entry *));

#endif
