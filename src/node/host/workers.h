/* node/host/workers.h: the devices, as the core's actions see them: a few warm worker processes,
 * one for each submitter, program and device. */
#ifndef PG_NODE_HOST_WORKERS_H
#define PG_NODE_HOST_WORKERS_H

#include "node/host/host.h"

#define PG_DEFAULT_LAUNCH_LIMIT (600 * PG_SECOND)

struct pg_workers *pg_workers_new(void);

/* PG_ACTION_PREPARE and PG_ACTION_RUN. */
void pg_workers_begin(struct pg_host *host, struct pg_action *action);
void pg_workers_abort(struct pg_host *host, struct pg_action *action);

/* A worker keeps the whole tables that it was given, so none may outlive a damaged one. */
void pg_workers_end_guests(struct pg_host *host);

size_t pg_workers_count(const struct pg_host *host);

/* Kill every worker, with no answer to the core. Free once the loop has run out. */
void pg_workers_stop(struct pg_host *host);
void pg_workers_free(struct pg_workers *workers);

/* This machine's devices, from a worker that is started for the purpose. Blocks. */
bool pg_workers_list_devices(const char *home, struct pg_device devices[PG_DEVICES_MAX],
                             size_t *count, struct pg_error *error);

/* As pg_device_select(), for the value of --device. */
int pg_workers_select(const struct pg_device *devices, size_t count, const char *selector,
                      struct pg_error *error);

#endif
