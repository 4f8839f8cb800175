/* The XML of a workbook. A changed zip would only fail its CRC, so the input is the parts themselves, with
 * form feeds between them, and is packed here. */
#include "fuzz.h"

#include "sumsight/sidecar.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

static la_ssize_t add_bytes(struct archive *zip, void *buffer, const void *data, size_t length)
{
    (void)zip;
    buffer_add(buffer, data, length);
    return (la_ssize_t)length;
}

static void pack(struct span parts, struct buffer *out)
{
    static const char *const paths[] = { "xl/1.xml",    "xl/s.xml",    "xl/2.xml",
                                         "xl/book.xml", "_rels/.rels", "xl/_rels/book.xml.rels" };
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_set_bytes_per_block(zip, 0);
    archive_write_open(zip, out, NULL, add_bytes, NULL);
    for (size_t i = 0; i < COUNT(paths); i++) {
        struct span part = span_split(&parts, '\f');
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, paths[i]);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, (la_int64_t)part.length);
        archive_write_header(zip, entry);
        archive_write_data(zip, part.at, part.length);
        archive_entry_free(entry);
    }
    archive_write_free(zip);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer workbook = { 0 };
    pack((struct span){ (const char *)data, size }, &workbook);
    struct span_stream stream = span_stream((struct span){ workbook.data, workbook.length });
    struct parsed parsed;
    sidecar_parse(&stream.stream, &(struct parse_options){ .name = size % 2 ? "manifest.xlsx" : "a.xlsx" },
                  &parsed);
    if (parsed.damage_count && !parsed.problem.length)
        abort();
    parsed_free(&parsed);
    buffer_free(&workbook);
    return 0;
}
