/* The manifests that are one file, but for the tables. */
#include "manifest.h"
#include "sumsight/json.h"

#include <inttypes.h>
#include <string.h>

static bool needs_escapes(const char *path)
{
    return strpbrk(path, "\\\n\r");
}

static void add_escaped(struct buffer *out, const char *path, const struct list_style *style)
{
    bool is_dash = !strcmp(path, "-"); /* coreutils would read standard input */
    buffer_text(out, is_dash || style->dot_slash ? "./" : "");
    while (*path) {
        size_t plain = strcspn(path, "\\\n\r");
        buffer_add(out, path, plain);
        path += plain;
        if (*path) {
            buffer_text(out, *path == '\n' ? "\\n" : *path == '\r' ? "\\r" : "\\\\");
            path++;
        }
    }
}

void manifest_add_gnu_line(struct buffer *out, const char *digest, const char *path,
                           const struct list_style *style)
{
    buffer_text(out, needs_escapes(path) ? "\\" : "");
    buffer_text(out, digest);
    buffer_text(out, style->binary_mark ? " *" : "  ");
    add_escaped(out, path, style);
    manifest_end_line(out, style);
}

static void gnu_row(struct buffer *out, const struct manifest_line *file)
{
    manifest_add_gnu_line(out, file->digests[0].data, file->path, file->style);
}

static void bsd_row(struct buffer *out, const struct manifest_line *file)
{
    EACH (i, *file->methods) {
        buffer_format(out, "%s%s (", needs_escapes(file->path) ? "\\" : "",
                      method_tag(file->methods->items[i]).text);
        add_escaped(out, file->path, file->style);
        buffer_format(out, ") = %s", file->digests[i].data);
        manifest_end_line(out, file->style);
    }
}

static void sfv_row(struct buffer *out, const struct manifest_line *file)
{
    /* Readers take other first characters for comments, padding or the start of something else. */
    char first = file->path[0];
    buffer_format(
        out, "%s%s ",
        char_is_letter(first) || char_is_digit(first) || first & 0x80 || strchr("./_", first) ? "" : "./",
        file->path);
    for (const char *digit = file->digests[0].data; *digit; digit++)
        buffer_char(out, (char)(char_is_letter(*digit) ? *digit - 'a' + 'A' : *digit));
    manifest_end_line(out, file->style);
}

static void hashdeep_header(struct buffer *out, const struct manifest *manifest)
{
    buffer_text(out, "%%%% HASHDEEP-1.0");
    manifest_end_line(out, &manifest->style);
    buffer_text(out, "%%%% size");
    EACH (i, manifest->methods)
        buffer_format(out, ",%s", method_name(manifest->methods.items[i]).text);
    buffer_text(out, ",filename");
    manifest_end_line(out, &manifest->style);
}

static void hashdeep_row(struct buffer *out, const struct manifest_line *file)
{
    buffer_format(out, "%" PRId64, file->size);
    EACH (i, *file->methods) {
        buffer_char(out, ',');
        buffer_text(out, file->digests[i].data);
    }
    buffer_format(out, ",%s%s", file->style->dot_slash ? "./" : "", file->path);
    manifest_end_line(out, file->style);
}

static void jsonl_row(struct buffer *out, const struct manifest_line *file)
{
    buffer_char(out, '{');
    json_add_path(out, "path", file->path);
    json_add_count(out, "size", file->size);
    EACH (i, *file->methods)
        json_add_member(out, method_name(file->methods->items[i]).text, file->digests[i].data);
    if (file->manifest->has_counts && file->records < 0)
        buffer_text(out, ",\"records\":null");
    json_add_count(out, "records", file->records);
    buffer_char(out, '}');
    manifest_end_line(out, file->style);
}

const struct manifest_format gnu_manifest = {
    .name = "gnu", .takes = LIST_OPTIONS, .one_algorithm = true, .row = gnu_row
};
const struct manifest_format bsd_manifest = {
    .name = "bsd", .usual_name = "CHECKSUMS", .takes = LIST_OPTIONS | MANIFEST_BASE64, .row = bsd_row
};
const struct manifest_format sfv_manifest = {
    .name = "sfv",
    .usual_name = "checksums.sfv",
    .algorithms = "crc32",
    .takes = LIST_OPTIONS,
    .forbidden = "\n\r\\",
    .row = sfv_row,
};
const struct manifest_format hashdeep_manifest = {
    .name = "hashdeep",
    .usual_name = "checksums.hashdeep",
    .algorithms = "sha256 md5 sha1 tiger whirlpool",
    .takes = LIST_OPTIONS,
    .forbidden = "\n\r",
    .header = hashdeep_header,
    .row = hashdeep_row,
};
const struct manifest_format jsonl_manifest = { .name = "jsonl",
                                                .usual_name = "manifest.jsonl",
                                                .takes = LIST_OPTIONS | MANIFEST_COUNTS | MANIFEST_BASE64,
                                                .row = jsonl_row };
