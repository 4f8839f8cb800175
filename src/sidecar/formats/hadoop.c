/* The hidden .NAME.crc that Hadoop and Spark write beside each file on a local disk: a mark, the size of a
 * chunk, and then a CRC-32 for each chunk, all big-endian. */
#include "parse.h"

#include <string.h>

#define MARK "crc\0"
#define MARK_BYTES 4
#define HEADER_BYTES 8
#define CRC_BYTES 4

/* A file that was cut inside its mark is one too. */
static bool has_mark(struct span head)
{
    return !head.length || !memcmp(head.at, MARK, MIN(head.length, MARK_BYTES));
}

static int64_t hash_rest(struct reader *bytes, struct hasher *hasher)
{
    int64_t total = 0;
    for (struct span block; total <= SIDECAR_SIZE_LIMIT && (block = reader_peek(bytes, 1)).length;) {
        hasher_update(hasher, block.at, block.length);
        total += (int64_t)block.length;
        reader_skip(bytes, block.length);
    }
    return total;
}

static void read_crcs(struct parse *parse, struct reader *bytes, struct span name, uint32_t chunk_bytes)
{
    struct hasher crcs;
    hasher_start(&crcs, chunk_crcs_method());
    int64_t length = hash_rest(bytes, &crcs);
    struct parsed_digest digest = { .digest = chunk_crcs_digest(&crcs, chunk_bytes) };
    if (length > SIDECAR_SIZE_LIMIT) {
        parse_abort(parse, 0, TOO_LARGE);
    } else if (length % CRC_BYTES) {
        parse_abort(parse, 0, "it stops in the middle of a CRC, so it is cut short");
    } else {
        struct draft_entry draft;
        draft_entry_start(&draft, 0);
        draft.name = name;
        draft.flags = ENTRY_LITERAL;
        draft.size = length / CRC_BYTES;
        draft_entry_add_digest(&draft, &digest, CLAIM_SIZE_IN_BLOCKS);
        parse_emit(parse, &draft);
    }
}

bool sidecar_read_hadoop_crc(struct parse *parse, struct reader *bytes)
{
    struct span name = file_name_under_hidden_crc(span_of(parse->options->name));
    struct span head = name.length ? reader_peek(bytes, HEADER_BYTES) : name;
    /* macOS leaves empty ._ files too. */
    if (!name.length || !has_mark(head) || (!head.length && name.at[0] == '_'))
        return false;
    parse->out->declared = true;
    parse->out->syntax = SYNTAX_HADOOP_CRC;
    parse->out->format = "Hadoop CRC file";
    if (head.length < HEADER_BYTES) {
        parse_abort(parse, 0, head.length ? "it stops in its header, so it is cut short" : "it is empty");
        return true;
    }
    uint64_t chunk_bytes = digest_load_big_endian((const uint8_t *)head.at + MARK_BYTES, 4);
    reader_skip(bytes, HEADER_BYTES);
    if (chunk_bytes && chunk_bytes <= INT32_MAX)
        read_crcs(parse, bytes, name, (uint32_t)chunk_bytes);
    else
        parse_abort(parse, 0, "the size of a chunk in its header is not a positive number");
    return true;
}
