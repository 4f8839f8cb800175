#include "libarchive.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* After a seek it is mostly just a header that is wanted, so the reads start small. */
#define FIRST_BLOCK_BYTES (4 * KIB)
#define BLOCK_BYTES (128 * KIB)
/* libarchive allows 1 MiB for each of the headers before an entry. */
#define KEPT_HEADER_BYTES (4 * MIB)

static locale_t ascii_locale, utf8_locale;

static void load_locales(void)
{
    ascii_locale = newlocale(LC_CTYPE_MASK, "C", (locale_t)0);
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* libarchive converts names to the thread's locale, and to the composed Unicode form. A tar's names are to
 * keep their bytes, which they do if the conversion fails. Returns the former locale. */
static locale_t use_locale(const struct libarchive_reader *reader)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locales);
    return uselocale(reader->has_utf16_names ? utf8_locale : ascii_locale);
}

static void keep_input(struct libarchive_reader *reader)
{
    struct buffer *earlier = &reader->earlier;
    if (earlier->length > 2 * KEPT_HEADER_BYTES) {
        memmove(earlier->data, earlier->data + earlier->length - KEPT_HEADER_BYTES, KEPT_HEADER_BYTES);
        buffer_cut(earlier, KEPT_HEADER_BYTES);
    }
    buffer_add(earlier, reader->input, reader->input_length);
    reader->input_start += (int64_t)reader->input_length;
    reader->input_length = 0;
}

/* libarchive reads the whole map of a sparse file into memory as part of the headers, however long it is. */
static bool check_header_length(struct libarchive_reader *reader, struct error *err)
{
    if (!reader->is_in_header || !reader->limits_headers)
        return true;
    /* Until this moves, libarchive is passing over the content of the entry before. */
    int64_t start = archive_read_header_position(reader->library);
    return start == reader->last_header_start || reader->position - start <= (int64_t)KEPT_HEADER_BYTES ||
           FAIL(err, 0, LIBARCHIVE_HEADERS_TOO_LONG);
}

static la_ssize_t feed(struct archive *library, void *context, const void **block)
{
    (void)library;
    struct libarchive_reader *reader = context;
    if (reader->prefix.length) {
        *block = reader->prefix.at;
        la_ssize_t length = (la_ssize_t)reader->prefix.length;
        reader->prefix.length = 0;
        return length;
    }
    if (reader->is_in_header && reader->input_start + (int64_t)reader->input_length == reader->position)
        keep_input(reader);
    else
        reader->earlier.length = 0;
    ssize_t got = -1;
    if (!reader->has_input_failed && check_header_length(reader, &reader->input_error) &&
        archive_file_report_progress(reader->file, 0, &reader->input_error))
        got = reader->from->read(reader->from, reader->input, reader->block_bytes, &reader->input_error);
    reader->has_input_failed = got < 0;
    reader->block_bytes = MIN(2 * reader->block_bytes, BLOCK_BYTES);
    ssize_t end = got;
    while (end > 0 && !reader->input[end - 1])
        end--;
    if (end > 0)
        reader->nonzero_end = reader->position + end;
    reader->input_start = reader->position;
    reader->input_length = (size_t)MAX(got, 0);
    reader->position += MAX(got, 0);
    *block = reader->input;
    return got;
}

/* It stops at the end of the file, so that libarchive finds out that the archive is cut. */
static la_int64_t skip(struct archive *library, void *context, la_int64_t bytes)
{
    (void)library;
    struct libarchive_reader *reader = context;
    bytes = MIN(bytes, MAX(reader->seekable->end - reader->seekable->offset, 0));
    reader->seekable->offset += bytes;
    reader->position += bytes;
    reader->block_bytes = FIRST_BLOCK_BYTES;
    return bytes;
}

static la_int64_t seek(struct archive *library, void *context, la_int64_t offset, int whence)
{
    (void)library;
    struct archive_range *range = ((struct libarchive_reader *)context)->seekable;
    int64_t base = whence == SEEK_END ? range->end : whence == SEEK_CUR ? range->offset : 0;
    if (offset < -base || offset > range->end - base)
        return ARCHIVE_FATAL;
    return range->offset = base + offset;
}

static bool fail(struct libarchive_reader *reader, struct error *err)
{
    if (reader->has_input_failed) {
        *err = reader->input_error;
        return false;
    }
    const char *text = archive_error_string(reader->library);
    struct span complaint = span_trim(span_of(text ? text : "no reason is given"));
    return FAIL(err, 0, "%.*s", (int)complaint.length, complaint.at);
}

void libarchive_open(struct libarchive_reader *reader, struct archive_file *file, struct stream *from)
{
    *reader = (struct libarchive_reader){ .library = archive_read_new(),
                                          .from = from,
                                          .file = file,
                                          .block_bytes = FIRST_BLOCK_BYTES,
                                          .is_in_header = true,
                                          .last_header_start = -1,
                                          .input = xmalloc(BLOCK_BYTES) };
    if (!reader->library)
        memory_exhausted();
}

bool libarchive_start(struct libarchive_reader *reader, struct error *err)
{
    if (reader->seekable)
        archive_read_set_seek_callback(reader->library, seek);
    return archive_read_open2(reader->library, reader, NULL, feed, reader->seekable ? skip : NULL, NULL) ==
               ARCHIVE_OK ||
           fail(reader, err);
}

/* A name that cannot be converted keeps its bytes. Any other warning means that part of a
 * header was ignored, which may have been the name or the size. */
static bool is_harmless_warning(struct libarchive_reader *reader)
{
    const char *text = archive_error_string(reader->library);
    return text && (strstr(text, "be converted") || strstr(text, "ACL") || strstr(text, "SCHILY."));
}

int libarchive_next_entry(struct libarchive_reader *reader, struct archive_entry **entry, struct error *err)
{
    locale_t former = use_locale(reader);
    reader->is_in_header = true;
    int result = archive_read_next_header(reader->library, entry);
    reader->is_in_header = false;
    reader->last_header_start = archive_read_header_position(reader->library);
    uselocale(former);
    if (result == ARCHIVE_EOF && !reader->has_input_failed)
        return 0;
    if (result != ARCHIVE_OK && !(result == ARCHIVE_WARN && is_harmless_warning(reader))) {
        fail(reader, err);
        return -1;
    }
    reader->size = MAX(archive_entry_size(*entry), 0);
    reader->is_sparse = archive_entry_sparse_count(*entry) > 0;
    reader->offset = reader->block_offset = 0;
    reader->block.length = 0;
    reader->has_ended = false;
    return 1;
}

bool libarchive_header_bytes(struct libarchive_reader *reader, struct span *bytes)
{
    int64_t start = archive_read_header_position(reader->library),
            end = archive_filter_bytes(reader->library, 0);
    struct span kept = { reader->input, reader->input_length };
    int64_t kept_start = reader->input_start;
    if (start < kept_start && reader->earlier.length) {
        /* The input is added for a moment only, since it will be kept again when it is replaced. */
        size_t length = reader->earlier.length;
        buffer_add(&reader->earlier, kept.at, kept.length);
        kept = (struct span){ reader->earlier.data, reader->earlier.length };
        kept_start -= (int64_t)length;
        reader->earlier.length = length;
    }
    if (start < kept_start || end < start || end > kept_start + (int64_t)kept.length)
        return false;
    *bytes = (struct span){ kept.at + (start - kept_start), (size_t)(end - start) };
    return true;
}

struct span libarchive_name(const struct libarchive_reader *reader, struct archive_entry *entry,
                            const char *(*get)(struct archive_entry *))
{
    locale_t former = use_locale(reader);
    const char *name = get(entry);
    uselocale(former);
    return span_of(name ? name : "");
}

/* A wrong CRC is only a warning to libarchive, so nothing but ARCHIVE_OK will do. */
static bool next_block(struct libarchive_reader *reader, struct error *err)
{
    const void *block = NULL;
    size_t length = 0;
    la_int64_t offset = reader->offset;
    int result = archive_read_data_block(reader->library, &block, &length, &offset);
    if (result != ARCHIVE_OK && result != ARCHIVE_EOF)
        return fail(reader, err);
    reader->has_ended = result == ARCHIVE_EOF;
    if (!reader->has_ended && !length)
        return archive_file_report_progress(reader->file, 0, err);
    reader->block = (struct span){ block, reader->has_ended ? 0 : length };
    reader->block_offset = reader->has_ended ? reader->size : offset;
    bool fits = reader->block_offset >= reader->offset && reader->block_offset <= reader->size &&
                (int64_t)reader->block.length <= reader->size - reader->block_offset;
    return (fits && (reader->is_sparse || reader->block_offset == reader->offset)) ||
           FAIL(err, 0, "the content does not have the size that its header gives");
}

static bool fill_block(struct libarchive_reader *reader, struct error *err)
{
    while (!reader->block.length && !reader->has_ended)
        if (!next_block(reader, err))
            return false;
    return true;
}

ssize_t libarchive_read(struct libarchive_reader *reader, void *data, size_t size, struct error *err)
{
    if (!fill_block(reader, err))
        return -1;
    if (reader->offset < reader->block_offset) {
        size = (size_t)MIN((int64_t)size, reader->block_offset - reader->offset);
        memset(data, 0, size);
    } else {
        size = MIN(size, reader->block.length);
        if (size)
            memcpy(data, reader->block.at, size);
        reader->block = size ? span_from(reader->block, size) : reader->block;
        reader->block_offset += (int64_t)size;
    }
    reader->offset += (int64_t)size;
    return reader->offset < reader->size || fill_block(reader, err) ? (ssize_t)size : -1;
}

bool libarchive_drain(struct libarchive_reader *reader, int64_t limit, struct error *err)
{
    const void *block;
    while (reader->position <= limit && feed(reader->library, reader, &block) > 0)
        continue;
    return !reader->has_input_failed || fail(reader, err);
}

void libarchive_close(struct libarchive_reader *reader)
{
    if (reader->library)
        archive_read_free(reader->library);
    free(reader->input);
    buffer_free(&reader->earlier);
    reader->library = NULL;
    reader->input = NULL;
}
