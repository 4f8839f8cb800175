/* The manifests that are several files in the folder itself: a sidecar for each file, or a bag's tag files.
 */
#include "manifest.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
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

/* With no group, it only checks that each could be written. A group keeps its own error. */
static bool each_sidecar(const struct manifest *manifest, const char *folder, bool replace,
                         struct output_group *group, struct error *err)
{
    struct manifest_line file = { 0 };
    struct buffer text = { 0 };
    bool ok = true;
    for (size_t row = 0; ok && row < manifest->rows.count; row++) {
        const struct node *node = manifest->rows.items[row].node;
        /* A linked folder's files get their sidecars under their real names. */
        if (is_sidecar(path_base(node->name)) || node->parent->extra->linked)
            continue;
        manifest_row_text(manifest, row, &file);
        for (size_t i = 0; ok && i < manifest->methods.count; i++) {
            char *subject = path_join(folder, file.path),
                 *path = xformat("%s.%s", subject, method_name(manifest->methods.items[i]).text);
            buffer_cut(&text, 0);
            manifest_add_gnu_line(&text, file.digests[i].data, path_base(file.path), file.style);
            ok = group ? output_group_add(group, path, (struct span){ text.data, text.length })
                       : output_check(path, replace, err);
            free(path);
            free(subject);
        }
    }
    manifest_line_free(&file);
    buffer_free(&text);
    return ok;
}

static bool save_sidecars(const struct manifest *manifest, const char *folder, bool replace,
                          struct error *err)
{
    if (!each_sidecar(manifest, folder, replace, NULL, err))
        return false;
    struct output_group *group = output_group_open(folder, replace);
    each_sidecar(manifest, folder, replace, group, err);
    return output_group_close(group, err);
}

struct tag_file {
    char name[48];
    struct buffer text;
};

enum { DECLARATION, INFO, FIRST_MANIFEST };

static void add_bag_line(struct buffer *out, const char *digest, const char *path)
{
    buffer_format(out, "%s  ", digest);
    for (; *path; path++) {
        if (strchr("%\r\n", *path))
            buffer_format(out, "%%%02X", (unsigned)*path);
        else
            buffer_char(out, *path);
    }
    buffer_char(out, '\n');
}

static bool list_payload(const struct manifest *manifest, struct tag_file *tags, struct error *err)
{
    struct manifest_line file = { 0 };
    int64_t bytes = 0;
    bool ok = true;
    for (size_t row = 0; ok && row < manifest->rows.count; row++) {
        manifest_row_text(manifest, row, &file);
        ok = text_is_utf8(span_of(file.path)) ||
             FAIL(err, 0, "a bag cannot hold the name %s, which is not UTF-8", file.path);
        bytes += file.size;
        EACH (i, manifest->methods)
            add_bag_line(&tags[FIRST_MANIFEST + i].text, file.digests[i].data, file.path);
    }
    manifest_line_free(&file);
    buffer_format(&tags[INFO].text, "Bagging-Date: %.10s\nPayload-Oxum: %" PRId64 ".%zu\n",
                  label_time(time(NULL)).text, bytes, manifest->rows.count);
    return ok;
}

/* Keeps the lines of an existing bag-info.txt, except its date and totals. A link is not read, since it could
 * copy any file of the user's into the bag. */
static bool keep_earlier_info(const char *folder, struct buffer *info, struct error *err)
{
    char *path = path_join(folder, "bag-info.txt");
    struct buffer earlier = { 0 };
    struct stat status;
    bool has_none = lstat(path, &status) ? errno == ENOENT : !S_ISREG(status.st_mode);
    bool ok = has_none || manifest_load_text(path, &earlier, err);
    for (struct span rest = { earlier.data, earlier.length }; rest.length;) {
        struct span line = span_split(&rest, '\n');
        if (line.length && !span_starts_nocase(line, "Bagging-Date:") &&
            !span_starts_nocase(line, "Payload-Oxum:"))
            buffer_format(info, "%.*s\n", (int)line.length, line.at);
    }
    buffer_free(&earlier);
    free(path);
    return ok;
}

static void list_tag_files(const struct tag_file *tags, size_t count, struct method method,
                           struct buffer *out)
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
        add_bag_line(out, hex.data, tags[i].name);
    }
    buffer_free(&hex);
}

static bool save_bag(const struct manifest *manifest, const char *folder, bool replace, struct error *err)
{
    size_t methods = manifest->methods.count, listed = FIRST_MANIFEST + methods, count = listed + methods;
    struct tag_file *tags = xcalloc(count, sizeof *tags);
    snprintf(tags[DECLARATION].name, sizeof tags->name, "bagit.txt");
    snprintf(tags[INFO].name, sizeof tags->name, "bag-info.txt");
    buffer_text(&tags[DECLARATION].text, "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n");
    bool ok = keep_earlier_info(folder, &tags[INFO].text, err) && list_payload(manifest, tags, err);
    EACH (i, manifest->methods) {
        struct label name = method_name(manifest->methods.items[i]);
        snprintf(tags[FIRST_MANIFEST + i].name, sizeof tags->name, "manifest-%.16s.txt", name.text);
        snprintf(tags[listed + i].name, sizeof tags->name, "tagmanifest-%.16s.txt", name.text);
    }
    EACH (i, manifest->methods)
        list_tag_files(tags, listed, manifest->methods.items[i], &tags[listed + i].text);
    for (int writing = 0; writing < 2; writing++) {
        for (size_t i = 0; ok && i < count; i++) {
            char *path = path_join(folder, tags[i].name);
            ok = writing ? output_save(path, (struct span){ tags[i].text.data, tags[i].text.length }, replace,
                                       err)
                         : output_check(path, replace, err);
            free(path);
        }
    }
    for (size_t i = 0; i < count; i++)
        buffer_free(&tags[i].text);
    free(tags);
    return ok;
}

const struct manifest_format sidecars_manifest = { .name = "sidecars",
                                                   .usual_name = "",
                                                   .save = save_sidecars };
const struct manifest_format bagit_manifest = {
    .name = "bagit", .usual_name = "", .algorithms = "sha256 sha512 sha384 sha224 sha1 md5", .save = save_bag
};
