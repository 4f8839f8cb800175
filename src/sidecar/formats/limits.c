/* The limits on a checksum file. A few compressed bytes can stand for gigabytes, so most limits grow with
 * what the file holds, and are met before much time or memory is spent. */
#include "parse.h"

#include <string.h>
#include <xxhash.h>

/* A list of equal digests and numbered names, the best case, packs about 500 to 1 with xz. */
#define UNPACKED_ALLOWANCE ((int64_t)(8 * MIB))
#define UNPACK_RATIO 1000
#define REPEAT_LIMIT 100000
#define IDLE_LINE_ALLOWANCE 1000000
#define IDLE_LINES_PER_ENTRY 100
/* A value takes up to 230 bytes of memory. In a manifest it takes more than 4 of text. */
#define VALUE_ALLOWANCE 500000
#define TEXT_BYTES_PER_VALUE 4
#define VALUES_PER_PACKED_BYTE 20

static ssize_t read_stored(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct counted *counted = (struct counted *)stream;
    ssize_t got = counted->from->read(counted->from, data, size, err);
    counted->volume->stored_bytes += MAX(got, 0);
    return got;
}

static ssize_t read_text(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct counted *counted = (struct counted *)stream;
    struct volume *volume = counted->volume;
    ssize_t got = counted->from->read(counted->from, data, size, err);
    if (got <= 0)
        return got;
    volume->text_bytes += got;
    volume->has_zero_byte |= memchr(data, '\0', (size_t)got) != NULL;
    if (volume->text_bytes > SIDECAR_SIZE_LIMIT)
        error_set(err, 0, TOO_LARGE);
    else if (volume->text_bytes > UNPACKED_ALLOWANCE + UNPACK_RATIO * volume->stored_bytes)
        error_set(
            err, 0,
            "it unpacks to more than the limit of 8 MiB plus 1,000 times its size; if it is a real list, "
            "unpack it first");
    else
        return got;
    volume->past_limit = true;
    return -1;
}

struct counted counted_as_stored(struct stream *from, struct volume *volume)
{
    return (struct counted){ { read_stored }, from, volume };
}

struct counted counted_as_text(struct stream *from, struct volume *volume)
{
    return (struct counted){ { read_text }, from, volume };
}

static void refuse(struct parse *parse, uint32_t line, const char *why)
{
    parse->volume.past_limit = true;
    parse_break(parse, line, why);
}

void limit_entries(struct parse *parse, const struct listing *listing)
{
    struct volume *volume = &parse->volume;
    if (parse->out->entries.count + parse->mentions.count > ENTRY_LIMIT)
        refuse(parse, listing->line, "it has more entries than the limit of 100,000,000");
    if (!volume->packed)
        return;
    uint64_t fingerprint = XXH3_64bits(listing->name.at, listing->name.length);
    if (listing->digest_count)
        fingerprint = XXH3_64bits_withSeed(listing->digests[0].digest.bytes,
                                           listing->digests[0].digest.method.length, fingerprint);
    void **seen = map_put(&volume->seen, &fingerprint, sizeof fingerprint);
    volume->repeats += *seen != NULL;
    *seen = volume;
    if (volume->repeats > REPEAT_LIMIT)
        refuse(parse, listing->line, "it repeats its entries more than the limit of 100,000 times");
}

void limit_idle_lines(struct parse *parse, uint32_t line)
{
    if (line > IDLE_LINE_ALLOWANCE + IDLE_LINES_PER_ENTRY * parse->out->entries.count)
        refuse(parse, line, "it has more lines without an entry than the limit of 1,000,000");
}

bool limit_document(struct parse *parse, int64_t values)
{
    const struct volume *volume = &parse->volume;
    int64_t earned =
        MIN(volume->text_bytes / TEXT_BYTES_PER_VALUE, volume->stored_bytes * VALUES_PER_PACKED_BYTE);
    if (values > VALUE_ALLOWANCE + earned)
        refuse(parse, 0, "it has more values than the limit of 500,000 beyond what a list of its size holds");
    return !parse->out->broken;
}
