/* node/core/reputes.h: what this node has found out about its peers' honesty, and what its owner
 * has said of them. A repute lasts as long as the node, so a pointer to one is always good. */
#ifndef PG_NODE_CORE_REPUTES_H
#define PG_NODE_CORE_REPUTES_H

#include "node/core/state.h"

/* It is added if it is new. `name` counts only if the node does not know a better one. */
struct pg_repute *pg_reputes_of(struct pg_node *node, const struct pg_id *id, const char *name);

/* Have the host store it. */
void pg_reputes_store(struct pg_node *node, const struct pg_repute *repute);

static inline enum pg_regard pg_regard_for(const struct pg_node *node, const struct pg_id *id)
{
    return pg_node_repute_of(node, id)->regard;
}

static inline bool pg_is_banned(const struct pg_node *node, const struct pg_id *id)
{
    return pg_repute_is_banned(pg_node_repute_of(node, id));
}

/* PG_EVENT_REPUTE_RECALLED and PG_EVENT_REGARD. */
void pg_reputes_recall(struct pg_node *node, const struct pg_event *event);
void pg_reputes_regard(struct pg_node *node, const struct pg_event *event);

void pg_reputes_free(struct pg_node *node);

#endif
