/* node/core/relay.h: relays, from both sides. A node that cannot be dialled keeps links to a few
 * that can, and names them in its record. Those put others through to it. */
#ifndef PG_NODE_CORE_RELAY_H
#define PG_NODE_CORE_RELAY_H

#include "node/core/state.h"

/* As a relay: send both ends a rendezvous, and have the host expect them. */
void pg_relay_on_connect(struct pg_node *node, struct pg_incoming *in);

/* As a client: choose relays among the peers online that are at least `scope` away, or if they are
 * not `needed`, give them up. True if they have changed. */
bool pg_relay_choose(struct pg_node *node, bool needed, enum pg_scope scope);

#endif
