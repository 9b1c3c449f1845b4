#include "base/text.h"
#include "node/core/blobs.h"
#include "node/core/card.h"
#include "node/core/coordinator.h"
#include "node/core/dialback.h"
#include "node/core/donor.h"
#include "node/core/fetches.h"
#include "node/core/join.h"
#include "node/core/member.h"
#include "node/core/neighbours.h"
#include "node/core/peers.h"
#include "node/core/ping.h"
#include "node/core/publisher.h"
#include "node/core/reach.h"
#include "node/core/relay.h"
#include "node/core/searches.h"
#include "node/core/survey.h"
#include "node/core/uploads.h"

static const struct route {
    void (*handle)(struct pg_node *node, struct pg_incoming *in);
    enum pg_admission (*admit)(struct pg_node *node, const struct pg_incoming *in);
    void (*no_room)(struct pg_node *node, const struct pg_incoming *in, const char *reason);
} routes[] = {
    [PG_MSG__BODY_RECORD] = {.handle = pg_card_on_record},
    [PG_MSG__BODY_HEARTBEAT] = {.handle = pg_member_on_heartbeat},
    [PG_MSG__BODY_PING] = {.handle = pg_ping_on_ping, .admit = pg_ping_admit},
    [PG_MSG__BODY_PONG] = {.handle = pg_ping_on_pong},
    [PG_MSG__BODY_OFFER] = {.handle = pg_donor_on_offer},
    [PG_MSG__BODY_READY] = {.handle = pg_coordinator_on_ready},
    [PG_MSG__BODY_LAUNCH] = {.handle = pg_donor_on_launch},
    [PG_MSG__BODY_SUPPLIED] = {.handle = pg_coordinator_on_supplied},
    [PG_MSG__BODY_TASK] = {pg_donor_on_task, pg_donor_admit, pg_donor_no_room},
    [PG_MSG__BODY_RESULT] = {pg_coordinator_on_result, pg_coordinator_admit,
                             pg_coordinator_no_room},
    [PG_MSG__BODY_FAILURE] = {.handle = pg_coordinator_on_failure},
    [PG_MSG__BODY_CLOSE] = {.handle = pg_donor_on_close},
    [PG_MSG__BODY_WANT] = {.handle = pg_uploads_on_want},
    [PG_MSG__BODY_BLOB] = {pg_fetches_on_blob, pg_fetches_admit, pg_fetches_no_room},
    [PG_MSG__BODY_NO_BLOB] = {.handle = pg_fetches_on_no_blob},
    [PG_MSG__BODY_NOT_NOW] = {.handle = pg_fetches_on_not_now},
    [PG_MSG__BODY_GOT] = {.handle = pg_uploads_on_got},
    [PG_MSG__BODY_FIND] = {.handle = pg_searches_on_find},
    [PG_MSG__BODY_FOUND] = {.handle = pg_searches_on_found},
    [PG_MSG__BODY_STORE] = {.handle = pg_searches_on_store},
    [PG_MSG__BODY_DIAL_BACK] = {.handle = pg_dialback_on_request},
    [PG_MSG__BODY_DIALLED_BACK] = {.handle = pg_dialback_on_result},
    [PG_MSG__BODY_CONNECT] = {.handle = pg_relay_on_connect},
    [PG_MSG__BODY_RENDEZVOUS] = {.handle = pg_reach_on_rendezvous},
};

struct pg_node *pg_node_new(const struct pg_node_config *config)
{
    struct pg_node *node = pg_alloc(1, sizeof *node);
    node->config = *config;
    node->config.max_connections = PG_MAX(config->max_connections, PG_LEAST_CONNECTIONS);
    node->rng = pg_rng_seeded(config->seed);
    node->deadline = PG_NEVER;
    node->self.contact.id = node->table.self = node->shelf.self = config->identity.id;
    pg_text_copy_line(node->self.contact.name, PG_NAME_MAX, config->name);
    node->self.online = true;
    node->self.boot = pg_rng_next(&node->rng);

    node->links = pg_links_new();
    node->dialback = pg_dialback_new();
    node->neighbours = pg_neighbours_new();
    node->searches = pg_searches_new();
    node->publisher = pg_publisher_new(&config->identity.id);
    node->survey = pg_survey_new();
    node->pings = pg_pings_new();
    node->blobs = pg_blobs_new();
    node->fetches = pg_fetches_new();
    node->uploads = pg_uploads_new();
    node->donor = pg_donor_new();
    node->coordinator = pg_coordinator_new();
    return node;
}

void pg_node_free(struct pg_node *node)
{
    pg_coordinator_free(node->coordinator);
    pg_donor_free(node->donor);
    pg_uploads_free(node->uploads);
    pg_fetches_free(node->fetches);
    pg_blobs_free(node->blobs);
    pg_pings_free(node->pings);
    pg_survey_free(node->survey);
    pg_publisher_free(node->publisher);
    pg_searches_free(node->searches);
    pg_neighbours_free(node->neighbours);
    pg_dialback_free(node->dialback);
    pg_join_free(node->join);
    pg_links_free(node->links);

    PG_EACH (peer, node->peers) {
        pg_peer_clear(*peer);
        free(*peer);
    }
    pg_peer_clear(&node->self);
    pg_table_free(&node->table);
    pg_shelf_free(&node->shelf);
    free(node->letters.items);
    free(node->actions.items);
    free(node->peers.items);
    free(node);
}

struct pg_member_status pg_node_member_status(const struct pg_node *node)
{
    size_t records = 0;
    PG_EACH (shelved, node->shelf.records)
        records += shelved->expires_at > node->now;
    return (struct pg_member_status){&node->self.contact, node->online, node->self.relay_count,
                                     pg_table_size(&node->table), records};
}

bool pg_node_has_contact(const struct pg_node *node, const struct pg_id *id)
{
    return pg_table_has(&node->table, id);
}

void pg_node_peer_gone(struct pg_node *node, struct pg_peer *peer, const char *reason)
{
    pg_coordinator_peer_lost(node, peer);
    pg_donor_peer_lost(node, peer);
    pg_fetches_peer_gone(node, peer, reason);
    pg_uploads_peer_gone(node, peer);
    pg_pings_peer_gone(node, peer, reason);
    pg_dialback_peer_gone(node, peer);
    pg_searches_peer_gone(node, peer);
    node->unsettled = true;
}

/* A body from a later version has an empty route. */
static struct route route_of(const PgMsg *message)
{
    const size_t body = message->body_case;
    return body < PG_COUNT(routes) ? routes[body] : (struct route){0};
}

/* The peer that may speak on this link, if there is one yet. */
static struct pg_peer *speaker(struct pg_node *node, uint64_t number, const PgMsg *message)
{
    const struct pg_link *link = pg_links_find(node, number);
    if (!message || !link || !link->peer || !link->peer->online)
        return NULL;
    link->peer->heard_at = node->now;
    if (message->body_case != PG_MSG__BODY_HEARTBEAT)
        link->peer->used_at = node->now;
    return link->peer;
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
    const struct pg_link *link = pg_links_find(node, event->link);
    if (!message)
        pg_links_hang_up(node, event->link, "it sent a malformed message");
    else if (link && link->up && message->body_case == PG_MSG__BODY_HELLO)
        pg_member_on_hello(node, event->link, message->hello);
    else if (link && message->body_case == PG_MSG__BODY_BYE)
        pg_member_on_bye(node, event->link, message->bye);
    deliver(node, (struct pg_incoming){speaker(node, event->link, message), message, event->payload,
                                       event->size});
    pg_message_free(message);
}

static void on_no_room(struct pg_node *node, const struct pg_event *event)
{
    PgMsg *message = pg_message_decode(event->message);
    const struct pg_incoming in = {.from = speaker(node, event->link, message), .message = message};
    if (in.from && route_of(message).no_room)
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
    [PG_EVENT_LISTENING] = pg_dialback_listening,
    [PG_EVENT_PEER_RECALLED] = pg_peers_recall,
    [PG_EVENT_BLOB_RECALLED] = pg_blobs_add,
    [PG_EVENT_JOIN] = pg_join_begin,
    [PG_EVENT_SUBMIT] = pg_coordinator_submit,
    [PG_EVENT_CANCEL] = pg_coordinator_job_event,
    [PG_EVENT_LEAVE] = on_leave,
    [PG_EVENT_FIND] = pg_searches_find,
    [PG_EVENT_SURVEY] = pg_survey_ask,
    [PG_EVENT_PING] = pg_ping_begin,
    [PG_EVENT_LINK_UP] = pg_links_up,
    [PG_EVENT_LINK_DOWN] = pg_links_down,
    [PG_EVENT_MESSAGE] = on_message,
    [PG_EVENT_NO_ROOM] = on_no_room,
    [PG_EVENT_BEACON] = pg_join_beacon_heard,
    [PG_EVENT_BLOB_STORED] = pg_fetches_stored,
    [PG_EVENT_BLOB_UNSENT] = pg_uploads_unsent,
    [PG_EVENT_PREPARED] = pg_donor_device_answered,
    [PG_EVENT_RAN] = pg_donor_device_answered,
    [PG_EVENT_FAULT] = pg_donor_device_answered,
    [PG_EVENT_BLOB_LOST] = on_blob_lost,
    [PG_EVENT_BOUND] = pg_coordinator_job_event,
    [PG_EVENT_SPLIT] = pg_coordinator_job_event,
    [PG_EVENT_MERGED] = pg_coordinator_job_event,
    [PG_EVENT_FINISHED] = pg_coordinator_job_event,
    [PG_EVENT_JOB_FAILED] = pg_coordinator_job_event,
};

/* Neighbours come late, because they tidy away the peers that nothing before has a use for. */
static void (*const parts[])(struct pg_node *node) = {
    pg_links_advance,    pg_donor_advance, pg_coordinator_advance, pg_fetches_advance,
    pg_uploads_advance,  pg_pings_advance, pg_dialback_advance,    pg_publisher_advance,
    pg_searches_advance, pg_reach_advance, pg_join_advance,        pg_neighbours_advance,
    pg_member_advance,
};

/* The last pass changes nothing that another part would act on, so the times that the parts say
 * they are waiting for in it are the ones that count. */
static void settle(struct pg_node *node)
{
    uint64_t news;
    do {
        while (node->letters.count)
            read_own_letter(node);
        news = node->news;
        node->unsettled = false;
        node->deadline = PG_NEVER;
        for (size_t i = 0; i < PG_COUNT(parts) && !node->left; i++)
            parts[i](node);
    } while (node->letters.count || node->unsettled || news != node->news);
}

void pg_node_step(struct pg_node *node, pg_time now, const struct pg_event *event)
{
    node->now = now;
    node->routine = false;
    if (handlers[event->kind])
        handlers[event->kind](node, event);
    if (!node->routine || node->unsettled || node->deadline <= now)
        settle(node);
}

enum pg_admission pg_node_admit(struct pg_node *node, pg_time now, uint64_t link,
                                struct pg_bytes message, uint64_t size)
{
    node->now = now;
    PgMsg *decoded = pg_message_decode(message);
    const struct pg_incoming in = {speaker(node, link, decoded), decoded, NULL, size};
    enum pg_admission admission = PG_ADMIT_NOT;
    if (in.from && route_of(decoded).admit)
        admission = route_of(decoded).admit(node, &in);
    pg_message_free(decoded);
    settle(node);
    return admission;
}

pg_time pg_node_deadline(const struct pg_node *node)
{
    return node->deadline;
}
