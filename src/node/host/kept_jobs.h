/* node/host/kept_jobs.h: the jobs that a node's home keeps: resuming those that were unfinished,
 * and removing results when their time is up. */
#ifndef PG_NODE_HOST_KEPT_JOBS_H
#define PG_NODE_HOST_KEPT_JOBS_H

#include <jansson.h>

#include "node/host/host.h"

/* At start-up: resume the owner's jobs, and then those held for others. After a failure the node
 * must stop, or it would dismiss the deputies of a job that it does not know. */
bool pg_kept_jobs_resume(struct pg_host *host, struct pg_error *error);

/* Add to `reports`, an object by job id, those that the history has no more room for. */
void pg_kept_jobs_add_missing(const struct pg_host *host, json_t *reports);

/* Sweep now, and every hour on `timer`, which the caller closes. */
void pg_kept_jobs_sweep(struct pg_host *host, uv_timer_t *timer);

/* Cancel one that is shelved. Harmless if it is not. */
void pg_kept_jobs_cancel(struct pg_host *host, const struct pg_id *job);

#endif
