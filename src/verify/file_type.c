/* What a name promises about a file's content, and what libmagic makes of the content. */
#include "evidence.h"

#include <magic.h>
#include <string.h>

static const struct file_type kinds[] = {
    { "gz tgz bgz bam", "gzip data", 0, { "\x1f\x8b", 2 }, true },
    { "zip jar whl xlsx docx pptx odt ods kmz npz", "a zip archive", 0, { "PK", 2 }, true },
    { "zst tzst", "zstd data", 0, { "\x28\xb5\x2f\xfd", 4 }, true },
    { "xz txz", "xz data", 0, { "\3757zXZ", 5 }, true },
    { "bz2 tbz tbz2", "bzip2 data", 0, { "BZh", 3 }, true },
    { "tar", "a tar archive", 257, { "ustar", 5 }, true },
    { "7z", "a 7-Zip archive", 0, { "7z\xbc\xaf", 4 }, true },
    { "rar", "a RAR archive", 0, { "Rar!", 4 }, true },
    { "parquet", "a Parquet file", 0, { "PAR", 3 }, false },
    { "avro", "an Avro file", 0, { "Obj\1", 4 }, false },
    { "orc", "an ORC file", 0, { "ORC", 3 }, false },
    { "pdf", "a PDF document", 0, { "%PDF", 4 }, false },
    { "png", "a PNG image", 0, { "\x89PNG", 4 }, false },
    { "jpg jpeg", "a JPEG image", 0, { "\xff\xd8\xff", 3 }, false },
    { "gif", "a GIF image", 0, { "GIF8", 4 }, false },
    { "sqlite sqlite3 gpkg", "an SQLite database", 0, { "SQLite f", 8 }, false },
    { "cram", "a CRAM file", 0, { "CRAM", 4 }, false },
};

const struct file_type *file_type_of_name(const char *name)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (span_among_nocase(path_extension(span_of(name)), kinds[i].extensions))
            return &kinds[i];
    return NULL;
}

size_t evidence_bit_distance(const char *a, const char *b, size_t length)
{
    size_t bits = 0;
    for (size_t i = 0; i < length; i++)
        bits += (size_t)__builtin_popcount((unsigned char)(a[i] ^ b[i]));
    return bits;
}

static size_t distance(const struct file_type *kind, struct span head)
{
    head = span_from(head, kind->offset);
    return head.length < kind->signature.length
               ? SIZE_MAX
               : evidence_bit_distance(head.at, kind->signature.at, kind->signature.length);
}

const struct file_type *file_type_of_content(struct span head)
{
    /* Text may start with "PK" or "ORC" too, but it has no zero bytes. */
    bool binary = span_index(head, '\0') < head.length || span_starts_nocase(head, "%PDF-");
    for (size_t i = 0; i < COUNT(kinds) && binary; i++)
        if (!distance(&kinds[i], head))
            return &kinds[i];
    return NULL;
}

bool file_type_fits(const struct file_type *kind, struct span head)
{
    return distance(kind, head) <= 1 ||
           (compression_of_content(head) == COMPRESSION_ZSTD && strstr(kind->extensions, "zst"));
}

bool file_type_is_text(const char *name)
{
    return span_among_nocase(path_extension(span_of(name)),
                             "csv tsv txt json jsonl ndjson xml sql fa fna fasta fastq vcf gff sam geojson");
}

void content_type(struct span head, struct buffer *out)
{
    /* A cookie serves one thread at a time, and loading one takes milliseconds. MAGIC_COMPRESS stays off
     * because it may start programs. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static magic_t cookie;
    pthread_mutex_lock(&lock);
    if (!cookie && (cookie = magic_open(MAGIC_NO_CHECK_COMPRESS | MAGIC_NO_CHECK_ELF | MAGIC_NO_CHECK_CDF)))
        magic_load(cookie, NULL);
    const char *type = cookie ? magic_buffer(cookie, head.at, head.length) : NULL;
    type = type ? type : "data";
    buffer_add(out, type, strcspn(type, ",("));
    pthread_mutex_unlock(&lock);
    while (out->length && char_is_blank(out->data[out->length - 1]))
        buffer_cut(out, out->length - 1);
}
