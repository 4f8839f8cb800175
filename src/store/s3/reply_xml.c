/* A page of ListObjectsV2, or an error. */
#include "replies.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DEPTH_KEPT 3
#define TEXT_LIMIT (16 * KIB)

struct parser {
    struct s3_reply *reply;
    XML_Parser expat;
    size_t depth;
    bool is_page, is_error, is_in_object;
    struct s3_object object;
    struct buffer text;
    const char *is_truncated; /* as it is written; NULL until it is seen */
    bool has_encoded_keys;
    int64_t key_count;
};

static void stop(struct parser *parser, const char *problem)
{
    parser->reply->problem = parser->reply->problem ? parser->reply->problem : problem;
    XML_StopParser(parser->expat, XML_FALSE);
}

static bool is_named(const char *name, const char *wanted)
{
    const char *colon = strrchr(name, ':');
    return !strcmp(colon ? colon + 1 : name, wanted);
}

static void start_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct parser *parser = context;
    buffer_cut(&parser->text, 0);
    if (++parser->depth == 1) {
        parser->is_page = is_named(name, "ListBucketResult");
        parser->is_error = is_named(name, "Error");
        if (!parser->is_page && !parser->is_error)
            stop(parser, "it is not an S3 listing");
    } else if (parser->depth == 2 && parser->is_page) {
        parser->object = (struct s3_object){ .size = -1, .is_prefix = is_named(name, "CommonPrefixes") };
        parser->is_in_object = parser->object.is_prefix || is_named(name, "Contents");
        if (is_named(name, "Error"))
            stop(parser, "it has an error in its middle");
    }
}

static struct span kept_text(struct parser *parser)
{
    return (struct span){ arena_copy(&parser->reply->text, buffer_string(&parser->text), parser->text.length),
                          parser->text.length };
}

static int64_t parse_time(const char *text)
{
    struct tm parts = { 0 };
    return strptime(text, " %Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : 0;
}

static void take_object_field(struct parser *parser, const char *name)
{
    struct s3_object *object = &parser->object;
    struct span value = span_trim(span_of(buffer_string(&parser->text))), etag = http_strong_etag(value);
    if (is_named(name, object->is_prefix ? "Prefix" : "Key"))
        object->key = kept_text(parser);
    else if (is_named(name, "Size") && !span_number(value, &object->size))
        stop(parser, "an object's size is not a number");
    else if (is_named(name, "LastModified"))
        object->time = MAX(parse_time(parser->text.data), 0);
    else if (is_named(name, "ETag") && etag.length)
        object->etag = arena_copy(&parser->reply->text, etag.at, etag.length);
}

static void take_page_field(struct parser *parser, const char *name)
{
    struct span value = span_trim(span_of(buffer_string(&parser->text)));
    if (parser->is_in_object &&
        (!parser->object.key.length || (!parser->object.is_prefix && parser->object.size < 0)))
        stop(parser, "an object has no key or no size");
    else if (parser->is_in_object)
        PUSH(parser->reply->objects, parser->object);
    else if (is_named(name, "IsTruncated"))
        parser->is_truncated = arena_copy(&parser->reply->text, value.at, value.length);
    else if (is_named(name, "NextContinuationToken") && value.length)
        parser->reply->next_token = kept_text(parser).at;
    else if (is_named(name, "EncodingType"))
        parser->has_encoded_keys = span_equals_nocase(value, "url");
    else if (is_named(name, "KeyCount"))
        span_number(value, &parser->key_count);
}

static void take_error_field(struct parser *parser, const char *name)
{
    struct s3_reply *reply = parser->reply;
    const char **field = is_named(name, "Code")      ? &reply->code
                         : is_named(name, "Message") ? &reply->message
                         : is_named(name, "Region")  ? &reply->region
                                                     : NULL;
    struct span value = span_trim(span_of(buffer_string(&parser->text)));
    if (field)
        *field = arena_copy(&reply->text, value.at, value.length);
}

static void end_element(void *context, const char *name)
{
    struct parser *parser = context;
    if (parser->depth == DEPTH_KEPT && parser->is_in_object)
        take_object_field(parser, name);
    else if (parser->depth == 2)
        (parser->is_page ? take_page_field : take_error_field)(parser, name);
    parser->depth--;
    buffer_cut(&parser->text, 0);
}

static void add_text(void *context, const char *text, int length)
{
    struct parser *parser = context;
    buffer_add(&parser->text, text, (size_t)length);
    if (parser->text.length > TEXT_LIMIT)
        stop(parser, "a value is longer than the limit of 16 KiB");
}

static void refuse_doctype(void *context, const char *name, const char *system_id, const char *public_id,
                           int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    stop(context, "it is not an S3 listing");
}

/* As in a form, a plus is a space. */
static struct span decode_key(struct span key, struct arena *text)
{
    struct buffer spaced = { 0 }, plain = { 0 };
    for (size_t i = 0; i < key.length; i++)
        buffer_char(&spaced, (char)(key.at[i] == '+' ? ' ' : key.at[i]));
    text_percent_decode(&plain, (struct span){ spaced.data, spaced.length });
    key = (struct span){ arena_copy(text, plain.data, plain.length), plain.length };
    buffer_free(&spaced);
    buffer_free(&plain);
    return key;
}

/* Returns what is wrong with it, or NULL. */
static const char *finish_page(const struct parser *parser)
{
    struct s3_reply *reply = parser->reply;
    struct span is_truncated = span_of(parser->is_truncated ? parser->is_truncated : "");
    if (span_equals_nocase(is_truncated, "false"))
        reply->next_token = NULL;
    else if (!span_equals_nocase(is_truncated, "true"))
        return "it does not say whether it is the last page";
    else if (!reply->next_token)
        return "it says that more pages follow, but not how to ask for them";
    if (parser->key_count > (int64_t)reply->objects.count)
        return "it has fewer keys than it says";
    for (size_t i = 0; parser->has_encoded_keys && i < reply->objects.count; i++)
        reply->objects.items[i].key = decode_key(reply->objects.items[i].key, &reply->text);
    return NULL;
}

void s3_reply_parse(struct span xml, struct s3_reply *reply)
{
    *reply = (struct s3_reply){ .code = "", .message = "", .region = "" };
    struct parser parser = { reply, XML_ParserCreate(NULL) };
    if (!parser.expat)
        memory_exhausted();
    XML_SetUserData(parser.expat, &parser);
    XML_SetElementHandler(parser.expat, start_element, end_element);
    XML_SetCharacterDataHandler(parser.expat, add_text);
    XML_SetStartDoctypeDeclHandler(parser.expat, refuse_doctype);
    xml = span_trim(xml); /* S3 may send spaces to keep a slow reply's connection open */
    if (XML_Parse(parser.expat, xml.at, (int)xml.length, XML_TRUE) != XML_STATUS_OK && !reply->problem)
        reply->problem = "its XML is broken or cut short";
    if (!reply->problem && parser.is_page)
        reply->problem = finish_page(&parser);
    reply->kind = reply->problem ? S3_BROKEN : parser.is_page ? S3_PAGE : S3_ERROR;
    XML_ParserFree(parser.expat);
    buffer_free(&parser.text);
}

void s3_reply_free(struct s3_reply *reply)
{
    free(reply->objects.items);
    arena_free(&reply->text);
}
