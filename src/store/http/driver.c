/* The HTTP client's thread: it starts requests as there is room, waits for their sockets, and ends them. */
#include "exchange.h"

#include <string.h>

#define REDIRECT_LIMIT 10
#define LONGEST_WAIT_MILLISECONDS 250 /* so that a timeout is noticed */

/* curl_multi_perform asks the system about each of hundreds of sockets at every turn, so they are watched
 * here. */
static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *context, void *own)
{
    (void)easy, (void)own;
    struct http_client *client = context;
    size_t at = 0;
    while (at < client->sockets.count && client->sockets.items[at].fd != fd)
        at++;
    if (at == client->sockets.count)
        PUSH(client->sockets, (struct pollfd){ .fd = fd });
    client->sockets.items[at].events =
        (short)((what & CURL_POLL_IN ? POLLIN : 0) | (what & CURL_POLL_OUT ? POLLOUT : 0));
    if (what == CURL_POLL_REMOVE)
        client->sockets.items[at] = client->sockets.items[--client->sockets.count];
    return 0;
}

static int set_deadline(CURLM *multi, long milliseconds, void *context)
{
    (void)multi;
    ((struct http_client *)context)->curl_deadline =
        milliseconds < 0 ? 0 : clock_seconds() + (double)milliseconds / 1000;
    return 0;
}

/* As in TCP, one halving answers all that was under way at the time. */
static void adapt_to_load(struct http_client *client, const struct http_exchange *exchange)
{
    const struct http_reply *reply = &exchange->reply;
    bool is_throttled = exchange->has_reply && (reply->status == 429 || reply->status == 503);
    if (is_throttled) {
        int64_t wait = http_retry_after_seconds(reply);
        if (wait <= LONGEST_RETRY_AFTER_SECONDS) /* a longer one ends the run */
            client->starts_at = MAX(client->starts_at, clock_seconds() + (double)wait);
    }
    if (!is_throttled && (!exchange->result || exchange->has_reply)) {
        client->allowed = MIN(client->allowed + 1 / client->allowed, (double)client->connection_limit);
    } else if (exchange->started_at >= client->halved_at) {
        client->allowed = MAX(MIN(client->allowed, (double)client->running.count) / 2, 1);
        client->halved_at = clock_seconds();
    }
}

static void end(struct http_client *client, struct http_exchange *exchange, CURLcode result)
{
    exchange->result = result || exchange->has_reply ? result : CURLE_GOT_NOTHING;
    exchange_close_handle(exchange);
    if (result != CURLE_ABORTED_BY_CALLBACK)
        adapt_to_load(client, exchange);
    size_t at = 0;
    while (client->running.items[at] != exchange)
        at++;
    client->running.items[at] = client->running.items[--client->running.count];
    pthread_mutex_lock(&client->lock);
    exchange->state = EXCHANGE_ENDED;
    if (exchange->is_dropped)
        exchange_free(exchange);
    else if (exchange->is_awaited)
        pthread_cond_broadcast(&client->changed);
    pthread_mutex_unlock(&client->lock);
}

static const char *why_not_to_follow(const struct http_exchange *exchange, const char *url)
{
    if (exchange->redirects == REDIRECT_LIMIT)
        return "the server redirects more than 10 times";
    if (!url || !(url_is_encrypted(url) || span_starts_nocase(span_of(url), "http://")))
        return "the server redirects to something that is not a web address";
    if (url_is_encrypted(exchange->reply.url) && !url_is_encrypted(url))
        return "the server redirects from https:// to http://, where anyone on the way could change the data";
    return NULL;
}

/* libcurl would follow it with every header but Authorization, and so give a key away. */
static void follow_redirect(struct http_client *client, struct http_exchange *exchange)
{
    const char *url = NULL;
    curl.easy_getinfo(exchange->easy, CURLINFO_REDIRECT_URL, &url);
    if ((exchange->refusal = why_not_to_follow(exchange, url))) {
        end(client, exchange, CURLE_ABORTED_BY_CALLBACK);
        return;
    }
    exchange->redirects++;
    exchange->reply.is_from_other_origin |= !url_same_origin(exchange->reply.url, url);
    exchange->reply.url = arena_text(&exchange->request.text, url);
    exchange_close_handle(exchange);
    if (!exchange_open_handle(exchange))
        end(client, exchange, CURLE_FAILED_INIT);
}

static void end_finished(struct http_client *client)
{
    int left;
    for (CURLMsg *message; (message = curl.multi_info_read(client->multi, &left));) {
        struct http_exchange *exchange = NULL;
        curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &exchange);
        if (exchange->is_redirect && !message->data.result)
            follow_redirect(client, exchange);
        else
            end(client, exchange, message->data.result);
    }
}

/* Ends those that were dropped or are silent, and lets a paused one go on. Returns how many stay paused. */
static size_t review_running(struct http_client *client)
{
    size_t paused = 0;
    double now = clock_seconds();
    for (size_t i = client->running.count; i-- > 0;) {
        struct http_exchange *exchange = client->running.items[i];
        pthread_mutex_lock(&client->lock);
        bool is_dropped = exchange->is_dropped, was_paused = exchange->is_paused;
        exchange->is_paused &= exchange->unread_bytes > exchange_buffer_limit(exchange) / 2;
        bool goes_on = was_paused && !exchange->is_paused;
        pthread_mutex_unlock(&client->lock);
        exchange->heard_at = was_paused ? now : exchange->heard_at;
        if (is_dropped)
            end(client, exchange, CURLE_ABORTED_BY_CALLBACK);
        else if (now - exchange->heard_at > (double)client->server->options.timeout_seconds)
            end(client, exchange, CURLE_OPERATION_TIMEDOUT);
        else if (goes_on)
            curl.easy_pause(exchange->easy, CURLPAUSE_CONT);
        else
            paused += was_paused;
    }
    return paused;
}

/* Retry-After also holds for an awaited request, which may repeat a prefetch that was refused. */
static struct http_exchange *take_next(struct http_client *client, size_t paused)
{
    pthread_mutex_lock(&client->lock);
    struct http_exchange *next = client->first_waiting;
    bool has_room = next && clock_seconds() >= client->starts_at &&
                    client->running.count - (next->is_awaited ? paused : 0) < (size_t)client->allowed;
    if (has_room) {
        client->first_waiting = next->next;
        next->state = EXCHANGE_RUNNING;
    }
    pthread_mutex_unlock(&client->lock);
    return has_room ? next : NULL;
}

static void start_waiting(struct http_client *client, size_t paused)
{
    for (struct http_exchange *next; (next = take_next(client, paused));) {
        PUSH(client->running, next);
        if (!exchange_open_handle(next))
            end(client, next, CURLE_FAILED_INIT);
    }
}

static void serve_sockets(struct http_client *client)
{
    size_t count = client->sockets.count;
    struct pollfd *ready = xcalloc(count + 1, sizeof *ready); /* serving one changes the list */
    for (size_t i = 0; i < count; i++)
        ready[i] = client->sockets.items[i];
    ready[count] = (struct pollfd){ client->wakeup.listen_fd, POLLIN };
    int milliseconds = client->running.count || client->starts_at ? LONGEST_WAIT_MILLISECONDS : -1, running;
    if (client->curl_deadline) {
        double left = (client->curl_deadline - clock_seconds()) * 1000;
        milliseconds = left <= 0 ? 0 : (int)MIN(left + 1, LONGEST_WAIT_MILLISECONDS);
    }
    poll(ready, count + 1, milliseconds);
    for (size_t i = 0; i < count; i++)
        if (ready[i].revents)
            curl.multi_socket_action(client->multi, ready[i].fd,
                                     (ready[i].revents & (POLLIN | POLLHUP | POLLERR) ? CURL_CSELECT_IN : 0) |
                                         (ready[i].revents & POLLOUT ? CURL_CSELECT_OUT : 0),
                                     &running);
    if (client->curl_deadline && clock_seconds() >= client->curl_deadline) {
        /* libcurl does not set a deadline again that it finds not quite reached. */
        client->curl_deadline = client->running.count ? clock_seconds() + 0.01 : 0;
        curl.multi_socket_action(client->multi, CURL_SOCKET_TIMEOUT, 0, &running);
    }
    free(ready);
}

/* False once the client is stopping. */
static bool take_news(struct http_client *client)
{
    pthread_mutex_lock(&client->lock);
    if (client->has_news)
        wakeup_clear(&client->wakeup);
    client->has_news = false;
    bool goes_on = !client->is_stopping;
    pthread_mutex_unlock(&client->lock);
    return goes_on;
}

void http_drive(void *context, void *item, size_t count)
{
    (void)item, (void)count;
    struct http_client *client = context;
    if (!(client->multi = curl.multi_init()))
        memory_exhausted();
    curl.multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)client->connection_limit);
    curl.multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl.multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl.multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_deadline);
    curl.multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    client->allowed = (double)client->connection_limit;
    while (take_news(client)) {
        start_waiting(client, review_running(client));
        serve_sockets(client);
        end_finished(client);
    }
    review_running(client); /* all are dropped by now */
    curl.multi_cleanup(client->multi);
    free(client->running.items);
    free(client->sockets.items);
}
