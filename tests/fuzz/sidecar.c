/* A sidecar, parsed and then resolved against the demo delivery. The input's first line is its name.
 * After a tab it may have the user's columns; or nothing, for a survey. */
#include "fuzz.h"

#include "sumsight/sidecar_resolve.h"

#include <stdlib.h>
#include <string.h>

static void check(const struct parsed *parsed, const struct tree *tree)
{
    EACH (i, parsed->entries) {
        const struct entry *entry = &parsed->entries.items[i];
        if (!entry->claims || (entry->node && !node_is_within(entry->node, tree->root)))
            abort();
        for (const struct claim *claim = entry->claims; claim; claim = claim->next)
            if (claim->algorithm >= ALG_COUNT || claim->length > DIGEST_MAX ||
                !claim->algorithm != !claim->length)
                abort(); /* a digest of no bytes would match anything */
    }
    const struct entry_counts *counts = &parsed->counts;
    if ((parsed->damage_count && !parsed->problem.length) ||
        (counts->errors && parsed->entries.count && !parsed->damage_count) ||
        counts->claims + counts->errors + counts->notices != counts->read)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct tree *tree;
    if (!tree && !(tree = tree_open("assets/demo", &(struct tree_options){ 0 }, &(struct error){ 0 })))
        abort();
    struct span text = { (const char *)data, size }, first = span_split(&text, '\n');
    char *name = xformat("%.*s", (int)MIN(first.length, 255), size ? first.at : "");
    char *columns = strchr(name, '\t');
    if (columns)
        *columns++ = '\0';
    sidecar_head_may_be_list(span_of(name), text);
    struct span_stream stream = span_stream(text);
    struct parsed parsed;
    struct parse_options options = { .name = path_base(name),
                                     .in_bag = strchr(name, '/'),
                                     .columns = columns,
                                     .is_survey = columns && !*columns };
    sidecar_parse(&stream.stream, &options, &parsed);
    struct node *folder = size % 2 ? tree->root : tree_find(tree, "q1");
    sidecar_resolve(&(struct list_location){ tree, folder, NULL, options.name }, &parsed);
    sidecar_is_convincing(&parsed);
    check(&parsed, tree);
    parsed_free(&parsed);
    stream = span_stream(text);
    if (options.in_bag)
        bag_read_facts(&stream.stream, &(struct bag_facts){ 0 }, &(struct error){ 0 });
    free(name);
    return 0;
}
