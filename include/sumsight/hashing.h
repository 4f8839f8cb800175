/* Several digests of one stream, computed on other threads while the caller fetches the next block.
 * An object belongs to one thread, and serves any number of streams in turn. */
#ifndef SUMSIGHT_HASHING_H
#define SUMSIGHT_HASHING_H

#include "sumsight/digest.h"

struct hashing *hashing_new(void);
void hashing_free(struct hashing *hashing);
/* Every start needs a finish. */
void hashing_start(struct hashing *hashing, const struct methods *methods);
/* Reads and hashes one block, which is valid until the next call. Returns its length, 0 at the end of the
 * source, or -1. After either of those, another source may continue the stream. */
ssize_t hashing_pull(struct hashing *hashing, struct stream *stream, const char **block, struct error *err);
/* Pulls all that a descriptor has left. */
bool hashing_pull_all(struct hashing *hashing, int fd, struct error *err);
/* The digests are in the order of the methods, and valid until the next start. */
struct content_id hashing_finish(struct hashing *hashing);
/* All three steps, for a file on disk. A failure sets err->errnum. */
bool hashing_of_file(struct hashing *hashing, const char *path, const struct methods *methods,
                     struct content_id *content, struct error *err);

#endif
