#include "node/core/peers.h"

const struct pg_peer *pg_node_peer(const struct pg_node *node, size_t index)
{
    return index < node->peers.count ? node->peers.items[index] : NULL;
}

struct pg_peer *pg_peers_find(const struct pg_node *node, const struct pg_id *id)
{
    PG_EACH (peer, node->peers)
        if (pg_id_equal(&(*peer)->contact.id, id))
            return *peer;
    return NULL;
}

static bool evict_one(struct pg_node *node)
{
    struct pg_peer *oldest = NULL;
    PG_EACH (peer, node->peers)
        if (!(*peer)->link && (!oldest || (*peer)->heard_at < oldest->heard_at))
            oldest = *peer;
    if (oldest)
        pg_peers_remove(node, oldest);
    return oldest != NULL;
}

struct pg_peer *pg_peers_add(struct pg_node *node, const struct pg_id *id, bool hearsay)
{
    struct pg_peer *peer = pg_peers_find(node, id);
    if (peer || pg_id_equal(id, &node->self.contact.id))
        return peer;
    if (node->peers.count == PG_PEERS_MAX && (hearsay || !evict_one(node)))
        return NULL;

    peer = pg_alloc(1, sizeof *peer);
    peer->contact.id = *id;
    peer->heard_at = hearsay ? INT64_MIN : node->now;
    peer->dial_at = node->now;
    PG_PUSH(node->peers, peer);
    return peer;
}

void pg_peers_remove(struct pg_node *node, struct pg_peer *peer)
{
    if (!pg_peer_is_hearsay(peer))
        pg_act(node, (struct pg_action){.kind = PG_ACTION_FORGET_PEER, .id = peer->contact.id});
    PG_REMOVE_VALUE(node->peers, peer);
    free(peer->devices);
    free(peer);
}

void pg_peers_remember(struct pg_node *node, const struct pg_peer *peer)
{
    pg_act(node, (struct pg_action){.kind = PG_ACTION_REMEMBER_PEER,
                                    .contact = pg_memdup(&peer->contact, sizeof peer->contact)});
}

void pg_contact_add_address(struct pg_contact *contact, const struct pg_address *address)
{
    for (size_t i = 0; i < contact->address_count; i++)
        if (pg_address_equal(&contact->addresses[i], address))
            return;
    if (contact->address_count < PG_ADDRESSES_MAX && pg_address_is_dialable(address))
        contact->addresses[contact->address_count++] = *address;
}
