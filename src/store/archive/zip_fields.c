/* The fields that a zip's local headers and its directory have in common. */
#include "zip.h"

#include <isa-l/crc.h>
#include <string.h>
#include <xxhash.h>

uint64_t zip_number(struct span bytes, size_t offset, size_t length)
{
    uint64_t number = 0;
    for (size_t i = offset + length; i-- > offset;)
        number = number << 8 | (i < bytes.length ? (uint8_t)bytes.at[i] : 0);
    return number;
}

bool zip_has_signature(struct span bytes, const char *signature)
{
    return bytes.length >= 4 && !memcmp(bytes.at, signature, 4);
}

struct span zip_extra_field(struct span extra, unsigned id)
{
    while (extra.length >= 4) {
        size_t length = zip_number(extra, 2, 2);
        if (zip_number(extra, 0, 2) == id)
            return span_to(span_from(extra, 4), length);
        extra = span_from(extra, 4 + length);
    }
    return span_of("");
}

int64_t zip_wide_number(uint64_t narrow, struct span *zip64)
{
    if (narrow != UINT32_MAX || zip64->length < 8)
        return (int64_t)narrow;
    uint64_t wide = zip_number(*zip64, 0, 8);
    *zip64 = span_from(*zip64, 8);
    return wide > INT64_MAX / 4 ? -1 : (int64_t)wide;
}

struct span zip_unicode_name(struct span name, struct span extra)
{
    struct span field = zip_extra_field(extra, ZIP_EXTRA_UNICODE_PATH);
    /* A tool that renames a member without knowing the field leaves it stale, which the CRC shows. */
    bool is_current = field.length > 5 && field.at[0] == 1 &&
                      zip_number(field, 1, 4) == crc32_gzip_refl(0, (const uint8_t *)name.at, name.length);
    return is_current ? span_from(field, 5) : name;
}

uint64_t zip_name_hash(struct span name)
{
    return XXH3_64bits(name.at, name.length);
}

const char *zip_unsupported_method(unsigned method, struct label *name)
{
    static const char *const names[] = {
        [1] = "Shrink", [2] = "Reduce",  [3] = "Reduce",    [4] = "Reduce",
        [5] = "Reduce", [6] = "Implode", [9] = "Deflate64", [10] = "PKWARE Implode",
        [94] = "MP3",   [96] = "JPEG",   [97] = "WavPack",
    };
    enum { BZIP2 = 12, LZMA = 14, ZSTD = 93, XZ = 95, PPMD = 98 };
    if (method == ZIP_STORED || method == ZIP_DEFLATE || method == BZIP2 || method == LZMA ||
        method == ZSTD || method == XZ || method == PPMD)
        return NULL;
    if (method < COUNT(names) && names[method])
        return names[method];
    snprintf(name->text, sizeof name->text, "method %u", method);
    return name->text;
}
