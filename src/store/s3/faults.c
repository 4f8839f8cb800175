/* What an error from S3 means: something to put right, to try again, or to tell the user. */
#include "s3.h"

#include <string.h>
#include <time.h>

#define ERROR_BODY_LIMIT (64 * KIB)
#define CODE_LIMIT 64
#define MESSAGE_LIMIT 400
#define SECRET_PIECE_BYTES 16
/* In a row. A request that was made before a correction needs one more, and each of the three kinds may be
 * due.
 */
#define CORRECTION_LIMIT 4

static bool is_code(const struct s3_reply *body, const char *codes)
{
    return span_among_nocase(span_of(body->code), codes);
}

static bool correct_region(struct s3 *s3, const struct http_reply *reply, const struct s3_reply *body)
{
    struct span region = http_header(reply, "x-amz-bucket-region");
    region = region.length ? region : span_of(body->region);
    if (!s3_region_is_valid(region) || span_equal(region, span_of(s3->region)))
        return false;
    free(s3->region);
    s3->region = xformat("%.*s", (int)region.length, region.at);
    return true;
}

static bool correct_clock(struct s3 *s3, const struct http_reply *reply)
{
    int64_t theirs = http_header_time(reply, "Date");
    if (theirs)
        s3->clock_offset = theirs - time(NULL);
    return theirs;
}

/* MinIO calls expired credentials unknown. */
static bool may_have_expired(const struct s3 *s3, const struct s3_reply *body)
{
    return is_code(body, "ExpiredToken TokenRefreshRequired") ||
           (s3->settings.credentials.token && is_code(body, "InvalidAccessKeyId InvalidTokenId"));
}

static bool is_elsewhere(const struct http_reply *reply, const struct s3_reply *body)
{
    return reply->status / 100 == 3 ||
           is_code(body, "AuthorizationHeaderMalformed IllegalLocationConstraintException InvalidRegion");
}

static void advise_on_denial(const struct server *server, struct error *err)
{
    const struct s3_credentials *credentials = &((const struct s3 *)server->state)->settings.credentials;
    if (credentials->key_id)
        error_set(err, 0, "%s; the credentials are from %s%s", err->text, credentials->origin,
                  server->options.requester_pays
                      ? ""
                      : ". If the bucket charges its readers, give --requester-pays");
    else if (server->options.is_anonymous)
        error_set(err, 0, "%s; it is not public, so leave out --no-sign-request", err->text);
    else
        error_set(err, 0,
                  "%s; no credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give "
                  "--profile",
                  err->text);
}

/* For what could not be put right. */
static void advise(struct server *server, const struct http_reply *reply, const struct s3_reply *body,
                   struct error *err)
{
    const struct s3 *s3 = server->state;
    const char *origin = s3->settings.credentials.origin ? s3->settings.credentials.origin : "nowhere";
    if (is_code(body, "InvalidObjectState"))
        error_set(err, 0, "it is archived, and cannot be read until the bucket's owner restores it");
    else if (is_code(body, "AccessDenied"))
        advise_on_denial(server, err);
    else if (is_code(body, "RequestTimeout InternalError SlowDown ServiceUnavailable"))
        server->fault = server->fault == FAULT_OF_PATH ? FAULT_TRANSIENT : server->fault;
    else if (is_code(body, "NoSuchBucket"))
        (void)SERVER_FAIL(server, FAULT_PERMANENT, err, 0, "there is no bucket %s at %s",
                          server->address.host,
                          s3->settings.endpoint_url ? s3->settings.endpoint_url : "AWS");
    else if (is_code(body, "ExpiredToken TokenRefreshRequired"))
        (void)SERVER_FAIL(server, FAULT_PERMANENT, err, 0, "the credentials from %s have expired; renew them",
                          origin);
    else if (is_code(body, "InvalidAccessKeyId InvalidToken InvalidTokenId SignatureDoesNotMatch"))
        (void)SERVER_FAIL(server, FAULT_PERMANENT, err, 0,
                          "the credentials from %s are refused (%s); check the %s", origin, body->code,
                          is_code(body, "SignatureDoesNotMatch") ? "secret key"
                          : is_code(body, "InvalidAccessKeyId")  ? "key id, and the endpoint"
                                                                 : "session token");
    else if (is_code(body, "RequestTimeTooSkewed"))
        (void)SERVER_FAIL(server, FAULT_PERMANENT, err, 0,
                          "this machine's clock is too far from the server's; set it right");
    else if (is_elsewhere(reply, body))
        (void)SERVER_FAIL(
            server, FAULT_PERMANENT, err, 0,
            "%s; the bucket is in another region than %s or at another endpoint, so give --region or "
            "--endpoint-url",
            err->text, s3->region);
}

static bool has_piece_of_secret(const struct server *server, const char *text)
{
    for (size_t at = 0, length = strlen(text); at + SECRET_PIECE_BYTES <= length; at++) {
        if (span_is_hex((struct span){ text + at, SECRET_PIECE_BYTES })) /* as a signature is */
            return true;
        EACH (i, server->secrets)
            if (memmem(server->secrets.items[i], strlen(server->secrets.items[i]), text + at,
                       SECRET_PIECE_BYTES))
                return true;
    }
    return false;
}

/* A server may repeat the request, with the signature and the token, and may shorten or encode them. */
static bool is_safe_to_show(const struct server *server, const char *text, size_t limit)
{
    return strlen(text) <= limit && !strcasestr(text, "signature=") && !strcasestr(text, "credential=") &&
           !has_piece_of_secret(server, text);
}

bool s3_fail(struct server *server, const struct http_reply *reply, const struct s3_reply *body,
             struct error *err)
{
    struct s3 *s3 = server->state;
    bool shows_message = *body->message && is_safe_to_show(server, body->message, MESSAGE_LIMIT);
    const char *code = is_safe_to_show(server, body->code, CODE_LIMIT) ? body->code : "";
    char *words = xformat("%s%s%s%s", code, shows_message ? " (" : "", shows_message ? body->message : "",
                          shows_message ? ")" : "");
    http_fail_by_status(server, reply, words, err);
    free(words);
    if (s3->corrections < CORRECTION_LIMIT) {
        bool has_expired = may_have_expired(s3, body);
        if (has_expired && !s3_renew_credentials(server, err))
            return SERVER_FAIL(server, FAULT_PERMANENT, err, 0, "the credentials have expired, and %s",
                               err->text);
        if (has_expired || (is_elsewhere(reply, body) && correct_region(s3, reply, body)) ||
            (is_code(body, "RequestTimeTooSkewed") && correct_clock(s3, reply))) {
            s3->corrections++;
            server->fault = FAULT_CORRECTED;
            return false;
        }
    }
    advise(server, reply, body, err);
    return false;
}

void s3_explain(struct server *server, struct http_exchange *exchange, const struct http_reply *reply,
                struct error *err)
{
    struct buffer xml = { 0 };
    struct s3_reply body;
    http_read_all(exchange, ERROR_BODY_LIMIT, &xml, err); /* without it, the status must do */
    s3_reply_parse((struct span){ xml.data, xml.length }, &body);
    s3_fail(server, reply, &body, err);
    s3_reply_free(&body);
    buffer_free(&xml);
}
