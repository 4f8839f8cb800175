#include "sign.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>
#include <time.h>

#define SCHEME "AWS4-HMAC-SHA256"
#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static int by_header_name(const void *first, const void *second)
{
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    size_t a_length = strcspn(a, ":"), b_length = strcspn(b, ":");
    int order = strncmp(a, b, MIN(a_length, b_length));
    return order ? order : ORDER(a_length, b_length);
}

static void pick_signed_headers(const struct strings *headers, struct strings *picked)
{
    EACH (i, *headers)
        if (span_starts_nocase(span_of(headers->items[i]), "x-amz-") ||
            span_starts_nocase(span_of(headers->items[i]), "host:"))
            PUSH(*picked, headers->items[i]);
}

static void add_canonical_request(struct buffer *out, const struct http_request *request,
                                  struct buffer *names)
{
    struct strings headers = { 0 };
    pick_signed_headers(&request->headers, &headers);
    pick_signed_headers(&request->secret_headers, &headers);
    SORT(headers, by_header_name);
    struct span authority = url_authority(request->url), query = span_of(authority.at + authority.length);
    struct span path = span_split(&query, '?');
    buffer_format(out, "%s\n%.*s\n%.*s\n", request->is_head ? "HEAD" : "GET", (int)path.length, path.at,
                  (int)query.length, query.at);
    EACH (i, headers) {
        struct span value = span_of(headers.items[i]), name = span_split(&value, ':');
        value = span_trim(value);
        buffer_format(out, "%.*s:%.*s\n", (int)name.length, name.at, (int)value.length, value.at);
        buffer_format(names, "%s%.*s", i ? ";" : "", (int)name.length, name.at);
    }
    buffer_format(out, "\n%s\n" SHA256_OF_NOTHING, buffer_string(names));
    free(headers.items);
}

/* Replaces the key by the code that it gives for the text. */
static void chain_hmac(struct buffer *key, struct span text)
{
    uint8_t code[SHA256_DIGEST_LENGTH];
    if (!HMAC(EVP_sha256(), key->data, (int)key->length, (const uint8_t *)text.at, text.length, code, NULL))
        memory_exhausted();
    buffer_cut(key, 0);
    buffer_add(key, code, sizeof code);
}

void s3_sign(struct http_request *request, const struct s3_credentials *credentials, const char *region,
             int64_t now)
{
    char moment[32];
    struct tm parts = { 0 };
    gmtime_r(&(time_t){ (time_t)now }, &parts);
    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", &parts);
    http_request_add(request, &request->headers, "x-amz-date: %s", moment);
    http_request_add(request, &request->headers, "x-amz-content-sha256: " SHA256_OF_NOTHING);
    if (credentials->token)
        http_request_add(request, &request->secret_headers, "x-amz-security-token: %s", credentials->token);

    struct buffer text = { 0 }, names = { 0 }, key = { 0 };
    uint8_t digest[SHA256_DIGEST_LENGTH];
    char *scope = xformat("%.8s/%s/s3/aws4_request", moment, region);
    add_canonical_request(&text, request, &names);
    SHA256((const uint8_t *)text.data, text.length, digest);
    buffer_cut(&text, 0);
    buffer_format(&text, SCHEME "\n%s\n%s\n", moment, scope);
    text_hex(&text, digest, sizeof digest);

    buffer_format(&key, "AWS4%s", credentials->secret);
    for (struct span rest = span_of(scope); rest.length;)
        chain_hmac(&key, span_split(&rest, '/'));
    chain_hmac(&key, span_of(text.data));
    buffer_cut(&text, 0);
    text_hex(&text, (const uint8_t *)key.data, key.length);
    http_request_add(request, &request->secret_headers,
                     "Authorization: " SCHEME " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                     credentials->key_id, scope, names.data, text.data);
    free(scope);
    buffer_free(&key);
    buffer_free(&names);
    buffer_free(&text);
}
