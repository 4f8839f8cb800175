/* tar and 7z, which libarchive reads one entry after another. A compressed tar goes through our own unpacker,
 * because libarchive skips gzip's CRC. In a plain tar, a member is read straight from where it lies. */
#include "libarchive.h"
#include "members.h"
#include "seven_zip_limits.h"
#include "tar_headers.h"

#include <stdlib.h>
#include <string.h>

/* tar pads an archive to a whole record, which is 10 KiB unless the user asks for more. */
#define PADDING_LIMIT ((int64_t)(4 * MIB))

struct entry_cursor {
    struct cursor base;
    struct reader packed;
    struct unpacker *unpacker;
    struct libarchive_reader reader;
    uint32_t next_number;
    bool reads_directly;
};

static struct cursor *open_cursor(struct archive_store *archive)
{
    (void)archive;
    return xcalloc(1, sizeof(struct entry_cursor));
}

static void close_cursor(struct cursor *base)
{
    struct entry_cursor *cursor = (struct entry_cursor *)base;
    libarchive_close(&cursor->reader);
    unpacker_close(cursor->unpacker);
    reader_close(&cursor->packed);
    free(cursor);
}

static bool start_libarchive(struct entry_cursor *cursor, struct error *err)
{
    struct archive_store *archive = cursor->base.archive;
    struct stream *stream = &cursor->base.input.stream;
    if (archive->compression) {
        reader_open(&cursor->packed, stream);
        /* The content is counted member by member. This is for what lies between and after them. */
        cursor->unpacker =
            unpacker_open(&cursor->packed, archive->compression, archive->index.budget->unpacked_limit);
        stream = unpacker_stream(cursor->unpacker);
    }
    libarchive_open(&cursor->reader, &archive->file, stream);
    cursor->reader.seekable = archive->compression ? NULL : &cursor->base.input;
    cursor->reader.has_utf16_names = archive->format == &seven_zip_format;
    cursor->reader.limits_headers = archive->format == &tar_format;
    if (archive->format == &seven_zip_format)
        archive_read_support_format_7zip(cursor->reader.library);
    else
        archive_read_support_format_tar(cursor->reader.library);
    return libarchive_start(&cursor->reader, err);
}

static bool has_fault(const struct entry_cursor *cursor, enum unpack_fault fault)
{
    return cursor->unpacker && unpacker_fault(cursor->unpacker) == fault;
}

/* libarchive tells its failures apart only in the words of its messages. */
static bool is_cut(const struct entry_cursor *cursor, const struct error *err)
{
    return has_fault(cursor, UNPACK_CUT_SHORT) ||
           (!cursor->reader.has_input_failed &&
            (strstr(err->text, "runcated") || strstr(err->text, "stops early")));
}

/* Puts a failure into the user's terms. */
static enum archive_finding explain(const struct entry_cursor *cursor, struct error *err)
{
    const char *format = cursor->base.archive->format->name, *text = err->text;
    if (is_cut(cursor, err)) {
        error_set(err, 0, "the %s archive stops early: the transfer was probably cut short", format);
    } else if (cursor->reader.has_input_failed) {
        return ARCHIVE_DAMAGED;
    } else if (strstr(text, "is encrypted") || strstr(text, "Crypto codec")) {
        error_set(err, 0, "the %s archive is encrypted; unpack it with its password, and verify the folder",
                  format);
        return ARCHIVE_ENCRYPTED;
    } else if (strstr(text, "codec") || strstr(text, "Unsupported") || strstr(text, "many filters")) {
        error_set(err, 0,
                  "the %s archive uses a method that is not supported (%s); unpack it, and verify the folder",
                  format, strstr(text, "ID: 40109") ? "Deflate64" : text);
        return ARCHIVE_UNKNOWN_METHOD;
    } else {
        error_set(err, 0, "the %s archive is damaged (%s)", format, text);
    }
    return ARCHIVE_DAMAGED;
}

static bool read_header_of(struct entry_cursor *cursor, uint32_t number, struct error *err)
{
    const struct member *member = &cursor->base.archive->members.items[number];
    if (!cursor->reader.library && !start_libarchive(cursor, err))
        return false;
    int result = 1;
    for (struct archive_entry *entry; result > 0 && cursor->next_number <= number; cursor->next_number++)
        result = libarchive_next_entry(&cursor->reader, &entry, err);
    if (result < 0)
        return false;
    return (result && cursor->reader.size == member->size) ||
           FAIL(err, 0, "it is not as it was when it was listed");
}

static bool start_member(struct cursor *base, uint32_t number, struct error *err)
{
    struct entry_cursor *cursor = (struct entry_cursor *)base;
    const struct member *member = &base->archive->members.items[number];
    if (!base->archive->store.is_solid) {
        libarchive_close(&cursor->reader);
        base->input.offset = member->offset;
        cursor->next_number = number;
        cursor->reads_directly = member->is_stored;
    }
    if (cursor->reads_directly || read_header_of(cursor, number, err))
        return true;
    explain(cursor, err);
    return false;
}

static ssize_t read_member(struct cursor *base, void *data, size_t size, struct error *err)
{
    struct entry_cursor *cursor = (struct entry_cursor *)base;
    if (cursor->reads_directly) {
        int64_t left = base->archive->members.items[base->member].size - base->offset;
        return base->input.stream.read(&base->input.stream, data, (size_t)MIN((int64_t)size, left), err);
    }
    ssize_t got = libarchive_read(&cursor->reader, data, size, err);
    if (got < 0 && !base->archive->file.is_being_listed)
        explain(cursor, err);
    return got;
}

static void skip(struct cursor *cursor, int64_t bytes)
{
    cursor->input.offset += bytes;
}

static struct index_member describe_entry(const struct libarchive_reader *reader, struct archive_entry *entry,
                                          uint32_t number)
{
    struct index_member member = { .path = libarchive_name(reader, entry, archive_entry_pathname),
                                   .link_target = libarchive_name(reader, entry, archive_entry_hardlink),
                                   .number = number };
    mode_t type = archive_entry_filetype(entry);
    if (member.link_target.length && archive_entry_size(entry) > 0) {
        member.kind = INDEX_FAULTY;
        member.problem = "it is a hard link with content of its own, which may replace that of another file";
    } else if (member.link_target.length) {
        member.kind = INDEX_HARD_LINK;
    } else if (type == AE_IFLNK) {
        member.kind = INDEX_SYMBOLIC_LINK;
        member.link_target = libarchive_name(reader, entry, archive_entry_symlink);
    } else if (type == AE_IFDIR) {
        member.kind = INDEX_FOLDER;
    } else if (type && type != AE_IFREG) {
        member.kind = INDEX_SPECIAL;
        member.problem = store_special_file_problem(type);
    }
    return member;
}

/* Nothing is known past this point. */
static void stop_at_damage(struct entry_cursor *cursor, struct error *err)
{
    struct archive_store *archive = cursor->base.archive;
    /* A codec finds damage only at the end of a block or of the stream, after it has given out wrong bytes.
     */
    archive->is_content_unreliable = archive->compression && !is_cut(cursor, err);
    enum archive_finding finding = explain(cursor, err);
    archive_set_damage(archive, finding, err->text);
}

static void read_content(struct entry_cursor *cursor, const struct index_member *described)
{
    struct archive_store *archive = cursor->base.archive;
    struct member *member = &archive->members.items[described->number];
    struct error err;
    cursor->base.member = described->number;
    cursor->base.offset = 0;
    if (member->is_stored && member->size > archive->file.size - member->offset)
        error_set(&err, 0, "it stops early");
    else if (!archive->store.is_solid || archive_read_while_listing(&cursor->base, described->path, &err))
        return;
    if (strstr(err.text, "bad CRC")) {
        archive_set_problem(archive, member, ARCHIVE_DAMAGED, MEMBER_FAILS_CRC);
        return;
    }
    stop_at_damage(cursor, &err);
    archive_set_problem(archive, member, archive->finding, archive->damage);
}

static bool index_member(struct archive_store *archive, const struct index_member *member, struct error *err)
{
    struct index_entry *entry;
    if (!index_count_member(&archive->index, member->path, err) ||
        !index_add(&archive->index, member, &entry, err))
        return false;
    /* A hard link is read as a file of its own. */
    bool is_linked_file = member->kind == INDEX_HARD_LINK && entry && entry->kind == INDEX_FILE;
    const struct member *content = &archive->members.items[is_linked_file ? entry->number : member->number];
    return content->problem || index_count_content(&archive->index, content->size, err);
}

static bool add_entry(struct entry_cursor *cursor, struct archive_entry *entry, struct error *err)
{
    struct archive_store *archive = cursor->base.archive;
    struct libarchive_reader *reader = &cursor->reader;
    if (archive->format == &tar_format && !tar_headers_check(reader, entry, err))
        return false;
    struct index_member described = describe_entry(reader, entry, (uint32_t)archive->members.count);
    struct member member = { .size = reader->size,
                             .time = archive_entry_mtime(entry),
                             .denied = store_denied_by(archive_entry_perm(entry)),
                             .has_content = described.kind == INDEX_FILE };
    member.is_sparse = reader->is_sparse;
    member.is_stored = !archive->store.is_solid && !reader->is_sparse;
    member.offset = member.is_stored ? archive_filter_bytes(reader->library, 0)
                                     : archive_read_header_position(reader->library);
    if (member.has_content && archive_entry_is_encrypted(entry))
        archive_set_problem(archive, &member, ARCHIVE_ENCRYPTED, MEMBER_IS_ENCRYPTED);
    /* Its holes take no time to pass over, so the rest of the archive need not suffer for it. */
    if (reader->is_sparse && member.size > archive->index.budget->unpacked_bytes) {
        error_set(err, 0, "it is a sparse file that unpacks to more than the archive's limit of %s",
                  label_size(archive->index.budget->unpacked_limit).text);
        archive_set_problem(archive, &member, ARCHIVE_INTACT, err->text);
    }
    PUSH(archive->members, member);
    if (!index_member(archive, &described, err))
        return false;
    if (member.has_content && !member.problem)
        read_content(cursor, &described);
    return true;
}

/* libarchive takes the end of the file, or any block of zeros, for the end of the archive. */
static bool check_tar_end(struct entry_cursor *cursor, struct error *err)
{
    struct libarchive_reader *reader = &cursor->reader;
    int64_t mark_start = archive_read_header_position(reader->library);
    int64_t mark_end = archive_filter_bytes(reader->library, 0);
    if (!libarchive_drain(reader, mark_end + PADDING_LIMIT, err))
        return false;
    if (mark_end == mark_start || reader->nonzero_end > mark_end - 512) {
        bool has_more = reader->nonzero_end > mark_end;
        return FAIL(err, 0, "%s", has_more ? "there is data after its end mark" : "it stops early");
    }
    return reader->position - mark_end <= PADDING_LIMIT ||
           FAIL(err, 0, "a long run of zeros follows its last file, as in a download that was not finished");
}

static bool add_entries(struct entry_cursor *cursor, struct error *err)
{
    struct archive_store *archive = cursor->base.archive;
    if (!start_libarchive(cursor, err)) {
        if (archive->compression && libarchive_drain(&cursor->reader, PADDING_LIMIT, err))
            return FAIL(err, 0, "it holds %s data, but no tar archive",
                        compression_name(archive->compression));
        stop_at_damage(cursor, err);
        return true;
    }
    int result = 0;
    for (struct archive_entry *entry;
         !archive->damage && (result = libarchive_next_entry(&cursor->reader, &entry, err)) > 0;)
        if (!add_entry(cursor, entry, err))
            return false;
    if (result < 0 || (!result && archive->format == &tar_format && !check_tar_end(cursor, err)))
        stop_at_damage(cursor, err);
    return true;
}

static bool list(struct archive_store *archive, struct error *err)
{
    struct cursor *cursor = cursor_open(archive);
    cursor->input.is_observed = true;
    bool is_listed = add_entries((struct entry_cursor *)cursor, err);
    cursor_close(cursor);
    return is_listed;
}

static bool list_7z(struct archive_store *archive, struct error *err)
{
    return seven_zip_check_limits(archive, err) && (archive->damage || list(archive, err));
}

const struct archive_format tar_format = { "tar",       list, open_cursor, start_member,
                                           read_member, skip, close_cursor };
const struct archive_format seven_zip_format = { "7z",        list_7z, open_cursor, start_member,
                                                 read_member, skip,    close_cursor };
