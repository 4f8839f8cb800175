/* A reply from a bucket: the same bytes are read as its XML, and as its headers. */
#include "../../src/store/curl.h"
#include "../../src/store/s3/replies.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

static void read_as_xml(struct span bytes)
{
    struct s3_reply reply;
    s3_reply_parse(bytes, &reply);
    if ((reply.kind == S3_BROKEN) != (reply.problem != NULL))
        abort();
    for (size_t i = 0; reply.kind == S3_PAGE && i < reply.objects.count; i++) {
        const struct s3_object *object = &reply.objects.items[i];
        if (!object->key.length || (!object->is_prefix && object->size < 0) || object->time < 0 ||
            (object->etag && strpbrk(object->etag, "\r\n\"")))
            abort();
    }
    s3_reply_free(&reply);
}

static void read_as_headers(struct span bytes)
{
    const struct http_reply reply = { .status = 200, .headers = bytes };
    struct http_range range;
    struct store_checksums checksums;
    if (http_content_range(&reply, &range) && (range.start < 0 || range.end <= range.start ||
                                               (range.file_size >= 0 && range.end > range.file_size)))
        abort();
    if (http_content_length(&reply) < -1 || http_retry_after_seconds(&reply) < 0 ||
        http_header_time(&reply, "Last-Modified") < 0)
        abort();
    s3_checksums_parse(&reply, false, &checksums);
    EACH (i, checksums) {
        const struct digest *digest = &checksums.items[i].digest;
        if (!digest->method.algorithm || (algorithm_is_composite(digest->method.algorithm) &&
                                          !composite_part_count(digest->method, digest->bytes)))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct span bytes = { (const char *)data, size };
    if (!libcurl_load(&(struct error){ 0 }))
        abort();
    read_as_xml(bytes);
    read_as_headers(bytes);
    return 0;
}
