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

/* Likewise for one whose id is known, and that may have been begun before: one from the home, with
 * no files; or a lone run. Have its log recalled next. The first sort goes on without a device of
 * this machine's that has gone, or is shelved if it is local. */
bool pg_jobs_resume(struct pg_host *host, struct pg_request *request, const struct pg_id *id,
                    struct pg_error *error);

bool pg_jobs_is_live(const struct pg_host *host, const struct pg_id *id);

/* Whether no command waits for it, so that a fault of this machine should only shelve it. */
bool pg_jobs_is_on_its_own(const struct pg_host *host, const struct pg_id *id);

/* Add a watcher to a live job. False if its outputs go to the command that started it. */
bool pg_jobs_watch(struct pg_host *host, const struct pg_id *id, struct pg_watcher watcher);

/* It hears no more. A watcher may do this to itself as it is told. */
void pg_jobs_unwatch(struct pg_host *host, const void *context);

/* The actions whose `id` is a job. */
void pg_jobs_perform(struct pg_host *host, struct pg_action *action);

/* The program or a whole table of a job that has not ended. */
struct pg_payload *pg_jobs_open_blob(struct pg_host *host, const struct pg_id *id,
                                     struct pg_error *error);

/* Stop once the core has ended every job. Free once the loop has run out. */
void pg_jobs_stop(struct pg_host *host);
void pg_jobs_free(struct pg_jobs *jobs);

#endif
