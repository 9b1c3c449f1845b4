/* node/host/jobs.h: the owner's jobs on this machine: their files, the pool threads that split
 * and merge them, and whoever is watching. */
#ifndef PG_NODE_HOST_JOBS_H
#define PG_NODE_HOST_JOBS_H

#include "node/host/host.h"
#include "node/host/payload.h"
#include "node/host/request.h"

struct pg_jobs *pg_jobs_new(struct pg_host *host);

/* Start a job, which takes over what `request` holds. `*id` is set before the watcher first
 * hears, which may be before this returns. On failure it hears nothing. */
bool pg_jobs_submit(struct pg_host *host, struct pg_request *request, struct pg_watcher watcher,
                    struct pg_id *id, struct pg_error *error);

/* The actions whose `id` is a job. */
void pg_jobs_perform(struct pg_host *host, struct pg_action *action);

/* The program or a whole table of a job that has not ended. */
struct pg_payload *pg_jobs_open_blob(struct pg_host *host, const struct pg_id *id,
                                     struct pg_error *error);

/* Stop once the core has ended every job. Free once the loop has run out. */
void pg_jobs_stop(struct pg_host *host);
void pg_jobs_free(struct pg_jobs *jobs);

/* A bit for each of this machine's devices that the request may use. `usual` has those that it uses
 * unless told otherwise, or is 0 for the best one. Only a local request fails for having none. */
bool pg_jobs_choose_devices(const struct pg_request *request, const struct pg_device *devices,
                            size_t count, uint32_t usual, uint32_t *chosen, struct pg_error *error);

#endif
