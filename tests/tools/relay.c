/* Puts a server on loopback at a distance, as tests/distant.py does, with less work for the cores that a
 * benchmark shares with it. Each direction is delayed by half a round trip, and a new connection by a whole
 * one.
 *
 * Usage: relay PORT ROUND-TRIP-MILLISECONDS. It prints its own port, and runs until it is killed. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

/* The most that Linux, as it comes, has under way on one connection. */
#define WINDOW ((size_t)4 << 20)
#define MOST_BLOCKS 4096
#define BILLION 1000000000

struct block {
    size_t start, size; /* in the ring; a size of 0 is the end of the stream */
    int64_t due_ns;     /* when it arrives; once it has, when its acknowledgement does */
};

/* The bytes that are on their way from one end. The counts of blocks only grow. */
struct direction {
    int from, to;
    size_t acknowledged, delivered, collected;
    size_t bytes_under_way, ring_end, sent_of_block;
    bool has_ended;
    struct block blocks[MOST_BLOCKS];
    char ring[WINDOW];
};

struct connection {
    struct direction upward, downward;
};

static int64_t delay_ns;
static int server_port;

static int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * BILLION + now.tv_nsec;
}

static struct timespec as_timespec(int64_t ns)
{
    return (struct timespec){ .tv_sec = ns / BILLION, .tv_nsec = ns % BILLION };
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
}

static struct block *block_at(struct direction *way, size_t count)
{
    return &way->blocks[count % MOST_BLOCKS];
}

static bool has_room(const struct direction *way)
{
    return !way->has_ended && way->bytes_under_way < WINDOW &&
           way->collected - way->acknowledged < MOST_BLOCKS;
}

static void collect(struct direction *way)
{
    /* Starting again whenever the ring is empty keeps small exchanges on its first pages. */
    if (way->delivered == way->collected || way->ring_end == WINDOW)
        way->ring_end = 0;
    size_t used = way->bytes_under_way > way->ring_end ? way->bytes_under_way : way->ring_end;
    ssize_t got = recv(way->from, way->ring + way->ring_end, WINDOW - used, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN)
        return;

    size_t size = got < 0 ? 0 : (size_t)got;
    *block_at(way, way->collected++) = (struct block){ way->ring_end, size, now_ns() + delay_ns };
    way->ring_end += size;
    way->bytes_under_way += size;
    way->has_ended = size == 0;
}

/* Returns false at the end of the stream, or if the other end is gone. */
static bool deliver(struct direction *way, struct block *block)
{
    if (block->size == 0)
        return false;
    ssize_t sent = send(way->to, way->ring + block->start + way->sent_of_block,
                        block->size - way->sent_of_block, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN;

    way->sent_of_block += (size_t)sent;
    if (way->sent_of_block == block->size) {
        block->due_ns = now_ns() + delay_ns;
        way->sent_of_block = 0;
        way->delivered++;
    }
    return true;
}

static void *carry(void *argument)
{
    struct direction *way = argument;

    for (;;) {
        int64_t now = now_ns(), wake_at = now + (int64_t)60 * BILLION;
        while (way->acknowledged < way->delivered && block_at(way, way->acknowledged)->due_ns <= now)
            way->bytes_under_way -= block_at(way, way->acknowledged++)->size;
        if (!has_room(way) && way->acknowledged < way->delivered)
            wake_at = block_at(way, way->acknowledged)->due_ns;

        struct block *next = block_at(way, way->delivered);
        bool has_next = way->delivered < way->collected, is_due = has_next && next->due_ns <= now;
        if (has_next && !is_due && next->due_ns < wake_at)
            wake_at = next->due_ns;

        struct pollfd ends[] = {
            { .fd = has_room(way) ? way->from : -1, .events = POLLIN },
            { .fd = is_due ? way->to : -1, .events = POLLOUT },
        };
        struct timespec wait = as_timespec(wake_at - now);
        ppoll(ends, 2, &wait, NULL);
        if (ends[0].revents)
            collect(way);
        if (ends[1].revents && !deliver(way, next))
            break;
    }
    shutdown(way->to, SHUT_WR);
    return NULL;
}

static void *serve(void *argument)
{
    struct connection *connection = argument;
    struct timespec handshake = as_timespec(2 * delay_ns);
    struct sockaddr_in address = loopback(server_port);
    int client = connection->upward.from, server = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    pthread_t upward;

    nanosleep(&handshake, NULL);
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    connection->upward.to = connection->downward.from = server;
    connection->downward.to = client;
    if (connect(server, (struct sockaddr *)&address, sizeof address) == 0 &&
        pthread_create(&upward, NULL, carry, &connection->upward) == 0) {
        carry(&connection->downward);
        shutdown(client, SHUT_RDWR);
        shutdown(server, SHUT_RDWR);
        pthread_join(upward, NULL);
    }
    close(client);
    close(server);
    free(connection);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: relay PORT ROUND-TRIP-MILLISECONDS\n", stderr);
        return 2;
    }
    server_port = (int)strtol(argv[1], NULL, 10);
    delay_ns = strtol(argv[2], NULL, 10) * 1000000 / 2;

    struct sockaddr_in address = loopback(0);
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, length) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &length) != 0) {
        perror("relay");
        return 1;
    }
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);

    for (;;) {
        struct connection *connection = calloc(1, sizeof *connection);
        pthread_t thread;

        if (!connection)
            return 1;
        connection->upward.from = accept(listener, NULL, NULL);
        if (connection->upward.from < 0 || pthread_create(&thread, NULL, serve, connection) != 0) {
            perror("relay");
            free(connection);
            return 1;
        }
        pthread_detach(thread);
    }
}
