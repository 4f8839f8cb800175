#include "tar_headers.h"

#include <string.h>

#define BLOCK 512

enum {
    NAME_BYTES = 100,
    SIZE_AT = 124,
    SIZE_BYTES = 12,
    TYPE_AT = 156,
    MAGIC_AT = 257,
    PREFIX_AT = 345,
    PREFIX_BYTES = 155
};

/* What the headers before a member's own say of it. */
struct extensions {
    int names, link_names, pax_headers; /* how many were seen */
    int64_t size;                       /* -1 if none is given */
    const char *acl_header;
};

/* -1 unless the text is all digits. */
static int64_t parse_digits(struct span text, int base)
{
    int64_t number = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (text.at[i] < '0' || text.at[i] >= '0' + base || number > INT64_MAX / 16)
            return -1;
        number = number * base + (text.at[i] - '0');
    }
    return number;
}

/* -1 unless it is in octal or in GNU's binary form. GNU tar passes over a leading NUL; libarchive does not.
 */
static int64_t size_in_header(const char *header)
{
    struct span field = { header + SIZE_AT, SIZE_BYTES };
    if ((uint8_t)field.at[0] != 0x80) {
        while (field.length && (!field.at[field.length - 1] || field.at[field.length - 1] == ' '))
            field.length--;
        while (field.length && field.at[0] == ' ')
            field = span_from(field, 1);
        return parse_digits(field, 8);
    }
    int64_t size = 0;
    for (size_t i = 1; i < field.length && size >= 0; i++)
        size = size > INT64_MAX >> 9 ? -1 : size << 8 | (uint8_t)field.at[i];
    return size;
}

/* False for a value that programs take in different ways. */
static bool add_pax_record(struct extensions *extensions, struct span key, struct span value)
{
    bool is_name = span_equal(key, span_of("path")), is_link_name = span_equal(key, span_of("linkpath"));
    extensions->names += is_name;
    extensions->link_names += is_link_name;
    if (!span_equal(key, span_of("size")))
        return value.length || !(is_name || is_link_name);
    extensions->size = parse_digits(value, 10);
    return value.length && extensions->size >= 0;
}

/* Each record is "LENGTH KEY=VALUE\n". */
static bool add_pax_header(struct extensions *extensions, struct span body)
{
    while (body.length) {
        size_t digits = span_index(body, ' ');
        int64_t length = parse_digits(span_to(body, digits), 10);
        if (length <= (int64_t)digits + 1 || length > (int64_t)body.length)
            return false;
        struct span value = span_from(span_to(body, (size_t)length - 1), digits + 1);
        struct span key = span_split(&value, '=');
        if (!add_pax_record(extensions, key, value))
            return false;
        body = span_from(body, (size_t)length);
    }
    return !extensions->pax_headers++;
}

/* libarchive ignores pax global headers, and GNU tar applies them to every member that follows. */
static bool changes_members(struct span global_header)
{
    static const char *const keywords[] = { " path=", " linkpath=", " size=", " GNU.sparse." };
    for (size_t i = 0; i < COUNT(keywords); i++)
        if (span_find(global_header, keywords[i]) < global_header.length)
            return true;
    return false;
}

static bool have_same_name(const char *header, const char *other)
{
    return !strncmp(header, other, NAME_BYTES) &&
           !strncmp(header + PREFIX_AT, other + PREFIX_AT, PREFIX_BYTES);
}

/* These return what is ambiguous, or NULL. */

static const char *add_extension(struct extensions *extensions, const char *header, struct span body)
{
    switch (header[TYPE_AT]) {
    case 'g':
        return changes_members(body) ? "a global header" : NULL;
    case 'V':
        return body.length ? "a volume label with content" : NULL;
    case 'L':
        extensions->names++;
        return NULL;
    case 'K':
        extensions->link_names++;
        return NULL;
    case 'A':
        if (extensions->acl_header)
            return "an ACL header";
        extensions->acl_header = header;
        return NULL;
    default:
        return add_pax_header(extensions, body) ? NULL : "a pax header";
    }
}

static const char *check_names(const struct extensions *extensions, const char *header)
{
    const char *magic = header + MAGIC_AT;
    if (extensions->names > 1 || extensions->link_names > 1)
        return "a member with two long names";
    /* GNU tar unpacks a Solaris ACL as a file, which is harmless if the member then replaces it. */
    if (extensions->acl_header && (extensions->names || !have_same_name(extensions->acl_header, header)))
        return "an ACL header";
    if (!strncmp(magic, "ustar", 5) && magic[5] && memcmp(magic, "ustar  ", sizeof "ustar  ") != 0 &&
        header[PREFIX_AT])
        return "a header of an unknown version";
    return header[TYPE_AT] == '1' && !extensions->link_names && !header[TYPE_AT + 1]
               ? "a hard link with no target"
               : NULL;
}

/* GNU tar starts each piece of data at a new block, and libarchive where the one before ended. And GNU tar
 * ends the file where the map does, whatever size is given. */
static bool is_map_ambiguous(struct archive_entry *entry)
{
    bool is_aligned = true;
    la_int64_t end = 0;
    archive_entry_sparse_reset(entry);
    for (la_int64_t offset, length; archive_entry_sparse_next(entry, &offset, &length) == ARCHIVE_OK;) {
        if (length && !is_aligned)
            return true;
        is_aligned &= length % BLOCK == 0;
        end = offset + length;
    }
    return end != archive_entry_size(entry);
}

/* `headers` is the member's own header, and then the map of a sparse file. */
static const char *check_size(const struct libarchive_reader *reader, struct archive_entry *entry,
                              const struct extensions *extensions, struct span headers)
{
    char type = headers.at[TYPE_AT];
    int64_t size = extensions->size >= 0 ? extensions->size : size_in_header(headers.at);
    if (type == 'M')
        return "a member from several volumes";
    if (type == '1' || type == 'D')
        return NULL;
    /* Old programs give a folder or a link a size in its own header, which all programs ignore. */
    if (archive_entry_filetype(entry) != AE_IFREG)
        return extensions->size > 0 ? "a size for what is not a file" : NULL;
    if (reader->is_sparse)
        return is_map_ambiguous(entry) ? "a sparse file with an irregular map" : NULL;
    int64_t map_bytes = type == 'S' ? 0 : (int64_t)headers.length - BLOCK;
    return size - map_bytes != reader->size ? "a member with two sizes" : NULL;
}

static const char *find_ambiguity(const struct libarchive_reader *reader, struct archive_entry *entry,
                                  struct span headers)
{
    struct extensions extensions = { .size = -1 };
    while (headers.length >= BLOCK) {
        int64_t size = size_in_header(headers.at);
        if (size < 0)
            return "a malformed size";
        if (!headers.at[TYPE_AT] || !strchr("gxXLKAV", headers.at[TYPE_AT])) {
            const char *ambiguity = check_names(&extensions, headers.at);
            return ambiguity ? ambiguity : check_size(reader, entry, &extensions, headers);
        }
        struct span body = span_to(span_from(headers, BLOCK), (size_t)size);
        const char *ambiguity = add_extension(&extensions, headers.at, body);
        if (ambiguity)
            return ambiguity;
        headers = span_from(headers, BLOCK + (body.length + BLOCK - 1) / BLOCK * BLOCK);
    }
    return "a malformed size";
}

bool tar_headers_check(struct libarchive_reader *reader, struct archive_entry *entry, struct error *err)
{
    struct span headers;
    if (!libarchive_header_bytes(reader, &headers))
        return FAIL(err, 0, LIBARCHIVE_HEADERS_TOO_LONG);
    const char *ambiguity = find_ambiguity(reader, entry, headers);
    return !ambiguity || FAIL(err, 0,
                              "tar programs differ on how to read this archive, which has %s; unpack it, and "
                              "verify the folder",
                              ambiguity);
}
