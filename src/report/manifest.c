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

void manifest_end_line(struct buffer *out, const struct list_style *style)
{
    buffer_text(out, style->line_end ? style->line_end : "\n");
}

void manifest_add_digest(struct buffer *out, const struct digest *digest, const struct list_style *style)
{
    size_t start = out->length;
    if (style->base64)
        text_base64(out, digest->bytes, digest->method.length);
    else
        digest_format(out, digest);
    for (size_t i = start; style->upper_case && i < out->length; i++)
        out->data[i] = (char)toupper((unsigned char)out->data[i]);
}

static void add_digest_of(struct buffer *out, const struct manifest *manifest, const struct manifest_row *row,
                          size_t index)
{
    struct method method = manifest->methods.items[index];
    struct parsed_digest known = { .digest.method = method };
    const char *saved = row->node ? NULL : row->saved->checks.items[index].actual;
    if (saved && (!manifest->style.base64 || !digest_parse(span_of(saved), method, &known))) {
        buffer_text(out, saved);
    } else if (saved || results_digest(row->run, row->node, method, &known.digest)) {
        manifest_add_digest(out, &known.digest, &manifest->style);
    } else if (manifest->is_preview) {
        manifest_add_digest(out, &known.digest, &manifest->style);
        memset(out->data, '?', out->length);
    }
}

static const char *path_of(const struct manifest *manifest, const struct manifest_row *row,
                           struct buffer *text)
{
    if (row->path && !manifest->style.prefix)
        return row->path;
    buffer_cut(text, 0);
    buffer_text(text, manifest->style.prefix ? manifest->style.prefix : "");
    if (row->path)
        buffer_text(text, row->path + strspn(row->path, "/"));
    else
        node_path(text, row->node, manifest->top);
    return text->data;
}

void manifest_row_text(const struct manifest *manifest, size_t index, struct manifest_line *file)
{
    const struct manifest_row *row = &manifest->rows.items[index];
    file->manifest = manifest;
    file->path = path_of(manifest, row, &file->path_text);
    file->size = row->node ? row->node->size : row->saved->size;
    file->records = manifest->has_counts ? records_of(row) : -1;
    file->methods = &manifest->methods;
    file->style = &manifest->style;
    EACH (i, manifest->methods) {
        buffer_cut(&file->digests[i], 0);
        add_digest_of(&file->digests[i], manifest, row, i);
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

bool manifest_check_names(const struct manifest *manifest, struct error *err)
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

/* Adds the text up to that row. If there is a file, most of the text is moved on to it meanwhile. */
static void add_rows(const struct manifest *manifest, size_t row_count, struct buffer *text, FILE *to)
{
    struct manifest_line file = { 0 };
    if (!manifest->earlier.length && manifest->format->header)
        manifest->format->header(text, manifest);
    for (size_t i = 0; i < row_count; i++) {
        manifest_row_text(manifest, i, &file);
        manifest->format->row(text, &file);
        if (to && text->length > 64 * KIB) {
            fwrite(text->data, 1, text->length, to);
            buffer_cut(text, 0);
        }
    }
    manifest_line_free(&file);
}

static void write_rows(const struct manifest *manifest, const struct summary *shard, FILE *to)
{
    struct buffer text = { 0 };
    if (manifest->earlier.length)
        fwrite(manifest->earlier.data, 1, manifest->earlier.length, to);
    add_rows(manifest, manifest->rows.count, &text, to);
    if (shard && manifest->format == &jsonl_manifest)
        jsonl_add_summary(&text, shard);
    fwrite(buffer_string(&text), 1, text.length, to);
    buffer_free(&text);
}

bool manifest_preview(struct manifest *manifest, const char *folder, size_t row_limit, struct buffer *out,
                      struct error *err)
{
    size_t row_count = MIN(row_limit, manifest->rows.count);
    manifest->is_preview = true;
    if (!manifest_check_names(manifest, err))
        return false;
    if (manifest->format->preview)
        return manifest->format->preview(manifest, folder, row_count, out, err);
    add_rows(manifest, row_count, out, NULL);
    return true;
}

bool manifest_save(struct manifest *manifest, const struct summary *shard, const char *path, bool replace,
                   struct error *err)
{
    if (manifest->unsorted)
        sort_rows(manifest);
    if (!manifest_check_names(manifest, err))
        return false;
    if (manifest->format->save)
        return manifest->format->save(manifest, path, replace, err);
    struct output out;
    if (!output_open_named(&out, path, replace, err))
        return false;
    write_rows(manifest, shard, out.file);
    bool is_saved =
        manifest->options.sign ? signature_commit_with(&out, path, err) : output_commit(&out, err);
    if (is_saved && !output_is_standard(path))
        os_await_later_file_time(); /* or a refresh would take a script's next edit for rot */
    return is_saved;
}

void manifest_free(struct manifest *manifest)
{
    free(manifest->methods.items);
    free(manifest->columns.items);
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
