/* The saved state of `rows changes`. Its closing check is put right first, so that what lies behind is
 * reached. */
#include "fuzz.h"
#include "sumsight/rows.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

struct memory_file {
    int fd;
    char path[32];
};

static struct memory_file memory_file(struct span content)
{
    struct memory_file file = { memfd_create("fuzz", 0) };
    if (write(file.fd, content.at, content.length) != (ssize_t)content.length)
        abort();
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

static bool finish(struct row_sink *sink, struct error *err)
{
    (void)sink, (void)err;
    return true;
}

static bool require_whole_rows(struct row_sink *sink, struct span text, struct error *err)
{
    if (table_whole_records(text, ',') != text.length)
        abort();
    return finish(sink, err);
}

static void compare(const char *state_path, const char *table)
{
    struct memory_file delivery = memory_file(span_of(table));
    const struct row_options options = { .sheet.jobs = 1, .keys = { (const char *[]){ "id" }, 1, 1 } };
    struct change_options change = { .state_path = state_path, .dry_run = true };
    struct error err = { 0 };
    deletion_limit_parse(&change.max_deleted, "100%");
    if (!rows_changes(delivery.path, &options, &change,
                      &(struct row_sink){ require_whole_rows, finish, NULL }, &(struct change_counts){ 0 },
                      &err) &&
        !*err.text)
        abort();
    close(delivery.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    XXH128_canonical_t check;
    struct buffer content = { 0 };
    buffer_add(&content, data, size - MIN(size, sizeof check));
    XXH128_canonicalFromHash(&check, XXH3_128bits(content.data, content.length));
    buffer_add(&content, &check, sizeof check);
    struct memory_file state = memory_file((struct span){ content.data, content.length });
    compare(state.path, "id,name,city\n1,Ada,Lyon\n2,Bo,Turin\n5,Ed,Porto\n");
    compare(state.path, "");
    close(state.fd);
    buffer_free(&content);
    return 0;
}
