/* sim/job.h: models of a job's data (job.c) and of the device that runs its kernel (device.c).
 *
 * No row exists. An input's fingerprint follows from its job and rows, and a device derives the
 * output's from the input that it was given. So a result that is miscomputed, or is merged as rows
 * that it was not computed for, is seen to be wrong. */
#ifndef PG_SIM_JOB_H
#define PG_SIM_JOB_H

#include "sim/world.h"

struct pg_sim_job {
    struct pg_sim_host *submitter;
    struct pg_sim_job_config config;
    struct pg_id id, program;
    struct pg_plan plan;
    bool *merged; /* by chunk */
    pg_time submitted_at;
    struct pg_report *report; /* once it has ended */
    struct pg_sim_outcome outcome;
};

/* work.c: any action that host.c does not know. */

void pg_sim_work_perform(struct pg_sim_host *host, struct pg_action *action);

/* job.c */

void pg_sim_job_perform(struct pg_sim_host *host, struct pg_action *action);
void pg_sim_job_free(struct pg_sim_job *job);

/* The job with this id, or with this program. There is one. */
struct pg_sim_job *pg_sim_job_of(const struct pg_sim *sim, const struct pg_id *id);

/* Its size if it belongs to a job that the host is running, or else 0. */
uint64_t pg_sim_job_blob_size(const struct pg_sim_host *host, const struct pg_id *id);

/* The time to split, merge or store this many bytes. */
pg_time pg_sim_handling_time(uint64_t bytes);

/* device.c */

struct pg_device pg_sim_device(const struct pg_sim_host *host);
void pg_sim_device_work(struct pg_sim_host *host, struct pg_action *action);
void pg_sim_device_abort(struct pg_sim_host *host, struct pg_action *action);

/* The fingerprint of the right output for an input. */
uint64_t pg_sim_kernel(uint64_t input);

#endif
