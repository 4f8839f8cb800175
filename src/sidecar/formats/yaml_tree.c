/* YAML documents as JSON values. Tags are ignored, and nothing outside the text is ever loaded. */
#include "yaml_tree.h"

#include <stdlib.h>
#include <string.h>

/* An alias of a long text costs as much to read again as several values do. */
#define BYTES_PER_ALIASED_VALUE 64

struct yaml_node {
    json_t *value;  /* NULL after a fault */
    int64_t weight; /* what a copy of it counts toward the limit on values */
    size_t height;
};

static uint32_t line_of(const yaml_event_t *event)
{
    return (uint32_t)event->start_mark.line + 1;
}

static struct yaml_node fail(struct yaml_builder *builder, uint32_t line, const char *why)
{
    error_set(&builder->fault, 0, "it is not valid YAML: %s", why);
    builder->fault_line = line;
    return (struct yaml_node){ 0 };
}

static struct yaml_node fail_past_limit(struct yaml_builder *builder, uint32_t line, const char *why)
{
    error_set(&builder->fault, 0, "%s", why);
    builder->fault_line = line;
    builder->is_past_limit = true;
    return (struct yaml_node){ 0 };
}

static bool next_event(struct yaml_builder *builder, yaml_event_t *event)
{
    yaml_parser_t *parser = &builder->parser;
    if (yaml_parser_parse(parser, event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR)
        memory_exhausted();
    fail(builder, parser->error == YAML_READER_ERROR ? 0 : (uint32_t)parser->problem_mark.line + 1,
         parser->problem);
    return false;
}

static struct span text_of(const yaml_event_t *event)
{
    return (struct span){ (const char *)event->data.scalar.value, event->data.scalar.length };
}

static bool is_plain(const yaml_event_t *event)
{
    return event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag;
}

static bool is_list_line(struct span text)
{
    struct span rest = span_trim(text), first = span_word(&rest), last = span_last_word(&rest);
    return last.length && ((first.length >= 32 && span_is_hex(first)) ||
                           (last.length >= 32 && span_is_hex(last) && file_name_is_unmistakable(first)));
}

/* A digest may be all digits, or look like 123e456. So only a plain integer is a number, and not if it has
 * the 8 digits of a CRC, or 16 or more. */
static json_t *scalar_value(const yaml_event_t *event)
{
    struct span text = text_of(event);
    int64_t number;
    if (!is_plain(event))
        return dom_string(text);
    if (!text.length || span_among_nocase(text, "~ null"))
        return json_null();
    if (span_among_nocase(text, "true false"))
        return json_boolean(span_equals_nocase(text, "true"));
    if (text.length < 16 && text.length != 8 && (text.at[0] != '0' || text.length == 1) &&
        span_number(text, &number))
        return dom_checked(json_real((double)number));
    return dom_string(text);
}

static struct yaml_node read_alias(struct yaml_builder *builder, const yaml_event_t *event, size_t depth)
{
    const char *name = (const char *)event->data.alias.anchor;
    const struct yaml_node *anchored = map_get(&builder->anchors, name, strlen(name));
    if (!anchored)
        return fail(builder, line_of(event), "an alias has no finished anchor before it");
    if (depth + anchored->height > NESTING_LIMIT)
        return fail_past_limit(builder, line_of(event), TOO_DEEP);
    builder->values += anchored->weight;
    if (builder->values > limit_of_document_values(builder->parse))
        return fail_past_limit(builder, line_of(event),
                               "its aliases expand to more values than the limit of 500,000 beyond what a "
                               "list of its size holds; ask for it without aliases");
    /* A copy, because a named format may change each use of it. */
    struct yaml_node copy = *anchored;
    copy.value = dom_checked(json_deep_copy(anchored->value));
    return copy;
}

static struct yaml_node read_node(struct yaml_builder *builder, const yaml_event_t *event, size_t depth);

/* NULL on a fault, and at the end of the parent. */
static json_t *read_child(struct yaml_builder *builder, struct yaml_node *parent, size_t depth)
{
    yaml_event_t event;
    if (!next_event(builder, &event))
        return NULL;
    struct yaml_node child = { 0 };
    if (event.type != YAML_SEQUENCE_END_EVENT)
        child = read_node(builder, &event, depth + 1);
    yaml_event_delete(&event);
    parent->weight += child.weight;
    parent->height = MAX(parent->height, child.height + 1);
    return child.value;
}

static struct yaml_node read_sequence(struct yaml_builder *builder, size_t depth)
{
    struct yaml_node node = { dom_checked(json_array()), 1, 0 };
    for (json_t *element; (element = read_child(builder, &node, depth));)
        dom_append(node.value, element);
    return node;
}

/* In a map from names to digests, each entry has a line of its own. */
static void note_key_line(json_t *object, const char *key, uint32_t line)
{
    if (!strpbrk(key, "./"))
        return;
    if (!json_is_object(json_object_get(object, DOCUMENT_KEY_LINES_KEY)))
        dom_set(object, DOCUMENT_KEY_LINES_KEY, dom_checked(json_object()));
    dom_set(json_object_get(object, DOCUMENT_KEY_LINES_KEY), key, dom_checked(json_integer(line)));
}

/* `merged` gathers the mappings under "<<". */
static void read_member(struct yaml_builder *builder, struct yaml_node *node, const yaml_event_t *event,
                        json_t **merged, size_t depth)
{
    const char *key = event->type == YAML_SCALAR_EVENT ? (const char *)event->data.scalar.value : NULL;
    if (!key || strlen(key) != event->data.scalar.length) {
        fail(builder, line_of(event), "a key is not plain text");
        return;
    }
    bool merges = is_plain(event) && !strcmp(key, "<<");
    if (!merges && json_object_get(node->value, key)) {
        struct error why;
        error_set(&why, 0, "the key \"%.100s\" is repeated", key);
        fail(builder, line_of(event), why.text);
        return;
    }
    node->weight += (int64_t)(event->data.scalar.length / BYTES_PER_ALIASED_VALUE);
    json_t *value = read_child(builder, node, depth);
    if (value && merges) {
        *merged = *merged ? *merged : dom_checked(json_array());
        for (size_t i = 0; i < dom_count(value); i++)
            dom_append(*merged, json_incref(dom_item(value, i)));
        json_decref(value);
    } else if (value) {
        dom_set(node->value, key, value);
        note_key_line(node->value, key, line_of(event));
    }
}

/* A mapping's own keys win, and then those of the earlier mappings. */
static void merge(struct yaml_builder *builder, json_t *object, json_t *merged)
{
    for (size_t i = 0; i < json_array_size(merged) && !*builder->fault.text; i++) {
        json_t *other = json_array_get(merged, i);
        if (!json_is_object(other))
            fail(builder, dom_line(object), "what << merges is not a mapping");
        else if (json_object_update_missing(object, other))
            memory_exhausted();
    }
}

static struct yaml_node read_mapping(struct yaml_builder *builder, uint32_t line, size_t depth)
{
    struct yaml_node node = { dom_checked(json_object()), 1, 0 };
    dom_set(node.value, DOCUMENT_LINE_KEY, dom_checked(json_integer(line)));
    json_t *merged = NULL;
    yaml_event_t event;
    for (bool ended = false; !ended && !*builder->fault.text && next_event(builder, &event);) {
        ended = event.type == YAML_MAPPING_END_EVENT;
        if (!ended)
            read_member(builder, &node, &event, &merged, depth);
        yaml_event_delete(&event);
    }
    merge(builder, node.value, merged);
    json_decref(merged);
    return node;
}

static void keep_anchor(struct yaml_builder *builder, const char *name, const struct yaml_node *node)
{
    builder->needs_yaml = true;
    PUSH(builder->anchored, json_incref(node->value));
    *map_put(&builder->anchors, name, strlen(name)) =
        memcpy(arena_alloc(&builder->arena, sizeof *node), node, sizeof *node);
}

static struct yaml_node read_node(struct yaml_builder *builder, const yaml_event_t *event, size_t depth)
{
    if (depth > NESTING_LIMIT)
        return fail_past_limit(builder, line_of(event), TOO_DEEP);
    if (++builder->values > limit_of_document_values(builder->parse))
        return fail_past_limit(builder, 0, TOO_MANY_VALUES);
    struct yaml_node node = { .weight = 1 };
    const yaml_char_t *anchor = NULL;
    if (event->type == YAML_ALIAS_EVENT) {
        node = read_alias(builder, event, depth);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = event->data.sequence_start.anchor;
        node = read_sequence(builder, depth);
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        anchor = event->data.mapping_start.anchor;
        builder->needs_yaml |= event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        node = read_mapping(builder, line_of(event), depth);
    } else {
        anchor = event->data.scalar.anchor;
        builder->has_list_lines |= is_list_line(text_of(event));
        node.value = scalar_value(event);
        node.weight += (int64_t)(event->data.scalar.length / BYTES_PER_ALIASED_VALUE);
    }
    if (*builder->fault.text) {
        json_decref(node.value);
        return (struct yaml_node){ 0 };
    }
    if (anchor)
        keep_anchor(builder, (const char *)anchor, &node);
    return node;
}

static void forget_anchors(struct yaml_builder *builder)
{
    EACH (i, builder->anchored)
        json_decref(builder->anchored.items[i]);
    builder->anchored.count = 0;
    map_free(&builder->anchors);
    builder->anchors = (struct map){ 0 };
    arena_reset(&builder->arena);
}

json_t *yaml_builder_next(struct yaml_builder *builder)
{
    json_t *root = NULL;
    yaml_event_t event;
    for (bool ended = false; !ended && !*builder->fault.text && next_event(builder, &event);) {
        ended = event.type == YAML_DOCUMENT_END_EVENT || event.type == YAML_STREAM_END_EVENT;
        if (!ended && event.type != YAML_STREAM_START_EVENT && event.type != YAML_DOCUMENT_START_EVENT)
            root = read_node(builder, &event, 0).value;
        yaml_event_delete(&event);
    }
    forget_anchors(builder);
    if (!*builder->fault.text)
        return root;
    json_decref(root);
    return NULL;
}

void yaml_builder_open(struct yaml_builder *builder, struct parse *parse)
{
    *builder = (struct yaml_builder){ .parse = parse };
    if (!yaml_parser_initialize(&builder->parser))
        memory_exhausted();
    yaml_parser_set_encoding(&builder->parser, YAML_UTF8_ENCODING);
}

void yaml_builder_close(struct yaml_builder *builder)
{
    yaml_parser_delete(&builder->parser);
    free(builder->anchored.items);
    arena_free(&builder->arena);
}
