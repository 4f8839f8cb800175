/* Adding to a list that exists: its bytes are kept as they are, and new rows follow in its own format. */
#include "manifest.h"

#include <string.h>

static struct span line_at(struct span text, uint32_t number)
{
    while (number-- > 1)
        span_split(&text, '\n');
    return span_split(&text, '\n');
}

static void take_methods(const struct parsed *parsed, struct methods *methods)
{
    methods->count = 0;
    EACH (i, parsed->entries) {
        if (strcmp(parsed->entries.items[i].name, parsed->entries.items[0].name) != 0)
            break;
        for (const struct claim *claim = parsed->entries.items[i].claims; claim; claim = claim->next)
            if (claim->algorithm)
                methods_add(methods,
                            (struct method){ .algorithm = claim->algorithm, .length = claim->length });
    }
}

/* The format that would have written the list's header, or its first entry, the way it stands. */
static const struct manifest_format *format_of(struct span text, const struct parsed *parsed,
                                               const struct methods *methods)
{
    static const struct manifest_format *const with_headers[] = { &hashdeep_manifest, &csv_manifest };
    text = span_from(text, span_starts(text, "\xef\xbb\xbf") ? 3 : 0);
    const struct manifest_format *found = NULL;
    for (size_t i = 0; i < COUNT(with_headers); i++) {
        struct buffer header = { 0 };
        with_headers[i]->header(&header, methods);
        struct span wanted = { header.data, header.length - 1 };
        uint32_t line = span_index(wanted, '\n') < wanted.length ? 2 : 1;
        if (span_equal(span_trim(line_at(text, line)), line_at(wanted, line)))
            found = with_headers[i];
        buffer_free(&header);
    }
    struct span line = span_trim(line_at(text, parsed->entries.items[0].claims->line));
    line = span_from(line, span_starts(line, "\\"));
    struct span rest = line, first = span_word(&rest), last = span_last_word(&rest);
    struct method tag;
    if (found || span_starts(line, "{\"path\":"))
        return found ? found : &jsonl_manifest;
    if (strcmp(parsed->format, "list") != 0 || parsed->clearsigned)
        return NULL;
    if (method_parse(span_to(line, span_index(line, '(')), &tag))
        return &bsd_manifest;
    if (methods->items[0].algorithm == ALG_CRC32 && last.length == 8 && span_is_hex(last))
        return &sfv_manifest;
    return span_is_hex(first) && first.length == 2 * (size_t)methods->items[0].length ? &gnu_manifest : NULL;
}

static bool adopt(struct manifest *manifest, const char *path, const struct parsed *parsed, struct error *err)
{
    struct span text = { manifest->earlier.data, manifest->earlier.length };
    if (parsed->damage_count)
        return FAIL(err, 0, "%s is damaged, and was left alone: %s", path, parsed->problem.data);
    if (!parsed->entries.count)
        return FAIL(err, 0, "%s lists no files; write it anew with --force", path);
    struct methods asked = manifest->methods;
    manifest->methods = (struct methods){ 0 };
    take_methods(parsed, &manifest->methods);
    /* Only the user can tell that an unlabelled list is not of the likeliest algorithm. */
    if (asked.count == 1 && manifest->methods.count == 1 &&
        parsed->entries.items[0].claims->flags & CLAIM_GUESSED &&
        asked.items[0].length == manifest->methods.items[0].length)
        manifest->methods.items[0] = asked.items[0];
    size_t count = manifest->methods.count;
    EACH (i, asked)
        methods_add(&manifest->methods, asked.items[i]);
    free(asked.items);
    if (manifest->methods.count > count)
        return FAIL(err, 0, "%s uses another algorithm; leave out -a to keep to it", path);
    manifest->format =
        count && span_index(text, '\0') == text.length ? format_of(text, parsed, &manifest->methods) : NULL;
    if (!manifest->format)
        return FAIL(err, 0, "%s is not in a form that sumsight writes, so nothing can be added to it", path);
    if (!span_ends(text, "\n"))
        buffer_char(&manifest->earlier, '\n');
    return manifest_choose_methods(manifest, err);
}

static void parse_earlier(const struct manifest *manifest, const char *path, struct parsed *parsed)
{
    struct span_source text = span_source((struct span){ manifest->earlier.data, manifest->earlier.length });
    sidecar_parse(&text.source, &(struct parse_options){ .name = path_base(path), .insist = true }, parsed);
}

bool manifest_continue(struct manifest *manifest, const char *path, struct error *err)
{
    if (!load_text(path, &manifest->earlier, err))
        return false;
    struct parsed parsed;
    parse_earlier(manifest, path, &parsed);
    bool sound = adopt(manifest, path, &parsed, err);
    parsed_free(&parsed);
    return sound;
}

void manifest_exclude_listed(const struct manifest *manifest, const char *path, struct tree *tree)
{
    struct parsed parsed;
    parse_earlier(manifest, path, &parsed);
    sidecar_resolve(&(struct setting){ .tree = tree, .folder = tree->root, .name = "" }, &parsed);
    EACH (i, parsed.entries)
        if (parsed.entries.items[i].node && !(parsed.entries.items[i].claims->flags & CLAIM_UNPACKED))
            parsed.entries.items[i].node->excluded = true;
    parsed_free(&parsed);
}
