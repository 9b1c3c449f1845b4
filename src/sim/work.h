/* sim/work.h: jobs and devices in the emulator of sim.h. */
#ifndef PG_SIM_WORK_H
#define PG_SIM_WORK_H

#include "node/core/node.h"

struct pg_sim;
struct pg_sim_host;

/* How a host's device behaves. Zero-initialised means faultless. */
struct pg_sim_conduct {
    double wrong; /* the chance that it miscomputes a task */
};

struct pg_sim_job_config {
    uint64_t rows;      /* at least 1 */
    uint64_t row_bytes; /* of input, and of output; at least 1 */
    double row_cost;    /* work */
    uint64_t task_rows; /* or 0 to let the scheduler choose */
    uint64_t whole;     /* bytes of a table that every task reads, or 0 */
};

/* The emulator keeps a byte for each. */
uint64_t pg_sim_job_chunks(const struct pg_sim_job_config *config);

struct pg_sim_outcome {
    enum pg_job_state state;
    uint64_t tasks;      /* the accepted ones, and those that the rows still missing would make */
    uint64_t accepted;   /* results that were merged */
    uint64_t wrong;      /* those of them that were not the answer for their rows */
    uint64_t executions; /* tasks that a device began */
    pg_time duration;    /* once it has ended */
    const struct pg_report *report; /* likewise; until then NULL */
};

/* The outcome is kept up to date. */
const struct pg_sim_outcome *pg_sim_submit(struct pg_sim_host *host,
                                           const struct pg_sim_job_config *config);

#endif
