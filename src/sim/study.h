/* sim/study.h: run a scenario, and measure what happened. */
#ifndef PG_SIM_STUDY_H
#define PG_SIM_STUDY_H

#include "sim/scenario.h"

struct pg_findings {
    pg_time simulated;
    struct pg_sim_totals totals;
    uint64_t replaced, restarted; /* hosts */

    uint64_t lookups, lookups_correct;
    double lookup_rounds_mean; /* over those that were answered; NaN if none was */
    double idle_rate;          /* bytes a second that a node sent; NaN with no idle phase */

    bool submitted;            /* there was a job */
    struct pg_sim_outcome job; /* with no report */
    uint64_t job_donors;       /* whose results stand, once it has ended */
    uint64_t submitter_bytes;  /* all that it sent while the job ran */
};

/* The scenario has been checked. */
struct pg_findings pg_study(const struct pg_scenario *scenario);

#endif
