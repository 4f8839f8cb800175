/* Which format and algorithms a manifest gets, and which files must stay out of it. */
#include "manifest.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const struct manifest_format *const formats[] = {
    &gnu_manifest, &bsd_manifest,   &sfv_manifest,      &hashdeep_manifest, &csv_manifest,
    &tsv_manifest, &jsonl_manifest, &sidecars_manifest, &bagit_manifest,
};

const struct manifest_format *manifest_format_named(const char *name)
{
    for (size_t i = 0; i < COUNT(formats); i++)
        if (span_equals_nocase(span_of(name), formats[i]->name))
            return formats[i];
    return NULL;
}

struct label manifest_usual_name(const struct manifest *manifest)
{
    struct label name = { "" };
    if (manifest->format->usual_name)
        snprintf(name.text, sizeof name.text, "%s", manifest->format->usual_name);
    else if (manifest->methods.count)
        snprintf(name.text, sizeof name.text, "%.24sSUMS", method_tag(manifest->methods.items[0]).text);
    return name;
}

bool manifest_check_methods(struct manifest *manifest, struct error *err)
{
    const struct manifest_format *format = manifest->format;
    if (!manifest->methods.count) {
        struct method method = method_of(ALG_SHA256);
        if (format->algorithms)
            method_parse(span_word(&(struct span){ format->algorithms, strlen(format->algorithms) }),
                         &method);
        methods_add(&manifest->methods, method);
    }
    if (manifest->methods.count > (format->one_algorithm ? 1 : 16))
        return FAIL(err, 0, "too many algorithms for the %s format; bsd, csv and jsonl hold up to 16",
                    format->name);
    EACH (i, manifest->methods) {
        struct method method = manifest->methods.items[i];
        struct label name = method_name(method);
        if (format->algorithms && !span_among_nocase(span_of(name.text), format->algorithms))
            return FAIL(err, 0, "the %s format cannot hold %s; it takes: %s", format->name, name.text,
                        format->algorithms);
        if (!method_can_be_written(method))
            return FAIL(err, 0, "%s can be checked but not written; use sha256", name.text);
        if (!method_is_available(method, err))
            return false;
    }
    return true;
}

static bool can_hold(const struct manifest_format *format, const struct methods *methods)
{
    bool holds = !format->one_algorithm || methods->count <= 1;
    for (size_t i = 0; format->algorithms && i < methods->count; i++)
        holds &= span_among_nocase(span_of(method_name(methods->items[i]).text), format->algorithms);
    return holds;
}

/* NULL if the name asks for none. */
static const struct manifest_format *format_of_ending(const char *name)
{
    struct span ending = path_extension(span_of(name));
    return span_equals_nocase(ending, "csv")                ? &csv_manifest
           : span_equals_nocase(ending, "tsv")              ? &tsv_manifest
           : span_among_nocase(ending, "jsonl ndjson json") ? &jsonl_manifest
           : span_equals_nocase(ending, "sfv")              ? &sfv_manifest
           : span_equals_nocase(ending, "hashdeep")         ? &hashdeep_manifest
                                                            : NULL;
}

static const struct manifest_format *format_for(const struct manifest *manifest, const char *path)
{
    const struct manifest_options *options = &manifest->options;
    const struct manifest_format *format = format_of_ending(path ? path : "");
    if (format == &tsv_manifest && options->delimiter)
        return &csv_manifest;
    if (format && can_hold(format, &manifest->methods))
        return format;
    if (options->columns || options->delimiter || (!path && manifest->has_counts))
        return &csv_manifest;
    return manifest->methods.count > 1 || options->base64 ? &bsd_manifest : &gnu_manifest;
}

bool manifest_choose(struct manifest *manifest, const char *format, const char *path, struct error *err)
{
    const char *name = path ? path_base(path) : "";
    manifest->format = format ? manifest_format_named(format) : format_for(manifest, path);
    if (!manifest->format)
        return FAIL(err, 0,
                    "there is no manifest format \"%s\"; there are gnu, bsd, sfv, hashdeep, csv, tsv, jsonl, "
                    "sidecars and bagit",
                    format);
    if (manifest->options.columns && manifest->format->delimiter && !manifest_read_columns(manifest, err))
        return false;
    struct method named = sidecar_name_of(name).method;
    named = named.length ? named : method_of(named.algorithm);
    if (!manifest->methods.count && named.algorithm && named.algorithm < ALG_CKSUM &&
        can_hold(manifest->format, &(struct methods){ &named, 1, 1 }) &&
        (manifest->format == &sfv_manifest || !span_ends_nocase(span_of(name), ".sfv")))
        methods_add(&manifest->methods, named);
    return manifest_check_methods(manifest, err) && manifest_apply_options(manifest, err);
}

bool manifest_writes_into_folder(const struct manifest *manifest)
{
    return manifest->format->save;
}

bool manifest_is_bag(const struct manifest *manifest)
{
    return manifest->format == &bagit_manifest;
}

static bool holds_signature(const char *path)
{
    struct fd_stream file = fd_stream(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (file.fd < 0)
        return false;
    struct parsed parsed;
    sidecar_parse(&file.stream, &(struct parse_options){ .name = "" }, &parsed);
    close(file.fd);
    bool is_signature = parsed.content == CONTENT_SIGNATURE || parsed.signed_texts;
    parsed_free(&parsed);
    return is_signature;
}

static void exclude_beside(const char *path, struct span ending, struct tree_options *options)
{
    char *beside = xformat("%s.%.*s", path, (int)ending.length, ending.at);
    struct own_file own;
    if (options->own_file_count < COUNT(options->own_files) && own_file_at(beside, &own) &&
        (!signature_name(beside) || holds_signature(beside)))
        options->own_files[options->own_file_count++] = (struct own_file){ own.id, NULL };
    free(beside);
}

void manifest_exclude_own_files(const char *path, struct tree_options *options)
{
    char *redirected = output_is_standard(path) ? realpath("/dev/stdout", NULL) : NULL;
    tree_options_add_own(options, output_is_standard(path) ? NULL : path);
    path = output_is_standard(path) ? redirected : path;
    for (struct span rest = span_of(path ? SIGNATURE_ENDINGS " md5 sha1 sha256 sha512" : ""); rest.length;)
        exclude_beside(path, span_word(&rest), options);
    free(redirected);
}

bool manifest_prepare_signature(const struct manifest *manifest, const char *path, bool replace,
                                struct tree_options *options, struct error *err)
{
    if (!manifest->options.sign)
        return true;
    if (output_is_standard(path))
        return FAIL(err, 0, "--sign needs a file to sign; name the manifest with -o");
    char *signature = signature_path_for(path);
    struct own_file own;
    if (options->own_file_count < COUNT(options->own_files) && own_file_at(signature, &own))
        options->own_files[options->own_file_count++] = (struct own_file){ own.id, NULL };
    bool ok = output_check(signature, replace, err);
    free(signature);
    return ok;
}

void manifest_describe_old_signature(const struct manifest *manifest, const char *path, struct buffer *out)
{
    if (manifest->options.sign || manifest_writes_into_folder(manifest) || output_is_standard(path))
        return;
    char *signature = signature_path_for(path);
    if (holds_signature(signature)) {
        text_escape(out, span_of(signature), false);
        buffer_text(out, " was made for the earlier manifest; sign the new one, or remove it\n");
    }
    free(signature);
}
