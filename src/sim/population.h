/* sim/population.h: a scenario's hosts: what each is like, and their comings and goings. */
#ifndef PG_SIM_POPULATION_H
#define PG_SIM_POPULATION_H

#include "sim/scenario.h"

struct pg_population;

/* Add every host, to start during the `join` phase, which begins now. Both are borrowed. */
struct pg_population *pg_population_new(const struct pg_scenario *scenario, struct pg_sim *sim);

/* Free it after the emulator, which holds its timers. */
void pg_population_free(struct pg_population *population);

void pg_population_begin_churn(struct pg_population *population);

/* A host that is always up, for an application to submit from. */
struct pg_sim_host *pg_population_add_submitter(struct pg_population *population, double speed,
                                                size_t max_connections);

/* From now on the host never stops. */
void pg_population_spare(struct pg_population *population, const struct pg_sim_host *host);

struct pg_census {
    uint64_t owners, replaced, restarted;
    double speed; /* of all the devices at the start, if no run took longer than its work */
};

struct pg_census pg_population_census(const struct pg_population *population);

/* Give a running submitter the reputes that the scenario says it has from earlier jobs. */
void pg_population_introduce(struct pg_population *population, struct pg_sim_host *submitter);

#endif
