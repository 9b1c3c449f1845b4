#include "node/host/observations.h"

void pg_observations_add(struct pg_observations *observations, const struct pg_id *job,
                         const struct pg_observation *observation)
{
    const struct pg_observed observed = {*job, *observation};
    if (observations->ring.count < PG_OBSERVATIONS_MAX) {
        PG_PUSH(observations->ring, observed);
        return;
    }
    observations->ring.items[observations->oldest] = observed;
    observations->oldest = (observations->oldest + 1) % PG_OBSERVATIONS_MAX;
}

const struct pg_observed *pg_observations_at(const struct pg_observations *observations,
                                             size_t index)
{
    const size_t count = observations->ring.count;
    return index < count ? &observations->ring.items[(observations->oldest + index) % count] : NULL;
}

void pg_observations_free(struct pg_observations *observations)
{
    free(observations->ring.items);
    *observations = (struct pg_observations){0};
}
