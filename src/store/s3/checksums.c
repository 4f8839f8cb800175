/* Asking for an object's checksums, and for the sizes of its parts. */
#include "s3.h"

#include <inttypes.h>

#define PARTS_AT_ONCE 128

struct checksum_question {
    struct http_exchange *object, *first_part; /* the second only if its ETag tells of several parts */
};

static struct http_exchange *ask(struct server *server, const struct server_file *file,
                                 struct http_request *request, int64_t part)
{
    struct s3 *s3 = server->state;
    char *key = s3_key_of(s3, file->path), *query = part ? xformat("partNumber=%" PRId64, part) : xstrdup("");
    if (!part)
        http_request_add(request, &request->headers, "x-amz-checksum-mode: ENABLED");
    if (file->version)
        http_request_add(request, &request->headers, "If-Match: \"%s\"", file->version);
    s3_address(server, key, query, request);
    free(query);
    free(key);
    return http_start(s3->http.client, request);
}

/* Part 0 is the whole object. */
static struct http_exchange *ask_head(struct server *server, const struct server_file *file, int64_t part)
{
    return ask(server, file, &(struct http_request){ .is_head = true }, part);
}

static int64_t part_count(const struct digest *digest)
{
    return algorithm_is_composite(digest->method.algorithm)
               ? composite_part_count(digest->method, digest->bytes)
               : 0;
}

struct checksum_question *s3_checksums_start(struct server *server, const struct server_file *file)
{
    struct digest etag;
    bool has_parts = file->version && s3_etag_parse(span_of(file->version), &etag) && part_count(&etag) > 1;
    struct checksum_question *question = xmalloc(sizeof *question);
    question->object = ask_head(server, file, 0);
    question->first_part = has_parts ? ask_head(server, file, 1) : NULL;
    return question;
}

void s3_checksums_drop(struct checksum_question *question)
{
    http_drop(question->object);
    http_drop(question->first_part);
    free(question);
}

/* The reply to a HEAD has no body, so a refusal's reason takes a GET. True if that is not refused. */
static bool find_reason(struct server *server, const struct server_file *file, struct error *err)
{
    struct http_request request = { 0 };
    if (file->size)
        http_request_add(&request, &request.headers, "Range: bytes=0-0");
    struct http_exchange *exchange = ask(server, file, &request, 0);
    const struct http_reply *reply = http_await(exchange, err);
    bool is_readable = reply && reply->status / 100 == 2;
    if (reply && !is_readable)
        s3_explain(server, exchange, reply, err);
    http_drop(exchange);
    return is_readable;
}

/* Sets *reply to NULL if the server will not answer such a question. */
static bool await_head(struct server *server, struct http_exchange *exchange, const struct server_file *file,
                       const struct http_reply **reply, struct error *err)
{
    if (!(*reply = http_await(exchange, err)))
        return false;
    int status = (*reply)->status;
    if (status == 404 || status == 412)
        return SERVER_FAIL(server, FAULT_CHANGED, err, 0, STORE_FILE_CHANGED);
    if (status / 100 == 2)
        return true;
    http_fail_by_status(server, *reply, NULL, err);
    *reply = NULL;
    return server->fault == FAULT_OF_PATH && find_reason(server, file, err);
}

/* Takes over the exchange. Sets -1 if the server does not tell. */
static bool await_part_size(struct server *server, struct http_exchange *exchange,
                            const struct server_file *file, int64_t *size, struct error *err)
{
    const struct http_reply *reply;
    bool is_answered = await_head(server, exchange, file, &reply, err);
    *size = is_answered && reply ? http_content_length(reply) : -1;
    http_drop(exchange);
    return is_answered;
}

/* All but the last must be as large as the first, and that leaves the last no choice. */
static bool find_whether_parts_are_equal(struct server *server, const struct server_file *file, int64_t count,
                                         int64_t part_bytes, bool *are_equal, struct error *err)
{
    struct http_exchange *asked[PARTS_AT_ONCE];
    bool is_answered = true;
    *are_equal = true;
    for (int64_t first = 2; first < count && is_answered && *are_equal; first += PARTS_AT_ONCE) {
        int64_t group = MIN(PARTS_AT_ONCE, count - first), size = part_bytes;
        for (int64_t i = 0; i < group; i++)
            asked[i] = ask_head(server, file, first + i);
        for (int64_t i = 0; i < group; i++)
            if (is_answered && size == part_bytes)
                is_answered = await_part_size(server, asked[i], file, &size, err);
            else
                http_drop(asked[i]);
        *are_equal = size == part_bytes;
    }
    return is_answered;
}

static void keep_only(struct store_checksums *checksums, bool (*is_kept)(const struct store_checksum *))
{
    size_t kept = 0;
    EACH (i, *checksums)
        if (is_kept(&checksums->items[i]))
            checksums->items[kept++] = checksums->items[i];
    checksums->count = kept;
}

static bool can_be_computed(const struct store_checksum *checksum)
{
    return !part_count(&checksum->digest) || checksum->digest.method.part_bytes;
}

static bool is_certain(const struct store_checksum *checksum)
{
    return !checksum->is_assumed;
}

static int64_t most_parts(const struct store_checksums *checksums)
{
    int64_t most = 0;
    EACH (i, *checksums)
        most = MAX(most, part_count(&checksums->items[i].digest));
    return most;
}

/* Gives the composite checksums their part size, and drops them if parts of one size cannot give them. */
static bool add_part_size(struct server *server, struct checksum_question *question,
                          const struct server_file *file, bool must_be_certain,
                          struct store_checksums *checksums, struct error *err)
{
    int64_t count = most_parts(checksums), part_bytes = MAX(file->size, 1);
    if (count > 1) {
        struct http_exchange *asked = question->first_part ? question->first_part : ask_head(server, file, 1);
        question->first_part = NULL;
        if (!await_part_size(server, asked, file, &part_bytes, err))
            return false;
    }
    bool fits =
        part_bytes > 0 && part_bytes < PART_BYTES_LIMIT && MAX(file->size - 1, 0) / part_bytes + 1 == count;
    if (fits && must_be_certain && !find_whether_parts_are_equal(server, file, count, part_bytes, &fits, err))
        return false;
    EACH (i, *checksums) {
        struct store_checksum *checksum = &checksums->items[i];
        if (fits && part_count(&checksum->digest) == count) {
            checksum->digest.method.part_bytes = (uint64_t)part_bytes;
            checksum->is_assumed |= count > 2 && !must_be_certain;
        }
    }
    keep_only(checksums, can_be_computed);
    return true;
}

static bool is_aws(const struct server *server)
{
    return !((const struct s3 *)server->state)->settings.endpoint_url;
}

bool s3_checksums_finish(struct server *server, struct checksum_question *question,
                         const struct server_file *file, bool must_be_certain,
                         struct store_checksums *checksums, struct error *err)
{
    const struct http_reply *reply;
    *checksums = (struct store_checksums){ 0 };
    bool is_answered = await_head(server, question->object, file, &reply, err);
    if (is_answered && reply && !http_is_listed_version(file, reply, http_content_length(reply)))
        is_answered = SERVER_FAIL(server, FAULT_CHANGED, err, 0, STORE_FILE_CHANGED);
    if (is_answered && reply)
        s3_checksums_parse(reply, is_aws(server), checksums);
    if (must_be_certain)
        keep_only(checksums, is_certain);
    is_answered = is_answered && add_part_size(server, question, file, must_be_certain, checksums, err);
    if (is_answered)
        ((struct s3 *)server->state)->corrections = 0;
    s3_checksums_drop(question);
    return is_answered;
}

void s3_note_checksums(struct server *server, const struct server_file *file, const struct http_reply *reply)
{
    struct store_checksums checksums;
    if (!server->options.keeps_checksums)
        return;
    s3_checksums_parse(reply, is_aws(server), &checksums);
    if (!most_parts(&checksums))
        server_keep_checksums(server, file->path, &checksums);
}
