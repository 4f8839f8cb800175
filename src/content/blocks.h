/* A file's bytes at any offset, as they are stored, unpacked, or also decoded, through a cache of fixed size.
 *
 * What can only be read from its start is read as a stream. The cache then holds the stretch before the place
 * that was asked for last, so going back starts the stream again only once for each cache's worth. */
#ifndef SUMSIGHT_CONTENT_BLOCKS_H
#define SUMSIGHT_CONTENT_BLOCKS_H

#include "sumsight/content.h"

#define BLOCK_BYTES ((int64_t)(64 * KIB))
#define CACHED_BLOCKS 256

enum layer { LAYER_STORED, LAYER_UNPACKED, LAYER_DECODED, LAYER_SUBSTITUTE };

struct block {
    char *data; /* NULL if the slot was never used */
    int64_t index;
    size_t length;
    int64_t line_ends, line_ends_before; /* the second is -1 until it is known */
    bool is_broken;                      /* it is short because of blocks.error */
};

struct blocks {
    struct stream stored; /* reads the file from its `offset` */
    struct file file;
    struct buffer stored_head; /* kept, because to read it again from a solid archive takes another pass */
    struct content_control *control;
    const struct content_options *options;
    enum compression compression;
    bool is_encoded;          /* once unpacked, it is text in another encoding than UTF-8 */
    struct buffer substitute; /* the bytes of LAYER_SUBSTITUTE, which the caller makes */

    /* The layer in use. */
    bool unpacks, decodes, substitutes, is_stream;
    int64_t size; /* -1 until a stream has ended */
    char line_end;
    bool has_broken; /* some block has */
    struct error error;
    struct block cache[CACHED_BLOCKS];
    struct buffer joined; /* for a peek that crosses blocks */

    struct stream *stream; /* NULL until it is started */
    int64_t next_index;
    struct reader packed, encoded;
    struct unpacker *unpacker;
    struct decoder *decoder;
};

/* The caller has zeroed it and set its control and options. It opens in LAYER_DECODED. */
bool blocks_open(struct blocks *blocks, struct tree *tree, struct node *node, struct error *err);
void blocks_close(struct blocks *blocks);
/* True if that layer has other bytes than the one before, so that offsets have lost their meaning. */
bool blocks_use_layer(struct blocks *blocks, enum layer layer);

/* Once the work is cancelled, whatever is not in the cache looks like the end of the file to these. */

/* At least `size` bytes, unless the file ends or breaks first. Valid until the next call. */
struct span blocks_peek(struct blocks *blocks, int64_t offset, size_t size);
/* For an offset at which a peek gives nothing: whether that is because of blocks->error. */
bool blocks_is_broken_at(struct blocks *blocks, int64_t offset);
/* Reads a stream to its end, the first time. */
int64_t blocks_size(struct blocks *blocks);
/* The number of the line that an offset is in; 0 if that would take much reading to tell. */
int64_t blocks_line_at(struct blocks *blocks, int64_t offset);
/* Where a line starts; -1 if there are fewer. */
int64_t blocks_find_line(struct blocks *blocks, int64_t line);
int64_t blocks_count_line_ends(const struct blocks *blocks, struct span text);

#endif
