/* node/host/job_commands.h: the commands about jobs, as the node answers them. */
#ifndef PG_NODE_HOST_JOB_COMMANDS_H
#define PG_NODE_HOST_JOB_COMMANDS_H

#include "node/host/control.h"
#include "node/host/host.h"

/* Set `host`, and zero the rest. It is empty again once every job has ended. */
struct pg_job_commands {
    struct pg_host *host;
    PG_VEC(struct pg_attached *) attached;
};

/* These return the result, or NULL with an error. */
json_t *pg_job_commands_list(struct pg_host *host, const json_t *request, struct pg_error *error);
json_t *pg_job_commands_cancel(struct pg_host *host, const json_t *request, struct pg_error *error);

/* These send the caller the job's updates: see pg_watcher. */
void pg_job_commands_run(struct pg_job_commands *commands, struct pg_caller *caller,
                         const json_t *packed, struct pg_files *files);
void pg_job_commands_fetch(struct pg_job_commands *commands, struct pg_caller *caller,
                           const json_t *request);

/* Ctrl-C, or any other end of a `run`, cancels its job. That of a `fetch` does not. */
void pg_job_commands_gone(struct pg_job_commands *commands, const struct pg_caller *caller);

#endif
