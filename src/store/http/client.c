/* The caller's side of the HTTP client. */
#include "exchange.h"

#include <string.h>

#define BUFFER_ALLOWANCE_BYTES MIB

struct http_client *http_client_open(struct server *server, struct error *err)
{
    struct wakeup wakeup;
    if (!libcurl_load(err) || !wakeup_open(&wakeup, err)) {
        server->fault = FAULT_PERMANENT;
        return NULL;
    }
    struct http_client *client = xmalloc(sizeof *client);
    *client = (struct http_client){ .server = server,
                                    .thread = thread_pool_new(1),
                                    .wakeup = wakeup,
                                    .connection_limit = server->connection_limit };
    pthread_mutex_init(&client->lock, NULL);
    condition_open(&client->changed);
    thread_pool_add(client->thread, http_drive, client, NULL, 0);
    return client;
}

/* Locked, as are the other static functions that take no lock. */
static void wake_driver(struct http_client *client)
{
    if (!client->has_news)
        wakeup_send(&client->wakeup);
    client->has_news = true;
}

void http_client_close(struct http_client *client)
{
    if (!client)
        return;
    pthread_mutex_lock(&client->lock);
    client->is_stopping = true;
    wake_driver(client);
    pthread_mutex_unlock(&client->lock);
    thread_pool_free(client->thread);
    for (struct body_block *block = client->free_blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    wakeup_close(&client->wakeup);
    pthread_mutex_destroy(&client->lock);
    pthread_cond_destroy(&client->changed);
    free(client);
}

static struct body_block *new_block(struct http_client *client, size_t capacity)
{
    struct body_block *block = capacity == BLOCK_BYTES ? client->free_blocks : NULL;
    if (block)
        client->free_blocks = block->next;
    else
        block = xmalloc(sizeof *block + capacity);
    *block = (struct body_block){ .capacity = capacity };
    return block;
}

static void drop_first_block(struct http_exchange *exchange)
{
    struct body_block *block = exchange->first_block;
    exchange->first_block = block->next;
    if (block->capacity != BLOCK_BYTES) {
        free(block);
        return;
    }
    block->next = exchange->client->free_blocks;
    exchange->client->free_blocks = block;
}

void exchange_add_body(struct http_exchange *exchange, struct span bytes)
{
    exchange->unread_bytes += bytes.length;
    while (bytes.length) {
        struct body_block *block = exchange->first_block ? exchange->last_block : NULL;
        if (!block || block->length == block->capacity) {
            size_t expected = exchange->bytes_to_come > 0 ? (size_t)exchange->bytes_to_come : BLOCK_BYTES;
            struct body_block *added = new_block(exchange->client, MIN(expected, BLOCK_BYTES));
            *(block ? &block->next : &exchange->first_block) = added;
            block = exchange->last_block = added;
        }
        size_t length = MIN(bytes.length, block->capacity - block->length);
        memcpy(block->data + block->length, bytes.at, length);
        block->length += length;
        exchange->bytes_to_come -= (int64_t)length;
        bytes = span_from(bytes, length);
    }
}

size_t exchange_buffer_limit(const struct http_exchange *exchange)
{
    return exchange->request.buffer_bytes + BUFFER_ALLOWANCE_BYTES;
}

void exchange_free(struct http_exchange *exchange)
{
    while (exchange->first_block)
        drop_first_block(exchange);
    http_request_free(&exchange->request);
    buffer_free(&exchange->head);
    free(exchange);
}

struct http_exchange *http_start(struct http_client *client, struct http_request *request)
{
    struct http_exchange *exchange = xmalloc(sizeof *exchange);
    *exchange = (struct http_exchange){ .client = client,
                                        .request = *request,
                                        .reply = { .url = request->url,
                                                   .is_from_other_origin = request->is_for_other_origin } };
    *request = (struct http_request){ 0 };
    pthread_mutex_lock(&client->lock);
    *(client->first_waiting ? &client->last_waiting->next : &client->first_waiting) = exchange;
    client->last_waiting = exchange;
    wake_driver(client);
    pthread_mutex_unlock(&client->lock);
    return exchange;
}

static void stop_waiting(struct http_exchange *exchange)
{
    struct http_client *client = exchange->client;
    struct http_exchange *before = NULL, **link = &client->first_waiting;
    for (; *link != exchange; link = &before->next)
        before = *link;
    *link = exchange->next;
    client->last_waiting = client->last_waiting == exchange ? before : client->last_waiting;
}

static void put_first(struct http_exchange *exchange)
{
    struct http_client *client = exchange->client;
    stop_waiting(exchange);
    exchange->next = client->first_waiting;
    client->first_waiting = exchange;
    client->last_waiting = exchange->next ? client->last_waiting : exchange;
    wake_driver(client);
}

/* For an exchange that has ended badly. */
static void explain(const struct http_exchange *exchange, struct error *err)
{
    struct server *server = exchange->client->server;
    struct span name = url_host(exchange->reply.url);
    char *host = xformat("%.*s", (int)name.length, name.at);
    const char *words = *exchange->words ? exchange->words : curl.easy_strerror(exchange->result);
    bool is_certificate =
        exchange->result == CURLE_PEER_FAILED_VERIFICATION || exchange->result == CURLE_SSL_CACERT_BADFILE;
    bool is_own_host = !exchange->reply.is_from_other_origin;
    if (exchange->refusal || exchange->result == CURLE_URL_MALFORMAT)
        server->fault = FAULT_OF_PATH;
    else if (is_certificate || exchange->result == CURLE_FAILED_INIT)
        server->fault = is_own_host ? FAULT_PERMANENT : FAULT_OF_PATH;
    else
        server->fault = FAULT_TRANSIENT;
    if (exchange->refusal)
        error_set(err, 0, "%s", exchange->refusal);
    else if (is_certificate)
        libcurl_explain_certificate(host, words, err);
    else if (exchange->result == CURLE_PARTIAL_FILE)
        error_set(err, 0, "the reply from %s was cut short", host);
    else
        error_set(err, 0, "the connection to %s failed: %s", host, words);
    free(host);
}

const struct http_reply *http_await(struct http_exchange *exchange, struct error *err)
{
    struct http_client *client = exchange->client;
    pthread_mutex_lock(&client->lock);
    exchange->is_awaited = true;
    if (exchange->state == EXCHANGE_WAITING)
        put_first(exchange);
    while (!exchange->has_reply && exchange->state != EXCHANGE_ENDED)
        pthread_cond_wait(&client->changed, &client->lock);
    bool has_reply = exchange->has_reply;
    pthread_mutex_unlock(&client->lock);
    if (!has_reply) {
        explain(exchange, err);
        return NULL;
    }
    server_note_round_trip(client->server, exchange->round_trip_seconds);
    return &exchange->reply;
}

ssize_t http_read(struct http_exchange *exchange, void *data, size_t size, struct error *err)
{
    struct http_client *client = exchange->client;
    pthread_mutex_lock(&client->lock);
    while (!exchange->unread_bytes && exchange->state != EXCHANGE_ENDED)
        pthread_cond_wait(&client->changed, &client->lock);
    struct body_block *block = exchange->unread_bytes ? exchange->first_block : NULL;
    size_t length = block ? MIN(size, block->length - block->taken) : 0;
    pthread_mutex_unlock(&client->lock);
    if (!block) {
        if (exchange->result)
            explain(exchange, err);
        return exchange->result ? -1 : 0;
    }
    memcpy(data, block->data + block->taken, length); /* the driver only adds to the block */

    pthread_mutex_lock(&client->lock);
    block->taken += length;
    exchange->unread_bytes -= length;
    if (block->taken == block->capacity)
        drop_first_block(exchange);
    if (exchange->is_paused && exchange->unread_bytes <= exchange_buffer_limit(exchange) / 2)
        wake_driver(client);
    pthread_mutex_unlock(&client->lock);
    return (ssize_t)length;
}

bool http_read_all(struct http_exchange *exchange, size_t limit, struct buffer *body, struct error *err)
{
    char piece[16 * KIB];
    ssize_t got;
    buffer_cut(body, 0);
    while ((got = http_read(exchange, piece, sizeof piece, err)) > 0) {
        buffer_add(body, piece, (size_t)got);
        if (body->length > limit)
            return SERVER_FAIL(exchange->client->server, FAULT_OF_PATH, err, 0,
                               "the server's reply is longer than the limit of %s",
                               label_size((int64_t)limit).text);
    }
    return !got;
}

bool http_has_failed(struct http_exchange *exchange)
{
    pthread_mutex_lock(&exchange->client->lock);
    bool has_failed = (exchange->state == EXCHANGE_ENDED && exchange->result) ||
                      (exchange->has_reply && exchange->reply.status / 100 != 2);
    pthread_mutex_unlock(&exchange->client->lock);
    return has_failed;
}

bool http_has_ended(struct http_exchange *exchange)
{
    pthread_mutex_lock(&exchange->client->lock);
    bool has_ended = exchange->state == EXCHANGE_ENDED;
    pthread_mutex_unlock(&exchange->client->lock);
    return has_ended;
}

void http_drop(struct http_exchange *exchange)
{
    if (!exchange)
        return;
    struct http_client *client = exchange->client;
    pthread_mutex_lock(&client->lock);
    if (exchange->state == EXCHANGE_WAITING)
        stop_waiting(exchange);
    if (exchange->state == EXCHANGE_RUNNING) {
        exchange->is_dropped = true;
        wake_driver(client);
    } else {
        exchange_free(exchange);
    }
    pthread_mutex_unlock(&client->lock);
}

bool http_fail_by_status(struct server *server, const struct http_reply *reply, const char *words,
                         struct error *err)
{
    int status = reply->status;
    bool is_transient = status == 408 || status == 429 || (status >= 500 && status != 501);
    int64_t wait = is_transient ? http_retry_after_seconds(reply) : 0;
    error_set(err, 0, "the server says: %d%s%s", status, words && *words ? " " : "", words ? words : "");
    if (wait > LONGEST_RETRY_AFTER_SECONDS)
        return SERVER_FAIL(server, FAULT_PERMANENT, err, 0,
                           "%s; it asks for a pause of %s seconds, so try again later", err->text,
                           label_count(wait).text);
    server->fault = is_transient ? FAULT_TRANSIENT : FAULT_OF_PATH;
    server->asked_pause_seconds = (double)wait;
    return false;
}
