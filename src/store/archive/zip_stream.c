/* Reading the one file of a zip as the zip's bytes go by, so that it takes no read of its own. This goes by
 * the members' headers; only the store compares them with the directory. */
#include "sumsight/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

struct zip_stream {
    struct stream content;
    struct archive *library;
    struct reader *from;
    size_t bytes_given; /* of the reader's, to the library */
    int64_t bytes_left; /* that may still be unpacked */
    enum lone_member result;
};

static la_ssize_t feed(struct archive *library, void *context, const void **block)
{
    (void)library;
    struct zip_stream *zip = context;
    reader_skip(zip->from, zip->bytes_given);
    struct span bytes = reader_peek(zip->from, 1);
    *block = bytes.at;
    zip->bytes_given = bytes.length;
    return zip->from->failed && !bytes.length ? -1 : (la_ssize_t)bytes.length;
}

static void note_failure(struct zip_stream *zip)
{
    const char *text = archive_error_string(zip->library);
    bool is_unsupported = text && (strstr(text, "nsupported") || strstr(text, "not supported"));
    zip->result = is_unsupported ? LONE_MEMBER_UNREADABLE : LONE_MEMBER_DAMAGED;
}

static ssize_t read_content(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct zip_stream *zip = (struct zip_stream *)stream;
    la_ssize_t got = archive_read_data(zip->library, data, size);
    if (got < 0)
        note_failure(zip);
    else if ((zip->bytes_left -= got) < 0)
        zip->result = LONE_MEMBER_UNREADABLE;
    if (zip->result != LONE_MEMBER_READ) {
        error_set(err, 0, "the zip archive cannot be unpacked");
        return -1;
    }
    return got;
}

/* The archiver of macOS adds files of its own. */
static bool is_data(struct archive_entry *entry, const char *path)
{
    return archive_entry_filetype(entry) != AE_IFDIR && !span_starts_nocase(span_of(path), "__MACOSX/") &&
           strcmp(path_base(path), ".DS_Store") != 0;
}

static void read_members(struct zip_stream *zip, lone_member_fn *read_member, void *context)
{
    bool has_read_one = false;
    struct archive_entry *entry;
    int status = ARCHIVE_OK;
    /* A warning is about a name that cannot be converted. */
    while (
        zip->result == LONE_MEMBER_READ &&
        ((status = archive_read_next_header(zip->library, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN)) {
        const char *path = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
        if (!is_data(entry, path))
            continue;
        if (has_read_one || archive_entry_is_encrypted(entry))
            zip->result = LONE_MEMBER_UNREADABLE;
        else
            read_member(context, path_base(path), &zip->content);
        has_read_one = true;
    }
    if (zip->result == LONE_MEMBER_READ && status != ARCHIVE_EOF)
        note_failure(zip);
    else if (zip->result == LONE_MEMBER_READ && !has_read_one)
        zip->result = LONE_MEMBER_UNREADABLE;
}

enum lone_member zip_read_lone_member(struct reader *from, int64_t limit_bytes, lone_member_fn *read_member,
                                      void *context)
{
    struct zip_stream zip = { { read_content }, archive_read_new(), from, 0, limit_bytes, LONE_MEMBER_READ };
    if (!zip.library)
        memory_exhausted();
    archive_read_support_format_zip_streamable(zip.library);
    if (archive_read_open(zip.library, &zip, NULL, feed, NULL) == ARCHIVE_OK)
        read_members(&zip, read_member, context);
    else
        note_failure(&zip);
    archive_read_free(zip.library);
    return zip.result;
}
