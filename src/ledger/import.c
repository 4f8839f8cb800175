/* Reading a folder or a checksum file of what was processed before. */
#include "sumsight/ledger.h"
#include "sumsight/verify.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct history {
    const struct import *import;
    VECTOR(struct named_content) files;
    struct arena arena;
    struct buffer name;
    const struct run *run;
    struct error *err;
    bool failed;
};

/* The file's name is in history->name. */
static void add_file(struct history *history, const struct content_id *content)
{
    struct span name = span_of(buffer_string(&history->name));
    while (span_starts_nocase(name, "./"))
        name = span_from(name, 2);
    char *path = path_join(history->import->prefix && name.length ? history->import->prefix : "", name.at);
    struct digest *digests = arena_alloc(&history->arena, content->digest_count * sizeof *digests);
    memcpy(digests, content->digests, content->digest_count * sizeof *digests);
    PUSH(history->files, (struct named_content){ arena_text(&history->arena, path),
                                                 { content->size, digests, content->digest_count } });
    free(path);
    buffer_cut(&history->name, 0);
}

static void add_node(void *context, struct node *node)
{
    struct history *history = context;
    if (node->status == STATUS_ERROR && !history->failed) {
        struct verdict verdict = { 0 };
        run_verdict(history->run, node, history->import->path, &verdict);
        history->failed = !FAIL(history->err, 0, "%s: %s", verdict.path, verdict.reason);
        verdict_free(&verdict);
    }
    struct cached_digests memory = { 0 };
    if (node->kind == NODE_FILE && node_cached_digests(node, &memory)) {
        node_path(&history->name, node, NULL);
        add_file(history, &(struct content_id){ node->size, memory.digests.items, memory.digests.count });
    }
    free(memory.digests.items);
}

static bool read_folder(struct history *history)
{
    struct method methods[] = { method_of(ALG_SHA256), method_of(ALG_SHA1), method_of(ALG_MD5) };
    const char *own[] = { ".sumsight-*" }; /* staged and rejected files were not processed */
    struct run_options options = { .no_sidecars = true,
                                   .always = { methods, COUNT(methods), COUNT(methods) },
                                   .tree.excludes = { own, 1, 1 } };
    struct run *run = run_open(history->import->path, &options, history->err);
    if (!run)
        return false;
    run_request(run, &(struct request){ .folder = "", .recursive = true });
    while (!run_wait(run, 60))
        continue;
    history->run = run;
    run_lock(run);
    run_visit(run_tree(run)->root, add_node, history);
    run_unlock(run);
    run_close(run);
    return !history->failed;
}

static bool add_entry(struct history *history, const struct entry *entry, bool is_only_one)
{
    const char *path = history->import->path;
    struct digest digests[16];
    struct content_id content = { -1, digests, 0 };
    if (entry->flags & ENTRY_OTHER_VERSION)
        return true;
    for (const struct claim *claim = entry->claims; claim; claim = claim->next) {
        if (claim->flags & (CLAIM_UNPACKED | CLAIM_SIZE_IN_KIB))
            continue;
        content.size = MAX(content.size, claim->size);
        if (claim->length < STRONG_DIGEST_BYTES || claim->algorithm == ALG_ETAG ||
            content.digest_count == COUNT(digests))
            continue;
        struct digest *digest = &digests[content.digest_count++];
        digest->method = (struct method){ .algorithm = claim->algorithm, .length = claim->length };
        memcpy(digest->bytes, claim->bytes, claim->length);
    }
    if (!content.digest_count)
        return entry->flags & (ENTRY_DOUBTFUL | ENTRY_ALTERNATIVE) ||
               FAIL(history->err, 0,
                    "%s: line %u: only a digest of 128 bits or more, such as MD5, identifies a file; import "
                    "a better list, or the files themselves",
                    path, entry->claims ? entry->claims->line : 0);
    if (!(entry->flags & ENTRY_NAMELESS))
        entry_name_for_report(&history->name, span_of(entry->name), entry->flags);
    else if (is_only_one)
        buffer_add(&history->name, path_base(path), sidecar_name_of(path_base(path)).subject_length);
    add_file(history, &content);
    return true;
}

static bool read_list(struct history *history)
{
    const char *path = history->import->path;
    struct fd_stream file =
        fd_stream(strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO));
    if (file.fd < 0)
        return FAIL(history->err, errno, "cannot read %s", path);
    struct parse_options options = { .name = path_base(path),
                                     .assume_list = true,
                                     .encoding = history->import->encoding };
    struct parsed parsed;
    sidecar_parse(&file.stream, &options, &parsed);
    close(file.fd);
    bool ok = !parsed.damage_count || FAIL(history->err, 0, "%s: %s", path, buffer_string(&parsed.problem));
    for (size_t i = 0; ok && i < parsed.entries.count; i++)
        ok = add_entry(history, &parsed.entries.items[i],
                       parsed.entries.count == 1 || parsed.entries.items[1].flags & ENTRY_MENTION);
    parsed_free(&parsed);
    return ok;
}

static bool record(struct ledger *ledger, const struct history *history, struct import *import,
                   struct error *err)
{
    struct feed feed;
    if (!ledger_open_feed(ledger, import->feed, &feed, err) ||
        !ledger_lock_feed(ledger, &feed, import->feed, err))
        return false;
    ledger_begin(ledger, true);
    import->found = history->files.count;
    EACH (i, history->files) {
        const struct named_content *file = &history->files.items[i];
        import->added += ledger_adopt(ledger, &feed, file->name, &file->content, "import");
    }
    char *detail = xformat("%zu of %zu files from %s", import->added, import->found, import->path);
    ledger_log(ledger, feed.id, &(struct log_entry){ .event = "import", .detail = detail });
    free(detail);
    return ledger_commit(ledger, err);
}

bool ledger_import(const char *ledger_file, struct import *import, struct error *err)
{
    struct history history = { .import = import, .err = err };
    bool ok = feed_name_check(import->feed, err) &&
              (path_is_folder(import->path) ? read_folder(&history) : read_list(&history));
    if (ok && !history.files.count)
        ok = FAIL(err, 0, "%s: there are no files in it to import", import->path);
    struct ledger *ledger = ok ? ledger_open(ledger_file, LEDGER_CREATE, err) : NULL;
    ok = ledger && record(ledger, &history, import, err);
    ledger_close(ledger);
    free(history.files.items);
    buffer_free(&history.name);
    arena_free(&history.arena);
    return ok;
}
