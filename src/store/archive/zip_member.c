/* Reading a member of a zip. Deflate goes to ISA-L, which is two to three times as fast as zlib, and the rare
 * methods go to libarchive. */
#include "libarchive.h"
#include "zip.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

#define DESCRIPTOR_LIMIT 24
/* The first read of a small member takes all of it. */
#define FIRST_READ_BYTES (16 * KIB)

#define HEADERS_DISAGREE "the zip archive's directory and the file's own header disagree about it"
#define CANNOT_BE_UNPACKED "its compressed data is damaged"

struct zip_cursor {
    struct cursor base;
    const struct member *member;
    const struct zip_member *zip;
    struct reader bytes; /* from the local header to the start of the next member */
    int64_t packed_left;
    uint32_t crc;
    bool has_descriptor, has_skipped, has_ended;

    struct inflate_state *inflater;
    struct libarchive_reader reader;
    struct packed_stream {
        struct stream stream;
        struct zip_cursor *cursor;
    } packed;
    char made_header[ZIP_LOCAL_HEADER_BYTES + 21];
};

static ssize_t read_packed(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct zip_cursor *cursor = ((struct packed_stream *)stream)->cursor;
    size = (size_t)MIN((int64_t)size, cursor->packed_left);
    ssize_t got = size ? cursor->bytes.stream.read(&cursor->bytes.stream, data, size, err) : 0;
    cursor->packed_left -= MAX(got, 0);
    return got;
}

static struct cursor *open_cursor(struct archive_store *archive)
{
    (void)archive;
    struct zip_cursor *cursor = xcalloc(1, sizeof *cursor);
    cursor->packed = (struct packed_stream){ { read_packed }, cursor };
    reader_open(&cursor->bytes, &cursor->base.input.stream);
    return &cursor->base;
}

static void close_cursor(struct cursor *base)
{
    struct zip_cursor *cursor = (struct zip_cursor *)base;
    libarchive_close(&cursor->reader);
    reader_close(&cursor->bytes);
    free(cursor->inflater);
    free(cursor);
}

static bool fail(const struct zip_cursor *cursor, const char *why, struct error *err)
{
    if (cursor->bytes.failed)
        *err = cursor->bytes.error;
    else
        error_set(err, 0, "%s", why);
    return false;
}

/* With a data descriptor, the header may leave a number out. */
static bool number_agrees(int64_t in_header, int64_t in_directory, bool has_descriptor)
{
    return in_header == in_directory || (has_descriptor && (!in_header || in_header == UINT32_MAX));
}

static bool header_agrees(const struct zip_cursor *cursor, struct span header, struct span name,
                          struct span extra)
{
    const struct zip_member *zip = cursor->zip;
    uint64_t flags = zip_number(header, 6, 2);
    bool has_descriptor = flags & ZIP_FLAG_DESCRIPTOR;
    struct span zip64 = zip_extra_field(extra, ZIP_EXTRA_ZIP64), unicode_name = zip_unicode_name(name, extra);
    int64_t size = zip_wide_number(zip_number(header, 22, 4), &zip64);
    int64_t packed_size = zip_wide_number(zip_number(header, 18, 4), &zip64);
    if (flags & ZIP_FLAG_ENCRYPTED || zip_number(header, 8, 2) != zip->method)
        return false;
    if (zip_name_hash(name) != zip->name_hash ||
        (unicode_name.at != name.at && zip_name_hash(unicode_name) != zip->unicode_name_hash))
        return false;
    return (has_descriptor || zip_number(header, 14, 4) == zip->crc) &&
           number_agrees(size, cursor->member->size, has_descriptor) &&
           number_agrees(packed_size, zip->packed_size, has_descriptor);
}

static bool read_local_header(struct zip_cursor *cursor, struct error *err)
{
    struct span header = reader_peek(&cursor->bytes, FIRST_READ_BYTES);
    if (!zip_has_signature(header, "PK\3\4"))
        return fail(cursor, "its header in the zip archive is damaged", err);
    size_t name_length = zip_number(header, 26, 2), extra_length = zip_number(header, 28, 2);
    size_t length = ZIP_LOCAL_HEADER_BYTES + name_length + extra_length;
    if ((header = reader_peek(&cursor->bytes, length)).length < length ||
        cursor->member->offset + (int64_t)length + cursor->zip->packed_size > cursor->zip->end)
        return fail(cursor, ZIP_OVERLAPS, err);
    struct span rest = span_from(header, ZIP_LOCAL_HEADER_BYTES);
    if (!header_agrees(cursor, header, span_to(rest, name_length),
                       span_to(span_from(rest, name_length), extra_length)))
        return fail(cursor, HEADERS_DISAGREE, err);
    cursor->has_descriptor = zip_number(header, 6, 2) & ZIP_FLAG_DESCRIPTOR;
    reader_skip(&cursor->bytes, length);
    return true;
}

static void put_number(char *at, uint64_t number, size_t length)
{
    for (size_t i = 0; i < length; i++)
        at[i] = (char)(number >> 8 * i);
}

/* libarchive needs the sizes in front of the data, where a member with a data descriptor does not have them.
 * So it is shown a header made from the directory's entry. */
static bool start_libarchive(struct zip_cursor *cursor, struct error *err)
{
    char *header = cursor->made_header, *extra = header + ZIP_LOCAL_HEADER_BYTES + 1;
    memset(header, 0, sizeof cursor->made_header);
    put_number(header, 0x04034b50, 4);
    put_number(header + 6, cursor->zip->flags & ~ZIP_FLAG_DESCRIPTOR, 2);
    put_number(header + 8, cursor->zip->method, 2);
    put_number(header + 14, cursor->zip->crc, 4);
    put_number(header + 18, UINT64_MAX, 8);
    put_number(header + 26, 1, 2);
    put_number(header + 28, 20, 2);
    header[ZIP_LOCAL_HEADER_BYTES] = 'x';
    put_number(extra, ZIP_EXTRA_ZIP64, 2);
    put_number(extra + 2, 16, 2);
    put_number(extra + 4, (uint64_t)cursor->member->size, 8);
    put_number(extra + 12, (uint64_t)cursor->zip->packed_size, 8);

    struct archive_entry *entry;
    libarchive_open(&cursor->reader, cursor->base.input.file, &cursor->packed.stream);
    cursor->reader.prefix = (struct span){ header, sizeof cursor->made_header };
    archive_read_support_format_zip_streamable(cursor->reader.library);
    return (libarchive_start(&cursor->reader, err) &&
            libarchive_next_entry(&cursor->reader, &entry, err) > 0) ||
           fail(cursor, CANNOT_BE_UNPACKED, err);
}

static bool is_copied(const struct zip_cursor *cursor)
{
    return cursor->zip->method == ZIP_STORED || !cursor->zip->packed_size;
}

static bool start_member(struct cursor *base, uint32_t number, struct error *err)
{
    struct zip_cursor *cursor = (struct zip_cursor *)base;
    cursor->member = &base->archive->members.items[number];
    cursor->zip = &base->archive->zip_members[number];
    cursor->packed_left = cursor->zip->packed_size;
    cursor->crc = 0;
    cursor->has_skipped = cursor->has_ended = false;
    base->input.offset = cursor->member->offset;
    base->input.end = cursor->zip->end;
    libarchive_close(&cursor->reader);
    reader_restart(&cursor->bytes);
    if (!read_local_header(cursor, err))
        return false;
    if (is_copied(cursor))
        return cursor->zip->packed_size == cursor->member->size || fail(cursor, HEADERS_DISAGREE, err);
    if (cursor->zip->method != ZIP_DEFLATE)
        return start_libarchive(cursor, err);
    if (!cursor->inflater)
        cursor->inflater = xmalloc(sizeof *cursor->inflater);
    isal_inflate_init(cursor->inflater);
    return true;
}

static ssize_t inflate_some(struct zip_cursor *cursor, void *data, size_t size, struct error *err)
{
    struct inflate_state *state = cursor->inflater;
    size = MIN(size, 16 * MIB);
    state->next_out = data;
    state->avail_out = (uint32_t)size;
    while (state->avail_out == size && state->block_state != ISAL_BLOCK_FINISH) {
        struct span in = span_to(reader_peek(&cursor->bytes, 1), (size_t)MIN(cursor->packed_left, GIB));
        state->next_in = (uint8_t *)in.at;
        state->avail_in = (uint32_t)in.length;
        int result = isal_inflate(state);
        size_t used = in.length - state->avail_in; /* not valid after an error */
        bool is_stuck = !used && state->avail_out == size && state->block_state != ISAL_BLOCK_FINISH;
        if (result != ISAL_DECOMP_OK || is_stuck) {
            fail(cursor, CANNOT_BE_UNPACKED, err);
            return -1;
        }
        reader_skip(&cursor->bytes, used);
        cursor->packed_left -= (int64_t)used;
    }
    return (ssize_t)(size - state->avail_out);
}

static ssize_t unpack_some(struct zip_cursor *cursor, void *data, size_t size, struct error *err)
{
    if (is_copied(cursor))
        return read_packed(&cursor->packed.stream, data, size, err);
    if (cursor->zip->method == ZIP_DEFLATE)
        return inflate_some(cursor, data, size, err);
    ssize_t got = libarchive_read(&cursor->reader, data, size, err);
    if (got < 0 && !cursor->reader.has_input_failed)
        fail(cursor, strstr(err->text, "CRC") ? MEMBER_FAILS_CRC : CANNOT_BE_UNPACKED, err);
    return got;
}

/* Its length, or 0 if it does not agree with the directory. The signature is optional, and the sizes may have
 * 4 or 8 bytes. */
static size_t descriptor_length(const struct zip_cursor *cursor, struct span bytes)
{
    for (size_t start = zip_has_signature(bytes, "PK\7\10") ? 4 : 0;; start = 0) {
        for (size_t width = 8; width >= 4; width -= 4) {
            size_t length = start + 4 + 2 * width;
            if (length <= bytes.length && zip_number(bytes, start, 4) == cursor->zip->crc &&
                zip_number(bytes, start + 4, width) == (uint64_t)cursor->zip->packed_size &&
                zip_number(bytes, start + 4 + width, width) == (uint64_t)cursor->member->size)
                return length;
        }
        if (!start)
            return 0;
    }
}

/* A tool that reads the zip as a stream goes by what follows the data, and not by the directory. */
static bool check_what_follows(struct zip_cursor *cursor, struct error *err)
{
    struct span after = reader_peek(&cursor->bytes, DESCRIPTOR_LIMIT);
    size_t length = cursor->has_descriptor ? descriptor_length(cursor, after) : 0;
    if (cursor->has_descriptor && !length)
        return fail(cursor, HEADERS_DISAGREE, err);
    reader_skip(&cursor->bytes, length);
    /* Such a tool searches the gap before the next member for a header. */
    for (struct span gap; (gap = reader_peek(&cursor->bytes, 4)).length >= 4;) {
        if (memmem(gap.at, gap.length, "PK\3\4", 4))
            return fail(cursor, ZIP_HIDES_MEMBERS, err);
        reader_skip(&cursor->bytes, gap.length - 3);
    }
    return !cursor->bytes.failed || fail(cursor, ZIP_HIDES_MEMBERS, err);
}

static bool check_end(struct zip_cursor *cursor, struct error *err)
{
    char extra;
    ssize_t got = unpack_some(cursor, &extra, 1, err);
    if (got < 0)
        return false;
    bool has_read_ahead =
        !is_copied(cursor) && cursor->zip->method == ZIP_DEFLATE && cursor->inflater->read_in_length >= 8;
    if (got || cursor->packed_left || has_read_ahead)
        return fail(cursor, CANNOT_BE_UNPACKED, err);
    if (!cursor->has_skipped && cursor->crc != cursor->zip->crc)
        return fail(cursor, MEMBER_FAILS_CRC, err);
    cursor->has_ended = true;
    return check_what_follows(cursor, err);
}

static ssize_t read_member(struct cursor *base, void *data, size_t size, struct error *err)
{
    struct zip_cursor *cursor = (struct zip_cursor *)base;
    int64_t left = cursor->member->size - base->offset;
    ssize_t got = left ? unpack_some(cursor, data, (size_t)MIN((int64_t)size, left), err) : 0;
    if (got < 0)
        return -1;
    if (left && !got) {
        fail(cursor, CANNOT_BE_UNPACKED, err);
        return -1;
    }
    cursor->crc = crc32_gzip_refl(cursor->crc, data, (uint64_t)got);
    return got < left || cursor->has_ended || check_end(cursor, err) ? got : -1;
}

/* The CRC cannot be checked after this. It is for an archive inside this one, which has checks of its own. */
static void skip(struct cursor *base, int64_t bytes)
{
    struct zip_cursor *cursor = (struct zip_cursor *)base;
    size_t buffered = (size_t)MIN(bytes, (int64_t)reader_peek(&cursor->bytes, 0).length);
    reader_skip(&cursor->bytes, buffered);
    base->input.offset += bytes - (int64_t)buffered;
    cursor->packed_left -= bytes;
    cursor->has_skipped = true;
}

const struct archive_format zip_format = { "zip",       zip_list, open_cursor, start_member,
                                           read_member, skip,     close_cursor };
