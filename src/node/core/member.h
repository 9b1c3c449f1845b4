/* node/core/member.h: the node as a member: who it is, who else there is, and who is alive.
 * What a peer says of itself is kept. What it says of others is only a reason to dial them. */
#ifndef PG_NODE_CORE_MEMBER_H
#define PG_NODE_CORE_MEMBER_H

#include "node/core/state.h"

struct pg_member *pg_member_new(void);
void pg_member_free(struct pg_member *member);

void pg_member_listening(struct pg_node *node, const struct pg_event *event);
void pg_member_recall(struct pg_node *node, const struct pg_event *event);
void pg_member_say_hello(struct pg_node *node, const struct pg_peer *to, bool joining);
void pg_member_say_goodbye(struct pg_node *node);

/* The peer's link has ended. */
void pg_member_lose(struct pg_node *node, struct pg_peer *peer, const char *reason);

/* A hello is the one message that comes before its sender is online. */
void pg_member_on_hello(struct pg_node *node, uint64_t link, const PgMsgHello *hello);
void pg_member_on_members(struct pg_node *node, struct pg_incoming *in);
void pg_member_on_heartbeat(struct pg_node *node, struct pg_incoming *in);
void pg_member_on_leave(struct pg_node *node, struct pg_incoming *in);

/* Send heartbeats, when they are due or when the node turns busy or idle. */
void pg_member_advance(struct pg_node *node);
pg_time pg_member_deadline(const struct pg_node *node);

#endif
