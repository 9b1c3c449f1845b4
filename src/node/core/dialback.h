/* node/core/dialback.h: learning where this node can be dialled, and telling others the same.
 * An address is advertised only once a peer has connected to it and found this node there. */
#ifndef PG_NODE_CORE_DIALBACK_H
#define PG_NODE_CORE_DIALBACK_H

#include "node/core/state.h"

struct pg_dialback *pg_dialback_new(void);
void pg_dialback_free(struct pg_dialback *dialback);

/* Being tested. */
void pg_dialback_listening(struct pg_node *node, const struct pg_event *event);
void pg_dialback_seen_as(struct pg_node *node, const struct pg_peer *by,
                         const struct pg_address *address);
void pg_dialback_on_result(struct pg_node *node, struct pg_incoming *in);
void pg_dialback_peer_gone(struct pg_node *node, const struct pg_peer *peer);

/* Testing another. */
void pg_dialback_on_request(struct pg_node *node, struct pg_incoming *in);
void pg_dialback_answered(struct pg_node *node, const struct pg_id *peer,
                          const struct pg_address *address);

/* Ask for a test when one is due, answer those that are over, and keep relays if need be. */
void pg_dialback_advance(struct pg_node *node);

#endif
