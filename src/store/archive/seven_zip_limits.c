/* The layout is that of 7zFormat.txt, whose "header" is called the directory here, and whose "folder" a
 * block. */
#include "seven_zip_limits.h"

#include "zip.h"

#include <isa-l/crc.h>
#include <lzma.h>
#include <stdlib.h>

#define START_HEADER_BYTES 32
#define CODER_LIMIT 64      /* in a block; also of one coder's inputs */
#define INPUTS_PER_MEMBER 8 /* a block that is packed with BCJ2 has 7 */

enum {
    ID_END = 0,
    ID_DIRECTORY = 1,
    ID_MAIN_STREAMS = 4,
    ID_FILES = 5,
    ID_PACK_INFO = 6,
    ID_UNPACK_INFO = 7,
    ID_SUBSTREAMS = 8,
    ID_SIZES = 9,
    ID_CRCS = 10,
    ID_BLOCKS = 11,
    ID_CODER_SIZES = 12,
    ID_SUBSTREAM_COUNTS = 13,
    ID_PACKED_DIRECTORY = 23,
};
enum { METHOD_COPY = 0, METHOD_LZMA2 = 0x21, METHOD_LZMA = 0x030101, METHOD_AES = 0x06f10701 };

/* Once it has failed, every number that is read is 0. */
struct parser {
    struct reader reader;
    struct index *index;
    bool has_failed, has_met_limit;
    struct error *limit_error;
};

/* Of its last coder and stream, which for a packed directory are the only ones. */
struct streams {
    uint64_t offset, packed_size, size, method;
    uint8_t properties[5];
    size_t property_count;
    uint64_t block_count, coder_count, input_count;
    struct buffer has_crc; /* a byte for each block */
    bool is_encrypted;
};

static uint8_t read_byte(struct parser *parser)
{
    struct span bytes = reader_peek(&parser->reader, 1);
    parser->has_failed |= !bytes.length;
    if (parser->has_failed)
        return 0;
    uint8_t byte = (uint8_t)bytes.at[0];
    reader_skip(&parser->reader, 1);
    return byte;
}

/* The leading ones of the first byte tell how many more follow. */
static uint64_t read_number(struct parser *parser)
{
    uint64_t first = read_byte(parser), number = 0;
    for (unsigned i = 0; i < 8; i++) {
        if (!(first & 0x80U >> i))
            return number | (first & 0x7fU >> i) << 8 * i;
        number |= (uint64_t)read_byte(parser) << 8 * i;
    }
    return number;
}

/* Returns the count, or 0 if it is past the limit on members. */
static uint64_t limit_count(struct parser *parser, uint64_t count)
{
    if (!parser->has_failed && !index_has_room(parser->index, count, parser->limit_error))
        parser->has_failed = parser->has_met_limit = true;
    return parser->has_failed ? 0 : count;
}

static void require(struct parser *parser, bool condition)
{
    parser->has_failed |= !condition;
}

/* Returns the last one. */
static uint64_t read_numbers(struct parser *parser, uint64_t count)
{
    uint64_t last = 0;
    for (; count && !parser->has_failed; count--)
        last = read_number(parser);
    return last;
}

/* Adds a byte to `has_crc`, if that is given, for each of the `count` items. */
static void read_crcs(struct parser *parser, uint64_t count, struct buffer *has_crc)
{
    bool all_have_one = read_byte(parser);
    uint64_t crc_count = 0;
    unsigned bits = 0;
    for (uint64_t i = 0; i < count && !parser->has_failed; i++, bits <<= 1) {
        if (i % 8 == 0)
            bits = all_have_one ? 0xff : read_byte(parser);
        crc_count += bits >> 7 & 1;
        if (has_crc)
            buffer_char(has_crc, (char)(bits >> 7 & 1));
    }
    for (uint64_t i = 0; i < 4 * crc_count && !parser->has_failed; i++)
        read_byte(parser);
}

static void read_pack_info(struct parser *parser, struct streams *streams)
{
    streams->offset = read_number(parser);
    uint64_t count = limit_count(parser, read_number(parser));
    uint8_t id = read_byte(parser);
    if (id == ID_SIZES) {
        streams->packed_size = read_numbers(parser, count);
        id = read_byte(parser);
    }
    if (id == ID_CRCS) {
        read_crcs(parser, count, NULL);
        id = read_byte(parser);
    }
    require(parser, id == ID_END);
}

/* Returns how many inputs it has. */
static uint64_t read_coder(struct parser *parser, struct streams *streams)
{
    enum { ID_LENGTH = 0x0f, HAS_STREAM_COUNTS = 0x10, HAS_PROPERTIES = 0x20 };
    unsigned flags = read_byte(parser);
    streams->method = 0;
    for (unsigned i = 0; i < (flags & ID_LENGTH); i++)
        streams->method = streams->method << 8 | read_byte(parser);
    streams->is_encrypted |= streams->method == METHOD_AES;
    uint64_t in = flags & HAS_STREAM_COUNTS ? read_number(parser) : 1;
    uint64_t out = flags & HAS_STREAM_COUNTS ? read_number(parser) : 1;
    require(parser, in && in <= CODER_LIMIT && out == 1);
    uint64_t length = flags & HAS_PROPERTIES ? read_number(parser) : 0;
    streams->property_count = MIN(length, sizeof streams->properties);
    for (uint64_t i = 0; i < length && !parser->has_failed; i++)
        streams->properties[i % sizeof streams->properties] = read_byte(parser);
    return in;
}

static void read_block(struct parser *parser, struct streams *streams)
{
    uint64_t coders = read_number(parser), inputs = 0;
    require(parser, coders && coders <= CODER_LIMIT);
    for (uint64_t i = 0; i < coders && !parser->has_failed; i++)
        inputs += read_coder(parser, streams);
    uint64_t bindings = coders - 1, packed_streams = inputs - bindings;
    read_numbers(parser, 2 * bindings + (packed_streams > 1 ? packed_streams : 0));
    streams->coder_count += coders;
    streams->input_count += inputs;
    limit_count(parser, streams->input_count / INPUTS_PER_MEMBER);
}

static void read_unpack_info(struct parser *parser, struct streams *streams)
{
    require(parser, read_byte(parser) == ID_BLOCKS);
    streams->block_count = limit_count(parser, read_number(parser));
    require(parser, !read_byte(parser)); /* the blocks are not described elsewhere */
    for (uint64_t i = 0; i < streams->block_count && !parser->has_failed; i++)
        read_block(parser, streams);
    require(parser, read_byte(parser) == ID_CODER_SIZES);
    streams->size = read_numbers(parser, streams->coder_count);
    uint8_t id = read_byte(parser);
    if (id == ID_CRCS) {
        read_crcs(parser, streams->block_count, &streams->has_crc);
        id = read_byte(parser);
    }
    require(parser, id == ID_END);
}

static void read_substreams(struct parser *parser, const struct streams *streams)
{
    uint8_t id = read_byte(parser);
    uint64_t total = 0, size_count = 0, crc_count = 0;
    for (uint64_t i = 0; i < streams->block_count && !parser->has_failed; i++) {
        uint64_t count = id == ID_SUBSTREAM_COUNTS ? limit_count(parser, read_number(parser)) : 1;
        total = limit_count(parser, total + count);
        size_count += count ? count - 1 : 0;
        crc_count += count == 1 && i < streams->has_crc.length && streams->has_crc.data[i] ? 0 : count;
    }
    if (id == ID_SUBSTREAM_COUNTS)
        id = read_byte(parser);
    if (id == ID_SIZES) {
        read_numbers(parser, size_count);
        id = read_byte(parser);
    }
    if (id == ID_CRCS) {
        read_crcs(parser, crc_count, NULL);
        id = read_byte(parser);
    }
    require(parser, id == ID_END);
}

static struct streams read_streams(struct parser *parser)
{
    struct streams streams = { 0 };
    uint8_t id = read_byte(parser);
    if (id == ID_PACK_INFO) {
        read_pack_info(parser, &streams);
        id = read_byte(parser);
    }
    if (id == ID_UNPACK_INFO) {
        read_unpack_info(parser, &streams);
        id = read_byte(parser);
    }
    if (id == ID_SUBSTREAMS) {
        read_substreams(parser, &streams);
        id = read_byte(parser);
    }
    require(parser, id == ID_END);
    buffer_free(&streams.has_crc);
    return streams;
}

/* It stops at the number of files, since what follows takes memory only by that and by its own length. */
static void read_directory(struct parser *parser)
{
    uint8_t id = read_byte(parser);
    if (id == ID_MAIN_STREAMS) {
        read_streams(parser);
        id = read_byte(parser);
    }
    if (id == ID_FILES)
        limit_count(parser, read_number(parser));
    require(parser, id == ID_FILES || id == ID_END);
}

/* Room for UTF-16 names, and for each file's sizes, times and CRC. */
static void limit_directory_size(struct parser *parser, uint64_t size)
{
    int64_t limit = 2 * parser->index->budget->name_limit + 64 * parser->index->budget->entry_limit;
    if (parser->has_failed || size <= (uint64_t)limit)
        return;
    error_set(parser->limit_error, 0,
              "the 7z archive's directory is larger than the limit of %s for its size",
              label_size(limit).text);
    parser->has_failed = parser->has_met_limit = parser->index->has_met_limit = true;
}

struct lzma_input {
    struct stream stream;
    struct reader *packed;
    lzma_stream state;
    uint64_t left;
};

/* Damage ends the stream early, which the parser takes for damage. */
static ssize_t read_lzma(struct stream *stream, void *data, size_t size, struct error *err)
{
    (void)err;
    struct lzma_input *input = (struct lzma_input *)stream;
    size = (size_t)MIN(size, input->left);
    input->state.next_out = data;
    input->state.avail_out = size;
    for (lzma_ret result = LZMA_OK; result == LZMA_OK && size && input->state.avail_out == size;) {
        struct span packed = reader_peek(input->packed, 1);
        input->state.next_in = (const uint8_t *)packed.at;
        input->state.avail_in = packed.length;
        result = lzma_code(&input->state, LZMA_RUN);
        reader_skip(input->packed, packed.length - input->state.avail_in);
    }
    input->left -= size - input->state.avail_out;
    return (ssize_t)(size - input->state.avail_out);
}

static bool start_lzma(struct lzma_input *input, const struct streams *streams)
{
    lzma_filter filters[] = { { streams->method == METHOD_LZMA ? LZMA_FILTER_LZMA1 : LZMA_FILTER_LZMA2,
                                NULL },
                              { LZMA_VLI_UNKNOWN, NULL } };
    if (lzma_properties_decode(filters, NULL, streams->properties, streams->property_count) != LZMA_OK)
        return false;
    lzma_options_lzma *options = filters[0].options;
    options->dict_size = (uint32_t)MAX(MIN(options->dict_size, streams->size), LZMA_DICT_SIZE_MIN);
    bool is_started = lzma_raw_decoder(&input->state, filters) == LZMA_OK;
    free(options);
    return is_started;
}

/* Reads the directory that the parser's reader gives packed. */
static void read_packed_directory(struct parser *parser, const struct streams *streams)
{
    struct lzma_input input = { { read_lzma }, &parser->reader, LZMA_STREAM_INIT, streams->size };
    struct parser inner = { .index = parser->index, .limit_error = parser->limit_error };
    reader_open(&inner.reader, streams->method == METHOD_COPY ? &parser->reader.stream : &input.stream);
    require(&inner, streams->method == METHOD_COPY || start_lzma(&input, streams));
    require(&inner, read_byte(&inner) == ID_DIRECTORY);
    read_directory(&inner);
    parser->has_failed = inner.has_failed;
    parser->has_met_limit = inner.has_met_limit;
    reader_close(&inner.reader);
    lzma_end(&input.state);
}

/* Offsets count from the end of the start header. False if the file is too short. */
static bool move_to(struct parser *parser, struct archive_range *range, uint64_t offset, uint64_t size)
{
    uint64_t room = (uint64_t)(range->file->size - START_HEADER_BYTES);
    if (offset > room || size > room - offset)
        return false;
    range->offset = START_HEADER_BYTES + (int64_t)offset;
    range->end = range->offset + (int64_t)size;
    reader_restart(&parser->reader);
    return true;
}

static void follow_to_packed_directory(struct archive_store *archive, struct parser *parser,
                                       struct archive_range *range)
{
    struct streams streams = read_streams(parser);
    limit_directory_size(parser, streams.size);
    if (parser->has_failed)
        return;
    bool is_supported =
        streams.coder_count == 1 &&
        (streams.method == METHOD_COPY || streams.method == METHOD_LZMA || streams.method == METHOD_LZMA2);
    if (streams.is_encrypted)
        archive_set_damage(archive, ARCHIVE_ENCRYPTED,
                           "the 7z archive is encrypted; unpack it with its password, and verify the folder");
    else if (!is_supported)
        archive_set_damage(archive, ARCHIVE_UNKNOWN_METHOD,
                           "the 7z archive's directory is packed with a method that is not supported; unpack "
                           "it, and verify the folder");
    else if (move_to(parser, range, streams.offset, streams.packed_size))
        read_packed_directory(parser, &streams);
    else
        parser->has_failed = true;
}

static void read_from_start(struct archive_store *archive, struct parser *parser, struct archive_range *range)
{
    struct span start = reader_peek(&parser->reader, START_HEADER_BYTES);
    if (archive_type_of_content(start) != ARCHIVE_7Z) {
        archive_set_damage(archive, ARCHIVE_DAMAGED, "it is not a 7z archive: it does not start like one");
        return;
    }
    uint64_t offset = zip_number(start, 12, 8), size = zip_number(start, 20, 8);
    require(parser, zip_number(start, 8, 4) == crc32_gzip_refl(0, (const uint8_t *)start.at + 12, 20));
    if (parser->has_failed || !size)
        return;
    if (!move_to(parser, range, offset, size)) {
        archive_set_damage(archive, ARCHIVE_DAMAGED,
                           "the 7z archive stops early: the transfer was probably cut short");
        return;
    }
    limit_directory_size(parser, size);
    uint8_t id = read_byte(parser);
    require(parser, id == ID_DIRECTORY || id == ID_PACKED_DIRECTORY);
    if (id == ID_PACKED_DIRECTORY)
        follow_to_packed_directory(archive, parser, range);
    else
        read_directory(parser);
}

bool seven_zip_check_limits(struct archive_store *archive, struct error *err)
{
    struct archive_range range = archive_range(&archive->file, 0, START_HEADER_BYTES);
    struct parser parser = { .index = &archive->index, .limit_error = err };
    reader_open(&parser.reader, &range.stream);
    read_from_start(archive, &parser, &range);
    bool is_read = !parser.reader.failed;
    if (!is_read)
        *err = parser.reader.error;
    else if (parser.has_failed && !parser.has_met_limit)
        archive_set_damage(archive, ARCHIVE_DAMAGED, "the 7z archive's directory is damaged");
    reader_close(&parser.reader);
    return is_read && !parser.has_met_limit;
}
