#include "node/core/blobs.h"
#include "node/core/coordinator.h"
#include "node/core/donor.h"
#include "node/core/links.h"
#include "node/core/member.h"
#include "node/core/peers.h"

static const struct route {
    void (*handle)(struct pg_node *node, struct pg_incoming *in);
    enum pg_admission (*admit)(struct pg_node *node, const struct pg_incoming *in);
    void (*no_room)(struct pg_node *node, const struct pg_incoming *in, const char *reason);
} routes[] = {
    [PG_MSG__BODY_MEMBERS] = {.handle = pg_member_on_members},
    [PG_MSG__BODY_HEARTBEAT] = {.handle = pg_member_on_heartbeat},
    [PG_MSG__BODY_LEAVE] = {.handle = pg_member_on_leave},
    [PG_MSG__BODY_WANT] = {.handle = pg_coordinator_on_want},
    [PG_MSG__BODY_BLOB] = {pg_blobs_on_blob, pg_blobs_admit, pg_blobs_no_room},
    [PG_MSG__BODY_NO_BLOB] = {.handle = pg_blobs_on_no_blob},
    [PG_MSG__BODY_OFFER] = {.handle = pg_donor_on_offer},
    [PG_MSG__BODY_READY] = {.handle = pg_coordinator_on_ready},
    [PG_MSG__BODY_LAUNCH] = {.handle = pg_donor_on_launch},
    [PG_MSG__BODY_TASK] = {pg_donor_on_task, pg_donor_admit, pg_donor_no_room},
    [PG_MSG__BODY_RESULT] = {pg_coordinator_on_result, pg_coordinator_admit,
                             pg_coordinator_no_room},
    [PG_MSG__BODY_FAILURE] = {.handle = pg_coordinator_on_failure},
    [PG_MSG__BODY_CLOSE] = {.handle = pg_donor_on_close},
};

struct pg_node *pg_node_new(const struct pg_node_config *config)
{
    struct pg_node *node = pg_alloc(1, sizeof *node);
    node->config = *config;
    node->rng = pg_rng_seeded(config->seed);
    node->self =
        (struct pg_peer){.contact = config->self, .online = true, .boot = pg_rng_next(&node->rng)};
    node->links = pg_links_new();
    node->member = pg_member_new();
    node->blobs = pg_blobs_new();
    node->donor = pg_donor_new();
    node->coordinator = pg_coordinator_new();
    return node;
}

void pg_node_free(struct pg_node *node)
{
    PG_EACH (peer, node->peers) {
        free((*peer)->devices);
        free(*peer);
    }
    pg_coordinator_free(node->coordinator);
    pg_donor_free(node->donor);
    pg_blobs_free(node->blobs);
    pg_member_free(node->member);
    pg_links_free(node->links);
    free(node->letters.items);
    free(node->actions.items);
    free(node->peers.items);
    free(node);
}

/* A body from a later version has an empty route. */
static struct route route_of(const PgMsg *message)
{
    const size_t body = message->body_case;
    return body < PG_COUNT(routes) ? routes[body] : (struct route){0};
}

/* The peer that may speak on this link, if there is one yet. */
static struct pg_peer *speaker(struct pg_node *node, uint64_t number)
{
    struct pg_link *link = pg_links_find(node, number);
    struct pg_peer *peer = link ? pg_peers_find(node, &link->peer) : NULL;
    if (!peer || !peer->online || peer->link != number)
        return NULL;
    link->heard_at = node->now;
    return peer;
}

static void deliver(struct pg_node *node, struct pg_incoming in)
{
    if (in.from && in.message && route_of(in.message).handle)
        route_of(in.message).handle(node, &in);
    pg_release(node, in.payload);
}

static void on_message(struct pg_node *node, const struct pg_event *event)
{
    PgMsg *message = pg_message_decode(event->message);
    if (!message)
        pg_links_hang_up(node, event->link, "it sent a malformed message");
    else if (message->body_case == PG_MSG__BODY_HELLO && pg_links_find(node, event->link))
        pg_member_on_hello(node, event->link, message->hello);
    deliver(node,
            (struct pg_incoming){speaker(node, event->link), message, event->payload, event->size});
    pg_message_free(message);
}

static void on_no_room(struct pg_node *node, const struct pg_event *event)
{
    PgMsg *message = pg_message_decode(event->message);
    const struct pg_incoming in = {.from = speaker(node, event->link), .message = message};
    if (in.from && message && route_of(message).no_room)
        route_of(message).no_room(node, &in, event->text);
    pg_message_free(message);
}

static void read_own_letter(struct pg_node *node)
{
    struct pg_letter letter = node->letters.items[0];
    PG_REMOVE(node->letters, 0);
    PgMsg *message = pg_message_decode(pg_buf_bytes(&letter.message));
    deliver(node, (struct pg_incoming){&node->self, message, letter.payload, letter.size});
    pg_message_free(message);
    pg_buf_free(&letter.message);
}

static void on_leave(struct pg_node *node, const struct pg_event *event)
{
    (void)event;
    node->left = true;
    pg_coordinator_stop(node);
    pg_member_say_goodbye(node);
    pg_links_hang_up_all(node);
}

static void on_blob_lost(struct pg_node *node, const struct pg_event *event)
{
    pg_blobs_lost(node, event);
    pg_donor_device_answered(node, event);
}

static void (*const handlers[])(struct pg_node *node, const struct pg_event *event) = {
    [PG_EVENT_TIME] = NULL,
    [PG_EVENT_LISTENING] = pg_member_listening,
    [PG_EVENT_PEER_RECALLED] = pg_member_recall,
    [PG_EVENT_BLOB_RECALLED] = pg_blobs_recall,
    [PG_EVENT_JOIN] = pg_links_join,
    [PG_EVENT_SUBMIT] = pg_coordinator_submit,
    [PG_EVENT_CANCEL] = pg_coordinator_job_event,
    [PG_EVENT_LEAVE] = on_leave,
    [PG_EVENT_LINK_UP] = pg_links_up,
    [PG_EVENT_LINK_DOWN] = pg_links_down,
    [PG_EVENT_MESSAGE] = on_message,
    [PG_EVENT_NO_ROOM] = on_no_room,
    [PG_EVENT_BLOB_STORED] = pg_blobs_stored,
    [PG_EVENT_BLOB_LOST] = on_blob_lost,
    [PG_EVENT_PREPARED] = pg_donor_device_answered,
    [PG_EVENT_RAN] = pg_donor_device_answered,
    [PG_EVENT_FAULT] = pg_donor_device_answered,
    [PG_EVENT_BOUND] = pg_coordinator_job_event,
    [PG_EVENT_SPLIT] = pg_coordinator_job_event,
    [PG_EVENT_MERGED] = pg_coordinator_job_event,
    [PG_EVENT_FINISHED] = pg_coordinator_job_event,
    [PG_EVENT_JOB_FAILED] = pg_coordinator_job_event,
};

/* Handlers only record what happened. Whatever follows from it is decided here, by each role in
 * turn, until the roles have nothing more to say to each other. */
static void settle(struct pg_node *node)
{
    pg_links_advance(node);
    do {
        while (node->letters.count)
            read_own_letter(node);
        pg_donor_advance(node);
        pg_coordinator_advance(node);
    } while (node->letters.count);
    pg_member_advance(node);
}

void pg_node_step(struct pg_node *node, pg_time now, const struct pg_event *event)
{
    node->now = now;
    if (handlers[event->kind])
        handlers[event->kind](node, event);
    settle(node);
}

enum pg_admission pg_node_admit(struct pg_node *node, pg_time now, uint64_t link,
                                struct pg_bytes message, uint64_t size)
{
    node->now = now;
    PgMsg *decoded = pg_message_decode(message);
    const struct pg_incoming in = {speaker(node, link), decoded, NULL, size};
    enum pg_admission admission = PG_ADMIT_NOT;
    if (in.from && decoded && route_of(decoded).admit)
        admission = route_of(decoded).admit(node, &in);
    pg_message_free(decoded);
    settle(node);
    return admission;
}

pg_time pg_node_deadline(const struct pg_node *node)
{
    const pg_time links = pg_links_deadline(node), member = pg_member_deadline(node);
    const pg_time jobs = pg_coordinator_deadline(node);
    return PG_MIN(PG_MIN(links, member), jobs);
}
