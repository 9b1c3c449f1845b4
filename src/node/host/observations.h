/* node/host/observations.h: what became of the latest tasks that this node placed. In memory. */
#ifndef PG_NODE_HOST_OBSERVATIONS_H
#define PG_NODE_HOST_OBSERVATIONS_H

#include "node/core/report.h"

enum { PG_OBSERVATIONS_MAX = 100000 };

struct pg_observed {
    struct pg_id job;
    struct pg_observation observation;
};

/* Zero-initialised means empty. Fields are private to observations.c. */
struct pg_observations {
    PG_VEC(struct pg_observed) ring;
    size_t oldest;
};

/* Once it is full, the oldest makes way. */
void pg_observations_add(struct pg_observations *observations, const struct pg_id *job,
                         const struct pg_observation *observation);

/* Oldest first, and NULL after the last. Valid until the next is added. */
const struct pg_observed *pg_observations_at(const struct pg_observations *observations,
                                             size_t index);

void pg_observations_free(struct pg_observations *observations);

#endif
