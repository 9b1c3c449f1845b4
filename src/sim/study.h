/* sim/study.h: run a scenario, and measure what happened. */
#ifndef PG_SIM_STUDY_H
#define PG_SIM_STUDY_H

#include "sim/workload.h"

enum pg_ending { PG_ENDED_IN_TIME, PG_ENDED_WITH_JOBS, PG_ENDED_CONVERGED };

/* One moment of the `duration` phase. */
struct pg_snapshot {
    double seconds; /* since that began */
    uint64_t hosts_up;
    uint64_t *accepted; /* so far, by application */
};

struct pg_findings {
    pg_time simulated;
    enum pg_ending ending;
    struct pg_sim_totals totals;
    struct pg_census census;

    uint64_t lookups, lookups_correct;
    double lookup_rounds_mean; /* over those that were answered; NaN if none was */
    double idle_rate;          /* bytes a second that a node sent; NaN with no idle phase */

    struct pg_tallies tallies;
    PG_VEC(struct pg_snapshot) series;
};

/* The scenario is complete, and outlasts the findings. */
struct pg_findings pg_study(const struct pg_scenario *scenario);
void pg_findings_free(struct pg_findings *findings);

#endif
