/* Reading a folder or a checksum file of what was processed before. */
#include "sumsight/intake.h"
#include "sumsight/results.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct importer {
    const struct import *import;
    VECTOR(struct named_content) files;
    struct arena arena;
    struct buffer name;
    struct run *run;
    struct error *err;
    bool failed;
};

/* The file's name is in importer->name. */
static void add_file(struct importer *importer, const struct content_id *content)
{
    struct span name = span_of(buffer_string(&importer->name));
    while (span_starts_nocase(name, "./"))
        name = span_from(name, 2);
    char *path = path_join(importer->import->prefix && name.length ? importer->import->prefix : "", name.at);
    struct digest *digests = arena_alloc(&importer->arena, content->digest_count * sizeof *digests);
    memcpy(digests, content->digests, content->digest_count * sizeof *digests);
    PUSH(importer->files, (struct named_content){ arena_text(&importer->arena, path),
                                                  { content->size, digests, content->digest_count } });
    free(path);
    buffer_cut(&importer->name, 0);
}

static void add_node(void *context, struct node *node, const struct node_state *state)
{
    struct importer *importer = context;
    if (state->status == STATUS_ERROR && !importer->failed) {
        struct verdict verdict = { 0 };
        results_verdict(importer->run, node, importer->import->path, &verdict);
        importer->failed = !FAIL(importer->err, 0, "%s: %s", verdict.path, verdict.reason);
        verdict_free(&verdict);
    }
    struct cached_digests cached = { 0 };
    if (node->kind == NODE_FILE && results_digests(importer->run, node, &cached)) {
        node_path(&importer->name, node, NULL);
        add_file(importer, &(struct content_id){ node->size, cached.digests.items, cached.digests.count });
    }
    free(cached.digests.items);
}

static bool read_folder(struct importer *importer)
{
    struct method methods[] = { method_of(ALG_SHA256), method_of(ALG_SHA1), method_of(ALG_MD5) };
    const char *own[] = { ".sumsight-*" }; /* staged and rejected files were not processed */
    struct run_options options = { .mode = RUN_MANIFEST,
                                   .always = { methods, COUNT(methods), COUNT(methods) },
                                   .tree.excludes = { own, 1, 1 } };
    struct run *run = run_open(importer->import->path, &options, importer->err);
    if (!run)
        return false;
    run_request(run, &(struct request){ .folder = "", .recursive = true });
    while (!run_wait(run, 60))
        continue;
    importer->run = run;
    results_visit(run, run_tree(run)->root, ANY_STATUS, add_node, importer);
    run_close(run);
    return !importer->failed;
}

static bool add_entry(struct importer *importer, const struct entry *entry, bool is_only_one)
{
    const char *path = importer->import->path;
    struct digest digests[16];
    struct content_id content = { -1, digests, 0 };
    if (entry->flags & ENTRY_OTHER_VERSION)
        return true;
    for (const struct claim *claim = entry->claims; claim; claim = claim->next) {
        if (claim->flags & (CLAIM_UNPACKED | CLAIM_SIZE_IN_BLOCKS))
            continue;
        content.size = MAX(content.size, claim->size);
        if (claim->length < STRONG_DIGEST_BYTES || algorithm_is_composite(claim->algorithm) ||
            content.digest_count == COUNT(digests))
            continue;
        struct digest *digest = &digests[content.digest_count++];
        digest->method = (struct method){ .algorithm = claim->algorithm, .length = claim->length };
        memcpy(digest->bytes, claim->bytes, claim->length);
    }
    if (!content.digest_count)
        return entry->flags & (ENTRY_DOUBTFUL | ENTRY_ALTERNATIVE) ||
               FAIL(importer->err, 0,
                    "%s: line %u: only a digest of 128 bits or more, such as MD5, identifies a file; import "
                    "a better list, or the files themselves",
                    path, entry->claims ? entry->claims->line : 0);
    if (!(entry->flags & ENTRY_NAMELESS))
        entry_name_for_report(&importer->name, span_of(entry->name), entry->flags);
    else if (is_only_one)
        buffer_add(&importer->name, path_base(path), sidecar_name_of(path_base(path)).subject_length);
    add_file(importer, &content);
    return true;
}

static bool read_list(struct importer *importer)
{
    const char *path = importer->import->path;
    struct fd_stream file =
        fd_stream(strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO));
    if (file.fd < 0)
        return FAIL(importer->err, errno, "cannot read %s", path);
    struct parse_options options = { .name = path_base(path),
                                     .assume_list = true,
                                     .encoding = importer->import->encoding };
    struct parsed parsed;
    sidecar_parse(&file.stream, &options, &parsed);
    close(file.fd);
    bool ok = !parsed.damage_count || FAIL(importer->err, 0, "%s: %s", path, buffer_string(&parsed.problem));
    for (size_t i = 0; ok && i < parsed.entries.count; i++)
        ok = add_entry(importer, &parsed.entries.items[i],
                       parsed.entries.count == 1 || parsed.entries.items[1].flags & ENTRY_MENTION);
    parsed_free(&parsed);
    return ok;
}

static bool record_files(struct ledger *ledger, const struct importer *importer, struct import *import,
                         struct error *err)
{
    struct feed feed;
    if (!ledger_open_feed(ledger, import->feed, &feed, err) ||
        !ledger_lock_feed(ledger, &feed, import->feed, err))
        return false;
    ledger_begin(ledger, true);
    import->found = importer->files.count;
    EACH (i, importer->files) {
        const struct named_content *file = &importer->files.items[i];
        import->added += ledger_adopt(ledger, &feed, file->name, &file->content, "import");
    }
    char *detail = xformat("%zu of %zu file%s from %s", import->added, import->found,
                           label_plural((int64_t)import->found), import->path);
    ledger_log(ledger, feed.id, &(struct log_entry){ .event = "import", .detail = detail });
    free(detail);
    return ledger_commit(ledger, err);
}

bool intake_import(const char *ledger_file, struct import *import, struct error *err)
{
    struct importer importer = { .import = import, .err = err };
    bool ok = feed_name_check(import->feed, err) &&
              (path_is_folder(import->path) ? read_folder(&importer) : read_list(&importer));
    if (ok && !importer.files.count)
        ok = FAIL(err, 0, "%s: there are no files in it to import", import->path);
    struct ledger *ledger = ok ? ledger_open(ledger_file, LEDGER_CREATE, err) : NULL;
    ok = ledger && record_files(ledger, &importer, import, err);
    ledger_close(ledger);
    free(importer.files.items);
    buffer_free(&importer.name);
    arena_free(&importer.arena);
    return ok;
}
