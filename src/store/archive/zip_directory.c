/* Listing a zip from the directory at its end. */
#include "zip.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define END_RECORD_BYTES 22
#define LOCATOR_BYTES 20
#define ZIP64_END_RECORD_BYTES 56
#define ENTRY_BYTES 46
#define SPANNING_MARK_BYTES 4
#define TAIL_BYTES (ZIP64_END_RECORD_BYTES + LOCATOR_BYTES + END_RECORD_BYTES + 65535)
#define LINK_TARGET_LIMIT 4096

#define DIRECTORY_IS_DAMAGED "the zip archive's directory is damaged"

#define KIND_IS_AMBIGUOUS \
    "zip programs disagree on whether it is a file; unpack the archive, and verify the folder"
#define NAME_IS_AMBIGUOUS "it has two names in the zip archive, and zip programs disagree on which to use"

enum { HOST_DOS = 0, HOST_UNIX = 3, HOST_ATARI = 5, HOST_OS2 = 6, HOST_NTFS = 11, HOST_MACOS = 19 };
enum { DOS_VOLUME_LABEL = 8, DOS_FOLDER = 0x10 };

/* One entry of the directory. */
struct record {
    struct member member;
    struct zip_member zip;
    struct span name;
    struct span
        legacy_name; /* what a tool uses that ignores the Unicode field; empty if there is no such field */
    enum index_kind kind;
    bool is_from_unix, has_ambiguous_name, has_ambiguous_kind;
};

struct directory {
    struct archive_store *archive;
    int64_t start, end, count;
    int64_t shift; /* of all offsets, by a self-extractor that was put in front */
    VECTOR(struct record) records;
    struct arena names;
    bool has_slashes;
    bool has_second_end; /* some tools would find another directory than this one */
    iconv_t from_cp437;  /* NULL until it is needed */
};

/* `tail` ends where the end record starts. False if it is not a zip64 archive. */
static bool read_zip64_end(struct directory *directory, struct span tail, int64_t *size, int64_t *offset)
{
    if (tail.length < ZIP64_END_RECORD_BYTES + LOCATOR_BYTES)
        return false;
    struct span record = span_from(tail, tail.length - LOCATOR_BYTES - ZIP64_END_RECORD_BYTES);
    if (!zip_has_signature(span_from(record, ZIP64_END_RECORD_BYTES), "PK\6\7") ||
        !zip_has_signature(record, "PK\6\6"))
        return false;
    struct span numbers = span_from(record, 32);
    int64_t narrow_size = *size, narrow_offset = *offset;
    directory->count = zip_wide_number(UINT32_MAX, &numbers);
    *size = zip_wide_number(UINT32_MAX, &numbers);
    *offset = zip_wide_number(UINT32_MAX, &numbers);
    directory->end -= (int64_t)record.length;
    /* unzip goes where the locator points, and prefers a 32-bit number that is not all ones. */
    uint64_t located = zip_number(record, ZIP64_END_RECORD_BYTES + 8, 8);
    directory->has_second_end =
        (located != (uint64_t)directory->end && located != (uint64_t)(*offset + *size)) ||
        (narrow_size != UINT32_MAX && narrow_size != (uint32_t)*size) ||
        (narrow_offset != UINT32_MAX && narrow_offset != (uint32_t)*offset);
    return true;
}

/* Whether what follows an end record holds more of a zip. Most tools take the last end record that they find,
 * even one that is cut short. */
static bool has_zip_records(struct span bytes)
{
    for (; bytes.length; bytes = span_from(bytes, 1))
        if (zip_has_signature(bytes, "PK\3\4") || zip_has_signature(bytes, "PK\1\2") ||
            (zip_has_signature(bytes, "PK\5\6") && !zip_number(bytes, 4, 2)))
            return true;
    return false;
}

/* A comment may hold the signature too, so the search goes on until the numbers fit. */
static bool try_end_record(struct directory *directory, struct span tail, size_t at, bool *is_split)
{
    struct span record = span_from(tail, at);
    if (!zip_has_signature(record, "PK\5\6") || END_RECORD_BYTES + zip_number(record, 20, 2) > record.length)
        return false;
    int64_t size = (int64_t)zip_number(record, 12, 4), offset = (int64_t)zip_number(record, 16, 4);
    directory->count = (int64_t)zip_number(record, 10, 2);
    directory->end = directory->archive->file.size - (int64_t)record.length;
    directory->has_second_end = false;
    bool is_zip64 = read_zip64_end(directory, span_to(tail, at), &size, &offset);
    uint64_t disk = zip_number(record, 4, 2);
    if (disk && !(is_zip64 && disk == UINT16_MAX)) {
        *is_split |= record.length == END_RECORD_BYTES;
        return false;
    }
    directory->start = directory->end - size;
    directory->shift = directory->start - offset;
    if (size < 0 || offset < 0 || directory->shift < 0)
        return false;
    directory->has_second_end |= has_zip_records(span_from(record, END_RECORD_BYTES));
    return true;
}

/* These return false if they could not read, and note damage themselves. */

static bool find_directory(struct directory *directory, struct error *err)
{
    struct archive_store *archive = directory->archive;
    size_t length = (size_t)MIN(archive->file.size, TAIL_BYTES);
    char *tail = xmalloc(length + 1);
    bool is_read = archive_file_read(&archive->file, tail, length, archive->file.size - (int64_t)length, err);
    bool is_found = false, is_split = false;
    for (size_t at = length; is_read && !is_found && at-- > 0;)
        is_found = try_end_record(directory, (struct span){ tail, length }, at, &is_split);
    free(tail);
    if (is_found && directory->has_second_end)
        archive_set_damage(
            archive, ARCHIVE_DAMAGED,
            "the zip archive has more than one end: it may be cut short, or two archives joined");
    else if (!is_found && is_split)
        archive_set_damage(archive, ARCHIVE_DAMAGED,
                           "it is one part of a split zip archive; join the parts with zip -s 0 first");
    else if (!is_found && !archive->has_signature)
        archive_set_damage(
            archive, ARCHIVE_DAMAGED,
            "it is not a zip archive: it does not start like one, and has no usable directory");
    else if (!is_found)
        archive_set_damage(
            archive, ARCHIVE_DAMAGED,
            "the zip archive has no usable directory at its end: the transfer was probably cut short");
    return is_read;
}

static int64_t time_of(struct span header, struct span extra)
{
    struct span times = zip_extra_field(extra, ZIP_EXTRA_TIMES);
    if (times.length >= 5 && times.at[0] & 1)
        return (int64_t)zip_number(times, 1, 4);
    int time = (int)zip_number(header, 12, 2), date = (int)zip_number(header, 14, 2);
    /* The time zone is not recorded. */
    return timegm(&(struct tm){ .tm_sec = time % 32 * 2,
                                .tm_min = time / 32 % 64,
                                .tm_hour = time / 2048,
                                .tm_mday = date % 32,
                                .tm_mon = date / 32 % 16 - 1,
                                .tm_year = date / 512 + 80 });
}

static struct span convert_from_cp437(struct directory *directory, struct span name)
{
    if (!directory->from_cp437)
        directory->from_cp437 = iconv_open("UTF-8", "CP437");
    size_t in_left = name.length, out_left = 3 * name.length;
    char *in = (char *)name.at, *start = arena_alloc(&directory->names, out_left), *out = start;
    if ((intptr_t)directory->from_cp437 == -1 ||
        iconv(directory->from_cp437, &in, &in_left, &out, &out_left) == (size_t)-1)
        return name;
    return (struct span){ start, (size_t)(out - start) };
}

/* Many tools write UTF-8 without saying so, and a name from Unix is whatever bytes the file had. */
static struct span decode_name(struct directory *directory, const struct record *record, struct span name)
{
    if (!(record->zip.flags & ZIP_FLAG_UTF8) && !record->is_from_unix && !text_is_utf8(name))
        name = convert_from_cp437(directory, name);
    return (struct span){ arena_copy(&directory->names, name.at, name.length), name.length };
}

/* All tools know a link from Unix, and a folder by its slash. On any other mark they differ. */
static void read_attributes(struct record *record, struct span header, struct span extra)
{
    int host = (uint8_t)header.at[5];
    mode_t mode = (mode_t)zip_number(header, 40, 2);
    bool has_dos_attributes = host == HOST_DOS || host == HOST_ATARI || host == HOST_OS2 || host == HOST_NTFS;
    record->member.denied = host == HOST_UNIX ? store_denied_by(mode) : 0;
    if (host == HOST_UNIX && S_ISLNK(mode))
        record->kind = INDEX_SYMBOLIC_LINK;
    else if (!mode)
        record->has_ambiguous_kind =
            S_ISLNK((mode_t)zip_number(zip_extra_field(extra, ZIP_EXTRA_ASI_UNIX), 4, 2));
    else
        record->has_ambiguous_kind = S_ISLNK(mode) || (host == HOST_UNIX && S_ISDIR(mode));
    record->has_ambiguous_kind |= has_dos_attributes && header.at[38] & (DOS_VOLUME_LABEL | DOS_FOLDER);
}

static void read_names(struct directory *directory, struct record *record, struct span name,
                       struct span extra)
{
    struct span unicode_name = zip_unicode_name(name, extra);
    record->zip.name_hash = zip_name_hash(name);
    record->zip.unicode_name_hash = zip_name_hash(unicode_name);
    record->name = decode_name(directory, record, unicode_name);
    if (!span_equal(name, unicode_name)) {
        record->legacy_name = decode_name(directory, record, name);
        /* Only some tools look at the field when the name says that it is UTF-8 already. */
        record->has_ambiguous_name = record->zip.flags & ZIP_FLAG_UTF8;
    }
    struct span field = zip_extra_field(extra, ZIP_EXTRA_UNICODE_PATH);
    if (field.length) {
        struct span later_fields = span_from(extra, (size_t)(field.at - extra.at) + field.length);
        record->has_ambiguous_name |= zip_extra_field(later_fields, ZIP_EXTRA_UNICODE_PATH).length > 0;
    }
    directory->has_slashes |= span_index(name, '/') < name.length;
}

static void add_record(struct directory *directory, struct span header, struct span name, struct span extra)
{
    struct span zip64 = zip_extra_field(extra, ZIP_EXTRA_ZIP64);
    struct record record = { .is_from_unix = header.at[5] == HOST_UNIX || header.at[5] == HOST_MACOS };
    record.member.size = zip_wide_number(zip_number(header, 24, 4), &zip64);
    record.zip = (struct zip_member){ .packed_size = zip_wide_number(zip_number(header, 20, 4), &zip64),
                                      .crc = (uint32_t)zip_number(header, 16, 4),
                                      .method = (uint16_t)zip_number(header, 10, 2),
                                      .flags = (uint16_t)zip_number(header, 8, 2) };
    int64_t offset = zip_wide_number(zip_number(header, 42, 4), &zip64);
    record.member.offset = offset + directory->shift;
    record.member.time = time_of(header, extra);
    record.member.is_stored = record.zip.method == ZIP_STORED;
    read_names(directory, &record, name, extra);
    read_attributes(&record, header, extra);
    if (offset < 0 || record.member.size < 0 || record.zip.packed_size < 0)
        archive_set_damage(directory->archive, ARCHIVE_DAMAGED, DIRECTORY_IS_DAMAGED);
    else
        PUSH(directory->records, record);
}

static bool read_record(struct directory *directory, struct reader *reader)
{
    struct span header = reader_peek(reader, ENTRY_BYTES);
    size_t name_length = zip_number(header, 28, 2), extra_length = zip_number(header, 30, 2);
    size_t length = ENTRY_BYTES + name_length + extra_length + zip_number(header, 32, 2);
    if (!zip_has_signature(header, "PK\1\2") || (header = reader_peek(reader, length)).length < length)
        return false;
    struct span rest = span_from(header, ENTRY_BYTES);
    add_record(directory, header, span_to(rest, name_length),
               span_to(span_from(rest, name_length), extra_length));
    reader_skip(reader, length);
    return true;
}

static bool read_records(struct directory *directory, struct error *err)
{
    struct archive_store *archive = directory->archive;
    struct archive_range range = archive_range(&archive->file, directory->start, directory->end);
    range.is_observed = true;
    struct reader reader;
    reader_open(&reader, &range.stream);
    bool fits = true;
    while (fits && !archive->damage && read_record(directory, &reader) && directory->records.count)
        fits = index_count_member(&archive->index,
                                  directory->records.items[directory->records.count - 1].name, err);
    /* Old tools let the 16-bit count wrap around. */
    if (reader_peek(&reader, 1).length || (uint16_t)directory->count != (uint16_t)directory->records.count)
        archive_set_damage(archive, ARCHIVE_DAMAGED, DIRECTORY_IS_DAMAGED);
    if (reader.failed)
        *err = reader.error;
    reader_close(&reader);
    return fits && !reader.failed;
}

static int by_offset(const void *a, const void *b)
{
    return ORDER(((const struct record *)a)->member.offset, ((const struct record *)b)->member.offset);
}

/* Where the member ends at the earliest. Its local header tells more, when it is read. */
static int64_t least_end(const struct record *record)
{
    return record->member.offset + ZIP_LOCAL_HEADER_BYTES + record->zip.packed_size;
}

static void find_problem(struct archive_store *archive, struct record *record, bool overlaps)
{
    struct label label;
    const char *method = zip_unsupported_method(record->zip.method, &label);
    struct error err;
    if (overlaps) {
        archive_set_problem(archive, &record->member, ARCHIVE_DAMAGED, ZIP_OVERLAPS);
    } else if (record->has_ambiguous_name) {
        archive_set_problem(archive, &record->member, ARCHIVE_DAMAGED, NAME_IS_AMBIGUOUS);
        archive_set_damage(archive, ARCHIVE_DAMAGED,
                           "a file in the zip archive has two names, and may replace another");
    } else if (record->has_ambiguous_kind && record->kind != INDEX_FOLDER) {
        archive_set_problem(archive, &record->member, ARCHIVE_INTACT, KIND_IS_AMBIGUOUS);
    } else if (record->zip.flags & ZIP_FLAG_ENCRYPTED) {
        archive_set_problem(archive, &record->member, ARCHIVE_ENCRYPTED, MEMBER_IS_ENCRYPTED);
    } else if (method) {
        error_set(
            &err, 0,
            "it is compressed with %s, which is not supported; unpack the archive, and verify the folder",
            method);
        archive_set_problem(archive, &record->member, ARCHIVE_UNKNOWN_METHOD, err.text);
    }
}

/* Old Windows tools separate folders with backslashes, and some of their libraries claim to be from Unix. */
static void find_kind(const struct directory *directory, struct record *record)
{
    char *name = (char *)record->name.at;
    for (size_t i = 0; i < record->name.length && !(record->is_from_unix && directory->has_slashes); i++)
        name[i] = (char)(name[i] == '\\' ? '/' : name[i]);
    if (span_ends_nocase(record->name, "/"))
        record->kind = INDEX_FOLDER;
    record->member.has_content = record->kind == INDEX_FILE;
}

static void number_members(struct directory *directory)
{
    struct archive_store *archive = directory->archive;
    struct record *records = directory->records.items;
    SORT(directory->records, by_offset);
    archive->zip_members = xcalloc(directory->records.count, sizeof *archive->zip_members);
    int64_t covered_to = 0;
    EACH (i, directory->records) {
        struct record *record = &records[i];
        int64_t next = i + 1 < directory->records.count ? records[i + 1].member.offset : directory->start;
        record->zip.end = MIN(next, directory->start);
        find_kind(directory, record);
        find_problem(archive, record,
                     record->member.offset < covered_to || least_end(record) > record->zip.end);
        covered_to = MAX(covered_to, least_end(record));
        archive->zip_members[i] = record->zip;
        PUSH(archive->members, record->member);
    }
}

/* A cut archive may end in a whole zip that is stored inside it, which must not be taken for it. */
static void check_start(const struct directory *directory)
{
    struct archive_store *archive = directory->archive;
    int64_t first = archive->members.count ? archive->members.items[0].offset : directory->start;
    if (first > SPANNING_MARK_BYTES && archive->starts_with_zip_record)
        archive_set_damage(archive, ARCHIVE_DAMAGED,
                           ZIP_HIDES_MEMBERS ": it may be cut short, or two archives joined");
}

static bool read_link_target(struct cursor *cursor, struct buffer *target, struct error *err)
{
    if (cursor->archive->members.items[cursor->member].size > LINK_TARGET_LIMIT)
        return FAIL(err, 0, "it is a symbolic link whose target is too long");
    char block[1024];
    ssize_t got;
    while ((got = cursor_read(cursor, block, sizeof block, err)) > 0)
        buffer_add(target, block, (size_t)got);
    return !got;
}

/* Only a file is read later, so the local header of anything else is compared now. */
static void read_early(struct cursor *cursor, const struct record *record, uint32_t number,
                       struct buffer *target)
{
    struct archive_store *archive = cursor->archive;
    struct member *member = &archive->members.items[number];
    bool is_wanted = archive->store.is_solid || record->kind == INDEX_SYMBOLIC_LINK ||
                     (record->kind == INDEX_FOLDER && !archive->store.is_server);
    if (!is_wanted || member->problem)
        return;
    struct error err;
    bool is_read = cursor_start_member(cursor, number, &err);
    if (is_read && record->kind == INDEX_SYMBOLIC_LINK)
        is_read = read_link_target(cursor, target, &err);
    else if (is_read && record->kind == INDEX_FILE)
        is_read = archive_read_while_listing(cursor, record->name, &err);
    else if (is_read)
        is_read = cursor_read_rest(cursor, &err);
    if (!is_read)
        archive_set_problem(archive, member, ARCHIVE_DAMAGED, err.text);
}

/* unzip drops control characters from a name, and a VMS version such as ";1" from its end. */
static struct span name_from_unzip(struct span name, struct buffer *out)
{
    size_t end = name.length;
    while (end && char_is_digit(name.at[end - 1]))
        end--;
    name.length = end && name.at[end - 1] == ';' ? end - 1 : name.length;
    buffer_cut(out, 0);
    for (size_t i = 0; i < name.length; i++)
        if ((uint8_t)name.at[i] >= ' ' && name.at[i] != 0x7f)
            buffer_char(out, name.at[i]);
    return (struct span){ buffer_string(out), out->length };
}

static void add_aliases(const struct directory *directory)
{
    struct index *index = &directory->archive->index;
    struct buffer text = { 0 };
    EACH (i, directory->records) {
        const struct record *record = &directory->records.items[i];
        struct span stripped = name_from_unzip(record->name, &text);
        if (stripped.length != record->name.length)
            index_add_alias(index, record->name, stripped);
        if (record->legacy_name.length)
            index_add_alias(index, record->name, record->legacy_name);
    }
    buffer_free(&text);
}

static bool index_members(struct directory *directory, struct error *err)
{
    struct archive_store *archive = directory->archive;
    bool fits = true;
    for (size_t i = 0; fits && i < archive->members.count; i++)
        fits = archive->members.items[i].problem ||
               index_count_content(&archive->index, archive->members.items[i].size, err);
    struct cursor *cursor = cursor_open(archive);
    cursor->input.is_observed = archive->store.is_solid;
    struct buffer target = { 0 };
    for (uint32_t number = 0; fits && number < directory->records.count; number++) {
        const struct record *record = &directory->records.items[number];
        const struct member *member = &archive->members.items[number];
        buffer_cut(&target, 0);
        read_early(cursor, record, number, &target);
        bool is_faulty =
            member->problem && (record->kind == INDEX_SYMBOLIC_LINK ||
                                (record->kind == INDEX_FOLDER && member->finding == ARCHIVE_DAMAGED));
        if (is_faulty && record->kind == INDEX_FOLDER)
            archive_set_damage(archive, ARCHIVE_DAMAGED,
                               "the zip archive is damaged at the entry of a folder");
        struct index_member described = { .path = record->name,
                                          .kind = is_faulty && record->kind != INDEX_FOLDER ? INDEX_FAULTY
                                                                                            : record->kind,
                                          .link_target = { target.data, target.length },
                                          .problem = member->problem,
                                          .number = number };
        struct index_entry *entry;
        fits = index_add(&archive->index, &described, &entry, err) &&
               archive_file_report_progress(&archive->file, 0, err);
    }
    buffer_free(&target);
    cursor_close(cursor);
    return fits;
}

bool zip_list(struct archive_store *archive, struct error *err)
{
    struct directory directory = { .archive = archive };
    bool is_listed = find_directory(&directory, err);
    if (is_listed && !archive->damage && (is_listed = read_records(&directory, err))) {
        number_members(&directory);
        check_start(&directory);
        is_listed = index_members(&directory, err);
        add_aliases(&directory);
    }
    if (directory.from_cp437 && (intptr_t)directory.from_cp437 != -1)
        iconv_close(directory.from_cp437);
    free(directory.records.items);
    arena_free(&directory.names);
    return is_listed;
}
