/* node/core/neighbours.h: the members closest to this node's id, to whom it keeps links. In a
 * small swarm that is everybody. Lost ones are dialled again for as long as they are remembered,
 * which is how a node rejoins after a restart and how a partition heals. */
#ifndef PG_NODE_CORE_NEIGHBOURS_H
#define PG_NODE_CORE_NEIGHBOURS_H

#include "node/core/state.h"

struct pg_neighbours *pg_neighbours_new(void);
void pg_neighbours_free(struct pg_neighbours *neighbours);

/* Whether a member with this id would be one. */
bool pg_neighbours_would_take(const struct pg_node *node, const struct pg_id *id);

/* Choose them, dial those that are due, and tidy the peer table. */
void pg_neighbours_advance(struct pg_node *node);

#endif
