/* node/core/peers.h: the table of other members. A pointer to a peer is good while the peer is
 * online; keep the id of any other. */
#ifndef PG_NODE_CORE_PEERS_H
#define PG_NODE_CORE_PEERS_H

#include "node/core/state.h"

enum { PG_PEERS_MAX = 1024 };

struct pg_peer *pg_peers_find(const struct pg_node *node, const struct pg_id *id);

/* The peer of that id, added if it is new. In a full table it replaces the one unheard from for
 * longest, but hearsay replaces nobody. NULL if there is no room, or if the id is this node's. */
struct pg_peer *pg_peers_add(struct pg_node *node, const struct pg_id *id, bool hearsay);

void pg_peers_remove(struct pg_node *node, struct pg_peer *peer);

/* Have the host store the peer's contact. */
void pg_peers_remember(struct pg_node *node, const struct pg_peer *peer);

/* Add an address at the end, unless it is there already, cannot be dialled or does not fit. */
void pg_contact_add_address(struct pg_contact *contact, const struct pg_address *address);

#endif
