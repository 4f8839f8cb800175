#include "sumsight/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

bool digest_file(const char *path, const struct methods *methods, struct digests *digests,
                 struct content_id *content, struct error *err)
{
    struct fd_stream file = fd_stream(open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC));
    if (file.fd < 0)
        return FAIL(err, errno, "cannot read %s", path);
    struct hashers hashers = { 0 };
    hashers_add_all(&hashers, methods);
    char block[128 * KIB];
    int64_t size = 0;
    ssize_t got;
    for (; (got = file.stream.read(&file.stream, block, sizeof block, err)) > 0; size += got)
        hashers_update(&hashers, (struct span){ block, (size_t)got });
    digests->count = 0;
    hashers_finish(&hashers, digests);
    *content = (struct content_id){ size, digests->items, digests->count };
    free(hashers.items);
    close(file.fd);
    return !got || FAIL(err, err->errnum, "cannot read %s", path);
}
