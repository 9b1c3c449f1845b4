#include "node/core/relay.h"

#include "node/core/member.h"
#include "node/core/peers.h"

/* The generator could be worked out from what it has drawn, but the secret key cannot. */
static struct pg_id new_ticket(struct pg_node *node)
{
    struct {
        uint8_t secret[sizeof node->config.identity.secret_key];
        uint64_t boot, number;
    } seed = {.boot = node->self.boot, .number = ++node->numbered};
    memcpy(seed.secret, node->config.identity.secret_key, sizeof seed.secret);
    return pg_id_of(&seed, sizeof seed);
}

static void offer(struct pg_node *node, struct pg_peer *to, const struct pg_peer *other,
                  const struct pg_id *ticket)
{
    uint8_t address[PG_ADDRESS_PACKED];
    pg_address_pack(&other->remote, address);
    PgMsgRendezvous rendezvous = PG_MSG_RENDEZVOUS__INIT;
    rendezvous.peer = pg_field_of_id(&other->contact.id);
    rendezvous.has_address = rendezvous.has_ticket = rendezvous.has_record = true;
    rendezvous.record = pg_field_of(other->record.data, other->record.size);
    rendezvous.address = pg_field_of(address, sizeof address);
    rendezvous.ticket = pg_field_of_id(ticket);
    pg_send(node, to, PG_MESSAGE(RENDEZVOUS, rendezvous, &rendezvous));
}

void pg_relay_on_connect(struct pg_node *node, struct pg_incoming *in)
{
    struct pg_id id;
    struct pg_peer *client =
        pg_field_id(in->message->connect->peer, &id) ? pg_peers_find(node, &id) : NULL;
    if (!client || !client->online || !client->is_client || client == in->from ||
        !pg_peer_may_ask(node, in->from, 1)) {
        PgMsgRendezvous refusal = PG_MSG_RENDEZVOUS__INIT;
        refusal.peer = in->message->connect->peer;
        pg_send(node, in->from, PG_MESSAGE(RENDEZVOUS, rendezvous, &refusal));
        return;
    }
    const struct pg_id first = new_ticket(node), second = new_ticket(node);
    pg_act(node, (struct pg_action){.kind = PG_ACTION_RELAY, .id = first, .peer = second});
    offer(node, in->from, client, &first);
    offer(node, client, in->from, &second);
}

static bool could_relay(const struct pg_peer *peer, enum pg_scope scope)
{
    return peer->online && peer->initiator && peer->route == PG_ROUTE_DIRECT &&
           pg_peer_scope(peer) >= scope;
}

/* Neighbours come first: their links are kept anyway, and they differ from client to client. */
static void add_relay(struct pg_node *node, enum pg_scope scope)
{
    struct pg_peer *best = NULL;
    PG_EACH (peer, node->peers)
        if (!(*peer)->is_relay && could_relay(*peer, scope) &&
            (!best ||
             pg_is_closer(&node->self.contact.id, &(*peer)->contact.id, &best->contact.id)))
            best = *peer;
    if (!best)
        return;
    best->is_relay = true;
    pg_member_look_at(node, best);
    node->self.relays[node->self.relay_count++] = best->dialable;
    pg_peer_acquaint(node, best);
}

bool pg_relay_choose(struct pg_node *node, bool needed, enum pg_scope scope)
{
    struct pg_peer *self = &node->self;
    const size_t before = self->relay_count;
    size_t kept = 0;
    for (size_t i = 0; i < before; i++) {
        struct pg_peer *relay = pg_peers_find(node, &self->relays[i].id);
        if (relay)
            relay->is_relay &= needed && could_relay(relay, scope);
        if (relay && relay->is_relay)
            self->relays[kept++] = self->relays[i];
    }
    self->relay_count = kept;
    for (size_t i = kept; needed && i < PG_RELAYS_MAX; i++)
        add_relay(node, scope);
    return kept != before || self->relay_count != kept;
}
