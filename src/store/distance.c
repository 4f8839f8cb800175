/* How far away a server is, and how many connections it is given. */
#include "server.h"

/* A login takes about ten round trips. One that took longer than both of these may have waited for a person
 * to confirm it, who must not be asked again. */
#define UNATTENDED_LOGIN_ROUND_TRIPS 20
#define UNATTENDED_LOGIN_SECONDS 2

void server_note_round_trip(struct server *server, double seconds)
{
    if (!server->round_trip_seconds || seconds < server->round_trip_seconds)
        server->round_trip_seconds = MAX(seconds, 1e-9);
}

bool server_is_distant(const struct server *server)
{
    return server->round_trip_seconds >= server->protocol->distant_seconds;
}

size_t server_connection_limit(const struct server *server)
{
    double unattended =
        MAX(UNATTENDED_LOGIN_SECONDS, UNATTENDED_LOGIN_ROUND_TRIPS * server->round_trip_seconds);
    return server_is_distant(server) && server->login_seconds <= unattended ? server->connection_limit : 1;
}

void server_limit_connections(struct server *server, size_t limit)
{
    limit = MAX(limit, 1);
    size_t before = server->connection_limit;
    while (limit < before && !atomic_compare_exchange_weak(&server->connection_limit, &before, limit))
        continue;
}
