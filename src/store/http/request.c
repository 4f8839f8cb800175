/* One request as a libcurl handle: what is sent, and taking in what comes back. It runs on the driver. */
#include "exchange.h"

#include <netinet/in.h>
#include <string.h>

#define HEAD_LIMIT (128 * KIB)

void http_request_add(struct http_request *request, struct strings *headers, const char *format, ...)
{
    struct buffer line = { 0 };
    va_list args;
    va_start(args, format);
    buffer_vformat(&line, format, args);
    va_end(args);
    PUSH(*headers, arena_text(&request->text, line.data));
    buffer_free(&line);
}

void http_request_free(struct http_request *request)
{
    free(request->headers.items);
    free(request->secret_headers.items);
    arena_free(&request->text);
    *request = (struct http_request){ 0 };
}

static void publish_reply(struct http_exchange *exchange)
{
    struct http_client *client = exchange->client;
    double until_sent = 0;
    curl.easy_getinfo(exchange->easy, CURLINFO_PRETRANSFER_TIME, &until_sent);
    exchange->round_trip_seconds = exchange->heard_at - exchange->started_at - until_sent;
    exchange->bytes_to_come = exchange->request.is_head ? 0 : http_content_length(&exchange->reply);
    pthread_mutex_lock(&client->lock);
    exchange->has_reply = true;
    if (exchange->is_awaited)
        pthread_cond_broadcast(&client->changed);
    pthread_mutex_unlock(&client->lock);
}

static void end_head(struct http_exchange *exchange)
{
    struct http_reply *reply = &exchange->reply;
    long status = 0;
    curl.easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &status);
    reply->status = (int)status;
    reply->headers = (struct span){ exchange->head.data, exchange->head.length };
    exchange->is_redirect =
        status / 100 == 3 && exchange->request.follows_redirects && http_header(reply, "Location").length;
    if (status >= 200 && !exchange->is_redirect)
        publish_reply(exchange);
}

static size_t take_header(char *data, size_t size, size_t count, void *context)
{
    struct http_exchange *exchange = context;
    struct span line = { data, size * count };
    exchange->heard_at = clock_seconds();
    if (exchange->has_reply) /* it is a trailer; only this thread sets that field */
        return line.length;
    if (span_starts_nocase(line, "HTTP/"))
        buffer_cut(&exchange->head, 0);
    else if (span_trim(line).length)
        buffer_add(&exchange->head, line.at, line.length);
    else
        end_head(exchange);
    if (exchange->head.length > HEAD_LIMIT)
        exchange->refusal = "the server's headers are longer than the limit of 128 KiB";
    return exchange->refusal ? 0 : line.length;
}

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
    struct http_exchange *exchange = context;
    struct http_client *client = exchange->client;
    size_t length = size * count;
    if (!exchange->has_reply)
        return length; /* of a redirect, which must end within the timeout */
    exchange->heard_at = clock_seconds();
    pthread_mutex_lock(&client->lock);
    if (exchange->unread_bytes < exchange_buffer_limit(exchange)) {
        exchange_add_body(exchange, (struct span){ data, length });
    } else { /* one that nobody awaits must not keep a connection from the others */
        exchange->is_paused = exchange->is_awaited;
        length = exchange->is_paused ? CURL_WRITEFUNC_PAUSE : 0;
    }
    bool is_awaited = exchange->is_awaited;
    pthread_mutex_unlock(&client->lock);
    if (is_awaited)
        pthread_cond_broadcast(&client->changed);
    return length;
}

bool address_is_link_local(const struct sockaddr *address)
{
    static const uint8_t of_ec2[] = { 0xfd, 0x00, 0x0e, 0xc2 };
    const uint8_t *version_4 = (const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr;
    if (address->sa_family == AF_INET6) {
        const struct in6_addr *version_6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
        if (!IN6_IS_ADDR_V4MAPPED(version_6))
            return IN6_IS_ADDR_LINKLOCAL(version_6) || !memcmp(version_6, of_ec2, sizeof of_ec2);
        version_4 = version_6->s6_addr + 12;
    }
    return version_4[0] == 169 && version_4[1] == 254;
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    struct http_exchange *exchange = context;
    if (exchange->reply.is_from_other_origin && address_is_link_local(&address->addr)) {
        exchange->refusal = "the server redirects to a link-local address, which is never followed";
        return CURL_SOCKET_BAD;
    }
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static void add_headers(struct http_exchange *exchange, const struct strings *headers)
{
    EACH (i, *headers)
        if (!(exchange->sent_headers = curl.slist_append(exchange->sent_headers, headers->items[i])))
            memory_exhausted();
}

#define SET(option, value) (is_set &= curl.easy_setopt(exchange->easy, CURLOPT_##option, value) == CURLE_OK)

bool exchange_open_handle(struct http_exchange *exchange)
{
    static const char *usual[] = { "Accept-Encoding: identity", "User-Agent: sumsight/" PACKAGE_VERSION };
    const struct http_request *request = &exchange->request;
    const struct store_options *options = &exchange->client->server->options;
    const char *url = exchange->reply.url;
    bool is_set = true, has_secrets = request->secret_headers.count && !exchange->reply.is_from_other_origin;
    if (!(exchange->easy = curl.easy_init()))
        memory_exhausted();
    add_headers(exchange, &(struct strings){ usual, COUNT(usual) });
    add_headers(exchange, &request->headers);
    if (has_secrets)
        add_headers(exchange, &request->secret_headers);
    SET(URL, url);
    SET(PATH_AS_IS, 1L);
    SET(NOBODY, (long)request->is_head);
    SET(HTTPHEADER, exchange->sent_headers);
    /* Several connections carry more than one, and HTTP/2 cannot hold up a single reply. */
    SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    /* A proxy that the environment names only tunnels https://, but would read anything else. */
    if (url_is_loopback(url) || (has_secrets && !url_is_encrypted(url)))
        SET(PROXY, "");
    SET(SUPPRESS_CONNECT_HEADERS, 1L);
    if (options->ca_file)
        SET(CAINFO, options->ca_file);
    /* With a folder of certificates too, libcurl parses the whole bundle again for every connection. */
    SET(CAPATH, NULL);
    SET(NOSIGNAL, 1L);
    SET(TCP_KEEPALIVE, 1L);
    SET(BUFFERSIZE, (long)MIN(MAX(request->buffer_bytes, 16 * KIB), BLOCK_BYTES));
    SET(ERRORBUFFER, exchange->words);
    SET(PRIVATE, exchange);
    SET(OPENSOCKETFUNCTION, open_socket);
    SET(OPENSOCKETDATA, exchange);
    SET(HEADERFUNCTION, take_header);
    SET(HEADERDATA, exchange);
    SET(WRITEFUNCTION, take_body);
    SET(WRITEDATA, exchange);
    exchange->is_redirect = false;
    exchange->started_at = exchange->heard_at = clock_seconds();
    return is_set && !curl.multi_add_handle(exchange->client->multi, exchange->easy);
}

void exchange_close_handle(struct http_exchange *exchange)
{
    curl.multi_remove_handle(exchange->client->multi, exchange->easy);
    curl.easy_cleanup(exchange->easy);
    curl.slist_free_all(exchange->sent_headers);
    exchange->easy = NULL;
    exchange->sent_headers = NULL;
}
