/* What the last bytes of an xz or bzip2 file show of whether it was cut, with no unpacking. */
#include "evidence.h"

#define BZIP2_MARK 0x177245385090
#define BZIP2_MARK_MASK 0xffffffffffff
#define BZIP2_CRC_BYTES 4

/* How many bits differ from the mark, for the best of the eight places where it may end in the last byte. */
static int distance_from_bzip2_mark(uint64_t bits)
{
    int least = 64;
    for (int shift = 0; shift < 8; shift++)
        least = MIN(least, __builtin_popcountll((bits >> shift & BZIP2_MARK_MASK) ^ BZIP2_MARK));
    return least;
}

static enum end_marker find_bzip2_marker(struct span tail)
{
    uint64_t bits = 0;
    int distance = 64;
    bool is_elsewhere = false;
    for (size_t i = 0; i + BZIP2_CRC_BYTES < tail.length; i++) {
        bits = bits << 8 | (unsigned char)tail.at[i];
        distance = distance_from_bzip2_mark(bits);
        is_elsewhere |= !distance;
    }
    return distance <= 1 ? MARKER_AT_END : distance <= 8 || is_elsewhere ? MARKER_UNCLEAR : MARKER_ABSENT;
}

/* A footer ends in a zero, the type of check, and "YZ". */
static enum end_marker find_xz_marker(struct span tail)
{
    const unsigned char *at = (const unsigned char *)tail.at;
    int fitting = 0;
    bool is_elsewhere = false;
    for (size_t i = 0; i + 4 <= tail.length; i++) {
        fitting = !at[i] + (at[i + 1] < 16) + (at[i + 2] == 'Y') + (at[i + 3] == 'Z');
        is_elsewhere |= fitting == 4;
    }
    return fitting == 4 ? MARKER_AT_END : fitting == 3 || is_elsewhere ? MARKER_UNCLEAR : MARKER_ABSENT;
}

enum end_marker end_marker_find(enum compression compression, struct span tail)
{
    return compression == COMPRESSION_XZ      ? find_xz_marker(tail)
           : compression == COMPRESSION_BZIP2 ? find_bzip2_marker(tail)
                                              : MARKER_UNCLEAR;
}
