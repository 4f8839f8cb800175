/* OCFL 1.0 and 1.1 inventories. "manifest" and each block of "fixity" map a digest to the stored paths that
 * have it. The paths in a version's "state" are only logical: no file need be there. */
#include "named.h"

#include <string.h>

/* OCFL's extension 0009 has a file's size as a kind of fixity. */
#define SIZE_AS_FIXITY "size"

static bool method_of_block(struct span name, struct method *method)
{
    if (span_equals_nocase(name, "sha512/256"))
        name = span_of("sha512-256");
    return method_from_name(name, method);
}

static void emit_paths(struct parse *parse, struct draft_entry *draft, json_t *paths)
{
    draft->flags = ENTRY_LITERAL;
    for (size_t i = 0; i < dom_count(paths) && !parse->stopped; i++) {
        const json_t *path = dom_item(paths, i);
        draft->name = (struct span){ json_string_value(path), json_string_length(path) };
        if (draft->name.length)
            parse_emit(parse, draft);
        else
            parse_damage(parse, 0, "a digest has something else than a path beside it");
    }
}

/* `method` is ALG_NONE for sizes. */
static void emit_block(struct parse *parse, json_t *block, struct method method)
{
    const char *key;
    json_t *paths;
    json_object_foreach(block, key, paths)
    {
        struct draft_entry draft;
        struct parsed_digest digest;
        draft_entry_start(&draft, 0);
        if (!method.algorithm && !span_number(span_of(key), &draft.size)) {
            parse_damage(parse, 0, "\"%.40s\" is not a size", key);
            continue;
        }
        if (method.algorithm &&
            (strlen(key) != 2 * (size_t)method.length || !digest_parse(span_of(key), method, &digest))) {
            parse_bad_digest(parse, 0, span_of(key), method);
            continue;
        }
        if (method.algorithm)
            draft_entry_add_digest(&draft, &digest, 0);
        emit_paths(parse, &draft, paths);
    }
}

static void emit_fixity(struct parse *parse, json_t *fixity)
{
    const char *algorithm;
    json_t *block;
    json_object_foreach(fixity, algorithm, block)
    {
        struct method method = { 0 };
        if (!strcmp(algorithm, SIZE_AS_FIXITY) || method_of_block(span_of(algorithm), &method))
            emit_block(parse, block, method);
        else if (json_object_size(block))
            parse_unused(parse, "digests of the unknown algorithm \"%.40s\" were not checked", algorithm);
    }
}

void ocfl_reshape(struct parse *parse, json_t *root)
{
    struct span algorithm = dom_text_at(root, "digestAlgorithm");
    json_t *manifest = dom_at(root, "manifest");
    struct method method;
    parse->out->path_origin = PATHS_FROM_OCFL_OBJECT;
    parse->out->declared = true;
    parse->out->holds_more = true; /* the logical paths and the history */
    if (!json_is_object(manifest))
        parse_damage(parse, 0, "it has no \"manifest\", which every OCFL inventory must have");
    else if (!method_of_block(algorithm, &method))
        parse_damage(parse, 0, "its digestAlgorithm, \"%.*s\", is not known", (int)MIN(algorithm.length, 40),
                     algorithm.at);
    else
        emit_block(parse, manifest, method);
    emit_fixity(parse, dom_at(root, "fixity"));
    dom_replace_by_files(root, dom_checked(json_array()));
}
