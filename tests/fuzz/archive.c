/* An archive as a folder: every file is read, in order and then from its middle, and archives inside are
 * opened too. */
#include "fuzz.h"

#include "sumsight/scan.h"

#include <stdlib.h>
#include <string.h>

/* So that a small bomb, which is within the limits, does not count as a hang. */
#define READ_LIMIT MIB
#define STEP_LIMIT 2000

/* libarchive allocates what a 7z header asks for, before it reads that much, and copes with a refusal. */
const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=1000";
}

struct memory_store {
    struct store store;
    struct span bytes;
};

static bool open_memory(struct store_file *file, struct folder_cache *cache, struct error *err)
{
    (void)cache, (void)err;
    file->size = (int64_t)((struct memory_store *)file->store)->bytes.length;
    file->stamp = 1;
    return true;
}

static ssize_t read_memory(struct store_file *file, void *data, size_t size, int64_t offset,
                           struct error *err)
{
    if (offset < 0 || offset > file->size)
        abort();
    struct span_stream rest =
        span_stream(span_from(((struct memory_store *)file->store)->bytes, (size_t)offset));
    return rest.stream.read(&rest.stream, data, size, err);
}

static void close_memory(struct store_file *file)
{
    (void)file;
}

static const struct store_ops memory_ops = { .open = open_memory,
                                             .read = read_memory,
                                             .close = close_memory };

static int steps_left;

static bool on_progress(struct archive_observer *observer, size_t bytes)
{
    (void)observer, (void)bytes;
    return --steps_left > 0;
}

static void keep_start(struct archive_observer *observer, const struct archive_member *member,
                       struct buffer *kept)
{
    (void)observer;
    char start[10];
    ssize_t got = member->content->read(member->content, start, sizeof start, &(struct error){ 0 });
    if (got > 0)
        buffer_add(kept, start, (size_t)got);
}

/* A file that reads without an error has its stated size, and the same bytes at a second read. */
static void read_file(struct tree *tree, const struct node *node)
{
    static char content[READ_LIMIT], again[16];
    struct file file;
    struct error err;
    if (!file_open(&file, tree, NULL, node, &err))
        abort();
    size_t length = 0;
    ssize_t got = 1;
    while (length < sizeof content &&
           (got = file_read_at(&file, content + length, sizeof content - length, (int64_t)length, &err)) > 0)
        length += (size_t)got;
    if ((int64_t)length > node->size || (!got && (int64_t)length != node->size))
        abort();
    if (!got && (got = file_read_at(&file, again, sizeof again, (int64_t)length / 2, &err)) > 0 &&
        memcmp(again, content + length / 2, (size_t)got) != 0)
        abort();
    file_close(&file);
}

static void open_archive(struct store *outer, const struct node *file);

static void walk(struct tree *tree, struct node *node)
{
    if (--steps_left <= 0)
        return;
    if (node->kind != NODE_FAULTY && (strchr(node->name, '/') || !strcmp(node->name, "..")))
        abort();
    if (node->kind == NODE_FILE) {
        read_file(tree, node);
        if (archive_type_of_name(node->name))
            open_archive(tree->store, node);
    } else if (node->kind == NODE_FOLDER && !node->extra->repeated && tree_scan(tree, node)) {
        for (size_t i = 0; i < node->extra->child_count; i++)
            walk(tree, node->extra->children[i]);
    }
}

static void open_archive(struct store *outer, const struct node *file)
{
    struct error err;
    struct archive_observer observer = { on_progress, keep_start };
    struct store *store = archive_store_open(&(struct archive_place){ outer, file, "", "", &observer }, &err);
    if (!store)
        return;
    struct tree *tree = tree_open_store(store, &(struct tree_options){ .follow_links = true });
    walk(tree, tree->root);
    archive_store_check(store, true, &err);
    tree_close(tree);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct memory_store memory = { { .ops = &memory_ops }, { (const char *)data, size } };
    struct arena arena = { 0 };
    steps_left = STEP_LIMIT;
    open_archive(&memory.store, node_new(&arena, NULL, span_of(size % 512 ? "x.zip" : "x.tar"), NODE_FILE));
    arena_free(&arena);
    return 0;
}
