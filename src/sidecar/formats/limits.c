/* The limits on a checksum file. A few compressed bytes can stand for gigabytes, so most limits grow with
 * what the file holds, and are met before much time or memory is spent. */
#include "parse.h"

#include <string.h>
#include <xxhash.h>

/* A list of equal digests and numbered names, the best case, packs about 500 to 1 with xz. */
#define UNPACKED_ALLOWANCE ((int64_t)(8 * MIB))
#define UNPACK_RATIO 1000
#define REPEAT_LIMIT 100000
/* A folder that is written once becomes part of the path of each file in it. */
#define NAME_BYTES_ALLOWANCE ((int64_t)(64 * MIB))
#define NAME_BYTES_PER_TEXT_BYTE 20
#define NON_ENTRY_LINE_ALLOWANCE 1000000
#define NON_ENTRY_LINES_PER_ENTRY 100
/* A value takes up to 230 bytes of memory. In a manifest it takes more than 4 of text. */
#define VALUE_ALLOWANCE 500000
#define TEXT_BYTES_PER_VALUE 4
#define VALUES_PER_PACKED_BYTE 20

static ssize_t read_stored(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct counting_stream *counting = (struct counting_stream *)stream;
    ssize_t got = counting->from->read(counting->from, data, size, err);
    counting->totals->stored_bytes += MAX(got, 0);
    return got;
}

static ssize_t read_text(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct counting_stream *counting = (struct counting_stream *)stream;
    struct read_totals *totals = counting->totals;
    ssize_t got = counting->from->read(counting->from, data, size, err);
    if (got <= 0)
        return got;
    totals->text_bytes += got;
    totals->has_zero_byte |= memchr(data, '\0', (size_t)got) != NULL;
    if (totals->text_bytes > SIDECAR_SIZE_LIMIT)
        error_set(err, 0, TOO_LARGE);
    else if (totals->text_bytes > UNPACKED_ALLOWANCE + UNPACK_RATIO * totals->stored_bytes)
        error_set(
            err, 0,
            "it unpacks to more than the limit of 8 MiB plus 1,000 times its size; if it is a real list, "
            "unpack it first");
    else
        return got;
    totals->past_limit = true;
    return -1;
}

struct counting_stream limit_count_stored_bytes(struct stream *from, struct read_totals *totals)
{
    return (struct counting_stream){ { read_stored }, from, totals };
}

struct counting_stream limit_count_text_bytes(struct stream *from, struct read_totals *totals)
{
    return (struct counting_stream){ { read_text }, from, totals };
}

static void abort_past_limit(struct parse *parse, uint32_t line, const char *why)
{
    parse->totals.past_limit = true;
    parse_abort(parse, line, why);
}

bool limit_name_bytes(struct parse *parse, size_t length)
{
    struct read_totals *totals = &parse->totals;
    totals->name_bytes += (int64_t)length;
    if (totals->name_bytes > NAME_BYTES_ALLOWANCE + NAME_BYTES_PER_TEXT_BYTE * totals->text_bytes)
        abort_past_limit(parse, 0,
                         "its paths add up to more than the limit of 64 MiB plus 20 times its size");
    return !totals->past_limit;
}

void limit_entries(struct parse *parse, const struct draft_entry *draft)
{
    struct read_totals *totals = &parse->totals;
    if (parse->out->entries.count + parse->mentions.count > ENTRY_LIMIT)
        abort_past_limit(parse, draft->line, "it has more entries than the limit of 100,000,000");
    if (!limit_name_bytes(parse, draft->name.length) || !totals->packed)
        return;
    uint64_t fingerprint = XXH3_64bits(draft->name.at, draft->name.length);
    if (draft->digest_count)
        fingerprint = XXH3_64bits_withSeed(draft->digests[0].digest.bytes,
                                           draft->digests[0].digest.method.length, fingerprint);
    void **seen = map_put(&totals->seen, &fingerprint, sizeof fingerprint);
    totals->repeats += *seen != NULL;
    *seen = totals;
    if (totals->repeats > REPEAT_LIMIT)
        abort_past_limit(parse, draft->line, "it repeats its entries more than the limit of 100,000 times");
}

void limit_lines_without_entry(struct parse *parse, uint32_t line)
{
    if (line > NON_ENTRY_LINE_ALLOWANCE + NON_ENTRY_LINES_PER_ENTRY * parse->out->entries.count)
        abort_past_limit(parse, line, "it has more lines without an entry than the limit of 1,000,000");
}

int64_t limit_of_document_values(const struct parse *parse)
{
    const struct read_totals *totals = &parse->totals;
    return VALUE_ALLOWANCE +
           MIN(totals->text_bytes / TEXT_BYTES_PER_VALUE, totals->stored_bytes * VALUES_PER_PACKED_BYTE);
}

bool limit_document(struct parse *parse, int64_t values)
{
    if (values > limit_of_document_values(parse))
        abort_past_limit(parse, 0, TOO_MANY_VALUES);
    return !parse->out->broken;
}
