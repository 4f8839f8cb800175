/* Telling a saved report from a checksum file, and what a report says was on disk. */
#include "inventory.h"

#include "sumsight/report.h"

#include <stdlib.h>
#include <string.h>

#define HEAD_BYTES (64 * KIB)
/* bzip2 gives nothing before the end of a block, which has up to 900 kB. */
#define PACKED_HEAD_BYTES MIB

/* A stream with any compression taken off. */
struct unpacked {
    struct unpacker *unpacker;
    struct stream *stream;
};

static struct unpacked unpacked_open(struct reader *from)
{
    enum compression compression = compression_of_content(reader_peek(from, 16));
    struct unpacker *unpacker = compression ? unpacker_open(from, compression, SIDECAR_SIZE_LIMIT) : NULL;
    return (struct unpacked){ unpacker, unpacker ? unpacker_stream(unpacker) : &from->stream };
}

static void unpacked_close(struct unpacked *unpacked)
{
    if (unpacked->unpacker)
        unpacker_close(unpacked->unpacker);
}

/* Adds the start of the text, and leaves `raw` where it is. */
static void peek_text(struct reader *raw, const char *encoding, struct buffer *head)
{
    bool is_packed = compression_of_content(reader_peek(raw, 16));
    struct span_stream start = span_stream(reader_peek(raw, is_packed ? PACKED_HEAD_BYTES : HEAD_BYTES));
    struct reader stored, bytes, text;
    reader_open(&stored, &start.stream);
    struct unpacked unpacked = unpacked_open(&stored);
    reader_open(&bytes, unpacked.stream);
    struct decoder *decoder = decoder_open(&bytes, encoding);
    reader_open(&text, decoder_stream(decoder));
    struct span found = reader_peek(&text, HEAD_BYTES);
    buffer_add(head, found.at, found.length);
    reader_close(&text);
    decoder_close(decoder);
    reader_close(&bytes);
    unpacked_close(&unpacked);
    reader_close(&stored);
}

static bool holds(struct span text, const char *word)
{
    return span_find(text, word) < text.length;
}

/* Also one that another program has written again. Read as a list, it would give the expected digests. */
static bool is_json_report(struct span head)
{
    head = span_trim(head);
    bool is_json = span_starts_nocase(head, "{") || span_starts_nocase(head, "[");
    return saved_report_starts(head) || (is_json && holds(head, "\"checks\"") &&
                                         holds(head, "\"expected\"") && holds(head, "\"sidecar\""));
}

static bool is_csv_report(struct span head)
{
    struct span line = span_split(&head, '\n');
    return holds(line, "expected") && holds(line, "actual") && holds(line, "sidecar");
}

static struct claim *found_digests(struct arena *arena, const struct verdict *verdict)
{
    struct claim *claims = NULL;
    for (size_t i = verdict->checks.count; i-- > 0;) {
        const struct check *check = &verdict->checks.items[i];
        struct method method;
        struct parsed_digest digest;
        if (!check->actual || !method_from_name(span_of(check->algorithm), &method) ||
            !digest_parse(span_of(check->actual), method, &digest) || digest.guessed)
            continue;
        struct claim *claim = claim_new(arena, &digest, -1);
        claim->flags |= check->unpacked || check->decrypted || check->joined ? CLAIM_UNPACKED : 0;
        claim->next = claims;
        claims = claim;
    }
    return claims;
}

/* A file that was passed over has a row, so only what was never listed counts here. */
static bool has_every_file(const struct saved_report *saved)
{
    struct summary summary = saved->summary;
    summary.totals.files[STATUS_SKIPPED] = summary.totals.files[STATUS_IGNORED] = 0;
    summary.scope.uncounted_files = 0;
    return summary_is_whole(&summary) && !saved->rows_of_other_shards;
}

static void take_report(struct inventory *inventory, const struct saved_report *saved)
{
    struct path_tally missing = { 0 };
    struct buffer doubt = { 0 };
    EACH (i, saved->verdicts) {
        const struct verdict *verdict = &saved->verdicts.items[i];
        if (verdict->status == STATUS_MISSING) {
            path_tally_add(&missing, verdict->path);
            continue;
        }
        struct listed_file *file =
            inventory_add(inventory, inventory_keep_path(inventory, span_of(verdict->path)),
                          found_digests(&inventory->text, verdict), verdict->size);
        if (verdict->status == STATUS_ERROR) {
            buffer_cut(&doubt, 0);
            buffer_format(&doubt, "it is an error in %s%s%s", inventory->name, verdict->reason ? ": " : "",
                          verdict->reason ? verdict->reason : "");
            file->doubt = arena_text(&inventory->text, doubt.data);
        }
    }
    inventory_finish(inventory);
    inventory->omits_lists = !saved->summary.compared && !saved->summary.of_manifest;
    inventory->is_partial = !has_every_file(saved) || inventory_find(inventory, span_of("."));
    if (inventory->is_partial)
        inventory_add_notice(inventory, "the report may not cover every file");
    inventory_add_tally_notice(inventory, "files that it found missing count as absent", &missing);
    buffer_free(&doubt);
}

static bool read_report(struct inventory *inventory, struct reader *raw, struct error *err)
{
    struct unpacked unpacked = unpacked_open(raw);
    struct saved_report saved;
    bool is_read = saved_report_read(unpacked.stream, inventory->name, &saved, err);
    if (is_read)
        take_report(inventory, &saved);
    saved_report_free(&saved);
    unpacked_close(&unpacked);
    return is_read;
}

static bool read_list(struct inventory *inventory, struct reader *raw, struct parse_options options,
                      struct error *err)
{
    struct parsed parsed;
    options.assume_list = true;
    sidecar_parse(&raw->stream, &options, &parsed);
    inventory_take_list(inventory, &parsed, options.name);
    bool is_usable = inventory->files.count || (!parsed.entries.count && !parsed.damage_count);
    if (!is_usable)
        error_set(err, 0, "%s: %s", inventory->name,
                  parsed.damage_count ? parsed.problem.data : "it is no checksum file and no jsonl report");
    parsed_free(&parsed);
    return is_usable;
}

bool inventory_read(struct inventory *inventory, struct stream *stream, const char *name,
                    const struct parse_options *options, struct error *err)
{
    inventory->name = arena_text(&inventory->text, name);
    struct reader raw;
    struct buffer text = { 0 };
    reader_open(&raw, stream);
    peek_text(&raw, options->encoding, &text);
    struct span head = { buffer_string(&text), text.length };
    bool is_read;
    if (is_json_report(head))
        is_read = read_report(inventory, &raw, err);
    else if (is_csv_report(head))
        is_read =
            FAIL(err, 0, "%s is a CSV report, which does not state its scope; use a jsonl report", name);
    else
        is_read = read_list(inventory, &raw, *options, err);
    buffer_free(&text);
    reader_close(&raw);
    return is_read;
}

bool inventory_read_node(struct inventory *inventory, struct tree *tree, const struct node *node,
                         const char *name, const struct run_options *options, struct error *err)
{
    struct file file;
    struct error why;
    if (node->kind != NODE_FILE)
        return FAIL(err, 0, "cannot read %s: %s", name,
                    node_problem(node) ? node_problem(node) : "it is no file");
    if (!file_open(&file, tree, NULL, node, &why))
        return FAIL(err, 0, "cannot read %s: %s", name, why.text);
    const struct parse_options parse = { .name = path_base(node->name),
                                         .size_bytes = MAX(node->size, 0),
                                         .encoding = options->encoding,
                                         .columns = options->columns };
    bool is_read = inventory_read(inventory, &file.stream, name, &parse, err);
    file_close(&file);
    return is_read;
}
