/* A control file may name tables and not files: ORDERS for orders.csv or orders_20310105.csv.gz. */
#include "resolver.h"
#include "subject.h"

struct table_files {
    struct node *node;
    size_t count;
};

static bool may_name_table(const struct entry *entry)
{
    return !entry->claims->algorithm && !(entry->flags & (ENTRY_NAMELESS | ENTRY_MENTION)) &&
           entry_is_absent(entry) && !subject_has_data_extension(span_of(entry->name));
}

static void **slot_of(struct map *tables, struct span name, struct buffer *key)
{
    buffer_cut(key, 0);
    for (size_t i = 0; i < name.length; i++)
        buffer_char(key, char_to_lower(name.at[i]));
    return map_put(tables, buffer_string(key), key->length);
}

static void add_file(void **slot, struct node *node, struct arena *arena)
{
    if (!*slot)
        *slot = arena_alloc(arena, sizeof(struct table_files));
    struct table_files *files = *slot;
    files->node = node;
    files->count++;
}

static void index_folder(const struct list_location *location, struct map *tables, struct arena *arena,
                         struct buffer *key)
{
    const struct node_extra *folder = location->folder->extra;
    for (size_t i = 0; i < folder->child_count; i++) {
        struct node *node = folder->children[i];
        if (node == location->self || !subject_may_be_data(node))
            continue;
        struct span stem = span_of(node->name);
        for (int endings = 1 + !!compression_of_name(stem); endings; endings--)
            stem = span_to(stem, span_last_index(stem, '.'));
        struct span undated = span_strip(stem, "", "0123456789_-.");
        add_file(slot_of(tables, stem, key), node, arena);
        if (stem.length >= undated.length + 5 && !char_is_digit(stem.at[undated.length]))
            add_file(slot_of(tables, undated, key), node, arena);
    }
}

/* Once one name has shown that the tables come as files, another that has none is missing. */
static void settle_doubts(struct parsed *parsed, struct map *tables, struct buffer *key)
{
    EACH (i, parsed->entries) {
        struct entry *entry = &parsed->entries.items[i];
        if (may_name_table(entry) && claim_records(entry->claims) > 0 &&
            !*slot_of(tables, span_trim(span_of(entry->name)), key))
            entry->flags &= ~(unsigned)ENTRY_DOUBTFUL;
    }
}

void resolver_find_tables(const struct resolver *resolver)
{
    struct parsed *parsed = resolver->parsed;
    struct map tables = { 0 }; /* name in lower case -> struct table_files */
    struct arena arena = { 0 };
    struct buffer key = { 0 };
    bool found_any = false;
    for (size_t i = 0; parsed->control == CONTROL_STRONG && i < parsed->entries.count; i++) {
        struct entry *entry = &parsed->entries.items[i];
        if (!may_name_table(entry))
            continue;
        if (!tables.count)
            index_folder(resolver->location, &tables, &arena, &key);
        const struct table_files *files = *slot_of(&tables, span_trim(span_of(entry->name)), &key);
        if (files && files->count == 1) {
            entry->node = files->node;
            entry->outcome = LOOKUP_FOUND;
            found_any = true;
        } else if (files) {
            entry->flags |= ENTRY_DOUBTFUL;
        }
    }
    if (found_any)
        settle_doubts(parsed, &tables, &key);
    buffer_free(&key);
    arena_free(&arena);
    map_free(&tables);
}
