/* node/core/member.h: being online with a peer: hello, heartbeats, and the ways that it ends.
 *
 * A link stays while either end has a use for it, and is closed when it has been idle for a while
 * or when another needs its place. */
#ifndef PG_NODE_CORE_MEMBER_H
#define PG_NODE_CORE_MEMBER_H

#include "node/core/state.h"

/* Between heartbeats to a peer that depends on this node. */
#define PG_QUICK_BEAT (2 * PG_SECOND)

void pg_member_say_hello(struct pg_node *node, struct pg_peer *to);

/* To everyone: this node is leaving. */
void pg_member_say_goodbye(struct pg_node *node);

/* The peer, which is online, has shown that it is alive: keep the routing table up to date. */
void pg_member_heard(struct pg_node *node, struct pg_peer *peer);

/* The peer's link has ended: see pg_links_hang_up(). */
void pg_member_lose(struct pg_node *node, struct pg_peer *peer, const char *reason);

/* These two may come before their sender is online. */
void pg_member_on_hello(struct pg_node *node, uint64_t link, const PgMsgHello *hello);
void pg_member_on_bye(struct pg_node *node, uint64_t link, const PgMsgBye *bye);

void pg_member_on_heartbeat(struct pg_node *node, struct pg_incoming *in);

/* What the node needs of the peer's link may have changed. Harmless if it is not online. */
void pg_member_look_at(struct pg_node *node, struct pg_peer *peer);

/* Its heartbeat has news for everyone. */
void pg_member_beat_now(struct pg_node *node);

/* Send heartbeats, and end the links that are silent or idle. */
void pg_member_advance(struct pg_node *node);

/* Whether its link has ended through a fault of its own. */
bool pg_member_has_failed(const struct pg_node *node, const struct pg_peer *peer);

#endif
