/* node/core/publisher.h: keeping this node's records stored on the members closest to their keys.
 * Its own peer record is always among them, and that lookup is also how it finds its neighbours. */
#ifndef PG_NODE_CORE_PUBLISHER_H
#define PG_NODE_CORE_PUBLISHER_H

#include "node/core/state.h"

struct pg_publisher *pg_publisher_new(const struct pg_id *self);
void pg_publisher_free(struct pg_publisher *publisher);

/* Say that this node holds a blob or is deputy for a job. The record's body is where to dial it.
 * Past a few dozen, the oldest is no longer published. */
void pg_publish(struct pg_node *node, enum pg_record_kind kind, const struct pg_id *key);

/* The copies that are out there expire by themselves. */
void pg_unpublish(struct pg_node *node, enum pg_record_kind kind, const struct pg_id *key);

/* Publish the peer record soon: it has changed, or the neighbourhood may have. */
void pg_publisher_hurry(struct pg_node *node);

void pg_publisher_advance(struct pg_node *node);

#endif
