/* Reading a jsonl report back. Parsing a line takes longer than verifying a small file, so blocks of lines
 * are parsed on all cores, and joined in order. */
#include "saved.h"

#include "sumsight/os.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_BYTES (128 * KIB)
#define BLOCKS_PER_ROUND 32

struct line {
    size_t start, length;
    unsigned number;
};

struct block {
    struct buffer text;
    VECTOR(struct line) lines;
    struct saved_report part;
    size_t verdict_lines; /* how many it starts with, which are in `part` */
};

struct loader {
    const char *name;
    struct saved_report *saved;
    bool has_summary;
};

/* A manifest's rows are counted as unlisted, and those of other shards are not written at all. */
static bool counts_agree(struct saved_report *saved)
{
    struct totals *totals = &saved->summary.totals;
    int64_t seen[STATUS_COUNT] = { [STATUS_SKIPPED] = saved->rows_of_other_shards };
    EACH (i, saved->verdicts) {
        const struct verdict *verdict = &saved->verdicts.items[i];
        if (!verdict->status != saved->summary.of_manifest)
            return false;
        seen[verdict->status ? verdict->status : STATUS_UNLISTED]++;
        totals->counted += verdict_is_only_counted(verdict);
        if (verdict->waiver)
            totals->waived[verdict->status]++;
        totals->bytes[verdict->status] +=
            MIN(MAX(verdict->size, 0), (INT64_MAX / 8 - totals->bytes[verdict->status]));
    }
    if (saved->summary.of_manifest)
        return seen[STATUS_UNLISTED] == totals->files[STATUS_UNLISTED];
    return !memcmp(seen + STATUS_MATCH, totals->files + STATUS_MATCH, STATUS_SKIPPED * sizeof *seen) &&
           saved->summary.sample_population <= (int64_t)saved->verdicts.count;
}

/* False at the end of the text. */
static bool fill_block(struct block *block, struct reader *text)
{
    for (struct span line; block->text.length < BLOCK_BYTES;) {
        if (!reader_line(text, &line))
            return false;
        if (!span_trim(line).length)
            continue;
        PUSH(block->lines, (struct line){ block->text.length, line.length, text->line });
        buffer_add(&block->text, line.at, line.length);
    }
    return true;
}

static struct span text_of_line(const struct block *block, size_t index)
{
    return (struct span){ block->text.data + block->lines.items[index].start,
                          block->lines.items[index].length };
}

static void parse_block(void *context, void *item, size_t count)
{
    (void)context, (void)count;
    struct block *block = item;
    while (block->verdict_lines < block->lines.count &&
           saved_read_line(&block->part, text_of_line(block, block->verdict_lines)) == SAVED_VERDICT)
        block->verdict_lines++;
}

static bool take_line(struct loader *loader, const struct block *block, size_t index, struct error *err)
{
    unsigned number = block->lines.items[index].number;
    if (loader->has_summary)
        return FAIL(err, 0, "%s: line %u comes after the summary; give each report as a file of its own",
                    loader->name, number);
    enum saved_line kind = saved_read_line(loader->saved, text_of_line(block, index));
    if (kind == SAVED_LATER_RELEASE)
        return FAIL(err, 0, "%s is from a later release of sumsight; read it with that one", loader->name);
    if (kind == SAVED_DAMAGED)
        return FAIL(err, 0, "%s: line %u is cut short, or is not from a report made with --format jsonl",
                    loader->name, number);
    loader->has_summary = kind == SAVED_SUMMARY;
    return true;
}

/* The first line that is no verdict, and any after it, are read here, where it is known what came before. */
static bool take_block(struct loader *loader, struct block *block, struct error *err)
{
    struct saved_report *saved = loader->saved;
    EACH (i, block->part.verdicts)
        PUSH(saved->verdicts, block->part.verdicts.items[i]);
    saved->rows_of_other_shards += block->part.rows_of_other_shards;
    arena_adopt(&saved->text, &block->part.text);
    for (size_t i = loader->has_summary ? 0 : block->verdict_lines; i < block->lines.count; i++)
        if (!take_line(loader, block, i, err))
            return false;
    return true;
}

static void free_block(struct block *block)
{
    buffer_free(&block->text);
    free(block->lines.items);
    saved_report_free(&block->part);
}

static bool read_lines(struct loader *loader, struct reader *text, struct error *err)
{
    struct thread_pool *parsers = thread_pool_new(os_core_count());
    bool ok = true;
    for (bool has_more = true; ok && has_more;) {
        struct block blocks[BLOCKS_PER_ROUND] = { 0 };
        size_t count = 0;
        for (; has_more && count < BLOCKS_PER_ROUND; count++) {
            has_more = fill_block(&blocks[count], text);
            if (has_more)
                thread_pool_add(parsers, parse_block, NULL, &blocks[count], 1);
        }
        thread_pool_wait(parsers);
        for (size_t i = 0; i < count; i++) {
            ok = ok && take_block(loader, &blocks[i], err);
            free_block(&blocks[i]);
        }
    }
    thread_pool_free(parsers);
    return ok;
}

bool saved_report_read(struct stream *stream, const char *name, struct saved_report *saved, struct error *err)
{
    *saved = (struct saved_report){ 0 };
    struct loader loader = { name, saved };
    struct reader raw, text;
    reader_open(&raw, stream);
    struct decoder *decoder = decoder_open(&raw, NULL);
    reader_open(&text, decoder_stream(decoder));
    bool ok = read_lines(&loader, &text, err);
    if (ok && text.failed)
        ok = FAIL(err, 0, "%s: %s", name, text.error.text);
    if (ok && !(loader.has_summary && counts_agree(saved)))
        ok = FAIL(err, 0, "%s is cut short: %s; make it again", name,
                  loader.has_summary ? "its lines do not add up to its summary" : "it has no summary line");
    reader_close(&text);
    decoder_close(decoder);
    reader_close(&raw);
    return ok;
}

bool saved_report_load(const char *path, struct saved_report *saved, struct error *err)
{
    *saved = (struct saved_report){ 0 };
    struct fd_stream file =
        fd_stream(strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO));
    if (file.fd < 0)
        return FAIL(err, errno, "cannot read %s", path);
    bool ok = saved_report_read(&file.stream, path, saved, err);
    close(file.fd);
    return ok;
}

void saved_report_free(struct saved_report *saved)
{
    free(saved->verdicts.items);
    summary_free(&saved->summary);
    arena_free(&saved->text);
}

bool saved_report_starts(struct span head)
{
    struct span line = span_split(&head, '\n');
    return span_starts_nocase(line, "{\"summary\":{\"match\"") ||
           (span_starts_nocase(line, "{\"path\":") && span_find(line, "\",\"status\":\"") < line.length);
}

bool saved_report_is_at(const char *path)
{
    struct stat status;
    char head[8 * KIB];
    int fd = !stat(path, &status) && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t got = fd < 0 ? -1 : read(fd, head, sizeof head);
    if (fd >= 0)
        close(fd);
    return saved_report_starts((struct span){ head, got > 0 ? (size_t)got : 0 });
}
