/* The manifests that are several files in the folder itself: a sidecar for each file, or a bag's tag files.
 */
#include "manifest.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* Checksum files that are named after their algorithm, and their signatures, get no sidecars of their own. */
static bool is_sidecar(const char *name)
{
    if (signature_name(name)) {
        char *signed_name = xformat("%.*s", (int)(strrchr(name, '.') - name), name);
        bool is_of_sidecar = is_sidecar(signed_name);
        free(signed_name);
        return is_of_sidecar;
    }
    struct sidecar_name has_word = sidecar_name_of(name);
    struct method method;
    return (has_word.naming == NAMED_SIDECAR && has_word.method.algorithm) ||
           (method_parse(path_extension(span_of(name)), &method) &&
            span_equal(path_extension(span_of(name)), span_of(method_name(method).text)));
}

/* Where the sidecars go: to a group, which keeps its own error, or into a preview. With neither, it is only
 * checked that each could be written. */
struct sidecar_sink {
    const char *folder;
    bool replace;
    struct output_group *group;
    struct buffer *preview;
};

static void add_to_preview(struct buffer *out, const char *name, const struct buffer *text)
{
    buffer_text(out, "==> ");
    text_escape(out, span_of(name), false);
    buffer_text(out, " <==\n");
    buffer_add(out, text->data, text->length);
}

static bool each_sidecar(const struct manifest *manifest, size_t row_count, struct sidecar_sink sink,
                         struct error *err)
{
    struct manifest_line file = { 0 };
    struct buffer text = { 0 };
    bool ok = true;
    for (size_t row = 0; ok && row < row_count; row++) {
        const struct node *node = manifest->rows.items[row].node;
        /* A linked folder's files get their sidecars under their real names. */
        if (is_sidecar(path_base(node->name)) || node->parent->extra->linked)
            continue;
        manifest_row_text(manifest, row, &file);
        for (size_t i = 0; ok && i < manifest->methods.count; i++) {
            char *subject = path_join(sink.folder, file.path),
                 *path = xformat("%s.%s", subject, method_name(manifest->methods.items[i]).text);
            buffer_cut(&text, 0);
            manifest_add_gnu_line(&text, file.digests[i].data, path_base(file.path), file.style);
            if (sink.preview)
                add_to_preview(sink.preview, path, &text);
            else if (sink.group)
                ok = output_group_add(sink.group, path, (struct span){ text.data, text.length });
            else
                ok = output_check(path, sink.replace, err);
            free(path);
            free(subject);
        }
    }
    manifest_line_free(&file);
    buffer_free(&text);
    return ok;
}

static bool preview_sidecars(const struct manifest *manifest, const char *folder, size_t row_count,
                             struct buffer *out, struct error *err)
{
    (void)folder;
    return each_sidecar(manifest, row_count, (struct sidecar_sink){ .folder = "", .preview = out }, err);
}

static bool save_sidecars(const struct manifest *manifest, const char *folder, bool replace,
                          struct error *err)
{
    struct sidecar_sink sink = { .folder = folder, .replace = replace };
    if (!each_sidecar(manifest, manifest->rows.count, sink, err))
        return false;
    sink.group = output_group_open(folder, replace);
    each_sidecar(manifest, manifest->rows.count, sink, err);
    return output_group_close(sink.group, err);
}

struct tag_file {
    char name[48];
    struct buffer text;
};

enum { DECLARATION, INFO, FIRST_MANIFEST };

static void add_bag_line(struct buffer *out, const char *digest, const char *path,
                         const struct list_style *style)
{
    buffer_format(out, "%s  ", digest);
    for (; *path; path++) {
        if (strchr("%\r\n", *path))
            buffer_format(out, "%%%02X", (unsigned)*path);
        else
            buffer_char(out, *path);
    }
    manifest_end_line(out, style);
}

static bool list_payload(const struct manifest *manifest, size_t row_count, struct tag_file *tags,
                         struct error *err)
{
    struct manifest_line file = { 0 };
    bool ok = true;
    for (size_t row = 0; ok && row < row_count; row++) {
        manifest_row_text(manifest, row, &file);
        ok = text_is_utf8(span_of(file.path)) ||
             FAIL(err, 0, "a bag cannot hold the name %s, which is not UTF-8", file.path);
        EACH (i, manifest->methods)
            add_bag_line(&tags[FIRST_MANIFEST + i].text, file.digests[i].data, file.path, file.style);
    }
    manifest_line_free(&file);
    return ok;
}

static void add_computed_fields(struct buffer *out, const struct manifest *manifest)
{
    int64_t bytes = 0;
    EACH (i, manifest->rows)
        bytes += manifest->rows.items[i].node->size;
    buffer_format(out, "Bagging-Date: %.10s", label_time(time(NULL)).text);
    manifest_end_line(out, &manifest->style);
    buffer_format(out, "Payload-Oxum: %" PRId64 ".%zu", bytes, manifest->rows.count);
    manifest_end_line(out, &manifest->style);
}

static void list_tag_files(const struct tag_file *tags, size_t count, struct method method,
                           const struct list_style *style, struct buffer *out)
{
    struct buffer hex = { 0 };
    for (size_t i = 0; i < count; i++) {
        struct hasher hasher;
        struct digest digest;
        hasher_start(&hasher, method);
        hasher_update(&hasher, tags[i].text.data, tags[i].text.length);
        hasher_finish(&hasher, &digest);
        buffer_cut(&hex, 0);
        digest_format(&hex, &digest);
        add_bag_line(out, hex.data, tags[i].name, style);
    }
    buffer_free(&hex);
}

/* The tag files, with the tag manifests last. */
struct bag {
    struct tag_file *tags;
    size_t listed_count, count;
};

/* Free it either way. */
static bool make_bag(struct bag *bag, const struct manifest *manifest, const char *folder, size_t row_count,
                     struct error *err)
{
    size_t listed = bag->listed_count = FIRST_MANIFEST + manifest->methods.count;
    bag->count = listed + manifest->methods.count;
    struct tag_file *tags = bag->tags = xcalloc(bag->count, sizeof *tags);
    snprintf(tags[DECLARATION].name, sizeof tags->name, "bagit.txt");
    snprintf(tags[INFO].name, sizeof tags->name, "bag-info.txt");
    buffer_text(&tags[DECLARATION].text, "BagIt-Version: 1.0");
    manifest_end_line(&tags[DECLARATION].text, &manifest->style);
    buffer_text(&tags[DECLARATION].text, "Tag-File-Character-Encoding: UTF-8");
    manifest_end_line(&tags[DECLARATION].text, &manifest->style);
    if (!bag_info_add_fields(&tags[INFO].text, manifest, folder, err) ||
        !list_payload(manifest, row_count, tags, err))
        return false;
    add_computed_fields(&tags[INFO].text, manifest);
    EACH (i, manifest->methods) {
        struct label name = method_name(manifest->methods.items[i]);
        snprintf(tags[FIRST_MANIFEST + i].name, sizeof tags->name, "manifest-%.16s.txt", name.text);
        snprintf(tags[listed + i].name, sizeof tags->name, "tagmanifest-%.16s.txt", name.text);
    }
    EACH (i, manifest->methods)
        list_tag_files(tags, listed, manifest->methods.items[i], &manifest->style, &tags[listed + i].text);
    return true;
}

static void free_bag(struct bag *bag)
{
    for (size_t i = 0; i < bag->count; i++)
        buffer_free(&bag->tags[i].text);
    free(bag->tags);
}

static bool save_bag(const struct manifest *manifest, const char *folder, bool replace, struct error *err)
{
    struct bag bag;
    bool ok = make_bag(&bag, manifest, folder, manifest->rows.count, err);
    for (int writing = 0; writing < 2; writing++) {
        for (size_t i = 0; ok && i < bag.count; i++) {
            const struct tag_file *tag = &bag.tags[i];
            char *path = path_join(folder, tag->name);
            ok = writing ? output_save(path, (struct span){ tag->text.data, tag->text.length }, replace, err)
                         : output_check(path, replace, err);
            free(path);
        }
    }
    free_bag(&bag);
    return ok;
}

static bool preview_bag(const struct manifest *manifest, const char *folder, size_t row_count,
                        struct buffer *out, struct error *err)
{
    struct bag bag;
    bool ok = make_bag(&bag, manifest, folder, row_count, err);
    for (size_t i = INFO; ok && i < bag.listed_count; i++)
        add_to_preview(out, bag.tags[i].name, &bag.tags[i].text);
    free_bag(&bag);
    return ok;
}

const struct manifest_format sidecars_manifest = {
    .name = "sidecars",
    .usual_name = "",
    .takes = MANIFEST_CRLF,
    .save = save_sidecars,
    .preview = preview_sidecars,
};
const struct manifest_format bagit_manifest = {
    .name = "bagit",
    .usual_name = "",
    .algorithms = "sha256 sha512 sha384 sha224 sha1 md5",
    .takes = MANIFEST_CRLF | MANIFEST_BAG_INFO,
    .save = save_bag,
    .preview = preview_bag,
};
