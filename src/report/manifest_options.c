/* Checking the user's options against a manifest's format, and turning them into its style. */
#include "manifest.h"

#include <string.h>

static const struct {
    enum manifest_option option;
    const char *refusal;
} refusals[] = {
    { MANIFEST_COLUMNS, "takes no --columns; csv and tsv do" },
    { MANIFEST_DELIMITER, "takes no --delimiter; csv does" },
    { MANIFEST_COUNTS, "cannot hold record counts; csv, tsv and jsonl take --counts" },
    { MANIFEST_BASE64, "takes no --base64, since its readers need hex; bsd, csv, tsv and jsonl do" },
    { MANIFEST_PREFIX, "takes no --prefix, since it says where each file is" },
    { MANIFEST_SIGN, "takes no --sign, since it is several files" },
    { MANIFEST_BAG_INFO, "takes no --bag-info; bagit does" },
};

unsigned manifest_format_options(const struct manifest_format *format)
{
    return format->takes;
}

unsigned manifest_options_given(const struct manifest_options *options)
{
    return (options->columns ? MANIFEST_COLUMNS : 0) | (options->delimiter ? MANIFEST_DELIMITER : 0) |
           (options->base64 ? MANIFEST_BASE64 : 0) | (options->crlf ? MANIFEST_CRLF : 0) |
           (options->prefix ? MANIFEST_PREFIX : 0) | (options->sign ? MANIFEST_SIGN : 0) |
           (options->bag_info.count ? MANIFEST_BAG_INFO : 0);
}

static bool check_format_takes_options(const struct manifest *manifest, struct error *err)
{
    const struct manifest_format *format = manifest->format;
    unsigned given =
        manifest_options_given(&manifest->options) | (manifest->has_counts ? MANIFEST_COUNTS : 0);
    if (manifest->options.delimiter == format->delimiter)
        given &= ~(unsigned)MANIFEST_DELIMITER;
    for (size_t i = 0; i < COUNT(refusals); i++)
        if (given & ~format->takes & refusals[i].option)
            return FAIL(err, 0, "the %s format %s", format->name, refusals[i].refusal);
    return true;
}

bool manifest_text_is_printable(struct span text)
{
    struct buffer escaped = { 0 };
    text_escape(&escaped, text, false);
    bool is_printable = escaped.length == text.length;
    buffer_free(&escaped);
    return is_printable;
}

static bool goes_up(const char *path)
{
    while (*path) {
        size_t length = strcspn(path, "/\\");
        if (span_equals_nocase((struct span){ path, length }, ".."))
            return true;
        path += length + (path[length] != '\0');
    }
    return false;
}

static bool take_prefix(struct manifest *manifest, struct error *err)
{
    const char *prefix = manifest->options.prefix, *forbidden = manifest->format->forbidden;
    if (!prefix || !*prefix)
        return true;
    if (!manifest_text_is_printable(span_of(prefix)))
        return FAIL(err, 0, "--prefix %s has a control character, or is not UTF-8", prefix);
    if (goes_up(prefix))
        return FAIL(err, 0, "--prefix cannot have \"..\", since the paths would lead out of the delivery");
    if (forbidden && strpbrk(prefix, forbidden))
        return FAIL(err, 0, "the %s format cannot hold the --prefix %s", manifest->format->name, prefix);
    char *folder = xformat("%s%s", prefix, strchr("/\\", prefix[strlen(prefix) - 1]) ? "" : "/");
    manifest->style.prefix = arena_text(&manifest->text, folder);
    free(folder);
    return true;
}

static bool take_delimiter(struct manifest *manifest, struct error *err)
{
    struct list_style *style = &manifest->style;
    if (!style->delimiter)
        style->delimiter = manifest->options.delimiter;
    if (!style->delimiter)
        style->delimiter = manifest->format->delimiter;
    return strchr(MANIFEST_DELIMITERS, style->delimiter) ||
           FAIL(err, 0, "--delimiter must be comma, semicolon, tab or pipe, since no other can be read back");
}

static size_t count_digests(const struct entry *entry)
{
    size_t count = 0;
    for (const struct claim *claim = entry->claims; claim; claim = claim->next)
        count += claim->algorithm != ALG_NONE;
    return count;
}

/* Headings are matched loosely when a list is read, and a short digest in base64 may pass for a word. So one
 * made-up row is written and parsed, before any file is read. */
static bool reads_back(const struct manifest *manifest)
{
    struct buffer text = { 0 };
    struct manifest_line file = { .manifest = manifest,
                                  .path = "folder/file.dat",
                                  .size = 1,
                                  .records = -1,
                                  .methods = &manifest->methods,
                                  .style = &manifest->style };
    EACH (i, manifest->methods) {
        struct hasher hasher;
        struct digest digest;
        hasher_start(&hasher, manifest->methods.items[i]);
        hasher_finish(&hasher, &digest);
        manifest_add_digest(&file.digests[i], &digest, &manifest->style);
    }
    if (manifest->format->header)
        manifest->format->header(&text, manifest);
    manifest->format->row(&text, &file);
    struct span_stream stream = span_stream((struct span){ text.data, text.length });
    struct parsed parsed;
    sidecar_parse(&stream.stream,
                  &(struct parse_options){
                      .name = "manifest", .assume_list = true, .columns = manifest->options.columns },
                  &parsed);
    size_t digests = 0;
    EACH (i, parsed.entries)
        if (span_ends_nocase(span_of(parsed.entries.items[i].name), file.path))
            digests += count_digests(&parsed.entries.items[i]);
    bool is_read = !parsed.damage_count && digests == manifest->methods.count;
    parsed_free(&parsed);
    manifest_line_free(&file);
    buffer_free(&text);
    return is_read;
}

bool manifest_apply_options(struct manifest *manifest, struct error *err)
{
    const struct manifest_options *options = &manifest->options;
    if (!check_format_takes_options(manifest, err) || !take_prefix(manifest, err) ||
        !take_delimiter(manifest, err) || !bag_info_check(&options->bag_info, err))
        return false;
    if (options->crlf)
        manifest->style.line_end = "\r\n";
    manifest->style.base64 |= options->base64;
    if (!options->columns)
        manifest_use_usual_columns(manifest);
    if ((!options->columns && !options->base64) || reads_back(manifest))
        return true;
    if (!options->columns)
        return FAIL(err, 0,
                    "these digests could not be read back in --base64; choose csv, or another algorithm");
    return FAIL(err, 0,
                "these --columns could not be read back; give headings that differ in their letters, and "
                "name the algorithm in place of digest");
}
