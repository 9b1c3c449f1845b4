/* node/core/ping.h: timing the way to a peer. */
#ifndef PG_NODE_CORE_PING_H
#define PG_NODE_CORE_PING_H

#include "node/core/state.h"

struct pg_pings *pg_pings_new(void);
void pg_pings_free(struct pg_pings *pings);

/* PG_EVENT_PING. */
void pg_ping_begin(struct pg_node *node, const struct pg_event *event);

enum pg_admission pg_ping_admit(struct pg_node *node, const struct pg_incoming *in);
void pg_ping_on_ping(struct pg_node *node, struct pg_incoming *in);
void pg_ping_on_pong(struct pg_node *node, struct pg_incoming *in);
void pg_pings_peer_gone(struct pg_node *node, struct pg_peer *peer, const char *reason);
void pg_pings_advance(struct pg_node *node);

#endif
