#include "sumsight/hashing.h"

#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define BLOCK_BYTES MIB
#define WORTH_A_THREAD (128 * KIB)
#define LONGEST_FILL_SECONDS 0.1 /* what a slow source has sent should not stay in memory */

struct hashing {
    struct thread_pool *workers;
    VECTOR(struct hasher) hashers;
    VECTOR(struct digest) digests;
    char *filling, *filled;
    int64_t size;
    ssize_t last_read; /* an end or a failure waits here until the bytes before it are handed over */
    struct error error;
};

struct hashing *hashing_new(void)
{
    struct hashing *hashing = xcalloc(1, sizeof *hashing);
    hashing->workers = thread_pool_new(MIN(os_core_count(), 4));
    hashing->filling = xmalloc(BLOCK_BYTES);
    hashing->filled = xmalloc(BLOCK_BYTES);
    return hashing;
}

void hashing_free(struct hashing *hashing)
{
    if (!hashing)
        return;
    thread_pool_free(hashing->workers);
    free(hashing->hashers.items);
    free(hashing->digests.items);
    free(hashing->filling);
    free(hashing->filled);
    free(hashing);
}

void hashing_start(struct hashing *hashing, const struct methods *methods)
{
    hashing->hashers.count = 0;
    hashing->size = 0;
    hashing->last_read = 1;
    while (hashing->hashers.count < methods->count)
        PUSH(hashing->hashers, (struct hasher){ 0 });
    EACH (i, *methods)
        hasher_start(&hashing->hashers.items[i], methods->items[i]);
}

static void hash_block(void *context, void *hasher, size_t length)
{
    hasher_update(hasher, ((struct hashing *)context)->filled, length);
}

static size_t fill(struct hashing *hashing, struct stream *stream)
{
    size_t length = 0;
    double deadline = clock_seconds() + LONGEST_FILL_SECONDS;
    while (hashing->last_read > 0 && length < BLOCK_BYTES && (!length || clock_seconds() < deadline)) {
        hashing->last_read =
            stream->read(stream, hashing->filling + length, BLOCK_BYTES - length, &hashing->error);
        length += (size_t)MAX(hashing->last_read, 0);
    }
    return length;
}

ssize_t hashing_pull(struct hashing *hashing, struct stream *stream, const char **block, struct error *err)
{
    size_t length = fill(hashing, stream);
    if (!length) {
        ssize_t ending = hashing->last_read;
        hashing->last_read = 1;
        if (ending)
            *err = hashing->error;
        return ending;
    }
    thread_pool_wait(hashing->workers);
    char *spare = hashing->filled;
    *block = hashing->filled = hashing->filling;
    hashing->filling = spare;
    hashing->size += (int64_t)length;
    EACH (i, hashing->hashers)
        if (length < WORTH_A_THREAD)
            hash_block(hashing, &hashing->hashers.items[i], length);
        else
            thread_pool_add(hashing->workers, hash_block, hashing, &hashing->hashers.items[i], length);
    return (ssize_t)length;
}

bool hashing_pull_all(struct hashing *hashing, int fd, struct error *err)
{
    struct fd_stream file = fd_stream(fd);
    const char *block;
    ssize_t got;
    while ((got = hashing_pull(hashing, &file.stream, &block, err)) > 0)
        continue;
    return !got;
}

struct content_id hashing_finish(struct hashing *hashing)
{
    thread_pool_wait(hashing->workers);
    hashing->digests.count = 0;
    EACH (i, hashing->hashers) {
        struct digest digest;
        hasher_finish(&hashing->hashers.items[i], &digest);
        PUSH(hashing->digests, digest);
    }
    return (struct content_id){ hashing->size, hashing->digests.items, hashing->digests.count };
}

bool hashing_of_file(struct hashing *hashing, const char *path, const struct methods *methods,
                     struct content_id *content, struct error *err)
{
    int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return FAIL(err, errno, "cannot read %s", path);
    hashing_start(hashing, methods);
    bool whole = hashing_pull_all(hashing, fd, err);
    *content = hashing_finish(hashing);
    close(fd);
    return whole || FAIL(err, err->errnum, "cannot read %s", path);
}
