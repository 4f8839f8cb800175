/* XML: Media Hash Lists, Sentinel SAFE manifests, bucket listings, Metalink. The document is turned into JSON
 * values and searched as JSON is. Expat loads no external entity unless asked to. */
#include "named.h"

#include <expat.h>
#include <string.h>

#define NAMESPACES_KEPT 64

struct builder {
    struct parse *parse;
    XML_Parser parser;
    json_t *open[NESTING_LIMIT / 2 + 1]; /* [0] holds the root element */
    size_t depth;
    int64_t values;
    struct buffer text;
};

static const char *local_name(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static void abort_parse(struct builder *builder, const char *why)
{
    parse_abort(builder->parse, (uint32_t)XML_GetCurrentLineNumber(builder->parser), why);
    XML_StopParser(builder->parser, XML_FALSE);
}

static void add_attribute(struct builder *builder, const char *name, const char *value)
{
    json_t *top = builder->open[0];
    if (strcmp(name, "xmlns") != 0 && !span_starts_nocase(span_of(name), "xmlns:"))
        dom_attach(builder->open[builder->depth], local_name(name), dom_string(span_of(value)));
    else if (dom_count(json_object_get(top, DOCUMENT_NAMESPACES_KEY)) < NAMESPACES_KEPT)
        dom_attach(top, DOCUMENT_NAMESPACES_KEY, dom_string(span_of(value)));
}

static void start_element(void *context, const char *name, const char **attributes)
{
    (void)name; /* the element joins its parent when it ends */
    struct builder *builder = context;
    if (builder->depth + 1 == COUNT(builder->open)) {
        abort_parse(builder, "it is nested deeper than the limit of 128 elements");
        return;
    }
    /* As in <file>a.csv<md5>...</md5></file>. */
    if (span_trim(span_of(buffer_string(&builder->text))).length)
        dom_attach(builder->open[builder->depth], DOCUMENT_TEXT_KEY,
                   dom_checked(json_string_nocheck(builder->text.data)));
    builder->values += 1 + XML_GetSpecifiedAttributeCount(builder->parser) / 2;
    if (!limit_document(builder->parse, builder->values)) {
        XML_StopParser(builder->parser, XML_FALSE);
        return;
    }
    json_t *element = builder->open[++builder->depth] = dom_checked(json_object());
    dom_attach(element, DOCUMENT_LINE_KEY,
               dom_checked(json_integer((json_int_t)XML_GetCurrentLineNumber(builder->parser))));
    for (; *attributes; attributes += 2)
        add_attribute(builder, attributes[0], attributes[1]);
    buffer_cut(&builder->text, 0);
}

static void end_element(void *context, const char *name)
{
    struct builder *builder = context;
    if (builder->parse->stopped)
        return;
    name = local_name(name);
    json_t *element = builder->open[builder->depth--];
    if (span_trim(span_of(buffer_string(&builder->text))).length || json_object_size(element) == 1) {
        json_t *text = dom_checked(json_string_nocheck(builder->text.data));
        if (json_object_size(element) > 1) {
            dom_attach(element, DOCUMENT_TEXT_KEY, text);
        } else {
            json_decref(element);
            element = text;
        }
    }
    dom_attach(builder->open[builder->depth], name, element);
    buffer_cut(&builder->text, 0);
}

static void add_text(void *context, const char *text, int length)
{
    struct builder *builder = context;
    if (builder->text.length < LINE_LIMIT)
        buffer_add(&builder->text, text, (size_t)length);
    else if (!builder->parse->stopped)
        abort_parse(builder, "the text of one element is longer than the limit of 1 MiB");
}

static void declare_entity(void *context, const char *name, int is_parameter, const char *value, int length,
                           const char *base, const char *system_id, const char *public_id,
                           const char *notation)
{
    (void)name, (void)is_parameter, (void)length, (void)base, (void)system_id, (void)public_id,
        (void)notation;
    if (!value) /* left unexpanded, it would silently change a name */
        abort_parse(
            context,
            "it declares an external XML entity, and those are never loaded; ask for a list without one");
}

static void parse_blocks(struct builder *builder, struct reader *text)
{
    struct parse *parse = builder->parse;
    int64_t bytes_left = parse->expects_list ? DOCUMENT_SIZE_LIMIT : UNNAMED_DOCUMENT_SIZE_LIMIT;
    for (bool last = false; !last && !parse->stopped;) {
        struct span block = reader_peek(text, HEAD_BYTES);
        last = !block.length;
        if (last && text->failed) {
            abort_parse(builder, text->error.text);
        } else if ((bytes_left -= (int64_t)block.length) < 0) {
            parse_abort(parse, 0, "it is larger than the limit of 4 GiB for one XML document");
        } else if (!XML_Parse(builder->parser, block.at, (int)block.length, last) && !parse->stopped) {
            struct error why;
            error_set(&why, 0, "it is not valid XML: %s", XML_ErrorString(XML_GetErrorCode(builder->parser)));
            abort_parse(builder, why.text);
        }
        reader_skip(text, block.length);
    }
}

/* What the declaration names, or NULL. A text that can be read this far as bytes is not in UTF-16 or UTF-32,
 * whatever it says. */
static const char *declared_encoding(struct parse *parse)
{
    struct span declaration = span_trim(span_to(parse->head, span_index(parse->head, '>')));
    if (parse->has_known_encoding || !span_starts_nocase(declaration, "<?xml"))
        return NULL;
    struct span rest = span_from(declaration, span_find(declaration, "encoding") + strlen("encoding"));
    rest = span_strip(rest, "= \t\r\n", "");
    struct span name = rest.length ? span_from(rest, 1) : rest;
    name = span_to(name, MIN(span_index(name, '"'), span_index(name, '\'')));
    bool is_unicode = span_starts_nocase(name, "utf") || span_starts_nocase(name, "ucs") ||
                      span_equals_nocase(name, "unicode");
    if (!name.length || is_unicode ||
        span_index(name, '/') < name.length) /* iconv has options after a slash */
        return NULL;
    return arena_copy(&parse->arena, name.at, MIN(name.length, 40));
}

/* Expat knows few encodings, so iconv turns the text into UTF-8 first. */
static void parse_text(struct builder *builder)
{
    struct parse *parse = builder->parse;
    const char *encoding = declared_encoding(parse);
    reader_skip(parse->text, span_index(parse->head, '<'));
    if (!encoding) {
        parse_blocks(builder, parse->text);
        return;
    }
    struct decoder *decoder = decoder_open(parse->text, encoding);
    struct reader decoded;
    reader_open(&decoded, decoder_stream(decoder));
    parse_blocks(builder, &decoded);
    reader_close(&decoded);
    decoder_close(decoder);
}

bool sidecar_read_xml(struct parse *parse)
{
    struct span head = span_trim(parse->head);
    if (!span_starts_nocase(head, "<") ||
        !(span_starts_nocase(head, "<?xml") || span_find(head, "</") < head.length ||
          span_find(head, "/>") < head.length))
        return false;
    struct builder builder = { .parse = parse, .parser = XML_ParserCreate("UTF-8") };
    if (!builder.parser)
        memory_exhausted();
    builder.open[0] = dom_checked(json_object());
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, start_element, end_element);
    XML_SetCharacterDataHandler(builder.parser, add_text);
    XML_SetEntityDeclHandler(builder.parser, declare_entity);
    parse_text(&builder);
    if (!parse->stopped)
        document_walk(parse, builder.open[0], 0);
    for (size_t i = 0; i <= builder.depth; i++)
        json_decref(builder.open[i]);
    buffer_free(&builder.text);
    XML_ParserFree(builder.parser);
    return true;
}
