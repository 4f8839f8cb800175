/* The checks that tar and zip archives carry. Nothing is ever extracted. */
#include "evidence.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>

#define ZIP_END_RECORD_BYTES 22

static const struct notice_topic
    unknown_method = { NOTICE_UNUSED, "--deep lacks a compression method, such as Deflate64, to check all of",
                       "zip archive", true },
    encrypted = { NOTICE_UNUSED, "--deep cannot check the encrypted members of", "zip archive", true };

struct feed {
    struct stream *stream; /* for a tar */
    struct file *file;     /* for a zip, which is read from its end */
    int64_t offset, end;
    const struct notice_topic *unchecked;
    char block[64 * KIB];
};

bool is_tar(struct span head)
{
    return span_equal(span_to(span_from(head, 257), 5), span_of("ustar"));
}

bool is_zip(struct span head)
{
    return span_equal(span_to(head, 4), span_of("PK\3\4"));
}

static la_ssize_t next_block(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    struct feed *feed = context;
    struct error err;
    *block = feed->block;
    if (feed->stream)
        return feed->stream->read(feed->stream, feed->block, sizeof feed->block, &err);
    size_t size = (size_t)MIN(MAX(feed->end - feed->offset, 0), (int64_t)sizeof feed->block);
    ssize_t got = size ? file_read_at(feed->file, feed->block, size, feed->offset, &err) : 0;
    feed->offset += MAX(got, 0);
    return throttle_admit(feed->file->throttle, 0) ? got : -1;
}

static la_int64_t seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    struct feed *feed = context;
    return feed->offset = offset + (whence == SEEK_END ? feed->end : whence == SEEK_CUR ? feed->offset : 0);
}

static const char *complaint(struct archive *archive)
{
    return archive_error_string(archive) ? archive_error_string(archive) : "it is damaged";
}

/* A wrong CRC is only a warning to libarchive. A member that it cannot unpack is not damaged for that. */
static bool read_member(struct feed *feed, struct archive *archive, struct archive_entry *entry,
                        int64_t *bytes_left)
{
    const void *block;
    size_t size;
    la_int64_t offset;
    if (archive_entry_is_encrypted(entry)) {
        feed->unchecked = &encrypted;
        return true;
    }
    int result = ARCHIVE_OK;
    while (result == ARCHIVE_OK && *bytes_left >= 0)
        if ((result = archive_read_data_block(archive, &block, &size, &offset)) == ARCHIVE_OK)
            *bytes_left -= (int64_t)size;
    if (result >= ARCHIVE_OK || !strstr(complaint(archive), "Unsupported ZIP compression"))
        return result >= ARCHIVE_OK;
    feed->unchecked = &unknown_method;
    return true;
}

static void check(struct feed *feed, const char *noun, int64_t limit_bytes, struct buffer *deep_error)
{
    struct archive *archive = archive_read_new();
    if (!archive)
        memory_exhausted();
    if (feed->stream) {
        archive_read_support_format_tar(archive);
    } else {
        archive_read_support_format_zip_seekable(archive);
        archive_read_set_seek_callback(archive, seek);
    }
    int64_t bytes_left = limit_bytes;
    int result = archive_read_open(archive, feed, NULL, next_block, NULL);
    if (result < ARCHIVE_WARN && !feed->stream)
        buffer_text(deep_error, "the zip archive has no usable directory at its end");
    for (struct archive_entry *entry; result >= ARCHIVE_WARN && result != ARCHIVE_EOF && bytes_left >= 0;) {
        result = archive_read_next_header(archive, &entry); /* warns of names that this locale cannot spell */
        if (result == ARCHIVE_RETRY || (result >= ARCHIVE_WARN && result != ARCHIVE_EOF &&
                                        !read_member(feed, archive, entry, &bytes_left)))
            result = ARCHIVE_FATAL;
    }
    if (bytes_left < 0)
        buffer_format(deep_error, "it unpacks to more than the limit of %s", label_size(limit_bytes).text);
    else if (result < ARCHIVE_WARN && !deep_error->length)
        buffer_format(deep_error, "the %s archive fails its own check: %s", noun, complaint(archive));
    while (deep_error->length && char_is_blank(deep_error->data[deep_error->length - 1]))
        buffer_cut(deep_error, deep_error->length - 1);
    archive_read_free(archive);
}

void tar_check(struct stream *stream, struct buffer *deep_error)
{
    check(&(struct feed){ .stream = stream }, "tar", INT64_MAX, deep_error);
}

/* libarchive looks for the end record in the last 16 KiB only, and a comment may have 64. So it is shown the
 * file without its comment. */
static int64_t zip_comment_bytes(struct span tail)
{
    const uint8_t *bytes = (const uint8_t *)tail.at;
    for (size_t at = tail.length - MIN(tail.length, EVIDENCE_TAIL_BYTES);
         at + ZIP_END_RECORD_BYTES <= tail.length; at++) {
        size_t stated = (size_t)(bytes[at + 20] | bytes[at + 21] << 8);
        if (!memcmp(bytes + at, "PK\5\6", 4) && at + ZIP_END_RECORD_BYTES + stated == tail.length)
            return (int64_t)stated;
    }
    return 0;
}

void zip_check(struct file *file, int64_t limit_bytes, struct evidence *evidence)
{
    struct feed feed = { .file = file };
    feed.end =
        file->stored.size - zip_comment_bytes((struct span){ evidence->tail.data, evidence->tail.length });
    check(&feed, "zip", limit_bytes, &evidence->deep_error);
    evidence->unchecked = feed.unchecked;
}
