/* The named formats. named.h explains the columns. */
#include "named.h"

const struct named_format named_formats[] = {
    {
        .name = "Media Hash List",
        .head_mark = "<hashlist",
        .marks = "hashlist",
        /* The digests of folders, other histories, and facts about the copying. */
        .skipped = "directoryhash roothash references ignore creatorinfo processinfo",
        .renamed = "hashlist=item hashes=item hash=item hashdate=item",
        .reshape = mhl_reshape,
    },
    {
        .name = "STAC",
        .head_mark = "\"stac_version\"",
        .marks = "stac_version",
        .skipped = "links stac_extensions", /* they lead to other catalogues */
    },
};

const size_t named_format_count = COUNT(named_formats);
