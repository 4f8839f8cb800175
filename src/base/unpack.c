/* The compression libraries are used directly because libarchive does not check a gzip member's CRC. */
#include "sumsight/base.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#define WINDOW_LIMIT_LOG 31 /* zstd --long=31, the largest that the format's own tool writes */

enum step { STEP_MORE, STEP_MEMBER_END, STEP_DAMAGED };

/* A step consumes the front of `in` and fills the front of `out`, and leaves what remains of each. */
struct transfer {
    const char *in;
    size_t in_left;
    char *out;
    size_t out_left;
};

struct unpacker {
    struct stream stream;
    struct reader *from;
    const struct codec *codec;
    bool in_member, any_member;
    enum unpack_fault fault;
    int64_t produced_bytes, limit_bytes;
    union {
        struct {
            z_stream header;
            struct inflate_state *body; /* NULL until the header has been read */
        } gzip;
        bz_stream bzip2;
        lzma_stream xz;
        ZSTD_DCtx *zstd;
    } state;
};

static void advance(struct transfer *t, size_t in_left, size_t out_left)
{
    t->in += t->in_left - in_left;
    t->out += t->out_left - out_left;
    t->in_left = in_left;
    t->out_left = out_left;
}

/* ISA-L inflates two to three times as fast as zlib. The header is left to zlib, since ISA-L 2.30 loses its
 * place in one that comes in pieces. */
static bool gzip_start(struct unpacker *u)
{
    return inflateInit2(&u->state.gzip.header, 16 + MAX_WBITS) == Z_OK;
}

static enum step gzip_read_header(struct unpacker *u, struct transfer *t)
{
    enum { AT_BLOCK_START = 128 };
    z_stream *z = &u->state.gzip.header;
    z->next_in = (const Bytef *)t->in;
    z->avail_in = (uInt)t->in_left;
    z->next_out = (Bytef *)t->out;
    z->avail_out = 0;
    int result = inflate(z, Z_BLOCK);
    advance(t, z->avail_in, t->out_left);
    if (result == Z_MEM_ERROR)
        memory_exhausted();
    if (result != Z_OK && result != Z_BUF_ERROR)
        return STEP_DAMAGED;
    if (z->data_type & AT_BLOCK_START) {
        u->state.gzip.body = xmalloc(sizeof *u->state.gzip.body);
        isal_inflate_init(u->state.gzip.body);
        u->state.gzip.body->crc_flag = ISAL_GZIP_NO_HDR_VER;
    }
    return STEP_MORE;
}

static enum step gzip_step(struct unpacker *u, struct transfer *t)
{
    struct inflate_state *z = u->state.gzip.body;
    if (!z)
        return gzip_read_header(u, t);
    z->next_in = (uint8_t *)t->in;
    z->avail_in = (uint32_t)t->in_left;
    z->next_out = (uint8_t *)t->out;
    z->avail_out = (uint32_t)t->out_left;
    int result = isal_inflate(z);
    /* After an error ISA-L's counts are wrong, but its pointers are not. */
    advance(t, result ? t->in_left : z->avail_in, t->out_left - (size_t)((char *)z->next_out - t->out));
    if (result != ISAL_DECOMP_OK)
        return STEP_DAMAGED;
    return z->block_state == ISAL_BLOCK_FINISH ? STEP_MEMBER_END : STEP_MORE;
}

static void gzip_stop(struct unpacker *u)
{
    inflateEnd(&u->state.gzip.header);
    free(u->state.gzip.body);
}

static bool zstd_start(struct unpacker *u)
{
    u->state.zstd = ZSTD_createDCtx();
    if (u->state.zstd)
        ZSTD_DCtx_setParameter(u->state.zstd, ZSTD_d_windowLogMax, WINDOW_LIMIT_LOG);
    return u->state.zstd;
}

static enum step zstd_step(struct unpacker *u, struct transfer *t)
{
    ZSTD_inBuffer in = { t->in, t->in_left, 0 };
    ZSTD_outBuffer out = { t->out, t->out_left, 0 };
    size_t result = ZSTD_decompressStream(u->state.zstd, &out, &in);
    advance(t, in.size - in.pos, out.size - out.pos);
    return ZSTD_isError(result) ? STEP_DAMAGED : result ? STEP_MORE : STEP_MEMBER_END;
}

static void zstd_stop(struct unpacker *u)
{
    ZSTD_freeDCtx(u->state.zstd);
}

static bool bzip2_start(struct unpacker *u)
{
    return BZ2_bzDecompressInit(&u->state.bzip2, 0, 0) == BZ_OK;
}

static enum step bzip2_step(struct unpacker *u, struct transfer *t)
{
    bz_stream *z = &u->state.bzip2;
    z->next_in = (char *)t->in;
    z->avail_in = (unsigned)t->in_left;
    z->next_out = t->out;
    z->avail_out = (unsigned)t->out_left;
    int result = BZ2_bzDecompress(z);
    advance(t, z->avail_in, z->avail_out);
    if (result == BZ_MEM_ERROR)
        memory_exhausted();
    return result == BZ_STREAM_END ? STEP_MEMBER_END : result == BZ_OK ? STEP_MORE : STEP_DAMAGED;
}

static void bzip2_stop(struct unpacker *u)
{
    BZ2_bzDecompressEnd(&u->state.bzip2);
}

static bool xz_start(struct unpacker *u)
{
    return lzma_stream_decoder(&u->state.xz, (uint64_t)1 << WINDOW_LIMIT_LOG, 0) == LZMA_OK;
}

static enum step xz_step(struct unpacker *u, struct transfer *t)
{
    lzma_stream *z = &u->state.xz;
    z->next_in = (const uint8_t *)t->in;
    z->avail_in = t->in_left;
    z->next_out = (uint8_t *)t->out;
    z->avail_out = t->out_left;
    lzma_ret result = lzma_code(z, LZMA_RUN);
    advance(t, z->avail_in, z->avail_out);
    if (result == LZMA_MEM_ERROR)
        memory_exhausted();
    return result == LZMA_STREAM_END                       ? STEP_MEMBER_END
           : result == LZMA_OK || result == LZMA_BUF_ERROR ? STEP_MORE
                                                           : STEP_DAMAGED;
}

static void xz_stop(struct unpacker *u)
{
    lzma_end(&u->state.xz);
}

static const struct codec {
    const char *name, *suffix, *extensions;
    struct span magic;
    bool (*start)(struct unpacker *);
    enum step (*step)(struct unpacker *, struct transfer *);
    void (*stop)(struct unpacker *);
} codecs[COMPRESSION_COUNT] = {
    [COMPRESSION_GZIP] = { "gzip",
                           ".gz",
                           "gz tgz bgz gzip",
                           { "\x1f\x8b\x08", 3 },
                           gzip_start,
                           gzip_step,
                           gzip_stop },
    [COMPRESSION_ZSTD] = { "zstd",
                           ".zst",
                           "zst tzst zstd",
                           { "\x28\xb5\x2f\xfd", 4 },
                           zstd_start,
                           zstd_step,
                           zstd_stop },
    [COMPRESSION_BZIP2] = { "bzip2",
                            ".bz2",
                            "bz2 tbz tbz2",
                            { "BZh", 3 },
                            bzip2_start,
                            bzip2_step,
                            bzip2_stop },
    [COMPRESSION_XZ] = { "xz", ".xz", "xz txz", { "\3757zXZ\0", 6 }, xz_start, xz_step, xz_stop },
};

enum compression compression_of_content(struct span head)
{
    /* zstd may start with any of 16 kinds of skippable frame, as pzstd's does. Text may start with "BZh", but
     * not with a block header too. */
    if (head.length >= 4 && (head.at[0] & 0xf0) == 0x50 && !memcmp(head.at + 1, "\x2a\x4d\x18", 3))
        return COMPRESSION_ZSTD;
    if (span_starts_nocase(head, "BZh") && head.length > 4 && head.at[4] != '1' && head.at[4] != 0x17)
        return COMPRESSION_NONE;
    for (enum compression compression = COMPRESSION_GZIP; compression < COMPRESSION_COUNT; compression++)
        if (span_equal(span_to(head, codecs[compression].magic.length), codecs[compression].magic))
            return compression;
    return COMPRESSION_NONE;
}

enum compression compression_of_name(struct span name)
{
    struct span extension = path_extension(name);
    /* This is asked of every name in a tree, so most are turned away by their first letter. */
    if (!extension.length || !strchr("bgtxz", char_to_lower(extension.at[0])))
        return COMPRESSION_NONE;
    for (enum compression compression = COMPRESSION_GZIP; compression < COMPRESSION_COUNT; compression++)
        if (span_among_nocase(extension, codecs[compression].extensions))
            return compression;
    return COMPRESSION_NONE;
}

struct span compression_strip_suffix(struct span name)
{
    return compression_of_name(name) ? span_to(name, span_last_index(name, '.')) : name;
}

const char *compression_name(enum compression compression)
{
    return codecs[compression].name;
}

const char *compression_suffix(enum compression compression)
{
    return codecs[compression].suffix;
}

static void end_member(struct unpacker *u)
{
    if (u->in_member)
        u->codec->stop(u);
    u->in_member = false;
}

/* False at the end of the stream. Zeros after a member are padding, as tape drives and xz write it. */
static bool start_member(struct unpacker *u)
{
    struct span in;
    while (u->any_member && (in = reader_peek(u->from, 1)).length && !in.at[0])
        reader_skip(u->from, 1);
    if (u->any_member && !reader_peek(u->from, 1).length)
        return false;
    memset(&u->state, 0, sizeof u->state);
    if (!u->codec->start(u))
        memory_exhausted();
    u->in_member = u->any_member = true;
    return true;
}

static ssize_t report_fault(struct unpacker *u, struct error *err)
{
    if (u->from->failed) {
        u->fault = UNPACK_UNREADABLE;
        *err = u->from->error;
    } else if (u->fault == UNPACK_PAST_LIMIT) {
        error_set(err, 0, "it unpacks to more than the limit of %s", label_size(u->limit_bytes).text);
    } else {
        error_set(err, 0, "the %s stream %s", u->codec->name,
                  u->fault == UNPACK_CUT_SHORT ? "stops early" : "is damaged");
    }
    return -1;
}

static ssize_t read_unpacked(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct unpacker *u = (struct unpacker *)stream;
    while (!u->fault) {
        if (!u->in_member && !start_member(u))
            return u->from->failed ? report_fault(u, err) : 0;
        struct span in = reader_peek(u->from, 1);
        struct transfer t = { in.at, in.length, data, size };
        enum step step = u->codec->step(u, &t);
        reader_skip(u->from, in.length - t.in_left);
        size_t produced = size - t.out_left;
        u->produced_bytes += (int64_t)produced;
        if (step == STEP_MEMBER_END)
            end_member(u);
        if (step == STEP_DAMAGED)
            u->fault = UNPACK_DAMAGED;
        else if (u->produced_bytes > u->limit_bytes)
            u->fault = UNPACK_PAST_LIMIT;
        else if (step == STEP_MORE && !in.length && !produced)
            u->fault = UNPACK_CUT_SHORT;
        /* What came before the damage is given out first. */
        if (produced && u->fault != UNPACK_PAST_LIMIT)
            return (ssize_t)produced;
    }
    return report_fault(u, err);
}

struct unpacker *unpacker_open(struct reader *from, enum compression compression, int64_t limit_bytes)
{
    struct unpacker *u = xmalloc(sizeof *u);
    *u = (struct unpacker){
        .stream = { read_unpacked }, .from = from, .codec = &codecs[compression], .limit_bytes = limit_bytes
    };
    return u;
}

struct stream *unpacker_stream(struct unpacker *unpacker)
{
    return &unpacker->stream;
}

enum unpack_fault unpacker_fault(const struct unpacker *unpacker)
{
    return unpacker->fault;
}

void unpacker_close(struct unpacker *unpacker)
{
    if (unpacker)
        end_member(unpacker);
    free(unpacker);
}
