/* sim/workload.h: a scenario's jobs: who submits each and when, and how they all went. */
#ifndef PG_SIM_WORKLOAD_H
#define PG_SIM_WORKLOAD_H

#include "sim/population.h"

/* One job, one application's, or all. */
struct pg_tally {
    const char *application; /* the scenario's; NULL for all */
    uint64_t jobs, jobs_done;
    uint64_t tasks, accepted, wrong, wrong_rows, executions; /* as in pg_sim_outcome */
    uint64_t checks, caught, unverified;                     /* as in the reports */
    double work;                                             /* seconds at speed 1 */
    struct pg_figures figures;

    /* Of one job. */
    enum pg_job_state state;
    double start, seconds;        /* from the beginning of `duration`; NaN until it has ended */
    uint64_t donors;              /* whose results stand */
    double row_bound, task_bound; /* NaN where none is earned */
};

/* The owner frees the arrays. */
struct pg_tallies {
    struct pg_tally all;
    PG_VEC(struct pg_tally) applications;
    PG_VEC(struct pg_tally) jobs; /* that were submitted, application by application */
    uint64_t submitter_bytes;     /* all that submitters sent from their first job on */
};

struct pg_workload;

/* Add the submitters, and have the jobs submitted from the time `from`. The rest is borrowed. */
struct pg_workload *pg_workload_new(const struct pg_scenario *scenario, struct pg_sim *sim,
                                    struct pg_population *population, pg_time from);

/* Free it after the emulator, which holds its timers. */
void pg_workload_free(struct pg_workload *workload);

/* Whether there are jobs, and all have ended. */
bool pg_workload_is_over(const struct pg_workload *workload);

/* <job> counts as the last application. */
size_t pg_workload_applications(const struct pg_workload *workload);
uint64_t pg_workload_accepted(const struct pg_workload *workload, size_t application);

struct pg_tallies pg_workload_tally(const struct pg_workload *workload);

#endif
