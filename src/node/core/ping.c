#include "node/core/ping.h"

#include "node/core/peers.h"
#include "node/core/reach.h"

enum { ROUND_TRIPS = 3, RETRIES_MAX = 3, SLOWEST_BYTES_PER_SECOND = 16 << 10 };

#define ANSWER_LIMIT (30 * PG_SECOND)

struct ping {
    struct pg_peer *peer;
    struct pg_action answer;
    uint64_t size;
    unsigned sent;    /* the round trips, and then the bytes */
    uint64_t awaited; /* or 0 */
    pg_time sent_at;
    unsigned retries;
};

struct pg_pings {
    PG_VEC(struct ping) all;
};

struct pg_pings *pg_pings_new(void)
{
    return pg_alloc(1, sizeof(struct pg_pings));
}

void pg_pings_free(struct pg_pings *pings)
{
    free(pings->all.items);
    free(pings);
}

void pg_ping_begin(struct pg_node *node, const struct pg_event *event)
{
    struct ping ping = {
        .peer = pg_peers_add(node, &event->peer),
        .answer = {.kind = PG_ACTION_PINGED, .number = event->number, .round_trip = PG_NEVER},
        .size = event->size};
    if (!ping.peer) {
        ping.answer.text = pg_strdup("that is this node");
        pg_act(node, ping.answer);
        return;
    }
    pg_peer_use(node, ping.peer);
    pg_reach(node, ping.peer, true);
    PG_PUSH(node->pings->all, ping);
}

static void end(struct pg_node *node, size_t index, const char *failure)
{
    struct ping *ping = &node->pings->all.items[index];
    ping->answer.route = ping->peer->route;
    ping->answer.text = pg_strdup(failure);
    pg_act(node, ping->answer);
    pg_peer_done_with(node, ping->peer);
    PG_REMOVE(node->pings->all, index);
    node->unsettled = true;
}

enum pg_admission pg_ping_admit(struct pg_node *node, const struct pg_incoming *in)
{
    (void)node, (void)in;
    return PG_ADMIT_TO_COUNT;
}

void pg_ping_on_ping(struct pg_node *node, struct pg_incoming *in)
{
    pg_send(node, in->from, PG_MESSAGE(PONG, pong, in->message->ping));
}

void pg_ping_on_pong(struct pg_node *node, struct pg_incoming *in)
{
    PG_EACH (ping, node->pings->all) {
        if (ping->peer != in->from || !ping->awaited || ping->awaited != in->message->pong->number)
            continue;
        const pg_time took = node->now - ping->sent_at;
        if (ping->sent <= ROUND_TRIPS)
            ping->answer.round_trip = PG_MIN(ping->answer.round_trip, took);
        else
            ping->answer.transfer = PG_MAX(took - ping->answer.round_trip, took / 2 + 1);
        ping->awaited = 0;
    }
}

/* A peer that is short of connections may close a link just as the ping sets out on it. */
void pg_pings_peer_gone(struct pg_node *node, struct pg_peer *peer, const char *reason)
{
    for (size_t i = node->pings->all.count; i-- > 0;) {
        struct ping *ping = &node->pings->all.items[i];
        if (ping->peer != peer)
            continue;
        if (peer->lost || node->left || ping->retries++ == RETRIES_MAX) {
            end(node, i, reason);
            continue;
        }
        ping->sent = 0;
        ping->awaited = 0;
        pg_reach(node, peer, true);
    }
}

static void send_next(struct pg_node *node, struct ping *ping)
{
    PgMsgPing body = PG_MSG_PING__INIT;
    body.number = ping->awaited = ++node->numbered;
    ping->sent_at = node->now;
    if (++ping->sent <= ROUND_TRIPS) {
        pg_send(node, ping->peer, PG_MESSAGE(PING, ping, &body));
        return;
    }
    struct pg_action send = {
        .kind = PG_ACTION_SEND_FILLER, .link = ping->peer->link, .size = ping->size};
    pg_message_encode(PG_MESSAGE(PING, ping, &body), &send.message);
    pg_act(node, send);
}

void pg_pings_advance(struct pg_node *node)
{
    for (size_t i = node->pings->all.count; i-- > 0;) {
        struct ping *ping = &node->pings->all.items[i];
        const pg_time limit =
            ANSWER_LIMIT + (pg_time)(ping->size / SLOWEST_BYTES_PER_SECOND) * PG_SECOND;
        if (!ping->peer->online)
            continue;
        if (!ping->awaited && ping->sent < ROUND_TRIPS + (ping->size > 0))
            send_next(node, ping);
        if (!ping->awaited)
            end(node, i, NULL);
        else if (pg_due(node, ping->sent_at + limit))
            end(node, i, "it is online but does not answer");
    }
}
