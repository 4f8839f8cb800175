/* What the two sides of the HTTP client share: client.c is the caller's, and driver.c the thread's. */
#ifndef SUMSIGHT_STORE_HTTP_EXCHANGE_H
#define SUMSIGHT_STORE_HTTP_EXCHANGE_H

#include "../curl.h"
#include "client.h"

#include <poll.h>

#define BLOCK_BYTES (256 * KIB)
/* Retry-After is obeyed up to this long. */
#define LONGEST_RETRY_AFTER_SECONDS 300

/* A piece of a body. Those of BLOCK_BYTES are used again, since fresh memory costs more than the copying. */
struct body_block {
    struct body_block *next;
    size_t capacity, length, taken;
    char data[];
};

enum exchange_state { EXCHANGE_WAITING, EXCHANGE_RUNNING, EXCHANGE_ENDED };

struct http_exchange {
    struct http_client *client;
    struct http_request request;

    /* Under the client's lock. */
    struct http_exchange *next; /* that waits */
    enum exchange_state state;
    bool is_awaited, is_dropped, is_paused, has_reply;
    struct body_block *first_block, *last_block;
    size_t unread_bytes;

    /* The driver's, and fixed for the caller to read once there is a reply. */
    struct http_reply reply;
    struct buffer head;
    double round_trip_seconds;
    /* Likewise once it has ended. */
    CURLcode result;
    const char *refusal; /* why the client itself ended it; or NULL */
    char words[CURL_ERROR_SIZE];

    /* The driver's alone. */
    CURL *easy;
    struct curl_slist *sent_headers;
    double started_at, heard_at;
    int redirects;
    bool is_redirect;
    int64_t bytes_to_come; /* -1 if unknown */
};

struct http_client {
    struct server *server; /* the driver reads only its options */
    struct thread_pool *thread;
    struct wakeup wakeup;
    size_t connection_limit;

    pthread_mutex_t lock; /* guards this group */
    pthread_cond_t changed;
    struct http_exchange *first_waiting, *last_waiting;
    struct body_block *free_blocks;
    bool is_stopping, has_news; /* the second: the driver has been woken, and has not looked yet */

    /* The driver's alone. */
    CURLM *multi;
    VECTOR(struct http_exchange *) running;
    VECTOR(struct pollfd) sockets;
    double curl_deadline;        /* 0 for none */
    double allowed;              /* how many may run; halved when the server is overloaded, and grows back */
    double halved_at, starts_at; /* the second: before this, no request starts */
};

/* driver.c: a task that runs until the client is stopping. */
void http_drive(void *client, void *item, size_t count);

/* client.c. These need the client's lock. */
void exchange_add_body(struct http_exchange *exchange, struct span bytes);
void exchange_free(struct http_exchange *exchange);
size_t exchange_buffer_limit(const struct http_exchange *exchange);

/* request.c: gives the exchange a libcurl handle for its reply's URL, or takes it away. */
bool exchange_open_handle(struct http_exchange *exchange);
void exchange_close_handle(struct http_exchange *exchange);
/* Whether an address is one at which a cloud machine has its metadata service. */
bool address_is_link_local(const struct sockaddr *address);

#endif
