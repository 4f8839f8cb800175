#include "manifest.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Any text has lines, but those of a README are no records. */
static int64_t records_of(const struct manifest_row *row)
{
    struct record_count count;
    if (!row->node)
        return row->saved->checks.items[0].records;
    if (!results_records(row->run, row->node, &count) || count.format < RECORDS_LINES)
        return -1;
    struct span name = compression_strip_suffix(span_of(row->node->name));
    return count.format > RECORDS_LINES || records_name_is_table(name) ? record_count_data(&count) : -1;
}

void manifest_row_text(const struct manifest *manifest, size_t index, struct manifest_line *file)
{
    const struct manifest_row *row = &manifest->rows.items[index];
    buffer_cut(&file->path_text, 0);
    if (!row->path)
        node_path(&file->path_text, row->node, manifest->top);
    file->path = row->path ? row->path : file->path_text.data;
    file->size = row->node ? row->node->size : row->saved->size;
    file->has_counts = manifest->has_counts;
    file->records = manifest->has_counts ? records_of(row) : -1;
    file->methods = &manifest->methods;
    file->style = &manifest->style;
    EACH (i, manifest->methods) {
        struct digest digest;
        buffer_cut(&file->digests[i], 0);
        if (!row->node)
            buffer_text(&file->digests[i], row->saved->checks.items[i].actual);
        else if (results_digest(row->run, row->node, manifest->methods.items[i], &digest))
            digest_format(&file->digests[i], &digest);
        for (size_t k = 0; manifest->style.upper_case && k < file->digests[i].length; k++)
            file->digests[i].data[k] = (char)toupper((unsigned char)file->digests[i].data[k]);
    }
}

void manifest_line_free(struct manifest_line *file)
{
    for (size_t i = 0; i < COUNT(file->digests); i++)
        buffer_free(&file->digests[i]);
    buffer_free(&file->path_text);
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct manifest_row *)a)->path, ((const struct manifest_row *)b)->path);
}

static void sort_rows(struct manifest *manifest)
{
    struct buffer path = { 0 };
    EACH (i, manifest->rows) {
        struct manifest_row *row = &manifest->rows.items[i];
        buffer_cut(&path, 0);
        if (!row->path) {
            node_path(&path, row->node, manifest->top);
            row->path = arena_text(&manifest->text, path.data);
        }
    }
    buffer_free(&path);
    SORT(manifest->rows, by_path);
    size_t kept = 0;
    EACH (i, manifest->rows)
        if (!kept || by_path(&manifest->rows.items[kept - 1], &manifest->rows.items[i]))
            manifest->rows.items[kept++] = manifest->rows.items[i];
    manifest->rows.count = kept;
}

static bool check_names(const struct manifest *manifest, struct error *err)
{
    const struct manifest_format *format = manifest->format;
    struct manifest_line file = { 0 };
    bool fit = true;
    for (size_t i = 0; format->forbidden && fit && i < manifest->rows.count; i++) {
        manifest_row_text(manifest, i, &file);
        if (strpbrk(file.path, format->forbidden) || char_is_blank(file.path[strlen(file.path) - 1]))
            fit = FAIL(err, 0, "the %s format cannot hold the name %s; use gnu, bsd, csv or jsonl",
                       format->name, file.path);
    }
    manifest_line_free(&file);
    return fit;
}

static void write_rows(const struct manifest *manifest, const struct summary *shard, FILE *to)
{
    struct buffer text = { 0 };
    struct manifest_line file = { 0 };
    if (manifest->earlier.length)
        fwrite(manifest->earlier.data, 1, manifest->earlier.length, to);
    else if (manifest->format->header)
        manifest->format->header(&text, &manifest->methods, manifest->has_counts);
    EACH (i, manifest->rows) {
        manifest_row_text(manifest, i, &file);
        manifest->format->row(&text, &file);
        if (text.length > 64 * KIB) {
            fwrite(text.data, 1, text.length, to);
            buffer_cut(&text, 0);
        }
    }
    if (shard && manifest->format == &jsonl_manifest)
        jsonl_add_summary(&text, shard);
    fwrite(buffer_string(&text), 1, text.length, to);
    buffer_free(&text);
    manifest_line_free(&file);
}

bool manifest_save(struct manifest *manifest, const struct summary *shard, const char *path, bool replace,
                   struct error *err)
{
    if (manifest->unsorted)
        sort_rows(manifest);
    if (!check_names(manifest, err))
        return false;
    if (manifest->format->save)
        return manifest->format->save(manifest, path, replace, err);
    struct output out;
    if (!output_open_named(&out, path, replace, err))
        return false;
    write_rows(manifest, shard, out.file);
    return output_commit(&out, err);
}

void manifest_free(struct manifest *manifest)
{
    free(manifest->methods.items);
    free(manifest->rows.items);
    arena_free(&manifest->text);
    buffer_free(&manifest->earlier);
}

bool manifest_load_text(const char *path, struct buffer *text, struct error *err)
{
    struct fd_stream file = fd_stream(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (file.fd < 0)
        return FAIL(err, errno, "cannot read %s", path);
    char block[32 * KIB];
    ssize_t got;
    while ((got = file.stream.read(&file.stream, block, sizeof block, err)) > 0 &&
           (int64_t)text->length <= SIDECAR_SIZE_LIMIT)
        buffer_add(text, block, (size_t)got);
    close(file.fd);
    return !got || FAIL(err, got < 0 ? err->errnum : EFBIG, "cannot read %s", path);
}
