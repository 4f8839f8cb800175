/* Media Hash Lists: MHL 1, and the generations, chains and collections of ASC MHL. */
#include "named.h"

#include <inttypes.h>
#include <string.h>

/* MHL 1 has XXH64 with its bytes reversed under <xxhash64>, and XXH32 in decimal under <xxhash>. */
static void translate_xxhashes(void *context, json_t *hash)
{
    (void)context;
    struct span reversed = dom_text_at(hash, "xxhash64");
    char digits[17] = "";
    if (reversed.length == 16) {
        for (size_t i = 0; i < 16; i += 2)
            memcpy(digits + i, reversed.at + 14 - i, 2);
        dom_set(hash, "xxhash64", dom_string(span_of(digits)));
    }
    int64_t number;
    if (span_number(dom_text_at(hash, "xxhash"), &number)) {
        snprintf(digits, sizeof digits, "%08" PRIx64, (uint64_t)number);
        json_object_del(hash, "xxhash");
        dom_attach(hash, "xxh32", dom_string(span_of(digits)));
    }
}

static void record_rename(void *context, json_t *item)
{
    struct parse *parse = context;
    struct span from = span_strip(dom_text_at(item, "previousPath"), "", "/"),
                to = span_strip(dom_text_at(item, "path"), "", "/");
    struct arena *names = &parse->out->names;
    if (from.length && to.length && limit_name_bytes(parse, from.length + to.length))
        PUSH(parse->out->renames,
             (struct rename){ arena_copy(names, from.at, from.length), arena_copy(names, to.at, to.length) });
    json_object_del(item, "previousPath");
}

static bool has_failed(json_t *hash)
{
    const char *key;
    json_t *member;
    json_object_foreach(hash, key, member)
    {
        for (size_t i = 0; i < dom_count(member); i++)
            if (span_equals_nocase(dom_text_at(dom_item(member, i), "action"), "failed"))
                return true;
    }
    return false;
}

/* Once one digest has failed, the record's other digests and its size are of the damaged bytes too. It still
 * says that the file exists. */
static void reduce_failed_to_name(void *context, json_t *hash)
{
    struct parse *parse = context;
    struct draft_entry draft;
    draft_entry_start(&draft, dom_line(hash));
    draft.name = dom_text_at(hash, "path");
    if (!has_failed(hash))
        return;
    if (draft.name.length)
        parse_emit(parse, &draft);
    parse_unused(parse, "digests that are marked \"failed\" are of damaged copies, and were not used");
    json_object_clear(hash);
}

static void add_generation(struct parse *parse, json_t *files, json_t *generation)
{
    struct span name = dom_text_at(generation, "path");
    if (name.length)
        file_record_copy(parse, file_record_new(parse, files, generation, name), generation, "c4");
    else
        parse_damage(parse, dom_line(generation), "a generation has no path");
}

void mhl_chain_reshape(struct parse *parse, json_t *root)
{
    json_t *files = dom_checked(json_array()),
           *generations = dom_at(dom_at(root, "ascmhldirectory"), "hashlist");
    parse->out->path_origin = PATHS_FROM_OWN_FOLDER;
    for (size_t i = 0; i < dom_count(generations); i++)
        add_generation(parse, files, dom_item(generations, i));
    dom_replace_by_files(root, files);
}

void mhl_reshape(struct parse *parse, json_t *root)
{
    dom_each(root, span_of("hashlist/hashes/directoryhash"), record_rename, parse);
    dom_each(root, span_of("hashlist/hashes/hash"), record_rename, parse);
    dom_each(root, span_of("hashlist/hashes/hash"), reduce_failed_to_name, parse);
    /* A generation may list no files, as that of an empty folder does. */
    parse->out->declared |= span_equals_nocase(dom_text_at(dom_at(root, "hashlist"), "version"), "2.0");
    dom_each(root, span_of("hashlist/hash"), translate_xxhashes, NULL);
    dom_each(root, span_of("hashlist/hashes/hash"), translate_xxhashes, NULL);
}
