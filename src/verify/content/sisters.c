/* The parts of one table, which are known by their names, should have the same columns. */
#include "content.h"

#include <string.h>

/* Two files with numbers may be two tables. Of three, two must agree. */
#define LEAST_SISTERS 3
#define LEAST_IDENTIFIER_LENGTH 4

static size_t word_length(struct span text)
{
    size_t length = 0;
    while (length < text.length && char_is_alphanumeric(text.at[length]))
        length++;
    return length;
}

static void add_word(struct buffer *key, struct span word)
{
    if (word.length >= LEAST_IDENTIFIER_LENGTH && span_is_hex(word)) {
        buffer_char(key, '#');
        return;
    }
    for (size_t i = 0; i < word.length; i++)
        if (!char_is_digit(word.at[i]))
            buffer_char(key, word.at[i]);
        else if (!i || !char_is_digit(word.at[i - 1]))
            buffer_char(key, '#');
}

void sisters_key(struct buffer *key, const char *path)
{
    for (struct span rest = span_of(path); rest.length;) {
        size_t length = MAX(word_length(rest), 1);
        add_word(key, span_to(rest, length));
        rest = span_from(rest, length);
    }
}

void sisters_key_of_node(struct buffer *key, const struct node *node)
{
    char *path = node_path_string(node);
    sisters_key(key, path);
    free(path);
}

static const struct record_count *count_of(const struct node *node)
{
    return &node_content(node)->facts.count;
}

/* A table that was split by lines has its header in the first part only. */
static bool have_same_columns(const struct record_count *a, const struct record_count *b)
{
    return a->columns == b->columns &&
           (!a->header_hash || !b->header_hash || a->header_hash == b->header_hash);
}

/* The columns of more than half of the parts, by Boyer and Moore's majority vote; or NULL. */
static const struct record_count *usual_columns(const struct nodes *parts)
{
    const struct record_count *candidate = NULL;
    size_t lead = 0, same = 0;
    EACH (i, *parts) {
        candidate = lead ? candidate : count_of(parts->items[i]);
        lead += have_same_columns(candidate, count_of(parts->items[i])) ? 1 : SIZE_MAX;
    }
    EACH (i, *parts)
        same += have_same_columns(candidate, count_of(parts->items[i]));
    return 2 * same > parts->count ? candidate : NULL;
}

static bool is_named_as_part(const struct node *node)
{
    return strcasestr(node->name, "part") || strstr(node->name, "-of-");
}

static void compare(struct nodes *parts)
{
    SORT(*parts, node_path_order);
    const struct record_count *usual = parts->count >= LEAST_SISTERS ? usual_columns(parts) : NULL;
    if (!usual && is_named_as_part(parts->items[0]))
        usual = count_of(parts->items[0]);
    EACH (i, *parts)
        node_content(parts->items[i])->has_other_columns =
            usual && !have_same_columns(usual, count_of(parts->items[i]));
}

void sisters_compare_columns(const struct nodes *files)
{
    struct map by_key = { 0 };
    VECTOR(struct nodes *) tables = { 0 };
    struct buffer key = { 0 };
    EACH (i, *files) {
        struct node *node = files->items[i];
        if (!node_content(node))
            continue;
        const struct content_facts *facts = &node_content(node)->facts;
        bool is_sound = node->status == STATUS_MATCH || node->status == STATUS_UNLISTED;
        if (!is_sound || node_whole(node) || facts->counting != COUNTING_DONE || !facts->count.columns ||
            facts->count.format == RECORDS_JSON_LINES)
            continue;
        buffer_cut(&key, 0);
        sisters_key_of_node(&key, node);
        struct nodes **parts = (struct nodes **)map_put(&by_key, key.data, key.length);
        if (!*parts) {
            *parts = xcalloc(1, sizeof **parts);
            PUSH(tables, *parts);
        }
        PUSH(**parts, node);
    }
    EACH (i, tables) {
        compare(tables.items[i]);
        free(tables.items[i]->items);
        free(tables.items[i]);
    }
    free(tables.items);
    buffer_free(&key);
    map_free(&by_key);
}
