/* node/core/join.h: finding a first member, by an invitation's addresses or on the LAN. */
#ifndef PG_NODE_CORE_JOIN_H
#define PG_NODE_CORE_JOIN_H

#include "node/core/state.h"

/* Every address is dialled at once, so a dead one delays nothing. */
void pg_join_begin(struct pg_node *node, const struct pg_event *event);
void pg_join_dial_failed(struct pg_node *node, const struct pg_address *address,
                         const char *reason);

/* Some peer has come online. Harmless when no join is under way. */
void pg_join_succeeded(struct pg_node *node);

void pg_join_beacon_heard(struct pg_node *node, const struct pg_event *event);

void pg_join_advance(struct pg_node *node);

/* Accepts NULL, which is what node->join is when no join is under way. */
void pg_join_free(struct pg_join *join);

#endif
