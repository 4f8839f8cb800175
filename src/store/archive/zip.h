/* The layout of a zip, as PKWARE's APPNOTE.TXT gives it. libarchive reads a zip only from first member to
 * last, and believes a local header where the directory says otherwise, so the headers are read here. */
#ifndef SUMSIGHT_STORE_ARCHIVE_ZIP_H
#define SUMSIGHT_STORE_ARCHIVE_ZIP_H

#include "members.h"

#define ZIP_LOCAL_HEADER_BYTES 30
#define ZIP_OVERLAPS "its place in the zip archive overlaps that of another file"
#define ZIP_HIDES_MEMBERS "the zip archive holds files that its directory does not list"

enum { ZIP_STORED = 0, ZIP_DEFLATE = 8 };
enum { ZIP_FLAG_ENCRYPTED = 1, ZIP_FLAG_DESCRIPTOR = 8, ZIP_FLAG_UTF8 = 0x800 };
enum {
    ZIP_EXTRA_ZIP64 = 1,
    ZIP_EXTRA_TIMES = 0x5455,
    ZIP_EXTRA_UNICODE_PATH = 0x7075,
    ZIP_EXTRA_ASI_UNIX = 0x756e
};

/* What the directory says of a member, beside its struct member. */
struct zip_member {
    int64_t packed_size;
    int64_t end; /* where the next member or the directory starts */
    uint64_t name_hash, unicode_name_hash;
    uint32_t crc;
    uint16_t method, flags;
};

/* Little-endian. Bytes past the end count as zeros. */
uint64_t zip_number(struct span bytes, size_t offset, size_t length);
bool zip_has_signature(struct span bytes, const char *signature);
/* The content of one of the extra fields; empty if there is none. */
struct span zip_extra_field(struct span extra, unsigned id);
/* A 32-bit size or offset, or if that is all ones, the next number of the zip64 field. -1 if it is too large.
 */
int64_t zip_wide_number(uint64_t narrow, struct span *zip64);
/* Info-ZIP's UTF-8 form of the name if the header has one, else the name. */
struct span zip_unicode_name(struct span name, struct span extra);
uint64_t zip_name_hash(struct span name);

bool zip_list(struct archive_store *archive, struct error *err);
/* NULL for a method that can be read. */
const char *zip_unsupported_method(unsigned method, struct label *name);

#endif
