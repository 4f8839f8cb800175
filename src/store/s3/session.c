/* Where a bucket's requests go, and with which credentials. */
#include "s3.h"
#include "sign.h"

#include <string.h>
#include <time.h>

#define USUAL_REGION "us-east-1"
/* Credentials are renewed this long before they expire, but not at every request if the new ones are no
 * better. */
#define RENEWAL_LEAD_SECONDS 120
#define RENEWAL_PAUSE_SECONDS 20

char *s3_key_of(const struct s3 *s3, const char *path)
{
    return *path ? xformat("%s%s", s3->prefix, path)
                 : xformat("%.*s", (int)strlen(s3->prefix) - !!*s3->prefix, s3->prefix);
}

static bool address_file(struct server *server, const char *path, struct http_request *request,
                         struct error *err)
{
    (void)err;
    char *key = s3_key_of(server->state, path);
    if (server->options.keeps_checksums)
        http_request_add(request, &request->headers, "x-amz-checksum-mode: ENABLED");
    s3_address(server, key, "", request);
    free(key);
    return true;
}

static const struct http_dialect dialect = { address_file, s3_explain, s3_note_checksums };

static bool check_credentials(struct server *server, const struct s3_settings *settings, struct error *err)
{
    const char *endpoint = settings->endpoint_url;
    server_hide_secret(server, settings->credentials.secret);
    server_hide_secret(server, settings->credentials.token);
    /* A signature gives nothing away, but a token is sent as it is. */
    return !settings->credentials.token || !endpoint || url_is_encrypted(endpoint) ||
           url_is_loopback(endpoint) || server->options.allow_cleartext ||
           FAIL(err, 0,
                "%s has no TLS, so anyone on the way could read the session token; use https://, or give "
                "--allow-cleartext",
                endpoint);
}

struct s3 *s3_connected(struct server *server, struct error *err)
{
    if (server->state)
        return server->state;
    struct s3_settings settings = { 0 };
    struct http_client *client = NULL;
    if (s3_settings_load(&server->options, &settings, err) && check_credentials(server, &settings, err)) {
        server->options.ca_file = server->options.ca_file ? server->options.ca_file : settings.ca_file;
        client = http_client_open(server, err);
    }
    if (!client) {
        s3_settings_free(&settings);
        server->fault = FAULT_PERMANENT;
        return NULL;
    }
    struct span folder = span_strip(span_of(server->address.path), "/", "/");
    struct s3 *s3 = server->state = xmalloc(sizeof *s3);
    *s3 = (struct s3){ .http = { &dialect, client, RANGES_WORK },
                       .settings = settings,
                       .prefix = xformat("%.*s%s", (int)folder.length, folder.at, folder.length ? "/" : ""),
                       .region = xstrdup(settings.region ? settings.region : USUAL_REGION),
                       .renewed_at = clock_seconds() };
    return s3;
}

void s3_disconnect(struct server *server)
{
    struct s3 *s3 = server->state;
    prefetch_cancel_all(server);
    http_stop_file(server);
    http_client_close(s3->http.client);
    s3_settings_free(&s3->settings);
    free(s3->prefix);
    free(s3->region);
    free(s3->asked_version);
    free(s3);
}

bool s3_renew_credentials(struct server *server, struct error *err)
{
    struct s3 *s3 = server->state;
    struct s3_credentials before = s3->settings.credentials;
    bool is_renewed = s3_settings_renew(&server->options, &s3->settings, err) &&
                      check_credentials(server, &s3->settings, err);
    s3->renewed_at = clock_seconds();
    if (!is_renewed)
        s3->settings.credentials = before;
    return is_renewed;
}

/* A dot would not fit the wildcard of the server's certificate. */
static bool fits_host_name(const char *bucket)
{
    size_t length = strlen(bucket);
    return length <= 63 && strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-") == length;
}

static void add_bucket_url(struct buffer *url, const struct s3 *s3, const char *bucket)
{
    const char *endpoint = s3->settings.endpoint_url;
    enum s3_addressing addressing = s3->settings.addressing;
    bool is_virtual = addressing ? addressing == S3_ADDRESSING_VIRTUAL : !endpoint && fits_host_name(bucket);
    buffer_text(url, !endpoint || url_is_encrypted(endpoint) ? "https://" : "http://");
    if (is_virtual)
        buffer_format(url, "%s.", bucket);
    if (endpoint)
        buffer_text(url, url_authority(endpoint).at);
    else
        buffer_format(url, "s3.%s.amazonaws.com%s", s3->region,
                      span_starts_nocase(span_of(s3->region), "cn-") ? ".cn" : "");
    if (!is_virtual)
        buffer_format(url, "/%s", bucket);
}

void s3_address(struct server *server, const char *key, const char *query, struct http_request *request)
{
    struct s3 *s3 = server->state;
    const struct s3_credentials *credentials = &s3->settings.credentials;
    int64_t now = time(NULL) + s3->clock_offset;
    /* If this fails, the old ones may still do; and their refusal brings the reason. */
    if (credentials->expires_at && credentials->expires_at - now < RENEWAL_LEAD_SECONDS &&
        clock_seconds() - s3->renewed_at > RENEWAL_PAUSE_SECONDS)
        s3_renew_credentials(server, &(struct error){ 0 });

    struct buffer url = { 0 };
    add_bucket_url(&url, s3, server->address.host);
    struct span host = url_authority(url.data);
    bool has_path = host.at[host.length];
    http_request_add(request, &request->headers, "host: %.*s", (int)host.length, host.at);
    buffer_text(&url, key || !has_path ? "/" : "");
    url_add_encoded(&url, span_of(key ? key : ""), true);
    buffer_format(&url, "%s%s", *query ? "?" : "", query);
    request->url = arena_text(&request->text, url.data);
    buffer_free(&url);
    if (server->options.requester_pays)
        http_request_add(request, &request->headers, "x-amz-request-payer: requester");
    if (credentials->key_id)
        s3_sign(request, credentials, s3->region, now);
}
