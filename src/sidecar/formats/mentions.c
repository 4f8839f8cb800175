/* Mentions: names that have no digest. They are classified once the whole file is read, because they are
 * ignored if the file has no entries, or if an entry has the same name. */
#include "parse.h"

#include <string.h>

#define ORIGIN_LIMIT 4096

struct origin *origin_of(struct parse *parse, struct span container, struct span key)
{
    char text[128];
    container = span_to(container, 63);
    key = span_to(key, 64);
    size_t length = container.length + 1 + key.length;
    if (container.length)
        memcpy(text, container.at, container.length);
    text[container.length] = '\0';
    if (key.length)
        memcpy(text + container.length + 1, key.at, key.length);
    /* Past the limit the keys are data, such as the names of samples, and all share one origin. */
    if (parse->origins.count >= ORIGIN_LIMIT && !map_get(&parse->origins, text, length))
        length = 0;
    struct origin **origin = (struct origin **)map_put(&parse->origins, text, length);
    if (!*origin) {
        *origin = arena_alloc(&parse->arena, sizeof **origin);
        (*origin)->number = (uint8_t)(parse->origins.count % UINT8_MAX + 1);
    }
    return *origin;
}

struct origin *origin_of_key(struct parse *parse, struct span key)
{
    return origin_of(parse, span_of("*"), key);
}

void parse_mention(struct parse *parse, const struct mention *mention)
{
    if (!span_trim(mention->name).length ||
        !(mention->kind || mention->kind_among_entries || mention->is_listed))
        return;
    struct mention kept = *mention;
    kept.name.at = arena_copy(&parse->arena, mention->name.at, mention->name.length);
    PUSH(parse->mentions, kept);
    limit_entries(parse, &(struct draft_entry){ .name = kept.name, .line = kept.line });
}

static struct span plain_name(struct span name)
{
    name = entry_name_tidied(name);
    name = entry_name_skip_dot_slash(name);
    name.length -= span_ends_nocase(name, "/");
    return name;
}

static enum mention_kind kind_of(const struct parse *parse, const struct mention *mention)
{
    enum mention_kind kind = mention->kind;
    for (size_t i = 0; i < COUNT(mention->origins); i++)
        if (mention->origins[i] && mention->origins[i]->has_digests)
            kind = MAX(kind, mention->kind_among_entries);
    if (parse->out->has_names_only)
        return MIN(kind, MENTION_FILE);
    /* A README with a digest in it may name other files without listing them. */
    return parse->mostly_prose && kind ? MENTION_DOUBTFUL : kind;
}

static void cover(struct map *uncovered, struct span name)
{
    if (map_get(uncovered, name.at, name.length))
        *map_put(uncovered, name.at, name.length) = NULL;
}

/* Drops the mentions of the list itself, of each entry's name, and of the folders in its path. */
static void cover_by_entries(const struct parse *parse, struct map *uncovered)
{
    struct span own_name = span_of(parse->options->name);
    cover(uncovered, own_name);
    EACH (i, parse->out->entries) {
        const struct entry *entry = &parse->out->entries.items[i];
        struct span name = plain_name(span_of(entry->name));
        if (entry->flags & ENTRY_NAMELESS)
            cover(uncovered, span_to(own_name, parse->name.subject_length));
        for (size_t end = 1; end <= name.length; end++)
            if (end == name.length || name.at[end] == '/')
                cover(uncovered, span_to(name, end));
    }
}

static void emit(struct parse *parse, const struct mention *mention, enum mention_kind kind)
{
    struct span name = span_trim(mention->name);
    if (kind == MENTION_DAMAGE) {
        parse_damage(parse, mention->line, "there is no usable digest for %.*s", (int)MIN(name.length, 300),
                     name.at);
        return;
    }
    struct draft_entry draft;
    draft_entry_start(&draft, mention->line);
    draft.name = mention->name;
    draft.size = kind == MENTION_FILE ? mention->size : -1;
    draft.flags = mention->flags | ENTRY_MENTION | (kind == MENTION_DOUBTFUL ? ENTRY_DOUBTFUL : 0);
    draft.group = parse->out->entries.items[0].group;
    draft.column = mention->column ? mention->column->number : 0;
    parse_emit(parse, &draft);
}

void mentions_emit(struct parse *parse)
{
    if (!parse->out->entries.count || !parse->mentions.count || parse->stopped)
        return;
    struct map uncovered = { 0 }; /* name -> its most serious mention */
    EACH (i, parse->mentions) {
        struct mention *mention = &parse->mentions.items[i];
        struct span name = plain_name(mention->name);
        mention->kind = kind_of(parse, mention);
        struct mention **worst = (struct mention **)map_put(&uncovered, name.at, name.length);
        if (!*worst || mention->kind > (*worst)->kind)
            *worst = mention;
    }
    cover_by_entries(parse, &uncovered);
    EACH (i, parse->mentions) {
        struct mention *mention = &parse->mentions.items[i];
        struct span name = plain_name(mention->name);
        if (!mention->kind || map_get(&uncovered, name.at, name.length) != mention)
            continue;
        emit(parse, mention, mention->kind);
        mention->is_entry = mention->kind == MENTION_FILE;
    }
    map_free(&uncovered);
}

bool mentions_may_be_entries(const struct parse *parse)
{
    const struct sidecar_name *name = &parse->name;
    if (name->method.algorithm || parse->options->in_bag)
        return false;
    return name->is_file_list || (name->manifest && name->naming >= NAMED_MANIFEST) ||
           (parse->options->assume_list && name->naming <= NAMED_MAYBE);
}

void mentions_emit_as_entries(struct parse *parse)
{
    if (parse->out->entries.count || parse->out->damage_count || parse->stopped ||
        !mentions_may_be_entries(parse))
        return;
    struct span own_name = span_of(parse->options->name);
    parse->expects_list = true;
    EACH (i, parse->mentions) {
        const struct mention *mention = &parse->mentions.items[i];
        if (!mention->is_listed || span_equal(plain_name(mention->name), own_name))
            continue;
        struct draft_entry draft;
        draft_entry_start(&draft, mention->line);
        draft.name = mention->name;
        draft.size = mention->size;
        draft.flags = mention->flags;
        parse_emit(parse, &draft);
        if (mention->column) /* so that a README in the same column is an entry too */
            mention->column->has_digests = true;
    }
    parse->out->has_names_only = parse->out->entries.count;
}
