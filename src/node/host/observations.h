/* node/host/observations.h: what became of the latest tasks that this node placed. In memory. */
#ifndef PG_NODE_HOST_OBSERVATIONS_H
#define PG_NODE_HOST_OBSERVATIONS_H

#include <jansson.h>

#include "node/core/report.h"

enum { PG_OBSERVATIONS_MAX = 50000 };

/* Zero-initialised means empty. Fields are private to observations.c. */
struct pg_observations {
    PG_VEC(struct pg_observation) ring;
    uint64_t added;
};

/* Once it is full, the oldest makes way. */
void pg_observations_add(struct pg_observations *observations,
                         const struct pg_observation *observation);

/* A page for the control socket: {"items": [...], "next": N}. They are numbered from the node's
 * start, and the page begins at `from` or at the oldest that is kept. An empty one is the last. */
json_t *pg_observations_pack(const struct pg_observations *observations, uint64_t from);

/* False if the item is not one of a page. */
bool pg_observation_unpack(json_t *item, struct pg_observation *observation);

void pg_observations_free(struct pg_observations *observations);

#endif
